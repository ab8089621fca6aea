//! What steps take, and how often interrupts come, against figures that are worked by hand.

use super::*;

const TWO: &str = "actor U\nsession\nU: a\nU: b\ntakes 1min // a guess\nend\n";

fn desk(model: &str, counted: &[(&str, usize)]) -> Desk {
    Desk::with(&[("m.usage", model), ("log.csv", &Stamped::of(counted))])
}

/// The model as it is written after learning.
fn revised(model: &str, counted: &[(&str, usize)], options: &str) -> String {
    let desk = desk(model, counted);
    desk.ok(&format!("learn m.usage log.csv -o new.usage {options}"));
    desk.read("new.usage")
}

#[test]
fn a_time_becomes_the_mean_of_its_gaps() {
    let log = [("a 60 b", 50), ("a 120 b", 50)];
    assert_eq!(revised(TWO, &log, ""), TWO.replace("1min", "1.5min"));
    assert_eq!(revised(TWO, &log, "--keep-takes"), TWO);
    // The standard error of the mean is 30 / √99, and Student's quantile for 25 degrees is 2.0595.
    let learned = desk(TWO, &log).json("learn m.usage log.csv");
    let high = time(&learned, "b")["interval"][1].as_f64().unwrap();
    assert!(((high / 90.0).ln() / (30.0 / 99f64.sqrt() / 90.0) - 2.0595).abs() < 1e-3, "{high}");
}

#[test]
fn each_number_of_a_time_is_fitted() {
    let model =
        |takes: &str| format!("actor U\nparam t = 9s\nsession\nU: a\nU: b-{{n from 1..3}}\ntakes {takes}\nend\n");
    let log = [("a 70 b-1", 10), ("a 130 b-2", 10), ("a 190 b-3", 10)];
    for (old, new) in [
        ("5s + n * 2min", "10s + n * 1min"),
        ("n * 1s", "n * 65s"),
        ("if n == 1 then 1s else 1h", "if n == 1 then 70s else 2.67min"),
    ] {
        assert_eq!(revised(&model(old), &log, ""), model(new));
    }
    assert_eq!(revised(&model("2 * t"), &log, ""), model("2 * t").replace("9s", "65s"));
}

#[test]
fn unrecorded_steps_share_a_gap() {
    let model = "actor U\nactor V\nsession\nU: a\nV: hidden\ntakes 2s\nU: b\ntakes 3600s\nend\n";
    let learned = desk(model, &[("a 1801 b", 20)]).json("learn m.usage log.csv");
    for (name, half) in [("hidden", 1.0), ("b", 1800.0)] {
        let time = time(&learned, name);
        assert!(time["status"] == "scaled" && time["new"] == half && time["interval"].is_null(), "{time}");
    }
    // A second kind of gap tells the two apart.
    let model = "actor U\nsession\nU: a\nmaybe 50%\nU: c\nSystem: works\ntakes 1s\nend\nU: b\ntakes 1s\nend\n";
    let learned = desk(model, &[("a 30 b", 20), ("a c 42 b", 20)]).json("learn m.usage log.csv");
    assert!(covers(time(&learned, "b"), 30.0) && covers(time(&learned, "works"), 12.0), "{learned}");
}

#[test]
fn the_times_of_profiles_need_a_log_that_tells_them_apart() {
    let model = "actor U\nparam t = 1s\nprofile Slow 50%\nt = 60s\nend\nprofile Quick 50%\nt = 10s\nend\n\
                 use case Cut\ninterrupts: every 9h\nU: cut\nend\nsession\nU: a\nU: b\ntakes t\nend\n";
    let desk = desk(model, &[("a 90 b", 100), ("a 10 b", 100), ("a cut 90 b", 1)]);
    let learned = desk.json("learn m.usage log.csv");
    for (time, truth) in learned["times"].as_array().unwrap().iter().zip([90.0, 10.0]) {
        assert!(time["interval"].is_null() || covers(time, truth), "{time}");
    }
    let log = desk.read("log.csv");
    let kind = |row: &str| match row.split(',').next().unwrap().parse() {
        Ok(101..=200) => "Quick",
        Ok(_) => "Slow",
        Err(_) => "kind",
    };
    desk.write("log.csv", log.lines().map(|row| format!("{row},{}\n", kind(row))).collect::<String>());
    let times = &desk.json("learn m.usage log.csv --profile-column kind")["times"];
    assert!(times[0]["new"] == 90.0 && times[1]["new"] == 10.0, "{times}");
}

