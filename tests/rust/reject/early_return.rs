//! `?` on a secret decides whether the rest of a function runs.

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static BALANCE: Secret<u32, Vault> = Secret::new(10);

fn pay(price: u32) -> Option<u32> {
    let left = BALANCE.checked_sub(price)?;
    println!("paid"); // error
    Some(left)
}

fn main() {
    println!("{}", declassify(pay(classify(25u32)).is_some()));
}
