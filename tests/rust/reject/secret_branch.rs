//! The host acts under a branch on a secret.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    if *PIN > 1000 {
        println!("four digits"); // error
    }
}
