//! What the system may say instead of a step, where carried values or ranges tell the steps apart.
//!
//! A scenario knows nothing of those. So two branches that differ only in them look like one step, though the system
//! may take either, and an alternative would accept any value. Following the test with its values tells both.

use super::arguments::HiddenDraw;
use super::concrete::UniqueNames;
use super::live::{Given, Live, Way, is_alike, shown_values};
use super::random::{Dice, Purpose};
use crate::base::diagnostic::Diagnostic;
use crate::chain::OwnChoices;
use crate::machine::{Label, Machine};
use crate::suite::{Step, Test};

/// An error leaves the labels that lead to it.
pub(super) fn tell_apart<'m>(
    machine: &'m Machine,
    test: &mut Test<'m>,
    labels: &mut Vec<Label>,
    hidden_draws: &[HiddenDraw],
    own_choices: &mut OwnChoices,
) -> Result<(), Diagnostic> {
    let mut live = Live::new(machine, Dice::new(0, 0, Purpose::Detour), UniqueNames::default())?;
    for (place, step) in test.steps.iter_mut().enumerate() {
        let taken = take(&mut live, step, &labels[place], hidden_draws, own_choices);
        taken.inspect_err(|_| labels.truncate(place))?;
    }
    spell_out(&mut test.alternatives, live.expected()?);
    Ok(())
}

fn take<'m>(
    live: &mut Live<'m>,
    step: &mut Step<'m>,
    label: &Label,
    hidden_draws: &[HiddenDraw],
    own_choices: &mut OwnChoices,
) -> Result<(), Diagnostic> {
    let shown = shown_values(step);
    let given = Given { label: Some(label), shown: Some(&shown), hidden_draws, ..Given::default() };
    let mut ways = live.ways(|kind| (kind == label.step).then_some(given))?;
    ways.retain(|way| way.label == *label);
    let (own, mut others): (Vec<Way>, Vec<Way>) = ways.into_iter().partition(|way| is_alike(&way.step, step));
    // A value that JSON holds only nearly is drawn anew, and then tells no ways apart.
    let own = if own.is_empty() { std::mem::take(&mut others) } else { own };
    if own.is_empty() {
        return Err(Diagnostic::general("a test has a step that its own model does not allow"));
    }
    others.retain(|_| step.is_observation());
    if !others.is_empty() {
        own_choices.add([label.step].into_iter());
    }
    if !step.alternatives.is_empty() {
        others.extend(live.expected()?.into_iter().filter(|way| way.label != *label));
    }
    spell_out(&mut step.alternatives, others);
    // A later step of another path may refer to what only that path captures.
    for (arg, taken) in step.args.iter_mut().zip(live.take(own)?.1.args) {
        arg.into = arg.into.take().or(taken.into);
    }
    Ok(())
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
