//! `plan.json`, which cleave-split writes. docs/interfaces.md defines it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Plan {
    pub diagnostics: Vec<Diagnostic>,
    #[serde(default)]
    pub enclaves: Vec<Enclave>,
}

#[derive(Deserialize, Serialize)]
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

#[derive(Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    #[serde(flatten)]
    pub remark: Remark,
    pub notes: Vec<Remark>,
    pub help: String,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Deserialize)]
pub struct Remark {
    pub message: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Deserialize)]
pub struct Enclave {
    pub color: String,
    pub links: Vec<u32>,
    #[serde(flatten)]
    pub boundary: Boundary,
}

/// Every way into and out of one enclave.
#[derive(Deserialize, Serialize)]
pub struct Boundary {
    pub entries: Vec<Entry>,
    pub inputs: Vec<Crossing>,
    pub releases: Vec<Release>,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub function: String,
    pub id: u32,
    pub once: bool,
    #[serde(flatten)]
    pub place: Place,
    pub opened_at: Vec<Place>,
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

#[derive(Deserialize, Serialize)]
pub struct Guard {
    pub decided_by: String,
    #[serde(flatten)]
    pub place: Place,
}
