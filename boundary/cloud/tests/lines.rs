//! Lines of the switchboard, with ends that restart and memory that is damaged.

use std::alloc::{Layout, alloc_zeroed};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cleave_boundary::bell::{Bell, Sleep, Ticket};
use cleave_boundary::patience::Slept;
use cleave_boundary::switchboard::{End, Slot};
use cleave_cloud_wire::line::{Line, MAX_BYTES};
use fastrand::Rng;

struct NobodySleeps;

impl Sleep for NobodySleeps {
    fn sleep(&self, _: &Bell, _: Ticket) -> Slept {
        unreachable!()
    }

    fn wake(&self, _: &Bell) {}

    fn lend_core(&self) -> bool {
        false
    }
}

/// Two slots, and the same memory as words.
fn switchboard() -> (&'static [Slot], &'static [AtomicUsize]) {
    let layout = Layout::new::<[Slot; 2]>();
    // SAFETY: slots are atomic words, and the memory is never freed.
    unsafe {
        let start = alloc_zeroed(layout);
        (
            std::slice::from_raw_parts(start.cast(), 2),
            std::slice::from_raw_parts(start.cast(), layout.size() / 8),
        )
    }
}

fn end(slots: &'static [Slot], near: usize) -> Line {
    Line::new(End::new(slots, 1, near, 1 - near).unwrap())
}

/// Each end acts only on its news, until there is none.
fn settle(slots: &[Slot], ends: &mut [Line; 2]) -> Vec<Vec<u8>> {
    let mut messages = Vec::new();
    while slots.iter().any(Slot::has_news) {
        for (slot, line) in slots.iter().zip(&mut *ends) {
            line.attend(slot.take_news(), &NobodySleeps, &mut messages);
        }
    }
    messages
}

fn message(random: &mut Rng) -> Vec<u8> {
    let most = 1 << random.u8(1..18);
    let mut bytes = vec![0; random.usize(1..most)];
    random.fill(&mut bytes);
    bytes
}

#[test]
fn messages_of_any_size_arrive_whole_and_in_order() {
    let ((slots, _), mut random) = (switchboard(), Rng::with_seed(0));
    let mut ends = [end(slots, 0), end(slots, 1)];
    for _ in 0..40 {
        let sent = Vec::from_iter((0..random.usize(..12)).map(|_| message(&mut random)));
        let sender = &mut ends[random.usize(..2)];
        sent.iter().for_each(|it| sender.send(it, &NobodySleeps));
        assert!(settle(slots, &mut ends) == sent);
    }
    for size in [MAX_BYTES + 1, MAX_BYTES] {
        ends[0].send(&vec![1; size], &NobodySleeps);
    }
    assert_eq!(
        Vec::from_iter(settle(slots, &mut ends).iter().map(Vec::len)),
        [MAX_BYTES]
    );
}

#[test]
fn a_restart_in_mid_message_loses_only_that() {
    for restarted in 0..2 {
        let (slots, _) = switchboard();
        let mut ends = [end(slots, 0), end(slots, 1)];
        ends[0].send(&[1; 200_000], &NobodySleeps);
        ends[1].attend(slots[1].take_news(), &NobodySleeps, &mut Vec::new());
        ends[restarted] = end(slots, restarted);
        ends[0].send(b"next", &NobodySleeps);
        assert_eq!(settle(slots, &mut ends), [b"next"]);
    }
}

#[test]
fn damage_stops_neither_end() {
    let ((slots, words), mut random) = (switchboard(), Rng::with_seed(1));
    let mut ends = [end(slots, 0), end(slots, 1)];
    let line = &words[words.len() / 2 + 512..];
    for _ in 0..300 {
        ends[0].send(&message(&mut random), &NobodySleeps);
        for _ in 0..20 {
            let (most, bits) = (
                if random.bool() { 128 } else { line.len() },
                random.u8(..64),
            );
            line[random.usize(..most) / 8 * 8].store(random.usize(..) >> bits, Relaxed);
        }
        assert!(
            settle(slots, &mut ends)
                .iter()
                .all(|it| it.len() <= MAX_BYTES)
        );
    }
    slots[1].clear();
    ends = [end(slots, 0), end(slots, 1)];
    ends[0].send(b"well again", &NobodySleeps);
    assert_eq!(settle(slots, &mut ends), [b"well again"]);
}
