//! The owner's part. No enclave has it.

use alloc::vec::Vec;

use bytemuck::{bytes_of, pod_read_unaligned};
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};

use super::*;
use crate::Identity;
use crate::root::{self, Header, Slot};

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
