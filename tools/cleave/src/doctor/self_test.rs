//! Builds a small program, and runs its checks on one back end.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cleave_verify::{Platform, PlatformFamily};

use crate::attestation::this_machine;
use crate::identity::Program;
use crate::{terminal, toolchain};

const QUOTE_FILE: &str = "self-test.quote";

pub fn run(backend: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("check.c"), include_str!("self_test.c"))?;
    let mut build = Command::new(std::env::current_exe()?);
    toolchain::run(
        build
            .args(["cc", "-O2", "check.c", "-o", "check"])
            .current_dir(&folder),
    )?;
    let program = folder.path().join("check");
    for check in ["computing", "links", "sealing", "evidence"] {
        let outcome = Command::new(&program)
            .arg(check)
            .env("CLEAVE_BACKEND", backend)
            .output()
            .context("cannot run the self-test; set TMPDIR to a folder that allows programs")?;
        terminal::show(&outcome.stderr);
        let failure = format!("the self-test of {check} failed on {backend}");
        ensure!(outcome.status.success(), failure);
        let remark = match check {
            "evidence" => judge(&outcome.stdout, &program, backend).context(failure)?,
            _ => String::new(),
        };
        terminal::print(&format!(
            "self-test of {check} on {backend}: passed{remark}"
        ))?;
    }
    Ok(())
}

fn judge(evidence: &[u8], program: &Path, backend: &str) -> Result<String> {
    if backend == "sgx" {
        PlatformFamily::of(evidence)?;
        std::fs::write(QUOTE_FILE, evidence)
            .with_context(|| format!("cannot write {QUOTE_FILE}"))?;
        return Ok(format!(
            "; to check Intel's signatures too, run `cleave collateral fetch {QUOTE_FILE} -o collateral.json`"
        ));
    }
    let enclave = cleave_verify::authenticate(evidence, None, 0)?;
    let identities = Program::read(program)?.bundle.identities();
    ensure!(
        identities
            .iter()
            .any(|it| it.measurement == enclave.measurement.0),
        "it has the wrong measurement"
    );
    ensure!(
        matches!(enclave.platform, Platform::Process(key) if this_machine() == Some(key)),
        "it is signed by another platform"
    );
    Ok(String::new())
}
