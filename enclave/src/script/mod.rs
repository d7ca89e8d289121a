//! The pair: two worlds that run one script, of which only one has its secrets. Nothing reaches the
//! host unless the public world has made it. languages/script/script.h describes the functions.
//!
//! The worlds take turns on one fiber. The public one runs to its next event and waits, then the
//! secret one does, and then the public one compares the two and acts.

mod events;
mod line;

use core::cell::Cell;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cleave_boundary::platform::Stop;
use cleave_script::{Bytes, Ending};

use crate::executor::current;
use crate::fiber::Fiber;
use crate::libc::errno;
use crate::start::{self, config, fill_random};
use crate::{Local, context, heap, stop};

/// The one entry that a guest has of its own.
const LINE: u32 = 1;

type World = extern "C" fn(Bytes) -> !;

/// What the two worlds must agree on.
#[derive(Clone, Copy, PartialEq)]
enum Request<'a> {
    Exchange { message: &'a [u8] },
    Release { site: u32 },
    Seal { label: &'a [u8] },
    Unseal { label: &'a [u8], blob: &'a [u8] },
    Provision { socket: i32, owner: &'a [u8; 32] },
}

/// Where the secret world waits. Its bytes stay valid until it runs again.
#[derive(Clone, Copy)]
enum Waiting {
    /// With the value that it gives, if the event takes one.
    At(Request<'static>, Bytes),
    Stopped,
}

/// The result of an event, as the secret world gets it.
type Answer = Result<Bytes, u32>;

struct Pair {
    secret_world: Cell<Option<World>>,
    is_secret: Cell<bool>,
    /// The public world's, and then the secret one's.
    contexts: [context::Saved; 2],
    stack_bottoms: [Cell<usize>; 2],
    waiting: Cell<Waiting>,
    answer: Cell<Answer>,
    has_disagreed: Cell<bool>,
    /// All that the host can hear from the secret world alone, and only once.
    blame: Cell<Option<Ending>>,
    file_lengths: Cell<&'static [u32]>,
    seed: Cell<u64>,
}

static PAIR: Local<Pair> = Local(Pair {
    secret_world: Cell::new(None),
    is_secret: Cell::new(false),
    contexts: [const { Cell::new(0) }; 2],
    stack_bottoms: [const { Cell::new(0) }; 2],
    waiting: Cell::new(Waiting::Stopped),
    answer: Cell::new(Ok(Bytes::EMPTY)),
    has_disagreed: Cell::new(false),
    blame: Cell::new(None),
    file_lengths: Cell::new(&[]),
    seed: Cell::new(0),
});

#[unsafe(no_mangle)]
extern "C" fn cleave_script_run(entry: u32, public_world: World, secret_world: World) -> ! {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if entry != LINE || HAS_STARTED.swap(true, Relaxed) {
        stop(Stop::BrokenProtocol);
    }
    let fiber = current();
    fiber.is_pinned.set(true);
    let second = fiber.borrow_stack(line::receive_spare_lane());
    let bottom = |it: &Fiber| start::address(config().stack(it.number).start);
    PAIR.stack_bottoms[0].set(bottom(fiber));
    PAIR.stack_bottoms[1].set(bottom(second));

    let mut seed = [0; 8];
    fill_random(&mut seed);
    PAIR.seed.set(u64::from_le_bytes(seed));
    PAIR.secret_world.set(Some(secret_world));
    let first = line::receive().unwrap_or_else(|_| stop(Stop::BrokenProtocol));
    PAIR.answer.set(Ok(first));
    public_world(first)
}

extern "C" fn start_secret_world() -> ! {
    match (PAIR.secret_world.get(), PAIR.answer.get()) {
        (Some(world), Ok(first)) => world(first),
        _ => stop(Stop::Internal),
    }
}

/// Returns when the other world has had its turn.
fn switch_worlds() {
    let from = usize::from(PAIR.is_secret.replace(!PAIR.is_secret.get()));
    let top = PAIR.stack_bottoms[1].get() + config().first_stack.size;
    let to = PAIR.contexts[1 - from].get();
    // The C library is one, so this is what the public world could otherwise find of the other.
    errno().set(0);
    // SAFETY: the other world is suspended here, or has not started on the stack that is its alone.
    unsafe { context::switch(top, start_secret_world, &PAIR.contexts[from], to) }
}

/// The secret world's half of an event: all that it can do is wait.
///
/// # Safety
/// `value` stays valid during the call.
unsafe fn wait_at(request: Request<'_>, value: Bytes) -> Answer {
    // SAFETY: it is read only while this frame is suspended.
    let request = unsafe { core::mem::transmute::<Request<'_>, Request<'static>>(request) };
    PAIR.waiting.set(Waiting::At(request, value));
    switch_worlds();
    PAIR.answer.get()
}

/// The worlds share the heap, so a lack of room tells the public one what the other has done.
fn end_if_crowded() {
    if heap::take_crowding() {
        line::end(Ending::nowhere(Ending::OUT_OF_MEMORY));
    }
}

/// The public world's half. Gives the secret world's value, if that has come to the same request.
fn agree_on(request: Request<'_>) -> Option<Bytes> {
    if PAIR.has_disagreed.get() {
        line::end(Ending::nowhere(Ending::DIVERGED));
    }
    end_if_crowded();
    switch_worlds();
    heap::take_crowding();
    match PAIR.waiting.replace(Waiting::Stopped) {
        Waiting::At(theirs, value) if theirs == request => {
            PAIR.blame.set(None);
            Some(value)
        }
        _ => {
            PAIR.has_disagreed.set(true);
            None
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_stop(cause: u32, file: u32, line: u32) -> ! {
    if PAIR.is_secret.get() {
        cleave_script_blame(cause, file, line);
        switch_worlds();
        stop(Stop::Internal);
    }
    end_if_crowded();
    let own = Ending { cause, file, line };
    line::end(match PAIR.blame.get() {
        Some(blame) if cause == Ending::DIVERGED && blame.line != 0 => blame,
        Some(Ending { cause, .. }) if own.cause == Ending::DIVERGED => Ending { cause, ..own },
        _ => own,
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_blame(cause: u32, file: u32, line: u32) {
    if PAIR.is_secret.get() {
        let cause = cause.min(Ending::RUNTIME_FAILED);
        let length = PAIR.file_lengths.get().get(file as usize);
        let exists = length.is_some_and(|&length| (1..=length).contains(&line));
        let placed = exists.then_some(Ending { cause, file, line });
        PAIR.blame.set(placed.or(Some(Ending::nowhere(cause))));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_files(lengths: *const u32, count: usize) {
    if !PAIR.is_secret.get() && count > 0 {
        // SAFETY: the caller keeps that many.
        let lengths = unsafe { core::slice::from_raw_parts(lengths, count) };
        PAIR.file_lengths.set(lengths);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_notice(start: *const u8, size: usize) {
    if !PAIR.is_secret.get() {
        // SAFETY: the caller owns that many bytes.
        line::add_notice(unsafe { cleave_boundary::c_buffer(start, size) });
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_random(start: *mut u8, size: usize) {
    if !PAIR.is_secret.get() {
        line::end(Ending::nowhere(Ending::RUNTIME_FAILED));
    }
    // SAFETY: the caller owns that many bytes.
    fill_random(unsafe { cleave_boundary::c_buffer_mut(start, size) });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_is_secret() -> bool {
    PAIR.is_secret.get()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_seed() -> u64 {
    PAIR.seed.get()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_stack_left() -> usize {
    let here = 0_u8;
    (&raw const here).addr() - PAIR.stack_bottoms[usize::from(PAIR.is_secret.get())].get()
}
