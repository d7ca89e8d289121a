//! Waiting for the other side: spin while that pays, then sleep.

use crate::patience::{Patience, Slept};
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
    signature: Word,
}

/// How a side sleeps and wakes others: a futex, or a way out of the enclave to one.
pub trait Sleep {
    /// Sleeps if the bell is [`ARMED`], until it is woken; if it is [`DOZING`], for a few milliseconds
    /// at most. It may return early.
    fn sleep(&self, bell: &Bell) -> Slept;
    /// Disarms the bell and wakes all who sleep on it, in one step. A signal handler that came
    /// between the two would find nobody to wake, and wait for ever on a sleeping enclave.
    fn wake(&self, bell: &Bell);
    /// May lend the core to another part of the program. Returns whether one used it.
    fn lend_core(&self) -> bool;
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

    /// What the kernel does to the first word in [`Sleep::wake`].
    #[cfg(loom)]
    pub fn disarm(&self) {
        self.state.store(0, Ordering::SeqCst);
    }

    /// Leaves word of where and when the waker ran, for the sleeper's [`Slept`].
    pub fn sign(&self, signature: usize) {
        self.signature.store(signature, Ordering::Relaxed);
    }

    /// What the last waker left.
    pub fn signature(&self) -> usize {
        self.signature.load(Ordering::Relaxed)
    }

    /// Returns once `ready` has returned true. Whoever makes it true rings afterwards.
    #[inline(always)]
    pub fn wait(&self, patience: &Patience, system: &impl Sleep, mut ready: impl FnMut() -> bool) {
        let allowed = patience.allowed();
        let mut spins = 0;
        let mut armed = false;
        let mut slept: Option<Slept> = None;
        while !ready() {
            if spins < allowed {
                spins += patience.spin(spins, system);
            } else if armed {
                let (before, mut last) = (slept.map_or(0, |it| it.waited), system.sleep(self));
                last.waited = last.waited.saturating_add(before);
                slept = Some(last);
                armed = false;
            } else {
                // The loop looks once more before it sleeps, or it could miss a ring.
                let dozes = patience.dozes && slept.is_none();
                self.state
                    .store(if dozes { DOZING } else { ARMED }, Ordering::Relaxed);
                fence(Ordering::SeqCst);
                armed = true;
            }
        }
        match slept {
            Some(slept) => patience.slept(spins, slept),
            None if spins > 0 => patience.spun(spins),
            None => {}
        }
    }
}
