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
use std::path::{Path, PathBuf};

use cleave_boundary::PAGE;
use cleave_boundary::channel::{MAX_ENCLAVES, MAX_EXECUTORS, MAX_PARTIES};
pub use cleave_boundary::image::DEBUG_BASE;
use cleave_boundary::image::{
    ColorName, Config, Descriptor, EXECUTOR_STATE, GUARD_GAP, PartyNames, Span,
};

pub use embed::{embed, host_link_args};
pub use error::Error;
pub use reach::Uses;
pub use system::{Permissions, SystemCall, groups, name_of_row, names_calls};

/// How much an enclave may use. Sizes are in bytes, and are rounded up to whole pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The heap, which is committed as it is used.
    pub heap: u64,
    /// The stack of each fiber.
    pub stack: u64,
    /// The most cores.
    pub executors: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            heap: 256 << 20,
            stack: 8 << 20,
            executors: 1,
        }
    }
}

impl Limits {
    /// Refuses limits that no enclave can have.
    pub fn check(&self) -> Result<(), Error> {
        self.in_pages().map(drop)
    }

    fn in_pages(&self) -> Result<(usize, usize), Error> {
        if !(1..=MAX_EXECUTORS).contains(&self.executors) {
            return Err(Error::Executors);
        }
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
    pub index: usize,
    /// The positions of the enclaves that it has links with.
    pub links: &'a [usize],
    /// Its limits.
    pub limits: Limits,
    /// What it may have the host do.
    pub permissions: &'a Permissions,
    /// What it uses of libraries, beyond their pure functions.
    pub uses: &'a Uses,
    /// Whether it has thread-local state.
    pub has_threads: bool,
    /// Whether debuggers may look into it.
    pub is_debug: bool,
    /// Where its code comes from.
    pub kind: Kind<'a>,
}

/// Where an enclave's code comes from. `rest` is the linker's arguments for its native part.
#[derive(Clone, Copy, Debug)]
pub enum Kind<'a> {
    /// The slice of a colored program.
    Sliced,
    /// A whole program.
    Whole(&'a [OsString]),
    /// Code for `<cleave/message.h>`.
    ByHand {
        /// See above.
        rest: &'a [OsString],
        /// The names of all such enclaves in the program.
        parties: &'a [&'a str],
        /// The position of the first of them.
        first: usize,
    },
}

impl Spec<'_> {
    fn links(&self) -> Vec<usize> {
        match self.kind {
            Kind::ByHand { parties, first, .. } => (first..first + parties.len()).collect(),
            _ => self
                .links
                .iter()
                .copied()
                .filter(|&peer| peer != self.index)
                .collect(),
        }
    }

    /// Its number among the parties, and how many there are.
    fn party(&self) -> (usize, usize) {
        match self.kind {
            Kind::ByHand { parties, first, .. } => (self.index - first + 1, parties.len() + 1),
            _ => (0, 0),
        }
    }
}

fn party_names(parties: &[&str]) -> Result<PartyNames, Error> {
    let mut names = [[0; size_of::<ColorName>()]; MAX_PARTIES];
    let slots = names
        .get_mut(1..=parties.len())
        .ok_or(Error::TooManyParties)?;
    for (slot, party) in slots.iter_mut().zip(parties) {
        *slot = color_name(party)?;
    }
    Ok(names)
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
    /// Where that file has been put instead, in a debug build.
    pub debug_file: Option<PathBuf>,
    /// The positions of the other enclaves that it talks to.
    pub links: Vec<usize>,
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

    let (party, parties) = spec.party();
    let mut config = Config {
        color: color_name(spec.color)?,
        index: position(spec.index)?,
        peers: peers(spec)?,
        party,
        parties,
        is_debug: spec.is_debug.into(),
        executors: spec.limits.executors,
        first_executor: linked.end().next_multiple_of(PAGE) + GUARD_GAP,
        heap: Span::default(),
        first_stack: Span::default(),
        system,
    };
    config.heap = Span {
        start: config.executor_state(config.executors - 1) + EXECUTOR_STATE + GUARD_GAP,
        size: heap,
    };
    config.first_stack = Span {
        start: config.heap.start + heap + GUARD_GAP,
        size: stack,
    };
    elf[linked.config..][..size_of::<Config>()].copy_from_slice(bytemuck::bytes_of(&config));
    let for_debuggers = Some(elf.clone());
    linked.strip(&mut elf);

    let mut descriptor = Descriptor {
        config,
        entry: linked.entry,
        fault_entry: linked.fault_entry,
        measurement: [0; 32],
        debug_file: Span::default(),
        segments: linked.segments,
    };
    descriptor.measurement = measure::measure(&descriptor, &elf);
    let mut links = spec.links();
    links.retain(|&peer| peer != spec.index);
    Ok(Image {
        color: spec.color.to_owned(),
        measurement: descriptor.measurement,
        code_bytes: linked.segments.iter().map(|it| it.file.size as u64).sum(),
        elf,
        for_debuggers,
        debug_file: None,
        links,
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

fn position(index: usize) -> Result<usize, Error> {
    Some(index)
        .filter(|&index| index < MAX_ENCLAVES)
        .ok_or(Error::TooManyEnclaves)
}

fn peers<const WORDS: usize>(spec: &Spec<'_>) -> Result<[usize; WORDS], Error> {
    let mut bits = [0; WORDS];
    for peer in spec.links() {
        let peer = position(peer)?;
        bits[peer / 64] |= 1 << (peer % 64);
    }
    Ok(bits)
}
