//! Sorts the words after `cargo cleave` into Cleave's and cargo's.

use std::ffi::OsString;
use std::path::{PathBuf, absolute};

use anyhow::{Context, Result, bail, ensure};

use super::{NO_DOCTESTS, text_of};

pub const TARGET: &str = "x86_64-unknown-linux-gnu";

pub const HELP: &str = "\
Build, run or test a Rust package, with its secrets in enclaves.

Usage: cargo cleave build|run|test [OPTIONS] [-- ARGUMENTS]

Options, besides those of cargo:
      --debug               Let debuggers into the enclaves, and show a backtrace at a fault
      --lvi                 Harden the enclaves against load value injection, which slows them
      --key=FILE            Sign with this key [default: your development key]
      --security-version=N  Sign the enclaves as a release, with --key
      --mode=hardened       Refuse host values in enclaves until they are classified [default]
      --mode=relaxed        Classify host values implicitly
      --sarif=FILE          Also write the diagnostics as SARIF
      --settings=FILE       Read limits from FILE [default: cleave.toml beside Cargo.toml]

Programs are left under target/cleave/x86_64-unknown-linux-gnu.";

#[derive(Default)]
pub struct CommandLine {
    pub action: String,
    pub for_cargo: Vec<OsString>,
    /// Those of cargo's options that say where the workspace is.
    pub for_metadata: Vec<String>,
    pub for_link: Vec<String>,
    /// The files that `for_link` has it read.
    pub link_files: Vec<PathBuf>,
    pub target_folder: Option<PathBuf>,
    /// Where cargo runs, if not here. That decides its package, configuration and toolchain.
    pub working_folder: Option<PathBuf>,
}

impl CommandLine {
    /// Gives nothing if the user asked for help.
    pub fn parse(words: &[OsString]) -> Result<Option<Self>> {
        // Cargo repeats the name of its subcommand.
        let mut rest = words
            .strip_prefix(&["cleave".into()])
            .unwrap_or(words)
            .iter();
        let action = rest.next().map_or(Ok("help".into()), text_of)?;
        match &*action {
            "build" | "b" | "run" | "r" | "test" | "t" => {}
            "help" | "--help" | "-h" => return Ok(None),
            _ => bail!("`cargo cleave {action}` is not a command; use build, run or test"),
        }
        let mut line = Self {
            action,
            ..Self::default()
        };
        while let Some(word) = rest.next() {
            match word.to_str() {
                Some("--help" | "-h") => return Ok(None),
                Some("--") => line
                    .for_cargo
                    .extend([word].into_iter().chain(&mut rest).cloned()),
                Some(word) => line.take(word, || rest.next())?,
                None => line.for_cargo.push(word.clone()),
            }
        }
        line.check_signing()?;
        Ok(Some(line))
    }

    /// The link would find this too, but would explain it in terms of its own `--release`.
    fn check_signing(&self) -> Result<()> {
        let has = |start| self.for_link.iter().any(|it| it.starts_with(start));
        ensure!(
            !has("--release") || has("--key=") && !has("--debug"),
            "--security-version needs --key=FILE, and no --debug; `cleave keygen` makes a key"
        );
        Ok(())
    }

    fn take<'a>(&mut self, word: &str, next: impl FnOnce() -> Option<&'a OsString>) -> Result<()> {
        let (name, joined) = word
            .split_once('=')
            .map_or((word, None), |(name, value)| (name, Some(value)));
        let value = || match joined {
            Some(value) => Ok(value.to_owned()),
            None => text_of(next().with_context(|| format!("{name} needs a value after it"))?),
        };
        let path = |value: String| absolute(value).with_context(|| format!("{name} needs a path"));
        match name {
            "--debug" | "--lvi" if joined.is_none() => self.for_link.push(word.into()),
            "--mode" => self.for_link.push(format!("{name}={}", value()?)),
            // `--release` is cargo's, so this alone says what it means to `cleave cc`.
            "--security-version" => {
                let version = format!("{name}={}", value()?);
                self.for_link.extend(["--release".into(), version]);
            }
            // The link runs in another folder.
            "--key" | "--settings" | "--sarif" => {
                let file = path(value()?)?;
                self.for_link.push(format!("{name}={}", text_of(&file)?));
                self.link_files.extend((name != "--sarif").then_some(file));
            }
            "--target-dir" => self.target_folder = Some(path(value()?)?),
            "--target" => {
                let target = value()?;
                ensure!(target == TARGET, "Cleave builds for {TARGET}, not {target}");
            }
            "--manifest-path" | "-m" | "--config" => {
                let both = [name.to_owned(), value()?];
                self.for_cargo.extend(both.iter().map(OsString::from));
                self.for_metadata.extend(both);
            }
            "--doc" => bail!(NO_DOCTESTS),
            _ => self.for_cargo.push(word.into()),
        }
        Ok(())
    }
}
