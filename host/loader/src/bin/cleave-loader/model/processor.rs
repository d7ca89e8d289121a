//! ENCLU and asynchronous exits, as signal handlers that rewrite the interrupted registers.

use core::arch::{asm, naked_asm};

use cleave_boundary::PAGE;
use cleave_loader::linux::*;
use cleave_loader::{plain_syscall, syscall};
use cleave_sgx::gate::{Handover, HandoverParcel};
use sgx_isa::{Enclu, Keyrequest, Miscselect, Secinfo, Targetinfo, Tcs};

use super::building::{ENCLAVE, Enclave, IS_MAPPED, IS_PRESENT, IS_TCS, at, protect};
use super::{is_chosen, keys, require};

const ENCLU: [u8; 3] = [0x0f, 0x01, 0xd7];
const SIGNALS: [u32; 6] = [SIGILL, SIGSEGV, SIGBUS, SIGFPE, SIGTRAP, SIGALRM];

/// A thread's handlers run in this many aligned bytes, which start with its [`Core`].
const AREA: usize = 1 << 18;

/// XSAVE's area up to AVX-512, and places in it.
const STATE_BYTES: usize = 2688;
const MXCSR: usize = 24;
const XMM: core::ops::Range<usize> = 160..416;
const FOR_THE_KERNEL: core::ops::Range<usize> = 464..512;
const IN_USE: usize = 512;

const DIRECTION_FLAG: usize = 1 << 10;
const ZERO_FLAG: usize = 1 << 6;
const PAGE_FAULT: usize = 14;
const PROTECTION_FAULT: usize = 13;

/// The kernel's `struct ucontext`, as far as its `struct sigcontext`.
#[repr(C)]
struct Context {
    _before: [usize; 5],
    r8_to_r15: [usize; 8],
    rdi: usize,
    rsi: usize,
    rbp: usize,
    rbx: usize,
    rdx: usize,
    rax: usize,
    rcx: usize,
    rsp: usize,
    rip: usize,
    flags: usize,
    _segments: usize,
    error_code: usize,
    vector: usize,
    _mask: usize,
    address: usize,
    state: &'static mut [u8; STATE_BYTES],
}

/// An SSA frame.
#[repr(C)]
struct Frame {
    state: [u8; PAGE - 200],
    address: usize,
    error_code: usize,
    /// `rax`, `rcx`, `rdx`, `rbx`, `rsp`, `rbp`, `rsi`, `rdi`, `r8` to `r15`, the flags and `rip`.
    registers: [usize; 18],
    hosts_stack: [usize; 2],
    exit_info: usize,
    segments: [usize; 2],
}

/// What one processor keeps while it is in an enclave. All zeros is outside.
struct Core {
    tcs: usize,
    exit_pointer: usize,
    hosts_segments: [usize; 2],
    timer: u32,
    entries: usize,
}

/// What `__vdso_sgx_enter_enclave` does when it is given no handler.
#[unsafe(naked)]
pub unsafe extern "C" fn vdso() {
    naked_asm!(
        "push rbp",
        "mov rbp, rsp",
        "push rbx",
        "mov eax, ecx",
        "mov rbx, [rbp + 16]",
        "mov rbx, [rbx]",
        "lea rcx, [rip + 2f]",
        "2:",
        "enclu",
        // An exception arrives two bytes after an exit.
        "jmp 3f",
        "mov rbx, [rbp + 16]",
        "mov [rbx + 12], di",
        "mov [rbx + 14], si",
        "mov [rbx + 16], rdx",
        "3:",
        "mov rbx, [rbp + 16]",
        "mov [rbx + 8], eax",
        "xor eax, eax",
        "pop rbx",
        "leave",
        "ret",
    )
}

