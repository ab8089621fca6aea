//! What tests hold of carried values, inputs and the new kinds of pool, and how `run` follows them.

use std::collections::HashSet;
use std::sync::Mutex;

use serde_json::{Value, json};
use usecast::internals::run::{Adapter, AdapterError};
use usecast::internals::sample::SamplingPlan;
use usecast::internals::suite::{Formula, Observed, Step, Test, Verdict};

use crate::support::*;

fn examples(text: &str, tests: u64) -> Vec<Test<'static>> {
    tests_of(&Built::new(text).generator(SamplingPlan::Examples(tests), 7, None)).0
}

/// The arguments of the last step of a session that has these lines.
fn last_args(declarations: &str, lines: &str) -> Value {
    json!(examples(&format!("actor U\n{declarations}\nsession\n{lines}\nend"), 1)[0].steps.last().unwrap().args)
}

fn first_value(test: &Test) -> Value {
    test.steps[0].args[0].value.clone().unwrap()
}

#[test]
fn what_is_known_is_worked_out_and_what_the_system_says_is_referred_to() {
    let declarations = "data n: number = 1 / 3\ndata t: text = \"a // b}\"\ndata kind: low | high = high";
    let said = json!({"step": 2, "arg": "v_2"});
    for (lines, key, expected) in [
        ("U: sends {x = n * 3}", "value", json!(1)),
        ("U: sends {x = t + \"}: // \" + kind + 1.5 + true}", "value", json!("a // b}}: // high1.5true")),
        ("U: asks\nSystem: gives {v = ?} {v into n}\nU: sends {n}", "formula", said.clone()),
        (
            "U: asks\nSystem: gives {v = ?} {v into n}\nset n = n + 1\nset n = n + 2\nU: sends {n}",
            "formula",
            json!({"op": "add", "of": [said, 3]}),
        ),
        ("U: asks\nSystem: gives {v = 5 ± 10%}", "accepts", json!({"relative": 0.1})),
        ("U: asks\nSystem: gives {v = 5 +/- 10% * 4}", "accepts", json!({"absolute": 0.4})),
        ("U: asks\nSystem: gives {v in -1..n * 6}", "accepts", json!({"between": [-1, 2]})),
    ] {
        assert_eq!(last_args(declarations, lines)[0][key], expected, "{lines}");
    }
}

#[test]
fn a_total_of_hundreds_of_captures_can_be_stored_and_read() {
    let desk = Desk::new();
    let round = "U: asks\nSystem: gives {v into v}\nset total = total + v - 1\n".repeat(300);
    desk.write(
        "m.usage",
        format!("actor U\ndata v: number\ndata total: number = 0\nsession\n{round}U: sends {{total}}\nend"),
    );
    let test = &desk.suite("m.jsonl", "m.usage --random 1")[0];
    let total = test.steps[600].args[0].formula.as_ref().unwrap().value(&|said| Some(said.step.into()));
    // The steps 2, 4, … 600 each say their number.
    assert_eq!(total, Ok(json!(300 * 301 - 300)));
}

#[test]
fn a_deleted_object_takes_its_values_along() {
    let class = "class C: up to 2\nname: text = \"fresh\"\nend";
    let lines = "new C as a\nnew C as b\nset a.name = \"old\"\nset b.name = \"b\"\ndelete a\nnew C as c\n\
        U: sees {c} {names = list(x.name for x in C)} {none_ = list(x for x in C where x == a)}";
    let values: Vec<Value> =
        last_args(class, lines).as_array().unwrap().iter().map(|arg| arg["value"].clone()).collect();
    assert_eq!(values, [json!("C1"), json!(["fresh", "b"]), json!([])]);
}

#[test]
fn a_value_that_is_carried_off_before_it_is_shown_is_the_one_shown_later() {
    let declarations = "pool P\nbig: uniform(1, 1000000)\nend\ndata k: P = big\ndata n: number";
    let args = last_args(declarations, "set n = value(k) + 1\nU: sends {n} and {k}");
    assert_eq!(args[0]["value"], json!(args[1]["value"].as_i64().unwrap() + 1));
}

