//! `cleave doctor`: which back ends work here, and what the others lack.

mod self_test;

use std::fs::File;
use std::io::ErrorKind;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::terminal;

const DEVICES: [&str; 2] = ["/dev/sgx_enclave", "/dev/sgx/enclave"];
const OLD_DEVICE: &str = "/dev/isgx";
const QUOTING_SERVICE: &str = "/var/run/aesmd/aesm.socket";
const PLATFORM_SERVICE: &str = "/run/cleave/platform.sock";

#[derive(clap::Args)]
pub struct Options {
    /// Also build a small program, and check it on the back end that programs would use
    #[arg(long)]
    self_test: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let device = DEVICES.into_iter().find(|path| Path::new(path).exists());
    let has_old_device = Path::new(OLD_DEVICE).exists();
    let access = device.map(|path| {
        File::options()
            .read(true)
            .write(true)
            .open(path)
            .map(drop)
            .map_err(|error| error.kind())
    });
    let has_processor = raw_cpuid::CpuId::new()
        .get_extended_feature_info()
        .is_some_and(|it| it.has_sgx());
    let usual = if device.is_some() || has_old_device {
        "sgx"
    } else {
        "process"
    };
    let backend = std::env::var("CLEAVE_BACKEND").unwrap_or(usual.into());
    let findings = [
        ("process", process()),
        ("platform service", platform_service()),
        ("platform key", &platform_key()),
        ("sgx", sgx(has_processor, access, has_old_device)),
        ("sgx quotes", quoting()),
        ("programs here use", &terminal::printable(&backend)),
    ];
    terminal::print(
        &findings
            .map(|(subject, finding)| format!("{subject}: {finding}"))
            .join("\n"),
    )?;
    if options.self_test {
        self_test::run(&backend)?;
    }
    Ok(())
}

fn process() -> &'static str {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if status.contains("\nSeccomp:") {
        "available"
    } else {
        "this kernel shows no seccomp; mount /proc, or use a kernel with CONFIG_SECCOMP_FILTER"
    }
}

/// What `process_platforms` lists, in a policy or a manifest.
fn platform_key() -> String {
    let key = crate::attestation::this_machine().map(String::from);
    key.unwrap_or("none yet; the first program that needs evidence or sealing makes it".into())
}

fn platform_service() -> &'static str {
    if Path::new(PLATFORM_SERVICE).exists() {
        "installed"
    } else {
        "not running, so under `process` your own user can read the platform's key; as root, run `systemctl enable --now cleave-platform.socket`"
    }
}

fn sgx(
    has_processor: bool,
    access: Option<Result<(), ErrorKind>>,
    has_old_device: bool,
) -> &'static str {
    match access {
        Some(Ok(())) => "available",
        Some(Err(ErrorKind::PermissionDenied)) => {
            "no permission for /dev/sgx_enclave; add your user to its group, which is usually `sgx`, and log in again"
        }
        Some(Err(_)) => "/dev/sgx_enclave cannot be opened; see what `dmesg` says about sgx",
        None if has_old_device => {
            "/dev/isgx is Intel's old driver; remove it, and use Linux 5.11 or later"
        }
        None if has_processor => {
            "no /dev/sgx_enclave; enable SGX in the firmware, use Linux 5.11 or later with CONFIG_X86_SGX, and give a container the device"
        }
        None => {
            "this processor shows no SGX; use a machine, or a kind of virtual machine, that has it"
        }
    }
}

fn quoting() -> &'static str {
    let chosen = std::env::var_os("CLEAVE_AESM").filter(|it| !it.is_empty());
    match UnixStream::connect(chosen.map_or(QUOTING_SERVICE.into(), PathBuf::from))
        .map_err(|error| error.kind())
    {
        Ok(_) => "the quoting service is running",
        Err(ErrorKind::PermissionDenied) => {
            "no permission for the quoting service's socket; give your user access to /var/run/aesmd"
        }
        Err(_) => {
            "no quoting service; install Intel's sgx-aesm-service, libsgx-aesm-quote-ex-plugin, libsgx-aesm-ecdsa-plugin and libsgx-dcap-default-qpl, and start aesmd"
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lack_has_its_own_remedy() {
        assert!(sgx(false, None, false).contains("shows no SGX"));
        assert!(sgx(true, None, false).contains("firmware"));
        assert!(sgx(true, None, true).contains("old driver"));
        assert!(sgx(true, Some(Err(ErrorKind::PermissionDenied)), false).contains("group"));
        assert_eq!(sgx(true, Some(Ok(())), false), "available");
    }
}
