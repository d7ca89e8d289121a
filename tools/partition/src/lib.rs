//! Follows secrets through a script in any language, and plans where its parts run.
//!
//! Nothing here is trusted to keep a secret: docs/script-design.md says why.

mod findings;
mod flow;
mod needs;
mod observations;
pub mod plan;
pub mod program;
mod regions;
mod sides;
mod skips;
mod steps;
mod tree;
mod trust;
mod uses;

pub use findings::{Boundary, Crossing, Finding, Verdict};

use flow::{Flow, Premises};
use observations::Observed;
use plan::{Plan, Side};
use program::{Observation, Program, UnitId};
use sides::Sides;
use tree::Tree;
use trust::{Reason, Trust, has_class};
use uses::Survey;

/// All that is known of a script.
pub struct Partition {
    /// For its front end.
    pub plan: Plan,
    /// In the order of the source.
    pub verdicts: Vec<Verdict>,
    /// Errors and warnings.
    pub findings: Vec<Finding>,
    /// For its report.
    pub boundary: Boundary,
}

/// Partitions a script, with whatever `trace` has of its real runs.
pub fn partition(program: &Program, trace: &[Observation]) -> Partition {
    let tree = Tree::new(program);
    let observed = Observed::new(&tree, trace);
    let mut premises = Premises::default();
    loop {
        let flow = Flow::of(&tree, &premises);
        let survey = Survey::of(&flow);
        let trust = Trust::of(&survey);
        if !observed.add_to(&mut premises, &flow) && !add_verdicts(&mut premises, &trust) {
            return finish(&trust, premises);
        }
    }
}

/// Some verdicts change how secrets flow. They are taken a kind at a time, the surest first, since
/// each can clear units that seemed trusted. Returns whether there are new ones.
fn add_verdicts(premises: &mut Premises, trust: &Trust<'_, '_, '_>) -> bool {
    let units = || 0..trust.reasons.len();
    let is_indirect = |unit: UnitId| matches!(trust.reasons[unit], Some(Reason::GetsSecret(_)));
    let classes = || units().filter(|&it| trust.is_trusted(it) && has_class(trust.survey, it));
    let needs_host = |&unit: &UnitId| is_indirect(unit) && trust.lack(unit).is_some();
    let add = |set: &mut std::collections::BTreeSet<UnitId>, more: Vec<UnitId>| {
        more.into_iter()
            .fold(false, |grown, unit| set.insert(unit) | grown)
    };
    add(
        &mut premises.opaque,
        classes().filter(|&it| !is_indirect(it)).collect(),
    ) || add(&mut premises.barred, units().filter(needs_host).collect())
        || add(&mut premises.opaque, classes().collect())
}

fn finish(trust: &Trust<'_, '_, '_>, mut premises: Premises) -> Partition {
    let flow = trust.survey.flow;
    let mut plan = steps::plan(trust);
    let sides = Sides::of(flow, &plan);
    let boundary = trust.boundary(&sides);
    premises.skipped = skips::choose(flow, &sides, &needs::kept(flow, &sides, &plan));
    premises.inside = (0..plan.units.len())
        .filter(|&it| plan.units[it].side != Side::Host)
        .collect();
    let rehearsed = Flow::of(flow.tree, &premises);
    plan.rehearsal = regions::rehearsal(&rehearsed, &plan, premises.skipped);
    Partition {
        verdicts: trust.verdicts(&plan),
        findings: trust.findings(),
        boundary,
        plan,
    }
}
