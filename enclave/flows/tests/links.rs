//! Both ends of a link, over a fabric that does its worst.

use std::collections::{BTreeMap, VecDeque};

use cleave_cloud_wire::node::Count;
use cleave_flows::*;
use fastrand::Rng;

const WINDOW: usize = 4;
const LINK: Link = Link {
    caller: 1,
    callee: 2,
    key: [7; 32],
};

fn label() -> Label {
    let name = Name::new(b"echo").unwrap();
    Label {
        name,
        id: [0; 16],
        session: 0,
        opens: 0,
        is_resent: 0,
    }
}

struct World {
    random: Rng,
    caller: Outbound<u32>,
    /// The last is the live run. The host keeps the others, as it could keep copies running.
    callees: Vec<Callee>,
    fabric: VecDeque<Vec<u8>>,
    ever_sent: Vec<Vec<u8>>,
    asked: u32,
    answered: BTreeMap<u32, Reply>,
    refusals: Vec<Count>,
}

struct Callee {
    link: Inbound,
    handled: Vec<u32>,
    unanswered: Vec<(Ticket, Body)>,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut this = Self {
            caller: Outbound::new(LINK, random.u128(..).to_le_bytes(), WINDOW),
            random,
            callees: Vec::new(),
            fabric: VecDeque::new(),
            ever_sent: Vec::new(),
            asked: 0,
            answered: BTreeMap::new(),
            refusals: Vec::new(),
        };
        this.restart_callee();
        this
    }

    fn restart_callee(&mut self) {
        let link = Inbound::new(LINK, self.random.u128(..).to_le_bytes(), WINDOW);
        self.callees.push(Callee {
            link,
            handled: Vec::new(),
            unanswered: Vec::new(),
        });
    }

    fn ask(&mut self) {
        if self.caller.has_room() {
            let body = Body::from(&self.asked.to_le_bytes()[..]);
            self.caller.ask(label(), body, self.asked, &mut |it| {
                self.fabric.push_back(it.into())
            });
            self.asked += 1;
        }
    }

    fn deliver(&mut self, packet: Vec<u8>, run: usize, has_room: bool) {
        self.ever_sent.push(packet.clone());
        let send = &mut |it: &[u8]| self.fabric.push_back(it.into());
        let outcome = if is_for_callee(&packet) {
            let callee = &mut self.callees[run];
            callee.link.receive(packet, has_room, send).map(|arrival| {
                if let Some(Arrival { body, ticket, .. }) = arrival {
                    callee
                        .handled
                        .push(u32::from_le_bytes(*body.first_chunk().unwrap()));
                    callee.unanswered.push((ticket, body));
                }
            })
        } else {
            self.caller.receive(packet, send).map(|finished| {
                if let Some((number, reply)) = finished {
                    assert!(self.answered.insert(number, reply).is_none());
                }
            })
        };
        self.refusals.extend(outcome.err());
    }

    fn answer_one(&mut self, run: usize) {
        let callee = &mut self.callees[run];
        if !callee.unanswered.is_empty() {
            let (ticket, body) = callee
                .unanswered
                .swap_remove(self.random.usize(..callee.unanswered.len()));
            let reply = Reply {
                status: Status::Done,
                body,
            };
            callee
                .link
                .answer(ticket, reply, &mut |it| self.fabric.push_back(it.into()));
        }
    }

    fn tick(&mut self, most_ticks: u64) {
        let new_run = || self.random.u128(..).to_le_bytes();
        for number in self.caller.tick(most_ticks, new_run, &mut |it| {
            self.fabric.push_back(it.into())
        }) {
            assert!(
                self.answered
                    .insert(number, Status::TimedOut.into())
                    .is_none()
            );
        }
    }

    /// `copies` lets packets reach earlier runs too.
    fn misbehave(&mut self, copies: bool, most_ticks: u64) {
        let last = self.callees.len() - 1;
        let run = if copies {
            self.random.usize(..=last)
        } else {
            last
        };
        match self.random.u8(..40) {
            0..6 => self.ask(),
            6..12 => self.answer_one(run),
            12..16 => self.tick(most_ticks),
            16 => _ = self.fabric.pop_front(),
            17 => self.random.shuffle(self.fabric.make_contiguous()),
            18..21 => self
                .fabric
                .extend(self.random.choice(&self.ever_sent).cloned()),
            21 => {
                if let Some(packet) = self.fabric.front_mut() {
                    let place = self.random.usize(..packet.len());
                    packet[place] ^= 1 << self.random.u8(..8);
                }
            }
            22 => self
                .fabric
                .front_mut()
                .into_iter()
                .for_each(|it| it.truncate(1 + self.random.usize(..it.len()))),
            23 if self.random.u8(..8) == 0 => self.restart_callee(),
            turn => self
                .fabric
                .pop_front()
                .into_iter()
                .for_each(|it| self.deliver(it, run, turn != 24)),
        }
    }

    /// Returns how many packets that took.
    fn behave(&mut self, most_ticks: u64) -> usize {
        let (run, before) = (self.callees.len() - 1, self.ever_sent.len());
        for _ in 0..200 {
            while let Some(packet) = self.fabric.pop_front() {
                self.deliver(packet, run, true);
                self.answer_one(run);
            }
            self.answer_one(run);
            if self.caller.is_waiting() {
                self.tick(most_ticks);
            }
        }
        assert!(!self.caller.is_waiting());
        self.ever_sent.len() - before
    }

    fn check(&self) {
        for callee in &self.callees {
            assert!(
                callee.handled.is_sorted_by(|one, next| one < next),
                "{:?}",
                callee.handled
            );
        }
        assert_eq!(self.answered.len(), self.asked as usize);
        for (number, reply) in self
            .answered
            .iter()
            .filter(|it| it.1.status == Status::Done)
        {
            assert_eq!(*reply.body, number.to_le_bytes());
        }
    }
}

