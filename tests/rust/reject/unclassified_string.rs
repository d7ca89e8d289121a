//! A `String` of the host's is moved into a secret container, which would then point out.

use std::sync::Mutex;

use cleave::Secret;

cleave::color!(Vault);

static NAMES: Secret<Mutex<Vec<String>>, Vault> = Secret::new(Mutex::new(Vec::new()));

fn main() {
    let name = std::env::var("USER").unwrap_or_default();
    NAMES.lock().unwrap().push(name); // error
}
