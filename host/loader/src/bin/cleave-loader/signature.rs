//! The RSA signature in a SIGSTRUCT.

use crypto_bigint::U8192;
use sgx_isa::Sigstruct;
use sha2::{Digest, Sha256};

/// As the processor does it: the cube of the signature, reduced with the two quotients that it is given.
pub fn is_signed(it: &Sigstruct) -> bool {
    const DIGEST_INFO: &[u8] =
        b"\x30\x31\x30\x0d\x06\x09\x60\x86\x48\x01\x65\x03\x04\x02\x01\x05\x00\x04\x20";
    let number = |little_endian: &[u8; 384]| {
        let mut wide = [0; U8192::BYTES];
        wide[..384].copy_from_slice(little_endian);
        U8192::from_le_slice(&wide)
    };
    let (head, body) = it.signature_data();
    let mut padded = [0xff; 384];
    (padded[0], padded[1], padded[384 - 52]) = (0, 1, 0);
    padded[384 - 51..384 - 32].copy_from_slice(DIGEST_INFO);
    padded[384 - 32..].copy_from_slice(
        &Sha256::new()
            .chain_update(head)
            .chain_update(body)
            .finalize(),
    );
    padded.reverse();
    let (signature, modulus) = (number(&it.signature), number(&it.modulus));
    let step = |factor: U8192, quotient| {
        let multiple = number(quotient).wrapping_mul(&modulus);
        factor.wrapping_mul(&signature).wrapping_sub(&multiple)
    };
    let square = step(signature, &it.q1);
    it.exponent == 3 && square < modulus && step(square, &it.q2) == number(&padded)
}
