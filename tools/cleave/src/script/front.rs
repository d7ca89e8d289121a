//! Talks to a language's front end, and shows what it and the analysis find wrong.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cleave_partition::plan::{Line, Plan};
use cleave_partition::program::Program;
use cleave_partition::{Finding, Partition};
use serde::Deserialize;

use super::{Script, trace};
use crate::plan::{Diagnostic, Place, Remark, Severity};
use crate::toolchain::AlreadyReported;
use crate::{diagnostics, terminal};

/// The analysis recurses as deeply as the source nests, which the parsers bound.
const STACK_BYTES: usize = 512 << 20;

#[derive(Deserialize)]
struct Description {
    program: Option<Program>,
    #[serde(default)]
    dependencies: Vec<PathBuf>,
    #[serde(default)]
    errors: Vec<Fault>,
}

#[derive(Deserialize)]
struct Fault {
    message: String,
    file: String,
    line: usize,
    #[serde(default)]
    column: usize,
    #[serde(default)]
    help: Option<String>,
}

/// A front end that has read a script, and waits to be told what to emit.
pub struct Front<'a> {
    script: &'a Script,
    process: Child,
    pub program: Program,
    pub dependencies: Vec<PathBuf>,
}

pub fn command(script: &Script, action: &str) -> Result<Command> {
    let mut command = Command::new(script.toolchain()?.join("front"));
    command.arg(action).arg(Path::new(".").join(&script.path));
    Ok(command)
}

impl<'a> Front<'a> {
    pub fn start(script: &'a Script) -> Result<Self> {
        Self::start_during(script, || Ok(()))
    }

    /// Does `meanwhile` while the front end reads the script.
    pub fn start_during(
        script: &'a Script,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let mut command = command(script, "build")?;
        // In a group of its own, it is spared the Ctrl-C that ends a traced server.
        command.process_group(0);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.context("cannot start the front end")?;
        let mut line = String::new();
        let mut output = BufReader::new(process.stdout.take().context("it has no output")?);
        let read = std::thread::scope(|scope| {
            let reading = scope.spawn(|| output.read_line(&mut line));
            meanwhile().map(|()| reading.join())
        });
        read?.ok().context("cannot hear the front end")??;
        if line.is_empty() {
            bail!("the front end failed ({})", process.wait()?);
        }
        let description: Description = serde_json::from_str(&line)
            .context("the front end is from another version of Cleave; build it again")?;
        let faults = description.errors.into_iter().map(|fault| Diagnostic {
            severity: Severity::Error,
            remark: Remark {
                message: fault.message,
                place: shown(script, &fault.file, fault.line, fault.column),
            },
            notes: Vec::new(),
            help: fault.help.unwrap_or_default(),
        });
        show(&faults.collect::<Vec<_>>())?;
        Ok(Self {
            script,
            process,
            program: description
                .program
                .context("the front end gave no program")?,
            dependencies: description.dependencies,
        })
    }

    pub fn partition(&self) -> Result<Partition> {
        let trace = trace::read(&self.script.trace())?;
        std::thread::scope(|scope| {
            let work = || cleave_partition::partition(&self.program, &trace);
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let outcome = thread.spawn_scoped(scope, work)?.join();
            outcome.ok().context("the analysis failed")?.context(
                "the script's own modules are too tangled to analyse; install the largest as a package, whose code is not read")
        })
    }

    /// From the current folder, as the user's editor needs it.
    pub fn place(&self, line: Line) -> Place {
        let file = &self.program.files[line.file].path;
        shown(self.script, file, line.line, line.column)
    }

    /// Fails if there is an error among them.
    pub fn show(&self, findings: &[Finding]) -> Result<()> {
        let place = |line| self.place(line);
        show(&Vec::from_iter(
            findings.iter().map(|it| diagnostic(it, place)),
        ))
    }

    pub fn emit(&mut self, plan: &Plan, folder: &Path, bundle: &Path) -> Result<()> {
        let request = serde_json::json!({"plan": plan, "folder": folder, "bundle": bundle});
        let mut input = self.process.stdin.take().context("it has no input")?;
        writeln!(input, "{request}").context("the front end has ended early")?;
        drop(input);
        let status = self.process.wait()?;
        ensure!(status.success(), "the front end failed ({status})");
        Ok(())
    }
}

impl Drop for Front<'_> {
    fn drop(&mut self) {
        // This closes its input first, which tells it to end.
        let _ = self.process.wait();
    }
}

fn shown(script: &Script, file: &str, line: usize, column: usize) -> Place {
    Place {
        file: script.folder().join(file).display().to_string(),
        directory: PathBuf::new(),
        line,
        column,
    }
}

pub fn diagnostic(finding: &Finding, place: impl Fn(Line) -> Place) -> Diagnostic {
    let remark = |(message, line): &(String, Line)| Remark {
        message: message.clone(),
        place: place(*line),
    };
    Diagnostic {
        severity: if finding.is_error {
            Severity::Error
        } else {
            Severity::Warning
        },
        remark: remark(&finding.remark),
        notes: finding.notes.iter().map(remark).collect(),
        help: finding.help.clone(),
    }
}

fn show(found: &[Diagnostic]) -> Result<()> {
    terminal::show(diagnostics::render(found, terminal::has_color()).as_bytes());
    let is_refused = found.iter().any(|it| it.severity == Severity::Error);
    ensure!(!is_refused, AlreadyReported);
    Ok(())
}
