//! `cleave measure`.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cleave_image::{Form, Identity};
use serde_json::json;

use super::{Program, make_folder, stem};
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON, in place of the tables of a policy
    #[arg(long)]
    json: bool,
    /// Also write each enclave's SGXS stream and SIGSTRUCT in this folder
    #[arg(long, value_name = "FOLDER")]
    export: Option<PathBuf>,
    /// A program or shared library built by `cleave cc`, or a partitioned jar
    program: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let program = Program::read(&options.program)?;
    let identities = program.bundle.identities();
    if let Some(folder) = &options.export {
        export(&program, &identities, folder)
            .with_context(|| format!("cannot write in {}", folder.display()))?;
    }
    let enclaves = identities.chunk_by(|_, next| next.form == Form::Committed);
    if options.json {
        terminal::print(&format!(
            "{:#}",
            json!(Vec::from_iter(enclaves.map(as_json)))
        ))?;
    } else {
        terminal::print(&Vec::from_iter(enclaves.map(as_policy)).join("\n\n"))?;
    }
    ensure!(
        identities.iter().all(|identity| identity.signer.is_some()),
        "{} has been changed since it was signed, so SGX would refuse it; build it again",
        options.program.display()
    );
    Ok(())
}

fn as_json(forms: &[Identity]) -> serde_json::Value {
    json!({
        "color": forms[0].color,
        "measurement": hex::encode(forms[0].measurement),
        "sgx1_measurement": forms.get(1).map(|form| hex::encode(form.measurement)),
        "signer": forms[0].signer.map(hex::encode),
        "product": forms[0].product,
        "security_version": forms[0].version,
        "debug": forms[0].is_debug,
    })
}

fn as_policy(forms: &[Identity]) -> String {
    let Identity {
        color,
        signer,
        product,
        version,
        is_debug,
        ..
    } = &forms[0];
    let kind = match (is_debug, version) {
        (true, _) => "a debug build, which keeps no secret",
        (false, 0) => "a development build",
        (false, _) => "a release build",
    };
    let mut lines = vec![
        format!("# Enclave \"{}\", {kind}", terminal::printable(color)),
        "measurement = [".into(),
    ];
    for (form, whose) in forms.iter().zip(["SGX2 and process", "SGX1"]) {
        lines.push(format!(
            "  \"{}\",  # {whose}",
            hex::encode(form.measurement)
        ));
    }
    lines.push("]".into());
    lines.extend(signer.map(|signer| format!("signer = \"{}\"", hex::encode(signer))));
    lines.push(format!("product = {product}\nminimum_version = {version}"));
    lines.join("\n")
}

fn export(program: &Program, identities: &[Identity], folder: &Path) -> Result<()> {
    make_folder(folder)?;
    for (position, (identity, signature)) in identities
        .iter()
        .zip(program.bundle.signatures())
        .enumerate()
    {
        let path = |extension| folder.join(format!("{}.{extension}", stem(identity)));
        program
            .bundle
            .write_sgxs(position, BufWriter::new(File::create(path("sgxs"))?))?;
        std::fs::write(path("sigstruct"), signature)?;
    }
    Ok(())
}
