//! How the usage distribution moved between two versions of a model.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::analysis::{Analysis, Comparison, Figure};
use crate::machine::{Machine, Mark};
use crate::model::StepId;
use crate::sample::catalog;
use crate::trace::steps::match_steps;

/// Each pair is old first, and then new.
#[derive(Debug, Serialize)]
pub struct Shift {
    /// The mean lengths, and the steps' shares.
    #[serde(flatten)]
    pub steps: Comparison,
    /// The seconds that a use takes in the field, if either version says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_times: Option<[Figure; 2]>,
    /// The chance that a use covers each. A version that lacks it has none.
    #[serde(flatten, serialize_with = "crate::analysis::keyed::requirements")]
    pub requirements: BTreeMap<String, [Option<Figure>; 2]>,
}

impl Shift {
    pub fn between([old_machine, new_machine]: [&Machine; 2], [mut old, new]: [Analysis; 2]) -> Shift {
        let new_steps = catalog(new_machine).steps;
        let matched = match_steps(&catalog(old_machine).steps, &new_steps);
        // Rows are paired by their marks, so an old step takes its new one's, or one that no new step has.
        for (index, row) in old.steps.iter_mut().enumerate() {
            if let Mark::Step(was) = row.figures.mark
                && let Some(now) = matched[was.index()]
            {
                row.figures.mark = Mark::Step(now);
                row.text = new_steps[now.index()].text.clone();
            } else {
                row.figures.mark = Mark::Step(StepId::new(new_steps.len() + index));
            }
        }
        let mut requirements = BTreeMap::<String, [Option<Figure>; 2]>::new();
        for (side, analysis) in [&old, &new].into_iter().enumerate() {
            for row in &analysis.requirements {
                requirements.entry(row.id.clone()).or_default()[side] =
                    Some(row.figures.occurrence.unwrap_or_default());
            }
        }
        let times = [&old, &new].map(|analysis| analysis.time.map(|time| time.mean).unwrap_or_default());
        let mean_times = (times != [Figure::default(); 2]).then_some(times);
        Shift { steps: Comparison::new([("old".into(), &old), ("new".into(), &new)]), mean_times, requirements }
    }
}
