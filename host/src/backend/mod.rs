//! Where enclaves run.

mod process;

use core::ffi::CStr;
use core::ptr::NonNull;

use cleave_boundary::channel::Layout;
use cleave_boundary::image::Bundle;
use cleave_loader::budget::Budget;
use cleave_loader::control::Request;
use cleave_loader::linux::{__NR_access, F_OK};
use cleave_loader::syscall;

use crate::fatal::fail;
use crate::program::bundle;
use crate::system::store::DATA_FOLDER;
use crate::text::Text;

/// The device nodes of the kernel's driver, under its present and first names, and of Intel's.
const SGX_DEVICES: [&CStr; 3] = [c"/dev/sgx_enclave", c"/dev/sgx/enclave", c"/dev/isgx"];

/// Where the platform service listens, if it is installed.
const SERVICE: &CStr = c"/run/cleave/platform.sock";

/// Enclaves that have started. The back end ends the program if one of them ends.
pub trait Backend: Sync {
    /// Whole pages of the channel, mapped for good.
    fn channel(&self, offset: usize, size: usize) -> NonNull<u8>;

    /// Whether this process has the enclaves.
    fn tenure(&self) -> Tenure;

    /// Makes the enclaves this process's, or ends it with an error. It precedes all work.
    fn claim(&self);

    /// The process is about to fork.
    fn offer_to_fork(&self);
}

/// A process's standing with the enclaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tenure {
    Owned,
    /// There was a fork, and no process has had work since.
    Offered,
    Lost,
}

/// Starts the enclaves on the back end that `CLEAVE_BACKEND` names. It never settles for a weaker
/// one.
///
/// # Safety
/// As for [`crate::program::SetAtStart::set`].
pub unsafe fn start(
    variable: impl Fn(&str) -> Option<&'static [u8]>,
    layout: &Layout,
    budget: Budget,
) -> &'static dyn Backend {
    // SAFETY: the path is a C string.
    let exists = |path: &CStr| unsafe { syscall!(__NR_access, path, F_OK) }.is_ok();
    let is_sgx = match variable("CLEAVE_BACKEND") {
        Some(b"process") => false,
        Some(b"sgx") => true,
        Some(other) => fail(format_args!(
            "CLEAVE_BACKEND is \"{}\", which is not a back end; set it to sgx or process",
            other[..other.len().min(64)].escape_ascii()
        )),
        None => SGX_DEVICES.into_iter().any(exists),
    };
    let is_debug = Bundle::is_debug(bundle());
    let usual_service = exists(SERVICE).then_some(SERVICE.to_bytes());
    let service = variable("CLEAVE_PLATFORM")
        .or(usual_service)
        .filter(|&path| {
            // A debugger could not reach another user's process.
            path != b"none" && !is_sgx && !is_debug && Bundle::wants_credentials(bundle())
        });
    let absolute = |name| variable(name).filter(|path| path.starts_with(b"/"));
    let parts = match (absolute("XDG_DATA_HOME"), absolute("HOME")) {
        (Some(data), _) => [data, b"/cleave"],
        (None, Some(home)) => [home, b"/.local/share/cleave"],
        (None, None) => [&[][..]; 2],
    };
    let mut request = Request {
        layout: *layout,
        budget,
        is_debug: is_debug.into(),
        is_sgx: is_sgx.into(),
        bundle_size: Bundle::header(bundle()).loader.start,
        key_folder: [0; 1024],
    };
    if parts[0].len() + parts[1].len() < request.key_folder.len() {
        (request
            .key_folder
            .iter_mut()
            .zip(parts.into_iter().flatten()))
        .for_each(|(to, from)| *to = *from);
    }
    let mut data_folder = Text::of(format_args!(""));
    data_folder.push(request.key_folder());
    // SAFETY: the caller's promise.
    unsafe {
        DATA_FOLDER.set(data_folder);
        process::start(&request, service)
    }
}
