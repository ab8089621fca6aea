//! The likelihood of the unknowns, with its gradient and information, in their logarithms.
//!
//! For counts n it is Σ n ln w + Σ r ln(1 − W) over the situations with a rest, − Σ N ln W over the others, where W
//! totals the enabled weights. Half a count is added to each weight and to each rest. It falls into blocks that share
//! no unknown, so a model with thousands of weights is many small problems.

use std::collections::BTreeMap;

use nalgebra::{DMatrix, DVector};
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::evidence::Evidence;
use super::formula::{Alternative, Choices, Formula, Situation};

/// Unknowns that meet in choices.
#[derive(Clone, Default)]
pub(super) struct Group<'r> {
    pub unknowns: Vec<usize>,
    pub situations: Vec<&'r Situation>,
    /// Whether only their proportions matter, as among weights that are divided by their sum.
    pub relative: bool,
}

/// Groups that must be estimated together. All that touch something hidden are one block.
#[derive(Clone, Default)]
pub(super) struct Block<'r> {
    pub groups: Vec<Group<'r>>,
    pub unknowns: Vec<usize>,
    pub hidden: bool,
}

pub(super) struct Likelihood<'r> {
    pub choices: &'r Choices,
    pub evidence: &'r Evidence<'r>,
    pub blocks: Vec<Block<'r>>,
    /// For each unknown, its place in its block.
    pub slot: Vec<usize>,
    /// For each outcome, its count under the old weights, and its part of the half counts.
    counts: Vec<f64>,
    prior: Vec<f64>,
}

/// A block's likelihood at some values.
pub(super) struct Point {
    pub log: f64,
    pub gradient: DVector<f64>,
    /// What the information would be if nothing were hidden.
    pub information: DMatrix<f64>,
}

/// A situation that some session met, and that has unknowns.
struct Visited<'r> {
    situation: &'r Situation,
    unknowns: Vec<usize>,
    visits: f64,
}

/// The half counts, by outcome. A weight that stands in many situations still gets half a count in all.
fn prior(visited: &[Visited], outcomes: usize) -> Vec<f64> {
    #[derive(PartialEq, Eq, Hash)]
    enum Key<'f> {
        Learned(&'f Formula),
        /// A constant or a share of the rest, by its situation's first unknown and its place among such.
        Other(usize, usize),
    }
    let mut pooled = FxHashMap::<Key, Vec<(usize, f64)>>::default();
    for Visited { situation, unknowns, visits } in visited {
        let mut others = 0;
        for ((_, weight), outcome) in situation.alternatives.iter().zip(situation.outcomes.clone()) {
            let key = match weight {
                None | Some(Formula::Constant(_)) => {
                    others += 1;
                    Key::Other(unknowns[0], others)
                }
                // A rate is one weight, whichever stimulus it races against.
                Some(learned) => Key::Learned(learned.as_race().map_or(learned, |(rate, _)| rate)),
            };
            pooled.entry(key).or_default().push((outcome, *visits));
        }
    }
    let mut prior = vec![0.0; outcomes];
    for outcomes in pooled.values() {
        let total: f64 = outcomes.iter().map(|(_, visits)| visits).sum();
        for &(outcome, visits) in outcomes {
            prior[outcome] = 0.5 * visits / total;
        }
    }
    prior
}

fn groups<'r>(visited: Vec<Visited<'r>>, old: &[f64]) -> Vec<Group<'r>> {
    let mut joined = UnionFind::new(old.len());
    for Visited { unknowns, .. } in &visited {
        for &unknown in unknowns {
            joined.union(unknowns[0], unknown);
        }
    }
    let mut groups = BTreeMap::<usize, Group>::new();
    for Visited { situation, unknowns, .. } in visited {
        let group = groups.entry(joined.find(unknowns[0])).or_default();
        group.unknowns.extend(unknowns);
        group.situations.push(situation);
    }
    // Weights are relative if scaling them all changes no chance.
    let mut scaled = old.to_vec();
    for &id in groups.values().flat_map(|group| &group.unknowns) {
        scaled[id] = old[id] * 0.875;
    }
    let is_scale_free = |situation: &&Situation| match (situation.chances(old), situation.chances(&scaled)) {
        (Some(before), Some(after)) => before.iter().zip(after).all(|(a, b)| (a - b).abs() <= 1e-12 * a),
        _ => false,
    };
    for group in groups.values_mut() {
        group.unknowns.sort_unstable();
        group.unknowns.dedup();
        group.relative = group.situations.iter().all(is_scale_free);
    }
    groups.into_values().collect()
}

impl<'r> Block<'r> {
    fn add(&mut self, group: Group<'r>) {
        self.unknowns.extend(&group.unknowns);
        self.groups.push(group);
    }

    pub(super) fn situations(&self) -> impl Iterator<Item = &'r Situation> {
        self.groups.iter().flat_map(|group| &group.situations).copied()
    }
}

