//! Hands Cleave's diagnostics to cargo as rustc would, so that it counts them, and repeats the
//! warnings of a program that is up to date.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::FOLDER;
use crate::terminal;

/// `text` is as `cleave cc` prints it.
pub fn show(text: &str, as_json: bool) {
    let prefix = path_prefix();
    let lines: Vec<_> = text.lines().map(|line| rebased(line, &prefix)).collect();
    for diagnostic in lines.chunk_by(|_, next| heading(next).is_none()) {
        let (level, message) = heading(&diagnostic[0]).unwrap_or(("note", &diagnostic[0]));
        let mut shown = diagnostic.join("\n") + "\n";
        if as_json {
            let fields = json!({
                "$message_type": "diagnostic", "level": level, "message": message,
                "code": null, "spans": [], "children": [], "rendered": shown + "\n",
            });
            shown = format!("{fields}\n");
        }
        terminal::show(shown.as_bytes());
    }
}

/// The level and message of a line that begins a diagnostic.
fn heading(line: &str) -> Option<(&str, &str)> {
    let (origin, rest) = line.split_once(": ")?;
    let (level, message) = rest.split_once(": ")?;
    let is_excerpt = origin.starts_with(' ') || origin.contains(" | ");
    (!is_excerpt && matches!(level, "error" | "warning")).then_some((level, message))
}

/// Sources are named from the folder that rustc runs in, which may not be the user's.
fn path_prefix() -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let users = std::env::var_os(FOLDER).unwrap_or_default();
    here.strip_prefix(users).unwrap_or(&here).into()
}

fn rebased(line: &str, prefix: &Path) -> String {
    match line.split_once(':') {
        Some((file, rest)) if Path::new(file).is_file() => {
            format!("{}:{rest}", prefix.join(file).display())
        }
        _ => line.into(),
    }
}
