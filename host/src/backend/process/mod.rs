//! Each enclave has a locked-down process. Under `sgx`, that process holds an SGX enclave.
//!
//! ```text
//! host ── watcher thread ┄┄ control page ┄┄ monitor ─┬─ enclave
//!   └┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄ channel ┄┄┄┄┄┄┄┄┄┄┄┄┄┄┄┴─ enclave
//! ```
//!
//! The host keeps two mappings and no file descriptor, so it may close them all.

mod explain;
mod spawn;
mod watcher;

use core::ptr::NonNull;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::Bundle;
use cleave_loader::control::{Control, During, Failure, Request, Step};
use cleave_loader::linux::*;
use cleave_loader::syscall;

use super::{Backend, Tenure};
use crate::fatal::fail;
use crate::outbox::{allocate, memory};
use crate::program::{SetAtStart, bundle};

static PROCESS: SetAtStart<Process> = SetAtStart::new();

struct Process {
    control: &'static Control,
    /// The address at which the start of the channel is mapped.
    channel: usize,
    /// This process's name in [`Control::owner`]. The kernel zeroes it in a child, however that
    /// was forked, so no child can take itself for the owner.
    token: &'static AtomicUsize,
    /// What the owner word held when this process last forked, or was forked.
    ticket: AtomicUsize,
}

/// # Safety
/// As for [`SetAtStart::set`].
pub unsafe fn start(request: &Request, service: Option<&[u8]>) -> &'static dyn Backend {
    let process =
        launch(request, service).unwrap_or_else(|failure| explain::failure_to_start(failure));
    // SAFETY: the caller's promise.
    let process = unsafe { PROCESS.set(process) };
    process.claim();
    if Bundle::is_debug(bundle()) {
        cleave_enclaves_started(&process.control.processes);
    }
    process
}

core::arch::global_asm!(".hidden cleave_enclaves_started");

/// `cleave gdb` stops here, and attaches to them.
#[inline(never)]
#[unsafe(no_mangle)]
extern "C" fn cleave_enclaves_started(processes: &[AtomicUsize; MAX_ENCLAVES]) {
    core::hint::black_box(processes);
}

fn launch(request: &Request, service: Option<&[u8]>) -> Result<Process, Failure> {
    let (control, channel) = spawn::enclaves(request, service)?;
    if control.has_avx2.load(SeqCst) {
        // SAFETY: the loader has asked the processor.
        unsafe { cleave_boundary::use_avx2() };
    }
    let page = allocate::<AtomicUsize>(PAGE);
    // SAFETY: the page is new and stays mapped, and zero is a valid token.
    let token = unsafe {
        syscall!(__NR_madvise, page.as_ptr(), PAGE, MADV_WIPEONFORK).during(Step::Share)?;
        page.as_ref()
    };
    let process = Process {
        control,
        channel,
        token,
        ticket: AtomicUsize::new(0),
    };
    process.offer();
    Ok(process)
}

impl Backend for Process {
    fn channel(&self, offset: usize, size: usize) -> NonNull<u8> {
        // With an old size of zero, `mremap` maps a shared file again, and needs no descriptor.
        // SAFETY: it replaces nothing, and the part that is unmapped was never used.
        unsafe {
            let again = syscall!(__NR_mremap, self.channel, 0, offset + size, MREMAP_MAYMOVE);
            let start = memory(mapping(again));
            if offset > 0 {
                let _ = syscall!(__NR_munmap, start.as_ptr(), offset);
            }
            start.add(offset)
        }
    }

    fn tenure(&self) -> Tenure {
        match self.control.owner.load(SeqCst) {
            owner if owner == self.token.load(SeqCst) => Tenure::Owned,
            owner if owner == self.ticket.load(SeqCst) => Tenure::Offered,
            _ => Tenure::Lost,
        }
    }

    fn claim(&self) {
        if self.control.owner.load(Relaxed) != self.token.load(Relaxed) {
            self.contend();
        }
    }

    fn offer_to_fork(&self) {
        if self.tenure() == Tenure::Owned {
            self.offer();
        }
    }
}

impl Process {
    fn offer(&self) {
        let ticket = self.new_token();
        self.ticket.store(ticket, SeqCst);
        self.control.owner.store(ticket, SeqCst);
    }

    /// Several threads of the process may be here at once, and another may be forking.
    #[cold]
    fn contend(&self) {
        let is_new = self
            .token
            .compare_exchange(0, self.new_token(), SeqCst, SeqCst)
            .is_ok();
        let (owner, token) = (&self.control.owner, self.token.load(SeqCst));
        loop {
            let ticket = self.ticket.load(SeqCst);
            match owner.compare_exchange(ticket, token, SeqCst, SeqCst) {
                Err(other) if other != token && ticket != self.ticket.load(SeqCst) => {}
                Err(other) if other != token => fail(format_args!(
                    "this process cannot use the enclaves: after a fork they go to the first \
                     process that has work for them, and that was another; \
                     use them in one process, with threads"
                )),
                _ => break,
            }
        }
        if is_new {
            watcher::start().unwrap_or_else(|failure| explain::failure_to_start(failure));
        }
    }

    fn new_token(&self) -> usize {
        self.control.last_token.fetch_add(1, SeqCst) + 1
    }
}
