//! The pages of all objects, as one tree that is copied on writing, and the cache of it.
//!
//! Above an object's data are levels of pages that hold pointers. The pointer to its top page is the first
//! half of its entry in the *table*, which is object 0. The root has the pointer to the table's top.
//!
//! The parent of a page in the cache is there too, and the parent of a changed page counts as changed.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use bytemuck::{bytes_of, pod_read_unaligned};
use hashbrown::HashMap;
use linux_raw_sys::errno::ENOMEM;

use crate::blocks::{Blocks, Pointer};
use crate::space::Space;
use crate::{BLOCK, Block, Fault, Outcome};

pub const TABLE: u32 = 0;

/// Bytes in a pointer, and in the other half of an entry.
pub const SLOT: usize = size_of::<Pointer>();
const SLOTS: u64 = (BLOCK / SLOT) as u64;
const SLOT_BITS: u32 = SLOTS.ilog2();

/// The most pages in an object.
pub const MOST_PAGES: u64 = 1 << (5 * SLOT_BITS);

/// In pages.
const SMALL_COMMIT: usize = 128;

/// More than lie between the root and any two pages.
const FEWEST_FRAMES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Name {
    object: u32,
    level: u32,
    index: u64,
}

impl Name {
    fn data(object: u32, index: u64) -> Self {
        Self {
            object,
            level: 0,
            index,
        }
    }

    fn child(self, slot: u64) -> Self {
        Self {
            level: self.level - 1,
            index: self.index << SLOT_BITS | slot,
            ..self
        }
    }

    /// The data pages beneath it.
    fn span(self) -> Range<u64> {
        let bits = self.level * SLOT_BITS;
        self.index << bits..(self.index + 1) << bits
    }
}

/// Where a pointer is: in a frame, or else in the root.
#[derive(Clone, Copy)]
struct Link {
    frame: Option<usize>,
    slot: u64,
}

struct Frame {
    /// Nothing, if it is vacant.
    name: Option<Name>,
    link: Link,
    /// Its children in the cache, and calls that are using it.
    holders: u32,
    is_changed: bool,
    /// Whether `changed` has it.
    is_listed: bool,
    was_used: bool,
    page: Box<Block>,
}

pub struct Tree {
    pub blocks: Blocks,
    pub space: Space,
    pub top: Pointer,
    frames: Vec<Frame>,
    most_frames: usize,
    by_name: HashMap<Name, usize>,
    vacant: Vec<usize>,
    changed: Vec<usize>,
    /// The next frame to consider for eviction.
    hand: usize,
    scratch: Box<Block>,
}

/// The page of the table that has an object's entry, and the slot of the first half.
pub fn entry_of(object: u32) -> (u64, u64) {
    let slot = 2 * u64::from(object);
    (slot / SLOTS, slot % SLOTS)
}

pub fn bytes_of_slot(slot: u64) -> Range<usize> {
    let start = usize::try_from(slot).expect("a page has few") * SLOT;
    start..start + SLOT
}

fn new_page() -> Option<Box<Block>> {
    let mut page = Vec::new();
    page.try_reserve_exact(BLOCK).ok()?;
    page.resize(BLOCK, 0);
    page.into_boxed_slice().try_into().ok()
}

impl Tree {
    pub fn new(blocks: Blocks, space: Space, top: Pointer, cache_bytes: usize) -> Self {
        Self {
            blocks,
            space,
            top,
            frames: Vec::new(),
            most_frames: (cache_bytes / BLOCK).max(FEWEST_FRAMES),
            by_name: HashMap::new(),
            vacant: Vec::new(),
            changed: Vec::new(),
            hand: 0,
            scratch: Box::new([0; BLOCK]),
        }
    }

    /// At least as many blocks as [`Self::flush`] would take.
    pub fn unwritten(&self) -> u64 {
        self.changed.len() as u64
    }

    /// Nothing, if it is a hole.
    pub fn page(&mut self, object: u32, index: u64) -> Outcome<Option<&Block>> {
        let frame = self.frame(Name::data(object, index), false)?;
        Ok(frame.map(|frame| &*self.frames[frame].page))
    }

    pub fn page_mut(&mut self, object: u32, index: u64) -> Outcome<&mut Block> {
        let frame = self.made_frame(Name::data(object, index))?;
        self.mark_changed(Some(frame));
        Ok(&mut self.frames[frame].page)
    }

    /// A whole page goes past the cache, since decrypting it costs little more than copying it would.
    pub fn read_page(&mut self, object: u32, index: u64, page: &mut Block) -> Outcome {
        let name = Name::data(object, index);
        if let Some(&frame) = self.by_name.get(&name) {
            *page = *self.frames[frame].page;
            return Ok(());
        }
        let Some(link) = self.link(name, false)? else {
            page.fill(0);
            return Ok(());
        };
        let pointer = self.pointer(link);
        self.blocks.read(&pointer, page)
    }

