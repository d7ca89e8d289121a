//! The [`Platform`] of the `sgx` back end. Unlike that of `process`, it is inside the image, and trusts
//! nothing that the loader says.

mod exceptions;
pub mod gate;
pub mod instructions;
pub mod links;
mod memory;

use core::cell::{Cell, UnsafeCell};
use core::ptr::NonNull;
use core::sync::atomic::Ordering::SeqCst;

use bytemuck::Zeroable;
use cleave_boundary::bell::{Bell, Ticket};
use cleave_boundary::evidence::Statement;
use cleave_boundary::patience::Slept;
use cleave_boundary::platform::{Features, LinkKey, Platform, Stop};
use cleave_boundary::store::Ask;
use cleave_boundary::witness::{Record, Reply};
use cleave_boundary::{PAGE, c_buffer_mut};
use cleave_sgx::gate::{AVX_STATE, AVX512_STATE, Exit, Handover, HandoverParcel, unpack};
use cleave_sgx::pages::Form;

use self::gate::{Answer, leave};
use crate::Local;
use crate::start::{self, address, config};
use crate::station::station;

static PLATFORM: Local<UnsafeCell<Option<Platform>>> = Local(UnsafeCell::new(None));
static OFFERS: Local<Cell<usize>> = Local(Cell::new(0));
static LENDS_CORE: Local<Cell<bool>> = Local(Cell::new(false));

unsafe extern "C" {
    /// The image builder makes it `cleave_sgx_make_offers` if the image has links.
    safe fn cleave_sgx_greet_peers(offers: usize, enclaves: usize) -> bool;
}

#[unsafe(no_mangle)]
extern "C" fn cleave_sgx_no_peers() -> bool {
    true
}

/// It hashes, and so must follow [`crate::cpuid::initialise`].
pub fn greet_peers() {
    if is_active() && !cleave_sgx_greet_peers(OFFERS.get(), start::platform().layout.enclaves) {
        stop(Stop::BrokenProtocol);
    }
}

pub fn is_active() -> bool {
    // SAFETY: it is set before anything else runs, if at all.
    unsafe { (*PLATFORM.get()).is_some() }
}

#[repr(align(4096))]
pub struct Page(
    #[allow(dead_code, reason = "only its size matters")] [core::sync::atomic::AtomicU8; PAGE],
);

/// That many at an address that the host has given, if they are aligned and wholly outside.
pub fn outside<T>(start: usize, count: usize) -> Option<&'static [T]> {
    let end = start.checked_add(count.checked_mul(size_of::<T>())?)?;
    let is_outside = end <= address(0) || start >= address(Form::of(config()).size(config()));
    let start = NonNull::<T>::new(core::ptr::with_exposed_provenance_mut(start))?;
    // SAFETY: the enclave reads and writes such memory only as atomic words. If it is not mapped,
    // that ends the enclave.
    (is_outside && start.is_aligned())
        .then(|| unsafe { core::slice::from_raw_parts(start.as_ptr(), count) })
}

extern "C" fn start_first(handover: usize) -> ! {
    let platform = accept(handover).unwrap_or_else(|| stop(Stop::BrokenProtocol));
    // SAFETY: the other executors wait until this one is ready.
    start::run(unsafe { (*PLATFORM.get()).insert(platform) }, 0)
}

extern "C" fn start_another() -> ! {
    let state = core::ptr::from_ref(station()).addr();
    let is_own = |&executor: &usize| address(config().executor_state(executor)) == state;
    let executor = (1..config().executors).find(is_own);
    start::run(
        start::platform(),
        executor.unwrap_or_else(|| stop(Stop::Internal)),
    )
}

fn accept(parcel: usize) -> Option<Platform> {
    let mut given = Handover::zeroed();
    let parcel = &outside::<HandoverParcel>(parcel, 1)?[0];
    (parcel.take(bytemuck::bytes_of_mut(&mut given)) && given.layout.is_valid()).then_some(())?;
    let channel = outside::<Page>(given.channel, given.layout.size() / PAGE)?;
    let features = checked(given.features, instructions::own_report().attributes.xfrm);
    LENDS_CORE.set(given.lends_core != 0);
    // SAFETY: this runs once, and first.
    let has_heap = unsafe { memory::prepare_heap() };
    OFFERS.set(given.offers);
    has_heap.then(|| Platform {
        channel: NonNull::from(channel).cast(),
        layout: given.layout,
        has_avx2: features[2][2] & AVX2 != 0,
        features,
        sleep,
        wake,
        lend_core,
        relax,
        commit: memory::commit,
        random,
        link_key,
        identify,
        state,
        sealing_root,
        witness,
        store,
        stop,
    })
}

const AVX2: u32 = 1 << 5;

/// A feature that the host makes up only ends the enclave. One that it hides could send a library
/// to code that is not constant-time, so those that every SGX processor has are always there.
fn checked(mut features: Features, state: u64) -> Features {
    // SSE3, PCLMULQDQ, SSSE3, SSE4.1, SSE4.2, AES, XSAVE, OSXSAVE and RDRAND; FXSR, SSE and SSE2.
    const ALWAYS: [u32; 2] = [0x4e18_0203, 0x0700_0000];
    const AVX: u32 = 1 << 28;
    const AVX512F: u32 = 1 << 16;
    let [highest, basic, later, ..] = &mut features;
    (highest[0], highest[1], basic[0], later[0]) = (0, 7, 1, 7);
    (basic[3], basic[4]) = (basic[3] | ALWAYS[0], basic[4] | ALWAYS[1]);
    if state & AVX_STATE == 0 {
        (basic[3], later[2]) = (basic[3] & !AVX, later[2] & !AVX2);
    }
    if state & AVX512_STATE != AVX512_STATE {
        later[2] &= !AVX512F;
    }
    features
}

extern "C" fn sleep(bell: &Bell, ticket: Ticket) -> Slept {
    let Answer(first, second) = leave(Exit::Sleep, core::ptr::from_ref(bell).addr(), ticket.0);
    unpack([first, second])
}

extern "C" fn wake(bell: &Bell) {
    leave(Exit::Wake, core::ptr::from_ref(bell).addr(), 0);
}

extern "C" fn lend_core() -> bool {
    LENDS_CORE.get() && leave(Exit::LendCore, 0, 0).0 != 0
}

extern "C" fn relax() {
    leave(Exit::Relax, 0, 0);
}

unsafe extern "C" fn random(start: *mut u8, size: usize) -> bool {
    // SAFETY: the caller's buffer. Every SGX processor has the instruction.
    unsafe {
        c_buffer_mut(start, size).chunks_mut(8).all(|chunk| {
            let word = instructions::random_word();
            word.map(|word| chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]))
                .is_some()
        })
    }
}

extern "C" fn store(ask: Ask, size: usize) -> usize {
    leave(Exit::Store, ask as usize, size).0
}

// For these the callers use the processor or a service themselves, so other images do without that code.

extern "C" fn identify(_: &mut [u8; 384]) -> bool {
    false
}

extern "C" fn witness(_: &Record, _: &mut Reply) {
    stop(Stop::Internal)
}

extern "C" fn link_key(_: usize, _: &mut LinkKey) {
    stop(Stop::Internal)
}

extern "C" fn state(_: &[u8; 64], _: &mut Statement) {
    stop(Stop::Internal)
}

extern "C" fn sealing_root(_: bool, _: u16, _: &mut [u8; 32]) -> bool {
    false
}

extern "C" fn stop(reason: Stop) -> ! {
    gate::HAS_STOPPED.store(true, SeqCst);
    loop {
        leave(Exit::Stop, reason as usize, 0);
    }
}
