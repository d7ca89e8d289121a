//! Moving between stacks.

use core::arch::naked_asm;
use core::cell::Cell;

/// The stack pointer of a fiber that is not running, or 0 if it has never run.
pub type Saved = Cell<usize>;

/// The control words of SSE and of the x87 unit, as the ABI has them at the start of a program.
const DEFAULT_FLOAT_MODES: u64 = 0x037f_0000_1f80;

/// Saves the caller in `from` and continues `to`. If that has never run, calls `first` on the stack
/// that ends at `top`.
///
/// # Safety
/// `to` was saved by this function and not continued since, or `top` is as for [`restart`].
#[unsafe(naked)]
pub unsafe extern "C" fn switch(top: usize, first: extern "C" fn() -> !, from: &Saved, to: usize) {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15",
        "push rax",
        "stmxcsr [rsp]",
        "fnstcw [rsp + 4]",
        "mov [rdx], rsp",
        "test rcx, rcx",
        "jz {restart}",
        "mov rsp, rcx",
        "ldmxcsr [rsp]",
        "fldcw [rsp + 4]",
        "pop rax",
        "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp",
        "ret",
        restart = sym restart,
    )
}

/// Abandons the caller and calls `first` on the stack that ends at `top`.
///
/// # Safety
/// `top` is the aligned end of a stack whose contents nothing will use again.
#[unsafe(naked)]
pub unsafe extern "C" fn restart(top: usize, first: extern "C" fn() -> !) -> ! {
    naked_asm!(
    // A debugger's backtrace ends here.
    ".cfi_startproc",
    ".cfi_undefined rip",
    "mov rsp, rdi",
            "mov rax, {modes}",
            "push rax",
            "ldmxcsr [rsp]",
            "fldcw [rsp + 4]",
            "pop rax",
            "xor ebp, ebp",
            "call rsi",
            "ud2",
    ".cfi_endproc",
            modes = const DEFAULT_FLOAT_MODES,
        )
}
