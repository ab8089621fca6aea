//! The claim, and all that stands beside it. This is what `assess --json` prints.

use std::collections::BTreeMap;

use serde::Serialize;

use super::by_step::ByStep;
use super::circumstances::MetaValues;
use super::claim::{Claim, Method, Standing, Target};
use super::counts::Counts;
use super::failures::{FailureGroup, commonest_reasons, failure_groups};
use super::outcome::SuiteResults;
use super::request::{ClaimRequest, Grouping};
use super::result_set::ResultSet;
use super::rig_faults::RigFaults;
use super::tally::{StepCounts, SuiteTally, Tally};
use super::withholding::{ChoiceCounts, test_choices, withheld};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::shell_word;
use crate::base::job::Job;
use crate::chain::StepChain;
use crate::suite::{self, Attempt, Catalog, Origin};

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
    #[serde(skip_serializing_if = "MetaValues::is_empty")]
    pub meta: MetaValues,
    /// The runs whose results these replaced.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<Attempt>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rig_faults: Option<RigFaults>,
    /// The tests of a stratified plan that are run for certain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub certain: Option<Counts>,
    /// The tests that do not count toward the claim.
    pub outside: Counts,
    /// Claims about a part of all use. Each holds on its own at the confidence, not all at once.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Claim>,
    /// The most severe first, and then the most used step.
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
    /// The place of the random sample among the result set's suites.
    #[serde(skip)]
    pub sample: Option<usize>,
    /// Whether each other sample that was planned for a target shows it.
    #[serde(skip)]
    plans_met: bool,
    #[serde(skip)]
    one_shard: bool,
}

/// The steps that went right in some test, and the requirements of the tests that passed.
#[derive(Clone, Debug, Serialize)]
pub struct Coverage {
    pub steps: suite::Tally,
    pub requirements: suite::Tally,
    /// In the order of the catalog.
    #[serde(skip)]
    pub by_step: Vec<StepCounts>,
}

impl Assessment {
    /// `step_chain` is the model's, for suites that are too large to hold their own.
    pub fn new(
        result_set: &ResultSet,
        tally: &Tally,
        request: &ClaimRequest,
        step_chain: Option<&StepChain>,
        job: &Job,
    ) -> Result<Assessment, Diagnostic> {
        let header = &result_set.suites.first().ok_or_else(|| Diagnostic::general("there is no suite"))?.header;
        let sample = request.sample(result_set)?;
        let sample_suite = sample.map(|place| &result_set.suites[place]);
        let choices = test_choices(&tally.choices.to_vec());
        let evidence = Evidence { result_set, tally, choices: &choices, request, sample };

        let headline = evidence.headline()?;
        let mut parts = evidence.claims_through_elements()?;
        let plans_met = parts.iter().all(|part| part.claim.is_none_or(|claim| claim == Standing::Shown));
        if let Some(place) = sample {
            for &grouping in &request.by {
                parts.extend(claims_by(grouping, &result_set.suites[place], &tally.suites[place], &headline)?);
            }
        }

        let step_chain = step_chain.or_else(|| result_set.suites.iter().find_map(|suite| suite.header.chain.as_ref()));
        let by_step = match step_chain {
            _ if !request.by_step => None,
            Some(step_chain) => Some(ByStep::new(step_chain, &header.catalog, tally, job)?),
            None => {
                return Err(Diagnostic::general("the model is too large for its suite to hold its chain")
                    .help("add its .usage file to the files"));
            }
        };
        let mut notes = evidence.notes();
        if let Some(suite) = sample_suite {
            notes.extend(request.departures_from_plan(suite)?);
        }
        let assumptions = assumptions(sample_suite, &headline, !choices.is_empty());
        let stratified = sample_suite.filter(|suite| suite.header.strata.is_some());
        let rig_faults = RigFaults::of(result_set);
        Ok(Assessment {
            outside: evidence.outside(&headline),
            headline,
            assumptions: assumptions.into_iter().chain(rig_faults.map(|_| RigFaults::ASSUMPTION)).collect(),
            rig_faults,
            model: header.model.clone(),
            seed: sample_suite.map(|suite| suite.header.seed.clone()),
            build: result_set.builds.name().map(String::from),
            date: result_set.date.clone(),
            meta: result_set.meta(),
            earlier_attempts: result_set.attempts.iter().map(|earlier| earlier.attempt.clone()).collect(),
            certain: stratified.map(|suite| Counts::of_tests(suite, 1, suite.certain())),
            parts,
            failures: failure_groups(result_set, tally, step_chain, job)?,
            troubles: commonest_reasons(result_set),
            coverage: Coverage::new(&header.catalog, tally),
            notes,
            choices,
            by_step,
            sample,
            plans_met,
            one_shard: request.one_shard,
        })
    }

