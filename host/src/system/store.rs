//! The host's part in a sealed store: it opens the file, carries messages to a witness, and tells the
//! user what went wrong.

use core::ffi::CStr;
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::{Config, text_of};
use cleave_boundary::store::Settings;
use cleave_loader::linux::errno::{EDESTADDRREQ, ENOENT, ENOTCONN};
use cleave_loader::linux::{
    __NR_memfd_create, __NR_read, Errno, MFD_CLOEXEC, Outcome, close, open_or_make,
};
use cleave_loader::sockets::send_all;
use cleave_loader::syscall;
use cleave_loader::text::Text;

use super::special::from_libc;
use crate::fatal::warn;
use crate::program::SetAtStart;

const PATIENCE: libc::timeval = libc::timeval {
    tv_sec: 10,
    tv_usec: 0,
};

/// Where Cleave keeps what belongs to this user.
pub static DATA_FOLDER: SetAtStart<Text<1024>> = SetAtStart::new();

/// By enclave: 1 more than the socket to its witness, or 0.
static SOCKETS: [AtomicUsize; MAX_ENCLAVES] = [const { AtomicUsize::new(0) }; MAX_ENCLAVES];

fn path(settings: &Settings) -> Option<Text<2048>> {
    let mut path = Text::of(format_args!(""));
    if settings.is_in_data_folder != 0 {
        let folder = DATA_FOLDER.get().map(Text::as_bytes);
        path.push(folder.filter(|it| !it.is_empty())?);
        path.push(b"/");
    }
    path.push(settings.file());
    Some(path)
}

pub fn open(settings: &Settings) -> Outcome {
    if settings.kind == Settings::IN_MEMORY {
        // SAFETY: the name is a C string.
        return unsafe { syscall!(__NR_memfd_create, c"cleave-store", MFD_CLOEXEC) };
    }
    let path = path(settings).ok_or(Errno(ENOENT as usize))?;
    open_or_make(path.as_c_str(), settings.is_in_data_folder != 0)
}

/// Says what the enclave has found, and then how the C library words `errno`, unless that is 0.
pub fn explain(config: &Config, finding: &[u8], errno: usize) {
    let path = path(&config.store).filter(|_| config.store.kind == Settings::ON_DISK);
    let place = core::fmt::from_fn(|out| match &path {
        Some(path) => write!(out, " ({})", printable(path.as_bytes())),
        None => Ok(()),
    });
    let reason = core::fmt::from_fn(|out| match errno {
        0 => Ok(()),
        _ => write!(out, ": {}", crate::text::Reason(Errno(errno))),
    });
    warn(format_args!(
        "sealed data of enclave \"{}\"{place}: {}{reason}",
        config.color().escape_ascii(),
        printable(finding)
    ));
}

pub fn printable(bytes: &[u8]) -> impl core::fmt::Display {
    core::fmt::from_fn(|out| {
        bytes.utf8_chunks().try_for_each(|chunk| {
            let mut letters = chunk.valid().chars();
            letters.try_for_each(|it| match it.is_control() {
                true => write!(out, "{}", it.escape_default()),
                false => write!(out, "{it}"),
            })?;
            write!(out, "{}", chunk.invalid().escape_ascii())
        })
    })
}

pub fn dial_witness(config: &Config) -> Outcome {
    if let Some(old) = SOCKETS[config.index].swap(0, Relaxed).checked_sub(1) {
        close(old);
    }
    let chosen = super::special::variable(c"CLEAVE_WITNESS");
    let address = chosen.map_or(text_of(&config.store.witness), CStr::to_bytes);
    let (host, port) = (str::from_utf8(address).ok())
        .and_then(|it| it.rsplit_once(':'))
        .ok_or(Errno(EDESTADDRREQ as usize))?;
    let [host, port] =
        [host.trim_matches(['[', ']']), port].map(|it| Text::<256>::of(format_args!("{it}")));
    let mut socket = Err(Errno(EDESTADDRREQ as usize));
    let mut list = null_mut();
    // SAFETY: both are C strings, and the list is used only until it is freed.
    unsafe {
        let (host, port) = (host.as_c_str().as_ptr(), port.as_c_str().as_ptr());
        if libc::getaddrinfo(host, port, null(), &raw mut list) == 0 {
            let all = core::iter::successors(list.as_ref(), |it| it.ai_next.as_ref());
            for address in all.filter(|it| it.ai_socktype == libc::SOCK_STREAM) {
                socket = socket.or_else(|_| connect(address));
            }
            libc::freeaddrinfo(list);
        }
    }
    SOCKETS[config.index].store(socket? + 1, Relaxed);
    Ok(0)
}

/// # Safety
/// `address` is from `getaddrinfo`.
unsafe fn connect(address: &libc::addrinfo) -> Outcome {
    // SAFETY: the caller's promise, and each option has the size that is given.
    unsafe {
        let socket = libc::socket(address.ai_family, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0);
        let number = from_libc(socket)?;
        let (patience, yes) = (PATIENCE, 1);
        for option in [libc::SO_RCVTIMEO, libc::SO_SNDTIMEO] {
            libc::setsockopt(
                socket,
                libc::SOL_SOCKET,
                option,
                (&raw const patience).cast(),
                16,
            );
        }
        libc::setsockopt(
            socket,
            libc::IPPROTO_TCP,
            libc::TCP_NODELAY,
            (&raw const yes).cast(),
            4,
        );
        from_libc(libc::connect(socket, address.ai_addr, address.ai_addrlen))
            .inspect_err(|_| close(number))?;
        Ok(number)
    }
}

fn socket(config: &Config) -> Outcome {
    let socket = SOCKETS[config.index].load(Relaxed).checked_sub(1);
    socket.ok_or(Errno(ENOTCONN as usize))
}

pub fn tell_witness(config: &Config, bytes: &[u8]) -> Outcome {
    send_all(socket(config)?, bytes).map(|()| bytes.len())
}

pub fn hear_witness(config: &Config, bytes: &mut [u8]) -> Outcome {
    // SAFETY: the slice is writable.
    unsafe { syscall!(__NR_read, socket(config)?, bytes.as_mut_ptr(), bytes.len()) }
}
