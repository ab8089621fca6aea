//! The numbers of a model that a log can change.
//!
//! They are the weights that are plain numbers, the params that only weigh branches, the rates inside expressions, the
//! population's shares, and the weights of a choice that has none. A weight of 0 switches a branch off, so it stays.
//! The periods of interrupts, and the numbers in what steps take, are found by the same rules.

use num_traits::Signed;
use rustc_hash::{FxHashMap, FxHashSet};

use super::times::{self, TimeUnit};
use crate::base::diagnostic::Span;
use crate::base::ids::TiVec;
use crate::base::number::{self, Number, TIME_UNITS, to_f64};
use crate::machine::{BoundProfile, Machine};
use crate::model::{
    BranchId, BranchInfo, Choice, ChoiceKind, Domain, Expr, ExprKind, FlowId, Model, Operator, ParamId, Setting,
    Statement, StepId, Values, VariableId,
};
use crate::study::Study;
use crate::syntax::Declaration;

/// What a number belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Weight,
    /// A weight that is not written yet. Those of one choice, known by its span, are written together or not at all.
    /// A `takes` that is not written yet has the span of its step.
    Missing(Span),
    /// With the profile that sets it, if one does.
    Param(ParamId, Option<usize>),
    Share,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Weight,
    /// The time in `every`. Its unknown is one over that, so that it rises with its count as a weight does.
    Period,
    /// A number in what a step takes.
    Duration,
}

#[derive(Clone, Debug)]
pub struct Unknown {
    /// Its text. For a missing weight, the empty place where that goes.
    pub span: Span,
    pub owner: Owner,
    pub value: Number,
    pub quantity: Quantity,
    pub percent: bool,
    /// The unit of time that it is written with.
    unit: Option<TimeUnit>,
    /// What is written before it, if it is missing.
    pub lead: String,
    /// What tables call its choice, pool or profile, and itself.
    pub place: String,
    pub name: String,
}

impl Unknown {
    /// Whether it is the `takes` of a step that has none. Its value is then only where the search starts.
    pub fn is_new_time(&self) -> bool {
        self.quantity == Quantity::Duration && matches!(self.owner, Owner::Missing(_))
    }

    /// What the search has for this value, and the other way round.
    pub(super) fn inner(&self, value: &Number) -> f64 {
        self.turned(to_f64(value))
    }

    pub(super) fn turned(&self, value: f64) -> f64 {
        if self.quantity == Quantity::Period { 1.0 / value } else { value }
    }

    /// A time to three digits, or to four if its interval has this `width` and needs them.
    pub(super) fn rounded(&self, value: f64, width: f64) -> Number {
        let unit = self.unit.map_or(Number::ONE, |written| times::unit_for(value, Some(written)).1);
        let finest = (value / 100.0).min(width / 10.0).max(value / 1e3);
        times::rounded(value / to_f64(&unit), finest / to_f64(&unit)) * unit
    }

    /// The name and the seconds of the unit that a value of it is written in, if it is a time.
    pub fn unit_of(&self, value: &Number) -> Option<(&'static str, Number)> {
        self.unit.map(|unit| if *value == self.value { unit } else { times::unit_for(to_f64(value), Some(unit)) })
    }

    /// A value of it, as the model would write that.
    pub fn show(&self, value: &Number) -> String {
        match self.unit_of(value) {
            Some(unit) => times::show(value, unit),
            None if self.percent => number::show_percent(value),
            None => number::show(value),
        }
    }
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
    /// What is being looked for.
    quantity: Quantity,
    /// The steps whose `takes` has no number to fit.
    pub unfitted: Vec<StepId>,
    /// The times of the steps that an interrupt at a rate runs.
    pub interrupting: FxHashSet<usize>,
}

