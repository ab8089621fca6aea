//! The claim, and all that stands beside it. This is what `assess --json` prints.

use serde::Serialize;

use super::claim::{Counts, Target};
use super::withholding::{ChoiceCounts, test_choices, withheld};
use super::{ByStep, Claim, Method, ResultSet, Standing, SuiteResults, Tally};
use crate::analysis::{Figure, Usage};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, shell_word};
use crate::base::job::Job;
use crate::chain::StepChain;
use crate::machine::Mark;
use crate::model::StepId;
use crate::stats::Probability;
use crate::suite::{self, Assumption, Attempt, Origin, Verdict};
use crate::syntax::name_key;

/// What is asked of the results. What is left open is taken from the plan.
#[derive(Clone, Debug, Default)]
pub struct ClaimRequest {
    pub reliability: Option<Probability>,
    pub confidence: Option<Probability>,
    pub sequential: bool,
    pub assume: Option<Assumption>,
    pub through: Option<String>,
    pub by: Vec<Grouping>,
    pub by_step: bool,
    /// Whether the results are those of one shard's run, which is not to blame for the others' tests.
    pub one_shard: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Grouping {
    Profile,
    UseCase,
}

#[derive(Clone, Debug, Serialize)]
pub struct Assessment {
    #[serde(flatten)]
    pub headline: Claim,
    pub assumptions: Vec<&'static str>,
    pub model: Origin,
    /// Of the random sample.
    pub seed: Option<String>,
    pub build: Option<String>,
    pub date: Option<String>,
    /// The runs whose results these replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<Attempt>,
    /// The tests of a stratified plan that are run for certain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certain: Option<Counts>,
    /// The tests that do not count toward the claim.
    pub outside: Counts,
    /// Claims about a part of all use. Each holds on its own at the confidence, not all at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Claim>,
    /// The most used step first.
    pub failures: Vec<FailureGroup>,
    /// The commonest reasons for an error or an inconclusive verdict, with their counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub troubles: Vec<(String, u64)>,
    pub coverage: Coverage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<ChoiceCounts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_step: Option<ByStep>,
    pub notes: Vec<String>,
    /// The place of the random sample among the ledger's books.
    #[serde(skip)]
    pub sample: Option<usize>,
    /// Whether each other sample that was planned for a target shows it.
    #[serde(skip)]
    plans_met: bool,
    #[serde(skip)]
    one_shard: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct FailureGroup {
    /// `Actor: text`. There is none where the results do not say.
    pub step: Option<String>,
    pub use_case: Option<String>,
    /// The part of all uses that take the step.
    pub usage: Option<f64>,
    pub tests: u64,
    /// The first of them.
    pub ids: Vec<String>,
    /// The shortest: its id, why it failed, the requirements on its way, and its steps.
    pub example: String,
    pub message: String,
    pub requirements: Vec<String>,
    pub trace: Vec<String>,
}

/// The steps that went right in some test, and the requirements of the tests that passed.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    pub steps: suite::Tally,
    pub requirements: suite::Tally,
}

impl Assessment {
    /// `outline` is the model's chain, for suites that are too large to hold their own.
    pub fn new(
        result_set: &ResultSet,
        tally: &Tally,
        question: &ClaimRequest,
        outline: Option<&StepChain>,
        job: &Job,
    ) -> Result<Assessment, Diagnostic> {
        let header = &result_set.suites.first().ok_or_else(|| Diagnostic::general("there is no suite"))?.header;
        let (sample, mut notes) = (question.sample(result_set)?, result_set.notes.clone());
        let suite = sample.map(|sample| &result_set.suites[sample]);
        // A stratified plan has its target, and does not show it, until its assumptions are accepted.
        let unassumed = result_set.suites.iter().find(|suite| suite.header.strata.is_some());
        let choices = test_choices(&tally.choices.to_vec());
        let claim = |place: usize, sequential: bool, target: Target| {
            Claim::of(&result_set.suites[place], sequential, target)
                .unless(withheld(result_set, place, tally, &choices))
        };
        let headline = match sample {
            Some(sample) => claim(sample, question.sequential, question.target(suite)?),
            None => Claim::new(Counts::default(), 0, Method::Fixed, question.target(unassumed)?),
        };
        let (mut outside, mut certain, mut parts) = (Counts::default(), None, Vec::new());
        for (place, other) in result_set.suites.iter().enumerate() {
            // Tests past the finished prefix of a sequential plan count for nothing, but their failures are shown.
            let counted = if Some(place) == sample { other.certain() + headline.tests } else { 0 };
            let beyond = other.outcomes.range(counted.saturating_add(1)..).map(|(_, outcome)| outcome.verdict());
            beyond
                .filter(|verdict| verdict.is_some() || Some(place) != sample)
                .for_each(|verdict| outside.add(verdict));
            match (&other.header.strata, Some(place) == sample) {
                (Some(_), true) => certain.insert(Counts::default()).add_tests(other, 1, other.certain()),
                (Some(strata), false) => notes.push(format!(
                    "a stratified suite proves nothing unless you add `--assume {}`",
                    strata.assumes.name()
                )),
                (None, false)
                    if other.header.through.is_some()
                        && other.header.plan.is_some()
                        && other.earlier_plans.is_empty() =>
                {
                    parts.push(claim(
                        place,
                        false,
                        ClaimRequest { reliability: None, ..question.clone() }.target(Some(other))?,
                    ));
                }
                _ => {}
            }
        }
        let through = result_set
            .suites
            .iter()
            .filter(|suite| suite.header.plan.is_some())
            .find_map(|suite| suite.header.through.as_ref());
        if let Some(through) = through.filter(|_| sample.is_none()) {
            let option = format!("--through {}", shell_word(&through.name));
            notes.push(format!("a sample through something is no sample of all uses; `{option}` makes it the claim"));
        }
        let plans_met = parts.iter().all(|part| part.claim.is_none_or(|claim| claim == Standing::Shown));
        outside.pass += result_set.others.0;
        result_set.others.1.iter().for_each(|(_, verdict)| outside.add(Some(*verdict)));
        if let Some(sample) = sample {
            parts.extend(groups(result_set, sample, tally, question, &headline)?);
        }

        let outline = outline.or_else(|| result_set.suites.iter().find_map(|suite| suite.header.chain.as_ref()));
        let needs_model = || {
            Diagnostic::general("the model is too large for its suite to hold its chain")
                .help("add its .usage file to the files")
        };
        let by_step = question
            .by_step
            .then(|| ByStep::new(outline.ok_or_else(needs_model)?, &header.catalog, tally, job))
            .transpose()?;
        let mut assumptions = vec![
            "the model's weights are how the system is really used",
            "the system was reset before each test, so that the tests are independent",
            "a failure, when one happens, is seen by its test",
        ];
        assumptions.extend(
            suite.and_then(|suite| suite.header.strata.as_ref()).iter().flat_map(|strata| strata.assumes.statements()),
        );
        let steps = header.catalog.steps.iter().zip(0..).map(|(step, id)| {
            tally
                .steps
                .get(&id)
                .is_none_or(|(passed, _)| *passed == 0)
                .then(|| format!("{}: {}: {}", step.use_case, step.actor, step.text))
        });
        let requirements = header
            .catalog
            .requirements
            .iter()
            .map(|requirement| (!tally.requirements.contains_key(&requirement.id)).then(|| requirement.id.clone()));
        Ok(Assessment {
            headline,
            assumptions,
            model: header.model.clone(),
            seed: suite.map(|suite| suite.header.seed.clone()),
            build: result_set.builds.name().map(String::from),
            date: result_set.date.clone(),
            earlier_attempts: result_set.attempts.iter().map(|(attempt, _)| attempt.clone()).collect(),
            certain,
            outside,
            parts,
            failures: failures(result_set, tally, outline, job)?,
            troubles: troubles(result_set),
            coverage: Coverage { steps: steps.collect(), requirements: requirements.collect() },
            choices,
            by_step,
            notes,
            sample,
            plans_met,
            one_shard: question.one_shard,
        })
    }

