//! Whether a waiter stays awake. Each keeps a ledger of what spinning has saved and wasted of late,
//! or would have, and spins while the balance is in its favour. So the number of awake workers
//! follows the load, on both sides of the channel. All times are counted in spins.

use core::cell::Cell;

use crate::bell::Sleep;

/// What a back end has learnt from one sleep. It affects only speed.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Slept {
    /// The waker cannot run while this side spins.
    pub shares_core: bool,
    /// How much longer a spin would have had to last, had the waker been awake itself.
    pub waited: u32,
    /// What going to sleep and being woken costs.
    pub price: Price,
}

/// The cost of a sleep.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Price {
    /// Longer than the other side takes to wake, or both would go on sleeping by turns.
    pub longest_spin: u32,
    /// What a wait saves by ending without a sleep.
    pub saving: u32,
}

/// One waiter's ledger.
pub struct Patience {
    allowed: Cell<u32>,
    price: Cell<Price>,
    balance: Cell<i64>,
    shares_core: Cell<bool>,
    is_lending: Cell<bool>,
    is_fixed: bool,
    pub(crate) dozes: Cell<bool>,
}

impl Default for Patience {
    fn default() -> Self {
        Self::new()
    }
}

impl Patience {
    /// Until a sleep has been timed.
    const FIRST_PRICE: u32 = 2048;
    /// What lending the core counts for.
    const LOAN: u32 = 32;
    /// This share of the longest spin is worth trying whatever the balance. The ledger is for the
    /// rest, so quick waits do not make it spin through slow ones.
    const ALWAYS: u32 = 32;
    /// Longer than a call takes when each side has a core.
    const BETWEEN_OFFERS: u32 = 128;
    /// About this many waits make up the balance.
    const MEMORY: i64 = 8;

    /// A waiter that starts by spinning.
    pub const fn new() -> Self {
        Self {
            allowed: Cell::new(Self::FIRST_PRICE),
            price: Cell::new(Price {
                longest_spin: Self::FIRST_PRICE,
                saving: Self::FIRST_PRICE,
            }),
            balance: Cell::new(0),
            shares_core: Cell::new(false),
            is_lending: Cell::new(false),
            is_fixed: false,
            dozes: Cell::new(false),
        }
    }

    /// The baseline that benchmarks compare the ledger with: a waiter that always spins, or never.
    pub const fn fixed(is_awake: bool) -> Self {
        Self {
            allowed: Cell::new(if is_awake { u32::MAX / 2 } else { 0 }),
            is_fixed: true,
            ..Self::new()
        }
    }

    /// Whether the first sleep of each wait is a doze, from which it need not be woken at once.
    #[inline]
    pub fn set_dozing(&self, dozes: bool) {
        self.dozes.set(dozes);
    }

    #[inline(always)]
    pub(crate) fn allowed(&self) -> u32 {
        self.allowed.get()
    }

    /// Passes a little time, and returns how many spins that was worth.
    #[inline(always)]
    pub(crate) fn spin(&self, so_far: u32, system: &impl Sleep) -> u32 {
        if self.is_lending.get() || (so_far + 1).is_multiple_of(Self::BETWEEN_OFFERS) {
            return self.lend(system);
        }
        core::hint::spin_loop();
        1
    }

    fn lend(&self, system: &impl Sleep) -> u32 {
        let was_used = system.lend_core();
        self.is_lending.set(was_used || self.shares_core.get());
        match (was_used, self.shares_core.get()) {
            (true, _) => Self::LOAN,
            (false, true) => self.allowed.get(),
            (false, false) => 1,
        }
    }

    /// A wait has ended without a sleep.
    #[inline(always)]
    pub(crate) fn spun(&self, spins: u32) {
        let price = self.price.get();
        if spins > price.longest_spin / Self::ALWAYS {
            self.enter(i64::from(price.saving) - i64::from(spins));
        }
    }

    /// A wait has ended after `spins`, and then a sleep.
    #[cold]
    pub(crate) fn slept(&self, spins: u32, slept: Slept) {
        self.shares_core.set(slept.shares_core && !self.is_fixed);
        self.is_lending.set(self.shares_core.get());
        self.price.set(slept.price);
        let needed = spins.saturating_add(slept.waited);
        self.enter(if slept.shares_core {
            0
        } else if needed < slept.price.longest_spin {
            i64::from(slept.price.saving) - i64::from(needed)
        } else {
            -i64::from(slept.price.longest_spin)
        });
    }

    fn enter(&self, gain: i64) {
        let balance = self.balance.get() + (gain - self.balance.get()) / Self::MEMORY;
        self.balance.set(balance);
        if !self.is_fixed {
            self.allowed.set(match (self.shares_core.get(), balance) {
                (true, _) => 2 * Self::LOAN,
                (false, 0..) => self.price.get().longest_spin,
                (false, _) => self.price.get().longest_spin / Self::ALWAYS,
            });
        }
    }
}
