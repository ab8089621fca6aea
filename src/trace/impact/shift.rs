//! How the usage distribution moved between two versions of a model.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use crate::analysis::{Analysis, Comparison, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::Chain;
use crate::machine::{Machine, Mark};
use crate::model::StepId;
use crate::sample::catalog;
use crate::trace::tracer::match_steps;

/// Each pair is old first, and then new.
#[derive(Debug, Serialize)]
pub struct Shift {
    /// The mean lengths, and the steps' shares.
    #[serde(flatten)]
    pub steps: Comparison,
    /// The chance that a use covers each. A version that lacks it has none.
    pub requirements: BTreeMap<String, [Option<f64>; 2]>,
}

impl Shift {
    pub fn between(machines: [&Machine; 2], chains: [&Chain; 2], job: &Job) -> Result<Shift, Diagnostic> {
        let analyse = |side: usize| {
            let usage = Usage::solve(chains[side], |mark| matches!(mark, Mark::Requirement(_)), job)?;
            Ok::<_, Diagnostic>(Analysis::new(machines[side], &usage))
        };
        let (mut old, new) = (analyse(0)?, analyse(1)?);
        let [was, now] = machines.map(|machine| catalog(machine).steps);
        let matched: HashMap<Mark, Option<usize>> =
            (0..).map(StepId::new).map(Mark::Step).zip(match_steps(&was, &now)).collect();
        // Rows are paired by their marks, so an old step takes its new one's, or one that no new step has.
        for (index, row) in old.steps.iter_mut().enumerate() {
            let step = matched[&row.figures.mark];
            row.figures.mark = Mark::Step(StepId::new(step.unwrap_or(now.len() + index)));
            row.text = step.map_or(&row.text, |step| &now[step].text).clone();
        }
        let mut requirements = BTreeMap::<String, [Option<f64>; 2]>::new();
        for (side, analysis) in [&old, &new].into_iter().enumerate() {
            for row in &analysis.requirements {
                requirements.entry(row.id.clone()).or_default()[side] =
                    row.figures.occurrence.unwrap_or_default().known();
            }
        }
        Ok(Shift { steps: Comparison::new([("old".into(), &old), ("new".into(), &new)]), requirements })
    }
}
