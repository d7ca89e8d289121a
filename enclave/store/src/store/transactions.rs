//! Changes that are committed together, or not at all.

use linux_raw_sys::errno::{EBUSY, ECANCELED, EINVAL};

use super::{STRIDE, Store};
use crate::Outcome;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transaction {
    None,
    Open,
    /// A change has stopped halfway.
    Doomed,
}

impl Store {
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

    pub(super) fn doom(&mut self, errno: u32) -> u32 {
        if self.transaction == Transaction::Open {
            self.transaction = Transaction::Doomed;
        }
        errno
    }
}
