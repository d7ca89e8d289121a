//! A secret is stored in a static that has no color.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);
static LAST: AtomicU32 = AtomicU32::new(0);

fn main() {
    LAST.store(*PIN, Relaxed); // error
    println!("{}", LAST.load(Relaxed));
}
