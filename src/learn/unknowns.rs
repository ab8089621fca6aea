//! The numbers of a model that a log can change.
//!
//! They are the weights that are plain numbers, the params that only weigh branches, the rates inside expressions, the
//! population's shares, and the weights of a choice that has none. A weight of 0 switches a branch off, so it stays.

use num_traits::Signed;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::diagnostic::Span;
use crate::base::number::{Number, to_f64};
use crate::machine::{BoundProfile, Machine};
use crate::model::{
    BranchId, BranchInfo, Choice, ChoiceKind, Domain, Expr, ExprKind, Model, Operator, ParamId, Setting, Statement,
    Values, VariableId,
};
use crate::study::Study;
use crate::syntax::Declaration;

/// What a number belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Weight,
    /// A weight that is not written yet. Those of one choice, known by its span, are written together or not at all.
    Missing(Span),
    /// With the profile that sets it, if one does.
    Param(ParamId, Option<usize>),
    Share,
}

#[derive(Clone, Debug)]
pub struct Unknown {
    /// Its text. For a missing weight, the empty place where that goes.
    pub span: Span,
    pub owner: Owner,
    pub value: Number,
    pub percent: bool,
    /// What tables call its choice, pool or profile, and itself.
    pub place: String,
    pub name: String,
}

pub(super) struct Unknowns<'s> {
    study: &'s Study,
    pub all: Vec<Unknown>,
    /// The params that weigh branches but cannot be learned, each with the reason.
    pub fixed: Vec<(String, &'static str)>,
    /// By the span of the number, or of the branch or partition that lacks it.
    by_span: FxHashMap<Span, usize>,
    /// For each profile, the span of its share.
    pub shares: Vec<Option<Span>>,
    /// The variables that some expression reads.
    pub read: FxHashSet<VariableId>,
    /// The params that do more than weigh, so that changing them would change what can happen.
    structural: FxHashSet<ParamId>,
}

impl<'s> Unknowns<'s> {
    pub(super) fn find(study: &'s Study, machine: &Machine) -> Self {
        let model = &*machine.model;
        let (weights, others) = expressions(model);
        let mut open: Vec<ParamId> = others.iter().flat_map(|expr| expr.params()).collect();
        let definitions = || machine.bound_profiles.iter().flat_map(|bound_profile| &bound_profile.definitions);
        open.extend(weights.iter().copied().chain(definitions()).flat_map(Expr::parts).flat_map(deciding_params));
        let mut structural = FxHashSet::default();
        while let Some(param) = open.pop() {
            if structural.insert(param) {
                open.extend(
                    machine.bound_profiles.iter().flat_map(|bound_profile| bound_profile.definitions[param].params()),
                );
            }
        }
        let shares = study.document.declarations().filter_map(|declaration| match declaration {
            Declaration::Profile(profile) => Some(profile.share.map(|(_, span)| span)),
            _ => None,
        });
        let mut found = Unknowns {
            study,
            all: Vec::new(),
            fixed: Vec::new(),
            by_span: FxHashMap::default(),
            shares: shares.collect(),
            read: weights.iter().chain(&others).flat_map(|expr| expr.reads(model)).map(|read| read.0).collect(),
            structural,
        };
        for bound_profile in &machine.bound_profiles {
            found.add_choices(model, bound_profile);
            found.add_pools(model, bound_profile);
            if machine.bound_profiles.len() > 1
                && let Some(profile) = bound_profile.profile
                && let Some(span) = found.shares[profile]
            {
                found.add(span, span, Owner::Share, bound_profile.share, ("population", &model.profiles[profile].name));
            }
        }
        found
    }

    pub(super) fn values(&self) -> Vec<f64> {
        self.all.iter().map(|unknown| to_f64(&unknown.value)).collect()
    }

    pub(super) fn at(&self, span: Span) -> Option<usize> {
        self.by_span.get(&span).copied()
    }

    fn add(&mut self, key: Span, span: Span, owner: Owner, value: Number, (place, name): (&str, &str)) {
        if value.is_positive() && !self.by_span.contains_key(&key) {
            let percent =
                span.range().is_empty() || self.study.sources().slice(span).trim_end_matches(')').ends_with('%');
            self.by_span.insert(key, self.all.len());
            self.all.push(Unknown { span, owner, value, percent, place: place.into(), name: name.into() });
        }
    }

