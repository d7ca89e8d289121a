//! The host of a cloud function. It only performs the enclave's system calls: messages go straight
//! through the switchboard.

use core::ffi::c_int;
use core::ptr::NonNull;

use cleave_boundary::calls::entry;
use cleave_boundary::channel::Layout;
use cleave_loader::linux::*;
use cleave_loader::switchboard::{self, HOSTS_FILE};
use cleave_loader::{plain_syscall, syscall};

use crate::fatal::fail;
use crate::program::program;
use crate::text::Reason;
use crate::thread;

core::arch::global_asm!(".hidden cleave_host_function");

/// # Safety
/// As for [`switchboard::share_bell`].
pub unsafe fn share_bell(commons: NonNull<u8>, layout: &Layout) {
    // The enclave's own calls on its standard input must not reach the switchboard.
    let close_input = |_| plain_syscall!(__NR_dup2, open(c"/dev/null", O_RDONLY)?, HOSTS_FILE);
    // SAFETY: the caller's promise.
    let shared = unsafe { switchboard::share_bell(commons, layout, HOSTS_FILE) };
    if let Err(errno) = shared.and_then(close_input) {
        fail(format_args!("cannot join the node: {}", Reason(errno)));
    }
}

/// The link names this `main`. It returns when the function has stopped in good order.
#[unsafe(no_mangle)]
extern "C" fn cleave_host_function() -> c_int {
    if program().layout.slots == 0 {
        fail(format_args!(
            "this is a cloud function; start it with `cleave up` or `cleave deploy`"
        ));
    }
    // SAFETY: it takes no pointer.
    let _ = unsafe { syscall!(__NR_prctl, prctl::PR_SET_PDEATHSIG, SIGKILL) };
    // The node reads this process's output, so it may have ended before that call if nobody does.
    let mut output = libc::pollfd {
        fd: 1,
        events: 0,
        revents: 0,
    };
    // SAFETY: there is one entry.
    if unsafe { libc::poll(&raw mut output, 1, 0) } > 0 {
        return 1;
    }
    thread::run_entry(entry::MAIN, 0, 0);
    thread::run_entry(entry::WORKER, 0, 0);
    0
}
