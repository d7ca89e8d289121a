//! Builds each function of a manifest into a program that has one enclave.

mod cache;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Error, Result, anyhow, ensure};
use cleave_cloud_wire::charter::{Charter, KeyHash};
use rayon::prelude::*;
use tempfile::TempDir;

use super::manifest::{Code, Function, Manifest};
use crate::cargo::{self, text_of};
use crate::cc;
use crate::identity::{keys, make_folder};
use crate::settings::Settings;
use crate::toolchain::AlreadyReported;

const INIT: &str = "cleave_function_init";
const HOOKS: [&str; 3] = [INIT, "cleave_function_start", "cleave_function_stop"];

#[derive(clap::Args, Default)]
#[group(id = "build")]
pub struct Options {
    /// Sign the functions as a release, with this key [default: your development key]
    #[arg(long, value_name = "FILE", requires = "security_version")]
    pub key: Option<PathBuf>,
    /// The version of a release, from 1
    #[arg(long, value_name = "NUMBER", requires = "key")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub security_version: Option<u16>,
    /// Let debuggers into the enclaves, which then keep no secrets
    #[arg(long, conflicts_with = "key")]
    pub debug: bool,
    /// Harden the enclaves against load value injection, which slows them
    #[arg(long)]
    pub lvi: bool,
}

/// The program file of each function, in the manifest's order.
pub fn build(manifest: &Manifest, owner: KeyHash, options: &Options) -> Result<Vec<Vec<u8>>> {
    let build_one = |function| {
        let scratch = TempDir::with_prefix("cleave-");
        let job = Job {
            manifest,
            function,
            owner,
            options,
            scratch: scratch.context("cannot make a temporary folder; check TMPDIR")?,
        };
        job.run().map_err(|error| job.explain(&error))
    };
    let functions = manifest.functions.par_iter().with_max_len(1);
    functions.map(build_one).collect()
}

struct Job<'a> {
    manifest: &'a Manifest,
    function: &'a Function,
    owner: KeyHash,
    options: &'a Options,
    scratch: TempDir,
}

