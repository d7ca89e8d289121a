//! A call on a trait object that a secret has chosen is a secret branch.

use cleave::Secret;

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(1234);

trait Alarm {
    fn raise(&self);
}

struct Quiet;
struct Loud;

impl Alarm for Quiet {
    fn raise(&self) {}
}

impl Alarm for Loud {
    fn raise(&self) {
        println!("alarm"); // error
    }
}

fn main() {
    let alarm: &dyn Alarm = if *PIN > 1000 { &Loud } else { &Quiet };
    alarm.raise(); // may be named
}
