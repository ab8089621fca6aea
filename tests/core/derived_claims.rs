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
