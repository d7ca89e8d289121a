//! Names. A folder's pages form a trie on the hash of a name, and a name lies in the first page on its way
//! that had room. So a lookup reads few pages, and no entry moves while the folder is being listed.
//!
//! ```text
//! entry:  object (4 bytes; 0 if free) | length of the entry (2) | length of the name (1) | is a folder (1) | name
//! ```

use alloc::vec::Vec;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use linux_raw_sys::errno::*;
use linux_raw_sys::general::{NAME_MAX, S_IFDIR};
use siphasher::sip::SipHasher13;

use crate::{BLOCK, Block, Handle, Outcome, Store};

/// Each page has four beneath it.
const BITS: u32 = 2;
const DEEPEST: u32 = 14;

/// Names with slashes between them, from the top folder. It has no `.` or `..`.
pub type Path<'a> = &'a [u8];

/// A name in a folder.
pub struct Entry {
    /// Its inode number.
    pub number: u32,
    /// Otherwise it is a file.
    pub is_folder: bool,
    /// It has no slash and no null byte.
    pub name: Vec<u8>,
    /// Where the listing goes on.
    pub next: u64,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Head {
    number: u32,
    /// 0 stands for the rest of the page.
    length: u16,
    name_length: u8,
    is_folder: u8,
}

const HEAD: usize = size_of::<Head>();

/// Where an entry is.
#[derive(Clone, Copy)]
struct Spot {
    page: u64,
    start: usize,
}

/// The start, head and name of each entry that is in use, and its end.
fn entries(page: &Block) -> impl Iterator<Item = (usize, Head, &[u8])> {
    let mut next = 0;
    let all = core::iter::from_fn(move || {
        let (start, head) = (
            next,
            pod_read_unaligned::<Head>(page.get(next..next + HEAD)?),
        );
        next += core::num::NonZero::new(head.length)?.get() as usize;
        Some((
            start,
            head,
            &page[start + HEAD..][..head.name_length.into()],
        ))
    });
    all.filter(|(_, head, _)| head.number != 0)
}

/// The start and end of the first gap that is long enough.
fn gap(page: &Block, length: usize) -> Option<(usize, usize)> {
    let used = entries(page).map(|(start, head, _)| (start, start + usize::from(head.length)));
    let mut free_from = 0;
    used.chain([(BLOCK, BLOCK)]).find_map(|(start, end)| {
        let gap = (core::mem::replace(&mut free_from, end), start);
        (gap.1 - gap.0 >= length).then_some(gap)
    })
}

fn put_head(page: &mut Block, start: usize, length: usize, head: Head) {
    let length = length.try_into().expect("it is within a page");
    page[start..][..HEAD].copy_from_slice(bytes_of(&Head { length, ..head }));
}

fn names(path: Path<'_>) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/')
        .filter(|name| !name.is_empty())
}

impl Store {
    /// The pages in which a name may lie.
    fn way_of(&self, name: &[u8]) -> impl Iterator<Item = u64> + use<> {
        let hash = SipHasher13::new_with_key(&self.catalog.salt).hash(name);
        (0..=DEEPEST).scan(0, move |page, depth| {
            let next = (*page << BITS) + 1 + (hash >> (depth * BITS)) % (1 << BITS);
            Some(core::mem::replace(page, next))
        })
    }

    fn search(&mut self, folder: Handle, name: &[u8]) -> Outcome<Option<(Handle, Spot)>> {
        if !self.status(folder)?.is_folder() {
            return Err(ENOTDIR);
        } else if name.len() > NAME_MAX as usize {
            return Err(ENAMETOOLONG);
        }
        for page in self.way_of(name) {
            let Some(bytes) = self.tree.page(folder.number, page)? else {
                break;
            };
            let found = entries(bytes).find(|&(.., other)| other == name);
            if let Some((start, head, _)) = found {
                return Ok(Some((self.handle(head.number)?, Spot { page, start })));
            }
        }
        Ok(None)
    }

    fn enter(&mut self, folder: Handle, name: &[u8], object: Handle) -> Outcome {
        let head = Head {
            number: object.number,
            length: 0,
            name_length: name.len().try_into().or(Err(ENAMETOOLONG))?,
            is_folder: self.status(object)?.is_folder().into(),
        };
        let length = (HEAD + name.len()).next_multiple_of(HEAD);
        for page in self.way_of(name) {
            let bytes = self.tree.page(folder.number, page)?;
            let Some((start, end)) = bytes.map_or(Some((0, BLOCK)), |it| gap(it, length)) else {
                continue;
            };
            let bytes = self.tree.page_mut(folder.number, page)?;
            put_head(bytes, start, length, head);
            bytes[start + HEAD..][..name.len()].copy_from_slice(name);
            if start + length < end {
                put_head(bytes, start + length, end - start - length, Head::zeroed());
            }
            return self.touch(folder, |it| {
                it.entries += 1;
                it.size = it.size.max((page + 1) * BLOCK as u64);
            });
        }
        // It takes billions of names, as nobody knows the salt.
        Err(self.tree.blocks.fail(crate::Fault::File(EMLINK)))
    }

    fn strike(&mut self, folder: Handle, Spot { page, start }: Spot) -> Outcome {
        let bytes = self.tree.page_mut(folder.number, page)?;
        let length = pod_read_unaligned::<Head>(&bytes[start..][..HEAD])
            .length
            .into();
        bytes[start..][..length].fill(0);
        put_head(bytes, start, length, Head::zeroed());
        self.touch(folder, |it| it.entries -= 1)
    }

