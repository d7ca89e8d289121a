//! `classify` and `declassify`, and the types that they take.

use crate::markers::{classify_word, declassify_word, require};
use crate::plain::{Plain, slice_in, slice_out, text_in, text_out, value_in, value_out};

/// Makes a value of the host's usable in enclaves. Check it after this call, not before.
///
/// The result is a valid value of its type whatever the host sends; otherwise the enclave stops.
#[inline(always)]
pub fn classify<T: Classify>(value: T) -> T::Output {
    value.classify()
}

/// Makes a secret public. The length of a slice or a string is released with it.
#[inline(always)]
pub fn declassify<T: Declassify>(value: T) -> T::Output {
    value.declassify()
}

/// What [`classify`] takes. Implement it for a type of your own by classifying each field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be classified",
    note = "numbers, `bool`, `char`, arrays, slices, strings and tuples can; classify its parts"
)]
pub trait Classify {
    /// The enclave's own copy.
    type Output;

    /// The same as [`classify`].
    fn classify(self) -> Self::Output;
}

/// What [`declassify`] takes. Implement it for a type of your own by declassifying each field.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be declassified",
    note = "numbers, `bool`, `char`, arrays, slices, strings and tuples can; declassify its parts",
    note = "dereference a `Secret` first, as in `declassify(*secret)` or `declassify(&*secret)`"
)]
pub trait Declassify {
    /// The public copy.
    type Output;

    /// The same as [`declassify`].
    fn declassify(self) -> Self::Output;
}

macro_rules! crosses {
    ([$($generics:tt)*] $from:ty => $to:ty, |$value:pat_param| $inward:expr, $outward:expr) => {
        impl<$($generics)*> Classify for $from {
            type Output = $to;

            #[inline(always)]
            fn classify(self) -> $to {
                let $value = self;
                $inward
            }
        }

        impl<$($generics)*> Declassify for $from {
            type Output = $to;

            #[inline(always)]
            fn declassify(self) -> $to {
                let $value = self;
                $outward
            }
        }
    };
}

/// A scalar crosses as words, and so stays a value. `$cross` stands for either marker.
macro_rules! scalars {
    ($($scalar:ty),* => |$value:ident, $cross:ident| $body:expr) => {$(
        #[allow(clippy::cast_possible_truncation, clippy::cast_possible_wrap, clippy::cast_sign_loss)]
        #[allow(clippy::unnecessary_cast, reason = "one body serves every width")]
        const _: () = {
            crosses!([] $scalar => $scalar, |$value| {
                use classify_word as $cross;
                $body
            }, {
                use declassify_word as $cross;
                $body
            });
        };
        crosses!([] &$scalar => $scalar, |value| classify(*value), declassify(*value));
    )*};
}

scalars!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |value, cross| {
    cross(value as u64) as Self
});
scalars!(u128, i128 => |value, cross| {
    Self::from(cross(value as u64)) | Self::from(cross((value >> 64) as u64)) << 64
});
scalars!(f32, f64 => |value, cross| Self::from_bits(cross(value.to_bits() as u64) as _));
scalars!(bool => |value, cross| cross(value as u64) != 0);
scalars!(char => |value, cross| {
    let checked = Self::from_u32(cross(value as u64) as u32);
    require(checked.is_some());
    checked.unwrap_or_default()
});

crosses!([T: Plain, const N: usize] [T; N] => [T; N], |all| value_in(&all), value_out(&all));
crosses!([T: Plain, const N: usize] &[T; N] => [T; N], |all| value_in(all), value_out(all));
crosses!([T: Plain] &[T] => Vec<T>, |all| slice_in(all), slice_out(all));
crosses!([T: Plain] &Vec<T> => Vec<T>, |all| slice_in(all), slice_out(all));
crosses!([T: Plain] Vec<T> => Vec<T>, |all| slice_in(&all), slice_out(&all));
crosses!([] &str => String, |text| text_in(text), text_out(text));
crosses!([] &String => String, |text| text_in(text), text_out(text));
crosses!([] String => String, |text| text_in(&text), text_out(&text));

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        impl<$($part: Classify),*> Classify for ($($part,)*) {
            type Output = ($($part::Output,)*);

            #[inline(always)]
            fn classify(self) -> Self::Output {
                ($(self.$index.classify(),)*)
            }
        }

        impl<$($part: Declassify),*> Declassify for ($($part,)*) {
            type Output = ($($part::Output,)*);

            #[inline(always)]
            fn declassify(self) -> Self::Output {
                ($(self.$index.declassify(),)*)
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
