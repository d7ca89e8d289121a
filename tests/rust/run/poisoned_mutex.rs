//! A panic of the host's poisons a colored mutex that is held at the time, and no other.
// expect: true true false

use std::panic::catch_unwind;
use std::sync::Mutex;

use cleave::{Secret, declassify};

cleave::color!(Vault);

static HELD: Secret<Mutex<u32>, Vault> = Secret::new(Mutex::new(0));
static RELEASED: Secret<Mutex<u32>, Vault> = Secret::new(Mutex::new(0));

fn main() {
    let outcome = catch_unwind(|| {
        *RELEASED.lock().unwrap() += 1;
        let mut held = HELD.lock().unwrap();
        *held += 1;
        assert!(std::env::args().count() > 1);
    });
    *RELEASED.lock().unwrap() += 1;
    let poisoned = declassify((HELD.is_poisoned(), RELEASED.is_poisoned()));
    println!("{} {} {}", outcome.is_err(), poisoned.0, poisoned.1);
}
