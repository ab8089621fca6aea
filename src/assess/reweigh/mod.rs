//! What a bound for the weights that were tested proves about other weights of the same steps.
//!
//! It holds for every system. `docs/explanations/a-claim-for-other-weights.md` has the derivation.

mod bound;
mod changes;
mod pairs;
mod shift;
mod sums;
mod ways;

use std::collections::BTreeSet;

use serde::Serialize;

use super::claim::{Claim, Mtbf, Standing, below};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::job::Job;
use crate::base::number::to_f64;
use crate::chain::{Chain, OwnChoices};
use crate::machine::{Binding, BoundPartition, BoundProfile, Machine};
use crate::model::{SYSTEM_ACTOR, Source, Statement};
use crate::stats::Probability;
use crate::study::{Diagnostics, Study};
use crate::suite::{AS_LONG_AS_MODELLED, Origin};
use bound::{Mixing, Part};
use changes::{Changes, hides_value};
use pairs::Pairs;

const TEST_AGAIN: &str = "test under the new weights, with `--profile` or `--set`";

/// The claim for other weights than were tested.
#[derive(Clone, Debug, Serialize)]
pub struct Reweighed {
    /// The model under those weights.
    pub model: Origin,
    pub confidence: Probability,
    pub reliability: Option<Probability>,
    /// Only a claim in hours has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mtbf: Option<Mtbf>,
    /// It is never refuted. There is none without a reliability to show.
    pub claim: Option<Standing>,
    /// On reliability, rounded down. There is none where the results prove nothing.
    pub lower_bound: Option<f64>,
    /// There are none where the tested weights have no bound.
    #[serde(flatten)]
    pub terms: Option<Terms>,
    pub assumptions: Vec<&'static str>,
}

/// The chance that a new use fails is at most `untested` + `factor`·θ^(1 − 1/`exponent`).
#[derive(Clone, Debug, Serialize)]
pub struct Terms {
    /// There is none in the limit, where the factor is the most that any use has become likelier.
    pub exponent: Option<f64>,
    /// There is none if no sum was found to be finite.
    pub factor: Option<f64>,
    /// The part of the new uses that counts as failing, since no test is known to stand for it.
    pub untested: f64,
    /// The places in the model where those uses leave the tested ones.
    pub untested_at: Vec<String>,
    /// Whether the system has choices of its own, which are taken to be the worst for the claim.
    pub own_choices: bool,
}

/// A model with its sources, bound to a profile or to the population.
#[derive(Clone, Copy)]
pub struct Weighed<'a> {
    pub study: &'a Study,
    pub machine: &'a Machine,
}

impl Reweighed {
    /// `tested` must bound the chance of an event among all uses of `old`. `new` is the same text, bound otherwise.
    pub fn new(tested: &Claim, old: Weighed, new: Weighed, job: &Job) -> Result<Reweighed, Diagnostics> {
        let mut claim = Reweighed {
            model: crate::sample::origin(new.machine),
            confidence: tested.confidence.clone(),
            reliability: tested.reliability.clone(),
            claim: tested.reliability.as_ref().map(|_| Standing::NotShown),
            mtbf: None,
            lower_bound: None,
            terms: None,
            assumptions: assumptions(old.machine, new.machine),
        };
        // The new uses take another time, and so the same hours need another reliability.
        if let Some(Mtbf { target, .. }) = tested.mtbf {
            let time = crate::sample::field_time(new.machine, None, job).map_err(|error| new.study.reject(error))?;
            let (mtbf, reliability) = Mtbf::aim(target, time)?;
            (claim.mtbf, claim.reliability) = (Some(mtbf), Some(reliability));
            claim.assumptions.push(AS_LONG_AS_MODELLED);
        }
        let Some(lower_bound) = tested.lower_bound else { return Ok(claim) };
        let (theta, terms) = carry_over((1.0 - lower_bound).next_up(), old, new, job)?;
        if claim.reliability.as_ref().is_some_and(|target| theta <= target.complement().value()) {
            claim.claim = Some(Standing::Shown);
        }
        if let Some(mtbf) = &mut claim.mtbf {
            mtbf.lower_bound = (theta < 1.0).then(|| mtbf.time.least_mtbf(theta));
        }
        if terms.own_choices {
            claim.assumptions.push("the system makes its own choices as it did in the tests");
        }
        Ok(Reweighed { lower_bound: (theta < 1.0).then(|| below(theta)), terms: Some(terms), ..claim })
    }

