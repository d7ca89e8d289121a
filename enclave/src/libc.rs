//! What musl expects of the system beneath it.

use core::cell::Cell;

use cleave_boundary::platform::Stop;

use crate::system::inside;
use crate::{Local, start, stop};

pub const ENOMEM: i32 = 12;
pub const EINVAL: i32 = 22;

/// musl's `struct pthread`, with the fields that its pure functions read. An executor's fibers share
/// one, unless the image has threads; each keeps its own `errno` either way.
#[repr(C)]
pub struct ThreadBlock {
    this: Cell<*const ThreadBlock>,
    _before_canary: [usize; 4],
    canary: Cell<usize>,
    thread_id: Cell<i32>,
    errno: Cell<i32>,
    _before_locale: [usize; 14],
    locale: Cell<*const Locale>,
    _rest: [Cell<usize>; 3],
}

const _: () = assert!(core::mem::offset_of!(ThreadBlock, canary) == 0x28);
const _: () = assert!(core::mem::offset_of!(ThreadBlock, locale) == 0xa8);

/// musl's `struct __locale_struct`. With no category set it is the C locale.
type Locale = [usize; 6];

static C_LOCALE: Locale = [0; 6];

static CANARY: Local<Cell<usize>> = Local(Cell::new(0));

unsafe extern "C" {
    /// Chooses the C library's `mem*` and `str*` code.
    static mut __cleave_has_avx2: bool;
}

pub fn initialise() {
    // SAFETY: the other executors have not started.
    unsafe { __cleave_has_avx2 = start::platform().has_avx2 };
    if start::platform().has_avx2 {
        // SAFETY: a wrong answer only ends the enclave.
        unsafe { cleave_boundary::use_avx2() };
    }
    let mut canary = [0; 8];
    // The first byte stays zero, so that a string can neither reveal nor rewrite the rest.
    start::fill_random(&mut canary[1..]);
    CANARY.set(usize::from_le_bytes(canary));
}

impl ThreadBlock {
    pub fn initialise(&self) {
        self.this.set(self);
        self.canary.set(CANARY.get());
        self.thread_id.set(1);
        self.locale.set(&C_LOCALE);
    }
}

fn thread() -> &'static ThreadBlock {
    let block: *const ThreadBlock;
    // SAFETY: FS points to a block that starts with its own address, and blocks are never freed.
    unsafe {
        core::arch::asm!("mov {}, fs:0", out(reg) block, options(nostack, readonly, preserves_flags));
        &*block
    }
}

/// # Safety
/// `block` is an initialised `struct pthread`.
pub unsafe fn set_thread(block: usize) {
    if block != core::ptr::from_ref(thread()).addr() {
        // SAFETY: the caller's promise.
        unsafe {
            core::arch::asm!("wrfsbase {}", in(reg) block, options(nostack, preserves_flags))
        };
    }
}

pub fn thread_id() -> usize {
    thread().thread_id.get().cast_unsigned() as usize
}

pub fn errno() -> &'static Cell<i32> {
    &thread().errno
}

/// The result, or -1 with `errno` set.
pub fn to_c<T: From<i8>>(outcome: Result<T, u32>) -> T {
    outcome.unwrap_or_else(|error| {
        errno().set(error.cast_signed());
        T::from(-1)
    })
}

#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    inside::commit_before_rest();
    stop(Stop::Abort)
}

#[unsafe(no_mangle)]
extern "C" fn __assert_fail() -> ! {
    inside::commit_before_rest();
    stop(Stop::Assertion)
}

#[unsafe(no_mangle)]
extern "C" fn __stack_chk_fail() -> ! {
    stop(Stop::SmashedStack)
}

/// Only the unwinding tables of Rust's arithmetic builtins refer to this, and nothing unwinds.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    stop(Stop::Internal)
}

// Likewise for the clean-up code in `alloc`.
core::arch::global_asm!(
    ".pushsection .text._Unwind_Resume",
    ".weak _Unwind_Resume",
    "_Unwind_Resume: ud2",
    ".popsection"
);
