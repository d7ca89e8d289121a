//! Even a constant message would say which way a secret branch went.
// unprinted: the PIN is odd

use cleave::{Secret, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(8_675_309);

fn main() {
    println!("started");
    match *PIN % 3 {
        0 => panic!("the PIN is a multiple of three"),
        _ if *PIN % 2 == 1 => panic!("the PIN is odd"),
        _ => {}
    }
    println!("{}", declassify(*PIN > 0));
}
