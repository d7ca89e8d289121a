//! Moving a store to another machine, by way of its owner. Three *papers* and a grant lie in the file.
//!
//! 1. Each header has the store's key wrapped to the owner's, and a paper with evidence of who made it.
//! 2. An export adds a paper with evidence that a commit is the last.
//! 3. An enclave that cannot open a store leaves a paper with evidence of a key of its own.
//! 4. The owner checks those, and wraps the store's key to that one. The enclave reseals the store.
//!
//! Keys are wrapped with HPKE (RFC 9180). The grant is in its authenticated mode, so only the owner can
//! give an enclave a store. The enclave's key follows from its witness's mark, so a grant works once.

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use cleave_boundary::witness::Mark;
use hpke::aead::{AeadTag, AesGcm256};
use hpke::kdf::HkdfSha256;
use hpke::kem::X25519HkdfSha256 as Curve;
use hpke::rand_core::{TryCryptoRng, TryRng, utils};
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};
use sha2::{Digest, Sha256};

use crate::blocks::Blocks;
use crate::cipher::Keys;
use crate::custody::Custody;
use crate::root::{self, FRONT, Header, SLOTS, Slot};
use crate::{Attest, BLOCK, Fault, Identity, Key, KeyId, Medium, derive};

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

/// The enclave's part. It is a trait so that an image without an owner does without the code.
#[allow(missing_docs, reason = "only this crate implements or calls it")]
pub trait Recovery {
    fn public_key(&self) -> [u8; 32];
    /// Finishes a header, and writes its paper.
    fn escrow(&self, header: &mut Header, key: &Key, blocks: &mut Blocks) -> Result<(), Fault>;
    fn declare_export(&self, slot: &Slot, blocks: &mut Blocks) -> Result<(), Fault>;
    /// The slot that has been granted. If there is none, it leaves a request.
    fn import(
        &self,
        slots: &[(u32, Slot)],
        custody: &Custody,
        blocks: &mut Blocks,
    ) -> Option<(u32, Slot)>;
}

/// An owner, as an enclave knows it.
pub struct Owner {
    /// From `cleave.toml`.
    pub public_key: [u8; 32],
    /// It makes at most 16 KiB.
    pub attest: Attest,
}

impl Owner {
    fn vouch(&self, data: [u8; 64]) -> Result<Vec<u8>, Fault> {
        (self.attest)(data).map_err(Fault::Evidence)
    }

    fn accept(
        &self,
        slots: &[(u32, Slot)],
        custody: &Custody,
        blocks: &mut Blocks,
    ) -> Option<(u32, Slot)> {
        let mut block = [0; BLOCK];
        blocks.medium.read(GRANT_PLACE, &mut block);
        let grant: Grant = pod_read_unaligned(&block[..size_of::<Grant>()]);
        let (secret, _) = own_keys(custody, grant.id.salt)?.1;
        let from_owner = OpModeR::Auth(PublicKey::from_bytes(&self.public_key).ok()?);
        let granted: Granted =
            pod_read_unaligned(&grant.granted.open(&from_owner, &secret, OF_REQUEST)?);
        let mut slots = slots.to_vec();
        slots.retain_mut(|(_, slot)| slot.open(&granted.key));
        root::choose(slots, &granted.oldest, blocks).ok()
    }

    fn request(&self, custody: &Custody, blocks: &mut Blocks) -> Option<()> {
        let (id, (_, public_key)) = own_keys(custody, blocks.keys.next())?;
        let request = Request {
            id,
            public_key: public_key.to_bytes().into(),
        };
        let evidence = self
            .vouch(vouching(
                OF_REQUEST,
                &[bytes_of(&request), &self.public_key],
            ))
            .ok()?;
        write_paper(REQUEST, &[bytes_of(&request), &evidence].concat(), blocks).ok()
    }
}

/// Only the salt comes from the host, which could otherwise name an old version's key.
fn own_keys(custody: &Custody, salt: [u8; 32]) -> Option<(KeyId, (SecretKey, PublicKey))> {
    let id = KeyId::new(&custody.identity, custody.policy.binding, salt);
    let parts = [
        b"Cleave store import",
        bytes_of(&custody.record.mark),
        custody.policy.name,
    ];
    Some((
        id,
        Curve::derive_keypair(&derive(&custody.policy.machine.sealing_key(&id)?, &parts)),
    ))
}

impl Recovery for Owner {
    fn public_key(&self) -> [u8; 32] {
        self.public_key
    }

    fn escrow(&self, header: &mut Header, key: &Key, blocks: &mut Blocks) -> Result<(), Fault> {
        let escrow = Wrapped::new(
            *key,
            &OpModeS::Base,
            &self.public_key,
            OF_HEADER,
            &mut blocks.keys,
        );
        header.escrow = escrow.ok_or(Fault::Evidence(linux_raw_sys::errno::EKEYREJECTED))?;
        header.digest = header.digest();
        write_paper(
            header.paper,
            &self.vouch(vouching(OF_HEADER, &[&header.digest]))?,
            blocks,
        )
    }

    fn declare_export(&self, slot: &Slot, blocks: &mut Blocks) -> Result<(), Fault> {
        let evidence = self.vouch(vouching(OF_EXPORT, &[&slot.header.digest, &slot.id]))?;
        write_paper((slot.header.paper == 0).into(), &evidence, blocks)
    }

    fn import(
        &self,
        slots: &[(u32, Slot)],
        custody: &Custody,
        blocks: &mut Blocks,
    ) -> Option<(u32, Slot)> {
        (blocks.count() >= FRONT && !slots.is_empty()).then_some(())?;
        let accepted = self.accept(slots, custody, blocks);
        if accepted.is_none() {
            self.request(custody, blocks);
        }
        accepted
    }
}

