//! A stream of words from one writer to one reader.
//!
//! The stream is cut into frames. A frame starts on a cache line with a header that is also its
//! ready flag, so up to seven words cross in one line. Positions count words and never wrap.
//!
//! ```text
//! header:  63      turn      24 | 23  length  14 | 13  lap  1 | 1
//! ```

use core::cell::Cell;
use core::mem::take;

use crate::calls::entry::SITE;
use crate::order::Turn;
use crate::record::{Kind, Record};
use crate::shared::{self, Alone, Ordering, Word};
use crate::{Broken, WORD};

const LINE: usize = 8;
const MARK_BITS: u32 = 14;
const LENGTH_BITS: u32 = 10;

/// The shared part of a stream. `WORDS` is a power of two, and at least 64.
#[repr(C)]
pub struct Ring<const WORDS: usize> {
    /// The position at which the reader last needed more.
    released: Alone,
    /// The same, but set only a few times a lap. A writer that watches it does not slow the reader.
    vacated: Alone,
    words: [Word; WORDS],
}

impl<const WORDS: usize> Default for Ring<WORDS> {
    fn default() -> Self {
        Self {
            released: Alone::default(),
            vacated: Alone::default(),
            words: core::array::from_fn(|_| Word::default()),
        }
    }
}

impl<const WORDS: usize> Ring<WORDS> {
    /// Short enough that the reader copies one frame while the writer fills the next.
    const LONGEST_FRAME: usize = if WORDS < 4096 { WORDS / 8 } else { 512 };

    /// Whether the reader has used everything before `position` and needs more.
    #[inline]
    pub fn is_used_up_to(&self, position: usize) -> bool {
        self.released.load(Ordering::Acquire) >= position
    }

    fn at(&self, position: usize) -> &Word {
        &self.words[position % WORDS]
    }

    fn mark(position: usize) -> usize {
        ((position / WORDS) << 1 | 1) % (1 << MARK_BITS)
    }

    fn header_at(&self, position: usize) -> Option<usize> {
        let word = self.at(position).load(Ordering::Acquire);
        (word % (1 << MARK_BITS) == Self::mark(position)).then_some(word)
    }
}

/// What is left to write: `words`, then `bytes` filled to a whole word with zeros.
pub struct Message<'a> {
    /// Written first.
    pub words: &'a [usize],
    /// Written last.
    pub bytes: &'a [u8],
}

impl Message<'_> {
    /// Whether all has been written.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty() && self.bytes.is_empty()
    }
}

/// The writer's private state.
#[derive(Default)]
pub struct Writer {
    position: Cell<usize>,
    /// Frames may extend to here without another look at the reader's position.
    limit: Cell<usize>,
}

impl Writer {
    /// The position after the last frame.
    #[inline]
    pub fn position(&self) -> usize {
        self.position.get()
    }

    /// Whether [`Self::write_frame`] would write anything.
    pub fn has_room<const WORDS: usize>(&self, ring: &Ring<WORDS>) -> bool {
        let position = self.position.get();
        let vacated = ring.vacated.load(Ordering::Acquire);
        let unread = position.wrapping_sub(vacated).min(WORDS - LINE);
        // One line stays free, for `write_frame` to clear.
        let room = (WORDS - LINE - unread) / LINE * LINE;
        self.limit.set(position + room);
        room > 0
    }

    /// Writes a whole message that needs no turn. `wait` returns once its argument is true.
    #[inline(always)]
    pub fn write<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        mut message: Message<'_>,
        ring_reader: impl Fn(),
        wait: impl Fn(&dyn Fn() -> bool),
    ) {
        while !message.is_empty() {
            if self.write_frame(ring, Turn::default(), &mut message) {
                ring_reader();
            } else {
                wait(&|| self.has_room(ring));
            }
        }
    }

    /// Moves as much of `message` as fits into one frame. Returns false if the ring is full.
    #[inline(always)]
    pub fn write_frame<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        turn: Turn,
        message: &mut Message<'_>,
    ) -> bool {
        let fits_a_line = message.bytes.is_empty() && message.words.len() < LINE;
        if fits_a_line && self.position.get() < self.limit.get() {
            self.finish_frame(ring, turn, take(&mut message.words), 0);
            return true;
        }
        self.write_long_frame(ring, turn, message)
    }

    fn write_long_frame<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        turn: Turn,
        message: &mut Message<'_>,
    ) -> bool {
        let start = self.position.get();
        let wanted = (1 + message.words.len() + message.bytes.len().div_ceil(WORD))
            .min(Ring::<WORDS>::LONGEST_FRAME)
            .min(WORDS - start % WORDS);
        if start + wanted > self.limit.get() && !self.has_room(ring) {
            return false;
        }
        let payload = &ring.words[start % WORDS..][1..wanted.min(self.limit.get() - start)];
        let (words, later_words) = message
            .words
            .split_at(message.words.len().min(payload.len()));
        let for_bytes = &payload[words.len()..];
        let (bytes, later_bytes) = message
            .bytes
            .split_at(message.bytes.len().min(for_bytes.len() * WORD));
        shared::copy_out(for_bytes, bytes);
        self.finish_frame(ring, turn, words, for_bytes.len());
        // The next frame is likely to be as long, so fetch its lines while the caller works.
        let end = self.position.get();
        for position in (end + 2 * LINE..self.limit.get().min(2 * end - start + 1)).step_by(LINE) {
            shared::prepare_to_write(ring.at(position));
        }
        *message = Message {
            words: later_words,
            bytes: later_bytes,
        };
        true
    }

    /// Writes the start of a frame, whose last `words_of_bytes` words are in place. The reader is
    /// watching the first line, so that is written last and in one burst.
    #[inline(always)]
    fn finish_frame<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        turn: Turn,
        words: &[usize],
        words_of_bytes: usize,
    ) {
        let (start, length) = (self.position.get(), words.len() + words_of_bytes);
        let end = (start + 1 + length).next_multiple_of(LINE);
        // The reader looks there next, and an earlier lap's payload could pass for a header.
        if ring.header_at(end).is_some() {
            ring.at(end).store(0, Ordering::Relaxed);
        }
        for (index, &word) in words.iter().enumerate().rev() {
            ring.at(start + 1 + index).store(word, Ordering::Relaxed);
        }
        let header = (turn.0 << LENGTH_BITS | length) << MARK_BITS | Ring::<WORDS>::mark(start);
        ring.at(start).store(header, Ordering::Release);
        self.position.set(end);
        shared::prepare_to_write(ring.at(end + LINE));
    }
}

