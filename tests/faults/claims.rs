//! No way of running, resuming or pooling tests gives a claim that they do not support.
#![cfg(unix)]

use std::process::{Child, Command, Stdio};

use crate::support::*;

fn desk() -> Desk {
    crate::faults::desk("claims")
}

/// A run for 99%, with this fault in the system.
fn run(model: &str, fault: &str) -> String {
    format!("run {model} --adapter 'sh system.sh {fault}' --reliability 99% -o r.jsonl")
}

#[track_caller]
fn assert_shown(done: Done) {
    assert!(done.status == 0 && done.out.starts_with("Shown: "), "{}{}", done.out, done.err);
}

/// It must say these words, however it wraps them.
#[track_caller]
fn assert_not_shown(done: Done, words: &str) {
    let said = done.words();
    assert!(done.status == 1 && said.starts_with("Not shown: ") && said.contains(words), "{}{}", done.out, done.err);
}

#[test]
fn honest_results_are_shown() {
    assert_shown(desk().run("assess suite.jsonl passed.xml"));
    for model in ["door.usage", "loan.usage", "raffle.usage", "hints.usage --profile novice --through SAVE"] {
        assert_shown(desk().run(&format!("{} --seed 1", run(model, ""))));
    }
}

#[test]
fn a_sample_is_refused_where_the_system_decides_who_is_in_it() {
    let desk = desk();
    desk.run(&format!("{} --seed 1", run("raffle.usage --through PRIZE", ""))).refused("raffle.usage:7");
    assert!(!desk.0.path().join("r.jsonl").exists());
    for command in ["plan loan.usage --reliability 99%", "generate loan.usage --random 5"] {
        let done = desk.run(&format!("{command} --through REFUSE"));
        done.refused("loan.usage:8");
        done.refused("depends on a choice of the system's own");
    }
    assert_eq!(desk.run("generate loan.usage --most-likely 1 --through REFUSE").status, 0);
}

#[test]
fn a_choice_bears_on_a_mark_only_if_it_changes_the_chance_of_passing_it() {
    let desk = desk();
    let bears = |body: &str| {
        let head = "requirement X: It.\nactor U\ndata flag: bool = false\nparam p = 50%\n";
        desk.write("m.usage", format!("{head}session\n{}\nend\n", body.replace("; ", "\n")));
        let done = desk.run("plan m.usage --reliability 99% --through X");
        assert!(done.status == 0 || done.err.contains("a choice of the system's own"), "{}", done.err);
        done.status != 0
    };
    let choice = "either; System: a; or; System: b; end";
    let rare = "maybe 1e-9; U: x; covers X; end";
    let hidden = "maybe p; set flag = true; end; U: starts";
    for harmless in [
        format!("U: starts; {choice}; {rare}"),
        format!("U: starts; {rare}; U: goes on; maybe p; System: a; quit; end; U: ends"),
        format!("U: starts; repeat; System: a; maybe p; break; end; end; System: b; {rare}"),
        format!("{hidden}; {choice}; if flag; U: x; covers X; end"),
        format!("U: starts; System: a {{n from 1..500}}; {rare}"),
    ] {
        assert!(!bears(&harmless), "{harmless}");
    }
    for bearing in [
        format!("U: starts; maybe 1e-12; System: a; quit; end; {rare}"),
        format!("U: starts; repeat; {rare}; U: goes on; maybe p; System: b; break; end; end"),
        // The answer tells which of two hidden states holds, and they differ in their chance.
        format!(
            "{hidden}; either (if flag then 9 else 1); System: a; or 1; System: b; end; if flag; U: x; covers X; end"
        ),
        // The choice is made out of sight, and shows only after the mark.
        format!("{hidden}; if flag; covers X; end; U: waits; if flag; System: a; else; System: b; end"),
    ] {
        assert!(bears(&bearing), "{bearing}");
    }
}

