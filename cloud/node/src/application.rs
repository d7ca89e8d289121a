//! One deployment on this node, from its start to its end.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use cleave_cloud_wire::charter::{MAX_MEMBERS, is_name};
use cleave_cloud_wire::node::Order;
use cleave_cloud_wire::packet::Member;
use futures_util::StreamExt;
use rustix::fs::{MemfdFlags, memfd_create};
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::exchange::{Exchange, Wiring};
use crate::folder::{Folder, Record};
use crate::member::{Ending, Local};
use crate::protocol::{Deployment, Function, LogLine, State, Status};
use crate::{Node, fabric, gateway, supervisor};

/// For all members to make their offers, and again to take their grants.
const TIME_TO_START: Duration = Duration::from_secs(120);

/// So much of a log goes with the error of a member that does not start.
const LINES_IN_AN_ERROR: usize = 10;

/// Where clients reach each function.
pub type Addresses = HashMap<String, SocketAddr>;

pub struct Application {
    pub folder: Arc<Folder>,
    /// By function: where its instances share their code. See [`HOSTS_LOADER_FILE`].
    ///
    /// [`HOSTS_LOADER_FILE`]: cleave_loader::switchboard::HOSTS_LOADER_FILE
    pub loaders: HashMap<usize, OwnedFd>,
    /// A member's state has changed.
    pub changed: Notify,
    exchange: Mutex<Exchange>,
    pub addresses: Addresses,
    tasks: Mutex<JoinSet<()>>,
}

/// The position of this node in a deployment, if that is sound and the node can run it.
pub fn place_of(node: &Node, deployment: &Deployment) -> Result<usize> {
    let Deployment {
        nodes, functions, ..
    } = deployment;
    let mut names = nodes.iter().chain(functions.iter().map(|it| &it.name));
    let is_sound = names.all(|it| is_name(it))
        && deployment.seats().count() <= MAX_MEMBERS
        && deployment.seats().all(|it| it.node < nodes.len());
    ensure!(is_sound, "the deployment is malformed");
    let own = nodes
        .iter()
        .position(|it| *it == node.options.name)
        .context("the deployment is for other nodes")?;
    let crosses = |near: &Function, far: &Function| {
        near.placement.contains(&own) && far.placement.iter().any(|&it| it != own)
    };
    let mut calls = functions.iter().flat_map(|from| {
        from.calls
            .iter()
            .filter_map(move |&to| Some((from, functions.get(to)?)))
    });
    let is_alone = !calls.any(|(from, to)| crosses(from, to) || crosses(to, from));
    ensure!(
        is_alone || node.fabric.is_some(),
        "its functions talk to those of other nodes; start it with --nats URL"
    );
    Ok(own)
}

impl Application {
    pub async fn start(
        node: &Node,
        name: &str,
        folder: Arc<Folder>,
        record: Record,
        earlier: Addresses,
    ) -> Result<Arc<Self>> {
        let (deployment, bell) = (&record.deployment, Arc::new(Notify::new()));
        let own = place_of(node, deployment)?;
        folder.write_programs(deployment)?;
        let (mut listeners, mut addresses) = (Vec::new(), HashMap::new());
        for (position, function) in deployment.functions.iter().enumerate() {
            let Some(port) = function.port.filter(|_| function.placement.contains(&own)) else {
                continue;
            };
            // An upgrade keeps a port that the node has chosen.
            let kept = earlier.get(&function.name).filter(|_| port == 0).copied();
            let address = kept.unwrap_or(SocketAddr::new(node.options.listen.ip(), port));
            let listener = TcpListener::bind(address).await;
            let listener = listener.with_context(|| {
                format!(
                    "cannot listen on {address} for function \"{}\"",
                    function.name
                )
            })?;
            addresses.insert(function.name.clone(), listener.local_addr()?);
            listeners.push((position, listener));
        }
        let placed = deployment
            .functions
            .iter()
            .enumerate()
            .filter(|(_, it)| it.placement.contains(&own));
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let loaders =
            placed.map(|(position, _)| Ok((position, memfd_create("cleave-loader", flags)?)));
        let loaders = loaders.collect::<Result<_>>()?;
        let subscription = match &node.fabric {
            Some(fabric) => Some(
                fabric
                    .subscribe(fabric::subject(&deployment.epoch, &node.options.name))
                    .await?,
            ),
            None => None,
        };
        let wiring = Wiring::new(&record, name, own, bell.clone())?;
        let this = Arc::new_cyclic(|this| Self {
            folder,
            loaders,
            changed: Notify::new(),
            exchange: Exchange::new(record, wiring, node.fabric.clone(), this.clone()).into(),
            addresses,
            tasks: Mutex::default(),
        });

        let mut tasks = JoinSet::new();
        let functions = Vec::from_iter(this.exchange().members.iter().map(|it| it.seat.function));
        for member in 0..functions.len() {
            tasks.spawn(supervisor::supervise(this.clone(), member));
        }
        for (function, listener) in listeners {
            let members = (0..functions.len()).filter(|&it| functions[it] == function);
            tasks.spawn(gateway::serve(this.clone(), listener, members.collect()));
        }
        tasks.spawn(this.clone().hear_members(bell));
        if let Some(subscription) = subscription {
            tasks.spawn(this.clone().hear_fabric(subscription));
        }
        *crate::lock(&this.tasks) = tasks;
        Ok(this)
    }

