//! The two files that the process of an enclave with a sealed store keeps: the store's, which the host
//! has opened, and under `process` that of its record, as the platform is its witness.

use core::fmt::Write;
use core::ptr::NonNull;

use cleave_boundary::PAGE;
use cleave_boundary::image::Config;
use cleave_boundary::store::{Ask, Settings};
use cleave_boundary::witness::{self, Record, Reply};
use cleave_loader::control::READY_PIPE;
use cleave_loader::linux::errno::*;
use cleave_loader::linux::*;
use cleave_loader::seccomp::Allow;
use cleave_loader::text::Text;
use cleave_loader::{plain_syscall, sockets, syscall};

use crate::credentials::Credentials;

/// They have these numbers in the enclave's process.
const STORE: u32 = 100;
const RECORD: u32 = 101;

pub const ALLOWED: &[Allow<'_>] = &[
    // Keeping a second opener out.
    Allow(__NR_flock, &[]),
    // Finding and changing the size of those two files. The process has no others.
    Allow(__NR_lseek, &[]),
    Allow(__NR_fallocate, &[]),
    Allow(__NR_ftruncate, &[]),
    // Mapping them, never as code, and mapping more as the store grows.
    Allow(__NR_mmap, &[(2, READ_WRITE), (3, MAP_SHARED)]),
    Allow(__NR_mmap, &[(2, READ_WRITE), (3, DIRECT)]),
    Allow(__NR_mremap, &[(3, MREMAP_MAYMOVE)]),
    Allow(__NR_madvise, &[(2, MADV_RANDOM)]),
    // Making a commit durable.
    Allow(__NR_msync, &[]),
];

/// The kernel gives such a mapping only of persistent memory, and keeps the file's own records durable.
const DIRECT: u32 = MAP_SHARED_VALIDATE | MAP_SYNC;

/// The enclave of a program that was killed has a moment more to live.
const LOCK_ATTEMPTS: usize = 400;
const BETWEEN_ATTEMPTS: __kernel_timespec = __kernel_timespec {
    tv_sec: 0,
    tv_nsec: 5_000_000,
};

/// Each is open, or could not be.
#[derive(Clone, Copy)]
pub struct Files {
    store: Outcome,
    record: Outcome,
}

struct State {
    files: Files,
    version: u16,
    /// With 1 added if it is direct.
    address: usize,
    mapped: usize,
    size: usize,
    page: Option<RecordPage>,
    attempts_left: usize,
}

const UNWANTED: Outcome = Err(Errno(ENODEV as usize));

static mut STATE: State = State {
    files: Files {
        store: UNWANTED,
        record: UNWANTED,
    },
    version: 0,
    address: 0,
    mapped: 0,
    size: 0,
    page: None,
    attempts_left: LOCK_ATTEMPTS,
};

fn state() -> &'static mut State {
    // SAFETY: the enclave makes one request at a time, and none keeps the reference.
    unsafe { (&raw mut STATE).as_mut().expect("a static has an address") }
}

impl Files {
    /// The host has sent one message for each enclave that has a store, in their order.
    pub fn receive(config: &Config, credentials: Option<&Credentials>, folder: &[u8]) -> Self {
        let settings = &config.store;
        let (mut store, mut record) = (UNWANTED, UNWANTED);
        if settings.kind != Settings::NONE {
            store = match sockets::receive_files(READY_PIPE) {
                Some((_, Some([file]))) => Ok(file as usize),
                Some((errno @ 1.., None)) => Err(Errno(errno.into())),
                _ => Err(Errno(EPROTO as usize)),
            };
        }
        if let Some(credentials) = credentials
            && settings.kind == Settings::ON_DISK
            && !settings.has_own_witness()
        {
            record = open_record(config, credentials, folder);
        }
        Self { store, record }
    }

    pub fn close(self) {
        self.store.into_iter().chain(self.record).for_each(close);
    }

    /// In the enclave's process.
    pub fn keep(self, version: u16) {
        let renumber = |file: Outcome, number| plain_syscall!(__NR_dup2, file?, number);
        state().version = version;
        state().files = Self {
            store: renumber(self.store, STORE),
            record: renumber(self.record, RECORD),
        };
        self.close();
    }
}

fn open_record(config: &Config, credentials: &Credentials, folder: &[u8]) -> Outcome {
    let name = witness::name(
        credentials.signer,
        credentials.product,
        config.is_debug != 0,
        config.store.file(),
    );
    let mut path = Text::<2048>::of(format_args!(""));
    path.push(folder);
    let _ = write!(path, "/witness/{name}");
    open_or_make(path.as_c_str(), true)
}

fn to_register(outcome: Outcome) -> usize {
    outcome.unwrap_or_else(|Errno(errno)| errno.wrapping_neg())
}

