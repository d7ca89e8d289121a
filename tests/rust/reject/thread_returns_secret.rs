//! A thread's result passes through the host.

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    let reader = std::thread::spawn(|| *PIN); // error
    println!("{}", declassify(reader.join().unwrap())); // may be named
}
