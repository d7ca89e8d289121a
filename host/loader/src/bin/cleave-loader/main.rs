//! The program that both back ends execute, to get an address space that holds nothing of the
//! host's. It becomes the monitor, and forks a process for each enclave.
//!
//! As `cleave-loader --serve FOLDER` it is the platform service, for one connection on its standard
//! input. It then runs as another user than the host, and trusts nothing that it is sent.
#![cfg_attr(not(test), no_std, no_main)]
#![cfg(not(test))]

mod bundle;
mod credentials;
mod enclave;
mod faults;
mod freestanding;
mod image;
mod monitor;
mod placement;
mod platform_key;
mod services;
mod sgx;
mod signature;
mod store;
mod vdso;

use core::convert::Infallible;
use core::sync::atomic::Ordering::SeqCst;

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_ENCLAVES;
use cleave_boundary::image::Bundle;
use cleave_boundary::platform::LinkKey;
use cleave_loader::control::{
    CONTROL_FILE, Control, During, Failure, LOADER_FILE, READY_PIPE, Step, VERSION,
};
use cleave_loader::linux::{self, *};
use cleave_loader::{features, plain_syscall, sockets, syscall};

use self::bundle::HeldBundle;
use self::credentials::Issued;

/// The exit status of a process that could not start. The control page has the reason.
const NOT_STARTED: usize = 125;

extern "C" fn main(stack: *mut usize) -> ! {
    vdso::FIRST_STACK.store(stack, SeqCst);
    let is_service = vdso::argument(1) == Some(b"--serve");
    let service_folder = vdso::argument(2).filter(|_| is_service);
    if is_service && (service_folder.is_none() || take_hosts_files().is_none()) {
        exit(NOT_STARTED);
    }
    let Ok(page) = map(None, PAGE, Some(CONTROL_FILE)) else {
        exit(NOT_STARTED)
    };
    // SAFETY: the host has put a `Control` there. An enclave unmaps it only when it cannot return.
    let control: &'static Control = unsafe { page.cast().as_ref() };
    let Err(failure) = start(control, service_folder);
    control.fail(failure);
    exit(NOT_STARTED)
}

fn take_hosts_files() -> Option<()> {
    // From here on the three numbers that the files are to have are in use.
    (1..=READY_PIPE).try_for_each(|number| plain_syscall!(__NR_dup2, 0, number).ok().map(drop))?;
    let (_, files) = sockets::receive_files::<3>(0).filter(|&(version, _)| version == VERSION)?;
    block_signals(!0);
    (0_usize..)
        .zip(files?)
        .try_for_each(|(number, file)| plain_syscall!(__NR_dup2, file, number).ok().map(drop))
}

fn start(control: &'static Control, service_folder: Option<&[u8]>) -> Result<Infallible, Failure> {
    let request = control.request();
    // The service starts only what it protects.
    let is_served = service_folder.is_some();
    isolate(request.is_debug != 0 && !is_served, is_served)?;
    let hold = if is_served {
        HeldBundle::copy
    } else {
        HeldBundle::map
    };
    let held = hold(&request).during(Step::Share)?;
    let bundle = held.bytes();
    let descriptors = Bundle::descriptors(bundle);
    let is_as_requested = request.layout.is_valid()
        && request.layout.enclaves == descriptors.len()
        && (request.layout.slots == 0 || descriptors.len() == 1)
        && (request.is_debug != 0) == Bundle::is_debug(bundle)
        && !(is_served && request.is_debug | request.is_sgx != 0);
    is_as_requested
        .then_some(())
        .ok_or(Failure(Step::Measure, Errno(0)))?;

    let folder = service_folder.unwrap_or(request.key_folder());
    let mut issued = None;
    if is_served || request.is_sgx == 0 && Bundle::wants_credentials(bundle) {
        let is_needed = is_served || Bundle::needs_credentials(bundle);
        issued = credentials::issue(&held, folder, is_needed, control)?;
    }
    let keys = KeyTable::generate(descriptors.len())?;
    let offers = (request.is_sgx != 0).then(|| sgx::share_offers(descriptors.len()));
    let offers = offers.transpose().during(Step::Share)?;
    let features = features::read();
    control
        .has_avx2
        .store(features::has_avx2(&features), SeqCst);
    let monitor = plain_syscall!(__NR_getpid).during(Step::Fork)?;
    monitor::notice_children().during(Step::Fork)?;

    let forget = |keys: KeyTable, issued: Option<Issued>| {
        keys.forget()?;
        issued
            .map(Issued::forget)
            .transpose()
            .during(Step::LockDown)
    };
    let mut children = [0; MAX_ENCLAVES];
    for (index, descriptor) in descriptors.iter().enumerate() {
        let credentials = issued.as_ref().map(|issued| issued.of(index));
        let files = store::Files::receive(&descriptor.config, credentials, folder);
        children[index] = plain_syscall!(__NR_fork).during(Step::Fork)?;
        if children[index] == 0 {
            files.keep();
            services::keep_keys(
                |peer| keys.shared_by(index, peer),
                &descriptor.config,
                credentials.copied(),
            );
            forget(keys, issued)?;
            let loaded = enclave::load(monitor, descriptor, &held, &request, features, offers)?;
            // SAFETY: neither `bundle` nor `descriptor` is used again.
            unsafe { held.release() }.during(Step::LockDown)?;
            return loaded.enter(control);
        }
        files.close();
        control.processes[index].store(children[index], SeqCst);
    }
    forget(keys, issued)?;
    let count = descriptors.len();
    // SAFETY: neither `bundle` nor `descriptors` is used again.
    unsafe { held.release() }.during(Step::LockDown)?;
    control.monitor.hold().during(Step::Fork)?;
    close(READY_PIPE);
    monitor::watch(control, &children[..count])
}

/// Cuts what ties this process still has to the host's, before any secret exists.
fn isolate(is_debug: bool, is_served: bool) -> Result<(), Failure> {
    if !is_debug {
        // The file that was executed is unreadable, so for an ordinary user this is so already.
        // SAFETY: it takes no pointer.
        unsafe { syscall!(__NR_prctl, prctl::PR_SET_DUMPABLE, 0) }.during(Step::LockDown)?;
        refuse_tracer()?;
    }
    let last_file = if is_served { READY_PIPE } else { LOADER_FILE };
    plain_syscall!(__NR_close_range, last_file + 1, u32::MAX).during(Step::LockDown)?;
    // A service has a session already.
    if !is_served {
        plain_syscall!(__NR_setsid).during(Step::LockDown)?;
    }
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
        assert!(one.max(other) < self.enclaves);
        self.keys[one.min(other) * self.enclaves + one.max(other)]
    }

    fn forget(self) -> Result<usize, Failure> {
        // SAFETY: this consumes the only reference.
        unsafe { syscall!(__NR_munmap, self.keys.as_ptr(), size_of_val(self.keys)) }
            .during(Step::LockDown)
    }
}
