//! All that an enclave needs from its back end.
//!
//! The back end's part is trusted as the enclave is. Under `process` it is the loader, which stays
//! in the enclave's process; under `sgx` it is inside the image.

use core::ptr::NonNull;

use crate::bell::{Bell, Sleep, Ticket};
use crate::channel::Layout;
use crate::evidence::Statement;
use crate::patience::Slept;
use crate::store::Ask;
use crate::witness::{Record, Reply};

/// The key that two enclaves share.
pub type LinkKey = [u8; 16];

/// Leaves of `cpuid`: each one's number, and then its four registers.
pub type Features = [[u32; 5]; 5];

/// An image's entry point, which each executor comes to once. Its segments, its executors and a
/// zeroed heap are mapped, FS and GS point to this executor's state, and the caller supplies a stack
/// for the first few calls.
pub type Entry = unsafe extern "C" fn(platform: &'static Platform, executor: usize) -> !;

/// Where an executor goes, on its own stack, when the processor has refused an instruction.
pub type FaultEntry = unsafe extern "C" fn(fault: &Fault) -> !;

/// What the processor says of that.
#[repr(C)]
pub struct Fault {
    /// The kind of exception, which the enclave may make more exact.
    pub reason: Stop,
    /// The memory that was asked for, or `usize::MAX` if that is not known.
    pub address: usize,
    /// The instruction.
    pub rip: usize,
    /// Its frame pointer.
    pub rbp: usize,
}

/// The back end's services.
#[repr(C)]
pub struct Platform {
    /// The whole channel, which lies outside the enclave's own memory.
    pub channel: NonNull<u8>,
    /// Its dimensions, as the host gave them.
    pub layout: Layout,
    /// Whether AVX2 may be used. A wrong answer only slows the enclave or ends it.
    pub has_avx2: bool,
    /// The leaves that say which instructions the processor has.
    pub features: Features,
    /// See [`Sleep::sleep`].
    pub sleep: extern "C" fn(bell: &Bell, ticket: Ticket) -> Slept,
    /// See [`Sleep::wake`].
    pub wake: extern "C" fn(bell: &Bell),
    /// See [`Sleep::lend_core`].
    pub lend_core: extern "C" fn() -> bool,
    /// Offers the processor to others.
    pub relax: extern "C" fn(),
    /// Puts zeroed, writable pages at unused addresses of the enclave, or returns false.
    pub commit: extern "C" fn(start: usize, size: usize) -> bool,
    /// Fills a buffer with bytes that the host cannot learn, or returns false.
    pub random: unsafe extern "C" fn(start: *mut u8, size: usize) -> bool,
    /// Gives the key shared with a peer. It is new in each run, and the host cannot learn it.
    pub link_key: extern "C" fn(peer: usize, key: &mut LinkKey),
    /// Under `process`: gives the enclave's identity as the body of a report, if it has credentials.
    pub identify: extern "C" fn(identity: &mut [u8; 384]) -> bool,
    /// Under `process`, with credentials: makes evidence for some data.
    pub state: extern "C" fn(data: &[u8; 64], statement: &mut Statement),
    /// Likewise: gives the secret of this exact build, or else that of its signer's product at a version.
    /// It returns false if that is a later one.
    pub sealing_root: extern "C" fn(is_exact: bool, version: u16, root: &mut [u8; 32]) -> bool,
    /// Under `process`: see [`crate::witness::answer`].
    pub witness: extern "C" fn(proposed: &Record, reply: &mut Reply),
    /// Does something with the file of the enclave's store.
    pub store: extern "C" fn(ask: Ask, size: usize) -> usize,
    /// Ends the enclave, and tells the host why.
    pub stop: extern "C" fn(reason: Stop) -> !,
}

impl Sleep for Platform {
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept {
        (self.sleep)(bell, ticket)
    }

    fn wake(&self, bell: &Bell) {
        (self.wake)(bell);
    }

    fn lend_core(&self) -> bool {
        (self.lend_core)()
    }
}

macro_rules! reasons {
    ($($(#[$meaning:meta])* $name:ident,)*) => {
        /// Why an enclave stopped itself. Nothing else about a failure leaves it.
        #[repr(u8)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Stop {
            $($(#[$meaning])* $name,)*
        }

        impl Stop {
            /// The reason with this number.
            pub fn from_code(code: usize) -> Option<Self> {
                [$(Self::$name),*].get(code).copied()
            }
        }
    };
}

reasons! {
    /// The program called `abort`.
    Abort,
    /// The program's assertion failed.
    Assertion,
    /// An input was longer than its destination.
    OverCapacity,
    /// The host sent something out of turn.
    BrokenProtocol,
    /// A message from another enclave was not authentic, or the two disagree on what the host said.
    BrokenLink,
    /// A pointer in a colored field was used after it was freed.
    StalePointer,
    /// A colored field was used after a copy or fill had covered only part of its struct.
    PartOfField,
    /// The heap had no room for a struct's colored fields.
    NoTwin,
    /// The stack protector found its canary changed.
    SmashedStack,
    /// The host answered a system call as no kernel would.
    IllegalAnswer,
    /// The heap had no room for what the runtime keeps for a thread, or for the program's arguments.
    NoThread,
    /// `longjmp` was asked to leave a signal handler, or to go to another thread's stack.
    WildJump,
    /// The back end had no memory for another stack.
    NoStack,
    /// The back end had no random bytes.
    NoRandomness,
    /// The runtime found a mistake of its own.
    Internal,
    /// It used an address that it may not.
    BadAccess,
    /// That address was in the first pages.
    NullAccess,
    /// That address was just below a stack.
    StackOverflow,
    /// It made a null access when its last allocation had failed.
    NullAccessWithoutHeap,
    /// It aborted or failed an assertion when its last allocation had failed.
    AbortWithoutHeap,
    /// It used a misaligned or impossible address.
    BusError,
    /// A division failed.
    Division,
    /// It reached an instruction that is undefined here.
    BadInstruction,
    /// It reached a breakpoint.
    Breakpoint,
/// The processor would not enter it again.
Lost,
}

/// Applies the relocations of the static position-independent executable that calls it, which must
/// all be `R_X86_64_RELATIVE`. It is assembly because compiled code may not run before it.
///
/// # Safety
/// Call it once, first of all. It preserves `rdi`.
#[unsafe(naked)]
pub unsafe extern "C" fn relocate_self() {
    core::arch::naked_asm!(
        // The host runtime never calls this, but holds it. It must not export it, and may be
        // linked without `_DYNAMIC`.
        ".hidden {this}",
        ".weak _DYNAMIC",
        "lea r8, [rip + __ehdr_start]",
        "lea rax, [rip + _DYNAMIC]",
        "xor esi, esi",
        "xor ecx, ecx",
        "2:",
        "cmp qword ptr [rax], {DT_RELA}",
        "cmove rsi, [rax + 8]",
        "cmp qword ptr [rax], {DT_RELASZ}",
        "cmove rcx, [rax + 8]",
        "add rax, 16",
        "cmp qword ptr [rax], 0",
        "jne 2b",
        "add rsi, r8",
        "3:",
        "sub rcx, 24",
        "jb 4f",
        "mov rax, [rsi + rcx]",
        "mov rdx, [rsi + rcx + 16]",
        "add rdx, r8",
        "mov [r8 + rax], rdx",
        "jmp 3b",
        "4:",
        "ret",
        this = sym relocate_self,
        DT_RELA = const 7,
        DT_RELASZ = const 8,
    )
}
