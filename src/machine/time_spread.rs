//! A bound on the standard deviation of a step's time over the concrete values that it reads, as an expression.
//!
//! The deviation of a sum is at most the sum of the deviations, however its terms depend on each other.

use super::BoundPartition;
use super::lower::Lowering;
use crate::base::number::{self, Number, to_f64};
use crate::model::{Distribution, Domain, Expr, ExprKind, Literal, Operator};

impl Lowering<'_> {
    /// The time is linear in its concrete values.
    pub(super) fn spread_over_values(&self, time: &Expr) -> Expr {
        let span = time.span;
        let of = |kind: ExprKind| Expr { kind, span };
        let size = |factor: &Expr| of(ExprKind::Abs(Box::new(factor.clone())));
        let spreads = |terms: &[Expr]| of(ExprKind::Sum(terms.iter().map(|it| self.spread_over_values(it)).collect()));
        match &time.kind {
            _ if !time.reads_concrete_value() => Expr::constant(0, span),
            ExprKind::Value(place) => of(ExprKind::Sum(self.spreads_by_partition(place))),
            ExprKind::Negate(inner) => self.spread_over_values(inner),
            ExprKind::Sum(terms) => spreads(terms),
            ExprKind::Binary(Operator::Add | Operator::Subtract, both) => spreads(&both[..]),
            ExprKind::Binary(operator, both) if both[0].reads_concrete_value() => {
                Expr::binary(*operator, self.spread_over_values(&both[0]), size(&both[1]))
            }
            ExprKind::Binary(operator, both) => {
                Expr::binary(*operator, size(&both[0]), self.spread_over_values(&both[1]))
            }
            ExprKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                let [then, otherwise] = [then, otherwise].map(|arm| self.spread_over_values(arm));
                of(ExprKind::If(Box::new([condition.clone(), then, otherwise])))
            }
            _ => unreachable!("the checker lets a time only add and scale concrete values"),
        }
    }

    /// A term for each partition, which is 0 unless the place holds it.
    fn spreads_by_partition(&self, place: &Expr) -> Vec<Expr> {
        let (model, span) = (self.model, place.span);
        let Some(Domain::Pool(pool)) = place.variables(model).first().map(|&id| &model.variables[id].domain) else {
            return vec![];
        };
        let partitions = model.pools[*pool].partitions.iter().zip(&self.bound_profile.pools[*pool].partitions);
        let terms = partitions.map(|(partition, bound)| {
            let symbol = Expr::constant(i128::from(partition.symbol.value()), span);
            let holds = Expr::binary(Operator::Equal, place.clone(), symbol);
            let arms = [holds, Expr::constant(rounded_up(deviation(bound)), span), Expr::constant(0, span)];
            Expr { kind: ExprKind::If(Box::new(arms)), span }
        });
        terms.collect()
    }
}

fn deviation(partition: &BoundPartition) -> f64 {
    match partition {
        BoundPartition::Listed(values) => {
            let number = |value: &Literal| if let Literal::Number(it) = value { Some(to_f64(it)) } else { None };
            let values: Vec<f64> = values.iter().filter_map(number).collect();
            let mean = values.iter().sum::<f64>() / values.len() as f64;
            (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
        }
        BoundPartition::Drawn(distribution, arguments) => {
            let (first, second) = (to_f64(&arguments[0]), arguments.get(1).map_or(0.0, to_f64));
            match distribution {
                Distribution::Uniform if arguments.iter().all(Number::is_integer) => {
                    ((second - first) * (second - first + 2.0) / 12.0).sqrt()
                }
                Distribution::Uniform => (second - first) / 12f64.sqrt(),
                Distribution::Normal => second,
                Distribution::Exponential => first,
                Distribution::Lognormal => {
                    libm::exp(first + second * second / 2.0) * libm::expm1(second * second).sqrt()
                }
            }
        }
        BoundPartition::Unique(_) | BoundPartition::Pattern(_) => 0.0,
    }
}

/// One that no number holds is as large as any, and the time that reads it then fails or proves nothing.
fn rounded_up(deviation: f64) -> Number {
    let deviation = if deviation == 0.0 { 0.0 } else { (deviation * (1.0 + 1e-6)).max(1e-20) };
    number::parse(&format!("{deviation:.6e}")).unwrap_or(i128::MAX.into())
}
