//! Waiting for the other side: spin while that pays, then sleep.

use core::cell::Cell;

use crate::shared::{Ordering, Word, fence};

/// The first word of a bell on which somebody may be asleep. It is otherwise 0.
pub const ARMED: usize = 1;

/// The same, if the sleeper will soon look again by itself. Work that nobody waits for can then do
/// without a wake-up, which costs more than most calls.
pub const DOZING: usize = 2;

/// What any number of waiters sleep on.
#[repr(C, align(128))]
#[derive(Default)]
pub struct Bell {
    state: Word,
    waker_core: Word,
}

/// How a side sleeps and wakes others: a futex, or a way out of the enclave to one.
pub trait Sleep {
    /// Sleeps if the bell is [`ARMED`], until it is woken; if it is [`DOZING`], for a few milliseconds
    /// at most. It may return early.
    fn sleep(&self, bell: &Bell) -> Waker;
    /// Disarms the bell and wakes all who sleep on it, in one step. A signal handler that came
    /// between the two would find nobody to wake, and wait for ever on a sleeping enclave.
    fn wake(&self, bell: &Bell);
    /// May lend the core to another part of the program. Returns whether one used it.
    fn lend_core(&self) -> bool;
}

/// Where the other side runs, as seen after a sleep. It affects only speed.
#[repr(u8)]
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Waker {
    /// It can run while this side spins.
    #[default]
    OnAnotherCore,
    /// It cannot.
    OnThisCore,
}

impl Bell {
    /// Wakes the waiters, to see all that was written before this call.
    #[inline]
    pub fn ring(&self, system: &impl Sleep) {
        fence(Ordering::SeqCst);
        self.ring_after_fence(system);
    }

    /// Like [`Self::ring`], for a caller that has fenced since it last wrote.
    #[inline]
    pub fn ring_after_fence(&self, system: &impl Sleep) {
        if self.state.load(Ordering::Relaxed) != 0 {
            system.wake(self);
        }
    }

    /// What a sleeper has left in the first word.
    #[inline]
    pub fn state(&self) -> usize {
        self.state.load(Ordering::Relaxed)
    }

    /// Leaves the waker's processor number for [`Self::waker`].
    pub fn sign(&self, core: usize) {
        self.waker_core.store(core, Ordering::Relaxed);
    }

    /// Where the last waker ran, for a waiter on `core`.
    pub fn waker(&self, core: usize) -> Waker {
        if self.waker_core.load(Ordering::Relaxed) == core {
            Waker::OnThisCore
        } else {
            Waker::OnAnotherCore
        }
    }

    /// Returns once `ready` has returned true. Whoever makes it true rings afterwards.
    #[inline(always)]
    pub fn wait(&self, patience: &Patience, system: &impl Sleep, mut ready: impl FnMut() -> bool) {
        let allowed = patience.spins.get();
        let mut spins = 0;
        let mut armed = false;
        let mut waker = None;
        while !ready() {
            if spins < allowed {
                spins += patience.spin(spins, system);
            } else if armed {
                waker = Some(system.sleep(self));
                armed = false;
            } else {
                // The loop looks once more before it sleeps, or it could miss a ring.
                let dozes = patience.dozes && waker.is_none();
                self.state
                    .store(if dozes { DOZING } else { ARMED }, Ordering::Relaxed);
                fence(Ordering::SeqCst);
                armed = true;
            }
        }
        match waker {
            Some(waker) => patience.slept(waker),
            None if spins > 0 => patience.restore(),
            None => {}
        }
    }
}

/// How long one waiter spins. Not at all if the other side shares its core. Otherwise, each long
/// spin that fails, because the other side is idle or slow, is followed by more short ones.
pub struct Patience {
    spins: Cell<u32>,
    failures: Cell<u32>,
    short_spins_left: Cell<u32>,
    is_crowded: Cell<bool>,
    dozes: bool,
}

impl Default for Patience {
    fn default() -> Self {
        Self::new()
    }
}

impl Patience {
    /// Longer than the other side takes to wake, or both would go on sleeping by turns.
    const LONG: u32 = 2048;
    const SHORT: u32 = 32;
    /// Longer than a call takes when each side has a core.
    const BETWEEN_OFFERS: u32 = 128;
    const MOST_FAILURES: u32 = 8;

    /// A waiter that starts with a long spin.
    pub const fn new() -> Self {
        Self {
            spins: Cell::new(Self::LONG),
            failures: Cell::new(0),
            short_spins_left: Cell::new(0),
            is_crowded: Cell::new(false),
            dozes: false,
        }
    }

    /// One whose first sleep of each wait is a doze. It must be the only waiter on its bell.
    pub const fn dozing() -> Self {
        Self {
            dozes: true,
            ..Self::new()
        }
    }

    /// Passes a little time, and returns how many spins that was worth.
    #[inline(always)]
    fn spin(&self, spins_so_far: u32, system: &impl Sleep) -> u32 {
        if self.is_crowded.get() || (spins_so_far + 1).is_multiple_of(Self::BETWEEN_OFFERS) {
            self.is_crowded.set(system.lend_core());
            return if self.is_crowded.get() {
                Self::SHORT
            } else {
                1
            };
        }
        core::hint::spin_loop();
        1
    }

    #[inline]
    fn restore(&self) {
        self.spins.set(Self::LONG);
        self.failures.set(0);
    }

    #[cold]
    fn slept(&self, waker: Waker) {
        if waker == Waker::OnThisCore {
            return self.spins.set(0);
        }
        let left = match self.spins.get() {
            0 => return self.restore(),
            Self::LONG => {
                self.failures
                    .set((self.failures.get() + 1).min(Self::MOST_FAILURES));
                (1 << self.failures.get()) / 4
            }
            _ => self.short_spins_left.get() - 1,
        };
        self.short_spins_left.set(left);
        self.spins
            .set(if left == 0 { Self::LONG } else { Self::SHORT });
    }
}
