//! Gives the params their values, and with them the bounds, initial values and pools.

use std::ops::RangeInclusive;

use num_traits::Zero;

use super::code::Code;
use super::evaluate::{Data, UNSET, evaluate};
use super::weights::{Terms, Weights};
use super::{faults, slots};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::list;
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::{self, Number};
use crate::model::{
    Distribution, Domain, Expr, ExprKind, Family, Literal, Model, Operator, ParamId, Partition, PoolId, Product,
    Symbol, Values, Variable, VariableId, VariantId, param_groups,
};
use crate::syntax::name_key;

/// What a model is bound to.
#[derive(Clone, Debug, Default)]
pub struct Binding {
    /// Without one, each use draws from the population.
    pub profile: Option<String>,
    /// A name, or a list of variants.
    pub product: Option<String>,
    /// Makes the branches of every choice equally likely.
    pub uniform: bool,
    /// One use is then one execution of this workload, after its set-up.
    pub workload: Option<usize>,
    /// Marks every [`super::Point`], at the cost of more states.
    pub traced: bool,
    /// Marks this variable's value before each step, likewise.
    pub watched: Option<VariableId>,
}

/// The model under one profile.
#[derive(Debug)]
pub struct BoundProfile {
    pub profile: Option<usize>,
    pub share: Number,
    pub params: TiVec<ParamId, Number>,
    /// What defines each param here: the model, the profile or a setting.
    pub definitions: TiVec<ParamId, Expr>,
    pub pools: TiVec<PoolId, BoundPool>,
    pub(super) variants: TiVec<VariantId, bool>,
    pub(super) ranges: Vec<RangeInclusive<i64>>,
    /// For a variable that holds symbols, which ones, in order.
    pub(super) members: Vec<Vec<Symbol>>,
    pub(super) initial: Vec<i64>,
    pub(super) invariants: Vec<Code>,
}

#[derive(Debug)]
pub struct BoundPool {
    pub weights: Weights,
    pub partitions: Vec<BoundPartition>,
}

#[derive(Debug)]
pub enum BoundPartition {
    Listed(Vec<Literal>),
    Drawn(Distribution, Vec<Number>),
}

impl Binding {
    /// The same, for this product.
    pub fn of(&self, family: &Family, product: &Product) -> Binding {
        // A comma keeps a list of one variant from being taken for a product of that name.
        let mistaken = product.span.is_none() && family.products.iter().any(|named| named.name == product.name);
        Binding { product: Some(format!("{}{}", product.name, if mistaken { "," } else { "" })), ..self.clone() }
    }

    pub(super) fn chosen_product(&self, model: &Model) -> Result<Product, Vec<Diagnostic>> {
        match (&self.product, model.family.variations.first()) {
            (Some(wanted), _) => model.family.product(wanted),
            (None, None) => Ok(Product::default()),
            (None, Some(first)) => {
                let error = Diagnostic::error(first.span, "this model is a product line, and this needs one product");
                Err(vec![error.help(model.family.advice())])
            }
        }
    }

    pub(super) fn bound_profiles(
        &self,
        model: &Model,
        product: &Product,
    ) -> Result<Vec<BoundProfile>, Vec<Diagnostic>> {
        let profiles = || model.profiles.iter().enumerate();
        let mut population: Vec<(Option<usize>, Number)> = match &self.profile {
            Some(name) => vec![(Some(model.profile(name).map_err(|error| vec![error])?), 1.into())],
            None => profiles()
                .filter_map(|(id, profile)| Some((Some(id), profile.share.filter(|share| !share.is_zero())?)))
                .collect(),
        };
        if population.is_empty() {
            population.push((None, 1.into()));
        }
        let bind = |(profile, share): (Option<usize>, Number)| {
            BoundProfile::new(model, profile, share, product, self.uniform).map_err(|errors| {
                let name = |error: Diagnostic| {
                    profile.iter().fold(error, |error, &id| error.context("profile", &model.profiles[id].name))
                };
                errors.into_iter().map(name).collect()
            })
        };
        population.into_iter().map(bind).collect()
    }
}

impl Model {
    pub fn profile(&self, name: &str) -> Result<usize, Diagnostic> {
        self.profiles.iter().position(|profile| name_key(&profile.name) == name_key(name)).ok_or_else(|| {
            let names = || self.profiles.iter().map(|profile| profile.name.as_str());
            let advice = match self.profiles.len() {
                0 => "this model has no profiles".into(),
                _ => format!("the model has {}", list(names().map(|name| format!("`{name}`")), "and")),
            };
            Diagnostic::general(format!("there is no profile `{name}`")).suggest(name, names(), advice)
        })
    }
}

