//! The time limit of a fiber that waits on a futex.

use cleave_boundary::bell::{ARMED, Bell, Patience, Sleep, Waker};
use cleave_boundary::calls::Numbers;
use cleave_loader::linux::*;
use cleave_loader::waiting::Futex;

use super::Server;

const NANOSECONDS: i128 = 1_000_000_000;

struct Deadline {
    clock: libc::clockid_t,
    nanoseconds: i128,
}

/// Returns at the deadline, or when the enclave says that the fiber has been woken.
pub fn take(server: &Server, [clock, is_absolute, seconds, fraction, ..]: Numbers) {
    let mut deadline = Deadline {
        clock: clock.try_into().unwrap_or_default(),
        nanoseconds: seconds.cast_signed() as i128 * NANOSECONDS + fraction as i128,
    };
    if is_absolute == 0 {
        deadline.nanoseconds += deadline.now();
    }
    let is_over = || server.has_call() || deadline.now() >= deadline.nanoseconds;
    server.own_bell.wait(&Patience::new(), &deadline, is_over);
}

impl Deadline {
    fn now(&self) -> i128 {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: it writes only there. The table allows only clocks that exist.
        unsafe { libc::clock_gettime(self.clock, &raw mut time) };
        i128::from(time.tv_sec) * NANOSECONDS + i128::from(time.tv_nsec)
    }
}

impl Sleep for Deadline {
    /// For a second at most, since the real-time clock may be set meanwhile.
    fn sleep(&self, bell: &Bell) -> Waker {
        let left = (self.nanoseconds - self.now()).clamp(0, NANOSECONDS - 1);
        let time = __kernel_timespec {
            tv_sec: 0,
            tv_nsec: left.try_into().unwrap_or_default(),
        };
        futex_wait(bell, ARMED, Some(&time));
        Waker::OnAnotherCore
    }

    fn wake(&self, bell: &Bell) {
        Futex.wake(bell);
    }

    fn lend_core(&self) -> bool {
        Futex.lend_core()
    }
}
