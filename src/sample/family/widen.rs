//! Widens a scenario of one product into a test for every product that can share it.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::captures::{self, Captures};
use super::classes::ProductClasses;
use super::detour;
use super::draws::{Draws, Taken};
use super::replay;
use super::tree::{self, Move, Node, Played, Way};
use crate::base::fingerprint::fingerprint;
use crate::family::Condition;
use crate::machine::{Label, Machine, Mark, Walk};
use crate::model::Product;
use crate::sample::steps::{bare_step, interrupt_at, note_marks};
use crate::suite::{Fragment, Operand, Part, Step, Test, Variability};

/// A use of one product.
pub(super) struct Scenario<'s, 'm> {
    pub machine: &'m Machine,
    pub test: &'s Test<'m>,
    pub marks: &'s [Mark],
    pub labels: &'s [Label],
}

/// A family test, without its id, and what each segment of it passes.
pub(super) struct Widened<'m> {
    pub test: Test<'m>,
    pub segments: Vec<Segment>,
}

/// The steps of a test outside all fragments, or of an operand outside those nested in it.
#[derive(Default)]
pub(super) struct Segment {
    /// What a product must have to get there.
    pub when: Condition,
    pub marks: Vec<Mark>,
    pub labels: Vec<Label>,
}

/// A sequence as it is stored.
struct Sequence {
    parts: Vec<Part>,
    /// What it needs of a product.
    needs: Condition,
    /// A hash of its scenarios.
    identity: String,
}

struct Widener<'a, 'm> {
    product_classes: &'a ProductClasses<'a>,
    scenario: &'a Scenario<'a, 'm>,
    widened: Widened<'m>,
    variants: IndexSet<String>,
    captures: Captures,
}

/// `draws` gives the test's concrete values.
pub(super) fn widen<'m>(
    product_classes: &ProductClasses,
    scenario: &Scenario<'_, 'm>,
    draws: &Draws,
) -> Option<Widened<'m>> {
    let product = &scenario.machine.product;
    let family = product_classes.space.family;
    let own = product_classes.class_of(product)?;
    let moves = replay::translate(
        &product_classes.union,
        Walk::new(&product_classes.all[own].machine),
        product,
        scenario.marks,
        scenario.labels,
    )?;
    let mut nodes = tree::nest(&product_classes.union, &moves);
    let Test { probability, log_probability, profile, .. } = scenario.test;
    let test = Test {
        probability: *probability,
        log_probability: *log_probability,
        profile: profile.clone(),
        ..Test::default()
    };
    let mut widener = Widener {
        product_classes,
        scenario,
        widened: Widened { test, segments: vec![] },
        variants: IndexSet::new(),
        captures: Captures::default(),
    };
    let mut works = |class: usize, grow: bool| {
        widener
            .play(&mut nodes, class, Walk::concrete(&product_classes.all[class].machine), draws.clone(), grow)
            .is_some()
    };
    if !works(own, true) {
        return None;
    }
    let others = (0..product_classes.all.len()).filter(|&class| class != own);
    let mut classes: Vec<usize> = std::iter::once(own).chain(others.filter(|&class| works(class, true))).collect();
    // An operand that one class brought in is tried in the others too.
    if classes.len() > 1 {
        classes.retain(|&class| works(class, false));
    }
    classes.sort_unstable();
    let Sequence { parts, needs, identity } = widener.write(&nodes, &classes);
    let only_for = product_classes.shortened(Condition::all([product_classes.only(classes), needs]));
    let Widener { mut widened, mut variants, captures, .. } = widener;
    let same_captures = captures.number(&mut widened.test.steps);
    restrict(&mut widened.segments, &only_for);
    variants.extend(wanted(&only_for));
    let named = family.products.iter().filter(|product| only_for.holds(family, product));
    widened.test.key = fingerprint(&(identity, &only_for), 8);
    widened.test.family = Some(Box::new(Variability {
        drawn_from: product.name.clone(),
        products: named.map(|product| product.name.clone()).collect(),
        variants: family.variants.iter().filter(|name| variants.contains(*name)).cloned().collect(),
        only_for,
        parts,
        same_captures,
    }));
    Some(widened)
}

