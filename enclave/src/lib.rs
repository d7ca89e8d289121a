//! The runtime inside every enclave image.
//!
//! One thread runs here, and switches between fibers only when they ask. There are no signals. So
//! state lives in plain cells, and no borrow is held across a switch.
#![cfg(not(test))]
#![no_std]

mod abi;
mod context;
mod cpuid;
mod executor;
mod fiber;
mod heap;
mod jump;
mod libc;
mod link;
mod revocation;
mod start;
mod system;
mod twins;

use cleave_boundary::platform::Stop;

/// A static that only the enclave's one thread can reach.
#[repr(transparent)]
struct Local<T>(T);

// SAFETY: an enclave has one thread.
unsafe impl<T> Sync for Local<T> {}

impl<T> core::ops::Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

#[cold]
fn stop(reason: Stop) -> ! {
    (start::platform().stop)(reason)
}

/// Stops the enclave if the host has broken the protocol.
fn from_host<T>(result: Result<T, cleave_boundary::Broken>) -> T {
    result.unwrap_or_else(|_| stop(Stop::BrokenProtocol))
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    stop(Stop::Internal)
}
