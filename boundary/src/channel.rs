//! Where things are in the memory that a program shares with its enclaves. It starts zeroed.
//!
//! ```text
//! channel:  a Hub for each executor | a Post for each party | lane 0 | lane 1 | ...
//!           | the switchboard, in a cloud function
//! lane:     a Bell | a Port for each enclave | a LinkRing for each ordered pair of enclaves
//!           | a Relay for each enclave | a Desk | a HostRing for each ordered pair of parties
//! ```
//!
//! The *parties* are those who exchange explicit messages: the host, which is party 0, and the
//! enclaves that are written by hand, which come after all others.

use core::ptr::NonNull;

use crate::PAGE;
use crate::bell::Bell;
use crate::desk::Desk;
use crate::order::Order;
use crate::patience::Patience;
use crate::post::Post;
use crate::ring::Ring;
use crate::switchboard::{MAX_SLOTS, Slot};

/// The most enclaves in a program.
pub const MAX_ENCLAVES: usize = 255;

/// The most parties, with the host.
pub const MAX_PARTIES: usize = 32;

/// The most executors in an enclave.
pub const MAX_EXECUTORS: usize = 64;

/// The most activations at one time.
pub const MAX_LANES: usize = 1 << 15;

/// A stream between the host and an enclave.
pub type HostRing = Ring<8192>;

/// A stream from one enclave to another.
pub type LinkRing = Ring<1024>;

/// What the lanes of one executor share.
#[repr(C)]
pub struct Hub {
    /// The executor sleeps here.
    pub bell: Bell,
    /// Which lane it serves next.
    pub order: Order,
}

/// One lane's connection to one enclave.
#[repr(C)]
pub struct Port {
    /// From the host.
    pub requests: HostRing,
    /// To the host.
    pub replies: HostRing,
}

/// One lane's [`crate::calls`] from one enclave.
#[repr(C)]
pub struct Relay {
    /// To the host.
    pub calls: HostRing,
    /// From the host.
    pub answers: HostRing,
}

/// The dimensions of a channel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Layout {
    /// Up to [`MAX_ENCLAVES`].
    pub enclaves: usize,
    /// Up to [`MAX_PARTIES`]; 0 if no enclave is written by hand.
    pub parties: usize,
    /// Up to [`MAX_LANES`].
    pub lanes: usize,
    /// The most executors that any enclave runs. A lane's number modulo this is its *column*. All
    /// the lanes of a host thread are in one column, and so on one executor of each enclave.
    pub columns: usize,
    /// For benchmarks, how many workers are always awake: first executors, and then lanes.
    /// `usize::MAX` leaves it to their [`crate::patience`].
    pub fixed_workers: usize,
    /// Those of the switchboard, up to [`MAX_SLOTS`]; 0 unless the program is a cloud function.
    pub slots: usize,
    /// The function's own.
    pub slot: usize,
    /// How many executors each enclave runs.
    pub executors: [u8; MAX_ENCLAVES + 1],
}

impl Layout {
    /// Whether the dimensions are within their limits, so that no size overflows.
    pub fn is_valid(&self) -> bool {
        let fits = |&count: &u8| (1..=self.columns).contains(&count.into());
        self.enclaves <= MAX_ENCLAVES
            && self.parties <= MAX_PARTIES.min(self.enclaves + 1)
            && self.lanes <= MAX_LANES
            && self.columns <= MAX_EXECUTORS
            && self.slots <= MAX_SLOTS
            && self.slot < self.slots.max(1)
            && self.executors[..self.enclaves].iter().all(fits)
    }

    /// Which of an enclave's executors serves a lane.
    pub fn executor_of(&self, enclave: usize, lane: usize) -> usize {
        lane % self.columns % usize::from(self.executors[enclave])
    }

    /// How many executors come before those of an enclave.
    pub fn first_worker(&self, enclave: usize) -> usize {
        self.executors[..enclave]
            .iter()
            .copied()
            .map(usize::from)
            .sum()
    }

    /// A new ledger for a worker.
    pub fn patience(&self, worker: usize) -> Patience {
        match self.fixed_workers {
            usize::MAX => Patience::new(),
            awake => Patience::fixed(worker < awake),
        }
    }

    /// The position of the enclave that is a party other than the host.
    pub fn enclave_of(&self, party: usize) -> usize {
        self.enclaves + party - self.parties
    }

    /// Bytes in a lane.
    pub fn lane_size(&self) -> usize {
        let rings = self.enclaves * (size_of::<Port>() + size_of::<Relay>())
            + self.links() * size_of::<LinkRing>()
            + self.parties * self.parties * size_of::<HostRing>();
        (size_of::<Bell>() + size_of::<Desk>() + rings).next_multiple_of(PAGE)
    }