impl BoundProfile {
    fn new(
        model: &Model,
        profile: Option<usize>,
        share: Number,
        product: &Product,
        uniform: bool,
    ) -> Result<Self, Vec<Diagnostic>> {
        let mut definitions: TiVec<ParamId, Expr> = model.params.iter().map(|param| param.value.clone()).collect();
        for setting in profile.iter().flat_map(|&id| &model.profiles[id].settings).chain(&model.settings) {
            definitions[setting.param] = setting.value.clone();
        }
        let (params, variants) = (ti_vec![Number::zero(); definitions.len()], product.has.clone());
        let mut bound_profile = BoundProfile {
            profile,
            share,
            params,
            definitions,
            variants,
            pools: TiVec::new(),
            ranges: vec![],
            members: vec![],
            initial: vec![],
            invariants: vec![],
        };
        for param in param_groups(&bound_profile.definitions.iter().collect()).into_iter().flatten() {
            bound_profile.params[param] =
                bound_profile.constant(model, &bound_profile.definitions[param]).map_err(|error| vec![error])?;
        }
        let mut errors = Vec::new();
        for variable in model.variables.keys() {
            errors.extend(bound_profile.add_variable(model, variable).err());
        }
        // A flow's latest point.
        bound_profile.ranges.resize(slots(model), 0..=model.flows.iter().map(|flow| 3 * flow.size as i64 + 4).sum());
        for pool in &model.pools {
            let partitions = pool.partitions.iter().filter_map(|partition| {
                bound_profile.partition(model, partition).map_err(|error| errors.push(error)).ok()
            });
            let partitions = partitions.collect();
            let option = |partition: &Partition| Terms {
                weight: partition.weight.as_ref().map(|weight| bound_profile.code(model, weight)),
                ..Terms::default()
            };
            let weights = Weights::new(pool.partitions.iter().map(option).collect(), uniform);
            bound_profile.pools.push(BoundPool { weights, partitions });
        }
        bound_profile.invariants =
            model.invariants.iter().map(|invariant| bound_profile.code(model, invariant)).collect();
        if errors.is_empty() { Ok(bound_profile) } else { Err(errors) }
    }

    fn add_variable(&mut self, model: &Model, id: VariableId) -> Result<(), Diagnostic> {
        let Variable { name, domain, initial, .. } = &model.variables[id];
        let mut members = model.members(domain);
        members.sort_unstable();
        self.ranges.push(match domain {
            Domain::Bool => 0..=1,
            Domain::Site(sites) => 0..=*sites as i64,
            _ => members
                .first()
                .zip(members.last())
                .map_or(UNSET + 1..=i64::MAX, |(&first, &last)| first.index() as i64..=last.index() as i64),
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
        if let Some(initial) = initial {
            let value = self.constant(model, initial)?;
            self.initial[id] = self.stored(id, value).ok_or_else(|| {
                let message = format!("`{name}` would start as {}", faults::misfit(model, self, id, value));
                Diagnostic::error(initial.span, message).help("change the value, or widen the type")
            })?;
        }
        Ok(())
    }

    fn partition(&self, model: &Model, partition: &Partition) -> Result<BoundPartition, Diagnostic> {
        match &partition.values {
            Values::Listed(values) => Ok(BoundPartition::Listed(values.clone())),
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

    /// The value of an expression that uses no data.
    pub fn constant(&self, model: &Model, expr: &Expr) -> Result<Number, Diagnostic> {
        evaluate(model, &self.bind(model, expr), &Data::default()).map_err(|why| faults::undefined(model, why))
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

    fn fold(&self, model: &Model, expr: &mut Expr) {
        let mut constant = true;
        for child in expr.children_mut() {
            self.fold(model, child);
            constant &= child.as_constant().is_some();
        }
        let decided = |condition: &Expr| condition.as_constant().map(|value| !value.is_zero());
        expr.kind = match &expr.kind {
            ExprKind::Param(param) => ExprKind::Constant(self.params[*param]),
            ExprKind::Variant(variant) => ExprKind::Constant(i128::from(self.variants[*variant]).into()),
            ExprKind::Variable(_) | ExprKind::Value(_) => return,
            ExprKind::Attribute(..) => match constant.then(|| super::evaluate::place(model, expr, &Data::default())) {
                Some(Ok(Some(variable))) => ExprKind::Variable(variable),
                _ => return,
            },
            ExprKind::If(three) if decided(&three[0]).is_some() => {
                three[if decided(&three[0]) == Some(true) { 1 } else { 2 }].kind.clone()
            }
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), both) if decided(&both[0]).is_some() => {
                both[usize::from(decided(&both[0]) == Some(*operator == Operator::And))].kind.clone()
            }
            // What has no value is an error only if a use gets there.
            _ => match constant.then(|| evaluate(model, expr, &Data::default())) {
                Some(Ok(value)) => ExprKind::Constant(value),
                _ => return,
            },
        };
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
