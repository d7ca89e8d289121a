//! What to audit in a program, and `cleave report`, which shows it.

mod baseline;
mod html;
mod note;
pub mod sizes;
pub mod sources;
mod text;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use cleave_image::{Permissions, Place, Store, SystemCall};
use serde::{Deserialize, Serialize};

use crate::plan::{Boundary, Diagnostic};
use crate::sarif;
use crate::terminal::{print, printable};

#[derive(Default, Deserialize, Serialize)]
pub struct Report {
    pub mode: String,
    pub enclaves: Vec<Enclave>,
    /// The checker's, whether or not the link showed them.
    #[serde(default)]
    pub warnings: Vec<Diagnostic>,
    #[serde(default)]
    pub sources: Vec<sources::Source>,
}

#[derive(Deserialize, Serialize)]
pub struct Enclave {
    pub color: String,
    pub measurement: String,
    pub code_bytes: u64,
    pub heap_bytes: u64,
    pub stack_bytes: u64,
    pub executors: usize,
    /// Nothing in it has been checked, and it sends what it likes.
    pub by_hand: bool,
    pub lvi: bool,
    /// In a debug build, which keeps no secret, the file with its symbols.
    pub debug_file: Option<PathBuf>,
    pub links: Vec<String>,
    #[serde(flatten)]
    pub boundary: Boundary,
    #[serde(flatten)]
    pub io: Io,
    /// Largest first.
    #[serde(default)]
    pub functions: Vec<sizes::Function>,
}

impl Enclave {
    /// What its lists of entries and releases do not tell.
    pub fn cautions(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (
                self.debug_file.is_some(),
                "it is a debug build, and keeps no secret",
            ),
            (
                self.by_hand,
                "it is written by hand, so what it sends is not checked or listed",
            ),
            (
                self.executors > 1,
                "it has several executors, so a hostile host can race its entries",
            ),
        ];
        all.into_iter()
            .filter_map(|(holds, text)| holds.then_some(text))
    }
}

/// What an enclave has the host do for it, besides taking its releases.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Io {
    pub relayed: Vec<Relayed>,
    pub failing: Vec<Failing>,
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub environment: Vec<String>,
    /// How it keeps its sealed store, if it has one.
    pub store: Vec<String>,
}

impl Io {
    pub fn new(calls: &[SystemCall], permissions: Permissions, store: Option<&Store>) -> Self {
        let mut io = Self {
            read: permissions.read,
            write: permissions.write,
            environment: permissions.environment,
            store: store.map(describe).unwrap_or_default(),
            ..Self::default()
        };
        for SystemCall {
            name: call,
            group,
            chain,
        } in calls.iter().cloned()
        {
            match group {
                Some(group) => io.relayed.push(Relayed { call, group, chain }),
                None => io.failing.push(Failing { call, chain }),
            }
        }
        io
    }
}

fn describe(store: &Store) -> Vec<String> {
    if store.place == Place::Memory {
        return vec!["in memory".into()];
    }
    let witness = store.witness.as_ref();
    let facts = [
        Some(format!(
            "in {}",
            store.file.as_deref().unwrap_or("the user's data folder")
        )),
        Some(format!(
            "bound to this {}",
            if store.is_exact { "build" } else { "product" }
        )),
        witness.map(|(_, key)| format!("witnessed by {}", hex::encode(key))),
        store.allows_rollback.then(|| "open to rollback".into()),
        store
            .recovery_key
            .map(|key| format!("recoverable by {}", hex::encode(key))),
    ];
    facts.into_iter().flatten().collect()
}

/// A system call that the host performs.
#[derive(Deserialize, Serialize)]
pub struct Relayed {
    pub call: String,
    pub group: String,
    pub chain: Vec<String>,
}

/// A system call that always fails.
#[derive(Deserialize, Serialize)]
pub struct Failing {
    pub call: String,
    pub chain: Vec<String>,
}

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON, which can be kept as a baseline
    #[arg(long, group = "form")]
    json: bool,
    /// Print one self-contained page, with the source tinted by partition
    #[arg(long, group = "form")]
    html: bool,
    /// Print the warnings, entries and releases as SARIF 2.1.0
    #[arg(long, group = "form")]
    sarif: bool,
    /// Fail if the program exposes more than this earlier output of --json
    #[arg(long, group = "form", value_name = "BASELINE")]
    check: Option<PathBuf>,
    /// Look for the source in this folder; may be repeated
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    source: Vec<PathBuf>,
    /// A program or shared library built by `cleave cc`, or a partitioned jar
    program: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let report = Report::read(&options.program)?;
    let find_sources = || sources::find(&report.sources, &options.source);
    if let Some(path) = &options.check {
        let changes = baseline::compare(&baseline::read(path)?, &report);
        let (program, path) = (options.program.display(), path.display());
        if changes.is_empty() {
            return print_lines(&[format!("{program} exposes no more than {path}.")]);
        }
        print_lines(&changes)?;
        bail!(
            "{program} exposes more than {path}; review the changes, then accept them with \
             `cleave report --json {program} > {path}`"
        );
    }
    for folder in &options.source {
        let name = folder.display();
        ensure!(
            folder.is_dir(),
            "--source needs a folder, and {name} is not one"
        );
    }
    if options.json {
        print(&serde_json::to_string_pretty(&report)?)
    } else if options.sarif {
        print(&format!("{:#}", sarif::of_report(&report, &find_sources())))
    } else if options.html {
        let name = options.program.file_name().unwrap_or_default();
        let sources = find_sources();
        sources.warn_of_gaps();
        print(&html::render(&name.to_string_lossy(), &report, &sources)?)
    } else {
        let sources = find_sources();
        print_lines(&text::lines(&report, &sources))?;
        sources.warn_of_gaps();
        Ok(())
    }
}

fn print_lines(lines: &[String]) -> Result<()> {
    let lines: Vec<_> = lines.iter().map(|line| printable(line)).collect();
    print(&lines.join("\n"))
}
