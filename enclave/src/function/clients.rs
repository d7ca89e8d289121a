//! Clients, whose TLS ends here. The node accepts their connections, and carries the ciphertext.

use alloc::collections::{BTreeMap, VecDeque};
use alloc::format;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ffi::c_void;
use core::ptr::{null_mut, without_provenance_mut};

use cleave_cloud_wire::charter::Exposure;
use cleave_cloud_wire::node::{Count, MAX_CONNECTIONS, Notice, PIECES};
use cleave_flows::receipts::id_for;
use cleave_flows::{Name, Reply, Status, http};
use cleave_tls::Wire;

use super::calling::Flow;
use super::sessions::{self, Session};
use super::workers::{self, Job, Origin, Request};
use super::{Stage, function, wait_until};
use crate::start::config;
use crate::system::Outcome;
use crate::tls;

/// All that reaches the code of TLS and HTTP.
pub struct Http(extern "C" fn(*mut c_void) -> *mut c_void);

#[unsafe(no_mangle)]
static cleave_function_http: Http = Http(serve);

#[derive(Default)]
pub struct Clients {
    /// What each has sent and its fiber has not read. An empty piece is the end.
    pieces: RefCell<BTreeMap<u64, Rc<Inlet>>>,
    waiting: Cell<usize>,
    /// The bytes of all requests that have not been answered.
    held: Cell<usize>,
}

type Inlet = RefCell<VecDeque<Vec<u8>>>;

impl Clients {
    pub fn admit(&self, client: u64) {
        let has_room = self.pieces.borrow().len() < MAX_CONNECTIONS;
        let http = function()
            .http
            .filter(|_| has_room && function().peers.get().is_some());
        self.pieces.borrow_mut().insert(client, Rc::default());
        let argument = without_provenance_mut(client.try_into().unwrap_or_default());
        if !http.is_some_and(|it| workers::spawn(it.0, argument)) {
            self.close(client);
        }
    }

    pub fn deliver(&self, client: u64, bytes: &[u8]) {
        if let Some(inlet) = self.pieces.borrow().get(&client) {
            inlet.borrow_mut().push_back(bytes.into());
        }
    }

    /// Whether any has a request whose reply it has not been sent.
    pub fn are_waiting(&self) -> bool {
        self.waiting.get() > 0
    }

    fn close(&self, client: u64) {
        self.pieces.borrow_mut().remove(&client);
        function().lines.tell(&Notice::Close(client));
    }
}

struct Carrier {
    client: u64,
    inlet: Rc<Inlet>,
    taken: usize,
}

impl Wire for Carrier {
    type Error = u32;

    fn receive(&mut self, bytes: &mut [u8]) -> Outcome {
        wait_until(|| !self.inlet.borrow().is_empty());
        let mut pieces = self.inlet.borrow_mut();
        let size = pieces[0].len().min(bytes.len());
        bytes[..size].copy_from_slice(pieces[0].drain(..size).as_slice());
        if size > 0 && pieces.pop_front_if(|it| it.is_empty()).is_some() {
            self.taken += 1;
            if self.taken.is_multiple_of(PIECES) {
                function().lines.tell(&Notice::Wants(self.client));
            }
        }
        Ok(size)
    }

    fn send(&mut self, bytes: &[u8]) -> Outcome {
        function().lines.tell(&Notice::Send(self.client, bytes));
        Ok(bytes.len())
    }
}

/// What a connection may hold of a request, whatever the others do.
const ALLOWANCE: usize = 32 << 10;

struct Plain {
    tls: cleave_tls::Session<Carrier>,
    /// The bytes that have come since the last answer.
    held: usize,
}

impl Plain {
    fn hold(&mut self, bytes: usize) {
        let earlier = core::mem::replace(&mut self.held, bytes);
        function().clients.held.update(|it| it - earlier + bytes);
    }
}

impl http::Stream for Plain {
    fn read(&mut self, bytes: &mut [u8]) -> Option<usize> {
        wait_until(|| !function().lines.is_crowded());
        let size = self.tls.read(bytes).ok().filter(|&size| size > 0)?;
        self.hold(self.held + size);
        Some(size)
    }

    fn write(&mut self, bytes: &[u8]) -> Option<()> {
        self.hold(0);
        self.tls.write(bytes).ok()
    }

    /// So clients cannot fill the heap with requests that they never finish.
    fn has_room(&self) -> bool {
        self.held < ALLOWANCE || function().clients.held.get() - self.held < config().heap.size / 8
    }
}

extern "C" fn serve(client: *mut c_void) -> *mut c_void {
    let client = client.addr() as u64;
    converse(client);
    function().clients.close(client);
    null_mut()
}

fn converse(client: u64) -> Option<()> {
    let function = function();
    let exposure = function.charter.http.as_ref()?;
    let inlet = function.clients.pieces.borrow().get(&client)?.clone();
    let carrier = Carrier {
        client,
        inlet,
        taken: 0,
    };
    let (tls, position) =
        cleave_tls::Session::accept(tls::identity().ok()?, carrier, &exposure.callers).ok()?;
    let hash = exposure.callers.get(position).into_iter().flatten();
    let hash = String::from_iter(hash.map(|byte| format!("{byte:02x}")));
    let caller = Rc::from(format!("client:{hash}\0").as_bytes());
    let (mut plain, session) = (Plain { tls, held: 0 }, Rc::default());
    http::serve(&mut plain, function.charter.limits.message, |request| {
        answer(request, exposure, &caller, &session)
    });
    plain.hold(0);
    plain.tls.close();
    sessions::close(session);
    Some(())
}

fn answer(
    request: http::Request,
    exposure: &Exposure,
    caller: &Rc<[u8]>,
    session: &Rc<Session>,
) -> Reply {
    let function = function();
    let http::Request::Call(name, key, body) = request else {
        let statement = function.peers.get().map(|it| it.statement.as_bytes());
        return Reply {
            status: Status::Done,
            body: statement.unwrap_or_default().into(),
        };
    };
    let (workers, clients) = (&function.workers, &function.clients);
    let is_full = clients.waiting.get() >= function.charter.limits.in_flight;
    if !exposure
        .types
        .iter()
        .any(|it| Name::new(it.as_bytes()) == Some(name))
    {
        return Status::UnknownType.into();
    } else if let Some(refusal) = function.refusal(body.len(), false) {
        return refusal.into();
    } else if is_full || function.stage.get() > Stage::Serving {
        function.lines.count(Count::OverLimit);
        return Status::Busy.into();
    }
    let flow = Rc::new(Flow::default());
    let origin = Origin::Client(
        caller.clone(),
        key.map(|it| id_for(caller, &it)),
        flow.clone(),
    );
    clients.waiting.update(|it| it + 1);
    workers.push(
        Job::Request(Request { name, body, origin }),
        Some(session.clone()),
    );
    let reply = flow.wait().clone();
    // This fiber sends the reply before it next gives way.
    clients.waiting.update(|it| it - 1);
    reply
}
