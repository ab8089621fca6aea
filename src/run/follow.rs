//! Leads a test on from the system's first choice: it follows whichever allowed step the system takes, and draws the
//! actors' steps given all that has happened.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::adapter::{Halt, Observed};
use super::play::{Break, Player};
use crate::chain::{Chain, Hop, START, StateId, Stepwise};
use crate::diagnostic::Diagnostic;
use crate::machine::{Label, Machine};
use crate::model::SYSTEM_ACTOR;
use crate::sample::{Dice, Given, Live, Purpose, Way, too_long};
use crate::suite::{Choice, Step, Verdict};

/// What stands for the system's silence among its options.
const SILENCE: &str = "(nothing)";

/// Who says what the actors do.
pub enum Lead<'f> {
    /// Chance, under this profile's instance.
    Usage(Option<u32>),
    /// Chance, among the uses that pass through something: their chain, and its states that fit.
    Through(&'f Chain, &'f Stepwise, Vec<(StateId, f64)>),
    /// A list of steps with their values. The test ends when it does.
    Wishes(VecDeque<(Label, Vec<Json>)>),
}

pub struct Follower<'f, 'm> {
    machine: &'m Machine,
    live: Live<'m>,
    lead: Lead<'f>,
    dice: Dice,
    max_steps: usize,
    /// The scenario so far.
    pub labels: Vec<Label>,
}

impl<'f> Lead<'f> {
    pub fn through(chain: &'f Chain, stepwise: &'f Stepwise) -> Self {
        Lead::Through(chain, stepwise, vec![(START, 1.0)])
    }
}

pub fn values(step: &Step) -> Vec<Json> {
    step.args.iter().map(|arg| arg.value.clone().unwrap_or_default()).collect()
}

impl<'f, 'm> Follower<'f, 'm> {
    pub fn new(
        machine: &'m Machine,
        lead: Lead<'f>,
        seed: u64,
        test: u64,
        max_steps: usize,
    ) -> Result<Self, Diagnostic> {
        let mut dice = Dice::new(seed, test, Purpose::Detour);
        Ok(Follower { machine, live: Live::new(machine, dice.fork())?, lead, dice, max_steps, labels: Vec::new() })
    }

    /// Takes note of a step that was played from the script.
    pub fn catch_up(&mut self, label: &Label, step: &Step) -> Result<(), Diagnostic> {
        let shown = values(step);
        let ways = self.live.ways(|kind| {
            (kind == label.step).then_some(Given { label: Some(label), shown: Some(&shown), strict: false })
        })?;
        self.take(ways).map(drop)
    }

    pub fn requirements(&self) -> Vec<String> {
        self.live.requirements.iter().map(|&id| self.machine.model.requirements[id as usize].id.clone()).collect()
    }

    pub fn lead(&mut self, player: &mut Player<'_, 'm>) -> Result<(), Break> {
        loop {
            if player.steps.len() > self.max_steps {
                return Err(too_long(self.max_steps).into());
            }
            let (expected, silence) = (self.live.expected()?, self.live.silence());
            let steps: Vec<&Step> = expected.iter().map(|way| &way.step).collect();
            let heard = player.listen(&steps, silence.is_some(), |observed| self.recognise(observed))?;
            if expected.len() + usize::from(silence.is_some()) > 1 {
                self.tally(&expected, silence, heard.as_deref()).add_to(&mut player.choices);
                self.thin(&expected, silence, heard.as_deref())?;
            }
            match heard {
                // Of two timers on one step, the system may have meant the longer.
                Some(ways) => {
                    let within = ways.iter().map(|way| way.step.within).reduce(|a, b| Some(a?.max(b?))).flatten();
                    player.accept(Step { within, ..self.take(ways)? })?
                }
                None => match self.act()? {
                    Some(step) => player.stimulate(step)?,
                    None => return Ok(()),
                },
            }
        }
    }

    /// Plays its wishes on the model alone, with the system taking its likeliest steps.
    pub fn rehearse(mut self) -> Result<(), Break> {
        while self.labels.len() <= self.max_steps {
            let (expected, silence) = (self.live.expected()?, self.live.silence());
            let quiet = silence.is_some() && self.can_act()?;
            match expected.into_iter().next().filter(|_| !quiet) {
                Some(way) => drop(self.take(vec![way])?),
                None if self.act()?.is_none() => break,
                None => {}
            }
        }
        Ok(())
    }

    fn can_act(&self) -> Result<bool, Diagnostic> {
        let Lead::Wishes(wishes) = &self.lead else { return Ok(true) };
        wishes.front().map_or(Ok(true), |(label, shown)| Ok(!self.ways_to(label, Some(shown))?.is_empty()))
    }

