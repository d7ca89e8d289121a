//! System calls that the host performs for an enclave. [`table`] describes each, and both sides
//! read and write their messages by it.
//!
//! ```text
//! call:    row | nulls << 16, six numbers, then each buffer that goes out of the enclave
//! answer:  the result, then each buffer that comes back
//! ```
//!
//! No pointer crosses. In place of a path's is its length, and in place of a buffer's is zero.

pub mod table;

use linux_raw_sys::errno::*;

/// The arguments of a call, as registers hold them.
pub type Numbers = [usize; 6];

/// The most bytes in one buffer. It is Linux's own limit on a transfer.
pub const MAX_BUFFER: usize = 0x7fff_f000;

/// The most bytes in a path, with its null byte.
pub const MAX_PATH: usize = 4096;

/// In place of the `errno` of an explanation: it is about the enclave itself, not its sealed data.
pub const ABOUT_ITSELF: u32 = 1 << 15;

/// The same, added to a row of the table: the enclave's code has made that call, and may not.
pub const NOT_ALLOWED: u32 = 1 << 16;

/// The most words in a guest's piece of single values. With its record, it fits one cache line.
pub const MAX_SCALAR_WORDS: usize = 6;

/// Entries that belong to the runtime. Only images with threads have them.
pub mod entry {
    use crate::record::MAX_SITE;

    /// Runs a thread that the enclave has asked for.
    pub const NEW_THREAD: u32 = MAX_SITE;
    /// The host's thread is ending.
    pub const END_THREAD: u32 = MAX_SITE - 1;
    /// Runs the enclave's handler of a signal.
    pub const SIGNAL: u32 = MAX_SITE - 2;
    /// Flushes the enclave's streams.
    pub const FLUSH: u32 = MAX_SITE - 3;
    /// Runs a whole program, or the constructors of an enclave that is written by hand.
    pub const MAIN: u32 = MAX_SITE - 4;
    /// Runs a worker of an enclave that is written by hand.
    pub const WORKER: u32 = MAX_SITE - 5;
    /// The site of the thread's number, which follows each start, and of these entries' argument.
    pub const SITE: u32 = MAX_SITE;
}

/// One row of the table.
pub struct Call {
    /// Its position there.
    pub row: usize,
    /// The system calls of the C library that need it. The host performs the first. A row without
    /// any is the runtime's own.
    pub numbers: &'static [u32],
    /// The name under which `cleave.toml` allows it.
    pub group: Group,
    /// What it takes.
    pub arguments: &'static [Argument],
    /// What the host may answer, if not an error.
    pub answer: Answer,
    /// The errors that the host may answer, a bit for each. Any other becomes `EIO`.
    pub errors: u128,
}

/// A kind of I/O.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "docs/system.md lists their calls")]
pub enum Group {
    Descriptors,
    Files,
    Sockets,
    Polling,
    Clocks,
    Process,
    Signals,
    Runtime,
}

/// What a call does with one register.
#[derive(Clone, Copy)]
pub enum Argument {
    /// Nothing. The host passes zero.
    Unused,
    /// A number of 32 bits. The rest of the register is stale, and stays inside.
    Int,
    /// A number of 64 bits.
    Long,
    /// An `Int` that must be one of these, since others would change what the call takes.
    OneOf(&'static [u32]),
    /// A path.
    Path(Right),
    /// A path from the folder in the argument before it.
    PathAt(Right),
    /// A buffer that the host reads.
    In(Size),
    /// A buffer that the host fills, if the call succeeds.
    Out(Size),
    /// A buffer that goes both ways, whatever the result.
    Both(Size),
}

/// What an enclave may do with a path. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Right {
    /// Nothing.
    None,
    /// Ask about it. That is allowed for the folders that lead to a listed path.
    Look,
    /// Open it to read.
    Read,
    /// Create, change or remove it.
    Write,
}

/// The size of a buffer.
#[derive(Clone, Copy)]
pub enum Size {
    /// So many bytes.
    Fixed(u16),
    /// As many items as the first field's argument says, of the second field's bytes each.
    Items(u8, u8),
    /// A bit for each descriptor below the first argument, in whole words.
    DescriptorSet,
}

