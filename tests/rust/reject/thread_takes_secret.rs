//! A closure that holds a secret would pass through the host, on its way to a thread.

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let pin = Secret::<u32, Vault>::new(classify(1234u32));
    let copy = *pin;
    let checker = std::thread::spawn(move || declassify(copy > 1000)); // error
    println!("{}", checker.join().unwrap()); // may be named
}
