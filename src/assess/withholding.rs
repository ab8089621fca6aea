//! Why results that would give a bound support no claim. [`withheld`] lists every such reason.

use serde::Serialize;

use super::outcome::SuiteResults;
use super::result_set::{EarlierBuild, ResultSet};
use super::tally::{SuiteTally, Tally};
use crate::base::display::{count, counted, list, number, percent};
use crate::stats;
use crate::suite::{Attempt, Choice, Header, SYSTEM};

/// The chance that a system which chooses by the weights is said not to, over all its choices together.
pub const FALSE_ALARM: f64 = 0.001;
/// The choices that get a message, and the options of each that it gives a weight for.
const NAMED: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Withheld {
    /// What follows "Not shown: ".
    pub reason: String,
    /// Whole sentences.
    pub remedy: String,
    /// Whether the sample is so unsound that its failures refute nothing either.
    #[serde(skip)]
    pub voids_failures: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChoiceCounts {
    #[serde(flatten)]
    pub counts: Choice,
    /// Whether an option is further from its expected count than [`FALSE_ALARM`] allows.
    pub differs: bool,
    /// The place of the option whose count is least likely.
    #[serde(skip)]
    furthest: usize,
}

/// Holds each option's count against the exact binomial, in both tails, with the false alarms split among them all.
///
/// The binomial with the mean chance has wider tails than visits whose chances differ, so this errs toward silence.
pub fn test_choices(choices: &[Choice]) -> Vec<ChoiceCounts> {
    let options: usize = choices.iter().map(|choice| choice.options.len()).sum();
    let level = FALSE_ALARM / (2 * options) as f64;
    choices.iter().map(|choice| test_choice(choice, level)).collect()
}

fn test_choice(choice: &Choice, level: f64) -> ChoiceCounts {
    let visits = visits(choice);
    let counts = choice.observed.iter().zip(&choice.expected).take(choice.options.len());
    let tails = counts.map(|(&observed, &expected)| smaller_tail(observed, expected, visits));
    let (furthest, least) = tails.enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b)).unwrap_or((0, 1.0));
    ChoiceCounts { counts: choice.clone(), differs: least < level, furthest }
}

/// The chance of at least this count or of at most this count, whichever is less.
fn smaller_tail(observed: u64, expected: f64, visits: u64) -> f64 {
    let chance = (expected / visits as f64).clamp(1e-300, 1.0 - 1e-16);
    let at_least = if observed == 0 { 1.0 } else { 1.0 - stats::at_most(observed - 1, visits, chance) };
    // This tail is raised a little. Of two options that mirror each other, the one that came too often is then named.
    let at_most = stats::at_most(observed, visits, chance) * (1.0 + 1e-6) + 1e-15;
    at_least.min(at_most)
}

fn visits(choice: &Choice) -> u64 {
    choice.observed.iter().copied().fold(0, u64::saturating_add)
}

/// All that stands against a claim from the suite with this place in the result set.
pub(super) fn withheld(result_set: &ResultSet, place: usize, tally: &Tally, choices: &[ChoiceCounts]) -> Vec<Withheld> {
    let suite = &result_set.suites[place];
    let tally = &tally.suites[place];
    let mut latest_first = result_set.attempts.iter().rev();
    let mut reasons = Vec::new();
    reasons.extend(unsteered(suite, tally));
    reasons.extend(latest_first.find_map(|earlier| tried_again(&earlier.attempt, earlier.same_build, &suite.header)));
    reasons.extend(result_set.earlier_builds.iter().rfind(|earlier| earlier.seed == suite.header.seed).map(same_seed));
    reasons.extend(result_set.inherited_reasons.iter().map(|reason| inherited(reason)));
    reasons.extend(unchecked(suite, tally));
    reasons.extend(choices.iter().filter(|choice| choice.differs).take(NAMED).map(other_weights));
    reasons
}

/// A sample through something is sound only if the system has no say in which uses pass through it.
fn unsteered(suite: &SuiteResults, tally: &SuiteTally) -> Option<Withheld> {
    let through = suite.header.through.as_ref()?;
    let system_chooses = suite.header.own_choices || through.fairness.is_some() || tally.any_chose;
    if through.steerable || !system_chooses {
        return None;
    }
    Some(Withheld {
        reason: format!(
            "these results support no claim, since the system's own choices may bear on which uses pass through {}",
            through.name
        ),
        remedy: "The release that drew this sample did not rule that out. Draw it again.".into(),
        voids_failures: true,
    })
}

