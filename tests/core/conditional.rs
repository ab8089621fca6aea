//! A sample through a step, against the uses of a plain sample that happen to take it.
//!
//! The system chooses with no regard to the weights, so the two agree only if its choices bear on nothing.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use usecast::internals::analysis::Element;
use usecast::internals::run::{Adapter, AdapterError};
use usecast::internals::sample::{self, Generator, SamplingPlan};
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
            unasked: false,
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

#[test]
fn a_sample_that_is_drawn_has_the_mix_of_those_uses_however_the_system_chooses() {
    let (mut compared, mut refused) = (0, 0);
    for seed in 0..80 {
        let built = Built::new(&model_with_choices(seed));
        let through = Element::find(&built.study.model, "objects").ok();
        let request = sample::Request { sampling: SamplingPlan::Random(plan(200)), seed: 1, through, shard: None };
        let generator = match Generator::new(&built.machine, Some(&built.chain), &request, &built.job) {
            Ok(generator) => generator,
            Err(refusal) => {
                refused += usize::from(refusal.message().contains("a choice of the system's own"));
                continue;
            }
        };
        let chance = generator.header.through.as_ref().unwrap().probability;
        if !generator.header.own_choices || chance < 0.1 {
            continue;
        }
        let steps = &generator.header.catalog.steps;
        let mark = steps.iter().position(|step| step.text == "objects").unwrap() as u32;
        let drawn = records(&built, &generator);
        assert!(drawn.iter().all(|record| record.verdict == Verdict::Pass && record.steps.contains(&mark)), "{seed}");
        let mut plain = records(&built, &built.generator(SamplingPlan::Random(plan((200.0 / chance) as u64)), 2, None));
        plain.retain(|record| record.steps.contains(&mark));
        // How often each step comes, and last the profile.
        for step in 0..=steps.len() as u32 {
            let figure = |record: &Record| match steps.get(step as usize) {
                Some(_) => record.steps.iter().filter(|taken| **taken == step).count() as f64,
                None => f64::from(record.profile.as_deref() == Some("Keen")),
            };
            let [(a, a_variance), (b, b_variance)] = [&drawn, &plain].map(|records| mean(records, figure));
            assert!((a - b).abs() <= 4.5 * (a_variance + b_variance).sqrt(), "model {seed}, step {step}: {a} and {b}");
        }
        compared += 1;
    }
    assert!(compared >= 5 && refused >= 3, "{compared} compared, {refused} refused");
}
