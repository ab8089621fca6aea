//! Time, interrupts and lanes, against closed forms.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;
use usecast::internals::analysis::{Count, Measure, Sensitivity};
use usecast::internals::base::job::Job;
use usecast::internals::estimate::{Effort, Simulation};
use usecast::internals::machine::Binding;
use usecast::internals::sample::{SamplingPlan, Wanted};
use usecast::internals::study::Study;
use usecast::internals::suite::Test;

use crate::core::slicing::compare;
use crate::support::*;

fn for_figures(text: &str) -> Built {
    let study = Study::parse(text).unwrap_or_else(|why| panic!("{why}\n{text}"));
    Built::of(study, &Binding::default().for_figures())
}

fn use_case(analysis: &Value, name: &str) -> Value {
    analysis["use_cases"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap().clone()
}

fn random_tests(text: &str, count: u64) -> Vec<Test<'static>> {
    let desk = Desk::new();
    desk.write("m.usage", text);
    desk.suite("m.jsonl", &format!("m.usage --random {count} --seed 3"))
}

/// A stimulus with these draws and this time, and a call that comes every ten seconds of it.
fn called(draws: &str, takes: &str) -> String {
    format!(
        "actor U\nparam short = 75%\ndata most: 0..9 = 4\nclass Room: a, b, c\nfar: bool = false\nend\n\
        pool Nap\nbrief short: 10, 20, 60\nlong: uniform(100, 200)\nend\npool Wait\none 1: exponential(8)\n\
        other 3: lognormal(1, 2)\nend\nuse case Rest\nlocal n: 0..9\nset c.far = true\nU: rests {draws}\ntakes {takes}\nend\n\
        use case Call\ninterrupts: every 10s\nU: calls\nend"
    )
}

#[test]
fn a_rate_comes_as_often_as_the_mean_time_of_its_stimulus_holds_its_period() {
    let cases = [
        ("", "1.5min", 90.0),
        ("{n from 1..most}", "2s + n * 1min", 152.0),
        ("{n from 1..3}", "n * n", 14.0 / 3.0),
        ("{n from 2..most}", "n * n", 29.0 / 3.0),
        // The second draw has the mean (n + 1) / 2, and so n·m has (1 + 3 + 6) / 3.
        ("{n from 1..3} {m from 1..n}", "n * m", 10.0 / 3.0),
        ("{x from Nap}", "if x == long then 1h else 0", 900.0),
        ("{x from Nap}", "value(x)", 0.75 * 30.0 + 0.25 * 150.0),
        ("{x from Nap.long}", "value(x) / 2", 75.0),
        ("{x from Wait}", "value(x)", 0.25 * 8.0 + 0.75 * 3f64.exp()),
        ("{r from Room where r != a}", "if r.far then 50 else 10", 30.0),
    ];
    for (draws, takes, mean) in cases {
        let analysis = for_figures(&called(draws, takes)).analysis();
        assert_close(analysis["time"]["mean"].clone(), mean, 1e-10);
        let call = use_case(&analysis, "Call");
        assert_close(call["visits"].clone(), mean / 10.0, 1e-10);
        assert_close(call["occurrence"].clone(), mean / (mean + 10.0), 1e-10);
    }
}

#[test]
fn a_test_takes_the_time_that_was_drawn() {
    for test in random_tests(&called("{x from Nap}", "5s + value(x) * 1min"), 40) {
        let rest = test.steps.last().unwrap();
        assert_eq!(rest.takes, Some(5.0 + 60.0 * rest.args[0].value.as_ref().unwrap().as_f64().unwrap()));
    }
}

#[test]
fn a_rate_and_a_time_have_their_elasticities() {
    // A use has 1 + nap / period steps, which is 4.
    let text = "actor U\nparam nap = 6h\nparam period = 2h\nuse case Rest\nU: rests\ntakes nap\nend\n\
        use case Call\ninterrupts: every period\nU: calls\nend";
    let built = for_figures(text);
    let found = Sensitivity::new(&built.machine, built.study.sources(), &built.usage(), &Measure::Length).unwrap();
    for (name, elasticity) in [("nap", 0.75), ("period", -0.75), ("Call: interrupts", 0.75)] {
        assert_close(found.influences.iter().find(|row| row.name == name).unwrap().elasticity, elasticity, 1e-10);
    }
}

