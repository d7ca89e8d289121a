//! Finding the commit to go on from.

use alloc::boxed::Box;
use alloc::vec::Vec;

use bytemuck::Zeroable;
use cleave_boundary::witness::Mark;

use super::sealing::declare_export;
use super::{Debt, Store, Transaction};
use crate::blocks::{Blocks, Pointer};
use crate::custody::{Custody, Policy, Seal};
use crate::files::Catalog;
use crate::root::{self, FRONT, Header, Root, SLOTS, Slot};
use crate::space::Space;
use crate::tree::Tree;
use crate::{Fault, Key, Medium};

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
