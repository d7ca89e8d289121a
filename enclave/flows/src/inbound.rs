//! The callee's end of a link. It takes each request once and in order, and keeps each reply until
//! the caller has it.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use cleave_cloud_wire::node::Count;

use crate::packet::*;
use crate::{Body, Label, Reply};

/// See the module.
pub struct Inbound {
    link: Link,
    run: Run,
    connection: Option<Connection>,
    /// The caller's earlier runs. Going back to one would take its requests again.
    left: Vec<Run>,
    count: u64,
    /// The number of the first of `taken`.
    settled: u64,
    /// For each request, its reply once there is one, and the count of the last packet that held that.
    taken: VecDeque<Option<(Reply, u64)>>,
    window: usize,
}

/// What a request is answered by.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    run: Run,
    number: u64,
}

/// A new request.
#[allow(missing_docs, reason = "as they are named")]
pub struct Arrival {
    pub label: Label,
    pub body: Body,
    pub ticket: Ticket,
}

impl Inbound {
    /// `window` is this function's limit on work in flight.
    pub fn new(link: Link, run: Run, window: usize) -> Self {
        Self {
            link,
            run,
            connection: None,
            left: Vec::new(),
            count: 0,
            settled: 0,
            taken: VecDeque::new(),
            window,
        }
    }

    /// The caller's run. Its sessions end when this changes.
    pub fn caller(&self) -> Option<Run> {
        Some(self.connection.as_ref()?.runs[0])
    }

    /// Takes a packet of the caller's. A request that finds no room is left for it to send again.
    pub fn receive(
        &mut self,
        packet: Vec<u8>,
        has_room: bool,
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<Arrival>, Count> {
        let header = Header::of(&packet)?;
        let connection = match &mut self.connection {
            Some(connection) if connection.runs == header.runs => connection,
            _ => match self.follow(&header, &packet, send)? {
                Some(connection) => connection,
                None => return Ok(None),
            },
        };
        if header.kind != REQUEST {
            let (wanted, caller) = connection.open::<Standing>(&header, packet)?;
            self.answer_probe(&wanted, caller, send);
            return Ok(None);
        }
        let (
            body,
            Asking {
                number,
                settled,
                label,
            },
        ) = connection.open(&header, packet)?;
        self.settle(settled);
        if number > self.next() {
            return Err(Count::Early);
        }
        let is_taken = number == self.next() && has_room && self.taken.len() < self.window;
        Ok(is_taken.then(|| {
            self.taken.push_back(None);
            let ticket = Ticket {
                run: header.runs[0],
                number,
            };
            Arrival {
                label,
                body,
                ticket,
            }
        }))
    }

    /// Moves on to a new run of the caller, if that knows of this run. Otherwise it is told.
    fn follow(
        &mut self,
        header: &Header,
        packet: &[u8],
        send: &mut impl FnMut(&[u8]),
    ) -> Result<Option<&mut Connection>, Count> {
        Connection::new(&self.link, header.runs).open::<()>(header, packet.into())?;
        let [caller, callee] = header.runs;
        let connection = Connection::new(&self.link, [caller, self.run]);
        if self.left.contains(&caller) {
            return Err(Count::Replayed);
        } else if callee != self.run {
            let standing = Standing {
                number: 0,
                heard: 0,
            };
            send(&connection.seal(REPORT, &mut self.count, &[], &standing));
            return Ok(None);
        }
        self.left.extend(self.caller());
        (self.settled, self.taken) = (0, VecDeque::new());
        Ok(Some(self.connection.insert(connection)))
    }

    fn answer_probe(&mut self, wanted: &[u8], caller: Standing, send: &mut impl FnMut(&[u8])) {
        self.settle(caller.number);
        for number in wanted.as_chunks().0.iter().copied().map(u64::from_le_bytes) {
            if matches!(self.place(number), Some(Some((_, sent_in))) if *sent_in <= caller.heard) {
                self.send_reply(number, send);
            }
        }
        let number = self.next();
        if let Some(connection) = &self.connection {
            let standing = Standing {
                number,
                heard: connection.heard,
            };
            send(&connection.seal(REPORT, &mut self.count, &[], &standing));
        }
    }

    /// Sends a reply, unless the caller has given up or gone.
    pub fn answer(&mut self, ticket: Ticket, reply: Reply, send: &mut impl FnMut(&[u8])) {
        if self.caller() == Some(ticket.run)
            && let Some(place) = self.place(ticket.number)
        {
            *place = Some((reply, 0));
            self.send_reply(ticket.number, send);
        }
    }

    fn send_reply(&mut self, number: u64, send: &mut impl FnMut(&[u8])) -> Option<()> {
        let position = self.position(number)?;
        let (reply, sent_in) = self.taken.get_mut(position)?.as_mut()?;
        let answering = Answering {
            number,
            status: reply.status as u64,
        };
        send(
            &self
                .connection
                .as_ref()?
                .seal(REPLY, &mut self.count, &reply.body, &answering),
        );
        *sent_in = self.count;
        Some(())
    }

    fn next(&self) -> u64 {
        self.settled.saturating_add(self.taken.len() as u64)
    }

    fn position(&self, number: u64) -> Option<usize> {
        number.checked_sub(self.settled)?.try_into().ok()
    }

    fn place(&mut self, number: u64) -> Option<&mut Option<(Reply, u64)>> {
        let position = self.position(number)?;
        self.taken.get_mut(position)
    }

    fn settle(&mut self, settled: u64) {
        if let Some(count) = self.position(settled) {
            self.taken.drain(..count.min(self.taken.len()));
            self.settled = settled;
        }
    }
}
