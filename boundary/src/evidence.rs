//! What an enclave shows a remote party on the `process` back end, in place of a quote.

use bytemuck::{Pod, Zeroable};

/// The second half of the data in evidence that a program has asked for itself. So no such evidence
/// can pass for that of a certificate, or of a link.
pub const PROGRAMS_OWN: &[u8; 32] = b"Cleave: a program's data, form 1";

/// Two Ed25519 signatures, each of all that comes before it. The platform's is made once, as it starts
/// an enclave, so the platform's key is never in an enclave's process.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Statement {
    /// [`Self::MAGIC`].
    pub magic: [u8; 32],
    /// The public key of the platform.
    pub platform: [u8; 32],
    /// The enclave's identity, laid out as SGX's report body. Its data starts with a public key that is
    /// this run's alone.
    pub identity: [u8; 384],
    /// By the platform's key.
    pub platform_signature: [u8; 64],
    /// What the enclave vouches for.
    pub data: [u8; 64],
    /// By this run's key.
    pub signature: [u8; 64],
}

// SAFETY: it consists of bytes.
unsafe impl Zeroable for Statement {}
// SAFETY: likewise.
unsafe impl Pod for Statement {}

impl Statement {
    /// No quote starts like this.
    pub const MAGIC: [u8; 32] = *b"Cleave process evidence, form 1\n";

    /// What `platform_signature` is of.
    pub fn signed_by_platform(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..core::mem::offset_of!(Self, platform_signature)]
    }

    /// What `signature` is of.
    pub fn signed_by_enclave(&self) -> &[u8] {
        &bytemuck::bytes_of(self)[..core::mem::offset_of!(Self, signature)]
    }
}