    /// Whether the claim is shown or, without a reliability to show, anything is.
    pub fn is_good(&self) -> bool {
        self.claim.map_or(self.lower_bound.is_some(), |claim| claim == Standing::Shown)
    }
}

/// The bound on the chance that a `new` use fails, if that of an `old` one is at most `tested`.
pub fn carry_over(tested: f64, old: Weighed, new: Weighed, job: &Job) -> Result<(f64, Terms), Diagnostics> {
    let models = [old, new].map(|side| &side.machine.model);
    if models[0].symbols != models[1].symbols || models[0].variables.len() != models[1].variables.len() {
        let message = "the new params change how many objects the model has, so its uses cannot be paired";
        return Err(Diagnostic::general(message).help(TEST_AGAIN).into());
    }
    // Both are explored, since that also finds the errors that the model has under the new params.
    let system_may_choose = may_choose(old, job)? | may_choose(new, job)?;
    let pair = |old: Member, new: Member| pairs(old, new, system_may_choose, job);
    let [olds, news] = [old, new].map(members);
    for mixture in [&olds, &news].into_iter().filter(|_| system_may_choose) {
        for (index, &one) in mixture.iter().enumerate() {
            for &other in &mixture[..index] {
                if let Some(span) = pair(one, other)?.disagreement {
                    return Err(one.side.study.reject(chooses_profile(span)));
                }
            }
        }
    }
    let (mixing, couples): (_, Vec<_>) = match (&olds[..], &news[..]) {
        (_, [new]) => (Mixing::Old, olds.iter().map(|old| (*old, *new, old.share())).collect()),
        ([old], _) => (Mixing::New, news.iter().map(|new| (*old, *new, new.share())).collect()),
        _ => (Mixing::Both, olds.iter().zip(&news).map(|(old, new)| (*old, *new, new.share())).collect()),
    };
    let all: Vec<Pairs> = couples.iter().map(|&(old, new, _)| pair(old, new)).collect::<Result<_, _>>()?;
    if let Some(span) = all.iter().find_map(|pairs| pairs.reweighed_choice) {
        return Err(new.study.reject(chooses_otherwise(span)));
    }
    job.progress.begin("summing over uses", None);
    let mut parts = Vec::new();
    for (Pairs { graph, .. }, &(.., share)) in all.iter().zip(&couples) {
        parts.push(Part { graph, share, unpaired: graph.unpaired(job)? });
    }
    let bound = bound::best(&parts, mixing, tested, job)?;
    let partings: BTreeSet<Span> = all.iter().flat_map(|pairs| pairs.partings.iter().copied()).collect();
    let mut untested_at: Vec<String> =
        partings.into_iter().filter(|_| bound.unpaired > 0.0).map(|span| new.study.sources().place(span)).collect();
    untested_at.dedup();
    let finite = |figure: f64| figure.is_finite().then_some(figure);
    let terms = Terms {
        exponent: finite(bound.exponent),
        factor: finite(bound.norm),
        untested: bound.unpaired.min(1.0),
        untested_at,
        own_choices: all.iter().any(|pairs| pairs.graph.has_own_choices()),
    };
    Ok((bound.theta.min(1.0), terms))
}

/// One profile of a side.
#[derive(Clone, Copy)]
struct Member<'a> {
    side: Weighed<'a>,
    profile: &'a BoundProfile,
}

