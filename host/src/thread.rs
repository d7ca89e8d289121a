//! Each thread's stack of activations.

use core::arch::{asm, global_asm};
use core::ffi::c_void;
use core::sync::atomic::{Ordering, compiler_fence};

use crate::activation::Activation;
use crate::pool;
use crate::program::SetAtStart;

// Stable Rust has no thread-local variables without `std`. This one holds the innermost activation.
global_asm!(
    ".section .tbss.cleave_host_current, \"awT\", @nobits",
    ".balign 8",
    ".globl cleave_host_current",
    ".hidden cleave_host_current",
    ".type cleave_host_current, @tls_object",
    "cleave_host_current: .zero 8",
    ".text",
);

/// Its destructor ends the activations of a thread that exits or is cancelled inside them.
static KEY: SetAtStart<libc::pthread_key_t> = SetAtStart::new();

/// # Safety
/// As for [`SetAtStart::set`].
pub unsafe fn prepare() -> bool {
    let mut key = 0;
    // SAFETY: the caller's promise.
    unsafe {
        let created = libc::pthread_key_create(&raw mut key, Some(abandon_all)) == 0;
        KEY.set(key);
        created
    }
}

#[inline]
pub fn current() -> Option<&'static Activation> {
    let current: *const Activation;
    // SAFETY: the variable holds null or an activation, and those are never freed.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + cleave_host_current@GOTTPOFF]",
            "mov {0}, qword ptr fs:[{0}]",
            out(reg) current,
            options(nostack, readonly, preserves_flags),
        );
        current.as_ref()
    }
}

fn set_current(activation: Option<&'static Activation>) {
    // SAFETY: it writes this thread's variable, in one instruction.
    unsafe {
        asm!(
            "mov {0}, qword ptr [rip + cleave_host_current@GOTTPOFF]",
            "mov qword ptr fs:[{0}], {1}",
            out(reg) _,
            in(reg) activation.map_or(0, |activation| core::ptr::from_ref(activation).expose_provenance()),
            options(nostack, preserves_flags),
        );
    }
    compiler_fence(Ordering::SeqCst);
}

/// Whether the activation is one of this thread's.
pub fn is_running(activation: &Activation) -> bool {
    core::iter::successors(current(), |inner| inner.outer.get())
        .any(|mine| core::ptr::eq(mine, activation))
}

pub fn enter(entry: u32) {
    let activation = pool::take();
    activation.begin(entry);
    activation.outer.set(current());
    if let (None, Some(&key)) = (current(), KEY.get()) {
        // SAFETY: the key exists. It is among the first, for which the C library allocates nothing.
        unsafe { libc::pthread_setspecific(key, core::ptr::dangling()) };
    }
    set_current(Some(activation));
}

pub fn leave(activation: &'static Activation) {
    let reusable = activation.end();
    set_current(activation.outer.get());
    if reusable {
        pool::give_back(activation);
    }
}

extern "C" fn abandon_all(_: *mut c_void) {
    while let Some(activation) = current() {
        leave(activation);
    }
}
