//! Opening, committing and resealing.
//!
//! A *commit* writes the changed pages and then a slot, and so outlasts the process. A *sync* makes the
//! last commit durable and shows it to the witness.

use alloc::boxed::Box;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use cleave_boundary::witness::Mark;
use linux_raw_sys::errno::{EBUSY, ECANCELED, EDQUOT, EFBIG, EINVAL, ENOSPC, EOPNOTSUPP};

use crate::blocks::{Blocks, Pointer};
use crate::custody::{Custody, Policy, Seal};
use crate::files::Catalog;
use crate::root::{self, FRONT, Header, Root, SLOTS, Slot};
use crate::space::Space;
use crate::tree::Tree;
use crate::{Fault, Key, Medium, Outcome};

/// More blocks than one step of any change takes.
const STEP: u64 = 64;

/// The file grows by no more than this at a time, and no less waits for a sync before one is forced.
const STRIDE: u64 = 8192;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transaction {
    None,
    Open,
    /// A change has stopped halfway.
    Doomed,
}

/// What the last commit still lacks.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Debt {
    Nothing,
    Sync,
    /// Nothing more may be committed until it has answered, or it might hold a mark that no slot has.
    Witness,
}

/// An open store. Its files and folders are reached through it too.
pub struct Store {
    pub(crate) tree: Tree,
    pub(crate) catalog: Catalog,

    custody: Custody,
    /// Nothing until the first change, so that looking for a file leaves no store behind.
    seal: Option<Seal>,
    /// The last commit.
    last: Box<Slot>,
    /// The last durable one, and its generation.
    base: (Mark, u64),
    /// The slots of those two.
    last_place: u32,
    base_place: u32,
    debt: Debt,
    is_changed: bool,
    transaction: Transaction,
}

/// A slot that has been opened and chosen. It has no seal if its owner has granted it.
type Found = (u32, Slot, Option<Seal>);

impl Store {
    /// An empty medium is a store without files, unless the witness knows better.
    pub fn open(mut medium: Box<dyn Medium>, policy: Policy) -> Result<Box<Self>, Fault> {
        let mut seed = Key::default();
        policy.machine.random(&mut seed);
        let slots = root::read_slots(&mut *medium)?;
        let (mut blocks, mut custody) = (Blocks::new(medium, seed), Custody::new(policy, &slots)?);
        let found = find(&slots, &mut custody, &mut blocks).or_else(|fault| {
            let recovery = custody.policy.recovery.as_ref().ok_or(fault)?;
            custody.require_witness()?;
            let (place, slot) = recovery
                .import(&slots, &custody, &mut blocks)
                .ok_or(fault)?;
            Ok(Some((place, slot, None)))
        })?;

        let empty = Root {
            top: Pointer::hole(0),
            catalog: Catalog::new(blocks.keys.next()),
            space: Space::starting_at(FRONT),
            ..Root::zeroed()
        };
        let (place, last, seal) =
            found.unwrap_or((1, Slot::new(Header::zeroed(), [0; 32], empty), None));
        blocks.generation = last.root.generation + 1;
        let mut store = Box::new(Self {
            tree: Tree::new(
                blocks,
                last.root.space,
                last.root.top,
                custody.policy.cache_bytes,
            ),
            catalog: last.root.catalog,

            base: (custody.record.mark, last.root.generation),
            custody,
            seal,
            last: Box::new(last),
            last_place: place,
            base_place: place,
            debt: Debt::Nothing,
            is_changed: false,
            transaction: Transaction::None,
        });
        if found.is_some() {
            store.resume(&slots)?;
        }
        Ok(store)
    }

    /// Finishes whatever the last run was doing.
    fn resume(&mut self, slots: &[(u32, Slot)]) -> Result<(), Fault> {
        let is_witnessed = self.custody.is_witnessed();
        // Otherwise the witness first hears of it under a new seal.
        let follows_record = self
            .seal
            .is_some_and(|it| (it.header.is_witnessed != 0) == is_witnessed)
            && self.last.is_no_older_than(&self.custody.record.mark);
        // See `Blocks::confirm`.
        self.copy_last_slot(|place, last| place == last);
        if follows_record {
            self.debt = Debt::Sync;
            self.pay()?;
        } else {
            self.sync_medium()?;
        }
        self.tree.space.settle();
        self.last.root.space = self.tree.space;
        if !follows_record || self.custody.is_outdated(&self.last.header) {
            self.renew_seal()?;
        } else if slots.iter().any(|(_, it)| it.header != self.last.header) {
            self.fill_other_slots()?;
        }
        // A full disk must not keep the store from being read.
        let _ = self.forget_orphans();
        self.tree.blocks.fault.map_or(Ok(()), Err)
    }

