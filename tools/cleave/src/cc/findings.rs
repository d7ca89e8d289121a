//! `--sarif`: gathers what clang and the checker say, and writes it whether or not the build fails.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Result, ensure};

use super::arguments::{Sarif, Source, Stage};
use super::{Build, output};
use crate::plan::{Diagnostic, Place, Remark, Severity};
use crate::sarif::{self, Rule};
use crate::terminal;
use crate::toolchain::{self, AlreadyReported};

#[derive(Default)]
pub struct Findings(Mutex<Vec<(Rule, Diagnostic)>>);

impl Findings {
    pub fn add(&self, rule: Rule, found: Vec<Diagnostic>) {
        self.all()
            .extend(found.into_iter().map(|each| (rule, each)));
    }

    fn all(&self) -> MutexGuard<'_, Vec<(Rule, Diagnostic)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Build {
    pub(super) fn run_front_end(&self, clang: &mut Command) -> Result<()> {
        if self.invocation.sarif.is_none() {
            return toolchain::run(clang);
        }
        clang.args(["-fno-color-diagnostics", "-fdiagnostics-format=clang"]);
        clang.args(["-fshow-column", "-fmessage-length=0"]);
        let output = toolchain::capture(clang.stdin(Stdio::inherit()).stdout(Stdio::inherit()))?;
        terminal::show(&output.stderr);
        let found = parse(&String::from_utf8_lossy(&output.stderr));
        self.findings.add(Rule::Source, found);
        ensure!(output.status.success(), AlreadyReported);
        Ok(())
    }

    pub(super) fn write_sarif(&self, outcome: &Result<()>) -> Result<()> {
        let Some(path) = self.sarif_path() else {
            return Ok(());
        };
        let mut findings = self.findings.all();
        findings.sort_by(|(_, one), (_, other)| one.remark.place.cmp(&other.remark.place));
        let is_refused = findings
            .iter()
            .any(|(_, found)| found.severity == Severity::Error);
        // A refusal is a result. Any other failure means that there may be results to miss.
        let failure = outcome.as_ref().err().filter(|_| !is_refused).map(|error| {
            if error.is::<AlreadyReported>() {
                "the build failed; see its output".to_owned()
            } else {
                format!("{error:#}")
            }
        });
        let log = sarif::of_build(&findings, failure.as_deref());
        output::write(&path, format!("{log:#}\n").as_bytes())
    }

    fn sarif_path(&self) -> Option<PathBuf> {
        let invocation = &self.invocation;
        if let Sarif::At(path) = invocation.sarif.as_ref()? {
            return Some(path.clone());
        }
        let output = invocation
            .output
            .clone()
            .or_else(|| match invocation.stage {
                Stage::Link => Some("a.out".into()),
                Stage::Preprocess => None,
                _ => invocation.sources().next().map(Source::object_name),
            })?;
        // Nothing belongs beside /dev/null, or beside the standard output.
        if output.as_os_str() == "-" || output.exists() && !output.is_file() {
            return None;
        }
        let mut name = output.into_os_string();
        name.push(".sarif");
        Some(name.into())
    }
}

/// Reads clang's `FILE:LINE:COLUMN: KIND: MESSAGE` lines, as an editor would.
fn parse(text: &str) -> Vec<Diagnostic> {
    let mut found: Vec<Diagnostic> = Vec::new();
    for (kind, remark) in text.lines().filter_map(parse_line) {
        let severity = match (kind, found.last_mut()) {
            ("note", Some(last)) => {
                last.notes.push(remark);
                continue;
            }
            ("note" | "warning", _) => Severity::Warning,
            _ => Severity::Error,
        };
        found.push(Diagnostic {
            severity,
            remark,
            notes: Vec::new(),
            help: String::new(),
        });
    }
    found
}

fn parse_line(line: &str) -> Option<(&'static str, Remark)> {
    let after_number = line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
    if after_number.starts_with('|') {
        return None;
    }
    let split = |kind| Some((line.split_once(&format!(": {kind}: "))?, kind));
    let splits = ["error", "fatal error", "warning", "note"]
        .into_iter()
        .filter_map(split);
    let ((origin, message), kind) = splits.min_by_key(|((origin, _), _)| origin.len())?;
    let mut fields = origin.rsplitn(3, ':');
    let (column, line) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    let place = Place {
        file: fields.next()?.to_owned(),
        line,
        column,
        ..Place::default()
    };
    Some((
        kind,
        Remark {
            message: message.to_owned(),
            place,
        },
    ))
}
