//! What a covering suite is to take, and which of that each move takes.

use std::collections::HashMap;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::chain::Chain;
use crate::machine::{Machine, Mark, Value};
use crate::model::{Model, Source, Statement, StepId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Criterion {
    /// Every step, branch, requirement and partition, and both ends of every range
    All,
    /// Every step
    Steps,
    /// Every branch of every choice
    Branches,
    /// Every requirement
    Requirements,
    /// Each two partitions or use cases that can meet in a use
    Pairs,
    /// Every arc of the chain
    Arcs,
}

impl Criterion {
    pub(in crate::sample) fn takes(self, mark: Mark) -> bool {
        match mark {
            Mark::Step(_) => matches!(self, Self::All | Self::Steps),
            Mark::Branch(_) => matches!(self, Self::All | Self::Branches),
            Mark::Requirement(_) => matches!(self, Self::All | Self::Requirements),
            Mark::Enter(_) => self == Self::Pairs,
            _ => false,
        }
    }

    /// Whether the values of placeholders bear on it.
    pub(in crate::sample) fn takes_values(self) -> bool {
        matches!(self, Self::All | Self::Pairs)
    }
}

/// A placeholder: its step, and its place among that step's.
pub(in crate::sample) type Place = (StepId, usize);

/// For pairs, a goal is one of the two.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::sample) enum Goal {
    Mark(Mark),
    /// A partition, wherever it is shown.
    Shown(Value),
    /// A draw from a `uniform`, which is wanted once for each end.
    Ends(Value),
    /// One end of a placeholder's range.
    End {
        place: Place,
        is_high: bool,
    },
    /// An object that a placeholder draws.
    Object(Place, Value),
    /// The arc of the chain with this index.
    Arc(usize),
}

impl Goal {
    pub(super) fn name(&self, model: &Model) -> String {
        let partition = |value: &Value| match value {
            Value::Partition { pool, .. } => format!("{}.{}", model.pools[*pool].name, value.show(model)),
            _ => value.show(model),
        };
        let placeholder = |&(step, index): &Place| {
            format!("`{}` in `{}`", model.steps[step].parameters[index].0, model.step_name(step))
        };
        match self {
            Goal::Mark(Mark::Step(step)) => format!("step `{}`", model.step_name(*step)),
            Goal::Mark(Mark::Branch(branch)) => format!("branch `{}`", model.branch_name(*branch)),
            Goal::Mark(Mark::Requirement(requirement)) => {
                format!("requirement {}", model.requirements[*requirement].id)
            }
            Goal::Mark(Mark::Enter(flow)) => format!("use case {}", model.flows[*flow].name),
            Goal::Shown(value) => format!("partition {}", partition(value)),
            Goal::Ends(value) => format!("the ends of {}", partition(value)),
            Goal::End { place, is_high } => {
                format!("the {} {}", if *is_high { "highest" } else { "lowest" }, placeholder(place))
            }
            Goal::Object(place, object) => format!("{} as {}", object.show(model), placeholder(place)),
            Goal::Mark(_) | Goal::Arc(_) => "an arc".into(),
        }
    }
}

/// What happens along an edge. Many edges share one.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Movement {
    /// 0 or 1.
    pub steps: u32,
    pub goals: Vec<u32>,
}

/// Numbers the goals as they are met with.
pub(super) struct Goals<'m> {
    machine: &'m Machine,
    pub criterion: Criterion,
    /// What each placeholder that draws a value draws it from.
    sources: HashMap<Place, &'m Source>,
    pub all: IndexSet<Goal, FxBuildHasher>,
}

impl<'m> Goals<'m> {
    pub(super) fn new(machine: &'m Machine, criterion: Criterion) -> Self {
        let mut sources = HashMap::new();
        for step in machine.model.statements().filter_map(Statement::step) {
            for (index, placeholder) in step.placeholders.iter().enumerate() {
                if placeholder.source.drawn().is_some() {
                    sources.insert((step.kind, index), &placeholder.source);
                }
            }
        }
        Goals { machine, criterion, sources, all: IndexSet::default() }
    }

    /// How often a suite must meet the goal with this number.
    pub(super) fn times(&self, goal: u32) -> u32 {
        if matches!(self.all[goal as usize], Goal::Ends(_)) { 2 } else { 1 }
    }

    fn add(&mut self, goal: Goal, movement: &mut Movement) {
        movement.goals.push(self.all.insert_full(goal).0 as u32);
    }

    pub(super) fn add_marks(&mut self, marks: &[Mark], movement: &mut Movement) {
        for &mark in marks {
            if self.criterion.takes(mark) {
                self.add(Goal::Mark(mark), movement);
            }
        }
    }

    /// `ends` tells whether it is the lowest of its range, and the highest.
    pub(super) fn add_value(&mut self, place: Place, value: &Value, ends: [bool; 2], movement: &mut Movement) {
        if self.criterion.takes_values() && matches!(value, Value::Partition { .. }) {
            self.add(Goal::Shown(value.clone()), movement);
        }
        if self.criterion != Criterion::All {
            return;
        }
        match self.sources.get(&place) {
            Some(Source::Pool { .. }) if self.has_two_ends(value) => self.add(Goal::Ends(value.clone()), movement),
            Some(Source::Range { .. }) => {
                for (is_high, _) in [false, true].into_iter().zip(ends).filter(|(_, is_end)| *is_end) {
                    self.add(Goal::End { place, is_high }, movement);
                }
            }
            Some(Source::Objects { .. }) if self.has_own_name(value) => {
                self.add(Goal::Object(place, value.clone()), movement);
            }
            _ => {}
        }
    }

    /// The objects of a collection are interchangeable, so none is worth a test by its number.
    fn has_own_name(&self, object: &Value) -> bool {
        !matches!(object, Value::Symbol(symbol) if self.machine.model.collection_of(*symbol).is_some())
    }

    fn has_two_ends(&self, value: &Value) -> bool {
        let partition = self.machine.partition(self.machine.start(), value);
        partition.is_some_and(|partition| partition.bounds().is_some() && !partition.is_fixed())
    }

    /// One for each move of a chain or, where the arcs are the goals, for each arc.
    pub(super) fn movements(&mut self, chain: &Chain) -> Vec<Movement> {
        let mut movements = Vec::new();
        if self.criterion == Criterion::Arcs {
            for arc in (0..chain.states() as u32).flat_map(|state| chain.from(state)) {
                let mut movement = Movement { steps: u32::from(!chain.is_silent(arc)), goals: vec![] };
                self.add(Goal::Arc(movements.len()), &mut movement);
                movements.push(movement);
            }
            return movements;
        }
        // The ends of a range that data moves are the least and the greatest that it shows anywhere.
        let mut ends: HashMap<Place, [&Value; 2]> = HashMap::new();
        for label in &chain.labels {
            for (index, value) in label.values.iter().enumerate() {
                let [low, high] = ends.entry((label.step, index)).or_insert([value; 2]);
                *low = value.min(low);
                *high = value.max(high);
            }
        }
        for of_chain in &chain.moves {
            let mut movement = Movement { steps: u32::from(of_chain.label.is_some()), goals: vec![] };
            self.add_marks(&chain.paths[of_chain.path as usize], &mut movement);
            if let Some(label) = of_chain.label.map(|label| &chain.labels[label]) {
                for (index, value) in label.values.iter().enumerate() {
                    let place = (label.step, index);
                    self.add_value(place, value, ends[&place].map(|end| end == value), &mut movement);
                }
            }
            movements.push(movement);
        }
        movements
    }
}
