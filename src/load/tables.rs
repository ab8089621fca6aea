//! The chains as the tables that a script walks.
//!
//! A chain knows partitions, but a script must also remember concrete values: `{amount}` shows the value last drawn.
//! So each arc is replayed on the machine with a token in place of each remembered value. Where the tokens end up
//! says what the arc copies and what it forgets, and the script needs to know nothing of `set` or of locals.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::formula::Formula;
use super::interned::Interned;
use super::plan::{Load, Plan};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::number::{self, to_f64};
use crate::chain::{Arc, EXIT, StateId};
use crate::machine::{Label, Mark, Op, StepOp, Value, Walk};
use crate::model::{Literal, Placeholder, Shape, Source, StepAttributes, ThinkTime, VariableId};
use crate::sample::argument;

/// An engine holds the tables in memory as its own objects, which take about a hundred times the room of ours.
const MAX_ARCS: usize = 500_000;
/// Stands for the exit as a target, for no step as a label, and for no value as the source of a copy.
const NOTHING: i64 = -1;

/// An arc. A script reads it as a list of these fields, in this order.
struct Row {
    probability: f64,
    target: i64,
    label: i64,
    is_timed: bool,
    copies_before_step: usize,
    copies_after_step: usize,
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Row { probability, target, label, is_timed, copies_before_step, copies_after_step } = self;
        (probability, target, label, is_timed, copies_before_step, copies_after_step).serialize(out)
    }
}

#[derive(Default, Serialize)]
pub(super) struct Tables {
    /// Each workload's first state.
    #[serde(skip)]
    pub starts: Vec<usize>,
    states: Vec<Vec<Row>>,
    labels: Interned,
    partitions: Interned,
    /// Each is a list of the slots of memory that change, with the slot that each takes its value from.
    copies: Interned,
    /// What the system sees of a label: the label, and the pool of each argument.
    #[serde(skip)]
    sights: IndexSet<(Label, Vec<Json>)>,
}

impl Tables {
    pub(super) fn new(plan: &Plan) -> Result<Tables, Diagnostic> {
        let arcs: usize = plan.loads.iter().map(|load| load.chain.arcs().len()).sum();
        if arcs > MAX_ARCS {
            let arcs = count(arcs as u64);
            let limit = count(MAX_ARCS as u64);
            let error = Diagnostic::general(format!("the workloads have {arcs} arcs, and a script holds {limit}"));
            return Err(error.help("narrow the ranges of the data, or draw from a pool with `uniform(low, high)`"));
        }
        let mut tables = Tables::default();
        for load in &plan.loads {
            let start = tables.states.len();
            tables.starts.push(start);
            for state in 0..load.chain.states() as StateId {
                let rows = load.chain.from(state).iter().map(|arc| tables.row(load, start, state, arc));
                let rows = rows.collect::<Result<_, _>>()?;
                tables.states.push(rows);
            }
        }
        Ok(tables)
    }

    fn row(&mut self, load: &Load, start: usize, state: StateId, arc: &Arc) -> Result<Row, Diagnostic> {
        let marks = load.chain.marks(arc);
        let mut walk = Walk::concrete(&load.machine);
        walk.node = load.chain.unpack(state, &mut walk.data);
        hand_out_tokens(&mut walk);
        replay(&mut walk, marks)?;
        let copies_before_step = self.copied(&mut walk);
        let mut label = NOTHING;
        if let Some(id) = load.chain.label(arc)
            && let Some(step) = walk.step()
        {
            label = self.label(&mut walk, step, &load.chain.labels[id])? as i64;
            hand_out_tokens(&mut walk);
            walk.leave(step);
            replay(&mut walk, marks)?;
        }
        Ok(Row {
            probability: load.chain.probability(arc),
            target: if arc.target == EXIT { NOTHING } else { start as i64 + i64::from(arc.target) },
            label,
            is_timed: load.is_timed(state, arc),
            copies_before_step,
            copies_after_step: self.copied(&mut walk),
        })
    }

