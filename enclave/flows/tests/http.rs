//! What clients send, in pieces of every size.

use cleave_flows::http::{Request, Stream, serve};
use cleave_flows::{Reply, Status};

const LIMIT: usize = 20;

struct Client<'a> {
    pieces: std::slice::Chunks<'a, u8>,
    heard: Vec<u8>,
}

impl Stream for Client<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> Option<usize> {
        let piece = self.pieces.next()?;
        bytes[..piece.len()].copy_from_slice(piece);
        Some(piece.len())
    }

    fn write(&mut self, bytes: &[u8]) -> Option<()> {
        self.heard.extend(bytes);
        Some(())
    }

    fn has_room(&self) -> bool {
        true
    }
}

/// Each response as its code, and its body if that is 200.
fn converse(sent: &[u8], piece: usize) -> Vec<String> {
    let mut client = Client {
        pieces: sent.chunks(piece),
        heard: Vec::new(),
    };
    serve(&mut client, LIMIT, |request| {
        let body = match request {
            Request::Call(_, key, body) => [&key.unwrap_or_default()[..], &body].concat(),
            Request::Statement => b"statement".into(),
        };
        Reply {
            status: Status::Done,
            body: body[..].into(),
        }
    });
    let summary = |response: &str| match response.split_once("\r\n\r\n") {
        Some((head, body)) if head.starts_with("200") => format!("200 {body}"),
        _ => response[..3].into(),
    };
    String::from_utf8_lossy(&client.heard)
        .split("HTTP/1.1 ")
        .skip(1)
        .filter(|it| it.starts_with(char::is_numeric))
        .map(summary)
        .collect()
}

const POST: &str = "POST /echo HTTP/1.1\r\n";
const CHUNKED: &str = "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

fn cases() -> Vec<(String, Vec<&'static str>)> {
    vec![
        (
            format!("{POST}content-LENGTH: 2\r\n\r\nhi{POST}\r\n"),
            vec!["200 hi", "200 "],
        ),
        (
            format!("{POST}Idempotency-Key: k\r\nConnection: close\r\n\r\n{POST}\r\n"),
            vec!["200 k"],
        ),
        (
            format!("POST /echo HTTP/1.0\r\n\r\n{POST}\r\n"),
            vec!["200 "],
        ),
        (
            format!("{POST}Expect: 100-continue\r\nContent-Length: 1\r\n\r\nx"),
            vec!["100", "200 x"],
        ),
        (
            format!("{CHUNKED}2\r\nab\r\n1;x=y\r\nc\r\n0\r\nA: b\r\n\r\n{POST}\r\n"),
            vec!["200 abc", "200 "],
        ),
        (
            "GET /.well-known/cleave-group HTTP/1.1\r\n\r\n".into(),
            vec!["200 statement"],
        ),
        (format!("{POST}Content-Length: 5\r\n\r\ncut"), vec![]),
        (format!("{CHUNKED}2\r\nab\r\n"), vec![]),
        (format!("{CHUNKED}2\r\nabcd0\r\n\r\n"), vec!["400"]),
        (
            format!("{CHUNKED}f\r\n123456789012345\r\nf\r\n"),
            vec!["413"],
        ),
        (format!("{CHUNKED}ffffffffffffffff\r\n"), vec!["413"]),
        (
            format!("{POST}Content-Length: 21\r\nExpect: 100-continue\r\n\r\n"),
            vec!["413"],
        ),
        (format!("{POST}Content-Length: +1\r\n\r\nx"), vec!["400"]),
        (
            format!("{POST}Content-Length: 1\r\nContent-Length: 2\r\n\r\nxx"),
            vec!["400"],
        ),
        (
            format!("{POST}Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n"),
            vec!["400"],
        ),
        (
            format!("{POST}Transfer-Encoding: gzip\r\n\r\n"),
            vec!["400"],
        ),
        (
            format!("{POST}Idempotency-Key: a\r\nIdempotency-Key: b\r\n\r\n"),
            vec!["400"],
        ),
        (format!("{POST}A: {}", "a".repeat(17_000)), vec!["431"]),
        ("GET /echo HTTP/1.1\r\n\r\n".into(), vec!["405"]),
        ("POST /a/b HTTP/1.1\r\n\r\n".into(), vec!["404"]),
    ]
}

#[test]
fn requests_are_read_alike_however_they_are_cut() {
    for (sent, wanted) in cases() {
        for piece in [1, 7, 4096].into_iter().filter(|it| sent.len() / it < 1000) {
            assert_eq!(converse(sent.as_bytes(), piece), wanted, "{sent:.100}");
        }
    }
}

#[test]
fn damage_gets_a_known_answer_or_none() {
    let (mut random, cases) = (fastrand::Rng::with_seed(0), cases());
    for _ in 0..3000 {
        let mut sent = random.choice(&cases[..12]).unwrap().0.clone().into_bytes();
        let place = random.usize(..sent.len());
        sent[place] = random.u8(..);
        for response in converse(&sent, random.usize(1..40)) {
            assert!(["100", "200", "400", "404", "405", "413"].contains(&&response[..3]));
        }
    }
}
