//! The likeliest scenarios where there is no chain, and the claims that are then refused.

use usecast::internals::analysis::Element;
use usecast::internals::base::job::Job;
use usecast::internals::machine::Binding;
use usecast::internals::sample::{Generator, Ranking, Request, SamplingPlan, Wanted};
use usecast::internals::study::Study;
use usecast::internals::suite::Test;

use super::random_models::random_model;
use crate::support::*;

/// The tests and the notes of a generator that is given no chain, and may build none with more states.
fn searched(
    text: &str,
    sampling: SamplingPlan,
    through: Option<&str>,
    max_states: usize,
) -> (Vec<Test<'static>>, String) {
    let study = Study::parse(text).unwrap();
    let machine = study.machine(&Binding::default()).unwrap();
    let through = through.map(|name| Element::find(&study.model, name).unwrap());
    let job = Job { max_states, ..Job::default() };
    let generator = Generator::new(&machine, None, &Request { sampling, seed: 7, through, shard: None }, &job).unwrap();
    (tests_of(&generator).0, generator.notes.concat())
}

fn likeliest(count: usize, by_flow: bool) -> SamplingPlan {
    SamplingPlan::MostLikely { wanted: Wanted::Count(count), by_flow }
}

#[test]
fn the_machine_ranks_as_the_chain_does() {
    for seed in 0..25 {
        let text = random_model(seed);
        let built = Built::new(&text);
        let rare = built.analysis()["steps"].as_array().unwrap().iter().rfind(|row| row["occurrence"] != 0.0).cloned();
        let rare = rare.map(|row| format!("{}/{}: {}", row["use_case"], row["actor"], row["text"]).replace('"', ""));
        for (by_flow, through, max_states) in [(false, None, 1), (true, None, 1), (false, rare.as_deref(), 100_000)] {
            let (expected, _) = built.tests(likeliest(10, by_flow), through);
            let (found, notes) = searched(&text, likeliest(10, by_flow), through, max_states);
            assert!(found.len() == expected.len() && !notes.contains("unproven"), "seed {seed}: {notes}");
            for (found, expected_at_rank) in found.iter().zip(&expected) {
                assert_close(found.probability, expected_at_rank.probability, 1e-9);
                // Only the last can tie with one that is left out.
                if !by_flow && found.probability > expected[expected.len() - 1].probability * (1.0 + 1e-9) {
                    let same = expected.iter().find(|test| test.key == found.key).expect("the same scenario");
                    assert_close(found.probability, same.probability, 1e-9);
                }
            }
        }
    }
}

#[test]
fn a_trillion_states_are_ranked_with_proof() {
    // One round has 1/12 × 10%, and two have 1/12 × 90% × 1/12 × 10%.
    let (tests, notes) = searched(&counters(12), likeliest(20, false), None, 1);
    for (rank, test) in tests.iter().enumerate() {
        assert_close(test.probability, if rank < 12 { 0.1 / 12.0 } else { 0.09 / 144.0 }, 1e-12);
    }
    assert_eq!((tests.len(), &*notes), (20, ""));
}

#[test]
fn a_step_with_more_values_than_can_be_listed_is_ranked_by_its_likeliest() {
    let fields: String = (0..8).map(|field| format!(" {{f{field} from P}}")).collect();
    let pool = "pool P\na 5%: 1\nb 5%: 2\nc 20%: 3\nd 70%: 4\nend";
    let text =
        format!("actor U\n{pool}\nsession\nU: enters{fields} {{n from 1..2}}\nU: picks {{m from 1..1000000000}}\nend");
    let (tests, notes) = searched(&text, likeliest(3, false), None, 1);
    assert_close(tests[2].probability, 0.7f64.powi(8) / 2e9, 1e-12);
    assert_eq!(notes, "");
}

#[test]
fn a_value_that_was_never_tried_leaves_the_order_unproven() {
    let text = "actor U\nsession\nU: picks {n from 1..100000}\nif n < 100000\nU: flips {side from 0..1}\nend\nend";
    let (tests, notes) = searched(text, likeliest(1, false), None, 1);
    assert_close(tests[0].probability, 0.5e-5, 1e-12);
    assert!(notes.contains("unproven"), "{notes}");
}

#[test]
fn a_value_that_two_paths_show_has_the_chance_of_both() {
    // The second path lists 9,000 first, and the first lists only values far below it.
    let text =
        "actor U\ndata low: 0..9000 = 1\nsession\nmaybe 50%\nset low = 9000\nend\nU: picks {n from low..10000}\nend";
    let (tests, _) = searched(text, likeliest(1, false), None, 1);
    assert_close(tests[0].probability, 0.5 / 10_000.0 + 0.5 / 1001.0, 1e-12);
}

#[test]
fn what_needs_an_exact_mass_is_refused_without_a_chain() {
    let desk = Desk::new();
    desk.write("big.usage", counters(12));
    for (command, reason) in [
        ("generate --random 5 --through warns", "--through needs the exact part"),
        ("run --adapter cat -o r.jsonl --reliability 99% --through warns", "--through needs the exact part"),
        ("generate --most-likely 5 --through warns", "--through needs the exact part"),
        ("generate --mass 90% --max-tests 1000", "cannot make up 90% of all use"),
    ] {
        desk.run(&format!("{command} big.usage --max-states 1000")).refused(reason);
    }
    // The twelve uses of one round make up 10%, and eight of two rounds 0.5% more.
    assert_eq!(desk.suite("mass.jsonl", "big.usage --max-states 1000 --mass 10.5%").len(), 20);
}

#[test]
fn a_large_chain_is_ranked_from_its_first_steps_only_where_those_suffice() {
    // The k-th likeliest scenario has k rungs. The first 2,000 states hold forty of them, and not 2,100.
    let text = "actor U\ndata n: 0..17000 = 0\nsession\nrepeat\neither 99% when n < 17000\nU: climbs\nset n = n + 1\nor\nbreak\nend\nend\nend";
    let built = Built::new(text);
    for count in [40, 2100] {
        let ranking = Ranking::new(&built.chain, Wanted::Count(count), false, &built.job).unwrap();
        assert!(ranking.proven && ranking.len() == count);
        for (rungs, log) in ranking.logs().enumerate() {
            assert_close(log.exp(), 0.01 * 0.99f64.powi(rungs as i32), 1e-10);
        }
    }
}

#[test]
fn flows_that_differ_in_their_lanes_alone_are_told_apart() {
    // Two lanes of two stimuli go in six orders: AABB and BBAA with chance 1/4, and the others with 1/8.
    let desk = Desk::new();
    desk.write(
        "two.usage",
        "actor A\nuse case Buy\nA: picks {n from 1..3}\nA: pays\nend\nsession\nparallel\ndo Buy\ndo Buy\nend\nend\n",
    );
    for limit in [1000, 2] {
        let tests = desk.suite("flows.jsonl", &format!("two.usage --most-likely 9 --by flow --max-states {limit}"));
        let orders: Vec<Vec<_>> =
            tests.iter().map(|test| test.steps.iter().filter_map(|step| step.lane).collect()).collect();
        assert_eq!((orders.len(), std::collections::BTreeSet::from_iter(&orders).len()), (6, 6), "{orders:?}");
        assert!(orders[..2].iter().all(|order| order[0] == order[1]), "{orders:?}");
    }
}
