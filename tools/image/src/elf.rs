//! Reads a linked image, and refuses what the loader and the runtime do not support.

use cleave_boundary::image::{MAX_SEGMENTS, Segment, Span};
use cleave_boundary::{PAGE, WORD};
use cleave_sgx::identity::CONFIG_POINTER;
use object::elf::{self, FileHeader64};
use object::read::elf::{ElfFile64, ProgramHeader, SectionHeader};
use object::{LittleEndian as Le, Object, ObjectSymbol, RelocationFlags};

use crate::{Error, Kind, Spec, cxx};

pub type File<'a> = ElfFile64<'a, Le>;

/// Where things are in a linked image.
pub struct Linked {
    pub entry: usize,
    pub fault_entry: usize,
    pub sgx_entry: usize,
    pub needs_credentials: bool,
    /// The address of the runtime's `Config`.
    pub config_at: usize,
    /// Its offset in the file.
    pub config: usize,
    pub segments: [Segment; MAX_SEGMENTS],
}

impl Linked {
    /// The end of the image in memory.
    pub fn end(&self) -> usize {
        self.last(|segment| segment.memory)
    }

    /// Cuts off all that is not loaded. It holds file names, which must not affect the measurement.
    pub fn strip(&self, image: &mut Vec<u8>) {
        image.truncate(self.last(|segment| segment.file));
        let (header, _) = object::from_bytes_mut::<FileHeader64<Le>>(image).expect("it was parsed");

        header.e_shnum = Default::default();
        header.e_shstrndx = Default::default();
        image[CONFIG_POINTER..][..8].copy_from_slice(&self.config_at.to_le_bytes());
    }

    fn last(&self, span: impl Fn(&Segment) -> Span) -> usize {
        self.segments
            .iter()
            .map(span)
            .map(|span| span.start + span.size)
            .fold(0, usize::max)
    }
}

pub fn has_store(image: &[u8]) -> Result<bool, Error> {
    Ok(File::parse(image)?
        .symbol_by_name("cleave_enclave_store")
        .is_some())
}

pub fn inspect(image: &[u8], spec: &Spec<'_>) -> Result<Linked, Error> {
    let file = File::parse(image)?;
    if let Some((what, remedy)) = unsupported_feature(&file, spec) {
        return Err(Error::Unsupported {
            color: spec.color.to_owned(),
            what,
            remedy,
        });
    }
    let segments = segments(&file)?;
    let symbol = |name| match file.symbol_by_name(name) {
        Some(symbol) => Ok(word(symbol.address())),
        None => Err(Error::Malformed(format!("it has no {name}"))),
    };
    let config_at = symbol("cleave_config")?;
    let config = segments
        .iter()
        .find_map(|segment| {
            let within = config_at.checked_sub(segment.memory.start)?;
            (within < segment.file.size).then_some(segment.file.start + within)
        })
        .ok_or_else(|| Error::Malformed("its settings are not in the file".to_owned()))?;
    let fault_entry = symbol("cleave_enclave_fault")?;
    Ok(Linked {
        entry: word(file.entry()),
        fault_entry,
        sgx_entry: symbol("cleave_sgx_entry")?,
        needs_credentials: symbol("cleave_enclave_credentials").is_ok(),
        config_at,
        config,
        segments,
    })
}

fn unsupported_feature(file: &File<'_>, spec: &Spec<'_>) -> Option<(&'static str, &'static str)> {
    let mut headers = file.elf_program_headers().iter();
    let is_writable_code = |header: &elf::ProgramHeader64<Le>| {
        let flags = header.p_flags(Le);
        flags.contains(elf::PF_W) && flags.contains(elf::PF_X)
    };
    let is_relative = |flags| {
        flags
            == RelocationFlags::Elf {
                r_type: elf::R_X86_64_RELATIVE,
            }
    };

    if headers.clone().any(is_writable_code) {
        Some(("writable code", "put code and data in different sections"))
    } else if !spec.has_threads && headers.any(|header| header.p_type(Le) == elf::PT_TLS) {
        Some(("a thread-local variable in assembly", "declare it in C"))
    } else if matches!(spec.kind, Kind::Sliced) && has_start_up_code(file) {
        Some((
            "a table of constructors or destructors",
            "call them from an entry instead",
        ))
    } else if file
        .dynamic_relocations()
        .into_iter()
        .flatten()
        .any(|it| !is_relative(it.1.flags()))
    {
        Some((
            "a function that is chosen at load time",
            "do not use ifunc or target_clones",
        ))
    } else {
        None
    }
}

fn has_start_up_code(file: &File<'_>) -> bool {
    let kinds = [
        elf::SHT_INIT_ARRAY,
        elf::SHT_PREINIT_ARRAY,
        elf::SHT_FINI_ARRAY,
    ];
    let tables = (file.elf_section_table().iter()).filter(|it| kinds.contains(&it.sh_type(Le)));
    let functions: usize = tables.map(|it| word(it.sh_size(Le)) / WORD).sum();
    let names = file.symbols().filter_map(|symbol| symbol.name().ok());
    functions > names.filter(|name| cxx::need_not_run(name)).count()
}

fn segments(file: &File<'_>) -> Result<[Segment; MAX_SEGMENTS], Error> {
    let mut segments = [Segment::default(); MAX_SEGMENTS];
    let mut free_from = 0;
    let loaded = file
        .elf_program_headers()
        .iter()
        .filter(|it| it.p_type(Le) == elf::PT_LOAD);
    for (index, header) in loaded.enumerate() {
        let span = |start, size| Span {
            start: word(start),
            size: word(size),
        };
        let memory = span(header.p_vaddr(Le), header.p_memsz(Le));
        if index == MAX_SEGMENTS || memory.start < free_from {
            return Err(Error::Malformed(
                "its segments are too many, or share a page".to_owned(),
            ));
        }
        free_from = (memory.start + memory.size).next_multiple_of(PAGE);
        let bit = |flag, bit| {
            if header.p_flags(Le).contains(flag) {
                bit
            } else {
                0
            }
        };
        segments[index] = Segment {
            file: span(header.p_offset(Le), header.p_filesz(Le)),
            memory,
            permissions: bit(elf::PF_R, 1) | bit(elf::PF_W, 2) | bit(elf::PF_X, 4),
        };
    }
    Ok(segments)
}

pub fn word(value: u64) -> usize {
    value.try_into().expect("Cleave runs on 64-bit machines")
}
