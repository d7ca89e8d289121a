//! Sorts units into trusted, neutral and untrusted, and decides where each global comes from.

use std::collections::{BTreeMap, BTreeSet};

use crate::program::{Kind, NodeId, Role, UnitId, UnitKind, VariableId};
use crate::uses::{Survey, Uses};

/// Why a unit is in the enclave.
#[derive(Clone, Copy)]
pub enum Reason {
    MakesSecret(NodeId),
    ReadsSecret(NodeId, VariableId),
    GetsSecret(NodeId),
    /// A class that calls `declassify`.
    Releases(NodeId),
    Extends(UnitId),
    /// It changes an object of a trusted class.
    Intrudes(NodeId, UnitId),
    /// It uses a global that trusted code changes.
    SharesState(NodeId, VariableId),
    /// The rest are neutral.
    GivenSecret(NodeId),
    DecidedBySecret(NodeId),
    ReturnedSecret(NodeId),
    UsedBy(UnitId),
}

impl Reason {
    pub fn is_trusted(self) -> bool {
        !matches!(
            self,
            Self::GivenSecret(_)
                | Self::ReturnedSecret(_)
                | Self::DecidedBySecret(_)
                | Self::UsedBy(_)
        )
    }
}

pub struct Trust<'s, 'f, 'p> {
    pub survey: &'s Survey<'f, 'p>,
    /// None for a unit that only the host has.
    pub reasons: Vec<Option<Reason>>,
    /// The globals that code in the enclave reads.
    pub needed: BTreeSet<VariableId>,
    /// Those, by their origin, that the enclave's functions change.
    pub owned: BTreeSet<VariableId>,
    /// The units that bind, alter or change each origin.
    writers: BTreeMap<VariableId, BTreeSet<UnitId>>,
    links: BTreeMap<VariableId, Vec<UnitId>>,
}

impl<'s, 'f, 'p> Trust<'s, 'f, 'p> {
    pub fn of(survey: &'s Survey<'f, 'p>) -> Self {
        let units = 0..survey.units.len();
        let mut trust = Self {
            survey,
            reasons: units
                .clone()
                .map(|unit| first_reason(survey, unit))
                .collect(),
            needed: BTreeSet::new(),
            owned: BTreeSet::new(),
            writers: BTreeMap::new(),
            links: BTreeMap::new(),
        };
        for (unit, uses) in survey.units.iter().enumerate() {
            if trust.kind(unit) == UnitKind::Link {
                for &variable in &uses.binds {
                    trust.links.entry(variable).or_default().push(unit);
                }
                continue;
            }
            for &variable in uses
                .binds
                .iter()
                .chain(&uses.alters)
                .chain(uses.changes.keys())
            {
                let writers = trust.writers.entry(survey.origin(variable));
                writers.or_default().insert(unit);
            }
        }
        while trust.spread() {}
        trust.pull_in();
        trust
    }

    pub fn kind(&self, unit: UnitId) -> UnitKind {
        self.survey.flow.tree.program.units[unit].kind
    }

    pub fn is_trusted(&self, unit: UnitId) -> bool {
        self.reasons[unit].is_some_and(Reason::is_trusted)
    }

    pub fn writers(&self, variable: VariableId) -> impl Iterator<Item = UnitId> {
        let writers = self.writers.get(&self.survey.origin(variable));
        writers.into_iter().flatten().copied()
    }

    /// State that the enclave changes has one copy, and so all that uses it is trusted.
    fn spread(&mut self) -> bool {
        let survey = self.survey;
        let inside = survey
            .units
            .iter()
            .zip(&self.reasons)
            .filter(|it| it.1.is_some());
        let changed = inside.flat_map(|(uses, _)| uses.changes.keys());
        self.owned = changed.map(|&it| survey.origin(it)).collect();
        let mut has_grown = false;
        for (unit, uses) in survey.units.iter().enumerate() {
            if self.is_trusted(unit) || self.kind(unit) == UnitKind::Link {
                continue;
            }
            let mut used = uses.changes.iter().chain(&uses.reads);
            let shared = used.find(|(variable, _)| self.owned.contains(&survey.origin(**variable)));
            let base = uses.extends.iter().find(|&&it| self.is_trusted(it));
            let reason = (shared.map(|(&variable, &node)| Reason::SharesState(node, variable)))
                .or(base.map(|&it| Reason::Extends(it)))
                .or(uses
                    .intrudes
                    .iter()
                    .find(|it| self.is_trusted(*it.0))
                    .map(|(&owner, &node)| Reason::Intrudes(node, owner)));
            has_grown |= reason.is_some();
            self.reasons[unit] = reason.or(self.reasons[unit]);
        }
        has_grown
    }

