//! Clocks, the program's arguments and environment, and its end.
//!
//! The pointers among each function's registers are as its call's manual page requires.

use core::cell::Cell;
use core::ffi::{CStr, c_char};
use core::ptr::{NonNull, null_mut};

use cleave_boundary::calls::Numbers;
use cleave_boundary::calls::table::{ARGUMENT, CLOCK_GETTIME, EXIT, SLEEP, VARIABLE};
use cleave_boundary::platform::Stop;
use linux_raw_sys::errno::EINTR;
use linux_raw_sys::general::{CLOCK_MONOTONIC, CLOCK_REALTIME, TIMER_ABSTIME};

use super::relay::{relay, relay_unchecked_paths};
use super::{Outcome, address_of, answers, at, int, paths};
use crate::{Local, heap, stop};

/// Linux's limit on one argument or variable.
const MAX_STRING: usize = 128 << 10;

type Time = [usize; 2];

static LATEST: Local<Cell<Time>> = Local(Cell::new([0; 2]));

/// The monotonic clock never goes back. Answers to different threads can overtake each other, so
/// one that does is no proof of a lie.
pub unsafe fn clock(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        relay(&CLOCK_GETTIME, registers)?;
        if let (CLOCK_MONOTONIC, Some(time)) =
            (int(registers[0]), at::<Time>(registers[1]).as_mut())
        {
            *time = LATEST.get().max(*time);
            LATEST.set(*time);
        }
    }
    Ok(0)
}

pub unsafe fn time_of_day(time: usize) -> Outcome {
    // SAFETY: the caller's promise; a `timeval` is as long as a `timespec`.
    unsafe {
        if let Some(time) = at::<Time>(time).as_mut() {
            clock([CLOCK_REALTIME as usize, address_of(time), 0, 0, 0, 0])?;
            time[1] /= 1000;
        }
    }
    Ok(0)
}

pub unsafe fn sleep(mut registers: Numbers) -> Outcome {
    let (wanted, mut left) = (at::<Time>(registers[3]), [0; 2]);
    registers[3] = address_of(&mut left);
    // SAFETY: the caller's promise.
    unsafe {
        let outcome = relay(&SLEEP, registers);
        if outcome == Err(EINTR) && !wanted.is_null() && int(registers[1]) & TIMER_ABSTIME == 0 {
            answers::require(left[1] < 1_000_000_000);
            *wanted = left.min(*at(registers[2]));
        }
        outcome
    }
}

pub fn exit(registers: Numbers) -> Outcome {
    super::inside::finish();
    // SAFETY: it has no pointer.
    let _ = unsafe { relay_unchecked_paths(&EXIT, registers) };
    stop(Stop::IllegalAnswer)
}

/// A list of C strings on the heap, which ends with a null pointer.
struct Strings {
    list: *mut *mut u8,
    count: usize,
}

impl Strings {
    fn new() -> Self {
        let list = resize(null_mut(), size_of::<usize>()).cast();
        Self { list, count: 0 }
    }

    /// Adds `prefix` and what `fill` puts after it, unless that fails.
    fn add(&mut self, prefix: &[&[u8]], fill: impl Fn(usize) -> Outcome) -> bool {
        let skipped: usize = prefix.iter().map(|part| part.len()).sum();
        let text = resize(null_mut(), skipped + MAX_STRING);
        // SAFETY: the block has room for the prefix and a string, and the list is made longer.
        unsafe {
            let Ok(length) = fill(text.add(skipped).expose_provenance()) else {
                heap::free(text);
                return false;
            };
            for (index, &byte) in prefix.iter().copied().flatten().enumerate() {
                text.add(index).write(byte);
            }
            self.count += 1;
            self.list = resize(self.list.cast(), (self.count + 1) * size_of::<usize>()).cast();
            let text = resize(text, skipped + length + 1);
            self.list.add(self.count - 1).write(text);
        }
        true
    }
}

/// New bytes are zero, which ends both strings and lists.
fn resize(block: *mut u8, size: usize) -> *mut u8 {
    // SAFETY: callers pass null, or the last result for that block.
    let resized = NonNull::new(unsafe { heap::realloc(block, size) });
    resized.unwrap_or_else(|| stop(Stop::NoThread)).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_arguments(count: &mut usize) -> *mut *mut c_char {
    let mut strings = Strings::new();
    // SAFETY: `add` passes room for a string.
    let fetch =
        |index, to| unsafe { relay_unchecked_paths(&ARGUMENT, [index, to, MAX_STRING, 0, 0, 0]) };
    while let index = strings.count
        && strings.add(&[], |to| fetch(index, to))
    {}
    *count = strings.count;
    strings.list.cast()
}

/// Only the variables that `cleave.toml` lists.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_environment() -> *mut *mut c_char {
    let mut strings = Strings::new();
    for name in paths::listed(b'e').map(CStr::to_bytes) {
        let (start, size) = (name.as_ptr().expose_provenance(), name.len());
        // SAFETY: `add` passes room for a string.
        strings.add(&[name, b"="], |to| unsafe {
            relay_unchecked_paths(&VARIABLE, [start, size, to, MAX_STRING, 0, 0])
        });
    }
    strings.list.cast()
}
