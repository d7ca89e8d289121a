//! The driver's requests, with ECREATE, EADD, EEXTEND and EINIT behind them. It shares no code with
//! the tools that predict the measurement.

use cleave_boundary::PAGE;
use cleave_loader::linux::errno::{EACCES, EINVAL, EIO, ENODEV, ENOTTY, EPERM};
use cleave_loader::linux::*;
use cleave_loader::sgx::{ADD_PAGES, AddPages, CREATE, INIT, MEASURE, REMOVE_PAGES};
use cleave_loader::syscall;
use sgx_isa::{AttributesFlags, PageType, Secinfo, Secs, Sigstruct, Tcs};
use sha2::{Digest, Sha256};
use spin::mutex::SpinMutex;

use super::is_chosen;
use crate::signature::is_signed;

/// A page's entry in the map has its permissions, and these.
pub const IS_PRESENT: u8 = 1 << 3;
pub const IS_TCS: u8 = 1 << 4;
pub const IS_MAPPED: u8 = 1 << 5;

pub struct Enclave {
    pub secs: Secs,
    hash: Sha256,
    /// An entry for each page.
    pub pages: &'static mut [u8],
    /// Those that are mapped but not added, and so can be added later.
    pub growable: core::ops::Range<usize>,
}

/// A process has one.
pub static ENCLAVE: SpinMutex<Option<Enclave>> = SpinMutex::new(None);

fn ensure(holds: bool, errno: u32) -> Outcome<()> {
    holds.then_some(()).ok_or(Errno(errno as usize))
}

/// # Safety
/// There is one at that address.
pub unsafe fn at<T>(address: usize) -> &'static mut T {
    // SAFETY: the caller's promise.
    unsafe { &mut *core::ptr::with_exposed_provenance_mut(address) }
}

pub fn protect(start: usize, size: usize, access: u32) -> Outcome {
    // SAFETY: callers name the enclave's addresses, which Rust does not use.
    unsafe { syscall!(__NR_mprotect, start, size, access) }
}

/// # Safety
/// `argument` is what the request takes.
pub unsafe fn ioctl<T>(_: usize, request: u32, argument: &mut T) -> Outcome {
    let (argument, mut enclave) = (
        core::ptr::from_mut(argument).expose_provenance(),
        ENCLAVE.lock(),
    );
    // SAFETY: the caller's promise.
    unsafe {
        match (request, &mut *enclave) {
            (REMOVE_PAGES, _) => ensure(false, if is_chosen("sgx1") { ENODEV } else { EINVAL })?,
            (CREATE, None) => *enclave = Some(Enclave::create(at(*at(argument)))?),
            (ADD_PAGES, Some(enclave)) if !enclave.has_started() => enclave.add(at(argument))?,
            (INIT, Some(enclave)) if !enclave.has_started() => enclave.start(at(*at(argument)))?,
            (CREATE | ADD_PAGES | INIT, _) => ensure(false, EINVAL)?,
            _ => ensure(false, ENOTTY)?,
        }
    }
    Ok(0)
}

/// # Safety
/// The addresses are the enclave's.
pub unsafe fn map_pages(_: usize, start: usize, size: usize, access: u32) -> Outcome {
    let mut enclave = ENCLAVE.lock();
    let enclave = enclave.as_mut().ok_or(Errno(EINVAL as usize))?;
    ensure(
        enclave.holds(start) && enclave.holds(start + size - 1),
        EACCES,
    )?;
    if *enclave.entry(start) & IS_PRESENT == 0 {
        enclave.growable = start..start + size;
        return ensure(access == READ_WRITE, EACCES).map(|()| start);
    }
    for page in (start..start + size).step_by(PAGE) {
        let entry = enclave.entry(page);
        let most = if *entry & IS_TCS == 0 {
            u32::from(*entry & 0b111)
        } else {
            READ_WRITE
        };
        ensure(access & !most == 0, EACCES)?;
        *entry |= IS_MAPPED;
    }
    protect(start, size, access).map(|_| start)
}

impl Enclave {
    fn create(secs: &Secs) -> Outcome<Self> {
        let state = secs.attributes.xfrm;
        let is_legal = secs.size.is_power_of_two()
            && secs.size.ilog2() <= super::abilities(0)[3] >> 8
            && secs.baseaddr.is_multiple_of(secs.size)
            && secs.ssaframesize == 1
            && secs.attributes.flags & !AttributesFlags::DEBUG == AttributesFlags::MODE64BIT
            && secs.miscselect.bits() & !super::abilities(0)[1] == 0
            && [0b11, 0b111, 0b1110_0111].contains(&state)
            && state & !cleave_loader::features::enabled_state() == 0;
        ensure(is_legal, EIO)?;
        let count = usize::try_from(secs.size).unwrap_or_default() / PAGE;
        let mut enclave = Self {
            secs: secs.clone(),
            hash: Sha256::new(),
            // SAFETY: the pages are new, and stay.
            pages: unsafe {
                core::slice::from_raw_parts_mut(map(None, count, None)?.as_ptr(), count)
            },
            growable: 0..0,
        };
        enclave.record(&[
            b"ECREATE\0",
            &secs.ssaframesize.to_le_bytes(),
            &secs.size.to_le_bytes(),
        ]);
        Ok(enclave)
    }

