//! The program that both back ends execute, to get an address space that holds nothing of
//! the host's. It becomes the monitor, and forks a process for each enclave.
#![cfg_attr(not(test), no_std, no_main)]
#![cfg(not(test))]

mod enclave;
mod faults;
mod freestanding;
mod image;
mod monitor;
mod placement;
mod services;
mod sgx;
mod vdso;

use core::sync::atomic::Ordering::SeqCst;

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::Bundle;
use cleave_boundary::platform::LinkKey;
use cleave_loader::control::{CONTROL_FILE, Control, During, Failure, READY_PIPE, Step};
use cleave_loader::linux::{self, *};
use cleave_loader::{features, plain_syscall, syscall};

/// The exit status of a process that could not start. The control page has the reason.
const NOT_STARTED: usize = 125;

extern "C" fn main(stack: *mut usize) -> ! {
    vdso::FIRST_STACK.store(stack, SeqCst);
    let Ok(page) = map(None, PAGE, Some(CONTROL_FILE)) else {
        exit(NOT_STARTED)
    };
    // SAFETY: the host has put a `Control` there. An enclave unmaps it only when it cannot return.
    let control: &'static Control = unsafe { page.cast().as_ref() };
    let Err(failure) = start(control);
    control.fail(failure);
    exit(NOT_STARTED)
}

fn start(control: &'static Control) -> Result<core::convert::Infallible, Failure> {
    isolate(control.is_debug)?;
    let layout = control.layout;
    let file_size = PAGE + control.bundle_size;
    let file = map(None, file_size, Some(CONTROL_FILE)).during(Step::Share)?;
    // SAFETY: it has just been mapped, and the host does not change it while it waits for us.
    let bundle = unsafe { core::slice::from_raw_parts(file.add(PAGE).as_ptr(), file_size - PAGE) };

    let keys = KeyTable::generate(layout.enclaves)?;
    let offers = control.is_sgx.then(|| sgx::share_offers(layout.enclaves));
    let offers = offers.transpose().during(Step::Share)?;
    let features = features::read();
    control
        .has_avx2
        .store(features::has_avx2(&features), SeqCst);
    let monitor = plain_syscall!(__NR_getpid).during(Step::Fork)?;
    monitor::notice_children().during(Step::Fork)?;

    let mut children = [0; MAX_ENCLAVES];
    for (index, descriptor) in Bundle::descriptors(bundle).iter().enumerate() {
        children[index] = plain_syscall!(__NR_fork).during(Step::Fork)?;
        if children[index] == 0 {
            let loaded = enclave::load(monitor, descriptor, bundle, control, features, offers)?;
            services::keep_keys(|peer| keys.shared_by(index, peer), &descriptor.config);
            keys.forget()?;
            // SAFETY: neither `bundle` nor `descriptor` is used again.
            unsafe { syscall!(__NR_munmap, file.as_ptr(), file_size) }.during(Step::LockDown)?;
            return loaded.enter(control);
        }
        control.processes[index].store(children[index], SeqCst);
    }
    keys.forget()?;
    control.monitor.hold().during(Step::Fork)?;
    close(READY_PIPE);
    monitor::watch(control, &children[..layout.enclaves])
}

/// Cuts what ties this process still has to the host's, before any secret exists.
fn isolate(is_debug: bool) -> Result<(), Failure> {
    if !is_debug {
        // The file that was executed is unreadable, so for an ordinary user this is so already.
        // SAFETY: it takes no pointer.
        unsafe { syscall!(__NR_prctl, prctl::PR_SET_DUMPABLE, 0) }.during(Step::LockDown)?;
        refuse_tracer()?;
    }
    plain_syscall!(__NR_close_range, READY_PIPE + 1, u32::MAX).during(Step::LockDown)?;
    plain_syscall!(__NR_setsid).during(Step::LockDown)?;
    // SAFETY: the path is a C string.
    unsafe { syscall!(__NR_chdir, c"/") }.during(Step::LockDown)?;
    set_name(c"cleave-monitor");
    Ok(())
}

/// A tracer that was attached before this process became non-dumpable would stay attached.
fn refuse_tracer() -> Result<(), Failure> {
    const UNTRACED: &[u8] = b"TracerPid:\t0";
    let mut status = [0; 512];
    let file = linux::open(c"/proc/self/status", O_RDONLY).during(Step::Inspect)?;
    read_fully(file, &mut status).during(Step::Inspect)?;
    if status
        .split(|&byte| byte == b'\n')
        .any(|line| line == UNTRACED)
    {
        Ok(())
    } else {
        Err(Failure(Step::Traced, Errno(0)))
    }
}

/// A random key for each pair of enclaves, in pages of their own.
struct KeyTable {
    keys: &'static [LinkKey],
    enclaves: usize,
}

impl KeyTable {
    fn generate(enclaves: usize) -> Result<Self, Failure> {
        let size = enclaves * enclaves * size_of::<LinkKey>();
        let start = map(None, size, None).during(Step::Load)?;
        // SAFETY: the pages have just been mapped, and stay until `forget`.
        let bytes = unsafe { core::slice::from_raw_parts_mut(start.as_ptr(), size) };
        services::fill_random(bytes).during(Step::Load)?;
        Ok(Self {
            keys: bytes.as_chunks().0,
            enclaves,
        })
    }

    fn shared_by(&self, one: usize, other: usize) -> LinkKey {
        self.keys[one.min(other) * self.enclaves + one.max(other)]
    }

    fn forget(self) -> Result<usize, Failure> {
        // SAFETY: this consumes the only reference.
        unsafe { syscall!(__NR_munmap, self.keys.as_ptr(), size_of_val(self.keys)) }
            .during(Step::LockDown)
    }
}
