//! The mean of a time, over concrete values and over a stimulus's own draws, as an expression of the data.
//!
//! It is an expression so that a rate is a weight like any other, for all who read the program.

use num_traits::{CheckedAdd, CheckedDiv, Zero};

use super::BoundPartition;
use super::lower::Lowering;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::number::{self, Number};
use crate::model::{Distribution, Domain, Expr, ExprKind, Literal, Operator, PoolId, Source, Step, VariableId};

/// The parts that a mean over draws may be written out to.
const MAX_PARTS: usize = 100_000;
/// A `normal` whose mean is so many spreads above zero is negative once in a billion draws.
const SPREADS: i128 = 6;

impl Lowering<'_> {
    /// The time with the mean of its partition in the place of each concrete value. It is linear in those.
    pub(super) fn over_values(&mut self, time: &Expr) -> Expr {
        let mut mean = time.clone();
        self.average(&mut mean);
        mean
    }

    fn average(&mut self, expr: &mut Expr) {
        let model = self.model;
        let span = expr.span;
        if let ExprKind::Value(place) = &expr.kind
            && let Some(Domain::Pool(pool)) = place.variables(model).first().map(|&id| &model.variables[id].domain)
        {
            let partitions = model.pools[*pool].partitions.iter().zip(&self.bound_profile.pools[*pool].partitions);
            let terms = partitions.map(|(partition, bound)| {
                let mean = mean_of(bound).unwrap_or_else(|why| {
                    let error = Diagnostic::error(span, format!("a time cannot come from `{bound}`: {why}"));
                    let help = "draw times from listed values, `uniform`, `exponential` or `lognormal`";
                    self.error.get_or_insert(error.related(partition.span, "it is drawn here").help(help));
                    Number::zero()
                });
                let symbol = Expr::constant(i128::from(partition.symbol.value()), span);
                only_if(Expr::binary(Operator::Equal, (**place).clone(), symbol), Expr::constant(mean, span))
            });
            expr.kind = ExprKind::Sum(terms.collect());
        } else {
            for child in expr.children_mut() {
                self.average(child);
            }
        }
    }

    /// What a step takes on average, given the data before it.
    pub(super) fn mean_time(&mut self, step: &Step) -> Option<Expr> {
        let mut mean = self.over_values(step.takes.as_ref()?);
        let span = mean.span;
        // A draw may read those to its left, so the last is averaged first.
        for placeholder in step.placeholders.iter().rev() {
            let Some(drawn) = placeholder.source.drawn() else { continue };
            if mean.reads(self.model).all(|(variable, _)| variable != drawn) {
                continue;
            }
            let Some(averaged) = self.over_draw(&mean, drawn, &placeholder.source) else {
                let error =
                    Diagnostic::error(span, "a rate needs the mean of this time, over more draws than can be listed");
                let help =
                    "give the range fixed, narrow ends; or only add and scale the draw, as in `10s + hours * 1h`";
                self.error.get_or_insert(error.related(placeholder.span, "it reads this").help(help));
                return None;
            };
            mean = Expr { span, ..averaged };
        }
        Some(mean)
    }

    fn over_draw(&self, time: &Expr, drawn: VariableId, source: &Source) -> Option<Expr> {
        let span = time.span;
        let with = |value: Expr| {
            let mut time = time.clone();
            time.substitute(&[(drawn, value)]);
            time
        };
        let whole = |value: i64| Expr::constant(i128::from(value), span);
        let most = MAX_PARTS / time.parts().count();
        let is_drawn = |part: &Expr| matches!(part.kind, ExprKind::Variable(variable) if variable == drawn);
        // Each value has its odds, which may be a condition.
        let odds: Vec<(i64, Expr)> = match source {
            Source::Range { low, high, .. } if time.is_linear_in(&is_drawn) => {
                let both = Expr::binary(Operator::Add, low.clone(), high.clone());
                return Some(with(Expr::binary(Operator::Divide, both, whole(2))));
            }
            Source::Range { low, high, .. } => {
                let end = |end: &Expr| self.bound_profile.bind(self.model, end).as_constant();
                let end =
                    |bound: &Expr, or: i64| end(bound).and_then(|end| end.to_integer().try_into().ok()).unwrap_or(or);
                let declared = &self.bound_profile.ranges[drawn];
                let is_within = |value: i64| {
                    let [above, below] = [(Operator::LessOrEqual, low), (Operator::GreaterOrEqual, high)]
                        .map(|(operator, end)| Expr::binary(operator, end.clone(), whole(value)));
                    (value, Expr::binary(Operator::And, above, below))
                };
                (end(low, *declared.start())..=end(high, *declared.end())).take(most + 1).map(is_within).collect()
            }
            Source::Pool { fixed: Some(symbol), .. } => return Some(with(whole(symbol.value()))),
            Source::Pool { pool, .. } => self.partition_odds(*pool, span),
            Source::Objects { candidates, .. } => {
                candidates.iter().map(|(object, holds)| (object.value(), holds.clone())).collect()
            }
            _ => return None,
        };
        let sum = |terms: Vec<Expr>| Expr { kind: ExprKind::Sum(terms), span };
        let term = |(value, odds): &(i64, Expr)| {
            only_if(is_positive(odds.clone()), Expr::binary(Operator::Multiply, odds.clone(), with(whole(*value))))
        };
        let total = sum(odds.iter().map(|(_, odds)| odds.clone()).collect());
        // Where nothing can be drawn, the step has the error.
        (odds.len() <= most).then(|| {
            let mean = Expr::binary(Operator::Divide, sum(odds.iter().map(term).collect()), total.clone());
            only_if(is_positive(total), mean)
        })
    }

    /// By the rule for weights, before it divides by their sum.
    fn partition_odds(&self, pool: PoolId, span: Span) -> Vec<(i64, Expr)> {
        let partitions = &self.model.pools[pool].partitions;
        let weights: Vec<Expr> = partitions.iter().filter_map(|partition| partition.weight.clone()).collect();
        let unweighted = Expr::constant((partitions.len() - weights.len()) as i128, span);
        let left =
            Expr::binary(Operator::Subtract, Expr::constant(1, span), Expr { kind: ExprKind::Sum(weights), span });
        let rest = Expr::binary(Operator::Divide, left, unweighted);
        let odds = |weight: &Option<Expr>| {
            let odds = weight.as_ref().unwrap_or(&rest).clone();
            if self.binding.uniform { is_positive(odds) } else { odds }
        };
        partitions.iter().map(|partition| (partition.symbol.value(), odds(&partition.weight))).collect()
    }
}

