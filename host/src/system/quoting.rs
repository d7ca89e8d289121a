//! A client of AESM, the service that has Intel's quoting enclave turn a report into a DCAP quote.
//! Each request is a connection: its length in four bytes, then a protocol buffer; likewise the answer.

use alloc::vec;
use alloc::vec::Vec;
use core::ffi::CStr;

use cleave_loader::linux::errno::{EIO, EMSGSIZE, EPROTO};
use cleave_loader::linux::{Errno, Outcome, close, read_fully};
use cleave_loader::sockets::{connect, send_all};
use prost::Message;
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

use super::special::variable;
use crate::fatal::warn;
use crate::text::Reason;

const SOCKET: &CStr = c"/var/run/aesmd/aesm.socket";
const LONGEST_ANSWER: usize = 1 << 20;
const MICROSECONDS: u32 = 30_000_000;

const KEY_ID_BYTES: usize = 256;
/// Where a key's id says that it is for ECDSA on P-256.
const ALGORITHM: (usize, [u8; 4]) = (154, [2, 0, 0, 0]);

/// The field that holds each request, and its answer.
const INIT_QUOTE: u32 = 15;
const QUOTE_SIZE: u32 = 16;
const QUOTE: u32 = 17;
const KEY_COUNT: u32 = 21;
const KEY_IDS: u32 = 22;

macro_rules! messages {
    ($($name:ident { $($tag:literal $field:ident: $kind:ident $type:ty),* })*) => {$(
        #[derive(Message)]
        struct $name {
            $(#[prost($kind, optional, tag = $tag)] $field: Option<$type>,)*
        }
    )*};
}

messages! {
    Limit { 9 timeout: uint32 u32 }
    KeyIds { 1 room: uint32 u32 }
    InitQuote { 1 key: bytes Vec<u8>, 3 wants_public_key: bool bool, 4 room: uint64 u64 }
    QuoteSize { 1 key: bytes Vec<u8> }
    Quote { 1 report: bytes Vec<u8>, 2 key: bytes Vec<u8>, 4 room: uint32 u32 }
    Status { 1 code: uint32 u32 }
    Number { 2 number: uint32 u32 }
    Bytes { 2 bytes: bytes Vec<u8>, 3 size: uint64 u64 }
    BytesAlone { 2 bytes: bytes Vec<u8> }
}

/// The TARGETINFO of the quoting enclave.
pub fn target(out: &mut [u8]) -> Outcome {
    explained(|| {
        let key = Some(key_id()?);
        let mut request = InitQuote {
            key,
            wants_public_key: Some(false),
            room: None,
        };
        request.room = ask::<Bytes>(INIT_QUOTE, &request)?.size;
        request.wants_public_key = Some(true);
        let size = fill(out, ask::<BytesAlone>(INIT_QUOTE, &request)?.bytes)?;
        (size == out.len()).then_some(0).ok_or(MALFORMED)
    })
}

/// Returns the quote's size.
pub fn quote(report: &[u8], out: &mut [u8]) -> Outcome {
    explained(|| {
        let key = Some(key_id()?);
        let room = ask::<Number>(QUOTE_SIZE, &QuoteSize { key: key.clone() })?.number;
        let report = Some(report.into());
        fill(
            out,
            ask::<BytesAlone>(QUOTE, &Quote { report, key, room })?.bytes,
        )
    })
}

enum Trouble {
    Connection(Errno),
    Refusal(u32),
}

const MALFORMED: Trouble = Trouble::Connection(Errno(EPROTO as usize));

fn explained(action: impl FnOnce() -> Result<usize, Trouble>) -> Outcome {
    const REMEDY: &str = "`cleave doctor` says what is missing";
    action().map_err(|trouble| match trouble {
        Trouble::Connection(errno) => {
            warn(format_args!("no quote from SGX's quoting service ({}); {REMEDY}", Reason(errno)));
            errno
        }
        Trouble::Refusal(code) => {
            warn(format_args!("SGX's quoting service refused with its error {code}; check that it can reach a PCCS, and that this machine is registered"));
            Errno(EIO as usize)
        }
    })
}

fn fill(out: &mut [u8], bytes: Option<Vec<u8>>) -> Result<usize, Trouble> {
    let bytes = bytes.ok_or(MALFORMED)?;
    let out = out
        .get_mut(..bytes.len())
        .ok_or(Trouble::Connection(Errno(EMSGSIZE as usize)))?;
    out.copy_from_slice(&bytes);
    Ok(bytes.len())
}

fn key_id() -> Result<Vec<u8>, Trouble> {
    let count = ask::<Number>(KEY_COUNT, &())?.number;
    let room = count.and_then(|count| count.checked_mul(KEY_ID_BYTES.try_into().ok()?));
    let all = ask::<BytesAlone>(KEY_IDS, &KeyIds { room })?
        .bytes
        .unwrap_or_default();
    let mut ids = all.as_chunks::<KEY_ID_BYTES>().0.iter();
    (ids.find(|id| id[ALGORITHM.0..].starts_with(&ALGORITHM.1))
        .map(Vec::from))
    .ok_or(MALFORMED)
}

fn ask<Answer: Message + Default>(field: u32, request: &impl Message) -> Result<Answer, Trouble> {
    // Two messages end to end are one with the fields of both.
    let timeout = Some(MICROSECONDS);
    let inner = [request.encode_to_vec(), Limit { timeout }.encode_to_vec()].concat();
    let mut outer = Vec::new();
    encode_key(field, WireType::LengthDelimited, &mut outer);
    encode_varint(inner.len() as u64, &mut outer);
    outer.extend(inner);

    let answer = exchange(&outer).map_err(Trouble::Connection)?;
    let mut answer = &answer[..];
    let is_its = decode_key(&mut answer) == Ok((field, WireType::LengthDelimited))
        && decode_varint(&mut answer) == Ok(answer.len() as u64);
    match Status::decode(answer)
        .ok()
        .filter(|_| is_its)
        .ok_or(MALFORMED)?
        .code
    {
        Some(0) => Answer::decode(answer).map_err(|_| MALFORMED),
        code => Err(Trouble::Refusal(code.unwrap_or(1))),
    }
}

fn exchange(request: &[u8]) -> Outcome<Vec<u8>> {
    let socket = connect(variable(c"CLEAVE_AESM").unwrap_or(SOCKET).to_bytes())?;
    let talk = || {
        let length = u32::try_from(request.len()).unwrap_or_default();
        send_all(socket, &[&length.to_le_bytes(), request].concat())?;
        let mut length = [0; 4];
        read_fully(socket, &mut length)?;
        let mut answer = vec![0; LONGEST_ANSWER.min(u32::from_le_bytes(length) as usize)];
        let size = read_fully(socket, &mut answer)?;
        answer.truncate(size);
        Ok(answer)
    };
    let answer = talk();
    close(socket);
    answer
}
