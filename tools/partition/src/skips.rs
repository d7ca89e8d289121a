//! Chooses what the public run leaves out. Cheap code stays even if nothing needs it, so that the
//! exceptions which bad input causes there are foreseen.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::flow::{ContextId, Flow, How};
use crate::program::{Form, FunctionId, Kind, NodeId};
use crate::sides::Sides;

pub fn choose(flow: &Flow<'_>, sides: &Sides<'_>, kept: &FxHashSet<NodeId>) -> BTreeSet<NodeId> {
    let tree = flow.tree;
    let mut nodes = BTreeSet::new();
    let mut callees: BTreeMap<NodeId, BTreeSet<FunctionId>> = BTreeMap::new();
    let mut repeating = BTreeSet::new();
    for &id in &sides.inside {
        for (&node, facts) in &flow.contexts[id].facts {
            nodes.insert(node);
            let edges = sides.callees(flow, facts);
            let is_callback = matches!(tree.kind(node), Kind::Call { .. })
                && edges.iter().any(|it| it.how == How::Implicit);
            if is_callback || matches!(tree.kind(node), Kind::Loop { .. }) {
                repeating.insert(node);
            }
            let functions = edges.iter().filter_map(|it| flow.function(it.callee));
            callees.entry(node).or_default().extend(functions);
        }
    }
    let costly = costly_functions(
        flow,
        sides,
        &callees,
        repeating.iter().filter(|it| kept.contains(it)),
    );
    let is_worth_it = |&node: &NodeId| {
        let form = tree.program.nodes[node].form;
        let is_repeated = || tree.ancestors(node).any(|it| repeating.contains(&it));
        form != Form::Part
            && !kept.contains(&node)
            && (repeating.contains(&node)
                || !callees[&node].is_disjoint(&costly)
                || form == Form::Statement && is_repeated())
    };
    let all: BTreeSet<_> = nodes.into_iter().filter(is_worth_it).collect();
    let is_outermost = |node: &NodeId| !tree.ancestors(*node).any(|it| all.contains(&it));
    all.iter().copied().filter(is_outermost).collect()
}

/// Those that recurse, or that come to a loop which is not skipped.
fn costly_functions<'a>(
    flow: &Flow<'_>,
    sides: &Sides<'_>,
    callees: &BTreeMap<NodeId, BTreeSet<FunctionId>>,
    loops: impl Iterator<Item = &'a NodeId>,
) -> BTreeSet<FunctionId> {
    let mut graph: BTreeMap<FunctionId, BTreeSet<FunctionId>> = BTreeMap::new();
    for function in sides
        .inside
        .iter()
        .filter_map(|&id: &ContextId| flow.function(id))
    {
        graph.entry(function).or_default();
    }
    for (&node, called) in callees {
        if let Some(caller) = flow.tree.function[node] {
            graph.entry(caller).or_default().extend(called);
        }
    }
    let looping: BTreeSet<_> = loops.filter_map(|&it| flow.tree.function[it]).collect();
    // What is left when the cheap ones are peeled off, from the leaves up.
    let mut costly: BTreeSet<_> = graph.keys().copied().collect();
    loop {
        let is_cheap = |it: &FunctionId| !looping.contains(it) && graph[it].is_disjoint(&costly);
        let cheap: BTreeSet<_> = costly.iter().copied().filter(is_cheap).collect();
        if cheap.is_empty() {
            return costly;
        }
        costly.retain(|it| !cheap.contains(it));
    }
}
