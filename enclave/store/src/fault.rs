//! What the user is told when sealed data cannot be used. None of it is secret.

use core::fmt;

use cleave_boundary::witness::hexadecimal;
use linux_raw_sys::errno::{EACCES, EBUSY, EIO, ENOKEY};

/// Where two values are given, the data's comes before this enclave's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Fault {
    Damaged,
    RolledBack {
        found: u64,
        witnessed: u64,
    },
    Missing,
    Unknown,
    Forked,
    Exported,
    Busy,
    NotSealed,
    BrokenBlob,
    Format(u32),
    Signer([u8; 32], [u8; 32]),
    Product(u16, u16),
    Build([u8; 32], [u8; 32]),
    Version(u64, u16),
    Debug,
    OtherMachine,
    OtherSettings,
    ApplicationKey(u32),
    NoPlatformKey,
    NoWitness,
    /// With an `errno`.
    Witness(u32),
    /// Likewise.
    File(u32),
    /// Likewise.
    Evidence(u32),
}

impl Fault {
    /// What the call fails with. It is never one that a program would take for a file's absence.
    pub fn errno(&self) -> u32 {
        use Fault::*;
        match self {
            Busy => EBUSY,
            ApplicationKey(_) => ENOKEY,
            Signer(..) | Product(..) | Build(..) | Version(..) | Debug | OtherMachine
            | OtherSettings | NoPlatformKey | NoWitness | Exported => EACCES,
            _ => EIO,
        }
    }

    /// The `errno` whose words belong after the message, or 0.
    pub fn cause(&self) -> u32 {
        match *self {
            Self::Witness(errno) | Self::File(errno) | Self::Evidence(errno) => errno,
            _ => 0,
        }
    }
}

impl core::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hex = hexadecimal;
        out.write_str(match *self {
            Self::Damaged => "it is damaged, or has been tampered with; restore its latest copy",
            Self::RolledBack { found, witnessed } => return write!(out,
                "it has been rolled back or damaged: it is at commit {found}, but its witness has seen \
                 another, number {witnessed}; restore its latest copy"),
            Self::Missing => "it is gone, but its witness knows it; restore its latest copy",
            Self::Unknown => "its witness has no share of its key: the store was destroyed or replaced, or is another machine's; recover it, or remove it",
            Self::Forked => "its witness has seen a commit by another copy of it; run only one",
            Self::Exported => "it has been exported, and opens only where it is imported",
            Self::Busy => "another process has it open; run one at a time, or give each program its own store in cleave.toml",
            Self::NotSealed => "it is not something that Cleave has sealed",
            Self::BrokenBlob => "it has been changed, or was sealed with another label, key or machine",
            Self::Format(format) => return write!(out,
                "it has format {format}, which this build does not know; build with a later Cleave"),
            Self::Signer(its, own) => return write!(out,
                "it was sealed by signer {}, but this build's signer is {}; sign with the first",
                hex(its), hex(own)),
            Self::Product(its, own) => return write!(out,
                "it was sealed by product {its}, but this is product {own}; set `product` in cleave.toml"),
            Self::Build(its, own) => return write!(out,
                "it was sealed by build {}, and this is build {}; one of them has binding = \"build\"",
                hex(its), hex(own)),
            Self::Version(its, own) => return write!(out,
                "it was sealed at security version {its}, but this build has {own}; run a later build"),
            Self::Debug => "debug builds and others have different keys, and the other kind sealed it",
            Self::OtherMachine => "it was sealed on another machine or back end, or under another platform key",
            Self::OtherSettings => "it was made with another `file` or `witness` in cleave.toml; put that back",
            Self::ApplicationKey(id) => return write!(out,
                "it was sealed under application key {id}, which is not among those given"),
            Self::NoPlatformKey => "there is no platform key; set HOME or XDG_DATA_HOME to a folder that can hold one",
            Self::NoWitness => "under SGX a store needs `witness` in cleave.toml, or else `insecure_allow_rollback = true`",
            Self::Witness(_) => "its witness cannot be used",
            Self::File(_) => "its file cannot be used",
            Self::Evidence(_) => "the evidence that its owner needs to recover it cannot be made",
        })
    }
}
