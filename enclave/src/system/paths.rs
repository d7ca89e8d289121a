//! Decides by its spelling whether a path is one of the host's that `cleave.toml` lists. Any other is in
//! the sealed store, or refused if there is none.
//!
//! With a store, no answer of the host's may bear on that, or it could have a secret written outside, or
//! an old file read. So the enclave keeps its current folder itself, and the folder that the program
//! starts in has a fixed name.

use alloc::vec::Vec;
use core::cell::{Cell, RefCell, UnsafeCell};
use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

use cleave_boundary::c_buffer_mut;
use cleave_boundary::calls::table::{CHDIR, GETCWD, REFUSED, STAT, WHERE};
use cleave_boundary::calls::{MAX_PATH, Numbers, Right};
use cleave_boundary::store::Settings;
use linux_raw_sys::errno::{EACCES, ENAMETOOLONG, ENOENT, ENOTDIR, ERANGE};
use linux_raw_sys::general::{S_IFDIR, S_IFMT, stat};

use super::relay::{explain, relay_paths, relay_to_host, relay_unchecked_paths};
use super::{CURRENT_FOLDER, Outcome, address_of, at, inside, int};
use crate::start::config;
use crate::{Local, lock};

unsafe extern "C" {
    /// C strings, up to an empty one. Each is `r`, `w` or `e`, and then a path or a variable's name.
    static cleave_listed: c_char;
}

/// The folder that the program started in, from which listed paths count.
static START: Local<UnsafeCell<Path>> = Local(UnsafeCell::new(Path::new()));
static KNOWS_START: Local<Cell<bool>> = Local(Cell::new(false));

/// With a store, that folder's name.
const START_NAME: &[u8] = b"/.start";

/// With a store, where `chdir` has led.
static CURRENT: Local<RefCell<Option<Vec<u8>>>> = Local(RefCell::new(None));

/// By descriptor: what may be done beneath it.
static OPENED: Local<[Cell<Right>; 4096]> = Local([const { Cell::new(Right::None) }; 4096]);

/// An absolute path without `.`, `..` or a slash at its end. The root is empty.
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

pub enum Target<'a> {
    /// The path to send to the host, and all that may be done with it.
    Host(&'a CStr, Right),
    Sealed(Sealed<'a>),
}

pub struct Sealed<'a> {
    pub path: &'a [u8],
    pub is_spelt_as_folder: bool,
}

fn has_store() -> bool {
    config().store.kind != Settings::NONE
}

fn contains(folder: &[u8], path: &[u8]) -> bool {
    matches!(path.strip_prefix(folder), Some([] | [b'/', ..]))
}

pub fn is_beneath_start(path: &[u8]) -> bool {
    contains(START_NAME, path)
}

/// Whether a sealed folder is taken to be there before anything has made it.
pub fn is_implied(path: &[u8]) -> bool {
    [START_NAME, b"/tmp"].contains(&path) || lock::holding(|| granted_to(path)) == Ok(Right::Look)
}

/// The sealed path of an object's name.
pub fn from_start(name: &[u8]) -> Outcome<Vec<u8>> {
    let mut path = Path::new();
    path.follow(START_NAME)?;
    path.follow(Some(name).filter(|it| !it.is_empty()).ok_or(ENOENT)?)?;
    Ok(path.as_bytes().into())
}

