//! Giving a store a new key, and ending its use on this machine.

use linux_raw_sys::errno::{EBUSY, EOPNOTSUPP};

use super::{Debt, Store};
use crate::blocks::Blocks;
use crate::custody::Custody;
use crate::root::{FRONT, Slot};
use crate::{Fault, Outcome};

impl Store {
    /// Leaves no slot that an earlier key opens.
    pub(super) fn fill_other_slots(&mut self) -> Result<(), Fault> {
        self.copy_last_slot(|place, last| place != last);
        self.sync_medium()
    }

    pub(super) fn renew_seal(&mut self) -> Result<(), Fault> {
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
}

pub fn declare_export(slot: &Slot, custody: &Custody, blocks: &mut Blocks) -> Result<(), Fault> {
    let recovery = custody.policy.recovery.as_ref();
    recovery.map_or(Ok(()), |it| it.declare_export(slot, blocks))
}