/// For results that were made from others, of which they say this.
fn inherited(reason: &str) -> Withheld {
    let remedy = "These verdicts were written from a run's results. Assess those.".into();
    Withheld { reason: reason.into(), remedy, voids_failures: false }
}

/// Why a run of this suite cannot give a claim after an attempt, which may have been on the `same_build`.
pub fn tried_again(attempt: &Attempt, same_build: bool, suite: &Header) -> Option<Withheld> {
    if attempt.not_passed == 0 {
        let is_barred = same_build && attempt.chose_otherwise && attempt.digest == suite.model.digest;
        if !is_barred {
            return None;
        }
        return Some(Withheld {
            reason: "the system did not choose by these weights in an earlier attempt on what may be the same build"
                .into(),
            remedy:
                "Trying again never improves a claim. Shown takes other weights in the model, or another `--build`."
                    .into(),
            voids_failures: false,
        });
    }
    let same = match (same_build, attempt.seed == suite.seed) {
        (false, false) => return None,
        (true, true) => "with the same seed, on what may be the same build",
        (true, false) => "on what may be the same build",
        (false, true) => "with the same seed",
    };
    Some(Withheld {
        reason: format!("{} did not pass in an earlier attempt {same}", counted(attempt.not_passed, "test")),
        remedy: "Trying again never improves a claim. Once the cause is fixed, Shown takes another `--build` and a new seed.".into(),
        voids_failures: false,
    })
}

/// A fix is made for the tests that failed, so they are no random sample of the use of the fixed build.
fn same_seed(EarlierBuild { build, not_passed, .. }: &EarlierBuild) -> Withheld {
    Withheld {
        reason: format!(
            "{} did not pass in the earlier build {build}, with the same seed",
            counted(*not_passed, "test")
        ),
        remedy: "Tests that have shown a fault are no random sample of the next build's use. Shown takes a new seed."
            .into(),
        voids_failures: false,
    }
}

/// Tests that observe nothing pass whatever the system does.
fn unchecked(suite: &SuiteResults, tally: &SuiteTally) -> Option<Withheld> {
    if tally.listed == 0 {
        return None;
    }
    let model_observes = suite.header.catalog.steps.iter().any(|step| step.actor == SYSTEM);
    let all_passed = || suite.outcomes.values().all(|outcome| outcome.passed() || outcome.verdict().is_none());
    let passed_unobserved = tally.any_passed && !tally.any_observed && all_passed();
    if model_observes && !passed_unobserved {
        return None;
    }
    Some(Withheld {
        reason: "no test has a System step, so nothing that the system does was checked".into(),
        remedy: "Write what the system must answer as `System:` steps, and test again.".into(),
        voids_failures: false,
    })
}

/// The tests are no sample of the usage that the model describes.
fn other_weights(ChoiceCounts { counts, furthest, .. }: &ChoiceCounts) -> Withheld {
    let visits = visits(counts);
    let mut seen: Vec<(&String, u64)> = counts.options.iter().zip(counts.observed.iter().copied()).collect();
    seen.sort_by_key(|(_, observed)| std::cmp::Reverse(*observed));
    let share =
        |(option, observed): &(&String, u64)| format!("“{option}” {}", percent(*observed as f64 / visits as f64));
    let mut shares: Vec<String> = seen.iter().take(NAMED).map(share).collect();
    if seen.len() > NAMED {
        shares.push("so on".into());
    }
    let has_values = counts.options[*furthest].contains('{');
    let advice = if has_values { " A value that follows no weights is written `{name = ?}`." } else { "" };
    Withheld {
        reason: format!(
            "the system does not choose as the model's weights say: “{}” came {} times of {}, where they expect {}",
            counts.options[*furthest],
            count(counts.observed[*furthest]),
            count(visits),
            number(counts.expected[*furthest])
        ),
        remedy: format!(
            "If the system is right, give the model the weights that were seen, and test again: {}.{advice}",
            list(shares, "and")
        ),
        voids_failures: false,
    }
}
