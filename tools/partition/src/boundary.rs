//! Lists the ways into and out of the enclave, for its report.

use crate::flow::Effect;
use crate::plan::{Line, Plan};
use crate::program::NodeId;
use crate::sides::Sides;
use crate::trust::Trust;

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
    /// What the host chooses: the results of its calls, and the globals that it gives.
    pub inputs: Vec<Crossing>,
    /// The calls of `declassify`.
    pub releases: Vec<Crossing>,
}

impl Trust<'_, '_, '_> {
    pub fn boundary(&self, sides: &Sides<'_>, plan: &Plan) -> Boundary {
        let (flow, tree) = (self.survey.flow, self.survey.flow.tree);
        let crossing = |node: NodeId| Crossing {
            line: tree.line(node),
            function: (tree.function[node].map(|it| tree.program.functions[it].name.clone()))
                .unwrap_or_else(|| "(top level)".into()),
        };
        let mut boundary = Boundary::default();
        for (unit, placement) in tree.program.units.iter().zip(&plan.units) {
            boundary
                .inputs
                .extend(placement.gives.iter().map(|&it| Crossing {
                    line: tree.line(unit.body),
                    function: format!("the global {}", tree.name(it)),
                }));
        }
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
