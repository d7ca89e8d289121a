//! Wrapping a secret in another color does not move it.

use cleave::{Secret, declassify};

cleave::color!(Vault);
cleave::color!(Ledger);

static KEY: Secret<u32, Vault> = Secret::new(1);

fn main() {
    let mut copy = Secret::<u32, Ledger>::new(0);
    *copy = *KEY; // error
    println!("{}", declassify(*copy));
}
