//! Follows secrets, objects and functions along every path of a program.
//!
//! A function is evaluated once for each **context**: the last few calls that led to it, and which
//! of its arguments are secret. So a helper that sees a secret from one caller gives none to another.
//! Each function also has a **probe**, a context in which the host calls it with public data.

mod calls;
mod evaluate;
pub mod heap;
mod libraries;
mod members;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use self::heap::{Atom, Cell, Closure, Heap, LibraryId, ObjectId, Value};
use crate::program::{FunctionId, NodeId, Scope, UnitId, VariableId};
use crate::tree::Tree;

pub type ContextId = usize;

/// How many calls a context remembers, how many objects a value can be, and the work after which the
/// next is tried. Work is in nodes evaluated, and the atoms of their values.
const PRECISIONS: [(usize, usize, usize); 3] =
    [(5, 24, 400_000), (2, 12, 400_000), (0, 6, 5_000_000)];

/// What is taken as known, beyond the source.
#[derive(Clone, Default)]
pub struct Premises {
    /// The units whose classes' instances stay in the enclave.
    pub opaque: BTreeSet<UnitId>,
    /// Units that cannot be in the enclave. They get no secret, since it would stop first.
    pub barred: BTreeSet<UnitId>,
    /// Calls that only a real run has shown, by their caller: a function, or None at the top level.
    pub calls: FxHashMap<Option<FunctionId>, BTreeSet<FunctionId>>,
    /// Parameters that only a real run has shown to be secret.
    pub secrets: BTreeSet<VariableId>,
    /// Nodes whose results and effects count as secret.
    pub skipped: BTreeSet<NodeId>,
    /// The units in which random numbers do.
    pub inside: BTreeSet<UnitId>,
    /// The first of [`PRECISIONS`] that has not proved too costly.
    precision: usize,
}

#[derive(Clone, Eq, Hash, PartialEq)]
pub struct Key {
    /// None for the top level of a unit.
    pub closure: Option<Closure>,
    pub unit: UnitId,
    pub is_probe: bool,
    pub has_secret_arguments: bool,
    /// Whether a secret decides that it runs.
    pub is_controlled: bool,
    sites: Vec<NodeId>,
    secret_arguments: Vec<bool>,
}

pub struct Context<'p> {
    pub key: Key,
    /// From its latest evaluation, and so final.
    pub facts: FxHashMap<NodeId, Facts<'p>>,
    /// Loops that a secret can end.
    cut_short: FxHashSet<NodeId>,
}

/// What one node does in one context.
#[derive(Default)]
pub struct Facts<'p> {
    pub value: Value,
    /// Whether a secret that its own function has tested decides that it runs.
    pub is_controlled: bool,
    pub reads: Vec<Read>,
    /// The globals of other modules that it writes.
    pub assigns: Vec<VariableId>,
    pub writes: Vec<(ObjectId, Slot<'p>)>,
    pub calls: Vec<Edge>,
    pub effects: BTreeSet<Effect>,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Read {
    /// Whatever any assignment has left in a variable, or an argument.
    Cell(Cell),
    /// What this node of the same context has assigned.
    Assignment(NodeId),
}

#[derive(Clone, Copy, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub enum Slot<'p> {
    Field(&'p str),
    /// An element is replaced.
    Element,
    /// Anything may change.
    Whole,
}

pub struct Edge {
    pub callee: ContextId,
    pub how: How,
}

#[derive(Clone, PartialEq)]
pub enum How {
    /// With the node that gives each parameter.
    Direct(Vec<(VariableId, NodeId)>),
    /// By an operator or a library, any number of times.
    Implicit,
    /// By a library of the host's, now or later.
    ByHost,
    /// As a probe, which stands for no real call.
    Probe,
}

#[derive(Clone, Copy, Eq, Ord, PartialEq, PartialOrd)]
pub enum Effect {
    Source,
    Release,
    /// It calls the host.
    Crossing,
    /// It may, as when a value from the host has turned out to be a proxy.
    MayCross,
    /// It calls what no analysis of the source can name.
    Blind,
}

pub struct Flow<'p> {
    pub tree: &'p Tree<'p>,
    pub heap: Heap<'p>,
    /// The first are the top levels of the units.
    pub contexts: Vec<Context<'p>>,
    /// Those that final facts lead to. The rest were made before a secret had arrived.
    pub reached: Vec<ContextId>,
    pub libraries: Vec<String>,
    library_ids: FxHashMap<String, LibraryId>,
    by_key: FxHashMap<Key, ContextId>,
    premises: Premises,
    depth: usize,
    work: usize,
}

