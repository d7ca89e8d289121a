//! Text on its way to a person.

use std::io::{IsTerminal, Write};

/// Whether diagnostics are shown in color.
pub fn has_color() -> bool {
    std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}

/// Writes diagnostics in one piece, so that those of parallel jobs do not mix.
pub fn show(text: &[u8]) {
    // There is nowhere left to report a failure to.
    let _ = std::io::stderr().lock().write_all(text);
}

/// Spells out characters that would command a terminal, or reorder the text round them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            shown += &format!("<U+{:04X}>", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Prints a command's result. A reader that has seen enough may close the pipe.
pub fn print(text: &str) -> anyhow::Result<()> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        written => anyhow::Context::context(written, "cannot write to standard output"),
    }
}
