//! The functions that generated code calls. docs/interfaces.md describes them.

use cleave_boundary::record::{Kind, Record};
use cleave_boundary::{WORD, c_buffer, c_buffer_mut};

use crate::activation::Activation;
use crate::profile::{self, Facts, Stopwatch};
use crate::{program, thread};

// Each shared library in a process calls its own runtime, and exports none of it.
core::arch::global_asm!(
    ".hidden cleave_host_enter, cleave_host_leave, cleave_host_steer, cleave_host_send",
    ".hidden cleave_host_send_bytes, cleave_host_receive, cleave_host_receive_bytes",
    ".hidden cleave_host_sync, cleave_host_may_block, cleave_host_drain",
    ".hidden cleave_host_mark, cleave_host_unwind, cleave_host_jump",
);

#[inline]
fn current() -> &'static Activation {
    thread::current().expect("an enclave was used outside any entry")
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_enter(entry: u32) {
    thread::enter(entry);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_leave() {
    cleave_host_sync();
    thread::leave(current());
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_steer(enclave: u32, site: u32, value: usize) {
    current().steer(enclave as usize, site, value);
    if profile::is_on() {
        profile::count(&facts(profile::Kind::Direction, enclave, site, WORD), 0);
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_send(enclave: u32, site: u32, value: usize) {
    let kind = Kind::Value;
    send(enclave, Record { kind, site, value }, &[]);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_send_bytes(
    enclave: u32,
    site: u32,
    start: *const u8,
    size: usize,
) {
    let (kind, value) = (Kind::Bytes, size);
    // SAFETY: the caller owns that many bytes.
    send(enclave, Record { kind, site, value }, unsafe {
        c_buffer(start, size)
    });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_receive(enclave: u32, site: u32) -> usize {
    receive(enclave, Kind::Value, site, &mut [])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_receive_bytes(
    enclave: u32,
    site: u32,
    start: *mut u8,
    size: usize,
) {
    // SAFETY: the caller owns that many bytes.
    receive(enclave, Kind::Bytes, site, unsafe {
        c_buffer_mut(start, size)
    });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_sync() {
    if let Some(activation) = thread::current().filter(|it| it.needs_sync()) {
        let stopwatch = Stopwatch::start();
        let has_waited = activation.sync_now();
        if let Some(stopwatch) = stopwatch {
            let (enclave, site) = activation.last_input.get();
            let facts = facts(profile::Kind::Sync, enclave, site, 0);
            stopwatch.stop(Facts {
                has_waited,
                ..facts
            });
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_may_block(enclave: u32) {
    current().may_block(enclave as usize);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_drain() {
    program::drain();
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_mark() -> Option<&'static Activation> {
    thread::current()
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_unwind(mark: Option<&'static Activation>) {
    thread::unwind_to(mark);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_jump(enclave: u32, site: u32, frame: usize) {
    let record = Record {
        kind: Kind::Jump,
        site,
        value: frame,
    };
    current().send(enclave as usize, record, &[]);
}

#[inline(always)]
fn send(enclave: u32, record: Record, bytes: &[u8]) {
    let stopwatch = Stopwatch::start();
    current().send(enclave as usize, record, bytes);
    if let Some(stopwatch) = stopwatch {
        current().last_input.set((enclave, record.site));
        let size = size(record.kind, bytes);
        stopwatch.stop(facts(profile::Kind::Input, enclave, record.site, size));
    }
}

#[inline(always)]
fn receive(enclave: u32, kind: Kind, site: u32, bytes: &mut [u8]) -> usize {
    let activation = current();
    let before = Stopwatch::start().map(|stopwatch| (stopwatch, activation.stats.waits.get()));
    let value = activation.receive(enclave as usize, kind, site, bytes);
    if let Some((stopwatch, waits)) = before {
        let facts = facts(profile::Kind::Release, enclave, site, size(kind, bytes));
        let has_waited = activation.stats.waits.get() != waits;
        stopwatch.stop(Facts {
            has_waited,
            ..facts
        });
    }
    value
}

fn size(kind: Kind, bytes: &[u8]) -> usize {
    if kind == Kind::Bytes {
        bytes.len()
    } else {
        WORD
    }
}

fn facts(kind: profile::Kind, enclave: u32, site: u32, bytes: usize) -> Facts {
    Facts {
        kind,
        enclave: enclave as usize,
        site,
        bytes,
        has_waited: false,
    }
}
