//! The part of the machine that a log can reach, built as it is asked for.
//!
//! A state is a choice, a step or the end, with its live data. An arc is silent if the log cannot show it.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::formula::{Choices, Factor, Formula, Situation, Way, Ways};
use super::matching::{Clue, Matching};
use super::unknowns::Unknowns;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::machine::{Chances, Choose, Data, Machine, Mark, NodeId, Offer, Op, StepOp, Value};
use crate::model::{Branch, Expr, Placeholder, Source, StepId};

/// The values of one step that are tried where the log does not tell them.
const MAX_VALUES: u128 = 100_000;

pub type State = u32;
pub const START: State = 0;

/// A target, and the number of a [`Factor`].
pub type Arc = (State, u32);

/// A state's node and live data.
type Packed = SmallVec<[u64; 2]>;

/// What a log shows next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shown {
    /// The number of an instance.
    Profile(u32),
    Sign(u32),
    End,
}

pub struct Graph<'m> {
    pub machine: &'m Machine,
    pub matching: &'m Matching,
    unknowns: &'m Unknowns<'m>,
    written: Vec<Option<&'m Branch>>,
    /// Each with its silent arcs, once they are known.
    states: IndexMap<Packed, Option<Rc<[Arc]>>, FxBuildHasher>,
    /// Each with the number of its first outcome.
    situations: IndexMap<Ways, usize, FxBuildHasher>,
    outcomes: usize,
    factors: IndexSet<Factor, FxBuildHasher>,
    max_states: usize,
}

