//! MRENCLAVE: the hash that SGX keeps while ECREATE, EADD and EEXTEND build an enclave.
//!
//! Every page of the image is added and extended, in order of address. Heap and stacks are added
//! zeroed at run time and are not hashed; their sizes are, as part of the image's `Config`.

use cleave_boundary::PAGE;
use cleave_boundary::channel::MAX_LANES;
use cleave_boundary::image::{Descriptor, Segment};
use sha2::{Digest, Sha256};

const EXTENDED_AT_ONCE: usize = 256;
const SSA_FRAME_PAGES: u32 = 1;
const REGULAR_PAGE: usize = 2 << 8;

pub fn measure(descriptor: &Descriptor, image: &[u8]) -> [u8; 32] {
    let mut hash = Sha256::new();
    let size = descriptor.config.stack(MAX_LANES).start.next_power_of_two();
    hash.update(step(&[
        b"ECREATE\0",
        &SSA_FRAME_PAGES.to_le_bytes(),
        &size.to_le_bytes(),
    ]));
    for segment in &descriptor.segments {
        let memory = segment.memory;
        for address in (memory.start / PAGE * PAGE..memory.start + memory.size).step_by(PAGE) {
            let flags = REGULAR_PAGE | segment.permissions;
            hash.update(step(&[
                b"EADD\0\0\0\0",
                &address.to_le_bytes(),
                &flags.to_le_bytes(),
            ]));
            let contents = page(segment, address, image);
            for (index, chunk) in contents.chunks(EXTENDED_AT_ONCE).enumerate() {
                let offset = address + index * EXTENDED_AT_ONCE;
                hash.update(step(&[b"EEXTEND\0", &offset.to_le_bytes()]));
                hash.update(chunk);
            }
        }
    }
    hash.finalize().into()
}

/// The 64 bytes that one instruction adds to the hash.
fn step(fields: &[&[u8]]) -> [u8; 64] {
    let mut block = [0; 64];
    for (slot, &byte) in block.iter_mut().zip(fields.iter().copied().flatten()) {
        *slot = byte;
    }
    block
}

/// The page at `address` as it is loaded: zero wherever the segment has no contents.
fn page(segment: &Segment, address: usize, image: &[u8]) -> [u8; PAGE] {
    let contents = &image[segment.file.start..][..segment.file.size];
    let rest = contents
        .get(address.saturating_sub(segment.memory.start)..)
        .unwrap_or_default();
    let mut page = [0; PAGE];
    for (slot, &byte) in page[segment.memory.start.saturating_sub(address)..]
        .iter_mut()
        .zip(rest)
    {
        *slot = byte;
    }
    page
}
