//! The steps of a use before which a variable holds each of its values, from the chain that is solved already.
//!
//! A state forgets a variable that no longer matters. What it held then counts for all the steps to expect until it
//! is set again, which is one small solve over the states that have forgotten it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::figure::Sum;
use super::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::chain::{Chain, EXIT, StateId};
use crate::machine::{Data, Expander, Label, Machine, Mark, NodeId, Reader, Successor, Visit, Writes};
use crate::model::VariableId;
use crate::solve::{Policy, Solver};

/// The latest value that an arc gives a variable: before its step, and in all.
#[derive(Clone, Copy, Default)]
struct Written {
    before_step: Option<i64>,
    last: Option<i64>,
}

/// What the arcs of one state write to one variable.
struct Writing {
    variable: VariableId,
    before_step: Option<i64>,
    arcs: Vec<Written>,
}

impl Visit for Writing {
    fn successor(&mut self, successor: Successor) {
        let before_step = self.before_step.filter(|_| successor.label.is_some());
        self.arcs.push(Written { before_step, last: successor.data.written(self.variable) });
    }

    fn step(&mut self, data: &Data) {
        self.before_step = data.written(self.variable);
    }

    fn fault(&mut self, _: Diagnostic, _: &[Mark], _: Option<&Label>) {
        unreachable!("a model with errors has no chain")
    }
}

/// The states that have forgotten a variable, and the steps that are taken from them before it is set again.
#[derive(Default)]
struct Forgotten {
    /// In order.
    states: Vec<StateId>,
    steps: Vec<f64>,
    /// The indices of their arcs that set it, in order.
    setting: Vec<usize>,
    /// How often a use comes to each of them with a value that it then forgets.
    arrivals: FxHashMap<(StateId, i64), f64>,
}

/// For each value, the steps to expect. `errors` are the usage's placed errors.
///
/// There are none if the machine does not know the variable, or if the states that forget it take iterating.
pub(super) fn steps_by_value(
    machine: &Machine,
    usage: &Usage,
    (placed, unplaced): &(Vec<f64>, f64),
    variable: VariableId,
) -> Result<Option<BTreeMap<i64, Figure>>, Diagnostic> {
    if !machine.knows(variable) {
        return Ok(None);
    }
    let Some(steps) = weighed(machine, usage, &usage.visits, variable)? else { return Ok(None) };
    // The steps grow with the visits, so the errors of those weigh in likewise.
    let errors = if placed.is_empty() { None } else { weighed(machine, usage, placed, variable)? }.unwrap_or_default();
    let unplaced = if *unplaced > 0.0 { unplaced * usage.most_steps } else { 0.0 };
    let figure = |(value, steps)| (value, Figure::within(steps, unplaced + errors.get(&value).unwrap_or(&0.0)));
    Ok(Some(steps.into_iter().map(figure).collect()))
}

/// The same, if each state had these visits.
fn weighed(
    machine: &Machine,
    usage: &Usage,
    visits: &[f64],
    variable: VariableId,
) -> Result<Option<BTreeMap<i64, f64>>, Diagnostic> {
    let mut steps = FxHashMap::default();
    let forgotten = follow(machine, usage.chain, visits, variable, &mut steps);
    let mut steps: BTreeMap<i64, f64> = steps.into_iter().map(|(value, sum)| (value, sum.total)).collect();
    let Forgotten { states, setting, arrivals, .. } = &forgotten;
    let chain = usage.chain.part(states, |arc| setting.binary_search(&arc).is_err());
    let solver = Solver::within(&chain, Policy::Fastest, usage.solver.job, usage.solver.memory.clone())?;
    let ahead = solver.rewards_by_state(0..chain.components(), &[], |state, _| forgotten.steps[state as usize])?;
    let mut arrivals = Vec::from_iter(arrivals);
    arrivals.sort_unstable_by_key(|(arrival, _)| *arrival);
    for (&(state, value), flow) in arrivals {
        let ahead = ahead.values[states.partition_point(|&other| other < state)];
        if ahead > 0.0 {
            *steps.entry(value).or_default() += flow * ahead;
        }
    }
    Ok(ahead.residual.is_empty().then_some(steps))
}

/// Counts the steps before which the chain itself tells the value.
fn follow(
    machine: &Machine,
    chain: &Chain,
    visits: &[f64],
    variable: VariableId,
    steps: &mut FxHashMap<i64, Sum>,
) -> Forgotten {
    let packing = machine.chain_packing();
    let readers: Vec<Option<Reader>> =
        (0..packing.nodes()).map(|node| packing.reader(NodeId::new(node), variable)).collect();
    let held = |state: StateId| readers[chain.node_of(state).index()].map(|reader| reader.read(chain.key(state)));
    let forgets = |target: StateId| target != EXIT && readers[chain.node_of(target).index()].is_none();
    let forgetful = forgetful_nodes(chain, machine, variable, &readers);
    let mut expander = Expander::new(machine, packing, usize::MAX);
    let mut writing = Writing { variable, before_step: None, arcs: vec![] };
    let mut forgotten = Forgotten::default();
    for (state, visits) in (0..).zip(visits) {
        let held = held(state);
        let Some(writes) = forgetful[chain.node_of(state).index()] else {
            let stepping: f64 = chain.from(state).iter().map(|arc| chain.probability(arc) * chain.length(arc)).sum();
            if let Some(value) = held.filter(|_| stepping > 0.0) {
                steps.entry(value).or_default().add(visits * stepping);
            }
            continue;
        };
        writing.arcs.clear();
        if writes {
            expander.expand(chain.key(state), &mut writing);
        }
        let mut unknown_steps = 0.0;
        for (place, (index, arc)) in chain.arc_range(state).zip(chain.from(state)).enumerate() {
            let Written { before_step, last } = writing.arcs.get(place).copied().unwrap_or_default();
            let probability = chain.probability(arc);
            match before_step.or(held) {
                _ if chain.is_silent(arc) => {}
                Some(value) => steps.entry(value).or_default().add(visits * probability),
                None => unknown_steps += probability,
            }
            if let Some(value) = last.or(held).filter(|_| forgets(arc.target)) {
                *forgotten.arrivals.entry((arc.target, value)).or_default() += visits * probability;
            }
            if held.is_none() && last.is_some() {
                forgotten.setting.push(index);
            }
        }
        if held.is_none() {
            forgotten.states.push(state);
            forgotten.steps.push(unknown_steps);
        }
    }
    forgotten
}

/// For each node at which the value in a state is not the whole story, whether its arcs may set the variable.
fn forgetful_nodes(
    chain: &Chain,
    machine: &Machine,
    variable: VariableId,
    readers: &[Option<Reader>],
) -> Vec<Option<bool>> {
    let mut is_state = vec![false; readers.len()];
    for state in 0..chain.states() as StateId {
        is_state[chain.node_of(state).index()] = true;
    }
    let of_node = |(node, is_state): (usize, bool)| {
        let Writes { before_step, at_all, targets } = is_state.then(|| machine.writes(NodeId::new(node), variable))?;
        let is_kept = readers[node].is_some() && targets.iter().all(|target| readers[target.index()].is_some());
        (before_step || !is_kept).then_some(at_all)
    };
    is_state.into_iter().enumerate().map(of_node).collect()
}
