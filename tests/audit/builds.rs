//! Builds side by side.

use serde_json::{Value, json};

use super::*;

/// Each use takes one of four pairs of steps.
const PANEL: &str = "model Panel\nactor U\nsession\neither\nU: presses a\nSystem: lights a\nor\nU: presses b\nSystem: lights b\n\
    or\nU: presses c\nSystem: lights c\nor\nU: presses d\nSystem: lights d\nend\nend\n";

/// Writes a build's suite and its report. `outcome` has the element for a test of a letter, given how many came before it.
fn build(desk: &Desk, model: &str, name: &str, seed: u32, outcome: impl Fn(char, usize) -> &'static str) -> String {
    let tests = desk.suite(&format!("{name}.jsonl"), &format!("{model} --random 200 --seed {seed}"));
    let letter = |place: usize| tests[place].steps[0].text.chars().last().unwrap();
    let inside = |id: &str| {
        let place = tests.iter().position(|test| test.id == id).unwrap();
        outcome(letter(place), (0..place).filter(|&other| letter(other) == letter(place)).count()).to_string()
    };
    desk.write(&format!("{name}.xml"), junit(tests.iter().map(|test| test.id.clone()), &[("build", name)], inside));
    format!("{name}.jsonl {name}.xml")
}

const FAILS: &str = r#"<failure message="step 2: it stays dark"/>"#;
const SKIPPED: &str = "<skipped/>";

fn compare(desk: &Desk, builds: &[&str]) -> Value {
    let done = desk.run(&format!("report --results {} -o out", builds.join(" ")));
    assert!(done.status < 2, "{}", done.err);
    serde_json::from_str(&desk.read("out/comparison.json")).unwrap()
}

/// What became of the failure at each step.
fn changes(comparison: &Value) -> Value {
    let change = |failure: &Value| (failure["step"].as_str().unwrap_or("?").to_string(), failure["change"].clone());
    Value::Object(comparison["failures"].as_array().unwrap().iter().map(change).collect())
}

fn panel() -> Desk {
    let desk = door();
    desk.write("panel.usage", PANEL);
    desk
}

#[test]
fn a_failure_is_gone_only_if_later_tests_came_to_its_step() {
    let desk = panel();
    let first = build(&desk, "panel.usage", "1", 1, |letter, _| if letter == 'd' { "" } else { FAILS });
    let second = build(&desk, "panel.usage", "2", 2, |letter, _| match letter {
        'a' | 'd' => FAILS,
        'b' => "",
        _ => SKIPPED,
    });
    let expected = json!({
        "System: lights a": "still there", "System: lights b": "gone", "System: lights c": "not reached", "System: lights d": "new",
    });
    assert_eq!(changes(&compare(&desk, &[&first, &second])), expected);
    let third =
        build(&desk, "panel.usage", "3", 3, |letter, _| if letter == 'b' || letter == 'c' { FAILS } else { "" });
    let expected = json!({
        "System: lights a": "gone", "System: lights b": "back", "System: lights c": "still there", "System: lights d": "gone",
    });
    assert_eq!(changes(&compare(&desk, &[&first, &second, &third])), expected);
}

#[test]
fn gone_takes_enough_tests_by_fishers_exact_test() {
    // One failure in two tests, and then none in n: the chance is 2 / (2 + n), which is 5% at n = 38.
    let desk = panel();
    let first = build(&desk, "panel.usage", "1", 1, |letter, before| match (letter, before) {
        ('a', 0) => FAILS,
        ('a', 1) => "",
        _ => SKIPPED,
    });
    for (passes, change) in [(37, "perhaps gone"), (39, "gone")] {
        let name = format!("with{passes}");
        let second = build(&desk, "panel.usage", &name, 2, |letter, before| match letter {
            'a' if before < passes => "",
            'b' => FAILS,
            _ => SKIPPED,
        });
        let comparison = compare(&desk, &[&first, &second]);
        assert_eq!(changes(&comparison), json!({"System: lights a": change, "System: lights b": "perhaps new"}));
        assert_eq!(comparison["failures"][1]["builds"][1]["reached"], passes);
    }
}

#[test]
fn a_failure_at_an_unknown_step_may_be_the_old_one() {
    let desk = panel();
    let first = build(&desk, "panel.usage", "1", 1, |letter, _| if letter < 'c' { FAILS } else { "" });
    let second = build(
        &desk,
        "panel.usage",
        "2",
        2,
        |letter, before| if (letter, before) == ('a', 0) { "<failure/>" } else { "" },
    );
    let expected = json!({"?": "step not known", "System: lights a": "step not known", "System: lights b": "gone"});
    assert_eq!(changes(&compare(&desk, &[&first, &second])), expected);
}

#[test]
fn a_step_that_a_later_model_lacks_is_not_gone() {
    let desk = panel();
    desk.write("later.usage", PANEL.replace("lights a", "blinks a"));
    let first = build(&desk, "panel.usage", "1", 1, |letter, _| if letter < 'c' { FAILS } else { "" });
    let second = build(&desk, "later.usage", "2", 2, |_, _| "");
    let comparison = compare(&desk, &[&first, &second, "later.usage"]);
    assert_eq!(changes(&comparison), json!({"System: lights a": "not reached", "System: lights b": "perhaps gone"}));
    assert!(comparison["notes"][0].as_str().unwrap().contains("different models"));
}

#[test]
fn each_build_has_the_claim_of_its_own_shards_and_the_last_sets_the_status() {
    let desk = door();
    desk.run(
        "run door.usage --adapter 'sh adapter.sh faulty' --reliability 90% --keep-going --seed 1 --build 1 -o 1.jsonl",
    );
    for shard in [1, 2] {
        run(&desk, &format!("--seed 2 --build 2 --shard {shard}/2 -o 2-{shard}.jsonl"));
    }
    assert_eq!(desk.run("report door.usage --results 1.jsonl 2-1.jsonl 2-2.jsonl -o out").status, 0);
    let comparison: Value = serde_json::from_str(&desk.read("out/comparison.json")).unwrap();
    let alone = ["1.jsonl", "2-1.jsonl 2-2.jsonl"].map(|files| desk.run(&format!("assess {files} --json")).json());
    assert_eq!(comparison["builds"], json!(alone));
    assert!(desk.read("out/build-2-index.html").contains("build-2-trace.html"));
    assert_eq!(desk.run("report --results 2-1.jsonl 1.jsonl 2-2.jsonl -o out").status, 1);

    // The shards of one build are no comparison, and its pages take the place of the others.
    assert_eq!(desk.run("report --results 2-1.jsonl 2-2.jsonl -o out").status, 0);
    assert!(!desk.0.path().join("out/comparison.json").exists());
    desk.run("report --results 1.jsonl 2-1.jsonl --build 2 -o out").refused("never pooled");
    run(&desk, "--seed 3 -o unnamed.jsonl");
    desk.run("report --results 1.jsonl 2-1.jsonl unnamed.jsonl -o out").refused("`unnamed.jsonl` names none");
}

#[test]
fn a_seed_that_showed_a_fault_shows_nothing_of_the_next_build() {
    let desk = door();
    desk.run("run door.usage --adapter 'sh adapter.sh faulty' --reliability 90% --seed 1 --build 1 -o 1.jsonl");
    assert_eq!(run(&desk, "--seed 1 --build 2 -o 2.jsonl").status, 0);
    let done = desk.run("report --results 1.jsonl 2.jsonl -o out");
    assert!(done.status == 1 && done.words().contains("in the earlier build 1, with the same seed"), "{}", done.out);
}
