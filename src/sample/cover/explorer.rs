//! The part of the machine that has been seen, as a graph that grows. It is for models whose chain does not fit.
//!
//! It follows the sliced machine, so what is only stored and shown makes no state. Each drawn value is an edge of its
//! own, and one that the slice leaves out can be chosen freely, since all its edges lead to one state.
//!
//! At each choice a collection's objects are put in order, as the sliced chain has them, so their orders make no states.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::goals::{Criterion, Goals, Movement};
use super::graph::{Edge, NONE, Path};
use crate::base::diagnostic::Diagnostic;
use crate::machine::{Chances, Choose, Decide, Machine, Offer, Op, Packing, Script, StepOp, Value, Walk};
use crate::model::{Placeholder, Shape, Source};

/// The target of an edge that ends the use.
pub(super) const EXIT: u32 = NONE;
/// The values that are tried of a range that is too wide to be listed.
const SOME_VALUES: u128 = 32;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Decision {
    /// Nothing is to be decided.
    Onward,
    Branch(usize),
    Value(Value),
}

/// The decisions of one use, to be taken again on the full machine.
pub(super) struct Decisions(std::vec::IntoIter<Decision>);

impl Decisions {
    pub(super) fn new(all: impl Iterator<Item = Decision>) -> Decisions {
        Decisions(all.filter(|decision| *decision != Decision::Onward).collect::<Vec<_>>().into_iter())
    }

    /// The same use with its objects' true numbers. `packing` is that of the sliced chain.
    pub(super) fn script(mut self, machine: &Machine, packing: &Packing) -> Result<Script, Diagnostic> {
        let mut walk = Walk::new(machine);
        let (mut script, mut ends) = (Script::default(), Vec::new());
        let mut has_begun = false;
        loop {
            match (walk.settle()?, walk.step()) {
                (Some(choose), _) => {
                    if has_begun {
                        packing.renumber(&mut walk);
                        ends.push(walk.marks.len());
                    }
                    walk.take_branch(choose.branches[self.branch(&walk, choose, &[])]);
                }
                (None, Some(step)) => script.labels.push(walk.take_step(step, &mut self, |_, _, _| Ok(()))?),
                (None, None) => break,
            }
            has_begun = true;
        }
        script.marks = walk.marks;
        Ok(script.renumbered(machine, packing, &ends))
    }
}

impl Decide for Decisions {
    fn branch(&mut self, _: &Walk, _: &Choose, _: &[f64]) -> usize {
        let Some(Decision::Branch(branch)) = self.0.next() else { unreachable!("a slice has the machine's choices") };
        branch
    }

    fn value(&mut self, _: &Walk, _: usize, _: &Offer) -> Value {
        let Some(Decision::Value(value)) = self.0.next() else { unreachable!("each draw of the machine was decided") };
        value
    }
}

/// A state: a choice, or a step whose first placeholders may have their values.
#[derive(Clone)]
pub(super) struct Point<'m> {
    pub walk: Walk<'m>,
    /// How many have.
    pub filled: usize,
}

/// What is to be decided at a point.
pub(super) enum Options {
    None,
    Branches(Chances),
    /// With whether the value is left out of the slice.
    Values(Offer, bool),
}

/// An edge, as its source holds it.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub target: u32,
    pub movement: u32,
    decision: u32,
}

/// An edge: its source, and its place in the row of that.
pub(super) type LinkId = (u32, usize);

pub(super) struct Explorer<'m> {
    machine: &'m Machine,
    sliced: &'m Machine,
    pub goals: Goals<'m>,
    keys: IndexSet<Box<[u64]>, FxBuildHasher>,
    /// For each state, its edges once it is expanded.
    rows: Vec<Vec<Link>>,
    pub movements: IndexSet<Movement, FxBuildHasher>,
    decisions: IndexSet<Decision, FxBuildHasher>,
    /// The widest range whose values are all tried.
    max_values: u128,
    pub edges: usize,
    /// Whether some values of a range were not tried.
    pub has_gaps: bool,
    /// Whether a step shows a partition that the slice does not know.
    pub hides_partitions: bool,
}

/// What a planner needs of an exploration.
pub(super) struct Explored {
    /// The exit is the last.
    pub nodes: usize,
    pub edges: Vec<Edge>,
    /// For each edge, its place among `decisions`.
    pub decided: Vec<u32>,
    pub decisions: Vec<Decision>,
    pub tests: Vec<Path>,
}

impl<'m> Explorer<'m> {
    pub(super) fn new(machine: &'m Machine, sliced: &'m Machine, criterion: Criterion, max_values: usize) -> Self {
        let mut explorer = Explorer {
            machine,
            sliced,
            goals: Goals::new(machine, criterion),
            keys: IndexSet::default(),
            rows: vec![],
            movements: IndexSet::default(),
            decisions: IndexSet::default(),
            max_values: SOME_VALUES.max(max_values as u128),
            edges: 0,
            has_gaps: false,
            hides_partitions: false,
        };
        explorer.number(&Point { walk: Walk::new(sliced), filled: 0 });
        explorer
    }

