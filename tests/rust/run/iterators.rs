//! Chains of adapters filter, pair and fold secret data.
// args: 4539148803436467
// expect: true

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let number = Secret::<_, Vault>::new(classify(std::env::args().nth(1).unwrap()));
    let digits: Vec<u32> = number.chars().filter_map(|it| it.to_digit(10)).collect();
    let luhn: u32 = digits
        .iter()
        .rev()
        .zip([1, 2].into_iter().cycle())
        .map(|(digit, weight)| digit * weight)
        .map(|it| it / 10 + it % 10)
        .sum();
    let rises = digits.windows(2).filter(|pair| pair[0] < pair[1]).count();
    let first_zero = digits.iter().position(|&digit| digit == 0).unwrap_or(99);
    println!(
        "{:?}",
        declassify((luhn.is_multiple_of(10), rises, first_zero))
    );
}