    /// What has been copied or forgotten since the tokens were handed out.
    fn copied(&mut self, walk: &mut Walk) -> usize {
        let source = |slot: VariableId| match &walk.data.concrete[slot] {
            Some(Literal::Number(token)) => token.to_integer() as i64,
            _ => NOTHING,
        };
        let changed = slots(walk).filter(|&slot| source(slot) != slot.index() as i64);
        let copies = self.copies.intern(changed.map(|slot| json!([slot, source(slot)])).collect());
        hand_out_tokens(walk);
        copies
    }

    fn label(&mut self, walk: &mut Walk, step: &StepOp, label: &Label) -> Result<usize, Diagnostic> {
        let names = walk.machine.model.steps[step.kind].parameters.iter().map(|(name, _)| name);
        let mut args = Vec::new();
        for ((placeholder, value), name) in step.placeholders.iter().zip(&label.values).zip(names) {
            walk.data.draw(placeholder, value);
            args.push(self.argument(walk, name, placeholder, value)?);
        }
        // Labels with one sight look alike to the system, so a user that takes one may have taken another.
        let partitions = args.iter().map(|arg| arg["pool"].clone()).collect();
        let sight = self.sights.insert_full((label.clone(), partitions)).0;
        let StepAttributes { within } = step.attributes;
        let within = within.as_ref().map(number::to_f64);
        Ok(self.labels.intern(json!({"step": step.kind, "args": args, "within": within, "sight": sight})))
    }

    fn argument(
        &mut self,
        walk: &Walk,
        name: &str,
        placeholder: &Placeholder,
        value: &Value,
    ) -> Result<Json, Diagnostic> {
        let machine = walk.machine;
        let source = &placeholder.source;
        Ok(match (source, machine.partition(walk.node, value)) {
            (Source::Concrete(expr, shape), _) => {
                json!({"name": name, "formula": Formula { walk, partitions: &mut self.partitions }.of(expr, *shape)?})
            }
            (_, Some(partition)) => {
                let slot = match source {
                    Source::Computed(expr, _) => machine.source_of(expr, &walk.data),
                    _ => source.drawn(),
                };
                let slot = slot.map_or(NOTHING, |slot| slot.index() as i64);
                let pool = self.partitions.partition(partition);
                json!({"name": name, "pool": pool, "slot": slot, "fresh": source.drawn().is_some()})
            }
            _ => json!(argument(&machine.model, name, value, None)),
        })
    }
}

/// Moves a walk on to its next step, or as far as the arc's `marks` say which branches it takes.
fn replay(walk: &mut Walk, marks: &[Mark]) -> Result<(), Diagnostic> {
    let machine = walk.machine;
    loop {
        walk.node = machine.settle(walk.node, &mut walk.data, &mut walk.marks)?;
        let Op::Choose(choose) = &machine.node(walk.node).op else { return Ok(()) };
        let next = marks.get(walk.marks.len());
        let Some(&branch) = choose.branches.iter().find(|(mark, _)| Some(mark) == next) else { return Ok(()) };
        walk.take_branch(branch);
    }
}

/// The variables that can hold a concrete value.
fn slots<'m>(walk: &Walk<'m>) -> impl Iterator<Item = VariableId> + use<'m> {
    let variables = walk.machine.model.variables.iter_enumerated();
    variables.filter(|(_, variable)| matches!(variable.domain.shape(), Shape::Partition(_))).map(|(slot, _)| slot)
}

/// Puts its own number in each slot.
fn hand_out_tokens(walk: &mut Walk) {
    for slot in slots(walk) {
        walk.data.concrete[slot] = Some(Literal::Number((slot.index() as i128).into()));
    }
}

/// A think time as a script draws it, before it is scaled.
pub(super) fn think_time(load: &Load) -> Json {
    match &load.workload.think_time {
        ThinkTime::Fixed(seconds) => json!({"values": [to_f64(seconds)]}),
        ThinkTime::Drawn(distribution, arguments) => {
            json!({"distribution": distribution.name(), "arguments": arguments.iter().map(to_f64).collect::<Json>()})
        }
    }
}
