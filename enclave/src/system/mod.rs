//! The system calls of the enclave's C library.
//!
//! musl makes call `N` by the symbol `__cleave_syscall_N`. So an image holds only the calls that
//! its code can reach, and the image builder can list them. Their arguments come from the enclave's
//! own code, and are trusted as the kernel would trust them if it shared that memory.

mod answers;
mod descriptors;
pub mod futex;
pub mod inside;
mod memory;
pub mod paths;
mod polling;
mod process;
mod relay;
pub mod sealed;
mod signals;
mod sockets;
mod threads;
mod timer;

use cleave_boundary::calls::{Numbers, table::*};
use linux_raw_sys::errno::ENOSYS;
use linux_raw_sys::general::*;

pub use self::answers::require;
pub use self::relay::{Rings, explain, relay_unchecked_paths};
use self::relay::{relay, relay_paths};
pub use self::timer::Timer;

/// A result, or an `errno`.
pub type Outcome<T = usize> = Result<T, u32>;

/// The low half of a register, which is all of an `int`.
fn int(register: usize) -> u32 {
    u32::try_from(register % (1 << 32)).unwrap_or_default()
}

/// The object at an address that the program has passed.
fn at<T>(address: usize) -> *mut T {
    core::ptr::with_exposed_provenance_mut(address)
}

pub fn address_of<T: ?Sized>(object: &mut T) -> usize {
    core::ptr::from_mut(object).expose_provenance()
}

pub fn from_register(register: usize) -> Outcome {
    match register.wrapping_neg() {
        errno @ 1..4096 => Err(int(errno)),
        _ => Ok(register),
    }
}

fn to_register(outcome: Outcome) -> usize {
    outcome.unwrap_or_else(|errno| (errno as usize).wrapping_neg())
}

/// The image builder puts this in place of the calls that `cleave.toml` says are to fail.
#[unsafe(no_mangle)]
extern "C" fn cleave_no_syscall() -> usize {
    to_register(Err(ENOSYS))
}

