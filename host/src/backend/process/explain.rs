//! What the user is told when enclaves do not start, or end.

use cleave_boundary::image::Bundle;
use cleave_boundary::platform::Stop;
use cleave_loader::control::{Control, Failure, Step};
use cleave_loader::linux::*;

use crate::fatal::{die_by, fail};
use crate::program::bundle;
use crate::text::Reason;

pub fn failure_to_start(Failure(step, errno): Failure) -> ! {
    let (what, remedy) = match step {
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
    };
    fail(format_args!(
        "cannot start the enclaves: failed to {what} ({}); {remedy}",
        Reason(errno)
    ))
}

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
            format_args!("enclave \"{color}\" {} (signal {signal})", killed(signal)),
        ),
        _ => match Stop::from_code(status >> 8) {
            Some(reason) => die_by(
                SIGABRT,
                format_args!("enclave \"{color}\" {}", stopped(reason)),
            ),
            None => fail(format_args!(
                "enclave \"{color}\" could not be locked down; {LOCK_DOWN_REMEDY}"
            )),
        },
    }
}

fn killed(signal: u32) -> &'static str {
    match signal {
        SIGSEGV | SIGBUS => "made an invalid memory access or overflowed its stack",
        SIGFPE => "divided by zero or overflowed a division",
        SIGILL | SIGTRAP => "reached a trap or an instruction that this processor lacks",
        SIGSYS => "made a forbidden system call",
        _ => "was killed",
    }
}

fn stopped(reason: Stop) -> &'static str {
    match reason {
        Stop::Abort => "called abort",
        Stop::Assertion => "failed an assertion",
        Stop::OverCapacity => {
            "was sent more bytes than the capacity given to cleave_classify_bytes"
        }
        Stop::BrokenProtocol => "stopped because the host broke the protocol",
        Stop::BrokenLink => {
            "stopped because a message from another enclave was tampered with, \
             or the host told the two different things"
        }
        Stop::NoTwin => {
            "is out of heap for the colored fields of structs; raise its heap in cleave.toml"
        }
        Stop::StalePointer => "used a pointer in a colored field after it was freed",
        Stop::PartOfField => {
            "used a colored field after a copy or fill had covered only some of its struct's colored bytes"
        }
        Stop::SmashedStack => "overran a buffer on its stack",
        Stop::IllegalAnswer => "stopped because the host's answer to a system call was not legal",
        Stop::NoThread => "is out of heap for another thread; raise its heap in cleave.toml",
        Stop::WildJump => {
            "called longjmp out of a signal handler or into another thread; set a flag instead"
        }
        Stop::NoStack => {
            "has no memory for another stack; lower the stack in cleave.toml, or raise `ulimit -v`"
        }
        Stop::NoRandomness => "could not get random bytes from the kernel",
        Stop::Internal => "met an internal error in its runtime",
    }
}
