//! Turns a fork of the monitor into an enclave.

use core::convert::Infallible;
use core::ffi::CStr;

use cleave_boundary::PAGE;
use cleave_boundary::channel::Layout;
use cleave_boundary::image::{Config, Descriptor, Segment, Span};
use cleave_boundary::platform::{Entry, Platform};
use cleave_loader::control::{CHANNEL_FILE, Control, During, Failure, READY_PIPE, Step};
use cleave_loader::linux::*;
use cleave_loader::seccomp::{Allow, allow_only};
use cleave_loader::{plain_syscall, syscall};

use crate::{NOT_STARTED, services};

/// All that an enclave's process may ask of the kernel. It has no file descriptors, cannot make
/// memory executable, and cannot name another process.
const ALLOWED: &[Allow<'_>] = &[
    // Sleeping on its bell.
    Allow(__NR_futex, &[(1, FUTEX_WAIT)]),
    // The kernel resumes a doze with this, if the process was stopped or frozen in it.
    Allow(__NR_restart_syscall, &[]),
    // Waking the host or a linked enclave.
    Allow(__NR_futex, &[(1, FUTEX_WAKE_OP), (5, 0)]),
    // Finding that it shares a core with its caller, and moving itself (process 0) to another.
    Allow(__NR_getcpu, &[]),
    Allow(__NR_sched_getaffinity, &[(0, 0)]),
    Allow(__NR_sched_setaffinity, &[(0, 0)]),
    // Letting the host or another enclave run while this one waits for it.
    Allow(__NR_sched_yield, &[]),
    // `cleave_random`, and the stack protector's canary.
    Allow(__NR_getrandom, &[]),
    // A stack for a new fiber: private zeros that are not executable and replace nothing.
    Allow(
        __NR_mmap,
        &[(2, READ_WRITE), (3, PRIVATE_ZEROS | MAP_FIXED_NOREPLACE)],
    ),
    // Stopping, with the reason as the status.
    Allow(__NR_exit_group, &[]),
];

/// Images go at a random address in this range. The kernel puts nothing there or for terabytes
/// above, so stacks can be mapped as they are needed, and the gaps between them stay unmapped.
const BASES: Span = Span {
    start: 1 << 40,
    size: 1 << 42,
};

const HUGE_PAGE: usize = 2 << 20;

/// An enclave that is in memory and has not run.
pub struct Loaded {
    entry: Entry,
    platform: Platform,
}

pub fn load(
    monitor: usize,
    descriptor: &Descriptor,
    bundle: &[u8],
    layout: Layout,
) -> Result<Loaded, Failure> {
    // SAFETY: it takes no pointer.
    unsafe { syscall!(__NR_prctl, prctl::PR_SET_PDEATHSIG, SIGKILL) }.during(Step::LockDown)?;
    if plain_syscall!(__NR_getppid) != Ok(monitor) {
        exit(NOT_STARTED);
    }
    name_process(&descriptor.config);
    let channel = map(None, layout.size(), Some(CHANNEL_FILE)).during(Step::Share)?;
    let entry = map_image(descriptor, bundle).during(Step::Load)?;
    Ok(Loaded {
        entry,
        platform: services::platform(channel, layout),
    })
}

impl Loaded {
    /// Gives up all that the enclave does not need, and runs it.
    pub fn enter(self, control: &Control) -> Result<Infallible, Failure> {
        let faults = [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP];
        block_signals(
            faults
                .into_iter()
                .fold(!0, |mask, signal| mask & !signal_bit(signal)),
        );
        plain_syscall!(__NR_close_range, 0, READY_PIPE).during(Step::LockDown)?;
        // SAFETY: this function does not return from here on, so nothing uses the page again.
        let unmapped = unsafe { syscall!(__NR_munmap, &raw const *control, PAGE) };
        if unmapped.is_err() || allow_only(ALLOWED).is_err() {
            exit(NOT_STARTED);
        }
        // SAFETY: the image is loaded as `Entry` requires, and this frame lasts for good.
        unsafe { (self.entry)(&*core::ptr::from_ref(&self.platform)) }
    }
}

fn name_process(config: &Config) {
    let mut name = *b"cleave:\0\0\0\0\0\0\0\0\0";
    name[7..15].copy_from_slice(&config.color[..8]);
    set_name(CStr::from_bytes_until_nul(&name).unwrap_or_default());
}

fn map_image(descriptor: &Descriptor, bundle: &[u8]) -> Outcome<Entry> {
    let mut random = [0; 8];
    services::fill_random(&mut random)?;
    let base = (BASES.start + usize::from_le_bytes(random) % BASES.size) / PAGE * PAGE;
    for segment in descriptor
        .segments
        .iter()
        .filter(|segment| segment.memory.size > 0)
    {
        map_segment(base, segment, bundle)?;
    }
    map_heap(
        base + descriptor.config.heap.start,
        descriptor.config.heap.size,
    )?;
    // SAFETY: the loader has no thread-local storage, and the builder has found this entry point.
    unsafe {
        syscall!(__NR_arch_prctl, ARCH_SET_FS, base + descriptor.thread_block)?;
        Ok(core::mem::transmute::<usize, Entry>(
            base + descriptor.entry,
        ))
    }
}

/// The builder has checked that no two segments share a page.
fn map_segment(base: usize, segment: &Segment, bundle: &[u8]) -> Outcome {
    let contents = &bundle[segment.file.start..][..segment.file.size];
    let skipped = segment.memory.start % PAGE;
    let size = skipped + segment.memory.size.max(contents.len());
    let pages = map(Some(base + segment.memory.start - skipped), size, None)?.as_ptr();
    // SAFETY: the pages have just been mapped, with room for the contents.
    unsafe {
        pages
            .add(skipped)
            .copy_from_nonoverlapping(contents.as_ptr(), contents.len());
        syscall!(__NR_mprotect, pages, size, segment.permissions)
    }
}

/// A heap that has outgrown its first pages is filled far faster in huge ones.
fn map_heap(start: usize, size: usize) -> Outcome<()> {
    map(Some(start), size, None)?;
    let huge = (start + HUGE_PAGE).next_multiple_of(HUGE_PAGE);
    if let Some(rest) = (start + size).checked_sub(huge) {
        // SAFETY: this advice changes no contents. A kernel without huge pages refuses it.
        let _ = unsafe { syscall!(__NR_madvise, huge, rest, MADV_HUGEPAGE) };
    }
    Ok(())
}
