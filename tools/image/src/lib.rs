//! Builds, checks, measures and embeds enclave images.
//!
//! An image is a static position-independent executable: the enclave's slice of the program, the
//! enclave runtime and musl. The same inputs give the same bytes.

mod bundle;
mod cxx;
mod elf;
mod embed;
mod error;
mod jump_tables;
mod link;
mod reach;
mod scan;
mod signing;
mod store;
mod system;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cleave_boundary::PAGE;
use cleave_boundary::channel::{MAX_ENCLAVES, MAX_EXECUTORS, MAX_LANES, MAX_PARTIES};
pub use cleave_boundary::image::DEBUG_BASE;
use cleave_boundary::image::{
    ColorName, Config, Descriptor, EXECUTOR_STATE, GUARD_GAP, PartyNames, Sgx, Span,
};

use cleave_sgx::identity::MOST_COMMITTED;

pub use bundle::{Bundle, Identity};
pub use cleave_sgx::pages::Form;
pub use embed::{constant_object, embed, host_link_args, loader};
pub use error::Error;
pub use reach::Uses;
pub use signing::{PrivateKey, PublicKey};
pub use store::{Place, Store};
pub use system::{Permissions, SystemCall, groups, name_of_row, names_calls, relayed_calls};

/// The addresses that every SGX processor can give an enclave.
const USUAL_SIZE: usize = 1 << 36;

/// An enclave takes more if it would otherwise have room for fewer stacks than this.
const FEWEST_STACKS: usize = 1024;

/// How much an enclave may use. Sizes are in bytes, and are rounded up to whole pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The heap, which is committed as it is used.
    pub heap: u64,
    /// The stack of each fiber.
    pub stack: u64,
    /// The most cores.
    pub executors: usize,
    /// The stacks that it has on SGX1.
    pub sgx1_stacks: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            heap: 256 << 20,
            stack: 8 << 20,
            executors: 1,
            sgx1_stacks: 16,
        }
    }
}

impl Limits {
    /// Refuses limits that no enclave can have.
    pub fn check(&self) -> Result<(), Error> {
        self.in_pages().map(drop)
    }

