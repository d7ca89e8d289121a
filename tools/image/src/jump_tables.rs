//! The tables that Native Image puts among its instructions, which a scan must step over:
//!
//! ```text
//! lea base, [rip + table]; load entry, [base + index * 4 or 8]; ...; hlt; ud2; table
//! ```
//!
//! An entry ends with the distance from the table to an instruction of the same function.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Instruction, Mnemonic, OpKind};

/// It is shown the instructions of one function in order, with addresses that count from its start.
#[derive(Default)]
pub struct JumpTables {
    last: Instruction,
    /// By where each table starts.
    entry_sizes: BTreeMap<usize, usize>,
    /// Places that are known to be code.
    targets: BTreeSet<usize>,
}

impl JumpTables {
    /// Where instructions go on, if a table follows this one.
    pub fn end_of_one_after(&mut self, now: &Instruction, code: &[u8]) -> Option<usize> {
        let place = |address| usize::try_from(address).unwrap_or(usize::MAX);
        let last = std::mem::replace(&mut self.last, *now);
        let has_address = last.mnemonic() == Mnemonic::Lea && last.is_ip_rel_memory_operand();
        if has_address && now.memory_base() == last.op0_register() {
            let size = now.memory_index_scale() as usize;
            (self.entry_sizes).insert(place(last.ip_rel_memory_address()), size);
        } else if now.op0_kind() == OpKind::NearBranch64 {
            self.targets.insert(place(now.near_branch64()));
        }
        if (last.mnemonic(), now.mnemonic()) != (Mnemonic::Hlt, Mnemonic::Ud2) {
            return None;
        }
        let next = place(now.next_ip());
        let (&start, &size) = self
            .entry_sizes
            .range(next..)
            .next()
            .filter(|(_, size)| **size >= size_of::<i32>())?;
        // Nothing gives its length, so it ends at known code, at another table, or at what cannot be an entry.
        let mut end = start;
        while let Some(target) = self.target_of(start, end..end + size, code) {
            self.targets.insert(target);
            end += size;
        }
        (start - next < size && end > start).then_some(end)
    }

    fn target_of(&self, table: usize, entry: std::ops::Range<usize>, code: &[u8]) -> Option<usize> {
        let distance = i32::from_le_bytes(*code.get(entry.clone())?.last_chunk()?);
        let target = table.checked_add_signed(distance as isize)?;
        let is_elsewhere = target < code.len() && !(table..entry.end).contains(&target);
        let is_taken = self
            .entry_sizes
            .range(table + 1..entry.end)
            .next()
            .is_some()
            || self.targets.range(entry).next().is_some();
        (is_elsewhere && !is_taken).then_some(target)
    }
}
