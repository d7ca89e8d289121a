//! Works out what the public run must forget when it gives a node up.

use std::collections::{BTreeMap, BTreeSet};

use crate::flow::heap::{Atom, ObjectId, Value, objects};
use crate::flow::{ContextId, Edge, Flow, How, Slot};
use crate::plan::{EVERY, Path, Plan, Region, Rehearsal, Side, Then};
use crate::program::{Form, Kind, NodeId, VariableId};
use crate::sides::Sides;
use crate::tree::Tree;
use crate::uses::globals_read;

/// A change that lies deeper spoils all that is below this many fields.
const LONGEST_PATH: usize = 3;

/// `flow` must count the results of the skipped nodes as secret.
pub fn rehearsal(flow: &Flow<'_>, plan: &Plan, skipped: BTreeSet<NodeId>) -> Rehearsal {
    let (tree, sides) = (flow.tree, &Sides::of(flow, plan));
    let mut unknown = BTreeSet::new();
    let mut triggers = skipped.clone();
    let mut contexts: BTreeMap<NodeId, Vec<ContextId>> = BTreeMap::new();
    for &id in &sides.inside {
        let all = &flow.contexts[id].facts;
        let is_blind = flow
            .function(id)
            .is_some_and(|it| sides.uncalled.contains(&it));
        let may_be = |node: &NodeId| is_blind || flow.heap.is_secret(&all[node].value);
        for (&node, facts) in all {
            contexts.entry(node).or_default().push(id);
            unknown.extend(may_be(&node).then_some(node));
            let gives_up = match tree.kind(node) {
                Kind::Branch { test, .. } | Kind::Loop { test, .. } => may_be(test),
                Kind::Get { object, .. } => {
                    tree.program.nodes[node].form == Form::Part && may_be(object)
                }
                Kind::Container { entries }
                | Kind::Call {
                    arguments: entries, ..
                } => {
                    let calls_back = facts.calls.iter().any(|it| it.how == How::Implicit);
                    entries.iter().any(|it| it.is_spread && may_be(&it.value))
                        || calls_back && (may_be(&node) || facts.value.contains(&Atom::Secret))
                }
                _ => false,
            };
            triggers.extend(gives_up.then_some(node));
        }
    }
    let finder = Finder {
        flow,
        sides,
        plan,
        caught: caught_contexts(flow, sides),
    };
    let is_run = |node: &NodeId| !tree.ancestors(*node).any(|it| skipped.contains(&it));
    let places = triggers
        .into_iter()
        .filter(is_run)
        .filter_map(|it| enclosing_region(tree, it));
    let region = |node| {
        let contexts = contexts.get(&node).map_or(&[][..], Vec::as_slice);
        finder.region(node, contexts, skipped.contains(&node))
    };
    let mut regions: BTreeMap<_, _> = (BTreeSet::from_iter(places).into_iter())
        .map(|node| (node, region(node)))
        .collect();
    for &node in &skipped {
        let Some(own) = regions.get_mut(&node) else {
            continue;
        };
        for path in std::mem::take(&mut own.spoiled) {
            let outer = steady_loop(tree, node, path.variable);
            let taker = regions
                .entry(outer.unwrap_or(node))
                .or_insert_with_key(|&it| region(it));
            match outer {
                Some(_) => taker.beforehand.insert(Path { key: None, ..path }),
                None => taker.spoiled.insert(path),
            };
        }
    }
    Rehearsal {
        unknown,
        skipped,
        regions,
    }
}

/// The statement of the outermost loop round a node in which a variable keeps its value.
fn steady_loop(tree: &Tree<'_>, node: NodeId, variable: VariableId) -> Option<NodeId> {
    let loops = tree
        .ancestors(node)
        .filter(|&it| matches!(tree.kind(it), Kind::Loop { .. }));
    let is_steady = |&it: &NodeId| {
        tree.program.nodes[it].form == Form::Statement && !tree.targets_in(it).contains(&variable)
    };
    loops
        .filter_map(|it| enclosing_region(tree, it))
        .filter(is_steady)
        .last()
}

/// The smallest node round this one that no `break` or `continue` leaves.
fn enclosing_region(tree: &Tree<'_>, node: NodeId) -> Option<NodeId> {
    [node]
        .into_iter()
        .chain(tree.ancestors(node))
        .find(|&outer| {
            let form = tree.program.nodes[outer].form;
            let all = tree.subtree(outer);
            let escapes = |&it: &NodeId| match tree.kind(it) {
                Kind::Jump { target } => !all.contains(target),
                Kind::Return { .. } | Kind::Yield { .. } => form == Form::Expression,
                _ => false,
            };
            form != Form::Part && !all.iter().any(escapes)
        })
}

