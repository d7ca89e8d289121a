//! A cloud function. Its first fiber, the *dispatcher*, reads the switchboard and waits for nothing
//! else. Handlers run on [`workers`], and each client has a fiber too.
//!
//! A function has one executor, so all of this is in plain cells.

mod calling;
mod calls;
mod clients;
mod lines;
mod peers;
mod sessions;
mod state;
mod timers;
mod workers;

use alloc::vec::Vec;
use core::cell::{Cell, OnceCell, RefCell};

use cleave_boundary::c_buffer;
use cleave_boundary::platform::Stop;
use cleave_cloud_wire::charter::Charter;
use cleave_cloud_wire::grant::{Grant, Offer};
use cleave_cloud_wire::node::{Count, Notice, Order, unframe};
use cleave_cloud_wire::{decode, encode, packet};
use cleave_flows::Status;
use cleave_flows::admission::{Applicant, data_for};

use crate::executor::{block_until, current};
use crate::storage::blobs;
use crate::{Local, attest, lock, start, stop};

type Hook = Option<extern "C" fn()>;

const KEPT_GRANT: &[u8] = b"a function's grant, form 1";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// It has no keys yet.
    Applying,
    /// Only its `start` may run.
    Starting,
    Serving,
    /// It finishes what it has taken.
    Draining,
    /// Only its `stop` may run.
    Stopping,
    Stopped,
}

struct Function {
    charter: Charter,
    start: Hook,
    stop: Hook,
    /// These two are there if the manifest asks for them. Otherwise the image lacks their code.
    http: Option<&'static clients::Http>,
    state: Option<&'static state::State>,
    stage: Cell<Stage>,
    must_stop: Cell<bool>,
    applicant: Cell<Option<Applicant>>,
    lines: lines::Lines,
    peers: OnceCell<peers::Peers>,
    workers: workers::Workers,
    sessions: RefCell<sessions::Sessions>,
    timers: timers::Timers,
    clients: clients::Clients,
}

static FUNCTION: Local<OnceCell<Function>> = Local(OnceCell::new());

#[inline]
fn function() -> &'static Function {
    FUNCTION.get().unwrap_or_else(|| stop(Stop::Abort))
}

fn wait_until(ready: impl Fn() -> bool) {
    if !ready() {
        block_until(current(), &ready);
    }
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    start::fill_random(&mut bytes);
    bytes
}

/// Ends the function, and leaves its owner the cause.
fn give_up(cause: &str) -> ! {
    function().lines.tell(&Notice::Log(cause.as_bytes()));
    stop(Stop::Abort)
}

/// The generated `cleave_worker` calls it. It returns when the function has stopped.
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_function_run(
    charter: *const u8,
    size: usize,
    init: extern "C" fn(),
    start: Hook,
    stop_hook: Hook,
    http: Option<&'static clients::Http>,
    state: Option<&'static state::State>,
) {
    // SAFETY: the generated file has that many bytes.
    let charter = decode(unsafe { c_buffer(charter, size) }).filter(|_| !lock::is_parallel());
    let made = FUNCTION.set(Function {
        charter: charter.unwrap_or_else(|| stop(Stop::Internal)),
        start,
        stop: stop_hook,
        http,
        state,
        stage: Cell::new(Stage::Applying),
        must_stop: Cell::new(false),
        applicant: Cell::new(None),
        lines: lines::Lines::new().unwrap_or_else(|| stop(Stop::BrokenProtocol)),
        peers: OnceCell::new(),
        workers: workers::Workers::default(),
        sessions: RefCell::default(),
        timers: timers::Timers::default(),
        clients: clients::Clients::default(),
    });
    made.unwrap_or_else(|_| stop(Stop::BrokenProtocol));
    state::as_transaction(&mut || init());
    function().dispatch();
}

