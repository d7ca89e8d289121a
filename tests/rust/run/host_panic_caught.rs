//! A panic of the host's unwinds through a function that uses secrets, and drops its secret local.
// args: 4 x 6
// expect: 10 3

use std::panic;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static TOTAL: Secret<AtomicU32, Vault> = Secret::new(AtomicU32::new(0));
static DROPS: Secret<AtomicU32, Vault> = Secret::new(AtomicU32::new(0));

struct Counted(Vec<u32>);

impl Drop for Counted {
    fn drop(&mut self) {
        DROPS.fetch_add(1, Relaxed);
    }
}

fn add(word: &str) {
    let mut scratch = Secret::<_, Vault>::new(Counted(Vec::new()));
    scratch.0.push(0);
    let number: u32 = word.parse().expect("a number");
    scratch.0.push(classify(number));
    TOTAL.fetch_add(scratch.0.iter().sum(), Relaxed);
}

fn main() {
    for word in std::env::args().skip(1) {
        println!("{word}: {}", panic::catch_unwind(|| add(&word)).is_ok());
    }
    println!(
        "{} {}",
        declassify(TOTAL.load(Relaxed)),
        declassify(DROPS.load(Relaxed))
    );
}
