//! Stops the enclave if the host answers a call as no kernel would.

use core::cell::Cell;

use cleave_boundary::calls::{Answer, Numbers};
use cleave_boundary::platform::Stop;

use super::int;
use crate::{Local, stop};

/// Linux gives no process more, unless `fs.nr_open` is raised.
const MAX_DESCRIPTORS: usize = 1 << 20;

/// The offsets of `d_reclen` and `d_name` in a directory entry.
const ENTRY_LENGTH: usize = 16;
const ENTRY_NAME: usize = 19;

/// The words of `st_size`, `st_blksize` and `st_blocks`, and of the three `tv_nsec`.
const SIZES: [usize; 3] = [6, 7, 8];
const NANOSECONDS: [usize; 3] = [10, 12, 14];

const NAME_BYTES: usize = 65;

/// A bit for each descriptor that the enclave has been given and has not closed. Programs keep
/// tables by descriptor, so one that came twice could make them free what is in use.
static OPEN: Local<[Cell<u8>; MAX_DESCRIPTORS / 8]> =
    Local([const { Cell::new(0) }; MAX_DESCRIPTORS / 8]);

pub fn require(is_legal: bool) {
    if !is_legal {
        stop(Stop::IllegalAnswer);
    }
}

/// Returns whether it was open.
pub fn set_open(descriptor: usize, is_open: bool) -> bool {
    let bit = 1 << (descriptor % 8);
    OPEN.get(descriptor / 8).is_some_and(|bits| {
        bits.replace(bits.get() & !bit | if is_open { bit } else { 0 }) & bit != 0
    })
}

pub fn check(answer: Answer, result: usize, numbers: &Numbers, returned: &[&[u8]; 6]) {
    let buffer = |position: u8| returned[usize::from(position)];
    let word = |position, index: usize| {
        let (words, _) = buffer(position).as_chunks();
        words.get(index).map_or(0, |&it| usize::from_le_bytes(it))
    };
    let is_new = |descriptor| descriptor < MAX_DESCRIPTORS && !set_open(descriptor, true);
    let is_signed = |number: usize| number.cast_signed() >= 0;
    let is_fraction = |nanoseconds| nanoseconds < 1_000_000_000;
    require(match answer {
        Answer::Zero => result == 0,
        Answer::Number => i32::try_from(result).is_ok(),
        Answer::Offset => is_signed(result),
        Answer::UpTo(position) => result <= numbers[usize::from(position)],
        Answer::Same(position) => {
            set_open(result, true);
            result == numbers[usize::from(position)]
        }
        Answer::Descriptor => is_new(result),
        Answer::Pair(position) => {
            let both = word(position, 0);
            result == 0 && is_new(int(both) as usize) && is_new(both >> 32)
        }
        Answer::Time(position) => {
            result == 0 && is_signed(word(position, 0)) && is_fraction(word(position, 1))
        }
        Answer::Status(position) => {
            result == 0
                && SIZES.iter().all(|&it| is_signed(word(position, it)))
                && NANOSECONDS
                    .iter()
                    .all(|&it| is_fraction(word(position, it)))
        }
        Answer::Entries => result == buffer(1).len() && are_entries(buffer(1)),
        Answer::Folder => {
            result == buffer(0).len()
                && matches!(buffer(0), [b'/', rest @ .., 0] if !rest.contains(&0))
        }
        Answer::Names => result == 0 && buffer(0).chunks(NAME_BYTES).all(|it| it.contains(&0)),
    });
}

fn are_entries(mut bytes: &[u8]) -> bool {
    while let Some(&[low, high]) = bytes.get(ENTRY_LENGTH..ENTRY_LENGTH + 2) {
        let length = usize::from(u16::from_le_bytes([low, high]));
        let name = bytes.get(ENTRY_NAME..length).unwrap_or_default();
        // A name must fit a `struct dirent`, and a slash would lead out of the folder.
        let end = name.iter().position(|&byte| byte == 0 || byte == b'/');
        if length % 8 != 0 || !end.is_some_and(|end| (1..256).contains(&end) && name[end] == 0) {
            return false;
        }
        bytes = &bytes[length..];
    }
    bytes.is_empty()
}
