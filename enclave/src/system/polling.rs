//! Waiting for descriptors. The host can report only what it was asked about.
//!
//! The pointers among each function's registers are as its call's manual page requires.

use core::cell::Cell;
use core::ptr::NonNull;

use cleave_boundary::c_buffer_mut;
use cleave_boundary::calls::table::{EPOLL_CTL, EPOLL_WAIT, POLL, SELECT};
use cleave_boundary::calls::{Numbers, Size};
use linux_raw_sys::errno::{EINTR, EINVAL, ENOMEM};
use linux_raw_sys::general::*;

use super::memory::Scratch;
use super::relay::relay;
use super::{Outcome, address_of, answers, at, int};
use crate::{Local, heap};

const POLL_BYTES: usize = size_of::<pollfd>();
/// Where `revents` starts.
const ASKED_BYTES: usize = 6;

type Link = Cell<Option<NonNull<Watch>>>;

/// The data of an `epoll_event` is usually a pointer, so it stays inside. The host gets the
/// descriptor in its place.
struct Watch {
    set: u32,
    descriptor: u32,
    data: u64,
    next: Link,
}

/// Chains of watches, by descriptor.
static WATCHES: Local<[Link; 1024]> = Local([const { Cell::new(None) }; 1024]);

pub unsafe fn poll(mut registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    let given = unsafe { c_buffer_mut(at(registers[0]), int(registers[1]) as usize * POLL_BYTES) };
    let mut copy = Scratch::new(given.len())?;
    for (to, from) in copy.chunks_mut(POLL_BYTES).zip(given.chunks(POLL_BYTES)) {
        to[..ASKED_BYTES].copy_from_slice(&from[..ASKED_BYTES]);
    }
    registers[0] = address_of(&mut *copy);
    // SAFETY: the copy is as long as the original.
    unsafe { relay(&POLL, registers) }?;
    let mut ready = 0;
    for (to, from) in given.chunks_mut(POLL_BYTES).zip(copy.chunks(POLL_BYTES)) {
        let always = (POLLERR | POLLHUP | POLLNVAL).to_le_bytes()[0];
        (to[6], to[7]) = (from[6] & (to[4] | always), from[7] & to[5]);
        ready += usize::from(to[ASKED_BYTES..] != [0, 0]);
    }
    Ok(ready)
}

pub unsafe fn select(mut registers: Numbers) -> Outcome {
    registers[0] = int(registers[0]) as usize;
    let (count, size) = (registers[0], Size::DescriptorSet.bytes(&registers));
    let size = size.ok_or(EINVAL)?;
    let mut copies = Scratch::new(3 * size)?;
    // SAFETY: the caller's promise.
    let mut given = [1, 2, 3].map(|position| unsafe {
        let start = registers[position];
        c_buffer_mut(at(start), if start == 0 { 0 } else { size })
    });
    for (index, set) in given.iter().enumerate().filter(|(_, set)| !set.is_empty()) {
        let copy = &mut copies[index * size..][..size];
        for bit in 0..count {
            copy[bit / 8] |= set[bit / 8] & 1 << (bit % 8);
        }
        registers[index + 1] = address_of(copy);
    }
    // SAFETY: the caller's promise, and the copies are as long as the originals.
    unsafe { relay(&SELECT, registers) }?;
    let mut ready = 0;
    for (index, set) in given.iter_mut().enumerate() {
        for (asked, answered) in set.iter_mut().zip(&copies[index * size..]) {
            *asked &= answered;
            ready += asked.count_ones() as usize;
        }
    }
    Ok(ready)
}

/// The link to the first watch of `descriptor` that is `wanted`, or the end of its chain.
fn find(descriptor: u32, wanted: impl Fn(u32) -> bool) -> &'static Link {
    let mut link = &WATCHES.0[descriptor as usize % WATCHES.len()];
    // SAFETY: a watch is live until it is unlinked, and no fiber waits while it holds a link.
    while let Some(watch) = link.get().map(|watch| unsafe { watch.as_ref() })
        && !(watch.descriptor == descriptor && wanted(watch.set))
    {
        link = &watch.next;
    }
    link
}

fn remove(descriptor: u32, wanted: impl Fn(u32) -> bool) {
    while let link = find(descriptor, &wanted)
        && let Some(watch) = link.get()
    {
        // SAFETY: it is live, and came from `malloc`.
        unsafe {
            link.set(watch.as_ref().next.get());
            heap::free(watch.as_ptr().cast());
        }
    }
}

pub fn forget(descriptor: usize) {
    remove(int(descriptor), |_| true);
}

pub unsafe fn watch(mut registers: Numbers) -> Outcome {
    let [set, operation, descriptor, ..] = registers.map(int);
    let is_this = |other| other == set;
    if operation == EPOLL_CTL_DEL {
        remove(descriptor, is_this);
        registers[3] = 0;
        // SAFETY: it has no pointer.
        return unsafe { relay(&EPOLL_CTL, registers) };
    }
    // SAFETY: the caller's promise.
    let epoll_event { events, data } = unsafe { at::<epoll_event>(registers[3]).read() };
    let mut named = epoll_event {
        events,
        data: descriptor.into(),
    };
    registers[3] = address_of(&mut named);
    // It comes first, since another thread may get an event before this call has its answer.
    let before = set_data(set, descriptor, data)?;
    // SAFETY: the event has the table's size.
    unsafe { relay(&EPOLL_CTL, registers) }.inspect_err(|_| match before {
        Some(data) => drop(set_data(set, descriptor, data)),
        None => remove(descriptor, is_this),
    })
}

/// Returns the data that it replaces.
fn set_data(set: u32, descriptor: u32, data: u64) -> Outcome<Option<u64>> {
    let link = find(descriptor, |other| other == set);
    // SAFETY: a linked watch is live, and a new one has room.
    unsafe {
        if let Some(mut watch) = link.get() {
            return Ok(Some(core::mem::replace(&mut watch.as_mut().data, data)));
        }
        let new = NonNull::new(heap::malloc(size_of::<Watch>()).cast()).ok_or(ENOMEM)?;
        new.write(Watch {
            set,
            descriptor,
            data,
            next: Cell::new(None),
        });
        link.set(Some(new));
    }
    Ok(None)
}

pub unsafe fn wait(registers: Numbers) -> Outcome {
    let (set, events) = (int(registers[0]), at::<epoll_event>(registers[1]));
    // SAFETY: the caller's promise, and the result is no more than the room.
    unsafe {
        let (count, mut kept) = (relay(&EPOLL_WAIT, registers)?, 0);
        for index in 0..count {
            let mut event = events.add(index).read();
            let descriptor = u32::try_from(event.data);
            answers::require(descriptor.is_ok());
            // Another thread may have closed it meanwhile.
            if let Some(watch) = find(descriptor.unwrap_or(0), |other| other == set).get() {
                event.data = watch.as_ref().data;
                events.add(kept).write(event);
                kept += 1;
            }
        }
        if kept == 0 && count > 0 {
            return Err(EINTR);
        }
        Ok(kept)
    }
}
