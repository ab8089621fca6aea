//! A workload's machine as the tables that a script walks, for when its chain is too large, or values are carried.
//!
//! A row of these tables stands for all the arcs that differ only in their data. The script keeps the data in its
//! memory, beside the concrete values, and the row has formulas where an arc has numbers. What statements, extensions,
//! inclusions and profiles mean is settled before that: the script sees only weights, changes to memory, and steps.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use serde_json::{Value as Json, json};

use super::carried::{self, carried};
use super::draws::{Draws, within};
use super::formula::{roughly, takes};
use super::tables::{NOTHING, Row, Tables};
use super::whole::{NO_KEY, Whole};
use crate::base::diagnostic::{Diagnostic, Sources, Span};
use crate::machine::{Assignment, Machine, Mark, Node, NodeId, Op, StepOp, UNSET};
use crate::model::{ClassId, Expr, GIVEN_ACTOR, NONE, Shape, VariableId};

/// The nodes that one row passes before its step, and after it. A circle of them thus becomes one of rows.
const MAX_RUN: usize = 1000;

/// A node, and whether the set-up is over there.
type Point = (NodeId, bool);

/// Adds the states of a machine.
pub(super) fn add(tables: &mut Tables, machine: &Machine, sources: &Sources) -> Result<(), Diagnostic> {
    let first = tables.states.len();
    tables.starts.push(first);
    let points = IndexSet::from([(machine.start(), false)]);
    let mut writer = Writer { machine, sources, whole: Whole(&machine.model), tables, first, points };
    while let Some(&point) = writer.points.get_index(writer.tables.states.len() - first) {
        let rows = writer.rows(point)?;
        writer.tables.states.push(rows);
    }
    Ok(())
}

struct Writer<'w> {
    machine: &'w Machine,
    sources: &'w Sources,
    whole: Whole<'w>,
    tables: &'w mut Tables,
    /// The number of the first state, and the point that each stands for.
    first: usize,
    points: IndexSet<Point>,
}

