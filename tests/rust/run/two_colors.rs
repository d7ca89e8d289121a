//! One enclave's release is another's input, and generic code serves both.
// expect: 1030

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);
cleave::color!(Ledger);

static RATE: Secret<u32, Vault> = Secret::new(3);

fn add<C: cleave::Color>(total: &mut Secret<u32, C>, amount: u32) {
    **total += amount;
}

fn main() {
    let mut balance = Secret::<u32, Ledger>::new(classify(1000u32));
    let mut bonus = Secret::<u32, Vault>::new(0);
    add(&mut bonus, *RATE * 10);
    add(&mut balance, declassify(*bonus));
    println!("{}", declassify(*balance));
}
