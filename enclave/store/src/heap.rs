//! Allocations in a file, which are known by their offsets. Files are sparse, so each is rounded up to a
//! power of two and never split, and only the pages that are written take room.

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};
use linux_raw_sys::errno::{EBADMSG, EFAULT, EINVAL, ENOMEM, EPERM};
use linux_raw_sys::general::S_IFREG;
use siphasher::sip::SipHasher13;

use crate::identity::FORMAT;
use crate::{BLOCK, Handle, LARGEST_FILE, Outcome, Path, Store};

const MAGIC: [u8; 12] = *b"Cleave heap\n";
const SMALLEST: u64 = 16;

/// The start of the file.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Front {
    magic: [u8; 12],
    format: u32,
    root: u64,
    /// By the logarithm of their size: the first that has been freed, or 0.
    free: [u64; 43],
}

/// It lies just before each allocation.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Head {
    /// As it was asked for. Once it is free, the next of its list.
    size: u64,
    /// A keyed hash of its place and size, by which a wrong reference is known.
    check: u64,
}

const HEAD: u64 = size_of::<Head>() as u64;

/// A file that is a heap. Changes need a transaction.
#[derive(Clone, Copy)]
pub struct Heap(Handle);

fn room_for(size: u64) -> u64 {
    size.max(SMALLEST).next_power_of_two()
}

impl Heap {
    /// Makes it if it is not there.
    pub fn open(store: &mut Store, path: Path<'_>) -> Outcome<Self> {
        if let Some(heap) = Self::find(store, path)? {
            return Ok(heap);
        }
        store.atomically(|store| {
            let heap = Self(store.find_or_make(path, S_IFREG | 0o600)?);
            let (magic, format) = (MAGIC, FORMAT);
            heap.put(
                store,
                0,
                &Front {
                    magic,
                    format,
                    ..Front::zeroed()
                },
            )
            .and(Ok(heap))
        })
    }

    pub(crate) fn find(store: &mut Store, path: Path<'_>) -> Outcome<Option<Self>> {
        let heap = match store.find(path) {
            Err(linux_raw_sys::errno::ENOENT) => return Ok(None),
            found => Self(found?),
        };
        let front: Front = heap.get(store, 0)?;
        ((front.magic, front.format) == (MAGIC, FORMAT))
            .then_some(Some(heap))
            .ok_or(EBADMSG)
    }

    fn get<T: Pod>(self, store: &mut Store, offset: u64) -> Outcome<T> {
        let mut value = T::zeroed();
        store
            .read(self.0, offset, bytes_of_mut(&mut value))
            .and(Ok(value))
    }

    fn put<T: Pod>(self, store: &mut Store, offset: u64, value: &T) -> Outcome {
        store.is_in_transaction().then_some(()).ok_or(EPERM)?;
        store.write_all(self.0, offset, bytes_of(value))
    }

    fn head(store: &Store, reference: u64, size: u64) -> Head {
        let hasher = SipHasher13::new_with_key(&store.catalog.salt);
        Head {
            size,
            check: hasher.hash(bytes_of(&[reference, size])),
        }
    }

    /// That of a live allocation.
    pub fn size(self, store: &mut Store, reference: u64) -> Outcome<u64> {
        let Head { size, check } = self.get(store, reference.checked_sub(HEAD).ok_or(EINVAL)?)?;
        (check == Self::head(store, reference, size).check)
            .then_some(size)
            .ok_or(EINVAL)
    }

    /// Its bytes are zeros.
    pub fn allocate(self, store: &mut Store, size: u64) -> Outcome<u64> {
        (size <= LARGEST_FILE / 2).then_some(()).ok_or(ENOMEM)?;
        store.is_in_transaction().then_some(()).ok_or(EPERM)?;
        let (mut front, room) = (self.get::<Front>(store, 0)?, room_for(size));
        let first = &mut front.free[room.ilog2() as usize];
        let mut reference = *first;
        if reference == 0 {
            // Whole pages are read and written fastest.
            let alignment = if room >= BLOCK as u64 {
                BLOCK as u64
            } else {
                SMALLEST
            };
            reference = (store.status(self.0)?.size + HEAD).next_multiple_of(alignment);
            (reference + room <= LARGEST_FILE)
                .then_some(())
                .ok_or(ENOMEM)?;
            store.resize(self.0, reference + room)?;
        } else {
            *first = self.get::<Head>(store, reference - HEAD)?.size;
            self.put(store, 0, &front)?;
        }
        let head = Self::head(store, reference, size);
        self.put(store, reference - HEAD, &head).and(Ok(reference))
    }

    /// 0 is left alone.
    pub fn free(self, store: &mut Store, reference: u64) -> Outcome {
        if reference == 0 {
            return Ok(());
        }
        let (mut front, room) = (
            self.get::<Front>(store, 0)?,
            room_for(self.size(store, reference)?),
        );
        let next = core::mem::replace(&mut front.free[room.ilog2() as usize], reference);
        self.put(
            store,
            reference - HEAD,
            &Head {
                size: next,
                check: 0,
            },
        )?;
        self.put(store, 0, &front)?;
        store.zero(self.0, reference..reference + room, room)
    }

    fn place(self, store: &mut Store, reference: u64, offset: u64, length: usize) -> Outcome<u64> {
        let size = self.size(store, reference)?;
        offset
            .checked_add(length as u64)
            .filter(|&end| end <= size)
            .ok_or(EFAULT)?;
        Ok(reference + offset)
    }

    /// `EFAULT`: the bytes are not all within the allocation.
    pub fn read(self, store: &mut Store, reference: u64, offset: u64, bytes: &mut [u8]) -> Outcome {
        let place = self.place(store, reference, offset, bytes.len())?;
        store.read(self.0, place, bytes).map(drop)
    }

    /// Likewise.
    pub fn write(self, store: &mut Store, reference: u64, offset: u64, bytes: &[u8]) -> Outcome {
        store.is_in_transaction().then_some(()).ok_or(EPERM)?;
        let place = self.place(store, reference, offset, bytes.len())?;
        store.write_all(self.0, place, bytes)
    }

    /// The allocation from which the program finds the others, or 0.
    pub fn root(self, store: &mut Store) -> Outcome<u64> {
        Ok(self.get::<Front>(store, 0)?.root)
    }

    /// See above.
    pub fn set_root(self, store: &mut Store, reference: u64) -> Outcome {
        if reference != 0 {
            self.size(store, reference)?;
        }
        self.put(store, core::mem::offset_of!(Front, root) as u64, &reference)
    }
}
