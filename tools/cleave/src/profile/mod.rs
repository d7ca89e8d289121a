//! `cleave profile`: runs a program, and shows what its crossings cost.

mod names;
mod table;
mod trace;

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use cleave_profile::{Log, MAX_EVENTS};

use self::names::Names;
use crate::report::{Report, sources};
use crate::{terminal, toolchain};

#[derive(clap::Args)]
pub struct Options {
    /// Write the trace, which Perfetto opens, to this file
    #[arg(long, value_name = "FILE", default_value = "cleave-trace.json")]
    trace: PathBuf,
    /// Also write every row of the table to this file, as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Show this many rows
    #[arg(long, value_name = "COUNT", default_value_t = 20)]
    top: usize,
    /// Profile this program or shared library, which the command starts or loads
    #[arg(long, value_name = "FILE")]
    of: Option<PathBuf>,
    /// Look for the source in this folder; may be repeated
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    source: Vec<PathBuf>,
    /// A program built by `cleave cc`, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

/// Returns the program's own status.
pub fn run(options: &Options) -> Result<ExitCode> {
    let program = toolchain::find_program(&options.command[0])?;
    let subject = options.of.as_ref().unwrap_or(&program);
    let (report, name) = (Report::read(subject)?, subject.display());
    let first = (report.enclaves.first())
        .with_context(|| format!("{name} has no enclaves, so nothing crosses"))?;
    // Before the run, which may be long. They replace older files only once they are whole.
    let mut trace_file = beside(&options.trace)?;
    let json_file = options.json.as_deref().map(beside).transpose()?;

    let mut file = tempfile::NamedTempFile::with_prefix("cleave-profile-")
        .context("cannot make a temporary file; check TMPDIR")?;
    let mut log: Box<Log> = bytemuck::zeroed_box();
    hex::decode_to_slice(&first.measurement, &mut log.measurement)?;
    // Written in full, since the program would be killed if it found the disk full.
    (file.write_all(log.bytes_mut())).context("no room for the profile; check TMPDIR")?;

    let mut command = Command::new(&program);
    command
        .args(&options.command[1..])
        .env("CLEAVE_PROFILE", file.path());
    let start = Instant::now();
    let status = toolchain::outlast(&mut command)
        .with_context(|| format!("cannot run {}", program.display()))?;
    let elapsed = start.elapsed();
    File::open(file.path())?.read_exact(log.bytes_mut())?;
    ensure!(
        log.starts.load(Relaxed) > 0,
        "the command never started the enclaves of {name}, or hid CLEAVE_PROFILE from it"
    );

    let names = Names::new(&report);
    let rows = table::rows(&log, &names);
    trace::write(&log, &names, BufWriter::new(&mut trace_file))?;
    trace_file
        .persist(&options.trace)
        .context("cannot write the trace")?;
    if let (Some(file), Some(path)) = (json_file, &options.json) {
        serde_json::to_writer_pretty(&file, &rows)?;
        file.persist(path).context("cannot write the JSON")?;
    }

    let sources = sources::find(&report.sources, &options.source);
    let mut lines = table::lines(&rows, options.top, elapsed, &sources);
    let is_cut = log.event_count.load(Relaxed) > MAX_EVENTS as u64;
    lines.push(format!(
        "Perfetto opens {}{}.",
        options.trace.display(),
        if is_cut {
            format!(", which has the first {MAX_EVENTS} crossings")
        } else {
            String::new()
        }
    ));
    let lines: Vec<_> = lines
        .iter()
        .map(|line| terminal::printable(line) + "\n")
        .collect();
    terminal::show(lines.concat().as_bytes());
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    Ok(code
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}

fn beside(path: &Path) -> Result<tempfile::NamedTempFile> {
    let name = path.display();
    ensure!(
        !path.exists() || path.is_file(),
        "{name} is not a file; give another name"
    );
    let folder = path.parent().unwrap_or(path);
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    (builder.tempfile_in(folder)).with_context(|| format!("cannot write {name}"))
}
