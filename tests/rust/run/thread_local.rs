//! Each thread has its own copy of a colored thread-local.
// expect: 101 7

use std::cell::Cell;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

thread_local! {
    static COUNT: Secret<Cell<u32>, Vault> = const { Secret::new(Cell::new(0)) };
}

fn add(amount: u32) -> u32 {
    let amount = classify(amount);
    COUNT.with(|count| {
        count.set(count.get() + amount);
        declassify(count.get())
    })
}

fn main() {
    add(100);
    let other = std::thread::spawn(|| add(7)).join().unwrap();
    println!("{} {other}", add(1));
}
