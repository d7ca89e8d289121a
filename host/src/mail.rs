//! `<cleave/message.h>` on the host: sending and receiving. [`crate::workers`] has the rest.

use core::cell::OnceCell;
use core::ffi::c_int;

use cleave_boundary::channel::{Commons, Lane};
use cleave_boundary::post::Source;
use cleave_boundary::{WORD, c_buffer, c_buffer_mut};
use cleave_loader::linux::{__NR_sched_yield, errno::ETIMEDOUT};
use cleave_loader::plain_syscall;
use cleave_loader::waiting::Futex;
use cleave_mail::{Envelope, Filter, Inbox, Malloc, Office, Outcome, Seal};
use spin::RelaxStrategy;

use crate::deadline::Deadline;
use crate::fatal::fail;
use crate::profile::{Facts, Kind, Stopwatch};
use crate::program::program;
use crate::{pool, thread};

core::arch::global_asm!(".hidden cleave_send, cleave_send_bytes, cleave_recv");

#[global_allocator]
static ALLOCATOR: Malloc = Malloc;

struct Shared(Inbox<Outside>);

// SAFETY: what is in the inbox passes between threads only through its lock.
unsafe impl Sync for Shared {}

static INBOX: Shared = Shared(Inbox::new());

pub struct Outside;

impl RelaxStrategy for Outside {
    fn relax() {
        let _ = plain_syscall!(__NR_sched_yield);
    }
}

impl Office for Outside {
    type Relax = Self;
    type Progress = ();

    fn party() -> usize {
        0
    }

    #[inline]
    fn commons() -> Commons {
        program().commons
    }

    fn lane(number: usize) -> Lane {
        pool::get(number).unwrap_or_else(|| Self::broken()).lane
    }

    fn seal(_: Source, _: usize, (): &()) -> Option<impl Seal> {
        None::<core::convert::Infallible>
    }

    #[inline]
    fn ring(party: usize) {
        Self::commons().bells(party).for_each(|it| it.ring(&Futex));
    }

    fn wait(ready: &dyn Fn() -> bool) {
        (Self::commons().posts[0].bell).wait(&thread::for_mail().patience, &Futex, ready);
    }

    fn broken() -> ! {
        fail(format_args!(
            "a message from an enclave is malformed; look for memory corruption on either side"
        ))
    }

    fn exhausted() -> ! {
        fail(format_args!("no memory for messages; see `ulimit -v`"))
    }
}

pub fn to_c(outcome: Outcome<c_int>) -> c_int {
    outcome.unwrap_or_else(|errno| {
        // SAFETY: it is this thread's own.
        unsafe { *libc::__errno_location() = errno.cast_signed() };
        -1
    })
}

fn record(stopwatch: Stopwatch, kind: Kind, envelope: Envelope, has_waited: bool) {
    let (party, layout) = (envelope.sender as usize, program().layout);
    stopwatch.stop(Facts {
        kind,
        enclave: match party {
            0 => u8::MAX.into(),
            _ => layout.enclave_of(party),
        },
        site: envelope.id,
        bytes: if envelope.size == 0 {
            WORD
        } else {
            envelope.size
        },
        has_waited,
    });
}

#[inline(always)]
fn send(to: c_int, id: c_int, word: usize, bytes: &[u8]) -> c_int {
    let stopwatch = Stopwatch::start();
    program().backend.claim();
    let own = thread::for_mail();
    let sent = own
        .outlet
        .send((own.number, &own.lane), (to, id), word, bytes);
    if let (Some(stopwatch), Ok(())) = (stopwatch, sent) {
        let (sender, id, size) = (to.cast_unsigned(), id.cast_unsigned(), bytes.len());
        record(
            stopwatch,
            Kind::Sent,
            Envelope {
                sender,
                id,
                word,
                size,
            },
            false,
        );
    }
    to_c(sent.map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_send(to: c_int, id: c_int, word: usize) -> c_int {
    send(to, id, word, &[])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_send_bytes(
    to: c_int,
    id: c_int,
    start: *const u8,
    size: usize,
) -> c_int {
    // SAFETY: the caller owns that many bytes.
    send(to, id, 0, unsafe { c_buffer(start, size) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_recv(
    from: c_int,
    id: c_int,
    message: Option<&mut Envelope>,
    start: *mut u8,
    capacity: usize,
    microseconds: i64,
) -> c_int {
    let stopwatch = Stopwatch::start();
    program().backend.claim();
    // SAFETY: the caller owns that many bytes.
    let buffer = unsafe { c_buffer_mut(start, capacity) };
    let (mut unused, deadline, mut has_waited) = (Envelope::default(), OnceCell::new(), false);
    let envelope = message.unwrap_or(&mut unused);
    let wait = |has_news: &dyn Fn() -> bool| {
        has_waited = true;
        if microseconds < 0 {
            Outside::wait(has_news);
            return Ok(());
        }
        let deadline = deadline.get_or_init(|| Deadline::after(i128::from(microseconds) * 1000));
        if deadline.has_passed() {
            return Err(ETIMEDOUT);
        }
        let (bell, patience) = (
            &Outside::commons().posts[0].bell,
            &thread::for_mail().patience,
        );
        bell.wait(patience, deadline, || has_news() || deadline.has_passed());
        Ok(())
    };
    let received = Filter::new::<Outside>(from, id)
        .and_then(|filter| INBOX.0.receive(filter, envelope, buffer, wait));
    if let (Some(stopwatch), Ok(())) = (stopwatch, received) {
        record(stopwatch, Kind::Received, *envelope, has_waited);
    }
    to_c(received.map(|()| 0))
}
