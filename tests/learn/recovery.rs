//! Known weights come back from sampled sessions, and intervals cover them as often as they claim.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

/// Learns a sample of `model` into a copy with `wrong` weights, and gives what is learned and the true weights.
fn recover(model: &str, wrong: &[(&str, &str)], log: impl Fn(&Desk)) -> (Value, Vec<f64>) {
    let spoiled = wrong.iter().fold(model.to_string(), |text, (right, wrong)| text.replace(right, wrong));
    let desk = Desk::with(&[("true.usage", model), ("wrong.usage", &spoiled)]);
    desk.ok("generate true.usage --random 2000 --seed 1 --format jsonl -o log");
    let agreed = desk.json("learn true.usage log --check");
    log(&desk);
    assert_eq!(desk.run("learn wrong.usage log --check").0, 1);
    let learned = desk.json("learn wrong.usage log --confidence 99.9% -o new.usage");
    desk.ok("check new.usage --deny-warnings");
    (learned, agreed["weights"].as_array().unwrap().iter().map(|weight| weight["old"].as_f64().unwrap()).collect())
}

fn assert_recovered((learned, truths): &(Value, Vec<f64>)) {
    for (weight, truth) in learned["weights"].as_array().unwrap().iter().zip(truths) {
        assert!(covers(weight, *truth), "{truth} is outside {weight}");
    }
}

const ATM: &str = include_str!("../../models/atm.usage");
const ATM_WRONG: [(&str, &str); 4] = [("8%", "30%"), ("70%", "20%"), (" 2%", " 10%"), ("55%", "20%")];

#[test]
fn the_cash_machine_comes_back_where_raw_shares_would_not() {
    let recovered = recover(ATM, &ATM_WRONG, |_| ());
    assert_recovered(&recovered);
    // Every use that signs in leaves the loop once, many because no money is left.
    let withdraw = weight(&recovered.0, "do Withdraw");
    let typo = weight(&recovered.0, "typo");
    let taken = withdraw["taken"].as_f64().unwrap();
    let left = typo["visits"].as_f64().unwrap() - typo["taken"].as_f64().unwrap();
    assert!(taken / (taken + left) < 0.52);
}

#[test]
fn the_cash_machine_comes_back_from_the_actors_sentences() {
    assert_recovered(&recover(ATM, &ATM_WRONG, |desk| {
        let mut rows = String::from("case,activity\n");
        for test in desk
            .read("log")
            .lines()
            .filter_map(|line| serde_json::from_str::<usecast::internals::suite::Test>(line).ok())
        {
            let stimuli = test.steps.iter().filter(|step| !step.is_observation());
            rows.extend(stimuli.map(|step| format!("{},{}\n", test.id, step.sentence())));
        }
        desk.write("log", rows);
    }));
}

#[test]
fn the_bookstore_comes_back_with_its_population() {
    let wrong = [("pays = 35%", "pays = 10%"), ("8%", "20%"), ("r 60%", "r 30%"), ("r 35%", "r 65%"), ("94%", "50%")];
    let recovered = recover(include_str!("../../models/bookstore.usage"), &wrong, |_| ());
    assert_eq!(recovered.1.len(), 16);
    assert_recovered(&recovered);
}

/// Over 60 logs, each weight's 90% interval must hold the truth about 54 times; under 46 has a chance of 1 in 1,500.
fn assert_coverage(model: &str, truths: &[f64], session: impl Fn(&mut dyn FnMut(f64) -> bool) -> String) {
    let desk = Desk::with(&[("m.usage", model)]);
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut covered = vec![0; truths.len()];
    for _ in 0..60 {
        desk.write(
            "log",
            (0..600).map(|_| session(&mut |chance| random.random_bool(chance)) + "\n").collect::<String>(),
        );
        let learned = desk.json("learn m.usage log --format sequences --confidence 90%");
        for (index, truth) in truths.iter().enumerate() {
            covered[index] += usize::from(covers(&learned["weights"][index], *truth));
        }
    }
    assert!(covered.iter().all(|&times| times >= 46), "{covered:?}");
    assert!(covered.iter().sum::<usize>() < 59 * truths.len(), "the intervals are too wide: {covered:?}");
}

#[test]
fn intervals_cover_relative_and_rare_weights() {
    let model = "actor U\nsession\neither 5\nU: a\nor 5\nU: b\nend\nmaybe 50%\nU: c\nend\nend\n";
    assert_coverage(model, &[2.0, 8.0, 0.01], |happens| {
        format!("{} {}", if happens(0.2) { "a" } else { "b" }, if happens(0.01) { "c" } else { "" })
    });
}

#[test]
fn intervals_cover_hidden_profiles() {
    let model = format!(
        "actor U\nparam p = 1%\nprofile Shy 50%\np = 30%\nend\nprofile Keen 50%\np = 50%\nend\nsession\nU: in\n{}end\n",
        "maybe p\nU: a\nend\nU: on\n".repeat(4)
    );
    assert_coverage(&model, &[0.7, 0.3, 0.2, 0.75], |happens| {
        let p = if happens(0.7) { 0.2 } else { 0.75 };
        (0..4).fold("in".to_string(), |events, _| events + if happens(p) { " a on" } else { " on" })
    });
}
