//! AES-128-GCM (NIST SP 800-38D) for a stream of messages whose nonces count up.
//!
//! A call of the library takes longer than a message takes to cross. But for a message of one block,
//! all the work of AES depends on the nonce alone. So [`Stream::prepare`] does it while the enclave
//! would only wait, and one GHASH of four blocks is left. The tests hold the result to the library's.
#![no_std]

use core::cell::Cell;

use aes_gcm::aead::{AeadInOut, KeyInit};
pub use aes_gcm::aes;
use aes_gcm::aes::Aes128Enc;
use aes_gcm::aes::cipher::BlockCipherEncrypt;
use aes_gcm::aes::cipher::consts::U12;
use ctutils::CtEq;
use ghash::GHash;
use ghash::universal_hash::UniversalHash;

/// A block of AES, with its first byte lowest.
pub type Block = u128;

/// The associated data of a short message.
pub type Context = [Block; 2];

/// A message was not authentic.
#[derive(Debug, PartialEq, Eq)]
pub struct Forged;

/// A key, ready for use.
pub struct Key {
    aes: Aes128Enc,
    ghash: GHash,
    gcm: aes_gcm::AesGcm<Aes128Enc, U12>,
}

impl Key {
    /// Expands one.
    pub fn new(key: &[u8; 16]) -> Self {
        let aes = Aes128Enc::new(key.into());
        let mut hash_key = Default::default();
        aes.encrypt_block(&mut hash_key);
        Self {
            ghash: GHash::new(&hash_key),
            gcm: aes.clone().into(),
            aes,
        }
    }

    /// A key for another purpose. `name` is that of no stream.
    pub fn derive(&self, name: u32) -> [u8; 16] {
        self.pad(nonce(name, 0))[1].to_le_bytes()
    }

    /// What masks the tag, and what masks the first block of text.
    fn pad(&self, nonce: [u8; 12]) -> [Block; 2] {
        let mut blocks = [1, 2].map(|counter| {
            let mut block = [0; 16];
            block[..12].copy_from_slice(&nonce);
            block[15] = counter;
            block.into()
        });
        self.aes.encrypt_blocks(&mut blocks);
        blocks.map(|block| Block::from_le_bytes(block.into()))
    }

    #[inline]
    fn hash(&self, [first, second]: Context, sealed: Block) -> Block {
        const BITS: Block = (256 << 64 | 128_u128).swap_bytes();
        let mut ghash = self.ghash.clone();
        ghash.update(&[first, second, sealed, BITS].map(|block| block.to_le_bytes().into()));
        Block::from_le_bytes(ghash.finalize().into())
    }
}

fn nonce(name: u32, count: u64) -> [u8; 12] {
    let mut nonce = [0; 12];
    nonce[..4].copy_from_slice(&name.to_le_bytes());
    nonce[4..].copy_from_slice(&count.to_le_bytes());
    nonce
}

/// How far one end of a stream has come. All zeros is its start.
#[derive(Default)]
pub struct Progress {
    count: Cell<u64>,
    has_pad: Cell<bool>,
    pad: Cell<[Block; 2]>,
}

/// One end of a stream. Under one key, each sender's `name` goes with one `progress` for good.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    /// Both ends have it.
    pub key: &'a Key,
    /// The first four bytes of each nonce. The count of earlier messages is the rest.
    pub name: u32,
    /// This end's own.
    pub progress: &'a Progress,
}

impl Stream<'_> {
    /// Makes the next short message quicker.
    #[inline]
    pub fn prepare(self) {
        if !self.progress.has_pad.replace(true) {
            let nonce = nonce(self.name, self.progress.count.get());
            self.progress.pad.set(self.key.pad(nonce));
        }
    }

    /// The ciphertext and the tag of one block.
    #[inline]
    pub fn seal(self, context: Context, text: Block) -> [Block; 2] {
        let [for_tag, for_text] = self.take_pad();
        let sealed = text ^ for_text;
        [sealed, self.key.hash(context, sealed) ^ for_tag]
    }

    /// The reverse of [`Self::seal`].
    #[inline]
    pub fn open(self, context: Context, [sealed, tag]: [Block; 2]) -> Result<Block, Forged> {
        let [for_tag, for_text] = self.take_pad();
        let is_authentic = (self.key.hash(context, sealed) ^ for_tag).ct_eq(&tag);
        (is_authentic.to_bool().then_some(sealed ^ for_text)).ok_or(Forged)
    }

    /// Encrypts up to 64 GiB in place, and returns the tag.
    pub fn seal_bytes(self, text: &mut [u8]) -> [u8; 16] {
        let tag =
            (self.key.gcm).encrypt_inout_detached(&self.take_nonce().into(), &[], text.into());
        tag.expect("the text is short enough").into()
    }

    /// The reverse of [`Self::seal_bytes`].
    pub fn open_bytes(self, text: &mut [u8], tag: [u8; 16]) -> Result<(), Forged> {
        let nonce = self.take_nonce().into();
        let opened = (self.key.gcm).decrypt_inout_detached(&nonce, &[], text.into(), &tag.into());
        opened.map_err(|_| Forged)
    }

    #[inline]
    fn take_pad(self) -> [Block; 2] {
        self.prepare();
        self.take_nonce();
        self.progress.pad.get()
    }

    #[inline]
    fn take_nonce(self) -> [u8; 12] {
        let Progress { count, has_pad, .. } = self.progress;
        has_pad.set(false);
        nonce(self.name, count.replace(count.get() + 1))
    }
}