impl Job<'_> {
    fn run(&self) -> Result<Vec<u8>> {
        let path = self.gather()?;
        let object = std::fs::read(&path).context("`cleave cc` wrote no object")?;
        ensure!(
            cc::enclave_defines(&object, INIT)?,
            "it does not define `void {INIT}(void)`, which names its handlers; see \
             <cleave/function.h>"
        );
        let folder = keys::data_folder()?.join("built");
        make_folder(&folder)?;
        let kept = folder.join(self.full_name());
        if self.options.debug {
            // The program remembers where its symbols are, which is beside it.
            return self.link(&path, &kept);
        }
        let inputs = cache::Inputs {
            object: &object,
            options: &self.link_options()?,
            settings: &self.settings(),
            key: self.options.key.as_deref(),
        };
        let entry = cache::Entry::new(kept.with_added_extension("last"), &inputs)?;
        if let Some(program) = entry.read() {
            return Ok(program);
        }
        let program = self.link(&path, &self.file(&self.function.name)?)?;
        entry.write(&program)?;
        Ok(program)
    }

    fn link(&self, object: &Path, program: &Path) -> Result<Vec<u8>> {
        let mut arguments = self.link_options()?;
        arguments.extend([text_of(object)?, "-o".into(), text_of(program)?]);
        cc::link_function(arguments, self.settings())?;
        std::fs::read(program).context("the linker wrote no program")
    }

    /// Compiles all that goes into the enclave, and makes one object of it.
    fn gather(&self) -> Result<PathBuf> {
        let charter = self.manifest.charter(self.function, self.owner);
        let worker = worker(&charter, self.function.is_stateful);
        std::fs::write(self.file("worker.c")?, worker).context("cannot write a temporary file")?;
        // By itself, since the user's options may be for another language.
        let arguments = ["-c", "-fdebug-compilation-dir=.", "worker.c"];
        run(compiler(self.scratch.path())?.args(arguments))?;

        let object = self.file("enclave.o")?;
        let mut cc = compiler(self.manifest.folder())?;
        cc.arg(format!("--enclave={}", self.function.name));
        // Nothing has referred to the hooks yet when an archive that has them is searched.
        cc.args(HOOKS.map(|hook| format!("-Wl,--undefined={hook}")));
        match &self.function.code {
            Code::Sources(sources) => cc.args(sources.iter().map(|it| as_operand(it))),
            Code::Crate(folder) => {
                let folder = std::path::absolute(self.manifest.folder().join(folder))?;
                cc.args(cargo::function::objects(&folder, &self.file("")?)?)
            }
        };
        cc.arg(self.file("worker.o")?).arg("-o").arg(&object);
        run(cc.arg("-O2").args(&self.function.options))?;
        Ok(object)
    }

    fn link_options(&self) -> Result<Vec<String>> {
        let options = self.options;
        let mut all = Vec::new();
        let choice_of_gcc = (self.function.options.iter()).filter(|it| chooses_gcc(it));
        all.extend(choice_of_gcc.cloned());
        // A static host starts sooner, but could not safely look up a witness's name.
        if self.function.enclave.store.witness.is_none() {
            all.extend(["-static-pie".into(), "-Wl,--gc-sections".into()]);
        }
        all.extend(options.debug.then(|| "--debug".into()));
        all.extend(options.lvi.then(|| "--lvi".into()));
        if let Some(key) = &options.key {
            all.push(format!("--key={}", text_of(key)?));
        }
        if let Some(version) = options.security_version {
            all.extend(["--release".into(), format!("--security-version={version}")]);
        }
        Ok(all)
    }

    fn settings(&self) -> Settings {
        let mut settings = self.function.enclave.clone();
        let file = || format!("{}.store", self.full_name());
        settings.store.file = self.function.is_stateful.then(file);
        settings
    }

    /// No part has a dot. A debug build has other keys, and so needs a store of its own.
    fn full_name(&self) -> String {
        format!(
            "{}.{}.{}{}",
            hex::encode(&self.owner[..8]),
            self.manifest.name,
            self.function.name,
            if self.options.debug { ".debug" } else { "" }
        )
    }

    fn file(&self, name: &str) -> Result<PathBuf> {
        Ok(std::path::absolute(self.scratch.path().join(name))?)
    }

    /// Puts the advice of a link, which is for cleave.toml, in the manifest's terms.
    fn explain(&self, error: &Error) -> Error {
        let (name, path) = (&self.function.name, self.manifest.path.display());
        if error.is::<AlreadyReported>() {
            return anyhow!("cannot build function \"{name}\"; see the errors above");
        }
        let table = format!("under [function.{name}] in {path}");
        let text = format!("{error:#}")
            .replace(&format!("under [enclave.{name}] in cleave.toml"), &table)
            .replace(
                "remove `place = \"none\"` from cleave.toml",
                &format!("put `state = true` {table}"),
            )
            .replace("in cleave.toml, write", &format!("{table}, write"));
        anyhow!("cannot build function \"{name}\": {text}")
    }
}

/// The enclave's entry, in C. The code of a part that it does not name is left out of the image.
fn worker(charter: &Charter, is_stateful: bool) -> String {
    let bytes = cleave_cloud_wire::encode(charter);
    let bytes: String = bytes.iter().map(|byte| format!("{byte},")).collect();
    let part = |is_wanted, symbol| if is_wanted { symbol } else { "NULL" };
    let http = part(charter.http.is_some(), "cleave_function_http");
    let state = part(is_stateful, "cleave_function_state");
    format!(
        "#include <cleave/function.h>

void cleave_function_run(const void *charter, size_t size, void (*init)(void), void (*start)(void),
                         void (*stop)(void), const void *http, const void *state);
extern const char cleave_function_http[], cleave_function_state[];

__attribute__((weak)) void cleave_function_start(void) {{}}
__attribute__((weak)) void cleave_function_stop(void) {{}}

void cleave_worker(void) {{
  static const unsigned char charter[] = {{{bytes}}};
  cleave_function_run(charter, sizeof charter, cleave_function_init, cleave_function_start,
                      cleave_function_stop, {http}, {state});
}}
"
    )
}

/// `cleave cc` as a process, so that it can have a current folder of its own.
fn compiler(folder: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("cc").current_dir(folder).stdin(Stdio::null());
    Ok(command)
}

fn run(compiler: &mut Command) -> Result<()> {
    let status = compiler.status().context("cannot run `cleave cc`")?;
    ensure!(status.code() != Some(1), AlreadyReported);
    ensure!(status.success(), "`cleave cc` failed ({status})");
    Ok(())
}

/// The link needs such an option too, to take the C++ library whose headers were read.
fn chooses_gcc(option: &str) -> bool {
    option.starts_with("--gcc-")
}

/// Keeps a file's name from being taken for an option or a response file.
fn as_operand(path: &str) -> String {
    let prefix = if path.starts_with(['-', '@']) {
        "./"
    } else {
        ""
    };
    format!("{prefix}{path}")
}
