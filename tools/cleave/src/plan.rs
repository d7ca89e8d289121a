//! `plan.json`, which cleave-split writes. docs/interfaces.md defines it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Plan {
    pub diagnostics: Vec<Diagnostic>,
    #[serde(default)]
    pub enclaves: Vec<Enclave>,
}

impl Plan {
    /// Each text that may name a symbol.
    pub fn names_mut(&mut self) -> Vec<&mut String> {
        let mut names = Vec::new();
        for diagnostic in &mut self.diagnostics {
            names.extend([&mut diagnostic.remark.message, &mut diagnostic.help]);
            names.extend(diagnostic.notes.iter_mut().map(|note| &mut note.message));
        }
        for Enclave { boundary, .. } in &mut self.enclaves {
            names.extend(boundary.entries.iter_mut().map(|it| &mut it.function));
            names.extend(boundary.inputs.iter_mut().map(|it| &mut it.function));
            for release in &mut boundary.releases {
                names.push(&mut release.crossing.function);
                names.extend(release.guards.iter_mut().map(|it| &mut it.function));
            }
        }
        names
    }

    pub fn places_mut(&mut self) -> Vec<&mut Place> {
        let mut places = Vec::new();
        for diagnostic in &mut self.diagnostics {
            places.push(&mut diagnostic.remark.place);
            places.extend(diagnostic.notes.iter_mut().map(|note| &mut note.place));
        }
        for Enclave { boundary, .. } in &mut self.enclaves {
            for entry in &mut boundary.entries {
                places.push(&mut entry.place);
                places.extend(&mut entry.opened_at);
            }
            places.extend(boundary.inputs.iter_mut().map(|input| &mut input.place));
            for release in &mut boundary.releases {
                places.push(&mut release.crossing.place);
                places.extend(release.guards.iter_mut().map(|guard| &mut guard.place));
            }
            places.extend(boundary.spans.iter_mut().map(|span| &mut span.place));
        }
        places
    }
}

#[derive(Clone, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Place {
    pub file: String,
    /// Kept out of programs, which must not depend on the folder that they were built in.
    #[serde(default, skip_serializing)]
    pub directory: PathBuf,
    /// 0 if no place is known.
    pub line: usize,
    /// In bytes, from 1. 0 if only the line is known.
    pub column: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => formatter.write_str("(no source line)"),
            line => write!(formatter, "{}:{line}:{}", self.file, self.column.max(1)),
        }
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Diagnostic {
    pub severity: Severity,
    #[serde(flatten)]
    pub remark: Remark,
    pub notes: Vec<Remark>,
    pub help: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Remark {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Enclave {
    pub color: String,
    pub links: Vec<usize>,
    #[serde(flatten)]
    pub boundary: Boundary,
    pub sources: Vec<Source>,
    pub uses: cleave_image::Uses,
    pub has_threads: bool,
}

/// A file, as it was when it was compiled.
#[derive(Deserialize)]
pub struct Source {
    pub file: String,
    pub directory: PathBuf,
    pub sha256: String,
}

/// What is in one enclave, and every way into and out of it.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Boundary {
    pub entries: Vec<Entry>,
    pub inputs: Vec<Crossing>,
    pub releases: Vec<Release>,
    pub spans: Vec<Span>,
}

/// The specialisations of a function repeat its crossings. People need each once, in order.
impl Boundary {
    pub fn distinct_inputs(&self) -> Vec<&Crossing> {
        let keyed = (self.inputs.iter()).map(|input| ((&input.place, &input.kind), input));
        BTreeMap::from_iter(keyed).into_values().collect()
    }

    pub fn distinct_releases(&self) -> Vec<&Release> {
        let keyed = self.releases.iter().map(|release| {
            let Crossing { place, kind, .. } = &release.crossing;
            ((place, kind, &release.to, &release.guards), release)
        });
        BTreeMap::from_iter(keyed).into_values().collect()
    }
}

/// Lines whose code or data is in an enclave.
#[derive(Deserialize, Serialize)]
pub struct Span {
    #[serde(flatten)]
    pub place: Place,
    pub last: usize,
    /// The host runs some of their code too.
    pub shared: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub function: String,
    pub id: u32,
    pub once: bool,
    #[serde(flatten)]
    pub place: Place,
    pub opened_at: Vec<Place>,
    /// The types that it can return or throw, in a language whose entries are methods.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub returns: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Crossing {
    pub function: String,
    pub kind: String,
    pub site: u32,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Deserialize, Serialize)]
pub struct Release {
    #[serde(flatten)]
    pub crossing: Crossing,
    pub to: Vec<String>,
    pub guards: Vec<Guard>,
}

#[derive(Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Guard {
    pub function: String,
    pub decided_by: String,
    #[serde(flatten)]
    pub place: Place,
}

impl Guard {
    /// Whether a hostile host cannot just take it the other way.
    pub fn is_enclaves(&self) -> bool {
        self.decided_by == "enclave"
    }
}
