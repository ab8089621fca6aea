//! A sliced chain has the figures and errors of the whole one, and a shared inclusion those of its formula.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use usecast::internals::analysis::{Analysis, Measure, Sensitivity, steady_state};
use usecast::internals::base::job::Job;
use usecast::internals::chain::{BuildError, Chain};
use usecast::internals::machine::{Binding, Mark, Place, Points};
use usecast::internals::study::Study;

use crate::core::random_models::random_model;
use crate::core::shapes;
use crate::support::*;

/// The states of its chain, and all its figures and warnings; or else its errors.
fn outcome(study: &Study, binding: &Binding) -> (usize, Value) {
    let job = Job::default();
    let compiled = match study.compile(binding, &job) {
        Ok(compiled) => compiled,
        Err(errors) => {
            let placed = errors.diagnostics.iter().map(|error| format!("{:?} {}", error.span(), kind(error.message())));
            return (0, json!({"errors": placed.collect::<Vec<_>>()}));
        }
    };
    let usage = study.solve(&compiled.chain, Analysis::has_row, &job).unwrap();
    let mut analysis = Analysis::new(&compiled.machine, &usage);
    analysis.complete(&compiled.machine, study.sources(), &usage, Some(12)).unwrap();
    let mut figures = json!(analysis);
    figures["chain"].take();
    figures["warnings"] = compiled.warnings.iter().map(|warning| warning.render(study.sources(), false)).collect();
    if let Ok(sensitivity) = Sensitivity::new(&compiled.machine, study.sources(), &usage, &Measure::Length) {
        let rows = sensitivity.influences.iter();
        figures["slopes"] = rows.map(|row| (format!("{} {:?}", row.name, row.line), 1.0 + row.elasticity)).collect();
    }
    (compiled.chain.states(), figures)
}

/// A message without its value, since either chain may come to another example first.
fn kind(message: &str) -> &str {
    message.split(" would become").next().unwrap()
}

fn agree(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(one), Value::Number(other)) => {
            let [one, other] = [one, other].map(|number| number.as_f64().unwrap());
            (one - other).abs() <= 1e-9 * one.abs() + 1e-13
        }
        // Rows that tie may come in either order.
        (Value::Array(one), Value::Array(other)) if one.iter().all(Value::is_object) => {
            one.len() == other.len() && one.iter().all(|row| other.iter().any(|other| agree(row, other)))
        }
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len() && one.iter().zip(other).all(|(one, other)| agree(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one.iter().all(|(key, one)| other.get(key).is_some_and(|other| agree(one, other)))
        }
        _ => one == other,
    }
}

/// The states with slicing and without, which are 0 where there are errors.
#[track_caller]
pub(super) fn compare(study: &Study, binding: &Binding) -> [usize; 2] {
    let (fewer, sliced) = outcome(study, &binding.for_figures());
    let (all, whole) = outcome(study, binding);
    assert!(agree(&sliced, &whole) && fewer <= all, "{}\n{sliced}\n{whole}", study.sources().text(0));
    [fewer, all]
}

/// The settings with which a model's whole chain is small.
fn smaller(path: &std::path::Path) -> Vec<String> {
    Vec::from_iter(path.ends_with("models/tracker.usage").then(|| "most_issues=1".into()))
}

#[test]
fn slicing_changes_no_figure_or_error_of_the_stored_models() {
    let mut compared = 0;
    for folder in ["tests/cases", "tests/diagnostics", "models"] {
        for path in std::fs::read_dir(root(folder)).unwrap().map(|entry| entry.unwrap().path()) {
            if let Some(study) =
                path.extension().filter(|end| *end == "usage").and_then(|_| Study::open(&path, &smaller(&path)).ok())
            {
                let product = study.model.family.products.first().map(|product| product.name.clone());
                compare(&study, &Binding { product, ..Binding::default() });
                compared += 1;
            }
        }
    }
    assert!(compared > 40);
}

