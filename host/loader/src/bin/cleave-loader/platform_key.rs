//! The files of the platform's key: `platform-key` is [`MAGIC`] and 32 random bytes, and
//! `platform-key.pub` is the 32 bytes of the public key that evidence is signed with.

use core::ffi::CStr;

use cleave_loader::linux::errno::{EEXIST, EINVAL, ENAMETOOLONG, ENOENT};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

use crate::services::fill_random;

const MAGIC: &[u8; 32] = b"Cleave platform key, format 1\n\n\n";
const SECRET: &CStr = c"platform-key";
const PUBLIC: &CStr = c"platform-key.pub";

/// It changes the current folder. A key that is there is never replaced.
pub fn read_or_make(folder: &[u8], public: impl Fn(&[u8; 32]) -> [u8; 32]) -> Outcome<[u8; 32]> {
    enter(folder)?;
    if open(SECRET, O_RDONLY) == Err(Errno(ENOENT as usize)) {
        let mut contents = [*MAGIC; 2];
        fill_random(&mut contents[1])?;
        create(SECRET, 0o600, contents.as_flattened())?;
    }
    let mut contents = [0; 65];
    let size = read_fully(open(SECRET, O_RDONLY)?, &mut contents)?;
    let key = contents[..size]
        .strip_prefix(MAGIC)
        .and_then(|key| key.try_into().ok());
    let key = key.ok_or(Errno(EINVAL as usize))?;
    if open(PUBLIC, O_RDONLY).is_err() {
        // Only verifiers on this machine miss it, if the folder is read-only.
        let _ = create(PUBLIC, 0o644, &public(&key));
    }
    Ok(key)
}

fn enter(folder: &[u8]) -> Outcome<()> {
    if !folder.starts_with(b"/") {
        return Err(Errno(ENOENT as usize));
    }
    for name in folder
        .split(|&byte| byte == b'/')
        .filter(|name| !name.is_empty())
    {
        let mut text = [0; 256];
        let room = text[..255].get_mut(..name.len());
        room.ok_or(Errno(ENAMETOOLONG as usize))?
            .copy_from_slice(name);
        // SAFETY: it is a C string. Making it fails if it is there, and then entering it works.
        unsafe {
            let made = syscall!(__NR_mkdir, text.as_ptr(), 0o700);
            syscall!(__NR_chdir, text.as_ptr()).map_err(|errno| made.err().unwrap_or(errno))?;
        }
    }
    Ok(())
}

/// The file appears whole and on the disk, unless another process has been quicker.
fn create(name: &CStr, mode: u32, contents: &[u8]) -> Outcome<()> {
    let mut draft = *b"draft-0123456789abcdef\0";
    fill_random(&mut draft[6..22])?;
    draft[6..22]
        .iter_mut()
        .for_each(|byte| *byte = b'a' + *byte % 16);
    // SAFETY: both names are C strings, and the other calls take no pointer.
    unsafe {
        let file = syscall!(__NR_open, draft.as_ptr(), O_WRONLY | O_CREAT | O_EXCL, mode)?;
        let linked = write_all(file, contents)
            .and_then(|()| plain_syscall!(__NR_fchmod, file, mode))
            .and_then(|_| syscall!(__NR_fsync, file))
            .and_then(|_| syscall!(__NR_link, draft.as_ptr(), name));
        syscall!(__NR_unlink, draft.as_ptr())?;
        if linked != Err(Errno(EEXIST as usize)) {
            linked?;
        }
        syscall!(__NR_fsync, open(c".", O_RDONLY)?).map(drop)
    }
}
