//! The colored fields of structs that lie in the host: one twin for each type and address.
//!
//! The host chooses every address here, and none is ever dereferenced. It can name the wrong
//! struct, but a twin's memory serves one type for good, and a range is only ever copied or cleared
//! in whole twins. So it can neither mix two structs' fields nor reach memory of another type.
//!
//! A range that holds only part of a twin *tears* the fields that it touches. That is usually an
//! arena using a dead struct's place for something else, so it is a fault only if such a field is
//! used before it has been set again.

use core::cell::Cell;
use core::ops::Range;
use core::ptr::{NonNull, null_mut};

use cleave_boundary::PAGE;
use cleave_boundary::platform::Stop;

use crate::{Local, heap, lock, revocation, stop};

/// Twins within one such stretch of addresses share a bucket, so a range can be searched.
const GRANULE: usize = 64;
const FIRST_BUCKETS: usize = 256;

/// Names from here on are of globals, whose twins are never released or moved.
const GLOBALS: usize = 1 << 62;

type Link = Cell<Option<&'static Twin>>;

/// A slice as the compiler writes one.
#[repr(C)]
struct List<T: 'static>(NonNull<T>, usize);

impl<T> List<T> {
    fn items(&self) -> &'static [T] {
        // SAFETY: the compiler made it, of constants.
        unsafe { core::slice::from_raw_parts(self.0.as_ptr(), self.1) }
    }
}

/// The fields that one type of struct has in this enclave.
#[repr(C)]
pub struct Record {
    spare: Link,
    size: usize,
    align: usize,
    /// Where each field begins and ends in the struct, in order.
    fields: List<[usize; 2]>,
    /// Where the twin holds pointers.
    pointers: List<usize>,
}

/// The fields follow it directly.
#[repr(C)]
pub struct Twin {
    next: Link,
    name: Cell<usize>,
    record: &'static Record,
    /// A bit for each field that is torn. The last bit serves all further fields.
    torn: Cell<u64>,
}

#[repr(C)]
struct InitialValue {
    record: &'static Record,
    name: usize,
    offset: usize,
    bytes: List<u8>,
    /// Not zero if the bytes are an offset in the twin, to be made an address.
    points_into_twin: usize,
}

struct Table {
    buckets: Cell<&'static [Link]>,
    count: Cell<usize>,
    initialized: Cell<bool>,
}

static TABLE: Local<Table> = Local(Table {
    buckets: Cell::new(&[]),
    count: Cell::new(0),
    initialized: Cell::new(false),
});

fn allocate(align: usize, size: usize) -> *mut u8 {
    NonNull::new(heap::memalign(align, size)).map_or_else(|| stop(Stop::NoTwin), NonNull::as_ptr)
}

impl Twin {
    /// A zeroed twin that is not yet in the table.
    fn new(record: &'static Record, name: usize) -> &'static Self {
        let twin = record.spare.get().unwrap_or_else(|| {
            let align = record.align.max(align_of::<Self>());
            let header = size_of::<Self>().next_multiple_of(align);
            let (next, name, torn) = (Cell::new(None), Cell::new(0), Cell::new(0));
            // SAFETY: the block has room for the header and the fields, and is never freed.
            unsafe {
                let fields = allocate(align, header + record.size).add(header);
                fields.expose_provenance();
                let twin = fields.cast::<Self>().sub(1);
                twin.write(Self {
                    next,
                    name,
                    record,
                    torn,
                });
                &*twin
            }
        });
        record.spare.set(twin.next.take());
        twin.name.set(name);
        twin.clear();
        twin
    }

    fn fields(&self) -> *mut u8 {
        core::ptr::with_exposed_provenance_mut(core::ptr::from_ref(self).addr() + size_of::<Self>())
    }

    fn clear(&self) {
        self.torn.set(0);
        // SAFETY: that is the size of its fields.
        unsafe { self.fields().write_bytes(0, self.record.size) }
    }

    fn copy_from(&self, other: &Self) {
        self.torn.set(other.torn.get());
        // SAFETY: callers pass a twin of the same record.
        unsafe { self.fields().copy_from(other.fields(), self.record.size) }
    }

    fn revoke_stale_pointers(&self) {
        for &offset in self.record.pointers.items() {
            // SAFETY: the compiler says that a pointer lies there.
            unsafe { revocation::revoke_if_freed(self.fields().add(offset).cast()) }
        }
    }

    /// Whether the range holds all of its fields, and the bits of those that it touches.
    fn overlap(&self, range: &Range<usize>) -> (bool, u64) {
        let (mut whole, mut touched) = (true, 0);
        for (index, field) in self.record.fields.items().iter().enumerate() {
            let [start, end] = field.map(|offset| self.name.get().saturating_add(offset));
            whole &= range.start <= start && end <= range.end;
            touched |= u64::from(start.max(range.start) < end.min(range.end)) << index.min(63);
        }
        (whole, touched)
    }

    fn tear(&self, fields: u64) {
        self.torn.set(self.torn.get() | fields);
    }
}

fn push(list: &Link, twin: &'static Twin) {
    twin.next.set(list.replace(Some(twin)));
}

fn drain(list: &Link, mut action: impl FnMut(&'static Twin)) {
    while let Some(twin) = list.get() {
        list.set(twin.next.take());
        action(twin);
    }
}

impl Table {
    fn bucket(&self, granule: usize) -> Option<&'static Link> {
        let buckets = self.buckets.get();
        let hash = granule.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        buckets.get(hash & buckets.len().wrapping_sub(1))
    }

    fn find(&self, record: &Record, name: usize) -> Option<&'static Twin> {
        let first = self.bucket(name / GRANULE)?.get();
        core::iter::successors(first, |twin| twin.next.get())
            .find(|twin| twin.name.get() == name && core::ptr::eq(twin.record, record))
    }