fn restrict(segments: &mut [Segment], condition: &Condition) {
    for segment in segments {
        segment.when = Condition::all([condition.clone(), segment.when.clone()]);
    }
}

/// The variants that a condition asks for, as against those that it rules out.
fn wanted(condition: &Condition) -> impl Iterator<Item = String> {
    condition.literals().into_iter().filter(|(_, wanted)| *wanted).map(|(name, _)| name.to_string())
}

impl<'a, 'm> Widener<'a, 'm> {
    /// Plays a sequence in one class, notes which ways work there and, if it may `grow`, looks for more.
    fn play(
        &self,
        nodes: &mut [Node<'m>],
        class: usize,
        mut walk: Walk<'a>,
        mut draws: Draws,
        grow: bool,
    ) -> Option<Walk<'a>> {
        for node in nodes {
            match node {
                Node::Move(movement, known) => self.play_move(movement, known, &mut walk, &mut draws)?,
                Node::Fork(fork, ways) => walk = self.cross(*fork, ways, class, &walk, &draws.fragment(), grow)?,
            }
        }
        Some(walk)
    }

    /// It fails if the walk cannot make the move, or shows another step than the `known` one of an earlier class.
    fn play_move(
        &self,
        movement: &Move,
        known: &mut Option<Box<Played<'m>>>,
        walk: &mut Walk<'a>,
        draws: &mut Draws,
    ) -> Option<()> {
        if let Some(label) = &movement.label {
            let op = walk.step().filter(|op| op.is(label))?;
            if self.product_classes.union.hides(Mark::Step(label.step)) {
                walk.leave(op);
            } else {
                let model = &self.scenario.machine.model;
                let interrupt = interrupt_at(model, walk.machine.node(walk.node));
                let Taken { args, captures, times: (takes, costs), .. } =
                    draws.take(walk, label, model, &captures::by_name).ok()??;
                let step = Played {
                    step: Step { args, takes, costs, interrupt, ..bare_step(model, label.step, op.attributes) },
                    captures,
                };
                match known {
                    Some(known) if **known != step => return None,
                    Some(_) => {}
                    None => *known = Some(Box::new(step)),
                }
            }
        }
        replay::pass(walk, &movement.marks)
    }

