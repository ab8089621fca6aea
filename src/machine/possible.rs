//! What an expression can come to and whether it can fail, told without running the model.
//!
//! It errs on the safe side: every value and every error that a use can meet is counted, and maybe more.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{BoundProfile, Node, Op, UNSET};
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::Number;
use crate::model::{AttributeId, Domain, Expr, ExprKind, Model, Operator, Source, Symbol, VariableId};

/// How often the values of the variables are narrowed to those that are written. Each round follows one more copy.
const ROUNDS: usize = 4;
/// Fractions whose terms are below this cannot overflow in one operation.
const SMALL: i128 = 1 << 62;

/// A set of numbers.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Values {
    low: i128,
    high: i128,
    /// None has a greater one. So it is 1 where all are whole.
    denominator: i128,
    /// Each of them, if they are constants or symbols.
    listed: Option<Rc<BTreeSet<i128>>>,
}

impl Values {
    const ANY: Values = Values { low: -i128::MAX, high: i128::MAX, denominator: i128::MAX, listed: None };

    fn whole(low: i128, high: i128) -> Values {
        Values { low, high, denominator: 1, listed: None }
    }

    fn constant(value: Number) -> Values {
        let low = value.numer().div_euclid(*value.denom());
        if value.is_integer() {
            Values { listed: Some(Rc::new([low].into())), ..Values::whole(low, low) }
        } else {
            Values { low, high: low + 1, denominator: *value.denom(), listed: None }
        }
    }

    fn symbols(symbols: impl Iterator<Item = Symbol>) -> Option<Values> {
        Values::listed(symbols.map(|symbol| symbol.value().into()).collect())
    }

    fn listed(all: BTreeSet<i128>) -> Option<Values> {
        let range = Values::whole(*all.first()?, *all.last()?);
        Some(Values { listed: Some(Rc::new(all)), ..range })
    }

    /// One of them, if all are whole and fit a variable.
    pub(super) fn example(&self) -> i64 {
        self.low as i64
    }

    fn magnitude(&self) -> i128 {
        self.low.saturating_abs().max(self.high.saturating_abs()).max(1)
    }

    fn is_small(&self) -> bool {
        self.magnitude().saturating_mul(self.denominator) < SMALL
    }

    fn contains(&self, value: i128) -> bool {
        (self.low..=self.high).contains(&value) && self.listed.as_ref().is_none_or(|all| all.contains(&value))
    }

    fn is_within(&self, other: &Values) -> bool {
        match (&self.listed, &other.listed) {
            _ if self.denominator != 1 => false,
            (Some(all), _) => all.iter().all(|&value| other.contains(value)),
            (None, Some(_)) => false,
            (None, None) => other.low <= self.low && self.high <= other.high,
        }
    }

    fn or(mut self, other: Values) -> Values {
        match (&mut self.listed, other.listed) {
            (Some(all), Some(more)) if !more.is_subset(all) => Rc::make_mut(all).extend(&*more),
            (Some(_), Some(_)) => {}
            _ => self.listed = None,
        }
        let denominator = self.denominator.max(other.denominator);
        Values { low: self.low.min(other.low), high: self.high.max(other.high), denominator, listed: self.listed }
    }

    /// Those that a variable with these `declared` values can take, unless there is none.
    fn stored_in(&self, declared: &Values) -> Option<Values> {
        match self.listed.as_ref().or(declared.listed.as_ref()) {
            Some(all) => Values::listed(
                all.iter().copied().filter(|&one| self.contains(one) && declared.contains(one)).collect(),
            ),
            None => Some(Values::whole(self.low.max(declared.low), self.high.min(declared.high)))
                .filter(|both| both.low <= both.high),
        }
    }

    /// There are none if the operation may divide by zero or overflow.
    fn arithmetic(operator: Operator, left: &Values, right: &Values) -> Option<Values> {
        use Operator::*;
        let divides = matches!(operator, Divide | Div | Mod);
        if !left.is_small() || !right.is_small() || (divides && right.contains(0)) {
            return None;
        }
        let denominator = left.denominator * right.denominator;
        let corners = |apply: fn(i128, i128) -> i128| {
            let all = [left.low, left.high].map(|a| [right.low, right.high].map(|b| apply(a, b)));
            let all = || all.as_flattened().iter().copied();
            Some(Values { low: all().min()?, high: all().max()?, denominator, listed: None })
        };
        match operator {
            Add => corners(|a, b| a + b),
            Subtract => corners(|a, b| a - b),
            Multiply => corners(|a, b| a * b),
            Div if denominator == 1 && right.low > 0 => corners(i128::div_euclid),
            Mod if denominator == 1 && right.low > 0 => Some(Values::whole(0, right.high - 1)),
            Divide => {
                let most = left.magnitude() * right.denominator;
                let denominator = left.denominator * right.magnitude() * right.denominator;
                Some(Values { low: -most, high: most, denominator, listed: None })
            }
            _ => None,
        }
    }
}

