//! The names of C++ and Rust symbols, as their source spells them.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use anyhow::Result;

use crate::toolchain;

/// Demangles every symbol in these texts.
pub fn demangle<'a>(texts: impl IntoIterator<Item = &'a mut String>) -> Result<()> {
    let is_mangled = |word: &&str| word.starts_with("_Z") || word.starts_with("_R");
    let texts: Vec<_> = texts.into_iter().collect();
    let words = texts.iter().flat_map(|text| words_of(text));
    let names = names_of(words.filter(is_mangled).collect())?;
    for text in texts {
        let readable = words_of(text).map(|word| names.get(word).map_or(word, String::as_str));
        *text = readable.collect();
    }
    Ok(())
}

/// The runs of characters that a symbol can have, and those between them.
fn words_of(mut text: &str) -> impl Iterator<Item = &str> {
    let is_of_symbol = |c: char| c.is_ascii_alphanumeric() || "_$.".contains(c);
    std::iter::from_fn(move || {
        let kind = is_of_symbol(text.chars().next()?);
        let end = text.find(|c| is_of_symbol(c) != kind);
        let word;
        (word, text) = text.split_at(end.unwrap_or(text.len()));
        Some(word)
    })
}

fn names_of(symbols: BTreeSet<&str>) -> Result<HashMap<String, String>> {
    let mut names = HashMap::new();
    let mut of_cxx = Vec::new();
    for symbol in symbols {
        match rustc_demangle::try_demangle(symbol) {
            Ok(name) => drop(names.insert(symbol.to_owned(), format!("{name:#}"))),
            Err(_) => of_cxx.push(symbol),
        }
    }
    // Only LLVM's demangler knows all that clang writes.
    if !of_cxx.is_empty() {
        let list = tempfile::NamedTempFile::new()?;
        std::fs::write(&list, of_cxx.join("\n") + "\n")?;
        let mut filter = Command::new("llvm-cxxfilt-22");
        let lines = toolchain::run_quietly(filter.arg("--no-params").stdin(list.reopen()?))?;
        let lines = String::from_utf8_lossy(&lines);
        let pairs = of_cxx.into_iter().zip(lines.lines());
        names.extend(pairs.map(|(symbol, name)| (symbol.to_owned(), name.to_owned())));
    }
    Ok(names)
}
