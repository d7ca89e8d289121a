//! The page through which the host and the monitor learn what has become of each other. Enclaves do
//! not map it.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use cleave_boundary::channel::{Layout, MAX_ENCLAVES};

use crate::budget::Budget;
use crate::linux::{
    __NR_futex, __NR_gettid, __NR_set_robust_list, Errno, F_SEAL_GROW, F_SEAL_SHRINK, F_SEAL_WRITE,
    FUTEX_OWNER_DIED, FUTEX_WAIT, FUTEX_WAITERS, Outcome, futex_wait, futex_wake,
};
use crate::{plain_syscall, syscall};

/// The loader's descriptor for a file that holds a [`Control`] page and then, for the platform
/// service, the bundle. The host has locked that file, and the lock lasts as long as any process keeps
/// the host's mapping of it.
pub const CONTROL_FILE: usize = 0;

/// The loader's descriptor for the channel.
pub const CHANNEL_FILE: usize = 1;

/// The loader's descriptor for a socket, on which the host has sent the file of each store. Its closing
/// tells the host that every enclave is loaded.
pub const READY_PIPE: usize = 2;

/// The loader's descriptor for the file that it was executed from, unless it is the platform service.
/// The bundle ends that file, and starts on a page.
pub const LOADER_FILE: usize = 3;

/// That file has these, so that nobody can change it.
pub const SEALS: u32 = F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW;

/// The first byte that a host sends the platform service. It changes when anything that the two share
/// does.
pub const VERSION: u8 = 3;

/// What the host asks of the loader. Any contents are valid.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Request {
    /// That of the channel.
    pub layout: Layout,
    /// The host's.
    pub budget: Budget,
    /// 1 if debuggers may attach.
    pub is_debug: usize,
    /// 1 if each process is to hold an SGX enclave.
    pub is_sgx: usize,
    /// Bytes in the bundle, without the loader.
    pub bundle_size: usize,
    /// Where the user's own platform key is, filled with zeros.
    pub key_folder: [u8; 1024],
}

impl Request {
    /// The text of that.
    pub fn key_folder(&self) -> &[u8] {
        self.key_folder
            .split(|&byte| byte == 0)
            .next()
            .unwrap_or_default()
    }
}

/// The first page of the control file.
#[repr(C)]
pub struct Control {
    /// Written before the loader starts.
    pub request: UnsafeCell<Request>,
    /// The loader's finding, which saves the host from asking the processor too.
    pub has_avx2: AtomicBool,
    /// The monitor's thread.
    pub monitor: Presence,
    /// The watcher thread of the host process whose token is in `watched`.
    pub host: Presence,
    /// See `host`.
    pub watched: AtomicUsize,
    /// The token of the process that has the enclaves or, after a fork, a ticket for claiming them.
    pub owner: AtomicUsize,
    /// The last token or ticket handed out.
    pub last_token: AtomicUsize,
    /// The [`Step`] at which the start failed, and the error number.
    failure: Report,
    /// The enclave that ended first, and its status as `wait` gave it.
    pub ending: Report,
    /// The process of each enclave, for debuggers.
    pub processes: [AtomicUsize; MAX_ENCLAVES],
}

const _: () = assert!(size_of::<Control>() <= cleave_boundary::PAGE);

// SAFETY: the request is written before anything shares it.
unsafe impl Sync for Control {}

impl Control {
    /// A copy, which the host cannot change.
    pub fn request(&self) -> Request {
        // SAFETY: it consists of integers.
        unsafe { self.request.get().read_volatile() }
    }

    /// Records why the enclaves could not be started.
    pub fn fail(&self, Failure(step, Errno(errno)): Failure) {
        self.failure.write(step as usize, errno);
    }

    /// Why the enclaves could not be started, if that is so.
    pub fn failure(&self) -> Option<Failure> {
        use Step::*;
        let (step, errno) = self.failure.read()?;
        let steps = [
            Share,
            Execute,
            Inspect,
            Traced,
            Fork,
            Load,
            LockDown,
            SgxDevice,
            SgxKernel,
            SgxSize,
            SgxBuild,
            SgxSignature,
            Service,
            PlatformKey,
            Measure,
        ];
        Some(Failure(*steps.get(step)?, Errno(errno)))
    }
}

/// Two small numbers, or nothing yet.
#[repr(C)]
pub struct Report(AtomicUsize);

impl Report {
    /// Sets them, unless they are set already.
    pub fn write(&self, subject: usize, detail: usize) {
        let _ = self
            .0
            .compare_exchange(0, (subject + 1) << 32 | detail, SeqCst, SeqCst);
    }

