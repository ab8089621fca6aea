//! The states of the machine that fit a sequence of steps, or a flow, which leaves its values open.
//!
//! Where paths meet, their probabilities are summed; or, for a witness, the likelier path is kept.

use indexmap::IndexMap;
use indexmap::map::Entry;
use rustc_hash::FxBuildHasher;

use super::ceiling::log_highest_values;
use crate::base::diagnostic::Diagnostic;
use crate::machine::{Chances, Data, Label, Machine, Mark, Offer, Script, StepOp, Value, Walk, log_sum};

/// The states that may fit one sequence, and the choices that may be taken on the way to them.
const MAX_FITS: usize = 200_000;
/// What comes before the first link of a path.
const NONE: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Fit<'m> {
    pub walk: Walk<'m>,
    /// Whether it has passed what the use must.
    pub has_passed: bool,
    /// The logarithm of its probability.
    pub log: f64,
    /// The last link of its path, if paths are kept.
    link: u32,
}

impl<'m> Fit<'m> {
    pub(super) fn new(walk: Walk<'m>, has_passed: bool, log: f64) -> Self {
        Fit { walk, has_passed, log, link: NONE }
    }
}

/// What is seen of a step.
#[derive(Clone, Copy)]
pub(super) enum Sight<'l> {
    Label(&'l Label),
    /// Its values are left open.
    Flow(&'l Label),
}

/// A stretch of a path. Paths share their beginnings.
struct Link {
    before: u32,
    marks: Vec<Mark>,
    label: Option<Label>,
}

/// Values for the placeholders of one step.
#[derive(Clone, Default)]
pub(super) struct Draw {
    pub label: Label,
    /// The logarithm of their chance.
    pub log: f64,
    data: Data,
}

pub(super) struct Fitter<'m> {
    machine: &'m Machine,
    through: &'m [Mark],
    /// It is kept only for a witness.
    trail: Option<Vec<Link>>,
    /// The states that it has handled.
    pub effort: usize,
}

type Merged<'m> = IndexMap<(Vec<u64>, bool), Fit<'m>, FxBuildHasher>;

impl<'m> Fitter<'m> {
    /// A use must pass one of `through`, unless it is empty.
    pub(super) fn new(machine: &'m Machine, through: &'m [Mark]) -> Self {
        Fitter { machine, through, trail: None, effort: 0 }
    }

