//! A secret is passed to a C function.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<i32, Vault> = Secret::new(65);

unsafe extern "C" {
    safe fn putchar(letter: i32) -> i32;
}

fn main() {
    putchar(*PIN); // error
}
