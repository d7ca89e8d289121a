//! An `Arc` is copied on write inside the enclave.
// expect: 6 16

use std::sync::Arc;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let original = Secret::<_, Vault>::new(Arc::new(classify(&[1u64, 2, 3][..])));
    let mut copy = original.clone();
    Arc::make_mut(&mut *copy).push(10);
    let sum = |numbers: &[u64]| declassify(numbers.iter().sum::<u64>());
    println!("{} {}", sum(&original), sum(&copy));
}
