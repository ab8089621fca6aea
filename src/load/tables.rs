//! The chains as the tables that a script walks.
//!
//! A chain knows partitions, but a script must also remember concrete values: `{amount}` shows the value last drawn.
//! So each arc is replayed on the machine with a token in place of each remembered value. Where the tokens end up
//! says what the arc copies and what it forgets, and the script needs to know nothing of `set` or of locals.

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::{Value as Json, json};

use super::formula::{InState, formula, takes};
use super::interned::Interned;
use super::partitions::Partitions;
use super::plan::Load;
use super::rounds::Rounds;
use crate::base::diagnostic::Diagnostic;
use crate::base::number::to_f64;
use crate::chain::{Arc, EXIT, StateId};
use crate::machine::{Datum, Label, Machine, Mark, Op, StepOp, Value, Walk};
use crate::model::{Literal, Placeholder, Shape, Source, StepAttributes, ThinkTime, VariableId};
use crate::sample::argument;

/// Stands for the exit as a target, for no step as a label, and for no value as the source of a copy.
pub(super) const NOTHING: i64 = -1;

/// An arc. A script reads it as a list of these fields, in this order.
pub(super) struct Row {
    /// Or a formula for its weight.
    pub probability: Json,
    pub target: i64,
    pub label: i64,
    pub is_timed: bool,
    pub copies_before_step: usize,
    pub copies_after_step: usize,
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
    pub states: Vec<Vec<Row>>,
    labels: Interned,
    pub partitions: Partitions,
    /// Each is a list of the slots of memory that change, with the slot that each takes its value from.
    pub copies: Interned,
    /// What the system sees of a label: the label, and the pool of each argument.
    #[serde(skip)]
    sights: IndexSet<(Label, Vec<Json>)>,
}

impl Tables {
    /// Adds the states of a machine's chain, which is not sliced.
    pub(super) fn add_chain(&mut self, machine: &Machine, rounds: &Rounds) -> Result<(), Diagnostic> {
        let start = self.states.len();
        self.starts.push(start);
        for state in 0..rounds.chain.states() as StateId {
            let rows = rounds.chain.from(state).iter().map(|arc| self.row(machine, rounds, start, state, arc));
            let rows = rows.collect::<Result<_, _>>()?;
            self.states.push(rows);
        }
        Ok(())
    }

    /// Interns a step whose values a script works out. All of its kind may look alike to the system.
    pub(super) fn open_label(&mut self, step: &StepOp, args: Vec<Json>, takes: Option<Json>) -> usize {
        self.intern_label(step, args, takes, (step.label(), vec![]))
    }

    fn intern_label(
        &mut self,
        step: &StepOp,
        args: Vec<Json>,
        takes: Option<Json>,
        sight: (Label, Vec<Json>),
    ) -> usize {
        let sight = self.sights.insert_full(sight).0;
        let StepAttributes { within, not_before, eventually, severity, lane } = step.attributes;
        let seconds = [("within", within), ("not_before", not_before), ("eventually", eventually)].into_iter();
        let timers = seconds.filter_map(|(name, time)| Some((name, json!(to_f64(&time?)))));
        let (severity, lane) = (severity.map(|it| ("severity", json!(it))), (lane > 0).then(|| ("lane", json!(lane))));
        let attributes: Json = timers.chain(severity).chain(lane).collect();
        let mut label = json!({"step": step.kind, "args": args, "attributes": attributes, "sight": sight});
        if let Some(takes) = takes {
            label["takes"] = takes;
        }
        self.labels.intern(label)
    }

    fn row(
        &mut self,
        machine: &Machine,
        rounds: &Rounds,
        start: usize,
        state: StateId,
        arc: &Arc,
    ) -> Result<Row, Diagnostic> {
        let marks = rounds.chain.marks(arc);
        let mut walk = Walk::concrete(machine);
        walk.node = rounds.chain.unpack(state, &mut walk.data);
        hand_out_tokens(&mut walk);
        replay(&mut walk, marks)?;
        let copies_before_step = self.copied(&mut walk);
        let mut label = NOTHING;
        if let Some(id) = rounds.chain.label(arc)
            && let Some(step) = walk.step()
        {
            label = self.label(&mut walk, step, &rounds.chain.labels[id])? as i64;
            hand_out_tokens(&mut walk);
            walk.leave(step);
            replay(&mut walk, marks)?;
        }
        Ok(Row {
            probability: rounds.chain.probability(arc).into(),
            target: if arc.target == EXIT { NOTHING } else { start as i64 + i64::from(arc.target) },
            label,
            is_timed: rounds.is_timed(state, arc),
            copies_before_step,
            copies_after_step: self.copied(&mut walk),
        })
    }

    /// What has been copied or forgotten since the tokens were handed out.
    fn copied(&mut self, walk: &mut Walk) -> usize {
        let source = |slot: VariableId| match walk.data.literal(slot) {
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
        let takes = takes(&mut InState { walk, partitions: &mut self.partitions }, &walk.machine.model, step)?;
        Ok(self.intern_label(step, args, takes, (label.clone(), partitions)))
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
                json!({"name": name, "formula": formula(&mut InState { walk, partitions: &mut self.partitions }, expr, *shape)?})
            }
            (_, Some(partition)) => {
                let slot = match source {
                    Source::Computed(expr, _) => machine.source_of(expr, &walk.data),
                    _ => source.drawn(),
                };
                let slot = slot.map_or(NOTHING, |slot| slot.index() as i64);
                let pool = self.partitions.index(partition);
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
        walk.data.concrete[slot] = Some(Datum::number((slot.index() as i128).into()));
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
