//! Follows secrets through a script in any language, and plans where its parts run.
//!
//! Nothing here is trusted to keep a secret: docs/script-design.md says why.

mod boundary;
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
mod verdicts;

pub use boundary::{Boundary, Crossing};
pub use findings::Finding;
pub use verdicts::Verdict;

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
    /// Warnings of leaks, which may be false alarms.
    pub suspects: Vec<Finding>,
    /// For its report.
    pub boundary: Boundary,
    /// The dotted name of each part of a library that it spells out.
    pub libraries: Vec<String>,
}

/// Partitions a script, with whatever `trace` has of its real runs. None if that would take too long.
pub fn partition(program: &Program, trace: &[Observation]) -> Option<Partition> {
    let tree = Tree::new(program);
    let observed = Observed::new(&tree, trace);
    let mut premises = Premises::default();
    let mut warnings = Vec::new();
    loop {
        let flow = Flow::of(&tree, &mut premises)?;
        let survey = Survey::of(&flow);
        let trust = Trust::of(&survey);
        // Each of these changes how secrets flow, and can clear units that seemed trusted. So they
        // are taken a kind at a time, the surest first.
        let has_grown = observed.add_to(&mut premises, &flow)
            || add_classes(&mut premises, &trust, |it| {
                !matches!(it, Reason::GetsSecret(_))
            })
            || add_barred(&mut premises, &trust, &mut warnings)
            || add_classes(&mut premises, &trust, |_| true);
        if !has_grown {
            let mut partition = finish(&trust, premises)?;
            partition.findings.extend(warnings);
            partition.findings.sort_by_key(|it| it.remark.1);
            return Some(partition);
        }
    }
}

fn add_classes(
    premises: &mut Premises,
    trust: &Trust<'_, '_, '_>,
    counts: fn(Reason) -> bool,
) -> bool {
    let before = premises.opaque.len();
    let is_trusted =
        |&unit: &UnitId| trust.reasons[unit].is_some_and(|it| it.is_trusted() && counts(it));
    let trusted = (0..trust.reasons.len()).filter(is_trusted);
    premises
        .opaque
        .extend(trusted.filter(|&it| has_class(trust.survey, it)));
    premises.opaque.len() > before
}

fn add_barred(
    premises: &mut Premises,
    trust: &Trust<'_, '_, '_>,
    warnings: &mut Vec<Finding>,
) -> bool {
    let before = warnings.len();
    for unit in 0..trust.reasons.len() {
        warnings.extend(trust.barring(unit).filter(|_| premises.barred.insert(unit)));
    }
    warnings.len() > before
}

fn finish(trust: &Trust<'_, '_, '_>, mut premises: Premises) -> Option<Partition> {
    let flow = trust.survey.flow;
    let mut plan = steps::plan(trust);
    let sides = Sides::of(flow, &plan);
    let (boundary, suspects) = (trust.boundary(&sides, &plan), trust.suspects(&sides));
    premises.skipped = skips::choose(flow, &sides, &needs::kept(flow, &sides, &plan));
    premises.inside = (0..plan.units.len())
        .filter(|&it| plan.units[it].side != Side::Host)
        .collect();
    let rehearsed = Flow::of(flow.tree, &mut premises)?;
    plan.rehearsal = regions::rehearsal(&rehearsed, &plan, premises.skipped);
    Some(Partition {
        verdicts: trust.verdicts(&plan),
        findings: trust.findings(),
        suspects,
        boundary,
        libraries: flow.libraries.clone(),
        plan,
    })
}