impl<'m> Graph<'m> {
    pub fn new(
        machine: &'m Machine,
        matching: &'m Matching,
        unknowns: &'m Unknowns<'m>,
        max_states: usize,
    ) -> Result<Self, Diagnostic> {
        let mut graph = Graph {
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
        graph.settle(machine.start(), machine.blank())?;
        Ok(graph)
    }

    pub fn into_choices(self) -> Choices {
        let situation = |(ways, first): (Ways, usize)| Situation { outcomes: first..first + ways.len(), ways };
        Choices {
            situations: self.situations.into_iter().map(situation).collect(),
            factors: self.factors.into_iter().collect(),
            outcomes: self.outcomes,
        }
    }

    fn node(&self, state: State) -> NodeId {
        self.states.get_index(state as usize).map_or(NodeId::default(), |(key, _)| self.machine.node_of(key))
    }

    fn data(&self, state: State) -> Data {
        let mut data = self.machine.blank();
        self.states.get_index(state as usize).map(|(key, _)| self.machine.unpack(key, &mut data));
        data
    }

    pub fn span(&self, state: State) -> Span {
        self.machine.node(self.node(state)).span
    }

    /// What the log could show here: a step, or with none, the end.
    pub fn offers(&self, state: State) -> Option<Option<StepId>> {
        match &self.machine.node(self.node(state)).op {
            Op::Step(step) if !self.matching.hidden[step.kind] => Some(Some(step.kind)),
            Op::End => Some(None),
            _ => None,
        }
    }

    fn settle(&mut self, node: NodeId, mut data: Data) -> Result<State, Diagnostic> {
        let (node, mut key) = (self.machine.settle(node, &mut data, &mut Vec::new())?, Vec::new());
        self.machine.pack(node, &data, &mut key);
        let entry = self.states.entry(SmallVec::from_slice(&key));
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

    fn factor(&mut self, constant: f64, outcomes: &[u32]) -> u32 {
        self.factors.insert_full(Factor { constant: constant.to_bits(), outcomes: outcomes.into() }).0 as u32
    }

    /// The number of the first outcome. A single way is no choice.
    fn situation(&mut self, ways: Ways) -> Option<u32> {
        let (size, next) = (ways.len(), self.outcomes);
        let first = (size > 1).then(|| *self.situations.entry(ways).or_insert(next))?;
        self.outcomes = next.max(first + size);
        Some(first as u32)
    }

    /// `owner` is the span of the branch or partition, by which a missing weight is known.
    fn weight(&self, weight: Option<&Expr>, owner: Option<Span>, node: NodeId, data: &Data) -> Option<Formula> {
        let written =
            |expr| Formula::new(expr, &self.machine.model, self.machine.bound_profile(node), data, self.unknowns);
        weight.map(written).or_else(|| self.unknowns.at(owner?).map(Formula::Unknown))
    }

    pub fn silent(&mut self, state: State) -> Result<Rc<[Arc]>, Diagnostic> {
        if let Some(known) = &self.states[state as usize] {
            return Ok(known.clone());
        }
        let (node, mut arcs) = (self.node(state), Vec::new());
        match &self.machine.node(node).op {
            Op::Choose(choose) => arcs = self.choose(node, choose, &self.data(state))?,
            Op::Step(step) if self.matching.hidden[step.kind] => arcs = self.step(state, step, &[])?,
            _ => {}
        }
        Ok(self.states[state as usize].insert(arcs.into()).clone())
    }

    /// The arcs from a state that show this.
    pub fn showing(&mut self, state: State, shown: Shown) -> Result<Vec<Arc>, Diagnostic> {
        let (machine, matching) = (self.machine, self.matching);
        Ok(match (shown, &machine.node(self.node(state)).op) {
            (Shown::End, Op::End) => vec![(state, self.factor(1.0, &[]))],
            (Shown::Profile(bound_profile), _) if state == START => vec![self.silent(START)?[bound_profile as usize]],
            (Shown::Sign(sign), Op::Step(step)) => {
                match matching.signs[sign as usize].iter().find(|(kind, _)| *kind == step.kind) {
                    Some((_, clues)) => self.step(state, step, clues)?,
                    None => vec![],
                }
            }
            _ => vec![],
        })
    }

    fn choose(&mut self, node: NodeId, choose: &Choose, data: &Data) -> Result<Vec<Arc>, Diagnostic> {
        let (machine, mut chances) = (self.machine, Chances::new());
        machine.chances(node, choose, data, &mut chances)?;
        let enabled = || choose.branches.iter().zip(&chances).filter(|(_, chance)| **chance > 0.0).map(|(way, _)| *way);
        let ways = enabled().map(|(mark, _)| match mark {
            Mark::Branch(id) => {
                let (info, written) = (&machine.model.branches[id], self.written[id]);
                let (weight, owner) =
                    (written.and_then(|branch| branch.weight.as_ref()), (!info.implicit).then_some(info.span));
                (Way::Branch(id), self.weight(weight, owner, node, data))
            }
            Mark::Profile(bound_profile) => {
                let profile = machine.bound_profiles[bound_profile as usize].profile.unwrap_or_default();
                (Way::Profile(profile), self.weight(None, self.unknowns.shares[profile], node, data))
            }
            _ => unreachable!("a choice is among branches or profiles"),
        });
        let first = self.situation(ways.collect());
        let arc = |(index, (_, next)): (usize, (Mark, NodeId))| {
            let outcome = first.map(|first| first + index as u32);
            Ok((self.settle(next, data.clone())?, self.factor(1.0, outcome.as_slice())))
        };
        enabled().enumerate().map(arc).collect()
    }

    fn step(&mut self, state: State, step: &StepOp, clues: &[Clue]) -> Result<Vec<Arc>, Diagnostic> {
        let node = self.node(state);
        let mut partial = vec![(self.data(state), 1.0, SmallVec::<[u32; 2]>::new())];
        for (index, placeholder) in step.placeholders.iter().enumerate() {
            for (data, chance, outcomes) in std::mem::take(&mut partial) {
                let clue = clues.get(index).unwrap_or(&Clue::None);
                for (value, fit, outcome) in self.values(node, placeholder, &data, clue, partial.len())? {
                    let mut data = data.clone();
                    data.draw(placeholder, &value);
                    partial.push((data, chance * fit, outcomes.iter().copied().chain(outcome).collect()));
                }
            }
        }
        // Values that lead to the same state are one arc.
        let mut merged = IndexMap::<_, f64, FxBuildHasher>::default();
        for (data, chance, outcomes) in partial {
            *merged.entry((self.settle(step.next, data)?, outcomes)).or_default() += chance;
        }
        Ok(merged.into_iter().map(|((target, outcomes), chance)| (target, self.factor(chance, &outcomes))).collect())
    }

    /// The values of a placeholder that fit a clue, each with the constant part of its chance and its outcome.
    fn values(
        &mut self,
        node: NodeId,
        placeholder: &Placeholder,
        data: &Data,
        clue: &Clue,
        so_far: usize,
    ) -> Result<Vec<(Value, f64, Option<u32>)>, Diagnostic> {
        let (model, offer) = (&*self.machine.model, self.machine.offer(node, placeholder, data)?);
        let position = |value: &Value| {
            let &Value::Partition { pool, symbol } = value else { return None };
            model.pools[pool].partitions.iter().position(|partition| partition.symbol == symbol)
        };
        let fit = |value: &Value| match (clue, value) {
            (Clue::Partitions(fits), _) => {
                position(value).and_then(|at| fits.get(at)).map_or(1.0, |bits| f64::from_bits(*bits))
            }
            (Clue::Number(number), Value::Whole(whole)) => f64::from(*number == i128::from(*whole).into()),
            (Clue::Word(word), Value::Whole(_)) => f64::from(word.contains(|c: char| c.is_ascii_digit())),
            (Clue::Word(word), Value::Bool(_) | Value::Symbol(_)) => {
                f64::from(value.show(model).eq_ignore_ascii_case(word))
            }
            _ => 1.0,
        };
        let all = || (0..offer.count() as u64).map(|index| offer.get(index));
        let unread = placeholder.source.drawn().is_some_and(|variable| !self.unknowns.read.contains(&variable));
        let mut values: Vec<_> = match (&offer, clue, &placeholder.source) {
            (Offer::Range(..), Clue::Number(number), _) => {
                let value = Value::new(crate::model::Shape::Number, *number);
                vec![(value.clone(), offer.chance(&value), None)]
            }
            (Offer::Range(low, _), ..) if unread => vec![(Value::Whole(*low), 1.0, None)],
            _ if offer.count() + so_far as u128 > MAX_VALUES => {
                let message =
                    format!("this step draws over {} values, and the log does not say which", count(MAX_VALUES as u64));
                return Err(Diagnostic::error(placeholder.span, message)
                    .help("put the value into the event's name, or draw from a pool with `uniform(low, high)`"));
            }
            // How likely the value is within its partition counts where it is drawn, not where it is shown again.
            (Offer::Shown(value), ..) => vec![(value.clone(), fit(value).ceil(), None)],
            (_, _, &Source::Pool { pool, .. }) => {
                let ways = all().filter_map(|(value, _)| position(&value)).map(|at| {
                    let partition = &model.pools[pool].partitions[at];
                    (Way::Partition(pool, at), self.weight(partition.weight.as_ref(), Some(partition.span), node, data))
                });
                let first = self.situation(ways.collect());
                all()
                    .zip(0..)
                    .map(|((value, _), at)| (value.clone(), fit(&value), first.map(|first| first + at)))
                    .collect()
            }
            _ => all().map(|(value, chance)| (value.clone(), chance * fit(&value), None)).collect(),
        };
        values.retain(|(_, chance, _)| *chance > 0.0);
        Ok(values)
    }
}
