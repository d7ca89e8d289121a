//! What a front end is told to emit, in JSON.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::program::{FileId, NodeId, VariableId};

/// Where each part of a script runs.
#[derive(Default, Serialize)]
pub struct Plan {
    /// One for each unit.
    pub units: Vec<Placement>,
    /// Globals that the enclave reads and the host's functions change. The host gives them anew,
    /// if they differ, before each message.
    pub watched: BTreeSet<VariableId>,
    /// The fields and methods that the host may ask an enclave's object for.
    pub members: BTreeSet<String>,
    /// The libraries to bundle, as their nodes name them.
    pub bundled: BTreeSet<String>,
    /// `library` nodes in the enclave that stand for the host's, such as `print`, with their names.
    pub from_host: BTreeMap<NodeId, String>,
    /// `get` nodes that take a part of a host's library which must be the enclave's own, such as
    /// `os.urandom`, with its dotted name. Their objects are not evaluated.
    pub from_enclave: BTreeMap<NodeId, String>,
    /// The calls of `declassify`.
    pub releases: BTreeSet<NodeId>,
    /// How the public run differs from the source.
    pub rehearsal: Rehearsal,
}

/// Where a unit runs. Each that is not the host's alone, or that `gives`, is a **step**: the host
/// has the enclave take it when its own module gets there, after running its own copy if it has one.
#[derive(Clone, Default, Serialize)]
pub struct Placement {
    /// See the type.
    pub side: Side,
    /// Globals whose values the host sends with the step.
    pub gives: Vec<VariableId>,
    /// Globals whose values the step returns, for the host to bind.
    pub exports: Vec<VariableId>,
    /// The other globals that the enclave's step binds. The host binds placeholders.
    pub hides: Vec<VariableId>,
    /// How many of the outermost decorators the host applies, to what the step returns.
    pub host_decorators: usize,
    /// Whether the function or class that both sides define crosses by name, and instances by copy.
    pub is_shared: bool,
}

/// Who runs a unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// Only the host.
    #[default]
    Host,
    /// Each runs a copy.
    Both,
    /// Only the enclave.
    Enclave,
}

/// The public run. A mistake here can stop an honest script, but cannot let a secret out.
#[derive(Default, Serialize)]
pub struct Rehearsal {
    /// Nodes whose value may be, or hold, the unknown. What operates on them must allow for that.
    pub unknown: BTreeSet<NodeId>,
    /// Nodes that no message depends on. Each is a region, and is given up at once.
    pub skipped: BTreeSet<NodeId>,
    /// Nodes that are given up if a branch or loop inside them meets the unknown.
    pub regions: BTreeMap<NodeId, Region>,
}

/// What to do when a node is given up. An expression's value is then unknown.
#[derive(Default, Serialize)]
pub struct Region {
    /// If the rest might have crossed the boundary, where. The enclave then stops.
    pub crossing: Option<Line>,
    /// Variables that become unknown. A front end leaves out those that it cannot reach from there.
    pub variables: BTreeSet<VariableId>,
    /// Parts of objects that become unknown.
    pub spoiled: BTreeSet<Path>,
    /// Of a loop's statement: parts that become unknown before it begins, whether it is given up or
    /// not. Its skipped statements would otherwise spoil them in each round.
    pub beforehand: BTreeSet<Path>,
    /// How the function goes on.
    pub then: Then,
}

/// What follows a region.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    /// The next statement.
    #[default]
    Continue,
    /// It returns the unknown.
    Return,
    /// It is a generator, and so its consumer must give up too.
    Rethrow,
}

/// In a path, every element of a container.
pub const EVERY: &str = "*";

/// Follow `fields` from a variable. Then `last` becomes unknown, or without it the object and all
/// that it holds. A path that leads nowhere is ignored.
#[derive(Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Path {
    /// See above.
    pub variable: VariableId,
    /// Attributes or keys. [`EVERY`] stands for each element.
    pub fields: Vec<String>,
    /// Likewise. With [`EVERY`] a list keeps its length, and any other container is spoiled.
    pub last: Option<String>,
    /// Narrows [`EVERY`] as `last` to the element that this variable names, if there is one.
    pub key: Option<VariableId>,
}

/// A place in the source.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd, Serialize)]
pub struct Line {
    /// Its module.
    pub file: FileId,
    /// From 1.
    pub line: usize,
    /// In bytes from 1, or 0.
    pub column: usize,
}
