//! Walks an old and a new profile side by side. A new use is paired with the old use that takes the same branches
//! and draws the same values, if there is one and all its steps are the same.
//!
//! A state is a step that both stand at, with the live data of each.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::changes::{Changes, hides_value};
use super::shift::Shift;
use super::sums::{Edge, ForkId, Graph, PAIRED, UNPAIRED};
use super::ways::{Way, hidden, may_overlap, require_evident, ways};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::base::job::Job;
use crate::machine::{Datum, Machine, Offer, StepOp, Value, Walk};
use crate::model::{Expr, Placeholder, SYSTEM_ACTOR, Source};

/// The edges of one graph. It is solved some twenty times.
const MAX_EDGES: usize = 5_000_000;

/// The old side, and the new.
type Both<T> = [T; 2];

pub(super) struct Pairs {
    pub graph: Graph,
    /// Where new uses lose their pairs.
    pub partings: BTreeSet<Span>,
    /// A place where the system may answer the same steps with other chances under one than under the other.
    pub disagreement: Option<Span>,
    /// One of those at which it has the same answers to choose from.
    pub reweighed_choice: Option<Span>,
}

struct Pairing<'m> {
    machines: Both<&'m Machine>,
    changes: &'m Changes,
    /// Whether the system may have choices of its own.
    system_may_choose: bool,
    states: IndexMap<Box<[u64]>, ForkId, FxBuildHasher>,
    found: Pairs,
}

impl Pairs {
    /// Those of two profiles with the same params.
    pub(super) fn alike() -> Pairs {
        Pairs { graph: Graph::new(), partings: BTreeSet::new(), disagreement: None, reweighed_choice: None }
    }

    /// Each machine has one profile. They may be sliced only if the `changes` are to weights alone.
    pub(super) fn new(
        machines: Both<&Machine>,
        changes: &Changes,
        system_may_choose: bool,
        job: &Job,
    ) -> Result<Pairs, Diagnostic> {
        let (states, found) = (IndexMap::default(), Pairs::alike());
        let mut pairing = Pairing { machines, changes, system_may_choose, states, found };
        job.progress.begin("pairing uses", None);
        pairing.found.graph.start = pairing.onward(machines.map(Walk::new))?;
        let mut next = 0;
        while let Some((key, &fork)) = pairing.states.get_index(next) {
            let keys = key.split_at(machines[0].packing().width());
            let walks = [(machines[0], keys.0), (machines[1], keys.1)].map(|(machine, key)| {
                let mut walk = Walk::new(machine);
                walk.node = machine.packing().unpack(key, &mut walk.data);
                walk
            });
            let target = match walks.each_ref().map(Walk::step) {
                [Some(old), Some(new)] => pairing.show(walks, [old, new], 0)?,
                _ => unreachable!("a state is at a step"),
            };
            pairing.found.graph.lead(fork, target);
            job.progress.advance(1)?;
            next += 1;
        }
        Ok(pairing.found)
    }
}

impl<'m> Pairing<'m> {
    fn require_room(&self, edges: u128) -> Result<(), Diagnostic> {
        if self.found.graph.size() as u128 + edges <= MAX_EDGES as u128 {
            return Ok(());
        }
        let limit = count(MAX_EDGES as u64);
        let mut error =
            Diagnostic::general(format!("the uses under the two weights take more than {limit} arcs to pair"));
        if !self.changes.are_weights_only {
            error = error.note("note", "the new params change more than weights, so all data that is shown counts");
        }
        Err(error.help(super::TEST_AGAIN))
    }

    /// A new use has no pair from here on. Unless that `is_seen` in an actor's step, the system might tell the two apart.
    fn part(&mut self, span: Span, is_seen: bool) -> ForkId {
        self.found.partings.insert(span);
        if !is_seen {
            self.found.disagreement.get_or_insert(span);
        }
        UNPAIRED
    }

    fn reweigh_choice(&mut self, span: Span) {
        self.found.disagreement.get_or_insert(span);
        self.found.reweighed_choice.get_or_insert(span);
    }

