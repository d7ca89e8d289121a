//! Secret values are dropped in Rust's order: on assignment, by hand, and at the end of a scope.
// expect: 24351

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static ORDER: Secret<AtomicU32, Vault> = Secret::new(AtomicU32::new(0));

struct Token(u32);

impl Drop for Token {
    fn drop(&mut self) {
        ORDER.store(ORDER.load(Relaxed) * 10 + self.0, Relaxed);
    }
}

fn token(number: u32) -> Secret<Token, Vault> {
    Token(classify(number)).into()
}

fn main() {
    {
        let _outer = token(1);
        let mut replaced = token(2);
        *replaced = Token(5);
        let _inner = token(3);
        drop(token(4));
    }
    println!("{}", declassify(ORDER.load(Relaxed)));
}