pub fn prepare_thread() -> Outcome<()> {
    #[unsafe(naked)]
    extern "C" fn return_from_handler() {
        naked_asm!("mov eax, {}", "syscall", const __NR_rt_sigreturn)
    }
    let area = map(None, 2 * AREA, None)?
        .addr()
        .get()
        .next_multiple_of(AREA);
    let flags = SA_SIGINFO | SA_ONSTACK | SA_RESTORER;
    let [handler, restorer] =
        [trap as *const (), return_from_handler as *const ()].map(|it| it.addr());
    let (action, stack) = (
        [handler, flags as usize, restorer, !0],
        [area + PAGE, 0, AREA - PAGE],
    );
    let mut event = [0_u32; 16];
    (event[2], event[3]) = (SIGALRM, SIGEV_THREAD_ID);
    event[4] = plain_syscall!(__NR_gettid)?.try_into().unwrap_or_default();
    // SAFETY: these are the kernel's structures, and the area is new.
    unsafe {
        syscall!(__NR_sigaltstack, &raw const stack)?;
        for signal in SIGNALS {
            syscall!(__NR_rt_sigaction, signal, &raw const action, 0, 8)?;
        }
        syscall!(
            __NR_timer_create,
            CLOCK_MONOTONIC,
            &raw const event,
            &raw mut at::<Core>(area).timer
        )?;
    }
    block_signals(block_signals(!0) & !signal_bit(SIGALRM));
    Ok(())
}

fn swap_segments(new: [usize; 2]) -> [usize; 2] {
    let (fs, gs);
    // SAFETY: the loader has no thread-local storage.
    unsafe {
        asm!("rdfsbase {}", "rdgsbase {}", out(reg) fs, out(reg) gs);
        asm!("wrfsbase {}", "wrgsbase {}", in(reg) new[0], in(reg) new[1]);
    }
    [fs, gs]
}

extern "C" fn trap(signal: u32, _: usize, context: &mut Context) {
    // SAFETY: the context is on the handler's stack, and an undefined instruction can be read.
    let (core, is_enclu) = unsafe {
        let core = at::<Core>(core::ptr::from_mut(context).addr() / AREA * AREA);
        (
            core,
            signal == SIGILL
                && *at::<[u8; 2]>(context.rip) == ENCLU[..2]
                && *at::<u8>(context.rip + 2) == ENCLU[2],
        )
    };
    if signal == SIGALRM && core.tcs == 0 {
        return;
    }
    let mut enclave = loop {
        match ENCLAVE.try_lock() {
            Some(enclave) => break enclave,
            None => drop(plain_syscall!(__NR_sched_yield)),
        }
    };
    let enclave = enclave.as_mut().expect("it has been built");
    // Only a fault can take an enclave's instruction pointer outside it.
    require(signal == SIGSEGV || enclave.holds(context.rip) == (core.tcs != 0));
    let leaf = u32::try_from(context.rax)
        .ok()
        .and_then(|it| Enclu::try_from(it).ok());
    // SAFETY: each leaf checks the addresses that it uses, as far as it could harm the model.
    unsafe {
        match (core.tcs, leaf.filter(|_| is_enclu)) {
            (0, Some(leaf @ (Enclu::EEnter | Enclu::EResume))) => {
                core.enter(enclave, context, leaf)
            }
            (0, _) => require(false),
            (_, Some(Enclu::EExit)) => core.exit(context),
            (_, Some(leaf)) => serve(enclave, context, leaf),
            (_, None) => core.interrupt(enclave, context, signal != SIGALRM),
        }
    }
}

/// # Safety
/// The TCS is the enclave's.
unsafe fn frame(enclave: &Enclave, tcs: &Tcs) -> &'static mut Frame {
    let offset = usize::try_from(tcs.ossa).unwrap_or_default() + tcs.cssa as usize * PAGE;
    // SAFETY: the caller's promise.
    unsafe { at(enclave.base() + offset) }
}

impl Context {
    fn registers(&mut self) -> impl Iterator<Item = &mut usize> {
        let low = [&mut self.rax, &mut self.rcx, &mut self.rdx, &mut self.rbx];
        let high = [&mut self.rsp, &mut self.rbp, &mut self.rsi, &mut self.rdi];
        (low.into_iter().chain(high).chain(&mut self.r8_to_r15))
            .chain([&mut self.flags, &mut self.rip])
    }