/// Alarms of one stimulus each, which come with a chance of 1% and have the priorities 1 to `n`.
fn alarms(n: usize, guard: &str, body: &str) -> String {
    let alarm = |i| format!("use case A{i}\ninterrupts: 1% {guard}\npriority: {i}\n{body}\nend\n");
    format!("actor U\ndata on: bool = true\nuse case Work\nU: works\nend\n{}", (1..=n).map(alarm).collect::<String>())
}

#[test]
fn nested_priorities_follow_their_recurrence() {
    // Before a stimulus that k alarms can interrupt, each of them comes 0.01 / (1 − 0.01·k) times.
    let mut steps: Vec<f64> = vec![];
    for k in 0..=6 {
        steps.push(1.0 + steps.iter().sum::<f64>() * 0.01 / (1.0 - 0.01 * f64::from(k)));
    }
    assert_close(for_figures(&alarms(6, "", "U: clears it")).analysis()["length"]["mean"].clone(), steps[6], 1e-12);
}

#[test]
fn forty_priorities_need_no_more_than_the_states_that_their_guards_allow() {
    let built = for_figures(&alarms(40, "when on", "set on = false\nU: looks\nU: clears it\nset on = true"));
    assert_close(built.analysis()["length"]["mean"].clone(), 1.0 + 2.0 * 0.4 / 0.6, 1e-12);
    assert!(built.chain.states() <= 2 * 40 + 2);
}

const KEY_IN: &str = "actor U\nuse case Key in\nU: picks {n from 1..9}\nU: confirms {n}\nend\n";

#[test]
fn each_lane_and_interrupt_has_its_own_locals() {
    let text = format!(
        "{KEY_IN}use case Nag\ninterrupts: 20%\ndo Key in\nend\nsession\nparallel\ndo Key in\ndo Key in\ndo Key in\nend\nend"
    );
    let mut deepest = 0;
    for test in random_tests(&text, 100) {
        let mut picked = [const { Vec::new() }; 4];
        for step in &test.steps {
            let own = &mut picked[usize::from(step.lane.unwrap())];
            if step.text.starts_with("picks") {
                own.push(step.args[0].value.clone());
            } else {
                assert_eq!(own.pop().unwrap(), step.args[0].value);
            }
            deepest = deepest.max(own.len());
        }
    }
    assert_eq!(deepest, 2);
}

#[test]
fn a_local_that_only_another_stimulus_needs_adds_no_state() {
    let states = |most: usize, idles: usize| {
        let work = format!("use case Work\nU: picks {{n from 1..{most}}}\nU: waits\nif n > 1\nU: goes on\nend\n");
        let rest =
            format!("{}end\nuse case Nag\ninterrupts: 1%\nU: looks\nU: sighs\nend\n", "U: idles\n".repeat(idles));
        let session = "session\nparallel\ndo Work\ndo Other\nend\nend\nuse case Other\nU: passes by\nend";
        for_figures(&format!("actor U\n{work}{rest}{session}")).chain.states()
    };
    assert_eq!(states(9, 20) - states(2, 20), states(9, 1) - states(2, 1));
}

#[test]
fn lanes_of_one_stimulus_go_in_every_order_alike() {
    let built = Built::new(
        "actor U\nuse case Knock\nU: knocks\nend\nsession\nparallel\ndo Knock\ndo Knock\ndo Knock\nend\nend",
    );
    let (tests, _) = built.tests(SamplingPlan::MostLikely { wanted: Wanted::Count(10), by_flow: false }, None);
    let keys: std::collections::BTreeSet<_> = tests.iter().map(|test| &test.key).collect();
    assert_eq!((tests.len(), keys.len()), (6, 6));
    for test in &tests {
        assert_close(test.probability, 1.0 / 6.0, 1e-12);
    }
}

#[test]
fn the_chain_tells_lanes_apart_where_their_marks_are_the_same() {
    let desk = Desk::new();
    desk.write(
        "m.usage",
        "actor U\nuse case A\nU: a\nend\nuse case I\ninterrupts: 1%\nU: i\nend\n\
        use case J\ninterrupts: 1%\npriority: 1\nU: j\nend\nsession\nparallel\ndo A\ndo A\nend\nSystem: ok\nend",
    );
    let tests = desk.suite("m.jsonl", "m.usage --most-likely 2");
    assert_ne!(tests[0].steps[0].lane, tests[1].steps[0].lane);
    for test in tests {
        assert_close(test.probability, 0.5 * 0.98 * 0.98, 1e-12);
    }
}

