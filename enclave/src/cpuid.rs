//! The answers to `cpuid`, which an enclave cannot run. The compiler makes each a call to here.

use cleave_boundary::platform::Features;

use crate::start::platform;

// The same for the crates in this runtime, which are one module with it once they are optimised.
// The call steps over the red zone.
core::arch::global_asm!(
    ".macro cpuid",
    "lea rsp, [rsp - 128]",
    "call cleave_cpuid",
    "lea rsp, [rsp + 128]",
    ".endm",
);

/// As the instruction: the leaf in `eax` and `ecx`, answers in `eax`, `ebx`, `ecx` and `edx`, and
/// no other register changed.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_cpuid() {
    core::arch::naked_asm!(
        "push rsi",
        "push rdi",
        "mov rsi, [rip + {features}]",
        "lea rdi, [rsi + {size}]",
        // Only leaf 7 has subleaves among those that the table holds.
        "cmp eax, 7",
        "jne 2f",
        "test ecx, ecx",
        "jnz 3f",
        "2:",
        "cmp eax, [rsi]",
        "je 4f",
        "add rsi, 20",
        "cmp rsi, rdi",
        "jb 2b",
        "3:",
        "lea rsi, [rip + {nothing}]",
        "4:",
        "mov eax, [rsi + 4]",
        "mov ebx, [rsi + 8]",
        "mov ecx, [rsi + 12]",
        "mov edx, [rsi + 16]",
        "pop rdi",
        "pop rsi",
        "ret",
        features = sym FEATURES,
        nothing = sym NOTHING,
        size = const size_of::<Features>(),
    )
}

static mut FEATURES: *const Features = core::ptr::null();
static NOTHING: [u32; 5] = [0; 5];

pub fn initialise() {
    // SAFETY: the other executors have not started.
    unsafe { FEATURES = &raw const platform().features };
}
