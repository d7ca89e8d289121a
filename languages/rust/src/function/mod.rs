//! Cloud functions: a library that `cleave up` and `cleave deploy` run in an enclave of its own.
//!
//! ```
//! use cleave::function::{self, call};
//!
//! cleave::function!(init);
//!
//! fn init() {
//!     function::on("shout", async |request| {
//!         let reply = call("echo", "echo", request.body()).await?;
//!         Ok(reply.to_ascii_uppercase())
//!     });
//! }
//! ```
//!
//! Each handler has a thread of the enclave to itself, so it may block, and its future need not be
//! `Send`. A panic stops the enclave, and its message is never made. A plain build has no runtime,
//! so there calls fail with [`Error::NotDeployed`].

mod calling;
mod error;
mod executor;
mod serving;
mod sys;
mod timers;

use std::ffi::{CStr, CString};

pub use calling::{Session, call, call_once};
pub use error::Error;
pub use executor::block_on;
pub use serving::{Failure, Request, on, on_session};
pub use timers::{Timer, after, every, sleep};

/// Makes a library a function, and names its hooks.
///
/// `init` adds the handlers, and cannot call other functions yet. `start` follows once the group
/// has been attested, and `stop` precedes an orderly end. Those two are optional, and `async`.
///
/// ```
/// cleave::function!(init, start = warm_up, stop = flush);
///
/// fn init() {}
/// async fn warm_up() {}
/// async fn flush() {}
/// ```
#[macro_export]
macro_rules! function {
    ($init:expr $(, start = $start:expr)? $(, stop = $stop:expr)? $(,)?) => {
        const _: () = {
            // SAFETY, for each: the runtime calls this name with this signature, and only this
            // macro defines it.
            #[unsafe(no_mangle)]
            extern "C" fn cleave_function_init() {
                let () = $init();
            }

            #[unsafe(no_mangle)]
            extern "C" fn cleave_function_start() {
                $(let () = $crate::function::block_on($start());)?
            }

            #[unsafe(no_mangle)]
            extern "C" fn cleave_function_stop() {
                $(let () = $crate::function::block_on($stop());)?
            }
        };
    };
}

/// A value from the manifest's `settings`, as text.
pub fn setting(name: &str) -> Option<&'static str> {
    let name = c_name(name).ok()?;
    // SAFETY: the name ends in a NUL.
    let value = unsafe { sys::cleave_setting(name.as_ptr()) };
    // SAFETY: a setting is a string in the image, which never changes.
    let value = (!value.is_null()).then(|| unsafe { CStr::from_ptr(value) });
    value?.to_str().ok()
}

/// Which of the function's instances this is, from 0. It is known from `start` on.
pub fn instance() -> Option<usize> {
    // SAFETY: it takes nothing.
    unsafe { sys::cleave_instance() }.try_into().ok()
}

/// How many instances a function has that this one may call.
pub fn instances(function: &str) -> Result<usize, Error> {
    let name = c_name(function)?;
    // SAFETY: the name ends in a NUL.
    let count = unsafe { sys::cleave_instances(name.as_ptr()) };
    count.try_into().map_err(|_| Error::last())
}

/// Gives a line to `cleave logs`. The host reads it.
pub fn log(text: &str) {
    let text = CString::new(text.replace('\0', "\\0")).unwrap_or_default();
    // SAFETY: the text ends in a NUL.
    unsafe { sys::cleave_log(text.as_ptr()) }
}

fn c_name(name: &str) -> Result<CString, Error> {
    CString::new(name).or(Err(Error::Invalid))
}
