//! What the manifest says of one function. It is built into the image, and so is measured.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

/// The SHA-256 of a public key, as `cleave keygen --caller` prints it.
pub type KeyHash = [u8; 32];

/// The most bytes in a request or a reply. With its header it fits NATS's usual limit.
pub const MAX_MESSAGE: usize = 1_000_000;

/// The most that `in_flight` can be.
pub const MAX_IN_FLIGHT: usize = 1024;

/// The most instances in an application.
pub const MAX_MEMBERS: usize = 4096;

/// Whether this can name an application, a node, a group, a function or a type of request. Such a
/// name is safe in a path, a URL and a NATS subject.
pub fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..64).contains(&name.len()) && name.bytes().all(is_allowed)
}

/// See the module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Charter {
    /// Only this key's holder can give the function keys.
    pub owner: KeyHash,
    /// The application's name.
    pub application: String,
    /// That of its attestation group.
    pub group: String,
    /// Its own.
    pub function: String,
    /// The functions that it may call.
    pub calls: Vec<String>,
    /// Those that may call it.
    pub callers: Vec<String>,
    /// What `cleave_setting` finds. No name or value has a zero byte.
    pub settings: Vec<(String, String)>,
    /// See below.
    pub limits: Limits,
    /// What clients can reach.
    pub http: Option<Exposure>,
}

/// How much work a function takes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// The most requests that it handles at once, and that each sender may have waiting. From 1.
    pub in_flight: usize,
    /// The most bytes in a request.
    pub message: usize,
    /// The most requests in a second.
    pub rate: u32,
    /// How long its own calls wait for a reply, in milliseconds.
    pub timeout: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            in_flight: 64,
            message: MAX_MESSAGE,
            rate: 1_000_000,
            timeout: 60_000,
        }
    }
}

/// A function's side to clients.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exposure {
    /// The types of request that they can make.
    pub types: Vec<String>,
    /// Their keys. If there are none, anyone may call.
    pub callers: Vec<KeyHash>,
}
