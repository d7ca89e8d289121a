//! What each unit does with globals, libraries and secrets, over all its contexts.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::heap::{Atom, Cell, ObjectId, Shape, Value};
use crate::flow::{ContextId, Edge, Effect, Facts, Flow, Read};
use crate::program::{Kind, NodeId, Role, UnitId, UnitKind, VariableId};

/// Each fact comes with the first node that shows it.
#[derive(Default)]
pub struct Uses {
    pub reads: BTreeMap<VariableId, NodeId>,
    /// The globals that its top level assigns.
    pub binds: BTreeSet<VariableId>,
    /// Those whose objects its top level changes.
    pub alters: BTreeSet<VariableId>,
    /// Those that its functions assign or change.
    pub changes: BTreeMap<VariableId, NodeId>,
    /// Units whose functions or instances it handles, by name or not.
    pub meets: BTreeSet<UnitId>,
    /// The units of the classes that it extends.
    pub extends: BTreeSet<UnitId>,
    /// The units whose instances it writes to, or into, each with the node.
    pub intrudes: BTreeMap<UnitId, NodeId>,
    /// Libraries that are not pure, each by the node that names it.
    pub libraries: BTreeMap<NodeId, String>,
    pub source: Option<NodeId>,
    pub release: Option<NodeId>,
    /// Where it has a secret that no caller has given it.
    pub own_secret: Option<NodeId>,
    /// A call that gives it one, or that one decides on.
    pub given_secret: Option<NodeId>,
    pub decided_by_secret: Option<NodeId>,
    /// A call, of a function that it was given, that returns one.
    pub returned_secret: Option<NodeId>,
    /// Whether it passes one on.
    pub gives_secret: bool,
}

pub struct Survey<'f, 'p> {
    pub flow: &'f Flow<'p>,
    pub units: Vec<Uses>,
    /// For each global that a link binds, the one that it is another name for.
    origins: BTreeMap<VariableId, VariableId>,
    /// `get` nodes that take from a host's library what is not the host's, with its name.
    pub from_enclave: BTreeMap<NodeId, String>,
    /// For each unit, how many decorators can only be the host's.
    pub host_decorators: Vec<usize>,
    /// Globals that only those read.
    pub read_by_host: BTreeSet<VariableId>,
}

fn keep_first(flow: &Flow<'_>, slot: &mut Option<NodeId>, node: NodeId) {
    let earliest = slot.iter().copied().chain([node]);
    *slot = earliest.min_by_key(|&it| (flow.tree.line(it), it));
}

impl<'f, 'p> Survey<'f, 'p> {
    pub fn of(flow: &'f Flow<'p>) -> Self {
        let units = 0..flow.tree.program.units.len();
        let mut survey = Self {
            flow,
            units: units.clone().map(|_| Uses::default()).collect(),
            origins: BTreeMap::new(),
            from_enclave: taken_from_host_libraries(flow),
            host_decorators: units.map(|unit| host_decorators(flow, unit)).collect(),
            read_by_host: BTreeSet::new(),
        };
        let mut all: Vec<_> = flow.all_facts().collect();
        all.sort_by_key(|&(id, node, _)| (flow.tree.line(node), node, id));
        for (id, node, facts) in all {
            survey.note_names(id, node, facts);
            survey.note_secrets(id, node, facts);
        }
        survey.note_mutations();
        survey.note_intrusions();
        survey
    }

    pub fn origin(&self, variable: VariableId) -> VariableId {
        let names = std::iter::successors(Some(variable), |it| self.origins.get(it).copied());
        // Modules can import a name from each other.
        names
            .take(self.origins.len() + 1)
            .last()
            .unwrap_or(variable)
    }

    pub fn is_in_host_decorator(&self, node: NodeId) -> bool {
        let tree = self.flow.tree;
        let (unit, root) = (tree.unit[node], tree.ancestors(node).last().unwrap_or(node));
        tree.program.units[unit].decorators[..self.host_decorators[unit]].contains(&root)
    }

