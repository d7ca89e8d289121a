//! Each thread's stack of activations.

use core::arch::{asm, global_asm};
use core::ffi::c_void;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, compiler_fence};

use cleave_boundary::calls::entry;
use cleave_boundary::record::{Kind, Record};

use cleave_loader::linux::__NR_gettid;
use cleave_loader::plain_syscall;

use crate::activation::Activation;
use crate::fatal::fail;
use crate::pool;
use crate::program::{self, SetAtStart, program};
use crate::system::configs;

// Stable Rust has no thread-local variables without `std`. This one is a `Thread`.
global_asm!(
    ".section .tbss.cleave_host_current, \"awT\", @nobits",
    ".balign 8",
    ".globl cleave_host_current",
    ".hidden cleave_host_current",
    ".type cleave_host_current, @tls_object",
    "cleave_host_current: .zero {size}",
".text",
size = const size_of::<Thread>(),
);

/// The C library calls destructors up to four times, and the program's own may use enclaves.
const FAREWELL_ROUND: usize = 3;

#[repr(C)]
pub struct Thread {
    innermost: AtomicPtr<Activation>,
    /// The lane of its explicit messages, or null.
    for_mail: AtomicPtr<Activation>,
    /// The column of all its lanes, from 1, or 0 if it has none yet.
    column: AtomicUsize,
    /// How enclaves know it, or 0 if none does.
    name: AtomicUsize,
    destructor_rounds: AtomicUsize,
    /// For profiles: the nanoseconds that it has spent in crossings, and the kernel's number for it.
    pub recorded: AtomicU64,
    id: AtomicU64,
}

impl Thread {
    pub fn id(&self) -> u64 {
        if self.id.load(Relaxed) == 0 {
            self.id
                .store(plain_syscall!(__NR_gettid).unwrap_or(0) as u64, Relaxed);
        }
        self.id.load(Relaxed)
    }

    #[inline]
    fn column(&self) -> usize {
        (self.column.load(Relaxed).checked_sub(1)).unwrap_or_else(|| self.join_column())
    }

    #[cold]
    fn join_column(&self) -> usize {
        let column = pool::join_column();
        // A signal handler may have come between.
        if self
            .column
            .compare_exchange(0, column + 1, Relaxed, Relaxed)
            .is_err()
        {
            pool::leave_column(column);
        }
        self.column.load(Relaxed) - 1
    }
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
pub fn this() -> &'static Thread {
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
    unsafe { this().innermost.load(Relaxed).as_ref() }
}

fn set_current(activation: Option<&'static Activation>) {
    compiler_fence(SeqCst);
    let pointer = activation.map_or(core::ptr::null(), core::ptr::from_ref);
    this().innermost.store(pointer.cast_mut(), Relaxed);
    compiler_fence(SeqCst);
}

/// Whether the activation is one of this thread's.
pub fn is_running(activation: &Activation) -> bool {
    core::iter::successors(current(), |inner| inner.outer.get())
        .any(|mine| core::ptr::eq(mine, activation))
}

pub fn enter(entry: u32) {
    let activation = pool::take(this().column());
    activation.begin(entry, name);
    activation.outer.set(current());
    if current().is_none() {
        arm_destructor();
    }
    set_current(Some(activation));
}

/// An activation that its caller keeps track of, and ends.
pub fn open(entry: u32) -> &'static Activation {
    let activation = pool::take(this().column());
    activation.begin(entry, name);
    arm_destructor();
    activation
}

/// A thread keeps one lane for these until it ends, so that its messages stay in order.
#[inline]
pub fn for_mail() -> &'static Activation {
    // SAFETY: it holds null or an activation, and those are never freed.
    unsafe { this().for_mail.load(Relaxed).as_ref() }.unwrap_or_else(|| {
        let activation = pool::take(this().column());
        this()
            .for_mail
            .store(core::ptr::from_ref(activation).cast_mut(), Relaxed);
        arm_destructor();
        activation
    })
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
    let name = &this().name;
    if name.load(Relaxed) == 0 {
        let new = (LAST.fetch_add(1, Relaxed) + 1) * program().layout.columns + this().column();
        // A signal handler may have come between.
        let _ = name.compare_exchange(0, new, Relaxed, Relaxed);
    }
    name.load(Relaxed)
}

/// Runs one of the runtime's own entries in an enclave that has threads.
pub fn run_entry(entry: u32, enclave: usize, value: usize) {
    run_entry_after(entry, enclave, value, |_| ());
}

/// The same, once `prelude` has seen its activation.
pub fn run_entry_after(
    entry: u32,
    enclave: usize,
    value: usize,
    prelude: impl FnOnce(&Activation),
) {
    enter(entry);
    if let Some(activation) = current() {
        prelude(activation);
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
    let this = this();
    if this.destructor_rounds.fetch_add(1, Relaxed) + 1 < FAREWELL_ROUND {
        return arm_destructor();
    }
    if this.name.load(Relaxed) != 0 && program::has_enclaves() {
        for config in configs().filter(|config| config.system.has_threads != 0) {
            run_entry(entry::END_THREAD, config.index, 0);
        }
    }
    this.name.store(0, Relaxed);
    // SAFETY: it holds null or an activation, and those are never freed.
    let for_mail = unsafe { this.for_mail.swap(core::ptr::null_mut(), Relaxed).as_ref() };
    for_mail.into_iter().for_each(pool::give_back);
    (this.column.swap(0, Relaxed).checked_sub(1).into_iter()).for_each(pool::leave_column);
}
