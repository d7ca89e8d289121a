//! A panic whose message holds a secret.
// unprinted: 8675309

use cleave::{Secret, classify};

cleave::color!(Vault);

fn main() {
    let pin = Secret::<u32, Vault>::new(classify(8_675_308 + std::env::args().count() as u32));
    println!("started");
    panic!("the PIN is {}", *pin);
}
