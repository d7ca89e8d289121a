//! How hosts and enclaves wait for each other on Linux, and what that costs here.

use core::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::channel::Layout;
use cleave_boundary::patience::{Price, Slept};

use crate::budget::Budget;
use crate::linux::*;
use crate::{plain_syscall, syscall};

/// A yield that takes more cycles than this has let another thread run.
const SWITCH: u64 = 1 << 11;

/// One that takes more than this has lost a time slice to a thread that does not yield back.
const TIME_SLICE: u64 = 1 << 20;

/// How many times as long yielding then rests. It bounds the share of time that is lost.
const REST: u64 = 32;

/// No shorter than the usual tick, or the kernel would set the timer of the processor for each.
pub const DOZE: __kernel_timespec = __kernel_timespec {
    tv_sec: 0,
    tv_nsec: 4_000_000,
};

/// The cycles that the two calls of `futex` take, besides the delay between them.
static CALLS: AtomicU64 = AtomicU64::new(1 << 13);

/// The cycles of an EEXIT and an EENTER. Published figures are from 7,000 to 17,000.
const TRANSITION: u64 = 12_000;

/// A longer delay was spent waiting for a core, which spinning would only make worse.
const LONGEST_DELAY: u64 = 1 << 17;

/// A signature is the waker's clock, and its core in this many bits below.
const CORE_BITS: u32 = 12;

static RESTS_UNTIL: AtomicU64 = AtomicU64::new(u64::MAX);
static CYCLES_PER_SPIN: AtomicU64 = AtomicU64::new(1);
static IS_RATIONED: AtomicBool = AtomicBool::new(false);

/// The usual cycles from a wake-up until the sleeper runs.
static DELAY: AtomicU64 = AtomicU64::new(LONGEST_DELAY / 4);

/// How many of [`ALL`] recent sleepers have had to queue for a core.
static CROWDING: AtomicU64 = AtomicU64::new(0);
const ALL: u64 = 1 << 16;

/// Bells as futexes.
pub struct Futex;

impl Futex {
    /// Lets waiters lend their cores if the executors cannot have one each beside the host. A chain
    /// of calls would otherwise wake a core at every step, which takes ten times as long. Where there
    /// are enough, two sides are better off sleeping, which shows that they share a core.
    pub fn prepare(layout: &Layout, budget: Budget) {
        if layout.first_worker(layout.enclaves) >= budget.allowed_cores {
            RESTS_UNTIL.store(0, Relaxed);
        }
        IS_RATIONED.store(budget.is_rationed(), Relaxed);
        // `pause` takes from 10 to 140 cycles, by processor.
        let sample = |_| {
            let start = cycles();
            (0..16).for_each(|_| core::hint::spin_loop());
            cycles().saturating_sub(start) / 16
        };
        let quickest = (0..3).map(sample).min().unwrap_or_default();
        CYCLES_PER_SPIN.store(quickest.max(16), Relaxed);
    }

    /// Whether [`Sleep::lend_core`] ever does.
    pub fn lends_core() -> bool {
        RESTS_UNTIL.load(Relaxed) != u64::MAX
    }

    /// From now on, each sleep and each wake-up also leaves an SGX enclave and enters it again.
    pub fn count_transitions() {
        CALLS.fetch_add(2 * TRANSITION, Relaxed);
    }

    /// Leaves a bell's sleeper asleep whoever rings, for another thread that will look in its place.
    pub fn muffle(bell: &Bell) -> Ticket {
        Ticket(first_word(bell).swap(0, SeqCst))
    }

    /// Undoes that. The caller must then look once more.
    pub fn unmuffle(bell: &Bell, ticket: Ticket) {
        // Otherwise the sleeper has been awake, and has armed the bell itself.
        let _ = first_word(bell).compare_exchange(0, ticket.0, SeqCst, SeqCst);
    }

    /// Sleeps while the bell holds `ticket`, up to a limit.
    pub fn sleep_while(bell: &Bell, ticket: Ticket, limit: Option<&__kernel_timespec>) -> Slept {
        let start = cycles() << CORE_BITS;
        futex_wait(bell, ticket.0, limit);
        let signature = bell.signature() as u64;
        let since_start = |time: u64| time.wrapping_sub(start) >> CORE_BITS;
        let (asleep, until_rung) = (since_start(cycles() << CORE_BITS), since_start(signature));
        let shares_core = signature % (1 << CORE_BITS) == current_core() as u64;

        let (mut delay, mut crowding) = (DELAY.load(Relaxed), CROWDING.load(Relaxed));
        if let Some(sample) = asleep.checked_sub(until_rung) {
            let has_queued = sample > LONGEST_DELAY;
            crowding = (63 * crowding + u64::from(has_queued) * ALL) / 64;
            CROWDING.store(crowding, Relaxed);
            if !shares_core && !has_queued {
                // A core that has only just gone idle wakes quickly, which says little about the next sleep.
                let memory = if sample > delay { 4 } else { 32 };
                delay = ((memory - 1) * delay + sample) / memory;
                DELAY.store(delay, Relaxed);
            }
        }
        let spins =
            |cycles| u32::try_from(cycles / CYCLES_PER_SPIN.load(Relaxed)).unwrap_or(u32::MAX);
        // The waker usually needs an answer, so it sleeps or spins as long again.
        let cost = (2 * (CALLS.load(Relaxed) + 2 * delay)).min(2 * LONGEST_DELAY);
        // Under a quota, or when others want the core, only cycles count. A sleeper uses few.
        let is_scarce = IS_RATIONED.load(Relaxed) || crowding > ALL / 8;
        let (cost, saving) = if is_scarce {
            (cost / 2, cost / 4)
        } else {
            (cost, cost)
        };
        Slept {
            shares_core,
            waited: spins(until_rung.min(asleep).saturating_sub(delay)),
            price: Price {
                longest_spin: spins(cost),
                saving: spins(saving),
            },
        }
    }
}

fn first_word(bell: &Bell) -> &AtomicUsize {
    // SAFETY: a bell begins with the atomic word that is its futex.
    unsafe { &*core::ptr::from_ref(bell).cast() }
}

impl Sleep for Futex {
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept {
        Self::sleep_while(bell, ticket, ticket.is_dozing().then_some(&DOZE))
    }

    fn wake(&self, bell: &Bell) {
        let core = current_core() % (1 << CORE_BITS);
        bell.sign(usize::try_from(cycles() << CORE_BITS).unwrap_or_default() | core);
        // The last argument, zero, encodes the operation "set the second futex to 0".
        let (bell, all) = (&raw const *bell, i32::MAX);
        // SAFETY: the kernel writes only the bell's first word, which is atomic.
        let _ = unsafe { syscall!(__NR_futex, bell, FUTEX_WAKE_OP, all, 0, bell, 0) };
    }

    fn lend_core(&self) -> bool {
        let start = cycles();
        if start < RESTS_UNTIL.load(Relaxed) {
            return false;
        }
        let _ = plain_syscall!(__NR_sched_yield);
        let away = cycles().saturating_sub(start);
        if away > TIME_SLICE {
            RESTS_UNTIL.store(start + REST * away.min(16 * TIME_SLICE), Relaxed);
        }
        (SWITCH..=TIME_SLICE).contains(&away)
    }
}
