//! A sample through a step, or one that avoids it, against the uses of a plain sample that happen to do so.
//!
//! The system chooses with no regard to the weights, so the two agree only if its choices bear on nothing.

use std::collections::HashMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use usecast::internals::analysis::Element;
use usecast::internals::base::diagnostic::Diagnostic;
use usecast::internals::run::{Adapter, AdapterError};
use usecast::internals::sample::{self, Focus, Generator, SamplingPlan, Wanted};
use usecast::internals::suite::{Observed, Record, Step, Verdict};

use crate::core::random_models::random_model;
use crate::support::*;

/// It takes any step that is allowed, or none, with equal chances.
struct Wilful(ChaCha8Rng);

impl Adapter for Wilful {
    fn reset(&mut self, _test: &str) -> Result<(), AdapterError> {
        Ok(())
    }

    fn stimulate(&mut self, _step: &Step) -> Result<(), AdapterError> {
        Ok(())
    }

    fn observe(&mut self, expected: &[&Step], optional: bool, _again: bool) -> Result<Option<Observed>, AdapterError> {
        let step = expected.get(self.0.random_range(0..expected.len() + usize::from(optional)));
        Ok(step.map(|step| Observed {
            text: step.text.to_string(),
            args: Some(step.args.iter().map(|arg| (arg.name.to_string(), json!(arg.value))).collect()),
            ..Observed::default()
        }))
    }
}

/// A random model in which the system has choices, some of which are apart from what the actors do.
fn model_with_choices(seed: u64) -> String {
    random_model(seed)
        .replace("System: confirms", if seed.is_multiple_of(4) { "System: confirms" } else { "A: confirms" })
        .replace("System: ", "A: looks\nSystem: ")
        .replace("A: taps", "A: taps\neither p\nSystem: clicks\nor\nSystem: buzzes\nend\nA: nods")
}

fn records(built: &Built, generator: &Generator) -> Vec<Record> {
    built.records(generator, &|| Box::new(Wilful(ChaCha8Rng::seed_from_u64(!generator.seed))))
}

/// The mean, and its variance.
fn mean(records: &[Record], figure: impl Fn(&Record) -> f64) -> (f64, f64) {
    let count = records.len() as f64;
    let mean = records.iter().map(&figure).sum::<f64>() / count;
    (mean, records.iter().map(|record| (figure(record) - mean).powi(2)).sum::<f64>() / count / count)
}

fn part_drawn(generator: &Generator) -> f64 {
    let header = &generator.header;
    header.condition.as_ref().map_or_else(|| header.through.as_ref().unwrap().probability, |condition| condition.drawn)
}

/// The sample of `generator`, which takes the step `objects` or avoids it, against the plain uses that do so.
fn compare(built: &Built, generator: &Generator, context: &str) {
    let (chance, takes) = (part_drawn(generator), generator.header.condition.is_none());
    let steps = &generator.header.catalog.steps;
    let mark = steps.iter().position(|step| step.text == "objects").unwrap() as u32;
    let drawn = records(built, generator);
    assert!(
        drawn.iter().all(|record| record.verdict == Verdict::Pass && record.steps.contains(&mark) == takes),
        "{context}"
    );
    let enough = plan((generator.tests as f64 / chance) as u64);
    let mut plain = records(built, &built.generator(SamplingPlan::Random(enough), 2, None));
    plain.retain(|record| record.steps.contains(&mark) == takes);
    // How often each step comes, and last the profile.
    for step in 0..=steps.len() as u32 {
        let figure = |record: &Record| match steps.get(step as usize) {
            Some(_) => record.steps.iter().filter(|taken| **taken == step).count() as f64,
            None => f64::from(record.profile.as_deref() == Some("Keen")),
        };
        let [(a, a_variance), (b, b_variance)] = [&drawn, &plain].map(|records| mean(records, figure));
        assert!((a - b).abs() <= 4.5 * (a_variance + b_variance).sqrt(), "{context}, step {step}: {a} and {b}");
    }
}

