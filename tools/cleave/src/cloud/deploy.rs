//! `cleave deploy` and `cleave up`.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::net::SocketAddr;
use std::sync::{Arc, mpsc};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};
use cleave_node::protocol::{self, Answer, Command, Deployment};
use cleave_verify::Verifier;
use serde_json::json;

use super::history::History;
use super::manifest::Node;
use super::nodes::{Nodes, address_file};
use super::{Application, Subject, build, kubernetes, root};
use crate::identity::{Program, make_folder};
use crate::{attestation, terminal};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    build: build::Options,
    /// Let a function that has moved to another node start with empty state
    #[arg(long, conflicts_with = "kubernetes")]
    leave_state: bool,
    /// Set up the manifest's nodes on a cluster. Deploy again without this once they run
    #[arg(long, conflicts_with = "build")]
    kubernetes: bool,
    #[command(flatten)]
    cluster: kubernetes::Options,
}

#[derive(clap::Args)]
pub struct UpOptions {
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    build: build::Options,
    /// Where to serve health and metrics. Functions' ports are at the same address
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:0")]
    listen: SocketAddr,
}

pub fn run(options: &Options) -> Result<()> {
    let application = options.subject.read()?;
    let Application { manifest, owner } = &application;
    if options.kubernetes {
        return kubernetes::run(manifest, owner.hash, &options.cluster);
    }
    let nodes = Nodes::of(&application)?;
    // Either way, no node stops what it runs unless all are there, and take this owner's commands.
    if nodes.is_up || options.leave_state {
        nodes
            .ask_each(|_| Command::Status)
            .into_iter()
            .try_for_each(|it| it.map(drop))?;
    } else {
        History::read(&application)?.require_state_to_follow(&application, &nodes)?;
    }
    deploy(
        &application,
        &nodes,
        build::build(manifest, owner.hash, &options.build)?,
    )
}

pub fn up(options: &UpOptions) -> Result<()> {
    let application = Arc::new(options.subject.read()?);
    let Application { manifest, owner } = &*application;
    let mut announcement = claim(&application)?;
    let programs = build::build(manifest, owner.hash, &options.build)?;
    let name = Node::local().name;
    let node = cleave_node::Options {
        folder: super::node::usual_folder(&name)?,
        name,
        owners: vec![owner.hash],
        listen: options.listen,
        nats: Vec::new(),
        is_transient: true,
    };
    let (failures, failure) = mpsc::channel();
    let application = application.clone();
    let be_root = move || {
        let nodes = Nodes::of(&application)?;
        if let Err(error) = deploy(&application, &nodes, programs) {
            let _ = failures.send(error);
            nodes.ask(0, Command::Down)?;
        }
        anyhow::Ok(())
    };
    cleave_node::run(node, |address| {
        write!(announcement, "{address}")?;
        std::thread::spawn(be_root);
        Ok(())
    })?;
    failure.try_recv().map_or(Ok(()), Err)
}

/// The file of [`address_file`], empty and locked.
fn claim(application: &Application) -> Result<File> {
    let path = address_file(application)?;
    make_folder(path.parent().context("it is in a folder")?)?;
    let unwritable = || format!("cannot write {}", path.display());
    let file = File::options()
        .create(true)
        .append(true)
        .open(&path)
        .with_context(unwritable)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => bail!(
            "{} is up already; change it with `cleave deploy`, or stop it with `cleave down`",
            application.manifest.name
        ),
        locked => locked.with_context(unwritable)?,
    }
    file.set_len(0).with_context(unwritable)?;
    Ok(file)
}

