//! A secret chooses an address in the host's memory.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<usize, Vault> = Secret::new(1234);
static COUNTS: [AtomicU32; 16] = [const { AtomicU32::new(0) }; 16];

fn main() {
    COUNTS[*PIN % 16].fetch_add(1, Relaxed); // error
}
