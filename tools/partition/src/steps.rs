//! Turns verdicts into what each side runs, and what passes between them at each step.

use std::collections::BTreeSet;

use crate::flow::Effect;
use crate::plan::{Placement, Plan, Side};
use crate::program::{Kind, NodeId, Role, UnitId, UnitKind, VariableId};
use crate::trust::{Trust, has_class};

pub fn plan(trust: &Trust<'_, '_, '_>) -> Plan {
    let on_host = read_on_host(trust);
    let units = 0..trust.reasons.len();
    let mut plan = Plan {
        units: units.map(|unit| place(trust, unit, &on_host)).collect(),
        watched: watched(trust),
        ..Plan::default()
    };
    plan.members = members(trust, &plan);
    add_libraries(trust, &mut plan);
    plan
}

fn side(trust: &Trust<'_, '_, '_>, unit: UnitId) -> Side {
    match trust.reasons[unit] {
        None => Side::Host,
        Some(reason) if reason.is_trusted() => Side::Enclave,
        Some(_) => Side::Both,
    }
}

/// The origins of the globals that the host's code can come to read.
fn read_on_host(trust: &Trust<'_, '_, '_>) -> BTreeSet<VariableId> {
    let survey = trust.survey;
    let runs_there = |&unit: &UnitId| match trust.kind(unit) {
        UnitKind::Link => false,
        UnitKind::Definition => side(trust, unit) == Side::Host,
        UnitKind::Statement => side(trust, unit) != Side::Enclave,
    };
    let reads = |unit: UnitId| survey.units[unit].reads.keys().copied();
    let mut pending: Vec<_> = (0..survey.units.len())
        .filter(runs_there)
        .flat_map(reads)
        .collect();
    pending.extend(&survey.read_by_host);
    let mut found = BTreeSet::new();
    while let Some(variable) = pending.pop() {
        if found.insert(survey.origin(variable)) {
            let copies = trust
                .writers(variable)
                .filter(|&it| side(trust, it) == Side::Both);
            pending.extend(copies.flat_map(reads));
        }
    }
    found
}

fn place(trust: &Trust<'_, '_, '_>, unit: UnitId, on_host: &BTreeSet<VariableId>) -> Placement {
    let (survey, side) = (trust.survey, side(trust, unit));
    let uses = &survey.units[unit];
    let written = uses.binds.union(&uses.alters).copied();
    let mut placement = Placement {
        side,
        ..Placement::default()
    };
    let is_wanted = |variable: &VariableId| on_host.contains(&survey.origin(*variable));
    match side {
        Side::Host => placement.gives = written.filter(|it| trust.needed.contains(it)).collect(),
        Side::Both => {
            let is_given = |it: &VariableId| {
                let is_linked = trust.kind(unit) == UnitKind::Link && survey.origin(*it) == *it;
                is_linked && trust.needed.contains(it) && trust.is_hosts_library(*it)
            };
            placement.gives = written.filter(is_given).collect();
            placement.is_shared = trust.kind(unit) == UnitKind::Definition
                && (has_class(survey, unit) || uses.binds.iter().any(is_wanted));
        }
        Side::Enclave => {
            placement.host_decorators = survey.host_decorators[unit];
            let may_leave = |it: &VariableId| {
                (is_wanted(it) || placement.host_decorators > 0)
                    && !survey.flow.heap.is_secret(survey.flow.global(*it))
                    && !trust.owned.contains(&survey.origin(*it))
            };
            (placement.exports, placement.hides) = written.partition(may_leave);
        }
    }
    placement
}

fn watched(trust: &Trust<'_, '_, '_>) -> BTreeSet<VariableId> {
    let survey = trust.survey;
    let is_changed = |variable: &VariableId| {
        let mut hosts = trust
            .writers(*variable)
            .filter(|&it| trust.reasons[it].is_none());
        let is_same = |it: &VariableId| survey.origin(*it) == survey.origin(*variable);
        // Under another name, a step would not bring the enclave's own name up to date.
        let is_other_name = |it: &VariableId| is_same(it) && it != variable;
        hosts.any(|unit| {
            let uses = &survey.units[unit];
            uses.changes.keys().any(is_same) || uses.alters.iter().any(is_other_name)
        })
    };
    trust.needed.iter().copied().filter(is_changed).collect()
}

/// The names that the host's code asks for, and that the enclave's code defines.
fn members(trust: &Trust<'_, '_, '_>, plan: &Plan) -> BTreeSet<String> {
    let tree = trust.survey.flow.tree;
    let (mut asked, mut defined) = (BTreeSet::new(), BTreeSet::new());
    for (placement, nodes) in plan.units.iter().zip(&tree.nodes_of) {
        for &node in nodes {
            match tree.kind(node) {
                Kind::Get { field, .. } if placement.side != Side::Enclave => asked.extend(field),
                _ if placement.side == Side::Host => {}
                Kind::Set { field, .. } => defined.extend(field),
                Kind::Class { members, .. } => defined.extend(members.iter().map(|it| &it.name)),
                Kind::Container { entries } => {
                    defined.extend(entries.iter().flat_map(|it| &it.name))
                }
                _ => {}
            }
        }
    }
    asked.intersection(&defined).map(|&it| it.clone()).collect()
}

fn add_libraries(trust: &Trust<'_, '_, '_>, plan: &mut Plan) {
    let (survey, flow, tree) = (trust.survey, trust.survey.flow, trust.survey.flow.tree);
    let is_inside = |node: NodeId| {
        trust.reasons[tree.unit[node]].is_some() && !survey.is_in_host_decorator(node)
    };
    let taken = survey.from_enclave.iter().filter(|it| is_inside(*it.0));
    plan.from_enclave = taken.map(|(&node, name)| (node, name.clone())).collect();
    for (id, node, facts) in flow.all_facts().filter(|it| is_inside(it.1)) {
        if let Kind::Call { callee, .. } = tree.kind(node)
            && facts.effects.contains(&Effect::Release)
            && tree.is_imported_name(*callee)
        {
            let mut callees = flow.libraries_in(&flow.contexts[id].facts[callee].value);
            plan.releases.extend(
                callees
                    .all(|it| *tree.role(it) == Role::Release)
                    .then_some(node),
            );
        }
        let Kind::Library { name } = tree.kind(node) else {
            continue;
        };
        let is_link = trust.kind(tree.unit[node]) == UnitKind::Link;
        if tree
            .ancestors(node)
            .any(|it| plan.from_enclave.contains_key(&it))
        {
            continue;
        }
        match tree.role(name) {
            Role::Host if !is_link => drop(plan.from_host.insert(node, name.clone())),
            Role::Host | Role::Missing { .. } => {}
            _ => drop(plan.bundled.insert(name.clone())),
        }
    }
    plan.bundled.extend(plan.from_enclave.values().cloned());
}
