//! Where each node stands in its program.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::plan::Line;
use crate::program::{
    FunctionId, Kind, NodeId, Program, Role, Scope, UnitId, UnitKind, VariableId,
};

/// A program, with what is found from its shape alone.
pub struct Tree<'p> {
    pub program: &'p Program,
    /// None for the body of a function or a unit.
    pub parent: Vec<Option<NodeId>>,
    pub function: Vec<Option<FunctionId>>,
    pub unit: Vec<UnitId>,
    /// With those of its functions.
    pub nodes_of: Vec<Vec<NodeId>>,
    /// Variables that are written by a function which does not own them.
    pub rebound: FxHashSet<VariableId>,
    /// Those that an import binds.
    imported: FxHashSet<VariableId>,
    targets: Vec<OnceCell<Vec<VariableId>>>,
}

impl<'p> Tree<'p> {
    pub fn new(program: &'p Program) -> Self {
        let count = program.nodes.len();
        let mut tree = Self {
            program,
            parent: vec![None; count],
            function: vec![None; count],
            unit: vec![0; count],
            nodes_of: vec![Vec::new(); program.units.len()],
            rebound: FxHashSet::default(),
            imported: FxHashSet::default(),
            targets: vec![OnceCell::new(); count],
        };
        for (id, unit) in program.units.iter().enumerate() {
            let roots = unit.decorators.iter().chain([&unit.body]);
            let mut pending: Vec<_> = roots.map(|&root| (root, None)).collect();
            while let Some((node, function)) = pending.pop() {
                (tree.unit[node], tree.function[node]) = (id, function);
                tree.nodes_of[id].push(node);
                for child in tree.children(node) {
                    tree.parent[child] = Some(node);
                    pending.push((child, function));
                }
                match (tree.kind(node), function) {
                    (&Kind::Function { function }, _) => {
                        pending.push((program.functions[function].body, Some(function)));
                    }
                    (&Kind::Assign { variable, .. }, Some(function))
                        if tree.scope(variable) != Scope::Function(function) =>
                    {
                        tree.rebound.insert(variable);
                    }
                    _ => {}
                }
            }
            tree.nodes_of[id].sort_by_key(|&node| (program.nodes[node].line, node));
        }
        for node in 0..count {
            if let Kind::Assign { variable, value } = *tree.kind(node)
                && (program.units[tree.unit[node]].kind == UnitKind::Link || tree.is_import(value))
            {
                tree.imported.insert(variable);
            }
        }
        tree
    }

    fn is_import(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Block { items } => items.last().is_some_and(|&it| self.is_import(it)),
            other => matches!(other, Kind::Library { .. }),
        }
    }

    /// Whether a node spells out a library or a part of one, and has not just been handed it.
    pub fn is_imported_name(&self, node: NodeId) -> bool {
        match self.kind(node) {
            Kind::Library { .. } | Kind::Module { .. } => true,
            Kind::Variable { variable } => self.imported.contains(variable),
            Kind::Get { object, .. } => self.is_imported_name(*object),
            _ => false,
        }
    }

    pub fn kind(&self, node: NodeId) -> &'p Kind {
        &self.program.nodes[node].kind
    }

    pub fn scope(&self, variable: VariableId) -> Scope {
        self.program.variables[variable].scope
    }

    pub fn is_global(&self, variable: VariableId) -> bool {
        matches!(self.scope(variable), Scope::Module(_))
    }

    pub fn name(&self, variable: VariableId) -> &'p str {
        &self.program.variables[variable].name
    }

    pub fn unit_of(&self, function: FunctionId) -> UnitId {
        self.unit[self.program.functions[function].body]
    }

    pub fn line(&self, node: NodeId) -> Line {
        Line {
            file: self.program.units[self.unit[node]].file,
            line: self.program.nodes[node].line,
            column: self.program.nodes[node].column,
        }
    }

    pub fn role(&self, library: &str) -> &'p Role {
        let ends = library.rmatch_indices('.').map(|(end, _)| end);
        let mut prefixes = [library.len()].into_iter().chain(ends);
        let listed = prefixes.find_map(|end| self.program.libraries.get(&library[..end]));
        listed.unwrap_or(&Role::Pure)
    }

    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(self.parent[node], |&it| self.parent[it])
    }

    /// The `try` that would catch what this node throws.
    pub fn catcher(&self, node: NodeId) -> Option<NodeId> {
        let steps = [node].into_iter().chain(self.ancestors(node));
        let catches = |&(child, parent): &(NodeId, NodeId)| {
            matches!(self.kind(parent), Kind::Try { body, handlers, .. }
                if *body == child && !handlers.is_empty())
        };
        Some(steps.zip(self.ancestors(node)).find(catches)?.1)
    }

    /// A node and all below it, but not the bodies of functions.
    pub fn subtree(&self, node: NodeId) -> Vec<NodeId> {
        let mut all = vec![node];
        let mut next = 0;
        while let Some(&node) = all.get(next) {
            all.extend(self.children(node));
            next += 1;
        }
        all
    }

    /// The variables that a node and all below it write.
    pub fn targets_in(&self, node: NodeId) -> &[VariableId] {
        self.targets[node].get_or_init(|| {
            let below = self
                .subtree(node)
                .into_iter()
                .filter_map(|it| self.target(it));
            BTreeSet::from_iter(below).into_iter().collect()
        })
    }

    /// The variable that a node itself writes.
    pub fn target(&self, node: NodeId) -> Option<VariableId> {
        match *self.kind(node) {
            Kind::Assign { variable, .. } => Some(variable),
            Kind::Loop { item, .. } => item,
            Kind::Try { caught, .. } => caught,
            _ => None,
        }
    }

    pub fn children(&self, node: NodeId) -> Vec<NodeId> {
        let values = |entries: &'p [crate::program::Entry]| entries.iter().map(|it| it.value);
        match self.kind(node) {
            Kind::Constant { .. }
            | Kind::Variable { .. }
            | Kind::Module { .. }
            | Kind::Library { .. }
            | Kind::Function { .. }
            | Kind::Jump { .. } => Vec::new(),
            Kind::Operation { operands: all, .. } | Kind::Block { items: all } => all.clone(),
            Kind::Container { entries } => values(entries).collect(),
            Kind::Get { object, index, .. } => [*object].into_iter().chain(*index).collect(),
            Kind::Set {
                object,
                index,
                value,
                ..
            } => [Some(*object), *index, Some(*value)]
                .into_iter()
                .flatten()
                .collect(),
            Kind::Assign { value, .. }
            | Kind::Return { value }
            | Kind::Yield { value }
            | Kind::Raise { value } => vec![*value],
            Kind::Call {
                callee, arguments, ..
            } => [*callee].into_iter().chain(values(arguments)).collect(),
            Kind::Class { bases, members, .. } => {
                let members = members.iter().map(|member| member.value);
                bases.iter().copied().chain(members).collect()
            }
            Kind::Branch {
                test: first,
                arms: rest,
            }
            | Kind::Try {
                body: first,
                handlers: rest,
                ..
            } => [first].into_iter().chain(rest).copied().collect(),
            Kind::Loop { test, body, .. } => vec![*test, *body],
        }
    }
}
