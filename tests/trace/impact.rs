//! What changes mean for saved tests and for a claim.

use serde_json::{Value, json};

use super::{ATM, Desk, LIBRARY, covers, edited, ids, position};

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
    for model in [ATM, LIBRARY, include_str!("../../models/pump.usage"), include_str!("../../models/bookstore.usage")] {
        let desk = Desk::with(&[("old.usage", model)]);
        desk.suite("old.usage", 40);
        let found = impact(&desk, model);
        assert_eq!((&found["tests"]["causes"], &found["tests"]["reweighted"]), (&json!({}), &json!(0)));
        assert_eq!(found["claim"]["applies"], true);
    }
}
