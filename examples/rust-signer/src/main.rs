//! Signs messages with an Ed25519 key. One request on each line:
//!
//!     key        the public key
//!     sign TEXT  a signature of TEXT
//!     rotate     replaces the key, and gives the new public key
//!
//! Each reply is a line of hexadecimal digits, or of "error: " and the cause.

use std::io::{self, Write};

use cleave::{Secret, classify, declassify};
use ed25519_dalek::{Signer, SigningKey};

cleave::color!(Vault);

struct Service {
    key: Secret<SigningKey, Vault>,
}

impl Service {
    fn new() -> Self {
        let seed = cleave::random();
        let key = Secret::new(SigningKey::from_bytes(&seed));
        Self { key }
    }

    fn public_key(&self) -> [u8; 32] {
        declassify(self.key.verifying_key().to_bytes())
    }

    fn sign(&self, message: &[u8]) -> [u8; 64] {
        declassify(self.key.sign(&classify(message)).to_bytes())
    }
}

fn main() -> io::Result<()> {
    let mut service = Service::new();
    for request in io::stdin().lines() {
        let request = request?;
        let reply = match request.split_once(' ') {
            Some(("sign", text)) => hex::encode(service.sign(text.as_bytes())),
            None if request == "key" => hex::encode(service.public_key()),
            None if request == "rotate" => {
                service = Service::new();
                hex::encode(service.public_key())
            }
            _ => "error: the requests are key, sign TEXT and rotate".into(),
        };
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}
