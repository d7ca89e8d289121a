//! The keys and the witness that the back end has for the store.

use alloc::boxed::Box;
use alloc::string::ToString;

use bytemuck::Zeroable;
use cleave_boundary::store::Settings;
use cleave_boundary::witness::{Record, Reply};
use cleave_store::{Fault, Identity, Key, KeyId, Machine, Policy, Witness};

use super::optional;
use crate::start::{config, fill_random, platform};
use crate::system::{self, Outcome};
use crate::{attest, sgx};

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