#[test]
fn each_run_handles_a_request_once_and_in_order_and_calm_brings_every_reply() {
    let mut refusals = Vec::new();
    for seed in 0..60 {
        let mut world = World::new(seed);
        (0..600).for_each(|_| world.misbehave(seed % 2 == 0, 20));
        world.behave(20);
        // Whatever the fabric has done, the link works again.
        for _ in 0..2 {
            world.ask();
            world.behave(20);
        }
        world.check();
        assert_eq!(
            world.answered[&(world.asked - 1)].status,
            Status::Done,
            "seed {seed}"
        );
        refusals.extend(world.refusals);
    }
    for kind in [Count::Forged, Count::Replayed, Count::Early] {
        assert!(refusals.contains(&kind));
    }
}

#[test]
fn losses_and_restarts_alone_cost_no_request() {
    for seed in 0..30 {
        let mut world = World::new(seed);
        for _ in 0..10 {
            (0..WINDOW).for_each(|_| world.ask());
            for _ in 0..world.random.usize(..12) {
                let run = world.callees.len() - 1;
                if let Some(packet) = world
                    .fabric
                    .pop_front()
                    .filter(|_| world.random.u8(..3) > 0)
                {
                    world.deliver(packet, run, true);
                }
                world.answer_one(run);
            }
            if world.random.bool() {
                world.restart_callee();
            }
            world.behave(u64::MAX);
        }
        world.check();
        assert!(world.answered.values().all(|it| it.status == Status::Done));
    }
}

#[test]
fn a_request_takes_two_packets_and_a_slow_one_is_not_sent_again() {
    let mut world = World::new(0);
    world.ask();
    assert_eq!(world.behave(u64::MAX), 4);
    world.ask();
    let request = world.fabric.pop_front().unwrap();
    (0..10).for_each(|_| world.tick(u64::MAX));
    world.fabric.push_front(request);
    assert_eq!(world.behave(u64::MAX), 2 + 2 * 9);
}

#[test]
fn an_earlier_run_of_the_caller_is_not_heard_again() {
    let mut world = World::new(1);
    for run in 1..=2 {
        world.caller = Outbound::new(LINK, [run; 16], WINDOW);
        world.ask();
        world.behave(u64::MAX);
    }
    world.fabric.extend(world.ever_sent.clone());
    world.behave(u64::MAX);
    assert_eq!(world.callees[0].handled, [0, 1]);
}

#[test]
fn another_pairs_key_or_direction_opens_nothing() {
    let reversed = Link {
        caller: 2,
        callee: 1,
        ..LINK
    };
    for link in [
        Link {
            key: [8; 32],
            ..LINK
        },
        reversed,
    ] {
        let mut world = World::new(2);
        world.callees[0].link = Inbound::new(link, [1; 16], WINDOW);
        world.ask();
        world.behave(3);
        assert_eq!(world.answered[&0].status, Status::TimedOut);
        assert!(world.refusals.iter().all(|it| *it == Count::Forged));
    }
}
