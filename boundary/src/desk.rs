//! The two things that are passed in a lane outside its streams.

use crate::platform::Stop;
use crate::shared::{Ordering, Word};

/// The most frames in a backtrace.
pub const MAX_FRAMES: usize = 64;

/// It starts empty.
#[repr(C, align(128))]
pub struct Desk {
    /// The serial number of the last activation that was a worker, and has been told to leave.
    dismissed: Word,
    /// Only a debug build writes the rest. This is the enclave and its reason, once that is done.
    fault: Word,
    /// Offsets in the image, innermost first, up to a zero.
    frames: [Word; MAX_FRAMES],
}

impl Desk {
    /// Tells a worker to leave. The caller then rings its executor's bell.
    pub fn dismiss(&self, serial: usize) {
        self.dismissed.fetch_max(serial, Ordering::Relaxed);
    }

    /// Whether the activation has been told to leave.
    #[inline]
    pub fn is_dismissed(&self, serial: usize) -> bool {
        self.dismissed.load(Ordering::Relaxed) == serial
    }

    /// Leaves a backtrace. The caller then rings the lane's bell.
    pub fn leave_fault(&self, enclave: usize, reason: Stop, frames: impl Iterator<Item = usize>) {
        for (slot, frame) in self.frames.iter().zip(frames) {
            slot.store(frame, Ordering::Relaxed);
        }
        let fault = (enclave + 1) << 8 | reason as usize;
        self.fault.store(fault, Ordering::Release);
    }

    /// The enclave that has left a backtrace, and why.
    pub fn fault(&self) -> Option<(usize, Stop)> {
        let fault = self.fault.load(Ordering::Acquire);
        Some(((fault >> 8).checked_sub(1)?, Stop::from_code(fault % 256)?))
    }

    /// That backtrace.
    pub fn frames(&self) -> impl Iterator<Item = usize> {
        let all = self.frames.iter().map(|it| it.load(Ordering::Relaxed));
        all.take_while(|&frame| frame != 0)
    }
}
