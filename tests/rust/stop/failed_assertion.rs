//! `assert_eq!` would print both sides.
// unprinted: 8675309

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(8_675_309);

fn main() {
    println!("started");
    assert_eq!(*PIN, classify(std::env::args().count() as u32));
    println!("{}", declassify(*PIN));
}
