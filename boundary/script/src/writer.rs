//! Writes tokens into a buffer that grows.

use alloc::alloc::{Layout, alloc, dealloc};
use core::convert::Infallible;
use core::ffi::c_uint;
use core::ptr::null_mut;

use cleave_boundary::{c_buffer, c_buffer_mut};
use minicbor::Encoder;
use minicbor::data::Tag;
use minicbor::encode::{Error, Write};

use crate::LONGEST_MESSAGE;

const LEAST_ROOM: usize = 256;
const KEPT_ROOM: usize = 64 << 10;

/// `enum cleave_write_failure`.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub enum Failure {
    /// All was written.
    None,
    /// It would be longer than [`LONGEST_MESSAGE`].
    TooLong,
    /// The allocator has refused.
    NoMemory,
}

/// `struct cleave_writer`. It leaves no copy behind when it grows.
#[repr(C)]
pub struct Writer {
    start: *mut u8,
    size: usize,
    capacity: usize,
    /// The first since it was cleared.
    pub failure: Failure,
}

impl Writer {
    /// It has no room yet.
    pub const EMPTY: Self = Self {
        start: null_mut(),
        size: 0,
        capacity: 0,
        failure: Failure::None,
    };

    /// What has been written.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the block is this writer's.
        unsafe { c_buffer(self.start, self.size) }
    }

    /// Adds bytes as they are.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) {
        if self.reserve(bytes.len()) {
            // SAFETY: there is room, in a block that `bytes` cannot borrow.
            unsafe {
                let end = self.start.add(self.size);
                end.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            }
            self.size += bytes.len();
        }
    }

    /// Adds that many zeros, for the caller to fill.
    pub fn extend(&mut self, size: usize) -> Option<&mut [u8]> {
        if !self.reserve(size) {
            return None;
        }
        let end = self.start.wrapping_add(self.size);
        self.size += size;
        // SAFETY: there is room.
        unsafe {
            end.write_bytes(0, size);
            Some(c_buffer_mut(end, size))
        }
    }

    /// Wipes and empties it.
    #[inline]
    pub fn clear(&mut self) {
        self.wipe();
        (self.size, self.failure) = (0, Failure::None);
        if self.capacity > KEPT_ROOM {
            self.replace_block(null_mut(), 0);
        }
    }

    /// Returns whether that many more bytes fit now.
    #[inline]
    pub fn reserve(&mut self, more: usize) -> bool {
        more <= self.capacity - self.size || self.grow(more)
    }

    #[cold]
    fn grow(&mut self, more: usize) -> bool {
        if self.failure == Failure::None && more > LONGEST_MESSAGE - self.size {
            self.failure = Failure::TooLong;
        }
        if self.failure != Failure::None {
            return false;
        }
        // What follows a large buffer is usually a few bytes.
        let capacity = (self.size + more + LEAST_ROOM).max(2 * self.capacity);
        let capacity = capacity.min(LONGEST_MESSAGE);
        // SAFETY: the size is not zero, and the new block has room for all of the old one.
        unsafe {
            let block = alloc(layout(capacity));
            if block.is_null() {
                self.failure = Failure::NoMemory;
                return false;
            }
            block.copy_from_nonoverlapping(self.bytes().as_ptr(), self.size);
            self.wipe();
            self.replace_block(block, capacity);
        }
        true
    }

    #[inline]
    fn wipe(&mut self) {
        // SAFETY: the block is this writer's.
        let bytes = unsafe { c_buffer_mut(self.start, self.size) };
        bytes.fill(0);
        core::hint::black_box(bytes);
    }

    fn replace_block(&mut self, block: *mut u8, capacity: usize) {
        if self.capacity > 0 {
            // SAFETY: `grow` allocated it with that layout.
            unsafe { dealloc(self.start, layout(self.capacity)) };
        }
        (self.start, self.capacity) = (block, capacity);
    }

    /// A failure stays in the writer, so the encoder's own result says nothing.
    #[inline(always)]
    fn put(&mut self, token: impl for<'a, 'b> FnOnce(&'a mut Tokens<'b>) -> Written<'a, 'b>) {
        let _ = token(&mut Encoder::new(self));
    }
}

type Tokens<'b> = Encoder<&'b mut Writer>;
type Written<'a, 'b> = Result<&'a mut Tokens<'b>, Error<Infallible>>;

fn layout(size: usize) -> Layout {
    // SAFETY: no size exceeds `LONGEST_MESSAGE`.
    unsafe { Layout::from_size_align_unchecked(size, 16) }
}

impl Write for Writer {
    type Error = Infallible;

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> Result<(), Infallible> {
        self.append(bytes);
        Ok(())
    }
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_integer(writer: &mut Writer, value: i64) {
    writer.put(|it| it.i64(value));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_float(writer: &mut Writer, value: f64) {
    writer.put(|it| it.f64(value));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_put_text(writer: &mut Writer, start: *const u8, size: usize) {
    // SAFETY: the caller owns that many bytes, of UTF-8.
    let text = unsafe { str::from_utf8_unchecked(c_buffer(start, size)) };
    writer.put(|it| it.str(text));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_put_bytes(writer: &mut Writer, start: *const u8, size: usize) {
    // SAFETY: the caller owns that many bytes.
    let bytes = unsafe { c_buffer(start, size) };
    writer.put(|it| it.bytes(bytes));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_array(writer: &mut Writer, count: u64) {
    writer.put(|it| it.array(count));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_map(writer: &mut Writer, pairs: u64) {
    writer.put(|it| it.map(pairs));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_tag(writer: &mut Writer, tag: u64) {
    writer.put(|it| it.tag(Tag::new(tag)));
}

#[unsafe(no_mangle)]
extern "C" fn cleave_put_simple(writer: &mut Writer, value: c_uint) {
    writer.put(|it| match value {
        20 | 21 => it.bool(value == 21),
        22 => it.null(),
        _ => it.undefined(),
    });
}

#[unsafe(no_mangle)]
extern "C" fn cleave_clear_writer(writer: &mut Writer, frees: bool) {
    writer.clear();
    if frees {
        writer.replace_block(null_mut(), 0);
    }
}
