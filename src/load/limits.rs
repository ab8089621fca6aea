//! Holds the results against one limit.
//!
//! A limit fails if the run misses it, and passes only if the run shows it at the confidence. Shares and averages are
//! compared as fractions, so a figure exactly at its limit does not fail. No number of executions shows 100%, so that
//! share is a rule for the run: none may miss.

use num_rational::BigRational;
use num_traits::{ToPrimitive, Zero};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::plan::exact;
use super::stalls::Omitted;
use super::times::Times;
use crate::base::display::{count, percent_down, time_span};
use crate::base::number::{self, Number, to_f64};
use crate::model::{Model, TimeLimit};
use crate::stats::{self, Probability};
use crate::suite::Verdict;

const NOTHING_TO_JUDGE: &str = "has nothing to judge: the results hold no time of it";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Criterion {
    Dependability,
    Average,
    Percentage,
}

/// What a line of a workload requires. Times are in seconds.
#[derive(Clone, Debug, Serialize)]
pub struct Limit {
    pub criterion: Criterion,
    /// The text of the step that is timed, unless the whole execution is.
    pub step: Option<String>,
    pub share: Option<f64>,
    pub range: Option<[f64; 2]>,
}

impl Limit {
    pub fn dependability(share: &Number) -> Limit {
        Limit { criterion: Criterion::Dependability, step: None, share: Some(to_f64(share)), range: None }
    }

    pub fn on_time(model: &Model, limit: &TimeLimit) -> Limit {
        Limit {
            criterion: if limit.share.is_some() { Criterion::Percentage } else { Criterion::Average },
            step: limit.steps.first().map(|&step| model.steps[step].text.clone()),
            share: limit.share.as_ref().map(to_f64),
            range: Some([to_f64(&limit.low), to_f64(&limit.high)]),
        }
    }
}

/// As the model writes it.
impl std::fmt::Display for Limit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self.criterion {
            Criterion::Dependability => "dependability",
            Criterion::Average => "average",
            Criterion::Percentage => "percentage",
        })?;
        if let Some(share) = self.share {
            write!(f, " {}", percent_down(share, 9))?;
        }
        if let Some([low, high]) = self.range {
            write!(f, " {}..{}", time_span(low), time_span(high))?;
        }
        if let Some(step) = &self.step {
            write!(f, ": {step}")?;
        }
        Ok(())
    }
}

#[derive(Debug, Serialize)]
pub struct Check {
    #[serde(flatten)]
    pub limit: Limit,
    /// What was judged. For a share that includes `unstarted`.
    pub count: u64,
    /// Executions that count against the limit, since a stall or a failed set-up kept them from starting.
    pub unstarted: u64,
    /// How many passed, or lay in the range.
    pub met: Option<u64>,
    /// A share, or the average.
    pub observed: Option<f64>,
    /// At the confidence, the least that the share is, or the most that the average is.
    pub bound: Option<f64>,
    /// The count that shows the share, if no more miss it than did.
    pub needed: Option<u64>,
    /// How many more met it than its share of the count, or the seconds from the average to the nearer limit.
    /// A miss is negative.
    pub margin: Option<f64>,
    pub verdict: Verdict,
    /// Why it is inconclusive.
    #[serde(skip)]
    pub doubt: Option<String>,
    #[serde(skip)]
    pub percentiles: Vec<(f64, f64)>,
}

/// What a share is counted from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Trials {
    pub started: u64,
    pub met: u64,
    /// Those that started, and may or may not have met the limit.
    pub unsure: u64,
    pub unstarted: u64,
}

/// A share that a sample can show, which is any but 100%.
fn target(share: &Number) -> Option<Probability> {
    number::show(share).parse().or_else(|_| format!("{:.18}", to_f64(share)).parse()).ok()
}

/// How many executions show a share, if so many of them miss it.
pub(super) fn needed(share: &Number, misses: u64, confidence: &Probability) -> Option<u64> {
    stats::tests_needed(&target(share)?, confidence, misses).ok()
}

