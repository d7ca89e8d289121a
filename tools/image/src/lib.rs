//! Builds, checks, measures and embeds enclave images.
//!
//! An image is a static position-independent executable: the enclave's slice of the program, the
//! enclave runtime and musl. The same inputs give the same bytes.

mod elf;
mod embed;
mod error;
mod link;
mod measure;
mod reach;
mod scan;
mod system;

use std::ffi::OsString;
use std::path::Path;

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::{ColorName, Config, Descriptor, GUARD_GAP, Span};

pub use embed::{embed, host_link_args};
pub use error::Error;
pub use reach::Uses;
pub use system::{Permissions, SystemCall, groups, names_calls};

/// How much memory an enclave may use, in bytes. Both are rounded up to whole pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The heap, which is committed as it is used.
    pub heap: u64,
    /// The stack of each fiber.
    pub stack: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            heap: 256 << 20,
            stack: 8 << 20,
        }
    }
}

impl Limits {
    /// Refuses limits that no enclave can have.
    pub fn check(&self) -> Result<(), Error> {
        self.in_pages().map(drop)
    }

    fn in_pages(&self) -> Result<(usize, usize), Error> {
        let within = |name, bytes: u64, most_gib: usize| {
            usize::try_from(bytes)
                .ok()
                .filter(|bytes| (128 << 10..=most_gib << 30).contains(bytes))
                .map(|bytes| bytes.next_multiple_of(PAGE))
                .ok_or(Error::Limit {
                    name,
                    bytes,
                    most_gib,
                })
        };
        Ok((
            within("heap", self.heap, 1024)?,
            within("stack", self.stack, 1)?,
        ))
    }
}

/// What an image is built for.
#[derive(Clone, Copy, Debug)]
pub struct Spec<'a> {
    /// The enclave's color.
    pub color: &'a str,
    /// Its position among the program's enclaves.
    pub index: u32,
    /// The positions of the enclaves that it has links with.
    pub links: &'a [u32],
    /// Its limits.
    pub limits: Limits,
    /// What it may have the host do.
    pub permissions: &'a Permissions,
    /// What it uses of libraries, beyond their pure functions.
    pub uses: &'a Uses,
    /// Whether it has thread-local state.
    pub has_threads: bool,
    /// If it is a whole program, the linker's arguments for the rest of that.
    pub whole: Option<&'a [OsString]>,
}

/// An image that has passed every check.
#[derive(Clone, Debug)]
pub struct Image {
    /// The enclave's color.
    pub color: String,
    /// The part of the ELF file that is loaded.
    pub elf: Vec<u8>,
    /// The whole file, with its symbols. It is embedded too, unless it is taken away.
    pub for_debuggers: Option<Vec<u8>>,
    /// Its SGX measurement, MRENCLAVE.
    pub measurement: [u8; 32],
    /// Bytes of code and initialised data.
    pub code_bytes: u64,
    /// Those that the host performs, and those that fail.
    pub calls: Vec<SystemCall>,
    /// With file offsets in `elf`.
    descriptor: Descriptor,
}

/// Builds the image for an enclave's object file, with the runtime and C library in `lib_dir`.
pub fn build(object: &Path, spec: &Spec<'_>, lib_dir: &Path) -> Result<Image, Error> {
    let (heap, stack) = spec.limits.in_pages()?;
    let mut elf = link::link(object, spec, lib_dir)?;
    let (system, calls) = system::check(&elf, spec)?;
    let linked = elf::inspect(&elf, spec)?;
    scan::refuse_forbidden_instructions(&elf, spec.color)?;

    let heap = Span {
        start: linked.end().next_multiple_of(PAGE) + GUARD_GAP,
        size: heap,
    };
    let config = Config {
        color: color_name(spec.color)?,
        index: position(spec.index)?,
        peers: peers(spec)?,
        heap,
        first_stack: Span {
            start: heap.start + heap.size + GUARD_GAP,
            size: stack,
        },
        system,
    };
    elf[linked.config..][..size_of::<Config>()].copy_from_slice(bytemuck::bytes_of(&config));
    let for_debuggers = Some(elf.clone());
    linked.strip(&mut elf);

    let elf::Linked {
        entry,
        thread_block,
        segments,
        ..
    } = linked;
    let descriptor = Descriptor {
        config,
        entry,
        thread_block,
        segments,
    };
    Ok(Image {
        color: spec.color.to_owned(),
        measurement: measure::measure(&descriptor, &elf),
        code_bytes: segments
            .iter()
            .map(|segment| segment.file.size as u64)
            .sum(),
        elf,
        for_debuggers,
        calls,
        descriptor,
    })
}

fn color_name(color: &str) -> Result<ColorName, Error> {
    let mut name = [0; size_of::<ColorName>()];
    if color.len() >= name.len() {
        return Err(Error::LongColor {
            color: color.to_owned(),
        });
    }
    name[..color.len()].copy_from_slice(color.as_bytes());
    Ok(name)
}

fn position(index: u32) -> Result<usize, Error> {
    Some(index as usize)
        .filter(|&index| index < MAX_ENCLAVES)
        .ok_or(Error::TooManyEnclaves)
}

fn peers<const WORDS: usize>(spec: &Spec<'_>) -> Result<[usize; WORDS], Error> {
    let mut bits = [0; WORDS];
    for &peer in spec.links.iter().filter(|&&peer| peer != spec.index) {
        let peer = position(peer)?;
        bits[peer / 64] |= 1 << (peer % 64);
    }
    Ok(bits)
}