    /// The offset of a lane. The [`Commons`] end at that of lane 0.
    pub fn lane_offset(&self, lane: usize) -> usize {
        let commons =
            self.enclaves * self.columns * size_of::<Hub>() + self.parties * size_of::<Post>();
        commons.next_multiple_of(PAGE) + lane * self.lane_size()
    }

    /// Bytes in the channel.
    pub fn size(&self) -> usize {
        self.switchboard_offset() + self.slots * size_of::<Slot>()
    }

    /// Where the lanes end.
    pub fn switchboard_offset(&self) -> usize {
        self.lane_offset(self.lanes)
    }

    /// The switchboard.
    ///
    /// # Safety
    /// The whole channel is mapped at `start` for good.
    pub unsafe fn switchboard(&self, start: NonNull<u8>) -> &'static [Slot] {
        // SAFETY: this is what `size` counts.
        unsafe { carve(&mut start.add(self.switchboard_offset()), self.slots) }
    }

    /// What all lanes share.
    ///
    /// # Safety
    /// The channel is mapped at `start`, up to its first lane, for good.
    pub unsafe fn commons(&'static self, mut start: NonNull<u8>) -> Commons {
        // SAFETY: this is what `lane_offset` counts.
        unsafe {
            Commons {
                layout: self,
                hubs: carve(&mut start, self.enclaves * self.columns),
                posts: carve(&mut start, self.parties),
            }
        }
    }

    /// A lane.
    ///
    /// # Safety
    /// The lane is mapped at `start` for good.
    pub unsafe fn lane(&self, mut start: NonNull<u8>) -> Lane {
        // SAFETY: this is what `lane_size` counts.
        unsafe {
            Lane {
                bell: &carve(&mut start, 1)[0],
                ports: carve(&mut start, self.enclaves),
                links: carve(&mut start, self.links()),
                relays: carve(&mut start, self.enclaves),
                desk: &carve(&mut start, 1)[0],
                mail: carve(&mut start, self.parties * self.parties),
                parties: self.parties,
            }
        }
    }

    fn links(&self) -> usize {
        self.enclaves * self.enclaves.saturating_sub(1)
    }
}

/// # Safety
/// That many are mapped at `next` for good. They consist of atomic words, for which any contents
/// are valid.
unsafe fn carve<T>(next: &mut NonNull<u8>, count: usize) -> &'static [T] {
    // SAFETY: the caller's promise.
    unsafe {
        let start = core::mem::replace(next, next.add(count * size_of::<T>()));
        core::slice::from_raw_parts(start.cast().as_ptr(), count)
    }
}

/// The part of the channel before the lanes.
#[derive(Clone, Copy)]
pub struct Commons {
    layout: &'static Layout,
    hubs: &'static [Hub],
    /// By party.
    pub posts: &'static [Post],
}

impl Commons {
    /// Those of an enclave, by executor.
    pub fn hubs(&self, enclave: usize) -> &'static [Hub] {
        &self.hubs[enclave * self.layout.columns..][..self.layout.executors[enclave].into()]
    }

    /// The one that serves a lane.
    pub fn hub(&self, enclave: usize, lane: usize) -> &'static Hub {
        &self.hubs(enclave)[self.layout.executor_of(enclave, lane)]
    }

    /// All the bells on which a party may be waiting for a message, or for room to send one.
    pub fn bells(&self, party: usize) -> impl Iterator<Item = &'static Bell> + use<> {
        let (hubs, hosts) = match party {
            0 => (&[][..], Some(&self.posts[0].bell)),
            _ => (self.hubs(self.layout.enclave_of(party)), None),
        };
        hubs.iter().map(|hub| &hub.bell).chain(hosts)
    }
}

/// The rings of one activation.
#[derive(Clone, Copy)]
pub struct Lane {
    /// The host thread sleeps here.
    pub bell: &'static Bell,
    /// By enclave.
    pub ports: &'static [Port],
    /// By enclave.
    pub relays: &'static [Relay],
    /// What is left for either side to find.
    pub desk: &'static Desk,
    links: &'static [LinkRing],
    mail: &'static [HostRing],
    parties: usize,
}

impl Lane {
    /// The ring between two different enclaves.
    pub fn link(&self, from: usize, to: usize) -> &'static LinkRing {
        &self.links[from * (self.ports.len() - 1) + to - usize::from(to > from)]
    }

    /// The ring for explicit messages between two parties, which may be the same.
    pub fn mail(&self, from: usize, to: usize) -> &'static HostRing {
        &self.mail[from * self.parties + to]
    }
}
