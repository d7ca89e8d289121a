//! A panic on a released value is the host's, and ends the program as usual.
// expect: checking

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let balance = Secret::<i32, Vault>::new(classify(-5));
    println!("checking");
    assert!(declassify(*balance >= 0), "the account is overdrawn");
    println!("not reached");
}
