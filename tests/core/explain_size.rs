//! `check --explain-size`: its factors are true, and its advice does what it says.

use serde_json::{Value, json};
use usecast::internals::base::job::Job;
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;

use super::shapes::{counters, echoes};
use crate::support::*;

fn explained(text: &str, max_states: usize) -> Value {
    let study = Study::parse(text).unwrap_or_else(|why| panic!("{why}\n{text}"));
    let size = study.explain_size(&Binding::default(), &Job { max_states, ..Job::default() });
    serde_json::to_value(size.unwrap_or_else(|why| panic!("{why}\n{text}"))).unwrap()
}

/// A menu of these branches, which a use leaves one time in ten.
fn menu(declarations: &str, branches: &[&str]) -> String {
    format!(
        "actor U\n{declarations}\nsession\nrepeat\neither 10%\nbreak\nor\n{}\nend\nend\nend\n",
        branches.join("\nor\n")
    )
}

fn advice(text: &str, remedy: &str) -> Option<Value> {
    explained(text, 100_000)["advice"].as_array().unwrap().iter().find(|it| it["remedy"] == remedy).cloned()
}

/// Follows the advice by these edits, and holds the states that are left against those that it promised.
#[track_caller]
fn follow(text: &str, remedy: &str, edits: &[(&str, &str)]) -> String {
    let advice = advice(text, remedy).unwrap_or_else(|| panic!("no {remedy} in {:#}", explained(text, 100_000)));
    let followed = edits.iter().fold(text.to_string(), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, &new.replace("WRITE", advice["write"].as_str().unwrap_or_default()))
    });
    let [before, after] = [text, &followed].map(|text| explained(text, 100_000)["states"].as_f64().unwrap());
    let promised = advice["states"].as_f64().unwrap();
    assert!(after < before / 1.15 && (after - promised).abs() <= 0.2 * after + 3.0, "{before} to {after}: {advice:#}");
    followed
}

#[track_caller]
fn assert_same_length(one: &str, other: &str) {
    let [one, other] = [one, other].map(|text| Built::new(text).analysis()["length"]["mean"].clone());
    assert_close(one, other.as_f64().unwrap(), 1e-9);
}

#[test]
fn counters_that_all_combine_each_cost_their_values_below_and_past_the_limit() {
    for (n, limit) in [(3, 100_000), (5, 5000)] {
        let size = explained(&counters(n), limit);
        assert_eq!(size["estimated"].is_null(), n == 3);
        assert_eq!(size["variables"].as_array().unwrap().len(), n);
        for cost in size["variables"].as_array().unwrap() {
            // The answer that a state stands at tells something of each counter, so the factor is a little lower.
            assert_close(cost["factor"].clone(), 10.0, 0.25);
            let line = counters(n).lines().position(|line| line.starts_with("if ")).unwrap() + 1;
            let reader = json!({"role": "condition", "file": "model.usage", "line": line, "through": null});
            assert_eq!(cost["kept_by"], json!([reader]));
        }
        assert_close(size["lines"][0]["factor"].clone(), 10f64.powi(n as i32), 0.5);
    }
}

#[test]
fn a_factor_counts_only_the_values_that_come_together() {
    // The two have 10 values each, but b <= a leaves 55 pairs.
    let text = menu(
        "data a: 0..9 = 0\ndata b: 0..9 = 0",
        &["U: sets {a from 0..9} {b from 0..a}", "U: asks\nif a + b > 5\nU: waves\nend"],
    );
    for cost in explained(&text, 1000)["variables"].as_array().unwrap() {
        assert_close(cost["factor"].clone(), 5.5, 0.2);
    }
}

#[test]
fn each_kind_of_reader_is_named() {
    for (declaration, line, role) in [
        ("", "U: asks\nmaybe 50% when x > 1\nU: waves\nend", "guard"),
        ("", "U: asks\nmaybe x / 4\nU: waves\nend", "weight"),
        ("", "U: picks {y from 0..x}", "bound"),
        ("invariant x < 4", "U: waves", "invariant"),
        ("use case W\nprecondition: x > 0\nU: waves\nend", "do W", "precondition"),
        ("data y: 0..3 = 0", "set y = x\nU: waves\nif y > 1\nU: nods\nend", "condition"),
        ("", "System: shows {y = 6 / (x * x - 2 * x - 1)}", "possible_error"),
    ] {
        let size =
            explained(&menu(&format!("data x: 0..3 = 0\n{declaration}"), &["U: sets {x from 0..3}", line]), 1000);
        let x = size["variables"].as_array().unwrap().iter().find(|cost| cost["name"] == "x");
        let reader = &x.unwrap_or_else(|| panic!("{role}: {size}"))["kept_by"][0];
        assert_eq!((&reader["role"], reader["through"] == "y"), (&role.into(), role == "condition"));
    }
}

