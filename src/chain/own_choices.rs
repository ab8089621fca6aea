//! The system's own choices: where, given the steps so far, there is more than one continuation and one is a System step.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Chain, LabelId, START, StateId, Stepwise};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::job::Job;
use crate::model::{Model, SYSTEM_ACTOR, StepId};

/// The next steps that the search may follow, beyond a few for each arc.
const MAX_WORK: usize = 5_000_000;

/// The steps that the system may or may not take, at each of its choices.
#[derive(Clone, Debug, Default)]
pub struct OwnChoices {
    pub choices: BTreeSet<Vec<StepId>>,
    /// Whether every sequence of steps was considered. Hidden states can make that too many.
    pub complete: bool,
}

impl OwnChoices {
    /// Follows the sets of states that fit each sequence of steps.
    pub fn find(chain: &Chain, model: &Model, job: &Job) -> OwnChoices {
        let mut found = OwnChoices::default();
        if model.checks_nothing() {
            return OwnChoices { complete: true, ..found };
        }
        let Ok(stepwise) = Stepwise::new(chain, LabelId::raw, job) else { return found };
        let mut sets = IndexSet::<Box<[StateId]>, FxBuildHasher>::from_iter([[START].into()]);
        let mut next = 0;
        let mut next_steps = Vec::new();
        let mut work = 0;
        while let Some(set) = sets.get_index(next) {
            stepwise.onward(set.iter().map(|&state| (state, 1.0)), &mut next_steps);
            work += next_steps.len();
            if work > MAX_WORK + 4 * chain.arcs.len() {
                return found;
            }
            let continuations = || next_steps.chunk_by(|a, b| a.sight == b.sight);
            if continuations().count() > 1 {
                let steps = continuations()
                    .filter_map(|same| chain.labels.get(LabelId::from_raw(same[0].sight)))
                    .map(|label| label.step);
                found.add(steps.filter(|&step| model.steps[step].actor == SYSTEM_ACTOR));
            }
            sets.extend(continuations().map(|same| same.iter().map(|next_step| next_step.target).collect::<Box<_>>()));
            next += 1;
        }
        OwnChoices { complete: true, ..found }
    }

    /// Notes a choice at which the system may take these steps.
    pub fn add(&mut self, steps: impl Iterator<Item = StepId>) {
        let steps: BTreeSet<StepId> = steps.collect();
        if !steps.is_empty() {
            self.choices.insert(steps.into_iter().collect());
        }
    }

    /// The lines of the steps that the system decides on.
    pub fn lines(&self, model: &Model) -> Vec<Span> {
        let spans: BTreeSet<Span> = self.choices.iter().flatten().map(|&step| model.steps[step].span).collect();
        spans.into_iter().collect()
    }

    /// Why a saved suite cannot support a claim, if the system has a choice.
    pub fn refusal(&self, model: &Model) -> Option<Diagnostic> {
        let lines = self.lines(model);
        let label = "the system decides whether this comes, or with what value";
        let error = Diagnostic::error(
            *lines.first()?,
            "a saved suite cannot follow the system's own choices, so it cannot support a reliability claim",
        );
        let mut error = error.label(label);
        for &line in lines.iter().skip(1).take(11) {
            error = error.related(line, "and this");
        }
        let error = error.note("note", "a script would be inconclusive whenever the system chose otherwise, and leaving those runs out overstates reliability");
        Some(
            error
                .help("test it live with `usecast run`, which follows the system")
                .help("or, where a test can cause the outcome, put an actor's step before it"),
        )
    }
}
