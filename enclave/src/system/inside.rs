//! Which descriptors are those of sealed files. An image that never opens its store has only this much.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cleave_boundary::calls::{Call, Numbers};
use linux_raw_sys::errno::EBADF;

use super::{Outcome, int};
use crate::Local;

/// The first number of a sealed file. The host can give none so high.
pub const FIRST: u32 = super::descriptors::RANDOM + 1;

pub struct Server {
    /// As for [`super::relay`].
    pub serve: unsafe fn(&'static Call, Numbers) -> Outcome,
    /// The path of an open folder.
    pub folder: fn(u32) -> Outcome<Vec<u8>>,
    /// Its argument is whether it may wait, and talk to the host.
    pub commit: fn(bool),
    pub finish: fn(),
}

pub static SERVER: Local<Cell<Option<&Server>>> = Local(Cell::new(None));

/// Lower numbers that `dup2` has given to sealed files.
pub static BORROWED: Local<RefCell<Vec<u32>>> = Local(RefCell::new(Vec::new()));

/// It holds of a sealed file's number after that is closed too, so that a late write is not relayed.
pub fn has(descriptor: usize) -> bool {
    let descriptor = int(descriptor);
    (FIRST..1 << 31).contains(&descriptor) || BORROWED.borrow().contains(&descriptor)
}

pub fn server() -> Outcome<&'static Server> {
    SERVER.get().ok_or(EBADF)
}

/// Whether the store has changes that would end with this process.
pub static HAS_UNCOMMITTED: AtomicBool = AtomicBool::new(false);

/// As on a plain file system, a write outlasts a kill once anyone outside can know that it was made.
#[inline(always)]
pub fn commit_before_output() {
    if HAS_UNCOMMITTED.load(Relaxed) {
        commit(true);
    }
}

/// The same before an executor sleeps or stops, unless the store is in use.
#[inline(always)]
pub fn commit_before_rest() {
    if HAS_UNCOMMITTED.load(Relaxed) {
        commit(false);
    }
}

#[cold]
fn commit(may_wait: bool) {
    if let Ok(server) = crate::lock::holding(server) {
        (server.commit)(may_wait);
    }
}

/// Makes the store's changes durable, as the program ends.
#[unsafe(export_name = "cleave_enclave_finish_store")]
pub extern "C" fn finish() {
    if let Ok(server) = crate::lock::holding(server) {
        (server.finish)();
    }
}
