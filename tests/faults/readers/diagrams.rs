//! Sequence diagrams, read and written.

use super::*;

/// The steps of an import, each with its `calls` behind it, and what the import said.
fn steps(desk: &Desk, file: &str) -> (Vec<String>, String) {
    let import = succeeds(desk, &format!("import {file}"));
    let mut steps = Vec::<String>::new();
    for line in import.out.lines().map(str::trim) {
        match steps.last_mut() {
            Some(step) if line.starts_with("calls ") => *step += &format!(" {line}"),
            _ if line.contains(": ") && line.starts_with(char::is_uppercase) => steps.push(line.into()),
            _ => {}
        }
    }
    (steps, unwrapped(&import.err))
}

fn drawn(lines: &str) -> (Vec<String>, String) {
    let desk = desk();
    desk.write("d.puml", format!("@startuml\nactor U\n{}\n@enduml\n", lines.replace("; ", "\n")));
    steps(&desk, "d.puml")
}

#[test]
fn each_branch_returns_from_the_same_call() {
    assert_eq!(steps(&desk(), "return.puml").0, ["Guest: types a code", "System: opens", "System: beeps"]);
}

#[test]
fn a_return_answers_the_call_that_is_open() {
    // Only `a` and `b` go to the user.
    for lines in [
        "U -> S ++ : asks; return a; U -> S : asks; return #red b",
        "U -> S : asks; alt; return a; else; return b; end",
        "U -> S ++ : asks; break; return a; end; return b",
        "U -> S ++ : asks; alt; return a; else; alt; return b; end; end",
        "U -> S ++ : asks; S -> D ++; alt; return x; return a; else; return y; return b; end",
        "U -> S ++ : asks; S -> D ++; alt; return x; else; D --> S : y; end; S --> U : a; return b",
        "U -> S ++ : asks; S -> D ++; alt; return x; else; activate D; return y; end; S --> U : a; return b",
        "U -> S : asks; activate S #gold; S -> D; activate D; S --> U : a; deactivate D; return b",
        "U -> S : asks; S ++; S -> D; D ++; S --> U : a; D --; return b",
        "U -> S ++ : asks; S -> D ++; S --> U : a; deactivate; return b",
        "U -> S ++ : asks; S -> D ++; S -> D !!; S --> U : a; return b",
        "autoactivate on; U -> S : asks; S ->x D; return a; U -> S : asks; S -> D; D -[dotted]> S; return b",
    ] {
        let (steps, said) = drawn(lines);
        let others: Vec<_> = steps.iter().filter(|step| !step.starts_with("U: asks")).collect();
        assert_eq!(others, ["System: a", "System: b"], "{lines}");
        assert!(!said.contains("`return`") && !said.contains("not understood"), "{lines}: {said}");
    }
    assert!(drawn("U -> S ++ : asks; return a; return b").1.contains("answers an answer"));
}

#[test]
fn a_step_in_a_loop_does_not_call_what_follows_the_loop() {
    let (steps, said) = steps(&desk(), "loop.puml");
    assert_eq!(
        steps,
        ["Buyer: starts a sale calls Ledger.closeSale", "Buyer: scans an item", "System: shows the price"]
    );
    assert!(said.contains("loop.puml:10:1: no step goes with this call"), "{said}");
}

#[test]
fn a_call_goes_on_a_step_that_comes_with_it() {
    for (lines, callers, warns) in [
        ("U -> S : a; S -> D : f; S --> U : b", "a", false),
        ("U -> S : a; group saving; S -> D : f; S --> U : b; end", "a", false),
        ("U -> S : a; opt; S -> D : f; S --> U : b; end", "b", false),
        ("loop; U -> S : a; end; S -> D : f; S --> U : b", "b", false),
        ("loop; U -> S : a; end; S -> D : f; opt; S --> U : b; end; S --> U : c", "c", false),
        ("loop; U -> S : a; end; S -> D : f; alt; S --> U : b; else; S --> U : c; end", "bc", false),
        ("U -> S : a; alt; S -> D : f; else; S --> U : b; end; S --> U : c", "a", true),
        ("U -> S : a; alt; S --> U : b; else; S --> U : c; end; S -> D : f", "a", true),
        ("loop; U -> S : a; end; S -> D : f", "", true),
    ] {
        let (steps, said) = drawn(lines);
        let found: String = steps.iter().filter_map(|step| step.strip_suffix(" calls D.f")?.chars().last()).collect();
        assert_eq!((&*found, said.contains("call of `D.f`")), (callers, warns), "{lines}: {said}");
    }
}

#[test]
fn colour_codes_of_a_terminal_change_nothing() {
    let desk = desk();
    let clean = succeeds(&desk, "import return.puml").out;
    let coloured = desk.read("return.puml").replace("types", "\u{1b}[1;31mtypes\u{1b}[m");
    desk.write("return.puml", coloured.lines().map(|line| format!("\u{1b}[32m{line}\u{1b}[0m\n")).collect::<String>());
    assert_eq!(succeeds(&desk, "import return.puml").out, clean);
}

#[test]
fn a_diagram_that_mermaid_cannot_draw_is_not_written() {
    let desk = desk();
    refuses(&desk, "generate till.usage --random 300 --seed 1 -o all.mmd", "write a .md file");
    assert!(!desk.0.path().join("all.mmd").exists());
    for line in ["--random 300 --seed 1 -o all.md", "--random 100 --seed 1 -o some.mmd"] {
        assert!(!succeeds(&desk, &format!("generate till.usage {line}")).err.contains("Mermaid draws"));
    }
}

#[test]
fn a_test_past_a_limit_of_its_diagram_tool_is_named() {
    for (steps, letters, format, limit) in [
        (100, 10, "plantuml", None),
        (140, 10, "plantuml", Some("4,096 pixels")),
        (1, 700, "plantuml", Some("4,096 pixels")),
        (1, 2000, "plantuml", Some("2,000 characters")),
        (40, 1000, "mermaid", None),
        (50, 1000, "mermaid", Some("50,000 characters")),
    ] {
        let desk = desk();
        let step = format!("  Clerk: {}\n", "x".repeat(letters));
        desk.write("long.usage", format!("actor Clerk\nsession\n{}end\n", step.repeat(steps)));
        let said = succeeds(&desk, &format!("generate long.usage --random 2 --seed 1 --format {format}")).err;
        match limit {
            Some(limit) => assert!(said.contains(limit) && said.contains("2 tests, first T000001"), "{said}"),
            None => assert!(!said.contains("warning"), "{said}"),
        }
    }
}
