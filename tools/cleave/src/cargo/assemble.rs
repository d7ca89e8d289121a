//! Turns rustc's IR into bitcode that Cleave's LLVM can read.
//!
//! No LLVM reads a later one's bitcode, but the text changes little. So the text is translated, and
//! whatever is still not understood is refused.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};

use super::source_names::SourceNames;
use super::{older_ir, text_of};
use crate::toolchain;

/// The latest LLVM whose differences `older_ir` knows.
const NEWEST_LLVM: u32 = 23;
const KNOWN_RUST: &str = "1.100";

/// `description` is what `rustc -vV` prints.
pub fn check_version(description: &str) -> Result<()> {
    let field = |name| description.lines().find_map(|line| line.strip_prefix(name));
    let llvm = field("LLVM version: ").unwrap_or_default();
    let major = llvm.split('.').next().and_then(|it| it.parse::<u32>().ok());
    let major = major.context("`rustc -vV` names no LLVM version; Cleave needs rustc's LLVM IR")?;
    ensure!(
        major <= NEWEST_LLVM,
        too_new(&format!(
            "rustc {} has LLVM {llvm}, and Cleave reads up to LLVM {NEWEST_LLVM}",
            field("release: ").unwrap_or_default()
        ))
    );
    Ok(())
}

fn too_new(reason: &str) -> anyhow::Error {
    anyhow!(
        "this rustc's LLVM is too new: {reason}\n\
         update Cleave, or build with Rust {KNOWN_RUST}, as in `cargo +{KNOWN_RUST} cleave build`"
    )
}

pub fn to_bitcode(module: &Path) -> Result<PathBuf> {
    let (older, bitcode) = (module.with_extension("22.ll"), module.with_extension("bc"));
    let intrinsics = translate(module, &older)?;
    // Most of `std` is never called. The vendor in the triple is clang's, which would warn of another.
    let options = ["-passes=globaldce", "-mtriple=x86_64-pc-linux-gnu"];
    opt(
        &older,
        &[&options[..], &["-o", &text_of(&bitcode)?]].concat(),
    )?;

    // LLVM takes an intrinsic that it does not know for an external function, but remarks on it.
    std::fs::write(&older, intrinsics)?;
    let listing = opt(&older, &["-S"])?;
    if let Some((_, rest)) = listing.split_once("; Unknown intrinsic") {
        let name = rest.split(['@', '(']).find(|it| it.starts_with("llvm."));
        let name = name.unwrap_or("an intrinsic");
        return Err(too_new(&format!(
            "the program uses {name}, which Cleave's LLVM lacks"
        )));
    }
    Ok(bitcode)
}

/// Returns the declarations of intrinsics.
fn translate(module: &Path, older: &Path) -> Result<String> {
    let source = File::open(module).context("rustc wrote no IR")?;
    let cannot_write = || format!("cannot write {}", older.display());
    let mut output = BufWriter::new(File::create(older).with_context(cannot_write)?);
    let names = SourceNames::relative_to(&std::env::current_dir()?);
    let mut intrinsics = String::new();
    for line in BufReader::new(source).lines() {
        let line = line.context("cannot read rustc's IR")?;
        let line = names.complete(&line).unwrap_or(line);
        let line = older_ir::translate(&line).map_err(|error| too_new(&format!("{error:#}")))?;
        if line.starts_with("declare ") && line.contains(" @llvm.") {
            // Its attributes are defined elsewhere.
            intrinsics.extend([line.split(" #").next().unwrap_or_default(), "\n"]);
        }
        writeln!(output, "{line}").with_context(cannot_write)?;
    }
    output.flush().with_context(cannot_write)?;
    Ok(intrinsics)
}

/// A warning is a failure too: LLVM drops debug info that it finds invalid, and with it would go
/// the colors of statics.
fn opt(module: &Path, options: &[&str]) -> Result<String> {
    let output = toolchain::capture(Command::new("opt-22").arg(module).args(options))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() || !complaint.is_empty() {
        let start: Vec<_> = complaint.lines().take(3).collect();
        let reason = format!("Cleave's LLVM cannot read its IR\n{}", start.join("\n"));
        return Err(too_new(&reason));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
