//! What an enclave asks of the processor.

use cleave_boundary::PAGE;
use sgx_isa::{Enclu, Keyrequest, PageType, Report, Secinfo, SecinfoFlags, Targetinfo};

#[repr(C, align(128))]
struct Aligned<T>(T);

/// Returns `eax`.
///
/// # Safety
/// The operands are aligned as the leaf requires, and those that it writes may be written.
unsafe fn enclu<B, C, D>(leaf: Enclu, rbx: &B, rcx: *const C, rdx: *mut D) -> u32 {
    let status;
    // SAFETY: the caller's promise. LLVM keeps `rbx` for itself, so it is put back.
    unsafe {
        core::arch::asm!(
            "xchg rbx, {operand}",
            "enclu",
            "mov rbx, {operand}",
            operand = inout(reg) core::ptr::from_ref(rbx) => _,
            inout("eax") leaf as u32 => status,
            in("rcx") rcx,
            in("rdx") rdx,
            options(nostack),
        );
    }
    status
}

/// A report on this enclave and `data`, which only `target` can check.
pub fn report(target: &Targetinfo, data: [u8; 64]) -> Report {
    let mut report = Report::default();
    // SAFETY: the types have the alignments, and it writes only the report.
    unsafe { enclu(Enclu::EReport, target, &Aligned(data), &raw mut report) };
    report
}

pub fn own_report() -> Report {
    report(&Targetinfo::default(), [0; 64])
}

pub fn key(request: &Keyrequest) -> Option<[u8; 16]> {
    let mut key = Aligned([0; 16]);
    // SAFETY: the types have the alignments, and it writes only the key.
    let status = unsafe {
        enclu(
            Enclu::EGetkey,
            request,
            &raw mut key,
            core::ptr::null_mut::<()>(),
        )
    };
    (status == 0).then_some(key.0)
}

/// Takes new, zeroed pages. The kernel adds each as this faults on it.
///
/// # Safety
/// None has been accepted before, or the kernel could put zeros in place of its contents.
pub unsafe fn accept(pages: core::ops::Range<usize>) -> bool {
    let new = Secinfo {
        flags: SecinfoFlags::R | SecinfoFlags::W | SecinfoFlags::PENDING | PageType::Reg.into(),
        ..Secinfo::default()
    };
    pages.step_by(PAGE).all(|page| {
        let page = core::ptr::without_provenance::<()>(page);
        // SAFETY: it changes no memory that is in use.
        unsafe { enclu(Enclu::EAccept, &new, page, core::ptr::null_mut::<()>()) == 0 }
    })
}

/// Intel advises giving up after ten failures in a row.
#[target_feature(enable = "rdrand")]
pub fn random_word() -> Option<u64> {
    let mut word = 0;
    #[allow(unused_unsafe, reason = "older versions of Rust have rdrand as unsafe")]
    // SAFETY: it writes only there.
    let has_word = (0..10).any(|_| unsafe { core::arch::x86_64::_rdrand64_step(&mut word) } == 1);
    has_word.then_some(word)
}
