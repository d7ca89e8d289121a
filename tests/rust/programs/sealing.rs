//! `seal FILE` seals a secret, `reseal FILE` seals it again, and `unseal FILE` prints it.
//! `other-label FILE` unseals with the wrong label. Files of application keys may follow.

use std::{env, fs};

use cleave::seal::{self, ApplicationKey};
use cleave::{Secret, classify, declassify};

cleave::color!(Vault);

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words: Vec<_> = env::args().collect();
    let (action, file) = (&*words[1], &words[2]);
    let mut keys = Secret::<Vec<ApplicationKey>, Vault>::default();
    for path in &words[3..] {
        let bytes: [u8; 36] = fs::read(path)?[..].try_into()?;
        keys.push(ApplicationKey::from_bytes(&classify(bytes)));
    }
    let mut secret = Secret::<_, Vault>::new(classify("as it was".as_bytes()));
    match action {
        "seal" => {
            *secret = classify("the sealed secret".as_bytes());
            fs::write(file, seal::seal::<Vault>(&secret, c"notes", &keys)?)?;
        }
        "reseal" => fs::write(
            file,
            seal::reseal::<Vault>(&fs::read(file)?, c"notes", &keys)?,
        )?,
        _ => {
            let blob = fs::read(file)?;
            let outcome = match action {
                "unseal" => seal::unseal::<Vault>(&mut secret, &blob, c"notes", &keys),
                _ => seal::unseal::<Vault>(&mut secret, &blob, c"other", &keys),
            };
            println!("{}", String::from_utf8(declassify(&*secret))?);
            outcome?;
        }
    }
    Ok(())
}
