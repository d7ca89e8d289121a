//! Shared words, and copies between them and private bytes.

use core::arch::x86_64::__m128i;
use core::ops::Deref;
pub(crate) use core::sync::atomic::{AtomicUsize as Word, Ordering, fence};

use crate::WORD;

/// A word with a pair of cache lines to itself, since processors fetch lines in pairs.
#[repr(C, align(128))]
#[derive(Default)]
pub(crate) struct Alone(Word);

impl Deref for Alone {
    type Target = Word;

    fn deref(&self) -> &Word {
        &self.0
    }
}

/// Starts to fetch a word's cache line for writing.
#[inline(always)]
pub(crate) fn prepare_to_write<T>(word: &T) {
    // SAFETY: a prefetch has no effect but on timing. Processors without it ignore it.
    unsafe {
        core::arch::asm!("prefetchw [{}]", in(reg) word, options(nostack, readonly, preserves_flags))
    };
}

/// Starts to fetch a word's cache line for reading.
#[inline(always)]
pub(crate) fn prepare_to_read(word: &Word) {
    // SAFETY: a prefetch has no effect but on timing.
    unsafe {
        core::arch::asm!("prefetcht0 [{}]", in(reg) word, options(nostack, readonly, preserves_flags))
    };
}

type Vector = __m128i;
const VECTOR: usize = size_of::<Vector>();
const BLOCK: usize = 4 * VECTOR;

/// Splits a copy of `length` bytes at `shared` into leading bytes and whole aligned blocks.
fn lead_and_blocks(shared: &[Word], length: usize) -> (usize, usize) {
    assert!(length.div_ceil(WORD) == shared.len());
    let lead = (shared.as_ptr().addr() % VECTOR).min(length);
    (lead, (length - lead) / BLOCK)
}

/// Copies `bytes` to `shared`, filling the last word with zeros.
pub(crate) fn copy_out(shared: &[Word], bytes: &[u8]) {
    let (lead, blocks) = lead_and_blocks(shared, bytes.len());
    let rest = lead + blocks * BLOCK;
    shared
        .iter()
        .step_by(BLOCK / WORD)
        .skip(1)
        .for_each(prepare_to_write);
    words_out(shared, &bytes[..lead]);
    for at in (lead..rest).step_by(BLOCK) {
        // SAFETY: the block lies within both slices and is aligned in `shared`, whose words may
        // be written through a shared reference.
        unsafe {
            let block = bytes
                .as_ptr()
                .add(at)
                .cast::<[Vector; 4]>()
                .read_unaligned();
            let to = shared.as_ptr().byte_add(at).cast::<Vector>().cast_mut();
            for (index, vector) in block.into_iter().enumerate() {
                to.add(index).write_volatile(vector);
            }
        }
    }
    words_out(&shared[rest / WORD..], &bytes[rest..]);
}

/// Fills `bytes` from `shared`, and wipes that: a program cannot reach copies in the channel.
pub(crate) fn copy_in(bytes: &mut [u8], shared: &[Word]) {
    let (lead, blocks) = lead_and_blocks(shared, bytes.len());
    let rest = lead + blocks * BLOCK;
    bytes.iter().step_by(BLOCK).for_each(prepare_to_write);
    words_in(&mut bytes[..lead], shared);
    for at in (lead..rest).step_by(BLOCK) {
        // SAFETY: the block lies within both slices and is aligned in `shared`. The reads are
        // volatile, so a concurrent writer can change the values read and nothing else.
        unsafe {
            let from = shared.as_ptr().byte_add(at).cast::<Vector>();
            let block = [0, 1, 2, 3].map(|index| from.add(index).read_volatile());
            let to = bytes.as_mut_ptr().add(at).cast::<[Vector; 4]>();
            to.write_unaligned(block);
            for index in 0..4 {
                from.add(index)
                    .cast_mut()
                    .write_volatile(core::mem::zeroed());
            }
        }
    }
    words_in(&mut bytes[rest..], &shared[rest / WORD..]);
}

fn words_out(shared: &[Word], bytes: &[u8]) {
    let (whole, tail) = bytes.as_chunks();
    for (word, chunk) in shared.iter().zip(whole) {
        word.store(usize::from_le_bytes(*chunk), Ordering::Relaxed);
    }
    if !tail.is_empty() {
        let last = tail
            .iter()
            .rfold(0, |word, &byte| word << 8 | usize::from(byte));
        shared[whole.len()].store(last, Ordering::Relaxed);
    }
}

fn words_in(bytes: &mut [u8], shared: &[Word]) {
    let words = bytes.len().div_ceil(WORD);
    let (whole, tail) = bytes.as_chunks_mut();
    for (chunk, word) in whole.iter_mut().zip(shared) {
        *chunk = word.load(Ordering::Relaxed).to_le_bytes();
    }
    if !tail.is_empty() {
        let last = shared[whole.len()].load(Ordering::Relaxed).to_le_bytes();
        tail.copy_from_slice(&last[..tail.len()]);
    }
    for word in &shared[..words] {
        word.store(0, Ordering::Relaxed);
    }
}