    /// Likewise.
    pub fn write_page(&mut self, object: u32, index: u64, page: &Block) -> Outcome {
        let name = Name::data(object, index);
        if self.by_name.contains_key(&name) {
            *self.page_mut(object, index)? = *page;
            return Ok(());
        }
        let link = self.link(name, true)?.expect("it has been made");
        self.mark_changed(link.frame);
        *self.scratch = *page;
        self.write_scratch(link, 0, false)
    }

    /// Makes holes of some pages.
    pub fn clear(&mut self, object: u32, pages: Range<u64>) -> Outcome {
        let link = self.top_link(object)?;
        let (level, index) = (self.pointer(link).level, 0);
        self.clear_beneath(
            Name {
                object,
                level,
                index,
            },
            link,
            &pages,
        )
    }

    /// Writes every changed page, children first.
    pub fn flush(&mut self) -> Outcome {
        let mut changed = core::mem::take(&mut self.changed);
        let order = |it: Name| (it.object == TABLE, it.level, it.object, it.index);
        changed.sort_unstable_by_key(|&frame| self.frames[frame].name.map(order));
        let is_small = changed.len() <= SMALL_COMMIT;
        if is_small {
            self.space.lengthen_circuit(&mut self.blocks);
        }
        for frame in changed.drain(..) {
            self.frames[frame].is_listed = false;
            self.write_back(frame, is_small)?;
        }
        self.changed = changed;
        Ok(())
    }

    /// Forgets the cache, with all its changes.
    pub fn return_to(&mut self, top: Pointer, space: &Space) {
        (self.top, self.space, self.hand) = (top, *space, 0);
        self.frames.clear();
        self.by_name.clear();
        self.vacant.clear();
        self.changed.clear();
    }

    fn pointer(&self, link: Link) -> Pointer {
        let read =
            |frame: usize| pod_read_unaligned(&self.frames[frame].page[bytes_of_slot(link.slot)]);
        link.frame.map_or(self.top, read)
    }

    fn set_pointer(&mut self, link: Link, pointer: Pointer) {
        match link.frame {
            Some(frame) => self.frames[frame].page[bytes_of_slot(link.slot)]
                .copy_from_slice(bytes_of(&pointer)),
            None => self.top = pointer,
        }
    }

    fn mark_changed(&mut self, mut next: Option<usize>) {
        while let Some(number) = next
            && let frame = &mut self.frames[number]
            && !frame.is_changed
        {
            (frame.is_changed, next) = (true, frame.link.frame);
            if !core::mem::replace(&mut frame.is_listed, true) {
                self.changed.push(number);
            }
        }
    }

    fn hold(&mut self, frame: Option<usize>, change: i32) {
        if let Some(frame) = frame {
            let holders = &mut self.frames[frame].holders;
            *holders = holders.strict_add_signed(change);
        }
    }

    fn top_link(&mut self, object: u32) -> Outcome<Link> {
        if object == TABLE {
            return Ok(Link {
                frame: None,
                slot: 0,
            });
        }
        let (page, slot) = entry_of(object);
        let frame = Some(self.made_frame(Name::data(TABLE, page))?);
        Ok(Link { frame, slot })
    }

    /// Unless it `makes` what is missing, there is none for a page within a hole.
    fn link(&mut self, name: Name, makes: bool) -> Outcome<Option<Link>> {
        let parent = Name {
            level: name.level + 1,
            index: name.index >> SLOT_BITS,
            ..name
        };
        while !self.by_name.contains_key(&parent) {
            let top = self.top_link(name.object)?;
            let height = self.pointer(top).level;
            if (height, 0) == (name.level, name.index) {
                return Ok(Some(top));
            } else if height > name.level && name.span().start >> (height * SLOT_BITS) == 0 {
                break;
            } else if !makes {
                return Ok(None);
            }
            self.raise(name.object, top)?;
        }
        let slot = name.index % SLOTS;
        Ok(self.frame(parent, makes)?.map(|frame| Link {
            frame: Some(frame),
            slot,
        }))
    }

    /// Puts a level above an object's top.
    fn raise(&mut self, object: u32, link: Link) -> Outcome {
        let (level, index) = (self.pointer(link).level, 0);
        let frame = self.occupy(
            Name {
                object,
                level: level + 1,
                index,
            },
            link,
        )?;
        let beneath = Link {
            frame: Some(frame),
            slot: 0,
        };
        self.frames[frame].page.fill(0);
        self.set_pointer(beneath, self.pointer(link));
        self.set_pointer(link, Pointer::hole(level + 1));
        if let Some(&old) = self.by_name.get(&Name {
            object,
            level,
            index,
        }) {
            self.frames[old].link = beneath;
            self.hold(link.frame, -1);
            self.hold(beneath.frame, 1);
        }
        self.mark_changed(Some(frame));
        Ok(())
    }

    fn made_frame(&mut self, name: Name) -> Outcome<usize> {
        Ok(self.frame(name, true)?.expect("it has been made"))
    }

