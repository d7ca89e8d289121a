//! A TLS 1.3 server for an enclave, on rustls. Its certificate carries the enclave's evidence in the
//! interoperable RA-TLS format, and it knows its callers by their keys.
#![no_std]

extern crate alloc;

mod callers;
pub mod certificate;
mod provider;
mod session;

pub use self::certificate::KeyHash;
pub use self::session::{Failure, Identity, STORED, Session, TOO_LONG, Wire};
