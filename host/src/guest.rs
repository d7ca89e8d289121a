//! Lines to guests: enclaves that hold another language's runtime. A line is an activation on which
//! the two sides take turns to send pieces of any length. docs/interfaces.md describes the calls.

use core::ffi::c_uint;

use cleave_boundary::calls::entry;
use cleave_boundary::record::{Kind, Record};
use cleave_boundary::{c_buffer, c_buffer_mut};
use spin::Once;

use crate::activation::Activation;
use crate::{pool, thread};

core::arch::global_asm!(
    ".hidden cleave_host_open_line, cleave_host_close_line, cleave_host_attend_threads",
    ".hidden cleave_host_send_piece, cleave_host_send_scalars, cleave_host_receive_piece",
);

/// The one entry that a guest has of its own.
const LINE: u32 = 1;

type Attendant = extern "C" fn(&'static Activation, c_uint);

static ATTENDANT: Once<Attendant> = Once::new();

/// The line is not among its thread's nested activations, so a thread can have one to each guest.
#[unsafe(no_mangle)]
pub extern "C" fn cleave_host_open_line() -> &'static Activation {
    thread::open(LINE)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_close_line(line: &'static Activation) {
    if line.end() {
        pool::give_back(line);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_host_send_piece(
    line: &Activation,
    enclave: c_uint,
    start: *const u8,
    size: usize,
) {
    let (kind, site, value) = (Kind::Bytes, entry::SITE, size);
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { c_buffer(start, size) };
    line.send(enclave as usize, Record { kind, site, value }, bytes);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cleave_host_send_scalars(
    line: &Activation,
    enclave: c_uint,
    start: *const usize,
    count: usize,
) {
    let (kind, site, value) = (Kind::Value, entry::SITE, count);
    // SAFETY: the caller owns that many words.
    let words = unsafe { core::slice::from_raw_parts(start, count) };
    line.send_words(enclave as usize, Record { kind, site, value }, words);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_receive_piece(
    line: &Activation,
    enclave: c_uint,
    start: *mut u8,
    capacity: usize,
) -> usize {
    // SAFETY: the caller owns that many bytes.
    let room = unsafe { c_buffer_mut(start, capacity) };
    line.receive_piece(enclave as usize, room)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_attend_threads(attendant: Attendant) {
    ATTENDANT.call_once(|| attendant);
}

/// Runs a thread that an enclave has asked for. That of a guest may call back, on this line.
pub fn run_thread(enclave: usize) {
    let Some(attend) = ATTENDANT.get() else {
        return thread::run_entry(entry::NEW_THREAD, enclave, 0);
    };
    let line = thread::open(entry::NEW_THREAD);
    let (kind, site, value) = (Kind::Value, entry::SITE, 0);
    line.send(enclave, Record { kind, site, value }, &[]);
    attend(line, enclave.try_into().unwrap_or(c_uint::MAX));
    cleave_host_close_line(line);
}
