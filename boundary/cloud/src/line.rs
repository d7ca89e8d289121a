//! Whole messages on a line of the switchboard. Neither end ever waits for the other.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use cleave_boundary::bell::Sleep;
use cleave_boundary::switchboard::End;

/// The most bytes in a message. A longer one is dropped.
pub const MAX_BYTES: usize = 1 << 20;

/// A packet is dropped while this much waits for room. Its sender will send it again.
const CROWDED: usize = 8 << 20;

/// One party's end.
pub struct Line {
    end: End,
    backlog: VecDeque<Vec<u8>>,
    backlog_bytes: usize,
    /// How much of the backlog's first message has gone.
    sent: usize,
    /// A message whose last fragment is yet to come.
    partial: Option<Vec<u8>>,
}

impl Line {
    /// One with nothing waiting.
    pub fn new(end: End) -> Self {
        Self {
            end,
            backlog: VecDeque::new(),
            backlog_bytes: 0,
            sent: 0,
            partial: None,
        }
    }

    /// Whether packets are to be dropped.
    pub fn is_crowded(&self) -> bool {
        self.backlog_bytes >= CROWDED
    }

    /// What does not fit goes with a later [`Self::attend`].
    pub fn send(&mut self, message: &[u8], system: &impl Sleep) {
        if self.backlog.is_empty() {
            self.sent = self.end.write(message, 0, system);
            if self.sent == message.len() {
                return;
            }
        }
        self.backlog_bytes += message.len();
        self.backlog.push_back(message.into());
    }

    /// If there is news of this line, sends more of the backlog, and adds what has come to
    /// `messages`. Each has room for one more byte.
    #[inline]
    pub fn attend(&mut self, news: usize, system: &impl Sleep, messages: &mut Vec<Vec<u8>>) {
        if !self.end.is_in(news) {
            return;
        }
        self.flush(system);
        let partial = &mut self.partial;
        self.end.read(system, |fragment| {
            let (size, is_last) = (fragment.size, fragment.is_last);
            if fragment.is_first {
                *partial = Some(Vec::new());
            }
            partial.take_if(|it| it.len() + size > MAX_BYTES);
            if let Some(message) = partial {
                let had = message.len();
                message.reserve(size + 1);
                message.resize(had + size, 0);
                fragment.take(&mut message[had..]);
            }
            messages.extend(partial.take_if(|_| is_last));
        });
    }

    fn flush(&mut self, system: &impl Sleep) {
        while let Some(message) = self.backlog.front() {
            self.sent = self.end.write(message, self.sent, system);
            if self.sent < message.len() {
                return;
            }
            self.backlog_bytes -= core::mem::take(&mut self.sent);
            self.backlog.pop_front();
        }
    }
}