impl Writer<'_> {
    fn rows(&mut self, (node, is_timed): Point) -> Result<Vec<Row>, Diagnostic> {
        let whole = self.whole;
        let ways: Vec<(Json, NodeId)> = match &self.machine.node(node).op {
            Op::Choose(choose) => {
                // The odds of an interrupt that comes at a rate hold a mean time.
                let shares = match choose.exposure {
                    Some(_) => whole.shares_by(&choose.weights, |odds| roughly(odds, &mut |it| whole.number(it)))?,
                    None => whole.shares(&choose.weights)?,
                };
                let shares = shares.into_iter();
                shares.zip(choose.branches.iter().map(|(_, next)| *next)).filter(|(share, _)| *share != 0.0).collect()
            }
            Op::If { condition, then, otherwise } => {
                // Any number but 0 is true, such as that of the lanes which wait.
                vec![(json!(["if", whole.whole(&condition.expr)?, 1, 0]), *then), (Json::Null, *otherwise)]
            }
            Op::Resume { taken_at, sites } => {
                let is_from = |index: usize| json!(["==", ["read", whole.key(*taken_at)], index]);
                sites.iter().enumerate().map(|(index, &site)| (is_from(index), site)).collect()
            }
            _ => vec![(1.into(), node)],
        };
        ways.into_iter().map(|(share, next)| self.row(share, (next, is_timed))).collect()
    }

    fn row(&mut self, probability: Json, mut at: Point) -> Result<Row, Diagnostic> {
        let (mut before, mut after) = (Vec::new(), Vec::new());
        self.run(&mut at, &mut before)?;
        let is_timed = at.1;
        let mut label = NOTHING;
        if let Op::Step(step) = &self.machine.node(at.0).op {
            // An invariant waits for the data that a Given step is yet to draw.
            if self.machine.model.steps[step.kind].actor != GIVEN_ACTOR {
                self.check_invariants(at.0, &mut before)?;
            }
            let mut draws = Draws { machine: self.machine, node: at.0, partitions: &mut self.tables.partitions };
            let args = draws.arguments(step, self.sources)?;
            let takes = takes(&mut draws, &self.machine.model, step)?;
            label = self.tables.open_label(step, args, takes) as i64;
            after.push(self.forget_what_is_dead(at.0, step));
            at.0 = step.next;
            self.run(&mut at, &mut after)?;
        }
        let mut target = NOTHING;
        if matches!(self.machine.node(at.0).op, Op::End) {
            self.check_invariants(at.0, if label == NOTHING { &mut before } else { &mut after })?;
        } else {
            target = (self.first + self.points.insert_full(at).0) as i64;
        }
        let [copies_before_step, copies_after_step] = [before, after].map(|it| self.tables.copies.intern(it.into()));
        Ok(Row { probability, target, label, is_timed, copies_before_step, copies_after_step })
    }

    /// Goes on to the next decision, step or end, and notes what changes on the way.
    fn run(&mut self, (node, is_timed): &mut Point, changes: &mut Vec<Json>) -> Result<(), Diagnostic> {
        for _ in 0..MAX_RUN {
            let Node { op, span, .. } = self.machine.node(*node);
            let span = *span;
            *node = match op {
                Op::Choose(_) | Op::If { .. } | Op::Resume { .. } | Op::Step(_) | Op::End => break,
                Op::Forget { variables, next } => {
                    for &variable in variables {
                        self.reset(*node, variable, UNSET, changes)?;
                    }
                    *next
                }
                Op::Jump(next) | Op::Spend { next, .. } | Op::Trace { next, .. } | Op::Watch { next, .. } => *next,
                Op::Mark(mark, next) => {
                    *is_timed |= *mark == Mark::Execution;
                    *next
                }
                Op::Reset { variable, value, next } => {
                    self.reset(*node, *variable, *value, changes)?;
                    *next
                }
                Op::Set { set, next } => {
                    self.set(*node, set, changes)?;
                    *next
                }
                Op::Carry { set, next } => {
                    changes.push(self.carry(*node, set)?);
                    *next
                }
                Op::New { class, target, next } => {
                    changes.push(self.create(*node, *class, target)?);
                    *next
                }
                Op::Delete { class, object, next } => {
                    changes.push(self.delete(*node, *class, object)?);
                    *next
                }
                Op::Require { condition, next, .. } => {
                    changes.push(self.must(self.whole.whole(&condition.expr)?, "a condition is false", span));
                    *next
                }
                Op::RunOff => {
                    changes.push(self.must(0.into(), "the flow runs past the end of an extension", span));
                    break;
                }
            };
        }
        Ok(())
    }

    fn reset(&self, node: NodeId, variable: VariableId, value: i64, changes: &mut Vec<Json>) -> Result<(), Diagnostic> {
        let span = self.machine.node(node).span;
        let datum = self.machine.bound_profile(node).carried[variable].as_ref();
        if self.is_pooled(variable) {
            changes.push(json!({"key": variable, "from": NO_KEY}));
        }
        let key = self.whole.key(variable);
        changes.push(match (value, datum) {
            (UNSET, _) => json!({"key": key, "from": NO_KEY}),
            (_, Some(datum)) => json!({"key": key, "carry": carried::initial(datum)}),
            _ => json!({"key": key, "to": self.whole.whole(&Expr::constant(i128::from(value), span))?}),
        });
        Ok(())
    }

    fn set(
        &self,
        node: NodeId,
        Assignment { target, value }: &Assignment,
        changes: &mut Vec<Json>,
    ) -> Result<(), Diagnostic> {
        let (model, whole) = (&*self.machine.model, self.whole);
        let Some(&variable) = target.variables(model).first() else { return Ok(()) };
        let domain = &model.variables[variable].domain;
        if self.is_pooled(variable) {
            // A copy of a pool variable is the same test datum.
            let is_alike = |source: VariableId| model.variables[source].domain.shape() == domain.shape();
            let source = whole.place(&value.expr, &|it| if is_alike(it) { it.index() as i64 } else { NO_KEY })?;
            changes.push(json!({"key": whole.place(target, &|it| it.index() as i64)?, "from": source}));
        }
        let mut formula = whole.whole(&value.expr)?;
        let members = model.members(domain);
        if domain.shape() == Shape::Number {
            formula = within(self.machine, node, variable, formula, &self.sources.place(target.span));
        } else if !members.is_empty() && members.iter().all(|member| formula != member.value()) {
            let operands = [json!("in"), formula.clone()].into_iter().chain(members.iter().map(|it| it.value().into()));
            changes.push(self.must(operands.collect(), "a value does not fit its variable", target.span));
        }
        changes.push(json!({"key": whole.place(target, &|it| whole.key(it))?, "to": formula}));
        Ok(())
    }

    fn carry(&mut self, node: NodeId, Assignment { target, value }: &Assignment) -> Result<Json, Diagnostic> {
        let mut draws = Draws { machine: self.machine, node, partitions: &mut self.tables.partitions };
        let formula = carried(&mut draws, self.whole, &value.expr)?;
        Ok(json!({"key": self.whole.place(target, &|it| self.whole.key(it))?, "carry": formula}))
    }

    /// Lists the objects that there is room for, each with the key that tells whether it exists.
    fn create(&self, node: NodeId, class: ClassId, target: &Expr) -> Result<Json, Diagnostic> {
        let (model, whole) = (&*self.machine.model, self.whole);
        let objects = model.classes[class].objects.iter().zip(model.existence(class));
        let room = objects.take(self.machine.bound_profile(node).capacities[class]);
        let room: Json = room.map(|(object, &exists)| json!([object, whole.key(exists)])).collect();
        let place = self.sources.place(self.machine.node(node).span);
        let otherwise = format!("there is no room for a new `{}` at {place}", model.classes[class].name);
        Ok(json!({"key": whole.place(target, &|it| whole.key(it))?, "new": room, "else": otherwise}))
    }

    /// Gives each object the changes that reset it, so a script works through those of one alone.
    fn delete(&mut self, node: NodeId, class: ClassId, object: &Expr) -> Result<Json, Diagnostic> {
        let (machine, whole) = (self.machine, self.whole);
        let model = &*machine.model;
        let mut resets = serde_json::Map::new();
        for (place, symbol) in model.classes[class].objects.iter().enumerate() {
            let mut changes = Vec::new();
            for variable in model.rows_of(class).map(|row| row[place]) {
                self.reset(node, variable, machine.bound_profile(node).initial[variable], &mut changes)?;
            }
            resets.insert(symbol.value().to_string(), self.tables.copies.intern(changes.into()).into());
        }
        let links: Json = model.links_to(class).map(|link| whole.key(link)).collect();
        let otherwise = format!("it deletes `none` at {}", self.sources.place(object.span));
        Ok(json!({"delete": whole.whole(object)?, "resets": resets, "links": links, "none": NONE, "else": otherwise}))
    }

    fn check_invariants(&self, node: NodeId, changes: &mut Vec<Json>) -> Result<(), Diagnostic> {
        for invariant in self.machine.invariants_at(node) {
            changes.push(self.must(self.whole.whole(invariant)?, "an invariant is false", invariant.span));
        }
        Ok(())
    }

    fn must(&self, condition: Json, otherwise: &str, span: Span) -> Json {
        json!({"must": condition, "else": format!("{otherwise} at {}", self.sources.place(span))})
    }

    /// So that the states which fit the steps so far merge, once they differ only in what no longer matters.
    fn forget_what_is_dead(&self, node: NodeId, step: &StepOp) -> Json {
        let packing = self.machine.packing();
        let mut state = Vec::new();
        packing.pack(node, &self.machine.blank(), &mut state);
        let live = packing.live(&state).map(|(variable, _)| variable).chain(packing.carried(node).iter().copied());
        let written = step.placeholders.iter().flat_map(|placeholder| placeholder.source.writes(&self.machine.model));
        let kept: BTreeSet<_> = live.chain(written).collect();
        let concrete =
            kept.iter().filter(|&&variable| self.is_pooled(variable)).map(|variable| variable.index() as i64);
        json!({"keep": concrete.chain(kept.iter().map(|&variable| self.whole.key(variable))).collect::<Json>()})
    }

    fn is_pooled(&self, variable: VariableId) -> bool {
        matches!(self.machine.model.variables[variable].domain.shape(), Shape::Partition(_))
    }
}
