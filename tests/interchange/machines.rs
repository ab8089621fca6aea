//! GraphWalker and TML.

use serde_json::json;

use super::*;

/// A model that starts at its first vertex. An edge is its name, source, target, guard and action.
fn model(name: &str, setup: &str, vertices: &[&str], edges: &[[&str; 5]]) -> Value {
    let vertex = |vertex: &&str| {
        let (name, shared) = vertex.split_once(':').unwrap_or((vertex, ""));
        json!({"id": name, "name": name, "sharedState": shared})
    };
    let edge = |[name, from, to, guard, action]: &[&str; 5]| json!({"id": name, "name": name, "sourceVertexId": from, "targetVertexId": to, "guard": guard, "actions": [action]});
    let (start, vertices): (_, Vec<_>) = (vertices[0].split(':').next(), vertices.iter().map(vertex).collect());
    json!({"name": name, "startElementId": start, "actions": [setup], "vertices": vertices, "edges": edges.iter().map(edge).collect::<Vec<_>>()})
}

fn walker(models: &[Value]) -> Desk {
    Desk::with(&[("m.json", &json!({"models": models}).to_string())])
}

#[test]
fn a_door_keeps_its_guards_weights_and_requirements() {
    let desk = Desk::with(&[]);
    desk.import(&[&project("examples/import/door.json")])
        .has(&["data tries: 0..2 = 0"])
        .says(&["`tries` stops at 2", "ends at `v_Open` or `v_Alarm`"]);
    // Two wrong codes, and then force before the right one: 0.1 of the 0.8 that leave.
    close(desk.imported_figures().of("requirements", "DOOR-2", "occurrence"), 0.2 * 0.2 * 0.1 / 0.8);
}

#[test]
fn scripts_count_as_javascript_does() {
    // The only way is round the loop until the guard of the exit holds.
    for (setup, action, done, rounds) in [
        ("var n = 0", "n += 2;", "n >= 5;", 3.0),
        ("n = 3, MAX = 0", "--n", "!(n > MAX)", 3.0),
        ("n = 1", "n = n * 2", "n === 16", 4.0),
        ("n = 9", "n = Math.floor(n / 2)", "!n", 4.0),
        ("a = b = false", "if (a) { b = true } else a = true;", "a && b == true", 2.0),
        ("s = 'new'", "s = s == 'new' ? \"paid up\" : 'end'", "s == 'end'", 2.0),
        ("global.n = 0; n = 5", "global.n++; n--", "global.n > n", 3.0),
        ("n = 0; t = true", "n = n + t", "n > 1.5", 2.0),
        ("n = 1; log = []", "log.push(n); for (;;) {} n++", "n % 4 == 0", 3.0),
    ] {
        let more = format!("!({})", done.trim_end_matches(';'));
        let desk = walker(&[model(
            "M",
            setup,
            &["A", "B"],
            &[["again", "A", "A", &more, action], ["leave", "A", "B", done, ""]],
        )]);
        desk.import(&["m.json"]);
        assert_eq!(desk.imported_figures().visits("again"), rounds, "{action}");
    }
}

#[test]
fn a_counter_without_end_is_stopped_and_that_is_said() {
    let up = ["up", "A", "A", "", "n++"];
    let desk = walker(&[model(
        "M",
        "n = 0",
        &["A", "B"],
        &[up, ["down", "A", "A", "n > 0", "n--"], ["out", "A", "B", "n == 0", ""]],
    )]);
    desk.import(&["m.json"]).says(&["warning: `n` stops at 12"]);
    desk.import(&["m.json", "--bound", "4"]).has(&["data n: 0..4 = 0", "set n = min(n + 1, 4)", "set n = n - 1"]);

    let desk =
        walker(&[model("M", "n = 0", &["A", "B"], &[up, ["out", "A", "B", "n % 2 == 1 && (ready || isUp())", ""]])]);
    desk.import(&["m.json"]).says(&["remainder by 2", "no script sets `ready`", "a part of the guard of `out`"]);
    // One step up, and two more with even chances each time.
    close(desk.imported_figures().visits("up"), 3.0);
}

#[test]
fn a_use_ends_by_the_first_rule_that_every_walk_can_meet() {
    let edge = |name, from, to| [name, from, to, "", ""];
    let ring =
        walker(&[model("M", "", &["A", "B", "C"], &[edge("x", "A", "B"), edge("y", "B", "C"), edge("z", "C", "A")])]);
    for (options, said, mean) in [
        (&[][..], "on coming back to `A`", 7.0),
        (&["--end-at", "C"], "at `C`", 5.0),
        (&["--mean-length", "1000"], "after 1,000 steps", 1000.0),
    ] {
        ring.import(&[&["m.json"], options].concat()).says(&[said]);
        close(ring.imported_figures().mean(), mean);
    }
    let trap =
        walker(&[model("M", "", &["A", "B", "C"], &[edge("x", "A", "B"), edge("y", "B", "B"), edge("z", "A", "C")])]);
    trap.import(&["m.json"]).says(&["at `C`, or by chance, after 100 steps"]);
    assert!((trap.imported_figures().mean() - 100.0).abs() < 1e-4);
}

