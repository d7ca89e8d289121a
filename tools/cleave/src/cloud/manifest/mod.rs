//! An application's manifest. docs/manifest.md lists its keys.

mod function;
mod http;
mod relations;
mod tables;
mod values;

use std::path::{Path, PathBuf};

use anyhow::Result;
use cleave_cloud_wire::charter::{Charter, KeyHash, Limits};
use cleave_verify::Policy;

pub use self::http::Http;
use self::tables::in_order;
use self::values::name_fault;
pub use self::values::unknown;
use crate::settings::Settings;
use crate::settings::source::Source;
use crate::settings::store::address_fault;

const ABSENT_KEYS: [(&str, &str); 1] = [(
    "executors",
    "a function has one executor, so raise `instances` to use more cores",
)];

/// One that has passed every check. Nodes and functions are in the file's order.
pub struct Manifest {
    pub path: PathBuf,
    pub name: String,
    pub trust: Trust,
    /// Empty if it lists none.
    pub nodes: Vec<Node>,
    pub functions: Vec<Function>,
}

/// The platforms that functions may run on, as a policy has them.
#[derive(Default)]
pub struct Trust {
    pub process_platforms: Option<Vec<String>>,
    pub states: Option<Vec<String>>,
    pub advisories: Vec<String>,
    /// From the current folder.
    pub collateral: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Node {
    pub name: String,
    /// HOST:PORT.
    pub address: String,
}

pub struct Function {
    pub name: String,
    pub group: String,
    /// Positions in the manifest's nodes, or `[0]` if it has none.
    pub nodes: Vec<usize>,
    pub instances: usize,
    /// How many instances are started ahead of demand.
    pub warm: usize,
    pub calls: Vec<String>,
    pub is_stateful: bool,
    pub limits: Limits,
    pub http: Option<Http>,
    pub code: Code,
    /// For `cleave cc`.
    pub options: Vec<String>,
    /// What `cleave_setting` finds.
    pub settings: Vec<(String, String)>,
    /// All but the name of its store's file, which depends on the owner.
    pub enclave: Settings,
}

/// Paths are from the manifest's folder.
pub enum Code {
    Sources(Vec<String>),
    Crate(String),
}

/// What the parts of a manifest are read with.
struct Reader<'a> {
    source: Source,
    folder: &'a Path,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        let reader = Reader {
            source: Source::read(path)?,
            folder: folder_of(path),
        };
        let file: tables::File = reader.source.parse(&ABSENT_KEYS)?;
        let mut manifest = Self {
            path: path.into(),
            name: reader.source.checked(file.name, name_fault)?,
            trust: reader.trust(file.trust)?,
            nodes: reader.nodes(file.node)?,
            functions: Vec::new(),
        };
        let tables = in_order(file.function);
        for (name, table) in tables.clone() {
            let function = reader.function(&manifest, name, table)?;
            manifest.functions.push(function);
        }
        relations::check(&reader.source, &manifest, &tables)?;
        Ok(manifest)
    }

    /// The folder that its paths start from.
    pub fn folder(&self) -> &Path {
        folder_of(&self.path)
    }

    /// Its nodes, or else `Node::local`. A function's `nodes` are positions in these.
    pub fn nodes_or_local(&self) -> Vec<Node> {
        match &self.nodes[..] {
            [] => vec![Node::local()],
            listed => listed.into(),
        }
    }

    pub fn charter(&self, function: &Function, owner: KeyHash) -> Charter {
        let callers = (self.functions.iter()).filter(|it| it.calls.contains(&function.name));
        let mut callers: Vec<_> = callers.map(|it| it.name.clone()).collect();
        // The order of the file's tables must not change a measurement.
        callers.sort();
        Charter {
            owner,
            application: self.name.clone(),
            group: function.group.clone(),
            function: function.name.clone(),
            calls: function.calls.clone(),
            callers,
            settings: function.settings.clone(),
            limits: function.limits,
            http: function.http.as_ref().map(|it| it.exposure(owner)),
        }
    }
}

impl Node {
    pub const LOCAL_ADDRESS: &str = "127.0.0.1:7700";

    pub fn host_and_port(&self) -> (&str, u16) {
        let parts = self.address.rsplit_once(':');
        let parts = parts.and_then(|(host, port)| Some((host, port.parse().ok()?)));
        parts.expect("the manifest has checked the address")
    }

    /// The only node of a manifest that lists none.
    pub fn local() -> Self {
        Self {
            name: "local".into(),
            address: Self::LOCAL_ADDRESS.into(),
        }
    }
}

impl Function {
    /// The position of the node that an instance is dealt to.
    pub fn node_of(&self, instance: usize) -> usize {
        self.nodes[instance % self.nodes.len()]
    }
}

impl Reader<'_> {
    fn trust(&self, table: tables::Trust) -> Result<Trust> {
        let list = |key, items| self.source.list(items, |it| policy_fault(key, it));
        let collateral = (table.collateral)
            .map(|it| self.source.checked(it, |path| self.file_fault(path)))
            .transpose()?;
        Ok(Trust {
            process_platforms: (table.process_platforms)
                .map(|it| list("process_platforms", it))
                .transpose()?,
            states: table.states.map(|it| list("states", it)).transpose()?,
            advisories: list("advisories", table.advisories)?,
            collateral: collateral.map(|it| self.folder.join(it)),
        })
    }

    fn nodes(&self, tables: tables::Named<tables::Node>) -> Result<Vec<Node>> {
        let mut nodes: Vec<Node> = Vec::new();
        for (name, table) in in_order(tables) {
            let span = table.address.span();
            let node = Node {
                name: self.source.checked(name, name_fault)?,
                address: self.source.checked(table.address, address_fault)?,
            };
            if node.host_and_port().1 == 0 {
                let message = "a node's port cannot be 0; give the one that it listens on";
                return Err(self.source.error(span, message));
            }
            if let Some(other) = nodes.iter().find(|it| it.address == node.address) {
                let message = format!("node \"{}\" has this address too", other.name);
                return Err(self.source.error(span, &message));
            }
            nodes.push(node);
        }
        Ok(nodes)
    }
}

fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|it| !it.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}

/// What a policy would say of this item in its list `key`.
fn policy_fault(key: &str, item: &str) -> Option<String> {
    let quoted = serde_json::Value::from(item);
    let text = format!("measurement = []\n{key} = [{quoted}]");
    Policy::parse(&text, None).err().map(|it| it.to_string())
}
