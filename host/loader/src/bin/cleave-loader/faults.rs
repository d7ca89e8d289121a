//! Hands the processor's exceptions to the image, which knows what its addresses mean.

use cleave_boundary::image::EXECUTOR_STACK;
use cleave_boundary::platform::{Fault, FaultEntry, Stop};
use cleave_loader::linux::*;
use cleave_loader::syscall;

/// The signals that exceptions raise.
pub const SIGNALS: [u32; 5] = [SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP];

/// Where the kernel's `struct ucontext` has these registers, in words.
const RBP: usize = 15;
const RIP: usize = 21;

static mut ENTRY: Option<FaultEntry> = None;

/// The start of the kernel's `siginfo_t`.
#[repr(C)]
struct Information {
    _signal_and_errno: [u32; 2],
    code: u32,
    address: usize,
}

/// # Safety
/// The process has one thread.
pub unsafe fn send_to(entry: FaultEntry) -> Outcome<()> {
    // The kernel requires a way back from a handler, though this one never takes it.
    let flags = SA_SIGINFO | SA_ONSTACK | SA_RESTORER;
    let action = [(handle as *const ()).addr(), flags as usize, 0, !0];
    // SAFETY: the caller's promise, and this is the kernel's `struct sigaction`.
    unsafe {
        ENTRY = Some(entry);
        for signal in SIGNALS {
            syscall!(__NR_rt_sigaction, signal, &raw const action, 0, 8)?;
        }
    }
    Ok(())
}

/// # Safety
/// Nothing else uses the executor's stack that ends at `top`.
pub unsafe fn use_stack(top: usize) -> Outcome {
    let stack = [top - EXECUTOR_STACK, 0, EXECUTOR_STACK];
    // SAFETY: this is the kernel's `stack_t`, and the caller's promise.
    unsafe { syscall!(__NR_sigaltstack, &raw const stack) }
}

extern "C" fn handle(signal: u32, information: &Information, context: &[usize; RIP + 1]) -> ! {
    let has_address = (1..SI_KERNEL).contains(&information.code);
    let fault = Fault {
        reason: match signal {
            SIGBUS => Stop::BusError,
            SIGFPE => Stop::Division,
            SIGILL => Stop::BadInstruction,
            SIGTRAP => Stop::Breakpoint,
            _ => Stop::BadAccess,
        },
        address: if has_address {
            information.address
        } else {
            usize::MAX
        },
        rip: context[RIP],
        rbp: context[RBP],
    };
    // SAFETY: it was set before any executor ran, and this is an executor's stack.
    unsafe { ENTRY.expect("it is set before the handler")(&fault) }
}
