//! The type that puts a value in an enclave.

use std::cell::UnsafeCell;
use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::panic::RefUnwindSafe;

use crate::Color;
use crate::markers::place;

/// A `T` that lives in the enclave `C`, as does all that it points to, and any value that holds it.
///
/// It dereferences to `T`. What is computed from it stays secret until it is given to
/// [`declassify`](crate::declassify). A `static` whose type mentions it is a colored static.
#[repr(transparent)]
pub struct Secret<T, C: Color> {
    // The cell keeps rustc from folding reads of a static into its initial value.
    value: UnsafeCell<T>,
    color: PhantomData<fn() -> C>,
}

// SAFETY: nothing is written through the cell, so sharing this is sharing a `T`.
unsafe impl<T: Sync, C: Color> Sync for Secret<T, C> {}

impl<T: RefUnwindSafe, C: Color> RefUnwindSafe for Secret<T, C> {}

impl<T, C: Color> Secret<T, C> {
    /// `value` is a constant, has been classified, or is a secret of `C` already. Constants are in
    /// the program file for anyone to read.
    #[inline(always)]
    pub const fn new(value: T) -> Self {
        Self {
            value: UnsafeCell::new(value),
            color: PhantomData,
        }
    }

    /// Takes the value out. It is as secret as before.
    #[inline(always)]
    pub fn into_inner(self) -> T {
        let this = ManuallyDrop::new(self);
        // SAFETY: the value is read once, and its old place is never dropped.
        unsafe { this.address().read() }
    }

    #[inline(always)]
    fn address(&self) -> *mut T {
        place::<T, C>(self.value.get())
    }
}

impl<T, C: Color> Deref for Secret<T, C> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this is our own field, which only `deref_mut` lends for writing.
        unsafe { &*self.address() }
    }
}

impl<T, C: Color> DerefMut for Secret<T, C> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: this is our own field, and `self` is borrowed exclusively.
        unsafe { &mut *self.address() }
    }
}

impl<T, C: Color> From<T> for Secret<T, C> {
    #[inline(always)]
    fn from(value: T) -> Self {
        let secret = Self::new(value);
        secret.address();
        secret
    }
}

impl<T: Clone, C: Color> Clone for Secret<T, C> {
    #[inline(always)]
    fn clone(&self) -> Self {
        Self::from(T::clone(self))
    }
}

impl<T: Default, C: Color> Default for Secret<T, C> {
    #[inline(always)]
    fn default() -> Self {
        Self::from(T::default())
    }
}

/// Shows the color, and nothing of the value.
impl<T, C: Color> fmt::Debug for Secret<T, C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret<")?;
        formatter.write_str(C::NAME)?;
        formatter.write_str(">")
    }
}
