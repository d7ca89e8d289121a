//! One sealed message: a header, the ciphertext, and its tag.

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};

use crate::cipher::{self, Tag};
use crate::identity::{FORMAT, Origin};
use crate::{Fault, Identity, Key, Machine, derive};

const MAGIC: [u8; 16] = *b"Cleave blob\n\0\0\0\0";

/// The binding of a blob under an application key.
const ANY_MACHINE: u16 = 0;

/// `CLEAVE_SEAL_OVERHEAD`.
pub const OVERHEAD: usize = size_of::<Header>() + size_of::<Tag>();

/// Where the ciphertext starts.
pub const TEXT_START: usize = size_of::<Header>();

const _: () = assert!(OVERHEAD == 164);

/// The most bytes in a secret.
pub const LONGEST: usize = 4 << 30;

/// `struct cleave_application_key`.
#[repr(C)]
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the header has them")]
pub struct ApplicationKey {
    pub id: u32,
    pub key: Key,
}

/// The keys that a blob may be under.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    /// The machine's, with a binding.
    Machine(&'a dyn Machine, u16),
    /// There is at least one. The first seals.
    Application(&'a [ApplicationKey]),
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    origin: Origin,
    application_key: u32,
}

impl Header {
    fn key(&self, keys: Keys<'_>, label: &[u8]) -> Result<Key, Fault> {
        let (id, is_portable) = (
            self.application_key,
            self.origin.binding == ANY_MACHINE.into(),
        );
        let root = match keys {
            Keys::Machine(machine, binding) if !is_portable => self.origin.key(machine, binding)?,
            Keys::Application(_) if !is_portable => return Err(Fault::OtherMachine),
            Keys::Application(keys) => {
                keys.iter()
                    .find(|it| it.id == id)
                    .ok_or(Fault::ApplicationKey(id))?
                    .key
            }
            Keys::Machine(..) => return Err(Fault::ApplicationKey(id)),
        };
        Ok(derive(&root, &[b"Cleave blob", bytes_of(self), label]))
    }
}

/// The part of a blob of at least [`OVERHEAD`] bytes in which its secret is encrypted.
pub fn text_in(blob: &mut [u8]) -> &mut [u8] {
    let size = blob.len() - OVERHEAD;
    &mut blob[size_of::<Header>()..][..size]
}

/// Seals what has been put in [`text_in`] the blob, or changes nothing. `salt` is random.
pub fn seal(blob: &mut [u8], keys: Keys<'_>, label: &[u8], salt: [u8; 32]) -> Result<(), Fault> {
    let (binding, sealer, application_key) = match keys {
        Keys::Machine(machine, binding) => {
            (binding, machine.identity().ok_or(Fault::NoPlatformKey)?, 0)
        }
        Keys::Application(keys) => (ANY_MACHINE, Identity::zeroed(), keys[0].id),
    };
    let header = Header {
        origin: Origin::new(MAGIC, binding, sealer, salt),
        application_key,
    };
    let tag = cipher::seal(&header.key(keys, label)?, &[], text_in(blob));
    blob[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    *blob.last_chunk_mut().expect("it has room for a tag") = tag;
    Ok(())
}

/// A blob whose key has been found.
pub struct Locked {
    key: Key,
    tag: Tag,
}

impl Locked {
    /// `label` is the one that it was sealed with.
    pub fn new(blob: &[u8], keys: Keys<'_>, label: &[u8]) -> Result<Self, Fault> {
        let fields = blob.strip_prefix(&MAGIC).ok_or(Fault::NotSealed)?;
        match fields.first_chunk().map(|&it| u32::from_le_bytes(it)) {
            Some(format) if format != FORMAT => return Err(Fault::Format(format)),
            _ => {}
        }
        let (header, rest) = blob
            .split_at_checked(size_of::<Header>())
            .ok_or(Fault::BrokenBlob)?;
        let &tag = rest
            .last_chunk()
            .filter(|_| blob.len() <= LONGEST + OVERHEAD)
            .ok_or(Fault::BrokenBlob)?;
        let key = pod_read_unaligned::<Header>(header).key(keys, label)?;
        Ok(Self { key, tag })
    }

    /// Decrypts the ciphertext, or a copy of it. It becomes zeros if it is not authentic.
    pub fn open(&self, secret: &mut [u8]) -> Result<(), Fault> {
        (cipher::open(&self.key, &[], secret, &self.tag).then_some(())).ok_or(Fault::BrokenBlob)
    }
}