    /// Whether nothing has ever been written.
    pub fn is_absent(&self) -> bool {
        self.seal.is_none()
    }

    /// Why nothing more can be done with it, if that is so.
    pub fn fault(&self) -> Option<Fault> {
        self.tree.blocks.fault
    }

    pub(crate) fn require_health(&self) -> Outcome {
        self.fault().map_or(Ok(()), |fault| Err(fault.errno()))
    }

    /// For faults after which the call may be tried again.
    fn explained(&self, fault: Fault) -> u32 {
        match fault {
            Fault::File(errno @ (ENOSPC | EDQUOT | EFBIG)) if self.fault().is_none() => {
                return errno;
            }
            _ if self.fault().is_none() => self.custody.policy.machine.explain(&fault),
            _ => {}
        }
        fault.errno()
    }

    fn fatal(&mut self, fault: Fault) -> Fault {
        self.tree.blocks.fail(fault);
        fault
    }

    /// Precedes each step of a change that gives up so many blocks. Outside a transaction it may commit.
    /// Changes that only give blocks up can use a reserve, so that a full disk can be emptied.
    pub(crate) fn prepare(&mut self, giving_up: Option<u64>) -> Outcome {
        self.require_health()?;
        if self.seal.is_none() {
            self.renew_seal()
                .map_err(|fault| self.doom(self.explained(fault)))?;
        }
        let all = u64::from(self.tree.blocks.count());
        let extra = giving_up.map_or(STEP + Space::cost_of_releasing(all), |it| {
            Space::cost_of_releasing(it.min(all))
        });
        if self.shortage(extra) > 0 {
            self.make_room(extra).map_err(|errno| self.doom(errno))?;
        }
        self.is_changed = true;
        Ok(())
    }

    fn doom(&mut self, errno: u32) -> u32 {
        if self.transaction == Transaction::Open {
            self.transaction = Transaction::Doomed;
        }
        errno
    }

    fn shortage(&self, extra: u64) -> u64 {
        let unwritten = self.tree.unwritten();
        let needed = unwritten + Space::cost_of_releasing(unwritten) + STEP + extra;
        needed.saturating_sub(self.tree.space.room(&self.tree.blocks))
    }

    #[cold]
    fn make_room(&mut self, extra: u64) -> Outcome {
        let (all, may_sync) = (
            u64::from(self.tree.blocks.count()),
            !self.is_in_transaction(),
        );
        if may_sync && self.tree.space.unsettled() > STRIDE.max(all / 2) {
            self.sync()?;
        }
        let grow = |store: &mut Self, least: u64| match store.shortage(extra) {
            0 => Ok(()),
            shortage => store
                .tree
                .blocks
                .grow((all + shortage.max(least)).try_into().or(Err(EFBIG))?),
        };
        grow(self, (all / 4).clamp(STEP, STRIDE))
            .or_else(|_| grow(self, 0))
            .or_else(|errno| {
                if !may_sync {
                    return Err(errno);
                }
                self.sync()?;
                grow(self, 0)
            })
    }

    /// Keeps all changes from the end of this process. In a transaction it does nothing.
    pub fn commit(&mut self) -> Outcome {
        self.require_health()?;
        if self.is_changed && !self.is_in_transaction() {
            self.write_slot(false)
                .map_err(|fault| self.explained(fault))?;
        }
        Ok(())
    }

    /// Keeps them from a power cut and from a rollback. In a transaction, only those before it.
    pub fn sync(&mut self) -> Outcome {
        self.commit()?;
        self.pay().map_err(|fault| self.explained(fault))
    }

