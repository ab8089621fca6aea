//! Claims with known faults, for a severity and in hours, against simulated systems whose true figure is known exactly.
//!
//! Each target lies just on the wrong side of the truth, so every Shown is a false claim. The same campaigns are also
//! judged by a formula that is plausible and wrong, to show that they can tell.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use usecast::internals::analysis::Element;
use usecast::internals::assess::{Assessment, Claim, ClaimRequest, Standing};
use usecast::internals::run::{Adapter, AdapterError};
use usecast::internals::sample::{Focus, SamplingPlan};
use usecast::internals::stats;
use usecast::internals::suite::{Observed, Plan, Severity, Step};

use super::calibration::{ALPHA, CAMPAIGNS, assert_calibrated, assess, target};
use crate::support::*;

/// Whether the system answers wrongly, given the use so far with the answer that is due, and a roll from 0 to 1 that
/// holds for the whole use.
type Fault = fn(&[String], f64) -> bool;

/// It gives any answer that is allowed, unless its fault strikes.
struct Simulated {
    fault: Fault,
    dice: ChaCha8Rng,
    roll: f64,
    steps: Vec<String>,
}

impl Adapter for Simulated {
    fn reset(&mut self, _test: &str) -> Result<(), AdapterError> {
        self.steps.clear();
        self.roll = self.dice.random();
        Ok(())
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        self.steps.push(step.sentence());
        Ok(())
    }

    fn observe(&mut self, expected: &[&Step], _optional: bool, _again: bool) -> Result<Option<Observed>, AdapterError> {
        let Some(step) = expected.get(self.dice.random_range(0..expected.len().max(1))) else { return Ok(None) };
        self.steps.push(step.text.to_string());
        let text = if (self.fault)(&self.steps, self.roll) { "crashes" } else { &step.text };
        Ok(Some(serde_json::from_value(json!({"text": text})).unwrap()))
    }
}

fn times(steps: &[String], text: &str) -> usize {
    steps.iter().filter(|step| *step == text).count()
}

fn focused(built: &Built, plan: Plan, severity: Option<Severity>, known: &[&str]) -> SamplingPlan {
    let known = known.iter().map(|name| Element::find_fault(&built.study.model, name).unwrap()).collect();
    SamplingPlan::Conditional(plan, Focus { severity, known })
}

fn campaigns(built: &Built, sampling: &SamplingPlan, through: Option<&str>, fault: Fault) -> Vec<Assessment> {
    let request = ClaimRequest { through: through.map(String::from), ..ClaimRequest::default() };
    campaigns_for(built, sampling, &request, fault)
}

fn campaigns_for(built: &Built, sampling: &SamplingPlan, request: &ClaimRequest, fault: Fault) -> Vec<Assessment> {
    let campaign = |seed: u64| {
        let launch = || -> Box<dyn Adapter> {
            Box::new(Simulated { fault, dice: ChaCha8Rng::seed_from_u64(!seed), roll: 0.0, steps: vec![] })
        };
        assess(built, &built.generator(sampling.clone(), seed, request.through.as_deref()), &launch, request)
    };
    (0..CAMPAIGNS).map(campaign).collect()
}

fn rate(campaigns: &[Assessment], holds: impl Fn(&Assessment) -> bool) -> f64 {
    campaigns.iter().filter(|assessment| holds(assessment)).count() as f64 / campaigns.len() as f64
}

/// False claims, and bounds above the truth, stay within α. A fixed plan comes near it.
#[track_caller]
fn assert_tight(campaigns: &[Assessment], is_too_good: impl Fn(&Claim) -> bool) {
    let shown = rate(campaigns, |it| it.headline.claim == Some(Standing::Shown));
    assert_calibrated(shown, "shown");
    assert_calibrated(rate(campaigns, |it| is_too_good(&it.headline)), "the bound");
    assert!(shown > ALPHA / 3.0, "shown in only {shown} of campaigns");
}

#[track_caller]
fn assert_broken(rate: f64) {
    assert!(rate > 2.0 * ALPHA, "the wrong formula errs in only {rate} of campaigns");
}

fn in_sample(claim: &Claim) -> f64 {
    stats::upper_bound(claim.not_passed, claim.tests, ALPHA)
}

/// A use has k payments, all of them small, with a chance of 0.45^k. The till's two answers are its own choice.
const TILL: &str = "
actor User
pool Sum
  small 90%: 1
  large: 20
end
session
  repeat
    User: pays {sum from Sum}
    either
      System: nods
    or
      System: bows
    end
    User: waits
    System: takes it
    maybe 50%
      break
    end
  end
  maybe 20%
    User: asks for a receipt
    System: prints it
  end
end";

