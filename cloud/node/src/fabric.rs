//! NATS, as the way between nodes. It is trusted with nothing: functions send again what it loses.
//!
//! ```text
//! subject:  cleave.EPOCH.NODE
//! message:  u32 size, packet, u32 size, packet, ...
//! ```

use std::time::Duration;

use anyhow::{Context, Result};
use async_nats::connection::State;
use async_nats::{Client, ConnectOptions, ServerAddr, Subject, Subscriber};
use futures_util::FutureExt;

use crate::protocol::Epoch;

/// NATS's usual `max_payload`.
const MOST_BYTES: usize = 1 << 20;

/// The messages that wait in each direction. More are dropped.
const QUEUE: usize = 512;

#[derive(Clone)]
pub struct Fabric(Client);

pub fn subject(epoch: &Epoch, node: &str) -> Subject {
    format!("cleave.{}.{node}", hex::encode(epoch)).into()
}

impl Fabric {
    /// It does not wait for the server, and always tries again.
    pub async fn connect(servers: &[String]) -> Result<Self> {
        let addresses: Result<Vec<ServerAddr>, _> = servers.iter().map(|it| it.parse()).collect();
        let addresses = addresses.context("--nats takes URLs such as nats://HOST:4222")?;
        let mut options = ConnectOptions::new()
            .retry_on_initial_connect()
            .ping_interval(Duration::from_secs(2))
            .reconnect_delay_callback(|tries| Duration::from_millis(100 * tries.min(10) as u64))
            .client_capacity(QUEUE)
            .subscription_capacity(QUEUE)
            .event_callback(async |event| crate::say(format_args!("NATS: {event}")));
        match addresses.first().map(|it| (it.username(), it.password())) {
            Some((Some(user), Some(password))) => {
                options = options.user_and_password(user.into(), password.into())
            }
            Some((Some(token), None)) => options = options.token(token.into()),
            _ => {}
        }
        Ok(Self(options.connect(addresses).await?))
    }

    pub fn is_connected(&self) -> bool {
        self.0.connection_state() == State::Connected
    }

    pub async fn subscribe(&self, subject: Subject) -> Result<Subscriber> {
        Ok(self.0.subscribe(subject).await?)
    }

    /// Never waits. Returns whether the message is on its way.
    fn publish(&self, subject: &Subject, message: Vec<u8>) -> bool {
        let published = tokio::task::unconstrained(self.0.publish(subject.clone(), message.into()));
        self.is_connected() && matches!(published.now_or_never(), Some(Ok(())))
    }
}

/// Packets for one node, which travel together.
pub struct Batch {
    subject: Subject,
    bytes: Vec<u8>,
}

impl Batch {
    pub fn new(subject: Subject) -> Self {
        let bytes = Vec::new();
        Self { subject, bytes }
    }

    /// This and the next return whether nothing was dropped.
    pub fn add(&mut self, packet: &[u8], fabric: &Fabric) -> bool {
        let size = u32::try_from(packet.len())
            .unwrap_or_default()
            .to_le_bytes();
        let is_kept =
            self.bytes.len() + size.len() + packet.len() <= MOST_BYTES || self.send(fabric);
        self.bytes.reserve(size.len() + packet.len());
        self.bytes.extend(size);
        self.bytes.extend(packet);
        is_kept
    }

    pub fn send(&mut self, fabric: &Fabric) -> bool {
        self.bytes.is_empty() || fabric.publish(&self.subject, std::mem::take(&mut self.bytes))
    }
}

/// Those of a message, as far as it is whole.
pub fn packets(mut message: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (size, rest) = message.split_first_chunk()?;
        let packet;
        (packet, message) = rest.split_at_checked(u32::from_le_bytes(*size) as usize)?;
        Some(packet)
    })
}
