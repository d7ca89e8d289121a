//! Which contexts run in the enclave, and which of those the host calls.

use std::collections::BTreeSet;

use crate::flow::{ContextId, Edge, Effect, Facts, Flow, How};
use crate::plan::{Plan, Side};
use crate::program::FunctionId;

pub struct Sides<'a> {
    plan: &'a Plan,
    pub inside: BTreeSet<ContextId>,
    outside: BTreeSet<ContextId>,
    pub entries: BTreeSet<ContextId>,
    /// Functions in the enclave that nothing is known to call.
    pub uncalled: BTreeSet<FunctionId>,
}

impl<'a> Sides<'a> {
    pub fn of(flow: &Flow<'_>, plan: &'a Plan) -> Self {
        let side = |id: ContextId| plan.units[flow.unit(id)].side;
        let probes = || {
            flow.reached
                .iter()
                .copied()
                .filter(|&id| flow.contexts[id].key.is_probe)
        };
        let mut sides = Self {
            plan,
            inside: BTreeSet::new(),
            outside: BTreeSet::new(),
            entries: BTreeSet::new(),
            uncalled: BTreeSet::new(),
        };
        let tops = || 0..plan.units.len();
        let outside = (tops().filter(|&id| side(id) != Side::Enclave))
            .chain(probes().filter(|&id| side(id) == Side::Host));
        let inside = tops()
            .filter(|&id| side(id) != Side::Host)
            .map(|id| (id, true));
        sides.follow(flow, outside.map(|id| (id, false)).chain(inside).collect());

        // The host may still call these, by a way that the source does not show. Those that others
        // among them call come last, and then need no such guess.
        let mut rest: Vec<_> = probes().filter(|&id| side(id) != Side::Host).collect();
        let callees: BTreeSet<_> = (flow
            .reached
            .iter()
            .filter(|&&id| !flow.contexts[id].key.is_probe))
        .filter_map(|&id| flow.function(id))
        .collect();
        rest.sort_by_key(|&id| flow.function(id).is_some_and(|it| callees.contains(&it)));
        for id in rest {
            let function = flow.function(id);
            if !sides.inside.iter().any(|&it| flow.function(it) == function) {
                sides.uncalled.extend(function);
                sides.entries.insert(id);
                sides.follow(flow, vec![(id, true)]);
            }
        }
        sides
    }

    /// Each context comes with whether it runs in the enclave.
    fn follow(&mut self, flow: &Flow<'_>, mut pending: Vec<(ContextId, bool)>) {
        let side = |id: ContextId| self.plan.units[flow.unit(id)].side;
        while let Some((id, is_inside)) = pending.pop() {
            let seen = if is_inside {
                &mut self.inside
            } else {
                &mut self.outside
            };
            if !seen.insert(id) {
                continue;
            }

            for Edge { callee, how } in flow.edges(id).filter(|edge| edge.how != How::Probe) {
                let by_host = !is_inside || *how == How::ByHost;
                // A closure that both sides can make may have been made by either.
                let is_nested = flow.enclosing(*callee).count() > 2;
                let runs_inside = match side(*callee) {
                    Side::Both => is_inside || is_nested,
                    side => side == Side::Enclave,
                };
                if runs_inside {
                    self.entries.extend(by_host.then_some(*callee));
                    pending.push((*callee, true));
                }
                if side(*callee) == Side::Host || side(*callee) == Side::Both && by_host {
                    pending.push((*callee, false));
                }
            }
        }
    }

    pub fn is_hosts(&self, flow: &Flow<'_>, id: ContextId) -> bool {
        self.plan.units[flow.unit(id)].side == Side::Host
    }

    /// Whether a node in the enclave surely makes a call of the host, or a release.
    pub fn crosses(&self, flow: &Flow<'_>, facts: &Facts<'_>) -> bool {
        let is_direct = |edge: &&Edge| matches!(edge.how, How::Direct(_));
        (facts.effects.iter()).any(|it| matches!(it, Effect::Release | Effect::Crossing))
            || (facts.calls.iter().filter(is_direct)).any(|it| self.is_hosts(flow, it.callee))
    }

    /// The contexts in the enclave that a node calls.
    pub fn callees<'e>(&self, flow: &Flow<'_>, facts: &'e Facts<'_>) -> Vec<&'e Edge> {
        let stays = |edge: &&Edge| edge.is_call() && !self.is_hosts(flow, edge.callee);
        facts.calls.iter().filter(stays).collect()
    }
}