/// The reader's private state.
#[derive(Default)]
pub struct Reader {
    position: Cell<usize>,
    frame_end: Cell<usize>,
    released: Cell<usize>,
}

impl Reader {
    /// Hands the frame that has been read back to the writer. Returns whether to ring the
    /// writer's bell: four times a lap, so that a writer that waits for room wakes to plenty.
    #[inline]
    pub fn release<const WORDS: usize>(&self, ring: &Ring<WORDS>) -> bool {
        let next = self.frame_end.get().next_multiple_of(LINE);
        ring.released.store(next, Ordering::Release);
        let new_quarter = self.released.replace(next) / (WORDS / 4) != next / (WORDS / 4);
        if new_quarter {
            ring.vacated.store(next, Ordering::Release);
        }
        new_quarter
    }

    /// Whether a frame follows the one that was released.
    #[inline]
    pub fn has_frame<const WORDS: usize>(&self, ring: &Ring<WORDS>) -> bool {
        ring.header_at(self.released.get()).is_some()
    }

    /// Moves on to the frame after the one that was released, if it is there and `is_due`.
    #[inline]
    pub fn open<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        is_due: impl FnOnce(Turn) -> bool,
    ) -> Result<bool, Broken> {
        let start = self.released.get();
        let Some(header) = ring.header_at(start) else {
            return Ok(false);
        };
        if !is_due(Turn(header >> (MARK_BITS + LENGTH_BITS))) {
            return Ok(false);
        }
        let length = (header >> MARK_BITS) % (1 << LENGTH_BITS);
        if length == 0 || start % WORDS + 1 + length > WORDS {
            return Err(Broken);
        }
        if length >= LINE {
            // All at once, while the reader works out where they go. It will wipe them too.
            for line in 1..=length / LINE {
                shared::prepare_to_write(ring.at(start + line * LINE));
            }
            shared::prepare_to_read(ring.at(start + (length / LINE + 1) * LINE));
        }
        self.position.set(start + 1);
        self.frame_end.set(start + 1 + length);
        Ok(true)
    }

    /// The next word. At the end of a frame, `next_frame` must release it and open another.
    #[inline(always)]
    pub fn word<const WORDS: usize>(&self, ring: &Ring<WORDS>, next_frame: impl Fn()) -> usize {
        let position = self.unread(next_frame).start;
        self.position.set(position + 1);
        ring.at(position).load(Ordering::Relaxed)
    }

    /// Fills `bytes` straight from the ring, with `next_frame` as for [`Self::word`].
    pub fn bytes<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        mut bytes: &mut [u8],
        next_frame: impl Fn(),
    ) {
        while !bytes.is_empty() {
            let unread = self.unread(&next_frame);
            let (now, later) = bytes.split_at_mut(bytes.len().min(unread.len() * WORD));
            let words = now.len().div_ceil(WORD);
            shared::copy_in(now, &ring.words[unread.start % WORDS..][..words]);
            self.position.set(unread.start + words);
            bytes = later;
        }
    }

    /// Puts the guest's piece that follows `record` in `room`, and returns its size. One of single
    /// values comes as words, which are not wiped: that would cost its cache line another trip.
    #[inline(always)]
    pub fn piece<const WORDS: usize>(
        &self,
        ring: &Ring<WORDS>,
        record: Record,
        room: &mut [u8],
        next_frame: impl Fn(),
    ) -> Result<usize, Broken> {
        if let Ok(size) = record.value_at(Kind::Bytes, SITE) {
            self.bytes(ring, room.get_mut(..size).ok_or(Broken)?, next_frame);
            return Ok(size);
        }
        let count = record.value_at(Kind::Value, SITE)?;
        for word in room.as_chunks_mut().0.get_mut(..count).ok_or(Broken)? {
            *word = self.word(ring, &next_frame).to_le_bytes();
        }
        Ok(count * WORD)
    }

    /// The rest of the frame, which is at least one word.
    #[inline(always)]
    fn unread(&self, next_frame: impl Fn()) -> core::ops::Range<usize> {
        while self.position.get() == self.frame_end.get() {
            next_frame();
        }
        self.position.get()..self.frame_end.get()
    }
}
