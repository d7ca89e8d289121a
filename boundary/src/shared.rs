//! Shared words, and copies between them and private bytes.

use core::arch::x86_64::{__m128i, __m256i};
use core::ops::{Deref, Range};
use core::sync::atomic::AtomicBool;
#[cfg(not(loom))]
pub(crate) use core::sync::atomic::{AtomicUsize as Word, Ordering, fence};

#[cfg(loom)]
pub(crate) use loom::sync::atomic::{AtomicUsize as Word, Ordering, fence};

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

const LINE: usize = 64;

static HAS_AVX2: AtomicBool = AtomicBool::new(false);

/// Lets long copies use wider registers.
///
/// # Safety
/// The processor has AVX2, or it does not matter that the caller is ended if it has not.
pub unsafe fn use_avx2() {
    HAS_AVX2.store(true, Ordering::Relaxed);
}

/// The part of a copy of `length` bytes at `shared` that is whole cache lines.
fn whole_lines(shared: &[Word], length: usize) -> Range<usize> {
    assert!(length.div_ceil(WORD) == shared.len());
    // The model checker's words are not plain memory.
    if cfg!(loom) {
        return 0..0;
    }
    let lead = (shared.as_ptr().addr().wrapping_neg() % LINE).min(length);
    lead..lead + (length - lead) / LINE * LINE
}

/// Copies `bytes` to `shared`, filling the last word with zeros.
pub(crate) fn copy_out(shared: &[Word], bytes: &[u8]) {
    let Range { start, end } = whole_lines(shared, bytes.len());
    let lines = &shared[start / WORD..end / WORD];
    lines.iter().step_by(LINE / WORD).for_each(prepare_to_write);
    // SAFETY: the two have one size, and the words are whole lines.
    unsafe {
        match HAS_AVX2.load(Ordering::Relaxed) {
            true => wide_lines_out(lines, &bytes[start..end]),
            false => lines_out::<__m128i, 4>(lines, &bytes[start..end]),
        }
    }
    words_out(&shared[end / WORD..], &bytes[end..]);
    // The reader may be watching this line, so it comes last.
    words_out(shared, &bytes[..start]);
}

/// Fills `bytes` from `shared`, and wipes that: a program cannot reach copies in the channel.
pub(crate) fn copy_in(bytes: &mut [u8], shared: &[Word]) {
    let Range { start, end } = whole_lines(shared, bytes.len());
    let lines = &shared[start / WORD..end / WORD];
    bytes.iter().step_by(LINE).for_each(prepare_to_write);
    words_in(&mut bytes[..start], shared);
    // SAFETY: the two have one size, and the words are whole lines.
    unsafe {
        match HAS_AVX2.load(Ordering::Relaxed) {
            true => wide_lines_in(&mut bytes[start..end], lines),
            false => lines_in::<__m128i, 4>(&mut bytes[start..end], lines),
        }
    }
    words_in(&mut bytes[end..], &shared[end / WORD..]);
}

/// # Safety
/// `shared` is whole lines of `N` vectors, and `bytes` is as long.
#[inline(always)]
unsafe fn lines_out<Vector, const N: usize>(shared: &[Word], bytes: &[u8]) {
    for at in (0..bytes.len()).step_by(LINE) {
        // SAFETY: the caller's promise. Words may be written through a shared reference.
        unsafe {
            let line = bytes
                .as_ptr()
                .add(at)
                .cast::<[Vector; N]>()
                .read_unaligned();
            let to = shared.as_ptr().byte_add(at).cast::<Vector>().cast_mut();
            for (index, vector) in line.into_iter().enumerate() {
                to.add(index).write_volatile(vector);
            }
        }
    }
}

/// # Safety
/// As for [`lines_out`].
#[inline(always)]
unsafe fn lines_in<Vector, const N: usize>(bytes: &mut [u8], shared: &[Word]) {
    for at in (0..bytes.len()).step_by(LINE) {
        // SAFETY: the caller's promise. The reads are volatile, so a concurrent writer can change
        // the values read and nothing else.
        unsafe {
            let from = shared.as_ptr().byte_add(at).cast::<Vector>().cast_mut();
            let line: [_; N] = core::array::from_fn(|index| from.add(index).read_volatile());
            bytes
                .as_mut_ptr()
                .add(at)
                .cast::<[Vector; N]>()
                .write_unaligned(line);
            (0..N).for_each(|index| from.add(index).write_volatile(core::mem::zeroed()));
        }
    }
}

#[target_feature(enable = "avx2")]
unsafe fn wide_lines_out(shared: &[Word], bytes: &[u8]) {
    // SAFETY: the same requirements.
    unsafe { lines_out::<__m256i, 2>(shared, bytes) }
}

#[target_feature(enable = "avx2")]
unsafe fn wide_lines_in(bytes: &mut [u8], shared: &[Word]) {
    // SAFETY: the same requirements.
    unsafe { lines_in::<__m256i, 2>(bytes, shared) }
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
