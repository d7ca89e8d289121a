//! The functions that generated code calls. docs/interfaces.md describes them.

use cleave_boundary::record::{Kind, Record};
use cleave_boundary::{c_buffer, c_buffer_mut};

use crate::activation::Activation;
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
    thread::leave(current());
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_steer(enclave: u32, site: u32, value: usize) {
    current().steer(enclave as usize, site, value);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_send(enclave: u32, site: u32, value: usize) {
    current().send(
        enclave as usize,
        Record {
            kind: Kind::Value,
            site,
            value,
        },
        &[],
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_send_bytes(
    enclave: u32,
    site: u32,
    start: *const u8,
    size: usize,
) {
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { c_buffer(start, size) };
    current().send(
        enclave as usize,
        Record {
            kind: Kind::Bytes,
            site,
            value: size,
        },
        bytes,
    );
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_receive(enclave: u32, site: u32) -> usize {
    current().receive(enclave as usize, Kind::Value, site, &mut [])
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_host_receive_bytes(
    enclave: u32,
    site: u32,
    start: *mut u8,
    size: usize,
) {
    // SAFETY: the caller owns that many bytes.
    current().receive(enclave as usize, Kind::Bytes, site, unsafe {
        c_buffer_mut(start, size)
    });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_host_sync() {
    if let Some(activation) = thread::current() {
        activation.sync();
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
