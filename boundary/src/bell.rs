//! Waiting for the other side: spin while that pays, then sleep.

use core::cell::Cell;

use crate::shared::{Alone, Ordering, fence};

/// The value of a bell on which somebody may be asleep. It is otherwise 0.
pub const ARMED: usize = 1;

/// A word that any number of waiters sleep on.
#[repr(C)]
#[derive(Default)]
pub struct Bell(Alone);

/// How a side sleeps and wakes others: a futex, or a way out of the enclave to one.
pub trait Sleep {
    /// Sleeps if the bell is [`ARMED`], until it is woken. It may return early.
    fn sleep(&self, bell: &Bell);
    /// Wakes all who sleep on the bell.
    fn wake(&self, bell: &Bell);
}

impl Bell {
    /// Wakes the waiters, to see all that was written before this call.
    #[inline]
    pub fn ring(&self, system: &impl Sleep) {
        fence(Ordering::SeqCst);
        self.ring_if_armed(system);
    }

    /// Like [`Self::ring`] if a fence precedes it. Without one it may miss a waiter that is just
    /// falling asleep.
    #[inline]
    pub fn ring_if_armed(&self, system: &impl Sleep) {
        if self.is_armed() && self.0.swap(0, Ordering::SeqCst) != 0 {
            system.wake(self);
        }
    }

    /// Whether somebody may be asleep.
    #[inline]
    pub fn is_armed(&self) -> bool {
        self.0.load(Ordering::Relaxed) != 0
    }

    /// Returns once `ready` has returned true. Whoever makes it true rings afterwards.
    #[inline]
    pub fn wait(&self, patience: &Patience, system: &impl Sleep, mut ready: impl FnMut() -> bool) {
        let mut spins = 0;
        let mut armed = false;
        while !ready() {
            if spins < patience.spins() {
                spins += 1;
                core::hint::spin_loop();
            } else if armed {
                system.sleep(self);
                armed = false;
                spins = u32::MAX;
            } else {
                self.0.store(ARMED, Ordering::SeqCst);
                fence(Ordering::SeqCst);
                armed = true;
            }
        }
        if spins > 0 {
            patience.learn(spins != u32::MAX);
        }
    }
}

/// How long one waiter spins. Spinning is wasted when the other side is idle, slow or on the same
/// core, so each long spin that fails is followed by more and more short ones.
#[derive(Default)]
pub struct Patience {
    failures: Cell<u32>,
    short_spins_left: Cell<u32>,
}

impl Patience {
    /// Longer than the other side takes to wake, or both would go on sleeping by turns.
    const LONG: u32 = 2048;
    const SHORT: u32 = 16;
    const MOST_FAILURES: u32 = 10;

    /// A waiter that starts with a long spin.
    pub const fn new() -> Self {
        Self {
            failures: Cell::new(0),
            short_spins_left: Cell::new(0),
        }
    }

    #[inline]
    fn spins(&self) -> u32 {
        if self.short_spins_left.get() == 0 {
            Self::LONG
        } else {
            Self::SHORT
        }
    }

    #[inline]
    fn learn(&self, spinning_paid: bool) {
        if spinning_paid {
            self.failures.set(0);
            self.short_spins_left.set(0);
        } else if let Some(left) = self.short_spins_left.get().checked_sub(1) {
            self.short_spins_left.set(left);
        } else {
            let failures = (self.failures.get() + 1).min(Self::MOST_FAILURES);
            self.failures.set(failures);
            self.short_spins_left.set((1 << failures) / 4);
        }
    }
}
