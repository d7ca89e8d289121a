//! Where things are in the memory that a program shares with its enclaves. It starts zeroed.
//!
//! ```text
//! channel:  a Hub for each enclave | lane 0 | lane 1 | ...
//! lane:     a Bell | a Port for each enclave | a LinkRing for each ordered pair of enclaves
//!           | a Relay for each enclave
//! ```

use core::ptr::NonNull;

use crate::PAGE;
use crate::bell::Bell;
use crate::order::Order;
use crate::ring::Ring;

/// The most enclaves in a program.
pub const MAX_ENCLAVES: usize = 255;

/// The most activations at one time.
pub const MAX_LANES: usize = 1 << 15;

/// A stream between the host and an enclave.
pub type HostRing = Ring<8192>;

/// A stream from one enclave to another.
pub type LinkRing = Ring<1024>;

/// What all lanes share for one enclave.
#[repr(C)]
pub struct Hub {
    /// The enclave sleeps here.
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
    /// Up to [`MAX_LANES`].
    pub lanes: usize,
}

impl Layout {
    /// Whether the dimensions are within their limits, so that no size overflows.
    pub fn is_valid(self) -> bool {
        self.enclaves <= MAX_ENCLAVES && self.lanes <= MAX_LANES
    }

    /// Bytes in a lane.
    pub fn lane_size(self) -> usize {
        let rings = self.enclaves * (size_of::<Port>() + size_of::<Relay>())
            + self.links() * size_of::<LinkRing>();
        (size_of::<Bell>() + rings).next_multiple_of(PAGE)
    }

    /// The offset of a lane. The hubs end at that of lane 0.
    pub fn lane_offset(self, lane: usize) -> usize {
        (self.enclaves * size_of::<Hub>()).next_multiple_of(PAGE) + lane * self.lane_size()
    }

    /// Bytes in the channel.
    pub fn size(self) -> usize {
        self.lane_offset(self.lanes)
    }

    /// The hubs.
    ///
    /// # Safety
    /// The channel is mapped at `start`, up to its first lane, for good.
    pub unsafe fn hubs(self, start: NonNull<u8>) -> &'static [Hub] {
        // SAFETY: a hub consists of atomic words, for which any contents are valid.
        unsafe { core::slice::from_raw_parts(start.cast().as_ptr(), self.enclaves) }
    }

    /// A lane.
    ///
    /// # Safety
    /// The lane is mapped at `start` for good.
    pub unsafe fn lane(self, start: NonNull<u8>) -> Lane {
        // SAFETY: this is what `lane_size` counts, and it all consists of atomic words.
        unsafe {
            let ports = start.add(size_of::<Bell>()).cast::<Port>().as_ptr();
            let links = ports.add(self.enclaves).cast::<LinkRing>();
            Lane {
                bell: start.cast().as_ref(),
                ports: core::slice::from_raw_parts(ports, self.enclaves),
                links: core::slice::from_raw_parts(links, self.links()),
                relays: core::slice::from_raw_parts(links.add(self.links()).cast(), self.enclaves),
            }
        }
    }

    fn links(self) -> usize {
        self.enclaves * self.enclaves.saturating_sub(1)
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
    links: &'static [LinkRing],
}

impl Lane {
    /// The ring between two different enclaves.
    pub fn link(self, from: usize, to: usize) -> &'static LinkRing {
        &self.links[from * (self.ports.len() - 1) + to - usize::from(to > from)]
    }
}
