//! Sleeps and timers. The host keeps the time, in whole milliseconds.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::executor::Flow;
use super::{Error, block_on, sys};

/// Says whether it is to run again.
type Action = Box<dyn FnMut() -> bool + Send>;

/// The runtime holds only a key, so a timer can be cancelled, and freed, even by its own action.
/// An action is out of its place while it runs.
static ACTIONS: Mutex<BTreeMap<usize, Option<Action>>> = Mutex::new(BTreeMap::new());

/// Waits, while the rest of the handler goes on.
///
/// # Panics
///
/// In a plain build.
pub async fn sleep(time: Duration) {
    // SAFETY: the flow is new.
    let flow = unsafe { Flow::new(sys::cleave_delay(milliseconds(time))) };
    let slept = async { flow?.reply().await };
    slept.await.expect("cannot sleep");
}

/// An action that is to come. Dropping this does not cancel it.
#[derive(Clone, Copy, Debug)]
pub struct Timer {
    number: i64,
    key: usize,
}

/// Runs `action` once, as a handler is run.
pub fn after(time: Duration, action: impl AsyncFnOnce() + Send + 'static) -> Result<Timer, Error> {
    let mut action = Some(action);
    let once = move || {
        action.take().into_iter().for_each(|it| block_on(it()));
        false
    };
    // SAFETY: `run` takes any context.
    Timer::start(Box::new(once), |key| unsafe {
        sys::cleave_after(milliseconds(time), run, key)
    })
}

/// Runs `action` until it is cancelled. Each wait begins when the last run has ended.
pub fn every(
    time: Duration,
    mut action: impl AsyncFnMut() + Send + 'static,
) -> Result<Timer, Error> {
    let again = move || {
        block_on(action());
        true
    };
    // SAFETY: `run` takes any context.
    Timer::start(Box::new(again), |key| unsafe {
        sys::cleave_every(milliseconds(time), run, key)
    })
}

impl Timer {
    fn start(action: Action, set: impl FnOnce(*mut c_void) -> i64) -> Result<Self, Error> {
        static NEXT_KEY: AtomicUsize = AtomicUsize::new(0);
        let key = NEXT_KEY.fetch_add(1, Ordering::Relaxed);
        actions().insert(key, Some(action));
        let number = set(ptr::without_provenance_mut(key));
        if number < 0 {
            let error = Error::last();
            forget(key);
            return Err(error);
        }
        Ok(Self { number, key })
    }

    /// The action does not start again. False if it has already started for the last time.
    pub fn cancel(self) -> bool {
        // SAFETY: the runtime checks the number.
        let is_cancelled = unsafe { sys::cleave_cancel(self.number) } == 0;
        if is_cancelled {
            forget(self.key);
        }
        is_cancelled
    }
}

extern "C" fn run(key: *mut c_void) {
    let key = key.addr();
    let action = actions().get_mut(&key).and_then(Option::take);
    let Some(mut action) = action else { return };
    if !action() {
        forget(key);
    } else if let Some(place) = actions().get_mut(&key) {
        *place = Some(action);
    }
}

fn forget(key: usize) {
    let action = actions().remove(&key);
    // What it has captured may use timers as it is dropped, so the lock is free by now.
    drop(action);
}

fn actions() -> MutexGuard<'static, BTreeMap<usize, Option<Action>>> {
    ACTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn milliseconds(time: Duration) -> u64 {
    let rounded_up = time.as_nanos().div_ceil(1_000_000);
    rounded_up.try_into().unwrap_or(u64::MAX)
}
