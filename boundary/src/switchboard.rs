//! The memory that a node shares with the cloud functions of one application. It is an array of
//! slots, each with a mailbox and a line. The node has mailbox 0, and each function has another,
//! and the line beside it to the node. The lines of later slots join two functions.
//!
//! Either end of a line can be restarted, so the positions are in the shared memory, and damage
//! loses messages but stops nobody. What crosses between functions is sealed.
//!
//! ```text
//! fragment:  size << 2 | is last << 1 | is first,  bytes,  unused words up to a cache line
//! ```

use crate::bell::{Bell, Sleep};
use crate::shared::{self, Alone, Ordering, Word};
use crate::{PAGE, WORD};

/// The most slots.
pub const MAX_SLOTS: usize = 1 << 14;

const WORDS: usize = 8192;
const LINE: usize = 8;
const FIRST: usize = 1;
const LAST: usize = 2;
const WANTS_ROOM: usize = 1;

/// See the module.
#[repr(C, align(4096))]
pub struct Slot {
    /// With the rest, this is the first page of its function's channel too. So whoever has news for
    /// the function wakes its executor directly.
    bell: Bell,
    rest_of_page: [Word; (PAGE - size_of::<Bell>()) / size_of::<Word>()],
    /// Bit `n % 64` says that line `n` needs a look.
    news: Alone,
    /// For its node's metrics.
    counts: [Word; 16],
    wires: [Wire; 2],
}

#[repr(C)]
struct Wire {
    written: Alone,
    /// It also holds [`WANTS_ROOM`].
    read: Alone,
    words: [Word; WORDS],
}

impl Slot {
    /// What its party sleeps on.
    pub fn bell(&self) -> &Bell {
        &self.bell
    }

    /// Whether [`Self::take_news`] would find any.
    #[inline]
    pub fn has_news(&self) -> bool {
        self.news.load(Ordering::Relaxed) != 0
    }

    /// The bits for [`End::is_in`].
    #[inline]
    pub fn take_news(&self) -> usize {
        self.news.swap(0, Ordering::SeqCst)
    }

    /// Publishes one of its function's counts.
    #[inline]
    pub fn set_count(&self, which: usize, count: usize) {
        self.counts[which].store(count, Ordering::Relaxed);
    }

    /// Reads one.
    pub fn count(&self, which: usize) -> usize {
        self.counts[which].load(Ordering::Relaxed)
    }

    /// Makes it ready for a new run of its function. Any state of a bell is valid.
    pub fn clear(&self) {
        let positions = self.wires.iter().flat_map(|it| [&*it.written, &*it.read]);
        for word in self
            .rest_of_page
            .iter()
            .chain(&self.counts)
            .chain(positions)
        {
            word.store(0, Ordering::SeqCst);
        }
    }
}

/// One party's end of a line.
pub struct End {
    outward: &'static Wire,
    inward: &'static Wire,
    far: &'static Slot,
    bit: usize,
    written: usize,
    /// Fragments may extend to here without another look at the reader's position.
    limit: usize,
    read: usize,
}

/// Part of a message, which is still in the shared memory.
pub struct Fragment {
    /// Whether it begins its message.
    pub is_first: bool,
    /// Whether it ends it.
    pub is_last: bool,
    /// In bytes.
    pub size: usize,
    words: &'static [Word],
}

impl Fragment {
    /// Moves it to `bytes`, which has its size.
    #[inline]
    pub fn take(self, bytes: &mut [u8]) {
        shared::copy_in(bytes, self.words);
    }
}

impl End {
    /// The end of `line` that has mailbox `near`, unless a slot is not there.
    pub fn new(slots: &'static [Slot], line: usize, near: usize, far: usize) -> Option<Self> {
        let wires = &slots.get(line)?.wires;
        let [outward, inward] = [near < far, near >= far].map(|it| &wires[usize::from(it)]);
        let written = position(&outward.written);
        Some(Self {
            outward,
            inward,
            far: slots.get(far)?,
            bit: 1 << (line % 64),
            written,
            limit: written,
            read: position(&inward.read),
        })
    }

    /// Whether this line may be among some news.
    #[inline]
    pub fn is_in(&self, news: usize) -> bool {
        news & self.bit != 0
    }

    /// Writes what fits of a message, from `sent` on, and returns how far it has come. If that is
    /// not the end, news comes when there is room for more.
    pub fn write(&mut self, message: &[u8], mut sent: usize, system: &impl Sleep) -> usize {
        let before = sent;
        while sent < message.len() && self.has_room() {
            let start = self.written % WORDS;
            let room = self.limit.wrapping_sub(self.written).min(WORDS - start);
            let size = (message.len() - sent).min((room - 1) * WORD);
            let words = &self.outward.words[start..][..1 + size.div_ceil(WORD)];
            shared::copy_out(&words[1..], &message[sent..][..size]);
            let ends =
                usize::from(sent == 0) * FIRST + usize::from(sent + size == message.len()) * LAST;
            words[0].store(size << 2 | ends, Ordering::Relaxed);
            sent += size;
            self.written = (self.written).wrapping_add(words.len().next_multiple_of(LINE));
        }
        if sent > before {
            self.outward.written.store(self.written, Ordering::Release);
            self.tell(system);
        }
        sent
    }

    fn has_room(&mut self) -> bool {
        let read = &self.outward.read;
        self.limit != self.written
            || self.has_room_after(read.load(Ordering::Acquire))
            || self.has_room_after(read.fetch_or(WANTS_ROOM, Ordering::SeqCst))
    }

    fn has_room_after(&mut self, read: usize) -> bool {
        let unread = self.written.wrapping_sub(read / LINE * LINE).min(WORDS);
        self.limit = self.written.wrapping_add(WORDS - unread);
        unread < WORDS
    }

    fn tell(&self, system: &impl Sleep) {
        // On x86 this is a fence too.
        self.far.news.fetch_or(self.bit, Ordering::SeqCst);
        self.far.bell.ring_after_fence(system);
    }

    /// Gives `take` all the fragments that have come, which is one lap at most.
    #[inline]
    pub fn read(&mut self, system: &impl Sleep, mut take: impl FnMut(Fragment)) {
        let written = position(&self.inward.written);
        if self.read == written {
            return;
        }
        while let Some(fragment) = self.next_fragment(written) {
            take(fragment);
        }
        self.read = written;
        if self.inward.read.swap(written, Ordering::SeqCst) & WANTS_ROOM != 0 {
            self.tell(system);
        }
    }

    /// Nothing, at the end or at damage.
    #[inline]
    fn next_fragment(&mut self, written: usize) -> Option<Fragment> {
        let unread = Some(written.wrapping_sub(self.read)).filter(|it| (1..=WORDS).contains(it))?;
        let (header, rest) = self.inward.words[self.read % WORDS..].split_first()?;
        let header = header.load(Ordering::Relaxed);
        let size = header >> 2;
        let words = rest
            .get(..size.div_ceil(WORD))
            .filter(|it| it.len() < unread)?;
        self.read = (self.read).wrapping_add((1 + words.len()).next_multiple_of(LINE));
        Some(Fragment {
            is_first: header & FIRST != 0,
            is_last: header & LAST != 0,
            size,
            words,
        })
    }
}

#[inline]
fn position(word: &Word) -> usize {
    word.load(Ordering::Acquire) / LINE * LINE
}
