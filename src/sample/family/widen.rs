//! Widens a scenario of one product into a test for every product that can share it.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::atlas::Atlas;
use super::detour;
use super::replay::{self, Draws};
use super::tree::{self, Node, Way};
use crate::base::fingerprint::fingerprint;
use crate::family::Condition;
use crate::machine::{Label, Machine, Mark, Walk};
use crate::model::Product;
use crate::sample::test_builder::{bare_step, note_marks};
use crate::suite::{Fragment, Operand, Part, Step, Test, Variability};

/// A use of one product.
pub struct Seed<'s, 'm> {
    pub machine: &'m Machine,
    pub test: &'s Test<'m>,
    pub marks: &'s [Mark],
    pub labels: &'s [Label],
}

/// A family test, without its id, and what each stretch of it passes.
pub struct Widened<'m> {
    pub test: Test<'m>,
    pub stretches: Vec<Stretch>,
}

/// The steps of a test outside all fragments, or of an operand outside those nested in it.
#[derive(Default)]
pub struct Stretch {
    /// What a product must have to get there.
    pub when: Condition,
    pub marks: Vec<Mark>,
    pub labels: Vec<Label>,
}

struct Widener<'a, 'm> {
    atlas: &'a Atlas<'a>,
    seed: &'a Seed<'a, 'm>,
    widened: Widened<'m>,
    variants: IndexSet<String>,
}

