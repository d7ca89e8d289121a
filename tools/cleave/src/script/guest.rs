//! Describes a script's enclave to the link, and so to `cleave report`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use cleave_partition::plan::{Line, Side};
use cleave_partition::program::Program;
use cleave_partition::{Crossing, Partition};
use serde_json::{Value, json};

use super::{Script, front};
use crate::plan::Place;

const BUNDLE_SYMBOL: &str = "cleave_script_bundle";

/// The runtime's events that only these functions need.
const OPTIONAL_EVENTS: [(&str, &str); 3] = [
    ("cleave.sealed", "seal"),
    ("cleave.sealed", "unseal"),
    ("cleave.provisioned", "provision"),
];

/// Writes the file for `--guests` beside `bundle`, and returns its path.
pub fn describe(
    script: &Script,
    program: &Program,
    partition: &Partition,
    bundle: &Path,
) -> Result<PathBuf> {
    let contents = std::fs::read(bundle)?;
    let sized = [&(contents.len() as u64).to_le_bytes()[..], &contents].concat();
    let object = bundle.with_extension("o");
    std::fs::write(
        &object,
        cleave_image::constant_object(BUNDLE_SYMBOL, &sized)?,
    )?;

    let directory = std::path::absolute(Path::new(".").join(script.folder()))?;
    let place = |line: Line| Place {
        file: program.files[line.file].path.clone(),
        directory: directory.clone(),
        line: line.line,
        column: line.column,
    };
    let at = |line: Line, mut fields: Value| {
        let Place {
            file, line, column, ..
        } = place(line);
        (fields["file"], fields["directory"]) = (json!(file), json!(directory));
        (fields["line"], fields["column"]) = (json!(line), json!(column));
        fields
    };
    let list = |crossings: &[Crossing], fields: Value| -> Vec<_> {
        let describe = |(crossing, number): (&Crossing, u32)| {
            let mut fields = fields.clone();
            fields["function"] = json!(crossing.function);
            (fields["id"], fields["site"]) = (json!(number), json!(number));
            at(crossing.line, fields)
        };
        crossings.iter().zip(1..).map(describe).collect()
    };
    let inside = partition.verdicts.iter().filter(|it| it.side != Side::Host);
    let spans = inside.map(|it| {
        at(
            it.line,
            json!({"last": it.last, "shared": it.side == Side::Both}),
        )
    });
    let warnings = partition.findings.iter().map(|finding| {
        let mut warning = json!(front::diagnostic(finding, place));
        warning["directory"] = json!(directory);
        warning
    });
    let is_unused = |(name, _): &(&str, _)| !partition.libraries.iter().any(|it| it == name);
    let left_out = (OPTIONAL_EVENTS.into_iter().filter(is_unused)).map(|(_, event)| {
        json!(format!(
            "--defsym=cleave_script_{event}=cleave_script_unused_event"
        ))
    });
    let boundary = &partition.boundary;
    let guests = json!({
        "mode": "script",
        "warnings": Vec::from_iter(warnings),
        "enclaves": [{
            "color": script.color(),
            "object": script.toolchain()?.join("enclave.o"),
            "link": Vec::from_iter(left_out.chain([json!(object)])),
            "has_threads": true,
            "entries": list(&boundary.entries, json!({"once": false, "opened_at": []})),
            "inputs": list(&boundary.inputs, json!({"kind": "value"})),
            "releases": list(&boundary.releases, json!({"kind": "value", "to": ["host"], "guards": []})),
            "spans": Vec::from_iter(spans),
        }],
    });
    let path = bundle.with_file_name("guests.json");
    std::fs::write(&path, guests.to_string())?;
    Ok(path)
}
