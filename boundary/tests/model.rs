//! Every interleaving of the rings, the order of turns and the bells, under loom's memory model. A
//! lost wake-up shows as a deadlock. `make model` runs these.
#![cfg(loom)]

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::order::{Cursor, Order, Seat};
use cleave_boundary::patience::{Patience, Slept};
use cleave_boundary::post::{Post, Source};
use cleave_boundary::ring::{Message, Reader, Ring, Writer};
use loom::sync::atomic::{AtomicBool, Ordering::*};
use loom::sync::{Condvar, Mutex};
use loom::thread;

/// Eight lines, of which seven can be full.
type SmallRing = Ring<64>;

/// The kernel's part: it looks at a bell and changes it only under its own lock. It counts the
/// wake-ups of each, so that one bell's cannot stand in for another's.
#[derive(Default)]
struct Futex(Mutex<BTreeMap<usize, usize>>, Condvar);

impl Sleep for Futex {
    fn sleep(&self, bell: &Bell, ticket: Ticket) -> Slept {
        let mut held = self.0.lock().unwrap();
        if bell.ticket() == ticket {
            let key = core::ptr::from_ref(bell).addr();
            let wakes = *held.entry(key).or_default();
            while held[&key] == wakes {
                held = self.1.wait(held).unwrap();
            }
        }
        Slept::default()
    }

    fn wake(&self, bell: &Bell) {
        let mut held = self.0.lock().unwrap();
        *held.entry(core::ptr::from_ref(bell).addr()).or_default() += 1;
        bell.disarm();
        self.1.notify_all();
    }

    fn lend_core(&self) -> bool {
        false
    }
}

#[derive(Default)]
struct Alarm(Bell, Futex);

impl Alarm {
    /// Spinning only repeats the look that a waiter takes anyway, so these waiters do not spin.
    fn wait(&self, ready: impl FnMut() -> bool) {
        self.0.wait(&Patience::fixed(false), &self.1, ready);
    }

    fn ring(&self) {
        self.0.ring(&self.1);
    }
}

/// `LOOM_MAX_PREEMPTIONS` overrides the bound.
fn check(preemptions: usize, body: impl Fn() + Sync + Send + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.max_branches = 100_000;
    model.check(body);
}

/// The default stack is too small for a ring.
fn spawn<T: Send + Sync + 'static>(
    shared: &Arc<T>,
    body: impl FnOnce(&T) + Send + 'static,
) -> thread::JoinHandle<()> {
    let shared = shared.clone();
    let builder = thread::Builder::new().stack_size(1 << 16);
    builder.spawn(move || body(&shared)).unwrap()
}

#[test]
fn every_sleeper_on_a_bell_hears_of_what_it_waits_for() {
    check(4, || {
        let shared = Arc::new((Alarm::default(), [(); 2].map(|()| AtomicBool::new(false))));
        let sleepers = [0, 1].map(|index| {
            spawn(&shared, move |(alarm, flags)| {
                alarm.wait(|| flags[index].load(Relaxed))
            })
        });
        for flag in &shared.1 {
            flag.store(true, Relaxed);
            shared.0.ring();
        }
        sleepers.into_iter().for_each(|it| it.join().unwrap());
    });
}

/// The control: the model does find a lost wake-up. Loom aborts on a deadlock, so this looks for
/// the state that would be one.
#[test]
#[should_panic(expected = "the sleeper would never wake")]
fn a_ring_without_its_fence_can_be_missed() {
    #[derive(Default)]
    struct Witness {
        slept: AtomicBool,
        woke: AtomicBool,
    }
    impl Sleep for Witness {
        fn sleep(&self, _: &Bell, _: Ticket) -> Slept {
            self.slept.store(true, Relaxed);
            Slept::default()
        }
        fn wake(&self, _: &Bell) {
            self.woke.store(true, Relaxed);
        }
        fn lend_core(&self) -> bool {
            false
        }
    }
    check(4, || {
        let shared = Arc::new((Bell::default(), AtomicBool::new(false), Witness::default()));
        let waker = spawn(&shared, |(bell, flag, witness)| {
            flag.store(true, Relaxed);
            bell.ring_after_fence(witness);
        });
        let (bell, flag, witness) = &*shared;
        let has_slept = || witness.slept.load(Relaxed);
        bell.wait(&Patience::fixed(false), witness, || {
            has_slept() || flag.load(Relaxed)
        });
        waker.join().unwrap();
        assert!(
            !has_slept() || witness.woke.load(Relaxed),
            "the sleeper would never wake"
        );
    });
}

#[derive(Default)]
struct Stream {
    ring: SmallRing,
    for_reader: Alarm,
    for_writer: Alarm,
}

impl Stream {
    fn write(&self, writer: &Writer, words: &[usize], bytes: &[u8]) {
        writer.write(
            &self.ring,
            Message { words, bytes },
            || self.for_reader.ring(),
            |ready| self.for_writer.wait(ready),
        );
    }

    fn next_frame(&self, reader: &Reader) {
        if reader.release(&self.ring) {
            self.for_writer.ring();
        }
        (self.for_reader).wait(|| reader.open(&self.ring, |_| true).unwrap());
    }
}

