//! The image's entry point, and what is fixed from then on.

use core::cell::{Cell, UnsafeCell};
use core::mem::MaybeUninit;

use cleave_boundary::channel::{Hub, Lane};
use cleave_boundary::image::Config;
use cleave_boundary::platform::{Platform, Stop, relocate_self};

use crate::{Local, cpuid, executor, libc, stop};

/// The image builder fills this in after linking. The cell keeps the compiler from assuming zeros.
#[unsafe(export_name = "cleave_config")]
#[unsafe(link_section = ".data.cleave_config")]
// SAFETY: a `Config` is plain data.
static CONFIG: Local<UnsafeCell<Config>> = Local(UnsafeCell::new(unsafe { core::mem::zeroed() }));

static PLATFORM: Local<Cell<MaybeUninit<&Platform>>> = Local(Cell::new(MaybeUninit::uninit()));

unsafe extern "C" {
    /// The linker's name for the first byte of the image.
    static __ehdr_start: u8;
}

/// See [`cleave_boundary::platform::Entry`].
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_start(platform: &'static Platform) -> ! {
    core::arch::naked_asm!("call {}", "jmp {}", sym relocate_self, sym run)
}

extern "C" fn run(platform: &'static Platform) -> ! {
    PLATFORM.set(MaybeUninit::new(platform));
    if !platform.layout.is_valid() || config().index >= platform.layout.enclaves {
        stop(Stop::BrokenProtocol);
    }
    cpuid::initialise();
    libc::initialise();
    executor::run()
}

pub fn platform() -> &'static Platform {
    // SAFETY: `run` sets it before anything else.
    unsafe { PLATFORM.get().assume_init() }
}

pub fn config() -> &'static Config {
    // SAFETY: nothing writes it at run time.
    unsafe { &*CONFIG.get() }
}

/// The address of an offset from the start of the image.
pub fn address(offset: usize) -> usize {
    (&raw const __ehdr_start).addr() + offset
}

pub fn hubs() -> &'static [Hub] {
    // SAFETY: the platform keeps the whole channel mapped.
    unsafe { platform().layout.hubs(platform().channel) }
}

/// A lane that the host has named.
pub fn lane(number: usize) -> Lane {
    let Platform {
        channel, layout, ..
    } = *platform();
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
