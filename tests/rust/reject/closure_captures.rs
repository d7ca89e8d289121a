//! A closure prints the secret that it has captured.

use cleave::{Secret, classify};

cleave::color!(Vault);

fn call(action: &dyn Fn()) {
    action();
}

fn main() {
    let pin = Secret::<u32, Vault>::new(classify(1234u32));
    call(&|| {
        println!("{}", *pin); // error
    });
}
