//! MRENCLAVE: the SHA-256 of what ECREATE, EADD and EEXTEND record. That stream is also SGXS.
//!
//! Linked enclaves must know each other's measurements, though none can hold a hash of itself. So the
//! last pages of each are the same *table of peers*, with the state that each one's hash had before
//! those pages. Any of them can finish any other's hash from there.

use core::convert::Infallible;

use bytemuck::{Pod, Zeroable};
use cleave_boundary::PAGE;
use cleave_boundary::image::Descriptor;
use sgx_isa::{MEAS_EADD, MEAS_ECREATE, MEAS_EEXTEND};
use sha2::block_api::compress256;

use crate::pages::{self, Form, Run};

/// All records are whole blocks of SHA-256.
pub type Block = [u8; 64];

/// An enclave's identity.
pub type Measurement = [u8; 32];

const EXTENDED_AT_ONCE: usize = 256;

/// SHA-256's first state, from FIPS 180-4.
const FIRST_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// An enclave that has been measured up to its table of peers. It is also an entry in that table.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Unfinished {
    state: [u32; 8],
    blocks: usize,
    table_start: usize,
}

// SAFETY: it is `repr(C)`, and consists of integers.
unsafe impl Zeroable for Unfinished {}
// SAFETY: they fill whole words, so it has no padding.
unsafe impl Pod for Unfinished {}

impl Unfinished {
    /// Measures an image.
    pub fn of(descriptor: &Descriptor, bundle: &[u8], form: Form) -> Self {
        let mut this = Self {
            state: FIRST_STATE,
            blocks: 0,
            table_start: form.table(&descriptor.config).start,
        };
        record_image(descriptor, bundle, form, |blocks| this.hash(blocks));
        this
    }

    /// The measurement of the enclave with this table, which is empty if it has no links.
    pub fn finish(mut self, table: &[u8]) -> Measurement {
        record_table(self.table_start, table, |blocks| self.hash(blocks));
        let mut padding = [0; 64];
        padding[0] = 0x80;
        padding[56..].copy_from_slice(&(self.blocks * 512).to_be_bytes());
        self.hash(&[padding]);
        bytemuck::cast(self.state.map(u32::to_be))
    }

    fn hash(&mut self, blocks: &[Block]) {
        compress256(&mut self.state, blocks);
        self.blocks += blocks.len();
    }
}

/// Shows `record` the stream up to the table of peers.
pub fn record_image(
    descriptor: &Descriptor,
    bundle: &[u8],
    form: Form,
    mut record: impl FnMut(&[Block]),
) {
    let (mut create, frame_pages) = (step(MEAS_ECREATE, 0, 0), 1_u32);
    create[8..12].copy_from_slice(&frame_pages.to_le_bytes());
    create[12..20].copy_from_slice(&form.size(&descriptor.config).to_le_bytes());
    record(&[create]);
    let Ok(()) = pages::walk(descriptor, bundle, form, |run| {
        record_run(&run, &mut record)
    });
}

/// The rest of it.
pub fn record_table(start: usize, table: &[u8], mut record: impl FnMut(&[Block])) {
    let Ok(()) = pages::walk_table(start, table, |run| record_run(&run, &mut record));
}

fn record_run(run: &Run<'_>, mut record: impl FnMut(&[Block])) -> Result<(), Infallible> {
    for address in (run.span.start..run.span.start + run.span.size).step_by(PAGE) {
        record(&[step(MEAS_EADD, address, run.flags.bits())]);
        let chunks = run
            .contents
            .into_iter()
            .flat_map(|it| it.chunks(EXTENDED_AT_ONCE));
        for (index, chunk) in chunks.enumerate() {
            record(&[step(MEAS_EEXTEND, address + index * EXTENDED_AT_ONCE, 0)]);
            record(chunk.as_chunks().0);
        }
    }
    Ok(())
}

fn step(instruction: u64, offset: usize, flags: u64) -> Block {
    bytemuck::cast([instruction, offset as u64, flags, 0, 0, 0, 0, 0])
}
