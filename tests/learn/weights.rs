//! Weights against closed forms, and what is written.

use super::*;

const LEARN: &str = "learn m.usage log --format sequences";

fn desk(declarations: &str, flow: &str, log: &[(&str, usize)]) -> Desk {
    let model = format!("actor U\n{declarations}\nsession\nU: in\n{flow}\nend\n");
    Desk::with(&[("m.usage", &model), ("log", &sessions(log))])
}

/// The model's text before and after, each of which must pass `check`.
fn rewritten(desk: &Desk) -> (String, String) {
    let before = desk.read("m.usage");
    desk.ok(&format!("{LEARN} -o m.usage"));
    desk.ok("check m.usage --deny-warnings");
    (before, desk.read("m.usage"))
}

#[test]
fn only_the_numbers_change_and_each_gets_half_a_count() {
    // 24.5 and 75.5 of 100.
    for (old, new) in [
        ("either  9%   // why\r\nU: a\nor\nU: b\nend", "either  24.5%   // why\r\nU: a\nor\nU: b\nend"),
        ("either 50%\nU: a\nor 50%\nU: b\nend", "either 24.5%\nU: a\nor 75.5%\nU: b\nend"),
        ("either 3\nU: a\nor 7\nU: b\nend", "either 2.45\nU: a\nor 7.55\nU: b\nend"),
        ("either (1/3)\nU: a\nor\nU: b\nend", "either 0.245\nU: a\nor\nU: b\nend"),
        ("either: one\nU: a\nor\nU: b\nend", "either 24.5%: one\nU: a\nor 75.5%\nU: b\nend"),
        ("1. U: b\nextension 1a 1%\nU: a\nquit", "1. U: b\nextension 1a 24.5%\nU: a\nquit"),
    ] {
        let (before, after) = rewritten(&desk("", old, &[("in a", 24), ("in b", 75)]));
        assert_eq!(after, before.replace(old, new));
    }
}

#[test]
fn a_shared_param_pools_its_choices_and_keeps_expressions() {
    let flow = "maybe p\nU: a\nend\neither 1 - p\nU: b\nor p\nU: c\nend";
    let learned = desk("param p = 50%", flow, &[("in a b", 300), ("in c", 100), ("in b", 600)]).json(LEARN);
    assert!((weight(&learned, "p")["new"].as_f64().unwrap() - 0.2).abs() < 1e-3);
}

#[test]
fn a_param_that_stands_only_as_its_complement_is_learned() {
    for old in ["param p = 60%", "param p = 95%"] {
        let learned = desk(old, "maybe 1 - p\nU: a\nend", &[("in a", 100), ("in", 900)]).json(LEARN);
        assert!((weight(&learned, "p")["new"].as_f64().unwrap() - 0.9).abs() < 1e-3);
        assert_eq!(weight(&learned, "p")["taken"].as_f64(), Some(900.0));
    }
}

#[test]
fn rates_inside_expressions_are_learned() {
    let flow = "U: has {n from 1..2}\nmaybe if n == 1 then 50% else 10% * n\nU: a\nend";
    let desk = desk("", flow, &[]);
    let case = |n: usize, id: usize, a: bool| {
        format!("{n}-{id},in\n{n}-{id},has {n}\n{}", format!("{n}-{id},a\n").repeat(a.into()))
    };
    let rows: String = (0..99).map(|id| case(1, id, id < 24) + &case(2, id, id < 60)).collect();
    desk.write("log.csv", format!("case,activity\n{rows}"));
    desk.ok("learn m.usage log.csv -o m.usage");
    let text = desk.read("m.usage");
    assert!(text.contains("then 24.5% else 30.2% * n") || text.contains("then 24.5% else 30.3% * n"), "{text}");
}

#[test]
fn a_disabled_branch_does_not_dilute_its_weight() {
    // Of 1,000 first rounds `a` takes 200. It is disabled in the second, so its raw share would be 10%.
    let flow =
        "repeat\neither 1 when n == 0\nU: a\nor 1\nU: b\nor 8\nU: c\nend\nset n = n + 1\nif n == 2\nbreak\nend\nend";
    let log = [("in a b", 100), ("in a c", 100), ("in b c", 400), ("in c b", 400)];
    let learned = desk("data n: 0..2 = 0", flow, &log).json(LEARN);
    for (name, truth) in [("a", 2.0), ("b", 4.0), ("c", 4.0)] {
        assert!((weight(&learned, name)["new"].as_f64().unwrap() - truth).abs() < 0.011, "{name}");
    }
}

