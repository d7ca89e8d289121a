//! A colored static is compared with the host's guesses.
// args: 1111 4321 x
// expect: 4321: true

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(4321);

fn main() {
    for word in std::env::args().skip(1) {
        match word.parse::<u32>() {
            Ok(guess) => println!("{guess}: {}", declassify(*PIN == classify(guess))),
            Err(error) => println!("{word}: {error}"),
        }
    }
}
