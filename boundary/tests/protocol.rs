//! Seeded properties of the rings, the records and the order of turns.

use std::cell::Cell;
use std::collections::VecDeque;

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::order::{Cursor, Order, Seat, Turn};
use cleave_boundary::patience::Slept;
use cleave_boundary::record::{Kind, MAX_SITE, Record};
use cleave_boundary::ring::{Message, Reader, Ring, Writer};
use fastrand::Rng;

type SmallRing = Ring<64>;

fn any_word(rng: &mut Rng) -> usize {
    rng.usize(..) >> rng.u32(..64)
}

#[test]
fn a_record_decodes_to_itself_from_exactly_its_words() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..10_000 {
        let record = Record {
            kind: [Kind::Jump, Kind::Start, Kind::Value, Kind::Bytes][rng.usize(..4)],
            site: rng.u32(..=MAX_SITE),
            value: any_word(&mut rng),
        };
        let (words, count) = record.encode();
        let mut words = words[..count].iter();
        assert_eq!(Record::decode(|| *words.next().unwrap()), record);
        assert_eq!(words.next(), None);
    }
}

/// Small words are the payload most likely to pass for a header a lap later. The run is long
/// enough for the lap number in headers to wrap.
#[test]
fn a_stream_arrives_whole_and_no_frame_appears_early() {
    let mut rng = Rng::with_seed(2);
    let (ring, writer, reader) = (SmallRing::default(), Writer::default(), Reader::default());
    for _ in 0..20_000 {
        let words: Vec<_> = (0..rng.usize(1..20))
            .map(|_| rng.usize(..1 << 15))
            .collect();
        let bytes: Vec<_> = (0..rng.usize(..200)).map(|_| rng.u8(..)).collect();
        let unsent = std::cell::RefCell::new(Message {
            words: &words,
            bytes: &bytes,
        });
        let next_frame = || {
            reader.release(&ring);
            assert!(!reader.has_frame(&ring));
            assert!(writer.write_frame(&ring, Turn::default(), &mut unsent.borrow_mut()));
            assert_eq!(reader.open(&ring, |_| true), Ok(true));
        };
        for &word in &words {
            assert_eq!(reader.word(&ring, next_frame), word);
        }
        let mut received = vec![0; bytes.len()];
        reader.bytes(&ring, &mut received, next_frame);
        assert_eq!(received, bytes);
    }
}

#[test]
fn the_last_word_of_a_buffer_is_filled_with_zeros() {
    let (ring, writer, reader) = (SmallRing::default(), Writer::default(), Reader::default());
    let secret = [0xff; 16];
    for length in (1..8).cycle().take(100) {
        let mut message = Message {
            words: &[],
            bytes: &secret[..length],
        };
        reader.release(&ring);
        assert!(writer.write_frame(&ring, Turn::default(), &mut message));
        assert_eq!(reader.open(&ring, |_| true), Ok(true));
        assert_eq!(reader.word(&ring, || panic!()), (1 << (8 * length)) - 1);
    }
}

#[derive(Default)]
struct Lane {
    ring: SmallRing,
    writer: Writer,
    reader: Reader,
    seat: Seat,
}

/// With one thread, nobody may have to wait.
struct Awake;

impl Sleep for Awake {
    fn sleep(&self, _: &Bell, _: Ticket) -> Slept {
        panic!()
    }
    fn wake(&self, _: &Bell) {
        panic!()
    }
    fn lend_core(&self) -> bool {
        false
    }
}

/// Each frame holds one word.
fn serve(lanes: &[Lane], order: &Order, cursor: &Cursor, turn: &Cell<usize>) -> Option<usize> {
    let open = || {
        let Lane { ring, reader, .. } = &lanes[turn.get()];
        (reader.open(ring, |stamp| cursor.is_due(stamp, true)) == Ok(true)).then(|| {
            let word = reader.word(ring, || panic!());
            reader.release(ring);
            word
        })
    };
    cursor.find_frame(order, &Awake, open, |lane| turn.set(lane))
}

#[test]
fn frames_of_different_lanes_start_in_the_order_of_their_announcements() {
    let mut rng = Rng::with_seed(3);
    let (order, cursor, turn) = (Order::default(), Cursor::new(), Cell::new(0));
    let lanes: [Lane; 5] = Default::default();
    let mut announced = VecDeque::new();
    for serial in 0..100_000 {
        let number = rng.usize(..lanes.len());
        let lane = &lanes[number];
        let mut message = Message {
            words: &[serial],
            bytes: &[],
        };
        if lane
            .writer
            .write_frame(&lane.ring, order.stamp(), &mut message)
        {
            lane.seat.announce(&order, number, &Bell::default(), &Awake);
            announced.push_back(serial);
        }
        // By turns the enclave keeps up, and falls behind until the rings are full.
        for _ in 0..rng.usize(..=serial / 500 % 4) {
            assert_eq!(serve(&lanes, &order, &cursor, &turn), announced.pop_front());
        }
    }
}
