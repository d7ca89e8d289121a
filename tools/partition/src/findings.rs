//! What the user is told: each verdict with its reason, the boundary, and what is wrong.

use crate::flow::Effect;
use crate::plan::{Line, Plan, Side};
use crate::program::{Kind, NodeId, Role, UnitId, UnitKind};
use crate::sides::Sides;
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

/// A place where the boundary can be crossed.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
pub struct Crossing {
    /// See above.
    pub line: Line,
    /// The function that it is, or is in.
    pub function: String,
}

/// Every way in and out.
#[derive(Default)]
pub struct Boundary {
    /// The functions that the host can call.
    pub entries: Vec<Crossing>,
    /// The calls of the host, whose results it chooses.
    pub inputs: Vec<Crossing>,
    /// The calls of `declassify`.
    pub releases: Vec<Crossing>,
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

    fn title(&self, unit: UnitId, from: UnitId) -> String {
        let tree = self.survey.flow.tree;
        let body = tree.program.units[unit].body;
        match tree.target(body).map(|it| tree.name(it)) {
            Some(name) if self.kind(unit) == UnitKind::Definition && !name.is_empty() => {
                format!("`{name}`")
            }
            _ => format!("the statement at {}", self.at(body, from)),
        }
    }

    fn explain(&self, unit: UnitId) -> String {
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
        let lines: std::collections::BTreeSet<_> = own.filter_map(wraps_literal).collect();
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

    pub fn boundary(&self, sides: &Sides<'_>) -> Boundary {
        let (flow, tree) = (self.survey.flow, self.survey.flow.tree);
        let crossing = |node: NodeId| Crossing {
            line: tree.line(node),
            function: (tree.function[node].map(|it| tree.program.functions[it].name.clone()))
                .unwrap_or_else(|| "(top level)".into()),
        };
        let mut boundary = Boundary::default();
        for &id in &sides.inside {
            let entry = flow.function(id).filter(|_| sides.entries.contains(&id));
            let entry = entry.filter(|it| !sides.uncalled.contains(it));
            boundary
                .entries
                .extend(entry.map(|it| crossing(tree.program.functions[it].body)));
            for (&node, facts) in &flow.contexts[id].facts {
                if facts.effects.contains(&Effect::Release) {
                    boundary.releases.push(crossing(node));
                } else if sides.crosses(flow, facts) && !self.survey.is_in_host_decorator(node) {
                    boundary.inputs.push(crossing(node));
                }
            }
        }
        for list in [
            &mut boundary.entries,
            &mut boundary.inputs,
            &mut boundary.releases,
        ] {
            list.sort();
            list.dedup();
        }
        boundary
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
