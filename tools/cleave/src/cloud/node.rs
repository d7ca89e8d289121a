//! `cleave node`.

use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use cleave_cloud_wire::charter::is_name;
use cleave_verify::Digest;

use super::manifest::Node;
use super::owner::Owner;
use crate::identity::keys;
use crate::terminal;

#[derive(clap::Args)]
pub struct Options {
    /// What manifests call it
    #[arg(long, default_value_t = Node::local().name, value_parser = name)]
    name: String,
    /// Take deployments from this owner, as `cleave keygen --owner` printed it. It may be repeated
    /// [default: your own key]
    #[arg(long, value_name = "HEX")]
    owner: Vec<Digest>,
    /// Where to take commands. Functions' ports are at the same address
    #[arg(long, value_name = "ADDRESS:PORT", default_value = Node::LOCAL_ADDRESS)]
    listen: SocketAddr,
    /// A NATS server, which carries messages to other nodes. It may be repeated
    #[arg(long, value_name = "URL")]
    nats: Vec<String>,
    /// Where to keep deployments and sealed state [default: ~/.local/share/cleave/nodes/NAME]
    #[arg(long)]
    folder: Option<PathBuf>,
}

fn name(text: &str) -> Result<String, &'static str> {
    is_name(text)
        .then(|| text.into())
        .ok_or("a name has 1 to 63 letters, digits, '-' and '_'")
}

pub fn usual_folder(name: &str) -> Result<PathBuf> {
    Ok(keys::data_folder()?.join("nodes").join(name))
}

pub fn run(options: Options) -> Result<()> {
    let Options {
        name,
        owner,
        listen,
        nats,
        folder,
    } = options;
    let owners = match owner.is_empty() {
        true => vec![Owner::read(None)?.hash],
        false => owner.iter().map(|it| it.0).collect(),
    };
    let folder = std::path::absolute(folder.map_or_else(|| usual_folder(&name), Ok)?)?;
    let greeting = format!("Node \"{name}\" is listening on");
    let options = cleave_node::Options {
        name,
        owners,
        listen,
        nats,
        folder,
        is_transient: false,
    };
    cleave_node::run(options, |address| {
        terminal::print(&format!("{greeting} {address}"))
    })
}