    /// What was written.
    pub fn read(&self) -> Option<(usize, usize)> {
        let both = self.0.load(SeqCst);
        Some(((both >> 32).checked_sub(1)?, both % (1 << 32)))
    }
}

/// A part of starting the enclaves.
#[derive(Clone, Copy)]
pub enum Step {
    /// Making or mapping the shared files.
    Share,
    /// Executing the loader.
    Execute,
    /// Using `/proc`.
    Inspect,
    /// Finding that a debugger is attached.
    Traced,
    /// Making a process or thread.
    Fork,
    /// Mapping an image and its heap.
    Load,
    /// Giving up files, system calls or the right to be debugged.
    LockDown,
    /// Opening the SGX device.
    SgxDevice,
    /// Finding the vDSO's entry.
    SgxKernel,
    /// Finding a form of the image that this machine can build.
    SgxSize,
    /// Creating the enclave, and adding or mapping its pages.
    SgxBuild,
    /// Initialising it.
    SgxSignature,
    /// Reaching the platform service.
    Service,
    /// Reading or making the platform's key.
    PlatformKey,
    /// Finding that the images are as they were signed.
    Measure,
}

/// Where and why the start failed.
#[derive(Clone, Copy)]
pub struct Failure(pub Step, pub Errno);

/// Says which step a system call belongs to.
pub trait During<T> {
    /// Adds the step to an error.
    fn during(self, step: Step) -> Result<T, Failure>;
}

impl<T> During<T> for Outcome<T> {
    fn during(self, step: Step) -> Result<T, Failure> {
        self.map_err(|errno| Failure(step, errno))
    }
}

/// A robust futex, which the kernel marks when the thread that holds it ends, however it ends.
#[repr(C)]
pub struct Presence(AtomicU32);

impl Presence {
    /// Holds it for the rest of this thread's life. Only one thread in a process may do so, and it
    /// must not be one of the C library's, which has its own use for the robust list.
    pub fn hold(&'static self) -> Outcome<()> {
        // The kernel's `robust_list_head`, of three words, and then the list's only entry.
        static LIST: [AtomicUsize; 4] = [const { AtomicUsize::new(0) }; 4];
        let [head, entry] = [&LIST[0], &LIST[3]].map(|word| word.as_ptr().expose_provenance());
        LIST[0].store(entry, SeqCst);
        LIST[1].store(
            self.0.as_ptr().expose_provenance().wrapping_sub(entry),
            SeqCst,
        );
        LIST[3].store(head, SeqCst);
        // SAFETY: the list and the word last as long as the thread.
        unsafe { syscall!(__NR_set_robust_list, head, 3 * size_of::<usize>()) }?;
        let thread = u32::try_from(plain_syscall!(__NR_gettid)?).expect("thread ids have 22 bits");
        self.0.store(thread | FUTEX_WAITERS, SeqCst);
        Ok(())
    }

    /// Whether a live thread holds it.
    pub fn is_held(&self) -> bool {
        self.holder().is_alive()
    }

    /// Whether the thread that held it has ended.
    pub fn has_ended(&self) -> bool {
        self.0.load(SeqCst) & FUTEX_OWNER_DIED != 0
    }

    /// Sleeps until the holder ends, or less long.
    pub fn await_end(&self) {
        let word = self.0.load(SeqCst);
        if word & FUTEX_OWNER_DIED == 0 {
            futex_wait(&self.0, word as usize, None);
        }
        // The kernel wakes only one of those who wait.
        futex_wake(&self.0);
    }

    /// Who holds it now, for [`Self::nap`].
    pub fn holder(&self) -> Holder {
        Holder(self.0.load(SeqCst))
    }

    /// Sleeps while that is so, up to a limit in seconds and nanoseconds, or until a signal is handled.
    pub fn nap(&self, holder: Holder, limit: &[AtomicUsize; 2]) {
        let (word, limit) = (self.0.as_ptr(), limit.as_ptr());
        // SAFETY: the kernel only reads, and two words are a `struct timespec`.
        let _ = unsafe { syscall!(__NR_futex, word, FUTEX_WAIT, holder.0, limit) };
    }
}

/// What a [`Presence`] was at one time.
#[derive(Clone, Copy)]
pub struct Holder(u32);

impl Holder {
    /// Whether there was one, and it had not ended.
    pub fn is_alive(self) -> bool {
        self.0 != 0 && self.0 & FUTEX_OWNER_DIED == 0
    }
}
