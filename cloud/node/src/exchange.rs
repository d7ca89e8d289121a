//! Moves one application's messages between its members, the fabric, and the node itself.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use anyhow::Result;
use cleave_boundary::switchboard::MAX_SLOTS;
use cleave_cloud_wire::node::{Direct, MAX_ALARMS, Notice, Order, frame, unframe};
use cleave_cloud_wire::packet;
use tokio::sync::Notify;

use crate::application::Application;
use crate::board::Board;
use crate::fabric::{Batch, Fabric, subject};
use crate::folder::Record;
use crate::member::Local;
use crate::protocol::State;

/// The packets that are held for a member without a process.
const MOST_HELD: usize = 64;

/// Where a member is.
#[derive(Clone, Copy)]
enum Route {
    Here(usize),
    Node(usize),
}

pub struct Exchange {
    pub record: Record,
    /// In the order of their slots.
    pub members: Vec<Local>,
    pub board: Board,
    /// Those that had nowhere to go.
    pub dropped: usize,
    routes: Vec<Route>,
    fabric: Option<Fabric>,
    batches: Vec<Batch>,
    application: Weak<Application>,
}

/// All that can fail in making an [`Exchange`].
pub struct Wiring {
    members: Vec<Local>,
    routes: Vec<Route>,
    board: Board,
}

impl Wiring {
    pub fn new(record: &Record, application: &str, node: usize, bell: Arc<Notify>) -> Result<Self> {
        let (deployment, mut members, mut routes) = (&record.deployment, Vec::new(), Vec::new());
        let mut warm = HashMap::<usize, Vec<usize>>::new();
        for seat in deployment.seats() {
            if seat.node != node {
                routes.push(Route::Node(seat.node));
                continue;
            }
            let function = &deployment.functions[seat.function];
            let is_warm = seat.instance < function.warm;
            warm.entry(seat.function)
                .or_default()
                .extend(is_warm.then_some(members.len()));
            routes.push(Route::Here(members.len()));
            let title = format!("{application}/{}/{}", function.name, seat.instance);
            members.push(Local::new(
                seat,
                title,
                is_warm || !record.kept.contains_key(&seat.member),
            ));
        }
        // The node must see the packets of a member that it may have to start, so those get no line.
        let calls = deployment.functions.iter().enumerate();
        let calls = calls.flat_map(|(caller, it)| {
            it.calls
                .iter()
                .map(move |&to| [caller.min(to), caller.max(to)])
        });
        let of = |function| warm.get(&function).into_iter().flatten().copied();
        let pairs = BTreeSet::from_iter(calls).into_iter();
        let pairs = pairs.flat_map(|[one, other]| {
            of(one).flat_map(move |it| of(other).map(move |peer| [it, peer]))
        });
        let mut slots = 1 + members.len();
        for (line, [one, other]) in (slots..MAX_SLOTS).zip(pairs) {
            for (near, far) in [(one, other), (other, one)] {
                let (peer, mailbox) = (members[far].seat.member, far + 1);
                members[near].lines.push(Direct {
                    peer,
                    mailbox,
                    line,
                });
            }
            slots = line + 1;
        }
        let board = Board::new(members.len(), slots, bell)?;
        Ok(Self {
            members,
            routes,
            board,
        })
    }
}

impl Exchange {
    pub fn new(
        record: Record,
        Wiring {
            members,
            routes,
            board,
        }: Wiring,
        fabric: Option<Fabric>,
        application: Weak<Application>,
    ) -> Self {
        let deployment = &record.deployment;
        let batches = deployment
            .nodes
            .iter()
            .map(|it| Batch::new(subject(&deployment.epoch, it)))
            .collect();
        Self {
            record,
            members,
            board,
            dropped: 0,
            routes,
            fabric,
            batches,
            application,
        }
    }

    pub fn order(&mut self, member: usize, order: &Order<'_>) {
        self.board.send(member, &frame(order));
    }

