//! The enclave's sealed store. It is opened when it is first used, and threads take turns at it.

mod back_end;
pub mod blobs;
mod calls;
mod file;
mod optional;

use alloc::boxed::Box;
use core::cell::{Cell, UnsafeCell};
use core::sync::atomic::Ordering::Relaxed;

use cleave_store::{Fault, Store};
use linux_raw_sys::errno::{EBUSY, EDEADLK};

use crate::executor::current;
use crate::system::inside::HAS_UNCOMMITTED;
use crate::system::{self, Outcome, futex};
use crate::{Local, libc, lock};

/// Threads are known by their ids, and 0 is none. These fields are under the runtime's lock.
struct Turns {
    /// It is in the middle of a call.
    caller: Cell<usize>,
    /// It has a transaction open.
    owner: Cell<usize>,
    /// The lane and serial number of the activation that began that.
    beginner: Cell<[usize; 2]>,
}

static TURNS: Local<Turns> = Local(Turns {
    caller: Cell::new(0),
    owner: Cell::new(0),
    beginner: Cell::new([0; 2]),
});

static STORE: Local<UnsafeCell<Option<Box<Store>>>> = Local(UnsafeCell::new(None));

static HAS_EXPLAINED: Local<Cell<bool>> = Local(Cell::new(false));

/// A cloud function's handler cannot end the transaction that it runs in.
pub static IS_RUNTIMES_TRANSACTION: Local<Cell<bool>> = Local(Cell::new(false));

/// Since a cloud function last read its receipts.
pub static WAS_DESTROYED: Local<Cell<bool>> = Local(Cell::new(false));

/// The right to use the store, and all else that only the holder of a turn touches.
pub struct Turn(&'static mut Option<Box<Store>>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Waits {
    ForAll,
    /// But not for a transaction.
    ForCalls,
    Never,
}

fn activation() -> [usize; 2] {
    [current().number, current().serial.get()]
}

/// Waits until no other thread is using the store, or has a transaction open.
pub fn in_turn<T>(action: impl FnOnce(&mut Turn) -> Outcome<T>) -> Outcome<T> {
    let mut turn = Turn::take(Waits::ForAll)?;
    lock::without(|| action(&mut turn))
}

pub fn with_store<T>(action: impl FnOnce(&mut Store) -> Outcome<T>) -> Outcome<T> {
    in_turn(|turn| turn.with_store(action))
}

/// If it may not wait, a failure is left for the next call to explain.
pub fn commit(may_wait: bool) {
    if let Ok(mut turn) = Turn::take(if may_wait {
        Waits::ForCalls
    } else {
        Waits::Never
    }) && let Some(store) = turn.0.as_mut().filter(|it| it.can_commit_alone())
        && lock::without(|| store.commit()).is_err()
        && may_wait
    {
        let _ = turn.with_store(Store::commit);
    }
}

/// The program is ending. What an open transaction has changed is not kept.
pub fn finish() {
    if let Ok(mut turn) = Turn::take(Waits::ForCalls)
        && turn.0.is_some()
    {
        let _ = lock::without(|| turn.with_store(Store::sync));
    }
}

impl Turn {
    fn take(waits: Waits) -> Outcome<Self> {
        let own = libc::thread_id();
        lock::holding(|| {
            loop {
                let (caller, owner) = (TURNS.caller.get(), TURNS.owner.get());
                if caller == own {
                    // A signal handler has interrupted this thread's own call.
                    return Err(EDEADLK);
                } else if caller == 0 && (owner == 0 || owner == own || waits != Waits::ForAll) {
                    TURNS.caller.set(own);
                    // SAFETY: there is no other turn.
                    return Ok(Self(unsafe { &mut *STORE.get() }));
                } else if waits == Waits::Never {
                    return Err(EBUSY);
                }
                futex::sleep_on(&TURNS);
            }
        })
    }

    /// Tells the user once, if the store fails for good.
    pub fn with_store<T>(&mut self, action: impl FnOnce(&mut Store) -> Outcome<T>) -> Outcome<T> {
        let store = match &mut *self.0 {
            Some(store) => store,
            none => none.insert(open().map_err(|fault| back_end::explain(&fault))?),
        };
        let outcome = action(store);
        match store.fault() {
            Some(fault) if outcome.is_err() && !HAS_EXPLAINED.replace(true) => {
                Err(back_end::explain(&fault))
            }
            _ => outcome,
        }
    }

    /// In a transaction, it leaves that to the end. But the host says which thread is calling, and must
    /// not get the changes of one call acknowledged by putting them in the transaction of another.
    pub fn sync(&mut self) -> Outcome<()> {
        self.require_own_transaction()?;
        self.with_store(Store::sync)
    }

    pub fn require_own_transaction(&self) -> Outcome<()> {
        let is_others = self.is_in_transaction() && TURNS.beginner.get() != activation();
        if is_others { Err(EBUSY) } else { Ok(()) }
    }

    fn is_in_transaction(&self) -> bool {
        self.0.as_ref().is_some_and(|it| it.is_in_transaction())
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let is_in_transaction = self.is_in_transaction();
        HAS_UNCOMMITTED.store(
            self.0.as_ref().is_some_and(|it| it.can_commit_alone()),
            Relaxed,
        );
        // Programs that only look for files must not keep each other out.
        self.0.take_if(|it| it.is_absent() && !is_in_transaction);
        lock::holding(|| {
            let own = TURNS.caller.replace(0);
            if !is_in_transaction {
                TURNS.owner.set(0);
            } else if TURNS.owner.get() == 0 {
                TURNS.owner.set(own);
                TURNS.beginner.set(activation());
            }
            futex::wake_all(&TURNS);
        });
    }
}

#[cold]
fn open() -> Result<Box<Store>, Fault> {
    cleave_enclave_store();
    Store::open(Box::new(file::File::lock()?), back_end::policy())
}

/// An image that has this symbol is given a file for its store.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_store() {
    lock::holding(system::sealed::install);
}
