//! Carries clients' TLS to the members of one function, and back.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use cleave_cloud_wire::node::{MAX_CONNECTIONS, Order, PIECES};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::application::Application;
use crate::protocol::State;

const PIECE_BYTES: usize = 16 << 10;

/// A client that leaves more than this unread is cut off.
const MOST_UNREAD: usize = 4 << 20;

/// For a client's first byte, and then for its member to be running.
const TIME_TO_BEGIN: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// A client that is still sending is given this long to read why it was refused.
const LINGER: Duration = Duration::from_secs(2);

/// The member's side of a connection, which ends when this is dropped.
pub struct Client {
    outgoing: mpsc::UnboundedSender<(Vec<u8>, OwnedSemaphorePermit)>,
    room: Arc<Semaphore>,
    allowance: Arc<Semaphore>,
}

impl Client {
    /// Returns whether there was room.
    pub fn send(&self, bytes: &[u8]) -> bool {
        let size = bytes.len().max(1).try_into().unwrap_or(u32::MAX);
        let room = self.room.clone().try_acquire_many_owned(size);
        room.is_ok_and(|room| self.outgoing.send((bytes.into(), room)).is_ok())
    }

    pub fn allow_more(&self) {
        if self.allowance.available_permits() <= PIECES {
            self.allowance.add_permits(PIECES);
        }
    }
}

/// `members` take turns.
pub async fn serve(application: Arc<Application>, listener: TcpListener, members: Vec<usize>) {
    let mut connections = JoinSet::new();
    for &member in members.iter().cycle() {
        match listener.accept().await {
            Ok((stream, _)) => {
                while connections.try_join_next().is_some() {}
                if connections.len() < 2 * MAX_CONNECTIONS * members.len() {
                    connections.spawn(converse(application.clone(), member, stream));
                }
            }
            // The node has no descriptor left.
            Err(_) => sleep(Duration::from_millis(100)).await,
        }
    }
}

async fn converse(
    application: Arc<Application>,
    member: usize,
    mut stream: TcpStream,
) -> Option<()> {
    static LAST: AtomicU64 = AtomicU64::new(0);
    stream.set_nodelay(true).ok()?;
    timeout(TIME_TO_BEGIN, stream.peek(&mut [0]))
        .await
        .ok()?
        .ok()
        .filter(|&it| it > 0)?;
    application.with_member(member, |it| it.want());
    let is_running = application.when(|it| {
        let local = &it.members[member];
        (local.state == State::Running && local.ending.is_none()).then_some(())
    });
    timeout(TIME_TO_BEGIN, is_running).await.ok()?;

    let (number, (outgoing, mut to_write)) =
        (LAST.fetch_add(1, Relaxed), mpsc::unbounded_channel());
    let (room, allowance) = (
        Semaphore::new(MOST_UNREAD).into(),
        Arc::new(Semaphore::new(2 * PIECES)),
    );
    let client = Client {
        outgoing,
        room,
        allowance: allowance.clone(),
    };
    application.with_member(member, |it| it.clients.insert(number, client));
    let connection = Connection {
        application: &application,
        member,
        number,
        traffic: Notify::new(),
    };
    connection.tell(&Order::Connected(number));
    let (reader, mut writer) = stream.split();
    tokio::select! {
        _ = connection.copy_in(reader, &allowance) => {}
        _ = connection.copy_out(&mut to_write, &mut writer) => {}
        () = async { while timeout(LONGEST_SILENCE, connection.traffic.notified()).await.is_ok() {} } => {}
    }
    connection.tell(&Order::Received(number, &[]));
    application.with_member(member, |it| it.clients.remove(&number));
    stream.shutdown().await.ok()?;
    timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink()))
        .await
        .ok()
        .map(drop)
}

struct Connection<'a> {
    application: &'a Application,
    member: usize,
    number: u64,
    traffic: Notify,
}

impl Connection<'_> {
    fn tell(&self, order: &Order<'_>) {
        let mut exchange = self.application.exchange();
        if exchange.members[self.member]
            .clients
            .contains_key(&self.number)
        {
            exchange.order(self.member, order);
        }
    }

    /// A client that has finished sending may still be answered, so that does not end this.
    async fn copy_in(&self, mut reader: ReadHalf<'_>, allowance: &Semaphore) -> Option<()> {
        let mut piece = vec![0; PIECE_BYTES];
        loop {
            allowance.acquire().await.ok()?.forget();
            let size = reader.read(&mut piece).await.ok()?;
            self.tell(&Order::Received(self.number, &piece[..size]));
            self.traffic.notify_one();
            if size == 0 {
                return std::future::pending().await;
            }
        }
    }

    async fn copy_out(
        &self,
        pieces: &mut mpsc::UnboundedReceiver<(Vec<u8>, OwnedSemaphorePermit)>,
        writer: &mut WriteHalf<'_>,
    ) -> Option<()> {
        loop {
            let (bytes, _room) = pieces.recv().await?;
            writer.write_all(&bytes).await.ok()?;
            self.traffic.notify_one();
        }
    }
}
