//! The serving side of sessions.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use core::cell::Cell;
use core::ffi::c_void;

use cleave_cloud_wire::packet::Member;
use cleave_flows::{Label, Name, Status};

use super::function;
use super::workers::Job;

/// The most that peers have open with one member.
const MOST: usize = 1 << 16;

#[derive(Default)]
pub struct Session {
    pub state: Cell<*mut c_void>,
    pub end: Cell<Option<extern "C" fn(*mut c_void)>>,
    /// One of its jobs is running, so the others wait.
    pub is_busy: Cell<bool>,
}

/// Its `end` runs after the requests that it has been sent.
pub fn close(session: Rc<Session>) {
    if session.end.get().is_some() || Rc::strong_count(&session) > 1 {
        function().workers.push(Job::EndSession, Some(session));
    }
}

/// By caller, and that one's number for it.
#[derive(Default)]
pub struct Sessions(BTreeMap<(Member, u64), Rc<Session>>);

/// Where a request belongs.
pub enum Place {
    In(Option<Rc<Session>>),
    /// It needs no handler.
    Settled(Status),
}

impl Sessions {
    pub fn place(&mut self, caller: Member, label: &Label) -> Place {
        let key = (caller, label.session);
        if label.session == 0 {
            return Place::In(None);
        } else if label.name == Name::NONE {
            self.0.remove(&key).into_iter().for_each(close);
            return Place::Settled(Status::Done);
        } else if label.opens != 0 && self.0.len() >= MOST {
            return Place::Settled(Status::Busy);
        } else if label.opens != 0 {
            self.0.entry(key).or_default();
        }
        (self.0.get(&key)).map_or(Place::Settled(Status::SessionLost), |it| {
            Place::In(Some(it.clone()))
        })
    }

    pub fn close_all_of(&mut self, caller: Member) {
        let all = (caller, 0)..=(caller, u64::MAX);
        self.0
            .extract_if(all, |_, _| true)
            .for_each(|(_, session)| close(session));
    }
}
