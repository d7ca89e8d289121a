//! The members that this one has keys for, and its links with them.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};

use cleave_cloud_wire::grant::{Grant, Peer};
use cleave_cloud_wire::node::Count;
use cleave_cloud_wire::packet::Member;
use cleave_flows::{Arrival, Body, Inbound, Label, Link, Outbound, Reply, Status, Ticket};
use linux_raw_sys::errno::EPERM;

use super::calling::Flow;
use super::sessions::Place;
use super::workers::{Job, Origin, Request};
use super::{Stage, function, random, timers};
use crate::start::config;
use crate::system::Outcome;

pub struct Peers {
    member: Member,
    pub instance: u32,
    pub statement: String,
    functions: Vec<Known>,
    outbound: RefCell<BTreeMap<Member, Outbound<Rc<Flow>>>>,
    inbound: RefCell<BTreeMap<Member, Inbound>>,
}

/// Another function. What either may do is in the charter, whatever keys the root gives.
pub struct Known {
    pub peer: Peer,
    /// With a zero after it.
    pub name: Vec<u8>,
    is_callee: bool,
    is_caller: bool,
    turn: Cell<usize>,
}

/// One instance of one.
#[derive(Clone, Copy)]
pub struct Address {
    pub function: &'static Known,
    pub instance: usize,
}

impl Address {
    pub fn member(self) -> Member {
        self.function.peer.first + Member::try_from(self.instance).unwrap_or_default()
    }

    fn link(self, caller: Member, callee: Member) -> Link {
        let key = self.function.peer.keys[self.instance];
        Link {
            caller,
            callee,
            key,
        }
    }
}

impl Peers {
    pub fn new(grant: Grant) -> Self {
        let charter = &function().charter;
        let know = |peer: Peer| Known {
            name: [peer.function.as_bytes(), b"\0"].concat(),
            is_callee: charter.calls.contains(&peer.function),
            is_caller: charter.callers.contains(&peer.function),
            // So that instances do not all begin with the same one.
            turn: Cell::new(grant.instance as usize),
            peer,
        };
        Self {
            member: grant.member,
            instance: grant.instance,
            statement: grant.statement,
            functions: grant.peers.into_iter().map(know).collect(),
            outbound: RefCell::default(),
            inbound: RefCell::default(),
        }
    }

    pub fn callee(&'static self, name: &str) -> Outcome<&'static Known> {
        self.functions
            .iter()
            .find(|it| it.is_callee && it.peer.function == name)
            .ok_or(EPERM)
    }

    /// For `function` or `function/instance`.
    pub fn choose(&'static self, to: &str) -> Outcome<Address> {
        let (name, instance) = to
            .split_once('/')
            .map_or((to, None), |(name, it)| (name, Some(it)));
        let function = self.callee(name)?;
        let (count, turn) = (function.peer.keys.len(), &function.turn);
        let instance = match instance {
            Some(text) => text.parse().ok().filter(|&it| it < count).ok_or(EPERM)?,
            None => turn.replace(turn.get() + 1) % count,
        };
        Ok(Address { function, instance })
    }

    fn find(&'static self, member: Member) -> Option<Address> {
        self.functions.iter().find_map(|function| {
            let instance = member.checked_sub(function.peer.first)? as usize;
            (instance < function.peer.keys.len()).then_some(Address { function, instance })
        })
    }

    pub fn has_room(&self, to: Address) -> bool {
        let links = self.outbound.borrow();
        links.get(&to.member()).is_none_or(Outbound::has_room)
    }

    pub fn ask(&self, to: Address, label: Label, body: Body, flow: Rc<Flow>) {
        let member = to.member();
        let open = || {
            Outbound::new(
                to.link(self.member, member),
                random(),
                to.function.peer.in_flight,
            )
        };
        let mut links = self.outbound.borrow_mut();
        let link = links.entry(member).or_insert_with(open);
        link.ask(label, body, flow, &mut function().lines.sender(member));
        function().timers.keep_ticking();
    }

    pub fn answer(&self, to: Member, ticket: Ticket, reply: Reply) {
        if let Some(link) = self.inbound.borrow_mut().get_mut(&to) {
            link.answer(ticket, reply, &mut function().lines.sender(to));
        }
    }

    pub fn receive(&'static self, sender: Member, packet: Vec<u8>) -> Result<(), Count> {
        let from = self.find(sender).ok_or(Count::Forbidden)?;
        if cleave_flows::is_for_callee(&packet) {
            from.function
                .is_caller
                .then_some(())
                .ok_or(Count::Forbidden)?;
            return self.receive_from_caller(from, packet);
        }
        let mut links = self.outbound.borrow_mut();
        // A reply to an earlier run finds no link.
        let link = links.get_mut(&sender).ok_or(Count::Replayed)?;
        if let Some((flow, reply)) = link.receive(packet, &mut function().lines.sender(sender))? {
            flow.finish(reply);
        }
        Ok(())
    }

    fn receive_from_caller(&self, from: Address, packet: Vec<u8>) -> Result<(), Count> {
        let (function, member) = (function(), from.member());
        let open = || {
            Inbound::new(
                from.link(member, self.member),
                random(),
                function.charter.limits.in_flight,
            )
        };
        let mut links = self.inbound.borrow_mut();
        let (link, send) = (
            links.entry(member).or_insert_with(open),
            &mut function.lines.sender(member),
        );
        let has_room = function.stage.get() <= Stage::Serving
            && function.workers.bytes() < config().heap.size / 4;
        let (run, arrival) = (link.caller(), link.receive(packet, has_room, send));
        let mut sessions = function.sessions.borrow_mut();
        if run != link.caller() {
            sessions.close_all_of(member);
        }
        let Some(Arrival {
            label,
            body,
            ticket,
        }) = arrival?
        else {
            return Ok(());
        };
        let session = match sessions.place(member, &label) {
            Place::Settled(status) => Err(status),
            Place::In(session) => function
                .refusal(body.len(), label.is_resent != 0)
                .map_or(Ok(session), Err),
        };
        match session {
            Ok(session) => {
                let (name, origin) = (label.name, Origin::Peer(from, label.id, ticket));
                function
                    .workers
                    .push(Job::Request(Request { name, body, origin }), session);
            }
            Err(status) => link.answer(ticket, status.into(), send),
        }
        Ok(())
    }

    /// Returns whether any request still waits.
    pub fn tick(&self) -> bool {
        let most_ticks = function().charter.limits.timeout.div_ceil(timers::TICK);
        let mut links = self.outbound.borrow_mut();
        for (&member, link) in links.iter_mut() {
            for flow in link.tick(most_ticks, random, &mut function().lines.sender(member)) {
                flow.finish(Status::TimedOut.into());
            }
        }
        links.values().any(Outbound::is_waiting)
    }
}
