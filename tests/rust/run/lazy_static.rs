//! A `LazyLock` makes a random key on first use, and keeps it.
// expect: true true

use std::sync::LazyLock;

use cleave::{Secret, declassify};

cleave::color!(Vault);

static KEY: LazyLock<Secret<[u8; 32], Vault>> = LazyLock::new(|| Secret::new(cleave::random()));

fn main() {
    let first = **KEY;
    let is_random = declassify(first.iter().any(|&byte| byte != first[0]));
    println!("{is_random} {}", declassify(first == **KEY));
}
