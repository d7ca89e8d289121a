//! Findings for code scanners, in SARIF 2.1.0.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use crate::plan::{Diagnostic, Place, Remark, Severity};
use crate::report::Report;
use crate::report::sources::{Sources, Text};
use crate::source_text;

const ESCAPED_IN_PATHS: &AsciiSet =
    &(NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-')).remove(b'_');

#[derive(Clone, Copy)]
pub enum Rule {
    Colors,
    Source,
    Entry,
    Release,
}

/// In the order of `Rule`.
const RULES: [(&str, &str); 4] = [
    (
        "colors",
        "The program must keep each secret in its enclave.",
    ),
    (
        "source",
        "Each file must be valid C, with its colors in valid places.",
    ),
    ("entry", "The host can start an enclave here."),
    ("release", "A secret leaves its enclave here."),
];

/// What a run of `cleave cc` found, and why it failed, if it did.
pub fn of_build(findings: &[(Rule, Diagnostic)], failure: Option<&str>) -> Value {
    // A build can run in any folder of a project, so only whole paths mean the same to a scanner.
    let mut findings = findings.to_vec();
    let mut sources = Sources::default();
    for (_, diagnostic) in &mut findings {
        let remarks = std::iter::once(&mut diagnostic.remark).chain(&mut diagnostic.notes);
        for Remark { place, .. } in remarks {
            let Ok(path) = place.directory.join(&place.file).canonicalize() else {
                continue;
            };
            place.file = path.display().to_string();
            let read = || match source_text::read(&path).as_deref().map(source_text::lines) {
                Some(lines) => Text::Found { path, lines },
                None => Text::Missing,
            };
            sources.0.entry(place.file.clone()).or_insert_with(read);
        }
    }
    let results = findings
        .iter()
        .map(|(rule, found)| of_diagnostic(*rule, found, &sources));
    log(results.collect(), failure)
}

pub fn of_report(report: &Report, sources: &Sources) -> Value {
    let warnings = report.warnings.iter();
    let mut results: Vec<_> = warnings
        .map(|w| of_diagnostic(Rule::Colors, w, sources))
        .collect();
    let remark = |place: &Place, message: String| Remark {
        message,
        place: place.clone(),
    };
    for enclave in &report.enclaves {
        let color = &enclave.color;
        for entry in &enclave.boundary.entries {
            let (function, times) = (
                &entry.function,
                if entry.once { "once" } else { "repeatedly" },
            );
            let message = format!("the host can start enclave '{color}' at '{function}', {times}");
            let openings = entry.opened_at.iter();
            let steps: Vec<_> = openings
                .map(|at| remark(at, "opened here".into()))
                .collect();
            let found = remark(&entry.place, message);
            results.push(result(Rule::Entry, "note", &found, &steps, sources));
        }
        for release in enclave.boundary.distinct_releases() {
            let (crossing, to) = (&release.crossing, release.to.join(" and "));
            let (kind, function) = (&crossing.kind, &crossing.function);
            let message = format!("enclave '{color}' releases to {to}: {kind} in '{function}'");
            let steps: Vec<_> = (release.guards.iter())
                .map(|guard| {
                    remark(
                        &guard.place,
                        format!("guard, decided by the {}", guard.decided_by),
                    )
                })
                .collect();
            let found = remark(&crossing.place, message);
            results.push(result(Rule::Release, "note", &found, &steps, sources));
        }
    }
    log(results, None)
}

fn log(results: Vec<Value>, failure: Option<&str>) -> Value {
    let rules = RULES.map(|(id, text)| json!({"id": id, "shortDescription": {"text": text}}));
    let notify = |text| json!({"level": "error", "message": message(text)});
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Cleave", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": failure.is_none(),
                "toolExecutionNotifications": Vec::from_iter(failure.map(notify)),
            }],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}

fn of_diagnostic(rule: Rule, diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let level = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    let mut result = result(rule, level, &diagnostic.remark, &diagnostic.notes, sources);
    if !diagnostic.help.is_empty() {
        let text = format!("{}\nhelp: {}", diagnostic.remark.message, diagnostic.help);
        result["message"] = message(&text);
    }
    result
}

/// `steps` lead up to `found`.
fn result(rule: Rule, level: &str, found: &Remark, steps: &[Remark], sources: &Sources) -> Value {
    let mut result = json!({
        "ruleId": RULES[rule as usize].0,
        "ruleIndex": rule as usize,
        "level": level,
        "message": message(&found.message),
    });
    if let Some(physical) = physical_location(&found.place, sources) {
        result["locations"] = json!([{"physicalLocation": physical}]);
    }
    if !steps.is_empty() {
        let step = |remark: &Remark| {
            let mut location = json!({"message": message(&remark.message)});
            if let Some(physical) = physical_location(&remark.place, sources) {
                location["physicalLocation"] = physical;
            }
            json!({"location": location})
        };
        let locations: Vec<_> = steps.iter().chain([found]).map(step).collect();
        result["codeFlows"] = json!([{"threadFlows": [{"locations": locations}]}]);
    }
    result
}

/// In a message, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace("](", "\\](")})
}

fn physical_location(place: &Place, sources: &Sources) -> Option<Value> {
    if place.line == 0 {
        return None;
    }
    let path = match sources.0.get(&place.file) {
        Some(Text::Found { path, .. }) => path.strip_prefix(".").unwrap_or(path),
        _ => Path::new(&place.file),
    };
    let scheme = if path.is_absolute() { "file://" } else { "" };
    let path = percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATHS);
    let mut region = json!({"startLine": place.line});
    // Our columns count bytes, so they cannot be converted without the line.
    if let Some(line) = sources.line(place) {
        region["startColumn"] = json!(source_text::split(line, place.column).0.len() + 1);
    }
    Some(json!({"artifactLocation": {"uri": format!("{scheme}{path}")}, "region": region}))
}