#[test]
fn what_is_only_shown_costs_nothing() {
    let size = explained(&echoes(3), 1000);
    assert_eq!(size["only_shown"], json!(["field0", "field1", "field2"]));
    assert_eq!((&size["variables"], &size["advice"]), (&json!([]), &json!([])));
}

#[test]
fn a_pool_for_a_range_keeps_the_figures() {
    let answer = "U: pays\nif 150 < amount\nSystem: asks\nelse if amount == 7\nSystem: winks\nSystem: smiles\nend";
    let text = menu("", &[&format!("U: enters {{amount from 1..200}}\n{answer}")]);
    let edits = [
        ("actor U", "actor U\nWRITE"),
        ("1..200}", "Amount}"),
        ("150 < amount", "amount == from_151"),
        ("== 7", "== just_7"),
    ];
    assert_same_length(&text, &follow(&text, "pool", &edits));
    assert_eq!(advice(&text.replace("amount == 7", "amount mod 7 == 0"), "pool"), None);
}

#[test]
fn a_cap_keeps_the_figures() {
    let text =
        menu("data n: 0..99 = 0", &["U: buys\nset n = min(n + 1, 99)", "U: asks\nif n >= 3\nSystem: rewards\nend"]);
    assert!(advice(&text, "cap").unwrap()["text"].as_str().unwrap().contains("`set n = min(n + 1, 3)`"));
    assert_same_length(&text, &follow(&text, "cap", &[("1, 99)", "1, 3)")]));
    let guarded = text.replace("U: buys\nset n = min(n + 1, 99)", "U: buys\nif n < 99\nset n = n + 1\nend");
    follow(&guarded, "cap", &[("if n < 99\nset n = n + 1\nend", "set n = min(n + 1, 3)")]);
    // What also counts down needs every value.
    assert_eq!(advice(&text.replace("System: rewards", "set n = n - 3"), "cap"), None);
}

#[test]
fn larger_units() {
    let text =
        menu("data n: 0..150 = 0", &["U: adds\nset n = min(n + 1, 150)", "U: takes\nif n > 0\nset n = n - 1\nend"]);
    follow(&text, "units", &[("150", "15")]);
}

#[test]
fn a_local_or_a_reset_lets_a_variable_die_sooner() {
    let pin = "data tries: 0..5 = 0\nuse case Pin\nU: types\nif tries < 5\nset tries = tries + 1\nend\nend";
    let text = menu(pin, &["do Pin", "U: waves\nU: nods"]);
    follow(&text, "local", &[("data tries: 0..5 = 0\nuse case Pin", "use case Pin\nlocal tries: 0..5 = 0")]);

    let order = "data size: 0..9 = 0\nuse case Order\nU: orders {size from 1..9}\nend\n\
        use case Pay\nU: pays\nif size * size > 20\nSystem: thanks\nend\nSystem: prints\nend";
    let visit = "maybe 50%\ndo Order\nend\ndo Pay";
    let text = menu(order, &[visit, "U: waves\nU: nods\nU: bows"]);
    follow(&text, "reset", &[("System: prints", "System: prints\nset size = 0")]);
}

#[test]
fn counts_for_objects_that_behave_alike() {
    let toggle =
        "U: toggles {l from Lamp}\nset l.on = not l.on\nif count(x in Lamp where x.on) > 3\nSystem: warns\nend";
    let class = "class Lamp: a, b, c, d, e, f\non: bool = false\nend";
    let text = menu(class, &[toggle]);
    let counted = "U: toggles\neither lit\nset lit = lit - 1\nor 6 - lit\nset lit = lit + 1\nend\nif lit > 3";
    let edits = [(class, "data lit: 0..6 = 0"), (toggle.split("\nSystem").next().unwrap(), counted)];
    // The choice that stands for the draw has states of its own.
    let text = text.replace("System: warns\nend", "System: warns\nend\nU: waits\nU: looks\nU: listens\nU: nods");
    assert_same_length(&text, &follow(&text, "counts", &edits));
    assert_eq!(advice(&text.replace("> 3", "> 3 or c.on"), "counts"), None);
}

#[test]
fn a_weight_in_place_of_the_only_line_that_decides() {
    let text = counters(2);
    follow(
        &text,
        "chance",
        &[(text.lines().find(|line| line.starts_with("if ")).unwrap(), "either 30%"), ("else", "or")],
    );
}

