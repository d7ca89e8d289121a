//! `cleave cc` and `cleave c++`, the compiler driver.

mod arguments;
mod by_hand;
mod compile;
mod findings;
mod guests;
mod link;
pub mod object_file;
mod output;
mod parts;
mod response_files;
mod survey;
mod whole;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;

pub use self::arguments::{Codegen, LEVELS, is_enclave_name};
use self::arguments::{Driver, Input, Invocation, Stage};
pub use self::by_hand::enclave_defines;
use self::findings::Findings;
pub use self::whole::PARTS_OF_LIBC;
use crate::settings::Settings;
use crate::toolchain;

const HELP: &str = "\
Compile and link C and C++, in place of cc and c++. The link checks the whole program,
and moves its colored parts into enclaves.

Usage: cleave cc [OPTIONS] FILE...
       cleave c++ [OPTIONS] FILE...

Options, besides those of clang:
      --color=NAME     Put all the code and data of these files in the enclave NAME
      --whole          Put the whole program in one enclave
      --enclave=NAME   Gather these files into an object that is an enclave, for <cleave/message.h>
      --debug          Let debuggers into the enclaves, and show a backtrace at a fault
      --lvi            Harden the enclaves against load value injection, which slows them
      --release        Sign the enclaves as a release, with --key and --security-version=NUMBER
      --key=FILE       Sign with this key [default: your development key]
      --mode=hardened  Refuse host values in enclaves until they are classified [default]
      --mode=relaxed   Classify host values implicitly
      --sarif[=FILE]   Also write the diagnostics as SARIF [default: OUTPUT.sarif]
      --settings=FILE  Read limits and permissions from FILE [default: cleave.toml, if it exists]
";

/// One run of the driver.
struct Build {
    invocation: Invocation,
    library: PathBuf,
    scratch: tempfile::TempDir,
    findings: Findings,
}

pub fn run(arguments: Vec<String>) -> Result<()> {
    start(Invocation::parse(Driver::Cc, arguments)?)
}

pub fn run_as_cxx(arguments: Vec<String>) -> Result<()> {
    start(Invocation::parse(Driver::Cxx, arguments)?)
}

/// Links a program whose enclave has these settings, whatever any cleave.toml says.
pub fn run_with(arguments: Vec<String>, settings: Settings) -> Result<()> {
    start(with_settings(arguments, settings)?)
}

/// Likewise, for a cloud function, whose host is only the runtime.
pub fn link_function(arguments: Vec<String>, settings: Settings) -> Result<()> {
    let mut invocation = with_settings(arguments, settings)?;
    invocation.host_main = Some("cleave_host_function");
    start(invocation)
}

fn with_settings(arguments: Vec<String>, settings: Settings) -> Result<Invocation> {
    let mut invocation = Invocation::parse(Driver::Cc, arguments)?;
    invocation.fixed_settings = Some(vec![settings]);
    Ok(invocation)
}

fn start(invocation: Invocation) -> Result<()> {
    match invocation.stage {
        Stage::Help => {
            print!("{HELP}");
            Ok(())
        }
        Stage::Query => answer_query(&invocation),
        _ => Build {
            invocation,
            library: toolchain::library()?,
            scratch: tempfile::TempDir::with_prefix("cleave-")
                .context("cannot make a temporary folder; check TMPDIR")?,
            findings: Findings::default(),
        }
        .run(),
    }
}

/// Build systems learn from the answers which options they can use, and those are clang's.
fn answer_query(invocation: &Invocation) -> Result<()> {
    let banner = concat!("cleave ", env!("CARGO_PKG_VERSION"));
    if invocation.has("--version") {
        println!("{banner}");
    } else if invocation.has("-v") {
        eprintln!("{banner}");
    }
    let mut clang = invocation.clang();
    clang.arg(link::USE_LLD).args(&invocation.options);
    for input in &invocation.inputs {
        if let Input::LinkerOption(option) = input {
            clang.arg(format!("--for-linker={option}"));
        }
    }
    toolchain::run(&mut clang)
}

impl Build {
    fn run(&self) -> Result<()> {
        let outcome = match self.invocation.stage {
            Stage::Object if self.invocation.enclave.is_none() => self.make_objects(),
            Stage::Object | Stage::Link => self.make_program(),
            _ => self.run_clang_alone(),
        };
        let written = self.write_sarif(&outcome);
        outcome.and(written)
    }

    fn make_objects(&self) -> Result<()> {
        let sources: Vec<_> = self.invocation.sources().collect();
        let chosen = self.invocation.output.as_ref();
        if sources.is_empty() {
            bail!("-c needs a source file, whose name ends in .c, .cpp, .i, .s or .S; or use -x c");
        }
        ensure!(
            chosen.is_none() || sources.len() == 1,
            "-o names one file, but -c makes one for each of {} sources; compile them separately",
            sources.len()
        );
        in_parallel(&sources, |_, source| {
            let object = chosen.cloned().unwrap_or_else(|| source.object_name());
            output::make(&object, &self.invocation, || self.compile(source, &object))
        })?;
        Ok(())
    }

    fn make_program(&self) -> Result<()> {
        let enclave = self.invocation.enclave.as_deref();
        let usual = enclave.map_or("a.out".into(), |name| format!("{name}.o"));
        let program = self
            .invocation
            .output
            .as_deref()
            .unwrap_or(Path::new(&usual));
        output::make(program, &self.invocation, || {
            let inputs = in_parallel(&self.invocation.inputs, |index, input| {
                let Input::Source(source) = input else {
                    return Ok(input.clone());
                };
                // The linker's messages name this file.
                let name = format!("{index}-{}", source.object_name().display());
                let object = self.scratch.path().join(name);
                self.compile(source, &object)?;
                Ok(Input::File(object))
            })?;
            match enclave {
                Some(name) => self.gather(name, &inputs, program),
                None => self.link(&inputs, program),
            }
        })
    }

    /// Puts `contents` in a file that lasts as long as the build.
    fn scratch_file(&self, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        std::fs::write(&path, contents)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }
}

/// Runs every job even if one fails, so that one build shows all errors.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    job: impl Fn(usize, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let numbered = items.par_iter().enumerate().with_max_len(1);
    let outcomes: Vec<_> = numbered.map(|(index, item)| job(index, item)).collect();
    outcomes.into_iter().collect()
}
