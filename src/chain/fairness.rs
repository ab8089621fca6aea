//! How far a sample through a mark can be trusted when the system makes choices of its own.
//!
//! Such a sample steers the actors by h, the chance of reaching the mark under the model's weights. A system that
//! chooses otherwise may get there by ways that the sample then hardly takes. A path that passes is drawn with at most
//! c·P(path)/h, where P is its real probability and c the largest product, along a path, of h(choice)/h(best option).
//! All real paths to the mark total h⁺ at most, the chance when the system always takes its best option. So whatever
//! the system chooses, the reliability of those uses is at least h/(c·h⁺) times the part of the tests that pass.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::model::{Model, SYSTEM_ACTOR};

/// The hops that the sweeps may visit in all. Stopping early only lowers the result.
const WORK: usize = 200_000_000;

/// A next step or the end: its target, and its probability without and with the mark on the way.
type Way = (StateId, f64, f64);

impl Chain {
    /// h/(c·h⁺), for `reach` = h. It is 1 where the system's choices have no bearing on the mix of those uses.
    pub fn fairness(&self, model: &Model, marked: impl Fn(&Arc) -> bool, reach: &[f64], own: &OwnChoices) -> f64 {
        let mut closure = Closure::new(self, |a: (f64, f64), b| (a.0 + b.0, a.1 + b.1));
        let along = |(before, after): (f64, f64), arc: &Arc| {
            if marked(arc) {
                (0.0, (before + after) * arc.probability)
            } else {
                (before * arc.probability, after * arc.probability)
            }
        };
        let (mut visible, mut hidden) = (OwnChoices::default(), false);
        // For each state, its ways by the system's options: each of its steps, and its silence.
        let mut options: Vec<Vec<Vec<Way>>> = Vec::new();
        for state in 0..self.states() as StateId {
            let mut by_label = BTreeMap::<Option<LabelId>, Vec<Way>>::new();
            closure.add(state, (1.0, 0.0));
            closure.run(
                |weight, arc| along(weight, &self.arcs[arc]),
                |weight, _, arc| {
                    let (before, after) = along(weight, arc);
                    by_label.entry(self.label(arc)).or_default().push((arc.target, before, after));
                },
            );
            hidden |= by_label.values().any(|ways| ways.iter().map(|way| way.0).collect::<BTreeSet<_>>().len() > 1);
            let step = |label: &Option<LabelId>| {
                label
                    .map(|label| self.labels[label as usize].step)
                    .filter(|&step| model.steps[step].actor == SYSTEM_ACTOR)
            };
            if by_label.len() > 1 {
                visible.add(by_label.keys().filter_map(step));
            }
            let (said, silent): (Vec<_>, Vec<_>) = by_label.into_iter().partition(|(label, _)| step(label).is_some());
            let silence: Vec<Way> = silent.into_iter().flat_map(|(_, ways)| ways).collect();
            options
                .push(said.into_iter().map(|(_, ways)| ways).chain((!silence.is_empty()).then_some(silence)).collect());
        }
        // A choice that is made out of sight, and shows only later, gives the system a freedom that no state tells.
        if hidden && !(own.complete && own.choices.is_subset(&visible.choices)) {
            return reach[START as usize];
        }
        let at = |values: &[f64], state: StateId| values.get(state as usize).copied().unwrap_or(0.0);
        let best = |state: usize, values: &[f64]| {
            let chance = |ways: &Vec<Way>| {
                ways.iter().map(|way| way.2 + way.1 * at(values, way.0)).sum::<f64>()
                    / ways.iter().map(|way| way.1 + way.2).sum::<f64>()
            };
            options[state].iter().map(chance).fold(0.0, f64::max)
        };
        // Both fall from 1, so each sweep leaves upper bounds.
        let mut most: Vec<f64> = reach.iter().map(|&reach| f64::from(reach > 0.0)).collect();
        let mut kept = most.clone();
        for _ in 0..WORK / options.iter().flatten().map(Vec::len).sum::<usize>() + 1 {
            let mut moved = false;
            for state in (0..options.len()).rev().filter(|&state| reach[state] > 0.0) {
                let onward = options[state]
                    .iter()
                    .flatten()
                    .map(|way| if way.2 > 0.0 { 1.0 } else { at(&kept, way.0) })
                    .fold(0.0, f64::max);
                let next = [
                    best(state, &most),
                    if hidden { 1.0 } else { onward * (reach[state] / best(state, reach)).min(1.0) },
                ];
                moved |= next[0] < most[state] * (1.0 - 1e-14) || next[1] < kept[state] * (1.0 - 1e-14);
                [most[state], kept[state]] = next;
            }
            if !moved {
                break;
            }
        }
        let fairness = reach[START as usize] / (most[START as usize] * kept[START as usize]);
        if fairness > 1.0 - 1e-10 { 1.0 } else { fairness.max(0.0) }
    }
}
