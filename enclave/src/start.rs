//! The image's entry point, and what is fixed from then on.

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering::Release};

use cleave_boundary::channel::{Commons, Lane, Layout};
use cleave_boundary::image::Config;
use cleave_boundary::platform::{Platform, Stop, relocate_self};

use crate::executor::{self, Executor};
use crate::station::Station;
use crate::{Local, cpuid, libc, sgx, stop};

/// The image builder fills this in after linking. The cell keeps the compiler from assuming zeros.
#[unsafe(export_name = "cleave_config")]
#[unsafe(link_section = ".data.cleave_config")]
// SAFETY: a `Config` is plain data.
static CONFIG: Local<UnsafeCell<Config>> = Local(UnsafeCell::new(unsafe { core::mem::zeroed() }));

static GIVEN: Local<Cell<MaybeUninit<(&Platform, Commons)>>> =
    Local(Cell::new(MaybeUninit::uninit()));

pub static IS_READY: AtomicBool = AtomicBool::new(false);

unsafe extern "C" {
    /// The linker's name for the first byte of the image.
    static __ehdr_start: u8;
}

/// See [`cleave_boundary::platform::Entry`]. The first executor readies the image for the rest.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_start(platform: &'static Platform, executor: usize) -> ! {
    core::arch::naked_asm!(
        "test rsi, rsi",
        "jnz 2f",
        "call {relocate_self}",
        "xor esi, esi",
        "jmp {run}",
        "2:",
        "pause",
        "cmp byte ptr [rip + {is_ready}], 0",
        "je 2b",
        "jmp {run}",
        relocate_self = sym relocate_self,
        run = sym run,
        is_ready = sym IS_READY,
    )
}

pub extern "C" fn run(platform: &'static Platform, executor: usize) -> ! {
    if executor == 0 {
        if !fits(&platform.layout) {
            (platform.stop)(Stop::BrokenProtocol);
        }
        // SAFETY: the platform keeps the whole channel mapped.
        let commons = unsafe { platform.layout.commons(platform.channel) };
        GIVEN.set(MaybeUninit::new((platform, commons)));
        cpuid::initialise();
        libc::initialise();
        sgx::greet_peers();
        IS_READY.store(true, Release);
    }
    let Some(hub) = commons().hubs(config().index).get(executor) else {
        (platform.stop)(Stop::BrokenProtocol)
    };
    let state = address(config().executor_state(executor));
    let station = core::ptr::with_exposed_provenance_mut::<Station>(state);
    // SAFETY: the page is mapped and zeroed, and this executor is the only one to use it.
    unsafe {
        (&raw mut (*station).executor).write(Executor::new(executor, hub));
        (*station).thread.initialise();
    }
    executor::run()
}

fn fits(layout: &Layout) -> bool {
    let Config { index, party, .. } = *config();
    layout.is_valid()
        && index < layout.enclaves
        && usize::from(layout.executors[index]) <= config().executors
        && (party == 0 || layout.parties == config().parties && layout.enclave_of(party) == index)
}

pub fn platform() -> &'static Platform {
    // SAFETY: `run` sets it before anything else.
    unsafe { GIVEN.get().assume_init().0 }
}

pub fn commons() -> Commons {
    // SAFETY: likewise.
    unsafe { GIVEN.get().assume_init().1 }
}

pub fn config() -> &'static Config {
    // SAFETY: nothing writes it at run time.
    unsafe { &*CONFIG.get() }
}

/// The address of an offset from the start of the image.
pub fn address(offset: usize) -> usize {
    (&raw const __ehdr_start).addr() + offset
}

/// A lane that the host has named.
pub fn lane(number: usize) -> Lane {
    let Platform {
        channel, layout, ..
    } = platform();
    if number >= layout.lanes {
        stop(Stop::BrokenProtocol);
    }
    // SAFETY: the lane is within the channel, which the platform keeps mapped.
    unsafe { layout.lane(channel.add(layout.lane_offset(number))) }
}

pub fn fill_random(bytes: &mut [u8]) {
    // SAFETY: the slice is writable.
    if !unsafe { (platform().random)(bytes.as_mut_ptr(), bytes.len()) } {
        stop(Stop::NoRandomness);
    }
}
