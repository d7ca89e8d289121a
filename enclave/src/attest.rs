//! `<cleave/attest.h>`: evidence, and sealing keys.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::c_int;

use bytemuck::Zeroable;
use cleave_boundary::c_buffer_mut;
use cleave_boundary::calls::table::{QUOTE, QUOTE_TARGET};
use cleave_boundary::evidence::{PROGRAMS_OWN, Statement};
use cleave_boundary::platform::Platform;
use cleave_store::{Identity, Key, KeyId, derive};
use linux_raw_sys::errno::{EACCES, EINVAL, EIO, EMSGSIZE};
use sgx_isa::{AttributesFlags, Keyname, Keypolicy, Keyrequest, Report, Targetinfo};

use crate::libc::to_c;
use crate::sgx::{self, instructions};
use crate::start::{fill_random, platform};
use crate::system::{Outcome, address_of, relay_unchecked_paths};

/// `CLEAVE_MAX_EVIDENCE`.
const MAX_EVIDENCE: usize = 16 << 10;

/// As Intel advises: debug enclaves have other keys, but those with other vector state do not.
const KEYED_ATTRIBUTES: [u64; 2] = [0xff00_0000_0000_000b, 0];

/// An image that has this symbol does not start without credentials on the `process` back end.
#[inline(never)]
#[unsafe(no_mangle)]
pub extern "C" fn cleave_enclave_credentials() -> &'static Platform {
    core::hint::black_box(platform())
}

/// A quote, or a statement.
pub fn evidence(data: [u8; 64]) -> Outcome<Vec<u8>> {
    if !sgx::is_active() {
        let mut statement = Statement::zeroed();
        (cleave_enclave_credentials().state)(&data, &mut statement);
        return Ok(bytemuck::bytes_of(&statement).into());
    }
    // A host that names another enclave than Intel's gets a report that nobody else accepts.
    let (mut target, mut quote) = ([0; Targetinfo::UNPADDED_SIZE], vec![0; MAX_EVIDENCE]);
    // SAFETY: each buffer has the size that the table gives it.
    let size = unsafe {
        relay_unchecked_paths(&QUOTE_TARGET, [address_of(&mut target), 0, 0, 0, 0, 0])?;
        let mut report =
            instructions::report(&Targetinfo::try_copy_from(&target).ok_or(EIO)?, data);
        relay_unchecked_paths(
            &QUOTE,
            [
                address_of(&mut report),
                address_of(&mut quote[..]),
                MAX_EVIDENCE,
                0,
                0,
                0,
            ],
        )?
    };
    quote.truncate(size);
    Ok(quote)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __cleave_evidence(start: *mut u8, capacity: usize, own: &[u8; 32]) -> isize {
    let mut data = [0; 64];
    data.copy_from_slice([*own, *PROGRAMS_OWN].as_flattened());
    to_c(evidence(data).and_then(|evidence| {
        // SAFETY: the caller owns that many bytes.
        let out = unsafe { c_buffer_mut(start, capacity) }.get_mut(..evidence.len());
        out.ok_or(EMSGSIZE)?.copy_from_slice(&evidence);
        Ok(evidence.len().cast_signed())
    }))
}

/// Nothing, if it has no credentials.
pub fn identity() -> Option<Identity> {
    let mut padded = [0; Report::UNPADDED_SIZE];
    let report = if sgx::is_active() {
        instructions::own_report()
    } else {
        (platform().identify)(padded.first_chunk_mut()?).then_some(())?;
        Report::try_copy_from(&padded)?
    };
    Some(Identity {
        signer: report.mrsigner,
        measurement: report.mrenclave,
        processor: report.cpusvn,
        product: report.isvprodid,
        version: report.isvsvn,
        is_debug: report
            .attributes
            .flags
            .contains(AttributesFlags::DEBUG)
            .into(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_new_key_id(id: &mut KeyId, binding: c_int) -> c_int {
    cleave_enclave_credentials();
    let binding = u16::try_from(binding)
        .ok()
        .filter(|it| [KeyId::THIS_PRODUCT, KeyId::THIS_BUILD].contains(it));
    to_c(binding.zip(identity()).ok_or(EINVAL).map(|(binding, own)| {
        *id = KeyId::new(&own, binding, [0; 32]);
        fill_random(&mut id.salt);
        0
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_sealing_key(key: &mut Key, id: &KeyId) -> c_int {
    cleave_enclave_credentials();
    to_c(sealing_key(id).map(|found| *key = found).and(Ok(0)))
}

pub fn sealing_key(id: &KeyId) -> Outcome<Key> {
    Ok(derive(
        &root(id)?,
        &[b"Cleave sealing key, form 1", bytemuck::bytes_of(id)],
    ))
}

fn root(id: &KeyId) -> Outcome<[u8; 32]> {
    let keypolicy = match id.binding {
        KeyId::THIS_PRODUCT => Keypolicy::MRSIGNER,
        KeyId::THIS_BUILD => Keypolicy::MRENCLAVE,
        _ => return Err(EINVAL),
    };
    let mut root = [0; 32];
    if !sgx::is_active() {
        let sealing_root = platform().sealing_root;
        return sealing_root(id.binding == KeyId::THIS_BUILD, id.version, &mut root)
            .then_some(root)
            .ok_or(EACCES);
    }
    let key = instructions::key(&Keyrequest {
        keyname: Keyname::Seal as u16,
        keypolicy,
        isvsvn: id.version,
        cpusvn: id.processor,
        attributemask: KEYED_ATTRIBUTES,
        keyid: id.salt,
        ..Keyrequest::default()
    });
    root[..16].copy_from_slice(&key.ok_or(EACCES)?);
    Ok(root)
}
