//! How a message is cut into the pieces of a line. A short one is a single piece of scalars, which
//! shares a cache line with its header.

use cleave_boundary::calls::MAX_SCALAR_WORDS;
use cleave_boundary::{Broken, WORD};

use crate::{LONGEST_MESSAGE, Writer};

/// A word for the kind and the size, and one for the time.
const HEADER_WORDS: usize = 2;
const INLINE: usize = (MAX_SCALAR_WORDS - HEADER_WORDS) * WORD;
/// A reader that has no room for a message drops it through a buffer of this size.
const PIECE: usize = 16 << 10;

/// What the bytes are.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// A message, which ends its sender's turn.
    Message,
    /// Notices, which a message follows.
    Notices,
    /// An [`crate::Ending`].
    Ending,
}

/// One side of a line.
pub trait Line {
    /// Sends up to [`MAX_SCALAR_WORDS`].
    fn send_words(&self, words: &[usize]);
    /// Sends a piece.
    fn send_bytes(&self, bytes: &[u8]);
    /// Waits for a piece of either kind, and returns its size.
    fn receive(&self, room: &mut [u8]) -> usize;
}

/// The enclave sends a `time` of 0.
#[inline]
pub fn send(line: &impl Line, kind: Kind, time: usize, bytes: &[u8]) {
    let mut words = [0; MAX_SCALAR_WORDS];
    (words[0], words[1]) = (bytes.len() << 2 | kind as usize, time);
    if bytes.len() > INLINE {
        line.send_words(&words[..HEADER_WORDS]);
        return bytes.chunks(PIECE).for_each(|it| line.send_bytes(it));
    }
    let mut padded = [[0; WORD]; INLINE / WORD];
    padded.as_flattened_mut()[..bytes.len()].copy_from_slice(bytes);
    words[HEADER_WORDS..].copy_from_slice(&padded.map(usize::from_le_bytes));
    line.send_words(&words[..HEADER_WORDS + bytes.len().div_ceil(WORD)]);
}

/// Returns the kind and the time, and adds the bytes to `into`, or leaves a failure there.
#[inline]
pub fn receive(line: &impl Line, into: &mut Writer) -> Result<(Kind, usize), Broken> {
    let mut words = [[0; WORD]; MAX_SCALAR_WORDS];
    line.receive(words.as_flattened_mut());
    let (header, time) = (
        usize::from_le_bytes(words[0]),
        usize::from_le_bytes(words[1]),
    );
    let kinds = [Kind::Message, Kind::Notices, Kind::Ending];
    let (kind, size) = (*kinds.get(header % 4).ok_or(Broken)?, header >> 2);
    if size <= INLINE {
        into.append(&words[HEADER_WORDS..].as_flattened()[..size]);
    } else {
        receive_pieces(line, into, size)?;
    }
    Ok((kind, time))
}

#[inline(never)]
fn receive_pieces(line: &impl Line, into: &mut Writer, size: usize) -> Result<(), Broken> {
    if size > LONGEST_MESSAGE {
        return Err(Broken);
    }
    let fill = |room: &mut [u8]| {
        (line.receive(room) == room.len())
            .then_some(())
            .ok_or(Broken)
    };
    let mut sizes = (0..size).step_by(PIECE).map(|done| PIECE.min(size - done));
    if into.reserve(size) {
        sizes.try_for_each(|size| fill(into.extend(size).ok_or(Broken)?))
    } else {
        sizes.try_for_each(|size| fill(&mut [0; PIECE][..size]))
    }
}
