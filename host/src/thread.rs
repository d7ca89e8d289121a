//! Each thread's stack of activations.

use core::arch::{asm, global_asm};
use core::ffi::c_void;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicUsize, compiler_fence};

use cleave_boundary::calls::entry;
use cleave_boundary::record::{Kind, Record};

use crate::activation::Activation;
use crate::fatal::fail;
use crate::pool;
use crate::program::{self, SetAtStart};
use crate::system::configs;

// Stable Rust has no thread-local variables without `std`. This one is a `Thread`.
global_asm!(
    ".section .tbss.cleave_host_current, \"awT\", @nobits",
    ".balign 8",
    ".globl cleave_host_current",
    ".hidden cleave_host_current",
    ".type cleave_host_current, @tls_object",
    "cleave_host_current: .zero 24",
    ".text",
);

/// The C library calls destructors up to four times, and the program's own may use enclaves.
const FAREWELL_ROUND: usize = 3;

#[repr(C)]
struct Thread {
    innermost: AtomicPtr<Activation>,
    /// How enclaves know it, or 0 if none does.
    name: AtomicUsize,
    destructor_rounds: AtomicUsize,
}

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

/// This thread's variable. In an executable the linker turns the call into a constant. A shared
/// library that used a fixed offset could not be loaded with much thread-local data of its own.
#[inline(always)]
fn variable() -> &'static Thread {
    let address: *const Thread;
    // SAFETY: this is the ABI's sequence for a TLS descriptor, whose function should preserve all
    // other registers but in older versions of glibc may not. No other thread gets the reference.
    unsafe {
        asm!(
            "leaq cleave_host_current@TLSDESC(%rip), %rax",
            "call *cleave_host_current@TLSCALL(%rax)",
            "addq %fs:0, %rax",
            out("rax") address,
            out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
            out("xmm4") _, out("xmm5") _, out("xmm6") _, out("xmm7") _,
            out("xmm8") _, out("xmm9") _, out("xmm10") _, out("xmm11") _,
            out("xmm12") _, out("xmm13") _, out("xmm14") _, out("xmm15") _,
            options(att_syntax, pure, nomem),
        );
        &*address
    }
}

#[inline]
pub fn current() -> Option<&'static Activation> {
    // SAFETY: the variable holds null or an activation, and those are never freed.
    unsafe { variable().innermost.load(Relaxed).as_ref() }
}

fn set_current(activation: Option<&'static Activation>) {
    compiler_fence(SeqCst);
    let pointer = activation.map_or(core::ptr::null(), core::ptr::from_ref);
    variable().innermost.store(pointer.cast_mut(), Relaxed);
    compiler_fence(SeqCst);
}

/// Whether the activation is one of this thread's.
pub fn is_running(activation: &Activation) -> bool {
    core::iter::successors(current(), |inner| inner.outer.get())
        .any(|mine| core::ptr::eq(mine, activation))
}

pub fn enter(entry: u32) {
    let activation = pool::take();
    activation.begin(entry, name);
    activation.outer.set(current());
    if current().is_none() {
        arm_destructor();
    }
    set_current(Some(activation));
}

fn arm_destructor() {
    if let Some(&key) = KEY.get() {
        // The C library allocates nothing for its first 32 keys. Only `dlopen` can come later.
        // SAFETY: the key exists.
        unsafe { libc::pthread_setspecific(key, core::ptr::dangling()) };
    }
}

fn name() -> usize {
    static LAST: AtomicUsize = AtomicUsize::new(0);
    let name = &variable().name;
    if name.load(Relaxed) == 0 {
        // A signal handler may have come between.
        let _ = name.compare_exchange(0, LAST.fetch_add(1, Relaxed) + 1, Relaxed, Relaxed);
    }
    name.load(Relaxed)
}

/// Runs one of the runtime's own entries in an enclave that has threads.
pub fn run_entry(entry: u32, enclave: usize, value: usize) {
    enter(entry);
    if let Some(activation) = current() {
        let (kind, site) = (Kind::Value, entry::SITE);
        activation.send(enclave, Record { kind, site, value }, &[]);
        leave(activation);
    }
}

pub fn leave(activation: &'static Activation) {
    let reusable = activation.end();
    set_current(activation.outer.get());
    if reusable {
        pool::give_back(activation);
    }
}

/// Ends the activations that a `longjmp` has left, which are all those inside `mark`.
pub fn unwind_to(mark: Option<&Activation>) {
    let is_mark = |activation: &Activation| mark.is_some_and(|it| core::ptr::eq(it, activation));
    while let Some(activation) = current().filter(|activation| !is_mark(activation)) {
        leave(activation);
    }
    if mark.is_some_and(Activation::is_in_mid_message) {
        fail(format_args!(
            "a signal handler called longjmp while this thread was talking to an enclave; \
             set a flag in the handler instead, or block the signal around code that uses secrets"
        ));
    }
}

extern "C" fn abandon_all(_: *mut c_void) {
    unwind_to(None);
    let Thread {
        name,
        destructor_rounds,
        ..
    } = variable();
    if name.load(Relaxed) == 0 || !program::has_enclaves() {
        return;
    }
    if destructor_rounds.fetch_add(1, Relaxed) + 1 < FAREWELL_ROUND {
        return arm_destructor();
    }
    for config in configs().filter(|config| config.system.has_threads != 0) {
        run_entry(entry::END_THREAD, config.index, 0);
    }
    name.store(0, Relaxed);
}
