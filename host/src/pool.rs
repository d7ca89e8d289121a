//! All the lanes that have been needed so far. In each column, the one that was last given back is
//! used next.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

use cleave_boundary::channel::{MAX_EXECUTORS, MAX_LANES};

use crate::activation::Activation;
use crate::fatal::fail;
use crate::program::program;

/// [`Column::free`] holds a lane's number plus one below this, and a count of changes above it, so
/// that a stale compare-and-swap fails.
const CHANGE: usize = 2 * MAX_LANES;

struct Slot {
    activation: AtomicPtr<Activation>,
    next_free: AtomicUsize,
}

#[repr(align(128))]
struct Column {
    free: AtomicUsize,
    created: AtomicUsize,
    threads: AtomicUsize,
}

static SLOTS: [Slot; MAX_LANES] = [const {
    Slot {
        activation: AtomicPtr::new(core::ptr::null_mut()),
        next_free: AtomicUsize::new(0),
    }
}; MAX_LANES];

static COLUMNS: [Column; MAX_EXECUTORS] = [const {
    Column {
        free: AtomicUsize::new(0),
        created: AtomicUsize::new(0),
        threads: AtomicUsize::new(0),
    }
}; MAX_EXECUTORS];

static IS_CROWDED: AtomicBool = AtomicBool::new(false);

/// No lane from this one on has been created.
static END: AtomicUsize = AtomicUsize::new(0);

/// The column with the fewest threads, for a thread to keep.
pub fn join_column() -> usize {
    let columns = 0..program().layout.columns;
    let emptiest = columns.min_by_key(|&column| COLUMNS[column].threads.load(Relaxed));
    let column = emptiest.unwrap_or(0);
    COLUMNS[column].threads.fetch_add(1, Relaxed);
    count_threads();
    column
}

pub fn leave_column(column: usize) {
    COLUMNS[column].threads.fetch_sub(1, Relaxed);
    count_threads();
}

pub fn take(column: usize) -> &'static Activation {
    let first = |free: usize| SLOTS.get((free % CHANGE).checked_sub(1)?);
    (COLUMNS[column].free)
        .try_update(Acquire, Acquire, |free| {
            Some(changed(free, first(free)?.next_free.load(Relaxed)))
        })
        .ok()
        .and_then(|free| first(free)?.activation())
        .unwrap_or_else(|| create(column))
}

pub fn give_back(activation: &Activation) {
    let _ = (COLUMNS[activation.column].free).try_update(Release, Relaxed, |free| {
        SLOTS[activation.number]
            .next_free
            .store(free % CHANGE, Relaxed);
        Some(changed(free, activation.number + 1))
    });
}

pub fn get(lane: usize) -> Option<&'static Activation> {
    SLOTS.get(lane)?.activation()
}

/// Whether more host threads use enclaves than there are cores.
#[inline]
pub fn outnumbers_cores() -> bool {
    IS_CROWDED.load(Relaxed)
}

fn count_threads() {
    let threads: usize = COLUMNS[..program().layout.columns]
        .iter()
        .map(|it| it.threads.load(Relaxed))
        .sum();
    IS_CROWDED.store(threads > program().cores, Relaxed);
}

pub fn all() -> impl Iterator<Item = &'static Activation> {
    (0..END.load(Relaxed)).filter_map(get)
}

fn changed(free: usize, first: usize) -> usize {
    (free - free % CHANGE).wrapping_add(CHANGE) + first
}

#[cold]
fn create(column: usize) -> &'static Activation {
    let (columns, most) = (program().layout.columns, program().layout.lanes);
    let number = COLUMNS[column].created.fetch_add(1, Relaxed) * columns + column;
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
    END.fetch_max(number + 1, Relaxed);
    activation
}

impl Slot {
    fn activation(&self) -> Option<&'static Activation> {
        // SAFETY: it is null or set by `create`, and activations are never freed.
        unsafe { self.activation.load(Acquire).as_ref() }
    }
}
