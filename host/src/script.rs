//! The line to a script's enclave. languages/script/script.h describes the functions.

use core::cell::{Cell, RefCell};
use core::ffi::{CStr, c_char, c_int};
use core::mem::zeroed;
use core::ptr::{null, null_mut};

use cleave_boundary::c_buffer;
use cleave_script::frame::{self, Kind, Line};
use cleave_script::{Bytes, Ending, Failure, Writer};

use crate::activation::Activation;
use crate::fatal::fail;
use crate::guest;

core::arch::global_asm!(
    ".hidden cleave_script_send, cleave_script_receive, cleave_script_phrase",
    ".hidden cleave_script_listen, cleave_script_accept",
);

/// In the order of `enum cleave_cause`.
const PHRASES: [&CStr; Ending::RUNTIME_FAILED as usize + 1] = [
    c"a secret would leave as the result of a call",
    c"a secret would leave as an argument of a call to the host",
    c"a secret would leave in an exception",
    c"a secret would leave in an argument that the call has changed",
    c"a secret would leave in a global that the host uses",
    c"a secret would leave in printed text",
    c"a secret decides whether this line crosses the boundary",
    c"a secret decides whether an exception is raised here",
    c"a secret is used here in a way that decides what leaves",
    c"what leaves here depends on a secret",
    c"the enclave has stopped, since the host broke the protocol",
    c"the enclave is out of heap; raise `heap` in cleave.toml",
    c"the enclave's runtime has failed",
];

/// `struct cleave_reply`.
#[repr(C)]
struct Reply {
    message: Bytes,
    notices: Bytes,
    ending: Ending,
}

struct State {
    line: Cell<Option<ToEnclave>>,
    incoming: RefCell<Writer>,
}

// SAFETY: the language's lock lets one thread at a time use it.
unsafe impl Sync for State {}

static STATE: State = State {
    line: Cell::new(None),
    incoming: RefCell::new(Writer::EMPTY),
};

#[derive(Clone, Copy)]
struct ToEnclave(&'static Activation);

impl Line for ToEnclave {
    fn send_words(&self, words: &[usize]) {
        // SAFETY: the slice has that many.
        unsafe { guest::cleave_host_send_scalars(self.0, 0, words.as_ptr(), words.len()) };
    }

    fn send_bytes(&self, bytes: &[u8]) {
        // SAFETY: likewise.
        unsafe { guest::cleave_host_send_piece(self.0, 0, bytes.as_ptr(), bytes.len()) };
    }

    fn receive(&self, room: &mut [u8]) -> usize {
        self.0.receive_piece(0, room)
    }
}

fn line() -> ToEnclave {
    STATE.line.get().unwrap_or_else(|| {
        let line = ToEnclave(guest::cleave_host_open_line());
        // The secret world runs on the stack of a second lane, which is never given back.
        line.send_words(&[guest::cleave_host_open_line().number]);
        STATE.line.set(Some(line));
        line
    })
}

fn nanoseconds() -> usize {
    // SAFETY: a `timespec` is plain data, which the call fills in.
    let now = unsafe {
        let mut now = zeroed();
        libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut now);
        now
    };
    usize::try_from(now.tv_sec * 1_000_000_000 + now.tv_nsec).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_send(start: *const u8, size: usize) {
    let line = line();
    // SAFETY: the caller owns that many bytes.
    let message = unsafe { c_buffer(start, size) };
    frame::send(&line, Kind::Message, nanoseconds(), message);
    line.0.flush(true);
    STATE.incoming.borrow_mut().clear();
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_receive(reply: &mut Reply) -> bool {
    let mut incoming = STATE.incoming.borrow_mut();
    let (kind, notices) = loop {
        let before = incoming.bytes().len();
        match frame::receive(&line(), &mut incoming) {
            Ok((Kind::Notices, _)) => {}
            Ok((kind, _)) => break (kind, before),
            Err(_) => fail(format_args!("the script's enclave has broken the protocol")),
        }
    };
    if incoming.failure != Failure::None {
        fail(format_args!("no memory is left for an enclave's message"));
    }
    let (notices, message) = incoming.bytes().split_at(notices);
    (reply.notices, reply.message) = (Bytes::of(notices), Bytes::of(message));
    if kind == Kind::Ending {
        let failed = Ending::nowhere(Ending::RUNTIME_FAILED);
        reply.ending = Ending::from_bytes(message).unwrap_or(failed);
    }
    kind == Kind::Message
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_phrase(cause: u32) -> *const c_char {
    PHRASES[cause.min(Ending::RUNTIME_FAILED) as usize].as_ptr()
}

fn or_minus_errno(result: c_int) -> Result<c_int, c_int> {
    // SAFETY: each thread has an `errno`.
    let errno = || unsafe { *libc::__errno_location() };
    (result >= 0).then_some(result).ok_or_else(|| -errno())
}

/// # Safety
/// `socket` is open.
unsafe fn switch_on(socket: c_int, level: c_int, option: c_int) {
    // SAFETY: the option is an `int`, of 4 bytes.
    unsafe { libc::setsockopt(socket, level, option, core::ptr::from_ref(&1).cast(), 4) };
}

/// # Safety
/// `found` came from `getaddrinfo`.
unsafe fn listen_at(found: &libc::addrinfo, port: &mut u16) -> Result<c_int, c_int> {
    // SAFETY: the address has that length. Both families keep the port where `sockaddr_in` does.
    unsafe {
        let (address, mut length) = (found.ai_addr, found.ai_addrlen);
        let its_port = &raw mut (*address.cast::<libc::sockaddr_in>()).sin_port;
        its_port.write(port.to_be());
        let kind = libc::SOCK_STREAM | libc::SOCK_CLOEXEC;
        let socket = or_minus_errno(libc::socket(found.ai_family, kind, 0))?;
        switch_on(socket, libc::SOL_SOCKET, libc::SO_REUSEADDR);
        or_minus_errno(libc::bind(socket, address, length))
            .and_then(|_| or_minus_errno(libc::listen(socket, 16)))
            .and_then(|_| or_minus_errno(libc::getsockname(socket, address, &raw mut length)))
            .inspect_err(|_| _ = libc::close(socket))?;
        *port = u16::from_be(its_port.read());
        Ok(socket)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_script_listen(host: *const c_char, port: &mut u16) -> c_int {
    let mut found = null_mut();
    // SAFETY: the caller owns a string, and the list is freed after its use.
    unsafe {
        if libc::getaddrinfo(host, null(), null(), &raw mut found) != 0 {
            return -libc::EADDRNOTAVAIL;
        }
        let (Ok(result) | Err(result)) = listen_at(&*found, port);
        libc::freeaddrinfo(found);
        result
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_script_accept(listener: c_int) -> c_int {
    // SAFETY: it asks for no address, and a wrong descriptor only fails.
    unsafe {
        let accepted = libc::accept4(listener, null_mut(), null_mut(), libc::SOCK_CLOEXEC);
        let (Ok(result) | Err(result)) = or_minus_errno(accepted)
            .inspect(|&socket| switch_on(socket, libc::IPPROTO_TCP, libc::TCP_NODELAY));
        result
    }
}
