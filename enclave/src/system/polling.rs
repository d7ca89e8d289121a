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

/// By the low bits of a descriptor: whether such a one has been a set.
static SETS: Local<[Cell<bool>; 1024]> = Local([const { Cell::new(false) }; 1024]);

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

fn chain_of(descriptor: u32) -> &'static Link {
    &WATCHES.0[descriptor as usize % WATCHES.len()]
}

/// The link to the first watch from here on that is `wanted`, or the end of the chain.
fn search(mut link: &'static Link, wanted: impl Fn(&Watch) -> bool) -> &'static Link {
    // SAFETY: a watch is live until it is unlinked, and no fiber waits while it holds a link.
    while let Some(watch) = link.get().map(|watch| unsafe { watch.as_ref() })
        && !wanted(watch)
    {
        link = &watch.next;
    }
    link
}

fn find(set: u32, descriptor: u32) -> &'static Link {
    search(chain_of(descriptor), |it| {
        (it.set, it.descriptor) == (set, descriptor)
    })
}

/// Returns whether there was a watch.
fn unlink(link: &Link) -> bool {
    // SAFETY: it is live, and came from `malloc`.
    let free = |watch: &NonNull<Watch>| unsafe {
        link.set(watch.as_ref().next.get());
        heap::free(watch.as_ptr().cast());
    };
    link.get().inspect(free).is_some()
}

/// The descriptor is being closed, and the data of its watches may be about to be freed.
pub fn forget(descriptor: u32) {
    while unlink(search(chain_of(descriptor), |it| {
        it.descriptor == descriptor
    })) {}
    if SETS[descriptor as usize % SETS.len()].get() {
        for chain in &WATCHES.0 {
            while unlink(search(chain, |it| it.set == descriptor)) {}
        }
    }
}

pub unsafe fn watch(mut registers: Numbers) -> Outcome {
    let [set, operation, descriptor, ..] = registers.map(int);
    if operation == EPOLL_CTL_DEL {
        unlink(find(set, descriptor));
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
        Some(data) => _ = set_data(set, descriptor, data),
        None => _ = unlink(find(set, descriptor)),
    })
}

/// Returns the data that it replaces.
fn set_data(set: u32, descriptor: u32, data: u64) -> Outcome<Option<u64>> {
    SETS[set as usize % SETS.len()].set(true);
    let link = find(set, descriptor);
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
            if let Some(watch) = find(set, descriptor.unwrap_or(0)).get() {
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
