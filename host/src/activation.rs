//! One run of an entry on a host thread. It has a lane to itself while it lasts.

use core::cell::Cell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, compiler_fence};

use cleave_boundary::Broken;
use cleave_boundary::bell::Sleep;
use cleave_boundary::calls::entry;
use cleave_boundary::channel::{Hub, Lane};
use cleave_boundary::patience::Patience;
use cleave_boundary::record::{Kind, Record};
use cleave_loader::waiting::Futex;
use cleave_mail::Outlet;

use crate::backend::Tenure;
use crate::connection::Connection;
use crate::deadline::{Deadline, SECOND};
use crate::fatal::{fail, warn};
use crate::mail::Outside;
use crate::outbox::allocate;
use crate::program::{is_finishing, program};
use crate::stats::Stats;
use crate::system::{Server, configs};
use crate::{backtrace, pool, thread};

/// How long `exit` waits for an executor that another thread keeps busy.
const PATIENCE_AT_EXIT: i128 = 2 * SECOND;

/// Other threads read only its atomic fields and its shared memory.
pub struct Activation {
    pub number: usize,
    pub column: usize,
    pub lane: Lane,
    pub outlet: Outlet<Outside>,
    /// The activation that this one has interrupted or been called back by.
    pub outer: Cell<Option<&'static Activation>>,
    pub stats: Stats,
    /// By enclave.
    connections: &'static [Connection],
    pub patience: Patience,
    serial: Cell<usize>,
    /// While it waits, it looks out for system calls and backtraces.
    is_watchful: bool,
    /// The enclave and site of the last input, if the program is being profiled.
    pub last_input: Cell<(u32, u32)>,
    /// The runtime is changing it. A signal handler that is no entry, and so has no activation of
    /// its own, must leave it alone.
    busy: AtomicBool,
    needs_sync: Cell<bool>,
    sent_since_receive: Cell<bool>,
}

