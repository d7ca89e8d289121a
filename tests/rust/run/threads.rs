//! Threads contend for a colored lock and a colored atomic, and lose no update.
// expect: 4000 6000

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static CALLS: Secret<AtomicU64, Vault> = Secret::new(AtomicU64::new(0));
static TOTAL: Secret<Mutex<u64>, Vault> = Secret::new(Mutex::new(0));

fn work(share: u64) {
    for _ in 0..1000 {
        CALLS.fetch_add(1, Ordering::Relaxed);
        *TOTAL.lock().unwrap() += classify(share);
    }
}

fn main() {
    let workers: Vec<_> = (0..4)
        .map(|share| thread::spawn(move || work(share)))
        .collect();
    for worker in workers {
        worker.join().unwrap();
    }
    let total = declassify(*TOTAL.lock().unwrap());
    println!("{} {total}", declassify(CALLS.load(Ordering::Relaxed)));
}
