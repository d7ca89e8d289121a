//! Chooses the fiber that runs: one that was blocked and is ready, else the one with the next
//! frame, else one that has yielded.
//!
//! There is no stack for the executor. It runs on that of the fiber that gave way, so a lane that
//! is served again and again costs no switch.

use core::cell::Cell;
use core::ptr::NonNull;
use core::sync::atomic::{Ordering::SeqCst, fence};

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::channel::Hub;
use cleave_boundary::order::Cursor;
use cleave_boundary::patience::{Patience, Slept};
use cleave_boundary::platform::Stop;

use crate::fiber::Fiber;
use crate::queue::{Queue, Slot, is};
use crate::start::{config, platform};
use crate::station::station;
use crate::system::inside;
use crate::{from_host, lock, stop};

/// Fibers that only yield are probably waiting for a lock, whose holder needs the host to run.
const YIELDS_BEFORE_RELAXING: u32 = 256;

/// Looks that find no work before a dozing host thread is woken: longer than an awake one is away.
const LOOKS_BEFORE_WAKING: u32 = 24;

/// The executor's part of a fiber. All zeros is a fiber that waits for a frame.
pub struct FiberState {
    has_frame: Cell<bool>,
    is_unwoken: Cell<bool>,
    /// What a blocked fiber waits for. It lies on that fiber's stack.
    condition: Cell<Option<NonNull<&'static dyn Fn() -> bool>>>,
}

impl FiberState {
    /// The executor passes over a fiber that has a frame, so this one never runs.
    pub fn retire(&self) {
        self.has_frame.set(true);
    }
}

pub struct Executor {
    number: usize,
    pub hub: &'static Hub,
    current: Slot,
    /// The fiber whose lane has the current turn.
    turn: Slot,
    cursor: Cursor,
    blocked: Queue<0>,
    yielded: Queue<0>,
    /// Those whose host threads have been left to doze, though they could go on.
    unwoken: Queue<1>,
    /// Yields since a frame was last started. After a frame one comes first, so neither starves.
    yields: Cell<u32>,
    patience: Patience,
}

/// Serves the host from now on.
pub fn run() -> ! {
    station().executor.give_way();
    stop(Stop::Internal)
}

#[inline]
pub fn current() -> &'static Fiber {
    (station().executor.running()).unwrap_or_else(|| stop(Stop::Internal))
}

/// Sleeps for some milliseconds, that many times, and runs nothing.
pub fn doze(times: usize) {
    let bell = &station().executor.hub.bell;
    for _ in 0..times {
        bell.doze(platform());
    }
}

/// Returns once the running fiber, which has read a frame to its end, has the next one open.
#[inline(never)]
pub fn next_frame(fiber: &'static Fiber) {
    // The host may be waiting to hear that a call is done.
    inside::commit_before_output();
    let this = &station().executor;
    if fiber.requests.release(&fiber.port.requests) {
        fiber.lane.bell.ring(platform());
    }
    // A fiber whose turns passed while it was blocked catches up now: none may come again.
    let goes_first = !this.has_turn(fiber) || this.blocked.is_empty() && this.yielded.is_empty();
    if !(goes_first && this.open_frame(fiber)) {
        // The host may be waiting for all that it sent to be used.
        tell_host(fiber);
        fiber.scheduling.has_frame.set(false);
        this.give_way();
    }
}

/// Lets a fiber's host thread see what has been written. A thread dozes when there are more of them
/// than cores. Waking it while the executor has work would only take a core from one that is awake.
#[inline]
pub fn tell_host(fiber: &'static Fiber) {
    fence(SeqCst);
    if !fiber.lane.bell.ticket().is_dozing() {
        fiber.lane.bell.ring_after_fence(platform());
    } else if !fiber.scheduling.is_unwoken.replace(true) {
        station().executor.unwoken.push(fiber);
    }
}

/// Runs other fibers until `ready`. Whoever makes it true rings this executor's bell.
pub fn block_until(fiber: &'static Fiber, ready: &dyn Fn() -> bool) {
    fiber
        .scheduling
        .condition
        .set(Some(NonNull::from(&ready).cast()));
    let this = &station().executor;
    this.blocked.push(fiber);
    lock::without(|| this.give_way());
    fiber.scheduling.condition.set(None);
}

