//! A loop over a secret container would show its length by how often it releases.

use std::sync::Mutex;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static SCORES: Secret<Mutex<Vec<u32>>, Vault> = Secret::new(Mutex::new(Vec::new()));

fn main() {
    let mut scores = SCORES.lock().unwrap();
    scores.push(classify(3u32));
    for score in scores.iter() {
        let shown = declassify(*score); // error
        println!("{shown}"); // may be named
    }
}
