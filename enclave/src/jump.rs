//! The enclave's side of `setjmp`: places in live frames to which the host may send a fiber back.

use core::arch::naked_asm;
use core::cell::Cell;

use cleave_boundary::platform::Stop;

use crate::executor::current;
use crate::stop;

/// It lies in the frame that it resumes, and starts zeroed.
#[repr(C, align(16))]
pub struct Point {
    /// `rbx`, `rbp`, `r12` to `r15`, and the return address.
    registers: [Cell<usize>; 7],
    stack: Cell<usize>,
    /// 0 until the point has joined the chain.
    site: Cell<u32>,
    frame: Cell<usize>,
    older: Cell<*const Point>,
}

const _: () = assert!(size_of::<Point>() <= 128);

/// A fiber's live points, newest first. All zeros is an empty chain.
pub struct Chain(Cell<*const Point>);

impl Chain {
    pub fn set_head(&self, head: *const Point) {
        self.0.set(head);
    }

    /// Makes the `cleave_enclave_jump_point` that recorded this site and frame return again.
    pub fn resume(&self, site: u32, frame: usize) -> ! {
        let is_named = |point: &&Point| point.site.get() == site && point.frame.get() == frame;
        let Some(target) = self.points().find(is_named) else {
            stop(Stop::BrokenProtocol)
        };
        // Addresses say which frames die, since the host may have had a say in `frame`.
        let survives = |point: &&Point| core::ptr::from_ref(*point).addr() >= target.stack.get();
        self.set_head(self.points().find(survives).unwrap_or(target));
        // SAFETY: the point's frame is live, and no frame below it has a destructor.
        unsafe { return_again(target) }
    }

    fn points(&self) -> impl Iterator<Item = &Point> {
        // SAFETY: generated code takes a frame's points off the chain before that frame ends.
        let live = |point: *const Point| unsafe { point.as_ref() };
        core::iter::successors(live(self.0.get()), move |point| live(point.older.get()))
    }
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_jump_point(point: &Point, site: u32, frame: usize) -> i32 {
    naked_asm!(
        "mov [rdi], rbx",
        "mov [rdi + 8], rbp",
        "mov [rdi + 16], r12",
        "mov [rdi + 24], r13",
        "mov [rdi + 32], r14",
        "mov [rdi + 40], r15",
        "mov rax, [rsp]",
        "mov [rdi + 48], rax",
        "lea rax, [rsp + 8]",
        "mov [rdi + 56], rax",
        "jmp {join_chain}",
        join_chain = sym join_chain,
    )
}

extern "C" fn join_chain(point: &Point, site: u32, frame: usize) -> i32 {
    point.frame.set(frame);
    if point.site.replace(site) == 0 {
        point.older.set(current().jump_points.0.replace(point));
    }
    0
}

#[unsafe(naked)]
unsafe extern "C" fn return_again(point: &Point) -> ! {
    naked_asm!(
        "mov rbx, [rdi]",
        "mov rbp, [rdi + 8]",
        "mov r12, [rdi + 16]",
        "mov r13, [rdi + 24]",
        "mov r14, [rdi + 32]",
        "mov r15, [rdi + 40]",
        "mov rsp, [rdi + 56]",
        "mov eax, 1",
        "mov rcx, [rdi + 48]",
        "jmp rcx",
    )
}

#[unsafe(no_mangle)]
extern "C" fn cleave_enclave_jump_points() -> *const Point {
    current().jump_points.0.get()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_enclave_keep_jump_points(head: *const Point) {
    current().jump_points.set_head(head);
}
