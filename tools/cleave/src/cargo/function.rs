//! Builds a library package as code for an enclave that is written by hand, as a cloud function is.
//!
//! It is `cargo cleave` making a `cdylib`, but the link is a partial one. So the file that cargo
//! takes for a shared library is an object, with every crate, `std` and their native libraries.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSymbol};
use serde::Deserialize;

use super::command_line::CommandLine;
use super::{Workspace, linker, wrapped_cargo};
use crate::toolchain::AlreadyReported;

/// Apart from `cargo cleave`'s own, where a `cdylib` is what it seems.
const TARGET_FOLDER: &str = "cleave-function";
const ENTRY: &str = "cleave_function_init";

/// The objects that `cleave cc --enclave` needs for the package in `folder`. They are in `scratch`.
pub fn objects(folder: &Path, scratch: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        folder.join("Cargo.toml").is_file(),
        "{} is not a Rust package: it has no Cargo.toml",
        folder.display()
    );
    let built = build(folder)?;
    let bytes =
        std::fs::read(&built).with_context(|| format!("cannot read {}", built.display()))?;
    let file = object::File::parse(&*bytes).context("cargo has left a damaged object")?;
    ensure!(
        file.symbol_by_name(ENTRY)
            .is_some_and(|it| !it.is_undefined()),
        "the library in {} is not a function; name its hooks with `cleave::function!`",
        folder.display()
    );
    let object = scratch.join("crate.o");
    std::fs::write(&object, &bytes)
        .with_context(|| format!("cannot write {}", object.display()))?;
    Ok(vec![object])
}

fn build(package: &Path) -> Result<PathBuf> {
    let options = [
        "--lib",
        "--crate-type=cdylib",
        "--release",
        "--quiet",
        "--message-format=json-render-diagnostics",
    ];
    let line = CommandLine {
        action: "rustc".into(),
        for_cargo: options.map(Into::into).into(),
        working_folder: Some(std::path::absolute(package)?),
        for_link: vec![linker::PARTIAL.into()],
        ..CommandLine::default()
    };
    let workspace = Workspace::find(&line)?;
    let folder = workspace.target_directory.join(TARGET_FOLDER);
    let mut cargo = wrapped_cargo(&line, &workspace, &folder)?;
    let output = cargo.stderr(Stdio::inherit()).output();
    let output = output.context("cannot run cargo")?;
    ensure!(output.status.success(), AlreadyReported);

    let messages = output.stdout.split(|&byte| byte == b'\n');
    let artifacts = messages.filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
    // The package's own library is the last to be built.
    let mut files = artifacts.flat_map(|artifact| artifact.filenames);
    let library = files.rfind(|file| file.extension().is_some_and(|it| it == "so"));
    library.context("cargo did not say what it built")
}

#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}
