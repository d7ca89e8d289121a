//! Errors and warnings.

use std::collections::{BTreeMap, BTreeSet};

use crate::flow::Effect;
use crate::plan::Line;
use crate::program::{Kind, NodeId, Role, UnitId, UnitKind};
use crate::sides::Sides;
use crate::trust::{Reason, Trust};

/// An error or a warning.
pub struct Finding {
    /// Whether the build must fail.
    pub is_error: bool,
    /// What is wrong, and where.
    pub remark: (String, Line),
    /// What leads to it.
    pub notes: Vec<(String, Line)>,
    /// The likely fix.
    pub help: String,
}

impl Trust<'_, '_, '_> {
    /// The first use in a unit of a library that the enclave lacks.
    pub fn lack(&self, unit: UnitId) -> Option<(NodeId, &str, &str)> {
        let tree = self.survey.flow.tree;
        let libraries = self.survey.units[unit].libraries.iter();
        let missing = libraries.filter_map(|(&node, name)| match tree.role(name) {
            Role::Missing { because } => Some((node, name.as_str(), because.as_str())),
            _ => None,
        });
        missing.min_by_key(|it| (tree.line(it.0), it.1.len()))
    }

    pub fn findings(&self) -> Vec<Finding> {
        let units = 0..self.reasons.len();
        let inside =
            units.filter(|&it| self.reasons[it].is_some() && self.kind(it) != UnitKind::Link);
        let of = |unit| {
            let errors = [self.missing_library(unit), self.async_function(unit)];
            errors.into_iter().flatten().chain(self.literals(unit))
        };
        inside.flat_map(of).collect()
    }

    /// A unit that needs the host, and that would be in the enclave only for a secret which a call
    /// may bring it, and which it has no use for. It stays out, since that may be a false alarm.
    pub fn barring(&self, unit: UnitId) -> Option<Finding> {
        let (tree, uses) = (self.survey.flow.tree, &self.survey.units[unit]);
        let (Reason::GetsSecret(node) | Reason::ReturnedSecret(node)) = self.reasons[unit]? else {
            return None;
        };
        let has_no_use = uses.release.is_none() && !uses.gives_secret;
        let (used_at, name, _) = self.lack(unit).filter(|_| has_no_use)?;
        let title = self.title(unit, unit);
        Some(Finding {
            is_error: false,
            remark: (
                format!("{title} may get a secret here, but is not trusted"),
                tree.line(node),
            ),
            notes: vec![(
                format!("it uses `{name}`, which the enclave lacks"),
                tree.line(used_at),
            )],
            help: "the enclave stops if a secret would leave; declassify what may".into(),
        })
    }

    /// Where the enclave may come to stop. Only a run can tell.
    pub fn suspects(&self, sides: &Sides<'_>) -> Vec<Finding> {
        let (flow, tree) = (self.survey.flow, self.survey.flow.tree);
        let mut found = BTreeMap::new();
        for &id in &sides.inside {
            let context = &flow.contexts[id];
            let is_secret = |node: &NodeId| flow.heap.is_secret(&context.facts[node].value);
            for (&node, facts) in context.facts.iter().filter(|it| sides.crosses(flow, it.1)) {
                let is_release = facts.effects.contains(&Effect::Release);
                if facts.is_controlled || context.key.is_controlled {
                    found.insert(tree.line(node), "a secret may decide whether this runs");
                } else if !is_release && tree.children(node).iter().skip(1).any(is_secret) {
                    found.insert(tree.line(node), "this may pass a secret to the host");
                }
            }
        }
        let warn = |(line, text): (Line, &str)| Finding {
            is_error: false,
            remark: (text.into(), line),
            notes: Vec::new(),
            help: "if so, the enclave will stop here; declassify what may be known".into(),
        };
        found.into_iter().map(warn).collect()
    }

    fn why_inside(&self, unit: UnitId) -> (String, Line) {
        let tree = self.survey.flow.tree;
        let text = format!(
            "{} is in the enclave, since it {}",
            self.title(unit, unit),
            self.explain(unit)
        );
        (text, tree.line(tree.program.units[unit].body))
    }

    fn missing_library(&self, unit: UnitId) -> Option<Finding> {
        let (flow, tree) = (self.survey.flow, self.survey.flow.tree);
        let (used_at, name, because) = self.lack(unit)?;
        let is_its_module = |module: &&String| {
            let rest = name.strip_prefix(module.as_str());
            rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
        };
        let module = tree.program.libraries.keys().rfind(is_its_module)?;
        let imports = (0..tree.program.nodes.len()).filter(|&it| {
            matches!(flow.tree.kind(it), Kind::Library { name: imported } if is_its_module(&imported))
        });
        let file = tree.line(used_at).file;
        let import = imports.min_by_key(|&it| (tree.unit[it] != unit, tree.line(it).file != file));
        Some(Finding {
            is_error: true,
            remark: (
                format!("the enclave lacks the module `{module}`: {because}"),
                tree.line(import.unwrap_or(used_at)),
            ),
            notes: vec![
                ("it is used here".into(), tree.line(used_at)),
                self.why_inside(unit),
            ],
            help: "use it in a function of its own that sees no secret, and call that".into(),
        })
    }

    fn async_function(&self, unit: UnitId) -> Option<Finding> {
        let tree = self.survey.flow.tree;
        let is_async = |&&node: &&NodeId| matches!(tree.kind(node), &Kind::Function { function } if tree.program.functions[function].is_async);
        let node = tree.nodes_of[unit]
            .iter()
            .find(is_async)
            .filter(|_| self.is_trusted(unit))?;
        Some(Finding {
            is_error: true,
            remark: (
                "an async function cannot be trusted".into(),
                tree.line(*node),
            ),
            notes: vec![self.why_inside(unit)],
            help: "move the work on secrets, with its `declassify`, into a plain function".into(),
        })
    }

    fn literals(&self, unit: UnitId) -> impl Iterator<Item = Finding> {
        let (flow, tree) = (self.survey.flow, self.survey.flow.tree);
        let is_literal = move |node: NodeId| {
            let kinds: Vec<_> = tree
                .subtree(node)
                .into_iter()
                .map(|it| tree.kind(it))
                .collect();
            kinds
                .iter()
                .any(|it| matches!(it, Kind::Constant { is_literal: true }))
                && kinds.iter().all(|it| {
                    matches!(
                        it,
                        Kind::Constant { .. } | Kind::Container { .. } | Kind::Operation { .. }
                    )
                })
        };
        let wraps_literal = move |(id, node, _): (usize, NodeId, _)| {
            let Kind::Call {
                callee, arguments, ..
            } = tree.kind(node)
            else {
                return None;
            };
            let mut callees = flow.libraries_in(&flow.contexts[id].facts[callee].value);
            let first = arguments.first()?.value;
            (callees.any(|it| it == "cleave.secret") && is_literal(first)).then(|| tree.line(first))
        };
        let own = flow
            .all_facts()
            .filter(move |it| tree.unit[it.1] == unit && it.2.effects.contains(&Effect::Source));
        let lines: BTreeSet<_> = own.filter_map(wraps_literal).collect();
        lines.into_iter().map(|line| Finding {
            is_error: false,
            remark: (
                "this literal is in the enclave's image, which anyone can read".into(),
                line,
            ),
            notes: Vec::new(),
            help: "unless it is only a starting value, use `random`, `sealed` or `provisioned`"
                .into(),
        })
    }
}
