//! The part of the machine that a log can reach, built as it is asked for.
//!
//! A state is a choice, a step or the end, with its live data. An arc is silent if the log cannot show it.
//! As in the chain of the figures, states that differ only in the order of a collection's objects are one.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::formula::{Alternative, Alternatives, Choices, Factor, Formula, Scope, Situation, Spent};
use super::matching::Matching;
use super::unknowns::{Unknown, Unknowns};
use super::values::ShownValue;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::base::ids::TiVec;
use crate::base::number::Number;
use crate::machine::{Chances, Choose, Data, Machine, Mark, NodeId, Offer, Op, StepOp, Value};
use crate::model::{Branch, BranchId, Expr, Model, Operator, Placeholder, PoolId, Source, StepId};
use crate::sample::number_json;
use crate::suite::{self, Accepts, Argument};

/// The values of one step that are tried where the log does not tell them.
const MAX_VALUES: u128 = 100_000;

pub(super) type State = u32;
pub(super) const START: State = 0;

/// A target, and the number of a [`Factor`].
pub(super) type Arc = (State, u32);

/// A state's node and live data. At a stimulus that has just won its race against rates, that outcome follows.
type Packed = SmallVec<[u64; 2]>;

/// What the latest event still says about the steps after it. It is blank unless the log is read by bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Trail {
    /// An index into [`Matching::interpretations`].
    event: Option<u32>,
    /// The stimulus that it was, until the next step has been held against its status.
    unanswered: Option<StepId>,
}

/// What a log shows next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Observation {
    /// The number of a bound profile.
    Profile(u32),
    /// An index into [`Matching::interpretations`].
    Event(u32),
    End,
}

/// A value that a placeholder may take.
struct Draw {
    value: Value,
    /// The part of its chance that depends on no unknown.
    chance: f64,
    /// The outcome whose chance is the other part.
    outcome: Option<u32>,
}

/// The data after some placeholders of a step have been drawn, with the two parts of its chance.
#[derive(Clone)]
struct Drawn {
    data: Data,
    chance: f64,
    outcomes: SmallVec<[u32; 2]>,
}

pub(super) struct Graph<'m> {
    pub machine: &'m Machine,
    pub matching: &'m Matching,
    unknowns: &'m Unknowns<'m>,
    written: TiVec<BranchId, Option<&'m Branch>>,
    /// Each with its silent arcs, once they are known.
    states: IndexMap<(Packed, Trail), Option<Rc<[Arc]>>, FxBuildHasher>,
    /// Each with the number of its first outcome.
    situations: IndexMap<Alternatives, usize, FxBuildHasher>,
    outcomes: usize,
    factors: IndexSet<Factor, FxBuildHasher>,
    /// What steps take, by their lines. There is nothing for a model that has no time and gets none.
    takes: Option<FxHashMap<Span, &'m Expr>>,
    durations: IndexSet<Formula, FxBuildHasher>,
    exposures: IndexSet<Box<[u32]>, FxBuildHasher>,
    max_states: usize,
}

impl<'m> Graph<'m> {
    pub(super) fn new(
        machine: &'m Machine,
        matching: &'m Matching,
        unknowns: &'m Unknowns<'m>,
        max_states: usize,
    ) -> Result<Self, Diagnostic> {
        let takes = machine.model.statements().filter_map(|it| Some((it.span, it.step()?.takes.as_ref()?)));
        let mut graph = Graph {
            takes: (machine.model.has_time() || unknowns.all.iter().any(Unknown::is_new_time)).then(|| takes.collect()),
            durations: IndexSet::default(),
            exposures: IndexSet::default(),
            machine,
            matching,
            unknowns,
            written: machine.model.branches_as_written(),
            states: IndexMap::default(),
            situations: IndexMap::default(),
            outcomes: 0,
            factors: IndexSet::default(),
            max_states,
        };
        graph.settle(machine.start(), machine.blank(), None, Trail::default())?;
        Ok(graph)
    }

    pub(super) fn into_choices(self) -> Choices {
        let situation = |(alternatives, first): (Alternatives, usize)| Situation {
            outcomes: first..first + alternatives.len(),
            alternatives,
        };
        Choices {
            situations: self.situations.into_iter().map(situation).collect(),
            factors: self.factors.into_iter().collect(),
            outcomes: self.outcomes,
            durations: self.durations.into_iter().collect(),
            exposures: self.exposures.into_iter().collect(),
            unknowns: self.unknowns.all.len(),
        }
    }

    fn node(&self, state: State) -> NodeId {
        self.states
            .get_index(state as usize)
            .map_or(NodeId::default(), |((key, _), _)| self.machine.chain_packing().node_of(key))
    }

