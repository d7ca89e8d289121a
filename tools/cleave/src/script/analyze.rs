//! `cleave analyze`.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use cleave_partition::Verdict;
use cleave_partition::plan::Side;
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::front::{self, Front};
use super::{Script, trace};
use crate::terminal::{self, printable};
use crate::toolchain;

#[derive(clap::Args)]
pub struct Options {
    /// Do not run the script; use its source, and the trace of earlier runs
    #[arg(long = "static")]
    is_static: bool,
    /// Print JSON, and send the script's own output to standard error
    #[arg(long)]
    json: bool,
    /// The script, and the arguments to run it with. It runs unpartitioned, so give it test secrets
    #[arg(required = true, trailing_var_arg = true, value_name = "SCRIPT")]
    command: Vec<OsString>,
}

const GROUPS: [(Side, &str, &str); 3] = [
    (Side::Enclave, "trusted", "Trusted: only in the enclave"),
    (Side::Both, "neutral", "Neutral: on both sides"),
    (Side::Host, "untrusted", "Untrusted: only on the host"),
];

pub fn run(options: &Options) -> Result<ExitCode> {
    let script = Script::new(Path::new(&options.command[0]))?;
    let front = if options.is_static {
        Front::start(&script)?
    } else {
        Front::start_during(&script, || watch_a_run(&script, options))?
    };
    let partition = front.partition()?;
    let text = if options.json {
        as_json(&front, &partition.verdicts)
    } else {
        as_text(&front, &partition.verdicts)
    };
    terminal::print(&text)?;
    front.show(&partition.suspects)?;
    front.show(&partition.findings)?;
    Ok(ExitCode::SUCCESS)
}

fn watch_a_run(script: &Script, options: &Options) -> Result<()> {
    let seen = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let mut command = front::command(script, "trace")?;
    command.arg(seen.path()).args(&options.command[1..]);
    if options.json {
        command.stdout(std::io::stderr());
    }
    let status = toolchain::outlast(&mut command).context("cannot start the front end")?;
    if !status.success() {
        let text = format!("cleave: the run ended with {status}; what it has shown still counts\n");
        terminal::show(text.as_bytes());
    }
    trace::merge(&script.trace(), seen.path())
}

fn as_json(front: &Front<'_>, verdicts: &[Verdict]) -> String {
    let describe = |verdict: &Verdict| {
        let group = GROUPS.iter().find(|it| it.0 == verdict.side);
        json!({
            "name": verdict.name,
            "file": front.program.files[verdict.line.file].path,
            "line": verdict.line.line,
            "class": group.map(|it| it.1),
            "reason": verdict.reason,
        })
    };
    format!("{:#}", json!(Vec::from_iter(verdicts.iter().map(describe))))
}

fn as_text(front: &Front<'_>, verdicts: &[Verdict]) -> String {
    let cells = |verdict: &Verdict| {
        let place = front.place(verdict.line);
        let name = verdict.name.as_deref().unwrap_or("(statement)");
        [
            name,
            &format!("{}:{}", place.file, place.line),
            &verdict.reason,
        ]
        .map(printable)
    };
    let rows: Vec<_> = verdicts.iter().map(|it| (it.side, cells(it))).collect();
    let widths = [0, 1].map(|column| {
        rows.iter()
            .map(|it| it.1[column].width())
            .max()
            .unwrap_or(0)
    });
    let mut lines = Vec::new();
    for (side, _, heading) in GROUPS {
        lines.push(format!("\n{heading}"));
        let count = lines.len();
        for (_, cells) in rows.iter().filter(|it| it.0 == side) {
            let padded =
                |it: usize| cells[it].clone() + &" ".repeat(widths[it] - cells[it].width());
            lines.push(format!("  {}  {}  {}", padded(0), padded(1), cells[2]));
        }
        lines.extend((lines.len() == count).then(|| "  (none)".into()));
    }
    lines.join("\n")
}
