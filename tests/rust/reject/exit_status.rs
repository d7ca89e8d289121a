//! A secret becomes the exit status.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<i32, Vault> = Secret::new(12);

fn main() {
    std::process::exit(*PIN); // error
}
