//! The link stores the report in an ELF note, which `strip` leaves alone.

use std::path::Path;

use anyhow::{Context, Result};
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use object::{LittleEndian, SectionFlags, SectionKind};

use super::Report;
use crate::{elf, program_file};

const NOTE_OWNER: &[u8; 8] = b"Cleave\0\0";
const NOTE_OWNER_LENGTH: u32 = 7;
/// Changes when `Report` does.
const NOTE_TYPE: u32 = 0x436c_0002;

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

    pub fn read(program: &Path) -> Result<Self> {
        let name = program.display();
        let bytes = program_file::read(program)?;
        let json = find_note(&bytes).with_context(|| {
            format!("{name} has no report; name a program that `cleave cc` has linked")
        })?;
        serde_json::from_slice(json)
            .with_context(|| format!("the report in {name} is damaged; build the program again"))
    }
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
