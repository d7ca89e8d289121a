//! `--guests`: enclaves that another language's front end has checked and compiled.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::parts::{Code, Part};
use crate::plan::{self, Plan};
use crate::report::{Report, sources};

/// docs/interfaces.md defines it.
#[derive(Deserialize)]
struct Guests {
    mode: String,
    enclaves: Vec<Guest>,
    #[serde(default)]
    warnings: Vec<plan::Diagnostic>,
}

#[derive(Deserialize)]
struct Guest {
    #[serde(flatten)]
    plan: plan::Enclave,
    object: PathBuf,
    link: Vec<String>,
}

/// Also notes in the report what the front end has said of them.
pub fn read(path: &Path, report: &mut Report) -> Result<Vec<Part>> {
    let name = path.display();
    let json = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let guests: Guests = serde_json::from_slice(&json)
        .with_context(|| format!("{name} is from another version of Cleave; run `make java`"))?;
    let is_whole = guests.mode == "whole";
    let split = |guest: Guest| {
        let code = Code::Guest {
            object: guest.object,
            rest: guest.link.into_iter().map(OsString::from).collect(),
            is_whole,
        };
        (guest.plan, code)
    };
    let (enclaves, codes): (_, Vec<_>) = guests.enclaves.into_iter().map(split).unzip();
    let mut plan = Plan {
        diagnostics: guests.warnings,
        enclaves,
    };
    report.mode = guests.mode;
    report.sources = sources::list(&mut plan);
    report.warnings = plan.diagnostics;
    let parts = plan.enclaves.into_iter().zip(codes);
    Ok(parts.map(|(plan, code)| Part { plan, code }).collect())
}
