//! Unix sockets: to the platform service, and to SGX's quoting service.

use crate::linux::*;
use crate::syscall;

const AF_UNIX: u32 = 1;
const SOCK_STREAM: u32 = 1;
const SOL_SOCKET: u32 = 1;
const SCM_RIGHTS: u32 = 1;
const MSG_NOSIGNAL: u32 = 0x4000;

/// A host gives the platform service what it would have given a loader of its own.
pub type Files = [u32; 3];

/// `struct cmsghdr`, and its data.
#[repr(C)]
#[derive(Default)]
struct Rights {
    length: usize,
    level_and_kind: [u32; 2],
    files: Files,
}

const RIGHTS_LENGTH: usize = 16 + size_of::<Files>();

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

/// With one byte, which is `version`.
pub fn send_files(socket: usize, mut version: u8, files: Files) -> Outcome {
    let mut rights = Rights {
        length: RIGHTS_LENGTH,
        level_and_kind: [SOL_SOCKET, SCM_RIGHTS],
        files,
    };
    exchange(__NR_sendmsg, socket, &mut version, &mut rights)
}

/// The reverse.
pub fn receive_files(socket: usize) -> Option<(u8, Files)> {
    let (mut version, mut rights) = (0, Rights::default());
    let is_whole = exchange(__NR_recvmsg, socket, &mut version, &mut rights) == Ok(1)
        && (rights.length, rights.level_and_kind) == (RIGHTS_LENGTH, [SOL_SOCKET, SCM_RIGHTS]);
    is_whole.then_some((version, rights.files))
}

fn exchange(call: u32, socket: usize, byte: &mut u8, rights: &mut Rights) -> Outcome {
    let vector = [core::ptr::from_mut(byte).expose_provenance(), 1];
    let (vector, rights) = (
        vector.as_ptr().expose_provenance(),
        core::ptr::from_mut(rights).expose_provenance(),
    );
    let mut header = [0, 0, vector, 1, rights, size_of::<Rights>(), 0];
    // SAFETY: that is a `struct msghdr`, whose buffers outlast the call.
    unsafe { syscall!(call, socket, &raw mut header, MSG_NOSIGNAL) }
}
