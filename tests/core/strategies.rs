//! What each strategy promises.

use std::collections::BTreeSet;

use usecast::internals::sample::{Covering, Criterion, SamplingPlan, Wanted};
use usecast::internals::suite::Test;

use crate::support::*;

fn ranked(wanted: Wanted, by_flow: bool) -> SamplingPlan {
    SamplingPlan::MostLikely { wanted, by_flow }
}

#[test]
fn a_mass_takes_the_fewest_scenarios_that_reach_it() {
    let built = Built::new("actor U\nsession\nrepeat\nU: tries\nmaybe 50%\nbreak\nend\nend\nend");
    let (tests, trailer) = built.tests(ranked(Wanted::Mass(0.875), false), None);
    assert_eq!(tests.len(), 3);
    assert_close(trailer.coverage.mass, 0.875, 1e-12);
    Desk::new().run("generate atm.usage --mass 99% --max-tests 1").refused("only 41.");
}

#[test]
fn a_flow_sums_its_data() {
    let built = Built::new("actor U\nsession\neither 60%\nU: picks {n from 1..3}\nor\nU: leaves\nend\nend");
    for (by_flow, text, probability) in [(false, "leaves", 0.4), (true, "picks {n}", 0.6)] {
        let (tests, _) = built.tests(ranked(Wanted::Count(1), by_flow), None);
        assert_eq!(tests[0].steps[0].text, text);
        assert_close(tests[0].probability, probability, 1e-12);
    }
}

#[test]
fn ties_without_number_are_no_trouble() {
    let built = Built::new(&format!("actor U\nsession\n{}end", "U: flips {side from 0..1}\n".repeat(60)));
    let (tests, _) = built.tests(ranked(Wanted::Count(50), false), None);
    assert_eq!(tests.iter().map(|test| &test.key).collect::<BTreeSet<_>>().len(), 50);
    assert_close(tests[49].probability, 0.5f64.powi(60), 1e-12);
}

#[test]
fn the_uses_through_a_rare_step_have_their_exact_mix() {
    // The alarm is n times likelier with n, so among its uses n is 1, 2 and 3 in the ratio 1:2:3.
    let built = Built::new("actor U\nsession\nU: sets {n from 1..3}\nmaybe n * 1e-20\nU: panics\nend\nend");
    let (tests, _) = built.tests(SamplingPlan::Random(plan(3000)), Some("panics"));
    assert!(tests.iter().all(|test| test.steps.len() == 2));
    for n in 1..=3 {
        let hits = tests.iter().filter(|test| test.steps[0].args[0].value == Some(n.into())).count() as f64;
        assert!((hits - 500.0 * f64::from(n)).abs() < 110.0, "{hits} for {n}");
    }
}

#[test]
fn a_cover_takes_everything_with_its_boundaries_and_has_no_test_to_spare() {
    let built = Built::new(
        "actor U\npool P\nsmall 99%: uniform(1, 99)\nbig: 500\nend\nsession\neither\nU: pays {sum from P}\nor 1e-9\nU: waits {n from 3..9}\nor 0\nU: dreams\nend\nend",
    );
    let (tests, trailer) = built.tests(SamplingPlan::Cover(Covering::of(Criterion::All)), None);
    let sentences: BTreeSet<String> = tests.iter().map(|test| test.steps[0].sentence()).collect();
    assert_eq!(
        (tests.len(), sentences),
        (5, ["pays 1", "pays 99", "pays 500", "waits 3", "waits 9"].map(String::from).into())
    );
    assert_eq!(trailer.coverage.steps.missed, ["session: U: dreams"]);
    for name in ["atm", "car", "pump", "library", "bookstore"] {
        let (built, none) = (Built::new(&model(name)), Vec::<String>::new());
        let coverage = built.tests(SamplingPlan::Cover(Covering::of(Criterion::All)), None).1.coverage;
        assert_eq!(
            [
                &coverage.steps.missed,
                &coverage.branches.missed,
                &coverage.partitions.missed,
                &coverage.requirements.missed
            ],
            [&none; 4],
            "{name}"
        );
    }
}

