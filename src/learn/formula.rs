//! The probabilities of a choice as functions of the unknowns.
//!
//! A situation is a choice with the branches that are enabled and the data put into their weights. Its probabilities
//! follow the language's rule for weights, here in floating point and with derivatives.

use std::ops::Range;

use smallvec::SmallVec;

use super::unknowns::{Quantity, Unknowns};
use crate::base::number::to_f64;
use crate::machine::{Data, Machine, NodeId, Value, mean_of};
use crate::model::{BranchId, Expr, ExprKind, Operator, PoolId, StepId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    /// The bits of a float.
    Constant(u64),
    Unknown(usize),
    /// A value that the search for weights takes as given: the mean time of a stimulus.
    Held(usize),
    Binary(Operator, Box<[Formula; 2]>),
}

/// Derivatives by the logarithms of unknowns. One that is listed twice counts as the sum.
pub(super) type Derivatives = SmallVec<[(usize, f64); 2]>;

/// Where the model's expressions are read.
pub(super) struct Scope<'s> {
    pub machine: &'s Machine,
    pub node: NodeId,
    /// As those expressions read it.
    pub data: &'s Data,
    pub unknowns: &'s Unknowns<'s>,
}

impl Scope<'_> {
    pub(super) fn formula(&self, expr: &Expr) -> Formula {
        use Operator::*;
        let bound_profile = self.machine.bound_profile(self.node);
        let value = |inner: &Expr| {
            bound_profile.value(&self.machine.model, inner, self.data).map_or(f64::NAN, |value| to_f64(&value))
        };
        match (self.unknowns.at(expr.span), &expr.kind) {
            (Some(id), _) if self.unknowns.all[id].quantity == Quantity::Period => {
                Formula::binary(Divide, Formula::constant(1.0), Formula::Unknown(id))
            }
            (Some(id), _) => Formula::Unknown(id),
            (_, ExprKind::Param(param)) => self.formula(&bound_profile.definitions[*param]),
            (_, ExprKind::If(parts)) => {
                let [condition, then, otherwise] = &**parts;
                self.formula(if value(condition) != 0.0 { then } else { otherwise })
            }
            (_, ExprKind::Negate(inner)) => Formula::binary(Subtract, Formula::constant(0.0), self.formula(inner)),
            (_, ExprKind::Binary(operator @ (Add | Subtract | Multiply | Divide | Min | Max), both)) => {
                match both.each_ref().map(|part| self.formula(part)) {
                    [Formula::Constant(_), Formula::Constant(_)] if !expr.is_concrete() => {
                        Formula::constant(value(expr))
                    }
                    both => Formula::Binary(*operator, Box::new(both)),
                }
            }
            (_, ExprKind::Sum(terms)) if expr.is_concrete() => {
                terms.iter().fold(Formula::constant(0.0), |sum, term| Formula::binary(Add, sum, self.formula(term)))
            }
            (_, ExprKind::Value(place)) => Formula::constant(self.mean(place).unwrap_or(f64::NAN)),
            _ => Formula::constant(value(expr)),
        }
    }

    /// That of the concrete values of the partition which a variable holds.
    fn mean(&self, place: &Expr) -> Option<f64> {
        let variable = self.machine.source_of(place, self.data)?;
        let held = Value::of(self.machine.model.variables[variable].domain.shape(), self.data.values[variable]);
        mean_of(self.machine.partition(self.node, &held)?).ok().as_ref().map(to_f64)
    }
}

impl Formula {
    pub(super) fn constant(value: f64) -> Formula {
        Formula::Constant(value.to_bits())
    }

    pub(super) fn binary(operator: Operator, left: Formula, right: Formula) -> Formula {
        Formula::Binary(operator, Box::new([left, right]))
    }

    /// If it is the odds of an interrupt at a rate: that rate, and the place of its stimulus's time among the values.
    pub(super) fn as_race(&self) -> Option<(&Formula, usize)> {
        let Formula::Binary(_, both) = self else { return None };
        if let [rate, Formula::Held(slot)] = &**both { Some((rate, *slot)) } else { None }
    }

    pub(super) fn at(&self, values: &[f64]) -> (f64, Derivatives) {
        match self {
            Formula::Constant(bits) => (f64::from_bits(*bits), Derivatives::new()),
            Formula::Unknown(id) => (values[*id], smallvec::smallvec![(*id, values[*id])]),
            Formula::Held(slot) => (values[*slot], Derivatives::new()),
            Formula::Binary(operator, both) => {
                let [(a, left), (b, right)] = both.each_ref().map(|part| part.at(values));
                // The value, and its partial derivatives by the two operands.
                let (value, by_a, by_b) = match operator {
                    Operator::Add => (a + b, 1.0, 1.0),
                    Operator::Subtract => (a - b, 1.0, -1.0),
                    Operator::Multiply => (a * b, b, a),
                    Operator::Divide => (a / b, 1.0 / b, -a / (b * b)),
                    _ if (a <= b) == (*operator == Operator::Min) => (a, 1.0, 0.0),
                    _ => (b, 0.0, 1.0),
                };
                let scaled = |derivatives: Derivatives, by: f64| {
                    derivatives.into_iter().map(move |(id, slope)| (id, slope * by))
                };
                (value, scaled(left, by_a).chain(scaled(right, by_b)).collect())
            }
        }
    }
}

/// One way that a choice can go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Alternative {
    Branch(BranchId),
    Partition(PoolId, usize),
    Profile(usize),
}

/// The enabled alternatives, each with its weight unless it shares the rest.
pub(super) type Alternatives = Vec<(Alternative, Option<Formula>)>;

