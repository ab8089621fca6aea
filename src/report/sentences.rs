//! The figures in plain words.

use super::Cell;
use super::statement::Subject;
use crate::analysis::{Analysis, Estimated, Figure, Figures, Outlook, RequirementOutlook, StepRow};
use crate::base::display::{
    count, count_within, counted, list, number, percent, percent_down, time_span, time_span_down,
};
use crate::sample::Ranking;

/// What marks an estimate, and what it rests on.
pub fn estimates(estimated: Estimated) -> String {
    let uses = counted(estimated.uses, "simulated use");
    let mut text =
        format!("A figure with ±, “to”, “under” or “over” is an estimate from {uses}, with its 95% interval.");
    if estimated.heavy_tail {
        text += " A few of those uses were very long. Rarer and longer ones may put a mean outside its interval, \
            so simulate more with --uses.";
    }
    text
}

/// The same for a trace, as one of its notes.
pub fn estimated_trace(Estimated { uses, .. }: Estimated) -> String {
    let uses = counted(uses, "simulated use");
    format!("the chance that a use covers a requirement is estimated from {uses}, and has its 95% interval")
}

/// A figure as a sentence has it.
pub fn amount(figure: Figure) -> String {
    Cell::number(figure).text
}

/// What a plan asks for.
pub fn plan(outlook: &Outlook) -> String {
    let subject = Subject { uses: outlook.about.as_deref().unwrap_or("uses"), condition: None };
    plan_for(outlook, &subject.succeed(&format!("at least {}", outlook.reliability)))
}

/// Likewise, to show this.
pub fn plan_for(outlook: &Outlook, claim: &str) -> String {
    let Outlook { confidence, tests, failures, .. } = outlook;
    let allowed = if *failures == 0 {
        "all of which must pass".into()
    } else {
        format!("of which at most {} may fail", count(*failures))
    };
    let work = match (&outlook.strata, outlook.accept_at.first()) {
        (Some(strata), _) => format!(
            "run {}, not {}: the {} once each ({} of all use), and {} from the rest, {allowed}. This assumes that {}",
            counted(*tests, "test"),
            count(strata.plain_tests),
            counted(strata.certain, "likeliest scenario"),
            percent(strata.mass),
            counted(strata.random, "random test"),
            list(strata.assumptions, "and that"),
        ),
        (_, Some(&clean)) if *failures == 0 => {
            format!("run random tests until the claim is accepted: {} if none fails, and more if some do", count(clean))
        }
        (_, Some(&clean)) => format!(
            "run random tests until the claim is accepted: {} if none fails, and {} with {}",
            count(clean),
            count(*tests),
            counted(*failures, "failure")
        ),
        _ => format!("run {}, {allowed}", counted(*tests, "random test")),
    };
    let steps = outlook.expected_steps.map_or(String::new(), |steps| {
        let steps = Cell::number((Some(steps.round()), outlook.expected_steps_interval)).text;
        format!(" The {} take about {steps} steps{}.", counted(*tests, "test"), test_time(outlook))
    });
    format!("To show with {confidence} confidence that {claim}, {work}.{steps}")
}

fn test_time(outlook: &Outlook) -> String {
    match (outlook.expected_cost, outlook.expected_cost_interval) {
        (_, Some([low, high])) if high.is_finite() => {
            format!(" and {} to {} of test time", time_span_down(low), time_span(high))
        }
        (Some(seconds), None) => format!(" and {} of test time", time_span(seconds)),
        _ => String::new(),
    }
}

/// How good a system must be to get through.
pub fn chance_to_pass(outlook: &Outlook) -> Option<String> {
    let [twice, tenfold] = outlook.chance_to_pass.as_array()?.each_ref().map(|chance| percent(chance.probability));
    let within = if outlook.accept_at.is_empty() {
        String::new()
    } else {
        format!(" within {}", counted(outlook.tests, "test"))
    };
    Some(format!(
        "A system 2 times better than the target passes{within} with a chance of {twice}, \
        and one 10 times better with {tenfold}."
    ))
}

/// What the plan will probably miss, if anything.
pub fn risk(outlook: &Outlook) -> Option<String> {
    let chance = |found: &RequirementOutlook| match (found.chance_missed, found.chance_missed_interval) {
        (None, None) => "unknown".into(),
        chance => Cell::percent(chance).text,
    };
    let mut named: Vec<String> =
        outlook.at_risk().map(|found| format!("{} (a chance of {})", found.id, chance(found))).collect();
    if named.len() > 6 {
        named.splice(5.., [format!("{} more", named.len() - 5)]);
    }
    if named.is_empty() {
        return None;
    }
    Some(format!(
        "These tests may well miss {} altogether. \
        The claim says little about what they do not reach, so add tests for that.",
        list(named, "or")
    ))
}

