//! rustc's command line, as far as the wrapper has to understand it.

use std::path::PathBuf;

use anyhow::{Context, Result};

/// Each has a value, and is known by its first spelling.
const OPTIONS: [&[&str]; 7] = [
    &["-C", "--codegen"],
    &["--crate-name"],
    &["--crate-type"],
    &["--emit"],
    &["--out-dir"],
    &["--print"],
    &["--target"],
];

#[derive(Clone)]
enum Argument {
    Known(&'static str, String),
    Other(String),
}

#[derive(Clone)]
pub struct Arguments(Vec<Argument>);

impl Arguments {
    pub fn parse(words: Vec<String>) -> Result<Self> {
        let mut expanded = Vec::new();
        for word in words {
            match word.strip_prefix('@') {
                Some(path) => {
                    let text = std::fs::read_to_string(path);
                    let text = text.with_context(|| format!("cannot read {path}"))?;
                    expanded.extend(text.lines().map(str::to_owned));
                }
                None => expanded.push(word),
            }
        }
        let mut rest = expanded.into_iter();
        let mut all = Vec::new();
        while let Some(word) = rest.next() {
            all.push(match &*word {
                "-O" => Argument::Known("-C", "opt-level=3".into()),
                "-g" => Argument::Known("-C", "debuginfo=2".into()),
                _ => known(&word, &mut rest).unwrap_or(Argument::Other(word)),
            });
        }
        Ok(Self(all))
    }

    pub fn has(&self, word: &str) -> bool {
        let mut all = self.0.iter();
        all.any(|it| matches!(it, Argument::Other(other) if other == word))
    }

    pub fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(move |argument| match argument {
            Argument::Known(name, value) if *name == option => Some(&**value),
            _ => None,
        })
    }

    /// The items of an option that takes lists.
    pub fn items(&self, option: &str) -> impl Iterator<Item = &str> {
        self.values(option).flat_map(|list| list.split(','))
    }

    /// The last value of a `-C` option, which is the one that counts.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        let given = self.values("-C");
        given.filter_map(|it| codegen_value(it, name)).last()
    }

    pub fn remove(&mut self, option: &str) {
        self.0
            .retain(|it| !matches!(it, Argument::Known(name, _) if *name == option));
    }

    pub fn remove_codegen(&mut self, name: &str) {
        self.0.retain(
            |it| !matches!(it, Argument::Known("-C", given) if codegen_value(given, name).is_some()),
        );
    }

    /// Where rustc lists what the crate depends on, if it was asked to.
    pub fn dependency_list(&self) -> Option<PathBuf> {
        self.items("--emit").find(|kind| *kind == "dep-info")?;
        let name = self.values("--crate-name").last()?;
        let suffix = self.codegen("extra-filename").unwrap_or_default();
        let folder = PathBuf::from(self.values("--out-dir").last()?);
        Some(folder.join(format!("{name}{suffix}.d")))
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        let pairs = self.0.iter().map(|argument| match argument {
            Argument::Known(name, value) => [Some(*name), Some(&**value)],
            Argument::Other(word) => [Some(&**word), None],
        });
        pairs.flatten().flatten()
    }
}

fn known(word: &str, rest: &mut impl Iterator<Item = String>) -> Option<Argument> {
    for spellings in OPTIONS {
        for spelling in spellings {
            let value = match word.strip_prefix(spelling) {
                Some("") => rest.next()?,
                Some(joined) if !spelling.starts_with("--") => joined.to_owned(),
                Some(joined) if let Some(value) = joined.strip_prefix('=') => value.to_owned(),
                _ => continue,
            };
            return Some(Argument::Known(spellings[0], value));
        }
    }
    None
}

/// rustc takes `_` for `-` in these names.
fn codegen_value<'a>(given: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = given.split_once('=').unwrap_or((given, "yes"));
    (key.replace('_', "-") == name).then_some(value)
}
