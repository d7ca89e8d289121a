//! The caller's end of a link. It keeps each request until it has a reply.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use cleave_cloud_wire::node::Count;

use crate::packet::*;
use crate::{Body, Label, Reply, Status};

/// No request is taken while this many bytes of them wait.
const MOST_BYTES: usize = 4 << 20;

const UNKNOWN: Run = [0; 16];

/// Each request has a `T`, which is given back with its reply.
pub struct Outbound<T> {
    link: Link,
    connection: Connection,
    /// The callee's earlier runs. Going back to one would repeat what it has done.
    left: Vec<Run>,
    count: u64,
    /// The number of the first of `waiting`, which is never a gap.
    settled: u64,
    waiting: VecDeque<Option<Waiting<T>>>,
    bytes: usize,
    window: usize,
}

struct Waiting<T> {
    label: Label,
    body: Body,
    token: T,
    /// The count of the last packet that held it.
    sent_in: u64,
    ticks: u64,
}

impl<T> Outbound<T> {
    /// `window` is the callee's limit on work in flight.
    pub fn new(link: Link, run: Run, window: usize) -> Self {
        Self {
            link,
            connection: Connection::new(&link, [run, UNKNOWN]),
            left: Vec::new(),
            count: 0,
            settled: 0,
            waiting: VecDeque::new(),
            bytes: 0,
            window,
        }
    }

    /// Whether it takes another request.
    pub fn has_room(&self) -> bool {
        self.waiting.len() < self.window && self.bytes < MOST_BYTES
    }

    /// Whether it needs [`Self::tick`].
    pub fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Sends a request, once the callee's run is known.
    pub fn ask(&mut self, label: Label, body: Body, token: T, send: &mut impl FnMut(&[u8])) {
        self.bytes += body.len();
        self.waiting.push_back(Some(Waiting {
            label,
            body,
            token,
            sent_in: 0,
            ticks: 0,
        }));
        if self.connection.runs[1] != UNKNOWN {
            self.send_from(self.waiting.len() - 1, send);
        } else if self.waiting.len() == 1 {
            self.probe(send);
        }
    }

    /// Takes a packet of the callee's.
    pub fn receive(
        &mut self,
        packet: Vec<u8>,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<(T, Reply)>, Count> {
        let header = Header::of(&packet)?;
        if header.runs != self.connection.runs {
            return self.follow(&header, packet, send).and(Ok(None));
        }
        if header.kind != REPLY {
            let (_, callee) = self.connection.open::<Standing>(&header, packet)?;
            let is_lost = |it: &Waiting<T>| it.sent_in <= callee.heard;
            let first = self.position(callee.number.max(self.settled));
            if self
                .waiting
                .get(first)
                .and_then(Option::as_ref)
                .is_some_and(is_lost)
            {
                self.send_from(first, send);
            }
            return Ok(None);
        }
        let (body, answer) = self.connection.open::<Answering>(&header, packet)?;
        let status = Status::from_code(answer.status).ok_or(Count::Forged)?;
        Ok(self
            .take(self.position(answer.number))
            .map(|token| (token, Reply { status, body })))
    }

    /// Moves on to a new run of the callee.
    fn follow(
        &mut self,
        header: &Header,
        packet: Vec<u8>,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<(), Count> {
        let mut connection = Connection::new(&self.link, header.runs);
        connection.open::<Standing>(header, packet)?;
        let [own, callee] = header.runs;
        if header.kind != REPORT || own != self.connection.runs[0] || self.left.contains(&callee) {
            return Err(Count::Replayed);
        }
        self.left
            .push(core::mem::replace(&mut self.connection, connection).runs[1]);
        self.waiting.retain(Option::is_some);
        for request in self.waiting.iter_mut().flatten() {
            request.label.is_resent |= u32::from(request.sent_in != 0);
        }
        self.send_from(0, send);
        Ok(())
    }

    /// Gives up requests that have waited for over `most_ticks`, and asks after the others.
    pub fn tick(
        &mut self,
        most_ticks: u64,
        new_run: impl FnOnce() -> Run,
        send: &mut impl FnMut(&[u8]),
    ) -> Vec<T> {
        self.waiting
            .iter_mut()
            .flatten()
            .for_each(|it| it.ticks += 1);
        let mut late = Vec::new();
        while self.oldest() > most_ticks {
            late.extend(self.take(0));
        }
        if self.oldest() > 1 {
            self.probe(send);
        } else if !late.is_empty() && self.waiting.is_empty() {
            // Either end may have been led to leave the other's live run.
            *self = Self::new(self.link, new_run(), self.window);
        }
        late
    }

    fn oldest(&self) -> u64 {
        self.waiting
            .front()
            .and_then(Option::as_ref)
            .map_or(0, |it| it.ticks)
    }

    /// It is out of range if that request is not waiting.
    fn position(&self, number: u64) -> usize {
        usize::try_from(number.wrapping_sub(self.settled)).unwrap_or(usize::MAX)
    }

    fn take(&mut self, position: usize) -> Option<T> {
        let request = self.waiting.get_mut(position)?.take()?;
        self.bytes -= request.body.len();
        while self.waiting.pop_front_if(|it| it.is_none()).is_some() {
            self.settled += 1;
        }
        Some(request.token)
    }

    fn send_from(&mut self, first: usize, send: &mut impl FnMut(&[u8])) {
        let settled = self.settled;
        for (number, request) in (settled + first as u64..).zip(self.waiting.range_mut(first..)) {
            let Some(request) = request else { continue };
            let asking = Asking {
                number,
                settled,
                label: request.label,
            };
            send(
                &self
                    .connection
                    .seal(REQUEST, &mut self.count, &request.body, &asking),
            );
            request.sent_in = self.count;
        }
    }

    fn probe(&mut self, send: &mut impl FnMut(&[u8])) {
        let numbered = (self.settled..).zip(&self.waiting);
        let wanted = numbered
            .filter(|(_, it)| it.is_some())
            .flat_map(|(number, _)| number.to_le_bytes());
        let standing = Standing {
            number: self.settled,
            heard: self.connection.heard,
        };
        send(
            &self
                .connection
                .seal(PROBE, &mut self.count, &Vec::from_iter(wanted), &standing),
        );
    }
}
