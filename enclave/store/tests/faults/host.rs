//! A host that remembers every write and sync, so that it can be stopped after any of them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bytemuck::{Zeroable, bytes_of};
use cleave_boundary::witness::{self, Record, Reply};
use cleave_store::*;
use fastrand::Rng;

pub const ENOSPC: u32 = 28;
const SECTOR: usize = 512;

/// Blocks are shared between snapshots.
pub type Blocks = Vec<Rc<Block>>;

/// A file, as its reader sees it and as the disk has it.
#[derive(Clone, Default)]
pub struct File {
    pub cached: Blocks,
    durable: Blocks,
    /// Each version of a block since the last sync.
    unsynced: Vec<(usize, Rc<Block>)>,
}

impl File {
    fn write(&mut self, place: usize, block: &Block) {
        self.cached[place] = Rc::new(*block);
        self.unsynced.push((place, self.cached[place].clone()));
    }

    fn sync(&mut self) {
        self.durable = self.cached.clone();
        self.unsynced.clear();
    }

    /// The disk has had any sectors of the unsynced writes, in any order, and any part of the growth.
    fn after_power_cut(&self, rng: &mut Rng) -> Self {
        let (mut blocks, mut writes) = (self.durable.clone(), self.unsynced.clone());
        let sizes = [
            self.cached.len(),
            self.cached.len(),
            rng.usize(blocks.len()..=self.cached.len()),
        ];
        blocks.resize(sizes[rng.usize(..3)], Rc::new([0; BLOCK]));
        rng.shuffle(&mut writes);
        let (lost, torn) = ([0.0, 0.05, 0.5][rng.usize(..3)], [0.0, 0.2][rng.usize(..2)]);
        for (place, new) in writes {
            if let Some(block) = blocks.get_mut(place).filter(|_| rng.f64() >= lost) {
                let is_torn = rng.f64() < torn;
                for start in (0..BLOCK)
                    .step_by(SECTOR)
                    .filter(|_| !is_torn || rng.bool())
                {
                    Rc::make_mut(block)[start..][..SECTOR].copy_from_slice(&new[start..][..SECTOR]);
                }
            }
        }
        Self {
            cached: blocks.clone(),
            durable: blocks,
            unsynced: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Disk {
    pub store: File,
    pub record: File,
}

impl Default for Disk {
    fn default() -> Self {
        let mut record = File {
            cached: vec![Rc::new([0; BLOCK])],
            ..File::default()
        };
        record.sync();
        Self {
            store: File::default(),
            record,
        }
    }
}

impl Disk {
    pub fn after_power_cut(&self, rng: &mut Rng) -> Self {
        Self {
            store: self.store.after_power_cut(rng),
            record: self.record.after_power_cut(rng),
        }
    }

    /// The process was killed on its way from `before` to this, part way through a copy.
    pub fn killed_since(&self, before: &Self, rng: &mut Rng) -> Self {
        let mut torn = self.clone();
        for (file, old) in [
            (&mut torn.store, &before.store),
            (&mut torn.record, &before.record),
        ] {
            for (new, old) in file
                .cached
                .iter_mut()
                .zip(&old.cached)
                .filter(|(new, old)| !Rc::ptr_eq(new, old))
            {
                let done = rng.usize(..BLOCK / 8) * 8;
                Rc::make_mut(new)[done..].copy_from_slice(&old[done..]);
            }
        }
        torn
    }
}

#[derive(Default)]
pub struct State {
    pub disk: Disk,
    /// The disk after each write, sync and growth, if it is wanted.
    pub history: Option<Vec<Disk>>,
    pub most_blocks: Option<u32>,
    /// If so, whether it still does what it is asked.
    pub witness_is_silent: Option<bool>,
    pub seed: u64,
}

#[derive(Clone, Default)]
pub struct Host(pub Rc<RefCell<State>>);

#[derive(Clone, Copy)]
pub struct Build {
    pub version: u16,
    pub has_witness: bool,
}

pub const USUAL: Build = Build {
    version: 1,
    has_witness: true,
};

impl Host {
    pub fn with(disk: Disk, seed: u64) -> Self {
        Self(Rc::new(RefCell::new(State {
            disk,
            seed,
            ..State::default()
        })))
    }

    pub fn disk(&self) -> Disk {
        self.0.borrow().disk.clone()
    }

    fn change(&self, change: impl FnOnce(&mut Disk)) {
        let state = &mut *self.0.borrow_mut();
        change(&mut state.disk);
        state
            .history
            .iter_mut()
            .for_each(|it| it.push(state.disk.clone()));
    }

    pub fn open(&self, build: Build) -> Result<Box<Store>, Fault> {
        let policy = Policy {
            machine: Box::new(Processor(self.clone(), build)),
            name: b"test",
            binding: KeyId::THIS_PRODUCT,
            cache_bytes: 0,
            witness: build
                .has_witness
                .then(|| Box::new(Processor(self.clone(), build)) as Box<dyn Witness>),
            allows_rollback: !build.has_witness,
            recovery: None,
        };
        Store::open(Box::new(self.clone()), policy)
    }
}

impl Medium for Host {
    fn size(&self) -> u64 {
        (self.0.borrow().disk.store.cached.len() * BLOCK) as u64
    }

    fn grow(&mut self, blocks: u32) -> Outcome {
        if self
            .0
            .borrow()
            .most_blocks
            .is_some_and(|most| blocks > most)
        {
            return Err(ENOSPC);
        }
        self.change(|disk| {
            disk.store
                .cached
                .resize(blocks as usize, Rc::new([0; BLOCK]))
        });
        Ok(())
    }

    fn read(&mut self, place: u32, block: &mut Block) {
        *block = *self.0.borrow().disk.store.cached[place as usize];
    }

    fn write(&mut self, place: u32, block: &Block) {
        self.change(|disk| disk.store.write(place as usize, block));
    }

    fn sync(&mut self) -> Outcome {
        self.change(|disk| disk.store.sync());
        Ok(())
    }

    fn flush(&mut self) -> Outcome {
        Ok(())
    }

    fn erase(&mut self) -> Outcome {
        self.change(|disk| disk.store = File::default());
        Ok(())
    }
}

struct Processor(Host, Build);

impl Machine for Processor {
    fn random(&self, bytes: &mut [u8]) {
        let seed = &mut self.0.0.borrow_mut().seed;
        let mut rng = Rng::with_seed(*seed);
        rng.fill(bytes);
        *seed = rng.u64(..);
    }

    fn identity(&self) -> Option<Identity> {
        Some(Identity {
            version: self.1.version,
            ..Identity::zeroed()
        })
    }

    fn sealing_key(&self, id: &KeyId) -> Option<Key> {
        (id.version <= self.1.version).then(|| derive(&[0; 32], &[bytes_of(id)]))
    }

    fn explain(&self, _: &Fault) {}
}

struct Page<'a>(&'a Host, Block);

impl Page<'_> {
    fn put_back(&self) {
        if *self.0.0.borrow().disk.record.cached[0] != self.1 {
            self.0.change(|disk| disk.record.write(0, &self.1));
        }
    }
}

impl witness::Page for Page<'_> {
    fn bytes(&mut self) -> &mut Block {
        &mut self.1
    }

