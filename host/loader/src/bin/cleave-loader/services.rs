//! The [`Platform`] of the `process` back end: the only code in an enclave's process that makes
//! system calls.

use core::ptr::NonNull;

use cleave_boundary::bell::{Bell, Sleep, Waker};
use cleave_boundary::channel::{Layout, MAX_ENCLAVES};
use cleave_boundary::image::Config;
use cleave_boundary::platform::{Features, LinkKey, Platform, Stop};
use cleave_loader::linux::*;
use cleave_loader::waiting::Futex;
use cleave_loader::{plain_syscall, syscall};

/// This enclave's keys, by peer.
static mut KEYS: [LinkKey; MAX_ENCLAVES] = [[0; 16]; MAX_ENCLAVES];

pub fn platform(channel: NonNull<u8>, layout: Layout) -> Platform {
    Futex::prepare(layout.enclaves);
    let features = features();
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
        stop,
    }
}

/// Keeps the keys of the links that this enclave's image declares.
pub fn keep_keys(key_for: impl Fn(usize) -> LinkKey, config: &Config) {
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

/// `cpuid` traps to the hypervisor, so an enclave gets only the leaves that list instructions.
fn features() -> Features {
    const EXTENDED: u32 = 1 << 31;
    // SAFETY: every x86-64 processor has the instruction.
    #[allow(unused_unsafe, reason = "older versions of Rust have cpuid as unsafe")]
    let ask = |leaf| unsafe { core::arch::x86_64::__cpuid_count(leaf, 0) };
    let mut all = [0, 1, 7, EXTENDED, EXTENDED + 1].map(|leaf| {
        let answer = ask(leaf);
        [leaf, answer.eax, answer.ebx, answer.ecx, answer.edx]
    });
    if all[0][1] < 7 {
        all[2] = [7, 0, 0, 0, 0];
    }
    // These give the highest leaf of each range, and the highest subleaf.
    (all[0][1], all[2][1], all[3][1]) = (all[0][1].min(7), 0, EXTENDED + 1);
    all
}

fn has_avx2(features: &Features) -> bool {
    use core::arch::x86_64::_xgetbv;
    const OSXSAVE: u32 = 1 << 27;
    const SSE_AND_AVX_STATE: u64 = 0b110;
    const AVX2: u32 = 1 << 5;
    let [_, [.., basic, _], [_, _, later, ..], ..] = *features;
    // SAFETY: `xgetbv` runs only if OSXSAVE says that it can.
    basic & OSXSAVE != 0
        && unsafe { _xgetbv(0) } & SSE_AND_AVX_STATE == SSE_AND_AVX_STATE
        && later & AVX2 != 0
}

extern "C" fn sleep(bell: &Bell) -> Waker {
    crate::placement::reconsider(Futex.sleep(bell))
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
    // SAFETY: the process has one thread.
    *key = unsafe { KEYS[peer] };
}

pub extern "C" fn stop(reason: Stop) -> ! {
    exit(reason as usize)
}
