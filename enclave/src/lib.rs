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
mod function;
mod guest;
mod heap;
mod jump;
mod keys;
mod libc;
mod link;
mod lock;
mod mail;
mod queue;
mod revocation;
mod script;
mod sgx;
mod start;
mod station;
mod storage;
mod system;
mod tls;
mod twins;

use cleave_boundary::platform::Stop;

use crate::fault::stop;

/// Functions that are called by symbols which the optimiser cannot see through. The image builder can put
/// something else there, and so leave out all the code behind them.
macro_rules! replaceable {
    ($(pub fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {$(
        unsafe extern "Rust" {
            pub safe fn $name($($argument: $type),*) -> $result;
        }
        mod $name {
            use super::*;

            fn function($($argument: $type),*) -> $result {
                let body: fn($($type),*) -> $result = $body;
                body($($argument),*)
            }
            core::arch::global_asm!(
                concat!(".globl ", stringify!($name)),
                concat!(".set ", stringify!($name), ", {}"),
                sym function,
            );
        }
    )*};
}
pub(crate) use replaceable;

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
