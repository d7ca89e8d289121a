//! Calls that go through the host's C library, or that the kernel does not have.

use core::ffi::{CStr, c_int, c_void};
use core::ptr::{null, null_mut, with_exposed_provenance, with_exposed_provenance_mut};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use cleave_boundary::calls::{Call, Numbers, Right, entry, table};
use cleave_boundary::patience::Patience;
use cleave_boundary::store::Settings;
use cleave_boundary::{c_buffer, c_buffer_mut};
use cleave_loader::linux::{self, __NR_getcwd, Errno, Outcome};

use super::{Server, configs, quoting, store, warnings, whole};
use crate::deadline::{self, Deadline, SECOND};
use crate::thread;

/// The enclave that handles each signal.
static HANDLED_BY: [AtomicUsize; 65] = [const { AtomicUsize::new(0) }; 65];

/// The enclave, counting from 1, that has called `exit` and so closed its own streams.
static EXITED: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn secure_getenv(name: *const libc::c_char) -> *const libc::c_char;
}

/// # Safety
/// Each pointer is null, or to a buffer of the size that the table gives it and a null byte.
pub unsafe fn perform(server: &Server, call: &'static Call, registers: Numbers) -> Outcome {
    let is = |other: &Call| core::ptr::eq(call, other);
    let [first, second, third, fourth, ..] = registers;
    let enclave = server.config.index;
    // SAFETY: the caller's promise, and the table's word on what each call touches.
    unsafe {
        let _errno = KeptErrno(*libc::__errno_location());
        if is(&table::WRITE) && first == 1 {
            // What the host has printed comes before what a library prints now.
            libc::fflush(stdout);
        }
        if is(&table::CLOCK_GETTIME) && second != 0 {
            // The C library reads the clock without entering the kernel.
            let time = with_exposed_provenance_mut(second);
            from_libc(libc::clock_gettime(int(first), time))
        } else if is(&table::NAP) {
            nap(server, registers);
            Ok(0)
        } else if is(&table::SPAWN) {
            spawn(enclave)
        } else if is(&table::SIGACTION) {
            set_action(enclave, registers)
        } else if is(&table::RAISE) {
            from_libc(libc::raise(int(second)))
        } else if is(&table::SETUID) {
            // The kernel would change only this thread.
            from_libc(libc::setuid(int(first).cast_unsigned()))
        } else if is(&table::SETGID) {
            from_libc(libc::setgid(int(first).cast_unsigned()))
        } else if is(&table::SETGROUPS) {
            from_libc(libc::setgroups(first, with_exposed_provenance(second)))
        } else if is(&table::EXIT) {
            EXITED.store(enclave + 1, Relaxed);
            libc::exit(int(first))
        } else if is(&table::REFUSED) && first != 0 {
            let path = c_buffer(with_exposed_provenance(first), second);
            warnings::explain_refusal(server.config, path, third == Right::Write as usize);
            Ok(0)
        } else if is(&table::ARGUMENT) && second != 0 {
            copy_text(whole::argument(first), second, third)
        } else if is(&table::VARIABLE) && first != 0 && third != 0 {
            copy_text(libc::getenv(with_exposed_provenance(first)), third, fourth)
        } else if is(&table::QUOTE_TARGET) && first != 0 {
            quoting::target(c_buffer_mut(with_exposed_provenance_mut(first), 512))
        } else if is(&table::QUOTE) && first != 0 && second != 0 {
            let report = c_buffer(with_exposed_provenance(first), 432);
            quoting::quote(
                report,
                c_buffer_mut(with_exposed_provenance_mut(second), third),
            )
        } else if is(&table::EXPLAIN) && first != 0 {
            let finding = c_buffer(with_exposed_provenance(first), second);
            warnings::explain(server.config, finding, third);
            Ok(0)
        } else if is(&table::DIAL_WITNESS) {
            store::dial_witness(server.config)
        } else if is(&table::TELL_WITNESS) && first != 0 {
            store::tell_witness(
                server.config,
                c_buffer(with_exposed_provenance(first), second),
            )
        } else if is(&table::HEAR_WITNESS) && first != 0 {
            store::hear_witness(
                server.config,
                c_buffer_mut(with_exposed_provenance_mut(first), second),
            )
        } else if is(&table::WHERE) {
            linux::call(__NR_getcwd, registers)
        } else {
            linux::call(*server.expect(call.numbers.first()), registers)
        }
    }
}

