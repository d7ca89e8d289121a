//! A request to a cloud function, on a connection that has been verified.

use std::io::{Read, Write};
use std::net::TcpStream;

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::charter::MAX_MESSAGE;

const MOST_HEAD: usize = 4096;

pub type Connection = cleave_verify::Stream<TcpStream>;

pub struct Response {
    pub code: u16,
    pub body: Vec<u8>,
}

/// `line` is a method and a path.
pub fn exchange(
    connection: &mut Connection,
    line: &str,
    key: Option<&str>,
    body: &[u8],
) -> Result<Response> {
    let key = key
        .map(|it| format!("Idempotency-Key: {it}\r\n"))
        .unwrap_or_default();
    let head = format!(
        "{line} HTTP/1.1\r\nHost: enclave\r\nContent-Length: {}\r\n{key}\r\n",
        body.len()
    );
    connection.write_all(&[head.as_bytes(), body].concat())?;
    connection.flush()?;

    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < MOST_HEAD {
        connection.read_exact(std::slice::from_mut(head.push_mut(0)))?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 16];
    let mut response = httparse::Response::new(&mut headers);
    ensure!(
        response.parse(&head)?.is_complete(),
        "the answer is not HTTP"
    );
    let length = response
        .headers
        .iter()
        .find(|it| it.name.eq_ignore_ascii_case("content-length"));
    let length = length
        .and_then(|it| str::from_utf8(it.value).ok()?.parse().ok())
        .filter(|&it| it <= MAX_MESSAGE);
    let mut body = vec![0; length.context("the answer has no fit length")?];
    connection.read_exact(&mut body)?;
    Ok(Response {
        code: response.code.unwrap_or_default(),
        body,
    })
}
