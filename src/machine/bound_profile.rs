//! The model under one profile: the params' values, and with them the bounds, initial values and pools.
//!
//! An expression that has been bound names no param and no variant.

use std::ops::RangeInclusive;
use std::sync::Arc;

use num_traits::Zero;

use super::carrier::{Carrier, PRESENT};
use super::code::Code;
use super::datum::Datum;
use super::evaluate::{Data, UNSET, evaluate, place};
use super::slots;
use super::weights::{Terms, Weights};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::list;
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::{self, Number};
use crate::model::{
    ClassId, Distribution, Domain, Expr, ExprKind, Literal, Model, Operator, ParamId, Partition, Pattern, Pool, PoolId,
    Product, Symbol, Values, Variable, VariableId, VariantId, param_groups,
};

#[derive(Debug)]
pub struct BoundProfile {
    pub profile: Option<usize>,
    pub share: Number,
    pub params: TiVec<ParamId, Number>,
    /// What defines each param here: the model, the profile or a setting.
    pub definitions: TiVec<ParamId, Expr>,
    pub pools: TiVec<PoolId, BoundPool>,
    pub(super) variants: TiVec<VariantId, bool>,
    pub(super) ranges: TiVec<VariableId, RangeInclusive<i64>>,
    /// For a variable that holds symbols, which ones, in order.
    pub(super) members: TiVec<VariableId, Vec<Symbol>>,
    pub initial: TiVec<VariableId, i64>,
    /// The initial value of each carried variable that has one.
    pub carried: TiVec<VariableId, Option<Datum>>,
    /// For each collection, how many objects may exist at once.
    pub capacities: TiVec<ClassId, usize>,
    /// For each collection, the variables that may lead to one of its objects.
    pub(super) links: TiVec<ClassId, Vec<VariableId>>,
    pub(super) invariants: Vec<Code>,
}

#[derive(Debug)]
pub struct BoundPool {
    pub weights: Weights,
    pub partitions: Vec<BoundPartition>,
}

#[derive(Debug)]
pub enum BoundPartition {
    Listed(Arc<[Literal]>),
    Drawn(Distribution, Vec<Number>),
    /// With its prefix.
    Unique(String),
    Pattern(Arc<Pattern>),
}

impl BoundProfile {
    pub(super) fn new(
        model: &Model,
        profile: Option<usize>,
        share: Number,
        product: &Product,
        uniform: bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut definitions: TiVec<ParamId, Expr> = model.params.iter().map(|param| param.value.clone()).collect();
        let own_settings = profile.map_or(&[][..], |id| &model.profiles[id].settings);
        for setting in own_settings.iter().chain(&model.settings) {
            definitions[setting.param] = setting.value.clone();
        }
        let mut bound_profile = BoundProfile {
            profile,
            share,
            params: ti_vec![Number::zero(); definitions.len()],
            definitions,
            variants: product.has.clone(),
            pools: TiVec::new(),
            ranges: TiVec::new(),
            members: TiVec::new(),
            initial: TiVec::new(),
            carried: ti_vec![None; model.variables.len()],
            capacities: TiVec::new(),
            links: TiVec::new(),
            invariants: vec![],
        };
        for param in param_groups(&bound_profile.definitions.iter().collect()).into_iter().flatten() {
            bound_profile.params[param] =
                bound_profile.constant(model, &bound_profile.definitions[param]).map_err(|error| vec![error])?;
        }
        let mut errors = Vec::new();
        for variable in model.variables.keys() {
            if let Err(error) = bound_profile.add_variable(model, variable) {
                errors.push(error);
            }
        }
        for class in model.classes.keys() {
            errors.extend(bound_profile.add_class(model, class).err());
        }
        // The slots after the variables each hold a flow's latest point.
        let points = model.flows.iter().map(|flow| 3 * flow.size as i64 + 4).sum();
        bound_profile.ranges.resize(slots(model), 0..=points);
        for pool in &model.pools {
            bound_profile.add_pool(model, pool, uniform, &mut errors);
        }
        bound_profile.invariants =
            model.invariants.iter().map(|invariant| bound_profile.code(model, invariant)).collect();
        if errors.is_empty() { Ok(bound_profile) } else { Err(errors) }
    }

