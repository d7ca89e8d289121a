//! The functions that generated code calls. docs/interfaces.md describes them.

use cleave_boundary::platform::Stop;
use cleave_boundary::record::{Kind, Record};

use crate::executor::{self, current};
use crate::link::End;
use crate::{start, stop};

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_receive(site: u32) -> usize {
    current().receive(Kind::Value, site)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_receive_bytes(site: u32, start: *mut u8, size: usize) {
    // SAFETY: the caller owns that many bytes.
    current().receive_bytes(site, unsafe { cleave_boundary::c_buffer_mut(start, size) });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_send(site: u32, value: usize) {
    current().send(
        Record {
            kind: Kind::Value,
            site,
            value,
        },
        &[],
    );
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_send_bytes(site: u32, start: *const u8, size: usize) {
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { cleave_boundary::c_buffer(start, size) };
    current().send(
        Record {
            kind: Kind::Bytes,
            site,
            value: size,
        },
        bytes,
    );
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_link_send(peer: u32, site: u32, value: usize) {
    End::to(peer as usize).send(site, value);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_link_receive(peer: u32, site: u32) -> usize {
    End::to(peer as usize).receive(site)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_witness(peer: u32, site: u32, value: usize) {
    End::to(peer as usize).witness(site, value);
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_yield() {
    executor::yield_now(current());
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_random(start: *mut u8, size: usize) {
    // SAFETY: the caller owns that many bytes.
    start::fill_random(unsafe { cleave_boundary::c_buffer_mut(start, size) });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_stop(reason: u32) -> ! {
    crate::system::inside::commit_before_rest();
    stop(Stop::from_code(reason as usize).unwrap_or(Stop::Internal))
}
