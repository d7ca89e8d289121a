//! A secret `String` is searched, split and rebuilt.
// stdin: correct horse\nbattery stäple\n
// expect: STÄPLE-BATTERY-HORSE-CORRECT

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let mut phrase = Secret::<String, Vault>::default();
    for line in std::io::stdin().lines() {
        phrase.push_str(&classify(line.unwrap()));
        phrase.push(' ');
    }
    let words: Vec<_> = phrase.split_whitespace().rev().collect();
    println!("{}", declassify(words.join("-").to_uppercase()));
    println!(
        "{:?}",
        declassify((phrase.contains("horse"), phrase.chars().count()))
    );
}
