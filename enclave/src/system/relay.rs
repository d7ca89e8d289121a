//! Has the fiber's host thread perform a call. Other fibers run until it answers.

use alloc::vec::Vec;
use core::ffi::CStr;

use cleave_boundary::calls::table::{
    CLOCK_GETTIME, DUP2, DUP3, EVENTFD, EXPLAIN, PIPE, PREAD, READ, RECEIVE, SENDFILE,
};
use cleave_boundary::calls::{Answer, Argument, Call, Group, NOT_ALLOWED, Numbers, Right};
use cleave_boundary::ring::{Message, Reader, Writer};
use cleave_boundary::{c_buffer, c_buffer_mut};
use linux_raw_sys::errno::{EACCES, EBADF, EINVAL, EIO, EXDEV};

use super::paths::{self, Path, Target};
use super::{CURRENT_FOLDER, Outcome, answers, at, from_register, inside, int, sealed};
use crate::executor::{block_until, current};
use crate::fiber::Fiber;
use crate::start::{config, platform};
use crate::{from_host, lock};

/// A fiber's ends of the rings for calls. All zeros is their first state.
pub struct Rings {
    calls: Writer,
    answers: Reader,
}

/// A call whose answer is still to be read.
#[must_use]
pub struct Pending {
    call: &'static Call,
    registers: Numbers,
    /// What the host was sent for each.
    numbers: Numbers,
    /// The bytes that each pointer has.
    room: Numbers,
}

/// Serves a call on a sealed file inside, and has the host perform any other.
///
/// # Safety
/// The pointers among `registers` are null, or have the sizes that the table gives them.
#[inline(never)]
pub unsafe fn relay(call: &'static Call, registers: Numbers) -> Outcome {
    let is = |other: &Call| call.row == other.row;
    let descriptors = match call.group {
        Group::Descriptors if is(&DUP2) || is(&DUP3) || is(&SENDFILE) => 2,
        Group::Descriptors if !is(&PIPE) && !is(&EVENTFD) => 1,
        _ => 0,
    };
    // The host can make `open` fail, and must not get what a careless program then writes to -1.
    if descriptors > 0 && int(registers[0]).cast_signed() < 0 {
        return Err(EBADF);
    }
    let is_inside = registers[..descriptors].iter().any(|&it| inside::has(it));
    // SAFETY: the caller's promise.
    unsafe {
        match is_inside {
            true if is(&SENDFILE) => Err(EINVAL),
            true => (inside::server()?.serve)(call, registers),
            false => relay_to_host(call, registers),
        }
    }
}

/// # Safety
/// As for [`relay`]. Its paths have been checked.
pub unsafe fn relay_to_host(call: &'static Call, registers: Numbers) -> Outcome {
    // A program that copies from the host into the store would otherwise commit each piece.
    let only_takes_in = [&READ, &PREAD, &RECEIVE, &CLOCK_GETTIME];
    if only_takes_in.iter().all(|it| it.row != call.row) {
        inside::commit_before_output();
    }
    // SAFETY: the caller's promise.
    let result = unsafe { relay_unchecked_paths(call, registers) }?;
    if let Answer::Descriptor = call.answer {
        paths::note_opened(result, Right::None);
    }
    Ok(result)
}

/// # Safety
/// As for [`relay`].
#[inline(never)]
pub unsafe fn relay_paths(call: &'static Call, mut registers: Numbers) -> Outcome {
    // No call has more than two paths.
    let mut buffers = [const { Path::new() }; 2];
    let mut buffers = buffers.iter_mut();
    let (mut granted, mut in_store) = (None, Vec::new());
    for (position, argument) in call.arguments.iter().enumerate() {
        let (folder, needed) = match *argument {
            Argument::Path(right) => (CURRENT_FOLDER, right),
            Argument::PathAt(right) => (int(registers[position - 1]) as usize, right),
            _ => continue,
        };
        // SAFETY: the caller's promise.
        let path =
            (registers[position] != 0).then(|| unsafe { CStr::from_ptr(at(registers[position])) });
        if inside::has(folder) && path.is_none_or(CStr::is_empty) {
            // SAFETY: the caller's promise.
            return unsafe { (inside::server()?.serve)(call, registers) };
        }
        if let (Some(buffer), Some(path)) = (buffers.next(), path) {
            match paths::check(folder, path, needed, buffer)? {
                Target::Host(checked, right) => {
                    registers[position] = checked.as_ptr().expose_provenance();
                    granted = Some(right);
                }
                Target::Sealed(sealed) => in_store.push(sealed),
            }
            if inside::has(folder) {
                registers[position - 1] = CURRENT_FOLDER;
            }
        }
    }
    if !in_store.is_empty() {
        granted.map_or(Ok(()), |_| Err(EXDEV))?;
        return sealed::cleave_store_serve_path(call, registers, &in_store);
    }
    // SAFETY: the caller's promise.
    let result = unsafe { relay_to_host(call, registers) }?;
    if let Answer::Descriptor = call.answer {
        paths::note_opened(result, granted.unwrap_or(Right::None));
    }
    Ok(result)
}

