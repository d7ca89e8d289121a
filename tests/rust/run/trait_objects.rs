//! A secret chooses the types of trait objects, whose methods then run in the enclave.
// args: 3 4 9
// expect: 94

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

trait Fee {
    fn on(&self, amount: u32) -> u32;
}

struct Flat(u32);
struct Percent(u32);

impl Fee for Flat {
    fn on(&self, _: u32) -> u32 {
        self.0
    }
}

impl Fee for Percent {
    fn on(&self, amount: u32) -> u32 {
        amount * self.0 / 100
    }
}

fn main() {
    let threshold = Secret::<u32, Vault>::new(classify(3u32));
    let mut fees = Secret::<Vec<Box<dyn Fee>>, Vault>::default();
    for word in std::env::args().skip(1) {
        let size = classify(word.parse::<u32>().unwrap());
        fees.push(if size > *threshold {
            Box::new(Percent(size))
        } else {
            Box::new(Flat(size))
        });
    }
    println!(
        "{}",
        declassify(fees.iter().map(|fee| fee.on(700)).sum::<u32>())
    );
}
