//! Bytes that one side leaves for the other, once.

use crate::shared::{self, Ordering, Word};

/// It starts zeroed.
#[repr(C, align(64))]
pub struct Parcel<const WORDS: usize> {
    words: [Word; WORDS],
    is_there: Word,
}

impl<const WORDS: usize> Parcel<WORDS> {
    /// `bytes` has as many words.
    pub fn leave(&self, bytes: &[u8]) {
        shared::copy_out(&self.words, bytes);
        self.is_there.store(1, Ordering::Release);
    }

    /// Fills `bytes`, which has as many words, unless nothing has been left.
    pub fn take(&self, bytes: &mut [u8]) -> bool {
        let is_there = self.is_there.load(Ordering::Acquire) != 0;
        if is_there {
            shared::copy_in(bytes, &self.words);
        }
        is_there
    }
}