    fn write_slot(&mut self, is_exported: bool) -> Result<(), Fault> {
        if self.debt == Debt::Witness {
            self.pay()?;
        }
        let seal = self.seal.expect("a change has made one");
        if self.tree.flush().is_err() {
            return Err(self.fatal(Fault::Damaged));
        }
        let Tree {
            blocks, space, top, ..
        } = &mut self.tree;
        let root = Root {
            generation: blocks.generation,
            base: self.base.0,
            base_generation: self.base.1,
            blocks: blocks.count(),
            is_exported: is_exported.into(),
            top: *top,
            catalog: self.catalog,
            space: *space,
        };
        *self.last = Slot::new(seal.header, blocks.keys.next(), root);
        let free = (0..SLOTS).find(|it| ![self.last_place, self.base_place].contains(it));
        self.last_place = free.expect("there are three");
        blocks
            .medium
            .write(self.last_place, &self.last.sealed(&seal.key));
        blocks.generation += 1;
        let flushed = blocks.medium.flush();
        flushed.map_err(|errno| self.fatal(Fault::File(errno)))?;
        (self.is_changed, self.debt) = (false, Debt::Sync);
        Ok(())
    }

    fn pay(&mut self) -> Result<(), Fault> {
        let Some(seal) = self.seal.filter(|_| self.debt != Debt::Nothing) else {
            return Ok(());
        };
        if self.debt == Debt::Sync {
            self.sync_medium()?;
            self.debt = Debt::Witness;
        }
        match self.custody.advance(self.last.mark(), &seal) {
            Err(fault @ Fault::Witness(_)) => return Err(fault),
            advanced => advanced.map_err(|fault| self.fatal(fault))?,
        }
        if !self.custody.is_witnessed() {
            // Otherwise damage to the last commit would silently bring back the one before.
            self.copy_last_slot(|place, last| place != last);
        }
        self.base = (self.last.mark(), self.last.root.generation);
        (self.base_place, self.debt) = (self.last_place, Debt::Nothing);
        if !self.is_changed {
            self.tree.space.settle();
            self.last.root.space = self.tree.space;
        }
        Ok(())
    }

    fn copy_last_slot(&mut self, is_wanted: fn(u32, u32) -> bool) {
        let (medium, mut block) = (&mut self.tree.blocks.medium, [0; crate::BLOCK]);
        medium.read(self.last_place, &mut block);
        for place in (0..SLOTS).filter(|&it| is_wanted(it, self.last_place)) {
            medium.write(place, &block);
        }
    }

    /// Leaves no slot that an earlier key opens.
    fn fill_other_slots(&mut self) -> Result<(), Fault> {
        self.copy_last_slot(|place, last| place != last);
        self.sync_medium()
    }

    fn sync_medium(&mut self) -> Result<(), Fault> {
        (self.tree.blocks.medium.sync()).map_err(|errno| self.fatal(Fault::File(errno)))
    }

    fn renew_seal(&mut self) -> Result<(), Fault> {
        self.custody.require_witness()?;
        if self.is_absent() {
            // The first commit has none to fall back to, so the size that it records must be durable before it.
            self.tree.blocks.grow(FRONT).map_err(Fault::File)?;
            self.sync_medium()?;
        }
        let seal = self
            .custody
            .new_seal(&self.last.header, &mut self.tree.blocks);
        // A witness whose answer was lost may hold a share that this run does not know of.
        self.seal = Some(seal.map_err(|fault| match fault {
            Fault::Evidence(_) => fault,
            _ => self.fatal(fault),
        })?);
        self.write_slot(false)?;
        self.pay().map_err(|fault| self.fatal(fault))?;
        self.fill_other_slots()
    }

    fn sync_outside_transaction(&mut self) -> Outcome {
        if self.is_in_transaction() {
            return Err(EBUSY);
        }
        self.sync()
    }

    /// Gives the store a new key and a new share, so that no earlier copy opens on this machine.
    pub fn reseal(&mut self) -> Outcome {
        self.sync_outside_transaction()?;
        self.renew_seal().map_err(|fault| self.explained(fault))
    }

    /// Makes the last commit that this machine will, and then evidence of that for the owner.
    pub fn export(&mut self) -> Outcome {
        self.custody.policy.recovery.as_ref().ok_or(EOPNOTSUPP)?;
        self.reseal()?;
        let mut export = || {
            self.write_slot(true)?;
            self.pay()?;
            declare_export(&self.last, &self.custody, &mut self.tree.blocks)
        };
        let outcome = export();
        self.fatal(outcome.err().unwrap_or(Fault::Exported));
        outcome.map_err(|fault| fault.errno())
    }

