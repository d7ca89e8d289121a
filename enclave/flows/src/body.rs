//! The bytes of a request or a reply.

use alloc::vec::Vec;
use core::ops::Deref;

/// They start at a multiple of 16 in their allocation, and a zero follows them. So they can stay in
/// the packet that brought them, and C can read them in place.
#[derive(Clone, Debug, Default)]
pub struct Body {
    bytes: Vec<u8>,
    start: usize,
}

#[repr(align(16))]
struct Aligned([u8; 1]);

static EMPTY: Aligned = Aligned([0]);

impl Body {
    /// What follows `start`.
    pub(crate) fn within(mut bytes: Vec<u8>, start: usize) -> Self {
        bytes.push(0);
        Self { bytes, start }
    }

    /// Adds bytes at the end.
    pub fn extend(&mut self, more: &[u8]) {
        self.bytes.pop();
        self.bytes.reserve(more.len() + 1);
        self.bytes.extend_from_slice(more);
        self.bytes.push(0);
    }

    /// With the zero.
    pub fn terminated(&self) -> &[u8] {
        if self.bytes.is_empty() {
            &EMPTY.0
        } else {
            &self.bytes[self.start..]
        }
    }
}

impl From<&[u8]> for Body {
    fn from(bytes: &[u8]) -> Self {
        let mut body = Self::default();
        body.extend(bytes);
        body
    }
}

impl Deref for Body {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        let all = self.terminated();
        &all[..all.len() - 1]
    }
}
