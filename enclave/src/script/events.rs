//! What each event does once the worlds have agreed on it, and which of them hears the answer.

use core::cell::RefCell;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::null;

use cleave_boundary::c_buffer;
use cleave_script::{Bytes, Writer};
use cleave_store::blob::OVERHEAD;
use linux_raw_sys::errno::{ENOMEM, ENOSYS};

use super::{Answer, PAIR, Request, agree_on, line, wait_at};
use crate::libc::errno;
use crate::storage::blobs::{cleave_seal, cleave_unseal};
use crate::{Local, tls};

/// `CLEAVE_DISAGREED`.
const DISAGREED: c_int = -1;

/// The most that `cleave provision` delivers.
const LONGEST_PROVISION: usize = 1 << 20;

/// Holds the answer of the last event that needed room.
static ROOM: Local<RefCell<Writer>> = Local(RefCell::new(Writer::EMPTY));

#[derive(PartialEq)]
enum Audience {
    Both,
    SecretWorld,
}

/// `act` runs once, in the public world's turn, with the secret world's `value`.
#[inline(always)]
fn event(
    (request, value): (Request<'_>, &[u8]),
    (audience, answer): (Audience, &mut Bytes),
    act: impl FnOnce(&[u8]) -> Answer,
) -> c_int {
    *answer = Bytes::EMPTY;
    let heard = if PAIR.is_secret.get() {
        // SAFETY: it is borrowed for the whole call.
        unsafe { wait_at(request, Bytes::of(value)) }
    } else if let Some(value) = agree_on(request) {
        // SAFETY: its owner is suspended until the public world's next event.
        let result = act(unsafe { value.get() });
        PAIR.answer.set(result);
        result.map(|bytes| match audience {
            Audience::Both => bytes,
            Audience::SecretWorld => Bytes::EMPTY,
        })
    } else {
        return DISAGREED;
    };
    heard.map_or_else(u32::cast_signed, |bytes| {
        *answer = bytes;
        0
    })
}

/// `fill` is a C function, which returns a size or sets `errno`.
fn with_room(size: usize, fill: impl FnOnce(*mut u8, usize) -> isize) -> Answer {
    let mut writer = ROOM.borrow_mut();
    writer.clear();
    let room = writer.extend(size).ok_or(ENOMEM)?;
    let size = usize::try_from(fill(room.as_mut_ptr(), size));
    Ok(Bytes::of(
        &room[..size.map_err(|_| errno().get().cast_unsigned())?],
    ))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_exchange(
    start: *const u8,
    size: usize,
    answer: &mut Bytes,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    let message = unsafe { c_buffer(start, size) };
    let request = Request::Exchange { message };
    event((request, &[]), (Audience::Both, answer), |_| {
        line::send(message);
        line::receive()
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_release(
    site: u32,
    start: *const u8,
    size: usize,
    answer: &mut Bytes,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    let given = (Request::Release { site }, unsafe { c_buffer(start, size) });
    event(given, (Audience::Both, answer), |it| Ok(Bytes::of(it)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_seal(
    name: *const c_char,
    start: *const u8,
    size: usize,
    answer: &mut Bytes,
) -> c_int {
    // SAFETY: the caller owns a string, and that many bytes.
    let (label, value) = unsafe { (CStr::from_ptr(name).to_bytes(), c_buffer(start, size)) };
    let request = Request::Seal { label };
    event((request, value), (Audience::Both, answer), |value| {
        // SAFETY: each pointer comes with its size.
        with_room(value.len() + OVERHEAD, |room, most| unsafe {
            cleave_seal(room, most, value.as_ptr(), value.len(), name, null(), 0)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_unseal(
    name: *const c_char,
    start: *const u8,
    size: usize,
    answer: &mut Bytes,
) -> c_int {
    // SAFETY: the caller owns a string, and that many bytes.
    let (label, blob) = unsafe { (CStr::from_ptr(name).to_bytes(), c_buffer(start, size)) };
    let request = Request::Unseal { label, blob };
    event((request, &[]), (Audience::SecretWorld, answer), |_| {
        // SAFETY: each pointer comes with its size.
        with_room(size, |room, most| unsafe {
            cleave_unseal(room, most, blob.as_ptr(), size, name, null(), 0)
        })
    })
}

/// The link puts this in place of the events that a script does not use. Without keys, an enclave
/// need not be measured as it starts.
#[unsafe(no_mangle)]
extern "C" fn cleave_script_unused_event() -> c_int {
    ENOSYS.cast_signed()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_provision(
    socket: c_int,
    owner: &[u8; 32],
    answer: &mut Bytes,
) -> c_int {
    let request = Request::Provision { socket, owner };
    event((request, &[]), (Audience::SecretWorld, answer), |_| {
        // SAFETY: the room has that size.
        with_room(LONGEST_PROVISION, |room, most| unsafe {
            tls::cleave_provision(socket, owner, room, most)
        })
    })
}
