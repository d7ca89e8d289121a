//! The files and programs that `cleave` is installed with.

use std::ffi::OsStr;
use std::fmt;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};
use signal_hook::consts::{SIGINT, SIGQUIT};

use crate::terminal;

/// A failure whose explanation the user has already seen.
#[derive(Debug)]
pub struct AlreadyReported;

impl fmt::Display for AlreadyReported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("see the errors above")
    }
}

impl std::error::Error for AlreadyReported {}

/// The folder `lib/cleave` beside the folder of this command.
pub fn library() -> Result<PathBuf> {
    let command = std::env::current_exe().context("cannot find the path of this command")?;
    let prefix = command.ancestors().nth(2).unwrap_or(&command);
    let library = prefix.join("lib/cleave");
    ensure!(
        library.is_dir(),
        "{} is missing; run `make`, and keep bin/ and lib/ side by side",
        library.display()
    );
    Ok(library)
}

/// A hash that changes when this command, its library or one of `others` is installed again.
pub fn stamp(others: impl IntoIterator<Item = PathBuf>) -> Result<[u8; 32]> {
    // The second level has the libraries for --lvi.
    let library = walkdir::WalkDir::new(library()?).max_depth(2);
    let installed = library.sort_by_file_name().into_iter().flatten();
    let installed = installed.map(|it| it.into_path());
    let mut hash = Sha256::new();
    for path in installed.chain(std::env::current_exe()).chain(others) {
        if let Some(file) = path.metadata().ok().filter(|it| it.is_file()) {
            let version = (path, file.len(), file.mtime(), file.mtime_nsec());
            hash.update(format!("{version:?}"));
        }
    }
    Ok(hash.finalize().into())
}

/// A bare name is one in the current folder, or else in `PATH`, as debuggers have it.
pub fn find_program(name: &OsStr) -> Result<PathBuf> {
    if name.as_encoded_bytes().contains(&b'/') {
        return Ok(name.into());
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = [".".into()].into_iter().chain(std::env::split_paths(&path));
    let found = folders
        .map(|folder: PathBuf| folder.join(name))
        .find(|path| path.is_file());
    found.with_context(|| format!("there is no program {} here or in PATH", name.display()))
}

/// clang, quiet about options that only another of its steps uses.
pub fn clang() -> Command {
    let mut command = Command::new("clang-22");
    command.arg("-Qunused-arguments");
    if terminal::has_color() {
        command.arg("-fcolor-diagnostics");
    }
    command
}

/// Runs a tool that exits with 0 or 1, and collects what it prints.
pub fn capture(command: &mut Command) -> Result<Output> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {name}, which `make` installs"))?;
    if !matches!(output.status.code(), Some(0 | 1)) {
        terminal::show(&output.stderr);
        bail!("{name} failed unexpectedly ({})", output.status);
    }
    Ok(output)
}

/// Runs a tool whose output is for the user.
pub fn run(command: &mut Command) -> Result<()> {
    let output = capture(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()))?;
    terminal::show(&output.stderr);
    ensure!(output.status.success(), AlreadyReported);
    Ok(())
}

/// Runs a tool that the user hears from only if it fails, and returns its output.
pub fn run_quietly(command: &mut Command) -> Result<Vec<u8>> {
    let output = capture(command)?;
    if !output.status.success() {
        terminal::show(&output.stderr);
        bail!(AlreadyReported);
    }
    Ok(output.stdout)
}

/// Runs the user's program. Ctrl-C is the usual end of a server, so it must end only the server.
pub fn outlast(command: &mut Command) -> std::io::Result<ExitStatus> {
    for signal in [SIGINT, SIGQUIT] {
        signal_hook::flag::register(signal, Arc::default())?;
    }
    command.status()
}