#[test]
fn a_use_keeps_its_profile_whatever_the_system_says() {
    // The experts, half of all, press the shortcut, though a hint would be all but proof of a novice.
    let done = desk().run(&format!("{} --seed 2 --keep-going --json", run("hints.usage --through SAVE", "hints")));
    let failed = done.json()["failed"].as_f64().unwrap();
    assert!(done.status == 1 && (failed - 149.5).abs() < 4.0 * (299.0f64 / 4.0).sqrt(), "{failed}");
}

#[test]
fn an_answer_that_moves_a_use_into_the_profile_of_the_mark_bears_on_it() {
    let desk = desk();
    let text = desk.read("hints.usage").replace("hint = 0.1%", "hint = 0%");
    desk.write("help.usage", text.replace("hint = 99.9%", "hint = 5%"));
    // Only novices use the menu, and a hint makes a novice of an expert.
    desk.run("plan help.usage --reliability 99% --through 'chooses Save in the menu'")
        .refused("a choice of the system's own");
}

#[test]
fn many_hidden_states_are_no_bar_where_the_system_has_no_choice() {
    let desk = desk();
    let head = "actor U\ndata k: 0..2000 = 0\nsession\nrepeat\nU: clicks\nmaybe 50% when k < 2000\nset k = k + 1\nend";
    desk.write("m.usage", format!("{head}\nmaybe 1%\nbreak\nend\nend\nif k > 100\nU: asks\nSystem: answers\nend\nend"));
    assert_eq!(desk.run("generate m.usage --random 1 --through asks").status, 0);
}

#[test]
fn a_choice_is_counted_whatever_its_values_and_wherever_its_odds_turn() {
    let desk = desk();
    // It takes the step that the model expects least.
    desk.write("system.sh", r#"while read -r line; do case $line in
        *'"expected":[]'*) echo '{"observed": null}';;
        *'"op":"observe"'*) text=${line##*\"text\":\"}; echo "{\"observed\": {\"text\": \"${text%%\"*}\", \"args\": {\"sum\": 0}}}";;
        *) echo '{"ok": true}';; esac; done"#);
    for (choice, words) in [
        ("either 99%; System: pays {sum = n}; or; System: pays {sum = 0}", "“System: pays {sum}” 0%"),
        ("either (if n > 2500 then 99% else 1%); System: grants; or; System: refuses", "does not choose as"),
    ] {
        desk.write(
            "m.usage",
            format!("actor U; session; U: asks {{n from 1..5000}}; {choice}; end; end").replace("; ", "\n"),
        );
        desk.write("r.jsonl", "");
        assert_not_shown(desk.run(&format!("{} --seed 1", run("m.usage", ""))), words);
        assert!(desk.run("assess r.jsonl --json").json()["choices"].as_array().unwrap().len() <= 2);
    }
}

#[test]
fn trying_again_does_not_cure_other_weights() {
    let desk = desk();
    let again =
        |fault: &str, options: &str| desk.run(&format!("{} --seed 1 --overwrite {options}", run("loan.usage", fault)));
    assert_eq!(again("refuses", "--build 1").status, 1);
    assert_not_shown(again("", "--build 1"), "did not choose by these weights in an earlier attempt");
    // Nor does a way round through JUnit XML.
    desk.run("assess r.jsonl -o r.xml");
    let run_header: serde_json::Value = serde_json::from_str(desk.read("r.jsonl").lines().next().unwrap()).unwrap();
    let tag = run_header["suite"]["tag"].as_str().unwrap();
    let mut suite = format!("{}\n", run_header["suite"]);
    for number in 1..=299 {
        suite += &format!("{{\"id\":\"T{number:06}-{tag}\",\"probability\":1,\"log_probability\":0,\"steps\":[]}}\n");
    }
    desk.write("s.jsonl", suite + "{\"end\":true,\"tests\":299}\n");
    assert_not_shown(desk.run("assess s.jsonl r.xml"), "in an earlier attempt");
    assert_shown(again("", "--build 2"));
}

