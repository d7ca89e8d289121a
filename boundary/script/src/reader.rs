//! Reads tokens from bytes that may be hostile.

use minicbor::Decoder;
use minicbor::data::Type;

use crate::Bytes;

/// `enum cleave_token_kind`.
#[repr(C)]
enum Kind {
    Malformed,
    Integer,
    Float,
    Text,
    Bytes,
    Array,
    Map,
    Tag,
    Simple,
}

/// `struct cleave_token`.
#[repr(C)]
struct Token {
    value: u64,
    start: *const u8,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cleave_take(rest: &mut Bytes, token: &mut Token) -> Kind {
    // SAFETY: the caller owns those bytes.
    let input = unsafe { rest.get() };
    let mut decoder = Decoder::new(input);
    let Some((kind, value)) = take(&mut decoder, &mut token.start) else {
        return Kind::Malformed;
    };
    token.value = value;
    *rest = Bytes::of(&input[decoder.position()..]);
    kind
}

/// A count is checked against what remains, so that a reader can allocate for it.
#[inline(always)]
fn take(decoder: &mut Decoder<'_>, start: &mut *const u8) -> Option<(Kind, u64)> {
    let left = decoder.input().len().saturating_sub(1) as u64;
    let mut span = |bytes: &[u8]| {
        *start = bytes.as_ptr();
        bytes.len() as u64
    };
    Some(match decoder.datatype().ok()? {
        Type::Bool => (Kind::Simple, 20 + u64::from(decoder.bool().ok()?)),
        Type::Null => (Kind::Simple, decoder.null().map(|()| 22).ok()?),
        Type::Undefined => (Kind::Simple, decoder.undefined().map(|()| 23).ok()?),
        Type::F64 => (Kind::Float, decoder.f64().ok()?.to_bits()),
        Type::String => (Kind::Text, span(decoder.str().ok()?.as_bytes())),
        Type::Bytes => (Kind::Bytes, span(decoder.bytes().ok()?)),
        Type::Array => (Kind::Array, decoder.array().ok()?.filter(|&n| n <= left)?),
        Type::Map => (Kind::Map, decoder.map().ok()?.filter(|&n| n <= left / 2)?),
        Type::Tag => (Kind::Tag, decoder.tag().ok()?.as_u64()),
        _ => (Kind::Integer, decoder.i64().ok()?.cast_unsigned()),
    })
}
