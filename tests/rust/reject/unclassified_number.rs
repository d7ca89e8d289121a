//! A number of the host's is used in the enclave without `classify`.

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<usize, Vault> = Secret::new(1234);

fn main() {
    let guess = std::env::args().count();
    let is_right = guess == *PIN; // error
    println!("{}", declassify(is_right));
}
