//! Unix sockets: to the loader or the platform service, and to SGX's quoting service.

use crate::linux::*;
use crate::syscall;

const AF_UNIX: u32 = 1;
const SOCK_STREAM: u32 = 1;
const SOCK_SEQPACKET: u32 = 5;
const SOL_SOCKET: u32 = 1;
const SCM_RIGHTS: u32 = 1;
const MSG_NOSIGNAL: u32 = 0x4000;

/// `struct cmsghdr`, and its data.
#[repr(C)]
struct Rights<const N: usize> {
    length: usize,
    level_and_kind: [u32; 2],
    files: [u32; N],
}

impl<const N: usize> Rights<N> {
    const LENGTH: usize = 16 + 4 * N;
}

/// A connection, which is not inherited across `exec`.
pub fn connect(path: &[u8]) -> Outcome {
    let mut address = [0_u8; 110];
    address[..2].copy_from_slice(&AF_UNIX.to_le_bytes()[..2]);
    let room = address[2..109].get_mut(..path.len());
    room.ok_or(Errno(errno::ENAMETOOLONG as usize))?
        .copy_from_slice(path);
    // SAFETY: that is a `struct sockaddr_un`.
    unsafe {
        let socket = syscall!(__NR_socket, AF_UNIX, SOCK_STREAM | O_CLOEXEC)?;
        syscall!(__NR_connect, socket, address.as_ptr(), address.len())
            .inspect_err(|_| close(socket))?;
        Ok(socket)
    }
}

/// A peer that has gone is an error, and no signal.
pub fn send_all(socket: usize, mut bytes: &[u8]) -> Outcome<()> {
    while !bytes.is_empty() {
        // SAFETY: the slice is readable.
        bytes = &bytes[unsafe {
            syscall!(
                __NR_sendto,
                socket,
                bytes.as_ptr(),
                bytes.len(),
                MSG_NOSIGNAL
            )
        }?..];
    }
    Ok(())
}

/// With one byte.
pub fn send_files<const N: usize>(socket: usize, mut byte: u8, files: [u32; N]) -> Outcome {
    let mut rights = Rights {
        length: Rights::<N>::LENGTH,
        level_and_kind: [SOL_SOCKET, SCM_RIGHTS],
        files,
    };
    exchange(__NR_sendmsg, socket, &mut byte, &mut rights)
}

/// The next byte, and its files if it has that many.
pub fn receive_files<const N: usize>(socket: usize) -> Option<(u8, Option<[u32; N]>)> {
    let mut byte = 0;
    let mut rights = Rights {
        length: 0,
        level_and_kind: [0; 2],
        files: [0; N],
    };
    let has_come = exchange(__NR_recvmsg, socket, &mut byte, &mut rights) == Ok(1);
    let is_whole =
        (rights.length, rights.level_and_kind) == (Rights::<N>::LENGTH, [SOL_SOCKET, SCM_RIGHTS]);
    has_come.then_some((byte, is_whole.then_some(rights.files)))
}

/// Two ends that keep messages apart, and are not inherited across `exec`.
pub fn pair() -> Outcome<[u32; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for two descriptors.
    unsafe {
        syscall!(
            __NR_socketpair,
            AF_UNIX,
            SOCK_SEQPACKET | O_CLOEXEC,
            0,
            &raw mut ends
        )
    }?;
    Ok(ends)
}

fn exchange<const N: usize>(
    call: u32,
    socket: usize,
    byte: &mut u8,
    rights: &mut Rights<N>,
) -> Outcome {
    let vector = [core::ptr::from_mut(byte).expose_provenance(), 1];
    let (vector, rights) = (
        vector.as_ptr().expose_provenance(),
        core::ptr::from_mut(rights).expose_provenance(),
    );
    let mut header = [0, 0, vector, 1, rights, size_of::<Rights<N>>(), 0];
    // SAFETY: that is a `struct msghdr`, whose buffers outlast the call.
    unsafe { syscall!(call, socket, &raw mut header, MSG_NOSIGNAL) }
}
