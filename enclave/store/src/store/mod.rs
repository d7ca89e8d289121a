//! An open store, and its commits.
//!
//! A *commit* writes the changed pages and then a slot, and so outlasts the process. A *sync* makes the
//! last commit durable and shows it to the witness.

mod opening;
mod sealing;
mod transactions;

use alloc::boxed::Box;

use cleave_boundary::witness::Mark;
use linux_raw_sys::errno::{EDQUOT, EFBIG, ENOSPC};

use self::transactions::Transaction;
use crate::custody::{Custody, Seal};
use crate::files::Catalog;
use crate::root::{Root, SLOTS, Slot};
use crate::space::Space;
use crate::tree::Tree;
use crate::{Fault, Outcome};

/// More blocks than one step of any change takes.
const STEP: u64 = 64;

/// The file grows by no more than this at a time, and no less waits for a sync before one is forced.
const STRIDE: u64 = 8192;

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

impl Store {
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

    /// Whether anything has changed since the last commit.
    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    /// Whether there are changes that [`Self::commit`] would write, and without asking the witness.
    pub fn can_commit_alone(&self) -> bool {
        self.is_changed
            && !self.is_in_transaction()
            && self.debt != Debt::Witness
            && self.fault().is_none()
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

    fn sync_medium(&mut self) -> Result<(), Fault> {
        (self.tree.blocks.medium.sync()).map_err(|errno| self.fatal(Fault::File(errno)))
    }
}
