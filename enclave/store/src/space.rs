//! Which blocks are free. A block that a commit refers to is used again only once a later commit is
//! durable, so that a crash always finds one whole.
//!
//! Two short lists lie in the root, and overflow into chains of *trunks*. So a small commit writes no
//! block for this, and a large store needs no more memory.

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use linux_raw_sys::errno::ENOSPC;

use crate::blocks::{Blocks, Pointer};
use crate::circuit::{Circuit, STRETCH};
use crate::{BLOCK, Fault, Outcome};

const TRUNK: usize = 192;
const LIST: usize = 239;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Trunk {
    next: Pointer,
    places: [u32; TRUNK],
}

/// It ends after `length` trunks, whatever the last points to.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Chain {
    first: Pointer,
    length: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct List {
    count: u32,
    places: [u32; LIST],
}

impl List {
    fn len(&self) -> usize {
        self.count as usize
    }

    fn push(&mut self, place: u32) {
        self.places[self.len()] = place;
        self.count += 1;
    }

    fn pop(&mut self) -> Option<u32> {
        self.count = self.count.checked_sub(1)?;
        Some(self.places[self.len()])
    }

    /// So that the lowest comes first, and neighbours are written together.
    fn sort(&mut self) {
        self.places[..self.count as usize].sort_unstable_by_key(|&it| !it);
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Space {
    /// No block from here on has been used.
    end: u64,
    /// These two may be used now.
    ready: List,
    spare: Chain,
    /// These two have been given up.
    released: List,
    waiting: Chain,
    /// The last trunks of `waiting`, which no durable commit needs any more.
    settled: Chain,
    /// Its blocks are in none of the above.
    circuit: Circuit,
}

impl Space {
    pub fn starting_at(first: u32) -> Self {
        Self {
            end: first.into(),
            ..Self::zeroed()
        }
    }

    /// How many blocks can be had without making the file longer.
    pub fn room(&self, blocks: &Blocks) -> u64 {
        let trunks = self.spare.length + self.settled.length;
        u64::from(self.ready.count + self.circuit.free())
            + trunks * TRUNK as u64
            + u64::from(blocks.count()).saturating_sub(self.end)
    }

    /// About how many more there would be after a durable commit.
    pub fn unsettled(&self) -> u64 {
        u64::from(self.released.count + self.circuit.released())
            + (self.waiting.length - self.settled.length) * TRUNK as u64
    }

    /// How many it takes to give that many up.
    pub fn cost_of_releasing(count: u64) -> u64 {
        count / (TRUNK as u64 / 2)
    }

    /// Precedes a small commit.
    pub fn lengthen_circuit(&mut self, blocks: &mut Blocks) {
        if let Ok(start) = u32::try_from(self.end)
            && self.circuit.is_short(start)
            && start
                .checked_add(STRETCH)
                .is_some_and(|end| blocks.grow(end).is_ok())
        {
            self.circuit.add_stretch(start);
            self.end += u64::from(STRETCH);
        }
    }

    fn allocate(&mut self, blocks: &mut Blocks) -> Outcome<u32> {
        if self.ready.count == 0 {
            self.refill(blocks)?;
        }
        if let Some(place) = self.ready.pop() {
            return Ok(place);
        }
        if self.end >= blocks.count().into()
            && let Some(place) = self.circuit.allocate()
        {
            return Ok(place);
        }
        // Room has been made before each change, so this seldom grows.
        let grown = u32::try_from(self.end + 1)
            .or(Err(ENOSPC))
            .and_then(|end| blocks.grow(end).and(Ok(end)));
        let end = grown.map_err(|errno| blocks.fail(Fault::File(errno)))?;
        self.end = end.into();
        Ok(end - 1)
    }

    fn refill(&mut self, blocks: &mut Blocks) -> Outcome {
        if self.spare.length == 0 {
            self.waiting.length -= self.settled.length;
            self.spare = core::mem::replace(&mut self.settled, Chain::zeroed());
        }
        if self.spare.length > 0 {
            let mut page = [0; BLOCK];
            blocks.read(&self.spare.first, &mut page)?;
            let trunk: Trunk = pod_read_unaligned(&page[..size_of::<Trunk>()]);
            trunk.places.into_iter().for_each(|it| self.ready.push(it));
            self.ready.sort();
            self.released.push(self.spare.first.place);
            (self.spare.first, self.spare.length) = (trunk.next, self.spare.length - 1);
        }
        Ok(())
    }

    /// A place for a page's next contents. It gives up the old one, unless no commit has that.
    pub fn replace(
        &mut self,
        old: &Pointer,
        is_in_small_commit: bool,
        blocks: &mut Blocks,
    ) -> Outcome<u32> {
        if !old.is_hole() && old.generation == blocks.generation {
            return Ok(old.place);
        }
        self.release(old, blocks)?;
        let in_circuit = is_in_small_commit
            .then(|| self.circuit.allocate())
            .flatten();
        in_circuit.map_or_else(|| self.allocate(blocks), Ok)
    }

    pub fn release(&mut self, old: &Pointer, blocks: &mut Blocks) -> Outcome {
        // This is here for holes too, as each allocation may have released a trunk.
        if self.released.len() >= LIST - 4 {
            self.spill(blocks)?;
        }
        let is_free_now = old.generation == blocks.generation;
        if old.is_hole() || self.circuit.take_back(old.place, is_free_now) {
            return Ok(());
        }
        if is_free_now && self.ready.len() < LIST {
            self.ready.push(old.place);
        } else {
            self.released.push(old.place);
        }
        Ok(())
    }

    fn spill(&mut self, blocks: &mut Blocks) -> Outcome {
        let place = self.allocate(blocks)?;
        let trunk = Trunk {
            next: self.waiting.first,
            places: core::array::from_fn(|_| self.released.pop().expect("it is nearly full")),
        };
        let mut page = [0; BLOCK];
        page[..size_of::<Trunk>()].copy_from_slice(bytes_of(&trunk));
        self.waiting.first = blocks.write(place, 0, &mut page);
        self.waiting.length += 1;
        Ok(())
    }

    /// All that has been released belongs to a commit that is durable now.
    pub fn settle(&mut self) {
        self.circuit.settle();
        self.settled = self.waiting;
        while self.ready.len() < LIST
            && let Some(place) = self.released.pop()
        {
            self.ready.push(place);
        }
        self.ready.sort();
    }

    /// Whether the trunks that have been written since a generation are whole.
    pub fn confirm(&self, since: u64, blocks: &mut Blocks) -> bool {
        let (mut chain, mut page) = (self.waiting, [0; BLOCK]);
        while chain.length > 0 && chain.first.generation > since {
            if !blocks.confirm(&chain.first, &mut page) {
                return false;
            }
            chain.first = pod_read_unaligned(&page[..size_of::<Pointer>()]);
            chain.length -= 1;
        }
        true
    }
}
