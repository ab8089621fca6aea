//! Leads a test on from the system's first choice: it follows whichever allowed step the system takes, and draws the
//! actors' steps given all that has happened.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::choices;
use super::judge::Halt;
use super::player::{Abort, Played, Player};
use super::timely::Timely;
use crate::base::diagnostic::Diagnostic;
use crate::base::job::Job;
use crate::chain::{Chain, LabelId, NextStep, Stage, Stepwise};
use crate::machine::{Label, Machine};
use crate::model::{SYSTEM_ACTOR, StepId};
use crate::sample::{Dice, Given, HiddenDraw, Live, Steering, UniqueNames, Way, is_alike, shown_values, too_long};
use crate::suite::{Observed, Said, Severity, Step, Test, Verdict, placeholders};

/// The chain of the uses that pass through something, as the actors' steps are drawn from it.
pub(super) struct Conditional<'f> {
    chain: &'f Chain,
    stepwise: Stepwise,
    /// For each bound profile, how its uses begin.
    first: Vec<Vec<NextStep>>,
}

/// Where the actors' steps come from.
pub(super) enum Stimuli<'f> {
    /// They are drawn under this bound profile.
    Usage(u32),
    /// They are drawn among that profile's uses that pass through something.
    Through { bound_profile: u32, conditional: &'f Conditional<'f>, next_steps: Vec<NextStep> },
    /// Likewise where labels do not tell the states, until the use has passed through it.
    Steered(u32, Stage, &'f Steering<'f>),
    /// They are given. The test ends when the list does.
    Listed(VecDeque<Stimulus>),
}

impl Stimuli<'_> {
    fn bound_profile(&self) -> Option<u32> {
        match *self {
            Self::Usage(own) | Self::Through { bound_profile: own, .. } | Self::Steered(own, ..) => Some(own),
            Self::Listed(_) => None,
        }
    }
}

/// An actor's step, with any concrete values that it must keep.
#[derive(Clone)]
pub(super) struct Stimulus {
    pub label: Label,
    pub values: Vec<Option<Json>>,
    /// Two lines of one step may differ in this alone.
    pub takes: Option<f64>,
}

pub(super) struct Follower<'f, 'm> {
    machine: &'m Machine,
    live: Live<'m>,
    /// There is none until a step has come late for some branch.
    timely: Option<Timely<'m>>,
    stimuli: Stimuli<'f>,
    dice: Dice,
    max_steps: usize,
    /// The scenario so far.
    pub labels: Vec<Label>,
    /// Wherever the system had a choice: the place among the steps, what it could say, and whether it could be silent.
    choices: Vec<(usize, Vec<Step<'m>>, bool)>,
}

impl<'f> Conditional<'f> {
    pub(super) fn new(machine: &Machine, chain: &'f Chain, job: &Job) -> Result<Self, Diagnostic> {
        let first = (0..machine.bound_profiles.len() as u32)
            .map(|bound_profile| Stepwise::first(chain, bound_profile))
            .collect();
        Ok(Conditional { chain, stepwise: Stepwise::new(chain, LabelId::raw, job)?, first })
    }

    pub(super) fn stimuli(&'f self, bound_profile: u32) -> Stimuli<'f> {
        Stimuli::Through { bound_profile, conditional: self, next_steps: self.first[bound_profile as usize].clone() }
    }

    /// Draws one of these by its share of their probability. There is no label for the end of the use.
    fn draw(&self, next_steps: &[NextStep], dice: &mut Dice) -> Option<&'f Label> {
        let total = total_probability(next_steps);
        let drawn = dice.pick(next_steps.iter().map(|next_step| next_step.probability / total));
        self.label(next_steps.get(drawn)?)
    }

    /// Replaces the steps that could come next by those that can come after the one that was `taken`.
    fn advance(&self, next_steps: &mut Vec<NextStep>, taken: &Label) {
        let mut fitting = std::mem::take(next_steps);
        fitting.retain(|next_step| self.label(next_step) == Some(taken));
        let total = total_probability(&fitting);
        let states = fitting.iter().map(|next_step| (next_step.target, next_step.probability / total));
        self.stepwise.onward(states, next_steps);
    }