/// The values that each variable can hold under one profile.
pub(super) struct Held {
    declared: TiVec<VariableId, Values>,
    held: TiVec<VariableId, Values>,
}

impl Held {
    /// `nodes` are those of the profile.
    pub(super) fn new(model: &Model, profile: &BoundProfile, nodes: &[&Node]) -> Held {
        let declared = |variable: VariableId| {
            let range = &profile.ranges[variable];
            Values::symbols(profile.members[variable].iter().copied())
                .unwrap_or(Values::whole((*range.start()).into(), (*range.end()).into()))
        };
        let declared: TiVec<VariableId, Values> = model.variables.keys().map(declared).collect();
        let mut this = Held { held: declared.clone(), declared };
        for _ in 0..ROUNDS {
            let narrowed = this.written(model, nodes);
            if narrowed == this.held {
                break;
            }
            this.held = narrowed;
        }
        this
    }

    /// For each variable, what the nodes can store in it while all hold what they are known to.
    fn written(&self, model: &Model, nodes: &[&Node]) -> TiVec<VariableId, Values> {
        let mut written: TiVec<VariableId, Option<Values>> = ti_vec![None; self.held.len()];
        let mut write = |variable: VariableId, values: Values| {
            if let Some(known) = written.get_mut(variable) {
                *known = Some(known.take().into_iter().fold(values, |new, known| known.or(new)));
            }
        };
        let mut survey = Survey::new(model, self, &|_| false);
        for node in nodes {
            match &node.op {
                Op::Reset { variable, value, .. } if *value != UNSET => {
                    write(*variable, Values::constant(i128::from(*value).into()));
                }
                Op::Set { set, .. } => {
                    let values = survey.values(&set.value.expr);
                    for &variable in set.target.variables(model) {
                        write(variable, values.clone());
                    }
                }
                Op::Step(step) => {
                    for source in step.placeholders.iter().map(|placeholder| &placeholder.source) {
                        if let Some(variable) = source.drawn() {
                            write(variable, survey.drawn(source).unwrap_or(Values::ANY));
                        }
                    }
                }
                Op::New { .. } | Op::Delete { .. } => {
                    for variable in node.op.writes(model) {
                        // Of attributes, `delete` writes only the initial values.
                        let is_link = matches!(model.variables[variable].domain, Domain::Class(_));
                        if is_link || !model.attributes.iter().any(|row| row.variables.contains(&variable)) {
                            write(variable, self.declared[variable].clone());
                        }
                    }
                }
                _ => {}
            }
        }
        let stored = |(written, before): (Option<Values>, &Values)| {
            written.and_then(|written| written.stored_in(before)).unwrap_or_else(|| before.clone())
        };
        written.into_iter().zip(&self.held).map(stored).collect()
    }

    pub(super) fn of(&self, variable: VariableId) -> &Values {
        &self.held[variable]
    }

    pub(super) fn fits(&self, variable: VariableId, values: &Values) -> bool {
        values.is_within(&self.declared[variable])
    }
}

