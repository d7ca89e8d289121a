//! `<cleave/message.h>` inside. The image builder gives these functions their public names, and only
//! in an enclave that is written by hand.

use core::ffi::{CStr, c_char, c_int};

use cleave_boundary::channel::{Commons, Lane, MAX_PARTIES};
use cleave_boundary::image::{PartyNames, text_of};
use cleave_boundary::platform::Stop;
use cleave_boundary::post::Source;
use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_mail::{Envelope, Filter, Inbox, Office, Outcome, Seal};
use cleave_sealing::{Progress, Stream};
use linux_raw_sys::errno::{ECANCELED, ENOENT, ETIMEDOUT};

use crate::executor::{block_until, current, yield_now};
use crate::libc::to_c;
use crate::start::{self, commons, config, platform};
use crate::system::Timer;
use crate::{Local, keys, lock, stop};

/// Looks for a message before the host is asked to keep the time, which costs it a wake-up.
const LOOKS_BEFORE_TIMING: u32 = 200;

static INBOX: Local<Inbox<Inside>> = Local(Inbox::new());

unsafe extern "C" {
    /// The image builder defines it.
    safe static cleave_parties: PartyNames;
}

pub struct Inside;

impl Office for Inside {
    type Relax = lock::Relax;
    type Progress = Progress;

    fn party() -> usize {
        config().party
    }

    fn commons() -> Commons {
        commons()
    }

    fn lane(number: usize) -> Lane {
        start::lane(number)
    }

    #[inline]
    fn seal(from: Source, to: usize, progress: &Progress) -> Option<impl Seal> {
        let enclave_of = |party| platform().layout.enclave_of(party);
        let peer = if to == Self::party() { from.party } else { to };
        (peer != 0).then(|| {
            let (peer, sender) = (enclave_of(peer), enclave_of(from.party));
            Sealed(keys::stream(peer, sender, from.lane, progress))
        })
    }

    #[inline]
    fn ring(party: usize) {
        commons().bells(party).for_each(|it| it.ring(platform()));
    }

    fn wait(ready: &dyn Fn() -> bool) {
        block_until(current(), ready);
    }

    fn broken() -> ! {
        stop(Stop::BrokenProtocol)
    }

    fn exhausted() -> ! {
        stop(Stop::NoThread)
    }
}

#[derive(Clone, Copy)]
struct Sealed<'a>(Stream<'a>);

impl Seal for Sealed<'_> {
    fn prepare(self) {
        self.0.prepare();
    }

    fn seal(self, envelope: u128) -> [u128; 2] {
        self.0.seal([0; 2], envelope)
    }

    fn open(self, sealed: [u128; 2]) -> u128 {
        keys::authentic(self.0.open([0; 2], sealed))
    }

    fn seal_bytes(self, text: &mut [u8]) -> [u8; 16] {
        self.0.seal_bytes(text)
    }

    fn open_bytes(self, text: &mut [u8], tag: [u8; 16]) {
        keys::authentic(self.0.open_bytes(text, tag));
    }
}

fn send(to: c_int, id: c_int, word: usize, bytes: &[u8]) -> c_int {
    crate::system::inside::commit_before_output();
    let fiber = current();
    let sent = (fiber.outlet).send((fiber.number, &fiber.lane), (to, id), word, bytes);
    to_c(sent.map(|()| 0))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_inside_load(name: *const c_char) -> c_int {
    // SAFETY: it is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    let mut parties = (0..).zip(&cleave_parties[..config().parties.min(MAX_PARTIES)]);
    let found = parties.find(|&(party, known)| party != 0 && text_of(known) == name);
    to_c(found.map(|(party, _)| party).ok_or(ENOENT))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_inside_send(to: c_int, id: c_int, word: usize) -> c_int {
    send(to, id, word, &[])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_inside_send_bytes(
    to: c_int,
    id: c_int,
    start: *const u8,
    size: usize,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    send(to, id, 0, unsafe { c_buffer(start, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_inside_recv(
    from: c_int,
    id: c_int,
    message: Option<&mut Envelope>,
    start: *mut u8,
    capacity: usize,
    microseconds: isize,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    let buffer = unsafe { c_buffer_mut(start, capacity) };
    let (mut unused, limit) = (Envelope::default(), microseconds.try_into().ok());
    to_c(receive((from, id), message.unwrap_or(&mut unused), buffer, limit).map(|()| 0))
}

fn receive(
    (from, id): (c_int, c_int),
    envelope: &mut Envelope,
    buffer: &mut [u8],
    microseconds: Option<usize>,
) -> Outcome {
    let (fiber, filter) = (current(), Filter::new::<Inside>(from, id)?);
    let is_dismissed = || fiber.lane.desk.is_dismissed(fiber.serial.get());
    if is_dismissed() {
        return Err(ECANCELED);
    }
    let (mut looks, mut timer, mut is_late) = (0, None, microseconds == Some(0));
    let received = INBOX.receive(filter, envelope, buffer, |has_news| {
        let ready = || has_news() || is_dismissed();
        match microseconds {
            _ if is_late => return Err(ETIMEDOUT),
            None => block_until(fiber, &ready),
            Some(_) if looks < LOOKS_BEFORE_TIMING => {
                looks += 1;
                yield_now(fiber);
            }
            Some(time) => {
                let timer: &Timer = timer.get_or_insert_with(|| Timer::for_microseconds(time));
                is_late = timer.wait(ready);
            }
        }
        if is_dismissed() {
            Err(ECANCELED)
        } else {
            Ok(())
        }
    });
    timer.into_iter().for_each(Timer::end);
    received
}