/// The contexts whose exceptions some caller in the enclave catches.
fn caught_contexts(flow: &Flow<'_>, sides: &Sides<'_>) -> BTreeSet<ContextId> {
    let facts = sides.inside.iter().flat_map(|&id| &flow.contexts[id].facts);
    let tried = facts.filter(|it| !it.1.calls.is_empty() && flow.tree.catcher(*it.0).is_some());
    let callees = tried.flat_map(|it| &it.1.calls).map(|edge| edge.callee);
    flow.spread(callees, Edge::is_call).into_iter().collect()
}

struct Finder<'a, 'p> {
    flow: &'a Flow<'p>,
    sides: &'a Sides<'a>,
    plan: &'a Plan,
    caught: BTreeSet<ContextId>,
}

/// For each object, how it may have been written, and by what key if that is a variable.
type Writes<'p> = BTreeMap<ObjectId, BTreeSet<(Slot<'p>, Option<VariableId>)>>;

impl<'p> Finder<'_, 'p> {
    fn region(&self, node: NodeId, contexts: &[ContextId], is_skipped: bool) -> Region {
        let tree = self.flow.tree;
        let has =
            |wanted: fn(&Kind) -> bool| tree.subtree(node).iter().any(|&it| wanted(tree.kind(it)));
        let mut region = Region::default();
        if has(|kind| matches!(kind, Kind::Yield { .. })) {
            region.then = Then::Rethrow;
        } else if has(|kind| matches!(kind, Kind::Return { .. })) {
            region.then = Then::Return;
        }
        let lost = lost_nodes(tree, node, is_skipped, region.then != Then::Continue);
        region
            .variables
            .extend(lost.iter().filter_map(|&it| tree.target(it)));
        let assigned = region.variables.clone();
        // The public run goes on as if nothing were thrown, but cannot know what a handler has done.
        let throws = lost
            .iter()
            .filter(|&&it| matches!(tree.kind(it), Kind::Raise { .. }));
        let tries: BTreeSet<_> = throws.filter_map(|&it| tree.catcher(it)).collect();
        let handlers = tries
            .into_iter()
            .flat_map(|it| tree.children(it).split_off(1));
        let handled: Vec<_> = handlers.flat_map(|it| tree.subtree(it)).collect();
        for &id in contexts {
            self.add_effects(&mut region, id, &handled, &assigned, is_skipped);
        }
        region.crossing = None;
        for &id in contexts {
            self.add_effects(&mut region, id, &lost, &assigned, is_skipped);
        }
        region.variables.retain(|&it| !tree.name(it).is_empty());
        region
    }

    fn add_effects(
        &self,
        region: &mut Region,
        id: ContextId,
        lost: &[NodeId],
        assigned: &BTreeSet<VariableId>,
        is_skipped: bool,
    ) {
        let (flow, tree) = (self.flow, self.flow.tree);
        let own = lost
            .iter()
            .map(|&node| (id, node, &flow.contexts[id].facts[&node]));
        let called = own
            .clone()
            .flat_map(|it| self.sides.callees(flow, it.2))
            .map(|it| it.callee);
        let stays = |edge: &Edge| edge.is_call() && !self.sides.is_hosts(flow, edge.callee);
        let called = flow.spread(called, stays);
        let theirs = called.iter().flat_map(|&callee| {
            (flow.contexts[callee].facts.iter()).map(move |(&node, facts)| (callee, node, facts))
        });

        let (mut writes, mut roots) = (Writes::new(), BTreeSet::new());
        for (index, (at, node, facts)) in own.chain(theirs).enumerate() {
            let is_own = index < lost.len();
            if self.sides.crosses(flow, facts) || !is_skipped && self.throws_out(at, node) {
                region.crossing = region.crossing.into_iter().chain([tree.line(node)]).min();
            }
            let key = is_own.then(|| steady_key(tree, node, assigned)).flatten();
            for &(object, slot) in &facts.writes {
                writes.entry(object).or_default().insert((slot, key));
            }
            // What a callee has captured from this function, or from one round it, is in sight too.
            let is_in_sight =
                |&it: &VariableId| flow.cell(at, it) == flow.cell(id, it) && (is_own || at != id);
            region
                .variables
                .extend(tree.target(node).filter(is_in_sight));
            region.variables.extend(&facts.assigns);
            roots.extend(globals_read(flow, facts));
            if let Kind::Variable { variable } = tree.kind(node) {
                roots.extend(Some(*variable).filter(is_in_sight));
            }
        }
        for variable in roots.into_iter().filter(|&it| !tree.name(it).is_empty()) {
            let mut search = Search {
                flow,
                writes: &writes,
                variable,
                found: &mut region.spoiled,
            };
            search.visit(flow.heap.peek(flow.cell(id, variable)), &mut Vec::new());
        }
    }

    /// A `raise` in trusted code that nothing there catches. In neutral code it is taken for a check
    /// that passes.
    fn throws_out(&self, id: ContextId, node: NodeId) -> bool {
        let tree = self.flow.tree;
        matches!(tree.kind(node), Kind::Raise { .. })
            && self.plan.units[tree.unit[node]].side == Side::Enclave
            && tree.catcher(node).is_none()
            && !self.caught.contains(&id)
    }
}

