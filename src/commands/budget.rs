//! `plan --budget`: the tests that some test time buys, and what they would show.

use super::Error;
use super::options::ClaimOptions;
use crate::analysis::Outlook;
use crate::base::display::{counted, time_span};
use crate::estimate::Survey;
use crate::report::budget::Budget;
use crate::sample::{self, Generator};
use crate::stats::{self, FieldTime, PlanError, Probability};
use crate::suite::Header;

pub(super) struct Purchase {
    pub outlook: Outlook,
    pub budget: Budget,
    /// That of a use, where the plan shows a time between failures.
    pub time: Option<FieldTime>,
}

impl Purchase {
    /// Without the `planned` tests of a target, the plan is the one that the budget buys.
    pub(super) fn new(
        generator: &Generator,
        survey: &Survey,
        claim: &ClaimOptions,
        seconds: f64,
        planned: Option<Outlook>,
    ) -> Result<Purchase, Error> {
        let header = &generator.header;
        let Some(test) = generator.test_time(survey.chain.as_ref())?.filter(|test| test.mean > 0.0) else {
            return Err(Error::with_help(
                "--budget needs the time of a test, and these tests take none",
                "write `takes 5min`, or `costs 2s`, under each step that needs time",
            ));
        };
        let tests = test.tests_within(seconds);
        let mut budget = Budget {
            seconds,
            tests,
            chance_over: test.overrun(planned.as_ref().map_or(tests, |outlook| outlook.tests), seconds),
            estimated_from: test.estimated_from,
            safe_tests: test.safe_tests(seconds),
            safe_reliability: None,
            mtbf: None,
        };
        if let Some(outlook) = planned {
            return Ok(Purchase { outlook, budget, time: header.time });
        }
        if tests > 1 << 53 {
            return Err(PlanError::TooManyTests.into());
        }
        let Some(reliability) = shown_by(tests, header, claim) else {
            let message = format!("{} buys {}, too few to show anything", time_span(seconds), counted(tests, "test"));
            return Err(Error::with_help(message, format!("a test needs {} on average", time_span(test.mean))));
        };
        budget.safe_reliability = budget.safe_tests.and_then(|tests| shown_by(tests, header, claim));
        // A model may have costs and no time in the field, and then shows no hours.
        let has_hours = header.through.is_none() && sample::require_hours(header.condition.as_ref()).is_ok();
        let whole = survey.chain.as_ref().filter(|_| has_hours);
        let time = whole.and_then(|chain| sample::field_time(&survey.machine, Some(chain), &survey.job).ok());
        budget.mtbf = time.map(|time| time.least_mtbf(reliability.complement().value()));
        let outlook = Outlook { tests, chance_to_pass: vec![], ..claim.fixed(&reliability)? };
        Ok(Purchase { outlook, budget, time })
    }
}

/// The reliability that so many tests show if the plan is met, rounded down. A plan for it has no more tests.
fn shown_by(tests: u64, header: &Header, claim: &ClaimOptions) -> Option<Probability> {
    let in_sample = stats::upper_bound(claim.failures.unwrap_or(0), tests, claim.confidence.complement().value());
    let condition = header.condition.as_ref();
    let theta = condition.map_or(in_sample, |condition| condition.upper_bound(in_sample));
    Probability::at_least(theta * (1.0 + 1e-9), 4).filter(|_| in_sample < 1.0).map(|theta| theta.complement())
}
