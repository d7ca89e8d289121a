//! The events, in the JSON form of the Trace Event Format. Each host thread is a track.

use std::io::Write;

use anyhow::Result;
use cleave_profile::{Event, Log};
use serde::Serializer;
use serde_json::json;

use super::names::Names;

pub fn write(log: &Log, names: &Names, mut out: impl Write) -> Result<()> {
    let first = log.events().map(|event| event.start).min().unwrap_or(0);
    let microseconds = |nanoseconds: u64| nanoseconds as f64 / 1000.0;
    let slice = |event: Event| {
        let name = names.of(event.crossing);
        json!({
            "ph": "X",
            "name": name.title(),
            "cat": format!("{:?}", event.crossing.kind).to_lowercase(),
            "pid": 1,
            "tid": event.thread,
            "ts": microseconds(event.start - first),
            "dur": microseconds(event.end.saturating_sub(event.start)),
            "args": {"enclave": name.enclave, "bytes": event.bytes},
        })
    };
    out.write_all(br#"{"displayTimeUnit": "ns", "traceEvents": "#)?;
    serde_json::Serializer::new(&mut out).collect_seq(log.events().map(slice))?;
    out.write_all(b"}\n")?;
    Ok(out.flush()?)
}
