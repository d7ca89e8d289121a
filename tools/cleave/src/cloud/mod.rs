//! The commands for cloud functions.

mod build;
pub mod deploy;
mod history;
pub mod invoke;
mod kubernetes;
pub mod manage;
mod manifest;
pub mod node;
mod nodes;
mod owner;
mod root;
pub mod statement;

use std::path::PathBuf;

use anyhow::Result;

use self::manifest::Manifest;
use self::owner::Owner;

/// Which application a command is about.
#[derive(clap::Args)]
pub struct Subject {
    /// The application's manifest, such as app.toml
    manifest: PathBuf,
    /// Its owner's key, from `cleave keygen --owner` [default: your own, which is made at first use]
    #[arg(long, value_name = "FILE")]
    owner: Option<PathBuf>,
}

struct Application {
    manifest: Manifest,
    owner: Owner,
}

impl Subject {
    fn read(&self) -> Result<Application> {
        Ok(Application {
            manifest: Manifest::read(&self.manifest)?,
            owner: Owner::read(self.owner.as_deref())?,
        })
    }
}

impl Application {
    /// An error, unless the manifest has it.
    fn function(&self, name: &str) -> Result<&manifest::Function> {
        let functions = &self.manifest.functions;
        functions.iter().find(|it| it.name == name).ok_or_else(|| {
            let known = Vec::from_iter(functions.iter().map(|it| &*it.name));
            anyhow::anyhow!(manifest::unknown("function", name, &known))
        })
    }
}