/// Without the chain that has all data, it is drawn from that of the figures.
fn through(built: &Built, has_all_data: bool, tests: u64) -> Result<Generator<'_>, Diagnostic> {
    let through = Element::find(&built.study.model, "objects").ok();
    let request = sample::Request { sampling: SamplingPlan::Random(plan(tests)), seed: 1, through, shard: None };
    Generator::new(&built.machine, has_all_data.then_some(&built.chain), &request, &built.job)
}

/// Likewise for the uses that miss that step, and any other `known` place.
fn avoiding<'b>(built: &'b Built, has_all_data: bool, known: &[&str]) -> Result<Generator<'b>, Diagnostic> {
    let known = ["objects"].iter().chain(known).map(|name| Element::find_fault(&built.study.model, name));
    let sampling =
        SamplingPlan::Conditional(plan(250), Focus { severity: None, known: known.collect::<Result<_, _>>()? });
    let request = sample::Request { sampling, seed: 1, through: None, shard: None };
    Generator::new(&built.machine, has_all_data.then_some(&built.chain), &request, &built.job)
}

#[test]
fn a_sample_that_avoids_a_step_has_the_mix_of_the_other_uses_however_the_system_chooses() {
    let (mut compared, mut refused) = (0, 0);
    for seed in 0..80 {
        let built = Built::new(&model_with_choices(seed));
        match avoiding(&built, true, &[]) {
            Ok(generator) if generator.header.own_choices && (0.1..0.95).contains(&part_drawn(&generator)) => {
                compare(&built, &generator, &format!("model {seed}"));
                compared += 1;
            }
            Ok(_) => {}
            Err(refusal) => refused += usize::from(refusal.message().contains("a choice of the system's own")),
        }
    }
    assert!(compared >= 5 && refused >= 3, "{compared} compared, {refused} refused");
}

#[test]
fn a_live_test_is_steered_away_from_a_step_among_objects_and_values() {
    let built = Built::new(&boxes("either 90%\nSystem: clicks\nor\nSystem: shows {colour = b.colour}\nend"));
    compare(&built, &avoiding(&built, false, &[]).unwrap(), "boxes");
    // The chain of the figures has no colours.
    assert!(avoiding(&built, false, &["blue"]).err().unwrap().message().contains("partition blue"));

    let built = Built::new(
        "actor U\npool Tone\ncalm 60%: \"c\"\nrude: \"r\"\nend\nsession\nU: comes\nmaybe 50%\nSystem: greets\nend\n\
         repeat\nU: says {word = \"hi\"} in {tone from Tone}\nif tone == rude\nU: objects\nend\nmaybe 40%\nbreak\nend\nend\nend",
    );
    compare(&built, &avoiding(&built, true, &["rude"]).unwrap(), "tones");
}

#[test]
fn a_sample_that_is_drawn_has_the_mix_of_those_uses_however_the_system_chooses() {
    let (mut compared, mut refused) = (0, 0);
    for seed in 0..80 {
        let built = Built::new(&model_with_choices(seed));
        let generator = match through(&built, true, 200) {
            Ok(generator) => generator,
            Err(refusal) => {
                refused += usize::from(refusal.message().contains("a choice of the system's own"));
                assert!(through(&built, false, 200).is_err(), "model {seed} passes with less data");
                continue;
            }
        };
        if generator.header.own_choices && generator.header.through.as_ref().unwrap().probability >= 0.1 {
            compare(&built, &generator, &format!("model {seed}"));
            compared += 1;
        }
    }
    assert!(compared >= 5 && refused >= 3, "{compared} compared, {refused} refused");
}

/// Boxes are made, filled and thrown away. The colour is only shown, and `answer` follows each pick.
fn boxes(answer: &str) -> String {
    let round = format!(
        "either 2\nU: makes one in {{c from Colour}}\nnew Box as made\nset made.colour = c\n\
         or 3 when count(x in Box) > 0\nU: picks {{b from Box}}\n{answer}\n\
         either\nU: fills it\nset b.full = true\nor\nU: drops it\ndelete b\nor 60% when b.full\nU: objects\nend\nend\n"
    );
    format!(
        "actor U\npool Colour\nred 80%: \"r\"\nblue: \"b\"\nend\nclass Box: up to 5\nfull: bool = false\ncolour: Colour\nend\n\
         data b: Box\nsession\n{}end",
        round.repeat(5)
    )
}