impl<'s> Unknowns<'s> {
    pub(super) fn find(study: &'s Study, machine: &Machine) -> Self {
        let model = &*machine.model;
        let Expressions { weights, takes, costs, others } = expressions(model);
        let all = weights.iter().chain(&takes).chain(&costs).chain(&others);
        let mut read: FxHashSet<VariableId> = all.flat_map(|expr| expr.reads(model)).map(|read| read.0).collect();
        for (local, twin) in model.doubles.iter().flat_map(|double| &double.twins) {
            if read.contains(local) {
                read.insert(*twin);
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
            read,
            structural: structural(machine, &weights, &[&others[..], &takes, &costs].concat()),
            quantity: Quantity::Weight,
            unfitted: Vec::new(),
            interrupting: FxHashSet::default(),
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
        found.structural = structural(machine, &takes, &[others, weights].concat());
        found.quantity = Quantity::Duration;
        found.add_durations(machine);
        found
    }

    fn add_durations(&mut self, machine: &Machine) {
        let model = &*machine.model;
        let at_rates = flows_at_rates(model);
        for step in model.statements().filter_map(Statement::step) {
            let Some(takes) = &step.takes else { continue };
            let kind = &model.steps[step.kind];
            let before = self.all.len();
            for bound_profile in &machine.bound_profiles {
                self.add_weight(model, bound_profile, takes, (&model.flows[kind.flow].name, &kind.text));
            }
            if self.all.len() == before && takes.params().next().is_none() && !is_number(takes) {
                self.unfitted.push(step.kind);
            }
            if at_rates.contains(&kind.flow) {
                self.interrupting.extend(before..self.all.len());
            }
        }
    }

    /// Adds a time for each step that has none and is not `hidden`. It goes on a line of its own, below the step's.
    pub(super) fn add_missing_times(&mut self, model: &Model, hidden: &TiVec<StepId, bool>) {
        let (document, sources) = (&self.study.document, self.study.sources());
        for statement in model.statements() {
            let Some(step) = statement.step().filter(|step| step.takes.is_none() && !hidden[step.kind]) else {
                continue;
            };
            let Span { file, start, .. } = statement.span;
            let lines = &document.files[file as usize].lines;
            let line = &lines[lines.partition_point(|line| line.span.end <= start)];
            let (text, code) = (sources.slice(line.span), sources.slice(line.code));
            let end = line.span.start + text.trim_end_matches(['\r', '\n']).len() as u32;
            let numbered = code.split_once(char::is_whitespace).filter(|_| code.starts_with(char::is_numeric));
            let number = " ".repeat(numbered.map_or(0, |(_, rest)| code.len() - rest.trim_start().len()));
            let newline = if sources.text(file).contains("\r\n") { "\r\n" } else { "\n" };
            let kind = &model.steps[step.kind];
            self.by_span.insert(statement.span, self.all.len());
            self.all.push(Unknown {
                span: Span { file, start: end, end },
                owner: Owner::Missing(statement.span),
                // So little leaves a gap to the times that are written, where the log cannot share it out.
                value: Number::new(1, 1_000_000),
                quantity: Quantity::Duration,
                percent: false,
                unit: Some(TIME_UNITS[0]),
                lead: format!("{newline}{}{number}takes ", &text[..line.indent() as usize]),
                place: model.flows[kind.flow].name.clone(),
                name: kind.text.clone(),
            });
        }
    }

    pub(super) fn values(&self) -> Vec<f64> {
        self.all.iter().map(|unknown| unknown.inner(&unknown.value)).collect()
    }

    pub(super) fn at(&self, span: Span) -> Option<usize> {
        self.by_span.get(&span).copied()
    }

    fn add(&mut self, key: Span, span: Span, owner: Owner, value: Number, (place, name): (&str, &str)) {
        if value.is_positive() && !self.by_span.contains_key(&key) {
            let text = self.study.sources().slice(span).trim_end_matches(')');
            let percent = span.range().is_empty() || text.ends_with('%');
            let unit = TIME_UNITS.into_iter().find(|(unit, _)| text.ends_with(unit));
            self.by_span.insert(key, self.all.len());
            self.all.push(Unknown {
                span,
                owner,
                value,
                quantity: self.quantity,
                percent,
                unit,
                lead: if span.range().is_empty() { " " } else { "" }.into(),
                place: place.into(),
                name: name.into(),
            });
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
        self.add_interrupts(model, bound_profile);
        let is_own = |kind| !matches!(kind, ChoiceKind::Interrupts | ChoiceKind::Rates | ChoiceKind::Lanes);
        for choice in model.choices.iter().filter(|choice| choice.branches.len() > 1 && is_own(choice.kind)) {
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

    fn add_interrupts(&mut self, model: &Model, bound_profile: &BoundProfile) {
        for interrupt in &model.interrupts {
            let Some(mut weight) = interrupt.branch.weight.as_ref() else { continue };
            if let (true, ExprKind::Binary(Operator::Divide, rate)) = (interrupt.is_rate, &weight.kind) {
                weight = &rate[1];
                // In `every 8h / load`, the param rises with the count.
                self.quantity = if weight.parts().any(divides_by_param) { Quantity::Weight } else { Quantity::Period };
            }
            self.add_weight(model, bound_profile, weight, ("interrupts", &model.flows[interrupt.flow].name));
            self.quantity = Quantity::Weight;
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
        let is_weight = self.quantity == Quantity::Weight;
        let whole_number = |part: &Expr| is_weight && part.as_constant().is_some_and(|value| value.is_integer());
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
                let is_time = self.quantity == Quantity::Duration;
                self.add_fixed(
                    name,
                    if is_time { "it is also used outside `takes`" } else { "it is also used where it is no weight" },
                );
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

fn divides_by_param(part: &Expr) -> bool {
    matches!(&part.kind, ExprKind::Binary(Operator::Divide, both) if both[1].params().next().is_some())
}

/// The interrupts at a rate, and the use cases that they include.
fn flows_at_rates(model: &Model) -> FxHashSet<FlowId> {
    let mut open: Vec<FlowId> = model.interrupts.iter().filter(|it| it.is_rate).map(|it| it.flow).collect();
    let mut flows = FxHashSet::default();
    while let Some(flow) = open.pop() {
        if flows.insert(flow) {
            open.extend(model.flows[flow].statements().filter_map(Statement::included));
        }
    }
    flows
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

/// The params of the `others`, and those that the `smooth` expressions use otherwise than smoothly.
fn structural(machine: &Machine, smooth: &[&Expr], others: &[&Expr]) -> FxHashSet<ParamId> {
    let mut open: Vec<ParamId> = others.iter().flat_map(|expr| expr.params()).collect();
    let definitions = || machine.bound_profiles.iter().flat_map(|bound_profile| &bound_profile.definitions);
    open.extend(smooth.iter().copied().chain(definitions()).flat_map(Expr::parts).flat_map(deciding_params));
    let mut structural = FxHashSet::default();
    while let Some(param) = open.pop() {
        if structural.insert(param) {
            open.extend(
                machine.bound_profiles.iter().flat_map(|bound_profile| bound_profile.definitions[param].params()),
            );
        }
    }
    structural
}

/// All those of a model but the params' own.
struct Expressions<'m> {
    weights: Vec<&'m Expr>,
    takes: Vec<&'m Expr>,
    costs: Vec<&'m Expr>,
    others: Vec<&'m Expr>,
}

fn expressions(model: &Model) -> Expressions<'_> {
    let (mut weights, mut takes, mut costs) = (Vec::new(), Vec::new(), Vec::new());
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
        for statement in flow.statements() {
            let Some(step) = statement.step() else {
                others.extend(statement.expressions());
                continue;
            };
            others.extend(step.placeholders.iter().flat_map(|placeholder| placeholder.source.expressions()));
            takes.extend(&step.takes);
            costs.extend(&step.costs);
        }
    }
    Expressions { weights, takes, costs, others }
}
