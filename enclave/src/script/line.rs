//! The enclave's end of the line, which only the public world uses, and the clock that it sets.

use core::cell::{Cell, RefCell};

use cleave_boundary::platform::Stop;
use cleave_script::frame::{self, Kind, Line};
use cleave_script::{Bytes, Ending, Failure, Writer};
use linux_raw_sys::errno::ENOMEM;

use super::Answer;
use crate::executor::current;
use crate::{Local, from_host, guest, stop};

static INCOMING: Local<RefCell<Writer>> = Local(RefCell::new(Writer::EMPTY));
static NOTICES: Local<RefCell<Writer>> = Local(RefCell::new(Writer::EMPTY));
static TIME: Local<Cell<usize>> = Local(Cell::new(0));
static STEADY_TIME: Local<Cell<usize>> = Local(Cell::new(0));

struct ToHost;

impl Line for ToHost {
    fn send_words(&self, words: &[usize]) {
        // SAFETY: the slice has that many.
        unsafe { guest::cleave_enclave_send_scalars(words.as_ptr(), words.len()) };
    }

    fn send_bytes(&self, bytes: &[u8]) {
        // SAFETY: likewise.
        unsafe { guest::cleave_enclave_send_piece(bytes.as_ptr(), bytes.len()) };
    }

    fn receive(&self, room: &mut [u8]) -> usize {
        current().receive_piece(room)
    }
}

/// The host begins with the number of a lane that it will never use.
pub fn receive_spare_lane() -> usize {
    let mut word = [0; size_of::<usize>()];
    ToHost.receive(&mut word);
    usize::from_le_bytes(word)
}

/// The bytes last until the next call.
pub fn receive() -> Answer {
    let mut incoming = INCOMING.borrow_mut();
    incoming.clear();
    let (Kind::Message, time) = from_host(frame::receive(&ToHost, &mut incoming)) else {
        stop(Stop::BrokenProtocol)
    };
    TIME.set(time);
    STEADY_TIME.set(STEADY_TIME.get().max(time));
    let fits = incoming.failure == Failure::None;
    fits.then(|| Bytes::of(incoming.bytes())).ok_or(ENOMEM)
}

pub fn add_notice(bytes: &[u8]) {
    NOTICES.borrow_mut().append(bytes);
}

pub fn send(message: &[u8]) {
    let mut notices = NOTICES.borrow_mut();
    if !notices.bytes().is_empty() {
        frame::send(&ToHost, Kind::Notices, 0, notices.bytes());
        notices.clear();
    }
    frame::send(&ToHost, Kind::Message, 0, message);
}

/// Neither world runs again.
pub fn end(ending: Ending) -> ! {
    loop {
        frame::send(&ToHost, Kind::Ending, 0, ending.to_bytes().as_flattened());
        let _ = receive();
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_time() -> usize {
    TIME.get()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_steady_time() -> usize {
    STEADY_TIME.get()
}