    /// Whether the exit status is 0: the claim is shown, and nothing failed that it does not allow for. Without a
    /// reliability to show, a test has passed and none has not.
    pub fn is_good(&self) -> bool {
        let all = || [&self.headline.verdicts, &self.outside].into_iter().chain(&self.certain);
        let Some(claim) = self.headline.claim else {
            let excused = |counts: &Counts| if self.one_shard { counts.missing } else { 0 };
            return self.plans_met
                && all().any(|counts| counts.pass > 0)
                && all().all(|counts| counts.not_passed() == excused(counts));
        };
        claim == Standing::Shown
            && self.plans_met
            && self.outside.fail + self.outside.error == 0
            && self.certain.iter().all(|certain| certain.fail == 0)
    }
}

impl ClaimRequest {
    fn target(&self, suite: Option<&SuiteResults>) -> Result<Target, Diagnostic> {
        let plan = suite.and_then(|suite| suite.header.plan.as_ref());
        let read = |text: &str| {
            text.parse::<Probability>()
                .map_err(|error| Diagnostic::general(format!("the plan of the suite is damaged at `{text}`: {error}")))
        };
        let planned = plan.and_then(|plan| plan.reliability.as_deref()).map(read).transpose()?;
        let confidence = read(plan.map_or("0.95", |plan| &plan.confidence))?;
        Ok(Target {
            reliability: self.reliability.clone().or(planned),
            confidence: self.confidence.clone().unwrap_or(confidence),
        })
    }

