//! Formatting a `Secret` itself gives its color, and nothing of its value.
// expect: Secret<Vault> true

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    let shown = declassify(format!("{PIN:?}"));
    println!("{shown} {}", declassify(*PIN > 1000));
}