#[test]
fn unique_values_never_repeat_or_hold_one_another_and_come_again_with_the_seed() {
    let desk = Desk::new();
    desk.write("m.usage", "actor U\npool P\na: unique(\"n\")\nb: unique(\"nt1\")\nend\nsession\nrepeat\nU: sends {p from P}\nmaybe 15%\nbreak\nend\nend\nend");
    let values = |options: &str| -> Vec<String> {
        let tests = desk.suite("m.jsonl", &format!("m.usage {options} --overwrite"));
        let steps = tests.iter().flat_map(|test| &test.steps);
        steps.map(|step| step.args[0].value.as_ref().unwrap().as_str().unwrap().into()).collect()
    };
    let first = values("--random 30 --seed 1");
    let all = [first.clone(), values("--random 30 --seed 2"), values("--most-likely 9"), values("--cover")].concat();
    for (place, value) in all.iter().enumerate() {
        assert!(
            value.starts_with('n') && all.iter().enumerate().all(|(other, it)| other == place || !it.contains(value))
        );
    }
    assert_eq!(first, values("--random 30 --seed 1"));
}

#[test]
fn text_from_a_pattern_matches_it() {
    type Matches = fn(&str) -> bool;
    let cases: [(&str, Matches); 4] = [
        (r"^\d{3}-\w$", |it| it.is_ascii() && it.len() == 5 && it[..3].parse::<u16>().is_ok() && &it[3..4] == "-"),
        ("[^a].+", |it| !it.starts_with('a') && it.len() > 1 && it.bytes().all(|byte| (b' '..=b'~').contains(&byte))),
        ("(?:ja|nein)[äö]", |it| ["jaä", "jaö", "neinä", "neinö"].contains(&it)),
        (r"\p{Greek}x // y", |it| !it.is_ascii() && it.ends_with("x // y")),
    ];
    for (pattern, matches) in cases {
        let tests = examples(
            &format!("actor U\npool P\na: pattern(\"{pattern}\")\nend\nsession\nU: sends {{p from P}}\nend"),
            60,
        );
        let values: HashSet<String> = tests.iter().map(|test| first_value(test).as_str().unwrap().into()).collect();
        assert!(values.len() > 3 && values.iter().all(|value| matches(value)), "{pattern}: {values:?}");
    }
}

