//! A secret is pushed onto a `Vec` that a static of the host's owns.

use std::sync::Mutex;

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);
static LOG: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn main() {
    LOG.lock().unwrap().push(*PIN); // error
}
