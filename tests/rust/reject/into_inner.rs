//! Taking a value out of its `Secret` does not release it.

use cleave::Secret;

cleave::color!(Vault);

fn main() {
    let key = Secret::<[u8; 4], Vault>::new(cleave::random());
    let bytes = key.into_inner();
    println!("{bytes:?}"); // error
}
