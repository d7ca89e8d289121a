//! Types that name enclaves.

const MAX_NAME_LENGTH: usize = 63;

/// A type that names an enclave. [`color!`](crate::color!) declares one.
///
/// # Safety
///
/// `NAME` is the type's own name. The checker reads a static's color from its type, and that of
/// any other [`Secret`](crate::Secret) from `NAME`.
pub unsafe trait Color: 'static {
    /// The enclave is called this, in lower case.
    const NAME: &'static str;
}

/// Declares a color: `color!(pub Vault)` names the enclave "vault".
///
/// The name has up to 63 ASCII characters, and is not `Host`.
///
/// ```compile_fail
/// cleave::color!(Host);
/// ```
#[macro_export]
macro_rules! color {
    ($(#[$attribute:meta])* $visibility:vis $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name;

        // SAFETY: this is the type's own name.
        unsafe impl $crate::Color for $name {
            const NAME: &'static str = $crate::checked_name(::core::stringify!($name));
        }

        // Otherwise the name would be checked only where it is used.
        const _: &str = <$name as $crate::Color>::NAME;
    };
}

/// Fails the build unless `name` can name an enclave.
pub const fn checked_name(name: &'static str) -> &'static str {
    let is_raw = matches!(name.as_bytes(), [b'r', b'#', ..]);
    assert!(
        name.is_ascii() && !is_raw && name.len() <= MAX_NAME_LENGTH,
        "a color's name is an ASCII identifier of up to 63 characters"
    );
    assert!(
        !name.eq_ignore_ascii_case("host"),
        "the host is not an enclave; give the color another name"
    );
    name
}