    /// From just after a step, or from the start, to the next step.
    fn onward(&mut self, walks: Both<Walk<'m>>) -> Result<ForkId, Diagnostic> {
        self.require_room(0)?;
        let [old, new] = walks.map(ways);
        let (old, new) = (old?, new?);
        if !self.system_may_choose {
            return Ok(self.by_chance(&old, &new, [1.0; 2]));
        }
        require_evident(&old)?;
        require_evident(&new)?;
        let [(old_answers, old), (answers, new)]: Both<(Vec<Way>, Vec<Way>)> =
            [old, new].map(|ways| ways.into_iter().partition(Way::is_systems));
        // What the tests allowed the system, and only that, must be allowed now.
        let has_twin = |way: &Way, others: &[Way]| others.iter().any(|other| other.branches == way.branches);
        let mut odd = (answers.iter().filter(|way| !has_twin(way, &old_answers)))
            .chain(old_answers.iter().filter(|way| !has_twin(way, &answers)))
            .chain(answers.iter().filter(|_| old.is_empty() != new.is_empty()));
        if let Some(way) = odd.next() {
            return Ok(self.part(way.span(), false));
        }
        let mut targets = Vec::new();
        for way in &answers {
            for twin in old_answers.iter().filter(|twin| twin.branches == way.branches) {
                if (way.chance / twin.chance - 1.0).abs() > 1e-12 {
                    self.reweigh_choice(way.span());
                }
                targets.push(self.state([&twin.walk, &way.walk]));
            }
        }
        // Once the system has stayed silent, the actors go on by the chances that are left.
        if !new.is_empty() {
            let totals = [&old, &new].map(|ways| ways.iter().map(|way| way.chance).sum());
            targets.push(self.by_chance(&old, &new, totals));
        }
        Ok(if let [only] = targets[..] { only } else { self.found.graph.by_system(targets) })
    }

    fn by_chance(&mut self, old: &[Way<'m>], new: &[Way<'m>], totals: Both<f64>) -> ForkId {
        let twins: FxHashMap<_, &Way> = old.iter().map(|way| (&way.branches, way)).collect();
        let mut edges = Vec::new();
        for way in new {
            let chance = way.chance / totals[1];
            edges.push(match twins.get(&way.branches) {
                Some(twin) => Edge::new(self.state([&twin.walk, &way.walk]), chance, twin.chance / totals[0]),
                None => {
                    let is_seen = old.iter().all(|other| !other.looks_like(way));
                    Edge::even(self.part(way.parting(old), is_seen), chance)
                }
            });
        }
        self.found.graph.by_chance(edges)
    }

    /// The fork of two walks that have come to a step or to the end.
    fn state(&mut self, walks: Both<&Walk<'m>>) -> ForkId {
        let [old, new] = walks;
        match (old.step(), new.step()) {
            (None, None) => return PAIRED,
            (Some(one), Some(other)) if one.kind == other.kind && one.attributes == other.attributes => {}
            (_, Some(_)) => return self.part(new.machine.node(new.node).span, false),
            (_, None) => return self.part(old.machine.node(old.node).span, false),
        }
        // To renumber the objects of collections is sound if both sides do it alike.
        let orders = walks.map(|walk| walk.machine.chain_packing().renumbering(walk.node, &walk.data));
        let [old_room, new_room] = self.machines.map(|machine| &machine.bound_profiles[0].capacities);
        let may_sort = orders[0] == orders[1] && old_room == new_room;
        let mut key = Vec::new();
        for Walk { machine, node, data, .. } in walks {
            if may_sort { machine.chain_packing() } else { machine.packing() }.pack(*node, data, &mut key);
        }
        *self.states.entry(key.into()).or_insert_with(|| self.found.graph.reserve())
    }