/// Judges whether at least `share` of the trials met the limit. Those that are unsure or never started count as misses,
/// but cannot make it fail.
pub(super) fn share(limit: Limit, share: &Number, trials: Trials, confidence: &Probability) -> Check {
    let Trials { started, met, unsure, unstarted } = trials;
    let all = started.saturating_add(unstarted);
    let due = |of: u64| (exact(share) * exact(&i128::from(of).into())).ceil().to_u64().unwrap_or(of);
    let misses = all - met;
    let is_met = met >= due(all);
    let needed = if is_met { needed(share, misses, confidence) } else { None };

    // It is inconclusive unless a branch below says otherwise.
    let mut check = Check { count: all, unstarted, met: Some(met), needed, ..Check::empty(limit) };
    if started == 0 {
        check.doubt = Some(NOTHING_TO_JUDGE.into());
    } else if met + unsure < due(started) {
        check.verdict = Verdict::Fail;
    } else if met < due(started) {
        check.doubt = Some(format!("depends on {} that may or may not have met it", count(unsure)));
    } else if !is_met {
        let cause = if check.limit.criterion == Criterion::Dependability { "a failed set-up" } else { "a stall" };
        check.doubt = Some(format!("is missed with the {} that {cause} kept from starting", count(unstarted)));
    } else if target(share).is_some_and(|target| !stats::is_shown(misses, all, &target, confidence)) {
        let needed = needed.map_or("more".into(), count);
        let what = if check.limit.step.is_some() { "times of the step" } else { "executions" };
        let missing = if misses == 0 { "none".into() } else { format!("no more than {}", count(misses)) };
        check.doubt = Some(format!(
            "is not shown at {confidence} confidence: that takes {needed} {what}, of which {missing} may miss it, \
            and there were {}",
            count(all)
        ));
    } else {
        check.verdict = Verdict::Pass;
    }
    if all > 0 {
        check.observed = Some(met as f64 / all as f64);
        // The subtraction may round up.
        check.bound =
            Some((1.0 - stats::upper_bound(misses, all, confidence.complement().value())).next_down().max(0.0));
        check.margin = Some(met as f64 - due(all) as f64);
    }
    check
}

/// The bounds are Student's, mean ± t·s/√n. They are approximate: no exact ones exist for times without a ceiling.
pub(super) fn average(
    limit: Limit,
    range: &TimeLimit,
    times: &Times,
    omitted: Omitted,
    confidence: &Probability,
) -> Check {
    let mut check = Check { count: times.count, unstarted: omitted.count.ceil() as u64, ..Check::empty(limit) };
    let Some(average) = times.average() else {
        return Check { doubt: Some(NOTHING_TO_JUDGE.into()), ..check };
    };
    let room_above = exact(&range.high) - &average;
    let room_below = &average - exact(&range.low);
    // No time is below 0, so that end leaves no margin worth telling.
    let margin = if range.low.is_zero() { &room_above } else { (&room_above).min(&room_below) };
    let float = |value: &BigRational| value.to_f64().unwrap_or_default();
    let mean = float(&average);
    check.observed = Some(mean);
    check.margin = Some(float(margin));

    let error = margin_of_error(times, confidence);
    // How far the executions that a stall kept from starting would have raised the mean.
    let delay = ((omitted.seconds - omitted.count * mean) / (times.count as f64 + omitted.count)).max(0.0);
    check.bound = error.map(|error| mean + delay + error);
    if *margin < BigRational::zero() {
        check.verdict = Verdict::Fail;
        return check;
    }
    match error {
        None => check.doubt = Some("is not shown by one time".into()),
        Some(error) if delay + error <= float(&room_above) && (range.low.is_zero() || error <= float(&room_below)) => {
            check.verdict = Verdict::Pass;
        }
        Some(error) => {
            let low = time_span((mean - error).max(0.0));
            let high = time_span(mean + delay + error);
            let stall = if delay > 0.0 { "with those that a stall kept from starting, " } else { "" };
            check.doubt = Some(format!("is not shown at {confidence} confidence: {stall}it may be {low} to {high}"));
        }
    }
    check
}

/// t·s/√n, in seconds. One time alone has none.
fn margin_of_error(times: &Times, confidence: &Probability) -> Option<f64> {
    let n = times.count as f64;
    // More degrees of freedom change t by little, and cost the quantile its accuracy.
    let student = StudentsT::new(0.0, 1.0, (n - 1.0).min(1000.0)).ok()?;
    let t = -student.inverse_cdf(confidence.complement().value().min(0.5));
    Some(t * (times.variance() / n).sqrt())
}

impl Check {
    fn empty(limit: Limit) -> Check {
        Check {
            limit,
            count: 0,
            unstarted: 0,
            met: None,
            observed: None,
            bound: None,
            needed: None,
            margin: None,
            verdict: Verdict::Inconclusive,
            doubt: None,
            percentiles: vec![],
        }
    }
}
