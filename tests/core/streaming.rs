//! Tests are made, written and read on all cores. Nothing may show it.

use usecast::internals::machine::{Belief, KeptBelief, Label, Walk};
use usecast::internals::suite::{Reader, SuiteError, Test};

use crate::support::*;

/// What a command prints, and then what it says.
fn on_threads(desk: &Desk, threads: usize, arguments: &str) -> (String, String) {
    let done = desk.command(arguments).env("RAYON_NUM_THREADS", threads.to_string()).output().unwrap();
    (String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn no_output_depends_on_the_number_of_threads() {
    let desk = Desk::new();
    // One use in eight is too long for a PNG of PlantUML's.
    let long = "actor U\nsession\nrepeat\nU: asks\nSystem: answers\nmaybe 3%\nbreak\nend\nend\nend\n";
    desk.write("long.usage", long);
    // One use in fifty ends in an error.
    desk.write("faulty.usage", "actor U\nsession\nU: picks {x from 0..49}\nU: gets {y = 1 / x}\nend\n");
    for (arguments, said) in [
        ("pump.usage --random 300 --format jsonl", "choices of its own"),
        ("atm.usage --most-likely 300 --format jsonl", ""),
        ("atm.usage --random 300 --shard 2/3 --format text", ""),
        ("atm.usage --random 300 --through ATM-2 --format csv", ""),
        ("long.usage --random 100 --format plantuml", "cuts a PNG off"),
        ("faulty.usage --random 900 --max-states 3", "division by zero"),
    ] {
        let arguments = format!("generate {arguments} --seed 5");
        let alone = on_threads(&desk, 1, &arguments);
        assert!(alone.0.len() > 100 && alone.1.contains(said), "{arguments}: {}", alone.1);
        assert!(on_threads(&desk, 4, &arguments) == alone, "{arguments}");
    }
}

/// The ids of the tests that are read, and how the reading ends.
type Reading = (Vec<String>, Result<u64, String>);

fn one_by_one(suite: &[u8]) -> Reading {
    let (_, mut reader) = Reader::open(suite).unwrap();
    let mut ids = Vec::new();
    loop {
        match reader.next_test() {
            Ok(Some(test)) => ids.push(test.id),
            Ok(None) => return (ids, Ok(reader.finish().unwrap().tests)),
            Err(error) => return (ids, Err(error.to_string())),
        }
    }
}

fn side_by_side(suite: &[u8]) -> Reading {
    let (_, reader) = Reader::open(suite).unwrap();
    let mut ids = Vec::new();
    let keep = |(): &mut (), tests: &[Test]| {
        ids.extend(tests.iter().map(|test| test.id.clone()));
        Ok(())
    };
    let end = reader.stream(vec![(); 3], |error: SuiteError| error.to_string(), keep);
    (ids, end.map(|trailer| trailer.tests))
}

#[test]
fn damage_to_a_suite_is_found_in_any_chunk() {
    let (suite, _) = on_threads(&Desk::new(), 2, "generate atm.usage --random 600 --seed 1 --format jsonl");
    let lines: Vec<&[u8]> = suite.as_bytes().split_inclusive(|&byte| byte == b'\n').collect();
    let with = |place: usize, removed: usize, new: &[u8]| {
        [&lines[..place], &[new], &lines[place + removed..]].concat().concat()
    };
    let spaced = String::from_utf8_lossy(lines[400]).replace("\":", "\": ");
    let blank = " \n".repeat(150_000);
    let cases = [
        (with(400, 1, spaced.as_bytes()), 600, Ok(600)),
        (with(300, 0, b"\r\n"), 600, Ok(600)),
        (suite.trim_end().into(), 600, Ok(600)),
        (with(400, 1, b"{\"id\":\"\xFF\"}\n"), 399, Err("line 401 is damaged")),
        (with(400, 1, b""), 599, Err("it holds 599 tests, but its closing line says 600")),
        (with(601, 1, b""), 600, Err("cut off after 600 tests")),
        (with(500, 102, &lines[500][..90]), 499, Err("cut off after 499 tests")),
        (with(602, 0, &[blank.as_bytes(), lines[1]].concat()), 600, Err("line 150603 comes after its closing line")),
    ];
    for (bytes, tests, end) in cases {
        let found = side_by_side(&bytes);
        assert_eq!(found, one_by_one(&bytes));
        assert_eq!(found.0.len(), tests);
        match end {
            Ok(stated) => assert_eq!(found.1, Ok(stated)),
            Err(words) => assert!(found.1.as_ref().unwrap_err().contains(words), "{:?}", found.1),
        }
    }
}

#[test]
fn a_rare_step_keeps_its_probability_in_a_belief_that_has_left_it_out() {
    let fields: String = (0..200).map(|n| format!("maybe 50%\nU: fills {n}\nend\n")).collect();
    let built = Built::new(&format!("actor U\nsession\n{fields}U: sends\nend"));
    let whole = Belief::unmarked(Walk::new(&built.machine)).unwrap();
    let kept = KeptBelief::new(whole.clone());
    assert!(kept.bytes() < 20 * 200, "the likeliest thirteen of 201 walks are kept");
    let steps: Vec<_> = built.study.model.steps.keys().collect();
    for skipped in [0, 5, 12, 13, 150] {
        let (_, log) = kept.after(&Label { step: steps[skipped], ..Label::default() }).unwrap().unwrap();
        assert_close(log, (skipped + 1) as f64 * 0.5f64.ln(), 1e-12);
    }
}
