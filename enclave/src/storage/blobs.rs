//! `<cleave/seal.h>`. Each function's pointers are as the header requires.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};

use bytemuck::Zeroable;
use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_store::blob::{self, ApplicationKey, Keys, LONGEST, Locked, OVERHEAD};
use cleave_store::{Fault, KeyId};
use linux_raw_sys::errno::{EBADMSG, EIO, EMSGSIZE, ENOMEM};

use super::back_end::{Processor, binding};
use crate::libc::to_c;
use crate::start::fill_random;
use crate::system::{self, Outcome};

unsafe fn keys<'a>(start: *const ApplicationKey, count: usize) -> Keys<'a> {
    crate::attest::cleave_enclave_credentials();
    match count {
        0 => Keys::Machine(&Processor, binding()),
        // SAFETY: the caller has that many.
        _ => Keys::Application(unsafe { core::slice::from_raw_parts(start, count) }),
    }
}

fn explained(fault: Fault) -> u32 {
    system::explain(&alloc::format!("a blob cannot be used: {fault}"), 0);
    Some(fault.errno())
        .filter(|&it| it != EIO)
        .unwrap_or(EBADMSG)
}

/// If it fails, the blob does not keep the secret.
fn seal(blob: &mut [u8], keys: Keys<'_>, label: &[u8]) -> Outcome<()> {
    let mut salt = [0; 32];
    fill_random(&mut salt);
    blob::seal(blob, keys, label, salt)
        .inspect_err(|_| blob.fill(0))
        .map_err(explained)
}

/// A build's keys do not depend on who has signed it, so the label does.
fn own_label(purpose: &[u8]) -> Vec<u8> {
    crate::attest::cleave_enclave_credentials();
    let mut own = crate::attest::identity().unwrap_or(Zeroable::zeroed());
    own.processor.fill(0);
    [bytemuck::bytes_of(&own), purpose].concat()
}

const OWN: Keys<'static> = Keys::Machine(&Processor, KeyId::THIS_BUILD);

/// A blob that only this build opens, and only as it is signed now.
pub fn seal_own(secret: &[u8], purpose: &[u8]) -> Outcome<Vec<u8>> {
    let mut blob = vec![0; secret.len() + OVERHEAD];
    blob::text_in(&mut blob).copy_from_slice(secret);
    seal(&mut blob, OWN, &own_label(purpose)).and(Ok(blob))
}

pub fn unseal_own(blob: &[u8], purpose: &[u8]) -> Option<Vec<u8>> {
    let locked = Locked::new(blob, OWN, &own_label(purpose)).ok()?;
    let mut secret = blob[blob::TEXT_START..][..blob.len() - OVERHEAD].to_vec();
    locked.open(&mut secret).ok().and(Some(secret))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_seal(
    blob: *mut u8,
    capacity: usize,
    secret: *const u8,
    size: usize,
    label: *const c_char,
    key: *const ApplicationKey,
    count: usize,
) -> isize {
    if size > LONGEST || size + OVERHEAD > capacity {
        return to_c(Err(EMSGSIZE));
    }
    // SAFETY: the caller's promise. The two buffers may overlap.
    unsafe {
        secret.copy_to(blob.add(blob::TEXT_START), size);
        let blob = c_buffer_mut(blob, size + OVERHEAD);
        let sealed = seal(blob, keys(key, count), CStr::from_ptr(label).to_bytes());
        to_c(sealed.and(Ok(blob.len().cast_signed())))
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_unseal(
    secret: *mut u8,
    capacity: usize,
    blob: *const u8,
    size: usize,
    label: *const c_char,
    key: *const ApplicationKey,
    count: usize,
) -> isize {
    // SAFETY: the caller's promise. The two buffers may overlap.
    to_c(unsafe {
        let locked = Locked::new(
            c_buffer(blob, size),
            keys(key, count),
            CStr::from_ptr(label).to_bytes(),
        );
        locked.map_err(explained).and_then(|locked| {
            let size = Some(size - OVERHEAD)
                .filter(|&it| it <= capacity)
                .ok_or(EMSGSIZE)?;
            blob.add(blob::TEXT_START).copy_to(secret, size);
            locked.open(c_buffer_mut(secret, size)).map_err(explained)?;
            Ok(size.cast_signed())
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_reseal(
    blob: *mut u8,
    size: usize,
    label: *const c_char,
    key: *const ApplicationKey,
    count: usize,
) -> c_int {
    // SAFETY: the caller's promise.
    let (blob, keys, label) = unsafe {
        (
            c_buffer_mut(blob, size),
            keys(key, count),
            CStr::from_ptr(label).to_bytes(),
        )
    };
    let mut reseal = || {
        let locked = Locked::new(blob, keys, label).map_err(explained)?;
        let mut copy = alloc::vec::Vec::new();
        copy.try_reserve_exact(size).or(Err(ENOMEM))?;
        copy.extend_from_slice(blob);
        locked.open(blob::text_in(&mut copy)).map_err(explained)?;
        seal(&mut copy, keys, label)?;
        blob.copy_from_slice(&copy);
        Ok(0)
    };
    to_c(reseal())
}