impl<'r> Likelihood<'r> {
    pub(super) fn new(choices: &'r Choices, evidence: &'r Evidence<'r>, old: &[f64]) -> Self {
        let (_, counts) = evidence.expect(old);
        let mut visited = Vec::new();
        for situation in &choices.situations {
            let visits: f64 = counts[situation.outcomes.clone()].iter().sum();
            if visits > 0.0 && situation.chances(old).is_some() {
                visited.push(Visited { situation, unknowns: situation.unknowns(old), visits });
            }
        }
        visited.retain(|visited| !visited.unknowns.is_empty());
        let prior = prior(&visited, choices.outcomes);

        let mut blocks = vec![Block { hidden: true, ..Block::default() }];
        for group in groups(visited, old) {
            if group.situations.iter().any(|situation| evidence.uncertain[situation.outcomes.clone()].contains(&true)) {
                blocks[0].add(group);
            } else {
                let mut own = Block::default();
                own.add(group);
                blocks.push(own);
            }
        }
        blocks.retain(|block| !block.unknowns.is_empty());
        let mut slot = vec![0; old.len()];
        for block in &blocks {
            for (place, &unknown) in block.unknowns.iter().enumerate() {
                slot[unknown] = place;
            }
        }
        Likelihood { choices, evidence, blocks, slot, counts, prior }
    }

    /// The same problem on other evidence, for its hidden block.
    pub(super) fn given<'e>(&self, evidence: &'e Evidence<'e>) -> Likelihood<'e>
    where
        'r: 'e,
    {
        let slot = self.slot.clone();
        let prior = self.prior.clone();
        Likelihood { choices: self.choices, evidence, blocks: vec![], slot, counts: vec![], prior }
    }

    /// Whether the log leaves open which profile a session has.
    pub(super) fn is_mixture(&self) -> bool {
        let draws_profile = |situation: &&Situation| matches!(situation.alternatives[0].0, Alternative::Profile(_));
        self.choices.situations.iter().filter(draws_profile).any(|draw| self.evidence.uncertain[draw.outcomes.start])
    }

    /// There is none where the values would leave some alternative no chance.
    pub(super) fn at(&self, block: &Block, values: &[f64]) -> Option<Point> {
        let chances: Vec<_> = block.situations().map(|situation| situation.chances(values)).collect::<Option<_>>()?;
        let expected = block.hidden.then(|| self.evidence.expect(values));
        let (mut log, counts) = match &expected {
            Some((log, counts)) => (*log, counts),
            None => (0.0, &self.counts),
        };
        // The counts that `log` does not hold yet.
        let counted = if block.hidden { &self.evidence.certain } else { &self.counts };
        let size = block.unknowns.len();
        let mut gradient = DVector::zeros(size);
        let mut information = DMatrix::zeros(size, size);
        for (situation, chances) in block.situations().zip(chances) {
            let count = |outcome: usize| counts[outcome] + self.prior[outcome];
            let outcomes = || situation.outcomes.clone();
            log +=
                outcomes().zip(&chances).map(|(at, chance)| (counted[at] + self.prior[at]) * chance.ln()).sum::<f64>();
            let weights: Vec<_> = situation.weights(values).collect();
            let visits = outcomes().map(count).sum::<f64>();
            let total = weights.iter().flatten().map(|w| w.0).sum::<f64>();
            let has_rest = situation.sharers() > 0;
            let mut add = |derivatives: &[(usize, f64)], slope: f64, curvature: f64| {
                for &(row, by_row) in derivatives {
                    gradient[self.slot[row]] += slope * by_row;
                    for &(column, by_column) in derivatives {
                        information[(self.slot[column], self.slot[row])] += curvature * by_row * by_column;
                    }
                }
            };
            let mut rest = 0.0;
            let mut of_total = Vec::new();
            for (outcome, weight) in outcomes().zip(&weights) {
                match weight {
                    Some((weight, derivatives)) => {
                        add(derivatives, count(outcome) / weight, visits / weight / if has_rest { 1.0 } else { total });
                        of_total.extend_from_slice(derivatives);
                    }
                    None => rest += count(outcome),
                }
            }
            if has_rest {
                add(&of_total, -rest / (1.0 - total), visits / (1.0 - total))
            } else {
                add(&of_total, -visits / total, -visits / (total * total))
            }
        }
        self.pin_scales(block, &mut information);
        log.is_finite().then_some(Point { log, gradient, information })
    }

    /// The scale of relative weights changes nothing. Giving it some information keeps the matrix regular.
    fn pin_scales(&self, block: &Block, information: &mut DMatrix<f64>) {
        for group in block.groups.iter().filter(|group| group.relative) {
            let first = self.slot[group.unknowns[0]];
            let size = group.unknowns.len();
            information.view_mut((first, first), (size, size)).add_scalar_mut(1.0);
        }
    }

    /// The curvature of the likelihood itself, which is less than [`Point::information`] by what is hidden.
    pub(super) fn observed_information(&self, block: &Block, values: &[f64], here: &Point) -> DMatrix<f64> {
        let mut observed = here.information.clone();
        let mut moved = values.to_vec();
        for (column, &unknown) in block.unknowns.iter().enumerate() {
            // A thousandth of a standard error is far above rounding, and well inside the valid weights.
            let step = 1e-3 / here.information[(column, column)].max(1.0).sqrt();
            moved[unknown] = values[unknown] * step.exp();
            if let Some(there) = self.at(block, &moved) {
                observed.set_column(column, &((&here.gradient - there.gradient) / step));
            }
            moved[unknown] = values[unknown];
        }
        observed = (&observed + observed.transpose()) / 2.0;
        self.pin_scales(block, &mut observed);
        observed
    }
}
