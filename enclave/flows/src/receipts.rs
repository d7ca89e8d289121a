//! What a function with state remembers of the requests that have had an effect. A receipt is committed
//! with that effect, so a retry gets the same reply and has none.
//!
//! ```text
//! /.receipts-1/replies       a heap of:  digest of the request, u64 status, u64 size, body
//! /.receipts-1/from/SENDER   a ring of:  id, u64 reference in that heap, u64 serial number
//! ```
//!
//! Each sender has a ring of its own, so that no other can push out a receipt that it still needs.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};
use cleave_store::{Heap, Outcome, Store};
use linux_raw_sys::errno::{EIO, ENOENT};
use linux_raw_sys::general::S_IFREG;
use sha2::{Digest, Sha256};

use crate::{Body, Id, Name, Reply, Status};

/// The receipts that are kept for each sender.
pub const KEPT: u64 = 1 << 14;

const SENDERS: &[u8] = b"/.receipts-1/from";
const REPLIES: &[u8] = b"/.receipts-1/replies";

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    id: Id,
    reference: u64,
    serial: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Head {
    digest: [u8; 32],
    status: u64,
    size: usize,
}

const HEAD: u64 = size_of::<Head>() as u64;

/// The id of a request among those of all callers. `own` is its caller's name for it.
pub fn id_for(caller: &[u8], own: &[u8]) -> Id {
    let digest = Sha256::new()
        .chain_update(Sha256::digest(caller))
        .chain_update(own)
        .finalize();
    bytemuck::cast::<[u8; 32], [Id; 2]>(digest.into())[0]
}

fn digest(name: &Name, body: &[u8]) -> [u8; 32] {
    Sha256::new()
        .chain_update(name.0)
        .chain_update(body)
        .finalize()
        .into()
}

fn ring_of(sender: &[u8]) -> Vec<u8> {
    [SENDERS, b"/", sender].concat()
}

/// An index of those in the store. It is stale once a change has failed.
#[derive(Default)]
pub struct Receipts {
    references: BTreeMap<Id, u64>,
    /// The next serial number of each sender.
    serials: BTreeMap<Vec<u8>, u64>,
    replies: Option<Heap>,
}

impl Receipts {
    /// Reads the index.
    pub fn load(store: &mut Store) -> Outcome<Self> {
        let mut this = Self::default();
        let folder = match store.find(SENDERS) {
            Err(ENOENT) => return Ok(this),
            found => found?,
        };
        this.replies = Some(Heap::open(store, REPLIES)?);
        let mut position = 0;
        while let Some(found) = store.next_entry(folder, position)? {
            position = found.next;
            let ring = store.find(&ring_of(&found.name))?;
            let size = usize::try_from(store.status(ring)?.size).or(Err(EIO))?;
            let mut entries = vec![Entry::zeroed(); size / size_of::<Entry>()];
            store.read(ring, 0, bytemuck::cast_slice_mut(&mut entries))?;
            this.references
                .extend(entries.iter().map(|it| (it.id, it.reference)));
            let next = entries.iter().map(|it| it.serial + 1).max();
            this.serials.insert(found.name, next.unwrap_or(0));
        }
        Ok(this)
    }

    /// What to answer, if a request with this id has had its effect.
    pub fn find(
        &self,
        store: &mut Store,
        id: &Id,
        name: &Name,
        body: &[u8],
    ) -> Outcome<Option<Reply>> {
        let Some((&reference, replies)) = self.references.get(id).zip(self.replies) else {
            return Ok(None);
        };
        let mut head = Head::zeroed();
        replies.read(store, reference, 0, bytes_of_mut(&mut head))?;
        if head.digest != digest(name, body) {
            return Ok(Some(Status::Conflict.into()));
        }
        let mut bytes = vec![0; head.size];
        replies.read(store, reference, HEAD, &mut bytes)?;
        let status = Status::from_code(head.status).ok_or(EIO)?;
        Ok(Some(Reply {
            status,
            body: Body::within(bytes, 0),
        }))
    }

    /// Adds one, in place of the sender's oldest if its ring is full. `sender` can name a file.
    pub fn add(
        &mut self,
        store: &mut Store,
        sender: &[u8],
        (id, name, body): (Id, &Name, &[u8]),
        reply: &Reply,
    ) -> Outcome {
        let replies = match self.replies {
            Some(replies) => replies,
            None => {
                store.make_folders(SENDERS)?;
                *self.replies.insert(Heap::open(store, REPLIES)?)
            }
        };
        let ring = store.find_or_make(&ring_of(sender), S_IFREG | 0o600)?;
        let next = self.serials.entry(sender.into()).or_default();
        let serial = core::mem::replace(next, *next + 1);
        let offset = serial % KEPT * size_of::<Entry>() as u64;
        if serial >= KEPT {
            let mut oldest = Entry::zeroed();
            store.read(ring, offset, bytes_of_mut(&mut oldest))?;
            self.references.remove(&oldest.id);
            replies.free(store, oldest.reference)?;
        }
        let head = Head {
            digest: digest(name, body),
            status: reply.status as u64,
            size: reply.body.len(),
        };
        let reference = replies.allocate(store, HEAD + head.size as u64)?;
        replies.write(store, reference, 0, bytes_of(&head))?;
        replies.write(store, reference, HEAD, &reply.body)?;
        self.references.insert(id, reference);
        store.write_all(
            ring,
            offset,
            bytes_of(&Entry {
                id,
                reference,
                serial,
            }),
        )
    }
}
