//! Which contexts run in the enclave, and which of those the host calls.

use std::collections::BTreeSet;

use crate::flow::{ContextId, Edge, Effect, Facts, Flow, How};
use crate::plan::{Plan, Side};
use crate::program::FunctionId;

pub struct Sides<'a> {
    plan: &'a Plan,
    pub inside: BTreeSet<ContextId>,
    pub entries: BTreeSet<ContextId>,
    /// Functions in the enclave that nothing is known to call.
    pub uncalled: BTreeSet<FunctionId>,
}

impl<'a> Sides<'a> {
    pub fn of(flow: &Flow<'_>, plan: &'a Plan) -> Self {
        let side = |id: ContextId| plan.units[flow.unit(id)].side;
        let is_probe = |id: ContextId| flow.contexts[id].key.is_probe;
        let real = flow.reached.iter().filter(|&&id| !is_probe(id));
        let called: BTreeSet<_> = real.filter_map(|&id| flow.function(id)).collect();
        let mut sides = Self {
            plan,
            inside: BTreeSet::new(),
            entries: BTreeSet::new(),
            uncalled: BTreeSet::new(),
        };
        let mut pending = Vec::new();
        for &id in &flow.reached {
            match flow.function(id) {
                None => {
                    pending.extend((side(id) != Side::Enclave).then_some((id, false)));
                    pending.extend((side(id) != Side::Host).then_some((id, true)));
                }
                Some(_) if !is_probe(id) => {}
                Some(_) if side(id) == Side::Host => pending.push((id, false)),
                Some(function) if !called.contains(&function) => {
                    sides.uncalled.insert(function);
                    sides.entries.insert(id);
                    pending.push((id, true));
                }
                Some(_) => {}
            }
        }
        let mut seen = BTreeSet::new();
        while let Some((id, is_inside)) = pending.pop() {
            if !seen.insert((id, is_inside)) {
                continue;
            }
            sides.inside.extend(is_inside.then_some(id));
            for Edge { callee, how } in flow.edges(id).filter(|edge| edge.how != How::Probe) {
                let by_host = !is_inside || *how == How::ByHost;
                // A closure that both sides can make may have been made by either.
                let is_nested = flow.enclosing(*callee).count() > 2;
                let runs_inside = match side(*callee) {
                    Side::Both => is_inside || is_nested,
                    side => side == Side::Enclave,
                };
                if runs_inside {
                    sides.entries.extend(by_host.then_some(*callee));
                    pending.push((*callee, true));
                }
                if side(*callee) == Side::Host || side(*callee) == Side::Both && by_host {
                    pending.push((*callee, false));
                }
            }
        }
        sides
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
