//! The parent of the enclaves. It ends them when the host is gone, and tells the host why when one
//! of them ends first.

use core::sync::atomic::Ordering::SeqCst;

use cleave_loader::control::{CONTROL_FILE, Control};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

/// Most endings wake the monitor at once. This bounds the rest, such as that of a forked host that
/// never had work.
const PERIOD: __kernel_timespec = __kernel_timespec {
    tv_sec: 0,
    tv_nsec: 250_000_000,
};

/// Makes the end of a child interrupt the monitor's sleep. Other signals stay blocked, here and in
/// the enclaves, so that a signal for the whole service reaches a host that can still use them.
pub fn notice_children() -> Outcome {
    extern "C" fn do_nothing() {}

    #[unsafe(naked)]
    extern "C" fn return_from_handler() {
        core::arch::naked_asm!("mov eax, {}", "syscall", const __NR_rt_sigreturn)
    }

    let [handler, restorer] = [do_nothing, return_from_handler].map(|function| function as usize);
    let action = [handler, SA_RESTORER as usize, restorer, 0];
    // SAFETY: this is the kernel's `struct sigaction`, and the handler does nothing.
    unsafe { syscall!(__NR_rt_sigaction, SIGCHLD, &raw const action, 0, 8) }
}

pub fn watch(control: &Control, enclaves: &[usize]) -> ! {
    block_signals(!signal_bit(SIGCHLD));
    let ended = loop {
        if let Ok((child @ 1.., status)) = reap(WNOHANG) {
            let index = enclaves.iter().position(|&enclave| enclave == child);
            control.ending.write(index.unwrap_or(0), status);
            break child;
        }
        if host_is_gone(control) {
            break 0;
        }
        control.host.nap(&PERIOD);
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
