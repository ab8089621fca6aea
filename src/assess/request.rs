//! What is asked of the results, and which one sample may answer it.

use super::claim::{Mtbf, Target};
use super::outcome::SuiteResults;
use super::result_set::ResultSet;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, list, shell_word};
use crate::stats::{FieldTime, Probability};
use crate::suite::{Assumption, Header, SampleCondition, Severity};
use crate::syntax::name_key;

/// What is asked of the results. What is left open is taken from the plan.
#[derive(Clone, Debug, Default)]
pub struct ClaimRequest {
    pub reliability: Option<Probability>,
    /// The seconds between failing uses, in place of a reliability.
    pub mtbf: Option<f64>,
    pub confidence: Option<Probability>,
    pub sequential: bool,
    pub assume: Option<Assumption>,
    pub through: Option<String>,
    pub severity: Option<Severity>,
    pub known: Vec<String>,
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

impl ClaimRequest {
    pub(super) fn target(&self, suite: Option<&SuiteResults>) -> Result<Target, Diagnostic> {
        let plan = suite.and_then(|suite| suite.header.plan.as_ref());
        let read = |text: &str| {
            text.parse::<Probability>()
                .map_err(|error| Diagnostic::general(format!("the plan of the suite is damaged at `{text}`: {error}")))
        };
        let planned_reliability = plan.and_then(|plan| plan.reliability.as_deref()).map(read).transpose()?;
        let planned_confidence = read(plan.map_or("0.95", |plan| &plan.confidence))?;
        let confidence = self.confidence.clone().unwrap_or(planned_confidence);
        let planned_mtbf = plan.and_then(|plan| plan.mtbf).filter(|_| self.reliability.is_none());
        let Some(target) = self.mtbf.or(planned_mtbf) else {
            return Ok(Target {
                reliability: self.reliability.clone().or(planned_reliability),
                confidence,
                mtbf: None,
            });
        };
        let (mtbf, reliability) = Mtbf::aim(target, time_of_use(suite.map(|suite| &suite.header))?)?;
        Ok(Target { reliability: Some(reliability), confidence, mtbf: Some(mtbf) })
    }

    /// What is asked for that makes a claim easier than the plan did, and so must not be chosen by the results.
    pub(super) fn departures_from_plan(&self, suite: &SuiteResults) -> Result<Vec<String>, Diagnostic> {
        const ONLY_IF: &str = "holds only if it was chosen before the results were known";
        let Some(plan) = suite.header.plan.as_ref().filter(|plan| plan.is_for_claim()) else { return Ok(vec![]) };
        let planned = ClaimRequest::default().target(Some(suite))?.confidence;
        let mut departures = Vec::new();
        if self.confidence.as_ref().is_some_and(|asked| *asked < planned) {
            departures.push(format!("the tests were planned at {planned} confidence; a lower one {ONLY_IF}"));
        }
        if self.sequential && !plan.sequential {
            departures.push(format!("the plan was for a fixed number of tests; --sequential {ONLY_IF}"));
        }
        Ok(departures)
    }

    /// The place of the one random sample that the claim rests on, if there is one.
    pub(super) fn sample(&self, result_set: &ResultSet) -> Result<Option<usize>, Diagnostic> {
        let suites = &result_set.suites;
        let answering = |fills_in: bool| -> Vec<usize> {
            let is_it = |suite: &SuiteResults| {
                self.is_answered_by(suite) && self.allows(suite.header.condition.as_ref(), fills_in)
            };
            (0..suites.len()).filter(|&place| is_it(&suites[place])).collect()
        };
        let found = Some(answering(false)).filter(|exact| !exact.is_empty()).unwrap_or_else(|| answering(true));
        match (&found[..], &self.through) {
            ([], _) if self.severity.is_some() || !self.known.is_empty() => Err(other_condition(suites)),
            ([], None) => Ok(None),
            ([], Some(wanted)) => {
                Err(Diagnostic::general(format!("none of these is a random sample through `{wanted}`"))
                    .help("draw one with `--through` and `--reliability`"))
            }
            (&[only], _) => {
                self.check_extension(&suites[only])?;
                Ok(Some(only))
            }
            _ => {
                let seeds = list(found.iter().map(|&place| &suites[place].header.seed), "and");
                Err(Diagnostic::general(format!("these are several random samples, with the seeds {seeds}"))
                    .help("results of different seeds are never pooled; assess each on its own"))
            }
        }
    }

