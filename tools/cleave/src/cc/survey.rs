//! Finds out what a link consists of, by letting the linker try it with placeholders for code.
//! So archives, `-l`, groups and linker scripts mean exactly what they mean to `cc`.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use object::elf::STV_DEFAULT;
use object::read::elf::{ElfFile64, ElfSymbol64};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionIndex, SymbolKind,
};

use super::Build;
use super::arguments::Input;
use super::by_hand::{self, ENCLAVES, Gathered};
use super::object_file::{self, GUARD, PLACEHOLDER_CODE, PLACEHOLDER_DATA, UNITS, Unit};
use crate::toolchain;

/// These would remove the symbols that the survey reads.
const STRIPPING: [&str; 3] = ["-s", "-strip-all", "--strip-all"];

const EXPORT_ALL: [&str; 3] = ["-E", "-export-dynamic", "--export-dynamic"];

pub struct Survey {
    pub units: Vec<Unit>,
    pub by_hand: Vec<Gathered>,
    /// The symbols of `units` that native code can reach.
    pub exports: BTreeSet<String>,
    /// Those that anyone may look up, unless they prove to be hidden or colored.
    pub offered: BTreeSet<String>,
    /// The symbols that native objects define. These override weak definitions in `units`.
    pub natives: BTreeSet<String>,
}

impl Build {
    pub(super) fn survey(&self, inputs: &[Input]) -> Result<Survey> {
        let path = tempfile::NamedTempFile::new_in(&self.scratch)?.into_temp_path();
        let mut linker = self.linker(&[], inputs.iter().filter(|i| !i.is_one_of(&STRIPPING)));
        linker.arg(format!("-Wl,--defsym={GUARD}=__ehdr_start"));
        // What is missing now may be missing from the real link too, which will say so.
        linker.arg("-Wl,--unresolved-symbols=ignore-all,--no-fatal-warnings");
        linker.arg("-Wl,--emit-relocs,--no-gc-sections,--icf=none,--strip-debug");
        toolchain::run_quietly(linker.arg("-o").arg(&path))?;

        let bytes = std::fs::read(&path).context("the linker wrote no program")?;
        let program = ElfFile64::parse(&*bytes).context("the linker must write x86-64 ELF")?;
        let contents = |name| {
            program
                .section_by_name(name)
                .map_or(Ok(&[][..]), |it| it.data())
        };
        // Otherwise the dynamic symbols are only those that shared libraries need.
        let offers_all = self.is_shared() || self.invocation.tells_linker(&EXPORT_ALL);
        let mut exports = placeholders_among(&program, relocated(&program))?;
        let mut offered = placeholders_among(&program, program.dynamic_symbols())?;
        if !offers_all {
            exports.append(&mut offered);
        }
        Ok(Survey {
            units: object_file::units(contents(UNITS)?)?,
            by_hand: by_hand::gathered(contents(ENCLAVES)?)?,
            exports,
            offered,
            natives: natives(&program)?,
        })
    }
}

fn placeholder_sections(program: &ElfFile64<LittleEndian>) -> Vec<SectionIndex> {
    [PLACEHOLDER_CODE, PLACEHOLDER_DATA]
        .into_iter()
        .filter_map(|name| Some(program.section_by_name(name)?.index()))
        .collect()
}

fn natives(program: &ElfFile64<LittleEndian>) -> Result<BTreeSet<String>> {
    let placeholders = placeholder_sections(program);
    let is_native = |section| !placeholders.contains(&section);
    // The linker makes hidden symbols local, but leaves them their visibility.
    let is_shared_between_files = |symbol: &ElfSymbol64<LittleEndian>| {
        symbol.is_global() || symbol.elf_symbol().st_visibility() != STV_DEFAULT
    };
    // C++ gives each user a copy of an inline function or a class's tables, and all are the same.
    let is_copy = |symbol: &ElfSymbol64<LittleEndian>| {
        let is_code = symbol.kind() == SymbolKind::Text;
        let prefix = if is_code { "_Z" } else { "_ZT" };
        symbol.is_weak() && symbol.name().is_ok_and(|name| name.starts_with(prefix))
    };
    program
        .symbols()
        .filter(|symbol| symbol.section_index().is_some_and(is_native))
        .filter(|symbol| is_shared_between_files(symbol) && !is_copy(symbol))
        .map(|symbol| Ok(symbol.name()?.to_owned()))
        .collect()
}

/// Placeholders refer to nothing of the program's, so each relocation is native code's.
fn relocated<'a>(
    program: &'a ElfFile64<LittleEndian>,
) -> impl Iterator<Item = ElfSymbol64<'a, 'a, LittleEndian>> {
    program
        .sections()
        .flat_map(|section| section.relocations())
        .filter_map(|(_, relocation)| match relocation.target() {
            RelocationTarget::Symbol(index) => program.symbol_by_index(index).ok(),
            _ => None,
        })
}

fn placeholders_among<'a>(
    program: &ElfFile64<LittleEndian>,
    symbols: impl Iterator<Item = ElfSymbol64<'a, 'a, LittleEndian>>,
) -> Result<BTreeSet<String>> {
    let placeholders = placeholder_sections(program);
    let mut names = BTreeSet::new();
    for symbol in symbols {
        let section = symbol.section_index();
        if section.is_some_and(|index| placeholders.contains(&index)) {
            names.insert(symbol.name()?.to_owned());
        }
    }
    // The C library's start-up code calls it, which the splitter knows to happen once.
    names.remove("main");
    Ok(names)
}
