//! Receiving.
//!
//! A message that is wanted goes from its ring straight to the caller's buffer. One that is in the
//! way of others is *held* in private memory, up to a limit; beyond it, the ring fills and the sender
//! waits. The lock is private to this party, and is never held during a wait.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::ffi::c_int;

use cleave_boundary::channel::HostRing;
use cleave_boundary::post::Source;
use cleave_boundary::ring::Reader;
use linux_raw_sys::errno::{EINVAL, EMSGSIZE};
use spin::mutex::{SpinMutex, SpinMutexGuard};

use crate::{CHUNK, Envelope, Office, Outcome, Seal, TAG, block, party_from};

/// The most that is held from one sending thread. Each message counts for `PER_MESSAGE` more.
const MOST_HELD: usize = 256 << 10;
const PER_MESSAGE: usize = 64;

/// `CLEAVE_ANY`.
const ANY: c_int = -1;

/// Which messages a receiver wants.
#[derive(Clone, Copy)]
pub struct Filter {
    sender: Option<usize>,
    id: Option<u32>,
}

impl Filter {
    /// From C's arguments.
    #[inline]
    pub fn new<O: Office>(sender: c_int, id: c_int) -> Outcome<Self> {
        let sender = (sender != ANY).then(|| party_from::<O>(sender));
        let id = (id != ANY).then(|| id.try_into().map_err(|_| EINVAL));
        Ok(Self {
            sender: sender.transpose()?,
            id: id.transpose()?,
        })
    }

    fn hears(self, source: Source) -> bool {
        self.sender.is_none_or(|sender| sender == source.party)
    }

    fn wants(self, envelope: &Envelope) -> bool {
        self.id.is_none_or(|id| id == envelope.id)
    }
}

/// All that has been sent to one party.
pub struct Inbox<O: Office>(SpinMutex<State<O>, O::Relax>);

struct State<O: Office> {
    inlets: Vec<Inlet<O>>,
    /// The inlet to look at first, so that none is starved.
    first: usize,
    /// Rises when a receiver leaves something that another may want.
    changes: usize,
}

/// What has come from one source, oldest first: `held`, `head`, and then the ring.
struct Inlet<O: Office> {
    source: Source,
    held: VecDeque<(Envelope, Vec<u8>)>,
    held_bytes: usize,
    /// A message whose bytes are still in the ring.
    head: Option<Envelope>,
    /// A receiver takes it away while it reads a message's bytes.
    stream: Option<Stream<O>>,
}

struct Stream<O: Office> {
    source: Source,
    ring: &'static HostRing,
    reader: Reader,
    progress: O::Progress,
}

/// What a look at one inlet has found.
enum Found {
    Nothing,
    /// It is complete, and no other receiver knows of it.
    Word(Envelope),
    Held(usize),
    Head,
    /// The head is not wanted, and there is room to hold it here.
    InTheWay(Vec<u8>),
}

type Guard<'a, O> = SpinMutexGuard<'a, State<O>, <O as Office>::Relax>;

impl<O: Office> Default for Inbox<O> {
    fn default() -> Self {
        Self::new()
    }
}

impl<O: Office> Inbox<O> {
    /// An empty one.
    pub const fn new() -> Self {
        Self(SpinMutex::new(State {
            inlets: Vec::new(),
            first: 0,
            changes: 0,
        }))
    }

    /// Takes a sender's oldest message of those that are wanted. If it is too long for `buffer` it
    /// stays, and only `envelope` is set. When there is none, `wait` either returns once its
    /// argument is true, or gives the reason not to wait.
    #[inline]
    pub fn receive(
        &self,
        filter: Filter,
        envelope: &mut Envelope,
        buffer: &mut [u8],
        mut wait: impl FnMut(&dyn Fn() -> bool) -> Outcome,
    ) -> Outcome {
        loop {
            let mut state = self.0.lock();
            let (index, found) = state.search(filter);
            match found {
                Found::Nothing => {
                    let seen = state.changes;
                    drop(state);
                    wait(&|| (self.0.try_lock()).is_none_or(|it| it.has_news(filter, seen)))?;
                }
                Found::Word(found) => {
                    *envelope = found;
                    return Ok(());
                }
                Found::Held(position) => {
                    let inlet = &mut state.inlets[index];
                    *envelope = inlet.held[position].0;
                    let buffer = buffer.get_mut(..envelope.size).ok_or(EMSGSIZE)?;
                    let (_, mut bytes) = inlet.held.remove(position).unwrap_or_default();
                    inlet.held_bytes -= bytes.len() + PER_MESSAGE;
                    Self::publish(state);
                    buffer.copy_from_slice(&bytes);
                    bytes.fill(0);
                    core::hint::black_box(bytes);
                    return Ok(());
                }
                Found::Head => {
                    *envelope = state.inlets[index].head.unwrap_or_default();
                    let buffer = buffer.get_mut(..envelope.size).ok_or(EMSGSIZE)?;
                    Self::publish(self.read_head(state, index, buffer));
                    return Ok(());
                }
                Found::InTheWay(mut bytes) => {
                    let head = state.inlets[index].head.unwrap_or_default();
                    let mut state = self.read_head(state, index, &mut bytes);
                    state.inlets[index].held_bytes += bytes.len() + PER_MESSAGE;
                    state.inlets[index].held.push_back((head, bytes));
                    Self::publish(state);
                }
            }
        }
    }