    pub(super) fn start(&self) -> Fit<'m> {
        Fit::new(Walk::new(self.machine), self.through.is_empty(), 0.0)
    }

    /// The likeliest path that shows these steps and then ends (Viterbi's algorithm).
    pub(super) fn witness<'l>(mut self, sights: impl Iterator<Item = Sight<'l>>) -> Result<Script, Diagnostic> {
        let lost = || Diagnostic::general("a ranked scenario cannot be followed again");
        self.trail = Some(Vec::new());
        let mut fits = self.spread(vec![self.start()])?.ok_or_else(lost)?;
        for sight in sights {
            fits = self.after(fits, sight)?.ok_or_else(lost)?;
        }
        let ended = fits.into_iter().filter(|fit| fit.has_passed && fit.walk.step().is_none());
        let mut last = ended.max_by(|a, b| a.log.total_cmp(&b.log)).ok_or_else(lost)?.link;
        let trail = self.trail.unwrap_or_default();
        let mut script = Script::default();
        while let Some(link) = trail.get(last as usize) {
            script.marks.extend(link.marks.iter().rev());
            script.labels.extend(link.label.clone());
            last = link.before;
        }
        script.marks.reverse();
        script.labels.reverse();
        Ok(script)
    }

    /// Those that take this step, run on to their next. There are none if they are too many to follow.
    pub(super) fn after(&mut self, fits: Vec<Fit<'m>>, sight: Sight) -> Result<Option<Vec<Fit<'m>>>, Diagnostic> {
        let mut onward = Vec::new();
        for Fit { mut walk, has_passed, log, link } in fits {
            let Some(step) = walk.step() else { continue };
            let draws = match sight {
                Sight::Label(label) if step.is(label) => Vec::from_iter(Draw::of(&walk, step, label)?),
                Sight::Flow(label) if step.is(label) => match Draw::likeliest(&walk, step, MAX_FITS)? {
                    (all, f64::NEG_INFINITY) if onward.len() < MAX_FITS => all,
                    _ => return Ok(None),
                },
                _ => continue,
            };
            walk.leave(step);
            for Draw { label, log: drawn, data } in draws {
                let mut fit = Fit { walk: walk.clone(), has_passed, log: log + drawn, link };
                fit.walk.data = data;
                self.note(&mut fit, Some(label));
                onward.push(fit);
            }
        }
        self.spread(onward)
    }

    /// Runs each on to its next steps, or to the end, through every choice. Their probabilities then total 1.
    pub(super) fn spread(&mut self, mut fits: Vec<Fit<'m>>) -> Result<Option<Vec<Fit<'m>>>, Diagnostic> {
        let total = log_sum(fits.iter().map(|fit| fit.log));
        for fit in &mut fits {
            fit.log -= total;
        }
        let limit = self.effort + 5 * MAX_FITS;
        let mut settled = Merged::default();
        let mut chances = Chances::new();
        while !fits.is_empty() {
            self.effort += fits.len();
            let mut choosing = Merged::default();
            for mut fit in fits.drain(..) {
                let is_at_choice = fit.walk.settle()?.is_some();
                self.note(&mut fit, None);
                self.merge(if is_at_choice { &mut choosing } else { &mut settled }, fit);
            }
            for mut fit in choosing.into_values() {
                let Some(choose) = fit.walk.settle()? else { continue };
                self.machine.chances(fit.walk.node, choose, &fit.walk.data, &mut chances)?;
                for (branch, chance) in choose.branches.iter().zip(&chances).filter(|(_, chance)| **chance > 0.0) {
                    let mut taken = Fit { log: fit.log + libm::log(*chance), ..fit.clone() };
                    taken.walk.take_branch(*branch);
                    fits.push(taken);
                }
                if self.effort > limit || settled.len() + fits.len() > MAX_FITS {
                    return Ok(None);
                }
            }
        }
        Ok(Some(settled.into_values().collect()))
    }

    /// Takes from a walk the marks that it has left.
    fn note(&mut self, fit: &mut Fit, label: Option<Label>) {
        let marks = std::mem::take(&mut fit.walk.marks);
        fit.has_passed = fit.has_passed || marks.iter().any(|mark| self.through.contains(mark));
        if let Some(trail) = &mut self.trail {
            trail.push(Link { before: fit.link, marks, label });
            fit.link = trail.len() as u32 - 1;
        }
    }

    fn merge(&self, merged: &mut Merged<'m>, fit: Fit<'m>) {
        let mut key = Vec::new();
        fit.walk.pack(&mut key);
        match merged.entry((key, fit.has_passed)) {
            Entry::Vacant(place) => {
                place.insert(fit);
            }
            Entry::Occupied(place) => {
                let known = place.into_mut();
                if self.trail.is_none() {
                    known.log = log_sum([known.log, fit.log].into_iter());
                } else if fit.log > known.log {
                    *known = fit;
                }
            }
        }
    }
}

impl Draw {
    /// That of this label, if the step that the walk stands at can show it.
    pub(super) fn of(walk: &Walk, step: &StepOp, label: &Label) -> Result<Option<Draw>, Diagnostic> {
        let mut data = walk.data.clone();
        let mut log = 0.0;
        for (placeholder, value) in step.placeholders.iter().zip(&label.values) {
            let chance = walk.machine.offer(walk.node, placeholder, &data)?.chance(value);
            if chance == 0.0 {
                return Ok(None);
            }
            log += libm::log(chance);
            data.draw(placeholder, value);
        }
        Ok(Some(Draw { label: label.clone(), log, data }))
    }

    /// The likeliest, `most` at most, and the logarithm of a bound on the chance of any other.
    pub(super) fn likeliest(walk: &Walk, step: &StepOp, most: usize) -> Result<(Vec<Draw>, f64), Diagnostic> {
        let label = step.label();
        let mut draws = vec![Draw { label, log: 0.0, data: walk.data.clone() }];
        let mut log_omitted = f64::NEG_INFINITY;
        // Each with the rank of the draw that it extends. Only those that stay get a copy of its data.
        let mut longer: Vec<(usize, Value, f64)> = Vec::new();
        for (index, placeholder) in step.placeholders.iter().enumerate() {
            let mut best_omitted = f64::NEG_INFINITY;
            let offers = draws.iter().map(|draw| walk.machine.offer(walk.node, placeholder, &draw.data));
            let offers: Vec<_> = offers.collect::<Result<_, _>>()?;
            let is_cut = offers.iter().map(|offer| offer.count()).sum::<u128>() > most as u128;
            for (rank, (draw, offer)) in draws.iter().zip(offers).enumerate() {
                // The jth value after the ith draw has i·j combinations before it that are as likely.
                let room = if is_cut { most / (rank + 1) } else { most };
                // The values of a range are all as likely, and may be too many to list.
                let listed =
                    offer.count().min(if matches!(offer, Offer::Range(..)) { room as u128 + 1 } else { u128::MAX });
                let mut values: Vec<_> = (0..listed as u64).map(|index| offer.get(index)).collect();
                values.sort_by(|a, b| b.1.total_cmp(&a.1));
                if let Some((_, chance)) = values.get(room) {
                    best_omitted = best_omitted.max(draw.log + libm::log(*chance));
                }
                values.truncate(room);
                // The values of a range share one logarithm.
                for alike in values.chunk_by(|a, b| a.1 == b.1) {
                    let log = draw.log + libm::log(alike[0].1);
                    longer.extend(alike.iter().map(|(value, _)| (rank, value.clone(), log)));
                }
            }
            longer.sort_by(|a, b| b.2.total_cmp(&a.2));
            best_omitted = longer.get(most).map_or(best_omitted, |(_, _, log)| best_omitted.max(*log));
            longer.truncate(most);
            if best_omitted > f64::NEG_INFINITY {
                let rest = log_highest_values(walk.machine, walk.node, &step.placeholders[index + 1..]);
                log_omitted = log_omitted.max(best_omitted + rest);
            }
            let mut children = vec![0; draws.len()];
            for (rank, ..) in &longer {
                children[*rank] += 1;
            }
            let extended = |(rank, value, log): (usize, Value, f64)| {
                children[rank] -= 1;
                let mut draw = if children[rank] == 0 { std::mem::take(&mut draws[rank]) } else { draws[rank].clone() };
                draw.data.draw(placeholder, &value);
                draw.label.values.push(value);
                Draw { log, ..draw }
            };
            draws = longer.drain(..).map(extended).collect();
        }
        Ok((draws, log_omitted))
    }
}
