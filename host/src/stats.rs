//! `CLEAVE_STATS`.

use core::ffi::CStr;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_loader::linux::*;
use cleave_loader::syscall;

use crate::fatal::{fail, warn};
use crate::pool;
use crate::program::SetAtStart;
use crate::text::{Reason, Text};

const LONGEST_PATH: usize = PATH_MAX as usize;

/// An absolute path, since the program may change its directory.
static FILE: SetAtStart<[u8; LONGEST_PATH]> = SetAtStart::new();

/// A count that one thread raises and any may read.
#[derive(Default)]
pub struct Counter(AtomicUsize);

impl Counter {
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn raise(&self) {
        self.0.store(self.0.load(Relaxed) + 1, Relaxed);
    }
}

/// What one lane has done.
#[derive(Default)]
pub struct Stats {
    /// Batches sent, and releases received.
    pub messages: Counter,
    /// Receives that followed a send.
    pub waits: Counter,
}

/// # Safety
/// As for [`SetAtStart::set`].
pub unsafe fn note_file(name: Option<&[u8]>) {
    let Some(name) = name else { return };
    let mut path = [0; LONGEST_PATH];
    let mut start = 0;
    if !name.starts_with(b"/") {
        // SAFETY: the buffer is writable. The result counts the zero, which becomes a slash.
        start = unsafe { syscall!(__NR_getcwd, path.as_mut_ptr(), path.len()) }.unwrap_or_else(
            |errno| {
                fail(format_args!(
                    "CLEAVE_STATS: no current directory ({}); give an absolute path",
                    Reason(errno)
                ))
            },
        );
        path[start - 1] = b'/';
    }
    if start + name.len() >= LONGEST_PATH {
        fail(format_args!(
            "CLEAVE_STATS: the path is over {} bytes; shorten it",
            LONGEST_PATH - 1
        ));
    }
    path[start..][..name.len()].copy_from_slice(name);
    // SAFETY: the caller's promise.
    unsafe { FILE.set(path) };
}

pub fn write_file() {
    let Some(path) = FILE
        .get()
        .and_then(|path| CStr::from_bytes_until_nul(path).ok())
    else {
        return;
    };
    let total = |counter: fn(&Stats) -> &Counter| -> usize {
        pool::all()
            .map(|activation| counter(&activation.stats).get())
            .sum()
    };
    let (messages, waits) = (total(|stats| &stats.messages), total(|stats| &stats.waits));
    let json = Text::<128>::of(format_args!(
        "{{\"messages\": {messages}, \"waits\": {waits}}}\n"
    ));
    let written = open(path, O_WRONLY | O_CREAT | O_TRUNC).and_then(|file| {
        let written = write_all(file, json.as_bytes());
        close(file);
        written
    });
    if let Err(errno) = written {
        let path = path.to_bytes().escape_ascii();
        warn(format_args!(
            "cannot write CLEAVE_STATS to {path}: {}",
            Reason(errno)
        ));
    }
}