/// Has each enclave write out what its streams and its store hold, as `exit` does for the host's.
pub fn flush_streams() {
    for config in configs().filter(|it| it.index + 1 != EXITED.load(Relaxed)) {
        if config.system.can_call(table::WRITE.row) || config.store.kind != Settings::NONE {
            thread::run_entry(entry::FLUSH, config.index, 0);
        }
    }
}

struct KeptErrno(c_int);

impl Drop for KeptErrno {
    fn drop(&mut self) {
        // SAFETY: it is this thread's own.
        unsafe { *libc::__errno_location() = self.0 };
    }
}

fn int(register: usize) -> c_int {
    u32::try_from(register).unwrap_or(u32::MAX).cast_signed()
}

fn error(errno: c_int) -> Errno {
    Errno(errno.cast_unsigned() as usize)
}

pub fn from_libc(result: c_int) -> Outcome {
    // SAFETY: it is this thread's own.
    usize::try_from(result).map_err(|_| error(unsafe { *libc::__errno_location() }))
}

/// # Safety
/// `text` is null or a C string, and `to` has `room` bytes.
unsafe fn copy_text(text: *const libc::c_char, to: usize, room: usize) -> Outcome {
    if text.is_null() {
        return Err(error(libc::ENOENT));
    }
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(text).to_bytes();
        let to = c_buffer_mut(with_exposed_provenance_mut(to), room).get_mut(..text.len());
        to.ok_or(error(libc::EOVERFLOW))?.copy_from_slice(text);
        Ok(text.len())
    }
}

/// Returns at the deadline, or when the enclave says that the fiber has been woken.
fn nap(server: &Server, [clock, is_absolute, seconds, fraction, ..]: Numbers) {
    let clock = int(clock);
    let from = if is_absolute == 0 {
        deadline::now(clock)
    } else {
        0
    };
    let nanoseconds = from + seconds.cast_signed() as i128 * SECOND + fraction as i128;
    let limit = Deadline { clock, nanoseconds };
    (server.own_bell).wait(&Patience::new(), &limit, || {
        server.has_call() || limit.has_passed()
    });
}

fn spawn(enclave: usize) -> Outcome {
    extern "C" fn run(enclave: *mut c_void) -> *mut c_void {
        crate::guest::run_thread(enclave.addr());
        null_mut()
    }
    let (mut thread, enclave) = (0, core::ptr::without_provenance_mut(enclave));
    // SAFETY: the thread is new, and nothing else refers to it.
    unsafe {
        match libc::pthread_create(&raw mut thread, null(), run, enclave) {
            0 => from_libc(libc::pthread_detach(thread)),
            errno => Err(error(errno)),
        }
    }
}

fn set_action(enclave: usize, [signal, disposition, flags, mask, ..]: Numbers) -> Outcome {
    extern "C" fn deliver(signal: c_int) {
        let signal = signal.cast_unsigned() as usize;
        thread::run_entry(entry::SIGNAL, HANDLED_BY[signal].load(Relaxed), signal);
    }
    const PASSED_ON: c_int = libc::SA_RESTART | libc::SA_NODEFER | libc::SA_RESETHAND;
    let handled_by = HANDLED_BY.get(signal).ok_or(error(libc::EINVAL))?;
    handled_by.store(enclave, Relaxed);
    // SAFETY: all zeros is a `sigaction`, whose mask starts with the kernel's word.
    unsafe {
        let [mut new, mut old]: [libc::sigaction; 2] = core::mem::zeroed();
        new.sa_sigaction = match disposition {
            libc::SIG_DFL | libc::SIG_IGN => disposition,
            _ => (deliver as *const ()).addr(),
        };
        new.sa_flags = int(flags) & PASSED_ON;
        (&raw mut new.sa_mask).cast::<usize>().write(mask);
        from_libc(libc::sigaction(int(signal), &raw const new, &raw mut old))?;
        Ok(old.sa_sigaction.min(2))
    }
}

/// A variable that is set and not empty. A set-user-ID program does not obey its caller's.
pub fn variable(name: &CStr) -> Option<&'static CStr> {
    // SAFETY: the result is null or a C string.
    let value = unsafe {
        secure_getenv(name.as_ptr())
            .as_ref()
            .map(|it| CStr::from_ptr(it))
    };
    value.filter(|value| !value.is_empty())
}
