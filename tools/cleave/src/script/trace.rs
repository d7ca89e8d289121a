//! The file of what real runs have shown: a line that names the format, and then one for each
//! observation.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use cleave_partition::program::Observation;

use crate::source_text;

const HEADER: &str = r#"{"cleave-trace": 1}"#;
const MAX_BYTES: u64 = 64 << 20;

fn lines(path: &Path) -> Result<Vec<String>> {
    if path
        .metadata()
        .is_err_and(|it| it.kind() == ErrorKind::NotFound)
    {
        return Ok(Vec::new());
    }
    let name = path.display();
    let bytes = source_text::read_at_most(path, MAX_BYTES);
    let text = (bytes.and_then(|it| source_text::decode(&it)))
        .with_context(|| format!("cannot read {name}"))?;
    let mut lines = text.lines().map(|it| it.trim().to_owned());
    ensure!(
        lines.next().as_deref() == Some(HEADER),
        "{name} is not a trace in format 1; delete it, and run `cleave analyze` again"
    );
    Ok(lines.collect())
}

pub fn read(path: &Path) -> Result<Vec<Observation>> {
    let parse = |(line, number): (String, usize)| {
        let place = || {
            format!(
                "{}:{number}: this is not an observation; delete the line",
                path.display()
            )
        };
        serde_json::from_str(&line).with_context(place)
    };
    let numbered = lines(path)?.into_iter().zip(2..);
    numbered
        .filter(|(line, _)| !line.is_empty())
        .map(parse)
        .collect()
}

/// Adds what a run has written to `seen`. Its last line is dropped if a signal has cut it.
pub fn merge(path: &Path, seen: &Path) -> Result<()> {
    let new = std::fs::read_to_string(seen).context("cannot read what the run has shown")?;
    let new = new
        .lines()
        .filter(|it| serde_json::from_str::<Observation>(it).is_ok());
    let mut all = BTreeSet::from_iter(lines(path)?);
    all.extend(new.map(str::to_owned));
    let lines = [HEADER].into_iter().chain(all.iter().map(String::as_str));
    let text: String = lines
        .filter(|it| !it.is_empty())
        .flat_map(|it| [it, "\n"])
        .collect();
    std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
}