    fn read_head<'a>(
        &'a self,
        mut state: Guard<'a, O>,
        index: usize,
        bytes: &mut [u8],
    ) -> Guard<'a, O> {
        state.inlets[index].head = None;
        if bytes.is_empty() {
            return state;
        }
        let stream = state.inlets[index].stream.take();
        drop(state);
        stream.iter().for_each(|stream| stream.read_bytes(bytes));
        let mut state = self.0.lock();
        state.inlets[index].stream = stream;
        state
    }

    fn publish(mut state: Guard<'_, O>) {
        state.changes += 1;
        drop(state);
        O::ring(O::party());
    }
}

impl<O: Office> State<O> {
    #[inline]
    fn search(&mut self, filter: Filter) -> (usize, Found) {
        while let Some(source) = self.new_source() {
            self.admit(source);
        }
        for index in (self.first..self.inlets.len()).chain(0..self.first) {
            let found = self.inlets[index].look(filter, &mut self.changes);
            if !matches!(found, Found::Nothing) {
                self.first = index + 1;
                return (index, found);
            }
        }
        (0, Found::Nothing)
    }

    #[inline]
    fn has_news(&self, filter: Filter, seen: usize) -> bool {
        let has_frame = |inlet: &Inlet<O>| {
            let stream = inlet.stream.as_ref().filter(|_| inlet.head.is_none());
            filter.hears(inlet.source) && stream.is_some_and(|it| it.reader.has_frame(it.ring))
        };
        self.changes != seen || self.inlets.iter().any(has_frame) || self.new_source().is_some()
    }

    #[inline]
    fn new_source(&self) -> Option<Source> {
        O::commons().posts[O::party()].source(self.inlets.len())
    }

    #[cold]
    fn admit(&mut self, source: Source) {
        // A second reader of one ring would accept its messages again.
        let is_known = self.inlets.iter().any(|inlet| inlet.source == source);
        if is_known || source.party >= O::commons().posts.len() {
            O::broken();
        }
        (self.inlets.try_reserve(1)).unwrap_or_else(|_| O::exhausted());
        self.inlets.push(Inlet {
            source,
            held: VecDeque::new(),
            held_bytes: 0,
            head: None,
            stream: Some(Stream {
                source,
                ring: O::lane(source.lane).mail(source.party, O::party()),
                reader: Reader::default(),
                progress: O::Progress::default(),
            }),
        });
    }
}

impl<O: Office> Inlet<O> {
    #[inline]
    fn look(&mut self, filter: Filter, changes: &mut usize) -> Found {
        if !filter.hears(self.source) {
            return Found::Nothing;
        }
        if let Some(position) = self.held.iter().position(|(it, _)| filter.wants(it)) {
            return Found::Held(position);
        }
        let is_new = self.head.is_none();
        let Some(head) = (self.head).or_else(|| self.stream.as_ref()?.read_envelope()) else {
            return Found::Nothing;
        };
        if is_new && head.size == 0 && filter.wants(&head) {
            return Found::Word(head);
        }
        // Its sender has rung for it, so those who want it are awake.
        *changes += usize::from(is_new);
        self.head = Some(head);
        if filter.wants(&head) {
            return Found::Head;
        }
        let mut bytes = Vec::new();
        let has_room = head.size.saturating_add(self.held_bytes + PER_MESSAGE) <= MOST_HELD
            && self.held.try_reserve(1).is_ok()
            && bytes.try_reserve_exact(head.size).is_ok();
        if !has_room {
            return Found::Nothing;
        }
        bytes.resize(head.size, 0);
        Found::InTheWay(bytes)
    }
}

impl<O: Office> Stream<O> {
    #[inline]
    fn seal(&self) -> Option<impl Seal> {
        O::seal(self.source, O::party(), &self.progress)
    }

    /// A message starts a frame, and the shortest frame has room for an envelope.
    #[inline]
    fn read_envelope(&self) -> Option<Envelope> {
        let seal = self.seal();
        if !self.open_frame() {
            seal.into_iter().for_each(Seal::prepare);
            return None;
        }
        let word = || self.reader.word(self.ring, || O::broken());
        let mut text = block(word(), word());
        if let Some(seal) = seal {
            text = seal.open([text, block(word(), word())]);
        }
        let envelope = Envelope::decode(self.source.party, text);
        if envelope.size == 0 {
            self.release();
        }
        Some(envelope)
    }

    fn read_bytes(&self, bytes: &mut [u8]) {
        let read = |bytes: &mut [u8]| {
            self.reader.bytes(self.ring, bytes, || {
                self.release();
                while !self.open_frame() {
                    O::wait(&|| self.reader.has_frame(self.ring));
                }
            });
        };
        if let Some(seal) = self.seal() {
            for chunk in bytes.chunks_mut(CHUNK) {
                let mut tag = [0; TAG];
                read(chunk);
                read(&mut tag);
                seal.open_bytes(chunk, tag);
            }
        } else {
            read(bytes);
        }
        self.release();
    }

    #[inline]
    fn open_frame(&self) -> bool {
        (self.reader.open(self.ring, |_| true)).unwrap_or_else(|_| O::broken())
    }

    #[inline]
    fn release(&self) {
        if self.reader.release(self.ring) {
            O::ring(self.source.party);
        }
    }
}