#[test]
fn a_loop_of_hidden_steps_is_summed_over() {
    // A round ends in `a` with p, in `b` with 25%, and else repeats, so `a` has p / (p + 25%) of the uses.
    let flow = "repeat\nSystem: waits\neither 10%\nU: a\nbreak\nor q\nU: b\nbreak\nor\nend\nend";
    let learned = desk("param q = 1%", flow, &[("in a", 2000), ("in b", 1000)]).json(&format!("{LEARN} --set q=25%"));
    assert!((weight(&learned, "a")["new"].as_f64().unwrap() - 0.5).abs() < 2e-3, "{learned}");
}

#[test]
fn what_the_log_cannot_tell_is_left_and_named() {
    let flow = "either 30%: unseen\nSystem: x\nor\nSystem: y\nend\nmaybe 1e-6: rare\nU: r\nend\n\
        maybe 1%: gate\nU: g\nmaybe 20%: seldom\nU: s\nend\nend\nmaybe limit / 10\nU: l\nend";
    let desk = desk("param limit = 3\ndata n: 0..limit = 0", flow, &[("in", 996), ("in g s", 3)]);
    let learned = desk.json(LEARN);
    for (name, status) in [("unseen", "not_identified"), ("rare", "too_rare"), ("seldom", "too_little_data")] {
        assert_eq!(weight(&learned, name)["status"], status);
    }
    assert!(learned["notes"].to_string().contains("`limit` is left"));
    assert_eq!(learned["misfit"][0]["branch"], "l");
    let (before, after) = rewritten(&desk);
    assert_eq!(after, before.replace("1%: gate", "0.35%: gate"));
}

#[test]
fn sessions_are_grouped_by_where_they_leave_and_their_beginnings_count() {
    let log = [("in a out", 20), ("in out", 70), ("in a help", 5), ("in a", 4), ("out", 1)];
    let desk = desk("", "maybe 50%\nU: a\nend\nU: out", &log);
    let learned = desk.json(LEARN);
    let first = &learned["unexplained"][0];
    assert_eq!((&first["sessions"], &first["after"], &first["found"]), (&5.into(), &"U: a".into(), &"help".into()));
    assert_eq!((&first["expected"][0], &first["example"]["case"]), (&"U: out".into(), &"line 91".into()));
    assert_eq!((&learned["explained"], &learned["cut_off"][0]["sessions"]), (&90.into(), &4.into()));
    assert_eq!(weight(&learned, "a")["new"], 0.295);
    assert_eq!(desk.json(&format!("{LEARN} --skip-unknown"))["cut_off"][0]["sessions"], 9);
}

#[test]
fn events_match_by_id_by_spelling_and_through_a_mapping() {
    let desk =
        desk("", "U: Opens the cart\nU: pays\nid PAY-1\nU: leaves", &[("in opens_the_cart PAY-1 ping /bye/7", 1)]);
    desk.write("map.csv", "event,step\n/bye/*,leaves\nping,\n");
    assert_eq!(desk.json(&format!("{LEARN} --map map.csv"))["explained"], 1);
    desk.write("map.csv", "event,step\n/bye/*,leafs\n");
    desk.refuses(&format!("{LEARN} --map map.csv"), "row 2");
}

#[test]
fn a_value_tells_its_partition_and_words_are_no_number() {
    let desk = desk("pool Sum\nlow: uniform(1, 9)\nhigh: 10, 20\nend", "U: asks for {sum from Sum}", &[]);
    let asked = [["7"; 24].as_slice(), &["20"; 70], &["high"; 5], &["the balance"]].concat();
    let rows: String = asked.iter().enumerate().map(|(id, sum)| format!("{id},in\n{id},asks for {sum}\n")).collect();
    desk.write("log.csv", format!("case,activity\n{rows}"));
    assert_eq!(desk.json("learn m.usage log.csv -o m.usage")["unexplained"][0]["found"], "asks for the balance");
    assert!(desk.read("m.usage").contains("low 24.5%: uniform(1, 9)\nhigh 75.5%: 10, 20"));
}

