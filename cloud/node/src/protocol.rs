//! What an owner asks of a node, over HTTP.
//!
//! `GET /challenge` gives bytes that are good for a minute. `POST /command` then has a [`Request`] as its
//! body, and a [`Warrant`] for it in a header. The answer is an [`Answer`], or an error's text.

use std::net::SocketAddr;
use std::time::SystemTime;

use cleave_cloud_wire::packet::Member;
use serde::{Deserialize, Serialize};

/// See the module.
pub const CHALLENGE_PATH: &str = "/challenge";
/// Likewise.
pub const COMMAND_PATH: &str = "/command";
/// The header, which is in hexadecimal.
pub const WARRANT_HEADER: &str = "cleave-warrant";

/// The most bytes in a request or an answer.
pub const MAX_BYTES: usize = 512 << 20;

/// An owner's signature for one request. A node checks it before it reads the body.
#[derive(Serialize, Deserialize)]
pub struct Warrant {
    /// The node's.
    pub challenge: Vec<u8>,
    /// Random.
    pub nonce: [u8; 16],
    /// The body's SHA-256.
    pub digest: [u8; 32],
    /// Of [`Self::signed`].
    pub signature: Vec<u8>,
}

impl Warrant {
    /// The parts that are signed.
    pub fn signed(&self) -> [&[u8]; 4] {
        [
            b"Cleave: a command to a node, form 1",
            &self.challenge,
            &self.nonce,
            &self.digest,
        ]
    }
}

/// A command about one of the signer's applications.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "as they are named")]
pub struct Request {
    pub node: String,
    pub application: String,
    pub command: Command,
}

/// See [`Request`].
#[derive(Serialize, Deserialize)]
pub enum Command {
    /// Stops any earlier deployment, starts this one, and gives its members' [`Answer::Offers`].
    Deploy(Deployment),
    /// Hands the members of that deployment their grants, and gives the status once they have them.
    Grant(Epoch, Vec<(Member, Vec<u8>)>),
    /// Gives [`Answer::Status`].
    Status,
    /// Gives [`Answer::Logs`], of one function or of all.
    Logs(Option<String>),
    /// Gives the file names of its [`Answer::Stores`], whether or not it is running.
    Stores,
    /// Stops the application for good, keeps its state, and gives the last status.
    Down,
}

/// See [`Command`].
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "the commands describe them")]
pub enum Answer {
    Offers(Vec<(Member, Vec<u8>)>),
    Status(Vec<Status>),
    Logs(Vec<LogLine>),
    Stores(Vec<String>),
    /// The node does not have the application.
    Absent,
}

/// It is random, and new for each deployment.
pub type Epoch = [u8; 16];

/// An application, as one node gets it. Nodes store this, so a change needs a new format there.
#[derive(Clone, Serialize, Deserialize)]
pub struct Deployment {
    /// See above.
    pub epoch: Epoch,
    /// The names of all its nodes.
    pub nodes: Vec<String>,
    /// Members are numbered through these.
    pub functions: Vec<Function>,
}

/// One of a deployment's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Function {
    /// As in the manifest.
    pub name: String,
    /// For each instance, the position of its node.
    pub placement: Vec<usize>,
    /// So many are kept running. The others start when they are first needed.
    pub warm: usize,
    /// The positions of the functions that it calls.
    pub calls: Vec<usize>,
    /// Where clients reach it.
    pub port: Option<u16>,
    /// Empty if no instance is on this node.
    pub program: Vec<u8>,
}

/// A member's place in a deployment.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the last three are positions")]
pub struct Seat {
    pub member: Member,
    pub function: usize,
    pub instance: usize,
    pub node: usize,
}

impl Deployment {
    /// In the order of their numbers.
    pub fn seats(&self) -> impl Iterator<Item = Seat> {
        let functions = self.functions.iter().enumerate();
        let all = functions.flat_map(|(function, it)| {
            it.placement
                .iter()
                .enumerate()
                .map(move |place| (function, place))
        });
        (0..)
            .zip(all)
            .map(|(member, (function, (instance, &node)))| Seat {
                member,
                function,
                instance,
                node,
            })
    }
}

/// What a member is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Its process has not been heard from yet.
    Starting,
    /// It waits for the root.
    Unattested,
    /// It has keys.
    Running,
    /// It starts when it is needed.
    Dormant,
    /// It has ended unasked, and is about to be started again.
    Crashed,
    /// For good.
    Stopped,
}

/// Of one member.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "as they are named")]
pub struct Status {
    pub function: String,
    pub instance: usize,
    pub node: String,
    pub state: State,
    pub restarts: usize,
    /// That of its host.
    pub process: Option<u32>,
    /// Where clients reach it.
    pub address: Option<SocketAddr>,
}

/// What a member has written, or what its node says of it.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "as they are named")]
pub struct LogLine {
    pub time: SystemTime,
    pub function: String,
    pub instance: usize,
    pub text: String,
}