/// A model of data that is stored, shown and now and then tested. Many have errors.
fn careless_model(seed: u64) -> String {
    const HEAD: &str = "actor A\ndata n: 0..2 = 1\ndata m: 0..2\ndata on: bool = false\ndata kept: P\ndata last: Item = none\n\
        pool P\nlow 70%: 1, 2\nhigh: 9\nend\npool T\nword: \"x\"\ndigit 1 / (n + 2): 4\nend\n\
        class Item: a, b\nsize: 0..2\nend\nsession\nA: arrives with {x from 0..2} {it from Item} {t from T}\n";
    const SAFE: [&str; 17] = [
        "A: enters {n from 0..2}",
        "A: enters {m from 1..2}",
        "A: picks {kept from P}",
        "A: picks {it from Item}",
        "A: counts {x from 0..n}",
        "set n = (n + x) mod 3",
        "set m = min(n + 1, 2)",
        "set m = x",
        "set on = not on",
        "set on = x > n",
        "set last = it",
        "set it.size = n",
        "set a.size = 1",
        "System: shows {n} {on}",
        "System: shows {half = n / 2} {rate = 6 div (x + 1)}",
        "System: shows {last}",
        "System: shows {t}",
    ];
    const RISKY: [&str; 12] = [
        "System: shows {m}",
        "System: shows {kept}",
        "System: shows {size = it.size}",
        "System: shows {size = last.size}",
        "System: shows {rate = 2 / n}",
        "System: shows {both = on and m > 1}",
        "System: charges {due = value(t) * 2}",
        "System: charges {due = value(kept) + n}",
        "set n = n + 1",
        "set n = m",
        "set n = x / 2",
        "set last.size = 2",
    ];
    let mut dice = ChaCha8Rng::seed_from_u64(seed);
    let mut text = String::from(HEAD);
    for head in ["", "maybe 50%\n", "repeat\nA: goes on\nmaybe 50%\nbreak\nend\n", "if on\n", "if last != none\n", ""] {
        if dice.random_bool(0.7) {
            text += head;
            for _ in 0..dice.random_range(1..5) {
                let lines = if dice.random_bool(0.15) { &RISKY[..] } else { &SAFE };
                text += &format!("{}\n", lines.choose(&mut dice).unwrap());
            }
            text += if head.is_empty() { "" } else { "end\n" };
        }
    }
    text + "end\n"
}

#[test]
fn slicing_changes_no_figure_or_error_of_random_models() {
    let models = (0..15).map(random_model).chain((0..120).map(careless_model));
    let sizes: Vec<_> = models.map(|text| compare(&Study::parse(&text).unwrap(), &Binding::default())).collect();
    let faulty = sizes.iter().filter(|[_, all]| *all == 0).count();
    let shrunk = sizes.iter().filter(|[fewer, all]| fewer < all).count();
    assert!(faulty >= 30 && shrunk >= 30, "{faulty} with errors, {shrunk} shrunk");
}

#[test]
fn the_steady_state_of_the_data_is_that_of_a_chain_that_watches_it() {
    let job = Job::default();
    let mut compared = 0;
    for text in (0..15).map(random_model).chain((0..40).map(careless_model)) {
        let study = Study::parse(&text).unwrap();
        let Ok(compiled) = study.compile(&Binding::default(), &job) else { continue };
        let usage = study.solve(&compiled.chain, |_| false, &job).unwrap();
        for row in steady_state(&compiled.machine, &usage).unwrap() {
            let watched = study.model.variables.position(|variable| variable.name == row.name);
            let built = Built::of(study.clone(), &Binding { watched, ..Binding::default() });
            let mut expected = json!({});
            for (mark, steps) in study.solve(&built.chain, |_| false, &job).unwrap().counts() {
                if let Mark::Holds(value) = mark {
                    let value = built.machine.show(watched.unwrap(), i64::from_le_bytes(value));
                    expected[value] = (steps.estimate() / usage.mean.estimate()).into();
                }
            }
            let found = row.values.iter().map(|row| (row.value.clone(), row.share.estimate())).collect();
            assert!(agree(&found, &expected), "{text}\n{}: {found}, not {expected}", row.name);
            compared += 1;
        }
    }
    assert!(compared > 100);
}

fn sliced(text: &str) -> Built {
    Built::of(Study::parse(text).unwrap(), &Binding::default().for_figures())
}

#[test]
fn a_hundred_fields_that_are_only_shown_cost_no_state() {
    let built = sliced(&shapes::echoes(100));
    let analysis = built.analysis();
    assert_close(analysis["length"]["mean"].clone(), 18.0, 1e-12);
    assert!(built.chain.states() < 110);
}

#[test]
fn of_a_field_that_may_have_no_value_only_that_is_kept() {
    let text = "actor A\ndata filled: bool = false\ndata title: 1..1000\nsession\nrepeat\n\
        either\nA: writes {title from 1..1000}\nset filled = true\nor when filled\nSystem: shows {title}\nor\nbreak\nend\nend\nend";
    assert_eq!(sliced(text).chain.states(), 3);
}

#[test]
fn an_error_found_by_slicing_shows_the_true_data() {
    let text = "actor A\ndata shown: 0..9 = 0\ndata n: 0..1 = 0\nsession\nA: enters {x from 3..4}\nset shown = x + 1\n\
        System: shows {shown}\nset n = n + 2\nend";
    let study = Study::parse(text).unwrap();
    let message = |binding| study.compile(&binding, &Job::default()).err().unwrap().to_string();
    assert_eq!(message(Binding::default().for_figures()), message(Binding::default()));
    assert!(message(Binding::default()).contains("shown = 4"));
}

#[test]
fn inclusions_with_the_same_way_on_share_a_copy() {
    // Each variant adds so many steps to each level.
    for (after, steps) in [("", 1.0), ("System: confirms\ndo Log\n", 3.0), ("return\n", 1.0)] {
        let text = shapes::layers(150).replace("\nor\n", &format!("\n{after}or\n"));
        let text = text.replace("\nend\nend\n", &format!("\n{after}end\nend\n")) + "use case Log\nSystem: logs\nend\n";
        let built = Built::new(&text);
        assert_close(built.analysis()["length"]["mean"].clone(), 150.0 * steps + 1.0, 1e-12);
        assert!(built.chain.states() < 500);
    }
}