    fn add_choices(&mut self, model: &Model, bound_profile: &BoundProfile) {
        let written = model.branches_as_written();
        let has_weight = |choice: &Choice| choice.branches.clone().any(|id| model.branches[id].weight.is_some());
        // An extension may stand in several choices, and one of them may have weights.
        let beside_weights: FxHashSet<Span> = (model.branches.iter())
            .filter(|branch| !branch.implicit && has_weight(&model.choices[branch.choice]))
            .map(|branch| branch.span)
            .collect();
        for choice in model.choices.iter().filter(|choice| choice.branches.len() > 1) {
            let place = format!("{}, {}", model.flows[choice.flow].name, choice.name);
            // A weight would take the certainty from a guarded extension.
            let certain = |id: &BranchId| choice.kind == ChoiceKind::Extensions && model.branches[*id].guard.is_some();
            let sharers = choice.branches.clone().filter(|id| !certain(id)).count();
            for id in choice.branches.clone().filter(|&id| !model.branches[id].implicit) {
                let BranchInfo { name, span, .. } = &model.branches[id];
                if let Some(weight) = written[id].and_then(|branch| branch.weight.as_ref()) {
                    self.add_weight(model, bound_profile, weight, (&place, name));
                } else if sharers > 1 && !certain(&id) && !beside_weights.contains(span) {
                    let gap = self.gap(*span, choice.kind);
                    self.add(*span, gap, Owner::Missing(choice.span), Number::new(1, sharers as i128), (&place, name));
                }
            }
        }
    }

    /// Where the weight goes in a branch's first line: after its keyword, its number or variant, and `after`.
    fn gap(&self, line: Span, kind: ChoiceKind) -> Span {
        let text = self.study.sources().slice(line);
        let word_end = |from: usize| {
            let start = text.len() - text[from..].trim_start().len();
            text[start..].find(|c: char| c.is_whitespace() || c == ':').map_or(text.len(), |length| start + length)
        };
        let mut end = word_end(0);
        if kind != ChoiceKind::Either {
            end = word_end(end);
        }
        if kind == ChoiceKind::Extensions && text[end..word_end(end)].trim().eq_ignore_ascii_case("after") {
            end = word_end(end);
        }
        Span { start: line.start + end as u32, end: line.start + end as u32, ..line }
    }

    fn add_pools(&mut self, model: &Model, bound_profile: &BoundProfile) {
        let written = self.study.document.declarations().filter_map(|declaration| match declaration {
            Declaration::Pool(pool) => Some(pool),
            _ => None,
        });
        for (pool, written) in model.pools.iter().zip(written) {
            let place = format!("pool {}", pool.name);
            let size = pool.partitions.len() as i128;
            let unweighted = size > 1 && pool.partitions.iter().all(|partition| partition.weight.is_none());
            for (partition, written) in pool.partitions.iter().zip(&written.partitions) {
                let label = (place.as_str(), written.name.text.as_str());
                if let Some(weight) = &partition.weight {
                    self.add_weight(model, bound_profile, weight, label);
                } else if unweighted {
                    let gap = Span { start: written.name.span.end, ..written.name.span };
                    self.add(partition.span, gap, Owner::Missing(pool.span), Number::new(1, size), label);
                }
            }
        }
    }