#[test]
fn check_fails_on_drift_and_on_nothing_else() {
    let flow = "either 50%\nU: a\nor\nU: b\nor\nU: c\nend";
    for (log, status) in [
        ([("in a", 510), ("in b", 240), ("in c", 250)], 0),
        ([("in a", 8), ("in b", 1), ("in c", 1)], 0),
        ([("in a", 600), ("in b", 200), ("in c", 200)], 1),
        ([("in a", 500), ("in b", 400), ("in c", 100)], 1),
        ([("in a", 10), ("in b", 5), ("in c x", 5)], 1),
    ] {
        assert_eq!(desk("", flow, &log).run(&format!("{LEARN} --check")).0, status, "{log:?}");
    }
}

#[test]
fn a_profile_takes_the_weights_and_the_model_keeps_its_own() {
    let desk = desk("param p = 50%", "maybe p\nU: a\nend\nmaybe 10%\nU: b\nend", &[("in a b", 24), ("in", 75)]);
    let length = |options: &str| desk.json(&format!("analyze m.usage {options}"))["length"]["mean"].as_f64().unwrap();
    for expected in [1.49, 2.51] {
        desk.ok(&format!("{LEARN} --as-profile 'Last week' -o m.usage"));
        desk.ok("check m.usage --deny-warnings");
        assert!((length("") - 1.6).abs() < 1e-12 && (length("--profile 'Last week'") - expected).abs() < 1e-12);
        desk.write("log", sessions(&[("in a b", 75), ("in", 24)]));
    }
}

#[test]
fn included_files_change_only_with_the_model_itself() {
    let desk = desk("include \"parts/p.usage\"", "maybe p\nU: a\nend", &[("in a", 24), ("in", 75)]);
    desk.write("parts/p.usage", "param p = 50%\n");
    desk.write("out/keep", "");
    desk.ok(LEARN);
    desk.ok(&format!("{LEARN} -o out/new.usage"));
    assert_eq!(desk.read("parts/p.usage"), "param p = 50%\n");
    assert_eq!(desk.json("analyze out/new.usage")["length"]["mean"], 1.245);
    desk.refuses(&format!("{LEARN} -o parts/p.usage"), "would be overwritten");
    rewritten(&desk);
    assert_eq!(desk.read("parts/p.usage"), "param p = 24.5%\n");
}

#[test]
fn weights_that_would_break_the_model_are_not_written() {
    let declarations = "param p = 10%\nparam q = 10%\nprofile Other\nq = 80%\nend";
    let desk = desk(declarations, "either p\nU: a\nor q\nU: b\nor\nend", &[("in a", 60), ("in b", 20), ("in", 20)]);
    desk.refuses(&format!("{LEARN} -o new.usage"), "Nothing was written");
    assert!(!desk.path("new.usage").exists());
}

#[test]
fn a_model_past_the_state_limit_is_learned() {
    let flow = "repeat\nU: tick\nset n = min(n + 1, 1e12)\nmaybe 1%: stop\nbreak\nend\nend\nU: got {n}";
    let desk = desk("data n: 0..1e12 = 0", flow, &[("in tick got", 24), ("in tick tick tick tick got", 25)]);
    desk.ok(&format!("{LEARN} --max-states 100 -o m.usage"));
    assert!(desk.read("m.usage").contains("39.6%: stop"), "49.5 of 125");
}

#[test]
fn fields_that_the_log_does_not_show_again_cost_no_states() {
    let data: String = (0..12).map(|i| format!("data f{i}: 0..9 = 0\n")).collect();
    let fills: String = (0..12).map(|i| format!("U: fills {{f{i} from 0..9}}\n")).collect();
    let all: String = (0..12).map(|i| format!(" {{f{i}}}")).collect();
    let flow = format!("{}maybe 50%\nU: a\nend\nSystem: shows{all}", fills.replace("U:", "Given:"));
    let (before, after) = rewritten(&desk(&data, &flow, &[("in a", 24), ("in", 75)]));
    assert_eq!(after, before.replace("50%", "24.5%"));
}
