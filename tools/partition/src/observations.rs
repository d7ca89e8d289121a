//! Adds what real runs have shown, where the source does not show it.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::flow::heap::Cell;
use crate::flow::{Flow, Premises};
use crate::program::{FunctionId, Observation};
use crate::tree::Tree;

/// Observations of functions that have since been renamed or removed are dropped.
pub struct Observed<'a> {
    /// The caller is None at the top level.
    calls: Vec<(Option<FunctionId>, FunctionId, &'a [String])>,
}

impl<'a> Observed<'a> {
    pub fn new(tree: &Tree<'_>, trace: &'a [Observation]) -> Self {
        let program = tree.program;
        let mut by_name: FxHashMap<String, Vec<Option<FunctionId>>> = FxHashMap::default();
        for file in &program.files {
            by_name.insert(format!("{}:", file.path), vec![None]);
        }
        for (id, function) in program.functions.iter().enumerate() {
            let path = &program.files[tree.line(function.body).file].path;
            let name = format!("{path}:{}", function.name);
            by_name.entry(name).or_default().push(Some(id));
        }
        let named = |name: &String| by_name.get(name).into_iter().flatten().copied();
        let mut calls = Vec::new();
        for seen in trace {
            for callee in named(&seen.callee).flatten() {
                calls.extend(named(&seen.caller).map(|it| (it, callee, seen.secrets.as_slice())));
            }
        }
        Self { calls }
    }

    /// Returns whether it has added any. Calls come first, since they may explain the secrets.
    pub fn add_to(&self, premises: &mut Premises, flow: &Flow<'_>) -> bool {
        let tree = flow.tree;
        let edges = flow.reached.iter().flat_map(|&id| {
            let real = flow
                .edges(id)
                .filter(|edge| !flow.contexts[edge.callee].key.is_probe);
            real.map(move |edge| (flow.function(id), flow.function(edge.callee)))
        });
        let known: BTreeSet<_> = edges.collect();
        let mut has_grown = false;
        for &(caller, callee, _) in &self.calls {
            if !known.contains(&(caller, Some(callee))) {
                has_grown |= premises.calls.entry(caller).or_default().insert(callee);
            }
        }
        for &(_, callee, names) in self.calls.iter().filter(|_| !has_grown).collect::<Vec<_>>() {
            let parameters = tree.program.functions[callee]
                .parameters
                .iter()
                .map(|it| it.variable);
            for variable in parameters.filter(|&it| names.iter().any(|name| name == tree.name(it)))
            {
                let mut contexts = flow.reached.iter();
                let has_it = |&id: &usize| {
                    flow.heap
                        .is_secret(flow.heap.peek(Cell::Argument(id, variable)))
                };
                has_grown |= !contexts.any(has_it) && premises.secrets.insert(variable);
            }
        }
        has_grown
    }
}
