//! What the image builder tells the enclave, the host and the loader.
//!
//! ```text
//! an enclave's addresses:  segments | gap | executor 0 | gap | executor 1 ...
//!                          | gap | heap | gap | stack 0, fiber 0 | gap | stack 1, ...
//! ```

use core::ffi::CStr;

use bytemuck::{Pod, Zeroable};

use crate::channel::{MAX_ENCLAVES, MAX_PARTIES};
use crate::{PAGE, store};

/// Unmapped bytes on either side of the heap and of each stack.
pub const GUARD_GAP: usize = 1 << 20;

/// Bytes above each stack for the state of its fiber.
pub const FIBER_STATE: usize = 1 << 16;

/// Bytes in an executor's own stack. It starts there under `sgx`, and hears of faults under `process`.
pub const EXECUTOR_STACK: usize = 1 << 16;

/// Bytes above that for its state.
pub const EXECUTOR_STATE: usize = PAGE;

/// Where each image of a debug build is loaded.
pub const DEBUG_BASE: usize = 1 << 40;

/// The most loadable segments in an image.
pub const MAX_SEGMENTS: usize = 4;

/// A color's name, filled with zeros. At least one follows it.
pub type ColorName = [u8; 64];

/// The name of each party. The builder writes it into images that are written by hand.
pub type PartyNames = [ColorName; MAX_PARTIES];

/// The text of a name.
pub fn text_of(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// A range of offsets.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    /// The first.
    pub start: usize,
    /// How many.
    pub size: usize,
}

impl Span {
    /// Those bytes of a file.
    pub fn of(self, file: &[u8]) -> &[u8] {
        &file[self.start..][..self.size]
    }
}

/// The settings of an enclave. They are written into its image, and so are measured.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// Its color.
    pub color: ColorName,
    /// Its position among the program's enclaves.
    pub index: usize,
    /// A bit for each enclave that it has a link with.
    pub peers: [usize; MAX_ENCLAVES.div_ceil(64)],
    /// Its number among the parties, or 0 if it is not written by hand.
    pub party: usize,
    /// How many parties there are, if it is one.
    pub parties: usize,
    /// 1 if debuggers and profilers may look into it, so that it keeps no secret.
    pub is_debug: usize,
    /// 1 if its own code can ask for evidence or a sealing key.
    pub needs_credentials: usize,
    /// The offset of its [`crate::platform::Entry`].
    pub entry: usize,
    /// The offset of its [`crate::platform::FaultEntry`].
    pub fault_entry: usize,
    /// The offset at which SGX enters it.
    pub sgx_entry: usize,
    /// The most executors that it runs.
    pub executors: usize,
    /// The stack of its first executor, from the start of the image.
    pub first_executor: usize,
    /// Its heap, from the start of the image.
    pub heap: Span,
    /// The stack of its first fiber, from the start of the image.
    pub first_stack: Span,
    /// What it needs of the host's threads.
    pub system: System,
    /// How SGX builds it.
    pub sgx: Sgx,
    /// Its sealed store.
    pub store: store::Settings,
}

/// An image has a growing form and may have a committed one, which the crate `cleave-sgx` describes.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Sgx {
    /// 1 in an enclave that has been built in the committed form.
    pub is_committed: usize,
    /// The addresses that each form takes, or 0.
    pub sizes: [usize; 2],
    /// How many stacks the committed form has.
    pub committed_stacks: usize,
    /// Bytes in the table of peers, which are whole pages.
    pub table_size: usize,
}

/// How far an enclave uses the system. Its flags are words, so that a [`Config`] has no padding.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct System {
    /// 1 if each activation must name its thread, for thread-local variables and locks.
    pub has_threads: usize,
    /// 1 if it may block or make [`crate::calls`], so that the host must wait at each sync.
    pub makes_calls: usize,
    /// A bit for each row of the table of calls that its code can reach.
    pub rows: [usize; 2],
}

impl System {
    /// Whether its code can reach a row of the table of calls.
    pub fn can_call(&self, row: usize) -> bool {
        has_bit(&self.rows, row)
    }
}

fn has_bit(words: &[usize], bit: usize) -> bool {
    words
        .get(bit / 64)
        .is_some_and(|word| word >> (bit % 64) & 1 == 1)
}

