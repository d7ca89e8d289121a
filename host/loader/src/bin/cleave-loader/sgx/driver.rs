//! Linux's SGX driver and its vDSO entry. Tests put a model in place of this file.

use cleave_loader::linux::*;
use cleave_loader::seccomp::Allow;
use cleave_loader::syscall;

/// The kernel handles an enclave's page faults, so running one needs no more calls.
pub const ALSO_ALLOWED: &[Allow<'_>] = &[];

pub fn open_device() -> Outcome {
    open(c"/dev/sgx_enclave", O_RDWR).or_else(|errno| match errno {
        // Where Intel's udev rules put it.
        _ if errno == Errno(errno::ENOENT as usize) => open(c"/dev/sgx/enclave", O_RDWR),
        _ => Err(errno),
    })
}

/// # Safety
/// `argument` is what the request takes.
pub unsafe fn ioctl<T>(device: usize, request: u32, argument: &mut T) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe { syscall!(__NR_ioctl, device, request, &raw mut *argument) }
}

/// # Safety
/// The addresses are the enclave's.
pub unsafe fn map_pages(device: usize, start: usize, size: usize, access: u32) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        syscall!(
            __NR_mmap,
            start,
            size,
            access,
            MAP_SHARED | MAP_FIXED,
            device
        )
    }
}

/// Subleaves of the `cpuid` leaf that describes SGX.
pub fn abilities(subleaf: u32) -> [u32; 4] {
    cleave_loader::features::ask(0x12, subleaf)
}

/// The flags with which to try for a mapping of persistent memory.
pub fn direct_mapping(flags: u32) -> u32 {
    flags
}

pub fn prepare_thread() -> Outcome<()> {
    Ok(())
}

/// The address of `__vdso_sgx_enter_enclave`.
pub fn entry() -> Option<usize> {
    crate::vdso::find("__vdso_sgx_enter_enclave")
}