/// Evidence in a store's file, and the data that it must be for.
pub struct Paper {
    /// Unchecked.
    pub evidence: Vec<u8>,
    /// See above.
    pub data: [u8; 64],
}

/// What anyone can read in a store's file. None of it has been checked.
pub struct Label {
    /// Its version.
    pub format: u32,
    /// Who sealed it.
    pub sealer: Identity,
    /// That of its key.
    pub binding: u32,
    /// Whether a witness has a share of that.
    pub is_witnessed: bool,
    /// Nothing, if no owner can recover it.
    pub recovery_key: Option<[u8; 32]>,
    /// The evidence of whoever sealed it, and that of an enclave that wants it. Either may be empty.
    pub evidence: [Vec<u8>; 2],
}

fn slots_of(medium: &mut dyn Medium) -> Result<Vec<(u32, Slot)>, Fault> {
    let slots = root::read_slots(medium)?;
    let is_store = !slots.is_empty() && medium.size() >= u64::from(FRONT) * BLOCK as u64;
    is_store.then_some(slots).ok_or(Fault::NotSealed)
}

impl Label {
    /// During a reseal, it is that of either header.
    pub fn read(medium: &mut dyn Medium) -> Result<Self, Fault> {
        let header = slots_of(medium)?[0].1.header;
        let request = read_paper(REQUEST, medium);
        Ok(Self {
            format: header.origin.format,
            sealer: header.origin.sealer,
            binding: header.origin.binding,
            is_witnessed: header.is_witnessed != 0,
            recovery_key: Some(header.recovery_key).filter(|it| *it != [0; 32]),
            evidence: [
                read_paper(header.paper % 2, medium),
                request
                    .get(size_of::<Request>()..)
                    .unwrap_or_default()
                    .into(),
            ],
        })
    }
}

/// The public half of an owner's X25519 key.
pub fn public_key(secret: &Key) -> [u8; 32] {
    owner_keys(secret).1.to_bytes().into()
}

fn owner_keys(secret: &Key) -> (SecretKey, PublicKey) {
    let secret = SecretKey::from_bytes(secret).expect("any 32 bytes are a key");
    let public = Curve::sk_to_pk(&secret);
    (secret, public)
}

/// A store as its owner sees it.
pub struct Custodian {
    secret: Key,
    key: Key,
    slot: Slot,
    request: Option<Request>,
    /// From the enclave that sealed it.
    pub origin: Paper,
    /// From the same, if the last commit says that it is an export.
    pub export: Option<Paper>,
    /// From an enclave that wants it.
    pub wanted_by: Option<Paper>,
}

impl Custodian {
    /// Nothing, if the store is not wrapped to this key.
    pub fn open(medium: &mut dyn Medium, secret: &Key) -> Result<Option<Self>, Fault> {
        let ((own, _), public) = (owner_keys(secret), public_key(secret));
        let mut slots = slots_of(medium)?;
        slots.retain(|(_, it)| it.header.recovery_key == public);
        if slots.is_empty() {
            return Ok(None);
        }
        let opened = slots.into_iter().filter_map(|(_, mut slot)| {
            let key = slot.header.escrow.open(&OpModeR::Base, &own, OF_HEADER)?;
            slot.open(&key).then_some((slot, key))
        });
        let (slot, key) = opened
            .max_by_key(|(it, _)| it.root.generation)
            .ok_or(Fault::Damaged)?;
        let Header { digest, paper, .. } = slot.header;
        let asked = read_paper(REQUEST, medium);
        let asked = asked.split_at_checked(size_of::<Request>());
        Ok(Some(Self {
            secret: *secret,
            key,
            slot,
            request: asked.map(|(request, _)| pod_read_unaligned(request)),
            origin: Paper {
                evidence: read_paper(paper % 2, medium),
                data: vouching(OF_HEADER, &[&digest]),
            },
            export: (slot.root.is_exported != 0).then(|| Paper {
                evidence: read_paper((paper == 0).into(), medium),
                data: vouching(OF_EXPORT, &[&digest, &slot.id]),
            }),
            wanted_by: asked.map(|(request, evidence)| Paper {
                evidence: evidence.into(),
                data: vouching(OF_REQUEST, &[request, &public]),
            }),
        }))
    }

    /// The number of its last commit.
    pub fn commit(&self) -> u64 {
        self.slot.mark().count
    }

    /// For the enclave of `wanted_by`, once the caller has checked the papers. `seed` is random.
    pub fn grant(&self, medium: &mut dyn Medium, seed: Key) -> Result<(), Fault> {
        let request = self.request.ok_or(Fault::Damaged)?;
        // A crash may have torn the last commit, unless it is an export.
        let oldest = if self.export.is_some() {
            self.slot.mark()
        } else {
            self.slot.root.base
        };
        let (text, mode) = (
            bytemuck::cast(Granted {
                key: self.key,
                oldest,
            }),
            OpModeS::Auth(owner_keys(&self.secret)),
        );
        let granted = Wrapped::new(
            text,
            &mode,
            &request.public_key,
            OF_REQUEST,
            &mut Keys::new(seed),
        );
        let grant = Grant {
            id: request.id,
            granted: granted.ok_or(Fault::Damaged)?,
        };
        let mut block = [0; BLOCK];
        block[..size_of::<Grant>()].copy_from_slice(bytes_of(&grant));
        medium.write(GRANT_PLACE, &block);
        medium.sync().map_err(Fault::File)
    }
}
