//! What each executor keeps to itself. GS points to it.

use core::cell::Cell;

use cleave_boundary::image::EXECUTOR_STATE;

use crate::executor::Executor;
use crate::heap::SmallChunks;
use crate::libc::ThreadBlock;
use crate::sgx::gate::Gate;

/// It starts zeroed, which is a valid state for every field but `executor`.
#[repr(C)]
pub struct Station {
    /// It begins with its own address. FS points here too, unless a fiber has a thread.
    pub thread: ThreadBlock,
    pub gate: Gate,
    pub executor: Executor,
    pub small_chunks: SmallChunks,
    /// Whether it has [`crate::lock`]'s.
    pub has_lock: Cell<bool>,
    /// It is asking a program's own condition whether a fiber is ready, and so cannot give way.
    pub is_in_condition: Cell<bool>,
    /// Counts towards the next time that it gives way.
    pub ticks: Cell<u32>,
}

const _: () = assert!(size_of::<Station>() <= EXECUTOR_STATE);

/// A fiber stays with one executor, so the result never changes for the code that asks.
#[inline(always)]
pub fn station() -> &'static Station {
    let station: *const Station;
    // SAFETY: the executor has set up its station before anything calls this.
    unsafe {
        core::arch::asm!("mov {}, gs:0", out(reg) station, options(nostack, pure, readonly, preserves_flags));
        &*station
    }
}

impl Station {
    /// Returns true once in `period` calls.
    #[inline]
    pub fn tick(&self, period: u32) -> bool {
        self.ticks.set(self.ticks.get().wrapping_add(1));
        self.ticks.get().is_multiple_of(period)
    }
}
