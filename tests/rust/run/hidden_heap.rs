//! A secret on the heap of a colored static is not in the host's memory.
// hidden: 746f6b656e2d3132333435363738392d33373033373033363701

use std::sync::Mutex;

use cleave::{Secret, declassify};

cleave::color!(Vault);

static TOKENS: Secret<Mutex<Vec<String>>, Vault> = Secret::new(Mutex::new(Vec::new()));
static SEED: Secret<u64, Vault> = Secret::new(123_456_789);

fn main() {
    let token = format!("token-{}-{}\x01", *SEED, *SEED * 3);
    TOKENS.lock().unwrap().push(token);
    let length = declassify(TOKENS.lock().unwrap()[0].len());
    println!("{length}");
    std::io::stdin().lines().next();
}
