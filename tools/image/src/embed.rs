//! Puts images into the host's executable.

use std::ffi::OsString;
use std::path::Path;

use cleave_boundary::image::{Bundle, Descriptor, Span};
use object::write::{Object, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
};

use crate::{Error, Image};

/// A relocatable object in which the host runtime finds the images, given in order of index.
pub fn embed(images: &[Image], lib_dir: &Path) -> Result<Vec<u8>, Error> {
    let loader = lib_dir.join("cleave-loader");
    let bundle = bundle(
        images,
        &std::fs::read(&loader).map_err(Error::file(&loader))?,
    );

    let mut object = object_with(".cleave.bundle", "cleave_bundle", &bundle);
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

/// An object that defines one constant.
pub fn object_with(section: &str, name: &str, bytes: &[u8]) -> Object<'static> {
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
    object.add_symbol_data(symbol, section, bytes, align_of::<Bundle>() as u64);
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

fn bundle(images: &[Image], loader: &[u8]) -> Vec<u8> {
    let (mut descriptors, mut parts) = (Vec::new(), Vec::new());
    let mut next = size_of::<Bundle>() + images.len() * size_of::<Descriptor>();
    for (index, image) in images.iter().enumerate() {
        let mut descriptor = image.descriptor;
        assert_eq!(
            descriptor.config.index, index,
            "images must be in order of index"
        );
        for segment in &mut descriptor.segments {
            segment.file.start += next;
        }
        next += image.elf.len();
        parts.push(image.elf.clone());
        if let Some(path) = &image.debug_file {
            let path = [path.as_os_str().as_encoded_bytes(), b"\0"].concat();
            descriptor.debug_file = Span {
                start: next,
                size: path.len(),
            };
            next += path.len();
            parts.push(path);
        }
        descriptors.push(descriptor);
    }
    let header = Bundle {
        enclaves: images.len(),
        loader: Span {
            start: next,
            size: loader.len(),
        },
    };

    [
        bytemuck::bytes_of(&header),
        bytemuck::cast_slice(&descriptors),
        &parts.concat(),
        loader,
    ]
    .concat()
}
