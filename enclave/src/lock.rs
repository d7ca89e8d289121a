//! With several executors, lets one at a time use the runtime's tables. With one it does nothing.
//!
//! A fiber gives the lock up whenever it gives way or talks to the host. So code that holds it sees
//! just what it would with one executor, and nobody holds it while waiting for the host.

use spin::RelaxStrategy;
use spin::mutex::{SpinMutex, SpinMutexGuard};

use crate::start::{config, platform};
use crate::station::station;

static TABLES: SpinMutex<(), Relax> = SpinMutex::new(());

/// How to wait for a lock whose holder may have lost its core.
pub struct Relax;

impl RelaxStrategy for Relax {
    fn relax() {
        core::hint::spin_loop();
        if station().tick(256) {
            (platform().relax)();
        }
    }
}

#[inline(always)]
pub fn is_parallel() -> bool {
    config().executors > 1
}

/// The holder may call it again.
#[inline(always)]
pub fn holding<T>(action: impl FnOnce() -> T) -> T {
    let takes = is_parallel() && !station().has_lock.get();
    if takes {
        cleave_enclave_lock();
    }
    let result = action();
    if takes {
        cleave_enclave_unlock();
    }
    result
}

/// Lets others have the lock meanwhile.
#[inline(always)]
pub fn without<T>(action: impl FnOnce() -> T) -> T {
    let gives = station().has_lock.get();
    if gives {
        cleave_enclave_unlock();
    }
    let result = action();
    if gives {
        cleave_enclave_lock();
    }
    result
}

/// Unlike [`holding`], these two do not nest.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_lock() {
    if is_parallel() {
        SpinMutexGuard::leak(TABLES.lock());
        station().has_lock.set(true);
    }
}

#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_unlock() {
    if station().has_lock.replace(false) {
        // SAFETY: this executor holds it, and has no guard.
        unsafe { TABLES.force_unlock() };
    }
}