#[test]
fn every_arc_is_taken_in_the_fewest_steps() {
    // Three ways out need three uses, each of which arrives; the loop of two steps is taken once.
    let built = Built::new(
        "actor U\nsession\nU: arrives\nrepeat\neither\nU: a\nbreak\nor\nU: b\nbreak\nor\nU: c\nbreak\nor\nU: looks\nU: returns\nend\nend\nend",
    );
    let (_, trailer) = built.tests(SamplingPlan::Cover(Covering::of(Criterion::Arcs)), None);
    assert_eq!((trailer.tests, trailer.steps, trailer.coverage.steps.covered), (3, 8, 6));
    // In Prowell's chain three arcs end a use. That takes `a` to A twice more, and from there two more steps.
    assert_eq!(
        Built::new(&model("five_states")).tests(SamplingPlan::Cover(Covering::of(Criterion::Arcs)), None).1.steps,
        9 + 2 + 2
    );
}

#[test]
fn shards_make_up_their_suite() {
    let desk = Desk::new();
    for strategy in ["--random 10 --seed 3", "--cover", "--most-likely 7"] {
        let whole = desk.suite("all.jsonl", &format!("pump.usage {strategy}"));
        let mut parts: Vec<Test> = (1..=3)
            .flat_map(|shard| desk.suite("part.jsonl", &format!("pump.usage {strategy} --shard {shard}/3")))
            .collect();
        parts.sort_by_key(|test| test.id.clone());
        assert_eq!(parts, whole, "{strategy}");
    }
}

#[test]
fn a_key_survives_new_weights_and_an_id_does_not() {
    let desk = Desk::new();
    desk.write(
        "changed.usage",
        model("atm").replace("8%", "9%").replace("actor Customer", "actor Guard\nactor Customer"),
    );
    let [before, after] = ["atm.usage --seed 1", "changed.usage --seed 2"]
        .map(|options| desk.suite("suite.jsonl", &format!("{options} --most-likely 2")));
    assert!(before[1].key == after[1].key && before[0].key != before[1].key && before[1].id != after[1].id);
}

#[test]
fn concrete_values_are_remembered_and_computed_exactly() {
    let built = Built::new(
        "actor U\npool P\nsome: uniform(0.5, 5)\nend\ndata kept: P\nsession\nU: pays {x from P}\nset kept = x\nU: pays {x from P}\nSystem: owes {kept} and {sum = value(kept) + 0.2}\nend",
    );
    for test in built.tests(SamplingPlan::Random(plan(50)), None).0 {
        let [paid, again, kept, sum] = [(0, 0), (1, 0), (2, 0), (2, 1)]
            .map(|(step, arg)| test.steps[step].args[arg].value.as_ref().unwrap().as_f64().unwrap());
        assert!((0.5..=5.0).contains(&paid) && kept == paid && again != paid);
        assert_eq!(sum, format!("{:.6}", paid + 0.2).parse::<f64>().unwrap());
    }
}

#[test]
fn a_saved_claim_is_refused_exactly_where_the_system_has_a_choice() {
    let flows = [
        ("maybe 5%\nSystem: beeps\nend", true),
        ("System: shows {n from 1..2}", true),
        ("maybe 5%\nset hidden = true\nend\nU: asks\nSystem: shows {hidden}", true),
        ("System: gives {x from P}", true),
        ("maybe 5%\nU: kicks\nset hidden = true\nend\nU: asks\nSystem: shows {hidden}", false),
        ("either\nSystem: beeps\nor\nSystem: beeps\nend\nSystem: gives {x = ?}", false),
    ];
    let desk = Desk::new();
    for (flow, refused) in flows {
        desk.write(
            "own.usage",
            format!("actor U\ndata hidden: bool = false\npool P\nany: 1, 2\nend\nsession\nU: starts\n{flow}\nend"),
        );
        let done = desk.run("generate own.usage --reliability 90% --seed 1");
        assert_eq!(
            (done.status, done.err.contains("usecast run")),
            (if refused { 2 } else { 0 }, refused),
            "{flow}: {}",
            done.err
        );
        assert_eq!(
            desk.run("generate own.usage --random 3 --seed 1").err.contains("choices of its own"),
            refused,
            "{flow}"
        );
    }
}

#[test]
fn a_loop_that_is_all_but_certain_is_ranked_from_its_shortest_use() {
    let built = Built::new("actor U\nsession\nrepeat\nU: tries\nmaybe 1e-17\nbreak\nend\nend\nend");
    let (tests, _) = built.tests(ranked(Wanted::Count(3), false), None);
    assert_eq!(tests.iter().map(|test| test.steps.len()).collect::<Vec<_>>(), [1, 2, 3]);
}