fn members(side: Weighed<'_>) -> Vec<Member<'_>> {
    side.machine.bound_profiles.iter().map(|profile| Member { side, profile }).collect()
}

impl Member<'_> {
    fn share(self) -> f64 {
        let total: f64 = self.side.machine.bound_profiles.iter().map(|profile| to_f64(&profile.share)).sum();
        to_f64(&self.profile.share) / total
    }

    fn machine(self, sliced: bool) -> Result<Machine, Diagnostics> {
        let Weighed { study, machine } = self.side;
        let profile = self.profile.profile.map(|profile| study.model.profiles[profile].name.clone());
        study.machine(&Binding { profile, sliced, ..machine.binding.clone() })
    }
}

fn pairs(old: Member, new: Member, system_may_choose: bool, job: &Job) -> Result<Pairs, Diagnostics> {
    if old.profile.params == new.profile.params {
        return Ok(Pairs::alike());
    }
    let study = new.side.study;
    let changes = Changes::new(&study.model, old.profile, new.profile).map_err(|error| study.reject(error))?;
    // What slicing leaves out is the same on both sides only if nothing but weights has changed.
    let machines = [old.machine(changes.are_weights_only)?, new.machine(changes.are_weights_only)?];
    Pairs::new(machines.each_ref(), &changes, system_may_choose, job).map_err(|error| study.reject(error))
}

/// Whether it cannot be ruled out that the system has a choice of its own.
fn may_choose(Weighed { study, machine }: Weighed, job: &Job) -> Result<bool, Diagnostics> {
    let quick = Job { max_states: job.max_states.min(Job::QUICK_STATE_LIMIT), ..job.clone() };
    let Some((chain, _)) = study.chain_within_limit(machine, &Chain::worth_trying(machine, &quick))? else {
        return Ok(true);
    };
    let found = OwnChoices::find(&chain, &study.model, job);
    Ok(!found.complete || !found.choices.is_empty() || shows_unseen(machine))
}

/// Whether a System step shows more than its label, so that its answer may tell paths apart that the chain cannot.
fn shows_unseen(machine: &Machine) -> bool {
    let model = &*machine.model;
    // A concrete value that the steps before have drawn is the same on every path.
    let follows_steps = crate::sample::values_follow_steps(machine) && !machine.profiles_differ_in_data();
    let is_unseen = |source: &Source| match source {
        Source::Into(_) => false,
        _ => source.is_carried_or_loose() || hides_value(source) && !follows_steps,
    };
    let answers =
        model.statements().filter_map(Statement::step).filter(|it| model.steps[it.kind].actor == SYSTEM_ACTOR);
    answers.flat_map(|step| &step.placeholders).any(|placeholder| is_unseen(&placeholder.source))
}

fn chooses_profile(span: Span) -> Diagnostic {
    Diagnostic::error(span, "no claim carries over where the system may answer one profile otherwise than another")
        .label("the profiles of the population differ here")
        .note("note", "the system's answers could then pick the profile, whatever its share")
        .help(TEST_AGAIN)
}

fn chooses_otherwise(span: Span) -> Diagnostic {
    Diagnostic::error(span, "no claim carries over to a system that makes its own choices otherwise")
        .label("the new params change the chance of this")
        .note("note", "what it seldom chose in the tests may be broken")
        .help("test the system while it chooses so, with `--profile` or `--set`")
}

fn assumptions(old: &Machine, new: &Machine) -> Vec<&'static str> {
    let mut assumptions = vec![
        "the new weights are how the system is really used",
        "whether a use fails depends on its steps and values alone, so the new params do not change the system",
    ];
    let is_rounded = |partition: &BoundPartition| partition.size().is_none();
    let mut couples = old.bound_profiles.iter().flat_map(|old| new.bound_profiles.iter().map(move |new| (old, new)));
    let shifts_rounded = couples.any(|(old, new)| {
        let [old, new] = [old, new].map(|profile| profile.pools.iter().flat_map(|pool| &pool.partitions));
        old.zip(new).any(|(old, new)| is_rounded(new) && shift::Shift::between(old, new).is_some())
    });
    if shifts_rounded {
        assumptions.push("no failure depends on how a continuous value is rounded to a millionth of its spread");
    }
    assumptions
}
