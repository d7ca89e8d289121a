//! A host thread takes requests from a channel, and answers with what the enclave releases.
// expect: [false, true, false]

use std::sync::mpsc;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(2468);

fn main() {
    let (requests, inbox) = mpsc::channel::<u32>();
    let checker = std::thread::spawn(move || {
        let mut answers = Vec::new();
        for guess in inbox {
            answers.push(declassify(classify(guess) == *PIN));
        }
        answers
    });
    for guess in [1357, 2468, 0] {
        requests.send(guess).unwrap();
    }
    drop(requests);
    println!("{:?}", checker.join().unwrap());
}