#[test]
fn a_time_that_the_log_cannot_measure_stays() {
    let first = "actor U\nsession\nU: a\ntakes 1min\nU: b\nend\n";
    let opening = "actor U\nuse case Cut\ninterrupts: every 1h\nU: cut\ntakes 5s\nend\n".to_string() + &TWO[8..];
    for (model, session, count, name, status) in [
        (TWO, "a 5 b", 9, "b", "too_little_data"),
        (TWO, "a 5 a", 20, "b", "not_reached"),
        (TWO, "a b", 20, "b", "instant"),
        (first, "a 5 b", 20, "a", "not_timed"),
        (&opening, "a 25 cut 40 b", 20, "cut", "mixed_with_wait"),
    ] {
        let learned = desk(model, &[(session, count)]).json("learn m.usage log.csv");
        let time = time(&learned, name);
        assert!(time["status"] == status && time["new"] == time["old"], "{status}: {time}");
    }
    let told = desk(first, &[("a 5 b", 20)]).ok("learn m.usage log.csv");
    assert!(told.contains("100% of the log's time passes before steps with no `takes`"), "{told}");
}

#[test]
fn a_period_is_the_time_at_risk_over_the_count() {
    let model = |every: &str| {
        format!("actor U\nparam n = 2\nuse case Cut\ninterrupts: every {every}\nU: cut\nend\n{}", &TWO[8..])
    };
    // 40 cuts in 100 stimuli of 10 minutes. Each count gets a half: 10min · 100.5 / 40.5 = 24.8min.
    for cut_short in ["a 100 cut 500 b", "a cut 600 b"] {
        let log = [("a 600 b", 60), (cut_short, 40)];
        for (every, line) in [
            ("9min", "every 24.8min\n"),
            ("n * 1min", "n = 24.8\n"),
            ("1h / n", "n = 2.42\n"),
            ("1d", "every 24.8min\n"),
        ] {
            let new = revised(&model(every), &log, "");
            assert!(new.contains(line) && new.contains("takes 10min"), "{new}");
        }
    }
    // Without time stamps, the stimulus takes the model's minute.
    let untimed = Desk::with(&[("m.usage", &model("9min")), ("log", &sessions(&[("a b", 60), ("a cut b", 40)]))]);
    let told = untimed.ok("learn m.usage log --format sequences -o m.usage");
    assert!(told.contains("The rate of `Cut` rests on times that are the model's"), "{told}");
    assert_eq!(untimed.read("m.usage"), model("2.48min"));
}

#[test]
fn a_rate_gets_one_half_count_however_many_stimuli_it_races_against() {
    let steps = "U: b\ntakes 1h\n".repeat(10);
    let model = format!("actor U\nuse case Cut\ninterrupts: every 1h\nU: cut\nend\nsession\nU: a\n{steps}end\n");
    let hours = " 3600 b".repeat(10);
    let new = revised(&model, &[(&format!("a{hours}"), 18), (&format!("a cut{hours}"), 2)], "");
    // 200.5h / 2.5
    assert!(new.contains("every 80.2h"), "{new}");
}

