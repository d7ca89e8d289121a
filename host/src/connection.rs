//! One lane's traffic with one enclave. Nothing here waits for the lane's own rings: the activation
//! does that, for all its enclaves at once.

use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_boundary::channel::{Hub, Lane, Port};
use cleave_boundary::image::Config;
use cleave_boundary::order::Seat;

use cleave_boundary::ring::{Message, Reader, Writer};
use cleave_loader::waiting::Futex;

use crate::outbox::Outbox;
use crate::program::program;
use crate::stats::Counter;
use crate::system::Server;

/// Words that may be written with no announcement while nothing depends on them. An enclave that is
/// awake and serving this lane sees them at once anyway.
const LONGEST_SILENCE: usize = 2048;

pub struct Connection {
    pub hub: &'static Hub,
    pub port: &'static Port,
    pub outbox: Outbox,
    pub replies: Reader,
    /// Each activation must name its thread.
    pub has_threads: bool,
    /// Present if the enclave may make system calls.
    pub server: Option<Server>,
    /// Every sync waits for the fiber: to serve its calls, because the order of turns binds only one
    /// executor, or so that a backtrace shows the host where it was.
    pub is_lockstep: bool,
    /// The outbox holds more than directions.
    pub has_work: Cell<bool>,
    /// The next sync waits for the fiber.
    pub may_block: Cell<bool>,
    /// The position in the ring at the last sync, up to which no fiber needs more from the host.
    pub synced: AtomicUsize,
    /// The same, at the end of the lane's last activation.
    pub finished: AtomicUsize,
    lane: usize,
    requests: Writer,
    seat: Seat,
    announced: Cell<usize>,
    /// The position up to which the enclave has been woken for what was announced.
    rung: Cell<usize>,
}

impl Connection {
    pub fn new(lane: usize, shared: Lane, config: &'static Config) -> Self {
        let hubs = program().commons.hubs(config.index);
        let hub = program().commons.hub(config.index, lane);
        let server = || Server::new(config, &shared.relays[config.index], shared.bell, &hub.bell);
        Self {
            hub,
            port: &shared.ports[config.index],
            has_threads: config.system.has_threads != 0,
            server: (config.system.makes_calls != 0).then(server),
            is_lockstep: config.system.makes_calls != 0 || hubs.len() > 1 || config.is_debug != 0,
            outbox: Outbox::new(),
            replies: Reader::default(),
            has_work: Cell::new(false),
            may_block: Cell::new(false),
            synced: AtomicUsize::new(0),
            finished: AtomicUsize::new(0),
            lane,
            requests: Writer::default(),
            seat: Seat::default(),
            announced: Cell::new(0),
            rung: Cell::new(0),
        }
    }

    /// Moves the outbox and then `bytes` to the ring, as far as they fit. Returns whether all did.
    #[inline(always)]
    pub fn write(&self, bytes: &mut &[u8], messages: &Counter) -> bool {
        let mut done = false;
        self.outbox.offer(|words| {
            let mut message = Message { words, bytes };
            while !message.is_empty()
                && self.requests.write_frame(
                    &self.port.requests,
                    self.hub.order.stamp(),
                    &mut message,
                )
            {
                messages.raise();
            }
            done = message.is_empty();
            *bytes = &bytes[bytes.len() - message.bytes.len()..];
            message.words.len()
        });
        self.has_work.set(!done);
        done
    }

    /// Makes sure that the enclave comes to all that has been written: at once if `is_awaited`, and
    /// otherwise perhaps only when it has finished dozing.
    #[inline(always)]
    pub fn announce(&self, is_awaited: bool) {
        let (written, Hub { order, bell }) = (self.requests.position(), self.hub);
        if self.announced.replace(written) != written {
            self.seat.announce(order, self.lane, bell, &Futex);
        }
        let unrung = written - self.rung.get();
        if unrung > 0 && (is_awaited || unrung >= LONGEST_SILENCE || !bell.ticket().is_dozing()) {
            self.rung.set(written);
            bell.ring_after_fence(&Futex);
        }
    }

    /// Keeps the enclave busy during a long run without a sync.
    pub fn announce_now_and_then(&self) {
        if self.requests.position() - self.announced.get() >= LONGEST_SILENCE {
            self.announce(true);
        }
    }

    pub fn is_used_up_to(&self, position: &AtomicUsize) -> bool {
        self.port.requests.is_used_up_to(position.load(Relaxed))
    }

    /// Returns whether anything has been written since the last time.
    pub fn mark_synced(&self) -> bool {
        let has_sent = self.synced.load(Relaxed) != self.requests.position();
        self.synced.store(self.requests.position(), Relaxed);
        has_sent
    }
}