    pub fn base(&self) -> usize {
        self.secs.baseaddr.try_into().unwrap_or_default()
    }

    pub fn holds(&self, address: usize) -> bool {
        address.wrapping_sub(self.base()) / PAGE < self.pages.len()
    }

    pub fn entry(&mut self, address: usize) -> &mut u8 {
        let base = self.base();
        &mut self.pages[(address - base) / PAGE]
    }

    pub fn has_started(&self) -> bool {
        self.secs.attributes.flags.contains(AttributesFlags::INIT)
    }

    fn record(&mut self, fields: &[&[u8]]) {
        let length: usize = fields.iter().map(|field| field.len()).sum();
        fields.iter().for_each(|field| self.hash.update(field));
        self.hash.update(&[0; 64][length..]);
    }

    /// # Safety
    /// The addresses in the request are as the driver needs.
    unsafe fn add(&mut self, request: &mut AddPages) -> Outcome<()> {
        // SAFETY: the caller's promise.
        let flags = unsafe { at::<Secinfo>(request.info) }.flags;
        let (access, is_tcs) = (
            flags.bits().to_le_bytes()[0],
            flags.page_type() == PageType::Tcs as u8,
        );
        let start = self.base() + request.offset;
        let is_legal = (request.source | request.offset | request.length).is_multiple_of(PAGE)
            && request.length > 0
            && self.holds(start + request.length - 1)
            && if is_tcs {
                access == 0
            } else {
                flags.page_type() == PageType::Reg as u8
            }
            && [0, 0b1, 0b11, 0b101].contains(&access);
        ensure(is_legal, EINVAL)?;
        // As if a signal had come, so that the loader must go on from `count`.
        request.count = request.length.min(100 * PAGE);
        protect(start, request.count, READ_WRITE)?;
        for done in (0..request.count).step_by(PAGE) {
            let entry = self.entry(start + done);
            ensure(*entry == 0, errno::EBUSY)?;
            *entry = access | IS_PRESENT | if is_tcs { IS_TCS } else { 0 };
            let offset = request.offset + done;
            self.record(&[
                b"EADD\0\0\0\0",
                &offset.to_le_bytes(),
                &flags.bits().to_le_bytes(),
            ]);
            // SAFETY: the caller's promise, and the page has just been made writable.
            let [source, page] =
                [request.source, start].map(|it| unsafe { at::<[u8; PAGE]>(it + done) });
            if request.flags & MEASURE == 0 {
                // What is not measured is the host's to choose.
                page.fill(0xa5);
                continue;
            }
            *page = *source;
            for (index, chunk) in page.chunks(256).enumerate() {
                self.record(&[b"EEXTEND\0", &(offset + 256 * index).to_le_bytes()]);
                self.hash.update(chunk);
            }
            // SAFETY: it is a page.
            let tcs = unsafe { at::<Tcs>(start + done) };
            ensure(
                !is_tcs || tcs.cssa == 0 && tcs.fslimit & tcs.gslimit & 0xfff == 0xfff,
                EIO,
            )?;
        }
        protect(start, request.count, PROT_NONE).map(drop)
    }

    fn start(&mut self, signature: &Sigstruct) -> Outcome<()> {
        let Secs {
            attributes,
            miscselect,
            ..
        } = self.secs;
        let measurement: [u8; 32] = self.hash.clone().finalize().into();
        let [flags_mask, state_mask] = signature.attributemask;
        let is_accepted = signature.header == sgx_isa::SIGSTRUCT_HEADER1
            && signature.header2 == sgx_isa::SIGSTRUCT_HEADER2
            && is_signed(signature)
            && signature.enclavehash == measurement
            && (signature.attributes.flags ^ attributes.flags).bits() & flags_mask == 0
            && (signature.attributes.xfrm ^ attributes.xfrm) & state_mask == 0
            && (signature.miscselect ^ miscselect).bits() & signature.miscmask == 0;
        ensure(is_accepted, EPERM)?;
        self.secs.mrenclave = measurement;
        self.secs.mrsigner = Sha256::digest(signature.modulus).into();
        (self.secs.isvprodid, self.secs.isvsvn) = (signature.isvprodid, signature.isvsvn);
        self.secs.attributes.flags |= AttributesFlags::INIT;
        Ok(())
    }
}
