//! `<cleave/message.h>` on the host: loading enclaves, and adding and removing their workers. Each
//! worker is a fiber. A host thread performs its system calls, and otherwise sleeps.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{null, null_mut};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use cleave_boundary::calls::entry;
use cleave_boundary::channel::MAX_PARTIES;
use cleave_loader::linux::errno::{EINVAL, ENOENT, ESRCH};
use cleave_loader::linux::{block_signals, futex_wait, futex_wake};
use cleave_loader::waiting::Futex;
use cleave_mail::Outcome;
use spin::mutex::SpinMutex;

use crate::mail::{Outside, to_c};
use crate::program::program;
use crate::system::configs;
use crate::{pool, thread};

core::arch::global_asm!(".hidden cleave_load, cleave_add_worker, cleave_remove_worker");

const LOADING: usize = 1;
const LOADED: usize = 2;

/// By party.
static STATES: [AtomicUsize; MAX_PARTIES] = [const { AtomicUsize::new(0) }; MAX_PARTIES];

/// Those that have not been removed, and the last number that was given out.
static WORKERS: SpinMutex<(Vec<Worker>, c_int), Outside> = SpinMutex::new((Vec::new(), 0));

struct Worker {
    number: c_int,
    thread: libc::pthread_t,
    place: Box<Place>,
}

/// What its thread knows.
struct Place {
    enclave: usize,
    serial: AtomicUsize,
    /// From 1. It is set last, once the worker has one.
    lane: AtomicUsize,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_load(name: *const c_char) -> c_int {
    // SAFETY: it is a C string.
    to_c(load(unsafe { CStr::from_ptr(name) }.to_bytes()))
}

fn load(name: &[u8]) -> Outcome<c_int> {
    let config = configs().find(|it| it.party != 0 && it.color() == name);
    let config = config.ok_or(ENOENT)?;
    let state = &STATES[config.party];
    if state.compare_exchange(0, LOADING, SeqCst, SeqCst).is_ok() {
        thread::run_entry(entry::MAIN, config.index, 0);
        state.store(LOADED, SeqCst);
        futex_wake(state);
    }
    while state.load(SeqCst) == LOADING {
        futex_wait(state, LOADING, None);
    }
    config.party.try_into().map_err(|_| ENOENT)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_add_worker(enclave: c_int) -> c_int {
    to_c(add(enclave))
}

fn add(party: c_int) -> Outcome<c_int> {
    let is_loaded = |&party: &usize| {
        STATES
            .get(party)
            .is_some_and(|it| it.load(SeqCst) == LOADED)
    };
    let party = usize::try_from(party)
        .ok()
        .filter(is_loaded)
        .ok_or(EINVAL)?;
    program().backend.claim();
    let place = Box::new(Place {
        enclave: program().layout.enclave_of(party),
        serial: AtomicUsize::new(0),
        lane: AtomicUsize::new(0),
    });
    // The thread inherits the mask, so the program's signals keep going to its own threads.
    let (mut thread, blocked) = (0, block_signals(!0));
    let argument = (&raw const *place).cast_mut().cast();
    // SAFETY: the place outlasts the thread.
    let errno = unsafe { libc::pthread_create(&raw mut thread, null(), serve, argument) };
    block_signals(blocked);
    if errno != 0 {
        return Err(errno.cast_unsigned());
    }
    let (workers, last) = &mut *WORKERS.lock();
    *last = *last % c_int::MAX + 1;
    workers.push(Worker {
        number: *last,
        thread,
        place,
    });
    Ok(*last)
}

extern "C" fn serve(place: *mut c_void) -> *mut c_void {
    // SAFETY: that is what `add` passes.
    let place = unsafe { &*place.cast::<Place>() };
    thread::run_entry_after(entry::WORKER, place.enclave, 0, |activation| {
        place.serial.store(activation.serial(), SeqCst);
        place.lane.store(activation.number + 1, SeqCst);
        futex_wake(&place.lane);
    });
    null_mut()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_remove_worker(worker: c_int) -> c_int {
    to_c(remove(worker).map(|()| 0))
}

fn remove(number: c_int) -> Outcome {
    let Worker { thread, place, .. } = {
        let (workers, _) = &mut *WORKERS.lock();
        let position = workers.iter().position(|it| it.number == number);
        workers.swap_remove(position.ok_or(ESRCH)?)
    };
    program().backend.claim();
    while place.lane.load(SeqCst) == 0 {
        futex_wait(&place.lane, 0, None);
    }
    let lane = place.lane.load(SeqCst) - 1;
    if let Some(activation) = pool::get(lane) {
        activation.lane.desk.dismiss(place.serial.load(SeqCst));
        program().commons.hub(place.enclave, lane).bell.ring(&Futex);
    }
    // SAFETY: nobody else has the thread.
    unsafe { libc::pthread_join(thread, null_mut()) };
    Ok(())
}
