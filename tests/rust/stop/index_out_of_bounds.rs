//! The standard library would print a secret index.
// unprinted: 8675309

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static INDEX: Secret<usize, Vault> = Secret::new(8_675_309);

fn main() {
    let table = Secret::<_, Vault>::new(classify(&[1u8, 2, 3][..]));
    println!("started");
    println!("{}", declassify(table[*INDEX]));
}
