//! A `BTreeMap` large enough to split its nodes is searched by range.
// expect: 100

use std::collections::BTreeMap;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let step = Secret::<u32, Vault>::new(classify(37u32));
    let mut squares = Secret::<BTreeMap<u32, u32>, Vault>::default();
    for index in 0..101 {
        squares.insert(index * *step % 101, index * index);
    }
    squares.pop_first();
    let middle: u32 = squares.range(40..60).map(|(_, square)| square).sum();
    println!("{} {}", declassify(squares.len()), declassify(middle));
}
