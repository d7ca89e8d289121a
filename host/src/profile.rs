//! Records crossings for `cleave profile`, which names its file in `CLEAVE_PROFILE`.

use core::ffi::CStr;
use core::sync::atomic::Ordering::Relaxed;

use cleave_boundary::image::Bundle;
use cleave_loader::linux::*;
use cleave_loader::syscall;
pub use cleave_profile::Kind;
use cleave_profile::{Cost, Crossing, Event, Log};

use crate::deadline::monotonic_nanoseconds;
use crate::program::{SetAtStart, bundle};
use crate::thread;

static LOG: SetAtStart<&Log> = SetAtStart::new();

/// A program that outlives `cleave profile` may start others, so a missing file is no error.
///
/// # Safety
/// As for [`SetAtStart::set`].
pub unsafe fn open_log(path: &CStr) {
    let Ok(file) = open(path, O_RDWR) else { return };
    // SAFETY: the file has the size of a log, for which any contents are valid, and stays mapped.
    unsafe {
        if syscall!(__NR_lseek, file, 0, SEEK_END) == Ok(size_of::<Log>())
            && let Ok(pages) = map(None, size_of::<Log>(), Some(file))
            && let log = pages.cast::<Log>().as_ref()
            && Bundle::descriptors(bundle())[0].measurement == log.measurement
        {
            log.starts.fetch_add(1, Relaxed);
            LOG.set(log);
        }
    }
    close(file);
}

#[inline(always)]
pub fn is_on() -> bool {
    LOG.get().is_some()
}

/// What a crossing turned out to be.
pub struct Facts {
    pub kind: Kind,
    pub enclave: usize,
    pub site: u32,
    pub bytes: usize,
    pub has_waited: bool,
}

/// The start of a crossing.
pub struct Stopwatch {
    start: u64,
    /// The time that this thread had recorded by then.
    recorded: u64,
}

impl Stopwatch {
    #[inline(always)]
    pub fn start() -> Option<Self> {
        is_on().then(Self::now)
    }

    #[cold]
    fn now() -> Self {
        Self {
            start: monotonic_nanoseconds(),
            recorded: thread::this().recorded.load(Relaxed),
        }
    }

    #[cold]
    pub fn stop(self, facts: Facts) {
        let (end, this) = (monotonic_nanoseconds(), thread::this());
        let total = self.recorded + (end - self.start);
        let own = total.saturating_sub(this.recorded.swap(total, Relaxed));
        if let Some((log, crossing)) = count(&facts, own) {
            log.trace(Event {
                crossing,
                thread: this.id(),
                start: self.start,
                end,
                bytes: facts.bytes as u64,
            });
        }
    }
}

#[cold]
pub fn count(facts: &Facts, nanoseconds: u64) -> Option<(&'static Log, Crossing)> {
    let crossing = Crossing {
        kind: facts.kind,
        enclave: facts.enclave.try_into().ok()?,
        site: facts.site,
    };
    let cost = Cost {
        count: 1,
        waits: facts.has_waited.into(),
        bytes: facts.bytes as u64,
        nanoseconds,
    };
    LOG.get()?.add(crossing, cost);
    Some((LOG.get()?, crossing))
}
