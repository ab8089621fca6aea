//! What holds of every model, and of every text.

use std::collections::HashMap;
use std::path::Path;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usecast::internals::analysis::LengthDistribution;
use usecast::internals::base::job::Job;
use usecast::internals::machine::{Belief, Binding, Walk};
use usecast::internals::sample::{Covering, Criterion, SamplingPlan, Wanted};
use usecast::internals::study::Study;
use usecast::internals::syntax::Document;

use crate::core::random_models::random_model;
use crate::support::*;

#[test]
fn simulation_agrees_with_analysis() {
    const USES: u64 = 1500;
    for seed in 0..25 {
        let built = Built::new(&random_model(seed));
        let (analysis, generator) = (built.analysis(), built.generator(SamplingPlan::Random(plan(USES)), seed, None));
        let mut test_source = generator.test_source().unwrap();
        let tests: Vec<_> = (1..=USES).map(|number| test_source.test(number).unwrap()).collect();
        let figure = |value: &serde_json::Value| value.as_f64().unwrap();
        let (mean, error) = (
            tests.iter().map(|test| test.steps.len() as f64).sum::<f64>() / USES as f64,
            (figure(&analysis["length"]["variance"]) / USES as f64).sqrt(),
        );
        assert!(
            (mean - figure(&analysis["length"]["mean"])).abs() <= 4.5 * error + 1e-9,
            "seed {seed}: {mean}, against {}",
            analysis["length"]
        );
        let agrees = |hits: usize, chance: f64| {
            (hits as f64 - USES as f64 * chance).abs() <= 4.5 * (USES as f64 * chance * (1.0 - chance)).sqrt() + 3.0
        };
        for row in analysis["steps"].as_array().unwrap() {
            let hits = tests.iter().filter(|test| {
                test.steps.iter().any(|step| {
                    row["use_case"] == *step.use_case && row["actor"] == *step.actor && row["text"] == *step.text
                })
            });
            assert!(agrees(hits.count(), figure(&row["occurrence"])), "seed {seed}: {row}");
        }
        for row in analysis["requirements"].as_array().unwrap() {
            assert!(
                agrees(
                    tests.iter().filter(|test| test.requirements.iter().any(|id| row["id"] == **id)).count(),
                    figure(&row["occurrence"])
                ),
                "seed {seed}: {row}"
            );
        }
        assert!(
            agrees(tests.iter().filter(|test| test.key == tests[0].key).count(), tests[0].probability),
            "seed {seed}"
        );
        assert_close(
            analysis["steps"].as_array().unwrap().iter().map(|row| figure(&row["share"])).sum::<f64>(),
            1.0,
            1e-12,
        );
    }
}

#[test]
fn the_distribution_of_the_length_has_the_solved_moments() {
    for seed in 0..25 {
        let built = Built::new(&random_model(seed));
        let (usage, lengths) = (built.usage(), LengthDistribution::new(&built.chain, Some(900), &built.job).unwrap());
        let moment = |power| {
            lengths
                .probabilities
                .iter()
                .enumerate()
                .map(|(length, chance)| (length as f64).powi(power) * chance)
                .sum::<f64>()
        };
        let mean = usage.mean.estimate();
        [1.0, mean, usage.variance.estimate() + mean * mean]
            .into_iter()
            .zip(0..)
            .for_each(|(expected, power)| assert_close(moment(power), expected, 1e-9));
    }
}

#[test]
fn every_scenario_of_every_strategy_replays_on_the_machine() {
    for seed in 0..25 {
        let built = Built::new(&random_model(seed));
        let rare = built.analysis()["steps"]
            .as_array()
            .unwrap()
            .last()
            .map(|row| format!("{}/{}: {}", row["use_case"], row["actor"], row["text"]).replace('"', ""));
        let ranked = |by_flow| SamplingPlan::MostLikely { wanted: Wanted::Count(12), by_flow };
        let strategies = [
            (SamplingPlan::Examples(10), rare.as_deref()),
            (ranked(false), None),
            (ranked(true), None),
            (ranked(false), rare.as_deref()),
            (SamplingPlan::Cover(Covering::of(Criterion::All)), None),
            (SamplingPlan::Cover(Covering::of(Criterion::Arcs)), None),
        ];
        for (place, (sampling, through)) in strategies.into_iter().enumerate() {
            let generator = built.generator(sampling, seed, through);
            let mut test_source = generator.test_source().unwrap();
            for number in generator.numbers().take(12) {
                let test = test_source.test(number).unwrap();
                let (mut belief, mut log) = (Belief::new(Walk::new(&built.machine)).unwrap(), 0.0);
                for label in &test_source.labels {
                    let (next, step) = belief
                        .after(label)
                        .unwrap()
                        .unwrap_or_else(|| panic!("seed {seed}: {} is infeasible", test.id));
                    (belief, log) = (next, log + step);
                }
                // A flow's probability is that of all its scenarios.
                let gap = test.log_probability - log - belief.log_end();
                assert!(
                    gap.abs() < 1e-9 || (place == 2 && gap > 0.0 && gap.is_finite()),
                    "seed {seed}, strategy {place}: {gap}"
                );
            }
        }
    }
}

