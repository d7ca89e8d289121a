//! Records that a thread has not yet put in a ring.
//!
//! They are private until then. So directions can be dropped, and after a fork both processes can
//! collect them without touching what the other may come to own.

use core::cell::Cell;
use core::ptr::NonNull;

use cleave_boundary::record::Record;
use cleave_boundary::{PAGE, WORD};
use cleave_loader::linux::{__NR_mremap, MREMAP_MAYMOVE, Outcome, map, mapping};
use cleave_loader::syscall;

use crate::fatal::fail;
use crate::text::Reason;

pub struct Outbox {
    words: Cell<NonNull<usize>>,
    capacity: Cell<usize>,
    /// The words from `first` to `end` are unsent.
    first: Cell<usize>,
    end: Cell<usize>,
}

/// Zeroed pages for the runtime's own use.
pub fn allocate<T>(size: usize) -> NonNull<T> {
    memory(map(None, size, None)).cast()
}

/// A new mapping, without which the program cannot go on.
pub fn memory(mapped: Outcome<NonNull<u8>>) -> NonNull<u8> {
    mapped.unwrap_or_else(|errno| {
        fail(format_args!(
            "no memory to talk to an enclave ({}); see `ulimit -v`",
            Reason(errno)
        ))
    })
}

impl Outbox {
    pub fn new() -> Self {
        Self {
            words: Cell::new(allocate(PAGE)),
            capacity: Cell::new(PAGE / WORD),
            first: Cell::new(0),
            end: Cell::new(0),
        }
    }

    /// Whether the next record might not fit.
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.end.get() + Record::LONGEST > self.capacity.get()
    }

    #[inline(always)]
    pub fn push(&self, record: Record) {
        assert!(!self.is_full());
        let (words, count) = record.encode();
        // SAFETY: there is room, and `offer` lends the words only for the time of a call.
        unsafe { self.words.get().add(self.end.get()).cast().write(words) };
        self.end.set(self.end.get() + count);
    }

    #[inline(always)]
    pub fn push_words(&self, words: &[usize]) {
        let (start, end) = (self.words.get(), self.end.get());
        assert!(end + words.len() <= self.capacity.get());
        for (index, &word) in words.iter().enumerate() {
            // SAFETY: there is room, and `offer` lends the words only for the time of a call. They
            // are too few to be worth a `memcpy`.
            unsafe { start.add(end + index).write_volatile(word) };
        }
        self.end.set(end + words.len());
    }

    /// Shows `take` the unsent words. It returns how many of them are left.
    #[inline(always)]
    pub fn offer(&self, take: impl FnOnce(&[usize]) -> usize) {
        let (first, end) = (self.first.get(), self.end.get());
        // SAFETY: these words have been written, and `take` does not use the outbox.
        let unsent = unsafe {
            core::slice::from_raw_parts(self.words.get().add(first).as_ptr(), end - first)
        };
        match take(unsent) {
            0 => self.clear(),
            left => self.first.set(end - left.min(unsent.len())),
        }
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.first.set(0);
        self.end.set(0);
    }

    #[cold]
    pub fn grow(&self) {
        let (words, size) = (self.words.get().as_ptr(), self.capacity.get() * WORD);
        // SAFETY: the mapping is the outbox's own, and nothing is borrowed from it.
        let moved = unsafe { syscall!(__NR_mremap, words, size, 2 * size, MREMAP_MAYMOVE) };
        self.words.set(memory(mapping(moved)).cast());
        self.capacity.set(2 * self.capacity.get());
    }
}
