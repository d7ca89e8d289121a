//! What the kernel gives a new process: its arguments, and the functions of the vDSO.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use cleave_boundary::PAGE;
use cleave_loader::linux::AT_SYSINFO_EHDR;
use elf::ElfBytes;
use elf::endian::LittleEndian;
use elf::file::{FileHeader, parse_ident};

/// The stack as the kernel made it: a count, the arguments, the environment, and the auxiliary vector.
pub static FIRST_STACK: AtomicPtr<usize> = AtomicPtr::new(core::ptr::null_mut());

/// One from the command line.
pub fn argument(position: usize) -> Option<&'static [u8]> {
    let stack = FIRST_STACK.load(Relaxed);
    // SAFETY: that many C strings follow the count.
    unsafe {
        (position < stack.read()).then(|| {
            CStr::from_ptr(stack.add(1 + position).cast::<*const c_char>().read()).to_bytes()
        })
    }
}

pub fn find(name: &str) -> Option<usize> {
    const IDENT: usize = elf::abi::EI_NIDENT;
    // SAFETY: the kernel ends each list with zero, and maps the vDSO's whole file.
    let (start, file) = unsafe {
        let stack = FIRST_STACK.load(Relaxed);
        let mut words = (stack.read() + 2..).map(|index| stack.add(index).read());
        words.find(|&variable| variable == 0);
        let pairs = core::iter::from_fn(|| words.next().zip(words.next()));
        let mut pairs = pairs.take_while(|&(kind, _)| kind != 0);
        let (_, start) = pairs.find(|&(kind, _)| kind == AT_SYSINFO_EHDR as usize)?;
        let first =
            |size| core::slice::from_raw_parts(core::ptr::with_exposed_provenance(start), size);
        let ident = parse_ident::<LittleEndian>(first(IDENT)).ok()?;
        let header = FileHeader::parse_tail(ident, &first(PAGE)[IDENT..]).ok()?;
        let sections = usize::from(header.e_shnum) * usize::from(header.e_shentsize);
        (
            start,
            first(usize::try_from(header.e_shoff).ok()? + sections),
        )
    };
    let file = ElfBytes::<LittleEndian>::minimal_parse(file).ok()?;
    let (symbols, names) = file.dynamic_symbol_table().ok()??;
    let is_it = |symbol: &elf::symbol::Symbol| {
        names
            .get(symbol.st_name as usize)
            .is_ok_and(|it| it == name)
    };
    Some(start + usize::try_from(symbols.iter().find(is_it)?.st_value).ok()?)
}