/// Beside its known fault, it fails at a third payment.
const TILL_FAULT: Fault = |steps, _| times(steps, "pays 20") > 0 || times(steps, "takes it") == 3;
const MEETS_LARGE: f64 = 1.0 - 0.45 / 0.55;
const TILL_RELIABILITY: f64 = 0.45 + 0.45 * 0.45;

#[test]
fn a_claim_with_a_known_fault_is_calibrated() {
    let built = Built::new(TILL);
    let is_too_good = |claim: &Claim| claim.lower_bound.unwrap() > TILL_RELIABILITY;
    // Whether a receipt is asked for has nothing to do with the payments, so those uses are as reliable.
    for through in [None, Some("prints it")] {
        let fixed =
            campaigns(&built, &focused(&built, target("0.653", 1, false), None, &["large"]), through, TILL_FAULT);
        let condition = fixed[0].headline.condition.as_ref().unwrap();
        assert_close(condition.lost, MEETS_LARGE, 1e-8);
        assert!(condition.lost >= MEETS_LARGE && condition.drawn >= 1.0 - MEETS_LARGE);
        assert_tight(&fixed, is_too_good);
        // The uses with the known fault are forgotten.
        assert_broken(rate(&fixed, |it| 1.0 - condition.drawn * in_sample(&it.headline) > TILL_RELIABILITY));
    }
    let sequential = campaigns(&built, &focused(&built, target("0.653", 1, true), None, &["large"]), None, TILL_FAULT);
    assert_calibrated(rate(&sequential, |it| is_too_good(&it.headline)), "sequential");
    assert_calibrated(rate(&sequential, |it| it.headline.claim == Some(Standing::Shown)), "sequential");
}

#[test]
fn a_known_fault_that_seldom_strikes_refutes_nothing() {
    // Only a third small payment fails, in 0.9 · 0.45² of all uses. So the system is just better than the target.
    let built = Built::new(TILL);
    let fault: Fault = |steps, _| times(steps, "pays 20") == 0 && times(steps, "takes it") == 3;
    let sampling = focused(&built, Plan { reliability: None, tests: 20, ..target("0.5", 0, false) }, None, &["large"]);
    let request = ClaimRequest { reliability: "0.817".parse().ok(), ..ClaimRequest::default() };
    let all = campaigns_for(&built, &sampling, &request, fault);
    assert_calibrated(rate(&all, |it| it.headline.claim == Some(Standing::Refuted)), "refuted");
    // The known fault is taken to fail for certain.
    let least = |claim: &Claim| MEETS_LARGE + (1.0 - MEETS_LARGE) * stats::lower_bound(claim.failed, 20, ALPHA);
    assert_broken(rate(&all, |it| least(&it.headline) > 0.183));
}

#[test]
fn the_uses_without_a_known_fault_come_in_their_true_mix() {
    // Long uses are likelier to meet it. So one payment has 0.55 of the others, and not the half that it has of all.
    let built = Built::new(TILL);
    let (tests, _) = built.tests(focused(&built, plan(4000), None, &["Sum/large"]), None);
    let payments = tests.iter().map(|test| test.steps.iter().filter(|step| step.text == "takes it").count());
    let single = payments.filter(|&payments| payments == 1).count() as f64 / 4000.0;
    assert!((single - 0.55).abs() < 4.0 * (0.55 * 0.45 / 4000.0f64).sqrt(), "{single}");
    assert!(tests.iter().flat_map(|test| &test.steps).all(|step| step.sentence() != "pays 20"));
}

/// One use in a hundred has a critical step, after a minor one. A tenth of all uses have the large dose.
const ALARM: &str = "
actor Nurse
pool Dose
  small 90%: 1
  large: 20
end
session
  Nurse: gives {dose from Dose}
    takes 1h
    costs 1s
  System: shows it
    severity minor
  maybe 1%
    Nurse: blocks the line
      costs 99s
    System: dims the screen
      severity minor
    System: sounds the alarm
      severity critical
  end
  maybe 50%
    Nurse: signs
  end
end";

const CRITICAL: Option<Severity> = Some(Severity::Critical);

#[test]
fn for_one_use_in_a_hundred_598_tests_do_the_work_of_59_914() {
    let built = Built::new(ALARM);
    let plain = Plan { reliability: Some("0.99995".into()), ..plan(0) };
    let (reliability, confidence) = plain.target().unwrap();
    assert_eq!(stats::tests_needed(&reliability, &confidence, 0), Ok(59_914));
    let generator = built.generator(focused(&built, plain, CRITICAL, &[]), 1, None);
    let launch = || -> Box<dyn Adapter> {
        Box::new(Simulated { fault: |_, _| false, dice: ChaCha8Rng::seed_from_u64(1), roll: 0.0, steps: vec![] })
    };
    let claim = assess(&built, &generator, &launch, &ClaimRequest::default()).headline;
    assert_eq!((claim.tests, claim.claim), (598, Some(Standing::Shown)));
    assert_close(1.0 - claim.lower_bound.unwrap(), 0.01 * (1.0 - 0.05f64.powf(1.0 / 598.0)), 1e-8);
    // Each of these tests has the step that 99 uses in 100 lack.
    assert_close(generator.test_time(None).unwrap().unwrap().mean, 100.0, 1e-12);
}

