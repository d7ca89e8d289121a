//! Keeps a busy enclave off its caller's core.
//!
//! Linux often wakes a sleeper on the waker's core, above all in a virtual machine. Two sides that
//! then take turns never look like too much work for one core, so they stay there while others are
//! idle, and each call costs two context switches instead of two cache misses.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use cleave_loader::linux::*;
use cleave_loader::syscall;

/// Wake-ups in a row from the same core that make a move worth trying.
const STREAK: u32 = 8;

/// Clock cycles between moves, a few milliseconds. The other cores may be busy, and the kernel right.
const REST: u64 = 1 << 24;

static SHARED_WAKE_UPS: AtomicU32 = AtomicU32::new(0);
static LAST_MOVE: AtomicU64 = AtomicU64::new(0);

/// Follows each sleep, and returns whether the waker still shares this core.
pub fn reconsider(shares_core: bool) -> bool {
    if !shares_core {
        SHARED_WAKE_UPS.store(0, Relaxed);
    } else if SHARED_WAKE_UPS.fetch_add(1, Relaxed) >= STREAK {
        SHARED_WAKE_UPS.store(0, Relaxed);
        let now = cycles();
        if now.wrapping_sub(LAST_MOVE.load(Relaxed)) >= REST {
            LAST_MOVE.store(now, Relaxed);
            if leave_this_core().is_ok() {
                return false;
            }
        }
    }
    shares_core
}

/// It fails if no other core is allowed. The set of allowed cores ends as it began.
fn leave_this_core() -> Outcome {
    let (allowed, core) = (allowed_cores()?, current_core());
    let (mut others, size) = (allowed, size_of::<Cores>());
    others[core / 64 % others.len()] &= !(1 << (core % 64));
    // SAFETY: each mask has the size given.
    unsafe {
        syscall!(__NR_sched_setaffinity, 0, size, &raw const others)?;
        syscall!(__NR_sched_setaffinity, 0, size, &raw const allowed)
    }
}
