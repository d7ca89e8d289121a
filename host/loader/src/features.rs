//! Which instructions the processor has.

use cleave_boundary::platform::Features;

/// `eax`, `ebx`, `ecx` and `edx` after `cpuid`.
pub fn ask(leaf: u32, subleaf: u32) -> [u32; 4] {
    // SAFETY: every x86-64 processor has the instruction.
    #[allow(unused_unsafe, reason = "older versions of Rust have cpuid as unsafe")]
    let answer = unsafe { core::arch::x86_64::__cpuid_count(leaf, subleaf) };
    [answer.eax, answer.ebx, answer.ecx, answer.edx]
}

/// `cpuid` traps to the hypervisor, so an enclave gets only the leaves that list instructions.
pub fn read() -> Features {
    const EXTENDED: u32 = 1 << 31;
    let mut all = [0, 1, 7, EXTENDED, EXTENDED + 1].map(|leaf| {
        let [eax, ebx, ecx, edx] = ask(leaf, 0);
        [leaf, eax, ebx, ecx, edx]
    });
    if all[0][1] < 7 {
        all[2] = [7, 0, 0, 0, 0];
    }
    // These give the highest leaf of each range, and the highest subleaf.
    (all[0][1], all[2][1], all[3][1]) = (all[0][1].min(7), 0, EXTENDED + 1);
    all
}

/// The kinds of register that the system saves. It is ended if the system does not use XSAVE.
pub fn enabled_state() -> u64 {
    // SAFETY: it only reads.
    unsafe { core::arch::x86_64::_xgetbv(0) }
}

/// Whether the system lets programs use it.
pub fn has_avx2(features: &Features) -> bool {
    const OSXSAVE: u32 = 1 << 27;
    const SSE_AND_AVX_STATE: u64 = 0b110;
    const AVX2: u32 = 1 << 5;
    let [_, [.., basic, _], [_, _, later, ..], ..] = *features;
    basic & OSXSAVE != 0
        && enabled_state() & SSE_AND_AVX_STATE == SSE_AND_AVX_STATE
        && later & AVX2 != 0
}