#[test]
fn a_wrong_time_is_drift() {
    let status = |log: &[(&str, usize)], options: &str| {
        desk(TWO, log).run(&format!("learn m.usage log.csv --check {options}")).0
    };
    assert_eq!(status(&[("a 50 b", 50), ("a 70 b", 50)], ""), 0);
    assert_eq!(status(&[("a 62 b", 100)], ""), 0);
    assert_eq!(status(&[("a 70 b", 100)], ""), 1);
    assert_eq!(status(&[("a 70 b", 100)], "--keep-takes"), 0);
    // Stamps that tell when a step began leave it no time, which only a fine clock can show.
    let began = TWO.replace("end", "System: c\nend");
    assert_eq!(desk(&began, &[("a b 60 c", 100)]).run("learn m.usage log.csv --check").0, 1);
    assert_eq!(desk(&began, &[("a b 60 c", 100)]).run("learn m.usage log.csv --check --hide b").0, 0);
    assert_eq!(desk(&began, &[("a b c", 99), ("a b 86400 c", 1)]).run("learn m.usage log.csv --check").0, 0);
}

#[test]
fn a_step_gets_a_time_only_if_that_is_asked_for() {
    let model =
        "actor U\r\nuse case Go\r\n  1. U: a\r\n  2. U: b // slow\r\n     id b\r\n  3. System: c\r\n  4. U: d\r\nend";
    let log = [("a 600 b c 1.5 d", 10)];
    assert_eq!(revised(model, &log, ""), model);
    let timed = model.replace("slow", "slow\r\n     takes 10min").replace("U: d", "U: d\r\n     takes 1500ms");
    assert_eq!(revised(model, &log, "--takes"), timed);
    assert_eq!(revised(&timed, &log, "--takes"), timed);

    let desk = desk(model, &log);
    desk.ok("learn m.usage log.csv --takes --as-profile Field -o m.usage");
    assert_eq!(desk.json("analyze m.usage --profile Field")["time"]["mean"], 601.5);
    assert_eq!(desk.json("analyze m.usage")["time"]["mean"], 0.0);
    desk.write("plain.csv", "case,time,event\n1,1,a\n1,5,b\n");
    desk.refuses("learn m.usage plain.csv --takes", "--time-unit");
    desk.ok("learn m.usage plain.csv --takes --time-unit s");
}

#[test]
fn a_first_model_has_the_mean_duration_of_its_log() {
    let desk = desk("", &[("a 10 b 40 a", 3), ("a 30 b", 2)]);
    desk.ok("learn log.csv -o plain.usage");
    assert!(!desk.read("plain.usage").contains("takes"));
    desk.ok("learn log.csv --takes -o first.usage");
    desk.ok("fmt first.usage --check");
    let mean = desk.json("analyze first.usage")["time"]["mean"].as_f64().unwrap();
    assert!((mean - (3.0 * 50.0 + 2.0 * 30.0) / 5.0).abs() < 1e-9, "{mean}");
}

#[test]
fn an_event_that_is_passed_over_leaves_its_time_to_the_next() {
    assert_eq!(revised(TWO, &[("a 100 x 20 b", 10)], "--skip-unknown"), TWO.replace("1min", "2min"));
    assert_eq!(revised(TWO, &[("a 100 x 20 b", 10)], "--ignore x"), TWO.replace("1min", "2min"));
}

#[test]
fn a_trace_whose_times_run_backwards_measures_nothing() {
    let event = |name: &str, minute: u32| {
        let stamp = format!(r#"<date key="time:timestamp" value="2026-03-02T07:{minute}:00Z"/>"#);
        format!(r#"<event><string key="concept:name" value="{name}"/>{stamp}</event>"#)
    };
    let trace = |end: u32| format!("<trace>{}{}</trace>", event("a", 20), event("b", end)).repeat(10);
    let desk = Desk::with(&[("m.usage", TWO), ("log.xes", &format!("<log>{}{}</log>", trace(23), trace(10)))]);
    let learned = desk.json("learn m.usage log.xes");
    assert!(time(&learned, "b")["new"] == 180.0 && time(&learned, "b")["visits"] == 10.0, "{learned}");
}
