//! `check` past the state limit: what it finds, and what it does not claim.

use std::collections::BTreeSet;

use usecast::internals::base::diagnostic::Lint;
use usecast::internals::base::job::Job;
use usecast::internals::machine::{Binding, Outline};
use usecast::internals::study::{CheckReport, Study};

use super::random_models::random_model;
use super::shapes::counters;
use crate::support::*;

/// Twelve counters, with more data and with more lines in their loop.
fn large(data: &str, lines: &str) -> String {
    counters(12).replace("use case", &format!("{data}\nuse case")).replace("maybe 10%\nbreak\nend", lines)
}

fn check(text: &str, max_states: usize) -> (Study, CheckReport) {
    let study = Study::parse(text).unwrap_or_else(|why| panic!("{why}"));
    let report = study.check(&Binding::default(), &Job { max_states, max_steps: 3000, ..Job::default() });
    (study, report)
}

/// Each message, with the text that it points at.
fn found(text: &str) -> Vec<(String, String)> {
    let (study, report) = check(text, 500);
    assert!(report.partial.is_some());
    let found = report.diagnostics.iter();
    found.map(|it| (it.message().into(), study.sources().slice(it.span().unwrap()).into())).collect()
}

#[test]
fn it_says_how_far_it_looked_and_never_that_all_is_well() {
    let desk = Desk::new();
    desk.write("big.usage", counters(12));
    let done = desk.run("check big.usage --max-states 500");
    assert!(done.status == 0 && done.words().contains("no errors or warnings in the part that was checked"));
    let answer = desk.run("check big.usage --max-states 500 --json").json();
    assert_eq!((&answer["ok"], &answer["complete"]), (&true.into(), &false.into()));
    assert!(["states", "uses", "longest_use"].iter().all(|key| answer["partial"][key].as_u64() > Some(10)), "{answer}");
    desk.run("check big.usage --max-states 500 --exact").refused("--explain-size");
    let small = desk.run("check atm.usage --json").json();
    assert!(small["complete"] == true && small.get("partial").is_none());
}

#[test]
fn an_error_that_the_weights_all_but_hide_is_found() {
    // By the weights, a use overflows with a chance below 0.1^60.
    let text = large("data n: 0..60 = 0", "maybe 1%\nUser: insists\nset n = n + 1\nend\nmaybe 10%\nbreak\nend");
    assert_eq!(found(&text), [("`n` would become 61, outside 0..60".into(), "n".into())]);
}

#[test]
fn a_loop_without_an_end_is_an_error_if_that_is_proven_and_else_a_warning() {
    let jam = "set n = min(n + 1, 40)\nif n == 40\nset stuck = true\nend\nmaybe 10% when level0 < 99 and not stuck\nbreak\nend";
    let text = large("data n: 0..40 = 0\ndata stuck: bool = false", jam);
    let (study, report) = check(&text, 500);
    let shown = study.reject(report.diagnostics).to_string();
    assert!(shown.starts_with("error: from here the use can never end") && shown.contains("n = 40"), "{shown}");

    let [(message, _)] = &found(&large("", "maybe 10% when level0 > 9\nbreak\nend"))[..] else { panic!() };
    assert_eq!(message, "a random use had not ended after 3,000 steps");
}

#[test]
fn only_what_is_proven_is_called_unreached() {
    let all_nines = (0..12).map(|i| format!("level{i} == 9")).collect::<Vec<_>>().join(" and ");
    let lines = format!("if {all_nines}\nSystem: cheers\nend\nif admin\nSystem: bows\nend\nmaybe 10%\nbreak\nend");
    let text = large("data admin: bool = false", &lines);
    assert_eq!(found(&text), [("no use reaches this step".into(), "System: bows".into())]);
    let (study, report) = check(&text, 500);
    assert_eq!(Vec::from_iter(report.unseen.iter().map(|&span| study.sources().slice(span))), ["System: cheers"]);
}

#[test]
fn it_claims_nothing_that_the_whole_chain_denies() {
    let places = |report: &CheckReport, lint| -> BTreeSet<_> {
        report.diagnostics.iter().filter(|it| it.lint() == lint).map(|it| it.span()).collect()
    };
    let (mut errors, mut missed) = (0, 0);
    for seed in 0..24 {
        // Without its `mod` and its `max`, the counter can leave its range.
        let text = random_model(seed).replace("(n + 1) mod 4", "n + 2").replace("max(0, n - 1)", "n - 1");
        let ((_, whole), (_, partial)) = (check(&text, 100_000), check(&text, 1));
        assert!(whole.partial.is_none() && places(&partial, None).is_subset(&places(&whole, None)), "{text}");
        errors += places(&whole, None).len();
        missed += places(&whole, None).len() - places(&partial, None).len();
        if places(&whole, None).is_empty() {
            let built = Built::new(&text);
            let outline = Outline::of(&built.machine);
            let possible: BTreeSet<_> = outline.marks().collect();
            assert!(built.chain.paths.iter().flatten().all(|mark| possible.contains(mark)), "{text}");
            assert!(places(&whole, Some(Lint::Unreached)).len() >= places(&partial, Some(Lint::Unreached)).len());
        }
    }
    assert!(errors > 3 && missed == 0, "{missed} of {errors}");
}

#[test]
fn many_cases_share_one_effort() {
    let profiles: String = (0..30).map(|i| format!("profile P{i}\np = {}%\nend\n", i + 10)).collect();
    let many = large(&format!("param p = 10%\n{profiles}"), "maybe p\nbreak\nend");
    let [one, many] = [counters(12), many].map(|text| check(&text, 100).1.partial.unwrap());
    assert_eq!((many.cases, many.of_cases), (31, 31));
    assert!(many.steps < 3 * one.steps, "{many:?}, {one:?}");
}

#[test]
fn interrupts_of_many_priorities_do_not_make_a_use_seem_endless() {
    let steps = |name: &str| (0..6).map(|step| format!("User: takes step {step} of {name}\n")).collect::<String>();
    let alarm = |n: usize| format!("use case Alarm {n}\ninterrupts: 1%\npriority: {n}\n{}end\n", steps(&n.to_string()));
    let text =
        format!("actor User\nsession\n{}System: rests\nend\n{}", steps("work"), (0..7).map(alarm).collect::<String>());
    assert_eq!(found(&text), []);
}
