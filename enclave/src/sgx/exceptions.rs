//! What happens when the host enters while the program is interrupted. It may do so at any moment,
//! so only the processor's own record of an exception counts.

use cleave_boundary::PAGE;
use cleave_boundary::platform::{Fault, Stop};
use cleave_sgx::gate::Exit;
use cleave_sgx::pages::{Form, SSA};

use super::{gate, memory};
use crate::start::config;
use crate::station::station;
use crate::{fault, stop};

const IS_VALID: u32 = 1 << 31;

const DIVIDE: u8 = 0;
const DEBUG: u8 = 1;
const BREAKPOINT: u8 = 3;
const UNDEFINED: u8 = 6;
const PAGE_FAULT: u8 = 14;
const X87: u8 = 16;
const ALIGNMENT: u8 = 17;
const SIMD: u8 = 19;

/// In a page fault's error code.
const WAS_FETCH: u32 = 1 << 4;

/// The end of an SSA frame: EXINFO, which only the growing form has, and then GPRSGX.
#[repr(C)]
struct Saved {
    address: usize,
    error_code: u32,
    _reserved: u32,
    _rax_to_rsp: [usize; 5],
    rbp: usize,
    _rsi_to_rflags: [usize; 11],
    rip: usize,
    _hosts_stack: [usize; 2],
    exit_info: u32,
    _rest: [u32; 5],
}

const _: () = assert!(size_of::<Saved>() == 16 + 184);

/// `hint` is the host's word for the address. SGX1 tells an enclave nothing of a page fault, so
/// there it chooses among the messages for one.
pub extern "C" fn handle(hint: usize) -> ! {
    let end = core::ptr::from_ref(station()).addr() + SSA + PAGE;
    // SAFETY: the processor does not touch this frame until the program is resumed.
    let saved: &mut Saved =
        unsafe { &mut *core::ptr::with_exposed_provenance_mut(end - size_of::<Saved>()) };
    // Cleared, so that the host cannot have it handled twice.
    let info = core::mem::take(&mut saved.exit_info);
    let vector = (info & IS_VALID != 0).then_some(info.to_le_bytes()[0]);
    let is_growing = Form::of(config()) == Form::Growing;
    let (reason, address) = match vector {
        Some(PAGE_FAULT) if is_growing => (Stop::BadAccess, saved.address),
        Some(DIVIDE | X87 | SIMD) => (Stop::Division, 0),
        Some(DEBUG | BREAKPOINT) => (Stop::Breakpoint, 0),
        Some(UNDEFINED) => (Stop::BadInstruction, 0),
        Some(ALIGNMENT) => (Stop::BusError, 0),
        Some(_) => (Stop::BadAccess, usize::MAX),
        None => (Stop::BadAccess, hint),
    };
    if is_growing
        && vector == Some(PAGE_FAULT)
        && saved.error_code & WAS_FETCH == 0
        && memory::grow_to(address)
    {
        gate::leave(Exit::Resume, 0, 0);
        stop(Stop::Internal);
    }
    fault::cleave_enclave_fault(&Fault {
        reason,
        address,
        rip: saved.rip,
        rbp: saved.rbp,
    })
}
