//! Puts images into the host's executable.

use std::ffi::OsString;
use std::path::Path;

use object::write::{Object, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use crate::{Bundle, Error, Image};

/// The executable that starts a program's enclaves.
pub fn loader(lib_dir: &Path) -> Result<Vec<u8>, Error> {
    let path = lib_dir.join("cleave-loader");
    std::fs::read(&path).map_err(Error::file(&path))
}

/// A relocatable object in which the host runtime finds the bundle of these images.
pub fn embed(bundle: &Bundle, images: &[Image]) -> Result<Vec<u8>, Error> {
    let mut object = object_with(Bundle::SECTION, "cleave_bundle", bundle.bytes());
    for image in images {
        if let Some(file) = &image.for_debuggers {
            // `strip` knows debug information by this prefix.
            let name = format!(".debug_cleave.{}", image.color);
            let section = object.add_section(Vec::new(), name.into_bytes(), SectionKind::Debug);
            object.append_section_data(section, file, 1);
        }
    }
    Ok(object.write()?)
}

/// An object file that defines one constant, for an image.
pub fn constant_object(name: &str, bytes: &[u8]) -> Result<Vec<u8>, Error> {
    Ok(object_with(&format!(".rodata.{name}"), name, bytes).write()?)
}

fn object_with(section: &str, name: &str, bytes: &[u8]) -> Object<'static> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    // Without this note, a linker may make the program's stack executable.
    object.add_section(Vec::new(), b".note.GNU-stack".to_vec(), SectionKind::Other);
    let section = object.add_section(Vec::new(), section.into(), SectionKind::ReadOnlyData);
    let symbol = object.add_symbol(Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    });
    object.add_symbol_data(symbol, section, bytes, align_of::<usize>() as u64);
    object
}

/// What the C compiler driver needs, after the program's own objects, to link the host runtime
/// into an executable or a shared library.
pub fn host_link_args(lib_dir: &Path) -> Vec<OsString> {
    // A shared library must stay mapped: the runtime's thread and handlers are in it.
    vec![
        "-Wl,-z,nodelete".into(),
        lib_dir.join("cleave-host.o").into(),
    ]
}
