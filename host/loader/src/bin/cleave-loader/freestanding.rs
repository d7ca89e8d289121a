//! What a C library would supply: the entry point, and the functions that compiled code assumes.

use cleave_boundary::platform::{Stop, relocate_self};

core::arch::global_asm!(
    ".globl _start, memcpy, memmove, strlen, memset, memcmp, bcmp, rust_eh_personality",
    "_start:",
    "    mov rdi, rsp",
"    call {relocate_self}",
    "    call {main}",
    // Only the unwinding tables of `core` refer to this, and nothing unwinds.
    "rust_eh_personality:",
    "    ud2",
    "strlen:",
"    mov rax, -1",
"2:  inc rax",
"    cmp byte ptr [rdi + rax], 0",
"    jne 2b",
"    ret",
"memmove:",
"    cmp rdi, rsi",
"    jbe memcpy",
"    mov rax, rdi",
"    lea rdi, [rdi + rdx - 1]",
"    lea rsi, [rsi + rdx - 1]",
"    mov rcx, rdx",
"    std",
"    rep movsb",
"    cld",
"    ret",
"memcpy:",
    "    mov rax, rdi",
    "    mov rcx, rdx",
    "    rep movsb",
    "    ret",
    "memset:",
    "    mov r8, rdi",
    "    mov eax, esi",
    "    mov rcx, rdx",
    "    rep stosb",
    "    mov rax, r8",
    "    ret",
    "memcmp:",
    "bcmp:",
    "    xor eax, eax",
    "    mov rcx, rdx",
    "    repe cmpsb",
    "    setb al",
    "    seta cl",
    "    movzx ecx, cl",
    "    sub eax, ecx",
    "    ret",
    relocate_self = sym relocate_self,
    main = sym crate::main,
);

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    crate::services::stop(Stop::Internal)
}
