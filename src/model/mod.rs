//! The checked model: every name resolved and every expression typed, with its variation points intact.
//!
//! Parts refer to one another by their index in the [`Model`]'s tables. Params have no values yet.

mod arithmetic;
mod canonical;
mod check;
mod collection;
mod expr;
mod family;
mod flow;
mod ids;
mod pattern;
mod strands;
mod tally;
mod visit;
mod workload;

pub use check::{Checked, check, param_groups};
pub use collection::Collection;
pub use expr::*;
pub use family::*;
pub use flow::*;
pub use ids::*;
pub use pattern::Pattern;
pub use strands::{Double, Interrupt, Strand};
pub use tally::{Tally, multisets};
pub use visit::{begins_with, opening_conditions, statements};
pub use workload::*;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::base::diagnostic::Span;
use crate::base::ids::{TiVec, ti_vec};
use crate::base::number::Number;

pub use crate::syntax::{GIVEN, Leave, Literal, Operator, SYSTEM, Severity};

/// The actor `System`.
pub const SYSTEM_ACTOR: ActorId = ActorId::new(0);
/// The actor `Given`.
pub const GIVEN_ACTOR: ActorId = ActorId::new(1);
/// The link to no object.
pub const NONE: Symbol = Symbol::new(0);
/// What tables call the flow that is no use case.
pub const SESSION: &str = "session";

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub name: String,
    pub actors: TiVec<ActorId, Actor>,
    pub requirements: TiVec<RequirementId, Requirement>,
    pub params: TiVec<ParamId, Param>,
    /// From outside the model. They beat its params and profiles.
    pub settings: Vec<Setting>,
    pub profiles: Vec<Profile>,
    pub symbols: TiVec<Symbol, String>,
    pub variables: TiVec<VariableId, Variable>,
    pub invariants: Vec<Expr>,
    pub pools: TiVec<PoolId, Pool>,
    pub classes: TiVec<ClassId, Class>,
    pub attributes: TiVec<AttributeId, Attribute>,
    pub flows: TiVec<FlowId, Flow>,
    /// The flow that one use runs.
    pub entry: FlowId,
    pub steps: TiVec<StepId, StepKind>,
    pub states: TiVec<NamedStateId, NamedState>,
    pub choices: TiVec<ChoiceId, Choice>,
    pub branches: TiVec<BranchId, BranchInfo>,
    pub defaults: Vec<DefaultRule>,
    pub family: Family,
    pub workloads: Vec<Workload>,
    /// In the order of the file.
    pub interrupts: Vec<Interrupt>,
    /// For each lane, the variable that holds where it waits.
    pub lanes: Vec<VariableId>,
    /// In the order of their strands and flows.
    pub doubles: Vec<Double>,
}

#[derive(Clone, Debug)]
pub struct Actor {
    pub name: String,
    pub class: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub id: String,
    pub source: Option<String>,
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Param {
    pub name: String,
    pub value: Expr,
    pub shape: Shape,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub param: ParamId,
    pub value: Expr,
    /// The value as it is written.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// Its part of the population, if it has one.
    pub share: Option<Number>,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Debug)]
pub struct Variable {
    /// An object's attribute is `object.attribute`.
    pub name: String,
    pub domain: Domain,
    pub initial: Option<Expr>,
    /// The flow whose local it is.
    pub flow: Option<FlowId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Domain {
    Bool,
    Range(Expr, Expr),
    /// A whole number that is drawn but not declared.
    Whole,
    Alternatives(Vec<Symbol>),
    Pool(PoolId),
    Class(ClassId),
    /// Where an extension was taken, for its `resume`, or where a strand goes on: one of so many places at most.
    Site(usize),
    /// This and `Number` are carried: a test holds their values, and no state does.
    Text,
    Number,
}

#[derive(Clone, Debug)]
pub struct Pool {
    pub name: String,
    pub partitions: Vec<Partition>,
    /// Whether its weights are all written as percentages.
    pub percentages: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Partition {
    pub symbol: Symbol,
    pub weight: Option<Expr>,
    pub values: Values,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Values {
    Listed(Vec<Literal>),
    Drawn(Distribution, Vec<Expr>),
    /// Text with this prefix that no other draw has.
    Unique(String),
    Pattern(Arc<Pattern>),
    Column {
        file: String,
        heading: String,
        values: Arc<[Literal]>,
    },
}

impl Values {
    /// Whether any of them is a number, and whether any is something else.
    pub fn kinds(&self) -> (bool, bool) {
        let listed = match self {
            Values::Listed(values) => &values[..],
            // A column is all numbers or all text.
            Values::Column { values, .. } => &values[..values.len().min(1)],
            Values::Drawn(..) => return (true, false),
            Values::Unique(_) | Values::Pattern(_) => return (false, true),
        };
        let is_number = |value: &Literal| matches!(value, Literal::Number(_));
        (listed.iter().any(is_number), !listed.iter().all(is_number))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distribution {
    Uniform,
    Normal,
    Lognormal,
    Exponential,
}

impl Distribution {
    pub const ALL: [Self; 4] = [Self::Uniform, Self::Normal, Self::Lognormal, Self::Exponential];

    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Normal => "normal",
            Self::Lognormal => "lognormal",
            Self::Exponential => "exponential",
        }
    }

    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Uniform => &["low", "high"],
            Self::Normal => &["mean", "sd"],
            Self::Lognormal => &["mu", "sigma"],
            Self::Exponential => &["mean"],
        }
    }

