//! `cleave node`: the daemon that runs cloud functions on one machine. Nothing that they keep secret
//! depends on it. It has one thread, and one more for each application that only waits for its bell.

mod application;
mod board;
mod exchange;
mod fabric;
mod folder;
mod gateway;
mod member;
mod metrics;
pub mod protocol;
mod server;
mod supervisor;
mod warrants;

use std::collections::BTreeMap;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::charter::{KeyHash, is_name};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use self::application::{Addresses, Application};
use self::fabric::Fabric;
pub use self::folder::path_of;
use self::folder::{Folder, Record};
use self::protocol::{Answer, Command, Deployment, Request};
use self::warrants::Warrants;

/// How a node runs.
pub struct Options {
    /// As manifests know it.
    pub name: String,
    /// Whose commands it takes.
    pub owners: Vec<KeyHash>,
    /// Functions' own ports are at this address too.
    pub listen: SocketAddr,
    /// The URLs of NATS servers.
    pub nats: Vec<String>,
    /// An absolute path.
    pub folder: PathBuf,
    /// It keeps no deployment for a later run, and ends when an application is taken down.
    pub is_transient: bool,
}

type Key = (KeyHash, String);

struct Node {
    options: Options,
    fabric: Option<Fabric>,
    warrants: Mutex<Warrants>,
    applications: Mutex<BTreeMap<Key, Arc<Application>>>,
    /// Held by whatever starts or stops an application.
    turn: tokio::sync::Mutex<()>,
    is_done: Notify,
}

/// Runs a node until SIGINT or SIGTERM. It must be called on the thread that lasts longest.
pub fn run(options: Options, on_listening: impl FnOnce(SocketAddr) -> Result<()>) -> Result<()> {
    // Each member takes two.
    let most = getrlimit(Resource::Nofile).maximum;
    setrlimit(
        Resource::Nofile,
        Rlimit {
            current: most,
            maximum: most,
        },
    )?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime.block_on(serve(options, on_listening))
}

async fn serve(
    options: Options,
    on_listening: impl FnOnce(SocketAddr) -> Result<()>,
) -> Result<()> {
    let listener = TcpListener::bind(options.listen).await;
    let listener = listener.with_context(|| {
        format!(
            "cannot listen on {}; choose another with --listen",
            options.listen
        )
    })?;
    let (mut interrupt, mut terminate) = (
        signal(SignalKind::interrupt())?,
        signal(SignalKind::terminate())?,
    );
    let node = Arc::new(Node {
        fabric: match options.nats.is_empty() {
            true => None,
            false => Some(Fabric::connect(&options.nats).await?),
        },
        warrants: Warrants::new(options.owners.clone())?.into(),
        applications: Mutex::default(),
        turn: tokio::sync::Mutex::default(),
        is_done: Notify::new(),
        options,
    });
    node.resume_all().await;
    on_listening(listener.local_addr()?)?;
    let ending = node.clone();
    let server = axum::serve(listener, server::router(node.clone()));
    let server = server.with_graceful_shutdown(async move { ending.is_done.notified().await });
    tokio::select! {
        served = server.into_future() => served?,
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    let all = std::mem::take(&mut *lock(&node.applications));
    let stopping = all
        .into_values()
        .map(|it| tokio::spawn(async move { it.stop().await }));
    for stopped in Vec::from_iter(stopping) {
        stopped.await?;
    }
    Ok(())
}

impl Node {
    async fn resume_all(&self) {
        for &owner in self
            .options
            .owners
            .iter()
            .filter(|_| !self.options.is_transient)
        {
            for name in folder::deployed(&self.options.folder, &owner) {
                if let Err(error) = self.resume((owner, name.clone())).await {
                    say(format_args!("{name}: {error:#}"));
                }
            }
        }
    }

    async fn resume(&self, key: Key) -> Result<()> {
        let folder = self.take_folder(&key)?;
        let record = folder.load()?;
        self.start(key, folder, record, Addresses::new())
            .await
            .map(drop)
    }

    fn path_of(&self, (owner, name): &Key) -> PathBuf {
        path_of(&self.options.folder, owner, name)
    }

    fn take_folder(&self, key: &Key) -> Result<Arc<Folder>> {
        Folder::take(self.path_of(key)).map(Arc::new)
    }

    async fn start(
        &self,
        key: Key,
        folder: Arc<Folder>,
        record: Record,
        earlier: Addresses,
    ) -> Result<Arc<Application>> {
        let application = Application::start(self, &key.1, folder, record, earlier).await?;
        lock(&self.applications).insert(key, application.clone());
        Ok(application)
    }

    fn find(&self, key: &Key) -> Option<Arc<Application>> {
        lock(&self.applications).get(key).cloned()
    }

    async fn obey(&self, owner: KeyHash, request: Request) -> Result<Answer> {
        let (own, key) = (&self.options.name, (owner, request.application));
        ensure!(
            request.node == *own,
            "the node at this address is called \"{own}\""
        );
        ensure!(is_name(&key.1), "the application's name is malformed");
        Ok(match (request.command, self.find(&key)) {
            (Command::Deploy(deployment), _) => {
                Answer::Offers(self.deploy(key, deployment).await?.offers().await?)
            }
            (Command::Down, _) => self.take_down(&key).await?,
            (Command::Stores, _) => Answer::Stores(folder::stores(&self.path_of(&key))),
            (_, None) => Answer::Absent,
            (Command::Status, Some(it)) => Answer::Status(it.status()),
            (Command::Logs(function), Some(it)) => Answer::Logs(it.logs(function.as_deref())),
            (Command::Grant(epoch, grants), Some(it)) => {
                let is_current = || {
                    self.find(&key)
                        .is_some_and(|it| it.exchange().record.deployment.epoch == epoch)
                };
                ensure!(is_current(), "another deployment has come meanwhile");
                it.grant(&grants.into_iter().collect()).await?;
                ensure!(is_current(), "another deployment has come meanwhile");
                self.save(&it.folder, &it.exchange().record)?;
                Answer::Status(it.status())
            }
        })
    }

    async fn deploy(&self, key: Key, deployment: Deployment) -> Result<Arc<Application>> {
        let _turn = self.turn.lock().await;
        application::place_of(self, &deployment)?;
        let (folder, addresses) = match self.stop(&key).await {
            Some(earlier) => (earlier.folder.clone(), earlier.addresses.clone()),
            None => (self.take_folder(&key)?, Addresses::new()),
        };
        let record = Record {
            deployment,
            kept: BTreeMap::new(),
        };
        self.save(&folder, &record)?;
        self.start(key, folder, record, addresses).await
    }

    async fn take_down(&self, key: &Key) -> Result<Answer> {
        let _turn = self.turn.lock().await;
        if self.options.is_transient {
            self.is_done.notify_one();
        }
        let status = self.stop(key).await.map(|it| it.status());
        // One that could not be started has a record too.
        if !self.options.is_transient {
            folder::forget(&self.path_of(key))?;
        }
        Ok(status.map_or(Answer::Absent, Answer::Status))
    }

    async fn stop(&self, key: &Key) -> Option<Arc<Application>> {
        let application = lock(&self.applications).remove(key)?;
        application.stop().await;
        Some(application)
    }

    fn save(&self, folder: &Folder, record: &Record) -> Result<()> {
        if self.options.is_transient {
            Ok(())
        } else {
            folder.save(record)
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One line of the node's own log. Functions' text cannot steer a terminal.
fn say(line: std::fmt::Arguments<'_>) {
    let line = line.to_string().replace(char::is_control, " ") + "\n";
    let _ = std::io::stderr().write_all(line.as_bytes());
}
