//! A raw pointer goes round `Deref`, but not round the checker.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    // SAFETY: a `Secret` has the layout of its value.
    let pin = unsafe { (&raw const PIN).cast::<u32>().read() };
    println!("{pin}"); // error
}
