//! The places that every test of one failure has met: how many uses meet each, and which of them `--known` should name.
//!
//! A place that is narrower than the failing step is named only where chance hardly explains that all the tests met it.
//! A wrong choice costs no soundness: the uses that are left are tested, and show the fault again.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::conditional::{Drawn, Focus, require_partitions};
use super::replay::{chain_if_it_fits, sliced};
use super::{Generator, sizing};
use crate::analysis::{Element, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, Landmark, Sought};
use crate::machine::{Machine, Mark};
use crate::model::StepId;

/// How often any of the places may be named by chance alone.
const FALSE_ALARM: f64 = 0.05;
/// A place that chance explains more often than this is not worth a guess.
const WORTH_A_GUESS: f64 = 0.25;
/// Two shares this near are one.
const ROUNDING: f64 = 1e-6;

pub struct Suspects<'g, 'm> {
    generator: &'g Generator<'m>,
    chain: Cow<'m, Chain>,
    /// The machine of the chain, where that is not the tests' own.
    sliced: Option<Machine>,
    /// How the run's own sample was drawn.
    through: Option<Element>,
    focus: Focus,
}

/// What all the tests of one failure have met.
pub struct Common {
    pub tests: u64,
    /// The one that they failed at.
    pub step: u32,
    pub steps: BTreeSet<u32>,
    /// Each as `pool/name`.
    pub partitions: BTreeSet<String>,
}

/// A place that `--known` accepts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// As `--known` takes it.
    pub name: String,
    pub ground: Ground,
    /// The part of all uses that meet it.
    pub share: f64,
    /// Why the run's own target could then not be planned for.
    pub obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// It is the step at which they failed.
    Step,
    /// Every use that comes to that step meets it.
    Before,
    /// All the tests met it, which had this chance if it has nothing to do with the fault.
    Shown(f64),
    /// Likewise, where that chance is too high to be sure.
    Guessed(f64),
}

/// What could be given to `--known`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SetAside {
    /// The one to take, and then any guess at a narrower one.
    pub offers: Vec<Offer>,
    /// Why the failing step itself would be refused.
    pub refusal: Option<String>,
}

struct Suspect {
    name: String,
    element: Element,
    share: f64,
    /// That a test which comes to the failing step meets it too.
    chance: f64,
}

fn landmark(element: &Element) -> Landmark {
    Landmark { marks: element.marks.clone(), partitions: element.partitions.clone() }
}

impl<'g, 'm> Suspects<'g, 'm> {
    /// There are none where no chain can be had quickly.
    pub fn new(generator: &'g Generator<'m>) -> Result<Option<Self>, Diagnostic> {
        let (machine, header) = (generator.machine, &generator.header);
        let (chain, sliced) = match generator.chain {
            Some(chain) => (Cow::Borrowed(chain), None),
            None => {
                let max_states = generator.job.max_states.min(Job::QUICK_STATE_LIMIT);
                let Some(sliced) = Some(sliced(machine)?).filter(Machine::is_sliced) else { return Ok(None) };
                let chain = chain_if_it_fits(&sliced, &Job { max_states, ..generator.job.clone() })?;
                let Some(chain) = chain else { return Ok(None) };
                (Cow::Owned(chain), Some(sliced))
            }
        };
        let through =
            header.through.as_ref().map(|through| Element::find(&machine.model, &through.name)).transpose()?;
        let known = header.condition.iter().flat_map(|condition| &condition.known);
        let focus = Focus {
            severity: header.condition.as_ref().and_then(|condition| condition.severity),
            known: known.map(|name| Element::find_fault(&machine.model, name)).collect::<Result<_, _>>()?,
        };
        Ok(Some(Suspects { generator, chain, sliced, through, focus }))
    }

    /// The part of all uses that take a step.
    pub fn share_of_step(&self, step: u32) -> Result<f64, Diagnostic> {
        self.mass(Sought::new([Landmark::of(vec![Mark::Step(StepId::from_raw(step))])], None))
    }

    /// No more places are weighed after `until`.
    pub fn set_aside(&self, common: &Common, until: Instant) -> Result<SetAside, Diagnostic> {
        let Some((name, element)) = self.step(common.step) else { return Ok(SetAside::default()) };
        let own = Suspect { name, share: self.share_of_step(common.step)?, element, chance: 1.0 };
        let (suspects, named) = self.weigh(common, &own.element, until)?;
        let by_chance = |suspect: &Suspect| suspect.chance.powf(common.tests as f64);
        let first = |ground: &dyn Fn(&Suspect) -> Option<Ground>| {
            suspects.iter().find_map(|suspect| self.offer(suspect, ground(suspect)?).ok())
        };
        let is_narrower = |suspect: &Suspect| suspect.share < own.share * (1.0 - ROUNDING);
        let at_step = self.offer(&own, Ground::Step);
        let refusal = at_step.as_ref().err().map(|refusal| refusal.message().to_string());
        let shown = first(&|suspect| {
            let is_shown = by_chance(suspect) * named as f64 <= FALSE_ALARM;
            (is_shown && (is_narrower(suspect) || refusal.is_some())).then(|| Ground::Shown(by_chance(suspect)))
        });
        if let Some(shown) = shown {
            return Ok(SetAside { offers: vec![shown], refusal });
        }
        let sure = at_step.ok().or_else(|| first(&|it| (it.chance > 1.0 - ROUNDING).then_some(Ground::Before)));
        let guess = first(&|suspect| {
            let is_worth_it = sure.is_none() || is_narrower(suspect) && by_chance(suspect) <= WORTH_A_GUESS;
            is_worth_it.then(|| Ground::Guessed(by_chance(suspect)))
        });
        Ok(SetAside { offers: sure.into_iter().chain(guess).collect(), refusal })
    }