    fn insert(&self, twin: &'static Twin) {
        if self.count.replace(self.count.get() + 1) == self.buckets.get().len() {
            self.grow();
        }
        self.link(twin);
    }

    fn link(&self, twin: &'static Twin) {
        let bucket = self.bucket(twin.name.get() / GRANULE);
        push(bucket.unwrap_or_else(|| stop(Stop::Internal)), twin);
    }

    #[cold]
    fn grow(&self) {
        let count = FIRST_BUCKETS.max(2 * self.buckets.get().len());
        let fresh = allocate(align_of::<Link>(), count * size_of::<Link>());
        // SAFETY: zeroed memory is a row of empty links.
        let fresh = unsafe { core::slice::from_raw_parts(fresh.cast(), count) };
        let old = self.buckets.replace(fresh);
        for bucket in old {
            drain(bucket, |twin| self.link(twin));
        }
        if !old.is_empty() {
            // SAFETY: it came from `allocate`, and nothing refers to it now.
            unsafe { heap::free(old.as_ptr().cast_mut().cast()) }
        }
    }

    /// Shows `keep` each twin with one of these names, and returns those that it does not keep.
    fn filter(&self, names: Range<usize>, mut keep: impl FnMut(&'static Twin) -> bool) -> Link {
        let removed = Cell::new(None);
        let mut search = |mut link: &'static Link, names: Range<usize>| {
            while let Some(twin) = link.get() {
                if !names.contains(&twin.name.get()) || keep(twin) {
                    link = &twin.next;
                } else {
                    link.set(twin.next.get());
                    push(&removed, twin);
                    self.count.set(self.count.get() - 1);
                }
            }
        };
        if names.len() / GRANULE >= self.buckets.get().len() {
            for bucket in self.buckets.get() {
                search(bucket, names.clone());
            }
            return removed;
        }
        for granule in names.start / GRANULE..names.end.div_ceil(GRANULE) {
            let (first, last) = (granule * GRANULE, (granule + 1).saturating_mul(GRANULE));
            if let Some(bucket) = self.bucket(granule) {
                search(bucket, first.max(names.start)..last.min(names.end));
            }
        }
        removed
    }

    /// Takes out the twins in a block of the host's heap or stack. A failed allocation has none.
    fn take(&self, block: usize, size: usize) -> Link {
        let end = block.saturating_add(size).min(GLOBALS);
        self.filter(
            if block == 0 {
                0..0
            } else {
                block.min(end)..end
            },
            |_| false,
        )
    }

    /// Visits the twins of these records that the range touches. One that it does not hold whole comes
    /// with the fields that it tears.
    fn each_within(
        &self,
        records: &[&Record],
        range: &Range<usize>,
        mut visit: impl FnMut(&Twin, Option<u64>),
    ) {
        let ends = records.iter().filter_map(|each| each.fields.items().last());
        let reach = ends.map(|&[_, end]| end).max().unwrap_or(0);
        self.filter(range.start.saturating_sub(reach)..range.end, |twin| {
            let is_listed = records.iter().any(|each| core::ptr::eq(*each, twin.record));
            if is_listed && let (is_whole, touched @ 1..) = twin.overlap(range) {
                visit(twin, (!is_whole).then_some(touched));
            }
            true
        });
    }
}

