//! `cleave build`.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::front::Front;
use super::stamp::Stamp;
use super::{LIBRARY, Script, guest};
use crate::settings::{self, Settings};

#[derive(clap::Args)]
pub struct Options {
    /// The file that the program starts from. app.py becomes the folder app.cleave, beside it
    script: PathBuf,
    #[command(flatten)]
    choices: Choices,
}

#[derive(clap::Args, Default, PartialEq)]
pub struct Choices {
    /// Read limits from FILE [default: cleave.toml beside the script, if it exists]
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Sign the enclave as a release
    #[arg(long, requires_all = ["key", "security_version"])]
    release: bool,
    /// Sign with this key [default: your development key]
    #[arg(long, value_name = "FILE")]
    key: Option<String>,
    /// The version of a release, from 1
    #[arg(long, value_name = "NUMBER", requires = "release")]
    security_version: Option<u16>,
}

pub fn run(options: &Options) -> Result<()> {
    build(&Script::new(&options.script)?, &options.choices)
}

/// A failure leaves no build, not even an older one.
pub(super) fn build(script: &Script, choices: &Choices) -> Result<()> {
    let built = script.built();
    let name = built.display();
    ensure!(
        built.symlink_metadata().is_err() || Stamp::is_in(&built),
        "{name} is in the way, and `cleave build` did not make it; move it"
    );
    let beside = Path::new(".").join(script.folder());
    let scratch = TempDir::with_prefix_in(".cleave-", beside);
    let scratch = scratch.with_context(|| format!("cannot make {name}"))?;
    let new = std::path::absolute(scratch.path().join("new"))?;
    let outcome = fill(script, choices, &new);
    // There may be none.
    let _ = std::fs::rename(&built, scratch.path().join("old"));
    outcome?;
    match std::fs::rename(&new, &built) {
        // Another build has got there first.
        Err(_) if Stamp::read(&built).is_some_and(|it| it.is_fresh(script)) => Ok(()),
        moved => moved.with_context(|| format!("cannot make {name}")),
    }
}

fn fill(script: &Script, choices: &Choices, folder: &Path) -> Result<()> {
    let settings = read_settings(script, choices)?;
    let mut front = Front::start(script)?;
    let stamp = Stamp::new(
        script,
        inputs(script, &front)?,
        *choices != Choices::default(),
    );
    let partition = front.partition()?;
    front.show(&partition.findings)?;
    if let Some(file) = std::env::var_os("CLEAVE_PLAN") {
        std::fs::write(file, serde_json::to_vec_pretty(&partition.plan)?)?;
    }

    std::fs::create_dir(folder)?;
    let bundle = folder.with_file_name("bundle");
    front.emit(&partition.plan, folder, &bundle)?;
    let guests = guest::describe(script, &front.program, &partition, &bundle)?;

    let library = folder.join(LIBRARY);
    let text = |path: &Path| {
        Ok::<_, anyhow::Error>(path.to_str().context("its path is not UTF-8")?.to_owned())
    };
    let mut arguments = vec![
        "-shared".into(),
        format!("--guests={}", text(&guests)?),
        text(&script.toolchain()?.join("host.o"))?,
        "-o".into(),
        text(&library)?,
    ];
    arguments.extend(choices.release.then(|| "--release".into()));
    arguments.extend(choices.key.iter().map(|it| format!("--key={it}")));
    arguments.extend(
        choices
            .security_version
            .map(|it| format!("--security-version={it}")),
    );
    crate::cc::run_with(arguments, settings)?;
    let readable = folder.metadata()?.permissions().mode();
    std::fs::set_permissions(library, PermissionsExt::from_mode(readable))?;
    stamp.write(folder)
}

/// Every file whose change makes a build stale.
fn inputs(script: &Script, front: &Front<'_>) -> Result<Vec<PathBuf>> {
    let sources = front.program.files.iter().map(|it| PathBuf::from(&it.path));
    let trace = script.trace().file_name().map(PathBuf::from);
    let installed = std::fs::read_dir(script.toolchain()?)?
        .flatten()
        .map(|it| it.path());
    let toolchain = installed.chain([std::env::current_exe()?]);
    let mut all: Vec<_> = sources.chain(trace).chain(toolchain).collect();
    all.push(settings::DEFAULT_PATH.into());
    all.extend_from_slice(&front.dependencies);
    Ok(all)
}

fn read_settings(script: &Script, choices: &Choices) -> Result<Settings> {
    let usual = Some(script.folder().join(settings::DEFAULT_PATH));
    let path = (choices.settings.clone()).or(usual.filter(|it| it.symlink_metadata().is_ok()));
    let files = std::fs::read_dir(Path::new(".").join(script.folder()))?.flatten();
    let mut others: Vec<_> = files
        .filter_map(|it| Some(Script::new(&it.path()).ok()?.color()))
        .collect();
    others.retain(|it| *it != script.color());
    others.sort();
    settings::script::read(path.as_deref(), &script.color(), &others)
}