impl Config {
    /// Whether it has a link with `peer`.
    pub fn is_linked_to(&self, peer: usize) -> bool {
        has_bit(&self.peers, peer)
    }

    /// The stack of a lane's fiber, from the start of the image. The fiber's state follows it.
    pub fn stack(&self, lane: usize) -> Span {
        let Span { start, size } = self.first_stack;
        Span {
            start: start + lane * (size + FIBER_STATE + GUARD_GAP),
            size,
        }
    }

    /// An executor's state, from the start of the image. Its stack ends there.
    pub fn executor_state(&self, executor: usize) -> usize {
        let stride = EXECUTOR_STACK + EXECUTOR_STATE + GUARD_GAP;
        self.first_executor + executor * stride + EXECUTOR_STACK
    }

    /// The name of its color.
    pub fn color(&self) -> &[u8] {
        text_of(&self.color)
    }
}

/// A part of an image that is loaded with one set of permissions.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Segment {
    /// Its initial bytes, in the bundle. Zeros follow them.
    pub file: Span,
    /// Where it goes, from the start of the image. An unused segment has size 0.
    pub memory: Span,
    /// Read 1, write 2, execute 4: the bits of both `mmap` and SGX.
    pub permissions: usize,
}

/// Places in the bundle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Signed {
    /// A SIGSTRUCT.
    pub signature: Span,
    /// The table of peers.
    pub table: Span,
}

/// How to load one image.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// A copy of what the image holds.
    pub config: Config,

    /// The offset of its `config`.
    pub config_at: usize,
    /// What each form has besides the segments.
    pub forms: [Signed; 2],
    /// Its identity: the measurement of its growing form.
    pub measurement: [u8; 32],
    /// In a debug build, the path of the file with its symbols, as a C string in the bundle.
    pub debug_file: Span,
    /// What to load.
    pub segments: [Segment; MAX_SEGMENTS],
}

/// The start of the symbol `cleave_bundle` in an executable. A [`Descriptor`] for each enclave
/// follows, then the images, then the loader.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Bundle {
    /// How many enclaves there are.
    pub enclaves: usize,
    /// The executable that starts the `process` back end.
    pub loader: Span,
}

impl Bundle {
    /// The start of a bundle.
    pub fn header(bundle: &[u8]) -> &Self {
        bytemuck::from_bytes(&bundle[..size_of::<Self>()])
    }

    /// Whether a bundle is of a debug build.
    pub fn is_debug(bundle: &[u8]) -> bool {
        (Self::descriptors(bundle).first()).is_some_and(|it| it.config.is_debug != 0)
    }

    /// Whether any enclave in a bundle does.
    pub fn needs_credentials(bundle: &[u8]) -> bool {
        (Self::descriptors(bundle).iter()).any(|it| it.config.needs_credentials != 0)
    }

    /// Whether any does, or has a store that will if it is used.
    pub fn wants_credentials(bundle: &[u8]) -> bool {
        let is_on_disk = |it: &Descriptor| it.config.store.kind == store::Settings::ON_DISK;
        Self::needs_credentials(bundle) || Self::descriptors(bundle).iter().any(is_on_disk)
    }

    /// The descriptors in a bundle.
    pub fn descriptors(bundle: &[u8]) -> &[Descriptor] {
        let size = Self::header(bundle).enclaves * size_of::<Descriptor>();
        bytemuck::cast_slice(&bundle[size_of::<Self>()..][..size])
    }
}

impl Descriptor {
    /// The file with its symbols, if it is of a debug build.
    pub fn debug_file<'a>(&self, bundle: &'a [u8]) -> Option<&'a CStr> {
        CStr::from_bytes_until_nul(self.debug_file.of(bundle)).ok()
    }
}

macro_rules! plain_data {
    ($($name:ty),*) => {$(
        // SAFETY: it is `repr(C)`, and consists of words and of byte arrays that fill whole words.
        unsafe impl Zeroable for $name {}
        // SAFETY: as above, so it has no padding.
        unsafe impl Pod for $name {}
    )*};
}
plain_data!(Config, Descriptor, Bundle);