    /// Whether the exit status is 0: the claim is shown, and nothing failed that it does not allow for. Without a
    /// reliability to show, some test has passed and every test has.
    pub fn is_good(&self) -> bool {
        if !self.plans_met {
            return false;
        }
        let certain = self.certain.unwrap_or_default();
        match self.headline.claim {
            Some(claim) => claim == Standing::Shown && self.outside.fail + self.outside.error == 0 && certain.fail == 0,
            None => {
                let all = [self.headline.verdicts, self.outside, certain];
                let excused = |counts: &Counts| if self.one_shard { counts.missing } else { 0 };
                all.iter().any(|counts| counts.pass > 0)
                    && all.iter().all(|counts| counts.not_passed() == excused(counts))
            }
        }
    }
}

/// What the claims are made from.
struct Evidence<'a> {
    result_set: &'a ResultSet,
    tally: &'a Tally,
    choices: &'a [ChoiceCounts],
    request: &'a ClaimRequest,
    /// The place of the suite that the headline rests on.
    sample: Option<usize>,
}

impl Evidence<'_> {
    /// Every claim from a suite is made here, so that none escapes the reasons to withhold it.
    fn claim(&self, place: usize, sequential: bool, target: Target) -> Claim {
        let reasons = withheld(self.result_set, place, self.tally, self.choices);
        let failed_severely = self.tally.suites[place].failed_severely;
        Claim::of(&self.result_set.suites[place], failed_severely, sequential, target).unless(reasons)
    }

    fn headline(&self) -> Result<Claim, Diagnostic> {
        let suites = &self.result_set.suites;
        let Some(place) = self.sample else {
            // A stratified plan has its target, and does not show it, until its assumptions are accepted.
            let stratified = suites.iter().find(|suite| suite.header.strata.is_some());
            return Ok(Claim::new(Counts::default(), 0, Method::Fixed, self.request.target(stratified)?));
        };
        Ok(self.claim(place, self.request.sequential, self.request.target(Some(&suites[place]))?))
    }

    /// The suites that the headline does not rest on, with their places.
    fn other_suites(&self) -> impl Iterator<Item = (usize, &SuiteResults)> {
        self.result_set.suites.iter().enumerate().filter(|(place, _)| Some(*place) != self.sample)
    }

    /// Each other random sample through something, or with a condition, makes the claim of its own plan.
    fn claims_through_elements(&self) -> Result<Vec<Claim>, Diagnostic> {
        let request = ClaimRequest { reliability: None, mtbf: None, ..self.request.clone() };
        let mut claims = Vec::new();
        for (place, suite) in self.other_suites() {
            let header = &suite.header;
            let is_plain_sample = header.plan.is_some() && header.strata.is_none() && suite.earlier_plans.is_empty();
            if is_plain_sample && (header.through.is_some() || header.condition.is_some()) {
                claims.push(self.claim(place, false, request.target(Some(suite))?));
            }
        }
        Ok(claims)
    }

    /// The tests that do not count toward the headline.
    fn outside(&self, headline: &Claim) -> Counts {
        let mut outside = Counts::default();
        if let Some(place) = self.sample {
            // Tests past the finished prefix of a sequential plan count for nothing, but their failures are shown.
            let suite = &self.result_set.suites[place];
            let counted = suite.certain() + headline.tests;
            for (_, outcome) in suite.outcomes.range(counted.saturating_add(1)..) {
                if outcome.verdict().is_some() {
                    outside.add(outcome.verdict());
                }
            }
        }
        for (_, suite) in self.other_suites() {
            for outcome in suite.outcomes.values() {
                outside.add(outcome.verdict());
            }
        }
        outside.pass += self.result_set.others.passed;
        for (_, verdict) in &self.result_set.others.not_passed {
            outside.add(Some(*verdict));
        }
        outside
    }

    /// Those of the result set, and how a suite that gives no claim could give one.
    fn notes(&self) -> Vec<String> {
        let mut notes = self.result_set.notes.clone();
        for (_, suite) in self.other_suites() {
            if let Some(strata) = &suite.header.strata {
                let assumption = strata.assumes.name();
                notes.push(format!("a stratified suite proves nothing unless you add `--assume {assumption}`"));
            }
        }
        if self.sample.is_none() {
            let conditions = self.result_set.suites.iter().filter_map(|suite| suite.header.condition.as_ref());
            notes.extend(conditions.filter_map(|condition| condition.severity).take(1).map(|severity| {
                let option = format!("--severity {}", severity.name());
                format!("a sample for a severity is no random sample of all uses; add `{option}` for the claim that it was drawn for")
            }));
        }
        let mut planned = self.result_set.suites.iter().filter(|suite| suite.header.plan.is_some());
        if self.sample.is_none()
            && let Some(through) = planned.find_map(|suite| suite.header.through.as_ref())
        {
            let option = format!("--through {}", shell_word(&through.name));
            notes.push(format!("a sample through something is no sample of all uses; `{option}` makes it the claim"));
        }
        notes
    }
}

