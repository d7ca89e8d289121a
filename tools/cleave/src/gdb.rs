//! `cleave gdb`: one debugger on a program and on each of its enclaves.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cleave_image::DEBUG_BASE;

use crate::report::Report;
use crate::toolchain;

#[derive(clap::Args)]
pub struct Options {
    /// Run this gdb command once the enclaves are attached; may be repeated
    #[arg(long = "ex", short = 'e', value_name = "COMMAND")]
    commands: Vec<OsString>,
    /// Exit after those commands
    #[arg(long)]
    batch: bool,
    /// A program linked with `cleave cc --debug`, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<()> {
    let program: PathBuf = toolchain::find_program(&options.command[0])?;
    let (report, name) = (Report::read(&program)?, program.display());
    ensure!(
        !report.enclaves.is_empty(),
        "{name} has no enclaves; use gdb itself"
    );
    let mut script = Vec::from(
        [
            // Continuing one process continues them all.
            "set schedule-multiple on",
            "set confirm off",
            "tbreak *cleave_enclaves_started",
            "run",
            "set $cleave_processes = (long *) $rdi",
        ]
        .map(String::from),
    );
    for (index, enclave) in report.enclaves.iter().enumerate() {
        let file = enclave.debug_file.as_ref().with_context(|| {
            format!("no debugger can enter the enclaves of {name}; link it with --debug")
        })?;
        ensure!(
            file.is_file(),
            "{} is missing; link {name} again",
            file.display()
        );
        let file = file.to_str().filter(|file| !file.contains('\n'));
        let file = file.context("gdb cannot be given this folder's name; build in another")?;
        script.extend([
            format!("set $cleave_process = $cleave_processes[{index}]"),
            "add-inferior".into(),
            format!("inferior {}", index + 2),
            format!("symbol-file -o {DEBUG_BASE:#x} {}", shlex::try_quote(file)?),
            "eval \"attach %ld\", $cleave_process".into(),
            "inferior 1".into(),
        ]);
    }
    script.extend(["break cleave_enclave_stopping", "set confirm on"].map(String::from));

    let mut gdb = Command::new("gdb");
    gdb.arg("--quiet").args(options.batch.then_some("--batch"));
    for command in script
        .iter()
        .map(OsString::from)
        .chain(options.commands.clone())
    {
        gdb.arg("-ex").arg(command);
    }
    let error = gdb
        .arg("--args")
        .arg(program)
        .args(&options.command[1..])
        .exec();
    Err(error).context("cannot run gdb; install it")
}
