//! How a party learns which rings carry messages for it. A sender enrols each ring once, before its
//! first message, so a receiver looks only at rings that have been used.

use crate::bell::Bell;
use crate::channel::{MAX_LANES, MAX_PARTIES};
use crate::shared::{Ordering, Word};

/// The most rings that one party receives from.
pub const MAX_SOURCES: usize = if cfg!(loom) { 4 } else { MAX_LANES };

/// A ring that carries messages to some party.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// The party that writes to it.
    pub party: usize,
    /// The lane that it is in.
    pub lane: usize,
}

/// One party's list of sources, which only grows.
#[repr(C)]
pub struct Post {
    /// The host's threads sleep here. An enclave's executors sleep at their hubs.
    pub bell: Bell,
    sources: [Word; MAX_SOURCES],
}

impl Default for Post {
    fn default() -> Self {
        Self {
            bell: Bell::default(),
            sources: core::array::from_fn(|_| Word::default()),
        }
    }
}

impl Post {
    /// Adds to the list, unless it is full.
    pub fn enrol(&self, source: Source) -> bool {
        use Ordering::Relaxed;
        let entry = source.lane * MAX_PARTIES + source.party + 1;
        (self.sources.iter()).any(|slot| {
            slot.load(Relaxed) == 0 && slot.compare_exchange(0, entry, Relaxed, Relaxed).is_ok()
        })
    }

    /// The source at a position in the list, unchecked.
    #[inline]
    pub fn source(&self, position: usize) -> Option<Source> {
        let entry = self.sources.get(position)?.load(Ordering::Relaxed);
        entry.checked_sub(1).map(|entry| Source {
            party: entry % MAX_PARTIES,
            lane: entry / MAX_PARTIES,
        })
    }
}
