//! Whose code an image holds, function by function.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result};
use cleave_image::Image;
use object::read::archive::ArchiveFile;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize)]
pub struct Function {
    pub name: String,
    pub origin: Origin,
    pub bytes: u64,
}

#[derive(Clone, Copy, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Program,
    Runtime,
    Libc,
    Libcxx,
}

impl Origin {
    pub fn label(self) -> &'static str {
        match self {
            Self::Program => "program",
            Self::Runtime => "runtime",
            Self::Libc => "C library",
            Self::Libcxx => "C++ library",
        }
    }
}

impl super::Enclave {
    pub fn origins(&self) -> impl Iterator<Item = Origin> {
        let cxx = self.functions_from(Origin::Libcxx).next();
        let always = [Origin::Program, Origin::Runtime, Origin::Libc];
        always.into_iter().chain(cxx.map(|it| it.origin))
    }

    pub fn functions_from(&self, origin: Origin) -> impl Iterator<Item = &Function> {
        (self.functions.iter()).filter(move |function| function.origin == origin)
    }

    pub fn bytes_from(&self, origin: Origin) -> u64 {
        let sizes = self.functions_from(origin).map(|function| function.bytes);
        sizes.fold(0, u64::saturating_add)
    }

    /// Constants, initialised data, tables and padding.
    pub fn other_bytes(&self) -> u64 {
        let sizes = self.functions.iter().map(|function| function.bytes);
        sizes.fold(self.code_bytes, u64::saturating_sub)
    }
}

/// The functions of `image`, which was linked from `object` and the libraries in `folder`.
pub fn measure(image: &Image, object: &Path, folder: &Path) -> Result<Vec<Function>> {
    let read = |path: &Path| {
        std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let (object, libc) = (read(object)?, [read(&folder.join("libc.a"))?]);
    let libcxx = image.cxx_archives.iter().map(|path| read(path));
    let libcxx = libcxx.collect::<Result<Vec<_>>>()?;
    let runtime = read(&folder.join("libcleave_enclave.a"))?;
    let symbols = ArchiveFile::parse(&*runtime)?
        .symbols()?
        .into_iter()
        .flatten();
    let runtime: HashSet<_> = symbols.flatten().map(|symbol| symbol.name()).collect();
    // Static functions can share a name, so the size is part of a function's identity.
    let own: HashSet<_> = functions_in(&object)?.into_iter().map(|(_, f)| f).collect();
    let (libc, libcxx) = (functions_among(&libc)?, functions_among(&libcxx)?);

    // Of the names of one function, the shortest is the public one.
    let mut all = functions_in(image.for_debuggers.as_deref().unwrap_or_default())?;
    all.sort_by_key(|&(address, (name, _))| (address, name.len(), name));
    all.dedup_by_key(|(address, _)| *address);

    let classify = |(_, function @ (name, bytes))| {
        let (name, origin) = if own.contains(&function) {
            (source_name(name, &image.color), Origin::Program)
        } else if libc.contains(&function) {
            (name, Origin::Libc)
        } else if libcxx.contains(&function) {
            (name, Origin::Libcxx)
        } else if rustc_demangle::try_demangle(name).is_ok() || runtime.contains(name.as_bytes()) {
            (name, Origin::Runtime)
        } else {
            // It is from a native library of a whole program.
            (name, Origin::Program)
        };
        ((name.to_owned(), origin), bytes)
    };
    let mut all: Vec<_> = all.into_iter().map(classify).collect();
    crate::symbols::demangle(all.iter_mut().map(|((name, _), _)| name))?;
    let mut totals = BTreeMap::new();
    for (key, bytes) in all {
        *totals.entry(key).or_default() += bytes;
    }
    let describe = |((name, origin), bytes)| Function {
        name,
        origin,
        bytes,
    };
    let mut functions: Vec<_> = totals.into_iter().map(describe).collect();
    functions.sort_by_key(|function| Reverse(function.bytes));
    Ok(functions)
}

fn functions_among(archives: &[Vec<u8>]) -> Result<HashSet<(&str, u64)>> {
    let mut all = HashSet::new();
    for archive in archives.iter().map(Vec::as_slice) {
        for member in ArchiveFile::parse(archive)?.members() {
            let functions = functions_in(member?.data(archive)?)?;
            all.extend(functions.into_iter().map(|(_, function)| function));
        }
    }
    Ok(all)
}

/// The address, name and size of each.
fn functions_in(elf: &[u8]) -> Result<Vec<(u64, (&str, u64))>> {
    let file = ElfFile64::<LittleEndian>::parse(elf)?;
    let symbols = file.symbols();
    let functions = symbols.filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0);
    Ok(functions
        .map(|symbol| {
            (
                symbol.address(),
                (symbol.name().unwrap_or("?"), symbol.size()),
            )
        })
        .collect())
}

/// The splitter names the copies of a function `NAME.COLOR`, `NAME.COLOR.2` and so on.
fn source_name<'a>(symbol: &'a str, color: &str) -> &'a str {
    let without_number = |name: &'a str| match name.rsplit_once('.') {
        Some((stem, suffix)) if suffix.parse::<u32>().is_ok() => stem,
        _ => name,
    };
    let copy = without_number(symbol);
    let original = copy
        .strip_suffix(color)
        .and_then(|stem| stem.strip_suffix('.'));
    without_number(original.unwrap_or(copy))
}
