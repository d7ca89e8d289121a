//! A value that holds a `Secret` lives wholly in that enclave, so it cannot hold two colors.

use cleave::{Secret, declassify};

cleave::color!(Vault);
cleave::color!(Ledger);

struct Both {
    key: Secret<u32, Vault>,
    balance: Secret<u32, Ledger>,
}

impl Both {
    const fn new() -> Self {
        let (key, balance) = (Secret::new(1), Secret::new(2));
        Self { key, balance }
    }
}

static BOTH: Both = Both::new(); // error

fn main() {
    println!("{}", declassify(*BOTH.key)); // may be named
    println!("{}", declassify(*BOTH.balance)); // may be named
}
