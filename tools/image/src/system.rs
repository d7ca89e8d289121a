//! Decides which system calls an image may hold.

use std::collections::BTreeSet;
use std::fmt::Write;

use cleave_boundary::calls::{Call, Group, table};
use cleave_boundary::image::System;
use syscalls::x86_64::Sysno;

use crate::reach::{self, Reached};
use crate::{Error, Kind, Spec};

pub const PREFIX: &str = "__cleave_syscall_";

/// What `fail` can name besides the kernel's calls, each with its symbol. The first is a call whose
/// number is not constant. The second would let the host run a library's exit handlers early.
const OTHERS: [(&str, &str); 2] = [("syscall", "__cleave_syscall_any"), ("atexit", "atexit")];

const GUESTS_CLOCKS: [&str; 2] = ["clock_gettime", "clock_nanosleep"];

/// What `cleave.toml` lets an enclave do.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// Calls and groups that the host may perform.
    pub allow: Vec<String>,
    /// Calls and groups that fail with `ENOSYS`, even if they are allowed.
    pub fail: Vec<String>,
    /// Files and folders that it may read.
    pub read: Vec<String>,
    /// Those that it may also change.
    pub write: Vec<String>,
    /// The environment variables that it sees.
    pub environment: Vec<String>,
}

/// A system call that an image can reach.
#[derive(Clone, Debug)]
pub struct SystemCall {
    /// As its manual page has it.
    pub name: String,
    /// Its group if the host performs it, or nothing if it always fails.
    pub group: Option<String>,
    /// The functions that lead to it.
    pub chain: Vec<String>,
}

/// The names of the groups of calls.
pub fn groups() -> Vec<String> {
    let mut all: Vec<_> = table::ALL.iter().filter_map(|row| group_of(row)).collect();
    all.dedup();
    all
}

/// The names of all the calls that a host can perform.
pub fn relayed_calls() -> impl Iterator<Item = String> {
    let rows = table::ALL.iter().filter(|row| group_of(row).is_some());
    (rows.flat_map(|row| row.numbers)).map(|&number| name_of("unknown", Some(number)))
}

/// Whether `allow` and `fail` can hold this.
pub fn names_calls(name: &str) -> bool {
    !symbols_of(name).is_empty()
}

/// What the host does for a row of the table of calls.
pub fn name_of_row(row: u32) -> String {
    let row = table::ALL.get(row as usize);
    match row.and_then(|row| row.numbers.first()) {
        Some(&number) => format!("system call `{}`", name_of("unknown", Some(number))),
        None if row.is_some_and(|row| row.row == table::NAP.row) => {
            "a wait with a time limit".into()
        }
        None => "the runtime's own calls".into(),
    }
}

fn group_of(row: &Call) -> Option<String> {
    (row.group != Group::Runtime).then(|| row.group.name().to_owned())
}

fn symbols_of(name: &str) -> Vec<String> {
    let rows = table::ALL.iter();
    let rows = rows.filter(|row| group_of(row).is_some_and(|group| group == name));
    let one = name
        .parse()
        .ok()
        .map(|call: Sysno| call.id().cast_unsigned());
    let numbers = rows.flat_map(|row| row.numbers).copied().chain(one);
    let others = OTHERS.iter().filter(|(other, _)| *other == name);
    (numbers.map(|number| format!("{PREFIX}{number}")))
        .chain(others.map(|(_, symbol)| (*symbol).to_owned()))
        .collect()
}

fn all_symbols(names: &[String]) -> BTreeSet<String> {
    names.iter().flat_map(|name| symbols_of(name)).collect()
}

impl Permissions {
    pub(crate) fn failing_symbols(&self) -> BTreeSet<String> {
        all_symbols(&self.fail)
    }

    /// As enclave/src/system/paths.rs reads it.
    pub(crate) fn listed(&self) -> Vec<u8> {
        let lists = [
            ('r', &self.read),
            ('w', &self.write),
            ('e', &self.environment),
        ];
        let entries =
            lists.map(|(letter, list)| list.iter().map(move |it| format!("{letter}{it}\0")));
        let text: String = entries.into_iter().flatten().collect();
        (text + "\0").into_bytes()
    }
}

