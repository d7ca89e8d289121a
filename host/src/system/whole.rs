//! The host of a program that is all inside one enclave.

use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use cleave_boundary::calls::entry;

use crate::thread;

static COUNT: AtomicUsize = AtomicUsize::new(0);
static ARGUMENTS: AtomicPtr<*const c_char> = AtomicPtr::new(null_mut());

core::arch::global_asm!(".hidden cleave_host_main");

/// The link names this `main`. The program ends when the enclave relays its `exit`.
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_main(count: c_int, arguments: *mut *const c_char) -> ! {
    ARGUMENTS.store(arguments, Relaxed);
    COUNT.store(count.try_into().unwrap_or(0), Relaxed);
    thread::run_entry(entry::MAIN, 0, 0);
    // SAFETY: the program's first thread has called this too, and no frame here has a destructor.
    unsafe { libc::pthread_exit(null_mut()) }
}

/// Null past the last.
pub fn argument(position: usize) -> *const c_char {
    if position >= COUNT.load(Relaxed) {
        return null();
    }
    // SAFETY: `main` was given that many.
    unsafe { *ARGUMENTS.load(Relaxed).add(position) }
}
