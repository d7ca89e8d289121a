//! A secret is kept in a thread-local that has no color.

use std::cell::Cell;

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

thread_local! {
    static CACHE: Cell<u32> = const { Cell::new(0) };
}

fn main() {
    CACHE.set(*PIN); // error
    println!("{}", CACHE.get());
}
