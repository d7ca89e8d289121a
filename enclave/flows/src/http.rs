//! HTTP/1.1 for clients: `POST /TYPE`, and the statement about the group.

use alloc::format;
use alloc::vec::Vec;

use httparse::Status::{Complete, Partial};

use crate::{Body, Name, Reply, Status};

/// Where clients get the statement.
pub const STATEMENT_PATH: &str = "/.well-known/cleave-group";

const MOST_HEAD: usize = 16 << 10;
const MOST_HEADERS: usize = 100;
const MOST_KEY: usize = 255;

/// What carries the plain bytes. Each call waits, and returns nothing once the client has gone.
pub trait Stream {
    /// Returns how many came, which is at least one.
    fn read(&mut self, bytes: &mut [u8]) -> Option<usize>;
    /// Sends them all.
    fn write(&mut self, bytes: &[u8]) -> Option<()>;
    /// Whether more of a request may be held.
    fn has_room(&self) -> bool;
}

/// A client's request.
pub enum Request {
    /// For a handler, with its `Idempotency-Key`.
    Call(Name, Option<Vec<u8>>, Body),
    /// For [`STATEMENT_PATH`].
    Statement,
}

/// Why a connection ends.
enum End {
    Gone,
    Refusal(u16, &'static str),
}

const MALFORMED: End = End::Refusal(400, "this is not a well-formed HTTP/1.1 request");

impl From<Status> for End {
    fn from(status: Status) -> Self {
        let (_, _, code, explanation) = Status::ALL[status as usize];
        Self::Refusal(code, explanation)
    }
}

/// What matters of a request's head.
#[derive(Default)]
struct Head {
    /// Nothing, for the statement.
    name: Option<Name>,
    key: Option<Vec<u8>>,
    length: Option<usize>,
    is_chunked: bool,
    expects_word: bool,
    is_last: bool,
}

/// Answers requests with bodies of up to `limit` bytes, until the connection ends.
pub fn serve(stream: &mut impl Stream, limit: usize, mut answer: impl FnMut(Request) -> Reply) {
    let mut connection = Connection {
        stream,
        unread: Vec::new(),
    };
    let end = loop {
        if let Err(end) = connection.serve_one(limit, &mut answer) {
            break end;
        }
    };
    if let End::Refusal(code, explanation) = end {
        let _ = connection.respond(code, explanation.as_bytes(), true);
    }
}

struct Connection<'a, S> {
    stream: &'a mut S,
    unread: Vec<u8>,
}

