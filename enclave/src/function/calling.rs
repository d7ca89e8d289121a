//! Requests that this function makes.

use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, OnceCell};
use core::hash::Hasher;

use cleave_cloud_wire::charter::MAX_MESSAGE;
use cleave_flows::receipts::id_for;
use cleave_flows::{Id, Label, Name, Reply};
use linux_raw_sys::errno::{EINVAL, EMSGSIZE, ENOTCONN};
use siphasher::sip128::{Hasher128, SipHasher13};

use super::peers::{Address, Peers};
use super::workers::Origin;
use super::{function, random, wait_until};
use crate::Local;
use crate::executor::current;
use crate::system::{Outcome, inside};

/// A reply that is to come.
#[derive(Default)]
pub struct Flow {
    reply: OnceCell<Reply>,
    /// That of a delay.
    pub alarm: Cell<Option<u64>>,
}

impl Flow {
    pub fn finish(&self, reply: Reply) {
        let _ = self.reply.set(reply);
    }

    pub fn is_done(&self) -> bool {
        self.reply.get().is_some()
    }

    pub fn wait(&self) -> &Reply {
        wait_until(|| self.is_done());
        self.reply.get().expect("it is done")
    }
}

/// What the ids of a handler's requests follow from. If it runs again, they are the same.
pub struct Lineage {
    parent: Option<SipHasher13>,
    /// How many it has made of each function, which is known by its first member.
    made: Vec<(u32, u64)>,
}

impl Lineage {
    pub fn of(origin: &Origin) -> Self {
        let mut parent = origin.id().map(|id| SipHasher13::new_with_key(&id));
        parent.iter_mut().for_each(|it| it.write(origin.caller()));
        Self {
            parent,
            made: Vec::new(),
        }
    }

    pub fn has_called(&self) -> bool {
        !self.made.is_empty()
    }

    fn next(&mut self, to: Address) -> Option<Id> {
        let (mut hasher, callee) = (self.parent?, to.function.peer.first);
        let count = match self.made.iter_mut().find(|it| it.0 == callee) {
            Some(known) => known,
            None => self.made.push_mut((callee, 0)),
        };
        count.1 += 1;
        hasher.write(&to.function.name);
        hasher.write_u64(count.1);
        Some(hasher.finish128().as_bytes())
    }
}

fn new_id(to: Address) -> Id {
    static LAST: Local<Cell<u128>> = Local(Cell::new(0));
    let mut lineages = function().workers.lineages.borrow_mut();
    let inherited = lineages
        .get_mut(&current().number)
        .and_then(|it| it.next(to));
    inherited.unwrap_or_else(|| {
        LAST.update(|it| {
            if it == 0 {
                u128::from_le_bytes(random())
            } else {
                it.wrapping_add(1)
            }
        });
        LAST.get().to_le_bytes()
    })
}

pub fn peers() -> Outcome<&'static Peers> {
    function().peers.get().ok_or(ENOTCONN)
}

/// The calling side of a session. With the number 0, it stands for none.
pub struct Channel {
    to: Address,
    number: u64,
    has_opened: Cell<bool>,
}

impl Channel {
    pub fn new(to: &[u8], is_session: bool) -> Outcome<Self> {
        static LAST: Local<Cell<u64>> = Local(Cell::new(0));
        LAST.update(|it| it + u64::from(is_session));
        Ok(Self {
            to: peers()?.choose(str::from_utf8(to).or(Err(EINVAL))?)?,
            number: if is_session { LAST.get() } else { 0 },
            has_opened: Cell::new(false),
        })
    }

    /// With a key, its id follows from that alone.
    pub fn ask(&self, key: Option<&[u8]>, name: &[u8], body: &[u8]) -> Outcome<Rc<Flow>> {
        let name = Name::new(name).ok_or(EINVAL)?;
        if body.len() > MAX_MESSAGE {
            return Err(EMSGSIZE);
        }
        inside::commit_before_output();
        // It has its place in the handler's order either way.
        let id = new_id(self.to);
        self.send(name, key.map_or(id, |it| id_for(&[], it)), body)
    }

    pub fn close(self) {
        if self.has_opened.get() {
            let _ = self.send(Name::NONE, Id::default(), &[]);
        }
    }

    fn send(&self, name: Name, id: Id, body: &[u8]) -> Outcome<Rc<Flow>> {
        let peers = peers()?;
        // Whichever fiber finds room first opens the session.
        wait_until(|| peers.has_room(self.to));
        let (session, opens) = (self.number, (!self.has_opened.replace(true)).into());
        let label = Label {
            name,
            id,
            session,
            opens,
            is_resent: 0,
        };
        let flow = Rc::new(Flow::default());
        peers.ask(self.to, label, body.into(), flow.clone());
        Ok(flow)
    }
}