/// Refuses an image that uses what it does not have or may not use.
pub fn check(
    image: &[u8],
    spec: &Spec<'_>,
    has_store: bool,
) -> Result<(System, Vec<SystemCall>), Error> {
    let is_whole = matches!(
        spec.kind,
        Kind::Whole(_) | Kind::Guest { is_whole: true, .. }
    );
    let is_guest = matches!(spec.kind, Kind::Guest { .. });
    let is_call = |symbol: &str| symbol.starts_with(PREFIX) || symbol == "atexit" && !is_whole;
    let mut allowed = all_symbols(&spec.permissions.allow);
    if is_guest {
        // A collector sizes its heap by the time that it takes.
        allowed.extend(GUESTS_CLOCKS.iter().flat_map(|name| symbols_of(name)));
    }
    let failing = spec.permissions.failing_symbols();
    // Whoever lists a path means it to be opened, and is told now if nothing can.
    let Permissions { read, write, .. } = spec.permissions;
    let can_open =
        (table::OPEN.numbers.iter()).any(|it| allowed.contains(&format!("{PREFIX}{it}")));
    let may_be_sealed = has_store && (can_open || read.is_empty() && write.is_empty());

    let (mut calls, mut not_relayed) = (Vec::new(), Vec::new());
    let (mut missing, mut unsupported, mut forbidden) = (Vec::new(), Vec::new(), Vec::new());
    let mut system = System {
        has_threads: spec.has_threads.into(),
        makes_calls: (!matches!(spec.kind, Kind::Sliced) || !spec.uses.is_empty()).into(),
        rows: [0; 2],
    };
    let mut permit = |row: &Call| system.rows[row.row / 64] |= 1 << (row.row % 64);
    (table::ALL.iter().filter(|row| row.numbers.is_empty())).for_each(|row| permit(row));

    for (symbol, Reached { is_defined, chain }) in reach::find(image, spec.uses, is_call)? {
        let number = symbol.strip_prefix(PREFIX).and_then(|it| it.parse().ok());
        let is_its_row = |row: &&&Call| number.is_some_and(|number| row.numbers.contains(&number));
        let rows: Vec<_> = table::ALL.iter().filter(is_its_row).collect();
        let mut call = SystemCall {
            name: name_of(&symbol, number),
            group: None,
            chain,
        };
        if !is_call(&symbol) {
            missing.push(call);
        } else if failing.contains(&symbol) {
            calls.push(call);
        } else if !is_defined || number.is_none() && !is_guest {
            unsupported.push(call);
        } else if let Some(row) = rows.first() {
            call.group = group_of(row);
            if is_whole || allowed.contains(&symbol) {
                rows.iter().for_each(|row| permit(row));
                calls.push(call);
            } else if is_guest || may_be_sealed && works_on_sealed_files(row) {
                not_relayed.push((call, rows));
            } else {
                forbidden.push(call);
            }
        }
    }
    // The host gets those too whose rows another call has been allowed, such as `writev` with `write`.
    not_relayed.retain(|(_, rows)| rows.iter().any(|row| system.can_call(row.row)));
    calls.extend(not_relayed.into_iter().map(|(call, _)| call));
    calls.sort_by(|one, other| (&one.group, &one.name).cmp(&(&other.group, &other.name)));
    match explain(spec.color, &missing, &unsupported, &forbidden).trim_end() {
        "" => Ok((system, calls)),
        text => Err(Error::Calls(text.to_owned())),
    }
}

fn works_on_sealed_files(row: &Call) -> bool {
    let hosts = [
        &table::PIPE,
        &table::EVENTFD,
        &table::SENDFILE,
        &table::UMASK,
    ];
    matches!(row.group, Group::Descriptors | Group::Files)
        && hosts.iter().all(|it| it.row != row.row)
}

fn name_of(symbol: &str, number: Option<u32>) -> String {
    let other = OTHERS.iter().find(|(_, other)| *other == symbol);
    let known = number.and_then(|number| Sysno::new(number as usize));
    let name = known
        .map(|call| call.name())
        .or(other.map(|(name, _)| *name));
    name.unwrap_or(symbol).to_owned()
}

fn explain(
    color: &str,
    missing: &[SystemCall],
    unsupported: &[SystemCall],
    forbidden: &[SystemCall],
) -> String {
    let table = format!("under [enclave.{color}] in cleave.toml");
    let names: BTreeSet<_> = unsupported.iter().map(|call| &call.name).collect();
    let groups: BTreeSet<_> = forbidden.iter().flat_map(|call| &call.group).collect();
    let (names, groups) = (Vec::from_iter(names), Vec::from_iter(groups));
    let kinds = [
        (
            missing,
            "uses what no enclave has",
            "define each in a file that goes into the enclave, or use it on host data only".into(),
        ),
        (
            unsupported,
            "can reach calls that no enclave can make",
            format!("remove that code, or make the calls fail with `fail = {names:?}` {table}"),
        ),
        (
            forbidden,
            "can reach I/O that it is not allowed, which would show the host what passes through it",
            format!(
                "put `allow = {groups:?}` {table}, or list in `fail` those that it can do without"
            ),
        ),
    ];
    let mut text = String::new();
    for (calls, fault, help) in kinds.iter().filter(|(calls, ..)| !calls.is_empty()) {
        let _ = writeln!(text, "enclave \"{color}\" {fault}:");
        for SystemCall { name, chain, .. } in *calls {
            let _ = writeln!(text, "  `{name}`, by {}", chain.join(" > "));
        }
        let _ = writeln!(text, "help: {help}");
    }
    text
}