    fn add_variable(&mut self, model: &Model, id: VariableId) -> Result<(), Diagnostic> {
        let Variable { name, domain, initial, .. } = &model.variables[id];
        let mut members = model.members(domain);
        members.sort_unstable();
        self.ranges.push(match (domain, members.first(), members.last()) {
            (Domain::Bool, ..) => 0..=1,
            (Domain::Text | Domain::Number, ..) => PRESENT..=PRESENT,
            (Domain::Site(sites), ..) => 0..=*sites as i64,
            (_, Some(first), Some(last)) => first.value()..=last.value(),
            _ => UNSET + 1..=i64::MAX,
        });
        self.members.push(members);
        self.initial.push(UNSET);
        if let Domain::Range(low, high) = domain {
            let bound = |bound: &Expr| whole_bound(self.constant(model, bound)?, bound.span);
            let range = bound(low)?..=bound(high)?;
            if range.is_empty() {
                let error = Diagnostic::error(
                    low.span.to(high.span),
                    format!("the range of `{name}` is {}..{}, which is empty", range.start(), range.end()),
                );
                return Err(error.help("write the lower bound first"));
            }
            self.ranges[id] = range;
        }
        if let Some(initial) = initial.as_ref().filter(|_| domain.is_carried()) {
            // Data with room for a concrete value is a test's, and gets it in full.
            let mut data = Data::default();
            data.concrete.push(None);
            let datum = Carrier { model, initial: &self.carried, knows_presence: false }
                .datum(&self.bind(model, initial), &data);
            self.carried[id] = Some(datum.map_err(|why| why.diagnostic(model))?);
            self.initial[id] = PRESENT;
        } else if let Some(initial) = initial {
            let value = self.constant(model, initial)?;
            self.initial[id] = self.stored(id, value).ok_or_else(|| {
                let message = format!("`{name}` would start as {}", self.misfit(model, id, value));
                Diagnostic::error(initial.span, message).help("change the value, or widen the type")
            })?;
        }
        Ok(())
    }

    fn add_class(&mut self, model: &Model, id: ClassId) -> Result<(), Diagnostic> {
        let class = &model.classes[id];
        self.capacities.push(class.objects.len());
        self.links.push(class.collection.iter().flat_map(|_| model.links_to(id)).collect());
        let Some(capacity) = class.collection.as_ref().map(|collection| &collection.capacity) else { return Ok(()) };
        let value = self.constant(model, capacity)?;
        let whole = usize::try_from(value.to_integer())
            .ok()
            .filter(|&whole| value.is_integer() && whole <= class.objects.len());
        self.capacities[id] = whole.ok_or_else(|| {
            Diagnostic::error(
                capacity.span,
                format!("`{}` cannot have up to {} objects", class.name, number::show(&value)),
            )
            .help("write a whole number, or plain arithmetic on params")
        })?;
        Ok(())
    }

    fn add_pool(&mut self, model: &Model, pool: &Pool, uniform: bool, errors: &mut Vec<Diagnostic>) {
        let mut partitions = Vec::new();
        let mut terms = Vec::new();
        for partition in &pool.partitions {
            match self.partition(model, partition) {
                Ok(bound) => partitions.push(bound),
                Err(error) => errors.push(error),
            }
            let weight = partition.weight.as_ref().map(|weight| self.code(model, weight));
            terms.push(Terms { weight, ..Terms::default() });
        }
        self.pools.push(BoundPool { weights: Weights::new(terms, uniform), partitions });
    }

    fn partition(&self, model: &Model, partition: &Partition) -> Result<BoundPartition, Diagnostic> {
        match &partition.values {
            Values::Listed(values) => Ok(BoundPartition::Listed(values[..].into())),
            Values::Column { values, .. } => Ok(BoundPartition::Listed(values.clone())),
            Values::Unique(prefix) => Ok(BoundPartition::Unique(prefix.clone())),
            Values::Pattern(pattern) => Ok(BoundPartition::Pattern(pattern.clone())),
            Values::Drawn(distribution, arguments) => {
                let arguments: Vec<Number> =
                    arguments.iter().map(|argument| self.constant(model, argument)).collect::<Result<_, _>>()?;
                let objection = distribution.objection(&arguments);
                let bound = BoundPartition::Drawn(*distribution, arguments);
                match objection {
                    Some(why) => {
                        Err(Diagnostic::error(partition.span, format!("nothing can be drawn from `{bound}`: {why}"))
                            .help(format!("write `{}({})`", distribution.name(), distribution.parameters().join(", "))))
                    }
                    None => Ok(bound),
                }
            }
        }
    }

    /// What a variable holds for this value, if it can hold it.
    pub(super) fn stored(&self, variable: VariableId, value: Number) -> Option<i64> {
        i64::try_from(*value.numer()).ok().filter(|&whole| value.is_integer() && self.fits(variable, whole))
    }

    #[inline]
    pub(super) fn fits(&self, variable: VariableId, value: i64) -> bool {
        let members = &self.members[variable];
        self.ranges[variable].contains(&value)
            && (members.is_empty() || members.binary_search(&Symbol::of(value)).is_ok())
    }