    fn label(&self, next_step: &NextStep) -> Option<&'f Label> {
        self.chain.labels.get(LabelId::from_raw(next_step.sight))
    }
}

fn total_probability(next_steps: &[NextStep]) -> f64 {
    next_steps.iter().map(|next_step| next_step.probability).sum()
}

/// Keeps only the ways that are wanted, if any is.
fn prefer(ways: &mut Vec<Way>, is_wanted: impl Fn(&Way) -> bool) {
    if ways.iter().any(&is_wanted) {
        ways.retain(is_wanted);
    }
}

impl<'f, 'm> Follower<'f, 'm> {
    pub(super) fn new(
        machine: &'m Machine,
        stimuli: Stimuli<'f>,
        mut dice: Dice,
        names: UniqueNames,
        max_steps: usize,
    ) -> Result<Self, Diagnostic> {
        let live = Live::new(machine, dice.fork(), names)?;
        Ok(Follower { machine, live, timely: None, stimuli, dice, max_steps, labels: Vec::new(), choices: Vec::new() })
    }

    /// Takes note of a step that was played from the script.
    pub(super) fn catch_up(
        &mut self,
        label: &Label,
        step: &Step,
        hidden_draws: &[HiddenDraw],
        took: f64,
    ) -> Result<(), Diagnostic> {
        let shown = shown_values(step);
        let given = Given { label: Some(label), shown: Some(&shown), hidden_draws, ..Given::default() };
        let mut ways = self.live.ways(|kind| (kind == label.step).then_some(given))?;
        prefer(&mut ways, |way| is_alike(&way.step, step));
        self.take_after(ways, hidden_draws, took)?;
        Ok(())
    }

    pub(super) fn requirements(&self) -> Vec<String> {
        self.live.requirements.iter().map(|&id| self.machine.model.requirements[id].id.clone()).collect()
    }

