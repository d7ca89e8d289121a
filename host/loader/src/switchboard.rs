//! Puts a node's switchboard into the channel of a cloud function.

use core::ptr::NonNull;

use cleave_boundary::PAGE;
use cleave_boundary::channel::Layout;
use cleave_boundary::switchboard::Slot;

use crate::linux::*;
use crate::syscall;

/// The node gives it to the function's host as standard input.
pub const HOSTS_FILE: usize = 0;

/// As standard output, a node may give all instances of a program one `memfd` that allows seals, and is
/// empty at first. They keep their loader and image in it, and write their output to standard error.
pub const HOSTS_LOADER_FILE: usize = 1;

/// The variable with the number of the function's slot.
pub const SLOT_VARIABLE: &str = "CLEAVE_SLOT";

/// Makes the channel's first page, which has its executor's bell, that of the function's slot.
///
/// # Safety
/// The channel is mapped at `channel`, and is not yet in use.
pub unsafe fn share_bell(channel: NonNull<u8>, layout: &Layout, file: usize) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { replace(channel, PAGE, file, layout.slot * size_of::<Slot>()) }
}

/// Maps the slots.
///
/// # Safety
/// Likewise, and all of it is.
pub unsafe fn share_slots(channel: NonNull<u8>, layout: &Layout, file: usize) -> Outcome {
    let size = layout.slots * size_of::<Slot>();
    // SAFETY: the caller's promise.
    unsafe { replace(channel.add(layout.switchboard_offset()), size, file, 0) }
}

unsafe fn replace(start: NonNull<u8>, size: usize, file: usize, offset: usize) -> Outcome {
    let (start, flags) = (start.as_ptr(), MAP_SHARED | MAP_FIXED);
    // SAFETY: the caller owns what is replaced.
    unsafe { syscall!(__NR_mmap, start, size, READ_WRITE, flags, file, offset) }
}
