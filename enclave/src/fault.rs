//! Ending the enclave. Only the kind of fault leaves it, unless this is a debug build.

use cleave_boundary::desk::MAX_FRAMES;
use cleave_boundary::image::{GUARD_GAP, Span};
use cleave_boundary::platform::{Fault, Stop};

use crate::fiber::Fiber;
use crate::start::{self, config, platform};
use crate::station::station;
use crate::{executor, heap};

/// Linux maps nothing below this by default.
const NULL_PAGES: usize = 1 << 16;

/// Dozes of some milliseconds, in which the host's thread can print a backtrace.
const DOZES_FOR_A_BACKTRACE: usize = 2500;

/// See [`cleave_boundary::platform::FaultEntry`].
#[unsafe(no_mangle)]
pub extern "C" fn cleave_enclave_fault(fault: &Fault) -> ! {
    let is_below = |fiber: &Fiber| {
        let bottom = start::address(config().stack(fiber.number).start);
        (bottom - GUARD_GAP..bottom).contains(&fault.address)
    };
    let overflows = |fiber: &Fiber| is_below(fiber) || fiber.lender.get().is_some_and(is_below);
    let reason = match fault.reason {
        Stop::BadAccess if fault.address < NULL_PAGES => Stop::NullAccess,
        Stop::BadAccess if station().executor.running().is_some_and(overflows) => {
            Stop::StackOverflow
        }
        other => other,
    };
    // Frames are given by the address after their instruction, as return addresses are.
    end(reason, fault.rip + 1, fault.rbp)
}

/// `cleave gdb` stops here.
#[unsafe(naked)]
#[unsafe(export_name = "cleave_enclave_stopping")]
pub extern "C" fn stop(reason: Stop) -> ! {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov rsi, [rsp]",
        "mov rdx, rbp",
        "jmp {end}",
        ".cfi_endproc",
        end = sym end,
    )
}

extern "C" fn end(reason: Stop, rip: usize, rbp: usize) -> ! {
    let reason = match reason {
        Stop::NullAccess if heap::has_run_out() => Stop::NullAccessWithoutHeap,
        Stop::Abort | Stop::Assertion | Stop::Internal if heap::has_run_out() => {
            Stop::AbortWithoutHeap
        }
        other => other,
    };
    if config().is_debug != 0
        && let Some(fiber) = station().executor.running()
    {
        let frames = callers(config().stack(fiber.number), rbp);
        let offsets = [rip].into_iter().chain(frames).take(MAX_FRAMES);
        let offsets = offsets.map(|address| address.wrapping_sub(start::address(0)));
        fiber.lane.desk.leave_fault(config().index, reason, offsets);
        fiber.lane.bell.ring(platform());
        executor::doze(DOZES_FOR_A_BACKTRACE);
    }
    (platform().stop)(reason)
}

/// Follows frame pointers, as far as they lead up this stack.
fn callers(stack: Span, mut frame: usize) -> impl Iterator<Item = usize> {
    let mut lowest = start::address(stack.start);
    let highest = lowest + stack.size - size_of::<[usize; 2]>();
    core::iter::from_fn(move || {
        let record = core::ptr::with_exposed_provenance::<[usize; 2]>(frame);
        (lowest..=highest).contains(&frame).then(|| {
            // SAFETY: it lies within the stack.
            let [outer, return_address] = unsafe { record.read_unaligned() };
            (lowest, frame) = (frame + 1, outer);
            return_address
        })
    })
}
