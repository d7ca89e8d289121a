//! Runs the linker.

use std::path::Path;
use std::process::Command;

use syscalls::x86_64::Sysno;

use crate::embed::constant_object;
use crate::system::PREFIX;
use crate::{Error, Kind, Spec, cxx};

const LINKER: &str = "ld.lld-22";

/// What `<cleave/message.h>` has for enclaves.
const MESSAGE_CALLS: [&str; 4] = ["load", "send", "send_bytes", "recv"];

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
    "--undefined=cleave_enclave_fault",
    "--undefined=cleave_sgx_entry",
    // The builder refuses what is undefined itself, and follows the relocations to say why.
    "--emit-relocs",
    "--unresolved-symbols=ignore-all",
];

pub fn link(
    object: &Path,
    spec: &Spec<'_>,
    lib_dir: &Path,
    cxx: &cxx::Library,
) -> Result<Vec<u8>, Error> {
    let folder = tempfile::TempDir::new().map_err(Error::file(std::env::temp_dir()))?;
    let output = folder.path().join("image");
    let constant = |name: &str, bytes: &[u8]| {
        let path = folder.path().join(name).with_extension("o");
        std::fs::write(&path, constant_object(name, bytes)?).map_err(Error::file(&path))?;
        Ok::<_, Error>(path)
    };
    let listed = constant("cleave_listed", &spec.permissions.listed())?;

    let mut linker = Command::new(LINKER);
    linker.args(OPTIONS);
    if spec.has_threads {
        linker.arg("--defsym=cleave_activation=cleave_activation_with_threads");
    } else {
        linker.arg("--defsym=cleave_activation=cleave_enclave_entry");
        // `snprintf` refers to the lock of a stream, which it never waits for.
        linker.arg(format!(
            "--defsym={PREFIX}{}=cleave_no_syscall",
            Sysno::futex.id()
        ));
    }
    linker.arg(if spec.links().is_empty() {
        "--defsym=cleave_sgx_greet_peers=cleave_sgx_no_peers"
    } else {
        "--defsym=cleave_sgx_greet_peers=cleave_sgx_make_offers"
    });
    let rest = match spec.kind {
        Kind::Sliced => &[],
        Kind::Whole(rest) => {
            linker.arg("--defsym=cleave_enclave_entry=cleave_whole_entry");
            rest
        }
        Kind::Guest { rest, .. } => {
            let script = folder.path().join("unsupported.ld");
            std::fs::write(&script, failing_by_default()).map_err(Error::file(&script))?;
            linker.arg(script);
            rest
        }
        Kind::ByHand { rest, parties, .. } => {
            linker.arg("--defsym=cleave_enclave_entry=cleave_by_hand_entry");
            linker.args(
                MESSAGE_CALLS.map(|name| format!("--defsym=cleave_{name}=cleave_inside_{name}")),
            );
            linker.arg(constant(
                "cleave_parties",
                crate::party_names(parties)?.as_flattened(),
            )?);
            rest
        }
    };
    // What the optimiser has found dead stays, so that the verdict does not depend on it.
    linker.args(spec.uses.keys().map(|name| format!("--undefined={name}")));
    let failing = spec
        .permissions
        .failing_symbols()
        .into_iter()
        .chain(spec.store.unwanted_symbols().map(String::from));
    linker.args(failing.map(|symbol| format!("--defsym={symbol}=cleave_no_syscall")));
    // The runtime's own definitions win, as it is loaded before anything asks for them. musl comes
    // first for the rest: the runtime's archive also has compiler builtins, some of which use cpuid.
    let (libc, runtime) = (lib_dir.join("libc.a"), lib_dir.join("libcleave_enclave.a"));
    linker.args([&libc, &runtime, &listed, object].map(|input| Path::new(".").join(input)));
    linker.args(&cxx.options).args(&cxx.archives).args(rest);

    let linked = linker.arg("-o").arg(&output).output();
    let linked = linked.map_err(|source| Error::Linker {
        linker: LINKER,
        source,
    })?;
    if !linked.status.success() {
        return Err(Error::Link {
            color: spec.color.to_owned(),
            log: String::from_utf8_lossy(&linked.stderr)
                .trim_end()
                .to_owned(),
        });
    }
    std::fs::read(&output).map_err(Error::file(&output))
}

/// A linker script that makes each call fail which the runtime does not have.
fn failing_by_default() -> String {
    let numbers = Sysno::iter().map(|call| call.id().to_string());
    (numbers.chain(["any".into()]))
        .map(|call| format!("PROVIDE({PREFIX}{call} = cleave_no_syscall);\n"))
        .collect()
}
