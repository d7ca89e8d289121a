//! In a function with state, each piece of work is one transaction of the store.

use alloc::format;
use alloc::vec::Vec;
use core::cell::Cell;

use cleave_cloud_wire::node::Count;
use cleave_flows::Reply;
use cleave_flows::receipts::{Receipts, id_for};
use cleave_store::Store;

use super::workers::{Origin, Request};
use super::{function, give_up};
use crate::Local;
use crate::storage::{IS_RUNTIMES_TRANSACTION, WAS_DESTROYED, with_store};
use crate::system::Outcome;

/// A handler, which also says whether it has called others.
type Handle<'a> = &'a mut dyn FnMut() -> (Reply, bool);

/// All that reaches the store's code.
pub struct State {
    transact: fn(&mut dyn FnMut()),
    once: fn(&Request, Handle<'_>) -> Reply,
}

#[unsafe(no_mangle)]
static cleave_function_state: State = State {
    transact,
    once: with_receipt,
};

static RECEIPTS: Local<Cell<Option<Receipts>>> = Local(Cell::new(None));

pub fn as_transaction(work: &mut dyn FnMut()) {
    match function().state {
        Some(state) => (state.transact)(work),
        None => work(),
    }
}

/// The reply to a request, which has its effect on the store once however often it comes.
#[inline]
pub fn once(request: &Request, handle: Handle<'_>) -> Reply {
    match function().state {
        Some(state) => (state.once)(request, handle),
        None => handle().0,
    }
}

/// After a failure the function's memory may be ahead of its store. So it starts again from there.
fn surely<T>(action: impl FnOnce(&mut Store) -> Outcome<T>) -> T {
    with_store(action).unwrap_or_else(|errno| {
        give_up(&format!(
            "the function's state cannot be kept (errno {errno})"
        ))
    })
}

fn transact(work: &mut dyn FnMut()) {
    surely(Store::begin);
    IS_RUNTIMES_TRANSACTION.set(true);
    work();
    surely(Store::end);
    IS_RUNTIMES_TRANSACTION.set(false);
}

fn with_receipt(request: &Request, handle: Handle<'_>) -> Reply {
    let mut reply = None;
    transact(&mut || {
        reply = Some(match request.origin.id() {
            Some(id) => handle_unless_done(request, id_for(request.origin.caller(), &id), handle),
            None => handle().0,
        });
    });
    reply.expect("the transaction has run")
}

fn handle_unless_done(request: &Request, id: cleave_flows::Id, handle: Handle<'_>) -> Reply {
    let Request { name, body, origin } = request;
    let is_stale = WAS_DESTROYED.take();
    let known = RECEIPTS.take().filter(|_| !is_stale);
    let mut receipts = known.unwrap_or_else(|| surely(Receipts::load));
    let earlier = surely(|store| receipts.find(store, &id, name, body));
    let reply = earlier
        .inspect(|_| function().lines.count(Count::Repeated))
        .unwrap_or_else(|| {
            let (reply, has_called) = handle();
            surely(|store| match has_called || store.is_changed() {
                true => receipts.add(store, &sender(origin), (id, name, body), &reply),
                false => Ok(()),
            });
            reply
        });
    RECEIPTS.set(Some(receipts));
    reply
}

fn sender(origin: &Origin) -> Vec<u8> {
    let caller = origin.caller().strip_suffix(b"\0").unwrap_or_default();
    match origin {
        Origin::Peer(from, ..) => [caller, format!(".{}", from.instance).as_bytes()].concat(),
        Origin::Client(..) => caller.into(),
    }
}
