//! The queue of work, and the threads that do it. One is added only when all are blocked, and those
//! that have not been needed for a second end.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::{c_int, c_void};
use core::ptr::{null, null_mut};

use cleave_boundary::platform::Stop;
use cleave_cloud_wire::node::Count;
use cleave_flows::{Body, Id, Name, Reply, Status, Ticket};

use super::calling::{Flow, Lineage};
use super::calls::{Handler, Served};
use super::peers::Address;
use super::sessions::Session;
use super::{Hook, Stage, function, state, wait_until};
use crate::executor::current;
use crate::stop;

/// What a request takes besides its body. A caller that gives up on empty ones must not fill the heap.
const PER_REQUEST: usize = 512;

pub enum Job {
    Request(Request),
    Timer(u64),
    EndSession,
}

pub struct Request {
    pub name: Name,
    pub body: Body,
    pub origin: Origin,
}

pub enum Origin {
    Peer(Address, Id, Ticket),
    /// Its name, with a zero after it; and an id if it has given a key.
    Client(Rc<[u8]>, Option<Id>, Rc<Flow>),
}

impl Origin {
    /// With a zero after it.
    pub fn caller(&self) -> &[u8] {
        match self {
            Self::Peer(from, ..) => &from.function.name,
            Self::Client(name, ..) => name,
        }
    }

    /// Nothing, if a retry cannot be told from a new request.
    pub fn id(&self) -> Option<Id> {
        match *self {
            Self::Peer(_, id, _) => Some(id),
            Self::Client(_, id, _) => id,
        }
    }
}

type Queued = (Job, Option<Rc<Session>>);

#[derive(Default)]
pub struct Workers {
    pub handlers: RefCell<Vec<(Name, Handler, *mut c_void)>>,
    /// Of the request that each fiber is handling.
    pub lineages: RefCell<BTreeMap<usize, Lineage>>,
    queue: RefCell<VecDeque<Queued>>,
    bytes: Cell<usize>,
    /// That of this stage, until a worker takes it.
    hook: Cell<Hook>,
    threads: Cell<usize>,
    running: Cell<usize>,
    most_running: Cell<usize>,
    /// So many threads are to end.
    surplus: Cell<usize>,
}

unsafe extern "C" {
    fn pthread_create(
        thread: &mut usize,
        attributes: *const c_void,
        start: Start,
        argument: *mut c_void,
    ) -> c_int;
    fn pthread_detach(thread: usize) -> c_int;
}

type Start = extern "C" fn(*mut c_void) -> *mut c_void;

/// Returns whether the host has given it a thread.
pub fn spawn(start: Start, argument: *mut c_void) -> bool {
    let mut thread = 0;
    // SAFETY: the thread is detached only if it has been made.
    unsafe {
        pthread_create(&mut thread, null(), start, argument) == 0 && pthread_detach(thread) == 0
    }
}

impl Workers {
    pub fn push(&self, job: Job, session: Option<Rc<Session>>) {
        self.bytes.update(|it| it + job.size());
        self.queue.borrow_mut().push_back((job, session));
    }

    pub fn set_hook(&self, hook: Hook) {
        self.hook.set(hook);
    }

    /// In a stage that has one, whether it is yet to return.
    pub fn has_hook(&self) -> bool {
        self.hook.get().is_some() || self.running.get() > 0
    }

    /// The jobs that wait or run.
    pub fn load(&self) -> usize {
        self.queue.borrow().len() + self.running.get()
    }

    /// Those of the requests that wait.
    pub fn bytes(&self) -> usize {
        self.bytes.get()
    }

    /// The position of the first job that can start.
    #[inline]
    fn next(&self) -> Option<usize> {
        let (function, queue) = (function(), self.queue.borrow());
        let most = if function.state.is_some() {
            1
        } else {
            function.charter.limits.in_flight
        };
        let is_open = matches!(function.stage.get(), Stage::Serving | Stage::Draining);
        let is_free = |(_, session): &Queued| session.as_ref().is_none_or(|it| !it.is_busy.get());
        (is_open && self.running.get() < most).then(|| queue.iter().position(is_free))?
    }

    #[inline]
    fn has_work(&self) -> bool {
        self.hook.get().is_some() || self.next().is_some()
    }

    #[inline]
    pub fn are_too_few(&self) -> bool {
        self.threads.get() == self.running.get() && self.has_work()
    }

    pub fn add_one(&self) {
        self.threads.update(|it| it + 1);
        function().timers.keep_ticking();
        if !spawn(work, null_mut()) {
            stop(Stop::NoThread);
        }
    }

    pub fn has_threads(&self) -> bool {
        self.threads.get() > 0
    }

    /// A second has passed.
    pub fn retire_surplus(&self) {
        let needed = self.most_running.replace(self.running.get());
        self.surplus.set(self.threads.get().saturating_sub(needed));
    }

    fn run_one(&self) {
        let hook = self.hook.take();
        let queued = self
            .next()
            .filter(|_| hook.is_none())
            .and_then(|it| self.queue.borrow_mut().remove(it));
        self.running.update(|it| it + 1);
        self.most_running.update(|it| it.max(self.running.get()));
        if let Some(hook) = hook {
            state::as_transaction(&mut || hook());
        } else if let Some((job, session)) = queued {
            self.bytes.update(|it| it - job.size());
            session.iter().for_each(|it| it.is_busy.set(true));
            self.run(job, session.as_deref());
            session.iter().for_each(|it| it.is_busy.set(false));
        }
        self.running.update(|it| it - 1);
    }

    fn run(&self, job: Job, session: Option<&Session>) {
        match job {
            Job::Timer(number) => function().timers.act(number),
            Job::EndSession => {
                if let Some((session, end)) = session.and_then(|it| Some((it, it.end.take()?))) {
                    state::as_transaction(&mut || end(session.state.get()));
                }
            }
            Job::Request(request) => {
                let reply = state::once(&request, &mut || self.handle(&request, session));
                match request.origin {
                    Origin::Peer(from, _, ticket) => {
                        function().peers.get().expect("a peer has called").answer(
                            from.member(),
                            ticket,
                            reply,
                        );
                    }
                    Origin::Client(.., flow) => flow.finish(reply),
                }
            }
        }
    }

    /// Also returns whether the handler has called others.
    fn handle(&self, request: &Request, session: Option<&Session>) -> (Reply, bool) {
        let found = self
            .handlers
            .borrow()
            .iter()
            .find(|it| it.0 == request.name)
            .map(|it| (it.1, it.2));
        let Some((handler, context)) = found else {
            return (Status::UnknownType.into(), false);
        };
        function().lines.count(Count::Handled);
        let fiber = current().number;
        self.lineages
            .borrow_mut()
            .insert(fiber, Lineage::of(&request.origin));
        let reply = Served::by(handler, context, request, session);
        let lineage = self.lineages.borrow_mut().remove(&fiber);
        (reply, lineage.is_some_and(|it| it.has_called()))
    }
}

impl Job {
    fn size(&self) -> usize {
        match self {
            Self::Request(request) => request.body.len() + PER_REQUEST,
            _ => 0,
        }
    }
}

extern "C" fn work(_: *mut c_void) -> *mut c_void {
    let workers = &function().workers;
    loop {
        wait_until(|| workers.has_work() || workers.surplus.get() > 0);
        if !workers.has_work() {
            workers.surplus.update(|it| it - 1);
            workers.threads.update(|it| it - 1);
            return null_mut();
        }
        workers.run_one();
    }
}
