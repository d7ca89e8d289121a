//! Closures borrow, change and own secrets, and a boxed one is called later.
// expect: 63 21 147

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn twice(mut action: impl FnMut()) {
    action();
    action();
}

fn scaler(factor: u32) -> Box<dyn Fn(u32) -> u32> {
    Box::new(move |number| number * factor)
}

fn main() {
    let key = Secret::<u32, Vault>::new(classify(7u32));
    let mut total = Secret::<u32, Vault>::new(7);
    twice(|| *total += *key);
    let triple = |number: u32| number * 3;
    let scale = scaler(*key);
    println!(
        "{} {} {}",
        declassify(triple(*total)),
        declassify(*total),
        declassify(scale(*total))
    );
}
