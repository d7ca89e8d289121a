//! The calls on a path in the sealed store.

use alloc::rc::Rc;
use core::cell::Cell;

use cleave_boundary::calls::table::*;
use cleave_boundary::calls::{Argument, Call, Numbers};
use cleave_store::{Handle, Store};
use linux_raw_sys::errno::*;
use linux_raw_sys::general::*;

use super::table::{self, Open, is_open};
use super::{fill_status, is_one_of, set_time};
use crate::start::config;
use crate::storage::with_store;
use crate::system::paths::{self, Sealed};
use crate::system::{self, Outcome, int};

/// The permissions that a usual `umask` leaves.
const PERMISSIONS: u32 = 0o755;

crate::replaceable! {
    pub fn cleave_store_serve_path(call: &'static Call, registers: Numbers, paths: &[Sealed<'_>]) -> Outcome =
        // SAFETY: it is called only with the registers of a system call.
        |call, registers, paths| unsafe { serve(call, registers, paths) };
}

unsafe fn serve(call: &'static Call, registers: Numbers, paths: &[Sealed<'_>]) -> Outcome {
    let is_path = |it: &Argument| matches!(it, Argument::Path(_) | Argument::PathAt(_));
    let after_path = call
        .arguments
        .iter()
        .rposition(is_path)
        .map_or(0, |it| it + 1);
    let rest = core::array::from_fn(|index| registers[after_path + index]);
    let outcome = with_store(|store| {
        if paths[0].is_spelt_as_folder {
            let found = store.find(paths[0].path).and_then(|it| store.status(it));
            (!found.is_ok_and(|it| !it.is_folder()))
                .then_some(())
                .ok_or(ENOTDIR)?;
        }
        // SAFETY: the caller's promise.
        unsafe { use_path(store, call, paths, rest) }
    });
    if outcome == Err(ENOENT) && call.row == OPEN.row && config().is_debug != 0 {
        let path = paths[0].path.escape_ascii();
        system::explain(
            &alloc::format!("it has no {path}; list a file of the host's in `read` in cleave.toml"),
            0,
        );
    }
    outcome
}

/// `first` and `second` are the arguments that follow the paths.
unsafe fn use_path(
    store: &mut Store,
    call: &Call,
    paths: &[Sealed<'_>],
    [first, second]: [usize; 2],
) -> Outcome {
    let is = |others: &[&Call]| is_one_of(call, others);
    let path = paths[0].path;
    if is(&[&OPEN, &OPEN_TO_WRITE]) {
        return open(store, &paths[0], int(first), int(second));
    }
    if is(&[&MKDIR, &MKDIRAT]) {
        (!paths::is_implied(path)).then_some(()).ok_or(EEXIST)?;
        with_folder(store, path, |store| {
            store.make(path, S_IFDIR | int(first) & PERMISSIONS)
        })?;
    } else if is(&[&UNLINK, &RMDIR, &UNLINKAT]) {
        let is_folder = is(&[&RMDIR]) || is(&[&UNLINKAT]) && int(first) & AT_REMOVEDIR != 0;
        (!paths::is_implied(path)).then_some(()).ok_or(EBUSY)?;
        store.remove(path, is_folder, &is_open)?;
    } else if is(&[&RENAME, &RENAMEAT]) {
        let to = paths[1].path;
        (!paths::is_implied(path) && !paths::is_implied(to))
            .then_some(())
            .ok_or(EBUSY)?;
        let rename = |store: &mut Store| store.rename(path, to, &is_open);
        // No folder is made for a file that is not there.
        if store.find(path).is_ok() {
            with_folder(store, to, rename)?;
        } else {
            rename(store)?;
        }
    } else if is(&[&TRUNCATE]) {
        let file = store.find(path)?;
        store.resize(file, i64::try_from(first).or(Err(EINVAL))?.cast_unsigned())?;
    } else if is(&[&CHMOD]) {
        let found = find_or_make_implied(store, path)?;
        store.describe(found, Some(int(first)), None)?;
    } else if is(&[&UTIMENSAT, &UTIMES, &FUTIMESAT]) {
        let found = find_or_make_implied(store, path)?;
        // SAFETY: the caller's promise.
        unsafe {
            set_time(
                store,
                found,
                first,
                if is(&[&UTIMENSAT]) { 1 } else { 1000 },
            )
        }?;
    } else {
        let found = match store.find(path) {
            Err(ENOENT) if paths::is_implied(path) => Handle::ROOT,
            found => found?,
        };
        if is(&[&STAT, &LSTAT, &FSTATAT]) {
            // SAFETY: the caller's promise.
            return unsafe { fill_status(store, found, first) };
        }
        return if is(&[&READLINK, &READLINKAT]) {
            Err(EINVAL)
        } else {
            Ok(0)
        };
    }
    store.commit().and(Ok(0))
}

fn find_or_make_implied(store: &mut Store, path: &[u8]) -> Outcome<Handle> {
    match store.find(path) {
        Err(ENOENT) if paths::is_implied(path) => {
            store.make_folders(path).and_then(|()| store.find(path))
        }
        found => found,
    }
}

/// Nobody can make a program's folders beforehand, as an installer would. So those outside the one that
/// it starts in are made when they are needed.
fn with_folder<T>(
    store: &mut Store,
    path: &[u8],
    make: impl Fn(&mut Store) -> Outcome<T>,
) -> Outcome<T> {
    let folder = &path[..path.iter().rposition(|&byte| byte == b'/').unwrap_or(0)];
    match make(store) {
        Err(ENOENT) if paths::is_implied(folder) || !paths::is_beneath_start(folder) => {
            store.make_folders(folder).and_then(|()| make(store))
        }
        made => made,
    }
}

fn open(
    store: &mut Store,
    &Sealed {
        path,
        is_spelt_as_folder,
    }: &Sealed<'_>,
    flags: u32,
    mode: u32,
) -> Outcome {
    if flags & O_TMPFILE == O_TMPFILE {
        return Err(EOPNOTSUPP);
    }
    let (descriptor, has) = (table::free_descriptor()?, |flag| flags & flag != 0);
    let (handle, is_new) = match find_or_make_implied(store, path) {
        Err(ENOENT) if has(O_CREAT) && (is_spelt_as_folder || has(O_DIRECTORY)) => {
            return Err(EISDIR);
        }
        Err(ENOENT) if has(O_CREAT) => (
            with_folder(store, path, |store| {
                store.make(path, S_IFREG | mode & PERMISSIONS)
            })?,
            true,
        ),
        Ok(_) if has(O_CREAT) && has(O_EXCL) => return Err(EEXIST),
        found => (found?, false),
    };
    let status = store.status(handle)?;
    match status.is_folder() {
        true if has(O_ACCMODE | O_CREAT | O_TRUNC) => return Err(EISDIR),
        false if has(O_DIRECTORY) => return Err(ENOTDIR),
        false if has(O_TRUNC) && !is_new => store.resize(handle, 0)?,
        _ => {}
    }
    Ok(table::insert(
        descriptor,
        Rc::new(Open {
            handle,
            flags: Cell::new(flags),
            offset: Cell::new(0),
            has_changed: Cell::new(is_new || has(O_TRUNC)),
            path: status.is_folder().then(|| path.into()),
        }),
    ))
}
