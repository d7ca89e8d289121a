//! What a cloud function exchanges with its node and its trusted root, in postcard's encoding.
#![no_std]

extern crate alloc;

pub mod charter;
pub mod grant;
pub mod line;
pub mod node;
pub mod packet;

use alloc::vec::Vec;

use serde::{Deserialize, Serialize};

/// The bytes of a value.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every type here has a known size")
}

/// The reverse, unless they are malformed.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
