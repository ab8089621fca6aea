//! The figures in plain words.

use crate::analysis::{Analysis, Figure, Figures, Outlook, StepRow};
use crate::base::display::{count, counted, list, number, percent, percent_down};
use crate::sample::Ranking;

/// What a plan asks for.
pub fn plan(outlook: &Outlook) -> String {
    let Outlook { reliability, confidence, tests, failures, .. } = outlook;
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
        format!(" The {} take about {} steps.", counted(*tests, "test"), number(steps.round()))
    });
    format!(
        "To show with {confidence} confidence that at least {reliability} of {} succeed, {work}.{steps}",
        outlook.about.as_deref().unwrap_or("uses")
    )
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
    let mut named: Vec<String> = outlook
        .at_risk()
        .map(|found| format!("{} (a chance of {})", found.id, found.chance_missed.map_or("unknown".into(), percent)))
        .collect();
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
    let spread = analysis.length.variance.known().map_or("withheld".into(), |variance| number(variance.sqrt()));
    format!("A use takes {} steps on average (standard deviation {spread}).", number(analysis.length.mean.estimate()))
}

/// There is none where the chain was solved exactly.
pub fn error_bound(analysis: &Analysis) -> Option<String> {
    let bound = analysis.clone().rows().filter_map(|row| row.error_bound).reduce(f64::max)?;
    let states = counted(analysis.chain.states as u64, "state");
    Some(format!("Its {states} were solved by iterating; each figure is right to {bound:.0e} of itself."))
}

/// How long a use is, what is common in it and what is rare.
pub fn usage(analysis: &Analysis) -> Vec<String> {
    let share = |figures: &Figures| figures.share.and_then(Figure::known).map_or("an unknown part".into(), percent);
    let mut length = format!("A use takes {} steps on average", number(analysis.length.mean.estimate()));
    if let Some(full) = &analysis.full
        && let Some(quantile) = full.length_distribution.quantiles.iter().find(|quantile| quantile.level == 0.9)
        && let Some(steps) = quantile.steps
    {
        length += &format!(", and nine in ten take {} or fewer", count(steps));
    }
    let mut sentences = vec![length + "."];
    if analysis.use_cases.len() > 1 {
        let busiest = analysis.use_cases.iter().take(3).map(|row| format!("{} ({})", row.name, share(&row.figures)));
        sentences.push(format!("The busiest use cases, by their part of all steps, are {}.", list(busiest, "and")));
    } else if let Some(StepRow { actor, text, figures, .. }) = analysis.steps.first() {
        sentences.push(format!("The commonest step is “{actor}: {text}”, with {} of all steps.", share(figures)));
    }
    if let Some(StepRow { actor, text, figures, .. }) = analysis.steps.last()
        && let Some(chance) = figures.occurrence.and_then(Figure::known)
        && chance > 0.0
        && chance < 0.2
    {
        let uses = number((1.0 / chance).round());
        sentences.push(format!("The rarest step, “{actor}: {text}”, comes in about one use in {uses}."));
    }
    sentences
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
    let bits = entropy.bits.known()?;
    let paths = if bits < 1000.0 { number(bits.exp2()) } else { format!("2^{}", number(bits)) };
    Some(format!(
        "A use's path has an entropy of {} bits, as if it were one of {paths} equally likely typical paths.",
        number(bits)
    ))
}