pub fn check<'a>(
    folder: usize,
    path: &'a CStr,
    needed: Right,
    resolved: &'a mut Path,
) -> Outcome<Target<'a>> {
    let bytes = path.to_bytes();
    let climbs = bytes.split(|&byte| byte == b'/').any(|name| name == b"..");
    if bytes.len() >= MAX_PATH {
        return Err(ENAMETOOLONG);
    }
    // It names the descriptor itself, or nothing.
    if bytes.is_empty() {
        return Ok(Target::Host(path, Right::None));
    }
    let is_absolute = bytes[0] == b'/';
    if !is_absolute && inside::has(folder) {
        resolved.follow(&(inside::server()?.folder)(int(folder))?)?;
    } else if !is_absolute && folder != CURRENT_FOLDER {
        let opened = OPENED.get(folder).filter(|_| !climbs);
        let granted = opened.map_or(Right::None, Cell::get);
        return (granted >= needed)
            .then_some(Target::Host(path, granted))
            .ok_or_else(|| refuse(bytes, needed));
    } else if !is_absolute {
        start()?;
        resolved.become_current()?;
    }
    // After a symbolic link, the kernel's `..` leads elsewhere than the one that was checked.
    let mut is_as_spelt =
        !climbs && (is_absolute || !has_store() || resolved.as_bytes() == START_NAME);
    resolved.follow(bytes).inspect_err(|&errno| {
        if errno == EACCES {
            explain(
                "no path can lead above the folder that the program starts in; use an absolute one",
                0,
            );
        }
    })?;

    let granted = granted_to(resolved.as_bytes())?;
    let is_systems = [&b"/dev"[..], b"/proc", b"/sys"]
        .iter()
        .any(|it| contains(it, resolved.as_bytes()));
    if has_store() && granted <= Right::Look && !is_systems {
        let is_spelt_as_folder = bytes.ends_with(b"/") || bytes.ends_with(b"/.");
        return Ok(Target::Sealed(Sealed {
            path: resolved.as_bytes(),
            is_spelt_as_folder,
        }));
    } else if granted < needed {
        return Err(refuse(resolved.terminate()?.to_bytes(), needed));
    }
    if has_store() && is_beneath_start(resolved.as_bytes()) {
        is_as_spelt &= !is_absolute;
        resolved.make_relative();
    }
    Ok(Target::Host(
        if is_as_spelt {
            path
        } else {
            resolved.terminate()?
        },
        granted,
    ))
}

fn granted_to(path: &[u8]) -> Outcome<Right> {
    let (start, mut granted) = (start()?, Right::None);
    for (letter, right) in [(b'r', Right::Read), (b'w', Right::Write)] {
        for entry in listed(letter) {
            let mut top = Path::new();
            top.follow(start.as_bytes())?;
            top.follow(entry.to_bytes())?;
            if contains(top.as_bytes(), path) {
                granted = granted.max(right);
            } else if contains(path, top.as_bytes()) {
                granted = granted.max(Right::Look);
            }
        }
    }
    Ok(granted)
}

/// Tells the user, and returns what the call fails with.
pub fn refuse(path: &[u8], needed: Right) -> u32 {
    let path = path
        .strip_prefix(START_NAME)
        .and_then(|it| it.strip_prefix(b"/"))
        .unwrap_or(path);
    let (start, size) = (path.as_ptr().expose_provenance(), path.len());
    // SAFETY: the slice has that size.
    let _ = unsafe { relay_unchecked_paths(&REFUSED, [start, size, needed as usize, 0, 0, 0]) };
    EACCES
}

/// # Safety
/// Here and below, the pointers among the registers are as the call's manual page requires.
pub unsafe fn current_folder(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        if !has_store() {
            return relay_to_host(&GETCWD, registers);
        }
        let mut current = Path::new();
        current.become_current()?;
        let text = current.terminate()?.to_bytes_with_nul();
        let to = c_buffer_mut(at(registers[0]), registers[1]).get_mut(..text.len());
        to.ok_or(ERANGE)?.copy_from_slice(text);
        Ok(text.len())
    }
}

pub unsafe fn change_folder([path, ..]: Numbers) -> Outcome {
    // SAFETY: the caller's promise; all zeros is a `stat`.
    unsafe {
        if !has_store() {
            return relay_paths(&CHDIR, [path, 0, 0, 0, 0, 0]);
        }
        let (mut status, mut new) = (core::mem::zeroed::<stat>(), Path::new());
        relay_paths(&STAT, [path, address_of(&mut status), 0, 0, 0, 0])?;
        (status.st_mode & S_IFMT == S_IFDIR)
            .then_some(())
            .ok_or(ENOTDIR)?;
        new.become_current()?;
        new.follow(CStr::from_ptr(at(path)).to_bytes())?;
        CURRENT.replace(Some(new.as_bytes().into()));
    }
    Ok(0)
}

/// `chdir` comes here before it is relayed, so the first answer is the right one. It is not asked
/// for if no listed path needs it, since the folder may be gone.
fn start() -> Outcome<&'static Path> {
    if !KNOWS_START.get() {
        let mut current = Path::new();
        if has_store() {
            current.follow(START_NAME)?;
        } else if listed(b'r')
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
        if has_store() {
            return self.follow(CURRENT.borrow().as_deref().unwrap_or(START_NAME));
        }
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
                // The enclave has no name for what is above it.
                b".." if has_store() && self.as_bytes() == START_NAME => return Err(EACCES),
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

    /// It is beneath the start.
    fn make_relative(&mut self) {
        self.bytes.copy_within(START_NAME.len()..self.length, 1);
        self.bytes[0].write(b'.');
        self.length -= START_NAME.len() - 1;
    }
}
