//! The key of a store. It follows from the machine's key and the witness's share, and so needs both.

use alloc::boxed::Box;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use cleave_boundary::witness::{Mark, Record};
use linux_raw_sys::errno::{EAGAIN, EPERM, ESTALE};
use sha2::{Digest, Sha256};

use crate::blocks::Blocks;
use crate::identity::Origin;
use crate::root::{self, Header, Slot};
use crate::transfer::Recovery;
use crate::{Fault, Identity, Key, Machine, Witness, derive};

const NO_SHARE: Key = [0; 32];

/// How an enclave keeps its store.
pub struct Policy {
    /// What the enclave has of its processor.
    pub machine: Box<dyn Machine>,
    /// What `cleave.toml` calls the store.
    pub name: &'static [u8],
    /// That of its keys.
    pub binding: u16,
    /// The most memory for pages.
    pub cache_bytes: usize,
    /// Nothing, if there is none.
    pub witness: Option<Box<dyn Witness>>,
    /// Whether a new store does without it, and an old copy of any is taken.
    pub allows_rollback: bool,
    /// Nothing, if no owner can recover the store.
    pub recovery: Option<Box<dyn Recovery>>,
}

pub struct Custody {
    pub policy: Policy,
    pub identity: Identity,
    is_witnessed: bool,
    /// As the witness has it. Without one, it stays zeros.
    pub record: Record,
}

/// A header that has been made or opened.
#[derive(Clone, Copy)]
pub struct Seal {
    pub header: Header,
    pub key: Key,
    pub share: Key,
}

fn combine(machines: &Key, share: &Key) -> Key {
    derive(machines, &[b"Cleave store key", share])
}

impl Custody {
    /// A store that has a witness keeps it.
    pub fn new(policy: Policy, slots: &[(u32, Slot)]) -> Result<Self, Fault> {
        let identity = policy.machine.identity().ok_or(Fault::NoPlatformKey)?;
        let has_had_one = slots.iter().any(|(_, it)| it.header.is_witnessed != 0);
        let mut custody = Self {
            is_witnessed: policy.witness.is_some() && (!policy.allows_rollback || has_had_one),
            policy,
            identity,
            record: Record::zeroed(),
        };
        custody.ask(&Record::zeroed())?;
        Ok(custody)
    }

    pub fn is_witnessed(&self) -> bool {
        self.is_witnessed
    }

    pub fn knows_a_store(&self) -> bool {
        self.record.share != NO_SHARE
    }

    pub fn require_witness(&self) -> Result<(), Fault> {
        (self.is_witnessed || self.policy.allows_rollback)
            .then_some(())
            .ok_or(Fault::NoWitness)
    }

    fn ask(&mut self, proposed: &Record) -> Result<(), Fault> {
        let Some(witness) = self.policy.witness.as_mut().filter(|_| self.is_witnessed) else {
            return Ok(());
        };
        let reply = witness.ask(proposed).map_err(Fault::Witness)?;
        match u32::try_from(reply.error).unwrap_or(u32::MAX) {
            0 => self.record = reply.record,
            EPERM => return Err(Fault::Version(reply.record.version, self.identity.version)),
            ESTALE => return Err(Fault::Forked),
            EAGAIN => return Err(Fault::Busy),
            errno => return Err(Fault::Witness(errno)),
        }
        Ok(())
    }

    fn propose(&mut self, change: impl FnOnce(&mut Record)) -> Result<(), Fault> {
        let mut proposed = self.record;
        change(&mut proposed);
        if proposed == self.record {
            return Ok(());
        }
        proposed.serial += 1;
        self.ask(&proposed)
    }

    /// Has the witness take a durable commit, and forget every share but that of its seal.
    pub fn advance(&mut self, mark: Mark, seal: &Seal) -> Result<(), Fault> {
        self.propose(|it| {
            (it.mark, it.share, it.next_share) = (mark, seal.share, NO_SHARE);
            it.version = it.version.max(seal.header.origin.sealer.version.into());
        })
    }

    /// Has it forget both shares. What is left says that there has been a store.
    pub fn destroy(&mut self, id: [u8; 32]) -> Result<(), Fault> {
        self.propose(|it| {
            it.mark = Mark {
                count: it.mark.count + 1,
                id,
            };
            (it.share, it.next_share) = (NO_SHARE, NO_SHARE);
        })
    }

    fn name(&self) -> [u8; 32] {
        Sha256::digest(self.policy.name).into()
    }

    fn recovery_key(&self) -> [u8; 32] {
        self.policy
            .recovery
            .as_ref()
            .map(|it| it.public_key())
            .unwrap_or_default()
    }

    /// Decrypts the slot's root.
    pub fn open(&self, slot: &mut Slot) -> Result<Seal, Fault> {
        let header = slot.header;
        let machines = header
            .origin
            .key(&*self.policy.machine, self.policy.binding)?;
        let is_witnessed = header.is_witnessed != 0;
        // One that had no witness can be given one, but cannot take the place of one that has.
        let may_lack_witness = self.policy.allows_rollback || self.record.mark.count == 0;
        if header.name != self.name() || is_witnessed && !self.is_witnessed {
            return Err(Fault::OtherSettings);
        } else if !is_witnessed && !may_lack_witness {
            return Err(Fault::Unknown);
        }
        let shares = match is_witnessed {
            true => Vec::from_iter(
                [self.record.share, self.record.next_share]
                    .into_iter()
                    .filter(|it| *it != NO_SHARE),
            ),
            false => [NO_SHARE].into(),
        };
        let mut seals = shares.into_iter().map(|share| Seal {
            header,
            key: combine(&machines, &share),
            share,
        });
        let seal = seals.find(|it| root::key_check(&it.key) == header.key_check);
        let seal = seal.ok_or(if is_witnessed {
            Fault::Unknown
        } else {
            Fault::OtherMachine
        })?;
        slot.open(&seal.key).then_some(seal).ok_or(Fault::Damaged)
    }

    /// Whether a new seal would differ in more than its key.
    pub fn is_outdated(&self, header: &Header) -> bool {
        !header.origin.is_current(&self.identity) || header.recovery_key != self.recovery_key()
    }

    /// The witness has its share, beside the old one, before anything is sealed with it.
    pub fn new_seal(&mut self, old: &Header, blocks: &mut Blocks) -> Result<Seal, Fault> {
        self.require_witness()?;
        let origin = Origin::new(
            root::MAGIC,
            self.policy.binding,
            self.identity,
            blocks.keys.next(),
        );
        let share = if self.is_witnessed {
            blocks.keys.next()
        } else {
            NO_SHARE
        };
        let key = combine(
            &origin.key(&*self.policy.machine, self.policy.binding)?,
            &share,
        );
        let mut header = Header {
            origin,
            is_witnessed: self.is_witnessed.into(),
            paper: (old.paper == 0).into(),
            name: self.name(),
            key_check: root::key_check(&key),
            recovery_key: self.recovery_key(),
            ..Header::zeroed()
        };
        match &self.policy.recovery {
            Some(recovery) => recovery.escrow(&mut header, &key, blocks)?,
            None => header.digest = header.digest(),
        }
        self.propose(|it| it.next_share = share)?;
        Ok(Seal { header, key, share })
    }
}