impl Activation {
    pub fn create(number: usize) -> &'static Self {
        let program = program();
        let (layout, count) = (program.layout, program.layout.enclaves);
        let shared = program
            .backend
            .channel(layout.lane_offset(number), layout.lane_size());
        let this = allocate::<Self>(size_of::<Self>() + count * size_of::<Connection>());
        // SAFETY: the lane stays mapped, and so do the new pages, which have room for all of this.
        unsafe {
            let lane = layout.lane(shared);
            let connections = this.add(1).cast::<Connection>();
            for config in configs() {
                connections
                    .add(config.index)
                    .write(Connection::new(number, lane, config));
            }
            this.write(Self {
                number,
                column: number % layout.columns,
                lane,
                outlet: Outlet::default(),
                outer: Cell::new(None),
                stats: Stats::default(),
                connections: core::slice::from_raw_parts(connections.as_ptr(), count),
                patience: match (layout.slots, number) {
                    // A cloud function's first thread waits until the function has stopped.
                    (1.., 0) => Patience::fixed(false),
                    _ => layout.patience(layout.first_worker(count) + number),
                },
                serial: Cell::new(0),
                is_watchful: configs().any(|it| it.system.makes_calls != 0 || it.is_debug != 0),
                last_input: Cell::default(),
                busy: AtomicBool::new(false),
                needs_sync: Cell::new(false),
                sent_since_receive: Cell::new(false),
            });
            this.as_ref()
        }
    }

    /// Drops the last activation's unsent directions. An enclave hears of this one only if it is
    /// sent more.
    pub fn begin(&self, entry: u32, thread: impl Fn() -> usize) {
        self.serial.set(self.serial.get() + 1);
        self.sent_since_receive.set(false);
        for connection in self.connections {
            connection.outbox.clear();
            connection.outbox.push(Record {
                kind: Kind::Start,
                site: entry,
                value: self.serial.get(),
            });
            if connection.has_threads {
                connection.outbox.push(Record {
                    kind: Kind::Value,
                    site: entry::SITE,
                    value: thread(),
                });
            }
        }
    }

    /// Returns whether the lane can be used again: not if its thread was stopped in mid-message.
    pub fn end(&self) -> bool {
        self.sync();
        for connection in self.connections {
            connection
                .finished
                .store(connection.synced.load(Relaxed), Relaxed);
        }
        !self.is_in_mid_message()
    }

    pub fn serial(&self) -> usize {
        self.serial.get()
    }

    pub fn is_in_mid_message(&self) -> bool {
        self.busy.load(Relaxed)
    }

    #[inline(always)]
    pub fn steer(&self, enclave: usize, site: u32, value: usize) {
        let _busy = self.work();
        self.buffer(
            &self.connections[enclave],
            Record {
                kind: Kind::Value,
                site,
                value,
            },
        );
    }

    #[inline(always)]
    pub fn send(&self, enclave: usize, record: Record, bytes: &[u8]) {
        let _busy = self.work();
        let connection = &self.connections[enclave];
        self.buffer(connection, record);
        connection.has_work.set(true);
        self.needs_sync.set(true);
        self.sent_since_receive.set(true);
        if !bytes.is_empty() {
            self.transmit(connection, bytes);
        }
    }

    /// Sends a record, and a few words after it.
    #[inline(always)]
    pub fn send_words(&self, enclave: usize, record: Record, words: &[usize]) {
        self.send(enclave, record, &[]);
        self.connections[enclave].outbox.push_words(words);
    }

    /// Waits for the release at `site` and returns its value. A release of bytes goes to `bytes`.
    #[inline(always)]
    pub fn receive(&self, enclave: usize, kind: Kind, site: u32, bytes: &mut [u8]) -> usize {
        let _busy = self.work();
        let (connection, record) = self.await_record(enclave);
        let value = expected(record.value_at(kind, site));
        if kind == Kind::Bytes {
            expected((value == bytes.len()).then_some(()).ok_or(Broken));
            let ring = &connection.port.replies;
            (connection.replies).bytes(ring, bytes, || self.next_frame(connection));
        }
        value
    }

    /// Waits for a guest's piece, of bytes or of words, and returns its size.
    #[inline(always)]
    pub fn receive_piece(&self, enclave: usize, room: &mut [u8]) -> usize {
        let _busy = self.work();
        let (connection, record) = self.await_record(enclave);
        let next_frame = || self.next_frame(connection);
        expected((connection.replies).piece(&connection.port.replies, record, room, next_frame))
    }

    #[inline(always)]
    fn await_record(&self, enclave: usize) -> (&Connection, Record) {
        let connection = &self.connections[enclave];
        connection.has_work.set(true);
        self.flush(true);
        self.stats.messages.raise();
        if self.sent_since_receive.replace(false) {
            self.stats.waits.raise();
        }
        let (replies, ring) = (&connection.replies, &connection.port.replies);
        let next_word = || replies.word(ring, || self.next_frame(connection));
        (connection, Record::decode(next_word))
    }

    #[inline(always)]
    fn next_frame(&self, connection: &Connection) {
        let (replies, ring) = (&connection.replies, &connection.port.replies);
        if replies.release(ring) {
            connection.hub.bell.ring(&Futex);
        }
        self.wait_until(|| expected(replies.open(ring, |_| true)));
    }

    pub fn may_block(&self, enclave: usize) {
        let _busy = self.work();
        self.connections[enclave].may_block.set(true);
        self.needs_sync.set(true);
    }

    #[inline(always)]
    pub fn needs_sync(&self) -> bool {
        self.needs_sync.get() && !self.busy.load(Relaxed)
    }

    #[inline(always)]
    pub fn sync(&self) {
        if self.needs_sync() {
            self.sync_now();
        }
    }

    /// Returns whether it had to wait for a fiber.
    pub fn sync_now(&self) -> bool {
        let _busy = self.work();
        self.needs_sync.set(false);
        let will_wait = |it: &Connection| it.may_block.get() || it.is_lockstep;
        self.flush(self.connections.iter().any(will_wait));
        let mut has_waited = false;
        for connection in self.connections {
            let has_sent = connection.mark_synced();
            // What an enclave has the host do must come before the host's own next effect.
            if connection.may_block.replace(false) || connection.is_lockstep {
                has_waited |= has_sent;
                let is_done = || connection.is_used_up_to(&connection.synced);
                if is_finishing() {
                    wait_at_exit(connection, is_done, |limit, ready| {
                        self.wait_by(limit, ready);
                    });
                } else {
                    self.wait_until(is_done);
                }
            }
        }
        has_waited
    }

    /// Waits until the fibers have done the work of the activations that have ended and, if
    /// `including_this`, that of this one up to its last sync. Any thread may call it.
    pub fn await_settled(&self, including_this: bool) {
        // Each sync has waited for the others, unless it is serving their call of `exit`.
        for connection in self.connections.iter().filter(|it| !it.is_lockstep) {
            let position = if including_this {
                connection.synced.load(Relaxed)
            } else {
                connection.finished.load(Relaxed)
            };
            let is_done = || connection.port.requests.is_used_up_to(position);
            if is_done() {
                continue;
            }
            // Linked enclaves may be dozing too.
            (self.connections.iter()).for_each(|it| it.hub.bell.ring(&Futex));
            if is_finishing() {
                wait_at_exit(connection, is_done, |limit, ready| {
                    self.lane.bell.wait(&Patience::new(), limit, ready);
                });
            } else {
                self.lane.bell.wait(&Patience::new(), &Futex, is_done);
            }
        }
    }

    /// Whether it has not ended, and may be keeping this executor busy.
    fn may_occupy(&self, hub: &Hub) -> bool {
        let mut all = self.connections.iter();
        all.any(|it| {
            let has_sent = it.synced.load(Relaxed) != it.finished.load(Relaxed);
            core::ptr::eq(it.hub, hub)
                && (self.is_in_mid_message() || has_sent && !it.is_used_up_to(&it.synced))
        })
    }

    #[inline(always)]
    fn buffer(&self, connection: &Connection, record: Record) {
        if connection.outbox.is_full() {
            self.make_room(connection);
        }
        connection.outbox.push(record);
    }

    /// Directions are not work, so they must not decide who gets the enclaves after a fork.
    #[cold]
    fn make_room(&self, connection: &Connection) {
        match (connection.has_work.get(), program().backend.tenure()) {
            (false, Tenure::Offered) => connection.outbox.grow(),
            (false, Tenure::Lost) => connection.outbox.clear(),
            _ => self.transmit(connection, &[]),
        }
    }

    /// Puts the outbox and then `bytes` in the ring.
    fn transmit(&self, connection: &Connection, mut bytes: &[u8]) {
        program().backend.claim();
        if connection.write(&mut bytes, &self.stats.messages) {
            return connection.announce_now_and_then();
        }
        // The fiber may be blocked on a link from an enclave that needs its own outbox first.
        self.wait_until(|| {
            let done = connection.write(&mut bytes, &self.stats.messages);
            connection.announce(true);
            self.advance(true, |other| !core::ptr::eq(other, connection));
            done
        });
    }

    /// Hands all work to the enclaves.
    #[inline(always)]
    pub fn flush(&self, is_awaited: bool) {
        if !self.advance(is_awaited, |_| true) {
            self.wait_until(|| self.advance(true, |_| true));
        }
    }

    /// Hands over as much work as the rings take. Returns whether that was all.
    #[inline(always)]
    fn advance(&self, is_awaited: bool, chosen: impl Fn(&Connection) -> bool) -> bool {
        let mut done = true;
        for connection in self
            .connections
            .iter()
            .filter(|connection| chosen(connection))
        {
            if connection.has_work.get() {
                program().backend.claim();
                done &= connection.write(&mut [].as_slice(), &self.stats.messages);
            }
            connection.announce(is_awaited);
        }
        done
    }

    #[inline(always)]
    fn wait_until(&self, ready: impl FnMut() -> bool) {
        self.wait_by(&Futex, ready);
    }

    #[inline(always)]
    fn wait_by(&self, system: &impl Sleep, mut ready: impl FnMut() -> bool) {
        self.patience.set_dozing(pool::outnumbers_cores());
        let mut is_ready = false;
        while !is_ready {
            let mut caller = None;
            self.lane.bell.wait(&self.patience, system, || {
                is_ready = ready();
                is_ready
                    || self.is_watchful && {
                        caller = self.caller();
                        caller.is_some()
                    }
            });
            if let Some(server) = caller {
                server.serve();
            }
        }
    }

    #[inline(never)]
    fn caller(&self) -> Option<&Server> {
        backtrace::check(self.lane.desk);
        let mut servers = self.connections.iter().flat_map(|it| &it.server);
        servers.find(|server| server.has_call())
    }

    #[inline(always)]
    fn work(&self) -> Busy<'_> {
        self.busy.store(true, Relaxed);
        compiler_fence(SeqCst);
        Busy(&self.busy)
    }
}