    /// As much of XSAVE's area as this processor has.
    fn state_bytes(&self) -> usize {
        let size = self.state[FOR_THE_KERNEL][16..20]
            .try_into()
            .unwrap_or_default();
        STATE_BYTES.min(u32::from_le_bytes(size) as usize)
    }

    fn has_clean_state(&self) -> bool {
        self.state[XMM].iter().all(|&byte| byte == 0) && self.state[IN_USE] & 0b1110_0100 == 0
    }
}

impl Core {
    unsafe fn enter(&mut self, enclave: &mut Enclave, context: &mut Context, leaf: Enclu) {
        let wanted = IS_PRESENT | IS_TCS | IS_MAPPED;
        require(
            enclave.has_started()
                && enclave.holds(context.rbx)
                && *enclave.entry(context.rbx) == wanted,
        );
        let base = enclave.base();
        let offset = |it: u64| base + usize::try_from(it).unwrap_or_default();
        // SAFETY: it is a TCS.
        let tcs = unsafe { at::<Tcs>(context.rbx) };
        require(core::mem::replace(&mut tcs._reserved1, 1) == 0);
        (self.tcs, self.exit_pointer) = (context.rbx, context.rcx);
        if leaf == Enclu::EResume {
            require(tcs.cssa > 0);
            tcs.cssa -= 1;
        }
        require(tcs.cssa < tcs.nssa);
        // SAFETY: likewise.
        let frame = unsafe { frame(enclave, tcs) };
        frame.hosts_stack = [context.rsp, context.rbp];
        if leaf == Enclu::EResume {
            context
                .registers()
                .zip(frame.registers)
                .for_each(|(to, from)| *to = from);
            let size = context.state_bytes();
            context.state[..size].copy_from_slice(&frame.state[..size]);
            self.hosts_segments = swap_segments(frame.segments);
        } else {
            if self.entries == 0 && is_chosen("channel-inside") {
                // SAFETY: the first entry brings the handover, and an enclave's middle is its own.
                unsafe { move_channel(context.rdi, base + enclave.pages.len() / 2 * PAGE) };
            }
            (context.rax, context.rcx) = (tcs.cssa as usize, context.rip + ENCLU.len());
            context.rip = offset(tcs.oentry);
            // What a hostile host would leave: copies run backwards, and arithmetic traps and rounds down.
            context.flags |= DIRECTION_FLAG;
            context.state[MXCSR..][..2].copy_from_slice(&0x2000_u16.to_le_bytes());
            context.state[XMM].fill(0x5a);
            context.state[IN_USE] |= 0b10;
            self.hosts_segments = swap_segments([tcs.ofsbasgx, tcs.ogsbasgx].map(offset));
        }
        self.entries += 1;
        if is_chosen("interrupts") {
            let time = [0, 0, 0, 5000 + cycles() % (1 << 16)];
            // SAFETY: that is a `struct itimerspec`.
            let _ = unsafe { syscall!(__NR_timer_settime, self.timer, 0, &raw const time) };
        }
    }

    /// A real EEXIT lets any register out. This one holds the enclave to its promise.
    unsafe fn exit(&mut self, context: &mut Context) {
        require(context.rcx == 0 && context.r8_to_r15 == [0; 8] && context.has_clean_state());
        (context.rip, context.rcx) = (context.rbx, self.exit_pointer);
        // SAFETY: it is inside.
        unsafe { self.leave() };
    }

    unsafe fn leave(&mut self) -> [usize; 2] {
        // SAFETY: it is the TCS that was entered.
        unsafe { at::<Tcs>(core::mem::take(&mut self.tcs)) }._reserved1 = 0;
        swap_segments(self.hosts_segments)
    }

