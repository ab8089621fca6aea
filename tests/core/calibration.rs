//! Each method against simulated systems whose probability of failure is known exactly.
//!
//! A bound that lies above the true reliability is a false claim. Those may come in 1 − C of all campaigns.

use std::collections::VecDeque;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use usecast::internals::assess::{Assessment, ClaimRequest, Grouping, ResultSet, Standing, Tally, test_choices};
use usecast::internals::run::{Adapter, AdapterError, Launch};
use usecast::internals::sample::{Generator, SamplingPlan};
use usecast::internals::stats;
use usecast::internals::suite::{Assumption, Choice, Observed, Plan, Step};

use crate::support::*;

const TILL: &str = "
actor User
param undoes = 10%
profile Calm 75%
end
profile Fickle 25%
  undoes = 30%
end
pool Sum
  small 80%: 1, 2, 3, 4
  large: 10, 20
end
use case Undo
  User: cancels
  System: refunds
end
session
  User: pays {sum from Sum}
  System: takes {sum}
  maybe undoes
    do Undo
  end
end";

/// The same till, which now and then checks a payment of its own accord.
fn checking_till() -> String {
    TILL.replace("  System: takes", "  maybe 50%\n    System: checks\n  end\n  System: takes")
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    /// It takes 20 wrongly: 10% of uses.
    Value,
    /// It takes every large sum wrongly: 20%.
    Partition,
    /// It never refunds: 15%.
    Branch,
    /// It takes a small sum wrongly after a check, which it makes in a quarter of all uses: 20%.
    OwnChoice,
    /// It takes any sum wrongly, by chance: 12%.
    Chance,
}

struct Till {
    fault: Fault,
    checks: bool,
    dice: ChaCha8Rng,
    says: VecDeque<Observed>,
}

impl Till {
    fn say(&mut self, text: &str, args: serde_json::Value) {
        self.says.push_back(Observed { text: text.into(), args: args.as_object().cloned(), ..Observed::default() });
    }
}

impl Adapter for Till {
    fn reset(&mut self, _test: &str) -> Result<(), AdapterError> {
        self.says.clear();
        Ok(())
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        if step.text == "cancels" {
            if self.fault != Fault::Branch {
                self.say("refunds", json!({}));
            }
            return Ok(());
        }
        let sum = step.args[0].value.as_ref().unwrap().as_i64().unwrap();
        let checked = self.checks && self.dice.random_bool(0.25);
        let wrong = match self.fault {
            Fault::Value => sum == 20,
            Fault::Partition => sum >= 10,
            Fault::OwnChoice => checked && sum < 10,
            Fault::Chance => self.dice.random_bool(0.12),
            Fault::None | Fault::Branch => false,
        };
        if checked {
            self.say("checks", json!({}));
        }
        self.say("takes {sum}", json!({"sum": sum + i64::from(wrong)}));
        Ok(())
    }

    fn observe(
        &mut self,
        _expected: &[&Step],
        _optional: bool,
        _again: bool,
    ) -> Result<Option<Observed>, AdapterError> {
        Ok(self.says.pop_front())
    }
}

fn campaign(built: &Built, sampling: SamplingPlan, seed: u64, fault: Fault, request: &ClaimRequest) -> Assessment {
    let generator = built.generator(sampling, seed, request.through.as_deref());
    let checks = generator.header.own_choices;
    let launch = || -> Box<dyn Adapter> {
        Box::new(Till { fault, checks, dice: ChaCha8Rng::seed_from_u64(!seed), says: VecDeque::new() })
    };
    assess(built, &generator, &launch, request)
}

/// Plays all the tests, and assesses their records.
pub(super) fn assess<'a>(
    built: &'a Built,
    generator: &'a Generator,
    launch: &'a Launch<'a>,
    request: &ClaimRequest,
) -> Assessment {
    let records = built.records(generator, launch);
    let mut result_set = ResultSet::default();
    result_set.add_suite(generator.header.clone(), "").unwrap();
    for record in &records {
        result_set.add_record(record, "").unwrap();
    }
    let mut tally = Tally::new(&result_set, false);
    for (record, number) in records.iter().zip(1..) {
        tally.add(&result_set, 0, number, record, true);
    }
    Assessment::new(&result_set, &tally, request, None, &built.job).unwrap()
}

pub(super) const CAMPAIGNS: u64 = 150;
/// A low confidence makes false claims common enough to be counted in few campaigns.
pub(super) const ALPHA: f64 = 0.2;

pub(super) fn target(reliability: &str, failures: u64, sequential: bool) -> Plan {
    let needed = if sequential { stats::sequential::tests_needed } else { stats::tests_needed };
    let tests = needed(&reliability.parse().unwrap(), &"0.8".parse().unwrap(), failures).unwrap();
    Plan { tests, failures, reliability: Some(reliability.into()), mtbf: None, confidence: "0.8".into(), sequential }
}

