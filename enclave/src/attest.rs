//! `<cleave/attest.h>`: evidence, and sealing keys.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::c_int;

use bytemuck::Zeroable;
use cleave_boundary::c_buffer_mut;
use cleave_boundary::calls::table::{QUOTE, QUOTE_TARGET};
use cleave_boundary::evidence::{PROGRAMS_OWN, Statement};
use cleave_boundary::platform::Platform;
use hmac::{Hmac, KeyInit, Mac};
use linux_raw_sys::errno::{EACCES, EINVAL, EIO, EMSGSIZE};
use sgx_isa::{Keyname, Keypolicy, Keyrequest, Targetinfo};
use sha2::Sha256;

use crate::libc::to_c;
use crate::sgx::{self, instructions};
use crate::start::{fill_random, platform};
use crate::system::{Outcome, address_of, relay_unchecked_paths};

/// `CLEAVE_MAX_EVIDENCE`.
const MAX_EVIDENCE: usize = 16 << 10;

const THIS_PRODUCT: u16 = 1;
const THIS_BUILD: u16 = 2;

/// As Intel advises: debug enclaves have other keys, but those with other vector state do not.
const KEYED_ATTRIBUTES: [u64; 2] = [0xff00_0000_0000_000b, 0];

/// `struct cleave_key_id`.
#[repr(C)]
pub struct KeyId {
    binding: u16,
    version: u16,
    processor: [u8; 16],
    salt: [u8; 32],
}

/// An image that has this symbol is given credentials on the `process` back end.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_credentials() -> &'static Platform {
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

#[unsafe(no_mangle)]
extern "C" fn cleave_new_key_id(id: &mut KeyId, binding: c_int) -> c_int {
    let binding = u16::try_from(binding)
        .ok()
        .filter(|it| [THIS_PRODUCT, THIS_BUILD].contains(it));
    to_c(binding.ok_or(EINVAL).map(|binding| {
        let own = sgx::is_active().then(instructions::own_report);
        id.binding = binding;
        (id.version, id.processor) =
            own.map_or((platform().version, [0; 16]), |it| (it.isvsvn, it.cpusvn));
        fill_random(&mut id.salt);
        0
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_sealing_key(key: &mut [u8; 32], id: &KeyId) -> c_int {
    to_c(root(id).map(|root| {
        let mut mac = Hmac::<Sha256>::new_from_slice(&root).expect("a key may have any size");
        let numbers = [id.binding, id.version].map(u16::to_le_bytes);
        let parts = [
            b"Cleave sealing key, form 1",
            numbers.as_flattened(),
            &id.processor,
            &id.salt,
        ];
        parts.iter().for_each(|part| mac.update(part));
        *key = mac.finalize().into_bytes().into();
        0
    }))
}

fn root(id: &KeyId) -> Outcome<[u8; 32]> {
    let keypolicy = match id.binding {
        THIS_PRODUCT => Keypolicy::MRSIGNER,
        THIS_BUILD => Keypolicy::MRENCLAVE,
        _ => return Err(EINVAL),
    };
    let mut root = [0; 32];
    if !sgx::is_active() {
        let sealing_root = cleave_enclave_credentials().sealing_root;
        return sealing_root(id.binding == THIS_BUILD, id.version, &mut root)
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
