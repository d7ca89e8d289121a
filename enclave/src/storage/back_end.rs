//! What the store needs of the back end.

use alloc::boxed::Box;
use alloc::string::ToString;
use core::ptr::NonNull;

use bytemuck::Zeroable;
use cleave_boundary::PAGE;
use cleave_boundary::store::{Ask, Mapping, Persistence, Settings};
use cleave_boundary::witness::{Record, Reply};
use cleave_store::{Block, Fault, Identity, Key, KeyId, Machine, Medium, Policy, Witness};
use linux_raw_sys::errno::{EAGAIN, EIO};

use super::optional;
use crate::start::{config, fill_random, platform};
use crate::system::{self, Outcome, from_register};
use crate::{attest, sgx};

/// In leaf 7 of `cpuid`.
const CLWB: u32 = 1 << 24;

/// Returns what the call fails with.
pub fn explain(fault: &Fault) -> u32 {
    let mut text = fault.to_string();
    let is_about_record = matches!(fault, Fault::Missing | Fault::RolledBack { .. });
    if let Some(own) = attest::identity()
        .filter(|_| is_about_record && !sgx::is_active() && !config().store.has_own_witness())
    {
        let name = cleave_boundary::witness::name(
            own.signer,
            own.product,
            own.is_debug != 0,
            config().store.file(),
        );
        text += &alloc::format!(
            ". To give it up, remove the file, and witness/{name} from the folder of the platform key"
        );
    }
    system::explain(&text, fault.cause());
    fault.errno()
}

pub fn binding() -> u16 {
    match config().store.is_exact {
        0 => KeyId::THIS_PRODUCT,
        _ => KeyId::THIS_BUILD,
    }
}

pub fn policy() -> Policy {
    let settings = &config().store;
    let mut policy = Policy {
        machine: Box::new(Processor),
        name: settings.file(),
        binding: binding(),
        cache_bytes: settings.cache,
        witness: None,
        allows_rollback: settings.allows_rollback != 0,
        recovery: None,
    };
    if settings.kind == Settings::IN_MEMORY {
        let mut key = Key::default();
        fill_random(&mut key);
        // It is never opened again, so the root in memory is witness enough.
        (policy.machine, policy.allows_rollback) = (Box::new(Passing(key)), true);
        return policy;
    }
    if settings.has_own_witness() {
        policy.witness = Some(optional::cleave_store_service());
    } else if !sgx::is_active() {
        policy.witness = Some(Box::new(Processor));
    }
    policy.recovery = (settings.recovery_key != [0; 32]).then(|| optional::cleave_store_owner());
    policy
}

/// Or the platform that stands in for one.
pub struct Processor;

impl Machine for Processor {
    fn random(&self, bytes: &mut [u8]) {
        fill_random(bytes);
    }

    fn identity(&self) -> Option<Identity> {
        attest::identity()
    }

    fn sealing_key(&self, id: &KeyId) -> Option<Key> {
        attest::sealing_key(id).ok()
    }

    fn explain(&self, fault: &Fault) {
        explain(fault);
    }
}

impl Witness for Processor {
    fn ask(&mut self, proposed: &Record) -> Outcome<Reply> {
        let mut reply = Reply::zeroed();
        (platform().witness)(proposed, &mut reply);
        Ok(reply)
    }
}

/// A machine whose key ends with this run.
struct Passing(Key);

impl Machine for Passing {
    fn random(&self, bytes: &mut [u8]) {
        fill_random(bytes);
    }

    fn identity(&self) -> Option<Identity> {
        Some(Identity::zeroed())
    }

    fn sealing_key(&self, id: &KeyId) -> Option<Key> {
        Some(cleave_store::derive(&self.0, &[&id.salt]))
    }

    fn explain(&self, fault: &Fault) {
        explain(fault);
    }
}

/// It is locked until it is dropped.
pub struct File {
    mapping: Mapping,
    size: usize,
}

fn ask(ask: Ask, size: usize) -> Outcome {
    from_register((platform().store)(ask, size))
}

impl File {
    pub fn lock() -> Result<Self, Fault> {
        let size = ask(Ask::Lock, 0).map_err(|errno| match errno {
            EAGAIN => Fault::Busy,
            _ => Fault::File(errno),
        })?;
        let mut file = Self {
            mapping: Mapping::EMPTY,
            size,
        };
        if size > 0 {
            file.map(size).map_err(Fault::File)?;
        }
        Ok(file)
    }

    fn map(&mut self, size: usize) -> Outcome<()> {
        let answer = ask(Ask::Map, size)?;
        let persistence = match (answer & 1, platform().features[2][2] & CLWB) {
            (0, _) => Persistence::Kernel,
            (_, 0) => Persistence::Flush,
            _ => Persistence::WriteBack,
        };
        let (address, pages) = (answer & !1, size / PAGE);
        let is_outside = !sgx::is_active() || sgx::outside::<sgx::Page>(address, pages).is_some();
        system::require(is_outside);
        let start = NonNull::new(core::ptr::with_exposed_provenance_mut(address)).ok_or(EIO)?;
        // SAFETY: it is the back end's mapping, or on SGX has been checked.
        (self.mapping, self.size) = (unsafe { Mapping::new(start, pages, persistence) }, size);
        Ok(())
    }
}

impl Drop for File {
    fn drop(&mut self) {
        let _ = ask(Ask::Unlock, 0);
    }
}

impl Medium for File {
    fn size(&self) -> u64 {
        self.size as u64
    }

    fn grow(&mut self, blocks: u32) -> Outcome<()> {
        use linux_raw_sys::errno::{EDQUOT, EFBIG, ENOMEM, ENOSPC};
        // With any other error the host could steer the program, as by saying that a file is not there.
        self.map(blocks as usize * PAGE)
            .map_err(|errno| match errno {
                ENOSPC | EDQUOT | EFBIG | ENOMEM => errno,
                _ => EIO,
            })
    }

    fn read(&self, place: u32, block: &mut Block) {
        self.mapping.read(place as usize, block);
    }

    fn write(&mut self, place: u32, block: &Block) {
        self.mapping.write(place as usize, block);
    }

    fn sync(&mut self) -> Outcome<()> {
        if self.mapping.fence() || config().store.kind == Settings::IN_MEMORY {
            return Ok(());
        }
        ask(Ask::Sync, 0).map(drop)
    }

    fn erase(&mut self) -> Outcome<()> {
        (self.mapping, self.size) = (Mapping::EMPTY, 0);
        ask(Ask::Erase, 0).map(drop)
    }

    fn expect(&self, place: u32) {
        self.mapping.expect(place as usize);
    }
}