    async fn hear_members(self: Arc<Self>, bell: Arc<Notify>) {
        loop {
            bell.notified().await;
            self.exchange().pump();
        }
    }

    async fn hear_fabric(self: Arc<Self>, mut subscription: async_nats::Subscriber) {
        while let Some(message) = subscription.next().await {
            let mut exchange = self.exchange();
            fabric::packets(&message.payload).for_each(|it| exchange.route(it, false));
        }
    }

    pub fn exchange(&self) -> MutexGuard<'_, Exchange> {
        crate::lock(&self.exchange)
    }

    pub fn with_member<T>(&self, member: usize, action: impl FnOnce(&mut Local) -> T) -> T {
        action(&mut self.exchange().members[member])
    }

    /// Waits until `look` finds something, and asks it whenever a member's state changes.
    pub async fn when<T>(&self, look: impl Fn(&Exchange) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = look(&self.exchange()) {
                return found;
            }
            changed.await;
        }
    }

    /// Waits until every member is in this state, or one has failed.
    async fn until_all_are(&self, state: State) -> Result<()> {
        let has_failed = |it: &Local| it.restarts > 0 || it.has_refused_grant;
        let settled = self.when(|exchange| {
            let mut members = exchange.members.iter();
            let has_failure = members.clone().any(has_failed);
            (has_failure || members.all(|it| it.state == state)).then_some(())
        });
        let _ = timeout(TIME_TO_START, settled).await;
        let exchange = self.exchange();
        let failed = exchange.members.iter().find(|it| has_failed(it));
        let Some(member) = failed.or(exchange.members.iter().find(|it| it.state != state)) else {
            return Ok(());
        };
        let last = member
            .log
            .iter()
            .skip(member.log.len().saturating_sub(LINES_IN_AN_ERROR));
        let log = String::from_iter(last.flat_map(|(_, line)| ["\n  ", line]));
        Err(anyhow!("{} has not started{log}", member.title))
    }

    pub async fn offers(&self) -> Result<Vec<(Member, Vec<u8>)>> {
        self.until_all_are(State::Unattested).await?;
        Ok(Vec::from_iter(self.exchange().members.iter().filter_map(
            |it| Some((it.seat.member, it.offer.clone()?)),
        )))
    }

    /// Those that are not to be kept warm stop again, once they have sealed their keys.
    pub async fn grant(&self, grants: &HashMap<Member, Vec<u8>>) -> Result<()> {
        self.for_each_member(|exchange, member| {
            if let Some(grant) = grants.get(&exchange.members[member].seat.member) {
                exchange.order(member, &Order::Grant(grant));
            }
        });
        self.until_all_are(State::Running).await?;
        self.for_each_member(|exchange, member| {
            let seat = exchange.members[member].seat;
            if seat.instance >= exchange.record.deployment.functions[seat.function].warm {
                end(exchange, member, Ending::UntilNeeded);
            }
        });
        self.when(|it| {
            it.members
                .iter()
                .all(|it| it.ending != Some(Ending::UntilNeeded))
                .then_some(())
        })
        .await;
        Ok(())
    }

    fn for_each_member(&self, action: impl Fn(&mut Exchange, usize)) {
        let mut exchange = self.exchange();
        (0..exchange.members.len()).for_each(|member| action(&mut exchange, member));
    }

    /// Its tasks refer to it, so it lasts until this is called.
    pub async fn stop(&self) {
        self.for_each_member(|exchange, member| end(exchange, member, Ending::ForGood));
        self.when(|it| {
            it.members
                .iter()
                .all(|it| it.state == State::Stopped)
                .then_some(())
        })
        .await;
        // Last replies may be on their way to clients.
        tokio::task::yield_now().await;
        let mut tasks = std::mem::take(&mut *crate::lock(&self.tasks));
        tasks.shutdown().await;
    }

    pub fn status(&self) -> Vec<Status> {
        let exchange = self.exchange();
        let deployment = &exchange.record.deployment;
        let status = |it: &Local| Status {
            function: deployment.functions[it.seat.function].name.clone(),
            instance: it.seat.instance,
            node: deployment.nodes[it.seat.node].clone(),
            state: it.state,
            restarts: it.restarts,
            process: it.process,
            address: self
                .addresses
                .get(&deployment.functions[it.seat.function].name)
                .copied(),
        };
        exchange.members.iter().map(status).collect()
    }

    pub fn logs(&self, wanted: Option<&str>) -> Vec<LogLine> {
        let (exchange, mut lines) = (self.exchange(), Vec::new());
        for member in &exchange.members {
            let function = &exchange.record.deployment.functions[member.seat.function].name;
            let log = member
                .log
                .iter()
                .filter(|_| wanted.is_none_or(|it| it == function));
            lines.extend(log.map(|(time, text)| LogLine {
                time: *time,
                function: function.clone(),
                instance: member.seat.instance,
                text: text.clone(),
            }));
        }
        lines
    }
}

fn end(exchange: &mut Exchange, member: usize, ending: Ending) {
    let local = &mut exchange.members[member];
    (local.is_wanted, local.ending) = (false, Some(ending));
    local.changed.notify_one();
    exchange.order(member, &Order::Stop);
}
