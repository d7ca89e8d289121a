//! In a debug build, shows where an enclave was at its fault, and where its host thread waits.

use alloc::ffi::CString;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ffi::{CStr, c_int, c_void};
use core::fmt::Write;

use cleave_boundary::desk::{Desk, MAX_FRAMES};
use cleave_boundary::image::Bundle;
use cleave_loader::linux::*;
use cleave_loader::syscall;

use crate::fatal::{STANDARD_ERROR, raise_fatally, warn};
use crate::faults::Explanation;
use crate::program::bundle;

const SYMBOLIZER: &CStr = c"llvm-symbolizer-22";
const LONGEST_ANSWER: usize = 1 << 20;

/// A file, and the address in it that follows an instruction.
type Frame = (Vec<u8>, usize);

/// Ends the program if the lane's fiber has left word of a fault.
pub fn check(desk: &Desk) {
    let Some((enclave, reason)) = desk.fault() else {
        return;
    };
    let Some(descriptor) = Bundle::descriptors(bundle()).get(enclave) else {
        return;
    };
    block_signals(!0);
    let explanation = Explanation(&descriptor.config, reason);
    warn(format_args!("{explanation}"));
    let file = descriptor.debug_file(bundle()).unwrap_or_default();
    let inside = desk.frames().map(|frame| (file.to_bytes().into(), frame));
    let color = descriptor.config.color().escape_ascii();
    let text = format!(
        "  in enclave \"{color}\":\n{}  in the host:\n{}",
        describe(inside.collect()),
        describe(own_frames())
    );
    let _ = write_all(STANDARD_ERROR as usize, text.as_bytes());
    raise_fatally(explanation.signal())
}

fn own_frames() -> Vec<Frame> {
    unsafe extern "C" fn find(
        object: *mut libc::dl_phdr_info,
        _: usize,
        frame: *mut c_void,
    ) -> c_int {
        // SAFETY: the C library describes a loaded file, and passes on what it was given.
        unsafe {
            let (object, (file, address)) = (&*object, &mut *frame.cast::<Frame>());
            let offset = (*address as u64).wrapping_sub(object.dlpi_addr);
            let mut parts =
                core::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()).iter();
            if !parts.any(|it| {
                it.p_type == libc::PT_LOAD && offset.wrapping_sub(it.p_vaddr) < it.p_memsz
            }) {
                return 0;
            }
            *address = offset.try_into().unwrap_or_default();
            *file = match CStr::from_ptr(object.dlpi_name).to_bytes() {
                [] => format!("/proc/{}/exe", libc::getpid()).into(),
                name => name.into(),
            };
            1
        }
    }
    let mut addresses = [core::ptr::null_mut(); MAX_FRAMES];
    // SAFETY: there is room for that many.
    let count =
        unsafe { libc::backtrace(addresses.as_mut_ptr(), MAX_FRAMES.try_into().unwrap_or(0)) };
    let locate = |address: &*mut c_void| {
        let mut frame = (Vec::new(), address.addr());
        // SAFETY: `find` takes a frame.
        unsafe { libc::dl_iterate_phdr(Some(find), (&raw mut frame).cast()) };
        frame
    };
    addresses[..count.try_into().unwrap_or(0)]
        .iter()
        .map(locate)
        .collect()
}

/// A line for each frame that is of the program's source, or of a function that it called.
fn describe(frames: Vec<Frame>) -> String {
    let mut text = String::new();
    let Some(answer) = symbolize(&frames) else {
        for (file, address) in &frames {
            let _ = writeln!(text, "    {} {address:#x}", file.escape_ascii());
        }
        let _ = writeln!(text, "    (install {SYMBOLIZER:?} to see source lines)");
        return text;
    };
    // For each frame, and each call inlined in it, there is a function's name and then a place.
    let mut lines = answer.lines().filter(|line| !line.is_empty());
    let mut inner = "";
    while let (Some(function), Some(place)) = (lines.next(), lines.next()) {
        let is_runtimes =
            ["cleave_", "cleave.", "__cleave_", "core::"].map(|it| function.contains(it));
        // A slice is called NAME.COLOR, or once it is demangled, NAME (.COLOR).
        let function = function.split('.').next().unwrap_or_default();
        let function = function.trim_end_matches(" (");
        let _ = match place.ends_with(":0:0") {
            false => writeln!(text, "    {function} at {place}"),
            // An entry is wrapped in a function of the same name.
            true if ["??", inner].contains(&function) || is_runtimes.contains(&true) => Ok(()),
            true => writeln!(text, "    {function}"),
        };
        inner = function;
    }
    text
}

fn symbolize(frames: &[Frame]) -> Option<String> {
    let mut words = vec![CString::from(SYMBOLIZER), c"--no-debuginfod".into()];
    for (file, address) in frames {
        // It takes a path in either kind of quotes, and has no escapes.
        let quote: &[u8] = if file.contains(&b'"') { b"'" } else { b"\"" };
        let address = format!(" {:#x}", address.wrapping_sub(1));
        words.push(CString::new([quote, file, quote, address.as_bytes()].concat()).ok()?);
    }
    let mut arguments: Vec<_> = words.iter().map(|it| it.as_ptr().cast_mut()).collect();
    arguments.push(core::ptr::null_mut());
    let mut answer = vec![0; LONGEST_ANSWER];
    // SAFETY: the lists end with null, and the actions are initialised before they are used.
    let length = unsafe {
        let output = libc::memfd_create(c"cleave-backtrace".as_ptr(), 0);
        let (mut child, mut actions) = (0, core::mem::zeroed());
        libc::posix_spawn_file_actions_init(&raw mut actions);
        libc::posix_spawn_file_actions_adddup2(&raw mut actions, output, 1);
        let (list, no_environment) = (arguments.as_ptr(), &raw const arguments[words.len()]);
        let null = core::ptr::null();
        if libc::posix_spawnp(
            &raw mut child,
            SYMBOLIZER.as_ptr(),
            &raw const actions,
            null,
            list,
            no_environment,
        ) != 0
        {
            return None;
        }
        libc::waitpid(child, core::ptr::null_mut(), 0);
        syscall!(__NR_pread64, output, answer.as_mut_ptr(), answer.len()).ok()?
    };
    Some(String::from_utf8_lossy(&answer[..length]).into())
}