    fn walk<'a>(&mut self, mut names: impl Iterator<Item = &'a [u8]>) -> Outcome<Handle> {
        self.require_health()?;
        names.try_fold(Handle::ROOT, |folder, name| {
            Ok(self.search(folder, name)?.ok_or(ENOENT)?.0)
        })
    }

    /// The folder that a path ends in, and its last name. The top folder has neither, and gives `errno`.
    fn last_step<'a>(&mut self, path: Path<'a>, errno: u32) -> Outcome<(Handle, &'a [u8])> {
        let mut names = names(path);
        let name = names.next_back().ok_or(errno)?;
        Ok((self.walk(names)?, name))
    }

    /// What has this path.
    pub fn find(&mut self, path: Path<'_>) -> Outcome<Handle> {
        self.walk(names(path))
    }

    /// Makes a file or a folder, as `mode` says.
    pub fn make(&mut self, path: Path<'_>, mode: u32) -> Outcome<Handle> {
        let (folder, name) = self.last_step(path, EEXIST)?;
        self.search(folder, name)?.map_or(Ok(()), |_| Err(EEXIST))?;
        self.prepare(None)?;
        let object = self.new_object(mode)?;
        self.enter(folder, name, object).and(Ok(object))
    }

    /// Makes the folders of a path that are not there.
    pub fn make_folders(&mut self, path: Path<'_>) -> Outcome {
        let ends = (1..=path.len()).filter(|&end| path.get(end).is_none_or(|&byte| byte == b'/'));
        for end in ends {
            match self.make(&path[..end], S_IFDIR | 0o755) {
                Err(EEXIST) => {}
                made => _ = made?,
            }
        }
        Ok(())
    }

    /// Finds a file, or makes it and the folders that lead to it.
    pub fn find_or_make(&mut self, path: Path<'_>, mode: u32) -> Outcome<Handle> {
        match self.find(path) {
            Err(ENOENT) => {
                let folder = path.iter().rposition(|&byte| byte == b'/').unwrap_or(0);
                self.make_folders(&path[..folder])?;
                self.make(path, mode)
            }
            found => found,
        }
    }

    /// Checks that an object can go, as a folder or as a file. Returns its pages.
    fn removable(&mut self, object: Handle, is_folder: bool) -> Outcome<u64> {
        let status = self.status(object)?;
        match (status.is_folder(), is_folder) {
            (true, false) => Err(EISDIR),
            (false, true) => Err(ENOTDIR),
            (true, true) if status.entries > 0 => Err(ENOTEMPTY),
            _ => Ok(status.size / BLOCK as u64),
        }
    }

    /// What `is_open` keeps its contents until [`Self::let_go`].
    pub fn remove(
        &mut self,
        path: Path<'_>,
        is_folder: bool,
        is_open: &dyn Fn(Handle) -> bool,
    ) -> Outcome {
        let (folder, name) = self.last_step(path, if is_folder { EBUSY } else { EISDIR })?;
        let (object, spot) = self.search(folder, name)?.ok_or(ENOENT)?;
        let pages = self.removable(object, is_folder)?;
        self.prepare(Some(pages))?;
        self.strike(folder, spot)?;
        self.discard(object, is_open(object))
    }

    /// As the system call. Both paths are spelt without spare slashes.
    pub fn rename(
        &mut self,
        from: Path<'_>,
        to: Path<'_>,
        is_open: &dyn Fn(Handle) -> bool,
    ) -> Outcome {
        let is_beneath = |one: Path<'_>, other| {
            one.strip_prefix(other)
                .is_some_and(|it: Path<'_>| it.starts_with(b"/"))
        };
        let (old_folder, old_name) = self.last_step(from, EBUSY)?;
        self.status(old_folder)?
            .is_folder()
            .then_some(())
            .ok_or(ENOTDIR)?;
        let (folder, name) = self.last_step(to, EBUSY)?;
        let replaced = self.search(folder, name)?;
        let (object, old_spot) = self.search(old_folder, old_name)?.ok_or(ENOENT)?;
        let is_folder = self.status(object)?.is_folder();
        if from == to {
            return Ok(());
        } else if is_beneath(to, from) {
            return Err(EINVAL);
        } else if is_beneath(from, to) {
            return Err(ENOTEMPTY);
        }
        let pages = replaced
            .map(|(it, _)| self.removable(it, is_folder))
            .transpose()?;
        self.prepare(pages)?;
        self.strike(old_folder, old_spot)?;
        if let Some((replaced, spot)) = replaced {
            self.strike(folder, spot)?;
            self.discard(replaced, is_open(replaced))?;
        }
        self.enter(folder, name, object)
    }

    /// The first entry of a folder from a position on. A listing starts at 0.
    pub fn next_entry(&mut self, folder: Handle, position: u64) -> Outcome<Option<Entry>> {
        let status = Some(self.status(folder)?)
            .filter(|it| it.is_folder())
            .ok_or(ENOTDIR)?;
        for page in position / BLOCK as u64..status.size / BLOCK as u64 {
            let at = |start| page * BLOCK as u64 + start as u64;
            let mut all = self
                .tree
                .page(folder.number, page)?
                .into_iter()
                .flat_map(entries);
            if let Some((start, head, name)) = all.find(|&(start, ..)| at(start) >= position) {
                return Ok(Some(Entry {
                    number: head.number,
                    is_folder: head.is_folder != 0,
                    name: name.into(),
                    next: at(start) + 1,
                }));
            }
        }
        Ok(None)
    }
}
