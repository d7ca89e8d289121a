//! Which variant a secret has is secret.

use cleave::{Secret, classify};

cleave::color!(Vault);

fn main() {
    let found = Secret::<_, Vault>::new(classify(7u32).checked_sub(9));
    let word = match *found {
        Some(_) => "some",
        None => "none",
    };
    println!("{word}"); // error
}
