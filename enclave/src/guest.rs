//! What another language's runtime needs, beyond the C library. docs/interfaces.md describes it.

use cleave_boundary::calls::entry::SITE;
use cleave_boundary::calls::{ABOUT_ITSELF, MAX_SCALAR_WORDS};
use cleave_boundary::record::{Kind, Record};
use cleave_boundary::ring::Message;
use cleave_boundary::{c_buffer, c_buffer_mut};

use crate::executor::current;
use crate::start::{config, platform};

/// A collector walks the frames of a waiting fiber, so the host must not be able to discard them.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_pin(is_pinned: bool) {
    current().is_pinned.set(is_pinned);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_enclave_send_piece(start: *const u8, size: usize) {
    let (kind, site, value) = (Kind::Bytes, SITE, size);
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { c_buffer(start, size) };
    current().send(Record { kind, site, value }, bytes);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_enclave_send_scalars(start: *const usize, count: usize) {
    let (kind, site, value) = (Kind::Value, SITE, count);
    let mut words = [Record { kind, site, value }.encode().0[0]; 1 + MAX_SCALAR_WORDS];
    for (index, word) in words[1..=count].iter_mut().enumerate() {
        // SAFETY: the caller owns that many words. They are too few to be worth a `memcpy`.
        *word = unsafe { start.add(index).read_volatile() };
    }
    let (words, bytes) = (&words[..=count], &[]);
    current().release(Message { words, bytes });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_receive_piece(start: *mut u8, capacity: usize) -> usize {
    // SAFETY: the caller owns that many bytes.
    current().receive_piece(unsafe { c_buffer_mut(start, capacity) })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_heap_size() -> usize {
    config().heap.size
}

/// How many are running, which the host can make fewer than the image allows.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_executors() -> usize {
    platform().layout.executors[config().index].into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_explain(start: *const u8, size: usize) {
    // SAFETY: the caller owns that many bytes.
    let text = str::from_utf8(unsafe { c_buffer(start, size) }).unwrap_or_default();
    crate::lock::holding(|| crate::system::explain(text, ABOUT_ITSELF));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_is_debug() -> bool {
    config().is_debug != 0
}