#[test]
fn a_failure_whose_line_is_cut_off_still_counts() {
    for again in ["--resume", "--overwrite"] {
        let desk = desk();
        let line = format!("{} --seed 1 --build 1", run("door.usage", "flaky"));
        desk.run(&line);
        let results = desk.read("r.jsonl");
        desk.write("r.jsonl", &results[..results.len() - 20]);
        assert_not_shown(desk.run(&format!("{line} {again}")), "");
    }
}

#[test]
fn an_empty_name_is_no_build() {
    desk().run(&format!("{} --build ''", run("door.usage", ""))).refused("cannot be empty");
}

#[test]
fn stored_samples_that_the_system_may_have_steered_support_no_claim() {
    let desk = Desk::copy_of("tests/stored/v1");
    for (name, through) in [("raffle", "PRIZE"), ("hints", "SAVE"), ("discounted", "buys")] {
        let assess = format!("assess results/through-{name}.jsonl");
        assert_not_shown(desk.run(&format!("{assess} --through {through}")), "support no claim");
        let part = &desk.run(&format!("{assess} --json")).json()["parts"][0];
        assert!(part["tests"].as_u64() >= Some(14) && part["lower_bound"].is_null() && part["claim"] == "not shown");
    }
}

#[test]
fn choices_far_from_the_weights_give_no_claim() {
    let desk = desk();
    let done = desk.run(&format!("{} --seed 1", run("loan.usage", "refuses")));
    assert!(done.words().contains("“System: refuses the loan” 100%"), "{}", done.out);
    assert_not_shown(done, "“System: refuses the loan” came 299 times of 299, where they expect 2.99");
    let found = desk.run("assess r.jsonl --by use-case --json -o r.xml").json();
    assert!(found["lower_bound"].is_null() && found["parts"][0]["claim"] == "not shown");
    assert!(desk.read("r.xml").contains("<error message=\"the system does not choose"));
    // However many values it has.
    assert_not_shown(desk.run(&format!("{} --seed 1 --overwrite", run("raffle.usage", "stuck"))), "{number = 2..250}");
}

/// Starts a run, and sends it signals once the system has met its fault.
fn stop(desk: &Desk, fault: &str, signal: &str) -> Option<i32> {
    let mut command = desk.command(&format!("{} --seed 1", run("door.usage", fault)));
    let mut child: Child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    assert!(eventually(|| desk.0.path().join(format!("{fault}.seen")).exists()));
    Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap();
    child.wait().unwrap().code()
}

#[test]
fn a_hang_that_was_killed_counts() {
    for (fault, signal, status) in [("hangs", "-INT", Some(130)), ("dawdles", "-KILL", None)] {
        let desk = desk();
        // Only the kill must end the wait, and it leaves the adapter to end by itself.
        desk.write("system.sh", desk.read("system.sh").replace("sleep 0.5", "read -r line"));
        assert_eq!(stop(&desk, fault, signal), status);
        assert_eq!(desk.run("assess r.jsonl --json").json()["verdicts"]["error"], 1);
        let resumed = desk.run(&format!("{} --seed 1 --resume --keep-going", run("door.usage", fault)));
        assert_not_shown(resumed, "298 passed and 1 ended in error");
        assert_eq!(desk.read("r.jsonl").lines().count(), 300);
    }
}

#[test]
fn an_interrupt_spares_the_test_in_flight() {
    let desk = desk();
    // On a busy machine the run may be over before the signal comes.
    assert!(matches!(stop(&desk, "dawdles", "-INT"), Some(130 | 0)));
    assert_shown(desk.run(&format!("{} --resume", run("door.usage", ""))));
}

#[test]
fn trying_again_takes_another_build_and_a_new_seed() {
    let desk = desk();
    let again = |options: &str| desk.run(&format!("{} --overwrite {options}", run("door.usage", "flaky")));
    assert_eq!(again("--seed 1 --build 1").status, 1);
    for options in ["--seed 1 --build 1", "--seed 2 --build 1", "--seed 1 --build 2", "--seed 3"] {
        assert_not_shown(again(options), "Shown takes another `--build` and a new seed");
        assert_eq!(desk.run("assess r.jsonl --build 1").status.min(1), 1);
    }
    let done = again("--seed 4 --build 2");
    assert!(
        done.words().contains("5 earlier attempts") && done.words().contains("(build 1, seed 1), 6 of 7 tests passed")
    );
    assert_shown(done);
    // A change to the model undoes no failure either.
    assert_not_shown(again("--seed 5 --build 1 --set typo=11%"), "earlier attempt");
}