    fn sync(&mut self) -> Outcome {
        self.put_back();
        self.0.change(|disk| disk.record.sync());
        Ok(())
    }
}

impl Witness for Processor {
    fn ask(&mut self, proposed: &Record) -> Outcome<Reply> {
        const ETIMEDOUT: u32 = 110;
        let silence = self.0.0.borrow().witness_is_silent;
        (silence != Some(false)).then_some(()).ok_or(ETIMEDOUT)?;
        let mut page = Page(&self.0, *self.0.0.borrow().disk.record.cached[0]);
        let reply = witness::answer(&mut page, self.1.version, proposed);
        page.put_back();
        silence.map_or(Ok(reply), |_| Err(ETIMEDOUT))
    }
}

/// The bytes of each file, by its path. A folder's path ends in a slash.
pub type Contents = BTreeMap<String, Vec<u8>>;

pub fn contents(store: &mut Store) -> Outcome<Contents> {
    let (mut all, mut folders) = (Contents::new(), vec![String::from("/")]);
    while let Some(folder) = folders.pop() {
        let (handle, mut position) = (store.find(folder.as_bytes())?, 0);
        while let Some(entry) = store.next_entry(handle, position)? {
            let (mut path, mut bytes) = (
                folder.clone() + str::from_utf8(&entry.name).unwrap(),
                Vec::new(),
            );
            if entry.is_folder {
                path += "/";
                folders.push(path.clone());
            } else {
                let file = store.find(path.as_bytes())?;
                bytes.resize(store.status(file)?.size.try_into().unwrap(), 0);
                assert_eq!(store.read(file, 0, &mut bytes)?, bytes.len());
            }
            all.insert(path, bytes);
            position = entry.next;
        }
    }
    Ok(all)
}
