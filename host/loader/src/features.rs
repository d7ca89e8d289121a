//! Which instructions the processor has.

use cleave_boundary::platform::Features;

/// `cpuid` traps to the hypervisor, so an enclave gets only the leaves that list instructions.
pub fn read() -> Features {
    const EXTENDED: u32 = 1 << 31;
    // SAFETY: every x86-64 processor has the instruction.
    #[allow(unused_unsafe, reason = "older versions of Rust have cpuid as unsafe")]
    let ask = |leaf| unsafe { core::arch::x86_64::__cpuid_count(leaf, 0) };
    let mut all = [0, 1, 7, EXTENDED, EXTENDED + 1].map(|leaf| {
        let answer = ask(leaf);
        [leaf, answer.eax, answer.ebx, answer.ecx, answer.edx]
    });
    if all[0][1] < 7 {
        all[2] = [7, 0, 0, 0, 0];
    }
    // These give the highest leaf of each range, and the highest subleaf.
    (all[0][1], all[2][1], all[3][1]) = (all[0][1].min(7), 0, EXTENDED + 1);
    all
}

/// Whether the system lets programs use it.
pub fn has_avx2(features: &Features) -> bool {
    use core::arch::x86_64::_xgetbv;
    const OSXSAVE: u32 = 1 << 27;
    const SSE_AND_AVX_STATE: u64 = 0b110;
    const AVX2: u32 = 1 << 5;
    let [_, [.., basic, _], [_, _, later, ..], ..] = *features;
    // SAFETY: `xgetbv` runs only if OSXSAVE says that it can.
    basic & OSXSAVE != 0
        && unsafe { _xgetbv(0) } & SSE_AND_AVX_STATE == SSE_AND_AVX_STATE
        && later & AVX2 != 0
}
