//! Types that cross the boundary as bytes, and the copies that carry them.

use std::mem::MaybeUninit;

use crate::markers::{classify_bytes, declassify_bytes, require};
use crate::{classify, declassify};

/// A number, a `bool`, a `char`, or an array of those: it has no pointers and no padding.
pub trait Plain: Copy + sealed::Checked {}

impl<T: Copy + sealed::Checked> Plain for T {}

mod sealed {
    pub trait Checked: Sized {
        /// Stops the enclave unless each of `count` items is a value of this type.
        ///
        /// # Safety
        ///
        /// `first` is aligned, and that many items' bytes are initialised.
        #[inline(always)]
        unsafe fn check(_first: *const Self, _count: usize) {}
    }
}

macro_rules! any_bits_are_valid {
    ($($number:ty)*) => { $(impl sealed::Checked for $number {})* };
}

any_bits_are_valid!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

impl sealed::Checked for bool {
    #[inline(always)]
    unsafe fn check(first: *const Self, count: usize) {
        for index in 0..count {
            // SAFETY: the caller gives `count` bytes.
            require(unsafe { first.add(index).cast::<u8>().read() } <= 1);
        }
    }
}

impl sealed::Checked for char {
    #[inline(always)]
    unsafe fn check(first: *const Self, count: usize) {
        for index in 0..count {
            // SAFETY: the caller gives `count` aligned items, each the size of a `u32`.
            let bits = unsafe { first.add(index).cast::<u32>().read() };
            require(Self::from_u32(bits).is_some());
        }
    }
}

impl<T: Plain, const N: usize> sealed::Checked for [T; N] {
    #[inline(always)]
    unsafe fn check(first: *const Self, count: usize) {
        // SAFETY: arrays lie end to end, with nothing between their items.
        unsafe { T::check(first.cast(), count * N) }
    }
}

/// The check comes after the copy, where the host can no longer change what was checked.
///
/// # Safety
///
/// The two ranges are separate, and each has room for `count` items.
#[inline(always)]
unsafe fn copy_in<T: Plain>(secret: *mut T, host: *const T, count: usize) {
    let size = count * size_of::<T>();
    // SAFETY: the caller's ranges have `size` bytes, and the copy initialises all that is checked.
    unsafe {
        classify_bytes(secret.cast(), size, host.cast(), size);
        T::check(secret, count);
    }
}

#[inline(always)]
pub fn value_in<T: Plain>(host: &T) -> T {
    let mut secret = MaybeUninit::uninit();
    // SAFETY: each has room for one item, which is valid once it has been copied.
    unsafe {
        copy_in(secret.as_mut_ptr(), host, 1);
        secret.assume_init()
    }
}

#[inline(always)]
pub fn value_out<T: Plain>(secret: &T) -> T {
    let mut host = MaybeUninit::<T>::uninit();
    let source = std::ptr::from_ref(secret);
    // SAFETY: every byte of a valid `T` is copied, and it has no padding.
    unsafe {
        declassify_bytes(host.as_mut_ptr().cast(), source.cast(), size_of::<T>());
        host.assume_init()
    }
}

#[inline(always)]
pub fn slice_in<T: Plain>(host: &[T]) -> Vec<T> {
    let count = classify(host.len());
    let mut secret = Vec::with_capacity(count);
    // SAFETY: each has room for `count` items, which are valid once they have been copied.
    unsafe {
        copy_in(secret.as_mut_ptr(), host.as_ptr(), count);
        secret.set_len(count);
    }
    secret
}

#[inline(always)]
pub fn slice_out<T: Plain>(secret: &[T]) -> Vec<T> {
    let count = declassify(secret.len());
    let mut host = Vec::<T>::with_capacity(count);
    let size = count * size_of::<T>();
    // SAFETY: every byte of `count` valid items is copied, and they have no padding.
    unsafe {
        declassify_bytes(host.as_mut_ptr().cast(), secret.as_ptr().cast(), size);
        host.set_len(count);
    }
    host
}

#[inline(always)]
pub fn text_in(host: &str) -> String {
    let secret = slice_in(host.as_bytes());
    require(str::from_utf8(&secret).is_ok());
    // SAFETY: that has just been checked, on the enclave's own copy.
    unsafe { String::from_utf8_unchecked(secret) }
}

#[inline(always)]
pub fn text_out(secret: &str) -> String {
    // SAFETY: these are the bytes of a `str`.
    unsafe { String::from_utf8_unchecked(slice_out(secret.as_bytes())) }
}
