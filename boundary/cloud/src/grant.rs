//! How the trusted root gives a member its keys. `cleave_flows::admission` seals and opens these.

use alloc::string::String;
use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

use crate::packet::Member;

/// A member's request for keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// An X25519 key, which is new in each run.
    pub key: [u8; 32],
    /// It vouches for that key.
    pub evidence: Vec<u8>,
}

/// What a member gets once its whole group has been attested.
#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    /// Its number.
    pub member: Member,
    /// Its place among its function's instances.
    pub instance: u32,
    /// All that it may call or be called by.
    pub peers: Vec<Peer>,
    /// The signed statement about its group, if clients can reach it.
    pub statement: String,
}

/// Another function.
#[derive(Clone, Serialize, Deserialize)]
pub struct Peer {
    /// Its name.
    pub function: String,
    /// The number of its first instance, which the others follow.
    pub first: Member,
    /// Its limit on work in flight.
    pub in_flight: usize,
    /// For each instance, the key that only it and this member have.
    pub keys: Vec<[u8; 32]>,
}
