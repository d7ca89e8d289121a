//! `cleave store`: the owner's part in moving a store.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cleave_store::transfer::{Custodian, Label, Paper};
use cleave_store::{BLOCK, Block, Fault, KeyId, Medium, Outcome};
use cleave_verify::{Refusal, Verifier};

use super::{random, read_recovery_key};
use crate::attestation::Trust;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show who has sealed a store. Nothing that it prints has been verified
    Show {
        /// Also write its evidence there, as `origin` and `request`, for `cleave collateral fetch`
        #[arg(long, value_name = "FOLDER")]
        evidence: Option<PathBuf>,
        store: PathBuf,
    },
    /// Let the enclave that has asked for an exported store open it
    Import(Options),
    /// The same for any copy of a store, which may not be the latest
    Recover(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// From `cleave keygen --recovery`
    #[arg(long, value_name = "FILE")]
    key: PathBuf,
    #[command(flatten)]
    trust: Trust,
    /// The policy for the enclave that sealed the store, if it is another
    #[arg(long, value_name = "FILE")]
    origin_policy: Option<PathBuf>,
    /// Likewise, its collateral
    #[arg(long, value_name = "FILE")]
    origin_collateral: Option<PathBuf>,
    store: PathBuf,
}

/// The first blocks of a store's file, which are all that an owner needs.
struct Front {
    file: File,
    blocks: Vec<Block>,
    failure: Option<std::io::Error>,
}

impl Front {
    const MOST_BLOCKS: usize = 32;

    fn open(path: &Path, is_changed: bool) -> Result<Self> {
        let read = || {
            ensure!(path.metadata()?.is_file(), "it is not a file");
            let file = File::options().read(true).write(is_changed).open(path)?;
            ensure!(!is_changed || file.try_lock().is_ok(), Fault::Busy);
            let count = usize::try_from(file.metadata()?.len())? / BLOCK;
            let mut blocks = vec![[0; BLOCK]; count.min(Self::MOST_BLOCKS)];
            file.read_exact_at(blocks.as_flattened_mut(), 0)?;
            Ok(Self {
                file,
                blocks,
                failure: None,
            })
        };
        read().with_context(|| unusable(path))
    }
}

impl Medium for Front {
    fn size(&self) -> u64 {
        size_of_val(&*self.blocks) as u64
    }

    fn read(&mut self, place: u32, block: &mut Block) {
        *block = self.blocks[place as usize];
    }

    fn write(&mut self, place: u32, block: &Block) {
        let written = self
            .file
            .write_all_at(block, u64::from(place) * BLOCK as u64);
        self.failure = written
            .and_then(|()| self.file.sync_data())
            .err()
            .or(self.failure.take());
    }

    fn flush(&mut self) -> Outcome {
        Ok(())
    }

    fn sync(&mut self) -> Outcome {
        Ok(())
    }

    fn grow(&mut self, _: u32) -> Outcome {
        unreachable!("an owner only writes a grant")
    }

    fn erase(&mut self) -> Outcome {
        unreachable!("an owner only writes a grant")
    }
}

fn unusable(path: &Path) -> String {
    format!("cannot use {}", path.display())
}

pub fn run(action: &Action) -> Result<()> {
    match action {
        Action::Show { evidence, store } => show(store, evidence.as_deref()),
        Action::Import(options) => grant(options, true),
        Action::Recover(options) => grant(options, false),
    }
}

fn show(path: &Path, folder: Option<&Path>) -> Result<()> {
    let label = Label::read(&mut Front::open(path, false)?).with_context(|| unusable(path))?;
    if let Some(folder) = folder {
        crate::identity::make_folder(folder)?;
        for (name, evidence) in ["origin", "request"]
            .iter()
            .zip(&label.evidence)
            .filter(|(_, it)| !it.is_empty())
        {
            let path = folder.join(name);
            std::fs::write(&path, evidence)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    let sealer = &label.sealer;
    let binding = if label.binding == u32::from(KeyId::THIS_BUILD) {
        "build"
    } else {
        "product"
    };
    let lines = [
        format!("format = {}", label.format),
        format!("measurement = \"{}\"", hex::encode(sealer.measurement)),
        format!("signer = \"{}\"", hex::encode(sealer.signer)),
        format!("product = {}", sealer.product),
        format!("security_version = {}", sealer.version),
        format!("processor_version = \"{}\"", hex::encode(sealer.processor)),
        format!("debug = {}", sealer.is_debug != 0),
        format!("binding = \"{binding}\""),
        format!("witnessed = {}", label.is_witnessed),
    ];
    let owner = label
        .recovery_key
        .map(|it| format!("recovery_key = \"{}\"", hex::encode(it)));
    terminal::print(&Vec::from_iter(lines.into_iter().chain(owner)).join("\n"))
}

fn check(paper: &Paper, verifier: &Verifier, whose: &str) -> Result<()> {
    let checked = (verifier.evidence(&paper.evidence)).and_then(|enclave| {
        (enclave.data == paper.data)
            .then_some(())
            .ok_or(Refusal::OtherData)
    });
    checked.with_context(|| format!("the enclave that {whose} is refused"))
}

fn grant(options: &Options, must_be_exported: bool) -> Result<()> {
    let (path, name) = (&options.store, options.store.display());
    let (key, mut front) = (read_recovery_key(&options.key)?, Front::open(path, true)?);
    let store = Custodian::open(&mut front, &key).with_context(|| unusable(path))?;
    let store = store.with_context(|| {
        format!(
            "{name} was not made with the `recovery_key` of {}",
            options.key.display()
        )
    })?;

    let origin = options.trust.verifier_with(
        options.origin_policy.as_deref(),
        options.origin_collateral.as_deref(),
    )?;
    check(&store.origin, &origin, "sealed the store")?;
    if must_be_exported {
        let export = store.export.as_ref().with_context(|| {
            format!("{name} has not been exported; have its program call cleave_store_export, or use `cleave store recover`")
        })?;
        check(export, &origin, "exported the store")?;
    }
    let request = store.wanted_by.as_ref().with_context(|| {
        format!("no enclave has asked for {name}; run the program once with it, where it is to go")
    })?;
    check(request, &options.trust.verifier()?, "asks for the store")?;

    store
        .grant(&mut front, random()?)
        .with_context(|| unusable(path))?;
    front
        .failure
        .map_or(Ok(()), Err)
        .with_context(|| format!("cannot write {name}"))?;
    terminal::print(&format!(
        "The enclave that asked for {name} can now open it, at commit {}",
        store.commit()
    ))
}
