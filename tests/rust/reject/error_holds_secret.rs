//! `main` would print an error that holds a secret.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() -> Result<(), String> {
    Err(format!("{} is not the PIN", *PIN + 1)) // error
} // may be named
