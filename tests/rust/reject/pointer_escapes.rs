//! The host is given a pointer into the enclave.

use std::sync::OnceLock;

use cleave::Secret;

cleave::color!(Vault);

static KEY: Secret<[u8; 4], Vault> = Secret::new([1, 2, 3, 4]);
static VIEW: OnceLock<&[u8]> = OnceLock::new();

fn main() {
    VIEW.set(&KEY[..]).ok(); // error
}
