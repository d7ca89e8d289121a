//! A part of the file that small commits go round. What they write is mostly short-lived, so each finds a
//! run of free blocks here, which a disk writes far sooner than as many scattered ones.

use bytemuck::{Pod, Zeroable};

const MOST_BLOCKS: u32 = 16 * STRETCH;

/// Blocks that lie together.
pub const STRETCH: u32 = 256;

const WORDS: usize = MOST_BLOCKS as usize / 64;

/// Its blocks are numbered through its stretches, and each has a bit in both maps.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Circuit {
    free: [u64; WORDS],
    /// They are free once the next commit is durable.
    released: [u64; WORDS],
    starts: [u32; (MOST_BLOCKS / STRETCH) as usize],
    size: u32,
    cursor: u32,
    free_count: u32,
    released_count: u32,
}

fn bit(number: u32) -> (usize, u64) {
    (number as usize / 64, 1 << (number % 64))
}

impl Circuit {
    pub fn free(&self) -> u32 {
        self.free_count
    }

    pub fn released(&self) -> u32 {
        self.released_count
    }

    /// Whether it should have another stretch, in a file with that many blocks in use.
    pub fn is_short(&self, blocks: u32) -> bool {
        self.size + STRETCH <= (blocks / 4).min(MOST_BLOCKS) && self.free_count <= self.size * 3 / 4
    }

    /// The blocks from `start` on are free.
    pub fn add_stretch(&mut self, start: u32) {
        self.starts[(self.size / STRETCH) as usize] = start;
        self.size += STRETCH;
        for place in start..start + STRETCH {
            self.take_back(place, true);
        }
    }

    pub fn allocate(&mut self) -> Option<u32> {
        self.free_count = self.free_count.checked_sub(1)?;
        let mut numbers = (self.cursor..self.size).chain(0..self.cursor);
        self.cursor = numbers
            .find(|&it| self.free[bit(it).0] & bit(it).1 != 0)
            .expect("one is free");
        self.free[bit(self.cursor).0] ^= bit(self.cursor).1;
        Some(self.starts[(self.cursor / STRETCH) as usize] + self.cursor % STRETCH)
    }

    /// Returns false if the block is not one of its own.
    pub fn take_back(&mut self, place: u32, is_free_now: bool) -> bool {
        let stretches = (0..self.size).step_by(STRETCH as usize).zip(self.starts);
        let mut offsets = stretches.map(|(first, start)| (first, place.wrapping_sub(start)));
        let Some((first, offset)) = offsets.find(|&(_, offset)| offset < STRETCH) else {
            return false;
        };
        let (map, count) = match is_free_now {
            true => (&mut self.free, &mut self.free_count),
            false => (&mut self.released, &mut self.released_count),
        };
        map[bit(first + offset).0] |= bit(first + offset).1;
        *count += 1;
        true
    }

    pub fn settle(&mut self) {
        for (free, released) in self.free.iter_mut().zip(&mut self.released) {
            *free |= core::mem::take(released);
        }
        self.free_count += core::mem::take(&mut self.released_count);
    }
}