#[test]
fn inclusions_with_another_way_on_keep_their_own() {
    // It meets its goal in 3 of 4 runs. After `try`, a use goes on whatever came of it.
    let text = "actor A\nuse case Pay\nA: pays\nmaybe 25%\nabandon\nend\nend\nuse case Buy\neither\ndo Pay\nA: leaves\n\
        or\ntry Pay\nA: leaves\nor\ndo Pay\nA: stays\nend\nend\nsession\ndo Buy\nend";
    let analysis = Built::new(text).analysis();
    for (step, visits) in [("leaves", 1.75 / 3.0), ("stays", 0.75 / 3.0)] {
        let row = analysis["steps"].as_array().unwrap().iter().find(|row| row["text"] == step).unwrap();
        assert_close(row["visits"].clone(), visits, 1e-14);
    }
}

#[test]
fn a_broken_invariant_names_the_step_of_its_own_branch() {
    let text = "actor A\ndata n: 0..3 = 0\ninvariant n < 3\nuse case Pay\nA: pays\nset n = n + 1\nend\nsession\n\
        either\ndo Pay\nSystem: thanks\nor\nset n = 2\ndo Pay\nSystem: thanks\nor\ndo Pay\nSystem: thanks\nend\nend";
    let message = Study::parse(text).unwrap().compile(&Binding::default(), &Job::default()).err().unwrap().to_string();
    assert!(message.contains("15 | System: thanks"), "{message}");
}

#[test]
fn tests_that_a_shared_copy_may_reorder_have_ids_of_their_own() {
    let desk = Desk::new();
    desk.write("layers.usage", shapes::layers(3));
    let tag = |strategy: &str| {
        let suite = desk.run(&format!("generate layers.usage {strategy} --format jsonl")).out;
        serde_json::from_str::<Value>(suite.lines().next().unwrap()).unwrap()["tag"].take()
    };
    // These are the tags of release 0.1.0, which gave each inclusion its own copy.
    assert_eq!(tag("--random 2 --seed 1"), "69ecbf");
    assert_ne!(tag("--most-likely 2"), "47de2e");
}

#[test]
fn the_picture_of_a_shared_copy_knows_where_it_was_included() {
    let study = Study::parse(&shapes::layers(40).replace("either\n", "either 30%\n")).unwrap();
    let built = Built::of(study, &Binding { traced: true, ..Binding::default() });
    assert!(built.chain.states() < 100);
    let usage = built.usage();
    let points = Points::new(&built.study.model);
    let level = built.study.model.flows.keys().nth(7).unwrap();
    for (statement, passes) in [(2, 0.3), (4, 0.7)] {
        let edge = Mark::Edge(points.point(level, Place::Statement(statement)), points.point(level, Place::Goal));
        assert_close(usage.count(edge).estimate(), passes, 1e-13);
    }
}

#[test]
fn a_chain_far_past_the_limit_is_noticed_early() {
    let study = Study::parse(&shapes::counters(40)).unwrap();
    let machine = study.machine(&Binding::default()).unwrap();
    let Err(BuildError::TooLarge(explored)) = Chain::build(&machine, &Job { max_states: 3_000_000, ..Job::default() })
    else {
        panic!("it has 10^40 states")
    };
    assert!(explored.states < 500_000, "{}", explored.states);
}

#[test]
fn counters_that_only_rise_are_noticed_early_too() {
    let data: String = (0..6).map(|i| format!("data n{i}: 0..20 = 0\n")).collect();
    let orders: String = (0..6).map(|i| format!("or\nA: orders {i}\nset n{i} = min(20, n{i} + 1)\n")).collect();
    let total = "n0 + n1 + n2 + n3 + n4 + n5";
    let text = format!("actor A\n{data}session\nrepeat\neither 20% when {total} > 0\nbreak\n{orders}end\nend\nend");
    let machine = Study::parse(&text).unwrap().machine(&Binding::default()).unwrap();
    let built = Chain::build(&machine, &Job { max_states: 1_000_000, ..Job::default() });
    assert!(matches!(built, Err(BuildError::TooLarge(explored)) if explored.states < 200_000));
}

#[test]
fn a_shown_variable_with_too_many_values_holds_up_no_other() {
    let text = "actor A\ndata phone: 1..900000 = 1\ndata seen: bool = false\nsession\nA: enters {phone from 1..900000}\n\
        set seen = true\nSystem: shows {phone} {seen}\nend";
    let built = sliced(text);
    let data = steady_state(&built.machine, &built.usage()).unwrap();
    assert!(data[0].withheld.is_some());
    let shares: Vec<_> = data[1].values.iter().map(|row| (&*row.value, row.share.known())).collect();
    assert_eq!(shares, [("false", Some(0.5)), ("true", Some(0.5))]);
}
