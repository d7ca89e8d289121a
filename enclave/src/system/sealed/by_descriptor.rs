//! The calls on a sealed file that is open.

use alloc::vec::Vec;

use cleave_boundary::calls::table::*;
use cleave_boundary::calls::{Call, Numbers};
use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_store::Entry;
use linux_raw_sys::errno::*;
use linux_raw_sys::general::*;

use super::table::{self, Open};
use super::{fill_status, is_one_of, locks, set_time};
use crate::lock;
use crate::storage::{Turn, in_turn};
use crate::system::inside::{self, BORROWED, FIRST};
use crate::system::relay::relay_to_host;
use crate::system::{Outcome, at, int};

/// The position of a folder's first name. Before it are `.` and `..`.
const FIRST_NAME: u64 = 2;

pub fn path_of_folder(descriptor: u32) -> Outcome<Vec<u8>> {
    in_turn(|turn| {
        let open = table::get(descriptor)?;
        let path = open.path.clone().ok_or(ENOTDIR)?;
        let is_still_there = turn.with_store(|store| store.find(&path))? == open.handle;
        is_still_there.then_some(path).ok_or(ESTALE)
    })
}

pub unsafe fn serve(call: &'static Call, registers: Numbers) -> Outcome {
    let [descriptor, second, ..] = registers.map(int);
    if call.row == FLOCK.row {
        locks::flock(descriptor, second)
    } else if call.row == FCNTL_LOCK.row {
        // SAFETY: the caller's promise.
        locks::fcntl(descriptor, second, unsafe { &mut *at(registers[2]) })
    } else if is_one_of(call, &[&DUP2, &DUP3]) {
        duplicate_to(call, registers)
    } else if call.row == CLOSE.row {
        let closed = in_turn(|turn| close(turn, descriptor));
        if give_back(descriptor) {
            // SAFETY: it has no pointer.
            unsafe { relay_to_host(call, registers) }?;
        }
        closed
    } else {
        // SAFETY: the caller's promise.
        in_turn(|turn| unsafe { use_file(turn, call, registers) })
    }
}

unsafe fn use_file(turn: &mut Turn, call: &Call, registers: Numbers) -> Outcome {
    let is = |other: &Call| call.row == other.row;
    let [descriptor, second, third, fourth, ..] = registers;
    let open = table::get(int(descriptor))?;
    let offset = |register: usize| {
        i64::try_from(register)
            .map(i64::cast_unsigned)
            .or(Err(EINVAL))
    };
    let (handle, access) = (open.handle, open.flags.get() & O_ACCMODE);
    // SAFETY: the caller's promise.
    unsafe {
        if is(&READ) || is(&PREAD) {
            (access != O_WRONLY).then_some(()).ok_or(EBADF)?;
            let from = if is(&READ) {
                open.offset.get()
            } else {
                offset(fourth)?
            };
            let size =
                turn.with_store(|store| store.read(handle, from, c_buffer_mut(at(second), third)))?;
            if is(&READ) {
                open.offset.set(from + size as u64);
            }
            Ok(size)
        } else if is(&WRITE) || is(&PWRITE) {
            let from = is(&PWRITE).then(|| offset(fourth)).transpose()?;
            write(turn, &open, from, c_buffer(at(second), third))
        } else if is(&LSEEK) {
            open.offset.set(position(
                turn,
                &open,
                second.cast_signed() as i64,
                int(third),
            )?);
            open.offset.get().try_into().or(Err(EOVERFLOW))
        } else if is(&FSTAT) {
            turn.with_store(|store| fill_status(store, handle, second))
        } else if is(&FSYNC) || is(&FDATASYNC) {
            turn.sync().and(Ok(0))
        } else if is(&FTRUNCATE) {
            (access != O_RDONLY).then_some(()).ok_or(EINVAL)?;
            open.has_changed.set(true);
            turn.with_store(|store| store.resize(handle, offset(second)?))
                .and(Ok(0))
        } else if is(&FALLOCATE) {
            (access != O_RDONLY).then_some(()).ok_or(EBADF)?;
            (int(second) == 0).then_some(()).ok_or(EOPNOTSUPP)?;
            let end = offset(third)? + offset(fourth)?;
            open.has_changed.set(true);
            turn.with_store(|store| {
                store
                    .status(handle)
                    .and_then(|it| store.resize(handle, it.size.max(end)))
            })
            .and(Ok(0))
        } else if is(&FCHMOD) {
            open.has_changed.set(true);
            turn.with_store(|store| store.describe(handle, Some(int(second)), None))
                .and(Ok(0))
        } else if is(&UTIMENSAT) {
            open.has_changed.set(true);
            turn.with_store(|store| set_time(store, handle, third, 1))
        } else if is(&FSTATAT) {
            turn.with_store(|store| fill_status(store, handle, third))
        } else if is(&GETDENTS) {
            list(turn, &open, c_buffer_mut(at(second), int(third) as usize))
        } else if is(&DUP) || is(&FCNTL_DUP) {
            Ok(table::insert(table::free_descriptor()?, open))
        } else if is(&FCNTL_GET) || is(&FCNTL_SET) {
            flags(&open, int(second), int(third))
        } else if is(&FADVISE) || is(&FCHOWN) {
            Ok(0)
        } else if call.numbers.contains(&__NR_ioctl) {
            Err(ENOTTY)
        } else {
            Err(EINVAL)
        }
    }
}

