//! What the interval of a rate owes to the times of the stimuli.
//!
//! The order of events tells only how often an interrupt comes for each stimulus. Its period is that stimulus's time
//! over this, so it is no surer than that time.

use std::collections::BTreeMap;

use super::durations::Fitted;
use super::estimate::{Debt, Verdict};
use super::formula::{Choices, Formula, Spent};

/// For each unknown. `counts` are those of the outcomes.
pub(super) fn debts(choices: &Choices, counts: &[f64], times: &BTreeMap<usize, Fitted>, values: &[f64]) -> Vec<Debt> {
    let factors = choices.factor_chances(values);
    let mut debts = vec![Debt::default(); values.len()];
    let mut totals = vec![0.0; values.len()];
    for situation in &choices.situations {
        for (_, weight) in &situation.alternatives {
            let Some((rate, slot)) = weight.as_ref().and_then(Formula::as_race) else { continue };
            let wait = Spent::Wait { exposure: (slot - choices.unknowns) as u32, none: 0 };
            let (seconds, of_seconds) = choices.seconds(wait, &factors, values);
            let (mut error, mut measured) = (0.0, 0.0);
            for (id, slope) in of_seconds {
                if let Some(time) = times.get(&id).filter(|it| matches!(it.verdict, Verdict::Learned)) {
                    error += time.error * slope.abs();
                    measured += slope;
                }
            }
            let stimuli = counts[situation.outcomes.end - 1];
            for (id, _) in rate.at(values).1 {
                totals[id] += stimuli * seconds;
                debts[id].error += stimuli * error;
                debts[id].assumed += stimuli * (seconds - measured);
            }
        }
    }
    for (debt, total) in debts.iter_mut().zip(totals).filter(|(_, total)| *total > 0.0) {
        *debt = Debt { error: debt.error / total, assumed: debt.assumed / total };
    }
    debts
}
