//! The enclave follows `?` itself, unless the `Result` has to be in host memory.
// expect: None None Some(7) Some(7)

use std::io;

use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

static PIN: Secret<u32, Vault> = Secret::new(7);

fn check(guess: u32) -> io::Result<()> {
    if !declassify(*PIN == classify(guess)) {
        return Err(io::Error::other("wrong"));
    }
    Ok(())
}

#[inline(never)]
fn check_apart(guess: u32) -> Result<(), String> {
    if !declassify(*PIN == classify(guess)) {
        return Err(format!("{guess} is wrong"));
    }
    Ok(())
}

fn read(guess: u32) -> io::Result<u32> {
    check(guess)?;
    Ok(declassify(*PIN)) // no warning
}

fn read_apart(guess: u32) -> Result<u32, String> {
    check_apart(guess)?;
    Ok(declassify(*PIN)) // warning
}

fn main() {
    for guess in [6, 7] {
        print!("{:?} {:?} ", read(guess).ok(), read_apart(guess).ok());
    }
    println!();
}
