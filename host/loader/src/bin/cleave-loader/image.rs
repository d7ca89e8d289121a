//! Puts an image in memory.

use core::ffi::CStr;

use cleave_boundary::PAGE;
use cleave_boundary::image::{
    DEBUG_BASE, Descriptor, EXECUTOR_STACK, EXECUTOR_STATE, Segment, Span,
};
use cleave_loader::control::LOADER_FILE;
use cleave_loader::linux::*;
use cleave_loader::syscall;

use crate::bundle::HeldBundle;
use crate::services;

/// Images go at a random address in this range. The kernel puts nothing there or for terabytes
/// above, so stacks can be mapped as they are needed, and the gaps between them stay unmapped.
const BASES: Span = Span {
    start: 1 << 40,
    size: 1 << 42,
};

const HUGE_PAGE: usize = 2 << 20;

/// Returns its address.
pub fn load(descriptor: &Descriptor, bundle: &HeldBundle) -> Outcome {
    let config = &descriptor.config;
    let mut random = [0; 8];
    services::fill_random(&mut random)?;
    let base = match config.is_debug {
        0 => (BASES.start + usize::from_le_bytes(random) % BASES.size) / PAGE * PAGE,
        _ => DEBUG_BASE,
    };
    let file = descriptor
        .debug_file(bundle.bytes())
        .filter(|_| config.is_debug != 0);
    for segment in descriptor.segments.iter().filter(|it| it.memory.size > 0) {
        map_segment(base, segment, bundle, file)?;
    }
    for executor in 0..config.executors {
        let stack = base + config.executor_state(executor) - EXECUTOR_STACK;
        map(Some(stack), EXECUTOR_STACK + EXECUTOR_STATE, None)?;
    }
    map_heap(base + config.heap.start, config.heap.size)?;
    Ok(base)
}

/// The builder has checked that no two segments share a page.
fn map_segment(
    base: usize,
    segment: &Segment,
    bundle: &HeldBundle,
    file: Option<&CStr>,
) -> Outcome {
    let contents = segment.file.of(bundle.bytes());
    let skipped = segment.memory.start % PAGE;
    let (first_page, size) = (
        segment.memory.start - skipped,
        skipped + segment.memory.size.max(contents.len()),
    );
    let is_code = segment.permissions & PROT_EXEC as usize != 0;
    if let Some(file) = file.filter(|_| is_code && skipped == 0)
        && map_for_profilers(file, base + first_page, first_page, contents)
    {
        return Ok(0);
    }
    let pages = map(Some(base + first_page), size, None)?.as_ptr();
    // Whole pages stay in the sealed file. What it has beside the contents is not measured.
    let head = (skipped.next_multiple_of(PAGE) - skipped).min(contents.len());
    let offset = bundle.offset.map(|it| it + segment.file.start + head);
    let offset = offset.filter(|it| it % PAGE == 0);
    let tail = offset.map_or(head, |_| head + (contents.len() - head) / PAGE * PAGE);
    // SAFETY: the pages have just been mapped, with room for the contents.
    unsafe {
        let start = pages.add(skipped);
        match offset {
            Some(offset) if tail > head => {
                let (address, flags) = (start.add(head), MAP_PRIVATE | MAP_FIXED);
                syscall!(
                    __NR_mmap,
                    address,
                    tail - head,
                    PROT_READ,
                    flags,
                    LOADER_FILE,
                    offset
                )?;
            }
            _ => prefer_huge_pages(pages.addr(), contents.len() / PAGE * PAGE),
        }
        start.copy_from_nonoverlapping(contents.as_ptr(), head);
        let rest = &contents[tail..];
        start
            .add(tail)
            .copy_from_nonoverlapping(rest.as_ptr(), rest.len());
        syscall!(__NR_mprotect, pages, size, segment.permissions)
    }
}

/// `perf` finds symbols in the file that code is mapped from. Returns whether that has this code.
fn map_for_profilers(path: &CStr, address: usize, offset: usize, code: &[u8]) -> bool {
    let Ok(file) = open(path, O_RDONLY) else {
        return false;
    };
    let (access, flags) = (PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED_NOREPLACE);
    // SAFETY: the mapping replaces nothing, and is read only if the file reaches its end.
    let is_same = unsafe {
        syscall!(__NR_lseek, file, 0, SEEK_END).is_ok_and(|size| size >= offset + code.len())
            && mapping(syscall!(
                __NR_mmap,
                address,
                code.len(),
                access,
                flags,
                file,
                offset
            ))
            .is_ok_and(|pages| {
                core::slice::from_raw_parts(pages.as_ptr(), code.len()) == code
                    || syscall!(__NR_munmap, address, code.len()).is_err()
            })
    };
    close(file);
    is_same
}

/// A heap that has outgrown its first pages is filled far faster in huge ones.
fn map_heap(start: usize, size: usize) -> Outcome<()> {
    map(Some(start), size, None)?;
    let huge = (start + HUGE_PAGE).next_multiple_of(HUGE_PAGE);
    if let Some(rest) = (start + size).checked_sub(huge) {
        prefer_huge_pages(huge, rest);
    }
    Ok(())
}

/// An interpreter's image is megabytes long, and most of the time to copy it would go on faults.
pub fn prefer_huge_pages(start: usize, size: usize) {
    if size >= HUGE_PAGE {
        // SAFETY: this advice changes no contents. A kernel without huge pages refuses it.
        let _ = unsafe { syscall!(__NR_madvise, start, size, MADV_HUGEPAGE) };
    }
}
