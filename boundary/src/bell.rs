//! Waiting for the other side: spin while that pays, then sleep.

use crate::patience::{Patience, Slept};
use crate::shared::{Ordering, Word, fence};

/// What the first word of a bell holds while somebody may be asleep on it. It is otherwise 0.
///
/// Each arming has a new number. Otherwise a second waiter could arm the bell again just after a
/// wake-up, and the first, which was about to sleep, would not know that it had missed one.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ticket(pub usize);

impl Ticket {
    const ARMED: usize = 1;
    const DOZING: usize = 2;
    const NEXT: usize = 4;
    /// A futex has 32 bits.
    const RANGE: usize = 1 << 32;

    /// Whether the sleeper will soon look again by itself. Work that is not urgent can then do
    /// without a wake-up, which costs more than most calls.
    #[inline]
    pub fn is_dozing(self) -> bool {
        self.0 & Self::DOZING != 0
    }
}

/// What any number of waiters sleep on.
#[repr(C, align(128))]
#[derive(Default)]
pub struct Bell {
    state: Word,
    signature: Word,
    last_ticket: Word,
}

/// How a side sleeps and wakes others: a futex, or a way out of the enclave to one.
pub trait Sleep {
    /// Sleeps if the bell still holds `ticket`: until it is woken, or if the ticket is a doze's, for
    /// a few milliseconds at most. It may return early.
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept;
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
    pub fn ticket(&self) -> Ticket {
        Ticket(self.state.load(Ordering::Relaxed))
    }

    /// Joins the sleepers that are there, unless they only doze and this one will not.
    #[cold]
    fn arm(&self, dozes: bool) -> Ticket {
        use Ordering::Relaxed;
        let mut ticket = self.ticket();
        while ticket.0 == 0 || ticket.is_dozing() && !dozes {
            let number = self.last_ticket.fetch_add(Ticket::NEXT, Relaxed) % Ticket::RANGE;
            let new = number | if dozes { Ticket::DOZING } else { Ticket::ARMED };
            ticket = Ticket(
                match self.state.compare_exchange(ticket.0, new, Relaxed, Relaxed) {
                    Ok(_) => new,
                    Err(other) => other,
                },
            );
        }
        fence(Ordering::SeqCst);
        ticket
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

    /// Sleeps for a few milliseconds at most. It must be the only waiter on its bell.
    pub fn doze(&self, system: &impl Sleep) {
        self.state.store(Ticket::DOZING, Ordering::Relaxed);
        system.sleep(self, Ticket(Ticket::DOZING));
    }

    /// Returns once `ready` has returned true. Whoever makes it true rings afterwards.
    #[inline(always)]
    pub fn wait(&self, patience: &Patience, system: &impl Sleep, mut ready: impl FnMut() -> bool) {
        let allowed = patience.allowed();
        let mut spins = 0;
        let mut ticket = None;
        let mut slept: Option<Slept> = None;
        while !ready() {
            if spins < allowed {
                spins += patience.spin(spins, system);
            } else if let Some(ticket) = ticket.take() {
                let (before, mut last) =
                    (slept.map_or(0, |it| it.waited), system.sleep(self, ticket));
                last.waited = last.waited.saturating_add(before);
                slept = Some(last);
            } else {
                // The loop looks once more before it sleeps, or it could miss a ring.
                ticket = Some(self.arm(patience.dozes.get() && slept.is_none()));
            }
        }
        match slept {
            Some(slept) => patience.slept(spins, slept),
            None if spins > 0 => patience.spun(spins),
            None => {}
        }
    }
}
