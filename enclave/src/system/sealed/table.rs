//! The open sealed files. Only the holder of the store's turn comes here.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use cleave_store::Handle;
use linux_raw_sys::errno::{EBADF, EMFILE};

use crate::Local;
use crate::system::Outcome;
use crate::system::inside::FIRST;

const MOST_OPEN: usize = 1 << 16;

/// What descriptors that are duplicates of each other share.
pub struct Open {
    pub handle: Handle,
    pub flags: Cell<u32>,
    pub offset: Cell<u64>,
    pub has_changed: Cell<bool>,
    /// Only a folder has one.
    pub path: Option<Vec<u8>>,
}

type Descriptor = (u32, Rc<Open>);

/// In order.
static OPEN: Local<RefCell<Vec<Descriptor>>> = Local(RefCell::new(Vec::new()));

fn position(descriptor: u32) -> Result<usize, usize> {
    OPEN.borrow().binary_search_by_key(&descriptor, |it| it.0)
}

pub fn get(descriptor: u32) -> Outcome<Rc<Open>> {
    Ok(OPEN.borrow()[position(descriptor).or(Err(EBADF))?]
        .1
        .clone())
}

pub fn free_descriptor() -> Outcome<u32> {
    let all = OPEN.borrow();
    let mut numbers = all.iter().map(|it| it.0).filter(|&it| it >= FIRST);
    let free = (FIRST..).find(|&it| numbers.next() != Some(it));
    free.filter(|_| all.len() < MOST_OPEN).ok_or(EMFILE)
}

/// The descriptor is free.
pub fn insert(descriptor: u32, open: Rc<Open>) -> usize {
    let position = position(descriptor).expect_err("it is free");
    OPEN.borrow_mut().insert(position, (descriptor, open));
    descriptor as usize
}

pub fn remove(descriptor: u32) -> Outcome<Rc<Open>> {
    let position = position(descriptor).or(Err(EBADF))?;
    Ok(OPEN.borrow_mut().remove(position).1)
}

pub fn is_open(handle: Handle) -> bool {
    OPEN.borrow().iter().any(|it| it.1.handle == handle)
}
