//! Signal handlers. The host's own handler starts an activation that runs the enclave's, so masks
//! and interrupted calls are the kernel's business.

use core::cell::Cell;

use cleave_boundary::calls::Numbers;
use cleave_boundary::calls::table::{SIGACTION, SIGWAIT};
use linux_raw_sys::errno::EINVAL;
use linux_raw_sys::general::*;

use super::relay::relay_unchecked_paths;
use super::{Outcome, answers, at, int};
use crate::{Local, lock};

/// `SIG_DFL` and `SIG_IGN` are below it, and handlers are not.
const CATCH: usize = 2;

/// These end an enclave at once, so no handler may be run for them.
const FAULTS: [u32; 6] = [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS];

/// A `siginfo_t`, whose first field is the signal. The host has no say in the others.
type Information = [u32; 32];

/// The kernel's `struct sigaction`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Action {
    handler: usize,
    flags: usize,
    restorer: usize,
    mask: usize,
}

const DEFAULT: Action = Action {
    handler: 0,
    flags: 0,
    restorer: 0,
    mask: 0,
};

static ACTIONS: Local<[Cell<Action>; 65]> = Local([const { Cell::new(DEFAULT) }; 65]);

/// # Safety
/// Each pointer is null or valid.
pub unsafe fn act(signal: u32, new: *const Action, old: *mut Action) -> Outcome {
    let action = ACTIONS.get(signal as usize).ok_or(EINVAL)?;
    let mut before = action.get();
    // SAFETY: the caller's promise, and the call has no pointer.
    unsafe {
        if let Some(&new) = new.as_ref() {
            action.set(new);
            if !FAULTS.contains(&signal) {
                let registers = [
                    signal as usize,
                    new.handler.min(CATCH),
                    new.flags,
                    new.mask,
                    0,
                    0,
                ];
                let hosts = relay_unchecked_paths(&SIGACTION, registers);
                // The program may have been started with the signal ignored.
                let is_ignored = hosts.inspect_err(|_| action.set(before))? == 1;
                before.handler = before.handler.max(is_ignored.into());
            }
        }
        if let Some(old) = old.as_mut() {
            *old = before;
        }
    }
    Ok(0)
}

/// # Safety
/// The pointers are as the manual page of `sigtimedwait` requires.
pub unsafe fn wait(registers: Numbers) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        let signal = relay_unchecked_paths(&SIGWAIT, registers)?;
        let awaited = at::<u64>(registers[0]).read();
        answers::require((1..=64).contains(&signal) && awaited >> (signal - 1) & 1 == 1);
        if let Some(information) = at::<Information>(registers[1]).as_mut() {
            *information = describe(int(signal));
        }
        Ok(signal)
    }
}

fn describe(signal: u32) -> Information {
    let mut information = [0; 32];
    information[0] = signal;
    information
}

/// Runs the handler, if the signal still has one.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_deliver(signal: usize) {
    let Some(action) = ACTIONS.get(signal) else {
        return;
    };
    let handler = lock::holding(|| {
        let Action { handler, flags, .. } = action.get();
        if handler >= CATCH && int(flags) & SA_RESETHAND != 0 {
            action.set(DEFAULT);
        }
        handler
    });
    if handler < CATCH || FAULTS.contains(&int(signal)) {
        return;
    }
    // A zeroed `ucontext_t`: there is no interrupted code to describe.
    let mut context = [0_usize; 128];
    // SAFETY: the program has said that this is a handler. One that takes only the signal ignores
    // the other registers.
    unsafe {
        let handler: extern "C" fn(u32, &mut Information, &mut [usize; 128]) =
            core::mem::transmute(handler);
        handler(int(signal), &mut describe(int(signal)), &mut context);
    }
}
