//! `<cleave/tls.h>`: TLS that ends here, on a socket whose bytes the host carries.

use alloc::boxed::Box;
use core::ffi::c_int;
use core::ptr::null_mut;

use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_tls::{Failure, Identity, KeyHash, Session, Wire};
use linux_raw_sys::errno::{EACCES, ECONNRESET, EINTR, EMSGSIZE, EPROTO};
use linux_raw_sys::net::MSG_NOSIGNAL;
use spin::once::Once;

use crate::libc::{errno, to_c};
use crate::lock::Relax;
use crate::system::Outcome;
use crate::{attest, start};

static IDENTITY: Once<Identity, Relax> = Once::new();

// By the C library, so that the image builder sees these calls and asks for permission.
unsafe extern "C" {
    fn recv(socket: c_int, start: *mut u8, size: usize, flags: u32) -> isize;
    fn send(socket: c_int, start: *const u8, size: usize, flags: u32) -> isize;
}

struct Socket(c_int);

type Connection = Session<Socket>;

fn retried(mut call: impl FnMut() -> isize) -> Outcome {
    loop {
        match usize::try_from(call()).map_err(|_| errno().get().cast_unsigned()) {
            Err(EINTR) => {}
            outcome => return outcome,
        }
    }
}

impl Wire for Socket {
    type Error = u32;

    fn receive(&mut self, bytes: &mut [u8]) -> Outcome {
        // SAFETY: the slice is writable.
        retried(|| unsafe { recv(self.0, bytes.as_mut_ptr(), bytes.len(), 0) })
    }

    fn send(&mut self, bytes: &[u8]) -> Outcome {
        // SAFETY: the slice is readable.
        retried(|| unsafe { send(self.0, bytes.as_ptr(), bytes.len(), MSG_NOSIGNAL) })
    }
}

pub fn to_errno(failure: Failure<u32>) -> u32 {
    match failure {
        Failure::Wire(errno) => errno,
        Failure::Cut => ECONNRESET,
        Failure::Stranger => EACCES,
        Failure::TooLong => EMSGSIZE,
        Failure::Protocol => EPROTO,
    }
}

/// It is made outside the `Once`, since other fibers run while the host gets a quote.
pub fn identity() -> Outcome<&'static Identity> {
    if let Some(identity) = IDENTITY.get() {
        return Ok(identity);
    }
    let identity = Identity::new(start::fill_random, attest::evidence)?;
    Ok(IDENTITY.call_once(|| identity))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_tls_accept(
    session: &mut *mut Connection,
    socket: c_int,
    callers: *const KeyHash,
    count: usize,
) -> c_int {
    *session = null_mut();
    // SAFETY: the caller has that many.
    let callers = unsafe { c_buffer(callers.cast(), count * size_of::<KeyHash>()) }
        .as_chunks()
        .0;
    let accepted =
        identity().and_then(|it| Session::accept(it, Socket(socket), callers).map_err(to_errno));
    to_c(accepted.map(|(accepted, caller)| {
        *session = Box::into_raw(Box::new(accepted));
        caller.try_into().unwrap_or_default()
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_tls_read(
    session: &mut Connection,
    start: *mut u8,
    capacity: usize,
) -> isize {
    // SAFETY: the caller owns that many bytes.
    let read = session.read(unsafe { c_buffer_mut(start, capacity) });
    to_c(read.map(usize::cast_signed).map_err(to_errno))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_tls_write(
    session: &mut Connection,
    start: *const u8,
    size: usize,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    to_c(
        session
            .write(unsafe { c_buffer(start, size) })
            .map(|()| 0)
            .map_err(to_errno),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cleave_tls_close(session: Option<Box<Connection>>) {
    session.into_iter().for_each(|session| session.close());
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_provision(
    socket: c_int,
    owner: &KeyHash,
    start: *mut u8,
    capacity: usize,
) -> isize {
    // SAFETY: the caller owns that many bytes.
    let secret = unsafe { c_buffer_mut(start, capacity) };
    let receive = |identity| {
        Session::receive_secret(identity, Socket(socket), *owner, secret).map_err(to_errno)
    };
    to_c(identity().and_then(receive).map(usize::cast_signed))
}
