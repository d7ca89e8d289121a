//! A program holds only the name and hash of each source file. The text is found by those, so
//! a report never shows other lines than were compiled, nor a file that a program merely names.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::plan::{Place, Plan};
use crate::source_text;
use crate::terminal::{self, printable};

/// How many files and folders a search by name looks at.
const MAX_VISITED: usize = 200_000;
const MAX_WARNINGS: usize = 10;

#[derive(Deserialize, Serialize)]
pub struct Source {
    pub file: String,
    /// Absent if the source was not a file.
    pub sha256: Option<String>,
}

/// The files that the plan names. It gives those that share a name more of their paths.
pub fn list(plan: &mut Plan) -> Vec<Source> {
    let hashed = plan.enclaves.iter().flat_map(|enclave| &enclave.sources);
    let compiled: HashMap<_, _> = hashed
        .map(|source| (source.directory.join(&source.file), source.sha256.clone()))
        .collect();
    let mut places = plan.places_mut();
    places.retain(|place| place.line != 0);

    let mut folders: HashMap<String, BTreeSet<PathBuf>> = HashMap::new();
    for place in places.iter().filter(|p| Path::new(&p.file).is_relative()) {
        let known = folders.entry(place.file.clone()).or_default();
        known.insert(place.directory.clone());
    }
    let mut paths = BTreeMap::new();
    for place in places {
        let path = place.directory.join(&place.file);
        if let Some(folders) = folders.get(&place.file).filter(|all| all.len() > 1) {
            let is_common = |above: &&Path| folders.iter().all(|each| each.starts_with(above));
            let common = place.directory.ancestors().find(is_common);
            let common = common.unwrap_or(Path::new("")).to_owned();
            let name = path.strip_prefix(&common).unwrap_or(&path);
            (place.file, place.directory) = (name.display().to_string(), common);
        }
        paths.insert(place.file.clone(), path);
    }
    // clang takes no hash under -gdwarf-4, or of a file that only `#line` names.
    let hash_now = |path: &Path| Some(hash(&source_text::read(path)?));
    let describe = |(file, path): (String, PathBuf)| Source {
        file,
        sha256: compiled.get(&path).cloned().or_else(|| hash_now(&path)),
    };
    paths.into_iter().map(describe).collect()
}

pub enum Text {
    Found { path: PathBuf, lines: Vec<Vec<u8>> },
    Changed,
    Missing,
}

impl Text {
    /// Why there is none.
    pub fn gap(&self) -> Option<&'static str> {
        match self {
            Self::Found { .. } => None,
            Self::Changed => Some("has changed since the build"),
            Self::Missing => Some("was not found"),
        }
    }
}

/// By the name that places give.
#[derive(Default)]
pub struct Sources(pub BTreeMap<String, Text>);

impl Sources {
    pub fn line(&self, place: &Place) -> Option<&[u8]> {
        match self.0.get(&place.file)? {
            Text::Found { lines, .. } => Some(lines.get(place.line.checked_sub(1)?)?),
            _ => None,
        }
    }

    /// The line, to stand beside its place in a list.
    pub fn excerpt(&self, place: &Place) -> Option<String> {
        let (shown, _) = source_text::excerpt(self.line(place)?, place.column);
        Some(shown.trim().to_owned())
    }

    pub fn warn_of_gaps(&self) {
        let describe = |(file, text): (&String, &Text)| {
            let (file, gap) = (printable(file), text.gap()?);
            Some(format!(
                "cleave: warning: {file} {gap}, so its text is not shown\n"
            ))
        };
        let mut warnings: Vec<_> = self.0.iter().filter_map(describe).collect();
        if warnings.len() > MAX_WARNINGS {
            let others = warnings.drain(MAX_WARNINGS..).count();
            warnings.push(format!("cleave: warning: nor is that of {others} more\n"));
        }
        if !warnings.is_empty() {
            warnings.push("help: give --source the folder of the source that was built\n".into());
        }
        terminal::show(warnings.concat().as_bytes());
    }
}

pub fn find(wanted: &[Source], folders: &[PathBuf]) -> Sources {
    let mut by_name = None;
    let mut find = |source: &Source| {
        let check = |path: &PathBuf| {
            let bytes = source_text::read(path)?;
            (source.sha256.as_ref() == Some(&hash(&bytes))).then(|| Text::Found {
                path: path.clone(),
                lines: source_text::lines(&bytes),
            })
        };
        let named: Vec<_> = folders.iter().map(|f| f.join(&source.file)).collect();
        let found = named.iter().find_map(check).or_else(|| {
            let by_name = by_name.get_or_insert_with(|| index(wanted, folders));
            let namesakes = by_name.get(Path::new(&source.file).file_name()?)?;
            namesakes.iter().find_map(check)
        });
        let exists = source.sha256.is_some() && named.iter().any(|path| path.is_file());
        found.unwrap_or(if exists { Text::Changed } else { Text::Missing })
    };
    Sources(wanted.iter().map(|s| (s.file.clone(), find(s))).collect())
}

/// Recursive makes and out-of-tree builds name files from other folders than the top one.
fn index(wanted: &[Source], folders: &[PathBuf]) -> HashMap<OsString, Vec<PathBuf>> {
    let names = wanted.iter().filter_map(|s| Path::new(&s.file).file_name());
    let mut index: HashMap<_, _> = names.map(|name| (name.to_owned(), Vec::new())).collect();
    for folder in folders {
        let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
        let walk = walk.filter_entry(|entry| entry.file_name() != ".git");
        for entry in walk.take(MAX_VISITED).flatten() {
            if let Some(paths) = index.get_mut(entry.file_name()) {
                paths.push(entry.into_path());
            }
        }
    }
    index
}

fn hash(bytes: &[u8]) -> String {
    let digest = Sha256::digest(bytes);
    hex::encode(digest)
}
