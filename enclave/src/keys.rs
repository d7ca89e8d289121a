//! The streams between enclaves, which cross memory that the host can read and write.
//!
//! Two enclaves share one key. The nonce holds the sender, the lane and a counter, so a message
//! opens in one place only.

use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::platform::{LinkKey, Stop};
use cleave_sealing::{Forged, Key, Progress, Stream};
use spin::once::Once;

use crate::lock::Relax;
use crate::start::{config, platform};
use crate::{sgx, stop};

/// No stream has this name, since no enclave has this index.
pub const NO_STREAM: u32 = u32::MAX;

static KEYS: [Once<Key, Relax>; MAX_ENCLAVES] = [const { Once::new() }; MAX_ENCLAVES];

/// This enclave's end of the stream that `sender`, which is it or `peer`, writes in a lane.
#[inline]
pub fn stream(peer: usize, sender: usize, lane: usize, progress: &Progress) -> Stream<'_> {
    Stream {
        key: KEYS[peer].get().unwrap_or_else(|| fetch(peer)),
        name: (sender << 16 | lane)
            .try_into()
            .unwrap_or_else(|_| stop(Stop::Internal)),
        progress,
    }
}

#[cold]
fn fetch(peer: usize) -> &'static Key {
    if !config().is_linked_to(peer) {
        stop(Stop::BrokenProtocol);
    }
    KEYS[peer].call_once(|| {
        let mut key = LinkKey::default();
        if sgx::is_active() {
            key = sgx::links::key(peer);
        } else {
            (platform().link_key)(peer, &mut key);
        }
        Key::new(&key)
    })
}

#[inline]
pub fn authentic<T>(opened: Result<T, Forged>) -> T {
    opened.unwrap_or_else(|Forged| stop(Stop::BrokenLink))
}