fn recycle(twin: &'static Twin) {
    push(&twin.record.spare, twin);
}

/// Returns how many twins there are.
pub fn revoke_stale_pointers() -> usize {
    for bucket in TABLE.buckets.get() {
        core::iter::successors(bucket.get(), |twin| twin.next.get())
            .for_each(Twin::revoke_stale_pointers);
    }
    TABLE.count.get()
}

/// A field of a null pointer faults, as it does in the plain build.
#[inline(always)]
fn twin_at(record: &'static Record, name: usize) -> Option<&'static Twin> {
    let found = TABLE
        .find(record, name)
        .inspect(|it| it.revoke_stale_pointers());
    found.or_else(|| {
        let twin = (name >= PAGE).then(|| Twin::new(record, name))?;
        TABLE.insert(twin);
        Some(twin)
    })
}

/// The fields of a struct, for a use of the one with the bit `field`.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_twin(record: &'static Record, name: usize, field: u64) -> *mut u8 {
    lock::holding(|| {
        twin_at(record, name).map_or(null_mut(), |twin| {
            if twin.torn.get() & field != 0 {
                stop(Stop::PartOfField);
            }
            twin.fields()
        })
    })
}

/// The same, where all of that field is about to be written.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_twin_to_set(
    record: &'static Record,
    name: usize,
    field: u64,
) -> *mut u8 {
    lock::holding(|| {
        twin_at(record, name).map_or(null_mut(), |twin| {
            twin.torn.set(twin.torn.get() & !field);
            twin.fields()
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_initialize_twins(values: List<InitialValue>) {
    lock::holding(|| {
        if TABLE.initialized.replace(true) {
            return;
        }
        for value in values.items() {
            let (fields, bytes) = (
                cleave_enclave_twin(value.record, value.name, 0),
                &value.bytes,
            );
            // SAFETY: the compiler has placed the bytes, and any offset in them, within the twin.
            unsafe {
                let place = fields.add(value.offset);
                place.copy_from(bytes.0.as_ptr(), bytes.1);
                if value.points_into_twin != 0 {
                    let target = fields.add(place.cast::<usize>().read_unaligned());
                    place.cast::<*mut u8>().write_unaligned(target);
                }
            }
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_release_twins(block: usize, size: usize) {
    lock::holding(|| {
        drain(&TABLE.take(block, size), recycle);
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_move_twins(to: usize, from: usize, size: usize, old_size: usize) {
    lock::holding(|| {
        if to == from || to == 0 || to.saturating_add(size) > GLOBALS {
            return;
        }
        let moved = TABLE.take(from, old_size);
        cleave_enclave_release_twins(to, size);
        drain(&moved, |twin| match twin.name.get() - from {
            offset if offset < size => {
                twin.name.set(to + offset);
                TABLE.insert(twin);
            }
            _ => recycle(twin),
        });
    })
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_zero_twins(records: List<&'static Record>, start: usize, size: usize) {
    lock::holding(|| {
        let range = start..start.saturating_add(size);
        TABLE.each_within(records.items(), &range, |twin, torn| match torn {
            Some(fields) => twin.tear(fields),
            None => twin.clear(),
        });
    })
}

/// The ranges may overlap. Twins stay where they are, since the program may point into them.
#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_copy_twins(
    records: List<&'static Record>,
    to: usize,
    from: usize,
    size: usize,
) {
    lock::holding(|| {
        let (copies, scraps) = (Cell::new(None), Cell::new(None));
        TABLE.each_within(
            records.items(),
            &(from..from.saturating_add(size)),
            |twin, torn| {
                let name = twin.name.get().wrapping_sub(from).wrapping_add(to);
                let copy = Twin::new(twin.record, name);
                match torn {
                    Some(fields) => copy.tear(fields),
                    None => copy.copy_from(twin),
                }
                push(if torn.is_some() { &scraps } else { &copies }, copy);
            },
        );
        cleave_enclave_zero_twins(records, to, size);
        // A twin that is there has just been torn in the same way.
        drain(&scraps, |scrap| {
            match TABLE.find(scrap.record, scrap.name.get()) {
                Some(_) => recycle(scrap),
                None => TABLE.insert(scrap),
            }
        });
        drain(&copies, |copy| {
            match TABLE.find(copy.record, copy.name.get()) {
                Some(twin) => {
                    twin.copy_from(copy);
                    recycle(copy);
                }
                None => TABLE.insert(copy),
            }
        });
    })
}