#[test]
fn an_attempt_that_passed_bars_nothing() {
    let desk = desk();
    assert_shown(desk.run(&format!("{} --seed 1", run("door.usage", ""))));
    assert_shown(desk.run(&format!("{} --seed 1 --overwrite", run("door.usage", ""))));
}

#[test]
fn runs_are_pooled_only_if_they_are_of_one_build() {
    let desk = desk();
    let shard = |index: u32, build: &str, name: &str| {
        let line = format!("{} --seed 1 --shard {index}/2 {build}", run("door.usage", ""));
        desk.run(&line.replace("r.jsonl", name));
    };
    for (index, build, name) in
        [(1, "", "a.jsonl"), (2, "", "b.jsonl"), (1, "--build 1", "a1.jsonl"), (2, "--build 1", "b1.jsonl")]
    {
        shard(index, build, name);
    }
    for command in ["assess", "trace", "report -o page --results"] {
        desk.run(&format!("{command} a.jsonl b.jsonl")).refused("`a.jsonl` and `b.jsonl` name no build");
    }
    desk.run("assess a1.jsonl b.jsonl").refused("`b.jsonl` names no build");
    desk.run("assess a1.jsonl b1.jsonl --build 2").refused("never pooled");
    for files in ["a1.jsonl b1.jsonl", "a.jsonl b.jsonl --build 1", "a1.jsonl b.jsonl --build 1"] {
        assert_shown(desk.run(&format!("assess {files}")));
    }
}

#[test]
fn reports_and_sheets_are_pooled_by_the_same_rule() {
    let desk = desk();
    let tests = desk.suite("s.jsonl", "door.usage --reliability 50% --seed 1");
    let report = |tests: &[usecast::Test]| {
        let cases: String = tests.iter().map(|test| format!("<testcase name=\"{}\"/>", test.id)).collect();
        format!("<testsuite>{cases}</testsuite>")
    };
    std::fs::create_dir(desk.0.path().join("one")).unwrap();
    desk.write("one/a.xml", report(&tests[..2]));
    desk.write("one/b.xml", report(&tests[2..]));
    desk.write("all.xml", report(&tests));
    let rows: String = tests[2..].iter().map(|test| format!("{},pass\n", test.id)).collect();
    desk.write("b.csv", format!("id,verdict\n{rows}"));
    desk.run("emit s.jsonl -o blank.csv");
    for files in [
        "one/a.xml one/b.xml",
        "one/a.xml b.csv blank.csv",
        "one/a.xml b.csv",
        "one/a.xml one/b.xml one/a.xml one/a.xml",
    ] {
        desk.run(&format!("assess s.jsonl {files}")).refused("name no build");
    }
    for files in ["one", "one/", "all.xml one/a.xml", "one/a.xml b.csv --build 1"] {
        assert_shown(desk.run(&format!("assess s.jsonl {files}")));
    }
}

#[test]
fn no_failure_is_passed_over_for_where_it_stands() {
    let desk = desk();
    let tests = desk.suite("s.jsonl", "door.usage --reliability 50% --seed 1");
    let rows: String = tests.iter().map(|test| format!("{},pass,\n", test.id)).collect();
    desk.write("r.csv", format!("id,verdict,Retest\n{rows}"));
    assert_shown(desk.run("assess s.jsonl r.csv"));
    desk.write("r.csv", desk.read("r.csv").replacen("pass,\n", "pass,FAIL\n", 1));
    assert_eq!(desk.run("assess s.jsonl r.csv --json").json()["failed"], 1);

    std::fs::create_dir_all(desk.0.path().join("reports/older")).unwrap();
    desk.write("reports/a.xml", desk.read("passed.xml"));
    desk.write("reports/older/a.xml", desk.read("failed.xml"));
    assert!(desk.run("assess suite.jsonl reports").err.contains("are not read"));
    desk.run("assess suite.jsonl failed.xml -o reports/b.xml.gz");
    assert_eq!(desk.run("assess suite.jsonl reports").status, 1);
}

