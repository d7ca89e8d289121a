//! The order in which an enclave starts the frames of different lanes.
//!
//! A *turn* is one word in a multi-producer ring, and names a lane. A host thread stamps each frame
//! with the number of turns so far, writes it, and then takes a turn unless the last one is still
//! its own. The enclave starts a frame only once all the turns before its stamp have begun, and
//! ends a turn only when its lane has no such frame left. So whatever was announced before a frame
//! was written starts before it.
//!
//! A turn appears by one compare-and-swap and nothing is reserved beforehand. A thread that is
//! preempted, or interrupted by a signal handler that itself sends, therefore holds up nobody. A
//! thread that sends alone never writes here at all.

use core::cell::Cell;

use crate::bell::{Bell, Sleep};
use crate::patience::Patience;
use crate::shared::{Alone, Ordering, Word, fence};

/// Few for the model checker, so that it sees the ring fill and come round.
const SLOTS: usize = if cfg!(loom) { 2 } else { 4096 };
const LANE_BITS: u32 = 16;
const STAMP_RANGE: usize = 1 << 40;

const _: () = assert!(crate::channel::MAX_LANES <= 1 << LANE_BITS);

/// A frame's stamp: how many turns had been taken when it was written.
#[derive(Clone, Copy, Default)]
pub struct Turn(pub(crate) usize);

/// The shared ring. Turn `n`, from 1, is the word `n << LANE_BITS | lane` in slot `n % SLOTS`.
#[repr(C)]
pub struct Order {
    /// Turns taken; it may lag by one. Only the host uses it.
    taken: Alone,
    /// Turns begun, rounded down to half a lap.
    begun: Alone,
    /// Host threads sleep here while the ring is full.
    room: Bell,
    slots: [Word; SLOTS],
}

impl Default for Order {
    fn default() -> Self {
        Self {
            taken: Alone::default(),
            begun: Alone::default(),
            room: Bell::default(),
            slots: core::array::from_fn(|_| Word::default()),
        }
    }
}

impl Order {
    /// The stamp for a frame that is about to be written.
    #[inline]
    pub fn stamp(&self) -> Turn {
        Turn(self.taken.load(Ordering::Acquire))
    }

    fn has_room(&self) -> bool {
        self.fits(self.taken.load(Ordering::Acquire) + 1)
    }

    fn fits(&self, turn: usize) -> bool {
        turn <= self.begun.load(Ordering::Acquire) + SLOTS
    }

    fn slot(&self, turn: usize) -> &Word {
        &self.slots[turn % SLOTS]
    }
}

/// A lane's place in the order, on the host.
#[derive(Default)]
pub struct Seat {
    last_turn: Cell<usize>,
}

impl Seat {
    /// Whether this lane took the last turn. It is only a hint unless a fence precedes it.
    #[inline]
    fn is_last(&self, order: &Order) -> bool {
        let mine = self.last_turn.get();
        mine != 0 && order.slot(mine + 1).load(Ordering::Acquire) >> LANE_BITS <= mine
    }

    /// Makes sure that the enclave comes to the frames written so far, and ends with a fence.
    /// While the ring is full, it wakes the executor at `bell` and waits.
    #[inline]
    pub fn announce(&self, order: &Order, lane: usize, bell: &Bell, system: &impl Sleep) {
        fence(Ordering::SeqCst);
        while !(self.is_last(order) || self.take_turn(order, lane)) {
            bell.ring(system);
            order
                .room
                .wait(&Patience::fixed(false), system, || order.has_room());
        }
    }

    fn take_turn(&self, order: &Order, lane: usize) -> bool {
        use Ordering::{Acquire, SeqCst};
        loop {
            let turn = order.taken.load(Acquire) + 1;
            if !order.fits(turn) {
                return false;
            }
            let (slot, entry) = (order.slot(turn), turn << LANE_BITS | lane);
            let old = slot.load(Acquire);
            let won = old >> LANE_BITS < turn
                && slot.compare_exchange(old, entry, SeqCst, Acquire).is_ok();
            // Whoever won, count the turn: the winner may have been interrupted.
            let _ = order
                .taken
                .compare_exchange(turn - 1, turn, SeqCst, Acquire);
            if won {
                self.last_turn.set(turn);
                fence(SeqCst);
                return true;
            }
        }
    }
}

/// The enclave's place in the order.
#[derive(Default)]
pub struct Cursor {
    begun: Cell<usize>,
}

impl Cursor {
    /// A cursor before the first turn.
    pub const fn new() -> Self {
        Self {
            begun: Cell::new(0),
        }
    }

    /// Goes through the turns until `open` finds a frame in the lane that has the current one. `begin`
    /// is told the lane of each new turn, unchecked.
    #[inline]
    pub fn find_frame<T>(
        &self,
        order: &Order,
        system: &impl Sleep,
        open: impl Fn() -> Option<T>,
        begin: impl Fn(usize),
    ) -> Option<T> {
        loop {
            // A frame that was written before the next turn was taken shows only after this.
            let next_lane = self.next_lane(order);
            if let Some(found) = open() {
                return Some(found);
            }
            begin(next_lane?);
            let turn = self.begun.get() + 1;
            self.begun.set(turn);
            if turn.is_multiple_of(SLOTS / 2) {
                order.begun.store(turn, Ordering::Release);
                order.room.ring(system);
            }
        }
    }

    #[inline]
    fn next_lane(&self, order: &Order) -> Option<usize> {
        let turn = self.begun.get() + 1;
        let entry = order.slot(turn).load(Ordering::Acquire);
        (entry >> LANE_BITS == turn).then(|| {
            fence(Ordering::SeqCst);
            entry % (1 << LANE_BITS)
        })
    }

    /// Whether a frame with this stamp may start. Only the current turn's lane may count that
    /// turn as over.
    #[inline]
    pub fn is_due(&self, stamp: Turn, has_turn: bool) -> bool {
        let first_early = self.begun.get() + usize::from(has_turn);
        stamp.0.wrapping_sub(first_early) % STAMP_RANGE > SLOTS
    }
}
