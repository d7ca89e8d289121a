//! The system calls on files in the sealed store. The host hears of none of them.
//!
//! The pointers among each function's registers are as its call's manual page requires.

mod by_descriptor;
mod by_path;
mod locks;
mod table;

use cleave_boundary::calls::Call;
use cleave_store::{Handle, Store};
use linux_raw_sys::general::{UTIME_NOW, UTIME_OMIT, stat};

pub use self::by_path::cleave_store_serve_path;
pub use self::table::is_open;
use super::inside::{SERVER, Server};
use super::{Outcome, at};

/// No device has this number.
const DEVICE: u64 = 0xc1ea_0000;

const SECOND: u64 = 1_000_000_000;

pub fn install() {
    // If the optimiser knew of this one value, it would call these from every image.
    SERVER.set(core::hint::black_box(Some(&Server {
        serve: by_descriptor::serve,
        folder: by_descriptor::path_of_folder,
        commit: crate::storage::commit,
        finish: crate::storage::finish,
    })));
}

fn is_one_of(call: &Call, others: &[&Call]) -> bool {
    others.iter().any(|it| it.row == call.row)
}

unsafe fn fill_status(store: &mut Store, handle: Handle, to: usize) -> Outcome {
    let status = store.status(handle)?;
    // SAFETY: the caller's promise; all zeros is a `stat`.
    let to = unsafe {
        at::<stat>(to).write_bytes(0, 1);
        &mut *at::<stat>(to)
    };
    (to.st_dev, to.st_ino, to.st_mode) = (DEVICE, handle.number.into(), status.mode);
    (to.st_nlink, to.st_size) = ((status.is_orphan == 0).into(), status.size.cast_signed());
    (to.st_blksize, to.st_blocks) = (4096, status.size.div_ceil(512).cast_signed());
    let time = (status.modified / SECOND, status.modified % SECOND);
    (to.st_atime, to.st_atime_nsec) = time;
    (to.st_mtime, to.st_mtime_nsec) = time;
    (to.st_ctime, to.st_ctime_nsec) = time;
    Ok(0)
}

/// `times` is null, or has the times of access and of change, whose fractions are in `unit` nanoseconds.
unsafe fn set_time(store: &mut Store, handle: Handle, times: usize, unit: u64) -> Outcome {
    let next = store.status(handle)?.modified.saturating_add(1);
    // SAFETY: the caller's promise.
    let time = match unsafe { at::<[u64; 4]>(times).as_ref() } {
        Some(&[.., fraction]) if fraction == UTIME_OMIT.into() => None,
        Some(&[.., seconds, fraction]) if fraction != UTIME_NOW.into() => Some(
            seconds
                .saturating_mul(SECOND)
                .saturating_add(fraction.saturating_mul(unit)),
        ),
        _ => Some(next),
    };
    store.describe(handle, None, time).and(Ok(0))
}
