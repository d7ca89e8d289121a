//! `cleave report --check`. Things are known by function and kind, so that lines may move.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result};

use super::{Enclave, Io, Report};
use crate::plan::{Entry, Place, Release};
use crate::source_text;

pub fn read(path: &Path) -> Result<Report> {
    let name = path.display();
    let text =
        source_text::read_text(path).with_context(|| format!("cannot read the baseline {name}"))?;
    serde_json::from_str(&text)
        .with_context(|| format!("{name} is not the output of `cleave report --json`"))
}

/// One line for each way in which `now` exposes more.
pub fn compare(baseline: &Report, now: &Report) -> Vec<String> {
    let mut changes = Vec::new();
    if now.mode != baseline.mode && now.mode != "hardened" {
        changes.push(format!(
            "the mode was {}, and is {}",
            baseline.mode, now.mode
        ));
    }
    for before in &baseline.enclaves {
        if now.enclaves.iter().all(|e| e.color != before.color) {
            changes.push(format!("enclave \"{}\" is gone", before.color));
        }
    }
    for enclave in &now.enclaves {
        let color = &enclave.color;
        let Some(before) = baseline.enclaves.iter().find(|e| e.color == *color) else {
            changes.push(format!("enclave \"{color}\" is new"));
            continue;
        };
        for caution in enclave
            .cautions()
            .filter(|now| before.cautions().all(|it| it != *now))
        {
            changes.push(format!("enclave \"{color}\" has changed: {caution}"));
        }
        compare_entries(before, enclave, &mut changes);
        compare_releases(before, enclave, &mut changes);
        for new in permissions(&enclave.io).difference(&permissions(&before.io)) {
            changes.push(format!("new I/O: enclave \"{color}\" can {new}"));
        }
    }
    changes
}

fn permissions(io: &Io) -> BTreeSet<String> {
    let calls = io.relayed.iter().map(|each| format!("call {}", each.call));
    let reads = io.read.iter().map(|path| format!("read {path}"));
    let writes = io.write.iter().map(|path| format!("write {path}"));
    let variables = io.environment.iter().map(|name| format!("see ${name}"));
    let store = io.store.iter().map(|fact| format!("keep a store {fact}"));
    calls
        .chain(reads)
        .chain(writes)
        .chain(variables)
        .chain(store)
        .collect()
}

fn compare_entries(before: &Enclave, now: &Enclave, changes: &mut Vec<String>) {
    let (before, color) = (&before.boundary.entries, &now.color);
    let is_no_wider = |entry: &Entry, old: &Entry| {
        entry.function == old.function
            && (entry.once || !old.once)
            && entry.returns.iter().all(|it| old.returns.contains(it))
            && (old.opened_at.is_empty() || !entry.opened_at.is_empty())
    };
    let now = &now.boundary.entries;
    for entry in unmatched(now, before, is_no_wider) {
        let (place, function) = (&entry.place, &entry.function);
        let count = |all: &[Entry]| all.iter().filter(|e| e.function == *function).count();
        changes.push(if count(now) > count(before) {
            format!("{place}: new entry to enclave \"{color}\": {function}")
        } else if !entry.returns.is_empty() {
            let types = entry.returns.join(", ");
            format!("{place}: {function} in enclave \"{color}\" can return more: {types}")
        } else {
            format!("{place}: the host can start {function} in enclave \"{color}\" more freely")
        });
    }
}

/// One release in the source has a version for each way that its function is specialised.
type Versions<'a> = Vec<&'a Release>;

fn compare_releases(before: &Enclave, now: &Enclave, changes: &mut Vec<String>) {
    let known = releases(before);
    let keeps_guards = |now: &Versions, before: &Versions| {
        let keeps = |release, old| {
            let (guards, old) = (enclave_guards(release), enclave_guards(old));
            unmatched(&old, &guards, |one, other| one == other).is_empty()
        };
        (now.iter()).all(|release| before.iter().any(|old| keeps(release, old)))
    };
    for (key @ (function, kind, to), current) in releases(now) {
        let before = known.get(&key).map_or(&[][..], Vec::as_slice);
        let (color, to) = (&now.color, to.join(" and "));
        let what = format!("from enclave \"{color}\": {kind} in {function}, to {to}");
        for versions in unmatched(&current, before, keeps_guards) {
            let place = &versions[0].crossing.place;
            changes.push(match (before.len(), current.len()) {
                (0, _) => format!("{place}: new release {what}"),
                (was, is) if is > was => {
                    format!("{place}: new release {what} (there were {was} such, and are {is})")
                }
                _ => format!("{place}: the enclave no longer decides a guard of a release {what}"),
            });
        }
    }
}

/// By function, kind and receivers, in the order of the source.
fn releases(enclave: &Enclave) -> BTreeMap<(&str, &str, &[String]), Vec<Versions<'_>>> {
    let mut groups: BTreeMap<_, BTreeMap<&Place, Versions>> = BTreeMap::new();
    for release in &enclave.boundary.releases {
        let crossing = &release.crossing;
        let key = (&*crossing.function, &*crossing.kind, &*release.to);
        let places = groups.entry(key).or_default();
        places.entry(&crossing.place).or_default().push(release);
    }
    let groups = groups.into_iter();
    groups
        .map(|(key, places)| (key, places.into_values().collect()))
        .collect()
}

fn enclave_guards(release: &Release) -> Vec<&str> {
    let guards = release.guards.iter().filter(|guard| guard.is_enclaves());
    guards.map(|guard| &*guard.function).collect()
}

/// What is left of `items` when as many as possible get a partner of their own that `fits`.
fn unmatched<'a, T>(items: &'a [T], partners: &[T], fits: impl Fn(&T, &T) -> bool) -> Vec<&'a T> {
    // Finds `item` a partner, by moving others on to new ones if need be.
    fn seat(
        item: usize,
        choices: &[Vec<usize>],
        held: &mut [Option<usize>],
        tried: &mut [bool],
    ) -> bool {
        if let Some(&free) = choices[item].iter().find(|&&p| held[p].is_none()) {
            held[free] = Some(item);
            return true;
        }
        choices[item].iter().any(|&partner| {
            let is_freed = !std::mem::replace(&mut tried[partner], true)
                && held[partner].is_some_and(|other| seat(other, choices, held, tried));
            if is_freed {
                held[partner] = Some(item);
            }
            is_freed
        })
    }
    let choices_of = |item| {
        (0..partners.len())
            .filter(|&p| fits(item, &partners[p]))
            .collect()
    };
    let choices: Vec<_> = items.iter().map(choices_of).collect();
    let mut held = vec![None; partners.len()];
    (0..items.len())
        .filter(|&item| !seat(item, &choices, &mut held, &mut vec![false; partners.len()]))
        .map(|item| &items[item])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::unmatched;

    #[test]
    fn an_item_gives_up_its_partner_if_it_has_another() {
        let covers = |now: &u32, before: &u32| now >= before;
        assert!(unmatched(&[2, 0], &[0, 2], covers).is_empty());
        assert_eq!(unmatched(&[2, 0, 1], &[0, 2], covers), [&1]);
    }
}