#[test]
fn profiles_and_inclusions_copy_the_flow() {
    let help = format!("use case Help\n{}end", "U: reads\n".repeat(20));
    let text = menu(&help, &["do Help\nU: a", "do Help\nU: b", "do Help\nU: c"]);
    let copies = &explained(&text, 1000)["copies"][0];
    assert_eq!((&copies["use_case"], &copies["copies"]), (&"Help".into(), &3.into()));
    follow(
        &text,
        "one_inclusion",
        &[("do Help\nU: a\nor\ndo Help\nU: b\nor\ndo Help\nU: c", "do Help\neither\nU: a\nor\nU: b\nor\nU: c\nend")],
    );

    let profiles = "profile A 50%\nend\nprofile B 50%\nend\n";
    follow(&text.replace("session", &format!("{profiles}session")), "one_profile", &[(profiles, "")]);
}

/// Each object has two flags, which decide.
fn collection(capacity: usize, second_flag: &str) -> String {
    menu(
        &format!("param room = {capacity}\nclass Item: up to room\na: bool = false\nb: bool = false\nend"),
        &[
            "if count(x in Item) < room\nU: adds\nnew Item as made\nelse\nU: waits\nend",
            &format!(
                "if count(x in Item) > 0\nU: takes {{it from Item}}\neither\nU: flips a\nset it.a = not it.a\n\
                or\nU: flips b\nset it.b = {second_flag}\nend\nelse\nU: waits\nend"
            ),
            "if count(x in Item where x.a and x.b) > 0\nU: cheers\nelse\nU: sighs\nend",
        ],
    )
}

#[test]
fn a_collection_is_one_thing_whose_attributes_cost_what_is_left_without_them() {
    let text = collection(8, "not it.b");
    let size = explained(&text, 100_000);
    let named = |name: &str| size["variables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
    assert_eq!(
        (&named("Item")["collection"], &named("Item")["values"]),
        (&json!({"capacity": 8, "kinds": 4.0}), &json!(9))
    );
    assert!(!size.to_string().contains("Item1"), "{size:#}");
    // Up to 8 objects of 4 kinds make C(12, 4) = 495 collections, and of 2 kinds C(10, 2) = 45. One that is picked adds more.
    let factor = named("Item.b")["factor"].as_f64().unwrap();
    assert!((11.0..22.0).contains(&factor), "{factor}");
    let without = explained(&collection(8, "true").replace("b: bool = false", "b: bool = true"), 100_000);
    assert_close(size["states"].as_f64().unwrap() / factor, without["states"].as_f64().unwrap(), 0.05);
    assert!(advice(&text, "counts").is_none());
    follow(&text, "capacity", &[("room = 8", "room = 4")]);
}

#[test]
fn past_the_limit_a_collection_is_still_counted_in_no_order() {
    let text = collection(8, "not it.b");
    let [exact, rough] = [100_000, 1000].map(|limit| explained(&text, limit)["states"].as_f64().unwrap());
    // Objects in order would come in 5⁸ ways at each node, which is 790 times C(12, 4).
    assert!(rough > exact / 5.0 && rough < exact * 5.0, "{rough} for {exact}");
    let study = Study::parse(&text).unwrap();
    let machine = study.machine(&Binding::default().for_figures()).unwrap();
    let refusal = study.chain(&machine, &Job { max_states: 1000, ..Job::default() }).err().unwrap().to_string();
    assert!(refusal.contains("`Item` has up to 8 objects, of 4 kinds") && !refusal.contains("Item1"), "{refusal}");
}

#[test]
fn a_total_that_decides_nothing_is_told_to_be_carried() {
    let text = menu(
        "data paid: 0..60 = 0\ndata spent: 0..60 = 0",
        &["U: pays\nset paid = min(paid + 1, 60)", "U: books\nset spent = paid - paid div 2\nSystem: shows {spent}"],
    );
    let followed = follow(&text, "carry", &[("paid: 0..60", "paid: number"), ("spent: 0..60", "spent: number")]);
    assert_same_length(&text, &followed);
}

#[test]
fn a_state_of_the_chain_counts_the_objects_of_each_kind() {
    let text = "actor U\nclass Item: up to 3\nok: bool = false\nend\nsession\nnew Item as a\nnew Item as a\nnew Item as a\n\
        set a.ok = true\nU: comes\nU: looks\nif a.ok and count(x in Item where x.ok) == 1\nU: nods\nend\nend\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.usage"), text).unwrap();
    let mut command = assert_cmd::cargo::cargo_bin_cmd!("usecast");
    command.current_dir(&folder).args(["analyze", "m.usage", "--by", "chain-state", "--json"]);
    let figures: Value = serde_json::from_slice(&command.output().unwrap().stdout).unwrap();
    let state = figures["chain_states"].as_array().unwrap().iter().find(|state| state["at"] == "U: looks").unwrap();
    assert_eq!(state["data"], json!({"a": "Item A", "Item": "[Item A with ok = true; 2 with ok = false]"}));
}

