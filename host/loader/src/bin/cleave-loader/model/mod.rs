//! A model of an SGX processor and its driver, for tests. **It protects nothing.**
//!
//! It takes the place of `sgx/driver.rs` in a loader that is never installed. The same pages are loaded
//! by the same requests, and ENCLU, which this processor lacks, is trapped. It reads `CLEAVE_MODEL` in
//! the host's environment, for these words:
//!
//! | Word | The model |
//! | --- | --- |
//! | `sgx1` | cannot add pages to a running enclave, or tell it of a page fault |
//! | `interrupts` | makes an asynchronous exit every 5 to 70 µs |
//! | `false-exception` | enters the handler after one of those |
//! | `channel-inside` | says that the channel is where the enclave's heap is |
//! | `other-peer` | reports another measurement for each enclave |
//! | `other-processor` | has other keys |
//! | `updated-processor` | has a later security version |
//! | `persistent-memory` | takes any store's file for persistent memory |

mod building;
mod keys;
mod processor;

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_loader::linux::*;
use cleave_loader::seccomp::Allow;

pub use self::building::{ioctl, map_pages};
pub use self::processor::prepare_thread;

pub const ALSO_ALLOWED: &[Allow<'_>] = &[
    Allow(__NR_mprotect, &[]),
    Allow(__NR_rt_sigreturn, &[]),
    Allow(__NR_timer_settime, &[]),
];

const WORDS: [&str; 8] = [
    "sgx1",
    "interrupts",
    "false-exception",
    "channel-inside",
    "other-peer",
    "other-processor",
    "updated-processor",
    "persistent-memory",
];

/// A bit for each of those.
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

fn is_chosen(word: &str) -> bool {
    let position = WORDS.iter().position(|&known| known == word);
    CHOSEN.load(Relaxed) >> position.expect("it is listed") & 1 == 1
}

/// Ends the enclave where a real processor would refuse, or where it has broken a promise.
fn require(holds: bool) {
    if !holds {
        exit(cleave_boundary::platform::Stop::Internal as usize);
    }
}

pub fn open_device() -> Outcome {
    const ROOM: usize = 1 << 20;
    let host = crate::vdso::argument(1).unwrap_or_default();
    // SAFETY: the pages are new.
    let environment =
        unsafe { core::slice::from_raw_parts_mut(map(None, ROOM, None)?.as_ptr(), ROOM) };
    let mut path = [0; 64];
    let letters = [b"/proc/", host, b"/environ"].into_iter().flatten();
    path.iter_mut()
        .zip(letters)
        .for_each(|(to, from)| *to = *from);
    let file = open(
        core::ffi::CStr::from_bytes_until_nul(&path).unwrap_or_default(),
        O_RDONLY,
    )?;
    read_fully(file, environment)?;
    let mut variables = environment.split(|&byte| byte == 0);
    let chosen = variables.find_map(|it| it.strip_prefix(b"CLEAVE_MODEL="));
    for word in chosen
        .unwrap_or_default()
        .split(|&byte| byte == b',')
        .filter(|it| !it.is_empty())
    {
        let position = WORDS.iter().position(|known| known.as_bytes() == word);
        CHOSEN.fetch_or(1 << position.ok_or(Errno(errno::EINVAL as usize))?, Relaxed);
    }
    Ok(file)
}

/// Enclaves of up to 64 GiB on SGX1, as on the first processors, and all vector state.
pub fn abilities(subleaf: u32) -> [u32; 4] {
    match (subleaf, is_chosen("sgx1")) {
        (0, true) => [0b01, 0, 0, 36 << 8 | 31],
        (0, false) => [0b11, 1, 0, 56 << 8 | 31],
        _ => [0xb6, 0, 0x2e7, 0],
    }
}

pub fn direct_mapping(flags: u32) -> u32 {
    if is_chosen("persistent-memory") {
        MAP_SHARED
    } else {
        flags
    }
}

pub fn entry() -> Option<usize> {
    // The real one is found in the same way.
    crate::vdso::find("__vdso_clock_gettime")?;
    Some((processor::vdso as *const ()).addr())
}
