//! Waiting with a time limit.

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::patience::Slept;
use cleave_loader::linux::__kernel_timespec;
use cleave_loader::waiting::{DOZE, Futex};

pub const SECOND: i128 = 1_000_000_000;

/// Sleeps by it end in time.
pub struct Deadline {
    pub clock: libc::clockid_t,
    pub nanoseconds: i128,
}

pub fn now(clock: libc::clockid_t) -> i128 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it writes only there. Callers name only clocks that exist.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    i128::from(time.tv_sec) * SECOND + i128::from(time.tv_nsec)
}

pub fn monotonic_nanoseconds() -> u64 {
    now(libc::CLOCK_MONOTONIC).try_into().unwrap_or_default()
}

impl Deadline {
    pub fn after(nanoseconds: i128) -> Self {
        Self {
            clock: libc::CLOCK_MONOTONIC,
            nanoseconds: now(libc::CLOCK_MONOTONIC) + nanoseconds,
        }
    }

    pub fn has_passed(&self) -> bool {
        now(self.clock) >= self.nanoseconds
    }
}

impl Sleep for Deadline {
    /// For a second at most, since the real-time clock may be set meanwhile.
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept {
        let most = if ticket.is_dozing() {
            DOZE.tv_nsec.into()
        } else {
            SECOND - 1
        };
        let left = (self.nanoseconds - now(self.clock)).clamp(0, most);
        let time = __kernel_timespec {
            tv_sec: 0,
            tv_nsec: left.try_into().unwrap_or_default(),
        };
        Futex::sleep_while(bell, ticket, Some(&time))
    }

    fn wake(&self, bell: &Bell) {
        Futex.wake(bell);
    }

    fn lend_core(&self) -> bool {
        Futex.lend_core()
    }
}
