//! The [`Platform`] of the `process` back end: with `store/`, the only code in an enclave's process
//! that makes system calls.

use core::ptr::NonNull;

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::channel::{Layout, MAX_ENCLAVES};
use cleave_boundary::evidence::Statement;
use cleave_boundary::image::Config;
use cleave_boundary::patience::Slept;
use cleave_boundary::platform::{Features, LinkKey, Platform, Stop};
use cleave_loader::budget::Budget;
use cleave_loader::features::has_avx2;
use cleave_loader::linux::*;
use cleave_loader::waiting::Futex;
use cleave_loader::{plain_syscall, syscall};

use crate::credentials::Credentials;
use crate::store;

/// This enclave's keys, by peer.
static mut KEYS: [LinkKey; MAX_ENCLAVES] = [[0; 16]; MAX_ENCLAVES];

static mut CREDENTIALS: Option<Credentials> = None;

fn credentials() -> Option<Credentials> {
    // SAFETY: they are set before any executor runs.
    unsafe { CREDENTIALS }
}

/// Call it after [`keep_keys`].
pub fn platform(
    channel: NonNull<u8>,
    layout: Layout,
    budget: Budget,
    features: Features,
) -> Platform {
    Futex::prepare(&layout, budget);
    Platform {
        channel,
        layout,
        has_avx2: has_avx2(&features),
        features,
        sleep,
        wake,
        lend_core,
        relax,
        commit,
        random,
        link_key,
        identify,
        state,
        sealing_root,
        witness: store::witness,
        store: store::serve,
        stop,
    }
}

/// Keeps this enclave's credentials, and the keys of the links that its image declares.
pub fn keep_keys(
    key_for: impl Fn(usize) -> LinkKey,
    config: &Config,
    credentials: Option<Credentials>,
) {
    // SAFETY: the process has one thread.
    unsafe { CREDENTIALS = credentials };
    for peer in (0..MAX_ENCLAVES).filter(|&peer| config.is_linked_to(peer)) {
        // SAFETY: the process has one thread.
        unsafe { KEYS[peer] = key_for(peer) };
    }
}

pub fn fill_random(mut bytes: &mut [u8]) -> Outcome<()> {
    while !bytes.is_empty() {
        // SAFETY: the slice is writable.
        let filled = unsafe { syscall!(__NR_getrandom, bytes.as_mut_ptr(), bytes.len()) }?;
        bytes = &mut bytes[filled..];
    }
    Ok(())
}

extern "C" fn sleep(bell: &Bell, ticket: Ticket) -> Slept {
    let mut slept = Futex.sleep(bell, ticket);
    slept.shares_core = crate::placement::reconsider(slept.shares_core);
    slept
}

extern "C" fn wake(bell: &Bell) {
    Futex.wake(bell);
}

extern "C" fn lend_core() -> bool {
    Futex.lend_core()
}

extern "C" fn relax() {
    let _ = plain_syscall!(__NR_sched_yield);
}

extern "C" fn commit(start: usize, size: usize) -> bool {
    map(Some(start), size, None).is_ok()
}

unsafe extern "C" fn random(start: *mut u8, size: usize) -> bool {
    // SAFETY: the enclave passes a buffer of its own.
    fill_random(unsafe { cleave_boundary::c_buffer_mut(start, size) }).is_ok()
}

extern "C" fn link_key(peer: usize, key: &mut LinkKey) {
    // SAFETY: nothing changes them any more.
    *key = unsafe { KEYS[peer] };
}

extern "C" fn identify(identity: &mut [u8; 384]) -> bool {
    credentials().map(|it| *identity = it.identity()).is_some()
}

extern "C" fn state(data: &[u8; 64], statement: &mut Statement) {
    *statement = credentials()
        .unwrap_or_else(|| stop(Stop::Internal))
        .statement(data);
}

extern "C" fn sealing_root(is_exact: bool, version: u16, root: &mut [u8; 32]) -> bool {
    let found = credentials().and_then(|it| it.sealing_root((!is_exact).then_some(version)));
    found.map(|found| *root = found).is_some()
}

pub extern "C" fn stop(reason: Stop) -> ! {
    exit(reason as usize)
}