/// Buyers side by side, each of whom keeps a number over two turns.
fn lanes(count: usize, before: &str, decision: &str) -> String {
    let lanes = "do Buy\n".repeat(count);
    format!(
        "actor U\n{before}\nuse case Buy\nU: picks {{n from 1..12}}\nU: pays\nU: leaves\n{decision}\nend\n\
        session\nparallel\n{lanes}end\nend\n"
    )
}

#[test]
fn a_local_is_one_variable_in_all_its_lanes() {
    let text = lanes(2, "", "if n > 4\nSystem: wraps\nend");
    let size = explained(&text, 100_000);
    let names: Vec<_> = size["variables"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect();
    assert_eq!((names[0], names.len(), &size["copies"]), ("n", 3, &json!([])), "{size:#}");
    assert!(names.contains(&"where lane 2 waits"));
    let edits = [("actor U", "actor U\nWRITE"), ("1..12", "N"), ("n > 4", "n == from_5")];
    assert_same_length(&text, &follow(&text, "pool", &edits));
    follow(&lanes(3, "", ""), "fewer_lanes", &[("parallel\ndo Buy\n", "parallel\n")]);
    assert_eq!(advice(&text, "fewer_lanes"), None);
}

#[test]
fn a_time_keeps_the_variables_that_it_reads() {
    let text = lanes(1, "", "takes n * 1h\nif n > 4\nSystem: wraps\nend");
    let size = explained(&text, 100_000);
    assert_eq!(size["variables"][0]["kept_by"][0]["role"], "time", "{size:#}");
    // The partitions of a pool would not tell the time.
    assert_eq!(advice(&text, "pool"), None);
    follow(&lanes(1, "", "takes n * 1h"), "chance", &[("n * 1h", "6.5h")]);
}

#[test]
fn what_lanes_share_or_an_interrupt_waits_for_is_not_made_local() {
    let count = "set worn = (worn + 1) mod 6";
    let alarm = format!("data worn: 0..5 = 0\nuse case Alarm\ninterrupts: 10% when worn != 9\nU: mutes\n{count}\nend");
    assert_eq!(advice(&menu(&alarm, &["U: works", "U: rests"]), "local"), None);
    let shared = lanes(
        2,
        "data worn: 0..5 = 0",
        &format!("either\n{count}\nor\nset worn = 4\nend\nif worn == 5\nSystem: squeaks\nend"),
    );
    assert_eq!(advice(&shared, "local"), None);
}

/// Alarms of three stimuli, with these priorities.
fn alarms(priorities: impl IntoIterator<Item = usize>) -> String {
    let steps = |name: &str| format!("U: starts {name}\nU: does {name}\nU: ends {name}\n");
    let alarm = |(n, priority): (usize, usize)| {
        format!("use case Alarm {n}\ninterrupts: 1%\npriority: {priority}\n{}end\n", steps(&n.to_string()))
    };
    let alarms: String = priorities.into_iter().enumerate().map(alarm).collect();
    format!("actor U\nsession\n{}System: rests\nend\n{alarms}", steps("work"))
}

#[test]
fn interrupts_that_nest_are_told_to_share_a_priority() {
    let text = alarms(1..=4);
    follow(&text, "fewer_priorities", &[("priority: 2", "priority: 1"), ("priority: 3", "priority: 1")]);
    let told = advice(&text, "fewer_priorities").unwrap()["text"].to_string();
    assert!(told.contains("exponentially") && told.contains("priority 1 to `Alarm 1`, `Alarm 2`."), "{told}");
    let inside = text.replace("priority: 3", "priority: 3\nduring: Alarm 0");
    follow(&inside, "fewer_priorities", &[("priority: 2", "priority: 1")]);
    assert_eq!(advice(&alarms([1, 1, 1, 2]), "fewer_priorities"), None);
}

#[test]
fn past_the_limit_the_places_of_nested_interrupts_do_not_all_combine() {
    // The session is at one of its three stimuli, and each alarm is off or at one of its own. Random uses miss some.
    let size = explained(&alarms(0..6), 2000);
    assert!((0.2..1.01).contains(&(size["states"].as_f64().unwrap() / (3.0 * 4f64.powi(6)))), "{size:#}");
    let (advice, followed) = (&size["advice"][0], explained(&alarms([0, 0, 0, 0, 0, 5]), 2000));
    assert_eq!((&advice["remedy"], &advice["states"]), (&json!("fewer_priorities"), &followed["states"]));
    // Here the changed model does not fit either.
    assert!(explained(&alarms(0..9), 100)["advice"][0]["states"].as_f64().unwrap() < 1000.0);
    let desk = Desk::new();
    desk.write("alarms.usage", alarms(0..9));
    desk.write("lanes.usage", lanes(4, "", ""));
    desk.run("check alarms.usage --exact --max-states 500").refused("`Alarm 8` interrupts at");
    desk.run("check lanes.usage --exact --max-states 100").refused("lane 1 waits at");
}