#[test]
fn the_chain_of_the_figures_gives_each_scenario_its_exact_share() {
    let built = Built::new(&boxes("System: shows {colour = b.colour}"));
    // The chain with all data lists every scenario, with its objects' true numbers and its colours.
    let all = SamplingPlan::MostLikely { wanted: Wanted::Count(100_000), by_flow: false };
    let (scenarios, trailer) = built.tests(all, Some("objects"));
    let mass = trailer.coverage.mass.unwrap();
    let generator = through(&built, false, 4000).unwrap();
    assert_close(generator.header.through.as_ref().unwrap().probability, mass, 1e-9);
    let mut seen: HashMap<String, f64> = scenarios.iter().map(|test| (test.key.clone(), 0.0)).collect();
    for test in tests_of(&generator).0 {
        *seen.get_mut(&test.key).expect("a scenario through the step") += 1.0;
    }
    // Pearson's test, with the rare scenarios as one class.
    let classes = scenarios.iter().map(|test| (seen[&test.key], 4000.0 * test.probability / mass));
    let (mut classes, rare): (Vec<_>, Vec<_>) = classes.partition(|(_, expected)| *expected >= 5.0);
    classes.push(rare.iter().fold((0.0, 1e-9), |sum, class| (sum.0 + class.0, sum.1 + class.1)));
    let statistic: f64 = classes.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    let freedom = classes.len() as f64 - 1.0;
    assert!(freedom > 40.0 && statistic < freedom + 4.0 * (2.0 * freedom).sqrt(), "{statistic} on {freedom}");
}

#[test]
fn a_live_test_is_steered_among_objects_past_choices_that_bear_on_nothing() {
    let built = Built::new(&boxes("either 90%\nSystem: clicks\nor\nSystem: shows {colour = b.colour}\nend"));
    compare(&built, &through(&built, false, 300).unwrap(), "boxes");
}

#[test]
fn a_live_test_is_steered_between_steps_that_differ_only_in_what_they_send() {
    let built = Built::new(
        "actor U\ndata rude: bool = false\nsession\nU: comes\nmaybe 50%\nSystem: greets\nend\n\
         either 20%\nU: says {word = \"boo\"}\nset rude = true\nor\nU: says {word = \"hi\"}\nend\n\
         if rude\nU: laughs\nend\nmaybe if rude then 90% else 10%\nU: objects\nend\nend",
    );
    compare(&built, &through(&built, true, 300).unwrap(), "words");
}

#[test]
fn a_choice_between_steps_that_share_a_label_is_a_choice() {
    let model = |one: &str, other: &str, chance: &str| {
        format!(
            "actor U\ndata odd: bool = false\ndata level: 0..1 = 0\ndata note: text = \"a\"\nsession\nU: asks {{n from 1..3}}\n\
             either 10%\nset odd = true\nset level = 1\nset note = \"b\"\nSystem: says {one}\nor\nSystem: says {other}\nend\n\
             U: thinks\nmaybe {chance}\nU: objects\nend\nend"
        )
    };
    for (one, other) in [
        ("{x = \"no\"}", "{x = \"yes\"}"),
        ("{x = note}", "{x = note}"),
        ("{x in 5..9}", "{x in 0..4}"),
        ("{x = 5 ± 2}", "{x = 5 ± 1}"),
        ("{x = level}", "{x = level}"),
    ] {
        for has_all_data in [true, false] {
            let built = Built::new(&model(one, other, "if odd then 90% else 10%"));
            let refusal = through(&built, has_all_data, 1).err().unwrap_or_else(|| panic!("{one} passes"));
            assert!(refusal.message().contains("a choice of the system's own") && refusal.span().is_some(), "{one}");
            // Where both branches leave the same chance, the choice does no harm.
            let built = Built::new(&model(one, other, "30%"));
            assert!(through(&built, has_all_data, 1).is_ok(), "{one}");
        }
    }
}