impl<'p> Flow<'p> {
    /// None if the program is too tangled even for the last precision.
    pub fn of(tree: &'p Tree<'p>, premises: &mut Premises) -> Option<Self> {
        loop {
            let &(depth, most_objects, most_work) = PRECISIONS.get(premises.precision)?;
            let mut flow = Self {
                tree,
                heap: Heap::new(most_objects),
                contexts: Vec::new(),
                reached: Vec::new(),
                libraries: Vec::new(),
                library_ids: FxHashMap::default(),
                by_key: FxHashMap::default(),
                premises: premises.clone(),
                depth,
                work: 0,
            };
            if flow.settle(most_work) {
                return Some(flow);
            }
            premises.precision += 1;
        }
    }

    fn settle(&mut self, most_work: usize) -> bool {
        let units = 0..self.tree.program.units.len();
        for unit in units.clone() {
            self.context(Key {
                closure: None,
                unit,
                is_probe: false,
                has_secret_arguments: false,
                is_controlled: false,
                sites: Vec::new(),
                secret_arguments: Vec::new(),
            });
        }
        // In sweeps, so that a context waits for many changes and not for one.
        let mut next = 0;
        while let Some(&first) = self.heap.stale.first() {
            let id = *self.heap.stale.range(next..).next().unwrap_or(&first);
            self.heap.stale.remove(&id);
            next = id + 1;
            evaluate::Evaluation::run(self, id);
            if self.work > most_work {
                return false;
            }
            if self.heap.stale.is_empty() && self.heap.rename_all() {
                self.heap.stale.extend(0..self.contexts.len());
            }
        }
        self.reached = self.spread(units, |_| true);
        true
    }

    fn context(&mut self, key: Key) -> ContextId {
        let next = self.contexts.len();
        let id = *self.by_key.entry(key.clone()).or_insert(next);
        if id == next {
            self.contexts.push(Context {
                key,
                facts: FxHashMap::default(),
                cut_short: FxHashSet::default(),
            });
            self.heap.stale.insert(id);
        }
        id
    }

    fn library(&mut self, name: String) -> Atom {
        let next = self.libraries.len();
        let id = *self.library_ids.entry(name.clone()).or_insert(next);
        if id == next {
            self.libraries.push(name);
        }
        Atom::Library(id)
    }

    /// These contexts, and those that they lead to by the edges that `follows` accepts. In order.
    pub fn spread(
        &self,
        from: impl IntoIterator<Item = ContextId>,
        follows: impl Fn(&Edge) -> bool,
    ) -> Vec<ContextId> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from_iter(from);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                let edges = self.edges(id).filter(|edge| follows(edge));
                pending.extend(edges.map(|edge| edge.callee));
            }
        }
        found.into_iter().collect()
    }

    pub fn edges(&self, id: ContextId) -> impl Iterator<Item = &Edge> {
        self.contexts[id].facts.values().flat_map(|it| &it.calls)
    }

    pub fn function(&self, id: ContextId) -> Option<FunctionId> {
        Some(self.contexts[id].key.closure?.function)
    }

    pub fn unit(&self, id: ContextId) -> UnitId {
        self.contexts[id].key.unit
    }

    /// A context, and those whose variables it has captured.
    pub fn enclosing(&self, id: ContextId) -> impl Iterator<Item = ContextId> {
        std::iter::successors(Some(id), |&it| Some(self.contexts[it].key.closure?.made_in))
    }

    pub fn cell(&self, id: ContextId, variable: VariableId) -> Cell {
        let owner = match self.tree.scope(variable) {
            Scope::Function(owner) => self
                .enclosing(id)
                .find(|&it| self.function(it) == Some(owner)),
            Scope::Module(_) | Scope::Unit => None,
        };
        Cell::Variable(owner, variable)
    }

    pub fn global(&self, variable: VariableId) -> &Value {
        self.heap.peek(Cell::Variable(None, variable))
    }

    pub fn libraries_in<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = &'a str> {
        value.iter().filter_map(|atom| match atom {
            Atom::Library(id) => Some(&*self.libraries[*id]),
            _ => None,
        })
    }

    /// The facts of every node in every context that is reached.
    pub fn all_facts(&self) -> impl Iterator<Item = (ContextId, NodeId, &Facts<'p>)> {
        let of = |&id: &ContextId| {
            let facts = self.contexts[id].facts.iter();
            facts.map(move |(&node, facts)| (id, node, facts))
        };
        self.reached.iter().flat_map(of)
    }
}

impl Edge {
    /// Whether the callee runs as a part of its caller.
    pub fn is_call(&self) -> bool {
        matches!(self.how, How::Direct(_) | How::Implicit)
    }
}