pub extern "C" fn serve(ask: Ask, size: usize) -> usize {
    let state = state();
    to_register(state.files.store.and_then(|file| match ask {
        Ask::Lock => {
            state.size = state.lock(file)?;
            Ok(state.size)
        }
        Ask::Map => state.map(file, size),
        Ask::Sync => sync(state.address & !1, state.size),
        Ask::Erase if state.size == 0 => Ok(0),
        Ask::Erase => {
            state.size = 0;
            plain_syscall!(__NR_ftruncate, file, 0)?;
            sync(state.address & !1, PAGE)
        }
        Ask::Unlock => {
            state.page.iter_mut().for_each(|it| it.is_locked = false);
            let _ = (state.files.record).map(|record| plain_syscall!(__NR_flock, record, LOCK_UN));
            plain_syscall!(__NR_flock, file, LOCK_UN)
        }
    }))
}

fn sync(address: usize, size: usize) -> Outcome {
    // SAFETY: it changes no memory.
    unsafe { syscall!(__NR_msync, address, size, MS_SYNC) }
}

/// With the space set aside, a full disk is an error here, and not a fault when a page is written.
fn lengthen(file: usize, from: usize, to: usize) -> Outcome {
    match plain_syscall!(__NR_fallocate, file, 0, from, to - from) {
        Err(errno) if errno == Errno(EOPNOTSUPP as usize) => {
            plain_syscall!(__NR_ftruncate, file, to)
        }
        Err(errno) => plain_syscall!(__NR_ftruncate, file, from).and(Err(errno)),
        done => done,
    }
}

impl State {
    /// Returns the file's size.
    fn lock(&mut self, file: usize) -> Outcome {
        while let Err(errno) = plain_syscall!(__NR_flock, file, LOCK_EX | LOCK_NB) {
            if errno != Errno(EWOULDBLOCK as usize) || self.attempts_left == 0 {
                return Err(errno);
            }
            self.attempts_left -= 1;
            futex_wait(&0_u32, 0, Some(&BETWEEN_ATTEMPTS));
        }
        plain_syscall!(__NR_lseek, file, 0, SEEK_END)
    }

    fn map(&mut self, file: usize, size: usize) -> Outcome {
        if size > self.size {
            lengthen(file, self.size, size)?;
            self.size = size;
        }
        if size > self.mapped {
            let room = size.next_multiple_of(64 << 20);
            let (old, is_direct) = (self.address & !1, self.address & 1);
            // SAFETY: nothing is replaced, and the enclave no longer uses the old addresses.
            unsafe {
                let map = |flags| syscall!(__NR_mmap, 0, room, READ_WRITE, flags, file);
                self.address = if self.mapped > 0 {
                    syscall!(__NR_mremap, old, self.mapped, room, MREMAP_MAYMOVE)? | is_direct
                } else if let Ok(address) = map(crate::sgx::driver::direct_mapping(DIRECT)) {
                    address | 1
                } else {
                    map(MAP_SHARED)?
                };
                // Reading ahead makes large folios, all of which is written if one page is changed.
                let _ = syscall!(__NR_madvise, self.address & !1, room, MADV_RANDOM);
            }
            self.mapped = room;
        }
        Ok(self.address)
    }

    fn record_page(&mut self) -> Outcome<&mut RecordPage> {
        let file = self.files.record?;
        if !self.page.as_ref().is_some_and(|it| it.is_locked) {
            let size = self.lock(file)?;
            if size < PAGE {
                lengthen(file, size, PAGE)?;
            }
            let known = self.page.as_ref().map(|it| Ok(it.start));
            let start = known.unwrap_or_else(|| map(None, PAGE, Some(file)))?;
            let is_locked = true;
            self.page = Some(RecordPage { start, is_locked });
        }
        self.page.as_mut().ok_or(Errno(EIO as usize))
    }
}

struct RecordPage {
    start: NonNull<u8>,
    is_locked: bool,
}

fn small(Errno(errno): Errno) -> u32 {
    errno.try_into().unwrap_or(EIO)
}

impl witness::Page for RecordPage {
    fn bytes(&mut self) -> &mut [u8; PAGE] {
        // SAFETY: the page stays mapped, and this process has the file's lock.
        unsafe { self.start.cast().as_mut() }
    }

    fn sync(&mut self) -> Result<(), u32> {
        sync(self.start.addr().get(), PAGE).map(drop).map_err(small)
    }
}

pub extern "C" fn witness(proposed: &Record, reply: &mut Reply) {
    let version = state().version;
    *reply = match state().record_page() {
        Ok(page) => witness::answer(page, version, proposed),
        // A witness means something else by that.
        Err(errno) if small(errno) == EPERM => Reply::refusal(EACCES),
        Err(errno) => Reply::refusal(small(errno)),
    };
}
