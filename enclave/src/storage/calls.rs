//! `<cleave/store.h>`. Each function's pointers are as the header requires. The handle of the store only
//! tells the compiler which enclave a call belongs in.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};
use core::ptr::NonNull;

use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_store::{Heap, Store};
use linux_raw_sys::errno::{EBUSY, EINVAL};
use linux_raw_sys::general::S_IFREG;

use super::{IS_RUNTIMES_TRANSACTION, Turn, WAS_DESTROYED, in_turn, with_store};
use crate::libc::to_c;
use crate::system::{Outcome, paths, sealed};

type Unused = *const u8;

const FILE: u32 = S_IFREG | 0o600;

unsafe fn path(name: *const c_char) -> Outcome<Vec<u8>> {
    // SAFETY: the caller's promise.
    paths::from_start(unsafe { CStr::from_ptr(name) }.to_bytes())
}

fn status(outcome: Outcome<()>) -> c_int {
    to_c(outcome.and(Ok(0)))
}

/// It is durable on return, unless the caller has a transaction open.
fn change<T>(action: impl FnOnce(&mut Store) -> Outcome<T>) -> Outcome<T> {
    in_turn(|turn| {
        turn.require_own_transaction()?;
        turn.with_store(|store| store.atomically(action))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_open(store: &mut Unused) -> c_int {
    *store = NonNull::dangling().as_ptr();
    status(with_store(|store| store.find(b"").map(drop)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_store_read(
    _: Unused,
    name: *const c_char,
    start: *mut u8,
    size: usize,
    offset: u64,
) -> isize {
    // SAFETY: the caller's promise.
    let (path, bytes) = unsafe { (path(name), c_buffer_mut(start, size)) };
    let read = with_store(|store| {
        store
            .find(&path?)
            .and_then(|it| store.read(it, offset, bytes))
    });
    to_c(read.map(usize::cast_signed))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_store_write(
    _: Unused,
    name: *const c_char,
    start: *const u8,
    size: usize,
    offset: u64,
) -> c_int {
    // SAFETY: the caller's promise.
    let (path, bytes) = unsafe { (path(name), c_buffer(start, size)) };
    status(change(|store| {
        store
            .find_or_make(&path?, FILE)
            .and_then(|it| store.write_all(it, offset, bytes))
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_store_size(_: Unused, name: *const c_char) -> i64 {
    // SAFETY: the caller's promise.
    let path = unsafe { path(name) };
    let found = with_store(|store| store.find(&path?).and_then(|it| store.status(it)));
    to_c(found.map(|it| it.size.cast_signed()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_store_resize(_: Unused, name: *const c_char, size: u64) -> c_int {
    // SAFETY: the caller's promise.
    let path = unsafe { path(name) };
    status(change(|store| {
        store
            .find_or_make(&path?, FILE)
            .and_then(|it| store.resize(it, size))
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_store_remove(_: Unused, name: *const c_char) -> c_int {
    // SAFETY: the caller's promise.
    let path = unsafe { path(name) };
    status(change(|store| {
        store.remove(&path?, false, &sealed::is_open)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_begin(_: Unused) -> c_int {
    status(with_store(Store::begin))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_commit(_: Unused) -> c_int {
    end_transaction(Store::end)
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_abort(_: Unused) -> c_int {
    end_transaction(Store::abort)
}

fn end_transaction(how: fn(&mut Store) -> Outcome<()>) -> c_int {
    status(in_turn(|turn| {
        turn.require_own_transaction()?;
        if IS_RUNTIMES_TRANSACTION.get() {
            return Err(EBUSY);
        }
        turn.with_store(how)
    }))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_reseal(_: Unused) -> c_int {
    status(with_store(Store::reseal))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_export(_: Unused) -> c_int {
    status(with_store(Store::export))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_store_destroy(_: Unused) -> c_int {
    status(in_turn(|turn: &mut Turn| {
        if IS_RUNTIMES_TRANSACTION.get() {
            return Err(EBUSY);
        }
        WAS_DESTROYED.set(true);
        turn.with_store(Store::destroy).map(|()| *turn.0 = None)
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_heap_open(heap: &mut *mut Heap, name: *const c_char) -> c_int {
    *heap = core::ptr::null_mut();
    // SAFETY: the caller's promise.
    let path = unsafe { path(name) };
    status(change(|store| Heap::open(store, &path?)).map(|it| *heap = Box::into_raw(Box::new(it))))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_heap_close(_: Option<Box<Heap>>) {}

#[unsafe(no_mangle)]
extern "C" fn cleave_heap_alloc(heap: &Heap, reference: &mut u64, size: u64) -> c_int {
    status(change(|store| heap.allocate(store, size)).map(|it| *reference = it))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_heap_free(heap: &Heap, reference: u64) -> c_int {
    status(change(|store| heap.free(store, reference)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_heap_read(
    heap: &Heap,
    reference: u64,
    start: *mut u8,
    size: usize,
    offset: u64,
) -> c_int {
    // SAFETY: the caller's promise.
    let bytes = unsafe { c_buffer_mut(start, size) };
    status(with_store(|store| {
        heap.read(store, reference, offset, bytes)
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_heap_write(
    heap: &Heap,
    reference: u64,
    start: *const u8,
    size: usize,
    offset: u64,
) -> c_int {
    // SAFETY: the caller's promise.
    let bytes = unsafe { c_buffer(start, size) };
    status(change(|store| heap.write(store, reference, offset, bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_heap_root(heap: &Heap, reference: &mut u64) -> c_int {
    status(with_store(|store| heap.root(store)).map(|it| *reference = it))
}

#[unsafe(no_mangle)]
extern "C" fn cleave_heap_set_root(heap: &Heap, reference: u64) -> c_int {
    status(change(|store| heap.set_root(store, reference)))
}

struct Mirror {
    path: Vec<u8>,
    buffers: Vec<(*mut u8, usize)>,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_mirror_open(mirror: &mut *mut Mirror, name: *const c_char) -> c_int {
    *mirror = core::ptr::null_mut();
    let buffers = Vec::new();
    // SAFETY: the caller's promise.
    status(
        unsafe { path(name) }
            .map(|path| *mirror = Box::into_raw(Box::new(Mirror { path, buffers }))),
    )
}

#[unsafe(no_mangle)]
extern "C" fn cleave_mirror_close(_: Option<Box<Mirror>>) {}

#[unsafe(no_mangle)]
extern "C" fn cleave_mirror_add(mirror: &mut Mirror, start: *mut u8, size: usize) -> c_int {
    let overlaps = |&(other, length): &(*mut u8, usize)| {
        other < start.wrapping_add(size) && start < other.wrapping_add(length)
    };
    if mirror.buffers.iter().any(overlaps) {
        return status(Err(EINVAL));
    }
    mirror.buffers.push((start, size));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_mirror_save(mirror: &Mirror) -> c_int {
    // SAFETY: the buffers are still there.
    let buffers = Vec::from_iter(
        mirror
            .buffers
            .iter()
            .map(|&(start, size)| unsafe { c_buffer(start, size) }),
    );
    status(change(|store| store.save(&mirror.path, &buffers)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_mirror_restore(mirror: &Mirror) -> c_int {
    // SAFETY: the buffers are still there, and none overlaps another.
    let mut buffers = Vec::from_iter(
        mirror
            .buffers
            .iter()
            .map(|&(start, size)| unsafe { c_buffer_mut(start, size) }),
    );
    to_c(with_store(|store| store.restore(&mirror.path, &mut buffers)).map(c_int::from))
}
