//! A fiber: the enclave's side of one lane. It runs one activation after another.

use core::cell::Cell;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use cleave_boundary::channel::{Lane, MAX_ENCLAVES, MAX_LANES, Port, Relay};
use cleave_boundary::image::FIBER_STATE;

use cleave_boundary::platform::Stop;
use cleave_boundary::record::{Kind, Record};
use cleave_boundary::ring::{Message, Reader, Ring, Writer};

use cleave_mail::Outlet;

use crate::link::Link;
use crate::mail::Inside;
use crate::start::{self, config, platform};
use crate::station::station;
use crate::{context, executor, jump, libc, queue, stop, system};

unsafe extern "C" {
    /// The program's slice, which refuses entries that are not open. In an image with threads, the
    /// builder puts sysroot/libc/activations.c before it.
    safe fn cleave_activation(entry: u32);
}

/// A bit for each lane whose fiber exists. Only that lane's executor sets it.
static CREATED: [AtomicU8; MAX_LANES / 8] = [const { AtomicU8::new(0) }; MAX_LANES / 8];

/// It lies just above its stack, in pages that start zeroed. That is a valid state for every field
/// but `lane`, `port` and `relay`.
#[repr(C, align(16))]
pub struct Fiber {
    pub number: usize,
    pub lane: Lane,
    pub port: &'static Port,
    pub relay: &'static Relay,
    pub requests: Reader,
    replies: Writer,
    pub entry: Cell<u32>,
    /// Rises with each activation, so that links can tell them apart.
    pub serial: Cell<usize>,
    /// Its activation cannot be discarded.
    pub is_pinned: Cell<bool>,
    /// The fiber whose stack it has besides its own.
    pub lender: Cell<Option<&'static Fiber>>,
    pub scheduling: executor::FiberState,
    pub queued: queue::Successors,
    pub jump_points: jump::Chain,
    context: context::Saved,
    errno: Cell<i32>,
    /// Its own value of FS, or 0.
    pub thread: Cell<usize>,
    pub system: system::Rings,
    pub outlet: Outlet<Inside>,
    pub links: [Link; MAX_ENCLAVES],
}

const _: () = assert!(size_of::<Fiber>() <= FIBER_STATE);

