//! A thread that ends the host when an enclave has ended, whatever the host is doing.
//!
//! It is made with a bare `clone`. After `pthread_create` the C library would take locks in every
//! `malloc` and `getc`, which costs a single-threaded program dearly.

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use cleave_boundary::PAGE;
use cleave_boundary::calls::table;
use cleave_boundary::image::Config;
use cleave_loader::control::{Control, During, Failure, Step};
use cleave_loader::linux::*;
use cleave_loader::plain_syscall;
use cleave_loader::seccomp::{Allow, Scope, allow_only};

use super::{PROCESS, Process, explain};
use crate::backend::{Backend, Tenure};
use crate::fatal::STANDARD_ERROR;
use crate::system::configs;

const STACK: usize = 16 * PAGE;

/// 1 once the watcher is in place.
static WATCHING: AtomicUsize = AtomicUsize::new(0);

/// Returns once the watcher is in place. Until then the monitor would not notice this process end,
/// and the program could give up privileges that the watcher would keep.
pub fn start() -> Result<(), Failure> {
    let process = PROCESS.get().expect("the back end has started");

    let stack = map(None, STACK, None).during(Step::Fork)?;
    WATCHING.store(0, SeqCst);
    // It inherits the mask, and so never runs one of the program's handlers.
    let blocked = block_signals(!0);
    // SAFETY: the stack is new, and `watch` uses nothing thread-local.
    let started = unsafe { clone(THREAD, stack.as_ptr().add(STACK), watch, process) };
    while started.is_ok() && WATCHING.load(SeqCst) == 0 {
        futex_wait(&WATCHING, 0, None);
    }
    block_signals(blocked);
    started.map(drop).during(Step::Fork)
}

extern "C" fn watch(process: &Process) -> ! {
    let control = process.control;
    set_name(c"cleave-watcher");
    if let Err(failure) = control.host.hold().during(Step::Fork) {
        explain::failure_to_start(failure);
    }
    control.watched.store(process.token.load(SeqCst), SeqCst);
    if can_give_up_privileges(control)
        && let Err(failure) = confine().during(Step::LockDown)
    {
        explain::failure_to_start(failure);
    }
    WATCHING.store(1, SeqCst);
    futex_wake(&WATCHING);
    while !control.monitor.has_ended() {
        control.monitor.await_end();
    }
    if process.tenure() != Tenure::Lost {
        explain::ending(control);
    }
    loop {
        let _ = plain_syscall!(__NR_exit, 0);
    }
}

/// The host of a cloud function has no code but this runtime's.
fn can_give_up_privileges(control: &Control) -> bool {
    let calls = [&table::SETUID, &table::SETGID, &table::SETGROUPS];
    let relays_one = |config: &Config| calls.iter().any(|it| config.system.can_call(it.row));
    control.request().layout.slots == 0 || configs().any(relays_one)
}

/// When a program gives up privileges, the C library takes them only from the threads it knows. So
/// this one makes its own useless: it can report, and end this process, and nothing else.
fn confine() -> Outcome<()> {
    let process = u32::try_from(plain_syscall!(__NR_getpid)?).expect("process ids have 22 bits");
    allow_only(
        Scope::Thread,
        &[&[
            Allow(__NR_futex, &[]),
            Allow(__NR_poll, &[]),
            Allow(__NR_restart_syscall, &[]),
            Allow(__NR_write, &[(0, STANDARD_ERROR)]),
            Allow(__NR_rt_sigaction, &[]),
            Allow(__NR_rt_sigprocmask, &[]),
            Allow(__NR_getpid, &[]),
            Allow(__NR_gettid, &[]),
            Allow(__NR_tgkill, &[(0, process)]),
            Allow(__NR_exit, &[]),
            Allow(__NR_exit_group, &[]),
        ]],
    )
}