/// Fibers are not preempted, and another thread's may never give way. That must not stop `exit`.
#[cold]
fn wait_at_exit(
    connection: &Connection,
    is_done: impl Fn() -> bool,
    wait: impl Fn(&Deadline, &dyn Fn() -> bool),
) {
    static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
    let is_in_the_way =
        |other: &Activation| !thread::is_running(other) && other.may_occupy(connection.hub);
    let served = || connection.server.as_ref().map(|it| it.served.get());
    while !is_done() {
        let (limit, before) = (Deadline::after(PATIENCE_AT_EXIT), served());
        wait(&limit, &|| is_done() || limit.has_passed());
        if !is_done() && served() == before && pool::all().any(is_in_the_way) {
            if !HAS_GIVEN_UP.swap(true, Relaxed) {
                warn(format_args!(
                    "exiting while another thread keeps an enclave busy, so its last work may be \
                     left undone; join that thread first"
                ));
            }
            return;
        }
    }
}

struct Busy<'a>(&'a AtomicBool);

impl Drop for Busy<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        compiler_fence(SeqCst);
        self.0.store(false, Relaxed);
    }
}

fn expected<T>(reply: Result<T, Broken>) -> T {
    reply.unwrap_or_else(|_| {
        fail(format_args!(
            "an enclave's answer is not the one that the host waits for; \
             look for memory corruption in the host"
        ))
    })
}