fn is_positive(number: Expr) -> Expr {
    let zero = Expr::constant(0, number.span);
    Expr::binary(Operator::Greater, number, zero)
}

/// The number if the condition holds, and else 0.
fn only_if(condition: Expr, number: Expr) -> Expr {
    let span = number.span;
    Expr { kind: ExprKind::If(Box::new([condition, number, Expr::constant(0, span)])), span }
}

/// The mean of a partition's values, or why it has none that is a time's.
pub fn mean_of(partition: &BoundPartition) -> Result<Number, &'static str> {
    let average = |mut values: std::vec::IntoIter<Number>| {
        let count = Number::from(values.len() as i128);
        values.try_fold(Number::zero(), |sum, value| sum.checked_add(&value))?.checked_div(&count)
    };
    let number = |value: &Literal| if let Literal::Number(number) = value { Some(*number) } else { None };
    let mean = match partition {
        BoundPartition::Listed(values) => average(values.iter().filter_map(number).collect::<Vec<_>>().into_iter()),
        BoundPartition::Drawn(Distribution::Uniform, ends) => average(ends.clone().into_iter()),
        BoundPartition::Drawn(Distribution::Normal, both) if both[0] / SPREADS < both[1] => {
            return Err("it can be negative");
        }
        BoundPartition::Drawn(Distribution::Normal | Distribution::Exponential, arguments) => Some(arguments[0]),
        BoundPartition::Drawn(Distribution::Lognormal, both) => {
            let [mu, sigma] = [&both[0], &both[1]].map(number::to_f64);
            number::parse(&format!("{:.11e}", libm::exp(mu + sigma * sigma / 2.0)))
        }
        BoundPartition::Unique(_) | BoundPartition::Pattern(_) => None,
    };
    mean.ok_or("its mean needs more than 127 bits")
}