    /// What is wrong with these arguments, if anything.
    pub fn objection(self, arguments: &[Number]) -> Option<&'static str> {
        match (self, arguments) {
            (Self::Uniform, [low, high]) if low > high => Some("its lower bound is above its upper bound"),
            (Self::Normal | Self::Lognormal, [_, spread]) if *spread < 0.into() => Some("its spread is negative"),
            (Self::Exponential, [mean]) if *mean <= 0.into() => Some("its mean is not above zero"),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Class {
    pub name: String,
    pub objects: Vec<Symbol>,
    /// There is none if its objects are fixed.
    pub collection: Option<Collection>,
}

impl Class {
    /// The place among its objects of the one that a link holds, unless that is `none`.
    #[inline]
    pub fn place_of(&self, link: i64) -> Option<usize> {
        // Their symbols follow one another, unless a name was declared before.
        let guess = link.wrapping_sub(self.objects.first()?.value()) as usize;
        let is_it = |object: &Symbol| object.value() == link;
        if self.objects.get(guess).is_some_and(is_it) { Some(guess) } else { self.objects.iter().position(is_it) }
    }
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub class: ClassId,
    /// One for each object of the class, in its order.
    pub variables: Vec<VariableId>,
}

/// What a test does when the system says `text` unasked: ignores it, or ends inconclusive.
#[derive(Clone, Debug)]
pub struct DefaultRule {
    pub ignore: bool,
    pub text: String,
}

/// What a value stands for. All values are kept as numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Number,
    Bool,
    Symbol,
    Partition(PoolId),
    /// Text, a number or a list that only a test holds. The chain knows at most that there is one.
    Carried,
}

impl Domain {
    pub fn shape(&self) -> Shape {
        match self {
            Self::Bool => Shape::Bool,
            Self::Range(..) | Self::Whole | Self::Site(_) => Shape::Number,
            Self::Alternatives(_) | Self::Class(_) => Shape::Symbol,
            Self::Pool(pool) => Shape::Partition(*pool),
            Self::Text | Self::Number => Shape::Carried,
        }
    }

    pub fn is_carried(&self) -> bool {
        matches!(self, Self::Text | Self::Number)
    }
}

impl Model {
    /// The symbols that a variable of this domain can hold.
    pub fn members(&self, domain: &Domain) -> Vec<Symbol> {
        match domain {
            Domain::Alternatives(symbols) => symbols.clone(),
            Domain::Pool(pool) => self.pools[*pool].partitions.iter().map(|partition| partition.symbol).collect(),
            Domain::Class(class) => [&self.classes[*class].objects[..], &[NONE]].concat(),
            Domain::Bool | Domain::Range(..) | Domain::Whole | Domain::Site(_) | Domain::Text | Domain::Number => {
                vec![]
            }
        }
    }

    /// A value as the model would write it.
    pub fn show(&self, shape: Shape, value: Number) -> String {
        match shape {
            Shape::Number => crate::base::number::show(&value),
            Shape::Bool => (*value.numer() != 0).to_string(),
            Shape::Symbol | Shape::Partition(_) => self.symbols[Symbol::of(*value.numer())].clone(),
            Shape::Carried => "a value".into(),
        }
    }

    pub fn is_input(&self, variable: VariableId) -> bool {
        self.variables[variable]
            .flow
            .is_some_and(|flow| self.flows[flow].inputs.iter().any(|it| it.variable == variable))
    }

    /// Whether this variable or attribute is carried.
    pub fn is_carried_place(&self, place: &Expr) -> bool {
        place.variables(self).first().is_some_and(|&variable| self.variables[variable].domain.is_carried())
    }

