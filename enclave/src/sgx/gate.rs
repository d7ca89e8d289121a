//! The only way into an SGX enclave, and the only way out.
//!
//! The host chooses every register at an entry but `rax`, which counts the SSA frames in use, and
//! `rbx`, the TCS. *Level* 0 runs the program, and level 1 the handler of its exceptions, on a stack
//! of its own. So nothing here trusts a stack pointer that an interruption has saved.

use core::arch::naked_asm;
use core::cell::Cell;
use core::mem::offset_of;
use core::sync::atomic::AtomicBool;

use cleave_boundary::platform::relocate_self;
use cleave_sgx::gate::{ALL_STATE, Exit};
use cleave_sgx::pages::{HANDLER_STACK, TCS};
use sgx_isa::Enclu;

use crate::start::IS_READY;
use crate::station::Station;

/// Once this is set, no entry goes any further.
pub static HAS_STOPPED: AtomicBool = AtomicBool::new(false);

/// An XSAVE area that gives every register its first value. It is long enough for AVX-512.
#[repr(C, align(64))]
struct CleanState([u8; 2688]);
static mut CLEAN_STATE: CleanState = CleanState([0; 2688]);

/// An executor's part. It starts zeroed.
#[repr(C)]
pub struct Gate {
    levels: [Level; 2],
    has_started: Cell<usize>,
}

#[repr(C)]
struct Level {
    host_rsp: Cell<usize>,
    host_rbp: Cell<usize>,
    host_rip: Cell<usize>,
    /// Where [`leave`] waits for its result, or 0.
    own_rsp: Cell<usize>,
}

const GATE: usize = offset_of!(Station, gate);

/// Two registers.
#[repr(C)]
pub struct Answer(pub usize, pub usize);

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_sgx_entry() -> ! {
    naked_asm!(
        "cmp byte ptr [rip + {has_stopped}], 0",
        "jne 9f",
        "cmp rax, 1",
        "ja 9f",
        "lfence",
        "sub rbx, {TCS}",
        "mov [rbx], rbx",
        "imul r8, rax, {LEVEL}",
        "lea r11, [rbx + r8 + {GATE}]",
        "mov [r11], rsp",
        "mov [r11 + 8], rbp",
        "mov [r11 + 16], rcx",
        "mov r10, [r11 + 24]",
        "mov qword ptr [r11 + 24], 0",
        "xor ebp, ebp",
        "test r10, r10",
        "jz 2f",
        // It is back from `leave`.
        "lfence",
        "mov rsp, r10",
        "call {reset}",
        "ldmxcsr [rsp]",
        "fldcw [rsp + 4]",
        "mov rax, [rsp + 8]",
        "wrfsbase rax",
        "add rsp, 16",
        "pop r15", "pop r14", "pop r13", "pop r12", "pop rbx", "pop rbp",
        "mov rax, rdi",
        "mov rdx, rsi",
        "ret",
        "2:",
        "test rax, rax",
        "jz 3f",
        // An exception. Compiled code cannot run until the image is relocated.
        "cmp byte ptr [rip + {is_ready}], 0",
        "je 9f",
        "lfence",
        "lea rsp, [rbx + {HANDLER_TOP}]",
        "call {reset}",
        "call {handle}",
        "3:",
        "cmp qword ptr [rbx + {GATE} + {HAS_STARTED}], 0",
        "jne 9f",
        "lfence",
        "mov qword ptr [rbx + {GATE} + {HAS_STARTED}], 1",
        "mov rsp, rbx",
        "call {reset}",
        "lea rax, [rip + __ehdr_start]",
        "add rax, [rip + cleave_config + {FIRST_EXECUTOR}]",
        "add rax, {EXECUTOR_STACK}",
        "cmp rax, rbx",
        "jne 4f",
        "lfence",
        "call {relocate_self}",
        "call {start_first}",
        "4:",
        "pause",
        "cmp byte ptr [rip + {is_ready}], 0",
        "je 4b",
        "lfence",
        "call {start_another}",
        "9:",
        "ud2",
        has_stopped = sym HAS_STOPPED,
        is_ready = sym IS_READY,
        reset = sym reset,
        relocate_self = sym relocate_self,
        handle = sym super::exceptions::handle,
        start_first = sym super::start_first,
        start_another = sym super::start_another,
        TCS = const TCS,
        GATE = const GATE,
        LEVEL = const size_of::<Level>(),
        HAS_STARTED = const offset_of!(Gate, has_started),
        HANDLER_TOP = const HANDLER_STACK.start + HANDLER_STACK.size,
        FIRST_EXECUTOR = const offset_of!(cleave_boundary::image::Config, first_executor),
        EXECUTOR_STACK = const cleave_boundary::image::EXECUTOR_STACK,
    )
}

/// Leaves the enclave with nothing in any register but these three, and returns if it is entered
/// again at the same level. After [`Exit::Resume`] it does not.
#[unsafe(naked)]
pub extern "C" fn leave(reason: Exit, first: usize, second: usize) -> Answer {
    naked_asm!(
        "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15",
        "rdfsbase rax",
        "push rax",
        "push rax",
        "stmxcsr [rsp]",
        "fnstcw [rsp + 4]",
        // The stack says which level this is.
        "rdgsbase r11",
        "lea rax, [r11 + {HANDLER_TOP}]",
        "sub rax, rsp",
        "add r11, {GATE}",
        "lea r10, [r11 + {LEVEL}]",
        "cmp rax, {HANDLER_SIZE}",
        "cmovb r11, r10",
        "xor eax, eax",
        "cmp rdi, {RESUME}",
        "cmovne rax, rsp",
        "mov [r11 + 24], rax",
        "call {reset}",
        "mov rbx, [r11 + 16]",
        "mov rbp, [r11 + 8]",
        "mov rsp, [r11]",
        "xor ecx, ecx", "xor r8d, r8d", "xor r9d, r9d", "xor r10d, r10d", "xor r11d, r11d",
        "xor r12d, r12d", "xor r13d, r13d", "xor r14d, r14d", "xor r15d, r15d",
        "mov eax, {EEXIT}",
        "enclu",
        "ud2",
        reset = sym reset,
        GATE = const GATE,
        LEVEL = const size_of::<Level>(),
        HANDLER_TOP = const HANDLER_STACK.start + HANDLER_STACK.size,
        HANDLER_SIZE = const HANDLER_STACK.size,
        RESUME = const Exit::Resume as usize,
        EEXIT = const Enclu::EExit as u32,
    )
}

/// Gives the flags and all floating-point and vector state the values that the ABI starts with. It
/// changes no general register but `rax` and `r8`.
#[unsafe(naked)]
unsafe extern "C" fn reset() {
    naked_asm!(
        "push 0",
        "popfq",
        "mov r8, rdx",
        "mov eax, {ALL_STATE}",
        "xor edx, edx",
        "xrstor64 [rip + {clean}]",
        "mov rdx, r8",
        "push 0x1f80",
        "ldmxcsr [rsp]",
        "pop rax",
        "lfence",
        "ret",
        clean = sym CLEAN_STATE,
        ALL_STATE = const ALL_STATE,
    )
}
