//! Who has sealed something, and under which of the machine's keys.

use bytemuck::{Pod, Zeroable};

use crate::{Fault, Key, Machine};

/// The format of stores, blobs, heaps and mirrors.
pub const FORMAT: u32 = 1;

/// What an enclave is.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[allow(missing_docs, reason = "as in a policy")]
pub struct Identity {
    pub signer: [u8; 32],
    pub measurement: [u8; 32],
    /// The processor's security version.
    pub processor: [u8; 16],
    pub product: u16,
    pub version: u16,
    /// 1 or 0.
    pub is_debug: u32,
}

/// `struct cleave_key_id`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[allow(missing_docs, reason = "the header has them")]
pub struct KeyId {
    pub binding: u16,
    pub version: u16,
    pub processor: [u8; 16],
    pub salt: [u8; 32],
}

impl KeyId {
    /// `CLEAVE_THIS_PRODUCT`.
    pub const THIS_PRODUCT: u16 = 1;
    /// `CLEAVE_THIS_BUILD`.
    pub const THIS_BUILD: u16 = 2;

    /// That of the latest key that an enclave can have.
    pub fn new(identity: &Identity, binding: u16, salt: [u8; 32]) -> Self {
        Self {
            binding,
            version: identity.version,
            processor: identity.processor,
            salt,
        }
    }
}

/// The start of all that is sealed. It is not encrypted.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Origin {
    pub magic: [u8; 16],
    pub format: u32,
    pub binding: u32,
    pub sealer: Identity,
    pub salt: [u8; 32],
}

impl Origin {
    pub fn new(magic: [u8; 16], binding: u16, sealer: Identity, salt: [u8; 32]) -> Self {
        Self {
            magic,
            format: FORMAT,
            binding: binding.into(),
            sealer,
            salt,
        }
    }

    /// Whether it has the latest key that this enclave can have.
    pub fn is_current(&self, own: &Identity) -> bool {
        (self.sealer.version, self.sealer.processor) == (own.version, own.processor)
    }

    /// The machine's key for it. These checks only choose the message: the key is what keeps others out.
    /// But a build that binds to itself takes nothing that another build could have made.
    pub fn key(&self, machine: &dyn Machine, binding: u16) -> Result<Key, Fault> {
        let (its, own) = (
            &self.sealer,
            machine.identity().ok_or(Fault::NoPlatformKey)?,
        );
        let is_other_build = binding == KeyId::THIS_BUILD && its.measurement != own.measurement;
        Err(if its.signer != own.signer {
            Fault::Signer(its.signer, own.signer)
        } else if its.product != own.product {
            Fault::Product(its.product, own.product)
        } else if its.is_debug != own.is_debug {
            Fault::Debug
        } else if its.version > own.version {
            Fault::Version(its.version.into(), own.version)
        } else if self.binding != binding.into() || is_other_build {
            Fault::Build(its.measurement, own.measurement)
        } else {
            let key = machine.sealing_key(&KeyId::new(its, binding, self.salt));
            return key.ok_or(Fault::OtherMachine);
        })
    }
}
