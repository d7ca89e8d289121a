//! The parent of the enclaves. It ends them when the host is gone, and tells the host why when one
//! of them ends first.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use cleave_loader::control::{CONTROL_FILE, Control};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

/// In seconds and nanoseconds, how long to sleep while no thread holds [`Control::host`]. Nothing
/// announces the end of a forked host that never had work.
const UNWATCHED: [usize; 2] = [0, 250_000_000];

/// While one does, the kernel announces its end, unless the host's memory has been taken from it first.
const WATCHED: [usize; 2] = [60, 0];

/// The limit of the next sleep. A child's end zeroes it, in case that sleep is yet to begin.
static LIMIT: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

fn set_limit(limit: [usize; 2]) {
    LIMIT[0].store(limit[0], SeqCst);
    LIMIT[1].store(limit[1], SeqCst);
}

/// Makes the end of a child interrupt the monitor's sleep. Other signals stay blocked, here and in
/// the enclaves, so that a signal for the whole service reaches a host that can still use them.
pub fn notice_children() -> Outcome {
    extern "C" fn cut_sleep_short() {
        set_limit([0, 0]);
    }

    #[unsafe(naked)]
    extern "C" fn return_from_handler() {
        core::arch::naked_asm!("mov eax, {}", "syscall", const __NR_rt_sigreturn)
    }

    let [handler, restorer] =
        [cut_sleep_short, return_from_handler].map(|function| function as usize);
    let action = [handler, SA_RESTORER as usize, restorer, 0];
    // SAFETY: this is the kernel's `struct sigaction`, and the handler uses only atomics.
    unsafe { syscall!(__NR_rt_sigaction, SIGCHLD, &raw const action, 0, 8) }
}

pub fn watch(control: &Control, enclaves: &[usize]) -> ! {
    block_signals(!signal_bit(SIGCHLD));
    let ended = loop {
        let holder = control.host.holder();
        set_limit(if holder.is_alive() {
            WATCHED
        } else {
            UNWATCHED
        });
        if let Ok((child @ 1.., status)) = reap(WNOHANG) {
            let index = enclaves.iter().position(|&enclave| enclave == child);
            control.ending.write(index.unwrap_or(0), status);
            break child;
        }
        if host_is_gone(control) {
            break 0;
        }
        control.host.nap(holder, &LIMIT);
    };
    for &enclave in enclaves.iter().filter(|&&enclave| enclave != ended) {
        let _ = plain_syscall!(__NR_kill, enclave, SIGKILL);
    }
    while reap(0) != Err(Errno(errno::ECHILD as usize)) {}
    exit(0)
}

fn reap(options: u32) -> Outcome<(usize, usize)> {
    let mut status = 0_u32;
    // SAFETY: the status is writable.
    let child = unsafe { syscall!(__NR_wait4, -1, &raw mut status, options) }?;
    Ok((child, status as usize))
}

fn host_is_gone(control: &Control) -> bool {
    // In this order: an owner that has ended can no longer fork and pass the enclaves on.
    let watched = control.watched.load(SeqCst);
    let owner_has_ended = control.host.has_ended() && control.owner.load(SeqCst) == watched;
    owner_has_ended || plain_syscall!(__NR_flock, CONTROL_FILE, LOCK_EX | LOCK_NB).is_ok()
}
