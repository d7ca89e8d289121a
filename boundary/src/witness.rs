//! What a witness keeps for a store, out of the host's reach: its latest commit, and a share of its key.
//!
//! A record's file is one page, with a copy at the start of each quarter. The valid one with the highest
//! serial number counts. A new commit alone goes to the last two in turn, so that one always survives.

use core::fmt::{Display, from_fn};

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use linux_raw_sys::errno::{EBADMSG, EPERM, ESTALE};
use siphasher::sip::SipHasher24;

use crate::PAGE;

const MAGIC: [u8; 32] = *b"Cleave witness record, format 1\n";
const COPIES: usize = 4;

/// A commit.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Mark {
    /// How many durable commits lead to it.
    pub count: u64,
    /// It is random.
    pub id: [u8; 32],
}

/// All zeros is the record of a store that has never been.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
pub struct Record {
    /// Each record has the one after that of the record that it replaces.
    pub serial: u64,
    /// The lowest security version that may see it.
    pub version: u64,
    /// The latest durable commit.
    pub mark: Mark,
    /// Part of the store's key, or zeros if there is no store.
    pub share: [u8; 32],
    /// That of a key that is about to take its place, or zeros.
    pub next_share: [u8; 32],
}

/// What an enclave sends a witness that is a service.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Request {
    /// It differs from machine to machine.
    pub store: [u8; 32],
    /// See [`answer`].
    pub proposed: Record,
}

/// What a witness answers.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Reply {
    /// 0, or an `errno`. With `EPERM` the record has only its version. `ESTALE`: it has moved on.
    pub error: u64,
    /// As it now stands.
    pub record: Record,
}

impl Reply {
    /// One without a record.
    pub fn refusal(errno: u32) -> Self {
        Self {
            error: errno.into(),
            ..Self::zeroed()
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    magic: [u8; 32],
    record: Record,
    checksum: u64,
}

impl Entry {
    fn of(record: Record) -> Self {
        Self {
            magic: MAGIC,
            record,
            checksum: SipHasher24::new().hash(bytes_of(&record)),
        }
    }
}

/// The file of one record. Errors are `errno`s.
pub trait Page {
    /// Its bytes, which are zeros at first.
    fn bytes(&mut self) -> &mut [u8; PAGE];
    /// Makes them durable.
    fn sync(&mut self) -> Result<(), u32>;
}

/// The name of a record's file. `store` tells apart the stores of one product.
pub fn name(signer: [u8; 32], product: u16, is_debug: bool, store: &[u8]) -> impl Display + use<> {
    let store = SipHasher24::new_with_keys(is_debug.into(), 0).hash(store);
    from_fn(move |out| write!(out, "{}-{product}-{store:016x}", hexadecimal(signer)))
}

/// As policies spell a key or a hash.
pub fn hexadecimal(bytes: [u8; 32]) -> impl Display {
    from_fn(move |out| bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}")))
}

/// Serves an enclave at a security version. With serial number 0, `proposed` only asks for the record.
/// A change of the mark alone is left for the caller, or the kernel, to make durable.
pub fn answer(page: &mut impl Page, version: u16, proposed: &Record) -> Reply {
    let Some(held) = read(page.bytes()) else {
        return Reply::refusal(EBADMSG);
    };
    if u64::from(version) < held.version {
        let mut reply = Reply::refusal(EPERM);
        reply.record.version = held.version;
        return reply;
    }
    // An enclave repeats a request whose answer was lost.
    if proposed.serial == 0 || *proposed == held {
        return Reply {
            error: 0,
            record: held,
        };
    }
    let follows = proposed.serial == held.serial + 1
        && proposed.mark.count >= held.mark.count
        && (held.version..=version.into()).contains(&proposed.version);
    if !follows {
        return Reply::refusal(ESTALE);
    }
    write(page, &held, proposed).map_or_else(Reply::refusal, |()| Reply {
        error: 0,
        record: *proposed,
    })
}

fn read(bytes: &[u8; PAGE]) -> Option<Record> {
    let copies = (bytes.chunks(PAGE / COPIES))
        .map(|it| pod_read_unaligned::<Entry>(&it[..size_of::<Entry>()]));
    let valid = (copies.clone()).filter(|it| bytes_of(it) == bytes_of(&Entry::of(it.record)));
    // The very first copy may have been torn.
    let is_new = || copies.skip(1).all(|it| it.magic == [0; 32]);
    (valid.map(|it| it.record).max_by_key(|it| it.serial)).or_else(|| is_new().then(Record::zeroed))
}

fn write(page: &mut impl Page, held: &Record, new: &Record) -> Result<(), u32> {
    let copy = Entry::of(*new);
    let put = |bytes: &mut [u8; PAGE], place: usize| {
        bytes[place * PAGE / COPIES..][..size_of::<Entry>()].copy_from_slice(bytes_of(&copy));
    };
    let keys = |it: &Record| (it.version, it.share, it.next_share);
    if keys(held) == keys(new) {
        put(page.bytes(), 2 + usize::from(new.serial % 2 == 1));
        return Ok(());
    }
    put(page.bytes(), 0);
    page.sync()?;
    // No old share may stay.
    (1..COPIES).for_each(|place| put(page.bytes(), place));
    page.sync()
}
