//! The secrets of two enclaves are combined.

use cleave::{Secret, declassify};

cleave::color!(Vault);
cleave::color!(Ledger);

static KEY: Secret<u32, Vault> = Secret::new(1);
static BALANCE: Secret<u32, Ledger> = Secret::new(2);

fn main() {
    let both = *KEY ^ *BALANCE; // error
    println!("{}", declassify(both));
}
