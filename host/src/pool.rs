//! All the lanes that have been needed so far. The one that was last given back is used next.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use cleave_boundary::channel::MAX_LANES;

use crate::activation::Activation;
use crate::fatal::fail;
use crate::program::program;

/// `FREE` holds a lane's number plus one below this, and a count of changes above it, so that a
/// stale compare-and-swap fails.
const CHANGE: usize = 2 * MAX_LANES;

struct Slot {
    activation: AtomicPtr<Activation>,
    next_free: AtomicUsize,
}

static SLOTS: [Slot; MAX_LANES] = [const {
    Slot {
        activation: AtomicPtr::new(core::ptr::null_mut()),
        next_free: AtomicUsize::new(0),
    }
}; MAX_LANES];
static CREATED: AtomicUsize = AtomicUsize::new(0);
static FREE: AtomicUsize = AtomicUsize::new(0);

pub fn take() -> &'static Activation {
    let first = |free: usize| SLOTS.get((free % CHANGE).checked_sub(1)?);
    FREE.fetch_update(Acquire, Acquire, |free| {
        Some(changed(free, first(free)?.next_free.load(Relaxed)))
    })
    .ok()
    .and_then(|free| first(free)?.activation())
    .unwrap_or_else(create)
}

pub fn give_back(activation: &Activation) {
    let _ = FREE.fetch_update(Release, Relaxed, |free| {
        SLOTS[activation.number]
            .next_free
            .store(free % CHANGE, Relaxed);
        Some(changed(free, activation.number + 1))
    });
}

pub fn all() -> impl Iterator<Item = &'static Activation> {
    SLOTS
        .iter()
        .take(CREATED.load(Relaxed))
        .filter_map(Slot::activation)
}

fn changed(free: usize, first: usize) -> usize {
    (free - free % CHANGE).wrapping_add(CHANGE) + first
}

#[cold]
fn create() -> &'static Activation {
    let (number, most) = (CREATED.fetch_add(1, Relaxed), program().layout.lanes);
    if number >= most {
        fail(format_args!(
            "more than {most} threads and nested callbacks use enclaves at once; use fewer \
             (`ulimit -v` and `ulimit -f` lower this limit from {MAX_LANES})"
        ));
    }
    let activation = Activation::create(number);
    SLOTS[number]
        .activation
        .store(core::ptr::from_ref(activation).cast_mut(), Release);
    activation
}

impl Slot {
    fn activation(&self) -> Option<&'static Activation> {
        // SAFETY: it is null or set by `create`, and activations are never freed.
        unsafe { self.activation.load(Acquire).as_ref() }
    }
}