#[test]
fn a_requirement_called_fail_is_no_verdict() {
    let desk = desk();
    desk.write("m.usage", "requirement FAIL: It.\nactor U\nsession\nU: asks\nSystem: answers\ncovers FAIL\nend\n");
    desk.suite("s.jsonl", "m.usage --reliability 50% --seed 1");
    desk.run("emit s.jsonl -o s.csv");
    desk.write("s.csv", desk.read("s.csv").replace(",FAIL,,", ",FAIL,pass,"));
    assert_shown(desk.run("assess s.jsonl s.csv"));
}

#[test]
fn the_headline_names_what_it_is_about() {
    let desk = desk();
    let done = desk.run(&format!("{} --profile careful --set typo=0 --build 1.4 --seed 1", run("door.usage", "")));
    let headline = "at least 99% of uses succeed (model Door; profile careful; typo=0; build 1.4).";
    assert!(done.words().contains(headline), "{}", done.out);
    desk.run("report --results r.jsonl -o page");
    assert!(desk.read("page/index.html").contains(headline));
}

#[test]
fn tests_that_check_nothing_give_no_claim() {
    let desk = desk();
    assert_not_shown(desk.run(&format!("{} --seed 1", run("silent.usage", ""))), "no test has a System step");
    desk.write(
        "all-but.usage",
        desk.read("silent.usage").replace("knocks", "knocks\nmaybe 1e-9\nGuest: rings\nSystem: opens\nend"),
    );
    assert_not_shown(
        desk.run(&format!("{} --seed 1 --overwrite", run("all-but.usage", ""))),
        "no test has a System step",
    );
}

#[test]
fn exit_0_needs_a_test_that_passed_and_none_that_did_not() {
    let desk = desk();
    for report in ["xfail.xml", "none.xml"] {
        assert_eq!(desk.run(&format!("assess no-target.jsonl {report}")).status, 1, "{report}");
        assert_eq!(desk.run(&format!("trace no-target.jsonl {report}")).status, 1, "{report}");
    }
    let shard = "run door.usage --random 6 --seed 1 --shard 1/2 --adapter 'sh system.sh' -o r.jsonl";
    assert_eq!((desk.run(shard).status, desk.run("assess r.jsonl").status), (0, 1));
    assert_eq!(desk.run(&shard.replace("--shard 1/2", "--overwrite")).status, 0);
}

#[test]
fn a_closed_pipe_does_not_change_the_status() {
    let desk = desk();
    desk.write("untidy.usage", desk.read("door.usage").replace("  1. Guest", "1. Guest"));
    desk.write("starved.jsonl", std::fs::read(root("tests/faults/inputs/load/starved.jsonl")).unwrap());
    desk.write("order.usage", std::fs::read(root("tests/faults/inputs/load/order.usage")).unwrap());
    for (line, status) in [
        ("assess suite.jsonl failed.xml", 1),
        ("assess suite.jsonl failed.xml --json", 1),
        ("assess suite.jsonl failed.xml --format junit -o /dev/stdout", 1),
        ("assess suite.jsonl passed.xml", 0),
        ("report --results suite.jsonl failed.xml -o page", 1),
        ("trace suite.jsonl failed.xml", 1),
        ("trace suite.jsonl failed.xml --format csv", 1),
        (&format!("{} --seed 1", run("door.usage", "flaky")), 1),
        ("arbitrate order.usage starved.jsonl", 1),
        ("fmt --check untidy.usage", 1),
        ("generate door.usage --random 1000", 0),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(desk.command(line).stdout(writer).output().unwrap().status.code(), Some(status), "{line}");
    }
}