    fn data(&self, state: State) -> Data {
        let mut data = self.machine.blank();
        if let Some(((key, _), _)) = self.states.get_index(state as usize) {
            self.machine.chain_packing().unpack(key, &mut data);
        }
        data
    }

    fn trail(&self, state: State) -> Trail {
        self.states.get_index(state as usize).map(|((_, trail), _)| *trail).unwrap_or_default()
    }

    /// Whether the status of the latest event allows the step or the end at this state.
    fn is_allowed(&self, state: State) -> bool {
        let Trail { event: Some(event), unanswered: Some(stimulus) } = self.trail(state) else { return true };
        let next = match &self.machine.node(self.node(state)).op {
            Op::Step(step) => Some(step.kind),
            Op::End => None,
            _ => return true,
        };
        self.matching.interpretations[event as usize].answers_to(stimulus).is_none_or(|answers| answers.allow(next))
    }

    /// Whether the choices from a state lead to anything that is allowed.
    fn can_go_on(&mut self, state: State) -> Result<bool, Diagnostic> {
        let (mut open, mut seen) = (vec![state], FxHashSet::default());
        while let Some(state) = open.pop() {
            if matches!(self.machine.node(self.node(state)).op, Op::Choose(_)) {
                open.extend(self.silent(state)?.iter().map(|(target, _)| *target).filter(|&it| seen.insert(it)));
            } else if self.is_allowed(state) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The latest event, if it may stand for more steps than one.
    fn repeated(&self, state: State) -> Option<u32> {
        self.trail(state).event.filter(|&event| self.matching.interpretations[event as usize].repeats)
    }

    pub(super) fn span(&self, state: State) -> Span {
        self.machine.node(self.node(state)).span
    }

    /// What the log could show here: a step, or with none, the end.
    pub(super) fn offers(&self, state: State) -> Option<Option<StepId>> {
        match &self.machine.node(self.node(state)).op {
            _ if !self.is_allowed(state) => None,
            Op::Step(step) if !self.matching.hidden[step.kind] => Some(Some(step.kind)),
            Op::End => Some(None),
            _ => None,
        }
    }

    fn settle(&mut self, node: NodeId, mut data: Data, won: Option<u32>, trail: Trail) -> Result<State, Diagnostic> {
        let node = self.machine.settle(node, &mut data, &mut Vec::new())?;
        let mut key = Vec::new();
        self.machine.chain_packing().pack(node, &data, &mut key);
        key.extend(won.map(u64::from));
        let entry = self.states.entry((SmallVec::from_slice(&key), trail));
        let state = entry.index();
        entry.or_default();
        if state >= self.max_states.min(State::MAX as usize) {
            let message =
                format!("the sessions can reach over {} states (--max-states)", count(self.max_states as u64));
            return Err(Diagnostic::error(self.machine.node(node).span, message)
                .help("a log that shows more steps and values leaves fewer states possible"));
        }
        Ok(state as State)
    }

    fn factor(&mut self, constant: f64, outcomes: &[u32], spent: Option<Spent>) -> u32 {
        self.factors.insert_full(Factor { constant: constant.to_bits(), outcomes: outcomes.into(), spent }).0 as u32
    }

    fn formula(&self, expr: &Expr, node: NodeId, data: &Data) -> Formula {
        let data = self.machine.as_written(node, data);
        Scope { machine: self.machine, node, data: &data, unknowns: self.unknowns }.formula(expr)
    }

    /// The number of the first outcome. A single alternative is no choice.
    fn situation(&mut self, alternatives: Alternatives) -> Option<u32> {
        let size = alternatives.len();
        if size <= 1 {
            return None;
        }
        let first = *self.situations.entry(alternatives).or_insert(self.outcomes);
        self.outcomes = self.outcomes.max(first + size);
        Some(first as u32)
    }

    /// `owner` is the span of the branch, partition or step, by which a missing number is known.
    fn weight(&self, weight: Option<&Expr>, owner: Option<Span>, node: NodeId, data: &Data) -> Option<Formula> {
        weight.map(|expr| self.formula(expr, node, data)).or_else(|| self.unknowns.at(owner?).map(Formula::Unknown))
    }

    /// The time of the step at a node, once its placeholders have their values.
    fn spent(&mut self, node: NodeId, step: &StepOp, data: &Data, none: Option<u32>) -> Option<Spent> {
        let line = self.machine.node(node).span;
        let takes = self.takes.as_ref()?.get(&line).copied();
        let Some(formula) = self.weight(takes, Some(line), node, data) else {
            return (!self.matching.hidden[step.kind]).then_some(Spent::Nothing(step.kind));
        };
        Some(Spent::Step { duration: self.durations.insert_full(formula).0 as u32, none })
    }

    /// The index of the mean time of the stimulus that a choice among rates stands before.
    fn exposure(&mut self, choose: &Choose, data: &Data) -> Result<Option<u32>, Diagnostic> {
        let Some(&(_, node)) = choose.branches.last().filter(|_| choose.exposure.is_some()) else { return Ok(None) };
        let (machine, mut data) = (self.machine, data.clone());
        let node = machine.settle(node, &mut data, &mut Vec::new())?;
        let Op::Step(step) = &machine.node(node).op else { return Ok(None) };
        let times = step.time.iter().flat_map(|time| time.takes.iter().flatten());
        let read: Vec<_> = times.flat_map(|time| time.reads(&machine.model)).map(|(variable, _)| variable).collect();
        let last_read =
            step.placeholders.iter().rposition(|one| one.source.drawn().is_some_and(|it| read.contains(&it)));
        let mut factors = Vec::new();
        for Drawn { data, chance, outcomes } in self.drawn(node, step, last_read.map_or(0, |at| at + 1), data, &[])? {
            let spent = self.spent(node, step, &data, None);
            factors.push(self.factor(chance, &outcomes, spent));
        }
        Ok(Some(self.exposures.insert_full(factors.into()).0 as u32))
    }

    pub(super) fn silent(&mut self, state: State) -> Result<Rc<[Arc]>, Diagnostic> {
        if let Some(known) = &self.states[state as usize] {
            return Ok(known.clone());
        }
        let node = self.node(state);
        let arcs = match &self.machine.node(node).op {
            _ if !self.is_allowed(state) => vec![],
            Op::Choose(choose) => self.choose(node, choose, &self.data(state), self.trail(state))?,
            Op::Step(step) if self.matching.hidden[step.kind] => {
                self.step(state, step, &[], Trail { event: self.repeated(state), unanswered: None })?
            }
            Op::Step(_) if let Some(event) = self.repeated(state) => self.showing(state, Observation::Event(event))?,
            _ => vec![],
        };
        Ok(self.states[state as usize].insert(arcs.into()).clone())
    }

    /// The arcs from a state that show this.
    pub(super) fn showing(&mut self, state: State, observation: Observation) -> Result<Vec<Arc>, Diagnostic> {
        let machine = self.machine;
        Ok(match (observation, &machine.node(self.node(state)).op) {
            _ if !self.is_allowed(state) => vec![],
            (Observation::End, Op::End) => vec![(state, self.factor(1.0, &[], None))],
            (Observation::Profile(bound_profile), _) if state == START => {
                vec![self.silent(START)?[bound_profile as usize]]
            }
            (Observation::Event(event), Op::Step(step)) => self.step_as(state, step, event)?,
            _ => vec![],
        })
    }

    /// The arcs by which a step is this event.
    fn step_as(&mut self, state: State, step: &StepOp, event: u32) -> Result<Vec<Arc>, Diagnostic> {
        let matching = self.matching;
        let interpretation = &matching.interpretations[event as usize];
        let Some(shown_values) = interpretation.values_of(step.kind) else { return Ok(vec![]) };
        let unanswered = interpretation.answers_to(step.kind).map(|_| step.kind);
        let trail = Trail { event: (interpretation.repeats || unanswered.is_some()).then_some(event), unanswered };
        let mut arcs = Vec::new();
        for arc in self.step(state, step, shown_values, trail)? {
            // So a status that the data rules out is reported at its own request, not at the next.
            if unanswered.is_none() || self.can_go_on(arc.0)? {
                arcs.push(arc);
            }
        }
        Ok(arcs)
    }

    fn choose(&mut self, node: NodeId, choose: &Choose, data: &Data, trail: Trail) -> Result<Vec<Arc>, Diagnostic> {
        let machine = self.machine;
        let mut chances = Chances::new();
        machine.chances(node, choose, data, &mut chances)?;
        let enabled = || {
            choose
                .branches
                .iter()
                .zip(&chances)
                .filter(|(_, chance)| **chance > 0.0)
                .map(|(alternative, _)| *alternative)
        };
        let exposure = if enabled().count() > 1 { self.exposure(choose, data)? } else { None };
        let alternatives = enabled().map(|(mark, _)| match mark {
            Mark::Branch(id) if let Some(exposure) = exposure => {
                let rate = self.written[id].and_then(|branch| self.weight(branch.weight.as_ref(), None, node, data));
                let time = Formula::Held(self.unknowns.all.len() + exposure as usize);
                let odds = rate.map_or(Formula::constant(1.0), |rate| Formula::binary(Operator::Multiply, rate, time));
                (Alternative::Branch(id), Some(odds))
            }
            Mark::Branch(id) => {
                let info = &machine.model.branches[id];
                let written = self.written[id];
                let weight = written.and_then(|branch| branch.weight.as_ref());
                let owner = (!info.implicit).then_some(info.span);
                (Alternative::Branch(id), self.weight(weight, owner, node, data))
            }
            Mark::Profile(bound_profile) => {
                let profile = machine.bound_profiles[bound_profile as usize].profile.unwrap_or_default();
                (Alternative::Profile(profile), self.weight(None, self.unknowns.shares[profile], node, data))
            }
            _ => unreachable!("a choice is among branches or profiles"),
        });
        let first = self.situation(alternatives.collect());
        let none = first.filter(|_| exposure.is_some()).map(|first| first + enabled().count() as u32 - 1);
        let mut arcs = Vec::new();
        for (index, (_, next)) in enabled().enumerate() {
            let outcome = first.map(|first| first + index as u32);
            let won = none.filter(|_| outcome == none);
            let wait =
                exposure.zip(none).filter(|_| won.is_none()).map(|(exposure, none)| Spent::Wait { exposure, none });
            arcs.push((self.settle(next, data.clone(), won, trail)?, self.factor(1.0, outcome.as_slice(), wait)));
        }
        Ok(arcs)
    }

    /// `trail` is that of the targets.
    fn step(
        &mut self,
        state: State,
        step: &StepOp,
        shown_values: &[ShownValue],
        trail: Trail,
    ) -> Result<Vec<Arc>, Diagnostic> {
        let node = self.node(state);
        let key = self.states.get_index(state as usize).map(|((key, _), _)| key);
        let none = key.and_then(|key| key.get(self.machine.chain_packing().width())).map(|&outcome| outcome as u32);
        // Values that lead to the same state in the same time are one arc.
        let mut merged = IndexMap::<_, f64, FxBuildHasher>::default();
        for Drawn { data, chance, outcomes } in
            self.drawn(node, step, step.placeholders.len(), self.data(state), shown_values)?
        {
            let spent = self.spent(node, step, &data, none);
            *merged.entry((self.settle(step.next, data, None, trail)?, outcomes, spent)).or_default() += chance;
        }
        let arcs = merged.into_iter();
        Ok(arcs.map(|((target, outcomes, spent), chance)| (target, self.factor(chance, &outcomes, spent))).collect())
    }

    /// Every way to draw so many of a step's `placeholders` that fits what the log shows.
    fn drawn(
        &mut self,
        node: NodeId,
        step: &StepOp,
        placeholders: usize,
        data: Data,
        shown_values: &[ShownValue],
    ) -> Result<Vec<Drawn>, Diagnostic> {
        let mut partial = vec![Drawn { data, chance: 1.0, outcomes: SmallVec::new() }];
        for (index, placeholder) in step.placeholders[..placeholders].iter().enumerate() {
            // A draw that decides nothing still tells of its weights.
            let left_out = step.left_out.iter().find(|left_out| left_out.index == index);
            let written = (left_out.filter(|left_out| left_out.written.drawn().is_some()))
                .map(|left_out| Placeholder { source: left_out.written.clone(), span: placeholder.span });
            let placeholder = written.as_ref().unwrap_or(placeholder);
            let is_known = left_out.is_none() || written.is_some();
            let shown_value = shown_values.get(index).filter(|_| is_known).unwrap_or(&ShownValue::None);
            for before in std::mem::take(&mut partial) {
                for draw in self.draws(node, placeholder, &before.data, shown_value, partial.len())? {
                    let mut after = before.clone();
                    after.data.draw(placeholder, &draw.value);
                    after.chance *= draw.chance;
                    after.outcomes.extend(draw.outcome);
                    partial.push(after);
                }
            }
        }
        Ok(partial)
    }

    /// The values of a placeholder that fit what the log shows. `so_far` counts those that the step has drawn already.
    fn draws(
        &mut self,
        node: NodeId,
        placeholder: &Placeholder,
        data: &Data,
        shown_value: &ShownValue,
        so_far: usize,
    ) -> Result<Vec<Draw>, Diagnostic> {
        let model = &*self.machine.model;
        let offer = self.machine.offer(node, placeholder, data)?;
        let fit = |value: &Value| fit(model, shown_value, value);
        let plain = |value: Value, chance: f64| Draw { value, chance, outcome: None };
        let all = || (0..offer.count() as u64).map(|index| offer.get(index));
        let unread = placeholder.source.drawn().is_some_and(|variable| !self.unknowns.read.contains(&variable));
        let mut draws: Vec<_> = match (&offer, shown_value, &placeholder.source) {
            (Offer::Range(..), ShownValue::Number(number), _) => {
                let value = Value::new(crate::model::Shape::Number, *number);
                vec![plain(value.clone(), offer.chance(&value))]
            }
            (Offer::Range(low, _), ..) if unread => vec![plain(Value::Whole(*low), 1.0)],
            _ if offer.count() + so_far as u128 > MAX_VALUES => {
                let message =
                    format!("this step draws over {} values, and the log does not say which", count(MAX_VALUES as u64));
                return Err(Diagnostic::error(placeholder.span, message)
                    .help("put the value into the event's name, or draw from a pool with `uniform(low, high)`"));
            }
            (Offer::Shown(value), ShownValue::Number(number), source @ (Source::Near { .. } | Source::Between(..))) => {
                vec![plain(value.clone(), f64::from(admits(self.machine, node, source, data, *number)))]
            }
            // How likely the value is within its partition counts where it is drawn, not where it is shown again.
            (Offer::Shown(value), ..) => vec![plain(value.clone(), fit(value).ceil())],
            (_, _, &Source::Pool { pool, .. }) => {
                let first = self.choice_of_partition(node, pool, &offer, data);
                let outcome = |at| first.map(|first| first + at);
                all()
                    .zip(0..)
                    .map(|((value, _), at)| Draw { chance: fit(&value), value, outcome: outcome(at) })
                    .collect()
            }
            _ => all().map(|(value, chance)| plain(value.clone(), chance * fit(&value))).collect(),
        };
        draws.retain(|draw| draw.chance > 0.0);
        Ok(draws)
    }

    /// Notes the choice among the partitions on offer, and gives its first outcome.
    fn choice_of_partition(&mut self, node: NodeId, pool: PoolId, offer: &Offer, data: &Data) -> Option<u32> {
        let model = &*self.machine.model;
        let mut alternatives = Vec::new();
        for at in offer.values().filter_map(|value| position(model, &value)) {
            let partition = &model.pools[pool].partitions[at];
            let weight = self.weight(partition.weight.as_ref(), Some(partition.span), node, data);
            alternatives.push((Alternative::Partition(pool, at), weight));
        }
        self.situation(alternatives)
    }
}

/// Whether a tolerance or a window takes this number, as a test would judge it. One that is carried takes any.
fn admits(machine: &Machine, node: NodeId, source: &Source, data: &Data, number: Number) -> bool {
    let known = |expr: &Expr| {
        let value = (!expr.is_concrete()).then(|| machine.bound_profile(node).value(&machine.model, expr, data))?;
        value.as_ref().map(number_json)
    };
    let constant = |expr: &Expr| known(expr).map(suite::Formula::Constant);
    let argument = || {
        let (value, accepts) = match source {
            Source::Near { value, tolerance, relative: true, .. } => {
                (Some(known(value)?), Accepts::Relative(constant(tolerance)?))
            }
            Source::Near { value, tolerance, .. } => (Some(known(value)?), Accepts::Absolute(constant(tolerance)?)),
            Source::Between(low, high) => (None, Accepts::Between([constant(low)?, constant(high)?])),
            _ => return None,
        };
        Some(Argument { value, accepts: Some(Box::new(accepts)), ..Argument::default() })
    };
    argument().is_none_or(|argument| argument.admits(Some(&number_json(&number))))
}

/// The place of a partition in its pool.
fn position(model: &Model, value: &Value) -> Option<usize> {
    let &Value::Partition { pool, symbol } = value else { return None };
    model.pools[pool].partitions.iter().position(|partition| partition.symbol == symbol)
}

/// How likely it is that the log shows `shown_value` for this value.
fn fit(model: &Model, shown_value: &ShownValue, value: &Value) -> f64 {
    match (shown_value, value) {
        (ShownValue::Partitions(fits), _) => {
            position(model, value).and_then(|at| fits.get(at)).map_or(1.0, |bits| f64::from_bits(*bits))
        }
        (ShownValue::Number(number), Value::Whole(whole)) => f64::from(*number == i128::from(*whole).into()),
        (ShownValue::Word(word), Value::Whole(_)) => f64::from(word.contains(|c: char| c.is_ascii_digit())),
        (ShownValue::Word(word), Value::Bool(_) | Value::Symbol(_)) => {
            f64::from(value.show(model).eq_ignore_ascii_case(word))
        }
        _ => 1.0,
    }
}
