//! What an enclave asks to have its user told.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_boundary::calls::{ABOUT_ITSELF, NOT_ALLOWED, table};
use cleave_boundary::image::Config;

use super::store;
use crate::fatal::warn;

const MAX_WARNINGS: usize = 20;

/// `detail` is an `errno` that goes with a finding about sealed data, or says what else it is.
pub fn explain(config: &Config, finding: &[u8], detail: usize) {
    let is_log = detail == ABOUT_ITSELF as usize && config.is_debug != 0;
    if !is_log && !is_news(finding, detail) {
        return;
    }
    let color = config.color().escape_ascii();
    if let Some(call) = table::ALL.get(detail.wrapping_sub(NOT_ALLOWED as usize)) {
        let (number, group) = (call.numbers.first().unwrap_or(&0), call.group.name());
        warn(format_args!(
            "enclave \"{color}\" may not make system call {number}, which would show the host what \
             passes through it; to allow it, add \"{group}\" to enclave.{color}.allow in cleave.toml"
        ));
    } else if detail == ABOUT_ITSELF as usize {
        warn(format_args!(
            "enclave \"{color}\": {}",
            store::printable(finding)
        ));
    } else {
        store::explain(config, finding, detail);
    }
}

/// Whether to show a message. Programs tend to look at a file, and then to try it in several ways.
fn is_news(text: &[u8], detail: usize) -> bool {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    static LAST: AtomicUsize = AtomicUsize::new(0);
    let digest = (text.iter()).fold(1, |sum: usize, &byte| {
        sum.wrapping_mul(31) ^ usize::from(byte)
    }) ^ detail;
    LAST.swap(digest, Relaxed) != digest && COUNT.fetch_add(1, Relaxed) < MAX_WARNINGS
}

pub fn explain_refusal(config: &Config, path: &[u8], is_write: bool) {
    if is_news(path, is_write.into()) {
        let verb = if is_write { "write" } else { "read" };
        let color = config.color().escape_ascii();
        warn(format_args!(
            "enclave \"{color}\" may not {verb} \"{}\"; to allow it, add it to \
             enclave.{color}.{verb} in cleave.toml",
            path[..path.len().min(512)].escape_ascii()
        ));
    }
}
