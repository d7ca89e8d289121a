//! `format!` and `write!` turn secrets into secret text, while the host formats its own.
// expect: 0x00beef|  2.50|Card { holder: "Ada", number: 48879 }

use std::fmt::Write;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

#[derive(Debug)]
struct Card {
    holder: String,
    number: u32,
}

fn main() {
    let card = Secret::<_, Vault>::new(Card {
        holder: classify("Ada"),
        number: classify(0xbeef_u32),
    });
    let rate = Secret::<f64, Vault>::new(classify(2.5));
    let mut text = format!("{:#08x}|{:6.2}|", card.number, *rate);
    write!(text, "{:?}", *card).unwrap();
    println!("{} {:>4}", declassify(text), declassify(card.holder.len()));
}