/// Tells the user something about sealed data, and how the C library words `errno`, unless that is 0.
/// Larger numbers, such as [`NOT_ALLOWED`], say that it is about something else.
pub fn explain(text: &str, errno: u32) {
    let start = text.as_ptr().expose_provenance();
    // SAFETY: the text has that size.
    let _ =
        unsafe { relay_unchecked_paths(&EXPLAIN, [start, text.len(), errno as usize, 0, 0, 0]) };
}

/// # Safety
/// As for [`relay`].
pub unsafe fn relay_unchecked_paths(call: &'static Call, registers: Numbers) -> Outcome {
    // A guest, or an image with a store, holds calls whether or not the host may perform them.
    if !config().system.can_call(call.row) {
        explain("", NOT_ALLOWED + int(call.row));
        return Err(EACCES);
    }
    // SAFETY: the caller's promise.
    unsafe { Pending::send(call, registers)?.finish() }
}

impl Pending {
    /// # Safety
    /// As for [`relay`].
    #[inline(never)]
    pub unsafe fn send(call: &'static Call, registers: Numbers) -> Outcome<Self> {
        let (mut numbers, mut room, mut nulls) = ([0; 6], [0; 6], 0);
        for (position, (argument, &register)) in call.arguments.iter().zip(&registers).enumerate() {
            numbers[position] = match argument {
                Argument::Int | Argument::OneOf(_) => int(register) as usize,
                Argument::Long => register,
                Argument::Path(_) | Argument::PathAt(_) if register != 0 => {
                    // SAFETY: the caller's promise.
                    unsafe { CStr::from_ptr(at(register)) }.count_bytes()
                }
                _ => {
                    nulls |= usize::from(register == 0) << position;
                    0
                }
            };
        }
        for (position, argument) in call.arguments.iter().enumerate() {
            let bytes = argument.room(position, &numbers).ok_or(EINVAL)?;
            room[position] = if registers[position] == 0 { 0 } else { bytes };
        }

        let [a, b, c, d, e, f] = numbers;
        let mut words = &[call.row | nulls << 16, a, b, c, d, e, f][..];
        for (position, argument) in call.arguments.iter().enumerate() {
            if argument.is_sent() {
                // SAFETY: the caller's promise.
                let bytes = unsafe { c_buffer(at(registers[position]), room[position]) };
                write(core::mem::take(&mut words), bytes);
            }
        }
        write(words, &[]);
        Ok(Self {
            call,
            registers,
            numbers,
            room,
        })
    }

    /// Returns whether the answer has come.
    pub fn await_answer_or(&self, is_woken: impl Fn() -> bool) -> bool {
        let fiber = current();
        release(fiber);
        let has_answer = || fiber.system.answers.has_frame(&fiber.relay.answers);
        block_until(fiber, &|| is_woken() || has_answer());
        has_answer()
    }

    /// Tells the host to stop waiting.
    pub fn interrupt(&self) {
        write(&[0], &[]);
    }

    /// # Safety
    /// As for [`relay`].
    #[inline(never)]
    pub unsafe fn finish(self) -> Outcome {
        let fiber = current();
        let (reader, ring) = (&fiber.system.answers, &fiber.relay.answers);
        let next_frame = || {
            release(fiber);
            while !from_host(reader.open(ring, |_| true)) {
                block_until(fiber, &|| reader.has_frame(ring));
            }
        };
        let word = lock::without(|| reader.word(ring, next_frame));
        let outcome = from_register(word);
        let mut returned: [&[u8]; 6] = [&[]; 6];
        for (position, argument) in self.call.arguments.iter().enumerate() {
            let size = argument.returned(self.room[position], outcome.ok());
            // SAFETY: the caller's promise; `size` is within the room.
            let bytes = unsafe { c_buffer_mut(at(self.registers[position]), size) };
            if size > 0 {
                lock::without(|| reader.bytes(ring, bytes, next_frame));
            }
            returned[position] = bytes;
        }
        match outcome {
            Ok(result) => answers::check(self.call.answer, result, &self.numbers, &returned),
            Err(_) if self.call.errors == 0 => answers::require(false),
            Err(errno) if self.call.errors.checked_shr(errno).unwrap_or(0) & 1 == 0 => {
                return Err(EIO);
            }
            Err(_) => {}
        }
        outcome
    }
}

fn write(words: &[usize], bytes: &[u8]) {
    let fiber = current();
    let (writer, ring) = (&fiber.system.calls, &fiber.relay.calls);
    lock::without(|| fiber.write(writer, ring, fiber.lane.bell, Message { words, bytes }));
}

fn release(fiber: &Fiber) {
    if fiber.system.answers.release(&fiber.relay.answers) {
        fiber.lane.bell.ring(platform());
    }
}
