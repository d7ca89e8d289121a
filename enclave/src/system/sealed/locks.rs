//! Locks on sealed files. No other process has the store, so they are only between this one's own
//! descriptors.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_store::Handle;
use linux_raw_sys::errno::{EAGAIN, EBADF, EINVAL};
use linux_raw_sys::general::*;

use super::table::{self, Open};
use crate::storage::{Turn, in_turn};
use crate::system::{Outcome, futex};
use crate::{Local, lock};

/// The owner of the locks of `F_SETLK`. Other owners are the addresses of an [`Open`].
const PROCESS: usize = 0;

#[derive(Clone, Copy)]
struct Lock {
    file: Handle,
    owner: usize,
    /// Those of `flock` and those of `fcntl` do not meet.
    is_flock: bool,
    kind: u32,
    start: u64,
    end: u64,
}

/// Only the holder of the store's turn comes here.
static HELD: Local<RefCell<Vec<Lock>>> = Local(RefCell::new(Vec::new()));

/// It rises whenever a lock may have become free.
static CHANGES: AtomicUsize = AtomicUsize::new(0);

impl Lock {
    fn meets(&self, other: &Self) -> bool {
        (self.file, self.is_flock) == (other.file, other.is_flock)
            && self.start < other.end
            && other.start < self.end
    }

    fn obstacle(&self) -> Option<Self> {
        let clashes = |it: &Self| self.kind != F_UNLCK && [self.kind, it.kind].contains(&F_WRLCK);
        (HELD.borrow().iter().copied())
            .find(|it| it.owner != self.owner && it.meets(self) && clashes(it))
    }

    /// It takes the place of all that its owner has in its range.
    fn put(self) {
        let mut held = HELD.borrow_mut();
        let replaced =
            Vec::from_iter(held.extract_if(.., |it| it.owner == self.owner && it.meets(&self)));
        let parts = replaced.iter().flat_map(|&old| {
            [
                Self {
                    end: self.start,
                    ..old
                },
                Self {
                    start: self.end,
                    ..old
                },
            ]
        });
        held.extend(
            parts
                .chain([self])
                .filter(|it| it.start < it.end && it.kind != F_UNLCK),
        );
        if !replaced.is_empty() {
            changed();
        }
    }
}

fn changed() {
    lock::holding(|| {
        CHANGES.fetch_add(1, Relaxed);
        futex::wake_all(&CHANGES);
    });
}

fn owner(open: &Rc<Open>) -> usize {
    Rc::as_ptr(open).addr()
}

/// One of its descriptors has been closed.
pub fn release(open: &Rc<Open>) {
    let is_last = Rc::strong_count(open) == 1;
    let goes = |it: &mut Lock| {
        it.file == open.handle && (it.owner == PROCESS || is_last && it.owner == owner(open))
    };
    if HELD.borrow_mut().extract_if(.., goes).count() > 0 {
        changed();
    }
}

/// The caller has the runtime's lock.
fn take(waits: bool, wanted: impl Fn(&mut Turn) -> Outcome<Lock>) -> Outcome {
    loop {
        let refused_at = in_turn(|turn| {
            let lock = wanted(turn)?;
            if lock.is_flock && lock.obstacle().is_some() {
                // As Linux does, or two readers that both want to write would wait for ever.
                Lock {
                    kind: F_UNLCK,
                    ..lock
                }
                .put();
            }
            Ok(match lock.obstacle() {
                Some(_) => Some(CHANGES.load(Relaxed)),
                None => {
                    lock.put();
                    None
                }
            })
        })?;
        match refused_at {
            None => return Ok(0),
            Some(_) if !waits => return Err(EAGAIN),
            Some(changes) if changes == CHANGES.load(Relaxed) => futex::sleep_on(&CHANGES),
            Some(_) => {}
        }
    }
}

pub fn flock(descriptor: u32, operation: u32) -> Outcome {
    let kind = match operation & !LOCK_NB {
        LOCK_SH => F_RDLCK,
        LOCK_EX => F_WRLCK,
        LOCK_UN => F_UNLCK,
        _ => return Err(EINVAL),
    };
    take(operation & LOCK_NB == 0, |_| {
        let open = table::get(descriptor)?;
        Ok(Lock {
            file: open.handle,
            owner: owner(&open),
            is_flock: true,
            kind,
            start: 0,
            end: u64::MAX,
        })
    })
}

pub fn fcntl(descriptor: u32, command: u32, given: &mut flock) -> Outcome {
    let flock {
        l_type,
        l_whence,
        l_start,
        l_len,
        ..
    } = *given;
    let only_asks = [F_GETLK, F_OFD_GETLK].contains(&command);
    let wanted = |turn: &mut Turn| {
        let (open, kind) = (table::get(descriptor)?, l_type.cast_unsigned().into());
        let from =
            super::by_descriptor::position(turn, &open, l_start, l_whence.cast_unsigned().into())?;
        let to = if l_len == 0 {
            u64::MAX
        } else {
            from.checked_add_signed(l_len).ok_or(EINVAL)?
        };
        match (kind, open.flags.get() & O_ACCMODE) {
            (F_RDLCK, O_WRONLY) | (F_WRLCK, O_RDONLY) if !only_asks => return Err(EBADF),
            (F_RDLCK | F_WRLCK | F_UNLCK, _) => {}
            _ => return Err(EINVAL),
        }
        let owner = if command >= F_OFD_GETLK {
            owner(&open)
        } else {
            PROCESS
        };
        Ok(Lock {
            file: open.handle,
            owner,
            is_flock: false,
            kind,
            start: from.min(to),
            end: from.max(to),
        })
    };
    if !only_asks {
        return take([F_SETLKW, F_OFD_SETLKW].contains(&command), wanted);
    }
    let obstacle = in_turn(|turn| Ok(wanted(turn)?.obstacle()))?;
    given.l_type = obstacle
        .map_or(F_UNLCK, |it| it.kind)
        .try_into()
        .or(Err(EINVAL))?;
    if let Some(Lock { start, end, .. }) = obstacle {
        let length = if end == u64::MAX { 0 } else { end - start };
        (given.l_whence, given.l_start, given.l_len, given.l_pid) =
            (0, start.cast_signed(), length.cast_signed(), -1);
    }
    Ok(0)
}