impl Function {
    fn dispatch(&'static self) {
        let mut messages = Vec::new();
        while self.stage.get() != Stage::Stopped {
            self.lines.collect(&mut messages);
            for message in messages.drain(..) {
                if let Some([sender, _]) = packet::ends(&message) {
                    let taken = self.peers.get().map(|peers| peers.receive(sender, message));
                    taken
                        .and_then(Result::err)
                        .into_iter()
                        .for_each(|it| self.lines.count(it));
                } else {
                    self.obey(unframe(&message).unwrap_or_else(|| stop(Stop::BrokenProtocol)));
                }
            }
            let ready =
                || self.lines.has_news() || self.workers.are_too_few() || self.has_finished_stage();
            block_until(current(), &ready);
            if self.workers.are_too_few() {
                self.workers.add_one();
            } else if self.has_finished_stage() {
                self.advance();
            }
        }
    }

    fn obey(&self, order: Order<'_>) {
        match order {
            Order::Begin { lines, kept } => {
                self.lines.add(&lines);
                match kept.and_then(|it| blobs::unseal_own(it, KEPT_GRANT)) {
                    Some(grant) => self.join(&grant, None),
                    None => self.apply(),
                }
            }
            Order::Grant(parcel) => self.take_grant(parcel),
            Order::Ring(alarm) => self.timers.ring(alarm),
            Order::Connected(client) => self.clients.admit(client),
            Order::Received(client, bytes) => self.clients.deliver(client, bytes),
            Order::Stop => self.must_stop.set(true),
        }
    }

    fn apply(&self) {
        let applicant = Applicant::new(&random());
        let Ok(evidence) = attest::evidence(data_for(&applicant.key)) else {
            give_up("the machine gives no evidence of this function; run `cleave doctor` there")
        };
        let key = applicant.key;
        self.applicant.set(Some(applicant));
        self.lines
            .tell(&Notice::Offer(&encode(&Offer { key, evidence })));
    }

    fn take_grant(&self, parcel: &[u8]) {
        let Some(applicant) = self.applicant.take() else {
            return;
        };
        match applicant.open(parcel, &self.charter.owner) {
            Ok(grant) => {
                let kept = blobs::seal_own(&grant, KEPT_GRANT);
                self.join(
                    &grant,
                    Some(&kept.unwrap_or_else(|_| give_up("the keys cannot be sealed"))),
                );
            }
            Err(cause) => {
                self.lines.tell(&Notice::Refused(cause));
                self.applicant.set(Some(applicant));
            }
        }
    }

    fn join(&self, grant: &[u8], kept: Option<&[u8]>) {
        let grant: Grant = decode(grant).unwrap_or_else(|| stop(Stop::Internal));
        if self.stage.get() != Stage::Applying || self.peers.set(peers::Peers::new(grant)).is_err()
        {
            stop(Stop::BrokenProtocol);
        }
        self.lines.tell(&Notice::Ready(kept));
        self.advance();
    }

    fn has_finished_stage(&self) -> bool {
        match self.stage.get() {
            Stage::Applying | Stage::Serving | Stage::Stopped => self.must_stop.get(),
            Stage::Starting | Stage::Stopping => !self.workers.has_hook(),
            Stage::Draining => self.workers.load() == 0 && !self.clients.are_waiting(),
        }
    }

    fn advance(&self) {
        let (next, hook) = match self.stage.get() {
            Stage::Applying if self.peers.get().is_none() => (Stage::Stopped, None),
            Stage::Applying => (Stage::Starting, self.start),
            Stage::Starting => (Stage::Serving, None),
            Stage::Serving => (Stage::Draining, None),
            Stage::Draining => (Stage::Stopping, self.stop),
            Stage::Stopping | Stage::Stopped => (Stage::Stopped, None),
        };
        self.stage.set(next);
        self.workers.set_hook(hook);
    }

    /// Why a request of this size is refused at once, if it is. A resent one may have had its effect,
    /// so it is not refused for the rate.
    fn refusal(&self, size: usize, is_resent: bool) -> Option<Status> {
        let refusal = if size > self.charter.limits.message {
            Status::TooLarge
        } else if !self.timers.is_within_rate() && !is_resent {
            Status::TooFast
        } else {
            return None;
        };
        self.lines.count(Count::OverLimit);
        Some(refusal)
    }
}