    fn ways_to(&self, label: &Label, shown: Option<&[Json]>) -> Result<Vec<Way<'m>>, Diagnostic> {
        let mut ways = self
            .live
            .ways(|kind| (kind == label.step).then_some(Given { label: Some(label), shown, strict: false }))?;
        // A wish is about what is drawn, but a step that was drawn here is known in every value.
        ways.retain(|way| shown.is_some() || way.label == *label);
        Ok(ways)
    }

    fn recognise(&self, observed: &Observed) -> Result<Option<Vec<Way<'m>>>, Diagnostic> {
        let model = &*self.machine.model;
        let names = observed.text.contains('{').then(|| crate::suite::placeholders(&observed.text));
        let shown = observed.values(names.into_iter().flatten());
        let said = |kind: usize| model.steps[kind].actor == SYSTEM_ACTOR && model.steps[kind].text == observed.text;
        let ways =
            self.live.ways(|kind| said(kind).then_some(Given { label: None, shown: Some(&shown), strict: true }))?;
        Ok(Some(ways).filter(|ways| !ways.is_empty()))
    }

    /// The actors' next step, or none at the end.
    fn act(&mut self) -> Result<Option<Step<'m>>, Break> {
        let model = &*self.machine.model;
        let (label, shown) = match &mut self.lead {
            Lead::Usage(profile) => (self.live.draw(*profile, &mut self.dice)?, None),
            Lead::Wishes(wishes) => wishes.pop_front().unzip(),
            Lead::Through(chain, stepwise, states) => {
                let mut hops = Vec::new();
                stepwise.onward(states.iter().copied(), &mut hops);
                hops.retain(|hop| {
                    chain
                        .labels
                        .get(hop.sight as usize)
                        .is_none_or(|label| model.steps[label.step].actor != SYSTEM_ACTOR)
                });
                let total: f64 = hops.iter().map(|hop| hop.probability).sum();
                let hop = hops.get(self.dice.pick(hops.iter().map(|hop| hop.probability / total)));
                (hop.and_then(|hop| chain.labels.get(hop.sight as usize)).cloned(), None)
            }
        };
        let Some(label) = label else {
            self.live.finish();
            return Ok(None);
        };
        match self.ways_to(&label, shown.as_deref())? {
            ways if ways.is_empty() => {
                Err(Halt::new(Verdict::Inconclusive, "the model does not allow the next step here").into())
            }
            ways => Ok(Some(self.take(ways)?)),
        }
    }

    fn take(&mut self, ways: Vec<Way<'m>>) -> Result<Step<'m>, Diagnostic> {
        if ways.is_empty() {
            return Err(Diagnostic::general("a test has a step that its own model does not allow"));
        }
        let (label, step) = self.live.take(ways)?;
        if let Lead::Through(chain, stepwise, states) = &mut self.lead {
            let fitting = fitting(chain, stepwise, states, |next| next == Some(&label));
            let total: f64 = fitting.iter().map(|hop| hop.probability).sum();
            *states = fitting.iter().map(|hop| (hop.target, hop.probability / total)).collect();
        }
        self.labels.push(label);
        Ok(step)
    }

    /// The system cannot be made to choose as it does in the uses that pass through something. Each option is
    /// favoured there by some factor, and the test goes on with the chance of its factor over the largest. That
    /// gives those uses their right mix, and the tests that end here count against the bound, so it stays valid.
    fn thin(&mut self, expected: &[Way], silence: Option<f64>, heard: Option<&[Way]>) -> Result<(), Halt> {
        let (model, Lead::Through(chain, stepwise, states)) = (&*self.machine.model, &self.lead) else { return Ok(()) };
        let factor = |option: Option<&Label>| {
            let is_it =
                |next: Option<&Label>| next.filter(|label| model.steps[label.step].actor == SYSTEM_ACTOR) == option;
            let among_those: f64 = fitting(chain, stepwise, states, is_it).iter().map(|hop| hop.probability).sum();
            let among_all =
                |label: &Label| expected.iter().filter(|way| way.label == *label).map(|way| way.log.exp()).sum();
            among_those / option.map_or(silence.unwrap_or(0.0), among_all)
        };
        let largest =
            expected.iter().map(|way| Some(&way.label)).chain(silence.map(|_| None)).map(factor).fold(0.0, f64::max);
        // A step with too many values to list has no factor of its own.
        let chance =
            Some(factor(heard.map(|ways| &ways[0].label)) / largest).filter(|chance| chance.is_finite()).unwrap_or(0.0);
        if chance > 1.0 - 1e-9 || self.dice.pick([chance, 1.0 - chance].into_iter()) == 0 {
            return Ok(());
        }
        Err(Halt::new(
            Verdict::Inconclusive,
            "the system's own choice led away from what the test must pass through; where a test can cause the outcome, give it to an actor",
        ))
    }

    /// One visit to a choice. Options go by their step, and by their values only where those are what is chosen.
    fn tally(&self, expected: &[Way], silence: Option<f64>, heard: Option<&[Way]>) -> Choice {
        let model = &*self.machine.model;
        let name = |label: &Label| match expected.iter().filter(|way| way.label.step == label.step).count() {
            1 => model.step_name(label.step),
            _ => label.show(model),
        };
        let mut options = std::collections::BTreeMap::from_iter(silence.map(|chance| (SILENCE.to_string(), chance)));
        expected.iter().for_each(|way| *options.entry(name(&way.label)).or_default() += way.log.exp());
        let taken = heard.map_or(SILENCE.into(), |ways| name(&ways[0].label));
        Choice {
            observed: options.keys().map(|option| u64::from(*option == taken)).collect(),
            expected: options.values().copied().collect(),
            options: options.into_keys().collect(),
        }
    }
}

/// The hops from these states whose step, or whose end, is `wanted`.
fn fitting(
    chain: &Chain,
    stepwise: &Stepwise,
    states: &[(StateId, f64)],
    wanted: impl Fn(Option<&Label>) -> bool,
) -> Vec<Hop> {
    let mut hops = Vec::new();
    stepwise.onward(states.iter().copied(), &mut hops);
    hops.retain(|hop| wanted(chain.labels.get(hop.sight as usize)));
    hops
}
