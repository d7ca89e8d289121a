//! Turns a fork of the monitor into an enclave.

use core::convert::Infallible;
use core::ffi::CStr;
use core::ptr::NonNull;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::SeqCst;

use cleave_boundary::PAGE;
use cleave_boundary::channel::{Layout, MAX_EXECUTORS};
use cleave_boundary::image::{Config, Descriptor, EXECUTOR_STACK};
use cleave_boundary::platform::{Entry, FaultEntry, Features, Platform};
use cleave_boundary::store::Settings;
use cleave_loader::control::{CHANNEL_FILE, Control, During, Failure, READY_PIPE, Request, Step};
use cleave_loader::linux::*;
use cleave_loader::seccomp::{Allow, Scope, allow_only};
use cleave_loader::{plain_syscall, sockets, switchboard, syscall};

use crate::bundle::HeldBundle;
use crate::{NOT_STARTED, faults, image, services, sgx, store};

/// All that an enclave's process may ask of the kernel, unless it has a store. It has no file
/// descriptors, cannot make memory executable, and cannot name another process.
const ALLOWED: &[Allow<'_>] = &[
    // Sleeping on its bell.
    Allow(__NR_futex, &[(1, FUTEX_WAIT)]),
    // The kernel resumes a doze with this, if the process was stopped or frozen in it.
    Allow(__NR_restart_syscall, &[]),
    // Waking the host or a linked enclave.
    Allow(__NR_futex, &[(1, FUTEX_WAKE_OP), (5, 0)]),
    // Finding that it shares a core with its caller, and moving itself (process 0) to another.
    Allow(__NR_getcpu, &[]),
    Allow(__NR_sched_getaffinity, &[(0, 0)]),
    Allow(__NR_sched_setaffinity, &[(0, 0)]),
    // Letting the host or another enclave run while this one waits for it.
    Allow(__NR_sched_yield, &[]),
    // `cleave_random`, and the stack protector's canary.
    Allow(__NR_getrandom, &[]),
    // A stack for a new fiber: private zeros that are not executable and replace nothing.
    Allow(
        __NR_mmap,
        &[(2, READ_WRITE), (3, PRIVATE_ZEROS | MAP_FIXED_NOREPLACE)],
    ),
    // Stopping, with the reason as the status.
    Allow(__NR_exit_group, &[]),
];

/// The executors that need no more of the calls that the filter forbids.
static PREPARED: AtomicUsize = AtomicUsize::new(0);

/// An enclave that is in memory and has not run.
pub struct Loaded {
    base: usize,
    config: Config,
    way_in: WayIn,
    platform: Platform,
}

enum WayIn {
    Call(Entry),
    Sgx(sgx::Door),
}

/// With the address of the enclaves' `offers`, it is an SGX enclave.
pub fn load(
    monitor: usize,
    descriptor: &Descriptor,
    bundle: &HeldBundle,
    request: &Request,
    features: Features,
    offers: Option<usize>,
) -> Result<Loaded, Failure> {
    // SAFETY: it takes no pointer.
    unsafe { syscall!(__NR_prctl, prctl::PR_SET_PDEATHSIG, SIGKILL) }.during(Step::LockDown)?;
    if plain_syscall!(__NR_getppid) != Ok(monitor) {
        exit(NOT_STARTED);
    }
    let (config, layout) = (descriptor.config, request.layout);
    name_process(&config);
    if config.is_debug != 0 {
        // Where Yama rules, only an ancestor could attach otherwise. Elsewhere this fails.
        // SAFETY: it takes no pointer.
        let _ = unsafe { syscall!(__NR_prctl, prctl::PR_SET_PTRACER, usize::MAX) };
    }
    let channel = map(None, layout.size(), Some(CHANNEL_FILE)).during(Step::Share)?;
    if layout.slots != 0 {
        join_switchboard(channel, &layout).during(Step::Share)?;
    }
    let platform = services::platform(channel, layout, request.budget, features);
    if let Some(offers) = offers {
        let base = sgx::build(descriptor, bundle.bytes())?;
        let way_in = WayIn::Sgx(sgx::Door::new(&platform, offers)?);
        return Ok(Loaded {
            base,
            config,
            way_in,
            platform,
        });
    }
    let base = image::load(descriptor, bundle).during(Step::Load)?;
    // SAFETY: the builder has found these entry points, and the process has one thread.
    let way_in = unsafe {
        let on_fault = core::mem::transmute::<usize, FaultEntry>(base + config.fault_entry);
        faults::send_to(on_fault).during(Step::Load)?;
        WayIn::Call(core::mem::transmute::<usize, Entry>(base + config.entry))
    };
    Ok(Loaded {
        base,
        config,
        way_in,
        platform,
    })
}

