//! What rustc runs as its linker: `cleave cc`, with the program's IR in place of rustc's object.
//!
//! rustc would bury a linker's diagnostics in a note. So this reports to the wrapper, in a file.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::{assemble, text_of};
use crate::cc::{self, Codegen, LEVELS};

/// The variable that holds a `Job`, in JSON.
pub const JOB: &str = "CLEAVE_CARGO_LINK_JOB";

/// Among a job's options, it asks for an object for an enclave, in place of a program.
pub const PARTIAL: &str = "-r";

const BITCODE_MAGIC: [u8; 4] = *b"BC\xc0\xde";

#[derive(Deserialize, Serialize)]
pub struct Job {
    pub folder: PathBuf,
    pub level: String,
    pub debug_info: bool,
    pub options: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Outcome {
    pub succeeded: bool,
    pub text: String,
}

pub fn run(arguments: Vec<String>) -> Result<ExitCode> {
    let job = std::env::var(JOB).context("this is for `cargo cleave` to run")?;
    let job: Job = serde_json::from_str(&job)?;
    let outcome = job.link(arguments).unwrap_or_else(|error| Outcome {
        succeeded: false,
        text: crate::explain(&error),
    });
    std::fs::write(job.outcome_file(), serde_json::to_vec(&outcome)?)?;
    Ok(ExitCode::SUCCESS)
}

impl Job {
    /// Where rustc is to write the whole program's IR.
    pub fn module(&self) -> PathBuf {
        self.folder.join("rust.ll")
    }

    pub fn outcome(&self) -> Result<Outcome> {
        let json = std::fs::read(self.outcome_file());
        let json = json.context("rustc did not run Cleave's linker, so nothing was checked")?;
        Ok(serde_json::from_slice(&json)?)
    }

    fn outcome_file(&self) -> PathBuf {
        self.folder.join("outcome.json")
    }

    fn link(&self, arguments: Vec<String>) -> Result<Outcome> {
        let mut arguments = expand(arguments)?;
        // Given with `linker-plugin-lto`, for a step that no longer happens.
        arguments.retain(|word| !word.starts_with("-Wl,-plugin-opt"));
        let mut modules = arguments.iter_mut().filter(|word| is_rust_bitcode(word));
        let (Some(module), None) = (modules.next(), modules.next()) else {
            bail!("rustc did not join the program in one module; remove unusual RUSTFLAGS");
        };
        *module = self.make_object()?;
        if self.options.iter().any(|option| option == PARTIAL) {
            arguments = for_partial_link(arguments);
        }

        // A file, since rustc may have needed one too.
        let all = arguments.iter().chain(&self.options).map(String::as_str);
        let list = self.folder.join("arguments");
        std::fs::write(&list, shlex::try_join(all)?)?;
        let mut link = Command::new(std::env::current_exe()?);
        link.arg("cc").arg(format!("@{}", text_of(list)?));
        let output = link.output().context("cannot run `cleave cc`")?;
        let text = String::from_utf8_lossy(&output.stderr).into_owned();
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "`cleave cc` failed unexpectedly ({})\n{text}",
            output.status
        );
        Ok(Outcome {
            succeeded: output.status.success(),
            text,
        })
    }

    fn make_object(&self) -> Result<String> {
        let level = LEVELS.iter().position(|known| *known == self.level);
        let codegen = Codegen {
            level: level.context("unknown opt-level")?.try_into()?,
            debug_info: self.debug_info,
            ..Codegen::default()
        };
        let bitcode = assemble::to_bitcode(&self.module())?;
        let object = bitcode.with_extension("o");
        std::fs::write(&object, cc::object_file::wrap(&bitcode, codegen)?)
            .with_context(|| format!("cannot write {}", object.display()))?;
        text_of(object)
    }
}

/// Keeps the output and the code. The rest says how to make a shared library for the host.
fn for_partial_link(arguments: Vec<String>) -> Vec<String> {
    let mut kept = vec!["-static".to_owned()];
    let mut rest = arguments.into_iter();
    while let Some(word) = rest.next() {
        let is_kept = match &*word {
            "-o" | "-L" => {
                kept.extend([word].into_iter().chain(rest.next()));
                continue;
            }
            "-Wl,--whole-archive" | "-Wl,--no-whole-archive" => true,
            _ if let Some(name) = word.strip_prefix("-l") => !cc::PARTS_OF_LIBC.contains(&name),
            _ if word.starts_with('-') => word.starts_with("-L"),
            // It refers to all that a shared library would keep, and so would keep it here.
            _ => !word.ends_with("/symbols.o"),
        };
        kept.extend(is_kept.then_some(word));
    }
    kept
}

/// rustc puts a command line that is too long in a file.
fn expand(arguments: Vec<String>) -> Result<Vec<String>> {
    if let [word] = &*arguments
        && let Some(path) = word.strip_prefix('@')
    {
        let words = shlex::split(&std::fs::read_to_string(path)?);
        return words.with_context(|| format!("cannot read {path}"));
    }
    Ok(arguments)
}

fn is_rust_bitcode(word: &str) -> bool {
    let mut magic = [0; 4];
    let mut read = || File::open(word)?.read_exact(&mut magic);
    word.ends_with(".rcgu.o") && read().is_ok() && magic == BITCODE_MAGIC
}
