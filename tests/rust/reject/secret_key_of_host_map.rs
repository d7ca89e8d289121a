//! A secret is looked up in a map of the host's.

use std::collections::BTreeMap;

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

fn main() {
    let names: BTreeMap<u32, String> = (0..).zip(std::env::args()).collect();
    let is_known = names.contains_key(&*PIN); // error
    println!("{}", declassify(is_known));
}