#[test]
fn a_claim_for_a_severity_is_calibrated_though_an_earlier_failure_hides_the_critical_one() {
    // The alarm is lost in 15% of its uses, so 0.15% of all uses fail there.
    let built = Built::new(ALARM);
    let sampling = focused(&built, target("0.99851", 1, false), CRITICAL, &[]);
    let is_too_good = |claim: &Claim| claim.lower_bound.unwrap() > 0.9985;
    let open = campaigns(&built, &sampling, None, |steps, roll| roll < 0.15 && times(steps, "sounds the alarm") > 0);
    assert_tight(&open, is_too_good);
    // In the same uses the screen fails first, and a test stops there.
    let hidden = campaigns(&built, &sampling, None, |steps, roll| roll < 0.15 && times(steps, "dims the screen") > 0);
    assert_tight(&hidden, is_too_good);
    // Only the failures at critical steps are counted.
    let critical = |it: &Assessment| it.failures.iter().filter(|it| it.severity == CRITICAL).map(|it| it.tests).sum();
    assert_broken(rate(&hidden, |it| 0.01 * stats::upper_bound(critical(it), it.headline.tests, ALPHA) < 0.0015));
}

#[test]
fn only_failures_at_its_steps_refute_a_claim_for_a_severity() {
    let built = Built::new(ALARM);
    let sampling = focused(&built, target("0.998", 0, false), CRITICAL, &[]);
    let standing = |fault: Fault| campaigns(&built, &sampling, None, fault)[0].headline.claim;
    assert_eq!(standing(|steps, _| times(steps, "dims the screen") > 0), Some(Standing::NotShown));
    assert_eq!(standing(|steps, _| times(steps, "sounds the alarm") > 0), Some(Standing::Refuted));
}

#[test]
fn a_severity_with_a_known_fault_is_calibrated_for_all_uses_and_for_those_through_a_step() {
    // The alarm is lost after a large dose, and after a fifth of the others: in 1% · (0.1 + 0.9 · 0.2) of uses.
    let built = Built::new(ALARM);
    let fault: Fault =
        |steps, roll| times(steps, "sounds the alarm") > 0 && (roll < 0.2 || times(steps, "gives 20") > 0);
    let sampling = focused(&built, target("0.99721", 1, false), CRITICAL, &["large"]);
    for through in [None, Some("signs")] {
        let all = campaigns(&built, &sampling, through, fault);
        let condition = all[0].headline.condition.as_ref().unwrap();
        assert_close(condition.lost, 0.001, 1e-8);
        assert_close(condition.drawn, 0.009, 1e-8);
        assert_tight(&all, |claim| claim.lower_bound.unwrap() > 0.9972);
        assert_broken(rate(&all, |it| 0.01 * in_sample(&it.headline) < 0.0028));
    }
}

const HOUR: f64 = 3600.0;

fn in_hours(hours: f64) -> Plan {
    Plan { reliability: None, mtbf: Some(hours * HOUR), ..target("0.5", 1, false) }
}

fn hours_shown(claim: &Claim) -> f64 {
    claim.mtbf.unwrap().lower_bound.unwrap() / HOUR
}

#[test]
fn a_claim_in_hours_is_calibrated_though_the_long_uses_fail_at_once() {
    // A tenth of the uses would last 100h, and fail first. So there are nine uses of 1h for each failure, not 109h.
    let by_branch = "either 90%\nU: plans 1\nSystem: starts\nU: waits\ntakes 1h\n\
        or\nU: plans 100\nSystem: starts\nU: waits\ntakes 100h\nend";
    let by_value = "U: plans {h from Hours}\nSystem: starts\nU: waits\ntakes value(h) * 1h";
    for flow in [by_branch, by_value] {
        let built =
            Built::new(&format!("actor U\npool Hours\nany: 1, 1, 1, 1, 1, 1, 1, 1, 1, 100\nend\nsession\n{flow}\nend"));
        let all = campaigns(&built, &SamplingPlan::Random(in_hours(9.1)), None, |steps, _| steps[0] == "plans 100");
        let time = all[0].headline.mtbf.unwrap().time;
        assert_close(time.mean, 10.9 * HOUR, 1e-8);
        assert_close(time.deviation, 29.7 * HOUR, 1e-5);
        assert_tight(&all, |claim| hours_shown(claim) > 9.0);
        // The mean time of a use is divided by the bound.
        assert_broken(rate(&all, |it| 10.9 / in_sample(&it.headline) > 9.0));
    }
}

