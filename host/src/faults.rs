//! What the user is told when an enclave stops itself: which, why, and what to do.

use core::fmt::{self, Display};

use cleave_boundary::image::Config;
use cleave_boundary::platform::Stop;
use cleave_loader::linux::*;

/// It shows as one line, whose only numbers are the enclave's public limits.
pub struct Explanation(pub &'static Config, pub Stop);

impl Explanation {
    /// The one that the plain build would get.
    pub fn signal(&self) -> u32 {
        use Stop::*;
        match self.1 {
            BadAccess | NullAccess | StackOverflow | NullAccessWithoutHeap => SIGSEGV,
            BusError => SIGBUS,
            Division => SIGFPE,
            BadInstruction => SIGILL,
            Breakpoint => SIGTRAP,
            _ => SIGABRT,
        }
    }
}

enum Remedy {
    /// The fault is at some line of the program.
    Debug(&'static str),
    RaiseHeap,
    RaiseStack,
    Other(&'static str),
}

fn cause_and_remedy(reason: Stop) -> (&'static str, Remedy) {
    use Remedy::*;
    const HOSTILE: Remedy = Other("look for memory corruption in the host, or an attack on it");
    match reason {
        Stop::Abort => ("called abort", Debug("")),
        Stop::Assertion => ("failed an assertion", Debug("")),
        Stop::OverCapacity => (
            "was sent more bytes than the capacity given to cleave_classify_bytes",
            Debug("check the length first, and "),
        ),
        Stop::BrokenProtocol => ("stopped because the host broke the protocol", HOSTILE),
        Stop::BrokenLink => (
            "stopped because a message from another enclave was tampered with, \
             or the host told the two different things",
            HOSTILE,
        ),
        Stop::IllegalAnswer => (
            "stopped because the host's answer to a system call was not legal",
            HOSTILE,
        ),
        Stop::NoTwin => (
            "is out of heap for the colored fields of structs",
            RaiseHeap,
        ),
        Stop::NoThread => ("is out of heap for another thread", RaiseHeap),
        Stop::NullAccessWithoutHeap => (
            "is out of heap, and used a null pointer after an allocation had failed",
            RaiseHeap,
        ),
        Stop::AbortWithoutHeap => (
            "is out of heap, and aborted after an allocation had failed",
            RaiseHeap,
        ),
        Stop::StackOverflow => ("overflowed its stack", RaiseStack),
        Stop::StalePointer => (
            "used a pointer in a colored field after it was freed",
            Debug(""),
        ),
        Stop::PartOfField => (
            "used a colored field after a copy or fill had covered only some of its struct's \
             colored bytes",
            Debug("copy whole structs, and "),
        ),
        Stop::SmashedStack => ("overran a buffer on its stack", Debug("")),
        Stop::WildJump => (
            "called longjmp out of a signal handler or into another thread",
            Other("set a flag instead"),
        ),
        Stop::NoStack => (
            "has no memory for another stack",
            Other(
                "lower the stack in cleave.toml, or raise `ulimit -v`; on SGX1, raise sgx1_stacks",
            ),
        ),
        Stop::NoRandomness => (
            "could not get random bytes",
            Other("check that no sandbox forbids getrandom"),
        ),
        Stop::Internal => (
            "met an internal error in its runtime",
            Other("look for memory corruption in it, and otherwise report this as a bug in Cleave"),
        ),
        Stop::Lost => (
            "could not be entered",
            Other(
                "if the machine was suspended, which destroys SGX enclaves, start the program again",
            ),
        ),
        Stop::NullAccess => ("used a null pointer", Debug("")),
        Stop::BadAccess | Stop::BusError => ("made an invalid memory access", Debug("")),
        Stop::Division => ("divided by zero or overflowed a division", Debug("")),
        Stop::BadInstruction | Stop::Breakpoint => (
            "reached a trap or an instruction that this processor lacks",
            Debug("check -march, and "),
        ),
    }
}

impl Display for Explanation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(config, reason) = *self;
        let (color, (cause, remedy)) = (config.color().escape_ascii(), cause_and_remedy(reason));
        write!(out, "enclave \"{color}\" {cause}")?;
        let mut raise = |advice, key, bytes: usize| {
            let (size, unit) = match bytes % (1 << 20) {
                0 => (bytes >> 20, "MiB"),
                _ => (bytes >> 10, "KiB"),
            };
            write!(
                out,
                "; {advice}raise enclave.{color}.{key} in cleave.toml from {size} {unit}"
            )
        };
        match remedy {
            Remedy::RaiseHeap => raise("", "heap", config.heap.size),
            Remedy::RaiseStack => raise("recurse less, or ", "stack", config.first_stack.size),
            Remedy::Debug(advice) if config.is_debug != 0 => match advice.strip_suffix(", and ") {
                Some(advice) => write!(out, "; {advice}"),
                None => Ok(()),
            },
            Remedy::Debug(advice) => write!(out, "; {advice}link with --debug to see where"),
            Remedy::Other(advice) => write!(out, "; {advice}"),
        }
    }
}
