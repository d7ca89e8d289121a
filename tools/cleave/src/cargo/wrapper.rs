//! Stands between cargo and rustc. Crates for the target become unoptimised bitcode with full debug
//! info, as C does; build scripts and macros are compiled as usual.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};

use super::linker::{self, Job, Outcome};
use super::rustc_arguments::Arguments;
use super::{LINK_OPTIONS, LINKER, assemble, messages, stamp, text_of};
use crate::settings;
use crate::toolchain::AlreadyReported;

/// The level is fixed since it steers rustc's own inlining, and verdicts must not depend on it.
/// `linker-plugin-lto` saves making machine code that nothing would use.
pub const FOR_EVERY_CRATE: [&str; 8] = [
    "--cfg=cleave",
    "-Copt-level=3",
    "-Cdebuginfo=2",
    "-Csplit-debuginfo=off",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Cembed-bitcode=yes",
    "-Clinker-plugin-lto",
];

/// With these rustc joins every crate, `std` included, in one module.
const FOR_A_PROGRAM: [&str; 3] = ["-Clto=fat", "-Clinker-flavor=gcc", "-Clinker-features=-lld"];

/// Repeating these would not undo them.
const REMOVED: [&str; 4] = ["incremental", "lto", "passes", "prefer-dynamic"];

const INSTRUMENTATION: [&str; 2] = ["instrument-coverage", "profile-generate"];

pub fn run(own_path: &Path, mut words: Vec<String>) -> Result<ExitCode> {
    ensure!(!words.is_empty(), "this is for `cargo cleave` to run");
    let rustc = words.remove(0);
    let mut arguments = Arguments::parse(words.clone())?;
    let is_for_target = arguments.values("--target").next().is_some();
    if !is_for_target || arguments.values("--print").next().is_some() {
        let mut plain = Command::new(&rustc);
        plain
            .args(words)
            .args(is_for_target.then_some("--cfg=cleave"));
        return Err(plain.exec()).with_context(|| format!("cannot run {rustc}"));
    }

    for name in REMOVED {
        arguments.remove_codegen(name);
    }
    let compiler = Compiler {
        rustc,
        linker: text_of(own_path.with_file_name(LINKER))?,
        arguments,
    };
    // Cargo counts an error only if it comes as rustc's do.
    compiler.run().map(|()| ExitCode::SUCCESS).or_else(|error| {
        compiler.show(&crate::explain(&error));
        Ok(ExitCode::FAILURE)
    })
}

struct Compiler {
    rustc: String,
    linker: String,
    arguments: Arguments,
}

impl Compiler {
    fn run(&self) -> Result<()> {
        self.check_version()?;
        for name in INSTRUMENTATION {
            ensure!(
                self.arguments.codegen(name).is_none_or(is_off),
                "-C {name} is not supported: it would carry secrets out of enclaves; use it with \
                 plain cargo"
            );
        }
        let has_linked = self.make_each_kind()?;
        if let Some(list) = self.arguments.dependency_list() {
            stamp::depend_on(stamp::OF_COMPILE, &list)?;
            if has_linked {
                stamp::depend_on(stamp::OF_LINK, &list)?;
            }
        }
        Ok(())
    }

    fn check_version(&self) -> Result<()> {
        // If the first word is another wrapper, the second is rustc.
        let inner = self.arguments.words().take(1);
        let mut rustc = Command::new(&self.rustc);
        rustc.args(inner.filter(|word| word.ends_with("rustc")));
        let output = rustc.arg("-vV").output();
        let output = output.with_context(|| format!("cannot run {}", self.rustc))?;
        assemble::check_version(&String::from_utf8_lossy(&output.stdout))
    }

    /// rustc cannot join crates while it also makes a library of one, so each kind has a run.
    fn make_each_kind(&self) -> Result<bool> {
        let mut emitted = self.arguments.items("--emit").peekable();
        let links = emitted.peek().is_none() || emitted.any(|kind| kind.starts_with("link"));
        let kinds: Vec<_> = self.arguments.items("--crate-type").collect();
        if !links {
            return succeed(&mut self.command(&self.arguments)).map(|()| false);
        }
        if kinds.is_empty() || self.arguments.has("--test") {
            return self.link(self.command(&self.arguments)).map(|()| true);
        }

        let mut rest = self.arguments.clone();
        rest.remove("--crate-type");
        let mut has_linked = false;
        for kind in kinds {
            let mut rustc = self.command(&rest);
            rustc.args(["--crate-type", kind]);
            match kind {
                "lib" | "rlib" => succeed(&mut rustc)?,
                "bin" | "cdylib" => {
                    self.link(rustc)?;
                    has_linked = true;
                }
                // What depends on a package uses only its `lib`.
                _ if std::env::var_os("CARGO_PRIMARY_PACKAGE").is_none() => {}
                _ => bail!(
                    "a {kind} would be linked by another tool, and so never checked; make the \
                     crate-type `cdylib` or `lib`"
                ),
            }
        }
        Ok(has_linked)
    }

    fn command(&self, arguments: &Arguments) -> Command {
        let mut rustc = Command::new(&self.rustc);
        rustc.args(arguments.words()).args(FOR_EVERY_CRATE);
        // The default follows the level, which has just been overridden.
        if self.level() == "0" && arguments.codegen("debug-assertions").is_none() {
            rustc.arg("-Cdebug-assertions=on");
        }
        rustc
    }

    fn level(&self) -> &str {
        self.arguments.codegen("opt-level").unwrap_or("0")
    }

    fn link(&self, mut rustc: Command) -> Result<()> {
        let scratch = tempfile::TempDir::with_prefix("cleave-")
            .context("cannot make a temporary folder; check TMPDIR")?;
        let debug_info = self.arguments.codegen("debuginfo");
        let job = Job {
            folder: scratch.path().into(),
            level: format!("-O{}", self.level()),
            debug_info: !matches!(debug_info, None | Some("0" | "none")),
            options: link_options()?,
        };
        rustc.args(FOR_A_PROGRAM);
        rustc.arg(format!("-Clinker={}", self.linker));
        rustc.arg(format!("--emit=link,llvm-ir={}", text_of(job.module())?));
        succeed(rustc.env(linker::JOB, serde_json::to_string(&job)?))?;

        let Outcome { succeeded, text } = job.outcome()?;
        self.show(&text);
        ensure!(succeeded, AlreadyReported);
        Ok(())
    }

    fn show(&self, text: &str) {
        messages::show(text, self.arguments.has("--error-format=json"));
    }
}

fn is_off(value: &str) -> bool {
    matches!(value, "n" | "no" | "off" | "false")
}

fn succeed(rustc: &mut Command) -> Result<()> {
    let status = rustc.status().context("cannot run rustc")?;
    ensure!(status.code().is_some(), "rustc failed ({status})");
    ensure!(status.success(), AlreadyReported);
    Ok(())
}

/// Without `--settings`, the link reads the file in its own folder, which is the workspace's.
fn link_options() -> Result<Vec<String>> {
    let mut options = Vec::new();
    if let Some(package) = std::env::var_os("CARGO_MANIFEST_DIR") {
        let file = Path::new(&package).join(settings::DEFAULT_PATH);
        if file.is_symlink() || file.exists() {
            options.push(format!("--settings={}", text_of(file)?));
        }
    }
    let chosen = std::env::var(LINK_OPTIONS).context("this is for `cargo cleave` to run")?;
    options.extend(serde_json::from_str::<Vec<String>>(&chosen)?);
    Ok(options)
}
