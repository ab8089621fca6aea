//! The sums over simulated uses from which every estimate and its interval follow. No use is kept.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::analysis::{Count, Counts, Edges};
use crate::machine::Mark;
use crate::model::{StepId, VariableId};
use crate::stats::{Powers, Ratio};

/// The values of one variable that are counted.
pub(super) const MAX_VALUES: usize = 1000;

/// The sums of one count, over the uses in which it is above 0.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub uses: u64,
    /// In one use.
    pub most: f64,
    /// The count, and its whole.
    pub part: Ratio,
    /// The steps up to and including its first pass.
    pub waits: Powers,
    pub lengths: Powers,
}

struct Counter {
    /// The places of the sums that it adds to, and of its whole.
    adds_to: Box<[usize]>,
    whole: Option<usize>,
    /// In the present use: how often, and after how many steps first.
    now: f64,
    wait: u64,
    sums: Sums,
}

pub(super) struct Tally<'c> {
    pub counts: &'c Counts<'c>,
    counters: IndexMap<Count, Counter, FxBuildHasher>,
    /// The places of the counters that are above 0 in the present use.
    passed: Vec<usize>,
    /// Of the present use.
    pub steps: u64,
    latest: StepId,
    /// The marks of all uses, as a measure of the work that is the same on any machine.
    pub marks: u64,
    /// The number of uses of each length.
    pub lengths: BTreeMap<u64, u64>,
    /// How many values each variable has had, up to one more than are counted.
    pub values: HashMap<VariableId, usize>,
    pub edges: Edges,
}

impl<'c> Tally<'c> {
    pub(super) fn new(counts: &'c Counts<'c>) -> Self {
        Tally {
            counts,
            counters: IndexMap::default(),
            passed: Vec::new(),
            steps: 0,
            latest: StepId::default(),
            marks: 0,
            lengths: BTreeMap::new(),
            values: HashMap::new(),
            edges: Edges::default(),
        }
    }

    /// Counts the marks that the present use has passed since the last call.
    #[inline]
    pub(super) fn pass(&mut self, marks: &[Mark]) {
        self.marks += marks.len() as u64;
        for &mark in marks {
            match mark {
                Mark::Takes(seconds) => {
                    for count in self.counts.times(self.latest) {
                        self.add(count, seconds.get());
                    }
                    continue;
                }
                Mark::Costs(seconds) => {
                    self.add(Count::Cost, seconds.get());
                    continue;
                }
                Mark::Step(step) => (self.steps, self.latest) = (self.steps + 1, step),
                _ => {}
            }
            self.add(Count::Mark(mark), 1.0);
        }
    }

    #[inline]
    pub(super) fn add(&mut self, count: Count, amount: f64) {
        if amount > 0.0
            && let Some(place) = self.place(count)
        {
            self.add_at(place, amount);
        }
    }

    #[inline]
    fn add_at(&mut self, place: usize, amount: f64) {
        let counter = &mut self.counters[place];
        if counter.now == 0.0 {
            counter.wait = self.steps;
            self.passed.push(place);
        }
        counter.now += amount;
    }

    /// There is none for one value too many.
    #[inline]
    fn place(&mut self, count: Count) -> Option<usize> {
        self.counters.get_index_of(&count).or_else(|| self.open(count))
    }

    #[cold]
    fn open(&mut self, count: Count) -> Option<usize> {
        if let Count::Value(variable, _) = count {
            let values = self.values.entry(variable).or_default();
            *values = (*values + 1).min(MAX_VALUES + 1);
            if *values > MAX_VALUES {
                return None;
            }
        }
        let sums = if let Count::Mark(mark) = count { self.counts.sums(mark) } else { vec![] };
        let adds_to = sums.into_iter().filter_map(|sum| self.place(sum)).collect();
        let whole = self.counts.whole(count).and_then(|whole| self.place(whole));
        Some(self.counters.insert_full(count, Counter { adds_to, whole, now: 0.0, wait: 0, sums: Sums::default() }).0)
    }

    pub(super) fn end_use(&mut self) {
        for index in 0..self.passed.len() {
            let place = self.passed[index];
            for sum in 0..self.counters[place].adds_to.len() {
                self.add_at(self.counters[place].adds_to[sum], self.counters[place].now);
            }
        }
        let length = Powers::of(self.steps as f64, 1.0);
        for &place in &self.passed {
            let whole = self.counters[place].whole.map_or(0.0, |whole| self.counters[whole].now);
            let Counter { now, wait, sums, .. } = &mut self.counters[place];
            sums.uses += 1;
            sums.most = sums.most.max(*now);
            sums.part += Ratio::of(*now, whole);
            sums.waits += Powers::of(*wait as f64, 1.0);
            sums.lengths += length;
        }
        for place in self.passed.drain(..) {
            self.counters[place].now = 0.0;
        }
        *self.lengths.entry(std::mem::take(&mut self.steps)).or_default() += 1;
    }

    /// Adds the uses of another.
    pub(super) fn merge(&mut self, other: Tally) {
        for (count, more) in other.sums() {
            let Some(place) = self.place(count) else { continue };
            let sums = &mut self.counters[place].sums;
            sums.uses += more.uses;
            sums.most = sums.most.max(more.most);
            sums.part += more.part;
            sums.waits += more.waits;
            sums.lengths += more.lengths;
        }
        self.marks += other.marks;
        for (length, uses) in other.lengths {
            *self.lengths.entry(length).or_default() += uses;
        }
        self.values.extend(other.values.into_iter().filter(|(_, values)| *values > MAX_VALUES));
        for (edge, branch) in other.edges.0 {
            self.edges.0.entry(edge).or_insert(branch);
        }
    }

    pub(super) fn sums(&self) -> impl Iterator<Item = (Count, Sums)> {
        self.counters.iter().map(|(count, counter)| (*count, counter.sums))
    }
}