/// The results that are legal. Fields are positions of arguments.
#[derive(Clone, Copy)]
pub enum Answer {
    /// Zero.
    Zero,
    /// Any `int` that is not negative.
    Number,
    /// Any `long` that is not negative.
    Offset,
    /// No more than that argument.
    UpTo(u8),
    /// The same as that argument.
    Same(u8),
    /// A descriptor that the enclave does not have.
    Descriptor,
    /// Zero, and two such descriptors.
    Pair(u8),
    /// Zero, and a time whose nanoseconds are below a second.
    Time(u8),
    /// Zero, and a `struct stat` without negative sizes.
    Status(u8),
    /// Whole directory entries.
    Entries,
    /// The length of an absolute path, which ends in a null byte.
    Folder,
    /// Zero, and six strings of a `struct utsname`.
    Names,
}

impl Size {
    /// Its bytes, unless they are more than [`MAX_BUFFER`].
    pub fn bytes(self, numbers: &Numbers) -> Option<usize> {
        let bytes = match self {
            Self::Fixed(bytes) => bytes.into(),
            Self::Items(count, each) => numbers[usize::from(count)].checked_mul(each.into())?,
            Self::DescriptorSet => numbers[0].div_ceil(64) * 8,
        };
        (bytes <= MAX_BUFFER).then_some(bytes)
    }
}

impl Argument {
    /// The bytes that the host needs for it, unless it is not valid.
    pub fn room(self, position: usize, numbers: &Numbers) -> Option<usize> {
        let number = numbers[position];
        match self {
            Self::Unused | Self::Int | Self::Long => Some(0),
            Self::OneOf(all) => all.iter().any(|&it| it as usize == number).then_some(0),
            Self::Path(_) | Self::PathAt(_) => (number < MAX_PATH).then_some(number),
            Self::In(size) | Self::Out(size) | Self::Both(size) => size.bytes(numbers),
        }
    }

    /// Whether its bytes go to the host.
    pub fn is_sent(self) -> bool {
        matches!(
            self,
            Self::Path(_) | Self::PathAt(_) | Self::In(_) | Self::Both(_)
        )
    }

    /// How many of its `room` bytes come back with a result, which is `None` for an error.
    pub fn returned(self, room: usize, result: Option<usize>) -> usize {
        match (self, result) {
            (Self::Out(Size::Items(_, each)), Some(count)) => {
                count.saturating_mul(each.into()).min(room)
            }
            (Self::Out(_), Some(_)) | (Self::Both(_), _) => room,
            _ => 0,
        }
    }
}

const fn errors(list: &[u32]) -> u128 {
    match list {
        [] => 0,
        [first, rest @ ..] => 1 << *first | errors(rest),
    }
}

const NO_ERRORS: u128 = 0;

const BASIC: u128 = errors(&[EPERM, EINTR, EINVAL, ENOMEM, EACCES, EAGAIN, EFAULT, ESRCH]);

#[rustfmt::skip]
const IO: u128 = BASIC | errors(&[
    EBADF, EIO, EISDIR, ENOTDIR, ENOSPC, EDQUOT, EFBIG, EPIPE, ESPIPE, ENXIO, ENODEV, ENOTTY, EMFILE,
    ENFILE, EOVERFLOW, EROFS, EBUSY, ENOLCK, EDEADLK, ETXTBSY, EOPNOTSUPP, ENOENT, EEXIST, ESTALE,
]);

const FILE: u128 = IO | errors(&[ELOOP, ENAMETOOLONG, ENOTEMPTY, EXDEV, EMLINK, ERANGE]);

#[rustfmt::skip]
const SOCKET: u128 = FILE | errors(&[
    ENOTSOCK, EDESTADDRREQ, EMSGSIZE, EPROTO, EPROTOTYPE, ENOPROTOOPT, EPROTONOSUPPORT,
    ESOCKTNOSUPPORT, EAFNOSUPPORT, EADDRINUSE, EADDRNOTAVAIL, ENETDOWN, ENETUNREACH, ENETRESET,
    ECONNABORTED, ECONNRESET, ENOBUFS, EISCONN, ENOTCONN, ETIMEDOUT, ECONNREFUSED, EHOSTDOWN,
    EHOSTUNREACH, EALREADY, EINPROGRESS,
]);

impl Group {
    /// As `cleave.toml` spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Descriptors => "descriptors",
            Self::Files => "files",
            Self::Sockets => "sockets",
            Self::Polling => "polling",
            Self::Clocks => "clocks",
            Self::Process => "process",
            Self::Signals => "signals",
            Self::Runtime => "runtime",
        }
    }
}
