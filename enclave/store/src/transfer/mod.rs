//! Moving a store to another machine, by way of its owner. Three *papers* and a grant lie in the file.
//!
//! 1. Each header has the store's key wrapped to the owner's, and a paper with evidence of who made it.
//! 2. An export adds a paper with evidence that a commit is the last.
//! 3. An enclave that cannot open a store leaves a paper with evidence of a key of its own.
//! 4. The owner checks those, and wraps the store's key to that one. The enclave reseals the store.
//!
//! Keys are wrapped with HPKE (RFC 9180). The grant is in its authenticated mode, so only the owner can
//! give an enclave a store. The enclave's key follows from its witness's mark, so a grant works once.

mod enclave;
mod owner;

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;

use bytemuck::{Pod, Zeroable};
use cleave_boundary::witness::Mark;
use hpke::aead::{AeadTag, AesGcm256};
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as Curve;
use hpke::rand_core::{TryCryptoRng, TryRng, utils};
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use sha2::{Digest, Sha256};

pub use self::enclave::{Owner, Recovery};
pub use self::owner::{Custodian, Label, Paper, public_key};
use crate::blocks::Blocks;
use crate::cipher::Keys;
use crate::root::{FRONT, SLOTS};
use crate::{BLOCK, Fault, Key, KeyId, Medium};

type SecretKey = <Curve as Kem>::PrivateKey;
type PublicKey = <Curve as Kem>::PublicKey;

const PAPER_BLOCKS: u32 = 5;
/// Papers 0 and 1 are those of the header and of the export, in either order.
const REQUEST: u32 = 2;
const GRANT_PLACE: u32 = SLOTS + 3 * PAPER_BLOCKS;
const _: () = assert!(GRANT_PLACE < FRONT);

// The second half of the data in each paper's evidence.
const OF_HEADER: &[u8; 32] = b"Cleave: a store's header, form 1";
const OF_EXPORT: &[u8; 32] = b"Cleave: a store's export, form 1";
const OF_REQUEST: &[u8; 32] = b"Cleave: wanting a store, form 1 ";

fn vouching(purpose: &[u8; 32], parts: &[&[u8]]) -> [u8; 64] {
    let digest: [u8; 32] = Sha256::digest(parts.concat()).into();
    bytemuck::cast([digest, *purpose])
}

/// Bytes that only the holder of a key can read.
#[repr(C, packed)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Wrapped<const N: usize> {
    ephemeral_key: [u8; 32],
    ciphertext: [u8; N],
    tag: [u8; 16],
}

impl<const N: usize> Wrapped<N> {
    fn new(
        mut text: [u8; N],
        mode: &OpModeS<'_, Curve>,
        to: &[u8; 32],
        context: &[u8],
        keys: &mut Keys,
    ) -> Option<Self> {
        let (ephemeral_key, tag) =
            hpke::single_shot_seal_inout_detached_with_rng::<AesGcm256, HkdfSha256, Curve>(
                mode,
                &PublicKey::from_bytes(to).ok()?,
                context,
                (&mut text[..]).into(),
                &[],
                keys,
            )
            .ok()?;
        Some(Self {
            ephemeral_key: ephemeral_key.to_bytes().into(),
            ciphertext: text,
            tag: tag.to_bytes().into(),
        })
    }

    fn open(self, mode: &OpModeR<'_, Curve>, key: &SecretKey, context: &[u8]) -> Option<[u8; N]> {
        let (ephemeral_key, mut text) = (
            Deserializable::from_bytes(&self.ephemeral_key).ok()?,
            self.ciphertext,
        );
        hpke::single_shot_open_inout_detached::<AesGcm256, HkdfSha256, Curve>(
            mode,
            key,
            &ephemeral_key,
            context,
            (&mut text[..]).into(),
            &[],
            &AeadTag::from_bytes(&self.tag).ok()?,
        )
        .ok()?;
        Some(text)
    }
}

impl TryRng for Keys {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        utils::next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        (bytes.chunks_mut(32)).for_each(|it| it.copy_from_slice(&self.next()[..it.len()]));
        Ok(())
    }
}

impl TryCryptoRng for Keys {}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Request {
    id: KeyId,
    public_key: [u8; 32],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Granted {
    key: Key,
    /// The enclave takes no commit before it.
    oldest: Mark,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Grant {
    /// That of the request.
    id: KeyId,
    granted: Wrapped<{ size_of::<Granted>() }>,
}

/// A paper is its length in four bytes, and then its contents.
fn write_paper(number: u32, contents: &[u8], blocks: &mut Blocks) -> Result<(), Fault> {
    let mut paper = vec![[0; BLOCK]; PAPER_BLOCKS as usize];
    let length = u32::try_from(contents.len())
        .unwrap_or_default()
        .to_le_bytes();
    paper.as_flattened_mut()[..4 + contents.len()].copy_from_slice(&[&length, contents].concat());
    for (place, block) in (SLOTS + number * PAPER_BLOCKS..).zip(&paper) {
        blocks.medium.write(place, block);
    }
    blocks.medium.sync().map_err(Fault::File)
}

fn read_paper(number: u32, medium: &mut dyn Medium) -> Vec<u8> {
    let mut paper = vec![[0; BLOCK]; PAPER_BLOCKS as usize];
    for (place, block) in (SLOTS + number * PAPER_BLOCKS..).zip(&mut paper) {
        medium.read(place, block);
    }
    let (length, rest) = paper
        .as_flattened()
        .split_first_chunk()
        .expect("it has blocks");
    rest.get(..u32::from_le_bytes(*length) as usize)
        .unwrap_or_default()
        .into()
}
