//! A destructor prints a secret field.

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

struct Session {
    token: u64,
}

impl Drop for Session {
    fn drop(&mut self) {
        println!("closing {}", self.token); // error
    }
}

fn main() {
    let session = Secret::<_, Vault>::new(Session {
        token: classify(99u64),
    });
    println!("{}", declassify(session.token > 0));
}