    pub(super) fn states(&self) -> usize {
        self.keys.len()
    }

    /// The placeholders that a point is past.
    fn filled(point: &Point<'m>) -> &'m [Placeholder] {
        point.walk.step().map_or(&[], |step| &step.placeholders[..point.filled])
    }

    fn number(&mut self, point: &Point<'m>) -> u32 {
        let mut key = Vec::with_capacity(self.sliced.packing().width() + 1);
        point.walk.pack(&mut key);
        key.push(point.filled as u64);
        let drawn = Self::filled(point).iter().filter_map(|placeholder| placeholder.source.drawn());
        key.extend(drawn.map(|variable| point.walk.data.values[variable] as u64));
        let (state, _) = self.keys.insert_full(key.into());
        self.rows.resize(self.keys.len(), vec![]);
        state as u32
    }

    pub(super) fn point(&self, state: u32) -> Point<'m> {
        let packing = self.sliced.packing();
        let (packed, rest) = self.keys[state as usize].split_at(packing.width());
        let mut point = Point { walk: Walk::new(self.sliced), filled: rest[0] as usize };
        point.walk.node = packing.unpack(packed, &mut point.walk.data);
        let drawn = Self::filled(&point).iter().filter_map(|placeholder| placeholder.source.drawn());
        for (variable, &value) in drawn.zip(&rest[1..]) {
            point.walk.data.values[variable] = value as i64;
        }
        point
    }

    /// What a state holds: its node with the placeholders that it is past, and its values, numbered.
    pub(super) fn contents(&self, state: u32) -> ((u32, u64), impl Iterator<Item = (usize, i64)>) {
        let packing = self.sliced.packing();
        let (packed, rest) = self.keys[state as usize].split_at(packing.width());
        let values = packing.live(packed).map(|(_, value)| value).chain(rest[1..].iter().map(|&value| value as i64));
        ((packing.node_of(packed).raw(), rest[0]), values.enumerate())
    }

