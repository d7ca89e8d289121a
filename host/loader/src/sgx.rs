//! The SGX driver's interface, from the kernel's `asm/sgx.h`. A test holds it to that header.

const fn request(direction: u32, number: u32, size: u32) -> u32 {
    direction << 30 | size << 16 | 0xa4 << 8 | number
}

const WRITES: u32 = 1;
const READS_TOO: u32 = 3;

/// It takes the address of the address of a SECS.
pub const CREATE: u32 = request(WRITES, 0, 8);
/// It takes an [`AddPages`].
pub const ADD_PAGES: u32 = request(READS_TOO, 1, 48);
/// It takes the address of the address of a SIGSTRUCT.
pub const INIT: u32 = request(WRITES, 2, 8);
/// It came with support for SGX2, in Linux 6.0.
pub const REMOVE_PAGES: u32 = request(READS_TOO, 7, 24);

/// `SGX_PAGE_MEASURE`.
pub const MEASURE: usize = 1;

/// `struct sgx_enclave_add_pages`.
#[repr(C)]
#[allow(missing_docs, reason = "the header has them")]
pub struct AddPages {
    pub source: usize,
    pub offset: usize,
    pub length: usize,
    pub info: usize,
    pub flags: usize,
    pub count: usize,
}

/// `struct sgx_enclave_run`.
#[repr(C)]
#[derive(Default)]
#[allow(missing_docs, reason = "the header has them")]
pub struct Run {
    pub tcs: usize,
    pub function: u32,
    pub vector: u16,
    pub error_code: u16,
    pub address: usize,
    pub handler: usize,
    pub handler_data: usize,
    pub reserved: [usize; 27],
}
