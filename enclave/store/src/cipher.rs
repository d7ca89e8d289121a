//! AES-256-GCM in which each key encrypts one message. So no nonce can repeat under a key, whatever the
//! host restores, and the nonce is always zero.

use hmac::{Hmac, KeyInit, Mac};
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use sha2::Sha256;

/// A secret of 256 bits.
pub type Key = [u8; 32];
pub type Tag = [u8; 16];

fn prepare(key: &Key) -> (LessSafeKey, Nonce) {
    let key = UnboundKey::new(&AES_256_GCM, key).expect("it has 256 bits");
    (LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12]))
}

/// `text` has less than 64 GiB.
pub fn seal(key: &Key, context: &[u8], text: &mut [u8]) -> Tag {
    let (key, nonce) = prepare(key);
    let tag = key.seal_in_place_separate_tag(nonce, Aad::from(context), text);
    let tag = tag.ok().and_then(|tag| tag.as_ref().try_into().ok());
    tag.expect("the text is short enough")
}

/// If the text is not authentic, it becomes zeros.
#[must_use]
pub fn open(key: &Key, context: &[u8], text: &mut [u8], tag: &Tag) -> bool {
    let (key, nonce) = prepare(key);
    (key.open_in_place_separate_tag(nonce, Aad::from(context), (*tag).into(), text, 0..)).is_ok()
}

/// HMAC-SHA-256. The first part names a purpose, which fixes the sizes of all others but the last.
pub fn derive(key: &Key, parts: &[&[u8]]) -> Key {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("a key may have any size");
    parts.iter().for_each(|part| mac.update(part));
    mac.finalize().into_bytes().into()
}

/// New keys, with no call of the kernel. The first of each batch makes the next.
pub struct Keys {
    batch: [Key; 64],
    used: usize,
}

impl Keys {
    pub fn new(seed: Key) -> Self {
        let batch = [seed; _];
        let used = batch.len();
        Self { batch, used }
    }

    pub fn next(&mut self) -> Key {
        if self.used == self.batch.len() {
            let seed = self.batch[0];
            (self.batch, self.used) = ([[0; 32]; _], 1);
            seal(&seed, &[], self.batch.as_flattened_mut());
        }
        self.used += 1;
        self.batch[self.used - 1]
    }
}
