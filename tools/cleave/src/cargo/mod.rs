//! `cargo cleave`. It runs cargo with this command standing in for three of cargo's tools:
//!
//! ```text
//! cargo ─► wrapper ─► rustc ─► linker ─► cleave cc
//!       └► rustdoc
//! ```
//!
//! The wrapper has the last word on rustc's options, so that no profile, RUSTFLAGS or
//! configuration can give a program that was not checked.

mod assemble;
mod command_line;
pub mod function;
mod linker;
mod messages;
mod older_ir;
mod rustc_arguments;
mod source_names;
mod stamp;
mod wrapper;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use self::command_line::{CommandLine, HELP, TARGET};
use crate::terminal;
use crate::toolchain::AlreadyReported;

const WRAPPER: &str = "cleave-rustc";
const LINKER: &str = "cleave-rust-linker";
const RUSTDOC: &str = "cleave-rustdoc";

/// The options for `cleave cc`, in JSON.
const LINK_OPTIONS: &str = "CLEAVE_CARGO_LINK_OPTIONS";
/// Where the user ran the command.
const FOLDER: &str = "CLEAVE_CARGO_FOLDER";

const NO_DOCTESTS: &str =
    "doctests cannot be partitioned; plain `cargo test --doc` runs them, with no enclaves";

/// Does the job of the name that this command was run by, if that is one of cargo's tools.
pub fn stand_in(words: &[OsString]) -> Option<Result<ExitCode>> {
    let (path, arguments) = words.split_first()?;
    let path = Path::new(path);
    let job: fn(&Path, Vec<String>) -> Result<ExitCode> = match path.file_name()?.to_str()? {
        "cargo-cleave" => return Some(run(arguments)),
        WRAPPER => wrapper::run,
        LINKER => |_, arguments| linker::run(arguments),
        RUSTDOC => |_, _| {
            terminal::show(format!("note: skipped, since {NO_DOCTESTS}\n").as_bytes());
            Ok(ExitCode::SUCCESS)
        },
        _ => return None,
    };
    let arguments: Result<_> = arguments.iter().map(text_of).collect();
    Some(arguments.and_then(|arguments| job(path, arguments)))
}

pub fn text_of(word: impl AsRef<std::ffi::OsStr>) -> Result<String> {
    let word = word.as_ref();
    let text = word.to_str().map(str::to_owned);
    text.with_context(|| format!("\"{}\" is not UTF-8", word.display()))
}

fn run(words: &[OsString]) -> Result<ExitCode> {
    let Some(line) = CommandLine::parse(words)? else {
        terminal::print(HELP)?;
        return Ok(ExitCode::SUCCESS);
    };
    let workspace = Workspace::find(&line)?;
    let usual = &workspace.target_directory;
    let folder = line.target_folder.as_ref().unwrap_or(usual).join("cleave");
    Err(wrapped_cargo(&line, &workspace, &folder)?.exec()).context("cannot run cargo")
}

/// Cargo with its tools replaced, building in `folder`.
fn wrapped_cargo(line: &CommandLine, workspace: &Workspace, folder: &Path) -> Result<Command> {
    let mut cargo = cargo(line);
    cargo.args([&line.action, "--target", TARGET, "--target-dir"]);
    // Cargo cannot tell what the wrapper built from what a plain build left in a shared folder.
    cargo.arg(folder).env("CARGO_BUILD_BUILD_DIR", folder);
    cargo.args(&line.for_cargo);
    cargo.env("RUSTC_WRAPPER", make_stand_in(folder, WRAPPER)?);
    cargo.env("RUSTDOC", make_stand_in(folder, RUSTDOC)?);
    make_stand_in(folder, LINKER)?;
    cargo.env(LINK_OPTIONS, serde_json::to_string(&line.for_link)?);
    cargo.env(FOLDER, std::env::current_dir()?);
    cargo.env(stamp::OF_COMPILE, stamp::of_compile());
    cargo.env(stamp::OF_LINK, stamp::of_link(line, workspace)?);
    Ok(cargo)
}

fn cargo(line: &CommandLine) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    if let Some(folder) = &line.working_folder {
        cargo.current_dir(folder);
    }
    cargo
}

#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
}

impl Workspace {
    fn find(line: &CommandLine) -> Result<Self> {
        let mut cargo = cargo(line);
        cargo.args(["metadata", "--quiet", "--no-deps", "--format-version=1"]);
        cargo.args(&line.for_metadata).stderr(Stdio::inherit());
        let output = cargo.output().context("cannot run cargo")?;
        ensure!(output.status.success(), AlreadyReported);
        serde_json::from_slice(&output.stdout).context("cannot read what `cargo metadata` wrote")
    }
}

/// Cargo and rustc take each tool as one path, so the name of a link says which is meant.
fn make_stand_in(folder: &Path, name: &str) -> Result<PathBuf> {
    let tools = folder.join("tools");
    let (link, command) = (tools.join(name), std::env::current_exe()?);
    let make = || {
        std::fs::create_dir_all(&tools)?;
        // Another build may be using the link, so it is replaced in one step.
        let fresh = tempfile::tempdir_in(&tools)?;
        std::os::unix::fs::symlink(&command, fresh.path().join(name))?;
        std::fs::rename(fresh.path().join(name), &link)
    };
    if link.read_link().ok().as_ref() != Some(&command) {
        make().with_context(|| format!("cannot write {}", link.display()))?;
    }
    Ok(link)
}