#[test]
fn a_column_gives_its_cells_and_they_enter_the_digest() {
    let desk = Desk::new();
    let run = |sheet: &str, heading: &str| {
        desk.write("people.csv", sheet);
        desk.write(
            "m.usage",
            format!(
                "actor U\npool P\na: column(\"people.csv\", \"{heading}\")\nend\nsession\nU: sends {{p from P}}\nend"
            ),
        );
        let tests = desk.suite("m.jsonl", "m.usage --random 60 --seed 1 --overwrite");
        let mut values: Vec<String> = tests.iter().map(|test| first_value(test).to_string()).collect();
        values.sort();
        values.dedup();
        (values.join(" "), tests[0].id.clone())
    };
    let sheet = "\u{feff}Name;Age;Post code\r\n\"Ann; Jr\";31;01234\r\n;2,5;99999\r\n";
    assert_eq!(run(sheet, "Age").0, "2.5 31");
    assert_eq!(run(sheet, "post_code").0, r#""01234" "99999""#);
    let (names, id) = run(sheet, "Name");
    assert_eq!((names.as_str(), &id), (r#""Ann; Jr""#, &run("Name\nAnn; Jr\n", "Name").1));
    assert_ne!(id, run("Name\nBob\n", "Name").1);
    desk.run("generate m.usage --random 1 -o people.csv --overwrite").refused("people.csv");
    desk.run("assess m.jsonl m.usage -o people.csv --format junit --overwrite").refused("people.csv");
    desk.write("people.csv", "Name\nSmith, John\n");
    desk.run("check m.usage").refused("row 2: it has more cells than headings");
    desk.write("people.csv", "Name\nAnn\n\"Bob\nCyd\n");
    desk.run("check m.usage").refused("row 3: a quote seems never to be closed");
}

/// The system says one of two texts, and no scenario tells which.
const MOODY: &str = "actor U\nuse case Greet\ninput with: text\nU: knocks\nSystem: says {with}\nend\n\
    session\neither\ndo Greet: with = \"hello\"\nor\ndo Greet: with = \"hello\"\nend\nend";

#[test]
fn steps_that_differ_only_in_carried_values_are_a_choice_of_the_system() {
    let desk = Desk::new();
    desk.write("m.usage", MOODY);
    assert_eq!(desk.run("generate m.usage --reliability 90% -o same.jsonl").status, 0);
    desk.write("m.usage", MOODY.replacen("hello", "hi", 1));
    desk.run("generate m.usage --reliability 90% -o m.jsonl").refused("own choices");
    let answer = &desk.suite("m.jsonl", "m.usage --random 1")[0].steps[1];
    let allowed = [answer, &answer.alternatives[0]].map(|step| step.args[0].value.clone().unwrap());
    assert!(allowed == [json!("hi"), json!("hello")] || allowed == [json!("hello"), json!("hi")]);
    // Once the actor has sent it, the system has no choice left.
    desk.write("m.usage", MOODY.replacen("hello", "hi", 1).replace("knocks", "sends {with}"));
    assert_eq!(desk.run("generate m.usage --reliability 90% -o told.jsonl").status, 0);
}

#[test]
fn an_alternative_keeps_its_checks() {
    let text = "actor U\nsession\nU: asks\neither\nSystem: is cold at {c in 0..9}\nor\nSystem: is warm at {c in 20..29}\nend\nend";
    let answer = &examples(text, 1)[0].steps[1];
    assert!(answer.alternatives.len() == 1 && !answer.alternatives[0].args[0].admits(Some(&json!(15))));
}

/// It hands out a number, says what it is sent, and notes that.
struct Parrot<'a> {
    due: Option<Observed>,
    heard: &'a Mutex<Vec<Value>>,
}

impl Adapter for Parrot<'_> {
    fn reset(&mut self, _: &str) -> Result<(), AdapterError> {
        self.due = None;
        Ok(())
    }

    fn stimulate(&mut self, step: &Step) -> Result<(), AdapterError> {
        let sent = step.args.first().and_then(|arg| arg.value.clone());
        self.heard.lock().unwrap().extend(sent.clone());
        let answer = sent.map_or(
            json!({"text": "gives {n}", "args": {"n": 101}}),
            |it| json!({"text": "says {x}", "args": {"x": it}}),
        );
        self.due = serde_json::from_value(answer).ok();
        Ok(())
    }

    fn observe(&mut self, _: &[&Step], _: bool, _: bool) -> Result<Option<Observed>, AdapterError> {
        Ok(self.due.take())
    }
}

#[test]
fn after_a_choice_of_the_system_carried_values_are_still_sent_by_their_weights() {
    // The answer fits both branches. What is sent then tells no scenarios apart.
    let text = "actor U\ndata n: number\ndata t: text\nsession\nU: asks\n\
        either\nSystem: gives {n into n}\nor\nSystem: refuses\nquit\nend\n\
        either 70%\nset t = \"a\" + n\nor\nset t = \"b\" + n\nend\nU: sends {t}\nSystem: says {x = t}\nend";
    let (built, heard) = (Built::new(text), Mutex::new(Vec::new()));
    let launch = || Box::new(Parrot { due: None, heard: &heard }) as Box<dyn Adapter>;
    let records = built.records(&built.generator(SamplingPlan::Examples(600), 1, None), &launch);
    assert!(records.iter().all(|record| record.verdict == Verdict::Pass), "{:?}", records[0]);
    let count = |text: &str| heard.lock().unwrap().iter().filter(|sent| **sent == text).count();
    // The standard deviation is √(600 · 0.7 · 0.3) = 11.2.
    assert!(count("a101") + count("b101") == 600 && count("a101").abs_diff(420) < 45, "{}", count("a101"));
}

/// The verdicts of a few live tests against the parrot.
fn verdicts(text: &str) -> HashSet<&'static str> {
    let (built, heard) = (Built::new(text), Mutex::new(Vec::new()));
    let launch = || Box::new(Parrot { due: None, heard: &heard }) as Box<dyn Adapter>;
    let records = built.records(&built.generator(SamplingPlan::Examples(20), 1, None), &launch);
    records.iter().map(|record| record.verdict.name()).collect()
}

