//! The length of a secret container is secret.

use cleave::{Secret, classify};

cleave::color!(Vault);

fn main() {
    let mut password = Secret::<_, Vault>::new(classify("hunter2 "));
    password.retain(|letter| letter != ' ');
    println!("{}", password.len()); // error
}
