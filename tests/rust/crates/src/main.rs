//! Well-known crates work on secrets. Some choose their instructions by asking the processor.

use aes_gcm::aead::Aead;
use aes_gcm::{Aes256Gcm, KeyInit};
use cleave::{Secret, classify, declassify};
use hmac::{Hmac, Mac};
use num_bigint::BigUint;

cleave::color!(Vault);

fn authenticate() {
    let key = Secret::<_, Vault>::new(classify("key".as_bytes()));
    let mut mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap();
    mac.update(&classify(
        "The quick brown fox jumps over the lazy dog".as_bytes(),
    ));
    let tag: [u8; 32] = mac.finalize().into_bytes().into();
    println!("{:02x?}", declassify(tag));
}

fn encrypt() {
    let cipher = Secret::<_, Vault>::new(Aes256Gcm::new(&classify([1u8; 32]).into()));
    let (nonce, text) = classify(([2u8; 12], "hello there".as_bytes()));
    let sealed = declassify(cipher.encrypt(&nonce.into(), &text[..]).unwrap());
    let opened = cipher.decrypt(&nonce.into(), &classify(&sealed)[..]);
    println!("{sealed:02x?} {}", declassify(opened == Ok(text)));
}

fn parse() {
    let json = Secret::<_, Vault>::new(classify(r#"{"list": [1, 2.5, "x"], "pin": 77}"#));
    let value: serde_json::Value = serde_json::from_str(&json).unwrap();
    println!("{}", declassify(value["list"].to_string()));
}

fn exponentiate() {
    let exponent = Secret::<_, Vault>::new(BigUint::from(classify(123_456_789_u64)));
    let prime = (BigUint::from(1u8) << 255) - BigUint::from(19u8);
    println!(
        "{}",
        declassify(BigUint::from(5u8).modpow(&exponent, &prime).to_string())
    );
}

fn main() {
    authenticate();
    encrypt();
    parse();
    exponentiate();
}
