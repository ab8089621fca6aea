//! A loop that holds every step, so that each step's occurrence depends on all of the chain.

use std::process::Command;

use serde_json::Value;
use usecast::internals::sample::{Ranking, Wanted};

use crate::support::*;

/// A form of optional fields, which is filled in again half of the time. Each field has a requirement, and so has
/// the first step: cutting its arc leaves the whole loop with no way round.
fn wizard(fields: usize, chance: &str) -> String {
    let (mut head, mut body) = (String::from("actor User\n"), String::new());
    for n in 0..fields {
        head += &format!("requirement F-{n}: field {n} is offered\n");
        body += &format!("maybe {chance}\ncovers F-{n}\nUser: fills field {n}\nSystem: checks field {n}\nend\n");
    }
    head += "requirement OPEN: the form opens\n";
    format!(
        "{head}use case Fill in\nrepeat\ncovers OPEN\nUser: opens the form\n{body}maybe 50%\nbreak\nend\nend\nend\n"
    )
}

/// Runs a command that must succeed. Where the shell can cap memory, a fault cannot take the machine's.
fn run(desk: &Desk, line: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", "ulimit -v 1000000; exec \"$0\" \"$@\""]).arg(binary()).args(shlex::split(line).unwrap());
    let done = command.current_dir(desk.0.path()).env("RAYON_NUM_THREADS", "64").output().unwrap();
    assert!(done.status.code().is_some_and(|status| status < 2), "{line}: {}", String::from_utf8_lossy(&done.stderr));
    String::from_utf8(done.stdout).unwrap()
}

fn json(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn each_optional_step_has_its_occurrence_and_its_wait() {
    for (fields, chance, p) in [(3, "50%", 0.5), (28, "50%", 0.5), (1200, "50%", 0.5), (280, "1/10000000000000", 1e-13)]
    {
        let desk = Desk::new();
        desk.write("wizard.usage", wizard(fields, chance));
        let analysis = json(&run(&desk, "analyze wizard.usage --full --horizon 1 --json"));
        // It comes in this round, or else after going round again: x = p + (1 − p)·x/2.
        let occurrence = 2.0 * p / (1.0 + p);
        let rows = analysis["steps"].as_array().unwrap().iter().chain(analysis["requirements"].as_array().unwrap());
        let rows: Vec<&Value> = rows.filter(|row| row["text"].as_str().unwrap().contains("field")).collect();
        assert_eq!(rows.len(), 3 * fields);
        for row in rows {
            assert_close(row["occurrence"].clone(), occurrence, 1e-11);
            // Round follows round, whatever use it is in. Each that skips the field has the steps of all others.
            let words: Vec<&str> = row["text"].as_str().unwrap().split(' ').collect();
            let field: f64 = words.iter().find_map(|word| word.parse().ok()).unwrap();
            let skipping = (1.0 - p) / p * (1.0 + 2.0 * p * (fields - 1) as f64);
            let own = ["field", "fills", "checks"].iter().position(|first| *first == words[0]).unwrap();
            let last = 1.0 + 2.0 * p * field + own as f64;
            assert_close(row["steps_until_first"].clone(), skipping + last, 1e-11);
        }
    }
}

#[test]
fn every_command_that_needs_an_occurrence_answers() {
    let desk = Desk::new();
    desk.write("wizard.usage", wizard(28, "50%"));
    desk.write("rarer.usage", wizard(28, "20%"));

    let plan = json(&run(&desk, "plan wizard.usage --reliability 90% --json"));
    assert_close(plan["requirements"][0]["chance_missed"].clone(), 3f64.powi(-29), 1e-9);
    for (requirement, chance) in [("OPEN", 1.0), ("F-0", 2.0 / 3.0), ("F-27", 2.0 / 3.0)] {
        let suite = run(&desk, &format!("generate wizard.usage --through {requirement} --random 1 --format jsonl"));
        assert_close(json(suite.lines().next().unwrap())["through"]["probability"].clone(), chance, 1e-12);
    }
    let moved = json(&run(&desk, "analyze wizard.usage --no-occurrence --sensitivity occurrence:F-27 --json"));
    assert_close(moved["sensitivity"]["value"].clone(), 2.0 / 3.0, 1e-12);
    run(&desk, "report wizard.usage -o report");
    assert_close(json(&desk.read("report/analysis.json"))["requirements"][27]["occurrence"].clone(), 2.0 / 3.0, 1e-12);
    assert_close(
        json(&run(&desk, "trace wizard.usage --json"))["requirements"][27]["probability"].clone(),
        2.0 / 3.0,
        1e-12,
    );
    let impact = run(&desk, "impact wizard.usage rarer.usage --json");
    assert!(impact.contains("0.666666666666") && impact.contains("0.333333333333"), "{impact}");
}

#[test]
fn an_order_that_rests_on_an_underflow_is_unproven() {
    // Skipping twelve of these in a row has a chance of 1e-360, and each of 1,100 tosses halves any scenario's.
    let skips = "either 1\nor 1000000000000000000000000000000\nUser: goes on\nend\n";
    let toss = "either\nUser: calls heads\nor\nUser: calls tails\nend\n";
    for (skippable, tosses, proven) in [(12, 1100, false), (12, 3, true), (3, 1100, true)] {
        let (tosses, skips) = (toss.repeat(tosses), skips.repeat(skippable));
        let built = Built::new(&format!("actor User\nsession\n{tosses}{skips}end\n"));
        assert_eq!(Ranking::new(&built.chain, Wanted::Count(2), false, &built.job).unwrap().proven, proven);
    }
}