    /// The steps of a test that stopped, as far as they tell which requirements the failing one shows.
    pub(super) fn rest_of_exchange(&self, played: &Played) -> Result<Vec<Step<'m>>, Diagnostic> {
        let due = played.at.as_ref().filter(|_| self.labels.len() == played.steps.len());
        self.live.clone().rest_of_exchange(due)
    }

    /// The steps of a test that failed, and the answers that the system still owed, as a test that needs no model.
    pub(super) fn replay(&self, played: &Played<'m>) -> Result<Test<'m>, Diagnostic> {
        let mut steps: Vec<Step> = played.steps.iter().chain(&played.at).take(self.labels.len()).cloned().collect();
        for (place, allowed, may_be_silent) in &self.choices {
            if let Some(step) = steps.get_mut(*place) {
                step.alternatives = allowed.iter().filter(|other| *other != step).cloned().collect();
                step.optional = *may_be_silent && step.is_observation();
            }
        }
        let due = played.at.as_ref().filter(|_| self.labels.len() == played.steps.len());
        let (owed, alternatives) = self.live.clone().answers(due)?;
        steps.extend(owed);
        Ok(Test { id: played.record.id.clone(), steps, alternatives, ..Test::default() })
    }

    /// The worst of the answers that the stimulus just taken may have.
    pub(super) fn severity_of_answers(&self) -> Option<Severity> {
        self.live.clone().severity_of_answers().unwrap_or_default()
    }

    /// Plays the rest of a test.
    pub(super) fn lead(&mut self, player: &mut Player<'_, 'm>) -> Result<(), Abort> {
        loop {
            if player.steps.len() > self.max_steps {
                return Err(too_long(self.max_steps).into());
            }
            let expected = self.live.expected()?;
            let silence = self.live.silence();
            let steps: Vec<&Step> = expected.iter().map(|way| &way.step).collect();
            let heard = player.listen(&steps, silence.is_some(), |observed, said| self.recognise(observed, said))?;
            for choice in choices::visited(&self.machine.model, &self.live, &expected, silence, heard.as_deref()) {
                player.choices.add(&choice);
            }
            if expected.len() + usize::from(silence.is_some()) > 1 || expected.iter().any(|way| way.is_pattern) {
                let steps = expected.into_iter().map(|way| way.step).collect();
                self.choices.push((player.steps.len(), steps, silence.is_some()));
            }
            if let Some(ways) = heard {
                let took = player.waited();
                if let Some(step) = self.due_at_once(&ways).filter(|_| player.has_asked_again()) {
                    let halt = Halt::new(
                        Verdict::Fail,
                        "this came only when it was asked for again, which the test's profile does not allow",
                    );
                    return Err(player.stop_at(step.clone(), halt).into());
                }
                let step = self.take_in_play(player, ways, took)?;
                player.accept_after(step, took)?;
            } else if let Some(ways) = self.next_stimulus()? {
                let step = self.take_in_play(player, ways, 0.0)?;
                player.stimulate(step)?;
            } else {
                return match &self.timely {
                    Some(timely) if !timely.may_end() => Err(timely.failure().into()),
                    _ => Ok(()),
                };
            }
        }
    }

    /// The step as the use's own profile has it, if that wants it as the first answer.
    fn due_at_once<'w>(&self, ways: &'w [Way<'m>]) -> Option<&'w Step<'m>> {
        let own = || ways.iter().filter(|way| Some(way.bound_profile()) == self.stimuli.bound_profile());
        own().next().filter(|_| own().all(|way| way.step.eventually.is_none())).map(|way| &way.step)
    }

    /// Plays its stimuli on the model alone, with the system taking its likeliest steps.
    ///
    /// It tells whether they may come to the step that is `wanted`, as they may wherever the system has a choice.
    pub(super) fn dry_run(mut self, wanted: Option<StepId>) -> Result<bool, Abort> {
        let mut has_choice = false;
        while self.labels.len() <= self.max_steps {
            let expected = self.live.expected()?;
            has_choice |= expected.len() + usize::from(self.live.silence().is_some()) > 1;
            has_choice |= expected.iter().any(|way| way.is_pattern);
            let likeliest = expected.into_iter().next();
            let is_actors_turn = self.live.silence().is_some() && self.can_stimulate()?;
            if !is_actors_turn && let Some(way) = likeliest {
                self.take(vec![way])?;
            } else if let Some(ways) = self.next_stimulus()? {
                self.take(ways)?;
            } else {
                break;
            }
        }
        Ok(has_choice || wanted.is_none_or(|wanted| self.labels.iter().any(|label| label.step == wanted)))
    }

    fn can_stimulate(&self) -> Result<bool, Diagnostic> {
        if let Stimuli::Listed(listed) = &self.stimuli
            && let Some(next) = listed.front()
        {
            return Ok(!self.ways_to(&next.label, Some(&next.values))?.is_empty());
        }
        Ok(true)
    }

    fn ways_to(&self, label: &Label, shown: Option<&[Option<Json>]>) -> Result<Vec<Way<'m>>, Diagnostic> {
        let mut ways = self
            .live
            .ways(|kind| (kind == label.step).then_some(Given { label: Some(label), shown, ..Given::default() }))?;
        // A step that was drawn here is known in every value. Of one that is given, only what is drawn must be alike.
        if shown.is_none() {
            ways.retain(|way| way.label == *label);
        }
        Ok(ways)
    }

    /// The ways in which the model allows what was observed, if there are any.
    fn recognise(&self, observed: &Observed, said: Said) -> Result<Option<Vec<Way<'m>>>, Diagnostic> {
        let model = &*self.machine.model;
        let shown = if observed.text.contains('{') { observed.values(placeholders(&observed.text)) } else { vec![] };
        let is_it = |kind: StepId| model.steps[kind].actor == SYSTEM_ACTOR && model.steps[kind].text == observed.text;
        let mut ways = self.live.ways(|kind| {
            is_it(kind).then_some(Given {
                label: None,
                shown: Some(&shown),
                strict: true,
                said: Some(said),
                hidden_draws: &[],
            })
        })?;
        ways.retain(|way| observed.is_in_lane_of(&way.step));
        Ok(if ways.is_empty() { None } else { Some(ways) })
    }

    /// The ways of the actors' next step, or none at the end.
    fn next_stimulus(&mut self) -> Result<Option<Vec<Way<'m>>>, Abort> {
        let model = &*self.machine.model;
        let mut takes = None;
        let (label, shown) = match &mut self.stimuli {
            Stimuli::Usage(bound_profile) => (self.live.draw(*bound_profile, &mut self.dice)?, None),
            Stimuli::Steered(profile, stage, steering) => {
                (steering.draw(&self.live, *profile, *stage, &mut self.dice)?, None)
            }
            Stimuli::Listed(listed) => match listed.pop_front() {
                Some(stimulus) => {
                    takes = stimulus.takes;
                    (Some(stimulus.label), Some(stimulus.values))
                }
                None => (None, None),
            },
            Stimuli::Through { bound_profile, conditional, next_steps } => {
                next_steps.retain(|next_step| {
                    conditional.label(next_step).is_none_or(|label| model.steps[label.step].actor != SYSTEM_ACTOR)
                });
                // The system has left the use's profile, which it can only do once no use can miss the mark.
                if next_steps.is_empty() {
                    self.stimuli = Stimuli::Usage(*bound_profile);
                    return self.next_stimulus();
                }
                (conditional.draw(next_steps, &mut self.dice).cloned(), None)
            }
        };
        let Some(label) = label else {
            self.live.finish();
            return Ok(None);
        };
        let mut ways = self.ways_to(&label, shown.as_deref())?;
        if let Stimuli::Usage(bound_profile) | Stimuli::Through { bound_profile, .. } = self.stimuli {
            self.live.draw_values(&mut ways, bound_profile, &mut self.dice);
        } else if let Stimuli::Steered(bound_profile, stage, steering) = self.stimuli {
            steering.draw_values(&self.live, &mut ways, bound_profile, stage, &mut self.dice)?;
        } else if let Some(shown) = &shown {
            prefer(&mut ways, |way| shown_values(&way.step) == *shown);
            prefer(&mut ways, |way| way.step.takes == takes);
        }
        if ways.is_empty() {
            return Err(Halt::new(Verdict::Inconclusive, "the model does not allow the next step here").into());
        }
        Ok(Some(ways))
    }

    /// Takes a step of a test in play, which stops there if only a ruled-out branch has that step.
    fn take_in_play(&mut self, player: &mut Player<'_, 'm>, ways: Vec<Way<'m>>, took: f64) -> Result<Step<'m>, Abort> {
        match self.take_after(ways, &[], took)? {
            (step, None) => Ok(step),
            (step, Some(halt)) => Err(player.stop_at(step, halt).into()),
        }
    }

    /// Takes a step that took so many seconds. It gives the step with the timer that holds, and any failure.
    fn take_after(
        &mut self,
        ways: Vec<Way<'m>>,
        hidden_draws: &[HiddenDraw],
        took: f64,
    ) -> Result<(Step<'m>, Option<Halt>), Diagnostic> {
        if self.timely.is_none() {
            self.timely = Timely::if_late(&self.live, &ways, took);
        }
        let mut fitting: Vec<(Label, Step)> =
            self.timely.iter().flat_map(|_| &ways).map(|way| (way.label.clone(), way.step.clone())).collect();
        let own = self.stimuli.bound_profile().filter(|&own| ways.iter().any(|way| way.bound_profile() == own));
        let step = self.take(ways)?;
        let Some(timely) = &mut self.timely else { return Ok((step, None)) };
        fitting.retain(|(_, other)| step.is_observation() || is_alike(other, &step));
        Ok(match timely.take(&fitting, hidden_draws, took, own)? {
            Some(Step { within, not_before, eventually, .. }) => {
                (Step { within, not_before, eventually, ..step }, None)
            }
            None => (step, Some(timely.failure())),
        })
    }

    fn take(&mut self, ways: Vec<Way<'m>>) -> Result<Step<'m>, Diagnostic> {
        if ways.is_empty() {
            return Err(Diagnostic::general("a test has a step that its own model does not allow"));
        }
        if let Stimuli::Steered(bound_profile, stage, steering) = self.stimuli {
            self.stimuli = match steering.stage_after(stage, &ways) {
                Some(stage) => Stimuli::Steered(bound_profile, stage, steering),
                None => Stimuli::Usage(bound_profile),
            };
        }
        let (label, step) = self.live.take(ways)?;
        if let Stimuli::Through { conditional, next_steps, .. } = &mut self.stimuli {
            conditional.advance(next_steps, &label);
        }
        self.labels.push(label);
        Ok(step)
    }
}
