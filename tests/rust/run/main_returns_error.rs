//! `main` returns early with a host error, while it owns a secret.
// args: 12 twelve
// expect: 144

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut squares = Secret::<Vec<u64>, Vault>::default();
    for word in std::env::args().skip(1) {
        let number = classify(word.parse::<u64>()?);
        squares.push(number * number);
        println!("{}", declassify(squares.iter().sum::<u64>()));
    }
    Ok(())
}
