//! In relaxed mode the host's values need no `classify`.
// flags: --mode=relaxed
// args: 5 6
// expect: 111

use cleave::{Secret, declassify};

cleave::color!(Vault);

fn main() {
    let mut total = Secret::<u32, Vault>::new(100);
    for word in std::env::args().skip(1) {
        *total += word.parse::<u32>().unwrap();
    }
    println!("{}", declassify(*total));
}
