//! The estimates that a simulation gives, each with its interval.
//!
//! An upper end allows for one more use, which passes a thing twice as often as any simulated use did.

use std::collections::{BTreeMap, BTreeSet};

use super::simulation::{Simulation, data_of, mean_and_variance};
use super::tally::{MAX_VALUES, Sums};
use crate::analysis::{
    ChainSize, Count, Counts, DataRow, Entropy, Estimated, Figure, FirstOccurrence, Frequencies, Frequency, ValueRow,
};
use crate::base::display::count;
use crate::machine::{Machine, Mark, Outline};
use crate::model::VariableId;
use crate::stats::{Powers, Ratio, proportion_interval};

impl Simulation {
    /// `wanted` picks the marks that get their occurrence, as it does for a chain.
    pub fn frequencies(&self, machine: &Machine, wanted: impl Fn(Mark) -> bool) -> Frequencies {
        let counts = Counts::new(&machine.model);
        let seen = self.sums.keys().filter_map(|count| if let Count::Mark(mark) = count { Some(*mark) } else { None });
        let mut all = BTreeSet::new();
        for mark in Outline::of(machine).marks().chain(seen).filter(|mark| !mark.is_time()) {
            all.extend(counts.sums(mark).into_iter().chain([Count::Mark(mark)]));
        }
        let is_time = |count: &&Count| matches!(count, Count::Time | Count::OwnTime(_) | Count::Takes(_) | Count::Cost);
        all.extend(self.sums.keys().filter(is_time));
        // Nothing tells how often a use would repeat what none has passed, so the busiest mark stands in.
        let busiest = self.sums.iter().filter(|(count, _)| matches!(count, Count::Mark(_))).map(|(_, sums)| sums.most);
        let unseen = busiest.fold(1.0, f64::max);
        let row = |count: Count| {
            let sums = self.sums(count);
            let most = 2.0 * if sums.uses == 0 { unseen } else { sums.most };
            let frequency = Frequency {
                visits: self.mean(sums.part.x, most),
                occurrence: matches!(count, Count::Mark(mark) if wanted(mark)).then(|| self.occurrence(&sums)),
                part: counts.whole(count).map_or_else(Figure::default, |whole| part(&sums, &self.sums(whole), most)),
            };
            (count, frequency)
        };
        let rows: BTreeMap<Count, Frequency> = all.into_iter().map(row).collect();
        Frequencies {
            chain: ChainSize { states: 0, arcs: 0, method: "simulation" },
            estimated: Some(self.estimated()),
            mean: rows.get(&Count::Steps).map_or_else(Figure::default, |steps| steps.visits),
            variance: self.variance(),
            has_occurrence: rows.values().any(|row| row.occurrence.is_some()),
            rows,
            edges: self.edges.clone(),
        }
    }

    pub fn estimated(&self) -> Estimated {
        let steps = self.sums(Count::Steps);
        let total = steps.part.x.sum();
        // No geometric tail has a use of 25 times the mean, and one that is a small part of all steps moves nothing.
        let heavy_tail =
            steps.most > 25.0 * total.max(self.uses as f64) / self.uses as f64 && steps.most > 0.005 * total;
        Estimated { uses: self.uses, heavy_tail }
    }

    /// The wait in steps is those of one use up to any first pass, over the chance of one.
    pub fn first_occurrence(&self, mark: Mark) -> FirstOccurrence {
        let (sums, all) = (self.sums(Count::Mark(mark)), self.sums(Count::Steps));
        let mut steps = all.part.x - sums.lengths;
        steps += sums.waits;
        let wait = Ratio { mixed: Ratio::mean(sums.waits, 0).mixed, x: steps, y: Powers::of(1.0, sums.uses as f64) };
        FirstOccurrence {
            uses_until_first: self.occurrence(&sums).map(f64::recip),
            steps_until_first: Figure::estimated(wait.value(), wait.interval((0.0, 1.0), (all.most.max(1.0), 0.0))),
        }
    }

    /// It needs a simulation with data.
    pub fn entropy(&self) -> Entropy {
        let sums = self.sums(Count::Bits);
        let bits = self.mean(sums.part.x, 2.0 * sums.most.max((self.uses as f64).log2()).max(1.0));
        Entropy { bits, typical_paths: bits.map(f64::exp2) }
    }

    /// The values that each variable was seen to have. It needs a simulation with data.
    pub fn data(&self, machine: &Machine) -> Vec<DataRow> {
        data_of(machine).map(|variable| self.values_of(machine, variable)).collect()
    }

    fn values_of(&self, machine: &Machine, variable: VariableId) -> DataRow {
        let name = machine.model.variables[variable].name.clone();
        let estimated = Some(self.estimated());
        if self.values.get(&variable).is_some_and(|&values| values > MAX_VALUES) {
            let why = format!("it takes over {} values, which are too many to estimate", count(MAX_VALUES as u64));
            return DataRow { name, estimated, values: vec![], withheld: Some(why) };
        }
        let steps = self.sums(Count::Steps);
        let seen = self.sums.range(Count::Value(variable, i64::MIN)..=Count::Value(variable, i64::MAX));
        let values = seen.filter_map(|(count, sums)| {
            let Count::Value(_, value) = *count else { return None };
            Some(ValueRow { value: machine.show(variable, value), share: part(sums, &steps, 2.0 * sums.most) })
        });
        DataRow { name, estimated, values: values.collect(), withheld: None }
    }

    fn sums(&self, count: Count) -> Sums {
        self.sums.get(&count).copied().unwrap_or_default()
    }

    fn mean(&self, sums: Powers, most: f64) -> Figure {
        let mean = Ratio::mean(sums, self.uses);
        Figure::estimated(mean.value(), mean.interval((0.0, 1.0), (most, 1.0)))
    }

    fn occurrence(&self, sums: &Sums) -> Figure {
        Figure::estimated(sums.uses as f64 / self.uses as f64, proportion_interval(sums.uses, self.uses))
    }

    /// The mean of the squared distances from the mean length.
    fn variance(&self) -> Figure {
        let (mean, _) = mean_and_variance(&self.lengths);
        let mut squares = Powers::default();
        for (&length, &uses) in &self.lengths {
            squares += Powers::of((length as f64 - mean).powi(2), uses as f64);
        }
        self.mean(squares, (2.0 * self.sums(Count::Steps).most.max(1.0) - mean).powi(2))
    }
}

/// `most` is how often one more use may pass the part.
fn part(sums: &Sums, whole: &Sums, most: f64) -> Figure {
    let ratio = Ratio { y: whole.part.x, ..sums.part };
    if whole.uses == 0 {
        return Figure::estimated(0.0, [0.0, 1.0]);
    }
    let most = most.min(whole.most);
    let [low, high] = ratio.interval((0.0, whole.most), (most, most));
    Figure::estimated(ratio.value(), [low, if ratio.value() < 1.0 { high.min(1.0) } else { 1.0 }])
}
