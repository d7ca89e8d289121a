//! What `cleave cc -c` writes: an ELF object that holds bitcode and no machine code.
//!
//! Its symbol table is the bitcode's, so `ar`, `nm` and a linker treat it as any other object. The
//! definitions are placeholders that refer to `GUARD`, which only `cleave cc` supplies: any other
//! link fails, and names it.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use object::write::{Object, Relocation, SectionId, Symbol, SymbolSection};
use object::{RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope};

use super::{Codegen, LEVELS};
use crate::{elf, toolchain};

pub const GUARD: &str = "this_object_must_be_linked_by_cleave_cc";
pub const PLACEHOLDER_CODE: &str = ".cleave.text";
pub const PLACEHOLDER_DATA: &str = ".cleave.data";

/// A linker joins these sections end to end. Each is `MAGIC`, the level, 1 or 0 for debug info and
/// again for `--whole`, the length of the bitcode in 8 bytes, and the bitcode.
pub const UNITS: &str = ".cleave.units";
/// The last byte changes when old objects can no longer be linked.
const MAGIC: &[u8] = b"Cleave\0\x02";

/// The splitter replaces every call of these, so a shared library must not ask for them.
const MARKERS: [&[u8]; 3] = [
    b"cleave_classify_bytes",
    b"cleave_declassify_bytes",
    b"cleave_random",
];

/// One compiled source file.
pub struct Unit {
    pub codegen: Codegen,
    pub bitcode: Vec<u8>,
}

pub fn wrap(bitcode_file: &Path, codegen: Codegen) -> Result<Vec<u8>> {
    let bitcode = std::fs::read(bitcode_file)?;
    let settings = [
        codegen.level,
        codegen.debug_info.into(),
        codegen.whole.into(),
    ];
    let unit = [MAGIC, &settings, &bitcode.len().to_le_bytes(), &bitcode].concat();

    let mut object = elf::new_object();
    let units = elf::add_section(&mut object, UNITS, SectionKind::Other);
    object.set_section_data(units, unit, 1);
    let code = add_placeholders(&mut object, PLACEHOLDER_CODE, SectionKind::Text)?;
    let data = add_placeholders(&mut object, PLACEHOLDER_DATA, SectionKind::Data)?;

    let mut unshared = None;
    let mut nm = Command::new("llvm-nm-22");
    nm.args(["--extern-only", "--format=bsd", "--no-sort", "--quiet"]);
    let listing = toolchain::run_quietly(nm.arg(bitcode_file))?;
    // Each line is 16 columns of address, a letter for the kind, and the name.
    for line in listing.split(|&byte| byte == b'\n') {
        let Some([b' ', kind, b' ', name @ ..]) = line.get(16..) else {
            continue;
        };
        if name.starts_with(b"__cleave_") || MARKERS.contains(&name) {
            continue;
        }
        if b"WV".contains(kind) && name.starts_with(b"_Z") {
            let unshared = match &mut unshared {
                Some(known) => known,
                None => unshared.insert(copied_by_each_user(bitcode_file)?),
            };
            if unshared.contains(name) {
                continue;
            }
        }
        let section = match kind {
            b'U' | b'w' | b'v' => SymbolSection::Undefined,
            b'T' | b'W' => SymbolSection::Section(code),
            _ => SymbolSection::Section(data),
        };
        object.add_symbol(Symbol {
            // A common symbol yields to a definition, as a weak one does.
            weak: b"wvWVC".contains(kind),
            ..symbol(name, section, SymbolScope::Dynamic)
        });
    }
    Ok(object.write()?)
}

/// C++'s inline functions, implicit instantiations, and the tables of classes that have no home.
/// Native code that uses one has a copy. If they had placeholders it would be given ours, and they
/// would be entries. Inline variables are not among them, since all must share one.
fn copied_by_each_user(bitcode_file: &Path) -> Result<HashSet<Vec<u8>>> {
    let mut disassembler = Command::new("llvm-dis-22");
    // This leaves the bodies of functions unread.
    disassembler.args(["--materialize-metadata", "-o", "-"]);
    let text = toolchain::run_quietly(disassembler.arg(bitcode_file))?;
    let text = String::from_utf8_lossy(&text);
    let names = text.lines().filter_map(|line| match line.split_once('@')? {
        (start, rest) if start.starts_with("define linkonce_odr ") => rest.split('(').next(),
        ("", rest) if rest.starts_with("_ZT") => Some(rest.split_once(" = linkonce_odr ")?.0),
        _ => None,
    });
    Ok(names.map(|name| name.trim_matches('"').into()).collect())
}

/// The units in a linker's output section, in the order of the link.
pub fn units(section: &[u8]) -> Result<Vec<Unit>> {
    records(section, take_unit)
        .context("an object is damaged, or from another version of Cleave; compile it again")
}

/// All those that a linker has joined end to end, or nothing if one is damaged.
pub fn records<T>(mut section: &[u8], take: fn(&mut &[u8]) -> Option<T>) -> Option<Vec<T>> {
    let mut all = Vec::new();
    while !section.is_empty() {
        all.push(take(&mut section)?);
    }
    Some(all)
}

fn take_unit(section: &mut &[u8]) -> Option<Unit> {
    let (&[level, debug_info, whole], rest) = section.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (bitcode, rest) = rest.split_at_checked(usize::from_le_bytes(*length))?;
    LEVELS.get(usize::from(level))?;
    *section = rest;
    let (debug_info, whole) = (debug_info != 0, whole != 0);
    Some(Unit {
        codegen: Codegen {
            level,
            debug_info,
            whole,
        },
        bitcode: bitcode.to_vec(),
    })
}

fn add_placeholders(object: &mut Object, name: &str, kind: SectionKind) -> Result<SectionId> {
    // Hidden, so that even the link of a shared library cannot leave it undefined.
    let guard = object.symbol_id(GUARD.as_bytes()).unwrap_or_else(|| {
        let undefined = SymbolSection::Undefined;
        object.add_symbol(symbol(GUARD.as_bytes(), undefined, SymbolScope::Linkage))
    });
    let section = elf::add_section(object, name, kind);
    object.set_section_data(section, vec![0; 4], 1);
    let r_type = object::elf::R_X86_64_PC32;
    let reference = Relocation {
        offset: 0,
        symbol: guard,
        addend: 0,
        flags: RelocationFlags::Elf { r_type },
    };
    object.add_relocation(section, reference)?;
    Ok(section)
}

fn symbol(name: &[u8], section: SymbolSection, scope: SymbolScope) -> Symbol {
    Symbol {
        name: name.to_vec(),
        value: 0,
        size: 0,
        // No type, which a linker lets stand for any, a thread-local's included.
        kind: SymbolKind::Label,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}
