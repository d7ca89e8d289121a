//! `cleave deploy --kubernetes`: runs a manifest's nodes on a cluster.

mod objects;

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use cleave_cloud_wire::charter::KeyHash;
use serde_json::json;

use self::objects::{Cluster, NODE_PORT, Pod};
use super::manifest::{Manifest, Node};
use crate::terminal;

const USUAL_IMAGE: &str = concat!("cleave-node:", env!("CARGO_PKG_VERSION"));
const LONGEST_LABEL: usize = 63;
/// A StatefulSet's pods have a label that is its name and 11 more characters.
const LONGEST_NAME: usize = LONGEST_LABEL - 11;

#[derive(clap::Args)]
#[group(id = "cluster")]
#[command(next_help_heading = "With --kubernetes")]
pub struct Options {
    /// Print the objects, and apply nothing
    #[arg(long, requires = "kubernetes")]
    print: bool,
    /// The nodes' image, as cloud/Dockerfile makes it
    #[arg(long, requires = "kubernetes", default_value = USUAL_IMAGE)]
    image: String,
    /// A namespace that exists [default: that of kubectl's context]
    #[arg(long, requires = "kubernetes", value_name = "NAME", value_parser = namespace)]
    namespace: Option<String>,
    /// Use this NATS server, and run none
    #[arg(long, requires = "kubernetes", value_name = "URL")]
    nats: Option<String>,
    /// The size of each node's volume, in GiB
    #[arg(long, requires = "kubernetes", value_name = "GIB", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    storage: u32,
    /// The class of those volumes [default: the cluster's]
    #[arg(long, requires = "kubernetes", value_name = "NAME")]
    storage_class: Option<String>,
    /// Ask for no SGX. Enclaves are then processes, which the cluster's owner can read
    #[arg(long, requires = "kubernetes")]
    insecure_no_sgx: bool,
}

pub fn run(manifest: &Manifest, owner: KeyHash, options: &Options) -> Result<()> {
    let nodes = manifest.nodes_or_local();
    let pods = (nodes.iter().enumerate())
        .map(|(position, node)| pod(manifest, position, node))
        .collect::<Result<Vec<_>>>()
        .with_context(|| manifest.path.display().to_string())?;
    let cluster = Cluster {
        application: &manifest.name,
        owner,
        options,
    };
    let list = json!({"apiVersion": "v1", "kind": "List", "items": cluster.objects(&pods)});
    let text = serde_json::to_string_pretty(&list)?;
    if options.print {
        terminal::print(&text)?;
    } else {
        apply(&text)?;
    }
    terminal::show(next_steps(manifest, &pods, options).as_bytes());
    Ok(())
}

fn pod<'a>(manifest: &Manifest, position: usize, node: &'a Node) -> Result<Pod<'a>> {
    let name = format!("{}-node-{}", manifest.name, node.name);
    ensure!(
        is_label(&name, LONGEST_NAME)
            && name.starts_with(|first: char| first.is_ascii_lowercase())
            && is_label(&manifest.name, LONGEST_NAME),
        "Kubernetes cannot name an object \"{name}\"; name the application and the node with \
         lower-case letters, digits and inner '-', starting with a letter, so that this has at \
         most {LONGEST_NAME} characters"
    );
    let mut pod = Pod {
        name,
        node,
        heap_bytes: 0,
        ports: BTreeSet::new(),
    };
    for function in &manifest.functions {
        for _ in (0..function.instances).filter(|&it| function.node_of(it) == position) {
            pod.heap_bytes += function.enclave.limits.heap;
            let Some(http) = &function.http else { continue };
            ensure!(
                ![0, NODE_PORT].contains(&http.port),
                "a Service needs to know the port of function \"{0}\"; under [function.{0}.http], \
                 set a `port` other than 0 and the node's own, {NODE_PORT}",
                function.name
            );
            pod.ports.insert(http.port);
        }
    }
    Ok(pod)
}

/// As RFC 1123 has it.
fn is_label(name: &str, longest: usize) -> bool {
    let is_allowed = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
    (1..=longest).contains(&name.len())
        && name.chars().all(is_allowed)
        && name.trim_matches('-') == name
}

fn namespace(name: &str) -> Result<String> {
    ensure!(
        is_label(name, LONGEST_LABEL),
        "use up to {LONGEST_LABEL} lower-case letters, digits and inner '-'"
    );
    Ok(name.into())
}

fn apply(objects: &str) -> Result<()> {
    let write = || {
        let mut file = tempfile::tempfile()?;
        file.write_all(objects.as_bytes())?;
        file.rewind().map(|()| file)
    };
    let status = Command::new("kubectl")
        .args(["apply", "--validate=strict", "--filename=-"])
        .stdin(write().context("cannot write a temporary file; check TMPDIR")?)
        .status()
        .context("cannot run kubectl; install it, or use --print")?;
    ensure!(
        status.success(),
        "kubectl did not apply every object ({status})"
    );
    Ok(())
}

fn next_steps(manifest: &Manifest, pods: &[Pod<'_>], options: &Options) -> String {
    let mut text = String::from(
        "These nodes have no functions yet. Make each address reach its Service, as \
         `kubectl port-forward` can:\n",
    );
    for pod in pods {
        text += &format!("  {} -> service/{}\n", pod.node.address, pod.name);
    }
    let path = terminal::printable(&manifest.path.to_string_lossy());
    text += &format!("Then run `cleave deploy {path}`, without --kubernetes.\n");
    for function in &manifest.functions {
        let store = &function.enclave.store;
        let lacks_witness = store.witness.is_none() && !store.allows_rollback;
        if function.is_stateful && lacks_witness && !options.insecure_no_sgx {
            text += &format!(
                "warning: under SGX the store of \"{0}\" will not open; give it a `witness` under \
                 [function.{0}.store]\n",
                function.name
            );
        }
    }
    text
}