    /// Plays each way through a fork, and gives where they meet: the end of the first one that works.
    fn cross(
        &self,
        id: usize,
        ways: &mut Vec<Way<'m>>,
        class: usize,
        start: &Walk<'a>,
        draws: &Draws,
        grow: bool,
    ) -> Option<Walk<'a>> {
        let play = |way: &mut Way<'m>| self.play(&mut way.nodes, class, start.clone(), draws.clone(), grow);
        let mut join = None;
        for way in ways.iter_mut() {
            let works = match play(way) {
                Some(end) => replay::meet(join.get_or_insert_with(|| end.clone()), &end),
                None => false,
            };
            if works {
                way.works.insert(class);
            } else {
                way.works.remove(&class);
            }
        }
        let join = join?;
        if !grow {
            return Some(join);
        }
        let union = &self.product_classes.union;
        let fork = &union.forks[id];
        let known: BTreeSet<usize> = ways.iter().map(|way| way.index).collect();
        for (index, &(mark, _)) in fork.ways.iter().enumerate() {
            if known.contains(&index) {
                continue;
            }
            let own = Some(&self.scenario.machine.product).filter(|own| self.fits(own, class, mark)).cloned();
            for product in [own, self.product_classes.example(class, mark)].into_iter().flatten() {
                if let Some(moves) = detour::find(union, fork, mark, &product, start, &join)
                    && let Some(mut way) = Way::new(union, id, &moves)
                    && play(&mut way).is_some_and(|end| replay::meet(&join, &end))
                {
                    way.works.insert(class);
                    ways.push(way);
                    break;
                }
            }
        }
        Some(join)
    }

    fn fits(&self, product: &Product, class: usize, way: Mark) -> bool {
        self.product_classes.union.allows(product, way) && self.product_classes.class_of(product) == Some(class)
    }

    /// Adds a sequence, which works in these classes, to the test.
    fn write(&mut self, nodes: &[Node<'m>], classes: &[usize]) -> Sequence {
        let union = &self.product_classes.union;
        let machine = self.scenario.machine;
        let mut parts = Vec::new();
        let mut needs = IndexSet::new();
        let mut identity = Vec::new();
        let mut segment = Segment::default();
        // The segment's own steps, which get their requirements apart from the operands', and their places in the test.
        let mut own = Test::default();
        let mut places = Vec::new();
        for node in nodes {
            match node {
                Node::Move(movement, step) => {
                    if let (Some(label), Some(Played { step, captures })) = (&movement.label, step.as_deref()) {
                        places.push(self.widened.test.steps.len());
                        self.widened.test.steps.push(Step::default());
                        self.captures.add(step, self.widened.test.steps.len(), captures);
                        own.steps.push(step.clone());
                        identity.push(format!("{}:{}", step.use_case, label.show(&machine.model)));
                        segment.marks.push(Mark::Step(label.step));
                        segment.labels.push(label.clone());
                        match parts.last_mut() {
                            Some(Part::Steps(count)) => *count += 1,
                            _ => parts.push(Part::Steps(1)),
                        }
                    }
                    needs.extend(movement.marks.iter().filter_map(|mark| union.conditions.get(mark)).cloned());
                    segment.marks.extend(movement.marks.iter().filter(|mark| !union.hides(**mark)));
                }
                Node::Fork(fork, ways) => {
                    let mut sorted: Vec<&Way> = ways.iter().collect();
                    sorted.sort_by_key(|way| way.index);
                    let mut operands = Vec::new();
                    for way in sorted {
                        let (operand, hash) = self.operand(*fork, way, classes);
                        identity.push(hash);
                        operands.push(Operand { drawn: way.index == ways[0].index, ..operand });
                    }
                    needs.insert(Condition::any(operands.iter().map(|operand| operand.when.clone())));
                    parts.push(Part::Fragment(Fragment { variation: union.forks[*fork].name.clone(), operands }));
                    // No step before a fragment bears witness to what follows it.
                    segment.marks.push(Mark::Execution);
                }
            }
        }
        let test = &mut self.widened.test;
        // Marks are noted on the segment's steps alone, but their goals and requirements are the whole test's.
        own.goals = std::mem::take(&mut test.goals);
        own.requirements = std::mem::take(&mut test.requirements);
        note_marks(machine, &segment.marks, &mut own);
        test.goals = own.goals;
        test.requirements = own.requirements;
        for (place, step) in places.into_iter().zip(own.steps) {
            test.steps[place] = step;
        }
        self.widened.segments.push(segment);
        Sequence { parts, needs: Condition::all(needs), identity: fingerprint(&identity, 16) }
    }

    fn operand(&mut self, fork: usize, way: &Way<'m>, classes: &[usize]) -> (Operand, String) {
        let product_classes = self.product_classes;
        let first = self.widened.segments.len();
        let (mark, name) = &product_classes.union.forks[fork].ways[way.index];
        let possible = classes.iter().filter(|&&class| product_classes.example(class, *mark).is_some());
        let (works, fails): (Vec<usize>, Vec<usize>) = possible.partition(|class| way.works.contains(class));
        let Sequence { parts, needs, identity } = self.write(&way.nodes, &works);
        let own = product_classes.union.conditions[mark].clone();
        self.variants.extend(wanted(&own));
        let when = Condition::all([own, product_classes.simplified(needs), product_classes.separate(works, fails)]);
        restrict(&mut self.widened.segments[first..], &when);
        (Operand { variant: name.clone(), when, drawn: false, parts }, format!("{name}:{identity}"))
    }
}
