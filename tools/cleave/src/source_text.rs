//! Reads the files that people write, and lays their lines out for showing.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, ensure};
use unicode_width::UnicodeWidthStr;

use crate::terminal::printable;

const MAX_SOURCE_BYTES: u64 = 64 << 20;
/// Characters shown on each side of a column. Generated code can have very long lines.
const REACH: usize = 100;
const TAB_STOP: usize = 8;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// UTF-8, or UTF-16 with a byte order mark, as PowerShell writes.
pub fn read_text(path: &Path) -> Result<String> {
    decode(&read_at_most(path, MAX_SOURCE_BYTES)?)
}

/// It may be a pipe.
pub fn read_at_most(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let size = std::fs::File::open(path)?
        .take(limit + 1)
        .read_to_end(&mut bytes)?;
    ensure!(
        size as u64 <= limit,
        "it is over the limit of {} MiB",
        limit >> 20
    );
    Ok(bytes)
}

pub fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    ensure!(!is_malformed, "it is not UTF-8; save it in that encoding");
    Ok(text.into_owned())
}

/// Nothing if the source is gone, was a pipe, or is too large to show.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let file = path.metadata().ok()?;
    // Files under /proc claim to be empty, and some of them never end.
    let can_show = file.is_file() && (1..=MAX_SOURCE_BYTES).contains(&file.len());
    can_show.then(|| std::fs::read(path).ok())?
}

/// Lines as clang counts them.
pub fn lines(bytes: &[u8]) -> Vec<Vec<u8>> {
    let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
    (bytes.split(|&byte| byte == b'\n'))
        .flat_map(|line| {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            line.split(|&byte| byte == b'\r')
        })
        .map(Vec::from)
        .collect()
}

/// The whole line, as it is shown.
pub fn shown(line: &[u8]) -> String {
    let mut shown = String::new();
    append(&mut shown, &characters(without_mark(line)));
    shown
}

/// The characters before and from byte `column`. Without a column, the first word is meant.
pub fn split(line: &[u8], column: usize) -> (Vec<char>, Vec<char>) {
    let text = without_mark(line);
    let offset = match column.checked_sub(1) {
        Some(offset) => offset.saturating_sub(line.len() - text.len()),
        None => text.len() - text.trim_ascii_start().len(),
    };
    let (before, after) = text.split_at(offset.min(text.len()));
    (characters(before), characters(after))
}

/// The part of the line round byte `column`, and the width of what precedes that.
pub fn excerpt(line: &[u8], column: usize) -> (String, usize) {
    let (before, after) = split(line, column);
    let skipped = before.len().saturating_sub(REACH);
    let mut shown = String::from(if skipped > 0 { "..." } else { "" });
    append(&mut shown, &before[skipped..]);
    let indent = shown.width();
    append(&mut shown, &after[..after.len().min(REACH)]);
    if after.len() > REACH {
        shown += "...";
    }
    (shown, indent)
}

fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line)
}

fn characters(bytes: &[u8]) -> Vec<char> {
    String::from_utf8_lossy(bytes).chars().collect()
}

fn append(shown: &mut String, characters: &[char]) {
    let mut width = shown.width();
    for (index, piece) in characters.split(|&character| character == '\t').enumerate() {
        let padding = if index > 0 {
            TAB_STOP - width % TAB_STOP
        } else {
            0
        };
        let piece = printable(&String::from_iter(piece));
        width += padding + piece.width();
        *shown += &" ".repeat(padding);
        *shown += &piece;
    }
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn the_caret_counts_cells_not_bytes() {
        let line = "\t/* 鍵 */ leak();";
        let column = line.find("leak").unwrap() + 1;
        let expected = "        /* 鍵 */ leak();".to_owned();
        assert_eq!(excerpt(line.as_bytes(), column), (expected, 17));
    }

    #[test]
    fn a_column_past_the_end_or_unknown_still_has_a_caret() {
        assert_eq!(excerpt(b"  x", 99).1, 3);
        assert_eq!(excerpt(b"  x", 0).1, 2);
    }

    #[test]
    fn a_long_line_is_cut_round_the_caret() {
        let line = format!("{}X{}", "a".repeat(5000), "b".repeat(5000));
        let (shown, indent) = excerpt(line.as_bytes(), 5001);
        assert_eq!(shown.len(), 206);
        assert_eq!(&shown[indent..=indent], "X");
    }
}