#[test]
fn the_system_does_not_choose_in_whose_turn_a_certain_alarm_comes() {
    let desk = Desk::new();
    desk.write(
        "m.usage",
        "actor U\ndata dry: bool = true\nuse case A\nU: a\nend\n\
        use case Refill\ninterrupts: when dry\nSystem: asks for water\nU: fills it\nset dry = false\nend\n\
        session\nparallel\ndo A\ndo A\nend\nend",
    );
    let tests = desk.suite("m.jsonl", "m.usage --reliability 90% --seed 1");
    for test in &tests {
        assert!(test.steps[0].alternatives.is_empty() && test.steps[0].lane == test.steps[1].lane);
        assert_close(test.probability, 0.5, 1e-12);
    }
}

#[test]
fn an_abandoned_interrupt_abandons_its_use_case_and_leaves_succeeded_alone() {
    let text = "actor U\nuse case Work\nU: works\nend\nuse case Trip\ninterrupts: 20%\nU: trips\nabandon\nend\n\
        session\ndo Work\nU: pauses\nif succeeded\nSystem: praises\nend\nend";
    let analysis = for_figures(text).analysis();
    // It comes once at most in `Work`, and in the session until it does not.
    assert_close(use_case(&analysis, "Trip")["visits"].clone(), 0.2 + 0.2 / 0.8, 1e-12);
    let praises = analysis["steps"].as_array().unwrap().iter().find(|row| row["text"] == "praises").unwrap();
    assert_close(praises["visits"].clone(), 0.8, 1e-12);
}

#[test]
fn estimated_times_hold_the_exact_ones() {
    let machine =
        Study::parse(&called("{n from 1..3}", "n * 10s\ncosts 1s")).unwrap().machine(&Binding::default()).unwrap();
    let simulation = Simulation::new(&machine, Effort::Uses(5000), 1, &Job::default()).unwrap();
    let frequencies = simulation.frequencies(&machine, |_| false);
    for (count, exact) in [(Count::Time, 20.0), (Count::Cost, 1.0)] {
        let [low, high] = frequencies.of(count).visits.interval().unwrap();
        assert!(low <= exact && exact <= high && high - low < exact / 20.0, "{low} {high}");
    }
}

#[test]
fn slicing_changes_no_figure_or_error_of_random_devices() {
    let lines = [
        "U: picks {n from 1..2}",
        "U: says {n}",
        "U: naps {n from 1..2}\ntakes n * 1h",
        "System: shows {n} {g}\nseverity major",
        "set g = n",
        "if n == 1\nU: goes on\ntakes g * 1min\nend",
        "maybe 10%\nU: gives up\nabandon\nend",
        "try Inner",
    ];
    let heads = ["every 9h", "5% when g == 1", "3%\npriority: 1", "every 5h\npriority: 1\nduring: Inner"];
    let mut random = ChaCha8Rng::seed_from_u64(18);
    let mut sound = 0;
    for _ in 0..25 {
        let [first, second] = [(); 2].map(|()| heads.choose(&mut random).unwrap());
        let mut body = |among: &[&str]| {
            let local = if random.random_bool(0.9) { "local n: 1..2 = 1" } else { "local n: 1..2" };
            format!("{local}\nU: starts\n{}\nend\n", [(); 2].map(|()| *among.choose(&mut random).unwrap()).join("\n"))
        };
        let text = format!(
            "actor U\ndata g: 1..2 = 1\nuse case Inner\n{}use case Lane\n{}use case First\ninterrupts: {first}\n{}\
            use case Second\ninterrupts: {second}\nU: hurries\nend\nsession\nparallel\ndo Lane\ndo Inner\nend\nend",
            body(&lines[..7]),
            body(&lines),
            body(&lines),
        );
        sound += usize::from(compare(&Study::parse(&text).unwrap(), &Binding::default())[0] > 0);
    }
    assert!(sound > 15);
}