    /// Leaves on a member's line what its new process is to find.
    pub fn begin(&mut self, member: usize) {
        self.board.reset(member);
        let local = &mut self.members[member];
        let kept = self.record.kept.get(&local.seat.member).map(Vec::as_slice);
        let begin = frame(&Order::Begin {
            lines: local.lines.clone(),
            kept,
        });
        for message in [begin].into_iter().chain(local.held.drain(..)) {
            self.board.send(member, &message);
        }
    }

    /// Deals with all that members have sent.
    pub fn pump(&mut self) {
        for (member, message) in self.board.collect() {
            match unframe(&message) {
                Some(notice) => self.heed(member, notice),
                None => self.route(&message, true),
            }
        }
        for batch in &mut self.batches {
            self.dropped += usize::from(self.fabric.as_ref().is_some_and(|it| !batch.send(it)));
        }
    }

    pub fn route(&mut self, packet: &[u8], may_leave: bool) {
        let route = packet::ends(packet).and_then(|[_, to]| self.routes.get(to as usize));
        let is_on_its_way = match (route.copied(), &self.fabric) {
            (Some(Route::Here(member)), _) => self.deliver(member, packet),
            (Some(Route::Node(node)), Some(fabric)) if may_leave => {
                self.batches[node].add(packet, fabric)
            }
            _ => false,
        };
        self.dropped += usize::from(!is_on_its_way);
    }

    fn deliver(&mut self, member: usize, packet: &[u8]) -> bool {
        let local = &mut self.members[member];
        local.want();
        let has_room = match local.is_listening() {
            true => !self.board.is_crowded(member),
            false => local.held.len() < MOST_HELD,
        };
        match has_room {
            true if local.is_listening() => self.board.send(member, packet),
            true => local.held.push(packet.into()),
            false => {}
        }
        has_room
    }

    fn heed(&mut self, member: usize, notice: Notice<'_>) {
        let local = &mut self.members[member];
        match notice {
            Notice::Offer(offer) => {
                local.offer = Some(offer.into());
                self.set_state(member, State::Unattested);
            }
            Notice::Ready(kept) => {
                self.record
                    .kept
                    .extend(kept.map(|it| (local.seat.member, it.into())));
                local.offer = None;
                self.set_state(member, State::Running);
            }
            Notice::Refused(cause) => {
                local.note(cause.as_bytes());
                local.has_refused_grant = true;
                self.set_state(member, State::Unattested);
            }
            Notice::Log(text) => local.note(text),
            Notice::Alarm(number, milliseconds) => self.set_alarm(member, number, milliseconds),
            Notice::Send(client, bytes) => {
                if local.clients.get(&client).is_some_and(|it| !it.send(bytes)) {
                    local.clients.remove(&client);
                    self.order(member, &Order::Received(client, &[]));
                }
            }
            Notice::Wants(client) => local
                .clients
                .get(&client)
                .into_iter()
                .for_each(|it| it.allow_more()),
            Notice::Close(client) => _ = local.clients.remove(&client),
        }
    }

    pub fn set_state(&mut self, member: usize, state: State) {
        self.members[member].state = state;
        if let Some(application) = self.application.upgrade() {
            application.changed.notify_waiters();
        }
    }

    fn set_alarm(&mut self, member: usize, number: u64, milliseconds: Option<u64>) {
        let alarms = &mut self.members[member].alarms;
        alarms.remove(&number).into_iter().for_each(|it| it.abort());
        let Some(milliseconds) = milliseconds.filter(|_| alarms.len() < MAX_ALARMS) else {
            return;
        };
        let application = self.application.clone();
        let task = tokio::spawn(async move {
            match milliseconds {
                0 => {}
                _ => tokio::time::sleep(Duration::from_millis(milliseconds)).await,
            }
            if let Some(application) = application.upgrade() {
                let mut exchange = application.exchange();
                exchange.members[member].alarms.remove(&number);
                exchange.order(member, &Order::Ring(number));
            }
        });
        alarms.insert(number, task.abort_handle());
    }
}
