//! The enclave's part.

use alloc::vec::Vec;

use bytemuck::{bytes_of, pod_read_unaligned};
use hpke::{Deserializable, Kem, OpModeR, OpModeS, Serializable};

use super::*;
use crate::custody::Custody;
use crate::root::{self, Header, Slot};
use crate::{Attest, derive};

/// It is a trait so that an image without an owner does without the code.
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