    /// The other places, the narrowest first, and how many there were to weigh.
    fn weigh(&self, common: &Common, step: &Element, until: Instant) -> Result<(Vec<Suspect>, usize), Diagnostic> {
        let partitions = common.partitions.iter().filter_map(|name| self.partition(name));
        let steps = common.steps.iter().filter(|&&other| other != common.step).filter_map(|&other| self.step(other));
        let places: Vec<(String, Element)> = partitions.chain(steps).collect();
        let (named, reaching) = (places.len(), self.drawn_mass(&[step])?);
        let mut suspects = Vec::new();
        for (name, element) in places.into_iter().take_while(|_| Instant::now() < until) {
            let Some((both, all)) = self.drawn_mass(&[step, &element])?.zip(reaching) else { break };
            let share = self.mass(Sought::new([landmark(&element)], None))?;
            // A place with no part in the chain would seem the narrowest of all.
            if both > 0.0 {
                suspects.push(Suspect { name, element, share, chance: (both / all).min(1.0) });
            }
        }
        suspects.sort_by(|a, b| a.share.total_cmp(&b.share));
        Ok((suspects, named))
    }

    /// The part of all uses that the sample is drawn from, and that meets these. A chain follows one condition at most.
    fn drawn_mass(&self, places: &[&Element]) -> Result<Option<f64>, Diagnostic> {
        let severe = self.focus.severe().map(|named| named.landmark);
        let conditions: Vec<Landmark> = self.through.iter().map(landmark).chain(severe).collect();
        let barred = self.focus.faulty().map(|named| named.landmark);
        if conditions.len() + usize::from(barred.is_some()) > 1 {
            return Ok(None);
        }
        self.mass(Sought::new(places.iter().copied().map(landmark).chain(conditions), barred)).map(Some)
    }

    fn mass(&self, sought: Sought) -> Result<f64, Diagnostic> {
        let marked = sought.marked(&self.chain);
        Ok(Usage::solve(marked.as_ref().unwrap_or(&self.chain), |_| false, self.generator.job)?.reach(sought)?.mass())
    }

    /// It draws up the run's own sample with one more known fault, so it fails where `--known` would.
    fn offer(&self, suspect: &Suspect, ground: Ground) -> Result<Offer, Diagnostic> {
        let Generator { header, machine, job, .. } = self.generator;
        let mut focus = self.focus.clone();
        focus.known.push(suspect.element.clone());
        let machine = self.sliced.as_ref().unwrap_or(*machine);
        require_partitions(machine, &focus.known)?;
        let drawn = Drawn::new(machine, Some(&*self.chain), self.through.as_ref(), &focus, true, job)?;
        let obstacle = match header.plan.clone() {
            _ if header.strata.is_some() => Some("--known cannot be combined with --assume".into()),
            Some(mut plan) => {
                sizing::size(&mut plan, header.time, drawn.condition.as_ref()).err().map(|why| why.message().into())
            }
            None => None,
        };
        Ok(Offer { name: suspect.name.clone(), ground, share: suspect.share, obstacle })
    }

    /// The shortest name that means this step, and no other.
    fn step(&self, step: u32) -> Option<(String, Element)> {
        let (model, id) = (&self.generator.machine.model, StepId::from_raw(step));
        let (step, name) = (model.steps.get(id)?, model.step_name(id));
        let within = format!("{}/{name}", model.flows[step.flow].name);
        let names = step.id.clone().into_iter().chain([name, within.clone(), format!("step {within}")]);
        self.first_meaning(names, |element| element.marks == [Mark::Step(id)])
    }

    fn partition(&self, within: &str) -> Option<(String, Element)> {
        let names = [within.into(), format!("partition {within}")];
        self.first_meaning(names.into_iter(), |element| element.marks.is_empty() && element.partitions.len() == 1)
    }

    fn first_meaning(
        &self,
        names: impl Iterator<Item = String>,
        is_meant: impl Fn(&Element) -> bool,
    ) -> Option<(String, Element)> {
        // A name with a dash in front would be read as an option.
        names.filter(|name| !name.starts_with('-')).find_map(|name| {
            let element = Element::find_fault(&self.generator.machine.model, &name).ok().filter(&is_meant)?;
            Some((name, element))
        })
    }
}