#[test]
fn a_claim_in_hours_is_not_refuted_by_uses_that_fail_at_their_end() {
    // Half of the uses fail after their whole hour, so there are 2h for each failure.
    let built = Built::new("actor U\nsession\nU: waits\ntakes 1h\nSystem: stops\nend");
    let sampling = SamplingPlan::Random(Plan { failures: 8, ..in_hours(1.99) });
    let all = campaigns(&built, &sampling, None, |_, roll| roll < 0.5);
    assert_calibrated(rate(&all, |it| it.headline.claim == Some(Standing::Refuted)), "refuted");
    // The reliability that would show the claim is taken to be needed for it.
    let is_below = |claim: &Claim| {
        stats::is_refuted(claim.failed, claim.tests, claim.reliability.as_ref().unwrap(), &claim.confidence)
    };
    assert_broken(rate(&all, |it| is_below(&it.headline)));
    let hopeless = campaigns(&built, &SamplingPlan::Random(in_hours(10.0)), None, |_, _| true);
    assert_eq!(hopeless[0].headline.claim, Some(Standing::Refuted));
}

#[test]
fn a_claim_in_hours_between_critical_failures_is_calibrated() {
    // Every use has its hour before the alarm, of which 0.15% are lost. The claim leaves those hours out.
    let built = Built::new(ALARM);
    let truth = 1.0 / 0.0015;
    let sampling = focused(&built, in_hours(truth + 1.0), CRITICAL, &[]);
    let all = campaigns(&built, &sampling, None, |steps, roll| roll < 0.15 && times(steps, "sounds the alarm") > 0);
    assert_tight(&all, |claim| hours_shown(claim) > truth);
}

#[test]
fn the_spread_of_concrete_times_is_bounded_however_often_a_value_is_used() {
    let deviation = |values: &str, flow: &str| {
        let built =
            Built::new(&format!("actor U\npool X\nany: {values}\nend\nsession\nU: draws {{x from X}}\n{flow}\nend"));
        usecast::internals::sample::field_time(&built.machine, None, &built.job).unwrap().deviation
    };
    let once = "U: waits\ntakes 100s + value(x) * 2";
    for (values, expected) in [
        ("uniform(1, 6)", (35.0f64 / 12.0).sqrt()),
        ("uniform(0.5, 6.5)", 3f64.sqrt()),
        ("normal(60, 4)", 4.0),
        ("exponential(7)", 7.0),
        ("lognormal(0, 1)", (1f64.exp() * 1f64.exp_m1()).sqrt()),
    ] {
        let found = deviation(values, once);
        assert!(found >= 2.0 * expected && found < 2.0001 * expected, "{values}: {found}");
    }
    // The time is x or 3x, with x 1 or 3. Its mean is 4, and its mean square 25.
    assert_close(
        deviation("1, 3", "U: waits\ntakes value(x)\nmaybe 50%\nU: rests\ntakes value(x) / 0.5\nend"),
        3.0,
        1e-5,
    );
    assert_close(deviation("1, 3", "U: waits\ntakes 10 + (-3) * value(x)"), 3.0, 1e-5);
}

#[test]
fn the_tests_that_are_safe_for_a_budget_stay_within_it_though_a_rare_test_is_long() {
    // With k long tests among n, the time is n + 999·k, and k is binomial.
    let built = Built::new("actor U\nsession\nU: taps\ncosts 1s\nmaybe 0.1%\nU: waits\ncosts 999s\nend\nend");
    let time = built.generator(SamplingPlan::Random(plan(1)), 1, None).test_time(None).unwrap().unwrap();
    let over = |tests: u64, budget: f64| 1.0 - stats::at_most((budget - tests as f64) as u64 / 999, tests, 0.001);
    for budget in [900.0, 5000.0, 100_000.0] {
        let safe = time.safe_tests(budget).unwrap();
        assert!(safe > 0 && over(safe, budget) <= 0.05, "{safe} tests in {budget}s");
        assert_eq!(time.tests_within(budget), (budget / 1.999) as u64);
    }
    // The normal approximation is no bound, and is good only for many tests.
    let stats::Overrun::Estimate(chance) = time.overrun(100, 900.0) else { panic!("it is no estimate") };
    assert!(chance < 0.05 && over(100, 900.0) > 0.05);
    let stats::Overrun::Estimate(chance) = time.overrun(480_000, 1e6) else { panic!("it is no estimate") };
    assert!((chance - over(480_000, 1e6)).abs() < 0.01, "{chance}");
}
