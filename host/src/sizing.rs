//! Fits the channel to the program and to this machine.

use cleave_boundary::channel::{Layout, MAX_ENCLAVES, MAX_LANES};
use cleave_boundary::switchboard::Slot;
use cleave_loader::budget::Budget;
use cleave_loader::linux::{__NR_getrlimit, __NR_lseek, RLIMIT_AS, RLIMIT_FSIZE, SEEK_END};
use cleave_loader::switchboard::{HOSTS_FILE, SLOT_VARIABLE};
use cleave_loader::{plain_syscall, syscall};

use crate::fatal::fail;
use crate::system::configs;

/// Unused lanes cost no memory, but they do count against the limits on address space and file size.
pub fn largest_layout(budget: Budget, variable: impl Fn(&str) -> Option<&'static [u8]>) -> Layout {
    let count = |name| variable(name).map(|text| parse_count(name, text));
    let slot = count(SLOT_VARIABLE);
    let mut executors = [0; MAX_ENCLAVES + 1];
    for config in configs() {
        executors[config.index] = (config.executors.min(budget.cores()).try_into()).unwrap_or(1);
    }
    let mut layout = Layout {
        enclaves: configs().count(),
        parties: configs().map(|it| it.parties).max().unwrap_or(0),
        lanes: 0,
        columns: executors.into_iter().max().unwrap_or(1).into(),
        fixed_workers: count("CLEAVE_FIXED_WORKERS").unwrap_or(usize::MAX),
        slots: slot.map_or(0, |_| count_slots()),
        slot: slot.unwrap_or(0),
        executors,
    };
    let room = (limit(RLIMIT_AS) / 8).min(limit(RLIMIT_FSIZE));
    layout.lanes = (room.saturating_sub(layout.size()) / layout.lane_size()).clamp(1, MAX_LANES);
    layout
}

fn limit(resource: u32) -> usize {
    let mut limits = [usize::MAX; 2];
    // SAFETY: two words are a `struct rlimit`.
    let _ = unsafe { syscall!(__NR_getrlimit, resource, &raw mut limits) };
    limits[0]
}

fn count_slots() -> usize {
    let size = plain_syscall!(__NR_lseek, HOSTS_FILE, 0, SEEK_END).unwrap_or(0);
    if size < size_of::<Slot>() {
        fail(format_args!(
            "{SLOT_VARIABLE} is only for `cleave node` to set; unset it"
        ));
    }
    size / size_of::<Slot>()
}

fn parse_count(name: &str, text: &[u8]) -> usize {
    let count = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
    count.unwrap_or_else(|| {
        fail(format_args!(
            "{name} is \"{}\", which is not a count; unset it",
            text[..text.len().min(64)].escape_ascii()
        ))
    })
}