    /// Whether this is a pool variable whose concrete value can be text or null.
    pub fn may_hold_text(&self, variable: VariableId) -> bool {
        let Domain::Pool(pool) = self.variables[variable].domain else { return false };
        self.pools[pool].partitions.iter().any(|partition| partition.values.kinds().1)
    }

    /// Whether it has anything that a suite of format version 1 cannot say.
    pub fn needs_newer_suite(&self) -> bool {
        self.collections().next().is_some()
            || self.flows.iter().any(|flow| !flow.inputs.is_empty())
            || self.variables.iter().any(|variable| variable.domain.is_carried())
            || self.statements().filter_map(Statement::step).any(Step::needs_newer_suite)
            || self.has_time()
            || self.has_severity()
            || !(self.interrupts.is_empty() && self.lanes.is_empty())
    }

    /// Whether any step says what it takes or costs.
    pub fn has_time(&self) -> bool {
        self.statements().filter_map(Statement::step).any(|step| step.times().next().is_some())
    }

    pub fn has_severity(&self) -> bool {
        self.statements().filter_map(Statement::step).any(|step| step.attributes.severity.is_some())
    }

    /// For each step, the worst severity of its lines.
    pub fn severities(&self) -> TiVec<StepId, Option<Severity>> {
        let mut worst: TiVec<StepId, Option<Severity>> = ti_vec![None; self.steps.len()];
        for step in self.statements().filter_map(Statement::step) {
            worst[step.kind] = worst[step.kind].max(step.attributes.severity);
        }
        worst
    }

    /// The steps whose lines differ in this.
    pub fn steps_varying_in<T: PartialEq>(&self, of_line: impl Fn(&Step) -> T) -> BTreeSet<StepId> {
        let mut first = HashMap::new();
        let differs = |step: &&Step| *first.entry(step.kind).or_insert_with(|| of_line(step)) != of_line(step);
        self.statements().filter_map(Statement::step).filter(differs).map(|step| step.kind).collect()
    }

    /// Whether an actor takes this step, and neither `System` nor `Given`.
    pub fn is_stimulus(&self, step: StepId) -> bool {
        ![SYSTEM_ACTOR, GIVEN_ACTOR].contains(&self.steps[step].actor)
    }

    /// `Actor: text`.
    pub fn step_name(&self, step: StepId) -> String {
        let step = &self.steps[step];
        format!("{}: {}", self.actors[step.actor].name, step.text)
    }

    /// For each branch, its weight, guard and body. Carrying on past extensions or interrupts has none, nor has a lane.
    pub fn branches_as_written(&self) -> TiVec<BranchId, Option<&Branch>> {
        let mut written = ti_vec![None; self.branches.len()];
        for flow in &self.flows {
            for statement in flow.statements() {
                if let StatementKind::Choose { choice, branches } = &statement.kind {
                    for (id, branch) in self.choices[*choice].branches.clone().zip(branches) {
                        written[id] = Some(branch);
                    }
                }
                for Site { choice, extensions } in statement.sites() {
                    for (id, &index) in self.choices[*choice].branches.clone().zip(extensions) {
                        written[id] = Some(&flow.extensions[index].branch);
                    }
                }
            }
        }
        for interrupt in &self.interrupts {
            written[interrupt.id] = Some(&interrupt.branch);
        }
        written
    }

    pub fn checks_nothing(&self) -> bool {
        self.steps.iter().all(|step| step.actor != SYSTEM_ACTOR)
    }

    /// Whether a System step draws from a pool, so that the system picks the concrete value.
    pub fn system_draws_from_pool(&self) -> bool {
        let draws =
            |step: &Step| step.placeholders.iter().any(|placeholder| matches!(placeholder.source, Source::Pool { .. }));
        self.statements()
            .filter_map(Statement::step)
            .any(|step| self.steps[step.kind].actor == SYSTEM_ACTOR && draws(step))
    }

    /// Whether a System step is judged by anything that its scenario does not tell.
    pub fn system_shows_carried(&self) -> bool {
        let is_unseen = |placeholder: &Placeholder| {
            placeholder.source.is_carried_or_loose() && !matches!(placeholder.source, Source::Into(_))
        };
        let mut steps = self.statements().filter_map(Statement::step);
        let waits = |step: &Step| step.attributes.not_before.or(step.attributes.eventually).is_some();
        steps.any(|step| {
            self.steps[step.kind].actor == SYSTEM_ACTOR && (waits(step) || step.placeholders.iter().any(is_unseen))
        })
    }

    /// A branch, with where it stands.
    pub fn branch_name(&self, branch: BranchId) -> String {
        let choice = &self.choices[self.branches[branch].choice];
        format!("{}, {}: {}", self.flows[choice.flow].name, choice.name, self.branches[branch].name)
    }
}
