//! Leads a test on from the system's first choice: it follows whichever allowed step the system takes, and draws the
//! actors' steps given all that has happened.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::adapter::{Halt, Observed};
use super::choices;
use super::play::{Abort, Played, Player};
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, LabelId, NextStep, Stepwise};
use crate::machine::{Label, Machine};
use crate::model::{SYSTEM_ACTOR, StepId};
use crate::sample::{Dice, Given, Live, Purpose, Way, longer, too_long};
use crate::suite::{Step, Verdict};

/// The chain of the uses that pass through something, as the actors' steps are drawn from it.
pub struct Conditional<'f> {
    chain: &'f Chain,
    stepwise: Stepwise,
    /// For each profile's instance, how its uses begin.
    first: Vec<Vec<NextStep>>,
}

/// Who says what the actors do.
pub enum Lead<'f> {
    /// Chance, under this profile's instance.
    Usage(u32),
    /// Chance, among that instance's uses that pass through something. These hops can come next.
    Through(u32, &'f Conditional<'f>, Vec<NextStep>),
    /// A list of steps with their values. The test ends when it does.
    Wishes(VecDeque<(Label, Vec<Option<Json>>)>),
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

impl<'f> Conditional<'f> {
    pub fn new(machine: &Machine, chain: &'f Chain, job: &Job) -> Result<Self, Diagnostic> {
        let first = (0..machine.bound_profiles.len() as u32)
            .map(|bound_profile| Stepwise::first(chain, bound_profile))
            .collect();
        Ok(Conditional { chain, stepwise: Stepwise::new(chain, LabelId::raw, job)?, first })
    }

    pub fn lead(&'f self, bound_profile: u32) -> Lead<'f> {
        Lead::Through(bound_profile, self, self.first[bound_profile as usize].clone())
    }

    fn label(&self, next_step: &NextStep) -> Option<&'f Label> {
        self.chain.labels.get(LabelId::from_raw(next_step.sight))
    }
}

pub fn values(step: &Step) -> Vec<Option<Json>> {
    step.args.iter().map(|arg| arg.value.clone()).collect()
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
        self.live.requirements.iter().map(|&id| self.machine.model.requirements[id].id.clone()).collect()
    }

    /// The steps of a test that stopped, as far as they tell which requirements the failing one shows.
    pub fn rest_of_exchange(&self, played: &Played) -> Result<Vec<Step<'m>>, Diagnostic> {
        let due = played.at.as_ref().filter(|_| self.labels.len() == played.steps.len());
        self.live.clone().rest_of_exchange(due)
    }

    pub fn lead(&mut self, player: &mut Player<'_, 'm>) -> Result<(), Abort> {
        loop {
            if player.steps.len() > self.max_steps {
                return Err(too_long(self.max_steps).into());
            }
            let (expected, silence) = (self.live.expected()?, self.live.silence());
            let steps: Vec<&Step> = expected.iter().map(|way| &way.step).collect();
            let heard = player.listen(&steps, silence.is_some(), |observed| self.recognise(observed))?;
            for choice in choices::visited(&self.machine.model, &self.live, &expected, silence, heard.as_deref()) {
                player.choices.add(&choice);
            }
            match heard {
                Some(ways) => {
                    let within = ways.iter().map(|way| way.step.within).reduce(longer).flatten();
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
    pub fn rehearse(mut self) -> Result<(), Abort> {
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

    fn ways_to(&self, label: &Label, shown: Option<&[Option<Json>]>) -> Result<Vec<Way<'m>>, Diagnostic> {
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
        let said = |kind: StepId| model.steps[kind].actor == SYSTEM_ACTOR && model.steps[kind].text == observed.text;
        let ways =
            self.live.ways(|kind| said(kind).then_some(Given { label: None, shown: Some(&shown), strict: true }))?;
        Ok(Some(ways).filter(|ways| !ways.is_empty()))
    }

    /// The actors' next step, or none at the end.
    fn act(&mut self) -> Result<Option<Step<'m>>, Abort> {
        let model = &*self.machine.model;
        let (label, shown) = match &mut self.lead {
            Lead::Usage(bound_profile) => (self.live.draw(*bound_profile, &mut self.dice)?, None),
            Lead::Wishes(wishes) => wishes.pop_front().unzip(),
            Lead::Through(bound_profile, conditional, next_steps) => {
                next_steps.retain(|next_step| {
                    conditional.label(next_step).is_none_or(|label| model.steps[label.step].actor != SYSTEM_ACTOR)
                });
                // The system has left the use's profile, which it can only do once no use can miss the mark.
                if next_steps.is_empty() {
                    self.lead = Lead::Usage(*bound_profile);
                    return self.act();
                }
                let total: f64 = next_steps.iter().map(|next_step| next_step.probability).sum();
                let next_step =
                    next_steps.get(self.dice.pick(next_steps.iter().map(|next_step| next_step.probability / total)));
                (next_step.and_then(|next_step| conditional.label(next_step)).cloned(), None)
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
        if let Lead::Through(_, conditional, next_steps) = &mut self.lead {
            let mut fitting = std::mem::take(next_steps);
            fitting.retain(|next_step| conditional.label(next_step) == Some(&label));
            let total: f64 = fitting.iter().map(|next_step| next_step.probability).sum();
            conditional
                .stepwise
                .onward(fitting.iter().map(|next_step| (next_step.target, next_step.probability / total)), next_steps);
        }
        self.labels.push(label);
        Ok(step)
    }
}
