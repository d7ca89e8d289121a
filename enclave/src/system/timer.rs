//! Time limits. An enclave has no clock, so the fiber's host thread naps for it.

use cleave_boundary::calls::Numbers;
use cleave_boundary::calls::table::NAP;
use cleave_boundary::platform::Stop;
use linux_raw_sys::general::CLOCK_MONOTONIC;

use super::relay::Pending;
use crate::stop;

/// The fiber can make no other call until this has ended.
#[must_use]
pub struct Timer(Pending);

impl Timer {
    pub fn start(clock: u32, is_absolute: bool, [seconds, nanoseconds]: [usize; 2]) -> Self {
        let nap: Numbers = [
            clock as usize,
            is_absolute.into(),
            seconds,
            nanoseconds,
            0,
            0,
        ];
        // SAFETY: the call has no pointer.
        Self(unsafe { Pending::send(&NAP, nap) }.unwrap_or_else(|_| stop(Stop::Internal)))
    }

    pub fn for_microseconds(time: usize) -> Self {
        let time = [time / 1_000_000, time % 1_000_000 * 1000];
        Self::start(CLOCK_MONOTONIC, false, time)
    }

    /// Waits until `ready` or the time is up, and returns whether it is up.
    pub fn wait(&self, ready: impl Fn() -> bool) -> bool {
        self.0.await_answer_or(ready)
    }

    pub fn end(self) {
        self.0.interrupt();
        // SAFETY: the call has no pointer.
        let _ = unsafe { self.0.finish() };
    }
}
