//! A secret on the stack, and its copies, are not in the host's memory.
// hidden: 0b30557a9fc4e90e33587da2c7ec1136

use std::array;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let step = Secret::<u8, Vault>::new(classify(36 + std::env::args().count() as u8));
    let key: [u8; 16] = array::from_fn(|index| step.wrapping_mul(index as u8).wrapping_add(11));
    let key = Secret::<_, Vault>::new(key);
    println!("{}", declassify(key.iter().fold(0, |all, byte| all ^ byte)));
    std::io::stdin().lines().next();
    println!("{}", declassify(key[15]));
}
