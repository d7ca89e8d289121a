//! Every call that the host performs: its arguments, and the results that it may legally give.
#![allow(missing_docs, reason = "each row is named after its manual page")]

use linux_raw_sys::general::*;
use linux_raw_sys::ioctl::{FIONBIO, FIONREAD, TCGETS, TCSETS, TCSETSF, TCSETSW, TIOCGWINSZ};

use super::Answer::*;
use super::Argument::{self, *};
use super::Right::{Look, Read, Write};
use super::Size::{self, *};
use super::{BASIC, Call, FILE, Group, IO, NO_ERRORS, SOCKET};

const fn bytes(count: u8) -> Size {
    Items(count, 1)
}

const TIME: Size = Fixed(16);
const TWO_TIMES: Size = Fixed(32);
const STATUS: Argument = Out(Fixed(144));
const TERMINAL: Size = Fixed(36);
const SIGNALS: Size = Fixed(8);
const SIGNALS_SIZE: Argument = OneOf(&[8]);

/// The size of every socket address, and option, that comes back.
pub const ADDRESS_BYTES: u16 = 256;
const ADDRESS: Argument = Out(Fixed(ADDRESS_BYTES));
const LENGTH: Argument = Both(Fixed(4));

macro_rules! table {
    ($($group:ident { $($name:ident [$($number:ident)*] ($($argument:expr),*) $answer:expr, $errors:ident;)* })*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Row { $($($name,)*)* }
        $($(pub static $name: Call = Call {
            row: Row::$name as usize,
            numbers: &[$($number),*],
            group: Group::$group,
            arguments: &[$($argument),*],
            answer: $answer,
            errors: $errors,
        };)*)*
        const _: () = assert!([$($(Row::$name,)*)*].len() <= 128, "`System::rows` is full");
        /// By row.
        pub static ALL: &[&Call] = &[$($(&$name,)*)*];
    };
}

