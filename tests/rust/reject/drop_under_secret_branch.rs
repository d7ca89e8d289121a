//! When a value of the host's is dropped would show a secret.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

struct Noisy;

impl Drop for Noisy {
    fn drop(&mut self) {
        println!("dropped"); // error
    }
}

fn main() {
    let noisy = Noisy;
    if *PIN > 1000 {
        drop(noisy); // may be named
    }
    println!("done");
}
