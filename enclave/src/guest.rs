//! What another language's runtime needs, beyond the C library. docs/interfaces.md describes it.

use cleave_boundary::calls::ABOUT_ITSELF;
use cleave_boundary::calls::entry::SITE;
use cleave_boundary::platform::Stop;
use cleave_boundary::record::{Kind, Record};
use cleave_boundary::{c_buffer, c_buffer_mut};

use crate::executor::current;
use crate::start::{config, platform};
use crate::stop;

/// A collector walks the frames of a waiting fiber, so the host must not be able to discard them.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_pin(is_pinned: bool) {
    current().is_pinned.set(is_pinned);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_send_piece(start: *const u8, size: usize) {
    let (kind, site, value) = (Kind::Bytes, SITE, size);
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { c_buffer(start, size) };
    current().send(Record { kind, site, value }, bytes);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_receive_piece(start: *mut u8, capacity: usize) -> usize {
    let fiber = current();
    let size = fiber.receive(Kind::Bytes, SITE);
    if size > capacity {
        stop(Stop::BrokenProtocol);
    }
    // SAFETY: the caller owns at least that many bytes.
    fiber.read_bytes(unsafe { c_buffer_mut(start, size) });
    size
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
