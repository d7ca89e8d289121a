//! System calls without the C library. They leave `errno` alone, are safe in signal handlers, and
//! work on threads that the C library does not know.

use core::ffi::CStr;
use core::ptr::NonNull;

pub use linux_raw_sys::{auxvec::AT_SYSINFO_EHDR, errno, general::*, prctl};

use crate::text::Text;

/// The kernel's reason for refusing a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub usize);

/// The result of a system call.
pub type Outcome<T = usize> = Result<T, Errno>;

/// Something that can be passed to the kernel.
pub trait Argument {
    /// Its value in a register.
    fn register(self) -> usize;
}

macro_rules! arguments {
    ($(impl$(<$generic:ident>)? for $type:ty, |$value:ident| $register:expr;)*) => {$(
        impl$(<$generic>)? Argument for $type {
            fn register(self) -> usize {
                let $value = self;
                $register
            }
        }
    )*};
}

arguments! {
    impl for usize, |number| number;
    impl for u32, |number| number as usize;
    impl for i32, |number| (number as isize).cast_unsigned();
    impl for &CStr, |text| text.as_ptr().expose_provenance();
    impl<T> for *const T, |pointer| pointer.expose_provenance();
    impl<T> for *mut T, |pointer| pointer.expose_provenance();
}

/// Makes a system call. Arguments that are left out are zero.
#[macro_export]
macro_rules! syscall {
    ($number:expr $(, $argument:expr)* $(,)?) => {
        $crate::linux::call($number, [$($crate::linux::Argument::register($argument)),*])
    };
}

