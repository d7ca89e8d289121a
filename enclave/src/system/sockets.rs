//! Socket addresses cross in buffers of the runtime's, without padding or lengths to trust.
//!
//! The pointers among each function's registers are as its call's manual page requires.

use core::ffi::CStr;

use cleave_boundary::calls::table::{ADDRESS_BYTES, RECEIVE, SEND};
use cleave_boundary::calls::{Call, Numbers, Right};
use cleave_boundary::{c_buffer, c_buffer_mut};
use linux_raw_sys::errno::{EINVAL, EOPNOTSUPP};
use linux_raw_sys::net::{AF_INET, AF_UNIX, MSG_TRUNC, msghdr};

use super::descriptors::{gather, one_transfer, scatter};
use super::paths::{self, Path, Target};
use super::relay::relay;
use super::{CURRENT_FOLDER, Outcome, address_of, answers, at, int};

const ROOM: usize = ADDRESS_BYTES as usize;
const FAMILY_BYTES: usize = 2;
/// The family, port and address of a `sockaddr_in`. Padding follows.
const INET_BYTES: usize = 8;

/// Relays a call that has an address at `position`, and its length after that.
pub unsafe fn send_address(
    call: &'static Call,
    mut registers: Numbers,
    position: usize,
) -> Outcome {
    let mut address = [0; ROOM];
    if registers[position] != 0 {
        let length = int(registers[position + 1]) as usize;
        let copy = address[..ROOM - 1].get_mut(..length).ok_or(EINVAL)?;
        // SAFETY: the caller's promise.
        copy.copy_from_slice(unsafe { c_buffer(at(registers[position]), length) });
        let meant = match u16::from_le_bytes([address[0], address[1]]).into() {
            AF_INET => INET_BYTES,
            AF_UNIX if address[FAMILY_BYTES] != 0 => {
                let path = CStr::from_bytes_until_nul(&address[FAMILY_BYTES..]).or(Err(EINVAL))?;
                match paths::check(CURRENT_FOLDER, path, Right::Write, &mut Path::new())? {
                    Target::Host(checked, _) if checked == path => {
                        FAMILY_BYTES + path.count_bytes()
                    }
                    // The host would need another spelling, which may not fit.
                    Target::Host(..) => return Err(EINVAL),
                    Target::Sealed(sealed) => return Err(paths::refuse(sealed.path, Right::Write)),
                }
            }
            _ => length,
        };
        address[meant..].fill(0);
        registers[position] = address_of(&mut address);
    }
    // SAFETY: the caller's promise, and the copy is as long as the original.
    unsafe { relay(call, registers) }
}

/// Relays a call that fills an address or option at `position`, with a length after it that goes
/// both ways. That length never grows: programs trust it to index their buffer.
pub unsafe fn fetch(call: &'static Call, mut registers: Numbers, position: usize) -> Outcome {
    let (to, given) = (registers[position], at::<u32>(registers[position + 1]));
    // SAFETY: the caller's promise, and the buffers here have the table's sizes.
    unsafe {
        if to == 0 || given.is_null() {
            registers[position..][..2].fill(0);
            return relay(call, registers);
        }
        let (mut bytes, mut length) = ([0; ROOM], given.read().min(ADDRESS_BYTES.into()));
        registers[position] = address_of(&mut bytes);
        registers[position + 1] = address_of(&mut length);
        let result = relay(call, registers)?;
        answers::require(length <= ADDRESS_BYTES.into());
        given.write(length.min(given.read()));
        let kept = given.read() as usize;
        c_buffer_mut(at(to), kept).copy_from_slice(&bytes[..kept]);
        Ok(result)
    }
}

pub unsafe fn send(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { send_address(&SEND, one_transfer(registers), 4) }
}

pub unsafe fn receive(registers: Numbers) -> Outcome {
    // With this flag the result may exceed the buffer.
    if int(registers[3]) & MSG_TRUNC != 0 {
        return Err(EOPNOTSUPP);
    }
    // SAFETY: the caller's promise.
    unsafe { fetch(&RECEIVE, one_transfer(registers), 4) }
}

pub unsafe fn send_message([socket, message, flags, ..]: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        let message = &*at::<msghdr>(message);
        if message.msg_controllen != 0 {
            return Err(EOPNOTSUPP);
        }
        let length = message.msg_namelen.cast_unsigned() as usize;
        gather(flatten(socket, message, flags, length), |all| send(all))
    }
}

pub unsafe fn receive_message([socket, message, flags, ..]: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        let message = &mut *at::<msghdr>(message);
        (message.msg_controllen, message.msg_flags) = (0, 0);
        let length = address_of(&mut message.msg_namelen);
        scatter(flatten(socket, message, flags, length), |all| receive(all))
    }
}

/// The registers of `sendto` or `recvfrom`, with a vector in place of the buffer.
fn flatten(socket: usize, message: &msghdr, flags: usize, length: usize) -> Numbers {
    let (vector, name) = (message.msg_iov.addr(), message.msg_name.addr());
    [socket, vector, message.msg_iovlen, flags, name, length]
}