table! {
    Descriptors {
        READ [__NR_read __NR_readv] (Int, Out(bytes(2)), Long) UpTo(2), SOCKET;
        WRITE [__NR_write __NR_writev] (Int, In(bytes(2)), Long) UpTo(2), SOCKET;
        PREAD [__NR_pread64 __NR_preadv] (Int, Out(bytes(2)), Long, Long) UpTo(2), IO;
        PWRITE [__NR_pwrite64 __NR_pwritev] (Int, In(bytes(2)), Long, Long) UpTo(2), IO;
        SENDFILE [__NR_sendfile] (Int, Int, Both(Fixed(8)), Long) UpTo(3), SOCKET;
        CLOSE [__NR_close] (Int) Zero, IO;
        LSEEK [__NR_lseek] (Int, Long, Int) Offset, IO;
        FSTAT [__NR_fstat] (Int, STATUS) Status(1), IO;
        FSYNC [__NR_fsync] (Int) Zero, IO;
        FDATASYNC [__NR_fdatasync] (Int) Zero, IO;
        FTRUNCATE [__NR_ftruncate] (Int, Long) Zero, IO;
        FALLOCATE [__NR_fallocate] (Int, Int, Long, Long) Zero, IO;
        FADVISE [__NR_fadvise64] (Int, Long, Long, Int) Zero, IO;
        FLOCK [__NR_flock] (Int, Int) Zero, IO;
        FCHMOD [__NR_fchmod] (Int, Int) Zero, IO;
        FCHOWN [__NR_fchown] (Int, Int, Int) Zero, IO;
        GETDENTS [__NR_getdents64] (Int, Out(bytes(2)), Int) Entries, IO;
        DUP [__NR_dup] (Int) Descriptor, IO;
        DUP2 [__NR_dup2] (Int, Int) Same(1), IO;
        DUP3 [__NR_dup3] (Int, Int, Int) Same(1), IO;
        PIPE [__NR_pipe2 __NR_pipe] (Out(Fixed(8)), Int) Pair(0), IO;
        EVENTFD [__NR_eventfd2 __NR_eventfd] (Int, Int) Descriptor, IO;
        FCNTL_GET [__NR_fcntl] (Int, OneOf(&[F_GETFD, F_GETFL, F_GETPIPE_SZ])) Number, IO;
        FCNTL_SET [__NR_fcntl] (Int, OneOf(&[F_SETFD, F_SETFL, F_SETPIPE_SZ]), Int) Number, IO;
        FCNTL_DUP [__NR_fcntl] (Int, OneOf(&[F_DUPFD, F_DUPFD_CLOEXEC]), Int) Descriptor, IO;
        FCNTL_LOCK [__NR_fcntl] (
            Int,
            OneOf(&[F_GETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW]),
            Both(Fixed(32))
        ) Zero, IO;
        IOCTL_WINDOW [__NR_ioctl] (Int, OneOf(&[TIOCGWINSZ]), Out(Fixed(8))) Zero, SOCKET;
        IOCTL_UNREAD [__NR_ioctl] (Int, OneOf(&[FIONREAD]), Out(Fixed(4))) Zero, SOCKET;
        IOCTL_BLOCKING [__NR_ioctl] (Int, OneOf(&[FIONBIO]), In(Fixed(4))) Zero, SOCKET;
        IOCTL_GET_TERMINAL [__NR_ioctl] (Int, OneOf(&[TCGETS]), Out(TERMINAL)) Zero, SOCKET;
        IOCTL_SET_TERMINAL [__NR_ioctl] (Int, OneOf(&[TCSETS, TCSETSW, TCSETSF]), In(TERMINAL))
            Zero, SOCKET;
    }
    Files {
        OPEN [__NR_openat __NR_open] (Int, PathAt(Read), Int, Int) Descriptor, FILE;
        OPEN_TO_WRITE [__NR_openat __NR_open] (Int, PathAt(Write), Int, Int) Descriptor, FILE;
        STAT [__NR_stat __NR_chdir] (Path(Look), STATUS) Status(1), FILE;
        LSTAT [__NR_lstat] (Path(Look), STATUS) Status(1), FILE;
        FSTATAT [__NR_newfstatat] (Int, PathAt(Look), STATUS, Int) Status(2), FILE;
        ACCESS [__NR_access] (Path(Look), Int) Zero, FILE;
        FACCESSAT [__NR_faccessat] (Int, PathAt(Look), Int) Zero, FILE;
        FACCESSAT2 [__NR_faccessat2] (Int, PathAt(Look), Int, Int) Zero, FILE;
        READLINK [__NR_readlink] (Path(Look), Out(bytes(2)), Int) UpTo(2), FILE;
        READLINKAT [__NR_readlinkat] (Int, PathAt(Look), Out(bytes(3)), Int) UpTo(3), FILE;
        MKDIR [__NR_mkdir] (Path(Write), Int) Zero, FILE;
        MKDIRAT [__NR_mkdirat] (Int, PathAt(Write), Int) Zero, FILE;
        RMDIR [__NR_rmdir] (Path(Write)) Zero, FILE;
        UNLINK [__NR_unlink] (Path(Write)) Zero, FILE;
        UNLINKAT [__NR_unlinkat] (Int, PathAt(Write), Int) Zero, FILE;
        RENAME [__NR_rename] (Path(Write), Path(Write)) Zero, FILE;
        RENAMEAT [__NR_renameat] (Int, PathAt(Write), Int, PathAt(Write)) Zero, FILE;
        CHMOD [__NR_chmod] (Path(Write), Int) Zero, FILE;
        CHOWN [__NR_chown] (Path(Write), Int, Int) Zero, FILE;
        TRUNCATE [__NR_truncate] (Path(Write), Long) Zero, FILE;
        UTIMENSAT [__NR_utimensat] (Int, PathAt(Write), In(TWO_TIMES), Int) Zero, FILE;
        UTIMES [__NR_utimes] (Path(Write), In(TWO_TIMES)) Zero, FILE;
        FUTIMESAT [__NR_futimesat] (Int, PathAt(Write), In(TWO_TIMES)) Zero, FILE;
        GETCWD [__NR_getcwd] (Out(bytes(1)), Long) Folder, FILE;
        CHDIR [__NR_chdir] (Path(Look)) Zero, FILE;
        UMASK [__NR_umask] (Int) Number, NO_ERRORS;
    }
    Sockets {
        NEW_SOCKET [__NR_socket] (Int, Int, Int) Descriptor, SOCKET;
        SOCKETPAIR [__NR_socketpair] (Int, Int, Int, Out(Fixed(8))) Pair(3), SOCKET;
        BIND [__NR_bind] (Int, In(bytes(2)), Int) Zero, SOCKET;
        CONNECT [__NR_connect] (Int, In(bytes(2)), Int) Zero, SOCKET;
        LISTEN [__NR_listen] (Int, Int) Zero, SOCKET;
        ACCEPT [__NR_accept4 __NR_accept] (Int, ADDRESS, LENGTH, Int) Descriptor, SOCKET;
        GETSOCKNAME [__NR_getsockname] (Int, ADDRESS, LENGTH) Zero, SOCKET;
        GETPEERNAME [__NR_getpeername] (Int, ADDRESS, LENGTH) Zero, SOCKET;
        SEND [__NR_sendto __NR_sendmsg] (Int, In(bytes(2)), Long, Int, In(bytes(5)), Int)
            UpTo(2), SOCKET;
        RECEIVE [__NR_recvfrom __NR_recvmsg] (Int, Out(bytes(2)), Long, Int, ADDRESS, LENGTH)
            UpTo(2), SOCKET;
        SHUTDOWN [__NR_shutdown] (Int, Int) Zero, SOCKET;
        SETSOCKOPT [__NR_setsockopt] (Int, Int, Int, In(bytes(4)), Int) Zero, SOCKET;
        GETSOCKOPT [__NR_getsockopt] (Int, Int, Int, ADDRESS, LENGTH) Zero, SOCKET;
    }
    Polling {
        POLL [__NR_poll] (Both(Items(1, 8)), Int, Int) UpTo(1), IO;
        SELECT [__NR_select] (
            Int, Both(DescriptorSet), Both(DescriptorSet), Both(DescriptorSet), Both(TIME)
        ) Number, IO;
        EPOLL_CREATE [__NR_epoll_create1 __NR_epoll_create] (Int) Descriptor, IO;
        EPOLL_CTL [__NR_epoll_ctl] (Int, Int, Int, In(Fixed(12))) Zero, FILE;
        EPOLL_WAIT [__NR_epoll_pwait __NR_epoll_wait] (
            Int, Out(Items(2, 12)), Int, Int, In(SIGNALS), SIGNALS_SIZE
        ) UpTo(2), IO;
        TIMERFD_CREATE [__NR_timerfd_create] (Int, Int) Descriptor, IO;
        TIMERFD_SETTIME [__NR_timerfd_settime] (Int, Int, In(TWO_TIMES), Out(TWO_TIMES)) Zero, IO;
    }
    Clocks {
        CLOCK_GETTIME [__NR_clock_gettime __NR_gettimeofday] (Int, Out(TIME)) Time(1), BASIC;
        CLOCK_GETRES [__NR_clock_getres] (Int, Out(TIME)) Time(1), BASIC;
        SLEEP [__NR_clock_nanosleep __NR_nanosleep] (Int, Int, In(TIME), Both(TIME)) Zero, IO;
        GETRUSAGE [__NR_getrusage] (Int, Out(Fixed(144))) Zero, BASIC;
    }
    Process {
        GETPID [__NR_getpid] () Number, NO_ERRORS;
        GETPPID [__NR_getppid] () Number, NO_ERRORS;
        GETUID [__NR_getuid] () Offset, NO_ERRORS;
        GETEUID [__NR_geteuid] () Offset, NO_ERRORS;
        GETGID [__NR_getgid] () Offset, NO_ERRORS;
        GETEGID [__NR_getegid] () Offset, NO_ERRORS;
        SETUID [__NR_setuid] (Int) Zero, BASIC;
        SETGID [__NR_setgid] (Int) Zero, BASIC;
        SETGROUPS [__NR_setgroups] (Int, In(Items(0, 4))) Zero, BASIC;
        UNAME [__NR_uname] (Out(Fixed(390))) Names, BASIC;
        SYSINFO [__NR_sysinfo] (Out(Fixed(112))) Zero, BASIC;
        AFFINITY [__NR_sched_getaffinity] (OneOf(&[0]), Int, Out(bytes(1))) UpTo(1), BASIC;
        PRLIMIT [__NR_prlimit64 __NR_getrlimit __NR_setrlimit] (
            OneOf(&[0]), Int, In(Fixed(16)), Out(Fixed(16))
        ) Zero, BASIC;
        EXIT [__NR_exit_group] (Int) Zero, NO_ERRORS;
    }
    Signals {
        // The signal, `SIG_DFL`, `SIG_IGN` or 2 to catch it, flags and a mask. It answers likewise.
        SIGACTION [__NR_rt_sigaction] (Int, OneOf(&[0, 1, 2]), Int, Long) Number, BASIC;
        SIGPROCMASK [__NR_rt_sigprocmask] (Int, In(SIGNALS), Out(SIGNALS), SIGNALS_SIZE) Zero, BASIC;
        SIGPENDING [__NR_rt_sigpending] (Out(SIGNALS), SIGNALS_SIZE) Zero, BASIC;
        SIGSUSPEND [__NR_rt_sigsuspend] (In(SIGNALS), SIGNALS_SIZE) Zero, BASIC;
        SIGWAIT [__NR_rt_sigtimedwait] (In(SIGNALS), Unused, In(TIME), SIGNALS_SIZE) Number, BASIC;
        PAUSE [__NR_pause] () Zero, BASIC;
        SETITIMER [__NR_setitimer] (Int, In(TWO_TIMES), Out(TWO_TIMES)) Zero, BASIC;
        KILL [__NR_kill] (Int, Int) Zero, BASIC;
        RAISE [__NR_tkill] (OneOf(&[0]), Int) Zero, BASIC;
    }
    Runtime {
        // Starts a host thread, which starts `entry::NEW_THREAD`.
        SPAWN [] () Zero, BASIC;
        // Waits until a time on a clock, or if the second number is 0 for that long. A word from the
        // enclave ends the wait early, and always follows.
        NAP [] (OneOf(&[CLOCK_REALTIME, CLOCK_MONOTONIC]), Int, Long, Long) Zero, NO_ERRORS;
        // The TARGETINFO of SGX's quoting enclave.
        QUOTE_TARGET [] (Out(Fixed(512))) Zero, SOCKET;
        // Its quote of a report.
        QUOTE [] (In(Fixed(432)), Out(bytes(2)), Long) UpTo(2), SOCKET;
        // The current folder.
        WHERE [] (Out(bytes(1)), Long) Folder, FILE;
        // Tells the user of a path that `cleave.toml` does not list, and of the `Right` it needs.
        REFUSED [] (In(bytes(1)), Long, Int) Zero, NO_ERRORS;
        // The program's argument at a position.
        ARGUMENT [] (Long, Out(bytes(2)), Long) UpTo(2), IO;
        // The value of an environment variable.
        VARIABLE [] (In(bytes(1)), Long, Out(bytes(3)), Long) UpTo(3), IO;
        // Tells the user what is wrong with sealed data, and an `errno` that goes with that.
        EXPLAIN [] (In(bytes(1)), Long, Int) Zero, NO_ERRORS;
        // Makes a new connection to the witness of the enclave's store.
        DIAL_WITNESS [] () Zero, SOCKET;
        // These two carry its bytes.
        TELL_WITNESS [] (In(bytes(1)), Long) UpTo(1), SOCKET;
        HEAR_WITNESS [] (Out(bytes(1)), Long) UpTo(1), SOCKET;
    }
}