/// A look at some expressions, at one point of the program.
pub(super) struct Survey<'a> {
    model: &'a Model,
    held: &'a Held,
    may_be_unset: &'a dyn Fn(VariableId) -> bool,
    /// Arithmetic on concrete values fails in a test, and never in the chain.
    pub is_concrete: bool,
    /// Arithmetic on carried values cannot overflow.
    pub is_carried: bool,
    /// The places found so far at which an error may arise.
    pub risks: usize,
    /// The parts whose values decide whether one does.
    pub deciding: Vec<&'a Expr>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(model: &'a Model, held: &'a Held, may_be_unset: &'a dyn Fn(VariableId) -> bool) -> Self {
        Survey { model, held, may_be_unset, is_concrete: false, is_carried: false, risks: 0, deciding: vec![] }
    }

    pub(super) fn risk(&mut self, deciding: &'a Expr) {
        self.risks += 1;
        self.deciding.push(deciding);
    }

    pub(super) fn values(&mut self, expr: &'a Expr) -> Values {
        let truth = Values::whole(0, 1);
        match &expr.kind {
            ExprKind::Constant(value) => Values::constant(*value),
            ExprKind::Variable(variable) => {
                self.risks += usize::from((self.may_be_unset)(*variable));
                self.held.of(*variable).clone()
            }
            ExprKind::Attribute(object, attribute) => {
                self.object(object, *attribute);
                let variables = expr.variables(self.model).iter().copied();
                if variables.clone().any(self.may_be_unset) {
                    self.risk(object);
                }
                variables.map(|variable| self.held.of(variable).clone()).reduce(Values::or).unwrap_or(Values::ANY)
            }
            ExprKind::Not(inner) => {
                self.values(inner);
                truth
            }
            ExprKind::Negate(inner) => {
                let inner = self.values(inner);
                Values { low: -inner.high, high: -inner.low, denominator: inner.denominator, listed: None }
            }
            ExprKind::Abs(inner) => {
                let inner = self.values(inner);
                Values { low: 0, high: inner.magnitude(), denominator: inner.denominator, listed: None }
            }
            ExprKind::Binary(Operator::And | Operator::Or, both) => {
                self.values(&both[0]);
                self.only_after(&both[0], &both[1..]);
                truth
            }
            ExprKind::Binary(operator, both) => self.binary(expr, *operator, both),
            ExprKind::In(first, rest) => {
                self.values(first);
                self.only_after(expr, rest);
                truth
            }
            ExprKind::If(parts) => {
                self.values(&parts[0]);
                self.only_after(&parts[0], &parts[1..])
            }
            ExprKind::Count(conditions) => {
                for condition in conditions {
                    self.values(condition);
                }
                Values::whole(0, conditions.len() as i128)
            }
            ExprKind::Value(place) => {
                self.values(place);
                if place.reads(self.model).any(|(variable, _)| self.model.may_hold_text(variable)) {
                    self.risk(place);
                }
                Values::ANY
            }
            ExprKind::Sum(terms) => terms.iter().fold(Values::whole(0, 0), |sum, term| {
                let term = self.values(term);
                self.arithmetic(expr, Operator::Add, &sum, &term)
            }),
            ExprKind::Text(_) | ExprKind::Carried(_) | ExprKind::Named(..) | ExprKind::Join(_) | ExprKind::List(_) => {
                self.carried(expr);
                Values::ANY
            }
            ExprKind::Param(_) | ExprKind::Variant(_) => unreachable!("binding replaces params and variants"),
        }
    }

    /// Looks at the object of an attribute, which may be none.
    pub(super) fn object(&mut self, object: &'a Expr, attribute: AttributeId) {
        let objects = &self.model.classes[self.model.attributes[attribute].class].objects;
        let values = self.values(object);
        if !Values::symbols(objects.iter().copied()).is_some_and(|objects| values.is_within(&objects)) {
            self.risk(object);
        }
    }

    /// The values of any of these parts, which are worked out or not as `gate` decides.
    fn only_after(&mut self, gate: &'a Expr, parts: &'a [Expr]) -> Values {
        let before = self.risks;
        let values = parts.iter().map(|part| self.values(part)).reduce(Values::or);
        if self.risks > before {
            self.deciding.push(gate);
        }
        values.unwrap_or(Values::ANY)
    }

    fn binary(&mut self, expr: &'a Expr, operator: Operator, both: &'a [Expr; 2]) -> Values {
        use Operator::*;
        let [left, right] = both.each_ref().map(|side| self.values(side));
        let pick = |pick: fn(i128, i128) -> i128| Values {
            low: pick(left.low, right.low),
            high: pick(left.high, right.high),
            denominator: left.denominator.max(right.denominator),
            listed: None,
        };
        match operator {
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | And | Or => Values::whole(0, 1),
            Min => pick(i128::min),
            Max => pick(i128::max),
            Divide | Div | Mod if self.is_carried && right.contains(0) => {
                self.risk(&both[1]);
                Values::ANY
            }
            Add | Subtract | Multiply | Divide | Div | Mod => self.arithmetic(expr, operator, &left, &right),
        }
    }

    fn arithmetic(&mut self, expr: &'a Expr, operator: Operator, left: &Values, right: &Values) -> Values {
        Values::arithmetic(operator, left, right).unwrap_or_else(|| {
            if !self.is_concrete && !self.is_carried {
                self.risk(expr);
            }
            Values::ANY
        })
    }

    fn carried(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Carried(inner) | ExprKind::Named(inner, _) => _ = self.values(inner),
            ExprKind::Join(parts) => {
                for part in parts {
                    self.values(part);
                }
            }
            ExprKind::List(items) => {
                for item in items {
                    self.values(&item[0]);
                    self.only_after(&item[0], &item[1..]);
                }
            }
            _ => {}
        }
    }

    fn drawn(&mut self, source: &'a Source) -> Option<Values> {
        match source {
            Source::Range { low, high, .. } => Some(Values::whole(self.values(low).low, self.values(high).high)),
            Source::Objects { candidates, .. } => Values::symbols(candidates.iter().map(|(object, _)| *object)),
            Source::Pool { fixed, .. } => Values::symbols(fixed.iter().copied()),
            _ => None,
        }
    }
}