pub fn length(analysis: &Analysis) -> String {
    let spread = amount(analysis.length.variance.map(f64::sqrt));
    format!("A use takes {} steps on average (standard deviation {spread}).", amount(analysis.length.mean))
}

/// There is none unless the model has times.
pub fn time(analysis: &Analysis) -> Option<String> {
    let [time, cost] = [analysis.time?, analysis.cost?].map(|time| time.mean);
    let [taken, costs] = [time, cost].map(|seconds| Cell::time(seconds).text);
    Some(if time == Figure::default() {
        format!("A test of one costs {costs} on average. No step says what it takes in the field.")
    } else {
        format!("It stands for {taken} in the field on average, and a test of it costs {costs}.")
    })
}

/// How many uses come to a step of the worst severity.
fn severity(analysis: &Analysis) -> Option<String> {
    let worst = analysis.severities.first()?;
    let chance = Cell::percent(worst.figures.occurrence.filter(|chance| !chance.is_withheld())?).text;
    Some(format!("A {} step comes in {chance} of uses.", worst.name.name()))
}

/// There is none where the chain was solved exactly.
pub fn error_bound(analysis: &Analysis) -> Option<String> {
    let bound = analysis.clone().rows().filter_map(|row| row.error_bound).reduce(f64::max)?;
    let states = counted(analysis.chain.states as u64, "state");
    Some(format!("Its {states} were solved by iterating; each figure is right to {bound:.0e} of itself."))
}

/// How long a use is, what is common in it and what is rare.
pub fn usage(analysis: &Analysis) -> Vec<String> {
    let share = |figures: &Figures| match figures.share.filter(|share| !share.is_withheld()) {
        Some(share) => Cell::percent(share).text,
        None => "an unknown part".into(),
    };
    let mut length = format!("A use takes {} steps on average", amount(analysis.length.mean));
    if let Some(lengths) = analysis.full.as_ref().map(|full| &full.length_distribution)
        && let Some(index) = lengths.quantiles.iter().position(|quantile| quantile.level == 0.9)
        && let Some(steps) = lengths.quantiles[index].steps
    {
        length += &match lengths.intervals.as_ref().map(|intervals| intervals.quantiles_interval[index]) {
            Some(interval) => format!(", and the length that nine in ten stay within is {}", count_within(interval)),
            None => format!(", and nine in ten take {} or fewer", count(steps)),
        };
    }
    let mut sentences = vec![length + "."];
    sentences.extend(time(analysis));
    if analysis.use_cases.len() > 1 {
        let busiest = analysis.use_cases.iter().take(3).map(|row| format!("{} ({})", row.name, share(&row.figures)));
        sentences.push(format!("The busiest use cases, by their part of all steps, are {}.", list(busiest, "and")));
    } else if let Some(StepRow { actor, text, figures, .. }) = analysis.steps.first() {
        sentences.push(format!("The commonest step is “{actor}: {text}”, with {} of all steps.", share(figures)));
    }
    sentences.extend(analysis.steps.last().and_then(rarest));
    sentences.extend(severity(analysis));
    sentences
}

/// There is none where even the last step by visits is common.
fn rarest(StepRow { actor, text, figures, .. }: &StepRow) -> Option<String> {
    let chance = figures.occurrence.filter(|chance| !chance.is_withheld() && chance.estimate() < 0.2)?;
    let Some(known) = chance.known() else {
        let uses = Cell::percent(chance).text;
        return Some(format!("Among the rarest steps is “{actor}: {text}”, which comes in {uses} of uses."));
    };
    let uses = number((1.0 / known).round());
    (known > 0.0).then(|| format!("The rarest step, “{actor}: {text}”, comes in about one use in {uses}."))
}

/// The part of all use that the first `tests` of a ranking make up.
pub fn mass(ranking: &Ranking, tests: usize) -> String {
    if ranking.exhaustive && tests >= ranking.len() {
        "100%".into()
    } else {
        percent_down(ranking.logs().take(tests).map(f64::exp).sum::<f64>().min(1.0 - 1e-15), 3)
    }
}

pub fn entropy(analysis: &Analysis) -> Option<String> {
    let entropy = &analysis.full.as_ref()?.entropy;
    if entropy.bits.interval().is_some() {
        return Some(format!("A use's path has an entropy of {} bits.", amount(entropy.bits)));
    }
    let bits = entropy.bits.known()?;
    let paths = if bits < 1000.0 { number(bits.exp2()) } else { format!("2^{}", number(bits)) };
    Some(format!(
        "A use's path has an entropy of {} bits, as if it were one of {paths} equally likely typical paths.",
        number(bits)
    ))
}
