//! `cleave invoke`.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use cleave_cloud_wire::charter::MAX_MESSAGE;
use cleave_node::protocol::{Answer, Command, State};

use super::history::History;
use super::manifest::{self, Function};
use super::nodes::Nodes;
use super::statement::Statement;
use super::{Application, Subject, deploy};
use crate::attestation::{self, caller, http};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    subject: Subject,
    /// One that the manifest lets clients reach
    function: String,
    /// The type of the request
    #[arg(value_name = "TYPE")]
    name: String,
    /// Its bytes [default: none]
    body: Option<OsString>,
    /// Take them from this file, or with "-" from standard input
    #[arg(long, conflicts_with = "body")]
    file: Option<PathBuf>,
    /// Name the request, so that it takes effect once however often it is given
    #[arg(long, value_name = "KEY", value_parser = key)]
    id: Option<String>,
    /// Call with this key, from `cleave keygen --caller` [default: the owner's]
    #[arg(long, value_name = "FILE")]
    caller: Option<PathBuf>,
    /// Call the function there, and do not ask its node where it is
    #[arg(long, value_name = "HOST:PORT")]
    connect: Option<String>,
}

fn key(text: &str) -> Result<String, &'static str> {
    let is_key = (1..=255).contains(&text.len()) && text.bytes().all(|it| it.is_ascii_graphic());
    is_key
        .then(|| text.into())
        .ok_or("a key has 1 to 255 visible ASCII characters, and no space")
}

pub fn run(options: &Options) -> Result<()> {
    let application = options.subject.read()?;
    let function = application.function(&options.function)?;
    let name = &function.name;
    let exposed = function.http.as_ref().with_context(|| {
        format!("clients cannot reach \"{name}\", as the manifest has no [function.{name}.http]")
    })?;
    let types = Vec::from_iter(exposed.types.iter().map(String::as_str));
    ensure!(
        types.contains(&&*options.name),
        manifest::unknown("exposed type", &options.name, &types)
    );
    let body = match &options.file {
        Some(path) => read(path).with_context(|| format!("cannot read {}", path.display()))?,
        None => options
            .body
            .clone()
            .unwrap_or_default()
            .into_encoded_bytes(),
    };
    let most = function.limits.message;
    ensure!(
        body.len() <= most,
        "the request is over {most} bytes, which is the `message` limit of \"{name}\""
    );

    let nodes = Nodes::of(&application)?;
    let address = options
        .connect
        .clone()
        .map_or_else(|| find(&nodes, function), Ok)?;
    let mut connection = connect(&application, &nodes, options, &address)?;
    // A handler takes as long as it takes.
    connection.sock.set_read_timeout(None)?;
    let response = http::exchange(&mut connection, &format!("POST /{}", options.name), options.id.as_deref(), &body)
        .with_context(|| format!("\"{name}\" has not replied, and the request may have taken effect; one with --id is safe to repeat"))?;
    if response.code != 200 {
        bail!(
            "\"{name}\" has answered {}: {}",
            response.code,
            String::from_utf8_lossy(&response.body).trim_end()
        );
    }
    std::io::stdout()
        .write_all(&response.body)
        .context("cannot write to standard output")
}

/// A little more than a request holds, if there is more.
fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path == "-" {
        true => Box::new(std::io::stdin()),
        false => Box::new(std::fs::File::open(path)?),
    };
    let mut bytes = Vec::new();
    source
        .take(MAX_MESSAGE as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// On the first of its nodes that answers.
fn find(nodes: &Nodes<'_>, function: &Function) -> Result<String> {
    let mut failure = anyhow!("\"{}\" is not deployed", function.name);
    for &node in if nodes.is_up {
        &[0][..]
    } else {
        &function.nodes
    } {
        match nodes.ask(node, Command::Status) {
            Ok(Answer::Status(members)) => {
                let Some(member) = members.iter().find(|it| it.function == function.name) else {
                    continue;
                };
                match nodes.address_of(node, member) {
                    Some(address) if member.state != State::Unattested => return Ok(address),
                    _ => {
                        failure = anyhow!(
                            "\"{}\" has no keys or no port; run `cleave deploy`",
                            function.name
                        )
                    }
                }
            }
            Ok(_) => {}
            Err(error) => failure = error,
        }
    }
    Err(failure)
}

/// Nothing is sent to what is not that function, of the owner's latest deployment.
fn connect(
    application: &Application,
    nodes: &Nodes<'_>,
    options: &Options,
    address: &str,
) -> Result<http::Connection> {
    let verifier = deploy::verifier(application, nodes)?;
    let (policy, caller) = (
        verifier.policy.clone(),
        caller::read(options.caller.as_ref().unwrap_or(&application.owner.path))?,
    );
    let (mut connection, enclave, _) = attestation::connect(verifier, address, Some(caller))?;
    let mut check = || {
        let (statement, function) =
            Statement::fetch(&mut connection, &enclave, &application.owner.hash, &policy)?;
        let is_wanted =
            statement.application == application.manifest.name && function == options.function;
        ensure!(
            is_wanted,
            "it is function \"{function}\" of {}",
            statement.application
        );
        if nodes.is_up {
            Ok(())
        } else {
            History::read(application)?.require_latest(&statement.issued)
        }
    };
    check().with_context(|| format!("{address} is refused"))?;
    Ok(connection)
}