    fn note_names(&mut self, id: ContextId, node: NodeId, facts: &Facts<'p>) {
        let (flow, tree) = (self.flow, self.flow.tree);
        let globals = globals_read(flow, facts);
        if self.is_in_host_decorator(node) {
            self.read_by_host.extend(globals);
            return;
        }
        if tree
            .ancestors(node)
            .any(|it| self.from_enclave.contains_key(&it))
        {
            return;
        }
        let unit = tree.unit[node];
        let is_link = tree.program.units[unit].kind == UnitKind::Link;
        let uses = &mut self.units[unit];
        for variable in globals {
            uses.reads.entry(variable).or_insert(node);
            if let Some(alias) = tree.parent[node].and_then(|it| tree.target(it))
                && is_link
            {
                self.origins.insert(alias, variable);
            }
        }
        let assigned = tree.target(node).filter(|&it| tree.is_global(it));
        match flow.function(id) {
            None => {
                uses.binds.extend(assigned);
                uses.alters.extend(&facts.assigns);
            }
            Some(_) => {
                for &variable in assigned.iter().chain(&facts.assigns) {
                    uses.changes.entry(variable).or_insert(node);
                }
            }
        }
        for library in flow.libraries_in(&facts.value) {
            if !matches!(tree.role(library), Role::Pure | Role::Scalar)
                && tree.is_imported_name(node)
            {
                uses.libraries.insert(node, library.to_owned());
            }
        }
        uses.meets.extend(
            facts
                .value
                .iter()
                .filter_map(|&atom| defining_unit(flow, atom)),
        );
        if let Kind::Class { bases, .. } = tree.kind(node) {
            let bases = bases
                .iter()
                .flat_map(|base| &flow.contexts[id].facts[base].value);
            uses.extends
                .extend(bases.filter_map(|&atom| defining_unit(flow, atom)));
        }
    }

    fn note_secrets(&mut self, id: ContextId, node: NodeId, facts: &Facts<'p>) {
        let (flow, unit) = (self.flow, self.flow.tree.unit[node]);
        let kind = flow.tree.program.units[unit].kind;
        if kind == UnitKind::Link {
            return;
        }
        for edge in facts
            .calls
            .iter()
            .filter(|edge| flow.unit(edge.callee) != unit)
        {
            let (key, callee) = (&flow.contexts[edge.callee].key, flow.unit(edge.callee));
            if key.has_secret_arguments {
                keep_first(flow, &mut self.units[callee].given_secret, node);
                let mut arguments = flow.tree.children(node).into_iter().skip(1);
                self.units[unit].gives_secret |=
                    arguments.any(|it| flow.contexts[id].facts[&it].value.contains(&Atom::Secret));
            } else if key.is_controlled {
                keep_first(flow, &mut self.units[callee].decided_by_secret, node);
            }
        }
        let uses = &mut self.units[unit];
        if facts.effects.contains(&Effect::Source) {
            keep_first(flow, &mut uses.source, node);
        }
        if facts.effects.contains(&Effect::Release) {
            keep_first(flow, &mut uses.release, node);
        }
        let is_own = kind == UnitKind::Statement
            || flow.function(id).is_none()
            || flow.enclosing(id).any(|it| flow.contexts[it].key.is_probe);
        // A value that it merely makes, or passes on, may be given secrets only later and elsewhere.
        let has_secret = facts.value.contains(&Atom::Secret)
            || (globals_read(flow, facts).next().is_some() || is_own)
                && flow.heap.is_secret(&facts.value);
        if has_secret && is_own {
            keep_first(flow, &mut uses.own_secret, node);
        } else if has_secret && !facts.calls.is_empty() {
            keep_first(flow, &mut uses.returned_secret, node);
        }
    }

