//! The file in which a host records its crossings. `cleave profile` makes it, full of zeros but for
//! the measurement, and the host maps it. So it is complete however the program ends.
#![no_std]

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most distinct crossings that are counted.
pub const MAX_TOTALS: usize = 1 << 16;

/// The most events in a trace. Later ones are only counted.
pub const MAX_EVENTS: usize = 250_000;

/// What crosses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// The direction of a branch.
    Direction,
    /// An input or a token.
    Input,
    /// The host hands its inputs over, and may wait until they are used. The site is the last one's.
    Sync,
    /// A release.
    Release,
    /// A system call that the host performs. The site is its row in the table.
    Call,
    /// An explicit message to an enclave. The site is its id.
    Sent,
    /// One from an enclave.
    Received,
}

/// A way across the boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crossing {
    /// What crosses.
    pub kind: Kind,
    /// The position of the enclave at the other end.
    pub enclave: u8,
    /// Its meaning depends on `kind`.
    pub site: u32,
}

impl Crossing {
    fn key(self) -> u64 {
        (self.kind as u64 + 1) << 40 | u64::from(self.enclave) << 32 | u64::from(self.site)
    }

    fn from_key(key: u64) -> Option<Self> {
        use Kind::*;
        let [a, b, c, d, enclave, kind, ..] = key.to_le_bytes();
        let kinds = [Direction, Input, Sync, Release, Call, Sent, Received];
        Some(Self {
            kind: *kinds.get(usize::from(kind).checked_sub(1)?)?,
            enclave,
            site: u32::from_le_bytes([a, b, c, d]),
        })
    }
}

/// What crossings have cost their host threads.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// How many there were.
    pub count: u64,
    /// How many needed an answer.
    pub waits: u64,
    /// What they carried.
    pub bytes: u64,
    /// Their time, without that of system calls that were served meanwhile.
    pub nanoseconds: u64,
}

/// One crossing, in time.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    /// Which.
    pub crossing: Crossing,
    /// The kernel's number for the thread.
    pub thread: u64,
    /// On the monotonic clock, in nanoseconds.
    pub start: u64,
    /// Likewise.
    pub end: u64,
    /// What it carried.
    pub bytes: u64,
}

/// The file.
#[repr(C)]
pub struct Log {
    /// That of the first enclave of the program to profile. Other programs leave the file alone.
    pub measurement: [u8; 32],
    /// How many processes have recorded here.
    pub starts: AtomicU64,
    /// How many events there have been.
    pub event_count: AtomicU64,
    /// A hash table: a crossing's key, and then its [`Cost`].
    totals: [[AtomicU64; 5]; MAX_TOTALS],
    /// A crossing's key, and then the rest of its [`Event`].
    events: [[AtomicU64; 5]; MAX_EVENTS],
}

// SAFETY: it consists of bytes and words.
unsafe impl bytemuck::Zeroable for Log {}

impl Log {
    /// The bytes of the file, to be read into.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: it has no padding, and any contents are valid.
        unsafe {
            core::slice::from_raw_parts_mut(core::ptr::from_mut(self).cast(), size_of::<Self>())
        }
    }

    /// Adds to a crossing's total.
    pub fn add(&self, crossing: Crossing, cost: Cost) {
        let key = crossing.key();
        let first = usize::try_from(key.wrapping_mul(0xd134_2543_de82_ef95) >> 48).unwrap_or(0);
        let is_its = |[slot, ..]: &&[AtomicU64; 5]| {
            slot.load(Relaxed) == key
                || [Ok(0), Err(key)].contains(&slot.compare_exchange(0, key, Relaxed, Relaxed))
        };
        let mut slots = self.totals[first..].iter().chain(&self.totals[..first]);
        if let Some([_, sums @ ..]) = slots.find(is_its) {
            let parts = [cost.count, cost.waits, cost.bytes, cost.nanoseconds];
            for (sum, part) in sums.iter().zip(parts).filter(|&(_, part)| part != 0) {
                sum.fetch_add(part, Relaxed);
            }
        }
    }

    /// Adds to the trace, if it has room.
    pub fn trace(&self, event: Event) {
        let position = usize::try_from(self.event_count.fetch_add(1, Relaxed));
        let words = [
            event.crossing.key(),
            event.thread,
            event.start,
            event.end,
            event.bytes,
        ];
        let slots = position.ok().and_then(|position| self.events.get(position));
        // The key goes last, since the program may be killed in between.
        for (slot, word) in slots.map_or(&[][..], |it| it).iter().zip(words).rev() {
            slot.store(word, Relaxed);
        }
    }

    /// In no order.
    pub fn totals(&self) -> impl Iterator<Item = (Crossing, Cost)> {
        rows(&self.totals).map(|(crossing, [count, waits, bytes, nanoseconds])| {
            (
                crossing,
                Cost {
                    count,
                    waits,
                    bytes,
                    nanoseconds,
                },
            )
        })
    }

    /// In the order in which they ended.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        rows(&self.events).map(|(crossing, [thread, start, end, bytes])| Event {
            crossing,
            thread,
            start,
            end,
            bytes,
        })
    }
}

fn rows(table: &[[AtomicU64; 5]]) -> impl Iterator<Item = (Crossing, [u64; 4])> {
    table.iter().filter_map(|row| {
        let [key, rest @ ..] = row.each_ref().map(|word| word.load(Relaxed));
        Some((Crossing::from_key(key)?, rest))
    })
}
