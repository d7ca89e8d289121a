//! A TOML file that a person has written. Each error shows the line at fault.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow};
use serde::de::DeserializeOwned;
use toml::{Spanned, Value};

use crate::source_text;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_ITEMS: usize = 1000;
/// In characters, of a line or a message.
const LONGEST_SHOWN: usize = 600;
/// The Jaro similarity above which one name is taken for a slip of another.
const ALIKE: f64 = 0.75;
const UNITS: [(&str, u64); 4] = [
    ("", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
];

pub type List = Vec<Spanned<String>>;

pub struct Source {
    path: PathBuf,
    text: String,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let text = source_text::read_at_most(path, MAX_FILE_BYTES)
            .and_then(|bytes| source_text::decode(&bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        let path = path.to_owned();
        Ok(Self { path, text })
    }

    /// `absent` has keys that people expect, each with the reason why there is no such key.
    pub fn parse<T: DeserializeOwned>(&self, absent: &[(&str, &str)]) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let message = error.message();
            let message = explain_unknown(message, absent).unwrap_or_else(|| message.into());
            self.error(error.span().unwrap_or_default(), &message)
        })
    }

    pub fn list(&self, items: List, fault: impl Fn(&str) -> Option<String>) -> Result<Vec<String>> {
        if let Some(extra) = items.get(MAX_ITEMS) {
            let message =
                format!("this list has more than {MAX_ITEMS} items; name folders or groups");
            return Err(self.error(extra.span(), &message));
        }
        items
            .into_iter()
            .map(|item| self.checked(item, &fault))
            .collect()
    }

    pub fn checked(
        &self,
        item: Spanned<String>,
        fault: impl Fn(&str) -> Option<String>,
    ) -> Result<String> {
        match fault(item.get_ref()) {
            Some(message) => Err(self.error(item.span(), &message)),
            None => Ok(item.into_inner()),
        }
    }

    pub fn size(&self, value: &Spanned<Value>) -> Result<u64> {
        let bytes = match value.get_ref() {
            Value::Integer(bytes) => u64::try_from(*bytes).ok(),
            Value::String(text) => parse_size(text),
            _ => None,
        };
        let message = "this is not a size; write a whole number of bytes, KiB, MiB or GiB, \
                       as in \"64 MiB\"";
        bytes.ok_or_else(|| self.error(value.span(), message))
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let before = self.text.bytes().take(span.start);
        let index = before.filter(|&byte| byte == b'\n').count();
        let line = self.text.lines().nth(index).unwrap_or_default();
        let (path, number) = (self.path.display(), index + 1);
        let (message, line) = (shortened(message), shortened(&line.replace('\t', " ")));
        anyhow!("{path}:{number}: {message}\n{number:5} | {line}")
    }
}

/// The end of a sentence that offers the likeliest of `known`, or nothing if none is like `name`.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let name = shortened(name).to_lowercase();
    let likeness = |other: &'a str| (strsim::jaro(&name, &other.to_lowercase()), other);
    let alike = known.into_iter().map(likeness).filter(|it| it.0 > ALIKE);
    let best = alike.max_by(|one, other| one.0.total_cmp(&other.0));
    best.map_or_else(String::new, |(_, it)| format!("; did you mean `{it}`?"))
}

/// serde gives the names that it expected only in its message.
fn explain_unknown(message: &str, absent: &[(&str, &str)]) -> Option<String> {
    let (unknown, expected) = message.rsplit_once("`, expected ")?;
    let (_, name) = unknown.strip_prefix("unknown ")?.split_once('`')?;
    let advice = match absent.iter().find(|(key, _)| *key == name) {
        Some((_, reason)) => format!("; {reason}"),
        None => suggestion(name, expected.split('`').skip(1).step_by(2)),
    };
    (!advice.is_empty()).then(|| format!("{unknown}`{advice}"))
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(LONGEST_SHOWN) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// `MB` and `M` are refused, since people mean both 10^6 and 2^20 by them.
fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
    let (_, scale) = UNITS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
    count.checked_mul(*scale)
}
