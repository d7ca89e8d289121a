//! `Rc`, `Weak` and `RefCell` share a secret inside the enclave.
// expect: 2 12 false

use std::cell::RefCell;
use std::rc::Rc;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() {
    let first = Secret::<_, Vault>::new(Rc::new(RefCell::new(vec![classify(5u32)])));
    let second = Rc::clone(&first);
    let weak = Rc::downgrade(&second);
    second.borrow_mut().push(7);
    let owners = declassify(Rc::strong_count(&second));
    let sum = declassify(first.borrow().iter().sum::<u32>());
    drop((first, second));
    println!("{owners} {sum} {}", declassify(weak.upgrade().is_some()));
}