/// A claim for each profile or use case. What is withheld from the headline is withheld from these too.
fn claims_by(
    grouping: Grouping,
    suite: &SuiteResults,
    tally: &SuiteTally,
    headline: &Claim,
) -> Result<Vec<Claim>, Diagnostic> {
    if headline.method == Method::Stratified {
        return Err(Diagnostic::general("this sample cannot be split with --by").help("draw a plain random one"));
    }
    if headline.condition.is_some() {
        return Err(crate::sample::by_conditional());
    }
    // A test that may or may not belong to a group counts against it.
    let mut doubtful = headline.tests.saturating_sub(tally.listed);
    let (relation, groups) = match grouping {
        Grouping::Profile if tally.profiles.is_empty() => {
            return Err(Diagnostic::general("these tests have no profiles to be split by")
                .help("give the model's profiles shares"));
        }
        Grouping::Profile => ("of profile", tally.profiles.clone()),
        Grouping::UseCase => {
            doubtful += tally.without_use_cases;
            ("that run", counts_by_use_case(&suite.header.catalog, tally))
        }
    };
    let uses = headline.about.as_ref().map_or("uses".into(), |about| format!("{about} and"));
    // The uses of a part take another time, so a claim in hours gives them a bound and no target.
    let reliability = headline.reliability.clone().filter(|_| headline.mtbf.is_none());
    let target = Target { reliability, confidence: headline.confidence.clone(), mtbf: None };
    let mut claims = Vec::new();
    for (name, mut verdicts) in groups {
        verdicts.missing += doubtful;
        // Where a sequential run stops depends on its results, so only the whole plan is a fixed number of tests.
        let planned = if headline.method == Method::Sequential { suite.size() } else { verdicts.total() };
        let mut claim =
            Claim::new(verdicts, planned, headline.method, target.clone()).unless(headline.withheld.clone());
        claim.about = Some(format!("{uses} {relation} {name}"));
        claims.push(claim);
    }
    Ok(claims)
}

/// Every use case that has a step is listed, even if no test ran it.
fn counts_by_use_case(catalog: &Catalog, tally: &SuiteTally) -> BTreeMap<String, Counts> {
    let mut counts = tally.use_cases.clone();
    for use_case in &catalog.use_cases {
        if catalog.steps.iter().any(|step| step.use_case == use_case.name) {
            counts.entry(use_case.name.clone()).or_default();
        }
    }
    counts
}

fn assumptions(sample: Option<&SuiteResults>, headline: &Claim, system_chose: bool) -> Vec<&'static str> {
    let mut assumptions = vec![
        "the model's weights are how the system is really used",
        "the system was reset before each test, so that the tests are independent",
        "a failure, when one happens, is seen by its test",
    ];
    if let Some(suite) = sample {
        assumptions.extend(suite.header.statements(headline.mtbf.is_some(), system_chose));
    }
    assumptions
}

impl Coverage {
    fn new(catalog: &Catalog, tally: &Tally) -> Coverage {
        let steps = catalog.steps.iter().enumerate().map(|(place, step)| {
            let is_missed = tally.step_counts(place).passed == 0;
            is_missed.then(|| format!("{}: {}: {}", step.use_case, step.actor, step.text))
        });
        let requirements = catalog.requirements.iter().map(|requirement| {
            let is_missed = !tally.requirements.contains(&requirement.id);
            is_missed.then(|| requirement.id.clone())
        });
        let by_step = (0..catalog.steps.len()).map(|place| tally.step_counts(place)).collect();
        Coverage { steps: steps.collect(), requirements: requirements.collect(), by_step }
    }
}