/// The part of all campaigns whose bound, as `bound` picks it, is above the truth.
fn false_claims(
    text: &str,
    sampling: &SamplingPlan,
    fault: Fault,
    request: &ClaimRequest,
    bound: impl Fn(&Assessment) -> Option<f64>,
    truth: f64,
) -> f64 {
    let built = Built::new(text);
    let is_false_claim = |&seed: &u64| {
        let assessment = campaign(&built, sampling.clone(), seed, fault, request);
        bound(&assessment).is_some_and(|bound| bound > truth)
    };
    (0..CAMPAIGNS).filter(is_false_claim).count() as f64 / CAMPAIGNS as f64
}

#[track_caller]
pub(super) fn assert_calibrated(rate: f64, case: impl std::fmt::Debug) {
    assert!(
        rate <= ALPHA + 3.0 * (ALPHA * (1.0 - ALPHA) / CAMPAIGNS as f64).sqrt(),
        "{case:?}: false claims in {rate} of campaigns"
    );
}

fn headline(assessment: &Assessment) -> Option<f64> {
    assessment.headline.lower_bound
}

fn faults() -> [(String, Fault, f64); 4] {
    [
        (TILL.into(), Fault::Value, 0.9),
        (TILL.into(), Fault::Branch, 0.85),
        (checking_till(), Fault::OwnChoice, 0.8),
        (TILL.into(), Fault::Chance, 0.88),
    ]
}

#[test]
fn the_fixed_plan_is_calibrated_and_not_needlessly_cautious() {
    for (text, fault, truth) in faults() {
        // The target is just above the truth, where a false claim is likeliest.
        let rate = false_claims(
            &text,
            &SamplingPlan::Random(target(&format!("{:.3}", truth + 0.001), 1, false)),
            fault,
            &ClaimRequest::default(),
            headline,
            truth,
        );
        assert_calibrated(rate, fault);
        assert!(rate > ALPHA / 3.0, "{fault:?}: {rate}");
    }
}

#[test]
fn the_sequential_plan_is_calibrated_though_it_stops_when_it_likes() {
    for (text, fault, truth) in faults() {
        let sampling = SamplingPlan::Random(target(&format!("{:.3}", truth + 0.001), 1, true));
        assert_calibrated(false_claims(&text, &sampling, fault, &ClaimRequest::default(), headline, truth), fault);
    }
}

#[test]
fn the_stratified_plan_is_calibrated_only_where_its_assumptions_hold() {
    let rate = |assumes, reliability, fault, truth| {
        let request = ClaimRequest { assume: Some(assumes), ..ClaimRequest::default() };
        false_claims(
            TILL,
            &SamplingPlan::Stratified(target(reliability, 0, false), assumes),
            fault,
            &request,
            headline,
            truth,
        )
    };
    assert_calibrated(rate(Assumption::Repeatable, "0.92", Fault::Value, 0.9), "a value");
    assert_calibrated(rate(Assumption::Repeatable, "0.92", Fault::Branch, 0.85), "a branch");
    assert_calibrated(rate(Assumption::UniformPartitions, "0.86", Fault::Partition, 0.8), "a partition");
    assert_calibrated(rate(Assumption::UniformPartitions, "0.86", Fault::Branch, 0.85), "a branch");
    assert!(rate(Assumption::UniformPartitions, "0.99", Fault::Chance, 0.88) > 2.0 * ALPHA);
}

#[test]
fn a_claim_through_a_rare_step_is_calibrated_for_those_uses() {
    let request = ClaimRequest { through: Some("Undo".into()), ..ClaimRequest::default() };
    for (text, fault, truth) in faults().into_iter().filter(|(_, fault, _)| *fault != Fault::Branch) {
        let text = text.replace("10%", "1e-7").replace("30%", "3e-7");
        let sampling = SamplingPlan::Random(target(&format!("{:.3}", truth + 0.001), 0, false));
        let rate = false_claims(&text, &sampling, fault, &request, headline, truth);
        assert_calibrated(rate, fault);
        assert!(rate > ALPHA / 3.0, "{fault:?}: {rate}");
    }
}

#[test]
fn a_claim_through_a_step_is_calibrated_though_a_check_would_give_the_profile_away() {
    // The fickle, half of all, cancel and get no refund. Only a quarter of all uses have the check that marks them.
    let text = checking_till()
        .replace("param undoes = 10%", "param undoes = 0%\nparam checks = 0.1%")
        .replace("undoes = 30%", "undoes = 100%\nchecks = 99.9%")
        .replace("maybe 50%", "maybe checks")
        .replace("Calm 75%", "Calm 50%")
        .replace("Fickle 25%", "Fickle 50%");
    let request = ClaimRequest { through: Some("takes {sum}".into()), ..ClaimRequest::default() };
    let rate =
        false_claims(&text, &SamplingPlan::Random(target("0.58", 0, false)), Fault::Branch, &request, headline, 0.5);
    assert_calibrated(rate, "profiles");
    assert!(rate > ALPHA / 3.0, "{rate}");
}

