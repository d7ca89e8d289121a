//! Ending the program with a message. No exit handler runs: it might need an enclave.

use core::fmt::Arguments;

use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

use crate::text::Text;

/// The exit status of a program that cannot use its enclaves.
const CANNOT_RUN: usize = 125;

pub const STANDARD_ERROR: u32 = 2;

/// A reader that has stopped reading must not keep the program alive.
const MESSAGE_TIMEOUT_MS: u32 = 200;

pub fn warn(message: Arguments<'_>) {
    let line = Text::<1024>::of(format_args!("cleave: {message}\n"));
    let mut writable = [STANDARD_ERROR, POLLOUT];
    // SAFETY: the two numbers have the layout of a `struct pollfd`.
    if unsafe { syscall!(__NR_poll, &raw mut writable, 1, MESSAGE_TIMEOUT_MS) } != Ok(0) {
        let _ = write_all(STANDARD_ERROR as usize, line.as_bytes());
    }
}

#[cold]
pub fn fail(message: Arguments<'_>) -> ! {
    block_signals(!0);
    warn(message);
    exit(CANNOT_RUN)
}

/// Ends the program by `signal`, whatever the program has asked to be done with it.
pub fn die_by(signal: u32, message: Arguments<'_>) -> ! {
    warn(message);
    raise_fatally(signal)
}

pub fn raise_fatally(signal: u32) -> ! {
    let default_action = [0_usize; 4];
    // SAFETY: all zeros is the kernel's `struct sigaction` for the default action.
    let _ = unsafe { syscall!(__NR_rt_sigaction, signal, &raw const default_action, 0, 8) };
    block_signals(!signal_bit(signal));
    if let (Ok(process), Ok(thread)) = (plain_syscall!(__NR_getpid), plain_syscall!(__NR_gettid)) {
        let _ = plain_syscall!(__NR_tgkill, process, thread, signal);
    }
    // The first process of a container cannot be killed from inside it.
    exit(128 + signal as usize)
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    fail(format_args!(
        "internal error in the host runtime: {}",
        panic.message()
    ))
}

// Only the unwinding tables of `alloc` refer to these, and nothing unwinds. They are local, so a
// program that has Rust or C++ of its own keeps the real ones.
core::arch::global_asm!(".text", "rust_eh_personality:", "_Unwind_Resume:", "ud2");
