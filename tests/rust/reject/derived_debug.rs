//! A derived `Debug` prints the fields of a secret struct.

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[derive(Debug)] // may be named
struct Card {
    number: u64, // may be named
}

fn main() {
    let card = Secret::<_, Vault>::new(Card {
        number: classify(4539u64),
    });
    println!("{}", declassify(card.number > 0));
    println!("{:?}", *card); // error
}