    /// Whether a suite is a random sample of the uses that are asked about, on assumptions that are accepted.
    fn is_answered_by(&self, suite: &SuiteResults) -> bool {
        let is_of_same_uses = match (&suite.header.through, &self.through) {
            (Some(through), Some(wanted)) => is_called(&through.name, wanted),
            (None, None) => true,
            _ => false,
        };
        let are_assumptions_accepted = match &suite.header.strata {
            Some(strata) => self.assume >= Some(strata.assumes) && !self.sequential,
            None => true,
        };
        suite.header.plan.is_some() && is_of_same_uses && are_assumptions_accepted
    }

    /// Whether a sample was drawn with the severity and the known faults that are asked for.
    ///
    /// If it `fills_in`, they may be left to the sample. Known faults weaken no claim. A severity does, so a target that
    /// is named without one is about every failure.
    fn allows(&self, condition: Option<&SampleCondition>, fills_in: bool) -> bool {
        let (severity, known) = condition.map_or((None, &[][..]), |it| (it.severity, &it.known[..]));
        let leaves_severity = self.severity.is_none() && self.reliability.is_none() && self.mtbf.is_none();
        let is_same_known = self.known.iter().all(|wanted| known.iter().any(|stored| is_called(stored, wanted)))
            && known.iter().all(|stored| self.known.iter().any(|wanted| is_called(stored, wanted)));
        (severity == self.severity || fills_in && leaves_severity)
            && (is_same_known || fills_in && self.known.is_empty())
    }

    /// Refuses a fixed plan that was made larger after one of its tests had not passed.
    fn check_extension(&self, suite: &SuiteResults) -> Result<(), Diagnostic> {
        if self.sequential || suite.has_sequential_plan() {
            return Ok(());
        }
        let earlier_size = suite.earlier_plans.iter().max().map_or(0, |tests| suite.certain() + tests);
        let mut earlier_tests = suite.outcomes.range(..=earlier_size);
        if earlier_tests.all(|(_, outcome)| outcome.passed() || outcome.verdict().is_none()) {
            return Ok(());
        }
        let message = format!(
            "a plan of {} did not pass, and was extended to {} with the same seed",
            counted(earlier_size, "test"),
            count(suite.size())
        );
        Err(Diagnostic::general(message)
            .note("note", "going on after failures makes a false claim likelier than the confidence allows")
            .help("use --sequential, whose bound allows for that, or start again with a new seed"))
    }
}

/// That of a sample which can give a claim in hours.
fn time_of_use(sample: Option<&Header>) -> Result<FieldTime, Diagnostic> {
    let Some(header) = sample else {
        return Err(Diagnostic::general("--mtbf needs a random sample of all uses, and none of these is one")
            .help("for a sample that was drawn with --severity, give that too"));
    };
    if header.through.is_some() {
        return Err(crate::sample::mtbf_through());
    }
    crate::sample::require_hours(header.condition.as_ref())?;
    header.time.ok_or_else(|| {
        Diagnostic::general("--mtbf needs the time of a use, and these tests were not planned with it")
            .help("add the model's .usage file to the files")
    })
}

fn other_condition(suites: &[SuiteResults]) -> Diagnostic {
    let mut error =
        Diagnostic::general("none of these is a random sample that was drawn with this --severity and --known")
            .note("note", "they decide which uses are drawn, so they cannot be chosen after the tests");
    for header in suites.iter().map(|suite| &suite.header).filter(|header| header.condition.is_some()) {
        let through = header.through.iter().map(|through| format!("--through {}", shell_word(&through.name)));
        let options: Vec<String> = through.chain(header.condition.iter().flat_map(SampleCondition::options)).collect();
        error = error.help(format!("the sample with the seed {} has `{}`", header.seed, options.join(" ")));
    }
    error.help("to draw a new one, give them to `run` or `generate`, with a new seed")
}

/// A suite stores an element's name with its kind before it, which a user may leave out.
fn is_called(stored: &str, wanted: &str) -> bool {
    let kinds = ["", "requirement ", "use case ", "state ", "step ", "branch ", "partition "];
    kinds.iter().any(|kind| name_key(stored) == name_key(&format!("{kind}{wanted}")))
}
