//! Futexes among fibers. The host hears only of a wait that has a time limit, and only of the limit.

use core::cell::Cell;
use core::ptr::NonNull;

use cleave_boundary::calls::Numbers;
use cleave_boundary::calls::table::NAP;
use linux_raw_sys::errno::{EAGAIN, EINVAL, ENOSYS, ETIMEDOUT};
use linux_raw_sys::general::*;

use super::relay::Pending;
use super::{Outcome, at, int};
use crate::Local;
use crate::executor::{block_until, current};

type Link = Cell<Option<NonNull<Waiter>>>;

/// It lies on the stack of a blocked fiber.
struct Waiter {
    word: usize,
    is_woken: Cell<bool>,
    next: Link,
}

/// In order of arrival.
static WAITERS: Local<Link> = Local(Cell::new(None));

/// # Safety
/// The pointers are as the manual page requires.
pub unsafe fn futex([word, operation, value, time, ..]: Numbers) -> Outcome {
    let clock = match int(operation) & FUTEX_CLOCK_REALTIME {
        0 => CLOCK_MONOTONIC,
        _ => CLOCK_REALTIME,
    };
    match int(operation) & !(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME) {
        operation @ (FUTEX_WAIT | FUTEX_WAIT_BITSET) => {
            // SAFETY: the caller's promise.
            let (now, time) = unsafe { (at::<u32>(word).read(), at::<[usize; 2]>(time).as_ref()) };
            if time.is_some_and(|&[_, nanoseconds]| nanoseconds >= 1_000_000_000) {
                return Err(EINVAL);
            }
            if now != int(value) {
                return Err(EAGAIN);
            }
            let is_absolute = usize::from(operation == FUTEX_WAIT_BITSET);
            let nap =
                |&[whole, part]: &[usize; 2]| [clock as usize, is_absolute, whole, part, 0, 0];
            wait(word, time.map(nap))
        }
        FUTEX_WAKE | FUTEX_WAKE_BITSET => Ok(wake(word, int(value))),
        // Waking is always allowed in place of moving, and costs no more here.
        FUTEX_REQUEUE => Ok(wake(word, int(value).saturating_add(int(time)))),
        _ => Err(ENOSYS),
    }
}

/// The link to the first waiter that is `wanted`, or the end of the list.
fn find(wanted: impl Fn(&Waiter) -> bool) -> (&'static Link, Option<&'static Waiter>) {
    let mut link = &WAITERS.0;
    loop {
        // SAFETY: a waiter leaves the list before its frame ends.
        match link.get().map(|waiter| unsafe { waiter.as_ref() }) {
            Some(waiter) if !wanted(waiter) => link = &waiter.next,
            found => return (link, found),
        }
    }
}

fn remove(wanted: impl Fn(&Waiter) -> bool) -> Option<&'static Waiter> {
    let (link, waiter) = find(wanted);
    link.set(waiter?.next.get());
    waiter
}

fn wait(word: usize, nap: Option<Numbers>) -> Outcome {
    let waiter = Waiter {
        word,
        is_woken: Cell::new(false),
        next: Cell::new(None),
    };
    find(|_| false).0.set(Some(NonNull::from(&waiter)));
    // SAFETY: the call has no pointer.
    match nap.map(|nap| unsafe { Pending::send(&NAP, nap) }) {
        Some(Ok(nap)) => {
            nap.interrupt(|| waiter.is_woken.get());
            // SAFETY: likewise.
            let _ = unsafe { nap.finish() };
        }
        _ => block_until(current(), &|| waiter.is_woken.get()),
    }
    remove(|other| core::ptr::eq(other, &waiter)).map_or(Ok(0), |_| Err(ETIMEDOUT))
}

fn wake(word: usize, most: u32) -> usize {
    let woken = (0..most).map_while(|_| remove(|waiter| waiter.word == word));
    woken.inspect(|waiter| waiter.is_woken.set(true)).count()
}
