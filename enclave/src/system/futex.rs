//! Futexes among fibers. The host hears only of a wait that has a time limit, and only of the limit.

use core::cell::Cell;
use core::ptr::NonNull;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cleave_boundary::bell::Bell;
use cleave_boundary::calls::Numbers;
use linux_raw_sys::errno::{EAGAIN, EINVAL, ENOSYS, ETIMEDOUT};
use linux_raw_sys::general::*;

use super::{Outcome, Timer, at, int};
use crate::Local;
use crate::executor::{block_until, current};
use crate::start::platform;
use crate::station::station;

type Link = Cell<Option<NonNull<Waiter>>>;

/// It lies on the stack of a blocked fiber.
struct Waiter {
    word: usize,
    is_woken: AtomicBool,
    /// That of the fiber's executor.
    bell: &'static Bell,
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
            let (now, time) = unsafe {
                (
                    at::<u32>(word).read_volatile(),
                    at::<[usize; 2]>(time).as_ref(),
                )
            };
            if time.is_some_and(|&[_, nanoseconds]| nanoseconds >= 1_000_000_000) {
                return Err(EINVAL);
            }
            if now != int(value) {
                return Err(EAGAIN);
            }
            let is_absolute = operation == FUTEX_WAIT_BITSET;
            wait(
                word,
                time.map(|&time| move || Timer::start(clock, is_absolute, time)),
            )
        }
        FUTEX_WAKE | FUTEX_WAKE_BITSET => Ok(wake(word, int(value))),
        // Waking is always allowed in place of moving, and costs no more here.
        FUTEX_REQUEUE => Ok(wake(word, int(value).saturating_add(int(time)))),
        _ => Err(ENOSYS),
    }
}

/// For the runtime's own waits. The caller has the runtime's lock, and has just found that it must.
pub fn sleep_on<T>(word: &T) {
    let _ = wait(core::ptr::from_ref(word).addr(), None::<fn() -> Timer>);
}

/// The caller has the runtime's lock.
pub fn wake_all<T>(word: &T) {
    wake(core::ptr::from_ref(word).addr(), u32::MAX);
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

fn wait(word: usize, start_timer: Option<impl FnOnce() -> Timer>) -> Outcome {
    let waiter = Waiter {
        word,
        is_woken: AtomicBool::new(false),
        bell: &station().executor.hub.bell,
        next: Cell::new(None),
    };
    find(|_| false).0.set(Some(NonNull::from(&waiter)));
    let is_woken = || waiter.is_woken.load(Relaxed);
    match start_timer.map(|start| start()) {
        Some(timer) => {
            timer.wait(is_woken);
            timer.end();
        }
        None => block_until(current(), &is_woken),
    }
    remove(|other| core::ptr::eq(other, &waiter)).map_or(Ok(0), |_| Err(ETIMEDOUT))
}

fn wake(word: usize, most: u32) -> usize {
    let woken = (0..most).map_while(|_| remove(|waiter| waiter.word == word));
    let rouse = |waiter: &&Waiter| {
        waiter.is_woken.store(true, Relaxed);
        if !core::ptr::eq(waiter.bell, &station().executor.hub.bell) {
            waiter.bell.ring(platform());
        }
    };
    woken.inspect(rouse).count()
}
