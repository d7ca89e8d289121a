//! Signs messages with an Ed25519 key. One request on each line:
//!
//!     key        the public key
//!     sign TEXT  a signature of TEXT
//!     rotate     replaces the key, and gives the new public key
//!
//! Each reply is a line of hexadecimal digits, or of "error: " and the cause.

use std::io::{self, Write};

use ed25519_dalek::{Signer, SigningKey};

struct Service {
    key: SigningKey,
}

impl Service {
    fn new() -> Self {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).expect("the system has random bytes");
        let key = SigningKey::from_bytes(&seed);
        Self { key }
    }

    fn public_key(&self) -> [u8; 32] {
        self.key.verifying_key().to_bytes()
    }

    fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.key.sign(message).to_bytes()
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
