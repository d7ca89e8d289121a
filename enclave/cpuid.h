/* The build puts this before the C that crates bring, as src/cpuid.rs does for their Rust. */
#ifndef __ASSEMBLER__
__asm__(".macro cpuid\n lea -128(%rsp), %rsp\n call cleave_cpuid\n lea 128(%rsp), %rsp\n.endm");
#endif