/// The host has sent its file after that of the store.
fn join_switchboard(channel: NonNull<u8>, layout: &Layout) -> Outcome<()> {
    let received = sockets::receive_files(READY_PIPE).and_then(|(_, files)| files);
    let [file] = received
        .ok_or(Errno(errno::EPROTO as usize))?
        .map(|it| it as usize);
    // SAFETY: the channel has just been mapped.
    unsafe {
        switchboard::share_bell(channel, layout, file)?;
        switchboard::share_slots(channel, layout, file)?;
    }
    close(file);
    Ok(())
}

impl Loaded {
    /// Gives up all that the enclave does not need, and runs it.
    pub fn enter(self, control: &Control) -> Result<Infallible, Failure> {
        let ending = faults::SIGNALS.into_iter().chain([SIGABRT, SIGSYS]);
        block_signals(ending.fold(!0, |mask, signal| mask & !signal_bit(signal)));
        // The others wait in the image until the first has come, which is after the lock-down.
        let count = self.platform.layout.executors[self.config.index].into();
        let executors: [_; MAX_EXECUTORS] = core::array::from_fn(|number| (&self, number));
        for executor in &executors[1..count] {
            let stack = map(None, EXECUTOR_STACK, None).during(Step::Fork)?.as_ptr();
            // SAFETY: the stack is new, and this frame lasts for good.
            unsafe { clone(THREAD, stack.add(EXECUTOR_STACK), run_another, executor) }
                .during(Step::Fork)?;
        }
        self.prepare(0);
        while let prepared = PREPARED.load(SeqCst)
            && prepared < count
        {
            futex_wait(&PREPARED, prepared, None);
        }

        plain_syscall!(__NR_close_range, 0, READY_PIPE).during(Step::LockDown)?;
        // SAFETY: this function does not return from here on, so nothing uses the page again.
        let unmapped = unsafe { syscall!(__NR_munmap, &raw const *control, PAGE) };
        let also = if matches!(self.way_in, WayIn::Sgx(_)) {
            sgx::driver::ALSO_ALLOWED
        } else {
            &[]
        };
        let for_store = match self.config.store.kind {
            Settings::NONE => &[],
            _ => store::ALLOWED,
        };
        if unmapped.is_err() || allow_only(Scope::Process, &[ALLOWED, also, for_store]).is_err() {
            exit(NOT_STARTED);
        }
        self.run(0)
    }

    fn state_of(&self, executor: usize) -> usize {
        self.base + self.config.executor_state(executor)
    }

    fn prepare(&self, executor: usize) {
        let state = self.state_of(executor);
        let prepared = match self.way_in {
            // SAFETY: the loader has no thread-local storage, and nothing else uses that stack.
            WayIn::Call(_) => unsafe {
                syscall!(__NR_arch_prctl, ARCH_SET_FS, state)
                    .and(syscall!(__NR_arch_prctl, ARCH_SET_GS, state))
                    .and(faults::use_stack(state))
                    .map(drop)
            },
            WayIn::Sgx(_) => sgx::driver::prepare_thread(),
        };
        if prepared.is_err() {
            exit(NOT_STARTED);
        }
        PREPARED.fetch_add(1, SeqCst);
    }

    fn run(&self, executor: usize) -> ! {
        match &self.way_in {
            // SAFETY: the image is loaded as `Entry` requires, and `self` lasts for good.
            WayIn::Call(entry) => unsafe { entry(&*core::ptr::from_ref(&self.platform), executor) },
            WayIn::Sgx(door) => door.serve(self.state_of(executor), &self.platform),
        }
    }
}

extern "C" fn run_another(&(loaded, executor): &(&Loaded, usize)) -> ! {
    loaded.prepare(executor);
    // The filter may be in place by now, and it allows no other way to wake. This one also clears
    // a word.
    let (prepared, mut cleared) = (&raw const PREPARED, 0_u32);
    // SAFETY: the kernel writes only that word.
    let _ = unsafe {
        syscall!(
            __NR_futex,
            prepared,
            FUTEX_WAKE_OP,
            1,
            0,
            &raw mut cleared,
            0
        )
    };
    loaded.run(executor)
}

fn name_process(config: &Config) {
    let mut name = *b"cleave:\0\0\0\0\0\0\0\0\0";
    name[7..15].copy_from_slice(&config.color[..8]);
    set_name(CStr::from_bytes_until_nul(&name).unwrap_or_default());
}

/// From the kernel's `asm/prctl.h`.
const ARCH_SET_GS: u32 = 0x1001;
