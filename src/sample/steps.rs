//! The steps of a test before they have concrete values, and what a use's marks say of them.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::arguments::argument;
use crate::base::number;
use crate::machine::{Label, Machine, Mark, Node};
use crate::model::{Model, SYSTEM_ACTOR, StepAttributes, StepId, Strand};
use crate::suite::{Step, Test};

/// A test's step, without its values. This is the one place that turns a step's attributes into a suite's.
#[inline(always)]
pub(super) fn bare_step(model: &Model, step: StepId, attributes: StepAttributes) -> Step<'_> {
    let step = &model.steps[step];
    let StepAttributes { within, not_before, eventually, severity, lane } = attributes;
    Step {
        use_case: model.flows[step.flow].name.as_str().into(),
        actor: model.actors[step.actor].name.as_str().into(),
        text: step.text.as_str().into(),
        to: step.to.map(|actor| model.actors[actor].name.as_str().into()),
        id: step.id.as_deref().map(Cow::Borrowed),
        within: within.as_ref().map(number::to_f64),
        not_before: not_before.as_ref().map(number::to_f64),
        eventually: eventually.as_ref().map(number::to_f64),
        severity,
        lane: (lane > 0).then_some(lane),
        ..Step::default()
    }
}

/// The name of the innermost interrupt that is under way at a node.
#[inline]
pub(super) fn interrupt_at<'m>(model: &'m Model, node: &Node) -> Option<Cow<'m, str>> {
    if let Strand::Interrupt(flow) = node.strand { Some(model.flows[flow].name.as_str().into()) } else { None }
}

/// A step with a wildcard for each value that its label does not fix.
pub(super) fn pattern<'m>(model: &'m Model, label: &Label, attributes: StepAttributes) -> Step<'m> {
    let names = model.steps[label.step].parameters.iter().map(|(name, _)| name);
    Step {
        args: names.zip(&label.values).map(|(name, value)| argument(model, name, value, None)).collect(),
        ..bare_step(model, label.step, attributes)
    }
}

/// Gives a test its profile, goals and requirements.
///
/// `covers` is written after the System step that shows it, or else before the step that does.
pub(super) fn note_marks<'m>(machine: &'m Machine, marks: &[Mark], test: &mut Test<'m>) {
    let model = &*machine.model;
    let add = |list: &mut Vec<Cow<'m, str>>, name: &'m str| {
        if !list.iter().any(|known| known == name) {
            list.push(name.into());
        }
    };
    let mut steps = 0usize;
    let mut just_observed = false;
    // The requirements whose witness is still to come, after an interrupt or another lane's turn.
    let mut waiting: Vec<(&'m str, &BTreeSet<StepId>)> = Vec::new();
    for mark in marks {
        match *mark {
            Mark::Step(step) => {
                if let Some(witness) = test.steps.get_mut(steps) {
                    waiting.retain(|(id, awaited)| {
                        // Two lanes may wait for the same step, and each gets its own.
                        let is_witness = awaited.contains(&step) && !witness.covers.iter().any(|known| known == id);
                        witness.covers.extend(is_witness.then_some(Cow::Borrowed(*id)));
                        !is_witness
                    });
                }
                steps += 1;
                just_observed = model.steps[step].actor == SYSTEM_ACTOR;
            }
            Mark::Profile(bound_profile) => {
                test.profile = machine.bound_profiles[bound_profile as usize]
                    .profile
                    .map(|profile| model.profiles[profile].name.as_str().into())
            }
            Mark::Goal(flow) => {
                add(&mut test.goals, &model.flows[flow].name);
                just_observed = false;
            }
            Mark::Requirement(requirement) => {
                let id = &model.requirements[requirement].id;
                add(&mut test.requirements, id);
                let witness = if just_observed || steps == test.steps.len() { steps.wrapping_sub(1) } else { steps };
                if witness == steps
                    && let Some(awaited) = machine.awaited_witnesses(requirement)
                {
                    waiting.push((id, awaited));
                } else if let Some(step) = test.steps.get_mut(witness) {
                    add(&mut step.covers, id);
                }
            }
            Mark::Severity(_) | Mark::Takes(_) | Mark::Costs(_) => {}
            Mark::Branch(branch) if model.branches[branch].implicit => {}
            _ => just_observed = false,
        }
    }
}