    /// Takes a step, from the placeholder with this index on.
    fn show(&mut self, mut walks: Both<Walk<'m>>, steps: Both<&'m StepOp>, from: usize) -> Result<ForkId, Diagnostic> {
        for index in from..steps[1].placeholders.len() {
            let written = steps.map(|step| written(step, index));
            if written.iter().any(|placeholder| placeholder.source.drawn().is_some()) {
                return self.draw(walks, steps, index, written);
            }
            if !self.changes.are_weights_only && !self.shows_alike(&walks, &written)? {
                return Ok(self.part(written[1].span, false));
            }
            for (walk, step) in walks.iter_mut().zip(steps) {
                walk.machine.capture(&step.placeholders[index], &mut walk.data, || Datum::Unknown);
            }
        }
        if !self.changes.are_weights_only && !self.take_alike(&walks, steps)? {
            return Ok(self.part(walks[1].machine.node(walks[1].node).span, false));
        }
        for (walk, step) in walks.iter_mut().zip(steps) {
            walk.leave(step);
        }
        self.onward(walks)
    }

    /// Whether two placeholders that draw nothing are sure to send, or to accept, the same.
    fn shows_alike(&self, walks: &Both<Walk>, written: &Both<Placeholder>) -> Result<bool, Diagnostic> {
        if written.iter().all(|placeholder| !hides_value(&placeholder.source)) {
            return Ok(offer(&walks[0], &written[0])? == offer(&walks[1], &written[1])?);
        }
        let expressions = written.iter().flat_map(|placeholder| placeholder.source.expressions());
        Ok(self.are_trusted(walks, written.each_ref().map(|placeholder| placeholder.span), expressions))
    }

    /// Whether two steps, whose placeholders have their values, are sure to take the same time.
    fn take_alike(&self, walks: &Both<Walk>, steps: Both<&StepOp>) -> Result<bool, Diagnostic> {
        let takes = steps.map(|step| step.time.as_ref().and_then(|time| time.takes.as_ref()).map(|[drawn, _]| drawn));
        if takes.iter().flatten().any(|time| time.is_concrete()) {
            let [Some(old), Some(new)] = takes else { return Ok(false) };
            return Ok(self.are_trusted(walks, [old.span, new.span], [old, new].into_iter()));
        }
        let seconds = |side: usize| match &steps[side].time {
            Some(time) => walks[side].machine.spent(time, &walks[side].data).map(|(takes, _)| takes),
            None => Ok(None),
        };
        Ok(seconds(0)? == seconds(1)?)
    }

