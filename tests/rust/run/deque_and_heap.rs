//! A `VecDeque` wraps round, and a `BinaryHeap` orders what falls out of it.
// args: 5 1 9 2 8 3 7 4
// expect: [1, 2, 5, 8, 9]

use std::collections::{BinaryHeap, VecDeque};

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[derive(Default)]
struct Window {
    recent: VecDeque<i64>,
    older: BinaryHeap<i64>,
}

fn main() {
    let mut window = Secret::<Window, Vault>::default();
    for word in std::env::args().skip(1) {
        window
            .recent
            .push_back(classify(word.parse::<i64>().unwrap()));
        if window.recent.len() > 3
            && let Some(oldest) = window.recent.pop_front()
        {
            window.older.push(oldest);
        }
    }
    let Window { recent, older } = window.into_inner();
    println!("{}", declassify(recent.iter().sum::<i64>()));
    println!("{:?}", declassify(older.into_sorted_vec()));
}