    /// Finds the numbers of an expression whose value is a weight, or a term of one.
    fn add_weight(&mut self, model: &Model, bound_profile: &BoundProfile, expr: &Expr, label: (&str, &str)) {
        let whole_number = |part: &Expr| part.as_constant().is_some_and(|value| value.is_integer());
        match &expr.kind {
            _ if is_number(expr) => {
                if let Ok(value) = bound_profile.constant(model, expr) {
                    self.add(expr.span, expr.span, Owner::Weight, value, label);
                }
            }
            ExprKind::If(parts) => {
                for arm in &parts[1..] {
                    self.add_weight(model, bound_profile, arm, label);
                }
            }
            // In `2 * typo` the 2 is the author's claim, and the param is what is to be measured.
            _ if expr.params().any(|param| !self.structural.contains(&param))
                || matches!(expr.kind, ExprKind::Param(_)) =>
            {
                self.add_params(model, bound_profile, expr, &mut FxHashSet::default());
            }
            ExprKind::Binary(Operator::Multiply, both) => {
                let factor = both.iter().find(|part| is_number(part)).unwrap_or(&both[0]);
                self.add_weight(model, bound_profile, factor, label);
            }
            ExprKind::Binary(Operator::Divide, both) => self.add_weight(model, bound_profile, &both[0], label),
            // In `1 + tries` and `100% - 5% * tries` the whole number is no rate.
            ExprKind::Binary(Operator::Add | Operator::Subtract, both) => {
                for part in both.iter().filter(|part| !whole_number(part)) {
                    self.add_weight(model, bound_profile, part, label);
                }
            }
            _ => {}
        }
    }

    fn add_params(&mut self, model: &Model, bound_profile: &BoundProfile, expr: &Expr, done: &mut FxHashSet<ParamId>) {
        for param in expr.params() {
            if !done.insert(param) {
                continue;
            }
            let definition = &bound_profile.definitions[param];
            let name = &model.params[param].name;
            let sets = |settings: &[Setting]| settings.iter().any(|setting| setting.param == param);
            if sets(&model.settings) {
                self.add_fixed(name, "--set gives its value");
            } else if self.structural.contains(&param) {
                self.add_fixed(name, "it is also used where it is no weight");
            } else if is_number(definition) {
                let profile = bound_profile.profile.filter(|&profile| sets(&model.profiles[profile].settings));
                let place = profile.map_or("params".into(), |id| format!("profile {}", model.profiles[id].name));
                let span = definition.span;
                self.add(span, span, Owner::Param(param, profile), bound_profile.params[param], (&place, name));
            } else if definition.params().next().is_some() {
                self.add_params(model, bound_profile, definition, done);
            } else {
                self.add_fixed(name, "its value is no plain number");
            }
        }
    }

    /// Notes why a param cannot be learned.
    fn add_fixed(&mut self, name: &str, reason: &'static str) {
        if !self.fixed.iter().any(|(known, _)| known == name) {
            self.fixed.push((name.into(), reason));
        }
    }
}

/// Whether it is made of numbers alone, as `8%` and `1/3` are.
fn is_number(expr: &Expr) -> bool {
    expr.parts().all(|part| matches!(part.kind, ExprKind::Constant(_) | ExprKind::Binary(..) | ExprKind::Negate(_)))
}

/// The params that this part of a weight uses otherwise than smoothly.
fn deciding_params(part: &Expr) -> Vec<ParamId> {
    use Operator::*;
    match &part.kind {
        ExprKind::Param(_)
        | ExprKind::Negate(_)
        | ExprKind::Binary(Add | Subtract | Multiply | Divide | Min | Max, _) => vec![],
        ExprKind::If(parts) => parts[0].params().collect(),
        _ => part.params().collect(),
    }
}

/// The weights of a model, and all its other expressions but the params' own.
fn expressions(model: &Model) -> (Vec<&Expr>, Vec<&Expr>) {
    let mut weights = Vec::new();
    let mut others = Vec::from_iter(&model.invariants);
    for branch in model.branches_as_written().into_iter().flatten() {
        weights.extend(&branch.weight);
        others.extend(&branch.guard);
    }
    for variable in &model.variables {
        others.extend(&variable.initial);
        if let Domain::Range(low, high) = &variable.domain {
            others.extend([low, high]);
        }
    }
    for partition in model.pools.iter().flat_map(|pool| &pool.partitions) {
        weights.extend(&partition.weight);
        if let Values::Drawn(_, arguments) = &partition.values {
            others.extend(arguments);
        }
    }
    others.extend(model.collections().map(|(_, collection)| &collection.capacity));
    for flow in &model.flows {
        others.extend(flow.preconditions.iter().chain(&flow.postconditions));
        others.extend(flow.statements().flat_map(Statement::expressions));
    }
    (weights, others)
}
