//! A secret is printed.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    println!("{}", *PIN); // error
}