#[test]
fn claims_by_profile_and_use_case_are_calibrated() {
    let request = ClaimRequest { by: vec![Grouping::Profile, Grouping::UseCase], ..ClaimRequest::default() };
    // A use that fails before it gets to Undo must still count against it.
    for (text, fault, about, truth) in [
        (TILL.into(), Fault::Branch, "Fickle", 0.7),
        (TILL.into(), Fault::Partition, "Undo", 0.8),
        (checking_till(), Fault::OwnChoice, "Undo", 0.8),
    ] {
        let part = |assessment: &Assessment| {
            assessment.parts.iter().find(|part| part.about.as_ref().unwrap().ends_with(about))?.lower_bound
        };
        assert_calibrated(
            false_claims(
                &text,
                &SamplingPlan::Random(Plan { tests: 50, ..target("0.9", 0, false) }),
                fault,
                &request,
                part,
                truth,
            ),
            about,
        );
    }
}

#[test]
fn a_sound_system_gets_its_claim_by_every_method() {
    let fixed = target("0.95", 0, false);
    let assumed = ClaimRequest { assume: Some(Assumption::Repeatable), ..ClaimRequest::default() };
    let through = ClaimRequest { through: Some("Undo".into()), ..ClaimRequest::default() };
    let methods = [
        (TILL.into(), SamplingPlan::Random(fixed.clone()), ClaimRequest::default()),
        (TILL.into(), SamplingPlan::Stratified(fixed.clone(), Assumption::Repeatable), assumed),
        (checking_till(), SamplingPlan::Random(target("0.95", 3, true)), ClaimRequest::default()),
        (checking_till(), SamplingPlan::Random(fixed), through),
    ];
    for (text, sampling, request) in methods {
        assert_eq!(
            campaign(&Built::new(&text), sampling, 1, Fault::None, &request).headline.claim,
            Some(Standing::Shown)
        );
    }
}

#[test]
fn a_system_that_chooses_otherwise_than_its_weights_is_noticed() {
    let assessment = campaign(
        &Built::new(&checking_till()),
        SamplingPlan::Random(plan(400)),
        1,
        Fault::None,
        &ClaimRequest::default(),
    );
    assert!(assessment.choices[0].differs);
    assert_close(assessment.choices[0].counts.expected[0], 200.0, 1e-9);
}

#[test]
fn a_system_that_chooses_by_its_weights_is_hardly_ever_accused() {
    // It says a thing again with a chance of 70%, so the visits to its choice depend on how they go.
    let mut dice = ChaCha8Rng::seed_from_u64(1);
    let mut alarms = 0;
    for _ in 0..5000 {
        let again = (0..60).map(|_| (0..).take_while(|_| dice.random_bool(0.7)).count() as u64).sum::<u64>();
        let visits = (again + 60) as f64;
        let choice = Choice {
            options: vec!["again".into(), "done".into()],
            expected: vec![0.7 * visits, 0.3 * visits],
            observed: vec![again, 60],
            ..Choice::default()
        };
        alarms += u32::from(test_choices(&[choice])[0].differs);
    }
    // One in a thousand would be 5, and over 12 in one set of 500.
    assert!(alarms <= 12, "{alarms}");
}

#[test]
fn millers_model_has_its_closed_form() {
    let request = ClaimRequest { by_step: true, ..ClaimRequest::default() };
    let found =
        campaign(&Built::new(TILL), SamplingPlan::Random(plan(200)), 1, Fault::Value, &request).by_step.unwrap();
    let mean = |text: &str| {
        found
            .steps
            .iter()
            .find(|step| step.text == text)
            .map(|step| (step.passed + 1) as f64 / (step.passed + step.failed + 2) as f64)
            .unwrap()
    };
    assert_close(
        found.single_use_reliability,
        mean("pays {sum}") * mean("takes {sum}") * (0.85 + 0.15 * mean("cancels") * mean("refunds")),
        1e-12,
    );
    assert!(
        found.steps[0].text == "takes {sum}"
            && found.interval[0] < found.single_use_reliability
            && found.single_use_reliability < found.interval[1]
    );
    // Only what follows `takes` is left to chance. It is one of the 3.3 places that a use passes on average.
    let count = |text: &str| found.steps.iter().find(|step| step.text == text).unwrap().passed as f64;
    let undone = count("cancels") / count("takes {sum}");
    assert_close(
        found.kullback.discriminant,
        (0.15 * (0.15 / undone).log2() + 0.85 * (0.85 / (1.0 - undone)).log2()) / 3.3,
        1e-9,
    );
}
