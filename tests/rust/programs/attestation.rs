//! `evidence FILE` writes evidence of 32 sevens. `product FILE` and `build FILE` make a key with
//! that binding and write its id, and `find FILE` finds it again. Those three print the key.

use std::{env, fs};

use cleave::attest::{self, Binding, KeyId};
use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words: Vec<_> = env::args().collect();
    let (action, file) = (&*words[1], &words[2]);
    let mut key = Secret::<[u8; 32], Vault>::default();
    let id = match action {
        "evidence" => {
            return Ok(fs::write(
                file,
                attest::evidence::<Vault>(&classify([7; 32]))?,
            )?);
        }
        "product" => attest::new_sealing_key::<Vault>(&mut key, Binding::ThisProduct)?,
        "build" => attest::new_sealing_key::<Vault>(&mut key, Binding::ThisBuild)?,
        _ => {
            let id = KeyId(fs::read(file)?[..].try_into()?);
            attest::sealing_key::<Vault>(&mut key, &id)?;
            id
        }
    };
    println!("{:?}", declassify(*key));
    Ok(fs::write(file, id.0)?)
}