    /// The one random sample that the claim rests on, if there is one.
    fn sample(&self, result_set: &ResultSet) -> Result<Option<usize>, Diagnostic> {
        let fits = |suite: &SuiteResults| {
            let named = |name: &str, wanted: &str| {
                ["", "requirement ", "use case ", "state ", "step "]
                    .iter()
                    .any(|kind| name_key(name) == name_key(&format!("{kind}{wanted}")))
            };
            let same_uses = match (&suite.header.through, &self.through) {
                (Some(through), Some(wanted)) => named(&through.name, wanted),
                (through, wanted) => through.is_none() && wanted.is_none(),
            };
            suite.header.plan.is_some()
                && same_uses
                && suite
                    .header
                    .strata
                    .as_ref()
                    .is_none_or(|strata| self.assume >= Some(strata.assumes) && !self.sequential)
        };
        let found: Vec<usize> = (0..result_set.suites.len()).filter(|&suite| fits(&result_set.suites[suite])).collect();
        match (&found[..], &self.through) {
            ([], Some(wanted)) => {
                Err(Diagnostic::general(format!("none of these is a random sample through `{wanted}`"))
                    .help("draw one with `--through` and `--reliability`"))
            }
            ([], None) => Ok(None),
            ([only], _) => {
                let suite = &result_set.suites[*only];
                let smaller = suite.earlier_plans.iter().max().map_or(0, |tests| suite.certain() + tests);
                let sequential = self.sequential || suite.header.plan.as_ref().is_some_and(|plan| plan.sequential);
                if sequential
                    || suite
                        .outcomes
                        .range(..=smaller)
                        .all(|(_, outcome)| outcome.verdict().is_none_or(|verdict| verdict == Verdict::Pass))
                {
                    return Ok(Some(*only));
                }
                let error = Diagnostic::general(format!(
                    "a plan of {} did not pass, and was extended to {} with the same seed",
                    counted(smaller, "test"),
                    count(suite.size())
                ));
                Err(error
                    .note("note", "going on after failures makes a false claim likelier than the confidence allows")
                    .help("use --sequential, whose bound allows for that, or start again with a new seed"))
            }
            _ => {
                let seeds = list(found.iter().map(|&suite| &result_set.suites[suite].header.seed), "and");
                Err(Diagnostic::general(format!("these are several random samples, with the seeds {seeds}"))
                    .help("results of different seeds are never pooled; assess each on its own"))
            }
        }
    }
}

/// A test that may or may not belong to a group counts against it.
fn groups(
    result_set: &ResultSet,
    sample: usize,
    tally: &Tally,
    question: &ClaimRequest,
    headline: &Claim,
) -> Result<Vec<Claim>, Diagnostic> {
    let (suite, groups) = (&result_set.suites[sample], tally.groups.get(&sample).cloned().unwrap_or_default());
    let mut claims = Vec::new();
    for by in &question.by {
        if headline.method == Method::Stratified {
            return Err(Diagnostic::general("this sample cannot be split with --by").help("draw a plain random one"));
        }
        let (noun, mut counts, open) = match by {
            Grouping::Profile => ("of profile", groups.profiles.clone(), 0),
            Grouping::UseCase => ("that run", groups.use_cases.clone(), groups.open),
        };
        if *by == Grouping::UseCase {
            let with_steps = suite
                .header
                .catalog
                .use_cases
                .iter()
                .filter(|found| suite.header.catalog.steps.iter().any(|step| step.use_case == found.name));
            for found in with_steps {
                counts.entry(found.name.clone()).or_default();
            }
        } else if counts.is_empty() {
            return Err(Diagnostic::general("these tests have no profiles to be split by")
                .help("give the model's profiles shares"));
        }
        for (name, mut verdicts) in counts {
            verdicts.missing += open + headline.tests.saturating_sub(groups.known);
            // Where a sequential run stops depends on its results, so only the whole plan is a fixed number of tests.
            let planned = if headline.method == Method::Sequential { suite.size() } else { verdicts.total() };
            let target = Target { reliability: headline.reliability.clone(), confidence: headline.confidence.clone() };
            let about = Some(format!(
                "{} {noun} {name}",
                headline.about.as_ref().map_or("uses".into(), |about| format!("{about} and"))
            ));
            claims.push(Claim {
                about,
                ..Claim::new(verdicts, planned, headline.method, target).unless(headline.withheld.clone())
            });
        }
    }
    Ok(claims)
}

fn failures(
    result_set: &ResultSet,
    tally: &Tally,
    outline: Option<&StepChain>,
    job: &Job,
) -> Result<Vec<FailureGroup>, Diagnostic> {
    let steps = &result_set.suites[0].header.catalog.steps;
    let chain = outline.filter(|_| !tally.failures.is_empty()).map(|outline| outline.chain(&vec![0.0; steps.len()]));
    let failing = |mark: Mark| matches!(mark, Mark::Step(step) if tally.failures.contains_key(&Some(step.raw())));
    let usage = chain.as_ref().map(|chain| Usage::solve(chain, failing, job)).transpose()?;
    let of_suites = tally.failures.iter().map(|(step, (tests, ids, shortest))| {
        let kind = step.and_then(|step| steps.get(step as usize));
        FailureGroup {
            step: kind.map(|kind| format!("{}: {}", kind.actor, kind.text)),
            use_case: kind.map(|kind| kind.use_case.clone()),
            usage: usage
                .as_ref()
                .zip(*step)
                .and_then(|(usage, step)| usage.occurrence(Mark::Step(StepId::from_raw(step))))
                .and_then(Figure::known),
            tests: *tests,
            ids: ids.clone(),
            example: shortest.id.clone(),
            message: shortest.message.clone(),
            requirements: shortest.requirements.clone(),
            trace: shortest.trace.clone(),
        }
    });
    let mut groups: Vec<FailureGroup> = of_suites.collect();
    groups.sort_by(|a, b| b.usage.unwrap_or(0.0).total_cmp(&a.usage.unwrap_or(0.0)).then(b.tests.cmp(&a.tests)));
    let others: Vec<String> = result_set
        .others
        .1
        .iter()
        .filter(|(_, verdict)| *verdict == Verdict::Fail)
        .map(|(name, _)| name.clone())
        .collect();
    if let Some(example) = others.first().cloned() {
        let (tests, message) = (others.len() as u64, "a test that belongs to no suite failed".into());
        groups.push(FailureGroup {
            step: None,
            use_case: None,
            usage: None,
            tests,
            ids: others.into_iter().take(20).collect(),
            example,
            message,
            requirements: vec![],
            trace: vec![],
        });
    }
    Ok(groups)
}

fn troubles(result_set: &ResultSet) -> Vec<(String, u64)> {
    let mut counts = indexmap::IndexMap::<String, u64>::new();
    for outcome in result_set.suites.iter().flat_map(|suite| suite.outcomes.values()) {
        if let Some(verdict @ (Verdict::Error | Verdict::Inconclusive)) = outcome.verdict() {
            let reason = outcome
                .detail
                .as_ref()
                .and_then(|detail| detail.message.lines().next())
                .unwrap_or("no reason is given");
            *counts.entry(format!("{}: {reason}", verdict.name())).or_default() += 1;
        }
    }
    counts.sorted_by(|_, a, _, b| b.cmp(a)).take(5).collect()
}