    /// An object counts as a part of an instance if it has it, and its class has made it.
    fn note_intrusions(&mut self) {
        let flow = self.flow;
        let mut owners = FxHashMap::default();
        for (id, object) in flow.heap.objects.iter().enumerate() {
            if let (Shape::Instance(_), true) = (object.shape, object.is_opaque)
                && let Some(unit) = defining_unit(flow, Atom::Object(id))
            {
                let held = object.fields.values().flat_map(|it| flow.heap.reach(it));
                let own = held.filter(|&it| flow.unit(flow.heap.objects[it].made_in) == unit);
                let is_data = |&it: &ObjectId| flow.heap.objects[it].shape == Shape::Container;
                owners.extend(own.filter(is_data).chain([id]).map(|it| (it, unit)));
            }
        }
        for (_, node, facts) in flow.all_facts() {
            let intrudes = &mut self.units[flow.tree.unit[node]].intrudes;
            for owner in facts.writes.iter().filter_map(|it| owners.get(&it.0)) {
                let first = intrudes.entry(*owner).or_insert(node);
                *first = node.min(*first);
            }
        }
    }

    /// A change to an object belongs to the unit that has reached it by a global's name.
    fn note_mutations(&mut self) {
        let flow = self.flow;
        let mut contexts = vec![Vec::new(); self.units.len()];
        for &id in flow
            .reached
            .iter()
            .filter(|&&id| flow.function(id).is_some())
        {
            contexts[flow.unit(id)].push(id);
        }
        for (unit, uses) in self.units.iter_mut().enumerate() {
            let (by_top, by_functions) = (written(flow, &[unit]), written(flow, &contexts[unit]));
            for (&variable, &node) in &uses.reads {
                let held = flow.heap.reach(flow.global(variable));
                if !held.is_disjoint(&by_functions) {
                    uses.changes.insert(variable, node);
                } else if !held.is_disjoint(&by_top) {
                    uses.alters.insert(variable);
                }
            }
        }
    }
}

pub fn globals_read(flow: &Flow<'_>, facts: &Facts<'_>) -> impl Iterator<Item = VariableId> {
    facts.reads.iter().filter_map(|read| match *read {
        Read::Cell(Cell::Variable(None, variable)) if flow.tree.is_global(variable) => {
            Some(variable)
        }
        _ => None,
    })
}

fn written(flow: &Flow<'_>, from: &[ContextId]) -> FxHashSet<ObjectId> {
    let all = flow.spread(from.iter().copied(), Edge::is_call);
    let facts = all.iter().flat_map(|&id| flow.contexts[id].facts.values());
    facts.flat_map(|it| &it.writes).map(|it| it.0).collect()
}

/// The unit whose code a function, a class or an instance has.
pub fn defining_unit(flow: &Flow<'_>, atom: Atom) -> Option<UnitId> {
    let class = match atom {
        Atom::Closure(closure) => return Some(flow.tree.unit_of(closure.function)),
        Atom::Object(object) => match flow.heap.objects[object].shape {
            Shape::Instance(class) => class,
            Shape::Class => object,
            _ => return None,
        },
        _ => return None,
    };
    Some(flow.tree.unit[flow.heap.objects[class].site])
}

fn taken_from_host_libraries(flow: &Flow<'_>) -> BTreeMap<NodeId, String> {
    let is_hosts = |name: &str| matches!(flow.tree.role(name), Role::Host | Role::Missing { .. });
    let taken = flow.all_facts().filter_map(|(id, node, facts)| {
        let Kind::Get { object, .. } = flow.tree.kind(node) else {
            return None;
        };
        let part = flow.libraries_in(&facts.value).find(|it| !is_hosts(it))?;
        let mut whole = flow.libraries_in(&flow.contexts[id].facts[object].value);
        whole.any(is_hosts).then(|| (node, part.to_owned()))
    });
    taken.collect()
}

fn host_decorators(flow: &Flow<'_>, unit: UnitId) -> usize {
    let is_hosts = |value: &Value| {
        let mut libraries = flow.libraries_in(value).map(|it| flow.tree.role(it));
        libraries.any(|role| matches!(role, Role::Host | Role::Missing { .. }))
            || crate::flow::heap::objects(value)
                .any(|it| flow.heap.objects[it].shape == Shape::Outside)
    };
    let mut decorators = flow.tree.program.units[unit].decorators.iter();
    let innermost = decorators.rposition(|it| is_hosts(&flow.contexts[unit].facts[it].value));
    innermost.map_or(0, |position| position + 1)
}