/// The writer has filled the ring when the reader starts. So it must wait for room, and then writes
/// over lines that the reader has wiped.
#[test]
fn a_stream_that_fills_its_ring_and_comes_round_arrives_whole() {
    const FRAMES: u8 = 9;
    check(3, || {
        let (stream, writer) = (Arc::new(Stream::default()), Writer::default());
        let send =
            |stream: &Stream, writer: &Writer, it: u8| stream.write(writer, &[it.into()], &[it; 3]);
        (1..=7).for_each(|frame| send(&stream, &writer, frame));
        let rest = spawn(&stream, move |stream| {
            (8..=FRAMES).for_each(|it| send(stream, &writer, it))
        });
        let reader = Reader::default();
        for frame in 1..=FRAMES {
            let (next_frame, mut bytes) = (|| stream.next_frame(&reader), [0; 3]);
            assert_eq!(reader.word(&stream.ring, next_frame), frame.into());
            reader.bytes(&stream.ring, &mut bytes, next_frame);
            assert_eq!(bytes, [frame; 3]);
        }
        rest.join().unwrap();
    });
}

/// What the host does at a sync in lockstep: the fiber's work is seen once its frame is used up.
#[test]
fn a_writer_that_waits_for_its_frame_to_be_used_sees_the_work() {
    check(8, || {
        let shared = Arc::new((Stream::default(), AtomicBool::new(false)));
        let fiber = spawn(&shared, |(stream, is_done)| {
            let reader = Reader::default();
            assert_eq!(reader.word(&stream.ring, || stream.next_frame(&reader)), 5);
            is_done.store(true, Relaxed);
            reader.release(&stream.ring);
            stream.for_writer.ring();
        });
        let ((stream, is_done), writer) = (&*shared, Writer::default());
        stream.write(&writer, &[5], &[]);
        (stream.for_writer).wait(|| stream.ring.is_used_up_to(writer.position()));
        assert!(is_done.load(Relaxed));
        fiber.join().unwrap();
    });
}

#[derive(Default)]
struct Hub {
    order: Order,
    for_executor: Alarm,
    rings: [SmallRing; 2],
    /// The host's own lock, over a count.
    sent: Mutex<usize>,
}

impl Hub {
    fn send(&self, lane: usize, writer: &Writer, seat: &Seat, word: usize) {
        let mut message = Message {
            words: &[word],
            bytes: &[],
        };
        assert!(writer.write_frame(&self.rings[lane], self.order.stamp(), &mut message));
        seat.announce(
            &self.order,
            lane,
            &self.for_executor.0,
            &self.for_executor.1,
        );
        (self.for_executor.0).ring_after_fence(&self.for_executor.1);
    }

    /// Returns the words in the order in which it started their frames.
    fn serve(&self, count: usize) -> Vec<usize> {
        let (cursor, turn, readers) = (
            Cursor::new(),
            Cell::new(None::<usize>),
            <[Reader; 2]>::default(),
        );
        let open = || {
            let (reader, ring) = turn.get().map(|lane| (&readers[lane], &self.rings[lane]))?;
            reader
                .open(ring, |stamp| cursor.is_due(stamp, true))
                .unwrap()
                .then(|| {
                    let word = reader.word(ring, || panic!());
                    reader.release(ring);
                    word
                })
        };
        let futex = &self.for_executor.1;
        let start_frame =
            || cursor.find_frame(&self.order, futex, open, |lane| turn.set(Some(lane)));
        let mut words = Vec::new();
        while words.len() < count {
            self.for_executor
                .wait(|| start_frame().map(|it| words.push(it)).is_some());
        }
        words
    }
}

fn two_senders(counts: [usize; 2], send: fn(&Hub, &dyn Fn(usize), usize)) -> Vec<usize> {
    let hub = Arc::new(Hub::default());
    let senders = [0, 1].map(|lane| {
        spawn(&hub, move |hub| {
            let (writer, seat) = (Writer::default(), Seat::default());
            for index in 0..counts[lane] {
                send(
                    hub,
                    &|word| hub.send(lane, &writer, &seat, word),
                    10 * lane + index,
                );
            }
        })
    });
    let words = hub.serve(counts[0] + counts[1]);
    senders.into_iter().for_each(|it| it.join().unwrap());
    words
}

/// Three turns are more than the model's ring of turns holds.
#[test]
fn a_host_lock_orders_the_frames_of_different_lanes() {
    check(2, || {
        let words = two_senders([2, 1], |hub, send, _| {
            let mut sent = hub.sent.lock().unwrap();
            send(*sent);
            *sent += 1;
        });
        assert_eq!(words, [0, 1, 2]);
    });
}

#[test]
fn racing_senders_lose_no_frame() {
    check(2, || {
        let mut words = two_senders([2, 1], |_, send, word| send(word));
        assert!(words.iter().filter(|&&word| word < 10).is_sorted());
        words.sort();
        assert_eq!(words, [0, 1, 10]);
    });
}

#[test]
fn racing_senders_are_each_enrolled_once() {
    check(4, || {
        let post = Arc::new(Post::default());
        let sources = [1, 2].map(|lane| Source { party: 0, lane });
        let senders = sources.map(|it| spawn(&post, move |post| assert!(post.enrol(it))));
        senders.into_iter().for_each(|it| it.join().unwrap());
        let mut listed: Vec<_> = (0..4).map_while(|position| post.source(position)).collect();
        listed.sort_by_key(|source| source.lane);
        assert_eq!(listed, sources);
    });
}
