//! What a node knows of one of its members.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::SystemTime;

use cleave_cloud_wire::node::{Direct, MAX_LOG_LINE};
use tokio::sync::Notify;
use tokio::task::AbortHandle;

use crate::gateway::Client;
use crate::protocol::{Seat, State};

/// Older lines of a member's log are dropped beyond this. Each counts for `PER_LINE` more.
const LOG_BYTES: usize = 256 << 10;
const PER_LINE: usize = 64;

/// Why a member's process is to end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    UntilNeeded,
    ForGood,
}

pub struct Local {
    pub seat: Seat,
    /// As in `shop/echo/0`.
    pub title: String,
    pub lines: Vec<Direct>,
    pub state: State,
    pub process: Option<u32>,
    pub restarts: usize,
    /// It is kept running.
    pub is_wanted: bool,
    pub ending: Option<Ending>,
    /// For its supervisor, when either of those changes.
    pub changed: Arc<Notify>,
    pub offer: Option<Vec<u8>>,
    pub has_refused_grant: bool,
    /// Packets that have come while it had no process.
    pub held: Vec<Vec<u8>>,
    pub alarms: HashMap<u64, AbortHandle>,
    pub clients: HashMap<u64, Client>,
    pub log: VecDeque<(SystemTime, String)>,
    log_bytes: usize,
}

impl Local {
    pub fn new(seat: Seat, title: String, is_wanted: bool) -> Self {
        Self {
            seat,
            title,
            lines: Vec::new(),
            state: if is_wanted {
                State::Starting
            } else {
                State::Dormant
            },
            process: None,
            restarts: 0,
            is_wanted,
            ending: None,
            changed: Arc::default(),
            offer: None,
            has_refused_grant: false,
            held: Vec::new(),
            alarms: HashMap::new(),
            clients: HashMap::new(),
            log: VecDeque::new(),
            log_bytes: 0,
        }
    }

    pub fn want(&mut self) {
        if !std::mem::replace(&mut self.is_wanted, true) {
            self.changed.notify_one();
        }
    }

    /// Whether its process takes what is sent.
    pub fn is_listening(&self) -> bool {
        self.process.is_some() && self.ending != Some(Ending::UntilNeeded)
    }

    pub fn note(&mut self, bytes: &[u8]) {
        for line in String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_LOG_LINE)]).lines() {
            let line = in_words_of_functions(line);
            crate::say(format_args!("{}: {line}", self.title));
            self.log_bytes += line.len() + PER_LINE;
            self.log.push_back((SystemTime::now(), line));
        }
        while let Some((_, old)) = self.log.pop_front_if(|_| self.log_bytes > LOG_BYTES) {
            self.log_bytes -= old.len() + PER_LINE;
        }
    }

    /// Its process has ended.
    pub fn forget_run(&mut self) {
        (self.process, self.offer) = (None, None);
        self.alarms.drain().for_each(|(_, alarm)| alarm.abort());
        self.clients.clear();
    }
}

/// The runtime's advice is for any program, and a function has its settings in the manifest.
fn in_words_of_functions(line: &str) -> String {
    match line.starts_with("cleave: ") {
        true => (line.replace(" enclave.", " function.")).replace("cleave.toml", "the manifest"),
        false => line.into(),
    }
}
