//! GraphWalker's files and scripts. What a guard gives is as ECMAScript defines it.

use serde_json::json;

use super::*;

/// The steps that a use of the imported model may take, and what the import said.
fn imported(desk: &Desk, file: &str) -> (Vec<String>, String) {
    let import = succeeds(desk, &format!("import {file}"));
    desk.write("imported.usage", import.out);
    let analysis = succeeds(desk, "analyze imported.usage --json").json();
    let taken = analysis["steps"].as_array().unwrap().iter().filter(|step| step["visits"].as_f64() > Some(0.0));
    (taken.map(|step| step["text"].as_str().unwrap().into()).collect(), unwrapped(&import.err))
}

/// Whether the guard can hold after the action, whether it can fail, and what the import said.
fn outcomes(setup: &str, action: &str, guard: &str) -> (bool, bool, String) {
    let edge = |name, from, to, guard: &str, action: &str| json!({"id": name, "name": name, "sourceVertexId": from, "targetVertexId": to, "guard": guard, "actions": [action]});
    let model = json!({
        "startElementId": "A", "actions": [setup], "vertices": [{"id": "A"}, {"id": "B"}, {"id": "C"}],
        "edges": [edge("acts", "A", "B", "", action), edge("holds", "B", "C", guard, ""), edge("fails", "B", "C", &format!("!({guard})"), "")],
    });
    let desk = desk();
    desk.write("m.json", json!({"models": [model]}).to_string());
    let (steps, said) = imported(&desk, "m.json");
    (steps.contains(&"holds".into()), steps.contains(&"fails".into()), said)
}

#[test]
fn a_remainder_has_the_sign_of_its_dividend() {
    let (steps, _) = imported(&desk(), "remainder.json");
    assert!(steps.contains(&"e_Negative".into()) && !steps.contains(&"e_NotNegative".into()), "{steps:?}");
}

#[test]
fn a_model_may_hold_comments() {
    let desk = desk();
    assert_eq!(imported(&desk, "comments.json").0, ["v_Shut", "e_Push", "v_Open"]);
    desk.write("slashes.json", desk.read("comments.json").replace("e_Push", "e_Push/*#*/"));
    assert_eq!(imported(&desk, "slashes.json").0[1], "e_Push/*#*/");
}

#[test]
fn a_guard_holds_as_in_javascript() {
    for (setup, action, guard) in [
        ("n = 0", "n = 7", "n % 3 == 1"),
        ("n = 0", "n = 7", "n % -3 == 1"),
        ("n = 0", "n = -7", "n % -3 == -1"),
        ("n = 0", "n = (n - 1) % 4", "n == -1"),
        ("n = 0", "n = -7", "Math.floor(n / 2) == -4 && n / 2 == -3.5"),
        ("n = 0", "n = n || 5", "n == 5"),
        ("n = 2", "n = n && 7", "n === 7"),
        ("s = ''", "s = s || 'guest'", "s == 'guest'"),
        ("s = ''; b = false", "s = 'x'; if (s || b) b = true", "s && b"),
        ("a = true; b = false", "b = !b", "a & b"),
        ("n = 0; m = 0", "if (n) n = 1, m = 2", "m == 0"),
        ("n = 0; m = 0", "m = n\n++n", "n == 1 && m == 0"),
        ("n = 0", "n = 0x10", "n == 16"),
        ("s = ''", r"s = 'it\'s'", "s == \"it's\""),
        ("user = null", "user = 'ann'", "user != null"),
    ] {
        let (holds, fails, said) = outcomes(setup, action, guard);
        assert!(holds && !fails && !said.contains("warning"), "{action} [{guard}]: {said}");
    }
}

#[test]
fn what_the_model_cannot_follow_is_said_and_rules_no_edge_out() {
    for (setup, action, guard) in [
        ("n = 0", "n = 2", "n & 1"),
        ("n = 1", "n |= 2", "n == 3"),
        ("n = 1", "n <<= 1", "n == 2"),
        ("n = 0", "n = 010", "n == 8"),
        ("n = 0", "n = 1", "n === true"),
        ("s = 'a'", "s = ''", "s == null"),
        ("n = 1; m = 0", "m = n + n++", "m == 2"),
        ("n = 0", "if (f({})) { } else { n = 1 }", "n == 1"),
        ("n = 0", "try { } catch (e) { n = 1 }", "n == 0"),
        ("n = 0", "{ let n = 1 }", "n == 0"),
    ] {
        let (holds, fails, said) = outcomes(setup, action, guard);
        assert!(holds && fails && said.contains("cannot be followed"), "{action} [{guard}]: {said}");
    }
    assert!(outcomes("n = 0", "n = 3", "n * 0.1 == 0.3").2.contains("where JavaScript rounds"));
}
