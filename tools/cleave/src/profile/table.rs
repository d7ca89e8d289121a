//! The totals, costliest first.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use cleave_profile::{Kind, Log};
use serde::Serialize;

use super::names::{Name, Names};
use crate::report::sources::Sources;

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    name: Name,
    crossings: u64,
    waits: u64,
    bytes: u64,
    nanoseconds: u64,
}

pub fn rows(log: &Log, names: &Names) -> Vec<Row> {
    let mut totals = BTreeMap::<_, [u64; 4]>::new();
    for (crossing, cost) in log.totals() {
        // A sync carries only what has been counted as inputs.
        let count = if crossing.kind == Kind::Sync {
            0
        } else {
            cost.count
        };
        let sums = totals.entry(names.of(crossing)).or_default();
        for (sum, part) in sums
            .iter_mut()
            .zip([count, cost.waits, cost.bytes, cost.nanoseconds])
        {
            *sum = sum.saturating_add(part);
        }
    }
    let row = |(name, [crossings, waits, bytes, nanoseconds]): (Name, [u64; 4])| Row {
        name,
        crossings,
        waits,
        bytes,
        nanoseconds,
    };
    let mut rows: Vec<_> = totals.into_iter().map(row).collect();
    rows.sort_by_key(|row| Reverse((row.nanoseconds, row.crossings)));
    rows
}

pub fn lines(rows: &[Row], top: usize, elapsed: Duration, sources: &Sources) -> Vec<String> {
    let total = |part: fn(&Row) -> u64| rows.iter().map(part).fold(0, u64::saturating_add);
    let mut lines = vec![
        format!(
            "{} crossings and {} waits took {:.1?} of the host's threads, in a run of {elapsed:.1?}.",
            total(|row| row.crossings),
            total(|row| row.waits),
            Duration::from_nanos(total(|row| row.nanoseconds)),
        ),
        String::new(),
        format!(
            "{:>9} {:>10} {:>10} {:>12}  Enclave: where",
            "Time", "Waits", "Crossings", "Bytes"
        ),
    ];
    for row in rows.iter().take(top) {
        let time = format!("{:.1?}", Duration::from_nanos(row.nanoseconds));
        let Row {
            name,
            crossings,
            waits,
            bytes,
            ..
        } = row;
        lines.push(format!(
            "{time:>9} {waits:>10} {crossings:>10} {bytes:>12}  {}: {}",
            name.enclave,
            name.title()
        ));
        lines.extend((sources.excerpt(&name.place())).map(|text| format!("{:48}{text}", "")));
    }
    if let Some(hidden @ 1..) = rows.len().checked_sub(top) {
        lines.push(format!("and {hidden} more; see --top"));
    }
    lines.push(String::new());
    lines
}
