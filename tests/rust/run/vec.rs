//! A secret `Vec` grows, sorts and shrinks, and its length is secret too.
// args: 31 4 15 9 26 5 35 8 9 7 9 3
// expect: [3, 5, 7, 9, 15, 31, 35]

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let mut numbers = Secret::<Vec<u32>, Vault>::default();
    for word in std::env::args().skip(1) {
        numbers.push(classify(word.parse::<u32>().unwrap()));
    }
    numbers.sort();
    numbers.dedup();
    numbers.retain(|number| number % 2 == 1);
    println!("{:?}", declassify(&*numbers));
    println!("{}", declassify(numbers.binary_search(&15).is_ok()));
}
