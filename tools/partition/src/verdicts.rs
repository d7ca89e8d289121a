//! Says where each function runs, and why.

use crate::plan::{Line, Plan, Side};
use crate::program::{Kind, NodeId, Role, UnitId, UnitKind};
use crate::trust::{Reason, Trust};

/// Where a function or a statement runs, and why.
pub struct Verdict {
    /// Of a function; None for a top-level statement.
    pub name: Option<String>,
    /// Where it begins.
    pub line: Line,
    /// Its last line.
    pub last: usize,
    /// Trusted is [`Side::Enclave`], and neutral [`Side::Both`].
    pub side: Side,
    /// A phrase that follows "it".
    pub reason: String,
}

impl Trust<'_, '_, '_> {
    fn at(&self, node: NodeId, from: UnitId) -> String {
        let tree = self.survey.flow.tree;
        let Line { file, line, .. } = tree.line(node);
        if file == tree.program.units[from].file {
            format!("line {line}")
        } else {
            format!("{}:{line}", tree.program.files[file].path)
        }
    }

    pub fn title(&self, unit: UnitId, from: UnitId) -> String {
        let tree = self.survey.flow.tree;
        let body = tree.program.units[unit].body;
        match tree.target(body).map(|it| tree.name(it)) {
            Some(name) if self.kind(unit) == UnitKind::Definition && !name.is_empty() => {
                format!("`{name}`")
            }
            _ => format!("the statement at {}", self.at(body, from)),
        }
    }

    pub fn explain(&self, unit: UnitId) -> String {
        let (tree, uses) = (self.survey.flow.tree, &self.survey.units[unit]);
        let at = |node| self.at(node, unit);
        let Some(mut reason) = self.reasons[unit] else {
            let is_named = |it: &(_, &String)| *tree.role(it.1) != Role::Release;
            return match uses.libraries.iter().find(is_named) {
                Some((&node, name)) => format!("sees no secret, and uses `{name}` at {}", at(node)),
                None => "sees no secret".into(),
            };
        };
        while let Reason::UsedBy(link) = reason
            && self.kind(link) == UnitKind::Link
        {
            reason = self.reasons[link].unwrap_or(Reason::Extends(link));
        }
        match reason {
            Reason::MakesSecret(node) => format!("makes a secret at {}", at(node)),
            Reason::ReadsSecret(node, it) => {
                format!("uses the secret `{}` at {}", tree.name(it), at(node))
            }
            Reason::GetsSecret(node) => format!("comes to hold a secret at {}", at(node)),
            Reason::Releases(node) => {
                format!("belongs to a class that declassifies at {}", at(node))
            }
            Reason::Extends(base) => {
                format!("extends {}, which is trusted", self.title(base, unit))
            }
            Reason::Intrudes(node, owner) => format!(
                "changes an object of {} at {}",
                self.title(owner, unit),
                at(node)
            ),
            Reason::SharesState(node, it) => {
                format!(
                    "uses `{}` at {}, which the enclave changes",
                    tree.name(it),
                    at(node)
                )
            }
            Reason::ReturnedSecret(node) => format!("gets a secret from the call at {}", at(node)),
            Reason::GivenSecret(node) => format!("is given a secret at {}", at(node)),
            Reason::DecidedBySecret(node) => {
                format!("is called under a secret branch at {}", at(node))
            }
            Reason::UsedBy(user) => {
                format!(
                    "is used by {}, and needs nothing of the host",
                    self.title(user, unit)
                )
            }
        }
    }

    /// For each named function, and each top-level statement that is not the host's alone.
    pub fn verdicts(&self, plan: &Plan) -> Vec<Verdict> {
        let tree = self.survey.flow.tree;
        let mut all = Vec::new();
        for (unit, nodes) in tree.nodes_of.iter().enumerate() {
            let (side, reason) = (plan.units[unit].side, self.explain(unit));
            let mut add = |name, node| {
                all.push(Verdict {
                    name,
                    line: tree.line(node),
                    last: last_line(self, node),
                    side,
                    reason: reason.clone(),
                });
            };
            let functions: Vec<_> = (nodes.iter())
                .filter_map(|&node| match *tree.kind(node) {
                    Kind::Function { function } if tree.function[node].is_none() => {
                        Some((function, node))
                    }
                    _ => None,
                })
                .collect();
            let is_statement = self.kind(unit) == UnitKind::Statement;
            if side != Side::Host
                && self.kind(unit) != UnitKind::Link
                && (is_statement || functions.is_empty())
            {
                let body = tree.program.units[unit].body;
                let name = tree.target(body).filter(|_| !is_statement);
                add(name.map(|it| tree.name(it).to_owned()), body);
            }
            for (function, node) in functions {
                add(Some(tree.program.functions[function].name.clone()), node);
            }
        }
        all.sort_by_key(|it| it.line);
        all
    }
}

fn last_line(trust: &Trust<'_, '_, '_>, node: NodeId) -> usize {
    let tree = trust.survey.flow.tree;
    let of = |it: NodeId| match *tree.kind(it) {
        Kind::Function { function } => last_line(trust, tree.program.functions[function].body),
        _ => tree.line(it).line,
    };
    tree.subtree(node)
        .into_iter()
        .map(of)
        .max()
        .unwrap_or_default()
}
