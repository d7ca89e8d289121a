//! Starts the enclaves before the constructors of their program or shared library, and drains them
//! after its exit handlers and destructors.

use core::cell::UnsafeCell;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cleave_boundary::channel::{Commons, Layout};
use cleave_boundary::image::Bundle;
use cleave_loader::budget::Budget;
use cleave_loader::waiting::Futex;

use crate::backend::{self, Backend, Tenure};
use crate::fatal::fail;
use crate::{function, pool, profile, sizing, stats, system, thread};

/// What is fixed once the enclaves have started.
pub struct Program {
    pub backend: &'static dyn Backend,
    pub layout: &'static Layout,
    pub commons: Commons,
    pub cores: usize,
}

/// A static that is set before any other code of the program or library runs.
pub struct SetAtStart<T>(UnsafeCell<Option<T>>);

// SAFETY: other threads come to this code only once it has been set.
unsafe impl<T: Sync> Sync for SetAtStart<T> {}

impl<T> SetAtStart<T> {
    pub const fn new() -> Self {
        Self(UnsafeCell::new(None))
    }

    /// # Safety
    /// Call it once, from [`start`].
    pub unsafe fn set(&self, value: T) -> &T {
        // SAFETY: nothing else runs, and no reference has been handed out.
        unsafe { (*self.0.get()).insert(value) }
    }

    pub fn get(&self) -> Option<&T> {
        // SAFETY: it no longer changes.
        unsafe { (*self.0.get()).as_ref() }
    }
}

static LAYOUT: SetAtStart<Layout> = SetAtStart::new();
static IS_FINISHING: AtomicBool = AtomicBool::new(false);
static PROGRAM: SetAtStart<Program> = SetAtStart::new();

type Strings = *const *const c_char;

type Constructor = unsafe extern "C" fn(c_int, Strings, Strings);

/// This precedes even the constructors of an executable's libraries, which may call its entries.
#[used]
#[unsafe(link_section = ".preinit_array")]
static START_PROGRAM: Constructor = start;

#[used]
#[unsafe(link_section = ".init_array.00000")]
static START_LIBRARY: Constructor = start;

#[used]
#[unsafe(link_section = ".fini_array.00000")]
static AFTER_DESTRUCTORS: extern "C" fn() = finish;

unsafe extern "C" {
    static cleave_bundle: Bundle;
    fn __cxa_atexit(handler: extern "C" fn(), argument: *mut c_void, object: *mut c_void) -> c_int;
}

pub fn program() -> &'static Program {
    PROGRAM.get().unwrap_or_else(|| {
        fail(format_args!(
            "an enclave was used before it had started; use a constructor instead"
        ))
    })
}

/// The images and the loader, as the image builder has embedded them.
pub fn bundle() -> &'static [u8] {
    // SAFETY: the builder defines this constant, which ends with the loader.
    unsafe {
        let size = cleave_bundle.loader.start + cleave_bundle.loader.size;
        core::slice::from_raw_parts((&raw const cleave_bundle).cast(), size)
    }
}

/// Not if this process has forked, and has had no work for them since.
pub fn has_enclaves() -> bool {
    PROGRAM
        .get()
        .is_some_and(|program| program.backend.tenure() == Tenure::Owned)
}

pub fn is_finishing() -> bool {
    IS_FINISHING.load(Relaxed)
}

/// Waits until the enclaves have done what this thread and finished activations gave them.
pub fn drain() {
    if let Some(activation) = thread::current() {
        activation.sync();
    }
    if has_enclaves() {
        for activation in pool::all() {
            activation.await_settled(thread::is_running(activation));
        }
    }
}

/// # Safety
/// Only the C library calls it, with the program's environment.
unsafe extern "C" fn start(_: c_int, _: Strings, environment: Strings) {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    if HAS_STARTED.swap(true, Relaxed) {
        return;
    }
    // SAFETY: the caller's promise. Handlers run last to first, and this code has registered none.
    let registered = unsafe {
        let text = |name: &str| variable(environment, name).map(CStr::to_bytes);
        stats::note_file(text("CLEAVE_STATS"));
        if !Bundle::descriptors(bundle()).is_empty() {
            let budget = Budget::read();
            let layout = LAYOUT.set(sizing::largest_layout(budget, text));
            Futex::prepare(layout, budget);
            let backend = backend::start(text, layout, budget);
            let commons = backend.channel(0, layout.lane_offset(0));
            if layout.slots != 0 {
                function::share_bell(commons, layout);
            }
            let commons = layout.commons(commons);
            PROGRAM.set(Program {
                backend,
                layout,
                commons,
                cores: budget.cores(),
            });
            if let Some(path) = variable(environment, "CLEAVE_PROFILE") {
                profile::open_log(path);
            }
        }
        thread::prepare()
            && libc::pthread_atfork(Some(before_fork), None, None) == 0
            && __cxa_atexit(finish, core::ptr::null_mut(), core::ptr::null_mut()) == 0
    };
    if !registered {
        fail(format_args!(
            "the C library has no room for the runtime's handlers"
        ));
    }
}

extern "C" fn before_fork() {
    drain();
    if let Some(program) = PROGRAM.get() {
        program.backend.offer_to_fork();
    }
}

/// It is both an exit handler and a destructor. Which comes last depends on how this was loaded.
extern "C" fn finish() {
    let is_last = IS_FINISHING.swap(true, Relaxed);
    drain();
    let has_lost = |program: &Program| program.backend.tenure() == Tenure::Lost;

    if is_last && has_enclaves() {
        system::flush_streams();
    }
    if is_last && !PROGRAM.get().is_some_and(has_lost) {
        stats::write_file();
    }
}

/// A variable that is set and not empty. A set-user-ID program does not obey its caller's.
///
/// # Safety
/// `environment` is null, or a null-terminated list of C strings. `getenv` does not work this early.
unsafe fn variable(environment: Strings, name: &str) -> Option<&'static CStr> {
    // SAFETY: the caller's promise.
    unsafe {
        if environment.is_null() || libc::getauxval(libc::AT_SECURE) != 0 {
            return None;
        }
        (0..)
            .map(|index| *environment.add(index))
            .take_while(|entry| !entry.is_null())
            .map(|entry| CStr::from_ptr(entry).to_bytes_with_nul())
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            .and_then(|value| CStr::from_bytes_with_nul(value).ok())
            .filter(|value| !value.is_empty())
    }
}