/// `draws` gives the test's concrete values, anew for each replay.
pub fn widen<'m>(atlas: &Atlas, seed: &Seed<'_, 'm>, draws: impl Fn() -> Draws) -> Option<Widened<'m>> {
    let (product, family) = (&seed.machine.product, atlas.space.family);
    let own = atlas.class_of(product)?;
    let moves =
        replay::translate(&atlas.union, Walk::new(&atlas.classes[own].machine), product, seed.marks, seed.labels)?;
    let mut nodes = tree::nest(&atlas.union, &moves);
    let Test { probability, log_probability, profile, .. } = seed.test;
    let test = Test {
        probability: *probability,
        log_probability: *log_probability,
        profile: profile.clone(),
        ..Test::default()
    };
    let mut widener = Widener { atlas, seed, widened: Widened { test, stretches: vec![] }, variants: IndexSet::new() };
    let mut works = |class: usize, grow: bool| {
        widener.play(&mut nodes, class, Walk::concrete(&atlas.classes[class].machine), draws(), grow).is_some()
    };
    works(own, true).then_some(())?;
    let others = (0..atlas.classes.len()).filter(|&class| class != own);
    let mut classes: Vec<usize> = std::iter::once(own).chain(others.filter(|&class| works(class, true))).collect();
    // An operand that one class brought in is tried in the others too.
    if classes.len() > 1 {
        classes.retain(|&class| works(class, false));
    }
    classes.sort_unstable();
    let (parts, needs, identity) = widener.write(&nodes, &classes);
    let only_for = atlas.shortened(Condition::all([atlas.only(classes), needs]));
    let Widener { mut widened, mut variants, .. } = widener;
    widened
        .stretches
        .iter_mut()
        .for_each(|stretch| stretch.when = Condition::all([only_for.clone(), stretch.when.clone()]));
    variants.extend(wanted(&only_for));
    let named = family.products.iter().filter(|product| only_for.holds(family, product));
    widened.test.key = fingerprint(&(identity, &only_for), 8);
    widened.test.family = Some(Box::new(Variability {
        drawn_from: product.name.clone(),
        products: named.map(|product| product.name.clone()).collect(),
        variants: family.variants.iter().filter(|name| variants.contains(*name)).cloned().collect(),
        only_for,
        parts,
    }));
    Some(widened)
}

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
                Node::Move(movement, known) => {
                    match &movement.label {
                        Some(label) if self.atlas.union.hides(Mark::Step(label.step)) => {
                            walk.leave(walk.step().filter(|step| step.kind == label.step)?)
                        }
                        Some(label) => {
                            let (model, within) = (&self.seed.machine.model, walk.step()?.within);
                            let args = draws.take(&mut walk, label, model).ok()??;
                            let step = Step { args, within, ..bare_step(model, label.step) };
                            (**known.get_or_insert_with(|| step.clone().into()) == step).then_some(())?;
                        }
                        None => {}
                    }
                    replay::pass(&mut walk, &movement.marks)?;
                }
                Node::Fork(fork, ways) => walk = self.cross(*fork, ways, class, &walk, draws.fragment(), grow)?,
            }
        }
        Some(walk)
    }

    /// Where the ways through a fork meet.
    fn cross(
        &self,
        id: usize,
        ways: &mut Vec<Way<'m>>,
        class: usize,
        start: &Walk<'a>,
        key: u64,
        grow: bool,
    ) -> Option<Walk<'a>> {
        let (union, mut join) = (&self.atlas.union, None);
        let mut works = |way: &mut Way<'m>| {
            let end = self.play(&mut way.nodes, class, start.clone(), Draws::new(key), grow);
            let works = end.is_some_and(|end| replay::meet(join.get_or_insert_with(|| end.clone()), &end));
            if works {
                way.works.insert(class)
            } else {
                way.works.remove(&class)
            };
            (works, join.clone())
        };
        let goal = ways.iter_mut().map(&mut works).fold(None, |_, (_, join)| join)?;
        let fork = &union.forks[id];
        let known: BTreeSet<usize> = ways.iter().map(|way| way.index).collect();
        for (_, &(mark, _)) in fork.ways.iter().enumerate().filter(|(index, _)| grow && !known.contains(index)) {
            let own = Some(&self.seed.machine.product).filter(|own| self.fits(own, class, mark)).cloned();
            let found = [own, self.atlas.example(class, mark)].into_iter().flatten().find_map(|product| {
                let mut way = Way::new(union, id, &detour::find(union, fork, mark, &product, start, &goal)?)?;
                works(&mut way).0.then_some(way)
            });
            ways.extend(found);
        }
        Some(goal)
    }

    fn fits(&self, product: &Product, class: usize, way: Mark) -> bool {
        self.atlas.union.allows(product, way) && self.atlas.class_of(product) == Some(class)
    }

    /// Adds a sequence, which works in these classes, to the test.
    /// Gives its parts, what it needs of a product, and a hash of its scenarios.
    fn write(&mut self, nodes: &[Node<'m>], classes: &[usize]) -> (Vec<Part>, Condition, String) {
        let (union, machine) = (&self.atlas.union, self.seed.machine);
        let (mut parts, mut needs, mut identity) = (Vec::new(), IndexSet::new(), Vec::new());
        let (mut stretch, mut own, mut places) = (Stretch::default(), Test::default(), Vec::new());
        for node in nodes {
            match node {
                Node::Move(movement, step) => {
                    if let Some((label, step)) = movement.label.as_ref().zip(step.as_deref()) {
                        places.push(self.widened.test.steps.len());
                        self.widened.test.steps.push(Step::default());
                        own.steps.push(step.clone());
                        identity.push(format!("{}:{}", step.use_case, label.show(&machine.model)));
                        stretch.marks.push(Mark::Step(label.step));
                        stretch.labels.push(label.clone());
                        match parts.last_mut() {
                            Some(Part::Steps(count)) => *count += 1,
                            _ => parts.push(Part::Steps(1)),
                        }
                    }
                    needs.extend(movement.marks.iter().filter_map(|mark| union.conditions.get(mark)).cloned());
                    stretch.marks.extend(movement.marks.iter().filter(|mark| !union.hides(**mark)));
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
                    stretch.marks.push(Mark::Execution);
                }
            }
        }
        let test = &mut self.widened.test;
        (own.goals, own.requirements) = (std::mem::take(&mut test.goals), std::mem::take(&mut test.requirements));
        note_marks(machine, &stretch.marks, &mut own);
        (test.goals, test.requirements) = (own.goals, own.requirements);
        places.into_iter().zip(own.steps).for_each(|(place, step)| test.steps[place] = step);
        self.widened.stretches.push(stretch);
        (parts, Condition::all(needs), fingerprint(&identity, 16))
    }

    fn operand(&mut self, fork: usize, way: &Way<'m>, classes: &[usize]) -> (Operand, String) {
        let (atlas, first) = (self.atlas, self.widened.stretches.len());
        let (mark, name) = &atlas.union.forks[fork].ways[way.index];
        let possible = classes.iter().filter(|&&class| atlas.example(class, *mark).is_some());
        let (works, fails): (Vec<usize>, Vec<usize>) = possible.partition(|class| way.works.contains(class));
        let (parts, needs, identity) = self.write(&way.nodes, &works);
        let own = atlas.union.conditions[mark].clone();
        self.variants.extend(wanted(&own));
        let when = Condition::all([own, atlas.simplified(needs), atlas.separate(works, fails)]);
        for stretch in &mut self.widened.stretches[first..] {
            stretch.when = Condition::all([when.clone(), stretch.when.clone()]);
        }
        (Operand { variant: name.clone(), when, drawn: false, parts }, format!("{name}:{identity}"))
    }
}