    /// Copies in what the enclave uses, where a second copy can make no difference. That keeps
    /// constants and checks in the measurement, and out of the host's hands.
    fn pull_in(&mut self) {
        let (survey, portable) = (self.survey, self.portable());
        let units = 0..self.reasons.len();
        let mut pending: Vec<_> = units.filter(|&it| self.reasons[it].is_some()).collect();
        while let Some(user) = pending.pop() {
            let uses = &survey.units[user];
            let is_copied = |&it: &UnitId| portable[it] && self.kind(it) == UnitKind::Definition;
            let mut wanted: Vec<_> = uses.meets.iter().copied().filter(is_copied).collect();
            if self.kind(user) == UnitKind::Link {
                wanted.clear();
            }
            for variable in self.inputs(user) {
                self.needed.insert(variable);
                let links = self.links.get(&variable).into_iter().flatten();
                wanted.extend(links.filter(|&&it| self.is_link_inside(it)));
                if (self.writers(variable)).all(|it| portable[it] || self.reasons[it].is_some()) {
                    wanted.extend(self.writers(variable));
                }
                wanted.extend(self.seeders(variable));
                // A link with several names comes to need more of them.
                let linked = self.links.get(&variable).into_iter().flatten().copied();
                let grown = |&it: &UnitId| self.inputs(it).any(|v| !self.needed.contains(&v));
                pending.extend(
                    linked
                        .filter(|&it| self.reasons[it].is_some())
                        .filter(grown),
                );
            }
            for unit in wanted {
                if self.reasons[unit].is_none() {
                    self.reasons[unit] = Some(Reason::UsedBy(user));
                    pending.push(unit);
                }
            }
        }
    }

    /// The statements that seed a library's generator, of which the enclave has its own.
    fn seeders(&self, library: VariableId) -> Vec<UnitId> {
        let flow = self.survey.flow;
        let names: Vec<_> = flow.libraries_in(flow.global(library)).collect();
        let seeds = |name: &String| {
            let module = name
                .strip_suffix(".seed")
                .filter(|_| *flow.tree.role(name) == Role::Random);
            module.is_some_and(|module| names.iter().any(|it| it.split('.').next() == Some(module)))
        };
        let is_seeder = |&unit: &UnitId| {
            self.kind(unit) == UnitKind::Statement
                && self.survey.units[unit].libraries.values().any(seeds)
        };
        let units = 0..if names.is_empty() {
            0
        } else {
            self.reasons.len()
        };
        units.filter(is_seeder).collect()
    }

    /// The globals that a unit needs in the enclave. A link needs only what its needed names are.
    fn inputs(&self, unit: UnitId) -> impl Iterator<Item = VariableId> + use<> {
        let uses = &self.survey.units[unit];
        let is_wanted = |read: &VariableId| {
            let mut names = uses.binds.iter().filter(|it| self.needed.contains(it));
            self.kind(unit) != UnitKind::Link
                || names.any(|&it| self.survey.origin(it) == self.survey.origin(*read))
        };
        let all = uses.reads.keys().chain(uses.changes.keys());
        Vec::from_iter(all.copied().filter(is_wanted)).into_iter()
    }

    fn is_link_inside(&self, link: UnitId) -> bool {
        let (flow, uses) = (self.survey.flow, &self.survey.units[link]);
        let needed = uses.binds.iter().filter(|it| self.needed.contains(it));
        needed
            .into_iter()
            .any(|&it| !self.is_hosts_library(it) || flow.global(it).is_empty())
    }

    pub fn is_hosts_library(&self, variable: VariableId) -> bool {
        let flow = self.survey.flow;
        let mut roles = flow
            .libraries_in(flow.global(variable))
            .map(|it| flow.tree.role(it));
        roles.any(|role| matches!(role, Role::Host | Role::Missing { .. }))
    }

    /// Which units need nothing of the host, and change nothing after they have run.
    fn portable(&self) -> Vec<bool> {
        let (survey, tree) = (self.survey, self.survey.flow.tree);
        let is_plain = |(unit, uses): (UnitId, &Uses)| {
            let mut roles = uses.libraries.values().map(|it| tree.role(it));
            !self.is_trusted(unit)
                && uses.changes.is_empty()
                && survey.host_decorators[unit] == 0
                && roles.all(|role| *role == Role::Release)
        };
        let mut portable: Vec<_> = survey.units.iter().enumerate().map(is_plain).collect();
        loop {
            let depends_on_host = |&unit: &UnitId| {
                let reads = survey.units[unit].reads.keys();
                portable[unit]
                    && reads
                        .flat_map(|&it| self.writers(it))
                        .any(|it| !portable[it])
            };
            let lost: Vec<_> = (0..portable.len()).filter(depends_on_host).collect();
            if lost.is_empty() {
                return portable;
            }
            lost.into_iter().for_each(|unit| portable[unit] = false);
        }
    }
}

pub fn has_class(survey: &Survey<'_, '_>, unit: UnitId) -> bool {
    let tree = survey.flow.tree;
    (tree.nodes_of[unit].iter()).any(|&it| matches!(tree.kind(it), Kind::Class { .. }))
}

fn first_reason(survey: &Survey<'_, '_>, unit: UnitId) -> Option<Reason> {
    let (flow, uses) = (survey.flow, &survey.units[unit]);
    let is_secret = |(variable, _): &(&VariableId, _)| flow.heap.is_secret(flow.global(**variable));
    let secret_global = uses
        .reads
        .iter()
        .filter(is_secret)
        .min_by_key(|it| flow.tree.line(*it.1));
    let kind = flow.tree.program.units[unit].kind;
    let given = uses.given_secret.filter(|_| kind == UnitKind::Statement);
    (uses.source.map(Reason::MakesSecret))
        .or(secret_global.map(|(&variable, &node)| Reason::ReadsSecret(node, variable)))
        .or(uses.own_secret.or(given).map(Reason::GetsSecret))
        .or(uses
            .release
            .filter(|_| has_class(survey, unit))
            .map(Reason::Releases))
        .or(uses.given_secret.map(Reason::GivenSecret))
        .or(uses.decided_by_secret.map(Reason::DecidedBySecret))
        .or(uses.returned_secret.map(Reason::ReturnedSecret))
        .filter(|_| kind != UnitKind::Link)
}
