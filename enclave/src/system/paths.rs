//! Keeps the enclave to the paths that `cleave.toml` lists, by their spelling. The host can still
//! put any contents there, but cannot make a library read a file that nobody meant it to.

use core::cell::{Cell, UnsafeCell};
use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use cleave_boundary::calls::table::{REFUSED, WHERE};
use cleave_boundary::calls::{MAX_PATH, Right};
use linux_raw_sys::errno::{EACCES, ENAMETOOLONG};

use super::relay::relay_unchecked_paths;
use super::{CURRENT_FOLDER, Outcome, address_of};
use crate::Local;

unsafe extern "C" {
    /// C strings, up to an empty one. Each is `r`, `w` or `e`, and then a path or a variable's name.
    static cleave_listed: c_char;
}

/// The folder that the program started in, from which listed paths count.
static START: Local<UnsafeCell<Path>> = Local(UnsafeCell::new(Path::new()));
static KNOWS_START: Local<Cell<bool>> = Local(Cell::new(false));

/// By descriptor: what may be done beneath it.
static OPENED: Local<[Cell<Right>; 4096]> = Local([const { Cell::new(Right::None) }; 4096]);

/// An absolute path without `.`, `..` or a slash at its end. The root is empty.
#[derive(Clone)]
pub struct Path {
    bytes: [MaybeUninit<u8>; MAX_PATH],
    length: usize,
}

/// What `cleave.toml` lists under a letter.
pub fn listed(letter: u8) -> impl Iterator<Item = &'static CStr> {
    let mut next = &raw const cleave_listed;
    let all = core::iter::from_fn(move || {
        // SAFETY: the builder ends the list with an empty string, where this stays.
        let entry = unsafe { CStr::from_ptr(next) };
        next = next.wrapping_add(entry.to_bytes().len() + usize::from(!entry.is_empty()));
        (!entry.is_empty()).then_some(entry)
    });
    all.filter(move |entry| entry.to_bytes()[0] == letter)
        .map(|entry| &entry[1..])
}

pub fn note_opened(descriptor: usize, right: Right) {
    if let Some(opened) = OPENED.get(descriptor) {
        opened.set(right);
    }
}

/// The path to send to the host, and all that may be done with it.
pub fn check<'a>(
    folder: usize,
    path: &'a CStr,
    needed: Right,
    resolved: &'a mut Path,
) -> Outcome<(&'a CStr, Right)> {
    let bytes = path.to_bytes();
    let climbs = bytes.split(|&byte| byte == b'/').any(|name| name == b"..");
    if bytes.len() >= MAX_PATH {
        return Err(ENAMETOOLONG);
    }
    // It names the descriptor itself, or nothing.
    if bytes.is_empty() {
        return Ok((path, Right::None));
    }
    if bytes[0] != b'/' && folder != CURRENT_FOLDER {
        let opened = OPENED.get(folder).filter(|_| !climbs);
        let granted = opened.map_or(Right::None, Cell::get);
        return allow(bytes, granted, needed).map(|()| (path, granted));
    }

    let start = start()?;
    if bytes[0] != b'/' {
        resolved.become_current()?;
    }
    resolved.follow(bytes)?;
    let mut granted = Right::None;
    for (letter, right) in [(b'r', Right::Read), (b'w', Right::Write)] {
        for entry in listed(letter) {
            let mut top = start.clone();
            top.follow(entry.to_bytes())?;
            if top.contains(resolved) {
                granted = granted.max(right);
            } else if resolved.contains(&top) {
                granted = granted.max(Right::Look);
            }
        }
    }
    // After a symbolic link, the kernel's `..` leads elsewhere than the one that was checked.
    let checked = resolved.terminate()?;
    allow(checked.to_bytes(), granted, needed)?;
    Ok((if climbs { checked } else { path }, granted))
}

fn allow(path: &[u8], granted: Right, needed: Right) -> Outcome<()> {
    if granted >= needed {
        return Ok(());
    }
    let (start, size) = (path.as_ptr().expose_provenance(), path.len());
    // SAFETY: the slice has that size.
    unsafe { relay_unchecked_paths(&REFUSED, [start, size, needed as usize, 0, 0, 0]) }?;
    Err(EACCES)
}

/// `chdir` comes here before it is relayed, so the first answer is the right one. It is not asked
/// for if no listed path needs it, since the folder may be gone.
fn start() -> Outcome<&'static Path> {
    if !KNOWS_START.get() {
        let mut current = Path::new();
        if listed(b'r')
            .chain(listed(b'w'))
            .any(|it| !it.to_bytes().starts_with(b"/"))
        {
            current.become_current()?;
        }
        if !KNOWS_START.replace(true) {
            // SAFETY: no reference has been handed out.
            unsafe { *START.get() = current };
        }
    }
    // SAFETY: it no longer changes.
    Ok(unsafe { &*START.get() })
}

impl Path {
    pub const fn new() -> Self {
        Self {
            bytes: [MaybeUninit::uninit(); MAX_PATH],
            length: 0,
        }
    }

    fn as_bytes(&self) -> &[u8] {
        // SAFETY: the first `length` bytes have been written.
        unsafe { core::slice::from_raw_parts(self.bytes.as_ptr().cast(), self.length) }
    }

    fn become_current(&mut self) -> Outcome<()> {
        let mut answer = [0; MAX_PATH];
        let registers = [address_of(&mut answer), MAX_PATH, 0, 0, 0, 0];
        // SAFETY: the buffer has that size.
        let length = unsafe { relay_unchecked_paths(&WHERE, registers) }?;
        self.follow(&answer[..length - 1])
    }

    fn follow(&mut self, path: &[u8]) -> Outcome<()> {
        if path.first() == Some(&b'/') {
            self.length = 0;
        }
        for name in path.split(|&byte| byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => {
                    let slash = self.as_bytes().iter().rposition(|&byte| byte == b'/');
                    self.length = slash.unwrap_or(0);
                }
                _ => b"/".iter().chain(name).try_for_each(|&it| self.push(it))?,
            }
        }
        Ok(())
    }

    fn push(&mut self, byte: u8) -> Outcome<()> {
        let next = self.bytes.get_mut(self.length).ok_or(ENAMETOOLONG)?;
        next.write(byte);
        self.length += 1;
        Ok(())
    }

    fn terminate(&mut self) -> Outcome<&CStr> {
        if self.length == 0 {
            return Ok(c"/");
        }
        self.push(0)?;
        CStr::from_bytes_with_nul(self.as_bytes()).map_err(|_| EACCES)
    }

    fn contains(&self, other: &Self) -> bool {
        let rest = other.as_bytes().strip_prefix(self.as_bytes());
        matches!(rest, Some([] | [b'/', ..]))
    }
}
