//! The host calls trait objects of its own, of which one uses a secret.
// expect: pin: true

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(77);

trait Check {
    fn name(&self) -> &str;
    fn passes(&self, input: u32) -> bool;
}

struct Even;
struct Pin;

impl Check for Even {
    fn name(&self) -> &str {
        "even"
    }

    fn passes(&self, input: u32) -> bool {
        input.is_multiple_of(2)
    }
}

impl Check for Pin {
    fn name(&self) -> &str {
        "pin"
    }

    fn passes(&self, input: u32) -> bool {
        declassify(classify(input) == *PIN)
    }
}

fn main() {
    let mut checks: Vec<Box<dyn Check>> = vec![Box::new(Even), Box::new(Pin)];
    checks.sort_by_key(|check| check.name().len());
    for check in &checks {
        println!("{}: {}", check.name(), check.passes(77));
    }
}
