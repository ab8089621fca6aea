//! What the system may say instead of a step, where carried values or ranges tell the steps apart.
//!
//! A scenario knows nothing of those. So two branches that differ only in them look like one step, though the system
//! may take either, and an alternative would accept any value. Following the test with its values tells both.

use super::concrete::UniqueNames;
use super::live::{Given, Live, Way, shown_values};
use super::random::{Dice, Purpose};
use crate::base::diagnostic::Diagnostic;
use crate::chain::OwnChoices;
use crate::machine::{Label, Machine};
use crate::suite::{Argument, Step, Test};

pub(super) fn tell_apart<'m>(
    machine: &'m Machine,
    test: &mut Test<'m>,
    labels: &[Label],
    own_choices: &mut OwnChoices,
) -> Result<(), Diagnostic> {
    let mut live = Live::new(machine, Dice::new(0, 0, Purpose::Detour), UniqueNames::default())?;
    for (step, label) in test.steps.iter_mut().zip(labels) {
        let shown = shown_values(step);
        let given = Given { label: Some(label), shown: Some(&shown), ..Given::default() };
        let ways = live.ways(|kind| (kind == label.step).then_some(given))?;
        let is_own = |way: &Way| way.label == *label && way.step.args.iter().zip(&step.args).all(is_alike);
        let (own, mut others): (Vec<Way>, Vec<Way>) = ways.into_iter().partition(is_own);
        // A value that was drawn out of sight cannot be drawn again, and then nothing more can be told.
        if own.is_empty() {
            return Ok(());
        }
        others.retain(|way| step.is_observation() && way.label == *label);
        if !others.is_empty() {
            own_choices.add([label.step].into_iter());
        }
        if !step.alternatives.is_empty() {
            others.extend(live.expected()?.into_iter().filter(|way| way.label != *label));
        }
        spell_out(&mut step.alternatives, others);
        live.take(own)?;
    }
    spell_out(&mut test.alternatives, live.expected()?);
    Ok(())
}

fn is_alike((one, other): (&Argument, &Argument)) -> bool {
    (&one.value, &one.formula, &one.accepts) == (&other.value, &other.formula, &other.accepts)
}

/// Puts these ways in the place of the alternatives that stand for them with wildcards.
fn spell_out<'m>(alternatives: &mut Vec<Step<'m>>, mut ways: Vec<Way<'m>>) {
    let is_same = |one: &Step, other: &Step| (&one.use_case, &one.text) == (&other.use_case, &other.text);
    let is_loose = |way: &Way| way.step.args.iter().any(|arg| arg.carried || arg.accepts.is_some());
    // Where the system picks a value, only a wildcard can stand for it.
    let is_open = |way: &Way| way.is_pattern || way.offers.iter().any(|offer| offer.count() > 1) || way.draws_from_pool;
    let is_exact = |step: &Step| {
        let same = || ways.iter().filter(|way| is_same(&way.step, step));
        let is_listed = alternatives.iter().any(|listed| is_same(listed, step));
        same().any(is_loose) && !(is_listed && same().any(is_open))
    };
    let exact: Vec<bool> = ways.iter().map(|way| is_exact(&way.step)).collect();
    let mut exact = exact.into_iter();
    ways.retain(|_| exact.next().unwrap_or_default());
    alternatives.retain(|listed| !ways.iter().any(|way| is_same(&way.step, listed)));
    for way in ways {
        if !alternatives.contains(&way.step) {
            alternatives.push(way.step);
        }
    }
}