/// See [`syscall!`].
///
/// # Safety
/// The call must not break what Rust assumes about memory.
#[inline]
pub unsafe fn call<const N: usize>(number: u32, arguments: [usize; N]) -> Outcome {
    let argument = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result;
    // SAFETY: the kernel's calling convention, and the caller's promise.
    unsafe {
        core::arch::asm!(
            "syscall",
            inlateout("rax") number as usize => result,
            in("rdi") argument(0), in("rsi") argument(1), in("rdx") argument(2),
            in("r10") argument(3), in("r8") argument(4), in("r9") argument(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    outcome(result)
}

fn outcome(result: usize) -> Outcome {
    match result.wrapping_neg() {
        error @ 1..4096 => Err(Errno(error)),
        _ => Ok(result),
    }
}

/// Makes a system call that takes only numbers and touches no memory.
#[macro_export]
macro_rules! plain_syscall {
    ($number:expr $(, $argument:expr)* $(,)?) => {
        $crate::linux::plain_call($number, [$($crate::linux::Argument::register($argument)),*])
    };
}

/// See [`plain_syscall!`].
#[inline]
pub fn plain_call<const N: usize>(number: u32, arguments: [usize; N]) -> Outcome {
    let touches_no_memory = [
        __NR_close,
        __NR_close_range,
        __NR_dup2,
        __NR_exit,
        __NR_exit_group,
        __NR_fallocate,
        __NR_fchmod,
        __NR_flock,
        __NR_fork,
        __NR_fsync,
        __NR_ftruncate,
        __NR_geteuid,
        __NR_getpid,
        __NR_getppid,
        __NR_gettid,
        __NR_kill,
        __NR_lseek,
        __NR_sched_yield,
        __NR_setsid,
        __NR_tgkill,
    ];
    assert!(touches_no_memory.contains(&number));
    // SAFETY: checked above.
    unsafe { call(number, arguments) }
}

/// Ends the process.
pub fn exit(status: usize) -> ! {
    loop {
        let _ = plain_syscall!(__NR_exit_group, status);
    }
}

/// Starts a thread or process that runs `child` on a stack of its own.
///
/// # Safety
/// Nothing else uses the stack that ends at the aligned `top`, and `child` is sound with all that
/// `flags` makes it share.
pub unsafe fn clone<T>(
    flags: u32,
    top: *mut u8,
    child: extern "C" fn(&T) -> !,
    argument: &T,
) -> Outcome {
    let result;
    // SAFETY: the child never returns into this frame.
    unsafe {
        core::arch::asm!(
            "syscall",
            "test rax, rax",
            "jnz 2f",
            "xor ebp, ebp",
            "mov rdi, r13",
            "call r12",
            "2:",
            inlateout("rax") __NR_clone as usize => result,
            in("rdi") flags as usize, in("rsi") top, in("r12") child, in("r13") argument,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    outcome(result)
}

/// Maps writable memory: part of a file, shared, or else private zeros. With an `address`, the
/// mapping goes there and fails if anything else is in the way.
pub fn map(address: Option<usize>, size: usize, file: Option<usize>) -> Outcome<NonNull<u8>> {
    let flags =
        file.map_or(PRIVATE_ZEROS, |_| MAP_SHARED) | address.map_or(0, |_| MAP_FIXED_NOREPLACE);
    let (address, file) = (address.unwrap_or(0), file.unwrap_or(usize::MAX));
    // SAFETY: no existing mapping is replaced.
    mapping(unsafe { syscall!(__NR_mmap, address, size, READ_WRITE, flags, file) })
}

/// Maps writable zeros, which a fork shares.
pub fn map_for_children(size: usize) -> Outcome<NonNull<u8>> {
    // SAFETY: no existing mapping is replaced.
    mapping(unsafe {
        syscall!(
            __NR_mmap,
            0,
            size,
            READ_WRITE,
            MAP_SHARED | MAP_ANONYMOUS,
            -1
        )
    })
}

/// The flags of [`clone`] that make a thread.
pub const THREAD: u32 =
    CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_SYSVSEM;

/// The permissions that [`map`] asks for.
pub const READ_WRITE: u32 = PROT_READ | PROT_WRITE;

/// The flags that [`map`] uses for memory without a file.
pub const PRIVATE_ZEROS: u32 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

/// The address that `mmap` or `mremap` has returned.
pub fn mapping(result: Outcome) -> Outcome<NonNull<u8>> {
    let address = core::ptr::with_exposed_provenance_mut(result?);
    NonNull::new(address).ok_or(Errno(errno::ENOMEM as usize))
}

/// Writes all of `bytes`.
pub fn write_all(file: usize, mut bytes: &[u8]) -> Outcome<()> {
    while !bytes.is_empty() {
        // SAFETY: the slice is readable.
        bytes = &bytes[unsafe { syscall!(__NR_write, file, bytes.as_ptr(), bytes.len()) }?..];
    }
    Ok(())
}

/// Reads until `buffer` is full or the file ends, and returns how much was read.
pub fn read_fully(file: usize, buffer: &mut [u8]) -> Outcome {
    let mut filled = 0;
    loop {
        let rest = &mut buffer[filled..];
        // SAFETY: the slice is writable.
        match unsafe { syscall!(__NR_read, file, rest.as_mut_ptr(), rest.len()) }? {
            0 => return Ok(filled),
            count => filled += count,
        }
    }
}

/// Opens a file, not to be inherited across `exec`.
pub fn open(path: &CStr, flags: u32) -> Outcome {
    // SAFETY: the path is a C string.
    unsafe { syscall!(__NR_open, path, flags | O_CLOEXEC, 0o666) }
}

/// Opens a file to read and write. One that is not there is made, for its owner alone, and durably; so
/// are the folders that lead to it, if that is wanted.
pub fn open_or_make(path: &CStr, makes_folders: bool) -> Outcome {
    let opened = open(path, O_RDWR);
    if opened != Err(Errno(errno::ENOENT as usize)) {
        return opened;
    }
    let bytes = path.to_bytes();
    let folders = (0..bytes.len())
        .filter(|&end| bytes[end] == b'/')
        .map(|end| {
            let mut folder = Text::<4096>::of(format_args!(""));
            folder.push(&bytes[..=end]);
            folder
        });
    // SAFETY: each is a C string.
    let file = unsafe {
        for folder in folders.clone().filter(|_| makes_folders) {
            let _ = syscall!(__NR_mkdir, folder.as_c_str(), 0o700);
        }
        syscall!(__NR_open, path, O_RDWR | O_CREAT | O_CLOEXEC, 0o600)?
    };
    for folder in folders.chain([Text::of(format_args!("."))]) {
        if let Ok(folder) = open(folder.as_c_str(), O_RDONLY) {
            let _ = plain_syscall!(__NR_fsync, folder);
            close(folder);
        }
    }
    Ok(file)
}

/// The seals of a file in memory. Other files have none to ask for.
pub fn seals_of(file: usize) -> Outcome {
    // SAFETY: this command takes no pointer.
    unsafe { syscall!(__NR_fcntl, file, F_GET_SEALS) }
}

/// Whether it has all of these.
pub fn is_sealed(file: usize, seals: u32) -> bool {
    seals_of(file).is_ok_and(|found| found & seals as usize == seals as usize)
}

/// Closes a file descriptor.
pub fn close(file: usize) {
    let _ = plain_syscall!(__NR_close, file);
}

/// The bit for a signal in a mask.
pub const fn signal_bit(signal: u32) -> usize {
    1 << (signal - 1)
}

/// Blocks exactly these signals in this thread, and returns those that were blocked before.
pub fn block_signals(mask: usize) -> usize {
    let mut before = 0_usize;
    // SAFETY: both masks have the size given.
    let _ = unsafe {
        syscall!(
            __NR_rt_sigprocmask,
            SIG_SETMASK,
            &raw const mask,
            &raw mut before,
            8
        )
    };
    before
}

/// Names this thread, for `ps`.
pub fn set_name(name: &CStr) {
    // SAFETY: the name is a C string.
    let _ = unsafe { syscall!(__NR_prctl, prctl::PR_SET_NAME, name) };
}

/// Sleeps while the 32 bits at `word` hold `expected`, or for less time.
pub fn futex_wait<T>(word: &T, expected: usize, timeout: Option<&__kernel_timespec>) {
    let timeout = timeout.map_or(core::ptr::null(), core::ptr::from_ref);
    // SAFETY: the kernel only reads.
    let _ = unsafe { syscall!(__NR_futex, &raw const *word, FUTEX_WAIT, expected, timeout) };
}

/// Wakes all who sleep on `word`, in any process.
pub fn futex_wake<T>(word: &T) {
    // SAFETY: the kernel uses only the address.
    let _ = unsafe { syscall!(__NR_futex, &raw const *word, FUTEX_WAKE, i32::MAX) };
}

/// The processor that this thread is on.
pub fn current_core() -> usize {
    let mut core = 0_u32;
    // SAFETY: the kernel writes one `unsigned`.
    let _ = unsafe { syscall!(__NR_getcpu, &raw mut core) };
    core as usize
}

/// A bit for each processor.
pub type Cores = [u64; 64];

/// The processors that this thread may run on.
pub fn allowed_cores() -> Outcome<Cores> {
    let mut cores: Cores = [0; 64];
    // SAFETY: the mask has the size given.
    unsafe {
        syscall!(
            __NR_sched_getaffinity,
            0,
            size_of::<Cores>(),
            &raw mut cores
        )
    }?;
    Ok(cores)
}

/// A clock that counts a few thousand million a second.
pub fn cycles() -> u64 {
    // SAFETY: it only reads the clock.
    unsafe { core::arch::x86_64::_rdtsc() }
}