fn write(turn: &mut Turn, open: &Open, offset: Option<u64>, bytes: &[u8]) -> Outcome {
    let flags = open.flags.get();
    (flags & O_ACCMODE != O_RDONLY).then_some(()).ok_or(EBADF)?;
    let from = match flags & O_APPEND {
        0 => offset.unwrap_or(open.offset.get()),
        _ => position(turn, open, 0, SEEK_END)?,
    };
    open.has_changed.set(true);
    let size = turn.with_store(|store| store.write(open.handle, from, bytes))?;
    if offset.is_none() && size > 0 {
        open.offset.set(from + size as u64);
    }
    if flags & O_DSYNC != 0 {
        turn.sync()?;
    }
    Ok(size)
}

pub fn position(turn: &mut Turn, open: &Open, offset: i64, origin: u32) -> Outcome<u64> {
    let from = match origin {
        SEEK_SET => 0,
        SEEK_CUR => open.offset.get(),
        SEEK_END => turn.with_store(|store| store.status(open.handle))?.size,
        _ => return Err(EINVAL),
    };
    from.checked_add_signed(offset)
        .filter(|it| it.cast_signed() >= 0)
        .ok_or(EINVAL)
}

fn flags(open: &Open, command: u32, given: u32) -> Outcome {
    const SETTABLE: u32 = O_APPEND | O_NONBLOCK;
    match command {
        // An enclave never executes another program.
        F_GETFD => Ok(FD_CLOEXEC as usize),
        F_SETFD => Ok(0),
        F_GETFL => Ok((open.flags.get() & (O_ACCMODE | O_SYNC | SETTABLE)) as usize),
        F_SETFL => {
            open.flags
                .set(open.flags.get() & !SETTABLE | given & SETTABLE);
            Ok(0)
        }
        _ => Err(EBADF),
    }
}

fn list(turn: &mut Turn, open: &Open, bytes: &mut [u8]) -> Outcome {
    const NAME: usize = core::mem::offset_of!(linux_dirent64, d_name);
    open.path.as_ref().ok_or(ENOTDIR)?;
    let mut filled = 0;
    loop {
        let entry = match open.offset.get() {
            dots @ ..FIRST_NAME => Entry {
                number: open.handle.number,
                is_folder: true,
                name: if dots == 0 { b".".into() } else { b"..".into() },
                next: dots + 1,
            },
            at => match turn.with_store(|store| store.next_entry(open.handle, at - FIRST_NAME))? {
                Some(entry) => Entry {
                    next: entry.next + FIRST_NAME,
                    ..entry
                },
                None => return Ok(filled),
            },
        };
        let length = (NAME + entry.name.len() + 1).next_multiple_of(8);
        let Some(record) = bytes.get_mut(filled..filled + length) else {
            return if filled == 0 { Err(EINVAL) } else { Ok(filled) };
        };
        let kind = if entry.is_folder { DT_DIR } else { DT_REG };
        let fields: [&[u8]; _] = [
            &u64::from(entry.number).to_le_bytes(),
            &entry.next.to_le_bytes(),
            &length.to_le_bytes()[..2],
            &kind.to_le_bytes()[..1],
            &entry.name,
            &[0; 8],
        ];
        record.copy_from_slice(&fields.concat()[..length]);
        open.offset.set(entry.next);
        filled += length;
    }
}

fn close(turn: &mut Turn, descriptor: u32) -> Outcome {
    let open = table::remove(descriptor)?;
    locks::release(&open);
    turn.with_store(|store| {
        if !table::is_open(open.handle) {
            // An orphan that stays is dropped when the store is next opened.
            let _ = store.let_go(open.handle);
        }
        if open.has_changed.get() {
            store.commit()
        } else {
            Ok(())
        }
    })?;
    Ok(0)
}

/// Returns whether the number was one of the host's.
fn give_back(descriptor: u32) -> bool {
    lock::holding(|| {
        BORROWED
            .borrow_mut()
            .extract_if(.., |it| *it == descriptor)
            .count()
            > 0
    })
}

/// One of the two is sealed.
fn duplicate_to(call: &'static Call, registers: Numbers) -> Outcome {
    const STANDARD_ERROR: usize = 2;
    let ([old, new, ..], target) = (registers.map(int), int(registers[1]) as usize);
    if !inside::has(registers[0]) {
        (new < FIRST).then_some(()).ok_or(EBADF)?;
        // SAFETY: it has no pointer.
        unsafe { relay_to_host(call, registers) }?;
        give_back(new);
        let _ = in_turn(|turn| close(turn, new));
        return Ok(target);
    }
    in_turn(|_| table::get(old).map(drop))?;
    if old == new {
        return if call.row == DUP2.row {
            Ok(target)
        } else {
            Err(EINVAL)
        };
    }
    if !inside::has(target) {
        if target != STANDARD_ERROR {
            // So that the host does not give the number to anything else.
            // SAFETY: it has no pointer.
            unsafe { relay_to_host(call, [STANDARD_ERROR, target, 0, 0, 0, 0]) }?;
        }
        BORROWED.borrow_mut().push(new);
    }
    in_turn(|turn| {
        let open = table::get(old)?;
        let _ = close(turn, new);
        Ok(table::insert(new, open))
    })
}