    /// Has the witness forget its share, and then empties the file. The store can then only be dropped.
    pub fn destroy(&mut self) -> Outcome {
        self.require_health()?;
        if self.debt == Debt::Witness {
            self.pay().map_err(|fault| self.explained(fault))?;
        }
        let destroyed = self.custody.destroy(self.tree.blocks.keys.next());
        let outcome = destroyed.and_then(|()| self.tree.blocks.medium.erase().map_err(Fault::File));
        self.fatal(outcome.err().unwrap_or(Fault::Unknown));
        outcome.map_err(|fault| fault.errno())
    }

    /// Whether one has begun, and not ended.
    pub fn is_in_transaction(&self) -> bool {
        self.transaction != Transaction::None
    }

    /// Nothing from here on is committed until the transaction ends.
    pub fn begin(&mut self) -> Outcome {
        if self.is_in_transaction() {
            return Err(EBUSY);
        }
        self.commit()?;
        // No sync can give blocks back once it has begun.
        if self.tree.space.unsettled() > STRIDE {
            self.sync()?;
        }
        self.transaction = Transaction::Open;
        Ok(())
    }

    /// Makes all of the transaction durable. If part of it has failed, none of it stays.
    pub fn end(&mut self) -> Outcome {
        match self.transaction {
            Transaction::None => Err(EINVAL),
            Transaction::Doomed => self.abort().and(Err(ECANCELED)),
            Transaction::Open => {
                self.transaction = Transaction::None;
                self.sync()
            }
        }
    }

    /// Undoes it.
    pub fn abort(&mut self) -> Outcome {
        if core::mem::replace(&mut self.transaction, Transaction::None) == Transaction::None {
            return Err(EINVAL);
        }
        if core::mem::take(&mut self.is_changed) {
            self.tree
                .return_to(self.last.root.top, &self.last.root.space);
            self.catalog.return_to(&self.last.root.catalog);
        }
        self.require_health()
    }

    /// Runs a change as a transaction of its own, unless one is open.
    pub fn atomically<T>(&mut self, change: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        if self.is_in_transaction() {
            return change(self);
        }
        self.begin()?;
        match change(self) {
            Ok(result) => self.end().and(Ok(result)),
            Err(errno) => self.abort().and(Err(errno)),
        }
    }
}

fn declare_export(slot: &Slot, custody: &Custody, blocks: &mut Blocks) -> Result<(), Fault> {
    let recovery = custody.policy.recovery.as_ref();
    recovery.map_or(Ok(()), |it| it.declare_export(slot, blocks))
}

/// Nothing, if there is no store yet.
fn find(
    slots: &[(u32, Slot)],
    custody: &mut Custody,
    blocks: &mut Blocks,
) -> Result<Option<Found>, Fault> {
    let (mut opened, mut seals, mut refusal) = (Vec::new(), [None; SLOTS as usize], None);
    for &(place, mut slot) in slots {
        match custody.open(&mut slot) {
            Ok(seal) => {
                opened.push((place, slot));
                seals[place as usize] = Some(seal);
            }
            Err(fault) => refusal = refusal.filter(|&it| it != Fault::Damaged).or(Some(fault)),
        }
    }
    if opened.is_empty() {
        // A file that ends before the tree holds no data, and may be what is left of a first attempt.
        return match (blocks.count() <= FRONT, custody.knows_a_store()) {
            (true, false) => Ok(None),
            (true, true) if slots.is_empty() => Err(Fault::Missing),
            _ => Err(refusal.unwrap_or(Fault::Damaged)),
        };
    }
    custody.require_witness()?;
    let seen = match custody.policy.allows_rollback {
        true => Mark::zeroed(),
        false => custody.record.mark,
    };
    let (place, slot) = root::choose(opened, &seen, blocks)?;
    let seal = seals[place as usize].expect("it has been opened");
    if slot.root.is_exported != 0 {
        blocks.medium.sync().map_err(Fault::File)?;
        custody.advance(slot.mark(), &seal)?;
        declare_export(&slot, custody, blocks)?;
        return Err(Fault::Exported);
    }
    Ok(Some((place, slot, Some(seal))))
}
