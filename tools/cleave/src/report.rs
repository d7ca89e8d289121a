//! What to audit in a program. The link stores it in an ELF note, which `strip` leaves alone.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, SectionFlags, SectionKind};
use serde::{Deserialize, Serialize};

use crate::elf;
use crate::plan::{Boundary, Crossing};
use crate::terminal::printable;

const NOTE_OWNER: &[u8; 8] = b"Cleave\0\0";
const NOTE_OWNER_LENGTH: u32 = 7;
/// Changes when `Report` does.
const NOTE_TYPE: u32 = 0x436c_0001;

#[derive(Deserialize, Serialize)]
pub struct Report {
    pub mode: String,
    pub enclaves: Vec<Enclave>,
}

#[derive(Deserialize, Serialize)]
pub struct Enclave {
    pub color: String,
    pub measurement: String,
    pub code_bytes: u64,
    pub heap_bytes: u64,
    pub stack_bytes: u64,
    pub links: Vec<String>,
    #[serde(flatten)]
    pub boundary: Boundary,
}

impl Report {
    /// An object that carries the report into a link.
    pub fn to_object(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_vec(self)?;
        let header = [NOTE_OWNER_LENGTH, u32::try_from(json.len())?, NOTE_TYPE];
        let header = header.map(u32::to_le_bytes);
        let mut note = [header.as_flattened(), NOTE_OWNER, &json].concat();
        note.resize(note.len().next_multiple_of(4), 0);

        let mut object = elf::new_object();
        let section = elf::add_section(&mut object, ".note.cleave", SectionKind::Note);
        object.section_mut(section).flags = SectionFlags::Elf {
            sh_type: object::elf::SHT_NOTE,
            sh_flags: object::elf::SHF_ALLOC,
        };
        object.set_section_data(section, note, 4);
        Ok(object.write()?)
    }

    fn read(program: &Path) -> Result<Self> {
        let name = program.display();
        let unreadable = || format!("cannot read {name}");
        let is_file = program.metadata().with_context(unreadable)?.is_file();
        ensure!(is_file, "{name} is not a file; name a program");
        let bytes = std::fs::read(program).with_context(unreadable)?;
        let json = find_note(&bytes).with_context(|| {
            format!("{name} has no report; name a program that `cleave cc` has linked")
        })?;
        serde_json::from_slice(json)
            .with_context(|| format!("the report in {name} is damaged; build the program again"))
    }

    fn lines(&self) -> Vec<String> {
        if self.enclaves.is_empty() {
            return vec!["This program has no enclaves: nothing in it is protected.".into()];
        }
        let mode = format!("Checked in {} mode.", self.mode);
        let enclaves = self.enclaves.iter().flat_map(Enclave::lines);
        [mode].into_iter().chain(enclaves).collect()
    }
}

impl Enclave {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            String::new(),
            format!("Enclave \"{}\"", self.color),
            format!("  measurement  {}", self.measurement),
            format!("  code         {} bytes", self.code_bytes),
            format!("  heap         {} bytes", self.heap_bytes),
            format!("  stack        {} bytes", self.stack_bytes),
        ];
        if !self.links.is_empty() {
            lines.push(format!("  links        {}", self.links.join(", ")));
        }

        let Boundary {
            entries,
            inputs,
            releases,
        } = &self.boundary;
        lines.push(format!(
            "  Entries, where the host can start it: {}",
            entries.len()
        ));
        for entry in entries {
            let times = if entry.once { "once" } else { "repeatedly" };
            lines.push(format!("    {}: {}, {times}", entry.place, entry.function));
            let openings = entry.opened_at.iter();
            lines.extend(openings.map(|place| format!("      {place}: opened here")));
        }

        lines.push(format!(
            "  Inputs, which the host chooses: {}",
            inputs.len()
        ));
        lines.extend(inputs.iter().map(describe));

        lines.push(format!(
            "  Releases, where secrets leave it: {}",
            releases.len()
        ));
        for release in releases {
            let mut line = describe(&release.crossing);
            if !release.to.is_empty() {
                line += &format!(", to {}", release.to.join(" and "));
            }
            if release.guards.is_empty() {
                line += ", unguarded";
            }
            lines.push(line);
            lines.extend(release.guards.iter().map(|guard| {
                let (place, side) = (&guard.place, &guard.decided_by);
                format!("      {place}: guard, decided by the {side}")
            }));
        }
        lines
    }
}

fn describe(crossing: &Crossing) -> String {
    let (place, kind, function) = (&crossing.place, &crossing.kind, &crossing.function);
    format!("    {place}: {kind} in {function}")
}

fn find_note(program: &[u8]) -> Option<&[u8]> {
    let header = FileHeader64::<LittleEndian>::parse(program).ok()?;
    let segments = header.program_headers(LittleEndian, program).ok()?;
    segments
        .iter()
        .filter_map(|segment| segment.notes(LittleEndian, program).ok()?)
        .flat_map(|notes| notes.map_while(Result::ok))
        .find(|note| note.name() == b"Cleave" && note.n_type(LittleEndian).0 == NOTE_TYPE)
        .map(|note| note.desc())
}

/// `cleave report`.
pub fn print(program: &Path, as_json: bool) -> Result<()> {
    let report = Report::read(program)?;
    let text = if as_json {
        serde_json::to_string_pretty(&report)?
    } else {
        let lines: Vec<_> = report.lines().iter().map(|line| printable(line)).collect();
        lines.join("\n")
    };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the report"),
    }
}