#[test]
fn a_walk_does_not_jump_straight_back_from_a_shared_state() {
    let one = model("One", "", &["A:hub", "End"], &[["stays", "A", "End", "", ""]]);
    let mut two = model("Two", "", &["B:hub"], &[["works", "B", "B", "", ""]]);
    two["startElementId"] = Value::Null;
    let desk = walker(&[one, two]);
    desk.import(&["m.json"]);
    // Half of all uses jump. They must work once, do so again with even chances, and must stay once they are back.
    close(desk.imported_figures().visits("works"), 0.5 * 2.0);
    close(desk.imported_figures().visits("A"), 1.5);
}

#[test]
fn a_deadlock_or_a_missing_start_is_refused() {
    let mut stuck = model("M", "n = 0", &["A"], &[["once", "A", "A", "n < 1", "n++"]]);
    contains(
        &walker(&[stuck.clone()]).refusal(&["m.json", "--mean-length", "9"]),
        &["no branch", "System: A User: once System: A"],
    );
    stuck["startElementId"] = Value::Null;
    contains(&walker(&[stuck.clone()]).refusal(&["m.json"]), &["no start"]);
    walker(&[stuck]).import(&["m.json", "--start", "A"]);
    contains(&Desk::with(&[("m.json", "{\n\"models\": [}")]).refusal(&["m.json"]), &["m.json:2:12"]);
}

#[test]
fn graphml_labels_hold_the_model() {
    let node = |id, label| {
        format!(
            "<node id='{id}'><data key='d'><y:ShapeNode><y:NodeLabel>{label}</y:NodeLabel></y:ShapeNode></data></node>"
        )
    };
    let edge = |from, to, label| {
        format!(
            "<edge source='{from}' target='{to}'><data key='d'><y:Line><y:EdgeLabel>{label}</y:EdgeLabel></y:Line></data></edge>"
        )
    };
    let parts = [
        node(0, "Start"),
        node(1, "v_Idle /* waits */\nINIT: weight=0;"),
        node(2, "v_Done\nREQTAG: R 1, R2"),
        node(3, "v_Never\nBLOCKED"),
        edge(0, 1, "e_Begin"),
        edge(1, 1, "e_Load [weight &lt; 2] / weight++;\nweight=0.25"),
        edge(1, 2, "e_Ship // last\ndependency=80"),
        edge(1, 3, "e_Never"),
    ];
    let desk =
        Desk::with(&[("m.graphml", &format!("<graphml xmlns:y='y'><graph>{}</graph></graphml>", parts.concat()))]);
    desk.import(&["m.graphml"]).has(&["covers R_1, R2", "User: e_Ship"]).says(&["`v_Never` is left out"]);
    close(desk.imported_figures().visits("e_Load"), 0.25 + 0.25 * 0.25);
}

#[test]
fn prowells_chain_in_tml_has_its_published_figures() {
    let text = "// Five states\n($ assume(1) normalize(1) $)\nmodel Example\n[Enter] \"a\" [A]\n[A] \"b\" [B] \"c\" [C]\n\
        [B] ($ 2 $) \"b\" [B] \"c\" [C] \"e\" t:|$ a script\n[Exit]\n/* last */ [C] \"a\" [A] ($2^1$) \"e\" [Exit] \"f\" [Exit]\nend";
    let desk = Desk::with(&[("five.tml", text)]);
    desk.import(&["five.tml"]).says(&["five.tml:6:33: this model's labels are left out"]);
    let figures = desk.imported_figures();
    close(figures.mean(), 57.0 / 13.0);
    close(figures.of("states", "C", "share"), 12.0 / 70.0);
    close(figures.of("states", "B", "occurrence"), 4.0 / 7.0);
}

#[test]
fn tml_includes_models_and_has_profiles() {
    let main = "($ fill(1) $) model Main source [Up] \"go\" Login select \"ok\" [In] default [Down] end\n[In] \"work\" [Down] sink [Down] end";
    let login = "($ slip = 1/10; fill(1) $) novice:($ slip = 0.4 $) model Login [Enter] ($ slip $) \"bad\" [Exit] \"ok\" [Exit] end";
    let desk =
        Desk::with(&[("Main.tml", main), ("Login.tml", login), ("lost.tml", "model L [Enter] \"a\" Sub [Exit] end")]);
    desk.import(&["Main.tml"]).has(&["use case Login", "profile novice"]);
    close(desk.imported_figures().visits("work"), 0.9);
    close(desk.figures(&["model.usage", "--profile", "novice"]).visits("work"), 0.6);
    contains(&desk.refusal(&["lost.tml"]), &["lost.tml:1:21", "Sub.tml"]);
}
