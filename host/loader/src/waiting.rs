//! How hosts and enclaves wait for each other on Linux.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use cleave_boundary::bell::{ARMED, Bell, DOZING, Sleep, Waker};

use crate::linux::*;
use crate::{plain_syscall, syscall};

/// A yield that takes more cycles than this has let another thread run.
const SWITCH: u64 = 1 << 11;

/// One that takes more than this has lost a time slice to a thread that does not yield back.
const TIME_SLICE: u64 = 1 << 20;

/// How many times as long yielding then rests. It bounds the share of time that is lost.
const REST: u64 = 32;

/// No shorter than the usual tick, or the kernel would set the timer of the processor for each.
const DOZE: __kernel_timespec = __kernel_timespec {
    tv_sec: 0,
    tv_nsec: 4_000_000,
};

static RESTS_UNTIL: AtomicU64 = AtomicU64::new(u64::MAX);

/// Bells as futexes.
pub struct Futex;

impl Futex {
    /// Lets waiters lend their cores if the enclaves cannot have one each. A chain of calls would
    /// otherwise wake a core at every step, which takes ten times as long. One enclave and its
    /// caller are better off sleeping, which shows that they share a core.
    pub fn prepare(enclaves: usize) {
        let count = |cores: Cores| cores.iter().map(|bits| bits.count_ones() as usize).sum();
        if enclaves > 1 && allowed_cores().is_ok_and(|cores| enclaves >= count(cores)) {
            RESTS_UNTIL.store(0, Relaxed);
        }
    }
}

impl Sleep for Futex {
    fn sleep(&self, bell: &Bell) -> Waker {
        match bell.state() {
            DOZING => futex_wait(bell, DOZING, Some(&DOZE)),
            _ => futex_wait(bell, ARMED, None),
        }
        bell.waker(current_core())
    }

    fn wake(&self, bell: &Bell) {
        bell.sign(current_core());
        // The last argument, zero, encodes the operation "set the second futex to 0".
        let (bell, all) = (&raw const *bell, i32::MAX);
        // SAFETY: the kernel writes only the bell's first word, which is atomic.
        let _ = unsafe { syscall!(__NR_futex, bell, FUTEX_WAKE_OP, all, 0, bell, 0) };
    }

    fn lend_core(&self) -> bool {
        let start = cycles();
        if start < RESTS_UNTIL.load(Relaxed) {
            return false;
        }
        let _ = plain_syscall!(__NR_sched_yield);
        let away = cycles().saturating_sub(start);
        if away > TIME_SLICE {
            RESTS_UNTIL.store(start + REST * away.min(16 * TIME_SLICE), Relaxed);
        }
        (SWITCH..=TIME_SLICE).contains(&away)
    }
}
