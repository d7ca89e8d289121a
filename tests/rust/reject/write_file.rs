//! A key is written to a file.

use cleave::Secret;

cleave::color!(Vault);

fn main() -> std::io::Result<()> {
    let key = Secret::<[u8; 32], Vault>::new(cleave::random());
    std::fs::write("key.bin", key.as_slice()) // error
}