/// Gives every other fiber a chance to run.
pub fn yield_now(fiber: &'static Fiber) {
    let this = &station().executor;
    this.yielded.push(fiber);
    lock::without(|| this.give_way());
}

impl Executor {
    pub fn new(number: usize, hub: &'static Hub) -> Self {
        let layout = &platform().layout;
        let patience = layout.patience(layout.first_worker(config().index) + number);
        patience.set_dozing(true);
        Self {
            number,
            hub,
            current: Cell::new(None),
            turn: Cell::new(None),
            cursor: Cursor::new(),
            blocked: Queue::new(),
            yielded: Queue::new(),
            unwoken: Queue::new(),
            yields: Cell::new(0),
            patience,
        }
    }

    #[inline]
    pub fn running(&self) -> Option<&'static Fiber> {
        self.current.get()
    }

    /// Each fiber belongs to one executor, so no two can run it at once.
    pub fn serves(&self, lane: usize) -> bool {
        platform().layout.executor_of(config().index, lane) == self.number
    }

    fn give_way(&self) {
        let hub = self.hub;
        let mut chosen = None;
        while !self.unwoken.is_empty() && chosen.is_none() {
            chosen = self.wake_one_if_idle();
        }
        if chosen.is_none() {
            hub.bell.wait(&self.patience, &Resting, || {
                chosen = self.choose(hub);
                chosen.is_some()
            });
        }
        let previous = self.current.replace(chosen);
        if let Some(next) = chosen.filter(|next| !is(previous, next)) {
            next.resume(previous);
        }
    }

    #[cold]
    fn wake_one_if_idle(&self) -> Option<&'static Fiber> {
        let look = |_| {
            core::hint::spin_loop();
            self.choose(self.hub)
        };
        let chosen = (0..LOOKS_BEFORE_WAKING).find_map(look);
        // Fibers that only yield may be waiting for that very thread.
        if (chosen.is_none() || self.yields.get() > 0)
            && let Some(fiber) = self.unwoken.take_first(|_| true)
        {
            fiber.scheduling.is_unwoken.set(false);
            fiber.lane.bell.ring(platform());
        }
        chosen
    }

    fn choose(&self, hub: &Hub) -> Option<&'static Fiber> {
        if let Some(woken) = self.blocked.take_first(is_ready) {
            return Some(woken);
        }
        if (self.yields.get() > 0 || self.yielded.is_empty())
            && let Some(fiber) = self.start_frame(hub)
        {
            self.yields.set(0);
            return Some(fiber);
        }
        let fiber = self.yielded.take_first(|_| true)?;
        self.yields
            .set(self.yields.get() % YIELDS_BEFORE_RELAXING + 1);
        if self.yields.get() == YIELDS_BEFORE_RELAXING {
            (platform().relax)();
        }
        Some(fiber)
    }

    /// Opens the next frame in the host's order. Lanes whose fibers are busy are passed over.
    fn start_frame(&self, hub: &Hub) -> Option<&'static Fiber> {
        let open = || {
            let fiber = self.turn.get()?;
            let has_opened = !fiber.scheduling.has_frame.get() && self.open_frame(fiber);
            has_opened.then_some(fiber)
        };
        let begin = |lane| self.turn.set(Some(Fiber::of_lane(lane)));
        let fiber = (self.cursor).find_frame(&hub.order, platform(), open, begin)?;
        fiber.scheduling.has_frame.set(true);
        Some(fiber)
    }

    fn open_frame(&self, fiber: &Fiber) -> bool {
        let is_due = |stamp| self.cursor.is_due(stamp, self.has_turn(fiber));
        from_host(fiber.requests.open(&fiber.port.requests, is_due))
    }

    fn has_turn(&self, fiber: &Fiber) -> bool {
        is(self.turn.get(), fiber)
    }
}

/// The back end's way to sleep, after what must not wait for more work.
struct Resting;

impl Sleep for Resting {
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept {
        inside::commit_before_rest();
        platform().sleep(bell, ticket)
    }

    fn wake(&self, bell: &Bell) {
        platform().wake(bell);
    }

    fn lend_core(&self) -> bool {
        platform().lend_core()
    }
}

fn is_ready(fiber: &Fiber) -> bool {
    // SAFETY: the fiber is suspended in `block_until`, whose argument this points to.
    fiber
        .scheduling
        .condition
        .get()
        .is_some_and(|ready| unsafe { ready.as_ref()() })
}
