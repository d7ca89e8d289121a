//! Explicit messages between the host and enclaves that are written by hand, in C.
//!
//! A build script makes each with `cleave cc --enclave=NAME`, and gives the object to the link.
//! Colored code cannot send messages. In a plain build each function fails with
//! [`Error::NOT_PARTITIONED`].

use std::ffi::{CStr, c_int};
use std::time::{Duration, Instant};

use crate::Error;
use crate::runtime::{self, Header, outcome};

const ANY: c_int = -1;
const FOREVER: i64 = -1;

/// The host, or an enclave that is written by hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Party(c_int);

/// Runs an enclave's `cleave_worker`. Dropping it makes that worker's `cleave_recv` fail, and waits
/// until it has ended.
#[derive(Debug)]
#[must_use = "a worker is removed when it is dropped"]
pub struct Worker(c_int);

/// What [`receive`] takes: a word or a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    /// Who sent it.
    pub sender: Party,
    /// The number that it was sent with.
    pub id: u32,
    /// 0 for a buffer.
    pub word: u64,
    /// Empty for a word.
    pub bytes: Vec<u8>,
}

impl Party {
    /// The host can send to itself too.
    pub const HOST: Self = Self(0);

    /// Finds the enclave with this name. The first call also runs its constructors.
    pub fn load(name: &CStr) -> Result<Self, Error> {
        // SAFETY: the name ends in a NUL.
        outcome(unsafe { runtime::cleave_load(name.as_ptr()) }).map(Self)
    }

    /// Starts a worker in this enclave.
    pub fn add_worker(self) -> Result<Worker, Error> {
        // SAFETY: the runtime checks the number.
        outcome(unsafe { runtime::cleave_add_worker(self.0) }).map(Worker)
    }

    /// Sends a word, and waits only while the channel is full. An `id` is below 2³¹.
    pub fn send(self, id: u32, word: u64) -> Result<(), Error> {
        // SAFETY: the runtime checks the numbers.
        outcome(unsafe { runtime::cleave_send(self.0, checked(id)?, word) }).map(drop)
    }

    /// Sends a copy of a buffer of any size.
    pub fn send_bytes(self, id: u32, bytes: &[u8]) -> Result<(), Error> {
        let (id, start) = (checked(id)?, bytes.as_ptr());
        // SAFETY: these are the bounds of a slice.
        outcome(unsafe { runtime::cleave_send_bytes(self.0, id, start, bytes.len()) }).map(drop)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // SAFETY: the runtime checks the number. It fails only for a worker that is already gone.
        unsafe { runtime::cleave_remove_worker(self.0) };
    }
}

/// Takes a message with this sender and id, where `None` means any. It fails with
/// [`Error::TIMED_OUT`] if there is a time `limit`, and none starts to come within it.
pub fn receive(
    from: Option<Party>,
    id: Option<u32>,
    limit: Option<Duration>,
) -> Result<Message, Error> {
    let (from, id) = (from.map_or(ANY, |it| it.0), id.map_or(Ok(ANY), checked)?);
    let start = limit.map(|limit| (Instant::now(), limit));
    let (mut header, mut bytes) = (Header::default(), Vec::new());
    loop {
        let left = start.map(|(start, limit)| limit.saturating_sub(start.elapsed()));
        let wait = left.and_then(|it| it.as_nanos().div_ceil(1000).try_into().ok());
        let (buffer, capacity, wait) = (bytes.as_mut_ptr(), bytes.len(), wait.unwrap_or(FOREVER));
        // SAFETY: the header has the layout of C's, and the buffer has that capacity.
        let status = unsafe { runtime::cleave_recv(from, id, &mut header, buffer, capacity, wait) };
        match outcome(status) {
            // The message is still there, unless another thread takes it first.
            Err(Error::TOO_LARGE) => bytes.resize(header.size, 0),
            Err(error) => return Err(error),
            Ok(_) => break,
        }
    }
    bytes.truncate(header.size);
    Ok(Message {
        sender: Party(header.sender),
        id: header.id.cast_unsigned(),
        word: header.word,
        bytes,
    })
}

fn checked(id: u32) -> Result<c_int, Error> {
    id.try_into().or(Err(Error::INVALID))
}
