//! What changes mean for saved tests and for a claim.

use serde_json::{Value, json};

use super::{ATM, Desk, LIBRARY, covers, edited, ids, position};

const SHELF: &str = include_str!("../editor/shelf.usage");

fn impact(desk: &Desk, new: &str) -> Value {
    desk.write("new.usage", new);
    desk.json("impact old.usage new.usage suite.jsonl")
}

#[test]
fn a_claim_applies_only_while_every_use_and_its_judgement_are_the_same() {
    let desk = Desk::with(&[("old.usage", LIBRARY)]);
    desk.suite("old.usage", 3);
    let fine = "pool Fine\n  clear 80%: 0\n  low 15%: uniform(0.5, 5.0)\n  high: uniform(5.01, 40.0)\nend\n";
    let reordered = impact(&desk, &format!("{fine}{}", edited(LIBRARY, fine, "// moved\n")));
    assert_eq!((&reordered["changes"], &reordered["claim"]["applies"]), (&json!([]), &json!(true)));
    for (from, to, standing) in [
        ("either 50%", "either   0.5 : borrows", "applies"),
        ("Holds.add", "Holds.push", "applies"),
        ("     covers LIB-4\n", "", "applies"),
        ("enters name and password", "signs in", "needs_review"),
        ("at most three loans", "at most two loans", "needs_review"),
        ("1a 6%", "1a 6.00000000000000000001%", "does_not_apply"),
        ("accepts them", "rejects them", "does_not_apply"),
        ("calls Loans.open", "within 2s", "does_not_apply"),
        ("40.0", "41.0", "does_not_apply"),
        ("+ 0.2", "+ 0.3", "does_not_apply"),
        ("{due = ?}", "{due = *}", "does_not_apply"),
        ("copies: 0..2 = 1", "copies: 0..2 = 2", "does_not_apply"),
        ("fine == high", "fine == low", "does_not_apply"),
        ("goto 3", "goto 1", "does_not_apply"),
        ("extension 3b", "extension 1b", "does_not_apply"),
        ("extension 3b", "extension 3b after", "does_not_apply"),
        ("      do Reserve", "      try Reserve", "does_not_apply"),
        ("default ignore", "default inconclusive", "does_not_apply"),
    ] {
        let claim = &impact(&desk, &edited(LIBRARY, from, to))["claim"];
        assert_eq!((&claim["standing"], &claim["applies"]), (&json!(standing), &json!(standing == "applies")), "{to}");
    }
    // The suite is of neither.
    desk.write("old.usage", &edited(LIBRARY, "1a 6%", "1a 7%"));
    assert_eq!(impact(&desk, &desk.read("old.usage"))["claim"]["applies"], false);
}

#[test]
fn saved_tests_are_impossible_changed_or_untouched() {
    let desk = Desk::with(&[("old.usage", ATM)]);
    let tests = desk.suite("old.usage", 150);
    let taking = |text: &str| ids(&tests, |test| position(test, text).is_some());
    let large = ids(&tests, |test| test.to_string().contains("\"large\""));
    let covering = ids(&tests, |test| covers(test, &json!("ATM-2")));
    for (from, to, impossible, changed) in [
        ("3b 2%", "3b 0%", taking("does not answer"), json!([])),
        ("25%: 300", "25%: 200", large, json!([])),
        ("multiple of 100", "round sum", taking("asks for a multiple of 100"), json!([])),
        ("refuses the amount", "refuses the amount\nwithin 2s", json!([]), taking("refuses the amount")),
        ("    covers ATM-2\n", "", json!([]), covering.clone()),
        ("exceeds the balance", "exceeds the limit", json!([]), covering.clone()),
    ] {
        let found = &impact(&desk, &edited(ATM, from, to))["tests"];
        assert_ne!(impossible, changed);
        assert_eq!((&found["impossible"], &found["changed"]), (&impossible, &changed), "{to}");
    }
    let found = impact(&desk, &edited(ATM, "typo = 8%", "typo = 10%"));
    assert_eq!((&found["tests"]["reweighted"], &found["requirements"]), (&json!(150), &json!(["ATM-1"])));
    assert!((found["usage"]["requirements"]["ATM-1"][1].as_f64().unwrap() - 1e-3).abs() < 1e-15);
    assert_eq!(desk.json("impact old.usage --requirement ATM-2 suite.jsonl")["tests"], covering);
}

