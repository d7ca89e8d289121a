//! What the objects that `cleave` writes have in common.

use object::write::{Object, SectionId};
use object::{Architecture, BinaryFormat, Endianness, SectionKind};

/// A relocatable object that asks for no executable stack.
pub fn new_object() -> Object<'static> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    add_section(&mut object, ".note.GNU-stack", SectionKind::Other);
    object
}

pub fn add_section(object: &mut Object, name: &str, kind: SectionKind) -> SectionId {
    object.add_section(Vec::new(), name.into(), kind)
}
