//! A static holds a lock, either inside the `Secret` or round it.
// args: 3 4 5
// expect: 3 60

use std::sync::Mutex;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static HISTORY: Secret<Mutex<Vec<u32>>, Vault> = Secret::new(Mutex::new(Vec::new()));
static PRODUCT: Mutex<Secret<u32, Vault>> = Mutex::new(Secret::new(1));

fn record(number: u32) {
    HISTORY.lock().unwrap().push(number);
    **PRODUCT.lock().unwrap() *= number;
}

fn main() {
    for word in std::env::args().skip(1) {
        record(classify(word.parse::<u32>().unwrap()));
    }
    let count = declassify(HISTORY.lock().unwrap().len());
    let product = declassify(**PRODUCT.lock().unwrap());
    println!("{count} {product}");
}