/// Each expression gets the registers that its pattern names.
macro_rules! calls {
    ($($number:ident $registers:pat => $body:expr;)*) => {$(
        #[allow(non_snake_case, unused_unsafe, clippy::macro_metavars_in_unsafe)]
        unsafe extern "C" fn $number(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize {
            let $registers: Numbers = [a, b, c, d, e, f];
            // SAFETY: the caller's pointers are as the call's manual page requires.
            to_register(crate::lock::holding(|| unsafe { $body }))
        }
        core::arch::global_asm!(
            ".globl __cleave_syscall_{number}",
            ".set __cleave_syscall_{number}, {function}",
            number = const linux_raw_sys::general::$number,
            function = sym $number,
        );
    )*};
}

const CURRENT_FOLDER: usize = AT_FDCWD.cast_unsigned() as usize;

// Served inside.
calls! {
    __NR_mmap all => memory::map(all);
    __NR_munmap [start, size, ..] => memory::unmap(start, size);
    __NR_mremap all => memory::remap(all);
    __NR_madvise [start, size, advice, ..] => memory::advise(start, size, int(advice));
    __NR_futex all => futex::futex(all);
    __NR_sched_yield _ => threads::yield_now();
    __NR_gettid _ => Ok(crate::libc::thread_id());
    __NR_getrandom [start, size, ..] => descriptors::read_random(start, size);
    // musl announces the list of a mutex that is shared between processes. There are no others.
    __NR_set_robust_list _ => Ok(0);
}

// Relayed, after a change to their arguments or with checks of their own.
calls! {
    __NR_open [path, flags, mode, ..] => descriptors::open([CURRENT_FOLDER, path, flags, mode, 0, 0]);
    __NR_openat all => descriptors::open(all);
    __NR_getcwd all => paths::current_folder(all);
    __NR_chdir all => paths::change_folder(all);
    __NR_close [descriptor, ..] => descriptors::close(descriptor);
    __NR_read all => descriptors::read(&READ, all);
    __NR_pread64 all => descriptors::read(&PREAD, all);
    __NR_readv all => descriptors::scatter(all, |all| descriptors::read(&READ, all));
    __NR_preadv all => descriptors::scatter(all, |all| descriptors::read(&PREAD, all));
    __NR_write all => relay(&WRITE, descriptors::one_transfer(all));
    __NR_pwrite64 all => relay(&PWRITE, descriptors::one_transfer(all));
    __NR_writev all => descriptors::gather(all, |all| relay(&WRITE, all));
    __NR_pwritev all => descriptors::gather(all, |all| relay(&PWRITE, all));
    __NR_fstat all => descriptors::status(all);
    __NR_fcntl all => descriptors::fcntl(all);
    __NR_ioctl all => descriptors::ioctl(all);
    __NR_pipe [ends, ..] => relay(&PIPE, [ends, 0, 0, 0, 0, 0]);
    __NR_eventfd [count, ..] => relay(&EVENTFD, [count, 0, 0, 0, 0, 0]);
    __NR_bind all => sockets::send_address(&BIND, all, 1);
    __NR_connect all => sockets::send_address(&CONNECT, all, 1);
    __NR_sendto all => sockets::send(all);
    __NR_sendmsg all => sockets::send_message(all);
    __NR_recvfrom all => sockets::receive(all);
    __NR_recvmsg all => sockets::receive_message(all);
    __NR_accept [socket, to, length, ..] => sockets::fetch(&ACCEPT, [socket, to, length, 0, 0, 0], 1);
    __NR_accept4 all => sockets::fetch(&ACCEPT, all, 1);
    __NR_getsockname all => sockets::fetch(&GETSOCKNAME, all, 1);
    __NR_getpeername all => sockets::fetch(&GETPEERNAME, all, 1);
    __NR_getsockopt all => sockets::fetch(&GETSOCKOPT, all, 3);
    __NR_poll all => polling::poll(all);
    __NR_select all => polling::select(all);
    __NR_epoll_create _ => relay(&EPOLL_CREATE, [0; 6]);
    __NR_epoll_ctl all => polling::watch(all);
    __NR_epoll_wait [set, events, most, time, ..] => polling::wait([set, events, most, time, 0, 8]);
    __NR_epoll_pwait [set, events, most, time, mask, _] => polling::wait([set, events, most, time, mask, 8]);
    __NR_clock_gettime all => process::clock(all);
    __NR_gettimeofday [time, ..] => process::time_of_day(time);
    __NR_nanosleep [time, left, ..] => process::sleep([CLOCK_MONOTONIC as usize, 0, time, left, 0, 0]);
    __NR_clock_nanosleep all => process::sleep(all);
    __NR_getrlimit [kind, old, ..] => relay(&PRLIMIT, [0, kind, 0, old, 0, 0]);
    __NR_setrlimit [kind, new, ..] => relay(&PRLIMIT, [0, kind, new, 0, 0, 0]);
    __NR_exit_group all => process::exit(all);
    __NR_rt_sigaction [signal, new, old, ..] => signals::act(int(signal), at(new), at(old));
    __NR_rt_sigtimedwait all => signals::wait(all);
}

macro_rules! relayed {
    ($relay:ident: $($number:ident $call:ident)*) => { calls! { $($number all => $relay(&$call, all);)* } };
}

// Relayed if their paths are listed, and else served by the sealed store.
relayed! {
    relay_paths:
    __NR_stat STAT  __NR_lstat LSTAT  __NR_newfstatat FSTATAT  __NR_access ACCESS
    __NR_faccessat FACCESSAT  __NR_faccessat2 FACCESSAT2  __NR_readlink READLINK
    __NR_readlinkat READLINKAT  __NR_mkdir MKDIR  __NR_mkdirat MKDIRAT  __NR_rmdir RMDIR
    __NR_unlink UNLINK  __NR_unlinkat UNLINKAT  __NR_rename RENAME  __NR_renameat RENAMEAT
    __NR_chmod CHMOD  __NR_chown CHOWN  __NR_truncate TRUNCATE  __NR_utimensat UTIMENSAT
    __NR_futimesat FUTIMESAT  __NR_utimes UTIMES
}

// Relayed just as the table says, but for the descriptors of sealed files.
relayed! {
    relay:
    __NR_sendfile SENDFILE  __NR_lseek LSEEK  __NR_fsync FSYNC  __NR_fdatasync FDATASYNC
    __NR_ftruncate FTRUNCATE  __NR_fallocate FALLOCATE  __NR_fadvise64 FADVISE  __NR_flock FLOCK
    __NR_fchmod FCHMOD  __NR_fchown FCHOWN  __NR_getdents64 GETDENTS  __NR_dup DUP  __NR_dup2 DUP2
    __NR_dup3 DUP3  __NR_pipe2 PIPE  __NR_eventfd2 EVENTFD  __NR_umask UMASK

    __NR_socket NEW_SOCKET  __NR_socketpair SOCKETPAIR  __NR_listen LISTEN  __NR_shutdown SHUTDOWN
    __NR_setsockopt SETSOCKOPT

    __NR_epoll_create1 EPOLL_CREATE  __NR_timerfd_create TIMERFD_CREATE
    __NR_timerfd_settime TIMERFD_SETTIME  __NR_clock_getres CLOCK_GETRES  __NR_getrusage GETRUSAGE

    __NR_getpid GETPID  __NR_getppid GETPPID  __NR_getuid GETUID  __NR_geteuid GETEUID
    __NR_getgid GETGID  __NR_getegid GETEGID  __NR_setuid SETUID  __NR_setgid SETGID
    __NR_setgroups SETGROUPS  __NR_uname UNAME  __NR_sysinfo SYSINFO
    __NR_sched_getaffinity AFFINITY  __NR_prlimit64 PRLIMIT

    __NR_rt_sigprocmask SIGPROCMASK  __NR_rt_sigpending SIGPENDING  __NR_rt_sigsuspend SIGSUSPEND
    __NR_pause PAUSE  __NR_setitimer SETITIMER  __NR_kill KILL  __NR_tkill RAISE
}