impl<S: Stream> Connection<'_, S> {
    fn serve_one(
        &mut self,
        limit: usize,
        answer: impl FnOnce(Request) -> Reply,
    ) -> Result<(), End> {
        let head = self.parse(parse_head)?;
        if head.length.is_some_and(|it| it > limit) {
            return Err(Status::TooLarge.into());
        } else if head.expects_word {
            self.stream
                .write(b"HTTP/1.1 100 Continue\r\n\r\n")
                .ok_or(End::Gone)?;
        }
        let mut body = Body::default();
        match head.is_chunked {
            true => self.read_chunks(limit, &mut body)?,
            false => self.read_body(head.length.unwrap_or(0), &mut body)?,
        }
        let reply = answer(
            head.name
                .map_or(Request::Statement, |it| Request::Call(it, head.key, body)),
        );
        let (_, _, code, explanation) = Status::ALL[reply.status as usize];
        let body = if explanation.is_empty() {
            &reply.body
        } else {
            explanation.as_bytes()
        };
        self.respond(code, body, head.is_last)
    }

    fn respond(&mut self, code: u16, body: &[u8], is_last: bool) -> Result<(), End> {
        let (size, closing) = (
            body.len(),
            if is_last { "Connection: close\r\n" } else { "" },
        );
        // A browser is never to take a reply for a page.
        let head = format!(
            "HTTP/1.1 {code} \r\nContent-Length: {size}\r\nContent-Type: application/octet-stream\r\n\
             X-Content-Type-Options: nosniff\r\n{closing}\r\n"
        );
        self.stream
            .write(&[head.as_bytes(), body].concat())
            .filter(|()| !is_last)
            .ok_or(End::Gone)
    }

    /// Reads until `parser` finds something whole, and says how long that is.
    fn parse<T>(
        &mut self,
        parser: impl Fn(&[u8]) -> Result<Option<(usize, T)>, End>,
    ) -> Result<T, End> {
        loop {
            let start = &self.unread[..self.unread.len().min(MOST_HEAD)];
            if let Some((size, found)) = parser(start)? {
                self.unread.drain(..size);
                return Ok(found);
            } else if start.len() == MOST_HEAD {
                return Err(End::Refusal(431, "the headers are over 16 KiB"));
            }
            self.read_more()?;
        }
    }

    fn read_more(&mut self) -> Result<(), End> {
        if !self.stream.has_room() {
            return Err(Status::Busy.into());
        }
        let mut more = [0; 4096];
        let size = self.stream.read(&mut more).ok_or(End::Gone)?;
        self.unread.extend(&more[..size]);
        Ok(())
    }

    fn read_body(&mut self, mut size: usize, body: &mut Body) -> Result<(), End> {
        while size > 0 {
            if self.unread.is_empty() {
                self.read_more()?;
            }
            let part = self.unread.drain(..size.min(self.unread.len()));
            body.extend(part.as_slice());
            size -= part.len();
        }
        Ok(())
    }

    fn read_chunks(&mut self, limit: usize, body: &mut Body) -> Result<(), End> {
        let chunk_size = |bytes: &[u8]| {
            httparse::parse_chunk_size(bytes)
                .map(whole)
                .or(Err(MALFORMED))
        };
        let line_end = |bytes: &[u8]| match bytes.first_chunk() {
            Some(end) if end != b"\r\n" => Err(MALFORMED),
            end => Ok(end.map(|_| (2, ()))),
        };
        while let size @ 1.. = self.parse(chunk_size)? {
            let size = usize::try_from(size)
                .ok()
                .filter(|&it| it <= limit - body.len());
            self.read_body(size.ok_or(Status::TooLarge)?, body)?;
            self.parse(line_end)?;
        }
        self.parse(|bytes| {
            let mut trailers = [httparse::EMPTY_HEADER; MOST_HEADERS];
            let parsed = httparse::parse_headers(bytes, &mut trailers).or(Err(MALFORMED))?;
            Ok(whole(parsed).map(|(size, _)| (size, ())))
        })
    }
}

fn whole<T>(parsed: httparse::Status<T>) -> Option<T> {
    match parsed {
        Complete(found) => Some(found),
        Partial => None,
    }
}

fn parse_head(bytes: &[u8]) -> Result<Option<(usize, Head)>, End> {
    let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    let Some(size) = whole(request.parse(bytes).or(Err(MALFORMED))?) else {
        return Ok(None);
    };
    let mut head = Head {
        is_last: request.version == Some(0),
        ..Head::default()
    };
    head.name = match request.method.zip(request.path) {
        Some(("GET", STATEMENT_PATH)) => None,
        Some(("POST", path)) => {
            let name = path
                .strip_prefix('/')
                .and_then(|it| Name::new(it.as_bytes()));
            Some(name.ok_or(Status::UnknownType)?)
        }
        _ => return Err(End::Refusal(405, "a request is `POST /TYPE`")),
    };
    for &httparse::Header { name, value } in request.headers.iter() {
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let says = |known: &str| value.eq_ignore_ascii_case(known.as_bytes());
        let has_size = head.length.is_some() || head.is_chunked;
        if is("content-length") && !has_size && value.iter().all(u8::is_ascii_digit) {
            let length = str::from_utf8(value).ok().and_then(|it| it.parse().ok());
            head.length = Some(length.ok_or(MALFORMED)?);
        } else if is("transfer-encoding") && !has_size && says("chunked") {
            head.is_chunked = true;
        } else if is("content-length") || is("transfer-encoding") {
            return Err(MALFORMED);
        } else if is("idempotency-key")
            && (head.key.replace(value.into()).is_some() || !(1..=MOST_KEY).contains(&value.len()))
        {
            return Err(End::Refusal(
                400,
                "give one Idempotency-Key, of 1 to 255 bytes",
            ));
        }
        head.expects_word |= is("expect") && says("100-continue");
        head.is_last |= is("connection") && says("close");
    }
    Ok(Some((size, head)))
}
