//! The C++ library of an image: GCC's own archives, which match the headers that the program was
//! compiled with, behind those of `sysroot/cxx/`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use object::{Object, ObjectSymbol};

use crate::elf::File;
use crate::{Error, Kind, Spec};

const COMPILER: &str = "clang-22";

const UNWINDER: &str = "libgcc_eh.a";
const GCC_ARCHIVES: [&str; 3] = ["libstdc++.a", UNWINDER, "libgcc.a"];

/// How the names begin that only these archives define.
const PREFIXES: [&str; 8] = [
    "_Z",
    "_Unwind_",
    "__cxa_",
    "__dynamic_cast",
    "__gcc_personality",
    "__gxx_personality",
    "__libc_single_threaded",
    "__once_proxy",
];

const OPTIONS: [&str; 4] = [
    // It loads sysroot/cxx/all/threads.cpp.
    "--undefined=__libc_single_threaded",
    // See sysroot/cxx/all/locale.cpp.
    "--wrap=__newlocale",
    "--wrap=__duplocale",
    "--wrap=__freelocale",
];

/// The second loads sysroot/cxx/all/image.cpp, which also overrides musl's `dl_iterate_phdr`.
const TO_UNWIND: [&str; 2] = ["--eh-frame-hdr", "--undefined=_dl_find_object"];

/// The checker takes these to stop the enclave, so that growing a container is not a way out.
const NEVER_THROWN: [&str; 5] = [
    "_ZSt17__throw_bad_allocv",
    "_ZSt19__throw_logic_errorPKc",
    "_ZSt20__throw_length_errorPKc",
    "_ZSt28__throw_bad_array_new_lengthv",
    "__cxa_throw_bad_array_new_length",
];

/// Where nothing can catch an exception, a throw is the end, and none of this is needed.
const UNWINDING: [&str; 11] = [
    "_Unwind_RaiseException",
    "_Unwind_Resume",
    "_ZSt9terminatev",
    "__cxa_begin_catch",
    "__cxa_call_terminate",
    "__cxa_call_unexpected",
    "__cxa_end_catch",
    "__cxa_rethrow",
    "__cxa_throw",
    "__gcc_personality_v0",
    "__gxx_personality_v0",
];

const STANDARD_STREAMS: [&str; 8] = [
    "_ZSt3cin",
    "_ZSt4cout",
    "_ZSt4cerr",
    "_ZSt4clog",
    "_ZSt4wcin",
    "_ZSt5wcout",
    "_ZSt5wcerr",
    "_ZSt5wclog",
];

/// What the link of an image takes for C++. For any other, nothing.
#[derive(Default)]
pub struct Library {
    pub options: Vec<OsString>,
    /// The first that defines a symbol supplies it.
    pub archives: Vec<PathBuf>,
}

/// What `image` needs, if it has been linked without the C++ library and lacks some of it.
pub fn library_for(
    image: &[u8],
    spec: &Spec<'_>,
    lib_dir: &Path,
) -> Result<Option<Library>, Error> {
    let lacking = lacking(image)?;
    if lacking.is_empty() || matches!(spec.kind, Kind::Guest { .. }) {
        return Ok(None);
    }
    let mut library = Library {
        options: OPTIONS.map(OsString::from).into(),
        archives: vec![lib_dir.join("libcleave_cxx.a")],
    };
    let is_sliced = matches!(spec.kind, Kind::Sliced);
    let can_catch = !is_sliced || lacking.contains("__cxa_begin_catch");
    if can_catch {
        library.options.extend(TO_UNWIND.map(OsString::from));
    }
    if is_sliced {
        if let Some(stream) = STANDARD_STREAMS.iter().find(|it| lacking.contains(**it)) {
            return Err(Error::Stream {
                color: spec.color.to_owned(),
                stream,
            });
        }
        library
            .archives
            .push(lib_dir.join("libcleave_cxx_sliced.a"));
        let stop = |name| OsString::from(format!("--defsym={name}=abort"));
        library
            .options
            .extend(stopping(&lacking, can_catch).map(stop));
        if File::parse(image)?.symbol_by_name("__map_file").is_none() {
            let no_files = "--defsym=__map_file=__cleave_cxx_no_file";
            library.options.push(no_files.into());
        }
    }
    if !spec.is_hardened {
        for name in GCC_ARCHIVES
            .into_iter()
            .filter(|&it| can_catch || it != UNWINDER)
        {
            library.archives.push(find(name, spec)?);
        }
    }
    Ok(Some(library))
}

/// A hardened image is linked without GCC's archives, so it must need nothing of them.
pub fn refuse_prebuilt_code(image: &[u8], spec: &Spec<'_>) -> Result<(), Error> {
    let lacking = lacking(image)?;
    if lacking.is_empty() {
        return Ok(());
    }
    Err(Error::Prebuilt {
        color: spec.color.to_owned(),
        names: Vec::from_iter(lacking).join("\n  "),
    })
}

/// Whether it is a constructor or destructor that the library works without. The former only mark
/// some zeros as initialised, and the latter frees a table that stays empty.
pub fn need_not_run(name: &str) -> bool {
    name.starts_with("_GLOBAL__sub_I_") && name.ends_with("locale_inst.cc")
        || name == "btree_destroy"
}

fn lacking(image: &[u8]) -> Result<BTreeSet<&str>, Error> {
    let file = File::parse(image)?;
    let undefined = (file.symbols()).filter(|it| it.is_undefined() && !it.is_weak());
    let names = undefined.filter_map(|symbol| symbol.name().ok());
    Ok(names
        .filter(|name| PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .collect())
}

/// The functions that stop a sliced enclave, in place of throwing.
fn stopping<'a>(lacking: &BTreeSet<&'a str>, can_catch: bool) -> impl Iterator<Item = &'a str> {
    let mut names = BTreeSet::from(NEVER_THROWN);
    if !can_catch {
        let is_thrower = |name: &&&str| {
            let rest = name.strip_prefix("_ZSt").unwrap_or_default();
            (rest.trim_start_matches(|c: char| c.is_ascii_digit())).starts_with("__throw_")
        };
        names.extend(lacking.iter().filter(is_thrower).chain(&UNWINDING));
    }
    names.into_iter()
}

fn find(archive: &'static str, spec: &Spec<'_>) -> Result<PathBuf, Error> {
    let mut compiler = Command::new(COMPILER);
    compiler.args(spec.choice_of_gcc);
    let answer = compiler.arg(format!("-print-file-name={archive}")).output();
    let answer = answer.map_err(Error::file(COMPILER))?;
    // It repeats the name of what it cannot find.
    let path = PathBuf::from(String::from_utf8_lossy(&answer.stdout).trim_end());
    Some(path)
        .filter(|path| path.is_absolute())
        .ok_or(Error::NoArchive(archive))
}
