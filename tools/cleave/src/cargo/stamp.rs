//! Makes cargo build again when something that it knows nothing of has changed.
//!
//! Each stamp is an environment variable, which the wrapper lists among a crate's dependencies.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::command_line::CommandLine;
use super::{Workspace, wrapper};
use crate::{settings, toolchain};

pub const OF_COMPILE: &str = "CLEAVE_CARGO_COMPILE_STAMP";
pub const OF_LINK: &str = "CLEAVE_CARGO_LINK_STAMP";

pub fn of_compile() -> String {
    hex::encode(Sha256::digest(wrapper::FOR_EVERY_CRATE.join(" ")))
}

pub fn of_link(line: &CommandLine, workspace: &Workspace) -> Result<String> {
    let mut hash = Sha256::new_with_prefix(format!("{:?}", line.for_link));

    let manifests = workspace.packages.iter().map(|it| &it.manifest_path);
    let folders = manifests.filter_map(|manifest| manifest.parent());
    let usual = folders
        .chain([&*workspace.workspace_root])
        .map(|folder| folder.join(settings::DEFAULT_PATH));
    for file in usual.chain(line.link_files.iter().cloned()) {
        // The link says what is wrong with a file that cannot be read.
        hash.update(format!("{:?}", std::fs::read(file).ok()));
    }

    hash.update(toolchain::stamp([])?);
    Ok(hex::encode(hash.finalize()))
}

/// Adds a stamp to the list of dependencies that rustc has written for cargo.
pub fn depend_on(stamp: &str, list: &Path) -> Result<()> {
    let value = std::env::var(stamp).unwrap_or_default();
    let file = OpenOptions::new().append(true).open(list);
    file.and_then(|mut file| writeln!(file, "# env-dep:{stamp}={value}"))
        .with_context(|| format!("cannot add to {}", list.display()))
}
