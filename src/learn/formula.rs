//! The probabilities of a choice as functions of the unknowns.
//!
//! A situation is a choice with the branches that are enabled and the data put into their weights. Its probabilities
//! follow the language's rule for weights, here in floating point and with derivatives.

use std::ops::Range;

use smallvec::SmallVec;

use super::unknowns::Unknowns;
use crate::base::number::to_f64;
use crate::machine::{BoundProfile, Data};
use crate::model::{BranchId, Expr, ExprKind, Model, Operator, PoolId};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    /// The bits of a float.
    Constant(u64),
    Unknown(usize),
    Binary(Operator, Box<[Formula; 2]>),
}

/// Derivatives by the logarithms of unknowns. One that is listed twice counts as the sum.
pub(super) type Derivatives = SmallVec<[(usize, f64); 2]>;

impl Formula {
    pub(super) fn new(
        expr: &Expr,
        model: &Model,
        bound_profile: &BoundProfile,
        data: &Data,
        unknowns: &Unknowns,
    ) -> Formula {
        use Operator::*;
        let of = |inner: &Expr| Formula::new(inner, model, bound_profile, data, unknowns);
        let value = |inner: &Expr| bound_profile.value(model, inner, data).map_or(f64::NAN, |value| to_f64(&value));
        match (unknowns.at(expr.span), &expr.kind) {
            (Some(unknown), _) => Formula::Unknown(unknown),
            (_, ExprKind::Param(param)) => of(&bound_profile.definitions[*param]),
            (_, ExprKind::If(parts)) => {
                let [condition, then, otherwise] = &**parts;
                of(if value(condition) != 0.0 { then } else { otherwise })
            }
            (_, ExprKind::Negate(inner)) => Formula::Binary(Subtract, Box::new([Formula::Constant(0), of(inner)])),
            (_, ExprKind::Binary(operator @ (Add | Subtract | Multiply | Divide | Min | Max), both)) => {
                match both.each_ref().map(of) {
                    [Formula::Constant(_), Formula::Constant(_)] => Formula::Constant(value(expr).to_bits()),
                    both => Formula::Binary(*operator, Box::new(both)),
                }
            }
            _ => Formula::Constant(value(expr).to_bits()),
        }
    }

    pub(super) fn at(&self, values: &[f64]) -> (f64, Derivatives) {
        match self {
            Formula::Constant(bits) => (f64::from_bits(*bits), Derivatives::new()),
            Formula::Unknown(id) => (values[*id], smallvec::smallvec![(*id, values[*id])]),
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
}

/// All that the replay has met.
#[derive(Debug, Default)]
pub(super) struct Choices {
    pub situations: Vec<Situation>,
    pub factors: Vec<Factor>,
    pub outcomes: usize,
}

impl Choices {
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
