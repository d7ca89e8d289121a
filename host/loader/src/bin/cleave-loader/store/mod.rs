//! The two files that the process of an enclave with a sealed store keeps: the store's, which the host
//! has opened, and under `process` that of its record, as the platform is its witness.

mod file;

use core::fmt::Write;

use cleave_boundary::PAGE;
use cleave_boundary::image::Config;
use cleave_boundary::store::{Ask, Settings};
use cleave_boundary::witness::{self, Record, Reply};
use cleave_loader::control::READY_PIPE;
use cleave_loader::linux::errno::{EACCES, EIO, ENODEV, EPERM, EPROTO};
use cleave_loader::linux::*;
use cleave_loader::seccomp::Allow;
use cleave_loader::sockets;
use cleave_loader::text::Text;

use self::file::{DIRECT, File};
use crate::credentials::Credentials;

/// The process has no other files for these to act on.
pub const ALLOWED: &[Allow<'_>] = &[
    // Keeping a second opener out.
    Allow(__NR_flock, &[]),
    // Finding and changing a size.
    Allow(__NR_lseek, &[]),
    Allow(__NR_fallocate, &[]),
    Allow(__NR_ftruncate, &[]),
    // Mapping a file, never as code, and more of it as it grows; and the outbox.
    Allow(__NR_mmap, &[(2, READ_WRITE), (3, MAP_SHARED)]),
    Allow(__NR_mmap, &[(2, READ_WRITE), (3, DIRECT)]),
    Allow(__NR_mmap, &[(2, READ_WRITE), (3, PRIVATE_ZEROS)]),
    Allow(__NR_mremap, &[(3, MREMAP_MAYMOVE)]),
    // Writing blocks, and making them durable.
    Allow(__NR_pwrite64, &[]),
    Allow(__NR_sync_file_range, &[]),
    Allow(__NR_msync, &[]),
    Allow(__NR_fsync, &[]),
];

/// Each is open, or could not be.
pub struct Files {
    store: Outcome<File>,
    record: Outcome<File>,
    has_locked_record: bool,
    version: u16,
}

const UNWANTED: Errno = Errno(ENODEV as usize);

static mut KEPT: Files = Files {
    store: Err(UNWANTED),
    record: Err(UNWANTED),
    has_locked_record: false,
    version: 0,
};

fn kept() -> &'static mut Files {
    // SAFETY: the enclave makes one request at a time, and none keeps the reference.
    unsafe { (&raw mut KEPT).as_mut().expect("a static has an address") }
}

impl Files {
    /// The host has sent one message for each enclave that has a store, in their order.
    pub fn receive(config: &Config, credentials: Option<&Credentials>, folder: &[u8]) -> Self {
        let settings = &config.store;
        let (mut store, mut record) = (Err(UNWANTED), Err(UNWANTED));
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
        Self {
            store: store.map(File::new),
            record: record.map(File::new),
            has_locked_record: false,
            version: credentials.map_or(0, |it| it.version),
        }
    }

    pub fn close(self) {
        self.store
            .into_iter()
            .chain(self.record)
            .for_each(|it| close(it.number));
    }

    /// In the enclave's process.
    pub fn keep(self) {
        *kept() = self;
    }

    fn record_page(&mut self) -> Outcome<RecordPage<'_>> {
        let file = self.record.as_mut().map_err(|errno| *errno)?;
        if !self.has_locked_record {
            file.serve(Ask::Lock, 0)?;
            self.has_locked_record = true;
        }
        Ok(RecordPage(file.map(PAGE)?, file))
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

pub extern "C" fn serve(ask: Ask, amount: usize) -> usize {
    let files = kept();
    if let (Ask::Unlock, Ok(record)) = (ask, &mut files.record) {
        files.has_locked_record = false;
        let _ = record.serve(ask, 0);
    }
    let outcome = files
        .store
        .as_mut()
        .map_err(|errno| *errno)
        .and_then(|it| it.serve(ask, amount));
    outcome.unwrap_or_else(|Errno(errno)| errno.wrapping_neg())
}

/// The address of a record's mapping. So a commit needs no call of the kernel for it.
struct RecordPage<'a>(usize, &'a mut File);

/// A witness means something else by `EPERM`.
fn small(Errno(errno): Errno) -> u32 {
    match errno.try_into() {
        Ok(EPERM) => EACCES,
        other => other.unwrap_or(EIO),
    }
}

impl witness::Page for RecordPage<'_> {
    fn bytes(&mut self) -> &mut [u8; PAGE] {
        // SAFETY: the page stays mapped, and this process has the file's lock.
        unsafe { &mut *core::ptr::with_exposed_provenance_mut(self.0) }
    }

    fn sync(&mut self) -> Result<(), u32> {
        self.1.sync().map(drop).map_err(small)
    }
}

pub extern "C" fn witness(proposed: &Record, reply: &mut Reply) {
    let version = kept().version;
    *reply = match kept().record_page() {
        Ok(mut page) => witness::answer(&mut page, version, proposed),
        Err(errno) => Reply::refusal(small(errno)),
    };
}