    /// The placeholder that a point has come to, as the full machine has it, if its value is to be decided.
    fn to_draw(&self, point: &Point) -> Option<&'m Placeholder> {
        let Op::Step(step) = &self.machine.node(point.walk.node).op else { return None };
        step.placeholders.get(point.filled).filter(|placeholder| {
            matches!(
                placeholder.source,
                Source::Pool { fixed: None, .. } | Source::Range { .. } | Source::Objects { .. }
            )
        })
    }

    pub(super) fn options(&self, point: &mut Point<'m>) -> Result<Options, Diagnostic> {
        if point.filled == 0
            && let Some(choose) = point.walk.settle()?
        {
            let mut chances = Chances::new();
            self.sliced.chances(point.walk.node, choose, &point.walk.data, &mut chances)?;
            return Ok(Options::Branches(chances));
        }
        let (Some(whole), Some(step)) = (self.to_draw(point), point.walk.step()) else { return Ok(Options::None) };
        // No data bears on a draw that is left out, and the slice keeps all that bears on any other.
        let offer = self.machine.offer(point.walk.node, whole, &point.walk.data)?;
        Ok(Options::Values(offer, is_left_out(step, point.filled)))
    }

    /// Takes a decision, and runs on to the next or past one step. Tells whether that ends the use.
    pub(super) fn take(
        &mut self,
        point: &mut Point<'m>,
        options: &Options,
        decision: &Decision,
    ) -> Result<(Movement, bool), Diagnostic> {
        let mut movement = Movement::default();
        match (decision, options, &self.sliced.node(point.walk.node).op) {
            (Decision::Branch(branch), _, Op::Choose(choose)) => {
                point.walk.take_branch(choose.branches[*branch]);
                point.walk.settle()?;
            }
            (Decision::Value(value), Options::Values(offer, _), Op::Step(step)) => {
                let ends = [0, (offer.count() - 1) as u64].map(|end| offer.get(end).0 == *value);
                self.goals.add_value((step.kind, point.filled), value, ends, &mut movement);
                self.fill(point, step, Some(value), &mut movement)?;
            }
            _ => {}
        }
        if let Some(step) = point.walk.step() {
            while point.filled < step.placeholders.len() && self.to_draw(point).is_none() {
                self.fill(point, step, None, &mut movement)?;
            }
            if point.filled == step.placeholders.len() {
                movement.steps = 1;
                point.filled = 0;
                point.walk.leave(step);
                point.walk.settle()?;
            }
        }
        self.goals.add_marks(&point.walk.marks, &mut movement);
        point.walk.marks.clear();
        if matches!(self.sliced.node(point.walk.node).op, Op::Choose(_)) {
            self.sliced.chain_packing().renumber(&mut point.walk);
        }
        Ok((movement, matches!(self.sliced.node(point.walk.node).op, Op::End)))
    }

    /// Gives the next placeholder its value: the one that was decided, if the slice keeps it.
    fn fill(
        &mut self,
        point: &mut Point,
        step: &StepOp,
        decided: Option<&Value>,
        movement: &mut Movement,
    ) -> Result<(), Diagnostic> {
        let Point { walk, filled } = point;
        let (placeholder, is_left_out) = (&step.placeholders[*filled], is_left_out(step, *filled));
        let value = match decided {
            Some(value) if !is_left_out => value.clone(),
            _ => self.sliced.offer(walk.node, placeholder, &walk.data)?.get(0).0,
        };
        if decided.is_none() && !is_left_out {
            self.goals.add_value((step.kind, *filled), &value, [false; 2], movement);
        } else if let Op::Step(whole) = &self.machine.node(walk.node).op {
            self.hides_partitions |=
                matches!(whole.placeholders[*filled].source, Source::Computed(_, Shape::Partition(_)));
        }
        walk.data.draw(placeholder, &value);
        *filled += 1;
        Ok(())
    }

    /// The decisions that are worth an edge.
    fn worth_trying(&mut self, options: &Options) -> Vec<Decision> {
        let (offer, is_left_out) = match options {
            Options::None => return vec![Decision::Onward],
            Options::Branches(chances) => {
                return (0..chances.len()).filter(|&branch| chances[branch] > 0.0).map(Decision::Branch).collect();
            }
            Options::Values(offer, is_left_out) => (offer, *is_left_out),
        };
        let criterion = self.goals.criterion;
        let count = match offer {
            Offer::Among(Shape::Partition(_), _) if criterion.takes_values() => offer.count(),
            Offer::Range(..) if is_left_out && criterion == Criterion::All => offer.count().min(2),
            _ if is_left_out && criterion != Criterion::All => 1,
            Offer::Range(..) if offer.count() > self.max_values => {
                self.has_gaps = true;
                SOME_VALUES
            }
            _ => offer.count(),
        };
        // They are spread evenly from one end to the other.
        let index = |nth: u128| (nth * (offer.count() - 1) / (count - 1).max(1)) as u64;
        (0..count).map(|nth| Decision::Value(offer.get(index(nth)).0)).collect()
    }

    /// The edges of a state, which is expanded if it has not been.
    pub(super) fn row(&mut self, state: u32) -> Result<&[Link], Diagnostic> {
        if self.rows[state as usize].is_empty() {
            let mut point = self.point(state);
            let options = self.options(&mut point)?;
            for decision in self.worth_trying(&options) {
                self.add_link(state, point.clone(), &options, decision)?;
            }
        }
        Ok(&self.rows[state as usize])
    }

    fn add_link(
        &mut self,
        state: u32,
        mut point: Point<'m>,
        options: &Options,
        decision: Decision,
    ) -> Result<(), Diagnostic> {
        let (movement, has_ended) = self.take(&mut point, options, &decision)?;
        let target = if has_ended { EXIT } else { self.number(&point) };
        let movement = self.movements.insert_full(movement).0 as u32;
        let decision = self.decisions.insert_full(decision).0 as u32;
        self.rows[state as usize].push(Link { target, movement, decision });
        self.edges += 1;
        Ok(())
    }

    /// The edge of a decision, which is added if it was not among those tried.
    pub(super) fn link_of(&mut self, state: u32, decision: Decision) -> Result<LinkId, Diagnostic> {
        let tried = self.row(state)?.len();
        let known =
            self.rows[state as usize].iter().position(|link| self.decisions[link.decision as usize] == decision);
        if known.is_none() {
            let mut point = self.point(state);
            let options = self.options(&mut point)?;
            self.add_link(state, point, &options, decision)?;
        }
        Ok((state, known.unwrap_or(tried)))
    }

    pub(super) fn link(&self, (state, place): LinkId) -> Link {
        self.rows[state as usize][place]
    }

    /// Takes out all that has been seen, and puts these tests in its terms.
    pub(super) fn finish(&mut self, tests: &[Vec<LinkId>]) -> Explored {
        let exit = self.keys.len() as u32;
        self.keys = IndexSet::default();
        let (mut edges, mut decided, mut firsts) = (Vec::with_capacity(self.edges), Vec::new(), Vec::new());
        for (source, row) in (0..).zip(std::mem::take(&mut self.rows)) {
            firsts.push(edges.len());
            edges.extend(row.iter().map(|link| Edge {
                source,
                target: link.target.min(exit),
                movement: link.movement,
            }));
            decided.extend(row.iter().map(|link| link.decision));
        }
        let path =
            |test: &Vec<LinkId>| test.iter().map(|&(state, place)| (firsts[state as usize] + place) as u32).collect();
        let decisions = self.decisions.drain(..).collect();
        Explored { nodes: exit as usize + 1, edges, decided, decisions, tests: tests.iter().map(path).collect() }
    }
}

fn is_left_out(step: &StepOp, index: usize) -> bool {
    step.left_out.iter().any(|left_out| left_out.index == index)
}
