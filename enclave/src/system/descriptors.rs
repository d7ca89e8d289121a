//! Opening, reading and writing. `/dev/urandom` is served inside.

use core::ffi::CStr;

use cleave_boundary::calls::table::*;
use cleave_boundary::calls::{Argument, Call, MAX_BUFFER, Numbers, Right};
use cleave_boundary::{c_buffer, c_buffer_mut};
use linux_raw_sys::errno::{EINVAL, ENOTTY};
use linux_raw_sys::general::*;

use super::memory::Scratch;
use super::relay::{relay, relay_paths};
use super::{Outcome, address_of, answers, at, int, paths, polling};
use crate::start;

/// The descriptor of the random devices. The host can give none so high.
pub const RANDOM: u32 = 1 << 30;

/// # Safety
/// Here and below, the pointers among the registers are as the call's manual page requires.
pub unsafe fn open(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    let path = unsafe { CStr::from_ptr(at(registers[1])) };
    let writes = int(registers[2]) & (O_ACCMODE | O_CREAT | O_TRUNC) != 0;
    if path == c"/dev/urandom" || path == c"/dev/random" {
        return Ok(RANDOM as usize);
    }
    // SAFETY: the caller's promise.
    unsafe { relay_paths(if writes { &OPEN_TO_WRITE } else { &OPEN }, registers) }
}

pub fn close(descriptor: usize) -> Outcome {
    if int(descriptor) == RANDOM {
        return Ok(0);
    }
    // First, since another thread may be given the number before this call has its answer.
    let descriptor = int(descriptor) as usize;
    answers::set_open(descriptor, false);
    paths::note_opened(descriptor, Right::None);
    polling::forget(int(descriptor));
    // SAFETY: it takes no pointer.
    unsafe { relay(&CLOSE, [descriptor, 0, 0, 0, 0, 0]) }
}

/// Cuts the count of a read or write down to what Linux would transfer.
pub fn one_transfer(mut registers: Numbers) -> Numbers {
    registers[2] = registers[2].min(MAX_BUFFER);
    registers
}

pub unsafe fn read(call: &'static Call, registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        match int(registers[0]) {
            RANDOM => read_random(registers[1], registers[2]),
            _ => relay(call, one_transfer(registers)),
        }
    }
}

pub unsafe fn read_random(start: usize, size: usize) -> Outcome {
    // SAFETY: the caller's promise.
    start::fill_random(unsafe { c_buffer_mut(at(start), size) });
    Ok(size)
}

pub unsafe fn status(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise; all zeros is a `stat`.
    unsafe {
        if int(registers[0]) != RANDOM {
            return relay(&FSTAT, registers);
        }
        let status = at::<stat>(registers[1]);
        status.write_bytes(0, 1);
        (*status).st_mode = S_IFCHR | 0o666;
    }
    Ok(0)
}

/// The pieces of a vector of buffers, cut down to one transfer.
unsafe fn pieces(vector: usize, count: usize) -> Outcome<impl Iterator<Item = [usize; 2]> + Clone> {
    if int(count) > UIO_MAXIOV {
        return Err(EINVAL);
    }
    // SAFETY: an `iovec` is two words, and the caller has passed that many.
    let piece = move |index| unsafe { at::<[usize; 2]>(vector).add(index).read() };
    let cut = |left: &mut usize, [start, size]: [usize; 2]| {
        let size = size.min(*left);
        *left -= size;
        Some([start, size])
    };
    Ok((0..int(count) as usize).map(piece).scan(MAX_BUFFER, cut))
}

/// Makes a call with a vector of buffers into `write`, which takes one.
pub unsafe fn gather(mut registers: Numbers, write: impl Fn(Numbers) -> Outcome) -> Outcome {
    // SAFETY: the caller's promise.
    let pieces = unsafe { pieces(registers[1], registers[2]) }?;
    let mut joined = Scratch::new(pieces.clone().map(|[_, size]| size).sum())?;
    let mut rest = &mut *joined;
    for [start, size] in pieces {
        let next;
        (next, rest) = rest.split_at_mut(size);
        // SAFETY: the caller's promise.
        next.copy_from_slice(unsafe { c_buffer(at(start), size) });
    }
    (registers[1], registers[2]) = (address_of(&mut *joined), joined.len());
    write(registers)
}

/// Likewise for reading.
pub unsafe fn scatter(mut registers: Numbers, read: impl Fn(Numbers) -> Outcome) -> Outcome {
    // SAFETY: the caller's promise.
    let pieces = unsafe { pieces(registers[1], registers[2]) }?;
    let mut joined = Scratch::new(pieces.clone().map(|[_, size]| size).sum())?;
    (registers[1], registers[2]) = (address_of(&mut *joined), joined.len());
    let filled = read(registers)?;
    let mut rest = &joined[..filled];
    for [start, size] in pieces {
        let next;
        (next, rest) = rest.split_at(size.min(rest.len()));
        // SAFETY: the caller's promise.
        unsafe { c_buffer_mut(at(start), next.len()) }.copy_from_slice(next);
    }
    Ok(filled)
}

fn row_for(command: usize, rows: &[&'static Call]) -> Option<&'static Call> {
    let takes = |call: &&Call| matches!(call.arguments[1], Argument::OneOf(all) if all.contains(&int(command)));
    rows.iter().copied().find(takes)
}

pub unsafe fn fcntl(mut registers: Numbers) -> Outcome {
    let plain = row_for(registers[1], &[&FCNTL_GET, &FCNTL_SET]);
    if plain.is_some() && int(registers[0]) == RANDOM {
        return Ok(0);
    }
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(call) = plain.or(row_for(registers[1], &[&FCNTL_DUP])) {
            return relay(call, registers);
        }
        row_for(registers[1], &[&FCNTL_LOCK]).ok_or(EINVAL)?;
        // Only the type, origin, start and length mean anything. The rest may be stale.
        let given = at::<[usize; 4]>(registers[2]);
        let [kind, start, length, _] = *given;
        let mut lock = [int(kind) as usize, start, length, 0];
        registers[2] = address_of(&mut lock);
        relay(&FCNTL_LOCK, registers)?;
        if matches!(int(registers[1]), F_GETLK | F_OFD_GETLK) {
            *given = lock;
        }
    }
    Ok(0)
}

pub unsafe fn ioctl(registers: Numbers) -> Outcome {
    let rows = [
        &IOCTL_WINDOW,
        &IOCTL_UNREAD,
        &IOCTL_BLOCKING,
        &IOCTL_GET_TERMINAL,
        &IOCTL_SET_TERMINAL,
    ];
    // SAFETY: the caller's promise.
    unsafe { relay(row_for(registers[1], &rows).ok_or(ENOTTY)?, registers) }
}
