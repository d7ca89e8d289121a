//! The `sgx` back end's part outside the enclave. None of it is trusted.

mod build;
#[cfg_attr(feature = "model", path = "../model/mod.rs")]
pub mod driver;

use cleave_boundary::bell::{Bell, Ticket};
use cleave_boundary::platform::{Platform, Stop};
use cleave_boundary::store::Ask;
use cleave_loader::control::{During, Failure, Step};
use cleave_loader::linux::*;
use cleave_loader::sgx::Run;
use cleave_loader::waiting::Futex;
use cleave_sgx::gate::{Exit, Handover, HandoverParcel, Offer, pack};
use cleave_sgx::pages::TCS;
use sgx_isa::Enclu;

pub use self::build::build;

const PAGE_FAULT: u16 = 14;

/// What every executor of an enclave needs to enter it.
pub struct Door {
    vdso: usize,
    handover: usize,
}

/// Where the enclaves leave each other their offers. The monitor maps it for all of them.
pub fn share_offers(enclaves: usize) -> Outcome {
    Ok(map_for_children(enclaves * enclaves * size_of::<Offer>())?
        .addr()
        .get())
}

impl Door {
    pub fn new(platform: &Platform, offers: usize) -> Result<Self, Failure> {
        let parcel = map(None, size_of::<HandoverParcel>(), None).during(Step::Load)?;
        let handover = Handover {
            channel: platform.channel.addr().get(),
            offers,
            layout: platform.layout,
            features: platform.features,
            lends_core: Futex::lends_core().into(),
        };
        // SAFETY: the page is new and stays mapped.
        unsafe { parcel.cast::<HandoverParcel>().as_ref() }.leave(bytemuck::bytes_of(&handover));
        Futex::count_transitions();
        Ok(Self {
            vdso: driver::entry().ok_or(Failure(Step::SgxKernel, Errno(0)))?,
            handover: parcel.addr().get(),
        })
    }

    /// Runs the executor with this state, and does for it what `platform` would under `process`.
    pub fn serve(&self, state: usize, platform: &Platform) -> ! {
        let mut run = Run {
            tcs: state + TCS,
            ..Run::default()
        };
        let (mut function, mut given, mut is_handling) = (Enclu::EEnter, [self.handover, 0], false);
        loop {
            // An executor that was resumed leaves by the frame that it was entered with. So there is
            // only this one call.
            let [reason, first, second] = self.enter(function, given, &mut run);
            function = Enclu::EEnter;
            if run.function != Enclu::EExit as u32 {
                // The instruction itself failed, as after a suspend, or the handler did.
                if run.function != Enclu::EResume as u32 || is_handling {
                    (platform.stop)(Stop::Lost);
                }
                given[0] = if run.vector == PAGE_FAULT {
                    run.address
                } else {
                    usize::MAX
                };
                is_handling = true;
                continue;
            }
            // SAFETY: the enclave names a bell in the channel. If not, only this process suffers.
            let bell = || unsafe { &*core::ptr::with_exposed_provenance::<Bell>(first) };
            given = [0; 2];
            match Exit::from_code(reason) {
                Some(Exit::Resume) => (function, is_handling) = (Enclu::EResume, false),
                Some(Exit::Sleep) => given = pack((platform.sleep)(bell(), Ticket(second))),
                Some(Exit::Wake) => (platform.wake)(bell()),
                Some(Exit::LendCore) => given[0] = (platform.lend_core)().into(),
                Some(Exit::Relax) => (platform.relax)(),
                Some(Exit::Store) => {
                    given[0] = Ask::from_code(first).map_or(0, |ask| (platform.store)(ask, second))
                }
                _ => (platform.stop)(Stop::from_code(first).unwrap_or(Stop::Internal)),
            }
        }
    }

    /// Returns `rdi`, `rsi` and `rdx`, which the vDSO leaves as the enclave did.
    #[inline(always)]
    fn enter(&self, function: Enclu, [mut rdi, mut rsi]: [usize; 2], run: &mut Run) -> [usize; 3] {
        let mut rdx = 0;
        // SAFETY: the vDSO's convention, with `run` as the seventh argument. It preserves only `rbx`,
        // `rbp` and `rsp`.
        unsafe {
            core::arch::asm!(
                "push r10",
                "push r10",
                "call r11",
                "add rsp, 16",
                inout("rdi") rdi, inout("rsi") rsi, inout("rdx") rdx,
                in("ecx") function as u32, in("r10") run, in("r11") self.vdso,
                out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("C"),
            );
        }
        [rdi, rsi, rdx]
    }
}
