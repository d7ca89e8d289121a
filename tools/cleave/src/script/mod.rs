//! Python and JavaScript. docs/script-design.md says how the parts fit.

pub mod analyze;
pub mod build;
mod front;
mod guest;
pub mod run;
mod stamp;
mod trace;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// In a built script's folder, the file that holds its enclave.
pub const LIBRARY: &str = "enclave.so";

const LONGEST_COLOR: usize = 63;

struct Language {
    /// Its folder under lib/cleave, and its target in the Makefile.
    name: &'static str,
    extensions: &'static [&'static str],
    interpreter: &'static str,
    /// Names another interpreter.
    variable: &'static str,
}

const LANGUAGES: [Language; 2] = [
    Language {
        name: "python",
        extensions: &["py"],
        interpreter: "python3",
        variable: "CLEAVE_PYTHON",
    },
    Language {
        name: "javascript",
        extensions: &["js", "mjs", "cjs", "ts", "mts", "cts"],
        interpreter: "node",
        variable: "CLEAVE_NODE",
    },
];

/// The file that a program starts from.
struct Script {
    path: PathBuf,
    language: &'static Language,
}

impl Script {
    fn new(path: &Path) -> Result<Self> {
        let name = path.display();
        let extension = path.extension().unwrap_or_default();
        let is_its = |it: &&Language| it.extensions.iter().any(|known| extension == *known);
        let language = LANGUAGES.iter().find(is_its).with_context(|| {
            format!("{name} is not a script; name a file that ends in .py, .js or .ts, or the like")
        })?;
        let found = path
            .metadata()
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(found.is_file(), "{name} is not a file; name a script");
        let path = path.to_owned();
        Ok(Self { path, language })
    }

    /// As the user has spelled it, and so empty for the current one.
    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    fn built(&self) -> PathBuf {
        self.path.with_extension("cleave")
    }

    fn trace(&self) -> PathBuf {
        self.path.with_extension("cleave-trace")
    }

    /// The name of its enclave.
    fn color(&self) -> String {
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        let is_kept = |it: char| it.is_ascii_alphanumeric() || it == '-';
        let spelled = stem.chars().map(|it| if is_kept(it) { it } else { '_' });
        spelled.take(LONGEST_COLOR).collect()
    }

    fn interpreter(&self) -> std::ffi::OsString {
        let chosen = std::env::var_os(self.language.variable).filter(|it| !it.is_empty());
        chosen.unwrap_or_else(|| self.language.interpreter.into())
    }

    fn toolchain(&self) -> Result<PathBuf> {
        let (name, library) = (self.language.name, crate::toolchain::library()?);
        let folder = library.join(name);
        ensure!(
            folder.join("front").exists(),
            "{} is missing; run `make {name}` in Cleave's source, before `make install`",
            folder.display()
        );
        Ok(folder)
    }
}
