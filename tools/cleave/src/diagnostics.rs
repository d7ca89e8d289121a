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
use std::path::PathBuf;

use crate::plan::{Diagnostic, Place, Remark, Severity};
use crate::source_text;
use crate::terminal::printable;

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
    sources: HashMap<PathBuf, Option<Vec<Vec<u8>>>>,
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
        let read = |path: &PathBuf| Some(source_text::lines(&source_text::read(path)?));
        let lines = self.sources.entry(path).or_insert_with_key(read).as_ref()?;
        let line = lines.get(place.line.checked_sub(1)?)?;
        Some(source_text::excerpt(line, place.column))
    }

    fn paint(&self, style: &str, text: &str) -> String {
        if self.in_color {
            format!("\x1b[{style}m{text}\x1b[0m")
        } else {
            text.to_owned()
        }
    }
}