    unsafe fn interrupt(&mut self, enclave: &Enclave, context: &mut Context, is_exception: bool) {
        let (vector, error_code, address, own_tcs) = (
            context.vector,
            context.error_code,
            context.address,
            self.tcs,
        );
        // SAFETY: it is the TCS that was entered.
        let (tcs, frame) = unsafe { (at::<Tcs>(own_tcs), frame(enclave, at(own_tcs))) };
        (frame.registers.iter_mut().zip(context.registers()))
            .for_each(|(to, from)| *to = core::mem::take(from));
        let size = context.state_bytes();
        frame.state[..size].copy_from_slice(&context.state[..size]);
        context.state[IN_USE] = 0;
        context.state[MXCSR..][..2].copy_from_slice(&0x1f80_u16.to_le_bytes());
        let is_about_memory = [PAGE_FAULT, PROTECTION_FAULT].contains(&vector);
        let has_details = enclave.secs.miscselect.contains(Miscselect::EXINFO);
        frame.exit_info = 0;
        if is_exception && (has_details || !is_about_memory) {
            frame.exit_info = 1 << 31 | 3 << 8 | vector;
            if is_about_memory {
                (frame.address, frame.error_code) = (address, error_code);
            }
        }
        tcs.cssa += 1;
        // SAFETY: it is inside.
        frame.segments = unsafe { self.leave() };

        [context.rsp, context.rbp] = frame.hosts_stack;
        (context.rax, context.rbx) = (Enclu::EResume as usize, own_tcs);
        (context.rcx, context.rip, context.flags) = (self.exit_pointer, self.exit_pointer, 0x202);
        if is_exception || is_chosen("false-exception") {
            // The kernel's fix-up. It is told only the page.
            context.rip += ENCLU.len() + 2;
            (context.rdi, context.rsi, context.rdx) = (vector, error_code, address / PAGE * PAGE);
        }
    }
}

unsafe fn move_channel(parcel: usize, channel: usize) {
    let mut handover: Handover = bytemuck::Zeroable::zeroed();
    // SAFETY: the caller has one there.
    let parcel = unsafe { at::<HandoverParcel>(parcel) };
    parcel.take(bytemuck::bytes_of_mut(&mut handover));
    parcel.leave(bytemuck::bytes_of(&Handover {
        channel,
        ..handover
    }));
}

/// The leaves that stay inside.
unsafe fn serve(enclave: &mut Enclave, context: &mut Context, leaf: Enclu) {
    let operand = |address: usize, alignment| {
        require(enclave.holds(address) && address.is_multiple_of(alignment));
        address
    };
    // SAFETY: the operands are the enclave's own, and aligned. The enclave has touched them.
    let status = unsafe {
        match leaf {
            Enclu::EReport => {
                let (target, data) = (
                    at::<Targetinfo>(operand(context.rbx, 512)),
                    at(operand(context.rcx, 128)),
                );
                let report = keys::report(&enclave.secs, target, data);
                at::<[u8; 432]>(operand(context.rdx, 512)).copy_from_slice(report.as_ref());
                context.rax
            }
            Enclu::EGetkey => keys::key(&enclave.secs, at::<Keyrequest>(operand(context.rbx, 512)))
                .map(|key| *at(operand(context.rcx, 16)) = key)
                .map_or_else(|error| error as usize, |()| 0),
            Enclu::EAccept => {
                let (info, page) = (
                    at::<Secinfo>(operand(context.rbx, 64)),
                    operand(context.rcx, PAGE),
                );
                require(
                    !is_chosen("sgx1")
                        && enclave.growable.contains(&page)
                        && info.flags.bits() == 0x20b,
                );
                // A hostile kernel would have put a new page there, and the enclave would take it.
                require(
                    core::mem::replace(enclave.entry(page), IS_PRESENT | IS_MAPPED | 0b11) == 0,
                );
                protect(page, PAGE, READ_WRITE).map_or(1, |_| 0)
            }
            _ => return require(false),
        }
    };
    context.flags = context.flags & !ZERO_FLAG | if status == 0 { 0 } else { ZERO_FLAG };
    (context.rax, context.rip) = (status, context.rip + ENCLU.len());
}
