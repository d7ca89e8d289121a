//! Runs the linker.

use std::path::Path;
use std::process::Command;

use crate::{Error, Spec};

const LINKER: &str = "ld.lld-22";

const OPTIONS: &[&str] = &[
    "--static",
    "--pie",
    "--no-dynamic-linker",
    "--gc-sections",
    "--build-id=none",
    "--hash-style=gnu",
    "--error-limit=0",
    "--color-diagnostics=never",
    "--threads=1",
    // Data never shares a page with code, where it could be run.
    "-zseparate-code",
    // SGX fixes a page's permissions when it is added, before the image relocates itself.
    "-znorelro",
    "--entry=cleave_enclave_start",
    "--undefined=cleave_enclave_start",
];

pub fn link(object: &Path, spec: &Spec<'_>, lib_dir: &Path) -> Result<Vec<u8>, Error> {
    let output = tempfile::NamedTempFile::new().map_err(Error::file(std::env::temp_dir()))?;
    // The runtime's own definitions win, as it is loaded before anything asks for them. musl comes
    // first for the rest: the runtime's archive also has compiler builtins, some of which use cpuid.
    let inputs = [
        &lib_dir.join("libc.a"),
        &lib_dir.join("libcleave_enclave.a"),
        object,
    ];
    let linked = Command::new(LINKER)
        .args(OPTIONS)
        .args((!spec.keep_debug_info).then_some("--strip-debug"))
        .args(inputs.map(|input| Path::new(".").join(input)))
        .arg("-o")
        .arg(output.path())
        .output()
        .map_err(|source| Error::Linker {
            linker: LINKER,
            source,
        })?;
    if !linked.status.success() {
        return Err(explain(
            spec.color,
            &String::from_utf8_lossy(&linked.stderr),
        ));
    }
    std::fs::read(output.path()).map_err(Error::file(output.path()))
}

fn explain(color: &str, log: &str) -> Error {
    let color = color.to_owned();
    let symbols: Vec<_> = log
        .lines()
        .filter_map(|line| {
            line.split_once("error: undefined ")?
                .1
                .split_once("symbol: ")
        })
        .map(|(_, symbol)| format!("`{symbol}`"))
        .collect();
    if symbols.is_empty() {
        Error::Link {
            color,
            log: log.trim_end().to_owned(),
        }
    } else {
        Error::Undefined { color, symbols }
    }
}
