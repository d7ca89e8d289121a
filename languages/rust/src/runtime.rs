//! The C functions of Cleave's runtimes, as `<cleave/*.h>` declares them. A plain build has no
//! runtime, so there each of them fails.

use std::ffi::{c_char, c_int};

use crate::seal::ApplicationKey;
use crate::{Error, declassify};

#[repr(C, align(2))]
pub struct KeyId(pub [u8; 52]);

#[derive(Default)]
#[repr(C)]
pub struct Header {
    pub sender: c_int,
    pub id: c_int,
    pub word: u64,
    pub size: usize,
}

/// In a plain build each gives -1, or else what follows its `=`.
macro_rules! functions {
    (@plain) => { -1 };
    (@plain $value:expr) => { $value };
    ($(fn $name:ident($($parameter:ident: $kind:ty),*) -> $result:ty $(= $plain:expr)?;)*) => {
        #[cfg(cleave)]
        unsafe extern "C" {
            $(pub fn $name($($parameter: $kind),*) -> $result;)*
        }
        $(
            #[cfg(not(cleave))]
            pub unsafe fn $name($(_: $kind),*) -> $result {
                functions!(@plain $($plain)?)
            }
        )*
    };
}
pub(crate) use functions;

functions! {
    fn cleave_seal(blob: *mut u8, capacity: usize, secret: *const u8, size: usize,
                   label: *const c_char, keys: *const ApplicationKey, count: usize) -> isize;
    fn cleave_unseal(secret: *mut u8, capacity: usize, blob: *const u8, size: usize,
                     label: *const c_char, keys: *const ApplicationKey, count: usize) -> isize;
    fn cleave_reseal(blob: *mut u8, size: usize,
                     label: *const c_char, keys: *const ApplicationKey, count: usize) -> c_int;

    fn __cleave_evidence(evidence: *mut u8, capacity: usize, data: *const u8) -> isize;
    fn cleave_new_key_id(id: *mut KeyId, binding: c_int) -> c_int;
    fn cleave_sealing_key(key: *mut u8, id: *const KeyId) -> c_int;

    fn cleave_load(name: *const c_char) -> c_int;
    fn cleave_add_worker(enclave: c_int) -> c_int;
    fn cleave_remove_worker(worker: c_int) -> c_int;
    fn cleave_send(to: c_int, id: c_int, word: u64) -> c_int;
    fn cleave_send_bytes(to: c_int, id: c_int, bytes: *const u8, size: usize) -> c_int;
    fn cleave_recv(from: c_int, id: c_int, header: *mut Header, buffer: *mut u8, capacity: usize,
                   microseconds: i64) -> c_int;
}

#[cfg(cleave)]
#[inline(always)]
pub fn errno() -> c_int {
    unsafe extern "C" {
        safe fn __errno_location() -> *mut c_int;
    }
    // SAFETY: it points to this thread's `errno`.
    unsafe { *__errno_location() }
}

#[cfg(not(cleave))]
pub fn errno() -> c_int {
    Error::NOT_PARTITIONED.number()
}

/// The result of a call that the host has just made.
pub fn outcome(status: c_int) -> Result<c_int, Error> {
    if status < 0 {
        return Err(Error::from_number(errno()));
    }
    Ok(status)
}

/// Releases whether a call that an enclave has just made failed, and why.
#[inline(always)]
pub fn release_outcome(has_failed: bool) -> Result<(), Error> {
    if declassify(has_failed) {
        return Err(Error::from_number(declassify(errno())));
    }
    Ok(())
}
