//! Text that is made from a secret is secret.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    let line = format!("pin={:04}", *PIN);
    eprintln!("{line}"); // error
}
