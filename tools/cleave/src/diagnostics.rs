//! Shows the checker's findings as a C compiler would:
//!
//! ```text
//! leak.c:7:3: error: ...
//!     7 |   putchar(key[0]);
//!       |   ^
//! leak.c:3:25: note: ...
//! help: ...
//! ```

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use unicode_width::UnicodeWidthStr;

use crate::plan::{Diagnostic, Place, Remark, Severity};
use crate::terminal::printable;

/// Characters shown on each side of the caret. Generated code can have very long lines.
const REACH: usize = 100;
const TAB_STOP: usize = 8;

const BOLD: &str = "1";
const RED: &str = "1;31";
const GREEN: &str = "1;32";
const MAGENTA: &str = "1;35";
const CYAN: &str = "1;36";

pub fn render(diagnostics: &[Diagnostic], in_color: bool) -> String {
    let mut page = Page {
        in_color,
        ..Page::default()
    };
    for diagnostic in diagnostics {
        match diagnostic.severity {
            Severity::Error => page.remark("error:", RED, &diagnostic.remark),
            Severity::Warning => page.remark("warning:", MAGENTA, &diagnostic.remark),
        }
        for note in &diagnostic.notes {
            page.remark("note:", CYAN, note);
        }
        if !diagnostic.help.is_empty() {
            let label = page.paint(GREEN, "help:");
            page.text += &format!("{label} {}\n", printable(&diagnostic.help));
        }
    }
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    in_color: bool,
    sources: HashMap<PathBuf, Vec<Vec<u8>>>,
}

impl Page {
    fn remark(&mut self, label: &str, style: &str, Remark { message, place }: &Remark) {
        let origin = match place.line {
            0 => "cleave:".to_owned(),
            _ => printable(&format!("{place}:")),
        };
        let (origin, label) = (self.paint(BOLD, &origin), self.paint(style, label));
        self.text += &format!("{origin} {label} {}\n", printable(message));

        if let Some((shown, indent)) = self.excerpt(place) {
            let number = format!("{:5}", place.line);
            let (margin, indent) = (" ".repeat(number.len()), " ".repeat(indent));
            let caret = self.paint(GREEN, "^");
            self.text += &format!("{number} | {shown}\n{margin} | {indent}{caret}\n");
        }
    }

    fn excerpt(&mut self, place: &Place) -> Option<(String, usize)> {
        let path = place.directory.join(&place.file);
        let lines = self.sources.entry(path).or_insert_with_key(|p| lines_of(p));
        Some(layout(lines.get(place.line.checked_sub(1)?)?, place.column))
    }

    fn paint(&self, style: &str, text: &str) -> String {
        if self.in_color {
            format!("\x1b[{style}m{text}\x1b[0m")
        } else {
            text.to_owned()
        }
    }
}

/// Lines as clang counts them. There are none if the source is gone, or was a pipe.
fn lines_of(path: &Path) -> Vec<Vec<u8>> {
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten();
    let lines = bytes.iter().flat_map(|all| all.split(|&b| b == b'\n'));
    lines
        .flat_map(|line| {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            line.split(|&byte| byte == b'\r')
        })
        .map(Vec::from)
        .collect()
}

/// The line as it is shown, and the width of what precedes byte `column`. Without a column, the
/// caret goes under the first word.
fn layout(line: &[u8], column: usize) -> (String, usize) {
    let offset = column
        .checked_sub(1)
        .unwrap_or(line.len() - line.trim_ascii_start().len());
    let (before, after) = line.split_at(offset.min(line.len()));
    let characters = |bytes| -> Vec<char> { String::from_utf8_lossy(bytes).chars().collect() };
    let (before, after) = (characters(before), characters(after));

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

fn append(shown: &mut String, characters: &[char]) {
    for character in characters {
        match character {
            '\t' => *shown += &" ".repeat(TAB_STOP - shown.width() % TAB_STOP),
            '\u{feff}' => {}
            other => *shown += &printable(&other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::layout;

    #[test]
    fn the_caret_counts_cells_not_bytes() {
        let line = "\t/* 鍵 */ leak();";
        let column = line.find("leak").unwrap() + 1;
        let expected = "        /* 鍵 */ leak();".to_owned();
        assert_eq!(layout(line.as_bytes(), column), (expected, 17));
    }

    #[test]
    fn a_column_past_the_end_or_unknown_still_has_a_caret() {
        assert_eq!(layout(b"  x", 99).1, 3);
        assert_eq!(layout(b"  x", 0).1, 2);
    }

    #[test]
    fn a_long_line_is_cut_round_the_caret() {
        let line = format!("{}X{}", "a".repeat(5000), "b".repeat(5000));
        let (shown, indent) = layout(line.as_bytes(), 5001);
        assert_eq!(shown.len(), 206);
        assert_eq!(&shown[indent..=indent], "X");
    }
}