/// What may not run, or not to its end, once `node` is given up.
fn lost_nodes(tree: &Tree<'_>, node: NodeId, is_skipped: bool, ends_function: bool) -> Vec<NodeId> {
    let mut lost = BTreeSet::from_iter(tree.subtree(node));
    // A test has run before it can be unknown, unless it holds a branch of its own.
    if let Kind::Branch { test, .. }
    | Kind::Loop {
        test,
        item: Some(_),
        ..
    } = *tree.kind(node)
    {
        let tested = tree.subtree(test);
        let branches = |&it: &NodeId| matches!(tree.kind(it), Kind::Branch { .. } if tree.program.nodes[it].form == Form::Part);
        if !is_skipped && !tested.iter().any(branches) {
            lost.retain(|it| !tested.contains(it));
        }
    }
    let steps = [node]
        .into_iter()
        .chain(tree.ancestors(node))
        .zip(tree.ancestors(node));
    for (child, parent) in steps.filter(|_| ends_function) {
        let later = match tree.kind(parent) {
            Kind::Block { items } => items
                .iter()
                .skip_while(|&&it| it != child)
                .skip(1)
                .copied()
                .collect(),
            &Kind::Loop {
                body,
                item: Some(_),
                ..
            } => vec![body],
            Kind::Loop { .. } => vec![parent],
            _ => Vec::new(),
        };
        lost.extend(later.into_iter().flat_map(|it| tree.subtree(it)));
    }
    lost.into_iter().collect()
}

/// The variable that a store takes its index from, if that has one value throughout the region.
fn steady_key(
    tree: &Tree<'_>,
    node: NodeId,
    assigned: &BTreeSet<VariableId>,
) -> Option<VariableId> {
    let Kind::Set { index, .. } = tree.kind(node) else {
        return None;
    };
    let &Kind::Variable { variable } = tree.kind((*index)?) else {
        return None;
    };
    (!assigned.contains(&variable) && !tree.name(variable).is_empty()).then_some(variable)
}

/// Looks for the paths from one variable to what has been written.
struct Search<'a, 'p> {
    flow: &'a Flow<'p>,
    writes: &'a Writes<'p>,
    variable: VariableId,
    found: &'a mut BTreeSet<Path>,
}

impl<'p> Search<'_, 'p> {
    fn add(&mut self, fields: &[&str], last: Option<&str>, key: Option<VariableId>) {
        self.found.insert(Path {
            variable: self.variable,
            fields: fields.iter().map(|&it| it.to_owned()).collect(),
            last: last.map(str::to_owned),
            key,
        });
    }

    fn visit(&mut self, value: &Value, fields: &mut Vec<&'p str>) {
        let heap = &self.flow.heap;
        let mut below: BTreeMap<&str, Value> = BTreeMap::new();
        for object in objects(value) {
            for &(slot, key) in self.writes.get(&object).into_iter().flatten() {
                match slot {
                    Slot::Field(name) => self.add(fields, Some(name), None),
                    Slot::Element => self.add(fields, Some(EVERY), key),
                    Slot::Whole => return self.add(fields, None, None),
                }
            }
            for (name, held) in &heap.objects[object].fields {
                below.entry(name.unwrap_or(EVERY)).or_default().extend(held);
            }
        }
        for (name, held) in below {
            let reached = objects(&held).chain(heap.reach(&held));
            if !Vec::from_iter(reached)
                .iter()
                .any(|it| self.writes.contains_key(it))
            {
                continue;
            }
            fields.push(name);
            if fields.len() < LONGEST_PATH {
                self.visit(&held, fields);
            } else {
                self.add(fields, None, None);
            }
            fields.pop();
        }
    }
}
