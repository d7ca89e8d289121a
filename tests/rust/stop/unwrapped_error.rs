//! `unwrap` would print an error that holds a secret, and the host could catch it.
// unprinted: 8675309

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(8_675_309);

fn halve(number: u32) -> Result<u32, String> {
    if number % 2 == 1 {
        return Err(format!("{number} is odd"));
    }
    Ok(number / 2)
}

fn main() {
    println!("started");
    let outcome = std::panic::catch_unwind(|| declassify(halve(*PIN).unwrap()));
    println!("{}", outcome.is_ok());
}