    #[inline]
    fn frame(&mut self, name: Name, makes: bool) -> Outcome<Option<usize>> {
        let Some(&frame) = self.by_name.get(&name) else {
            return self.load(name, makes);
        };
        self.frames[frame].was_used = true;
        Ok(Some(frame))
    }

    fn load(&mut self, name: Name, makes: bool) -> Outcome<Option<usize>> {
        let link = self.link(name, makes)?;
        let Some(link) = link.filter(|&link| makes || !self.pointer(link).is_hole()) else {
            return Ok(None);
        };

        let frame = self.occupy(name, link)?;
        let pointer = self.pointer(link);
        self.blocks.read(&pointer, &mut self.frames[frame].page)?;
        Ok(Some(frame))
    }

    /// A frame for a page, whose bytes are left to the caller.
    fn occupy(&mut self, name: Name, link: Link) -> Outcome<usize> {
        self.hold(link.frame, 1);
        if self.vacant.is_empty() {
            self.vacate_one()?;
        }
        let number = self.vacant.pop().expect("one has been vacated");
        let frame = &mut self.frames[number];
        (frame.name, frame.link, frame.was_used) = (Some(name), link, true);
        self.by_name.insert(name, number);
        Ok(number)
    }

    fn vacate_one(&mut self) -> Outcome {
        if self.frames.len() < self.most_frames
            && self.frames.try_reserve(1).is_ok()
            && self.by_name.try_reserve(1).is_ok()
            && let Some(page) = new_page()
        {
            self.vacant.push(self.frames.len());
            self.frames.push(Frame {
                name: None,
                link: Link {
                    frame: None,
                    slot: 0,
                },
                holders: 0,
                is_changed: false,
                is_listed: false,
                was_used: false,
                page,
            });
            return Ok(());
        }
        for _ in 0..2 * self.frames.len() {
            self.hand = (self.hand + 1) % self.frames.len();
            let frame = &mut self.frames[self.hand];
            if frame.holders == 0 && !core::mem::take(&mut frame.was_used) {
                self.write_back(self.hand, false)?;
                self.vacate(self.hand);
                return Ok(());
            }
        }
        Err(self.blocks.fail(Fault::File(ENOMEM)))
    }

    fn vacate(&mut self, number: usize) {
        let frame = &mut self.frames[number];
        let (name, parent) = (frame.name.take(), frame.link.frame);
        frame.is_changed = false;
        name.and_then(|name| self.by_name.remove(&name));
        self.hold(parent, -1);
        self.vacant.push(number);
    }

    fn write_back(&mut self, number: usize, is_in_small_commit: bool) -> Outcome {
        let frame = &mut self.frames[number];
        let (Some(name), true) = (frame.name, core::mem::take(&mut frame.is_changed)) else {
            return Ok(());
        };
        *self.scratch = *frame.page;
        let link = frame.link;
        self.write_scratch(link, name.level, is_in_small_commit)
    }

    fn write_scratch(&mut self, link: Link, level: u32, is_in_small_commit: bool) -> Outcome {
        let place =
            self.space
                .replace(&self.pointer(link), is_in_small_commit, &mut self.blocks)?;
        let pointer = self.blocks.write(place, level, &mut self.scratch);
        self.set_pointer(link, pointer);
        Ok(())
    }

    fn clear_beneath(&mut self, name: Name, link: Link, pages: &Range<u64>) -> Outcome {
        let span = name.span();
        let is_apart = span.end <= pages.start || pages.end <= span.start;
        if is_apart || self.pointer(link).is_hole() && !self.by_name.contains_key(&name) {
            return Ok(());
        }
        if name.level > 0 {
            let frame = Some(self.made_frame(name)?);
            self.hold(frame, 1);
            for slot in 0..SLOTS {
                self.clear_beneath(name.child(slot), Link { frame, slot }, pages)?;
            }
            self.hold(frame, -1);
        }
        if pages.start <= span.start && span.end <= pages.end {
            if let Some(&frame) = self.by_name.get(&name) {
                self.vacate(frame);
            }
            self.space.release(&self.pointer(link), &mut self.blocks)?;
            self.set_pointer(link, Pointer::hole(0));
            self.mark_changed(link.frame);
        }
        Ok(())
    }
}

/// Whether all the pages that have been written beneath a pointer since a generation are whole.
pub fn confirm(pointer: &Pointer, is_in_table: bool, since: u64, blocks: &mut Blocks) -> bool {
    if pointer.is_hole() || pointer.generation <= since {
        return true;
    }
    let mut page = Box::new([0; BLOCK]);
    let (step, count) = match (pointer.level, is_in_table) {
        (0, false) => (1, 0),
        (0, true) => (2, SLOTS),
        _ => (1, SLOTS),
    };
    blocks.confirm(pointer, &mut page)
        && (0..count).step_by(step).all(|slot| {
            let child = pod_read_unaligned(&page[bytes_of_slot(slot)]);
            confirm(&child, is_in_table && pointer.level > 0, since, blocks)
        })
}
