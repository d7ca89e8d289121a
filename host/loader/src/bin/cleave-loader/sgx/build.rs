//! Has the driver build an enclave from an image.

use cleave_boundary::PAGE;
use cleave_boundary::image::{Descriptor, Span};
use cleave_loader::control::{During, Failure, Step};
use cleave_loader::linux::*;
use cleave_loader::sgx::{ADD_PAGES, AddPages, CREATE, INIT, MEASURE, REMOVE_PAGES};
use cleave_loader::syscall;
use cleave_sgx::gate::{ALL_STATE, AVX_STATE, AVX512_STATE, BASIC_STATE};
use cleave_sgx::pages::{self, Form, Run};
use sgx_isa::{Attributes, PageType, Secinfo, Secs, Sigstruct};

use super::driver;

/// The most pages that are added in one call.
const BATCH: usize = 256;

struct Builder {
    device: usize,
    base: usize,
    /// The driver reads pages from aligned memory.
    staging: &'static mut [[u8; PAGE]],
}

/// Returns the enclave's address.
pub fn build(descriptor: &Descriptor, bundle: &[u8]) -> Result<usize, Failure> {
    let device = driver::open_device().during(Step::SgxDevice)?;
    let form = choose_form(device, descriptor).ok_or(Failure(Step::SgxSize, Errno(0)))?;
    let (config, signed) = (&descriptor.config, descriptor.forms[form as usize]);
    let signature = Sigstruct::try_copy_from(signed.signature.of(bundle));
    let signature = signature.ok_or(Failure(Step::SgxSignature, Errno(errno::EINVAL as usize)))?;
    let size = form.size(config);
    let staging = map(None, BATCH * PAGE, None).during(Step::Load)?;
    let mut builder = Builder {
        device,
        base: reserve(size).during(Step::Load)?,
        // SAFETY: the pages have just been mapped, and stay.
        staging: unsafe { core::slice::from_raw_parts_mut(staging.cast().as_ptr(), BATCH) },
    };

    let secs = Secs {
        size: size as u64,
        baseaddr: builder.base as u64,
        ssaframesize: 1,
        miscselect: signature.miscselect,
        attributes: Attributes {
            flags: signature.attributes.flags,
            xfrm: usable_state(),
        },
        ..Secs::default()
    };
    // SAFETY: each request takes the address of its structure, and the ranges are the enclave's.
    unsafe {
        driver::ioctl(device, CREATE, &mut &secs).during(Step::SgxBuild)?;
        pages::walk(descriptor, bundle, form, |run| builder.add(&run)).during(Step::SgxBuild)?;
        let table = form.table(config).start;
        pages::walk_table(table, signed.table.of(bundle), |run| builder.add(&run))
            .during(Step::SgxBuild)?;
        driver::ioctl(device, INIT, &mut &signature).during(Step::SgxSignature)?;
        if form == Form::Growing {
            let (start, size) = (builder.base + config.heap.start, table - config.heap.start);
            driver::map_pages(device, start, size, READ_WRITE).during(Step::SgxBuild)?;
        }
    }
    // The mappings keep the enclave.
    close(device);
    Ok(builder.base)
}

fn choose_form(device: usize, descriptor: &Descriptor) -> Option<Form> {
    // Before the enclave is built, a kernel that can add pages later refuses this as invalid. Others
    // do not know it, or say that the processor cannot.
    // SAFETY: it takes three words.
    let probe = unsafe { driver::ioctl(device, REMOVE_PAGES, &mut [0_usize; 3]) };
    let can_grow = probe == Err(Errno(errno::EINVAL as usize));
    let largest_power = u32::from(driver::abilities(0)[3].to_le_bytes()[1]);
    Form::all(&descriptor.config).find(|&form| {
        (can_grow || form == Form::Committed)
            && form.size(&descriptor.config).ilog2() <= largest_power
    })
}

/// The vector state that the system has enabled, and that SGX can save.
fn usable_state() -> u64 {
    let state = cleave_loader::features::enabled_state() & u64::from(driver::abilities(1)[2]);
    match state & ALL_STATE {
        ALL_STATE => ALL_STATE,
        state if state & AVX_STATE != 0 => ALL_STATE & !AVX512_STATE,
        _ => BASIC_STATE,
    }
}

/// Addresses that nothing else will get. An enclave's start is a multiple of its size.
fn reserve(size: usize) -> Outcome {
    // SAFETY: it replaces nothing.
    let start = unsafe { syscall!(__NR_mmap, 0, 2 * size, PROT_NONE, PRIVATE_ZEROS, -1) }?;
    Ok(start.next_multiple_of(size))
}

impl Builder {
    fn add(&mut self, run: &Run<'_>) -> Outcome<()> {
        let Span { start, size } = run.span;
        if let Some(contents) = run.contents {
            self.staging[..BATCH.min(size / PAGE)].fill(*contents);
        }
        let info = Secinfo {
            flags: run.flags,
            ..Secinfo::default()
        };
        let mut added = 0;
        while added < size {
            let mut request = AddPages {
                source: self.staging.as_ptr().expose_provenance(),
                offset: start + added,
                length: (size - added).min(BATCH * PAGE),
                info: (&raw const info).expose_provenance(),
                flags: run.contents.map_or(0, |_| MEASURE),
                count: 0,
            };
            // SAFETY: the addresses in it are as the request needs. A signal may cut it short.
            unsafe { driver::ioctl(self.device, ADD_PAGES, &mut request) }?;
            added += request.count;
        }
        // The processor reads and writes a TCS, though the enclave cannot.
        let access = match run.flags.page_type() == PageType::Tcs as u8 {
            true => READ_WRITE,
            false => (run.flags.bits() & 0b111).try_into().unwrap_or_default(),
        };
        // SAFETY: they are the enclave's.
        unsafe { driver::map_pages(self.device, self.base + start, size, access) }.map(drop)
    }
}