    fn in_pages(&self) -> Result<(usize, usize), Error> {
        let counts = [
            ("executors", self.executors, MAX_EXECUTORS),
            ("sgx1_stacks", self.sgx1_stacks, MAX_LANES),
        ];
        for (name, count, most) in counts {
            if !(1..=most).contains(&count) {
                return Err(Error::Count { name, most });
            }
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
    /// How it keeps its sealed store.
    pub store: &'a Store,
    /// What it uses of libraries, beyond their pure functions.
    pub uses: &'a Uses,
    /// Whether it has thread-local state.
    pub has_threads: bool,
    /// How many enclaves the program has.
    pub enclaves: usize,
    /// Its ISVPRODID.
    pub product: u16,
    /// Whether debuggers may look into it.
    pub is_debug: bool,
    /// Whether all its code must be hardened against LVI.
    pub is_hardened: bool,
    /// The compiler's options that say whose C++ headers it has read.
    pub choice_of_gcc: &'a [&'a str],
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
    /// Another language's runtime, which can reach far more system calls than a program uses. Those
    /// that it may not make fail when they are made.
    Guest {
        /// See above.
        rest: &'a [OsString],
        /// Whether it holds a whole program.
        is_whole: bool,
    },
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

    /// Bytes of code and initialised data.
    pub code_bytes: u64,
    /// Those that the host performs, and those that fail.
    pub calls: Vec<SystemCall>,
    /// Whether its code can use a sealed store.
    pub has_store: bool,
    /// The archives that it has the C++ library from, if it has.
    pub cxx_archives: Vec<PathBuf>,
    product: u16,
    /// With file offsets in `elf`.
    descriptor: Descriptor,
}

/// Builds the image for an enclave's object file, with the runtime and C library in `lib_dir`.
pub fn build(object: &Path, spec: &Spec<'_>, lib_dir: &Path) -> Result<Image, Error> {
    let (heap, stack) = spec.limits.in_pages()?;
    // Only a link shows all that native objects need.
    let mut elf = link::link(object, spec, lib_dir, &cxx::Library::default())?;
    let mut cxx_archives = Vec::new();
    if let Some(library) = cxx::library_for(&elf, spec, lib_dir)? {
        elf = link::link(object, spec, lib_dir, &library)?;
        if spec.is_hardened {
            cxx::refuse_prebuilt_code(&elf, spec)?;
        }
        cxx_archives = library.archives;
    }
    let has_store = elf::has_store(&elf)?;
    if let Some(conflict) = store::conflict(spec).filter(|_| has_store) {
        return Err(Error::Calls(conflict));
    }
    let (system, calls) = system::check(&elf, spec, has_store)?;
    let linked = elf::inspect(&elf, spec)?;
    scan::refuse_forbidden_instructions(&elf, spec)?;

    let (party, parties) = spec.party();
    let mut config = Config {
        color: color_name(spec.color)?,
        index: position(spec.index)?,
        peers: peers(spec)?,
        party,
        parties,
        is_debug: spec.is_debug.into(),
        needs_credentials: linked.needs_credentials.into(),
        entry: linked.entry,
        fault_entry: linked.fault_entry,
        sgx_entry: linked.sgx_entry,
        executors: spec.limits.executors,
        first_executor: linked.end().next_multiple_of(PAGE) + GUARD_GAP,
        heap: Span::default(),
        first_stack: Span::default(),
        system,
        sgx: Sgx::default(),
        store: store::settings(spec, has_store),
    };
    config.heap = Span {
        start: config.executor_state(config.executors - 1) + EXECUTOR_STATE + GUARD_GAP,
        size: heap,
    };
    config.first_stack = Span {
        start: config.heap.start + heap + GUARD_GAP,
        size: stack,
    };
    config.sgx = shape_for_sgx(&config, spec);
    elf[linked.config..][..size_of::<Config>()].copy_from_slice(bytemuck::bytes_of(&config));
    let for_debuggers = Some(elf.clone());
    linked.strip(&mut elf);

    let descriptor = Descriptor {
        config,
        config_at: linked.config_at,
        forms: Default::default(),
        measurement: [0; 32],
        debug_file: Span::default(),
        segments: linked.segments,
    };

    let mut links = spec.links();
    links.retain(|&peer| peer != spec.index);
    Ok(Image {
        color: spec.color.to_owned(),
        product: spec.product,
        code_bytes: linked.segments.iter().map(|it| it.file.size as u64).sum(),
        elf,
        for_debuggers,
        debug_file: None,
        links,
        calls,
        has_store,
        cxx_archives,
        descriptor,
    })
}

fn shape_for_sgx(config: &Config, spec: &Spec<'_>) -> Sgx {
    let entries = if spec.links().is_empty() {
        0
    } else {
        spec.enclaves
    };
    let table_size =
        (entries * size_of::<cleave_sgx::measure::Unfinished>()).next_multiple_of(PAGE);
    let size_with = |stacks| (config.stack(stacks).start + table_size).next_power_of_two();
    let committed_stacks = spec.limits.sgx1_stacks;
    let is_small = config.heap.size + committed_stacks * config.first_stack.size <= MOST_COMMITTED;
    Sgx {
        is_committed: 0,
        sizes: [
            size_with(FEWEST_STACKS).max(USUAL_SIZE),
            if is_small {
                size_with(committed_stacks)
            } else {
                0
            },
        ],
        committed_stacks,
        table_size,
    }
}

/// The product of an enclave whose settings name none.
pub fn product_named(color: &str) -> u16 {
    let digest = <sha2::Sha256 as sha2::Digest>::digest(color);
    u16::from_be_bytes([digest[0], digest[1]])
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
