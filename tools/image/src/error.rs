use std::path::PathBuf;

use cleave_boundary::channel::{MAX_ENCLAVES, MAX_PARTIES};

/// Why an image was not built.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum Error {
    #[error("a {name} of {bytes} bytes is out of range; give from 128 KiB to {most_gib} GiB")]
    Limit {
        name: &'static str,
        bytes: u64,
        most_gib: usize,
    },

    #[error("the color \"{color}\" is longer than 63 bytes; shorten it")]
    LongColor { color: String },

    #[error("the program has more than {MAX_ENCLAVES} enclaves; use fewer colors")]
    TooManyEnclaves,

    #[error("more than {} enclaves are written by hand; use fewer", MAX_PARTIES - 1)]
    TooManyParties,

    #[error("{name} must be a whole number from 1 to {most}")]
    Count { name: &'static str, most: usize },

    #[error("its enclaves are damaged, or from another version of Cleave; build it again")]
    Damaged,

    #[error("the key {0}; `cleave keygen` makes one that SGX accepts")]
    Key(&'static str),

    #[error("{0}")]
    Calls(String),

    #[error(
        "enclave \"{color}\" has a `{instruction}` instruction in {function}, which an enclave \
         cannot run; keep that code on the host"
    )]
    Instruction {
        color: String,
        instruction: &'static str,
        function: String,
    },

    #[error(
        "enclave \"{color}\" has bytes in {function} that are not instructions, so its code cannot \
         be checked; move the data out of the code section"
    )]
    Undecodable { color: String, function: String },

    #[error(
        "{function} in enclave \"{color}\" is not hardened against LVI; compile its source with \
         `cleave cc`, or link without --lvi"
    )]
    NotHardened { color: String, function: String },

    #[error(
        "enclave \"{color}\" needs code from GCC's prebuilt C++ library, which is not hardened \
         against LVI:\n  {names}\nhelp: do without these, or link without --lvi"
    )]
    Prebuilt { color: String, names: String },

    #[error(
        "enclave \"{color}\" uses {stream}, which only the host and a whole program set up; write \
         to a std::ostringstream, or use <cstdio>"
    )]
    Stream { color: String, stream: &'static str },

    #[error("C++ in an enclave needs GCC's {0}, which clang-22 cannot find; install g++")]
    NoArchive(&'static str),

    #[error("enclave \"{color}\" has {what}, which an image cannot have; {remedy}")]
    Unsupported {
        color: String,
        what: &'static str,
        remedy: &'static str,
    },

    #[error("cannot link enclave \"{color}\":\n{log}")]
    Link { color: String, log: String },

    #[error("cannot run {linker}: {source}; install the package lld-22")]
    Linker {
        linker: &'static str,
        source: std::io::Error,
    },

    #[error("cannot use {}: {source}", path.display())]
    File {
        path: PathBuf,
        source: std::io::Error,
    },

    #[error("the linked image is malformed ({0}); rebuild Cleave with `make`")]
    Malformed(String),
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl From<object::write::Error> for Error {
    fn from(error: object::write::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::File {
            path: path.into(),
            source,
        }
    }
}