#[derive(Debug)]
pub(super) struct Situation {
    pub alternatives: Alternatives,
    /// The numbers of its alternatives among those of all situations.
    pub outcomes: Range<usize>,
}

impl Situation {
    pub(super) fn weights(&self, values: &[f64]) -> impl Iterator<Item = Option<(f64, Derivatives)>> {
        self.alternatives.iter().map(move |(_, weight)| weight.as_ref().map(|weight| weight.at(values)))
    }

    /// Each once.
    pub(super) fn unknowns(&self, values: &[f64]) -> Vec<usize> {
        let mut ids: Vec<_> =
            self.weights(values).flatten().flat_map(|(_, derivatives)| derivatives).map(|slope| slope.0).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// How many have no weight, and share the rest.
    pub(super) fn sharers(&self) -> usize {
        self.alternatives.iter().filter(|(_, weight)| weight.is_none()).count()
    }

    /// There are none unless every alternative keeps a chance.
    pub(super) fn chances(&self, values: &[f64]) -> Option<Vec<f64>> {
        let weights: Vec<_> = self.weights(values).map(|weight| weight.map(|(value, _)| value)).collect();
        let total = weights.iter().flatten().sum::<f64>();
        let sharers = self.sharers();
        let whole = if sharers > 0 { 1.0 } else { total };
        let chance = |weight: &Option<f64>| weight.map_or((1.0 - total) / sharers as f64, |weight| weight / whole);
        weights.iter().map(|weight| Some(chance(weight)).filter(|chance| *chance > 0.0 && total >= 0.0)).collect()
    }
}

/// The probability of an arc: a constant, as its bits, times the chances of some outcomes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Factor {
    pub constant: u64,
    pub outcomes: SmallVec<[u32; 2]>,
    /// The time that passes on the arc, where times are followed.
    pub spent: Option<Spent>,
}

/// `none` is the outcome that no interrupt at a rate comes before the stimulus, where one might.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Spent {
    /// A step, by its index among [`Choices::durations`].
    Step { duration: u32, none: Option<u32> },
    /// The wait for a stimulus that an interrupt ends, by its index among [`Choices::exposures`].
    Wait { exposure: u32, none: u32 },
    /// A step of the log that has no `takes`.
    Nothing(StepId),
}

impl Spent {
    pub(super) fn is_wait(self) -> bool {
        matches!(self, Spent::Wait { .. })
    }

    /// In a race of exponential times, the first event comes after this outcome's chance times the stimulus's time.
    pub(super) fn uninterrupted(self) -> Option<u32> {
        match self {
            Spent::Step { none, .. } => none,
            Spent::Wait { none, .. } => Some(none),
            Spent::Nothing(_) => None,
        }
    }
}

/// All that the replay has met.
#[derive(Debug, Default)]
pub(super) struct Choices {
    pub situations: Vec<Situation>,
    pub factors: Vec<Factor>,
    pub outcomes: usize,
    /// What steps take.
    pub durations: Vec<Formula>,
    /// For each stimulus that rates race against, the factors of all that it may draw.
    pub exposures: Vec<Box<[u32]>>,
    /// How many there are. A list of values has theirs, and then the mean time of each exposure.
    pub unknowns: usize,
}

impl Choices {
    /// Gives each exposure the time that follows from the unknowns' values.
    pub(super) fn hold(&self, values: &mut Vec<f64>) {
        values.resize(self.unknowns + self.exposures.len(), 1.0);
        let factors = self.factor_chances(values);
        for exposure in 0..self.exposures.len() {
            let (seconds, _) = self.seconds(Spent::Wait { exposure: exposure as u32, none: 0 }, &factors, values);
            values[self.unknowns + exposure] = seconds.max(f64::MIN_POSITIVE);
        }
    }

    /// The whole time of a step, or of the stimulus that a wait is for. `factors` are their chances.
    pub(super) fn seconds(&self, spent: Spent, factors: &[f64], values: &[f64]) -> (f64, Derivatives) {
        let mut total = (0.0, Derivatives::new());
        match spent {
            Spent::Step { duration, .. } => return self.durations[duration as usize].at(values),
            Spent::Wait { exposure, .. } => {
                for factor in self.exposures[exposure as usize].iter().map(|&factor| factor as usize) {
                    let Some(drawn) = self.factors[factor].spent else { continue };
                    let (seconds, derivatives) = self.seconds(drawn, factors, values);
                    total.0 += factors[factor] * seconds;
                    for (id, slope) in derivatives {
                        match total.1.iter_mut().find(|(known, _)| *known == id) {
                            Some((_, sum)) => *sum += factors[factor] * slope,
                            None => total.1.push((id, factors[factor] * slope)),
                        }
                    }
                }
            }
            Spent::Nothing(_) => {}
        }
        total
    }

    pub(super) fn factor_chances(&self, values: &[f64]) -> Vec<f64> {
        let chances = self.chances(values);
        let of = |outcomes: &[u32]| outcomes.iter().map(|&outcome| chances[outcome as usize]).product::<f64>();
        self.factors.iter().map(|factor| f64::from_bits(factor.constant) * of(&factor.outcomes)).collect()
    }

    /// For each outcome. A situation that these values would break is given even chances, since no session needs it.
    pub(super) fn chances(&self, values: &[f64]) -> Vec<f64> {
        let even =
            |situation: &Situation| vec![1.0 / situation.alternatives.len() as f64; situation.alternatives.len()];
        self.situations
            .iter()
            .flat_map(|situation| situation.chances(values).unwrap_or_else(|| even(situation)))
            .collect()
    }
}
