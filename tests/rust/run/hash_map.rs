//! A `HashMap` with the usual hasher has secret keys and values.
// args: a rose is a rose is a rose indeed
// expect: rose: 3

use std::collections::HashMap;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let mut counts = Secret::<HashMap<String, u32>, Vault>::default();
    for word in std::env::args().skip(1) {
        *counts.entry(classify(word)).or_default() += 1;
    }
    counts.remove("indeed");
    println!("rose: {}", declassify(counts["rose"]));
    println!(
        "{:?}",
        declassify((counts.len(), counts.values().sum::<u32>()))
    );
}
