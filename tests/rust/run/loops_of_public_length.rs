//! A loop over a secret array is no secret branch, and printing its counter leaves that public.
// expect: 0=3 1=1 2=4 0:3 1:1 2:4

use cleave::{Secret, declassify};

cleave::color!(Vault);

fn main() {
    let digits = Secret::<[u8; 3], Vault>::new([3, 1, 4]);
    for index in 0..3 {
        print!("{index}=");
        print!("{} ", declassify(digits[index]));
    }
    for (index, digit) in digits.iter().enumerate() {
        print!("{index}:{} ", declassify(digit));
    }
    println!();
}
