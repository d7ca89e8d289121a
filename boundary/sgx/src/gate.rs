//! Entering and leaving an enclave. Each executor has a TCS, and leaves only for these reasons.
//!
//! | | `rdi` | `rsi` | `rdx` |
//! | --- | --- | --- | --- |
//! | First entry | The address of a [`HandoverParcel`] | | |
//! | Entry after an exception | The address that the kernel gave for it | | |
//! | Exit | An [`Exit`] | Its arguments | |
//! | Entry after an exit | Its result | | |

use bytemuck::{Pod, Zeroable};
use cleave_boundary::WORD;
use cleave_boundary::channel::Layout;
use cleave_boundary::parcel::Parcel;
use cleave_boundary::patience::{Price, Slept};
use cleave_boundary::platform::Features;
use sgx_isa::Report;

/// The x87 and SSE state, which every enclave has.
pub const BASIC_STATE: u64 = 0b11;
/// The state of AVX.
pub const AVX_STATE: u64 = 0b100;
/// The three parts of AVX-512's.
pub const AVX512_STATE: u64 = 0b1110_0000;
/// All that an enclave may be given. It fits in an SSA frame of one page.
pub const ALL_STATE: u64 = BASIC_STATE | AVX_STATE | AVX512_STATE;

/// Why an executor has left. All but the first are [`cleave_boundary::platform::Platform`]'s.
#[repr(usize)]
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "see above")]
pub enum Exit {
    /// It has dealt with an exception, and is to be resumed.
    Resume,
    Sleep,
    Wake,
    LendCore,
    Relax,
    Store,
    Stop,
}

impl Exit {
    /// The one with this number.
    pub fn from_code(code: usize) -> Option<Self> {
        use Exit::*;
        [Resume, Sleep, Wake, LendCore, Relax, Store, Stop]
            .get(code)
            .copied()
    }
}

/// The result of [`Exit::Sleep`].
pub fn pack(slept: Slept) -> [usize; 2] {
    let pair = |low: u32, high: u32| (high as usize) << 32 | low as usize;
    [
        pair(slept.waited, slept.shares_core.into()),
        pair(slept.price.longest_spin, slept.price.saving),
    ]
}

/// The reverse.
pub fn unpack(words: [usize; 2]) -> Slept {
    let [waited, shares_core, longest_spin, saving]: [u32; 4] = bytemuck::cast(words);
    Slept {
        shares_core: shares_core != 0,
        waited,
        price: Price {
            longest_spin,
            saving,
        },
    }
}

/// What the loader tells a new enclave. None of it is trusted.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Handover {
    /// The address of the channel.
    pub channel: usize,
    /// That of an [`Offer`] for each ordered pair of enclaves.
    pub offers: usize,
    /// The channel's dimensions.
    pub layout: Layout,
    /// What the processor has.
    pub features: Features,
    /// 1 if it is worth leaving to lend the core.
    pub lends_core: u32,
}

// SAFETY: it is `repr(C)`, and consists of integers.
unsafe impl Zeroable for Handover {}
// SAFETY: they fill whole words, so it has no padding.
unsafe impl Pod for Handover {}

/// A [`Handover`] in shared memory.
pub type HandoverParcel = Parcel<{ size_of::<Handover>() / WORD }>;

/// One enclave's half of a key exchange with another: a report whose data has an X25519 key.
pub type Offer = Parcel<{ OFFER_BYTES / WORD }>;

/// Its size.
pub const OFFER_BYTES: usize = Report::UNPADDED_SIZE;
