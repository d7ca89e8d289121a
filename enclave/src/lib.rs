//! The runtime inside every enclave image.
//!
//! Each executor is one thread, which switches between its fibers only when they ask. There are no
//! signals. So state lives in plain cells, and no borrow is held across a switch. What executors
//! share is behind a [`lock`].
#![cfg(not(test))]
#![no_std]

extern crate alloc;

mod abi;
mod attest;
mod context;
mod cpuid;
mod executor;
mod fault;
mod fiber;
mod heap;
mod jump;
mod keys;
mod libc;
mod link;
mod lock;
mod mail;
mod queue;
mod revocation;
mod sgx;
mod start;
mod station;
mod system;
mod tls;
mod twins;

use cleave_boundary::platform::Stop;

use crate::fault::stop;

#[global_allocator]
static ALLOCATOR: cleave_mail::Malloc = cleave_mail::Malloc;

/// A static that is used under a lock, or not changed once the first executor has started.
#[repr(transparent)]
struct Local<T>(T);

// SAFETY: see above.
unsafe impl<T> Sync for Local<T> {}

impl<T> core::ops::Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// Stops the enclave if the host has broken the protocol.
fn from_host<T>(result: Result<T, cleave_boundary::Broken>) -> T {
    result.unwrap_or_else(|_| stop(Stop::BrokenProtocol))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    stop(Stop::Internal)
}