#[test]
fn a_right_system_passes_whichever_of_the_look_alike_paths_a_test_was_drawn_on() {
    let head = "actor U\npool P\na: uniform(1, 1000000)\nend\ndata p: P = a\ndata c: number = 0\nsession\n";
    for flow in [
        // What is drawn is shown only inside an expression.
        "set c = value(p)\nU: sends {d = c + 1}\neither\nSystem: says {x = c + 1}\nor\nSystem: says {x = 0 - c}\nend",
        "U: sends {d = value(p) + 1}\neither\nSystem: says {x = value(p) + 1}\nor\nSystem: refuses\nend",
        // Only one path captures.
        "U: asks\neither\nSystem: gives {n = ?}\nor\nSystem: gives {n into c}\nend\nU: sends {d = 101}\nSystem: says {x = c}",
        // Only one path allows an answer at once.
        "U: asks\neither\nSystem: gives {n = ?}\nwithin 20s\nor\nSystem: gives {n = ?}\nwithin 30s..40s\nend",
    ] {
        assert_eq!(verdicts(&format!("{head}{flow}\nend")), HashSet::from(["pass"]), "{flow}");
    }
}

#[test]
fn interest_on_a_captured_balance_is_exact_after_a_hundred_rounds() {
    let rounds = "set n = n * 1.5 + 1\nset n = n / 1.5\n".repeat(99);
    let args = last_args("data n: number", &format!("U: asks\nSystem: gives {{n into n}}\n{rounds}U: sends {{n}}"));
    let formula: Formula = serde_json::from_value(args[0]["formula"].clone()).unwrap();
    // Each round adds two thirds.
    assert_eq!(formula.value(&|_| Some(json!(4))), Ok(json!(70)));
}

#[test]
fn a_relative_tolerance_is_never_set_to_a_plain_number() {
    let desk = Desk::new();
    desk.write("m.usage", "actor U\nparam near = 2%\nsession\nU: asks\nSystem: reads {kg = 10 ± near}\nend");
    desk.run("check m.usage --set near=0.5").refused("write it with `%`");
    let test = &desk.suite("m.jsonl", "m.usage --random 1 --set near=5%")[0];
    assert_eq!([10.5, 10.6].map(|kg| test.steps[1].args[0].admits(Some(&json!(kg)))), [true, false]);
}

#[test]
fn every_command_refuses_a_model_that_may_read_a_carried_variable_too_early() {
    let desk = Desk::new();
    desk.write("m.usage", "actor U\ndata c: number\nsession\nmaybe 99.99%\nset c = 1\nend\nU: sends {c}\nend");
    for command in ["check m.usage", "analyze m.usage", "generate m.usage --random 1 --seed 1"] {
        desk.run(command).refused("`c` is read before it has a value");
    }
}

#[test]
fn the_times_that_hold_are_those_of_the_branch_whose_range_fits() {
    let model = |first: &str, second: &str| {
        format!(
            "actor U\nsession\nU: asks\neither\nSystem: gives {{n in {first}}}\nwithin 30s..40s\nor\nSystem: gives {{n in {second}}}\nend\nend"
        )
    };
    // The parrot says 101 at once.
    assert_eq!(verdicts(&model("100..109", "0..9")), HashSet::from(["fail"]));
    assert_eq!(verdicts(&model("0..9", "100..109")), HashSet::from(["pass"]));
    assert_eq!(verdicts(&model("100..109", "101..102")), HashSet::from(["pass"]));
}

#[test]
fn a_choice_between_ranges_is_counted_against_the_weights() {
    let text =
        "actor U\nsession\nU: asks\neither 99%\nSystem: gives {n in 0..9}\nor\nSystem: gives {n in 100..109}\nend\nend";
    let (built, heard) = (Built::new(text), Mutex::new(Vec::new()));
    let launch = || Box::new(Parrot { due: None, heard: &heard }) as Box<dyn Adapter>;
    let choice =
        built.records(&built.generator(SamplingPlan::Examples(1), 1, None), &launch).remove(0).choices.remove(0);
    assert_eq!(choice.options, ["System: gives {n = <0 to 9>}", "System: gives {n = <100 to 109>}"]);
    assert_eq!(choice.observed, [0, 1]);
    assert_close(choice.expected[0], 0.99, 1e-12);
}

#[test]
fn a_captured_number_whose_last_digits_are_lost_is_never_compared() {
    let model = |sent: &str| {
        format!(
            "actor U\ndata n: number\nsession\nU: sends {{v = {sent}}}\nSystem: says {{x into n}}\nU: sends {{v = {sent}}}\nSystem: says {{x = n}}\nend"
        )
    };
    assert_eq!(verdicts(&model("1e19")), HashSet::from(["pass"]));
    assert_eq!(verdicts(&model("9e19")), HashSet::from(["error"]));
}