    /// Whether what no state shows is the same on both sides: it is one piece of the model, and reads the same data.
    fn are_trusted<'e>(
        &self,
        [old, new]: &'e Both<Walk>,
        spans: Both<Span>,
        expressions: impl Iterator<Item = &'e Expr>,
    ) -> bool {
        let model = &*new.machine.model;
        let mut read = expressions.flat_map(|expr| expr.reads(model)).map(|(variable, _)| variable);
        spans[0] == spans[1]
            && !self.changes.doubtful.contains(&spans[1])
            && read.all(|it| model.variables[it].domain.is_carried() || old.data.values[it] == new.data.values[it])
    }

    /// Takes a step, from a placeholder that draws.
    fn draw(
        &mut self,
        walks: Both<Walk<'m>>,
        steps: Both<&'m StepOp>,
        index: usize,
        written: Both<Placeholder>,
    ) -> Result<ForkId, Diagnostic> {
        let span = written[1].span;
        if written[0].source.drawn() != written[1].source.drawn() {
            return Ok(self.part(span, false));
        }
        let [old, new] = [offer(&walks[0], &written[0])?, offer(&walks[1], &written[1])?];
        let is_cut = steps.map(|step| step.left_out.iter().any(|left_out| left_out.index == index));
        let after = |pairing: &mut Self, value: &Value| {
            let mut walks = walks.clone();
            for side in 0..2 {
                let placeholder = &steps[side].placeholders[index];
                let value = if is_cut[side] { offer(&walks[side], placeholder)?.get(0).0 } else { value.clone() };
                walks[side].data.draw(placeholder, &value);
            }
            pairing.show(walks, steps, index + 1)
        };
        let is_systems = walks[1].machine.model.steps[steps[1].kind].actor == SYSTEM_ACTOR;
        if is_systems && !self.allows_alike(&old, &new) {
            return Ok(self.part(span, false));
        }
        // A value that neither side keeps leads to one place, whatever it is.
        let only_target = if is_cut == [true; 2] { Some(after(self, &Value::Any)?) } else { None };
        if is_systems && old != new {
            self.reweigh_choice(span);
        }
        let mut edges = Vec::new();
        match (only_target, &old, &new) {
            (Some(target), ..) if is_systems => return Ok(target),
            (Some(target), &Offer::Range(old_low, old_high), &Offer::Range(low, high)) => {
                let shift = Shift::wholes([old_low, old_high].map(i128::from), [low, high].map(i128::from));
                self.add_edges(&mut edges, target, [1.0; 2], Some(shift), span);
                return Ok(self.found.graph.by_chance(edges));
            }
            _ => self.require_room(new.count())?,
        }
        if is_systems && self.system_may_choose && new.count() > 1 {
            if may_overlap(&walks[1], &new) {
                return Err(hidden(span, "the system's value may be in more than one of these partitions"));
            }
            let targets = new.values().map(|value| after(self, &value)).collect::<Result<_, _>>()?;
            return Ok(self.found.graph.by_system(targets));
        }
        for (value, chance) in (0..new.count() as u64).map(|option| new.get(option)) {
            let old_chance = old.chance(&value);
            if old_chance == 0.0 {
                edges.push(Edge::even(self.part(span, true), chance));
                continue;
            }
            let target = only_target.map_or_else(|| after(self, &value), Ok)?;
            self.add_edges(&mut edges, target, [old_chance, chance], self.shift(&value), span);
        }
        Ok(self.found.graph.by_chance(edges))
    }

    /// Whether the system may give the same values under both.
    fn allows_alike(&self, old: &Offer, new: &Offer) -> bool {
        match (old, new) {
            (Offer::Range(..), _) | (_, Offer::Range(..)) => old == new,
            _ => old.values().eq(new.values()) && new.values().all(|value| self.shift(&value).is_none()),
        }
    }

    fn shift(&self, value: &Value) -> Option<Shift> {
        let &Value::Partition { pool, symbol } = value else { return None };
        let partitions = &self.machines[1].model.pools[pool].partitions;
        self.changes.shifts[pool][partitions.iter().position(|partition| partition.symbol == symbol)?]
    }

    /// Those of one value with these chances, within which the concrete values may have shifted.
    fn add_edges(&mut self, edges: &mut Vec<Edge>, target: ForkId, chances: Both<f64>, shift: Option<Shift>, at: Span) {
        let [old, new] = chances;
        match shift {
            None => edges.push(Edge::new(target, new, old)),
            Some(Shift::Even { shared, lost, ratio }) => {
                if shared > 0.0 {
                    edges.push(Edge::new(target, new * shared, old * shared / ratio));
                }
                if lost > 0.0 {
                    edges.push(Edge::even(self.part(at, true), new * lost));
                }
            }
            Some(shift) => {
                let shifts = &mut self.found.graph.shifts;
                let index = shifts.iter().position(|known| *known == shift).unwrap_or_else(|| {
                    shifts.push(shift);
                    shifts.len() - 1
                });
                let mut edge = Edge::new(target, new, old);
                edge.shift = Some(index as u32);
                edges.push(edge);
            }
        }
    }
}

/// A placeholder as it was before slicing.
fn written(step: &StepOp, index: usize) -> Placeholder {
    let Placeholder { source, span } = &step.placeholders[index];
    let source: &Source = step.left_out.iter().find(|it| it.index == index).map_or(source, |it| &it.written);
    Placeholder { source: source.clone(), span: *span }
}

fn offer(walk: &Walk, placeholder: &Placeholder) -> Result<Offer, Diagnostic> {
    walk.machine.offer(walk.node, placeholder, &walk.data)
}