#[test]
fn a_model_leaves_its_own_tests_untouched() {
    for model in
        [ATM, LIBRARY, SHELF, include_str!("../../models/pump.usage"), include_str!("../../models/bookstore.usage")]
    {
        let desk = Desk::with(&[("old.usage", model)]);
        desk.suite("old.usage", 40);
        let found = impact(&desk, model);
        assert_eq!((&found["tests"]["causes"], &found["tests"]["reweighted"]), (&json!({}), &json!(0)));
        assert_eq!(found["claim"]["applies"], true);
    }
}

#[test]
fn a_change_to_an_application_is_shown_as_it_is_written() {
    let desk = Desk::with(&[("old.usage", SHELF)]);
    desk.suite("old.usage", 1);
    for (from, to, added) in [
        ("up to room", "up to room + 1", "up to room + 1"),
        ("lent: bool = false", "lent: bool = true", "lent: bool = true"),
        ("more // not", "more // no", "motto: text = \"read: more // no less = 1..2 {x}\""),
        ("unique(\"book", "unique(\"tome", "plain 0.8: unique(\"tome: // \")"),
        ("{1,3}", "{1,4}", r#"coded: pattern("[A-Z]{2}:\d{1,4}..(x|y) //=")"#),
        ("in Book) < room", "in Book where true)<room", "precondition: count(x in Book where true) < room"),
        ("\"by me: \" + value(title)", "value(title) + 1 + true", "set made.title = (value(title) + 1) + true"),
        ("\"new, //", "\"old, //", "do Look: book = made, remark = \"old, // x = 1: y\""),
        ("= \"a: b\"", "= \"a: c\"", "input remark: text = \"a: c\""),
        ("0.5s..2s", "1s..2s", "[number into made.number] [within 1s..2s]"),
        ("not x.lent)}", "x.lent)}", "[titles = list(x.title for x in Book where x.lent)] [eventually 2s]"),
        ("eventually 2s", "eventually 3s", "[eventually 3s]"),
        ("+ 1 ± 1", "+ 2 ± 1", "[next = book.number + 2 ± 1]"),
        ("+ 1 ± 1", "+ 1 ± 100%", "[next = book.number + 1 ± 100%]"),
        ("in 1..room", "in 0..room", "[grams = sum(x.pages for x in Book) ± slack of it] [seconds in 0..room]"),
        ("from Book}", "from Book where chosen.pages > 0}", "[chosen from Book where chosen.pages > 0]"),
        (
            "        delete chosen\n",
            "        delete chosen\nnew Book as chosen\nset chosen.number = 1\n",
            "set chosen.number = 1",
        ),
    ] {
        desk.write("new.usage", &edited(SHELF, from, to));
        let found = desk.json("impact old.usage new.usage");
        let [change] = &found["changes"].as_array().unwrap()[..] else { panic!("{to}: {}", found["changes"]) };
        let last = change["added"].as_array().unwrap().last().unwrap().as_str().unwrap();
        assert!(last.ends_with(added), "{to}: {change}");
        assert_eq!(found["claim"]["applies"], false, "{to}");
    }
    let inputs = "  input book: Book\n  input remark: text = \"a: b\"\n";
    let swapped = edited(SHELF, inputs, "  input remark: text = \"a: b\"\n  input book: Book\n");
    assert_eq!(
        impact(&desk, &edited(&swapped, "sum(x.pages for x in Book)", "(sum( x.pages FOR x in Book ))"))["changes"],
        json!([])
    );
}

#[test]
fn saved_captures_formulas_ranges_and_waits_are_held_against_the_new_model() {
    let desk = Desk::with(&[("old.usage", SHELF)]);
    let tests = desk.suite("old.usage", 25);
    let lending = ids(&tests, |test| position(test, "lends {number}").is_some());
    let giving = ids(&tests, |test| position(test, "gives away {number}").is_some());
    let plain = ids(&tests, |test| test.to_string().contains("\"plain\""));
    let third = ids(&tests, |test| test.to_string().contains("Book3"));
    let (all, none) = (ids(&tests, |_| true), json!([]));
    assert!([&lending, &giving, &third].iter().all(|some| **some != all && **some != none));
    for (from, to, impossible, changed) in [
        ("eventually 2s", "eventually 3s", &none, &lending),
        ("list(x.title for x in Book where not x.lent", "list(x.title for x in Book", &none, &lending),
        ("away {number = chosen.number}", "away {number = chosen.number + 1}", &giving, &none),
        ("0.5s..2s", "1s..2s", &none, &all),
        ("+ 1 ± 1", "+ 2 ± 1", &none, &all),
        ("+ 1 ± 1", "+ 1 ± 2", &none, &all),
        ("slack = 2%", "slack = 3%", &none, &all),
        ("in 1..room", "in 0..room", &none, &all),
        ("unique(\"book", "unique(\"tome", &plain, &none),
        ("{1,3}", "{1,4}", &none, &none),
        ("up to room", "up to room + 1", &none, &none),
    ] {
        let found = &impact(&desk, &edited(SHELF, from, to))["tests"];
        assert_eq!((&found["impossible"], &found["changed"]), (impossible, changed), "{to}");
    }
    let smaller = edited(&edited(SHELF, "up to room", "up to 2"), "< room", "< 2");
    assert_eq!(impact(&desk, &smaller)["tests"]["impossible"], third);
}

#[test]
fn branches_that_differ_only_in_carried_values_keep_their_probability() {
    let model = "actor A\nsession\neither\nA: says {t = \"a\"}\nor\nA: says {t = \"b\"}\nend\nSystem: nods\nend\n";
    let desk = Desk::with(&[("old.usage", model)]);
    let tests = desk.suite("old.usage", 10);
    let found = &impact(&desk, &edited(model, "\"b\"", "\"c\""))["tests"];
    let second = ids(&tests, |test| test["steps"][0]["args"][0]["value"] == "b");
    assert_eq!((&found["impossible"], &found["reweighted"]), (&second, &json!(0)));
}

#[test]
fn a_column_counts_by_its_values() {
    let model = |sheet: &str| {
        format!(
            "actor A\npool P\nknown: column(\"{sheet}\", \"n\")\nend\nsession\nA: is {{x from P}}\nSystem: nods\nend\n"
        )
    };
    let cells: String = (0..20).map(|number| format!("c{number}\n")).collect();
    let (same, other) = (format!("n\n{cells}"), format!("n\n{}", cells.replace("c7", "d7")));
    let desk = Desk::with(&[("old.usage", &model("a.csv")), ("a.csv", &same), ("b.csv", &same), ("c.csv", &other)]);
    let tests = desk.suite("old.usage", 60);
    assert_eq!(impact(&desk, &model("b.csv"))["claim"]["applies"], true);
    let found = impact(&desk, &model("c.csv"));
    let lost = ids(&tests, |test| test["steps"][0]["args"][0]["value"] == "c7");
    assert_ne!(lost, json!([]));
    assert_eq!((&found["claim"]["applies"], &found["tests"]["impossible"]), (&json!(false), &lost));
}

#[test]
fn a_requirement_is_linked_to_its_exchange_past_new_objects_and_carried_values() {
    let desk = Desk::with(&[("old.usage", SHELF)]);
    let tests = desk.suite("old.usage", 10);
    let found = desk.json("impact old.usage --requirement S-1 suite.jsonl");
    let steps = json!(["Shelve/Reader: shelves {title} of {size} pages", "Shelve/System: numbers it {number}"]);
    assert_eq!((&found["steps"], &found["tests"]), (&steps, &ids(&tests, |_| true)));
}

const WARD: &str = include_str!("../editor/ward.usage");

#[test]
fn a_change_of_time_severity_or_interrupt_is_named_with_the_tests_that_it_alters() {
    let desk = Desk::with(&[("old.usage", WARD)]);
    let tests = desk.suite("old.usage", 40);
    let taking = |text: &str| ids(&tests, |test| position(test, text).is_some());
    let (none, all) = (json!([]), ids(&tests, |_| true));
    assert!(["presses the button", "lies on the line"].iter().all(|text| taking(text) != none && taking(text) != all));
    for (from, to, added, applies, changed) in [
        ("takes 3min", "takes 4min", "[takes 4min]", false, taking("frees the line")),
        ("* 1min", "* 2min", "[takes value(dose) * 120]", false, all.clone()),
        ("costs 20s", "costs 30s", "[costs 30s]", true, taking("frees the line")),
        ("severity minor", "severity major", "[severity major]", false, taking("rings the nurse")),
        ("every 1.5d", "every 40h", "interrupts: every 40h", false, none.clone()),
        ("priority: 2", "priority: 3", "priority: 3", false, none.clone()),
        ("during: Rest", "during: Rest\n  during: Chart", "during: Chart", false, none.clone()),
        (
            "    do Chart: bed = 1\n    do Chart: bed = 2",
            "    do Chart: bed = 2\n    do Chart: bed = 1",
            "do Chart",
            false,
            all.clone(),
        ),
    ] {
        let found = impact(&desk, &edited(WARD, from, to));
        let mut lines = found["changes"].as_array().unwrap().iter().flat_map(|it| it["added"].as_array().unwrap());
        assert!(lines.any(|line| line.as_str().unwrap().contains(added)), "{to}: {}", found["changes"]);
        assert_eq!(found["claim"]["applies"], applies, "{to}");
        assert_eq!((&found["tests"]["changed"], &found["tests"]["impossible"]), (&changed, &none), "{to}");
    }
    let moved = impact(&desk, &edited(WARD, "during: Rest", "during: Chart"));
    assert_eq!(moved["tests"]["impossible"], taking("lies on the line"));
    // A dose takes 12.5min on average and a night 7h. The line is blocked 0.2 / 0.8 times before the night, and as
    // often within and after each of its 7 / 36 calls.
    let slower = impact(&desk, &edited(WARD, "takes 3min", "takes 7min"));
    for (side, minutes) in [(0, 3.0), (1, 7.0)] {
        let seconds = slower["usage"]["mean_times"][side].as_f64().unwrap();
        assert!(
            (seconds - 60.0 * (12.5 + 420.0 + 0.25 * (1.0 + 2.0 * 7.0 / 36.0) * minutes)).abs() < 1e-6,
            "{seconds}"
        );
    }
    let same = impact(&desk, &edited(WARD, "every 1.5d", "every 36h"));
    assert_eq!((&same["changes"], &same["tests"]["untouched"], &same["tests"]["reweighted"]), (&none, &all, &json!(0)));
}

#[test]
fn the_order_of_certain_interrupts_counts_within_one_priority() {
    let alarm = |name: &str, priority: u8| {
        format!(
            "data {name}: bool = true\nuse case On {name}\ninterrupts: when {name}\npriority: {priority}\nset {name} = false\nA: mutes {name}\nend\n"
        )
    };
    for (priority, applies) in [(1, false), (2, true)] {
        let model = |first: &str, second: &str| format!("actor A\nsession\nA: works\nend\n{first}{second}");
        let (hot, dry) = (alarm("hot", 1), alarm("dry", priority));
        let desk = Desk::with(&[("old.usage", &model(&hot, &dry))]);
        desk.suite("old.usage", 1);
        let found = impact(&desk, &model(&dry, &hot));
        assert_eq!((&found["claim"]["applies"], found["tests"]["impossible"] == json!([])), (&json!(applies), applies));
    }
}
