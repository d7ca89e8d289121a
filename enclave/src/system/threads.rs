//! What sysroot/libc/activations.c needs of fibers. Each thread inside is served by one of the host's.

use cleave_boundary::calls::table::SPAWN;
use cleave_boundary::platform::Stop;

use super::Outcome;
use super::relay::relay_unchecked_paths;
use crate::executor::{self, current};
use crate::start::{self, config, platform};
use crate::station::station;
use crate::stop;

/// Atomic and volatile accesses between two turns of the other fibers.
const BETWEEN_YIELDS: u32 = 1024;

pub fn yield_now() -> Outcome {
    executor::yield_now(current());
    Ok(0)
}

/// Precedes each access that a loop might be spinning on, in code that is not sliced.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_maybe_yield() {
    if station().tick(BETWEEN_YIELDS) && !station().is_in_condition.get() {
        executor::yield_now(current());
    }
}

/// Returns 0 or an `errno`.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_spawn() -> u32 {
    // SAFETY: it has no pointer.
    unsafe { relay_unchecked_paths(&SPAWN, [0; 6]) }
        .err()
        .unwrap_or(0)
}

/// Whether a thread with this name belongs to the running fiber's executor. Two executors must never
/// share a thread's variables, or its claim to a lock.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_may_serve(name: usize) -> bool {
    let columns = platform().layout.columns;
    name != 0 && name % columns == current().number % columns
}

/// The running fiber's thread block, or 0 if it has none yet.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_thread() -> usize {
    current().thread.get()
}

/// # Safety
/// `block` is an initialised `struct pthread` that outlasts its use by this fiber.
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_set_thread(block: usize) {
    current().thread.set(block);
    // SAFETY: the caller's promise.
    unsafe { crate::libc::set_thread(block) };
}

/// The lowest address of the running fiber's stack.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_stack(size: &mut usize) -> usize {
    let stack = config().stack(current().number);
    *size = stack.size;
    start::address(stack.start)
}

/// Ends the activation where it stands.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_abandon() -> ! {
    current().abandon()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_no_thread() -> ! {
    stop(Stop::NoThread)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_wild_jump() -> ! {
    stop(Stop::WildJump)
}