impl Fiber {
    /// The fiber of a lane that the host has named. A new one waits for its first activation.
    pub fn of_lane(number: usize) -> &'static Self {
        if number >= platform().layout.lanes || !station().executor.serves(number) {
            stop(Stop::BrokenProtocol);
        }
        let stack = config().stack(number);
        let bottom = start::address(stack.start);
        let fiber = core::ptr::with_exposed_provenance_mut::<Self>(bottom + stack.size);
        if !Self::exists(number) {
            let lane = start::lane(number);
            CREATED[number / 8].fetch_or(1 << (number % 8), Relaxed);
            if !(platform().commit)(bottom, stack.size + FIBER_STATE) {
                stop(Stop::NoStack);
            }
            // SAFETY: the pages have just been committed, and nothing refers to them.
            unsafe {
                (&raw mut (*fiber).number).write(number);
                (&raw mut (*fiber).lane).write(lane);
                (&raw mut (*fiber).port).write(&lane.ports[config().index]);
                (&raw mut (*fiber).relay).write(&lane.relays[config().index]);
            }
        }
        // SAFETY: it has been initialised, and is never unmapped.
        unsafe { &*fiber }
    }

    /// Takes the stack of an unused lane for good.
    pub fn borrow_stack(&self, lane: usize) -> &'static Self {
        if Self::exists(lane) {
            stop(Stop::BrokenProtocol);
        }
        let lender = Self::of_lane(lane);
        lender.scheduling.retire();
        self.lender.set(Some(lender));
        lender
    }

    pub fn exists(lane: usize) -> bool {
        CREATED
            .get(lane / 8)
            .is_some_and(|it| it.load(Relaxed) >> (lane % 8) & 1 == 1)
    }

    /// Suspends `from`, or abandons the start-up stack, and runs this fiber.
    pub fn resume(&self, from: Option<&Self>) {
        let errno = libc::errno().get();
        if self.thread.get() != 0 {
            // SAFETY: the fiber ran with this block before.
            unsafe { libc::set_thread(self.thread.get()) };
        }
        libc::errno().set(self.errno.get());
        let abandoned = context::Saved::new(0);
        let saved = from.map_or(&abandoned, |from| {
            from.errno.set(errno);
            &from.context
        });
        // SAFETY: this fiber is not running, so its context is current or its stack unused.
        unsafe {
            context::switch(
                self.stack_top(),
                await_activation,
                saved,
                self.context.get(),
            )
        }
    }

    #[inline(always)]
    pub fn receive(&'static self, kind: Kind, site: u32) -> usize {
        let next_word = || {
            self.requests
                .word(&self.port.requests, || executor::next_frame(self))
        };
        let record = Record::decode(next_word);
        match record.value_at(kind, site) {
            Ok(value) if site != 0 => value,
            _ => self.divert(record),
        }
    }

    /// Deals with a record other than the one that this fiber has come to.
    #[cold]
    fn divert(&self, record: Record) -> ! {
        match record.kind {
            Kind::Start => self.activate(record),
            Kind::Jump => self.jump_points.resume(record.site, record.value),
            Kind::Value | Kind::Bytes => stop(Stop::BrokenProtocol),
        }
    }

    pub fn receive_bytes(&'static self, site: u32, bytes: &mut [u8]) {
        if self.receive(Kind::Bytes, site) != bytes.len() {
            stop(Stop::BrokenProtocol);
        }
        self.requests
            .bytes(&self.port.requests, bytes, || executor::next_frame(self));
    }

    /// Waits for a piece for a guest, whose activation is pinned, and returns its size.
    #[inline(always)]
    pub fn receive_piece(&'static self, room: &mut [u8]) -> usize {
        let (ring, next_frame) = (&self.port.requests, || executor::next_frame(self));
        let record = Record::decode(|| self.requests.word(ring, next_frame));
        crate::from_host(self.requests.piece(ring, record, room, next_frame))
    }

    /// Releases a record, and the bytes that follow it, to the host.
    #[inline(always)]
    pub fn send(&'static self, record: Record, bytes: &[u8]) {
        let (words, count) = record.encode();
        let words = &words[..count];
        self.release(Message { words, bytes });
    }

    /// The same for a message that starts with a record.
    #[inline(always)]
    pub fn release(&'static self, message: Message<'_>) {
        system::inside::commit_before_output();
        let wait = |ready: &dyn Fn() -> bool| executor::block_until(self, ready);
        (self.replies).write(
            &self.port.replies,
            message,
            || executor::tell_host(self),
            wait,
        );
    }

    /// Writes a whole message. Other fibers run while the ring is full.
    #[inline(always)]
    pub fn write<const WORDS: usize>(
        &'static self,
        writer: &Writer,
        ring: &Ring<WORDS>,
        reader_bell: &cleave_boundary::bell::Bell,
        message: Message<'_>,
    ) {
        writer.write(
            ring,
            message,
            || reader_bell.ring(platform()),
            |ready| executor::block_until(self, ready),
        );
    }

    /// Discards what this fiber was doing. That gives the host no new power: it can always leave a
    /// fiber waiting for good, and start another.
    fn activate(&self, start: Record) -> ! {
        if start.value <= self.serial.replace(start.value) || self.is_pinned.get() {
            stop(Stop::BrokenProtocol);
        }
        self.entry.set(start.site);
        self.jump_points.set_head(core::ptr::null());
        libc::errno().set(0);
        // SAFETY: no frame on this stack has a destructor, and none is returned to.
        unsafe { context::restart(self.stack_top(), run_activation) }
    }

    pub fn abandon(&self) -> ! {
        // SAFETY: no frame on this stack has a destructor, and none is returned to.
        unsafe { context::restart(self.stack_top(), await_activation) }
    }

    fn stack_top(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }
}

extern "C" fn run_activation() -> ! {
    cleave_activation(executor::current().entry.get());
    await_activation()
}

extern "C" fn await_activation() -> ! {
    // No record has site 0, so this starts an activation or stops the enclave.
    executor::current().receive(Kind::Value, 0);
    stop(Stop::Internal)
}
