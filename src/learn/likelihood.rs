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
use super::formula::{Choices, Formula, Situation, Way};

/// Unknowns that meet in choices.
#[derive(Clone)]
pub struct Group<'r> {
    pub unknowns: Vec<usize>,
    pub situations: Vec<&'r Situation>,
    /// Whether only their proportions matter, as among weights that are divided by their sum.
    pub relative: bool,
}

/// Groups that must be estimated together. All that touch something hidden are one block.
#[derive(Clone, Default)]
pub struct Block<'r> {
    pub groups: Vec<Group<'r>>,
    pub unknowns: Vec<usize>,
    pub hidden: bool,
}

pub struct Likelihood<'r> {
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
pub struct Point {
    pub log: f64,
    pub gradient: DVector<f64>,
    /// What the information would be if nothing were hidden.
    pub information: DMatrix<f64>,
}

impl<'r> Likelihood<'r> {
    pub fn new(choices: &'r Choices, evidence: &'r Evidence<'r>, old: &[f64]) -> Self {
        let (_, counts) = evidence.expect(old);
        let visits = |situation: &Situation| counts[situation.outcomes.clone()].iter().sum::<f64>();
        let met =
            choices.situations.iter().filter(|situation| visits(situation) > 0.0 && situation.chances(old).is_some());
        let met: Vec<_> =
            met.map(|situation| (situation, situation.unknowns(old))).filter(|met| !met.1.is_empty()).collect();

        // A weight that stands in many situations still gets half a count in all.
        let mut pooled = FxHashMap::<_, Vec<(usize, f64)>>::default();
        let mut joined = UnionFind::new(old.len());
        for (situation, unknowns) in &met {
            let mut others = 0;
            for ((_, weight), outcome) in situation.ways.iter().zip(situation.outcomes.clone()) {
                let learned = weight.as_ref().filter(|weight| !matches!(weight, Formula::Constant(_)));
                others += usize::from(learned.is_none());
                pooled.entry(learned.ok_or((unknowns[0], others))).or_default().push((outcome, visits(situation)));
            }
            for &unknown in unknowns.iter() {
                _ = joined.union(unknowns[0], unknown)
            }
        }
        let mut prior = vec![0.0; choices.outcomes];
        for outcomes in pooled.values() {
            let total: f64 = outcomes.iter().map(|(_, visits)| visits).sum();
            for &(outcome, visits) in outcomes.iter() {
                prior[outcome] = 0.5 * visits / total;
            }
        }

        let mut groups = BTreeMap::new();
        for (situation, unknowns) in met {
            let empty = || Group { unknowns: vec![], situations: vec![], relative: false };
            let group = groups.entry(joined.find(unknowns[0])).or_insert_with(empty);
            group.unknowns.extend(unknowns);
            group.situations.push(situation);
        }
        let (mut blocks, mut slot) = (vec![Block { hidden: true, ..Block::default() }], vec![0; old.len()]);
        let smaller: Vec<f64> = old.iter().map(|value| value * 0.875).collect();
        for mut group in groups.into_values() {
            group.unknowns.sort_unstable();
            group.unknowns.dedup();
            group.relative = group.situations.iter().all(|situation| {
                let both = situation.chances(old).zip(situation.chances(&smaller));
                both.is_some_and(|(a, b)| a.iter().zip(b).all(|(a, b)| (a - b).abs() <= 1e-12 * a))
            });
            let hidden = group.situations.iter().any(|met| evidence.uncertain[met.outcomes.clone()].contains(&true));
            blocks.extend((!hidden).then(Block::default));
            let index = if hidden { 0 } else { blocks.len() - 1 };
            let block = &mut blocks[index];
            group.unknowns.iter().zip(block.unknowns.len()..).for_each(|(&unknown, place)| slot[unknown] = place);
            block.unknowns.extend(&group.unknowns);
            block.groups.push(group);
        }
        blocks.retain(|block| !block.unknowns.is_empty());
        Likelihood { choices, evidence, blocks, slot, counts, prior }
    }

    /// The same problem on other evidence, for its hidden block.
    pub fn given<'e>(&self, evidence: &'e Evidence<'e>) -> Likelihood<'e>
    where
        'r: 'e,
    {
        let (slot, prior) = (self.slot.clone(), self.prior.clone());
        Likelihood { choices: self.choices, evidence, blocks: vec![], slot, counts: vec![], prior }
    }

    /// Whether the log leaves open which profile a session has.
    pub fn is_mixture(&self) -> bool {
        let draws_profile = |situation: &&Situation| matches!(situation.ways[0].0, Way::Profile(_));
        self.choices.situations.iter().filter(draws_profile).any(|draw| self.evidence.uncertain[draw.outcomes.start])
    }

    /// There is none where the values would leave some way no chance.
    pub fn at(&self, block: &Block, values: &[f64]) -> Option<Point> {
        let situations = || block.groups.iter().flat_map(|group| &group.situations);
        let chances: Vec<_> = situations().map(|situation| situation.chances(values)).collect::<Option<_>>()?;
        let expected = block.hidden.then(|| self.evidence.expect(values));
        let (mut log, counts, counted) = match &expected {
            Some((log, counts)) => (*log, counts, &self.evidence.certain),
            None => (0.0, &self.counts, &self.counts),
        };
        let size = block.unknowns.len();
        let (mut gradient, mut information) = (DVector::zeros(size), DMatrix::zeros(size, size));
        for (situation, chances) in situations().zip(chances) {
            let count = |outcome: usize| counts[outcome] + self.prior[outcome];
            let outcomes = || situation.outcomes.clone();
            log +=
                outcomes().zip(&chances).map(|(at, chance)| (counted[at] + self.prior[at]) * chance.ln()).sum::<f64>();
            let weights: Vec<_> = situation.weights(values).collect();
            let (visits, total) =
                (outcomes().map(count).sum::<f64>(), weights.iter().flatten().map(|w| w.0).sum::<f64>());
            let has_rest = situation.sharers() > 0;
            let mut add = |slopes: &[(usize, f64)], slope: f64, curvature: f64| {
                for &(row, by_row) in slopes {
                    gradient[self.slot[row]] += slope * by_row;
                    for &(column, by_column) in slopes {
                        information[(self.slot[column], self.slot[row])] += curvature * by_row * by_column;
                    }
                }
            };
            let (mut rest, mut of_total) = (0.0, Vec::new());
            for (outcome, weight) in outcomes().zip(&weights) {
                match weight {
                    Some((weight, slopes)) => {
                        add(slopes, count(outcome) / weight, visits / weight / if has_rest { 1.0 } else { total });
                        of_total.extend_from_slice(slopes);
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
            let (first, size) = (self.slot[group.unknowns[0]], group.unknowns.len());
            information.view_mut((first, first), (size, size)).add_scalar_mut(1.0);
        }
    }

    /// The curvature of the likelihood itself, which is less than [`Point::information`] by what is hidden.
    pub fn observed_information(&self, block: &Block, values: &[f64], here: &Point) -> DMatrix<f64> {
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