fn deploy(application: &Application, nodes: &Nodes<'_>, programs: Vec<Vec<u8>>) -> Result<()> {
    let manifest = &application.manifest;
    // A mistake in what is trusted comes before anything is stopped.
    verifier(application, nodes)?;
    let identities = programs.iter().map(|it| {
        Ok(Program::parse(it.clone(), "a function")?
            .bundle
            .identities())
    });
    let identities = identities.collect::<Result<Vec<_>>>()?;
    let deployment = plan(application, nodes)?;
    let with_programs = |node| {
        let mut own = deployment.clone();
        let placed = own
            .functions
            .iter_mut()
            .zip(&programs)
            .filter(|(it, _)| it.placement.contains(&node));
        placed.for_each(|(function, program)| function.program.clone_from(program));
        Command::Deploy(own)
    };
    let mut offers = HashMap::new();
    let homes = Vec::from_iter(deployment.seats().map(|it| it.node));
    for (node, answer) in nodes.ask_each(with_programs).into_iter().enumerate() {
        let Answer::Offers(made) = answer? else {
            continue;
        };
        offers.extend(
            made.into_iter()
                .filter(|it| homes.get(it.0 as usize) == Some(&node)),
        );
    }

    // Only now is this machine sure to have a platform key.
    let members = root::attest(
        &deployment,
        &offers,
        &identities,
        &verifier(application, nodes)?,
    )?;
    let issued = humantime::format_rfc3339_micros(SystemTime::now()).to_string();
    let grants = root::grants(application, &members, &issued)?;
    let grants_of = |node| {
        Vec::from_iter(
            grants
                .iter()
                .filter(|it| it.0 == node)
                .map(|it| (it.1, it.2.clone())),
        )
    };
    let mut lines = vec![format!("Owner {}", hex::encode(application.owner.hash))];
    for (node, answer) in nodes
        .ask_each(|it| Command::Grant(deployment.epoch, grants_of(it)))
        .into_iter()
        .enumerate()
    {
        let Answer::Status(members) = answer? else {
            bail!("{} has been taken down meanwhile", manifest.name)
        };
        let exposed = members.iter().filter_map(|it| {
            Some(format!(
                "{}: https://{}",
                it.function,
                nodes.address_of(node, it)?
            ))
        });
        lines.extend(exposed);
    }
    if !nodes.is_up {
        History::record(application, nodes, &issued)?;
    }
    lines.dedup();
    lines.push(format!("{} is up", manifest.name));
    terminal::print(&lines.join("\n"))
}

/// It has no programs yet.
fn plan(application: &Application, nodes: &Nodes<'_>) -> Result<Deployment> {
    let functions = &application.manifest.functions;
    let place = |function: &super::manifest::Function| protocol::Function {
        name: function.name.clone(),
        placement: (0..function.instances)
            .map(|it| if nodes.is_up { 0 } else { function.node_of(it) })
            .collect(),
        warm: function.warm,
        calls: (0..functions.len())
            .filter(|&it| function.calls.contains(&functions[it].name))
            .collect(),
        port: function.http.as_ref().map(|it| it.port),
        program: Vec::new(),
    };
    let mut epoch = [0; 16];
    getrandom::fill(&mut epoch)?;
    let nodes = nodes.all.iter().map(|it| it.name.clone()).collect();
    Ok(Deployment {
        epoch,
        nodes,
        functions: functions.iter().map(place).collect(),
    })
}

/// It judges platforms alone. Which builds are right is for the root, and then for its statement.
pub(super) fn verifier(application: &Application, nodes: &Nodes<'_>) -> Result<Verifier> {
    let manifest = &application.manifest;
    let mut platforms = manifest.trust.process_platforms.clone().unwrap_or_default();
    let is_here = match manifest.nodes.is_empty() {
        true => manifest.trust.process_platforms.is_none(),
        false => nodes.is_up,
    };
    platforms.extend(is_here.then(|| "this-machine".into()));
    let [platforms, states, advisories] = [
        platforms,
        manifest.trust.states.clone().unwrap_or_default(),
        manifest.trust.advisories.clone(),
    ]
    .map(|it| json!(it));
    let policy = format!(
        "allow_development = true\nallow_debug = true\nprocess_platforms = {platforms}\nstates = {states}\nadvisories = {advisories}"
    );
    attestation::group_verifier(&policy, manifest.trust.collateral.as_deref())
}