    /// A value that a variable cannot hold, and why not.
    pub(super) fn misfit(&self, model: &Model, variable: VariableId, value: Number) -> String {
        let domain = &model.variables[variable].domain;
        let range = &self.ranges[variable];
        let shown = model.show(domain.shape(), value);
        match domain {
            _ if !value.is_integer() => format!("{shown}, which is not a whole number"),
            Domain::Range(..) => format!("{shown}, outside {}..{}", range.start(), range.end()),
            Domain::Whole => format!("{shown}, which needs more than 63 bits"),
            _ => format!(
                "`{shown}`, which is not {}",
                list(model.members(domain).iter().map(|&symbol| format!("`{}`", model.symbols[symbol])), "or")
            ),
        }
    }

    /// The value of an expression that uses no data.
    pub fn constant(&self, model: &Model, expr: &Expr) -> Result<Number, Diagnostic> {
        evaluate(model, &self.bind(model, expr), &Data::default()).map_err(|why| why.diagnostic(model))
    }

    /// The value of one of the model's expressions, if it has one.
    pub fn value(&self, model: &Model, expr: &Expr, data: &Data) -> Option<Number> {
        evaluate(model, &self.bind(model, expr), data).ok()
    }

    pub(super) fn code(&self, model: &Model, expr: &Expr) -> Code {
        Code::new(self.bind(model, expr))
    }

    /// The expression with the params' and variants' values put in, and what is then constant worked out.
    pub(super) fn bind(&self, model: &Model, expr: &Expr) -> Expr {
        let mut bound = expr.clone();
        self.fold(model, &mut bound);
        bound
    }

    /// Constant folding, from the leaves up.
    fn fold(&self, model: &Model, expr: &mut Expr) {
        let mut has_constant_operands = true;
        for child in expr.children_mut() {
            self.fold(model, child);
            has_constant_operands &= child.as_constant().is_some();
        }
        if let Some(kind) = self.folded(model, expr, has_constant_operands) {
            expr.kind = kind;
        }
    }

    /// A simpler form of an expression whose operands are folded, if it has one.
    fn folded(&self, model: &Model, expr: &Expr, has_constant_operands: bool) -> Option<ExprKind> {
        let truth = |condition: &Expr| condition.as_constant().map(|value| !value.is_zero());
        match &expr.kind {
            ExprKind::Param(param) => Some(ExprKind::Constant(self.params[*param])),
            ExprKind::Variant(variant) => Some(ExprKind::Constant(i128::from(self.variants[*variant]).into())),
            ExprKind::Variable(_) | ExprKind::Value(_) => None,
            ExprKind::If(parts) => {
                let [condition, then, otherwise] = &**parts;
                Some(if truth(condition)? { then.kind.clone() } else { otherwise.kind.clone() })
            }
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), both) => {
                let [left, right] = &**both;
                let short_circuits = truth(left)? == (*operator == Operator::Or);
                Some(if short_circuits { left.kind.clone() } else { right.kind.clone() })
            }
            _ if !has_constant_operands => None,
            // What has no value is an error only if a use gets there.
            ExprKind::Attribute(..) => place(model, expr, &Data::default()).ok()?.map(ExprKind::Variable),
            _ => evaluate(model, expr, &Data::default()).ok().map(ExprKind::Constant),
        }
    }
}

/// A bound of a range, which must be a whole number that a variable can hold.
pub(super) fn whole_bound(value: Number, span: Span) -> Result<i64, Diagnostic> {
    let error = |why: &str| Diagnostic::error(span, format!("this bound is {}, which is {why}", number::show(&value)));
    match i64::try_from(*value.numer()) {
        _ if !value.is_integer() => {
            Err(error("not a whole number").help("a range holds whole numbers; divide with `div`, or use a pool"))
        }
        Ok(whole) if whole != UNSET => Ok(whole),
        _ => {
            Err(error("more than the 63 bits that a variable holds")
                .help("draw such numbers from a pool, with `uniform`"))
        }
    }
}

/// In the model's notation.
impl std::fmt::Display for BoundPartition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let literal = |literal: &Literal| match literal {
            Literal::Number(value) => number::show(value),
            Literal::Text(text) => format!("\"{text}\""),
            Literal::Null => "null".into(),
        };
        match self {
            Self::Listed(values) => f.write_str(&values.iter().map(literal).collect::<Vec<_>>().join(", ")),
            Self::Unique(prefix) => write!(f, "unique(\"{prefix}\")"),
            Self::Pattern(pattern) => write!(f, "pattern(\"{}\")", pattern.source),
            Self::Drawn(distribution, arguments) => {
                write!(
                    f,
                    "{}({})",
                    distribution.name(),
                    arguments.iter().map(number::show).collect::<Vec<_>>().join(", ")
                )
            }
        }
    }
}