#[test]
fn no_scenario_that_is_drawn_is_likelier_than_the_ranked_ones_that_leave_it_out() {
    for seed in 0..25 {
        let built = Built::new(&random_model(seed));
        let (ranked, _) = built.tests(SamplingPlan::MostLikely { wanted: Wanted::Count(15), by_flow: false }, None);
        let keys: HashMap<&str, f64> = ranked.iter().map(|test| (&*test.key, test.probability)).collect();
        assert!(
            keys.len() == ranked.len() && ranked.is_sorted_by(|a, b| a.log_probability >= b.log_probability),
            "seed {seed}"
        );
        for test in built.tests(SamplingPlan::Random(plan(150)), None).0 {
            assert!(
                keys.contains_key(&*test.key)
                    || test.probability <= ranked[ranked.len() - 1].probability * (1.0 + 1e-9),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn any_text_is_read_whole_and_without_a_panic() {
    let pieces = [
        "end",
        "\n",
        "{",
        "}",
        ":",
        "\"",
        "“",
        " // ",
        "..",
        "%",
        "(",
        ")",
        "é",
        "𝒳",
        "\r",
        "or",
        "extension *a",
        "1.",
        "-",
        "1e99",
        "goto 1",
        "=",
        " when ",
        "0",
        "\u{a0}",
    ];
    let (mut dice, job) = (ChaCha8Rng::seed_from_u64(3), Job { max_states: 300, ..Job::default() });
    let models = ["atm", "library", "lottery", "bookstore", "pump"].map(model);
    for _ in 0..500 {
        let mut text = models.choose(&mut dice).unwrap().clone();
        for _ in 0..dice.random_range(1..4) {
            let start = text.floor_char_boundary(dice.random_range(0..text.len()));
            text.replace_range(
                start..text.floor_char_boundary(start + dice.random_range(0..12)),
                pieces.choose(&mut dice).unwrap(),
            );
        }
        let document = Document::parse(Path::new("model.usage"), text.clone());
        assert_eq!(
            document.files[0].lines.iter().map(|line| document.sources.slice(line.span)).collect::<String>(),
            text
        );
        let found = Study::new(document).map_or_else(
            |rejection| rejection,
            |study| study.reject(study.check(&Binding::default(), &job).diagnostics),
        );
        assert_eq!(found.render(false).is_empty(), found.diagnostics.is_empty());
    }
}

#[test]
fn a_model_as_people_save_it_is_the_clean_one() {
    let (desk, clean) = (Desk::new(), model("bookstore").replace("Shopper", "Käufer"));
    let utf16 =
        |text: &str| [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let saved = [
        clean.clone().into_bytes(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into_bytes(),
        utf16(&clean),
        clean.replace("  ", "\t").replace(" the ", "\u{a0}the\u{a0}").replace(" = ", "\u{a0}=\u{a0}").into_bytes(),
        clean.replace(" \"", " “").replace("\"", "”").replace("Käufer:", "Ka\u{308}ufer:").into_bytes(),
        format!(
            "// A new comment\n\n{}",
            clean.replace("use case", "Use Case").replace("\nend", "\nEND  // done").replace(" when ", " WHEN ")
        )
        .into_bytes(),
    ];
    let suites = saved.map(|bytes| {
        desk.write("saved.usage", bytes);
        desk.run("generate saved.usage --random 5 --seed 1 --format jsonl").out
    });
    assert!(suites[0].contains("Käufer") && suites.iter().all(|suite| *suite == suites[0]));
}
