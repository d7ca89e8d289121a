//! What the loader does with the file of a store.

use core::ptr::NonNull;

use cleave_boundary::store::{Ask, Backing, OUTBOX_PAGES};
use cleave_boundary::{PAGE, c_buffer};
use cleave_loader::linux::errno::{EINVAL, EOPNOTSUPP, EWOULDBLOCK};
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};

/// The kernel gives such a mapping only of persistent memory, and keeps the file's own records durable.
pub const DIRECT: u32 = MAP_SHARED_VALIDATE | MAP_SYNC;

/// After so many pages in long runs, the disk is set to work while the enclave encrypts the next.
/// Scattered ones wait for the sync, by when many have neighbours.
const PAGES_AHEAD: usize = 1024;

const SYNC_FILE_RANGE_WRITE: u32 = 2;

/// The enclave of a program that was killed has a moment more to live.
const LOCK_ATTEMPTS: usize = 400;
const BETWEEN_ATTEMPTS: __kernel_timespec = __kernel_timespec {
    tv_sec: 0,
    tv_nsec: 5_000_000,
};

pub struct File {
    pub number: usize,
    size: usize,
    /// The start and size of its mapping.
    mapped: Option<(usize, usize)>,
    backing: Backing,
    outbox: Option<NonNull<u8>>,
    unsynced: usize,
    attempts_left: usize,
}

impl File {
    /// Call it before the lock-down.
    pub fn new(number: usize) -> Self {
        let mut system = [0_u32; size_of::<statfs>() / 4];
        // SAFETY: that is a `struct statfs`, which starts with the type.
        let _ = unsafe { syscall!(__NR_fstatfs, number, &raw mut system) };
        Self {
            number,
            size: 0,
            mapped: None,
            backing: if system[0] == TMPFS_MAGIC {
                Backing::Memory
            } else {
                Backing::Disk
            },
            outbox: None,
            unsynced: 0,
            attempts_left: LOCK_ATTEMPTS,
        }
    }

    pub fn serve(&mut self, ask: Ask, amount: usize) -> Outcome {
        match ask {
            Ask::Lock => self.lock(),
            Ask::Map => Ok(self.map(amount)? + self.backing as usize),
            Ask::Outbox => Ok(self.outbox()?.as_ptr().expose_provenance()),
            Ask::Write => self.write(amount),
            Ask::Sync => self.sync(),
            Ask::Erase => {
                plain_syscall!(__NR_ftruncate, self.number, 0)?;
                self.sync().inspect(|_| self.size = 0)
            }
            Ask::Unlock => plain_syscall!(__NR_flock, self.number, LOCK_UN),
        }
    }

    fn lock(&mut self) -> Outcome {
        while let Err(errno) = plain_syscall!(__NR_flock, self.number, LOCK_EX | LOCK_NB) {
            if errno != Errno(EWOULDBLOCK as usize) || self.attempts_left == 0 {
                return Err(errno);
            }
            self.attempts_left -= 1;
            futex_wait(&0_u32, 0, Some(&BETWEEN_ATTEMPTS));
        }
        self.size = plain_syscall!(__NR_lseek, self.number, 0, SEEK_END)?;
        Ok(self.size)
    }

    /// With the space set aside, a full disk is found before a change, and not in the middle of one.
    fn lengthen(&self, size: usize) -> Outcome {
        let resize = |size: usize| plain_syscall!(__NR_ftruncate, self.number, size);
        match plain_syscall!(__NR_fallocate, self.number, 0, self.size, size - self.size) {
            Err(errno) if errno == Errno(EOPNOTSUPP as usize) => resize(size),
            Err(errno) => resize(self.size).and(Err(errno)),
            done => done,
        }
    }

    pub fn map(&mut self, size: usize) -> Outcome {
        if size > self.size {
            self.lengthen(size)?;
            if self.backing == Backing::Memory || self.mapped.is_none() {
                // The next commit records this size, and may make no call of the kernel.
                plain_syscall!(__NR_fsync, self.number)?;
            }
            self.size = size;
        }
        let room = size.next_power_of_two();
        // SAFETY: nothing is replaced, and the enclave no longer uses the old addresses.
        let mapped = unsafe {
            let map = |flags| syscall!(__NR_mmap, 0, room, READ_WRITE, flags, self.number);
            match self.mapped {
                Some((start, old)) if size <= old => (start, old),
                Some((start, old)) => (
                    syscall!(__NR_mremap, start, old, room, MREMAP_MAYMOVE)?,
                    room,
                ),
                None => {
                    let direct = map(crate::sgx::driver::direct_mapping(DIRECT));
                    self.backing = direct.map_or(self.backing, |_| Backing::Memory);
                    (direct.or_else(|_| map(MAP_SHARED))?, room)
                }
            }
        };
        self.mapped = Some(mapped);
        Ok(mapped.0)
    }

    fn outbox(&mut self) -> Outcome<NonNull<u8>> {
        let start = self
            .outbox
            .map_or_else(|| map(None, (OUTBOX_PAGES + 1) * PAGE, None), Ok)?;
        Ok(*self.outbox.insert(start))
    }

    fn write(&mut self, count: usize) -> Outcome {
        // SAFETY: it stays mapped, and the enclave leaves it alone meanwhile.
        let outbox = unsafe { c_buffer(self.outbox()?.as_ptr(), (OUTBOX_PAGES + 1) * PAGE) };
        let (mut pages, places) = outbox.split_at(OUTBOX_PAGES * PAGE);
        let places = bytemuck::cast_slice::<_, u32>(places)[..OUTBOX_PAGES].get(..count);
        for run in places
            .ok_or(Errno(EINVAL as usize))?
            .chunk_by(|one, next| *next == one.wrapping_add(1))
        {
            let (mut bytes, end);
            (bytes, pages) = pages.split_at(run.len() * PAGE);
            end = run[0] as usize * PAGE + bytes.len();
            self.unsynced += if run.len() >= OUTBOX_PAGES / 2 {
                run.len()
            } else {
                0
            };
            while !bytes.is_empty() {
                // SAFETY: the slice is readable.
                bytes = &bytes[unsafe {
                    syscall!(
                        __NR_pwrite64,
                        self.number,
                        bytes.as_ptr(),
                        bytes.len(),
                        end - bytes.len()
                    )
                }?..];
            }
        }

        if self.unsynced >= PAGES_AHEAD {
            self.unsynced = 0;
            // SAFETY: it takes no pointer. An error shows at the next sync.
            let _ = unsafe {
                syscall!(
                    __NR_sync_file_range,
                    self.number,
                    0,
                    0,
                    SYNC_FILE_RANGE_WRITE
                )
            };
        }
        Ok(0)
    }

    pub fn sync(&mut self) -> Outcome {
        self.unsynced = 0;
        // SAFETY: it changes no memory.
        self.mapped.map_or(Ok(0), |(start, size)| unsafe {
            syscall!(__NR_msync, start, size, MS_SYNC)
        })
    }
}
