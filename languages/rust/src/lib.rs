//! Marks secrets. `cargo cleave` refuses a program that could leak one, and moves the code that
//! needs one into an enclave. Under plain `cargo` the program means the same, with no enclaves.
//!
//! ```
//! use cleave::{Secret, classify, declassify};
//!
//! cleave::color!(Vault);
//! static PIN: Secret<u32, Vault> = Secret::new(1234);
//!
//! let guess = std::env::args().count() as u32;
//! assert!(!declassify(*PIN == classify(guess)));
//! ```

pub mod attest;
pub mod function;
pub mod message;
pub mod seal;

mod color;
mod crossing;
mod error;
mod markers;
mod plain;
mod runtime;
mod secret;

pub use color::Color;
#[doc(hidden)]
pub use color::checked_name;
pub use crossing::{Classify, Declassify, classify, declassify};
pub use error::Error;
pub use markers::{fill_random, random};
pub use plain::Plain;
pub use secret::Secret;

/// Whether `cargo cleave` built this program, so that its secrets are in enclaves.
pub const IS_PARTITIONED: bool = cfg!(cleave);
