//! An owner's commands to the nodes of an application.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use cleave_cloud_wire::{decode, encode};
use cleave_flows::signed;
use cleave_node::protocol::*;
use sha2::{Digest, Sha256};

use super::Application;
use super::manifest::Node;

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
/// Longer than a node takes to stop one deployment and give up on the next.
const TIME_TO_ANSWER: Duration = Duration::from_secs(600);

pub struct Nodes<'a> {
    application: &'a Application,
    pub all: Vec<Node>,
    /// There is only `cleave up`'s, whatever the manifest says.
    pub is_up: bool,
    agent: ureq::Agent,
}

/// While `cleave up` runs, it has this file locked, and its address is in it.
pub fn address_file(application: &Application) -> Result<PathBuf> {
    let folder = super::node::usual_folder(&Node::local().name)?;
    Ok(
        cleave_node::path_of(&folder, &application.owner.hash, &application.manifest.name)
            .join("up"),
    )
}

impl<'a> Nodes<'a> {
    pub fn of(application: &'a Application) -> Result<Self> {
        let path = address_file(application)?;
        let is_up = File::open(&path).is_ok_and(|it| it.try_lock_shared().is_err());
        let all = match is_up {
            true => vec![Node {
                address: std::fs::read_to_string(&path)?,
                ..Node::local()
            }],
            false => application.manifest.nodes_or_local(),
        };
        ensure!(
            !all[0].address.is_empty(),
            "`cleave up` is still building the application"
        );
        let config = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(TIME_TO_CONNECT))
            .timeout_global(Some(TIME_TO_ANSWER));
        Ok(Self {
            application,
            all,
            is_up,
            agent: config.build().into(),
        })
    }

    /// Gives each node its command, all at once.
    pub fn ask_each(&self, command: impl Fn(usize) -> Command + Sync) -> Vec<Result<Answer>> {
        std::thread::scope(|scope| {
            let command = &command;
            let asked =
                (0..self.all.len()).map(|it| scope.spawn(move || self.ask(it, command(it))));
            Vec::from_iter(asked)
                .into_iter()
                .map(|it| it.join().expect("a panic aborts"))
                .collect()
        })
    }

    pub fn ask(&self, position: usize, command: Command) -> Result<Answer> {
        let node = &self.all[position];
        self.exchange(node, command)
            .with_context(|| format!("node \"{}\" at {}", node.name, node.address))
    }

    fn exchange(&self, node: &Node, command: Command) -> Result<Answer> {
        const STRANGE: &str = "it does not answer as a node of this version of Cleave does";
        let Application { manifest, owner } = self.application;
        let body = encode(&Request {
            node: node.name.clone(),
            application: manifest.name.clone(),
            command,
        });
        ensure!(
            body.len() <= MAX_BYTES,
            "its functions are over 512 MiB in all"
        );
        let url = |path| format!("http://{}{path}", node.address);
        let asked = self
            .agent
            .get(url(CHALLENGE_PATH))
            .config()
            .timeout_global(Some(TIME_TO_CONNECT))
            .build()
            .call();
        let mut asked =
            asked.context("cannot reach it; start `cleave node` there, or use `cleave up`")?;
        ensure!(asked.status().is_success(), STRANGE);
        let mut warrant = Warrant {
            challenge: asked
                .body_mut()
                .with_config()
                .limit(1024)
                .read_to_vec()
                .context(STRANGE)?,
            nonce: [0; 16],
            digest: Sha256::digest(&body).into(),
            signature: Vec::new(),
        };
        getrandom::fill(&mut warrant.nonce)?;
        warrant.signature = signed::sign(&owner.key, &warrant.signed());
        let request = self
            .agent
            .post(url(COMMAND_PATH))
            .header(WARRANT_HEADER, hex::encode(encode(&warrant)));
        // So that a refusal is read before a long body is sent.
        let mut response = request.header("expect", "100-continue").send(body)?;
        let answer = response
            .body_mut()
            .with_config()
            .limit(MAX_BYTES as u64)
            .read_to_vec()?;
        if !response.status().is_success() {
            bail!("{}", String::from_utf8_lossy(&answer));
        }
        decode(&answer).context(STRANGE)
    }

    /// Where clients reach a member of that node's.
    pub fn address_of(&self, node: usize, status: &Status) -> Option<String> {
        Some(format!(
            "{}:{}",
            self.all[node].host_and_port().0,
            status.address?.port()
        ))
    }
}
