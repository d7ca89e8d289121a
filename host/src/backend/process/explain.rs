//! What the user is told when enclaves do not start, or end.

use cleave_boundary::image::Bundle;
use cleave_boundary::platform::Stop;
use cleave_loader::control::{Control, Failure, Step};
use cleave_loader::linux::*;

use crate::fatal::{die_by, fail};
use crate::faults::Explanation;
use crate::program::bundle;
use crate::text::Reason;

pub fn failure_to_start(Failure(step, errno): Failure) -> ! {
    let lacks_files = errno == Errno(errno::EMFILE as usize);
    let (what, remedy) = match step {
        _ if lacks_files => ("open a file", "raise `ulimit -n`"),
        Step::Traced => fail(format_args!(
            "cannot start the enclaves: a debugger is attached to their process and could read \
             them; trace the host only"
        )),
        Step::Share => (
            "set up shared memory",
            "check `ulimit -n`, `ulimit -f` and `ulimit -v`",
        ),
        Step::Execute => (
            "execute their loader from memory",
            "check that the sysctl vm.memfd_noexec is 0, and that no sandbox forbids execveat",
        ),
        Step::Inspect => ("use /proc/self", "mount /proc"),
        Step::Fork => (
            "make a process or thread",
            "check `ulimit -u` and the cgroup's pids.max",
        ),
        Step::Load => (
            "map their memory",
            "lower the heap in cleave.toml, or raise `ulimit -v`",
        ),
        Step::LockDown => ("lock them down", LOCK_DOWN_REMEDY),
        Step::Service => (
            "have the platform service start them",
            "check `systemctl status cleave-platform.socket`, and that it is of this version of Cleave",
        ),
        Step::PlatformKey => (
            "read or make the platform key",
            "check ~/.local/share/cleave/platform-key, or set XDG_DATA_HOME to a folder for it",
        ),
        Step::Measure => fail(format_args!(
            "cannot start the enclaves: they are not as they were signed; build the program again"
        )),
        Step::SgxDevice => ("open /dev/sgx_enclave", SGX_REMEDY),
        Step::SgxKernel => fail(format_args!(
            "cannot start the enclaves: this kernel has no vDSO entry for SGX; {SGX_REMEDY}"
        )),
        Step::SgxSize => fail(format_args!(
            "cannot start the enclaves: one is too large for this machine's SGX, if it has any; run `cleave doctor`, or lower its heap, stack or sgx1_stacks in cleave.toml"
        )),
        Step::SgxBuild => (
            "add their pages",
            "check that /dev is not mounted noexec, and that the machine has enclave memory free",
        ),
        Step::SgxSignature => (
            "have the processor accept their signature",
            "check the program with `cleave measure`, and sign it again",
        ),
    };
    fail(format_args!(
        "cannot start the enclaves: failed to {what} ({}); {remedy}",
        Reason(errno)
    ))
}

const SGX_REMEDY: &str = "`cleave doctor` says what SGX lacks here; or set CLEAVE_BACKEND=process to \
    run them as locked-down processes, which keeps secrets from this program but not from root or \
    the kernel";

const LOCK_DOWN_REMEDY: &str = "Linux 5.9 or later is needed, with seccomp filters allowed";

/// Ends the program as the enclave that the monitor has reported ended.
pub fn ending(control: &Control) -> ! {
    let descriptors = Bundle::descriptors(bundle());
    let report = control.ending.read();
    let Some((descriptor, status)) =
        report.and_then(|(index, status)| Some((descriptors.get(index)?, status)))
    else {
        die_by(
            SIGKILL,
            format_args!("the enclaves have ended: their monitor process was killed"),
        )
    };
    let color = descriptor.config.color().escape_ascii();
    match u32::try_from(status & 0x7f) {
        Ok(signal @ 1..) => die_by(
            signal,
            format_args!("enclave \"{color}\" {}", killed(signal)),
        ),
        _ => match Stop::from_code(status >> 8) {
            Some(reason) => {
                let explanation = Explanation(&descriptor.config, reason);
                die_by(explanation.signal(), format_args!("{explanation}"))
            }
            None => fail(format_args!(
                "enclave \"{color}\" could not be locked down; {LOCK_DOWN_REMEDY}"
            )),
        },
    }
}

fn killed(signal: u32) -> &'static str {
    match signal {
        SIGSYS => "made a forbidden system call; look for memory corruption in it, or an attack",
        SIGSEGV | SIGBUS => "damaged its own runtime; look for a wild pointer in it",
        _ => "was killed; if no other process did it, see whether the machine ran out of memory",
    }
}
