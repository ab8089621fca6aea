//! A model with lanes, interrupts, time and severity, exported, drawn and written as tests.

use std::collections::HashMap;

use usecast::internals::analysis::Frequencies;
use usecast::internals::machine::Binding;
use usecast::internals::plot::{Flow, NodeKind};
use usecast::internals::report::flow_graph;
use usecast::internals::study::Study;

use super::*;
use crate::support::Built;

const TWO_LANES: &str = "actor Ann
use case Save
  Ann: saves
    takes 2min
    costs 1s
  System: confirms
    severity major
end
session
  parallel
    do Save
    do Save
  end
end";

fn ward() -> Desk {
    Desk::with(&[("m.usage", include_str!("ward.usage"))])
}

#[test]
fn an_export_keeps_the_lanes_of_a_step_apart() {
    let desk = Desk::with(&[("m.usage", TWO_LANES)]);
    for file in ["chain.csv", "chain.json", "chain.tml"] {
        desk.ok(&["export", "m.usage", "-o", file]);
        let (status, _, notes) = desk.run(&["export", "m.usage", "-o", file]);
        assert_eq!((status, notes.contains("m.usage:3:3, m.usage:6:3")), (0, file == "chain.tml"), "{notes}");
        desk.import(&[file]);
        let figures = desk.imported_figures();
        for step in ["saves (lane 1)", "saves (lane 2)", "confirms (lane 1)", "confirms (lane 2)"] {
            close(figures.visits(step), 1.0);
        }
    }
    let export = |format| desk.ok(&["export", "m.usage", "--format", format]);
    contains(
        &export("csv"),
        &["covers,lane,takes,costs,severity\n", "0.5,Save,Ann,saves (lane 2),,2,120,1,\n", ",,1,,,major\n"],
    );
    contains(
        &export("dot"),
        &[r"Ann: saves (lane 2)\nstands for 2min and needs 1s to run\n50%", r"(lane 1)\nseverity major"],
    );
    contains(&export("graphwalker"), &["e_SavesLane2", r#""usecast.takes":120.0"#, r#""usecast.severity":"major""#]);
}

fn tests_of(suite: &str) -> Vec<Vec<Value>> {
    let lines = suite.lines().skip(1).map(|line| serde_json::from_str::<Value>(line).unwrap());
    lines.filter_map(|test| test["steps"].as_array().cloned()).collect()
}

#[test]
fn a_step_names_the_interrupt_that_it_is_taken_in() {
    let suite = ward().ok(&["generate", "m.usage", "--random", "200", "--seed", "1", "--format", "jsonl"]);
    let mut shared = 0;
    for steps in tests_of(&suite) {
        // `Confirm` is part of a power cut from the failure to the battery, unless an alarm has abandoned that.
        let mut is_cut = false;
        for (place, step) in steps.iter().enumerate() {
            is_cut |= step["text"] == "fails";
            let own = step["use_case"].as_str().filter(|name| ["Alarm", "Power cut"].contains(name));
            assert_eq!(step["interrupt"].as_str(), own.or(is_cut.then_some("Power cut")), "{steps:?}");
            shared += usize::from(is_cut && own.is_none());
            let goes_on = steps.get(place + 1).is_some_and(|next| next["text"] == "goes on");
            is_cut &= step["text"] != "shows the battery" && (step["text"] != "hears an alarm" || goes_on);
        }
    }
    assert!(shared > 10);
}

#[test]
fn our_own_utp_imports_back_in_the_order_of_its_turns() {
    let desk = ward();
    let script = |steps: &Vec<Value>| -> Vec<String> {
        let line = |step: &Value| {
            let text = step["text"].as_str().unwrap().split(" (to ").next().unwrap();
            let takes = step["takes"].as_f64().unwrap_or(0.0);
            let costs = step["costs"].as_f64().unwrap_or(takes);
            format!("{text} {takes} {costs} {}", step["severity"])
        };
        steps.iter().map(line).collect()
    };
    let suite = desk.ok(&["generate", "m.usage", "--random", "6", "--seed", "3", "--format", "jsonl"]);
    std::fs::write(desk.0.path().join("suite.jsonl"), &suite).unwrap();
    desk.ok(&["emit", "suite.jsonl", "-o", "suite.uml"]);
    assert!(!desk.import(&["suite.uml"]).said.contains("warning"));
    let again = desk.ok(&["generate", "model.usage", "--most-likely", "100", "--format", "jsonl"]);
    // Where the system has a choice, the model also has a use that ends there.
    let [before, after] = [suite, again].map(|suite| tests_of(&suite).iter().map(script).collect::<Vec<_>>());
    assert_eq!(before.len(), 6);
    for script in before {
        assert!(after.contains(&script), "{script:?}");
    }
}

#[test]
fn a_par_that_its_orderings_leave_open_is_read_with_a_warning() {
    let desk = Desk::with(&[]);
    desk.ok(&["emit", &project("tests/emit/devices.jsonl"), "-o", "suite.uml"]);
    let xml = std::fs::read_to_string(desk.0.path().join("suite.uml")).unwrap();
    let loose: Vec<_> = xml.lines().filter(|line| !line.contains("step 4 before step 5")).collect();
    std::fs::write(desk.0.path().join("suite.uml"), loose.join("\n")).unwrap();
    desk.import(&["suite.uml"]).says(&["the operands of `par` run one after the other"]);
}

fn flows(model: &str) -> Vec<Flow> {
    let built = Built::of(Study::parse(model).unwrap(), &Binding { traced: true, ..Binding::default() });
    flow_graph(&built.study.model, &Frequencies::solved(&built.machine, &built.usage())).flows
}

fn edge(flow: &Flow, from: &str, to: &str) -> (f64, String) {
    let found = flow.edges.iter().find(|edge| flow.nodes[edge.from].label == from && flow.nodes[edge.to].label == to);
    found.map(|edge| (edge.probability, edge.label.clone())).unwrap_or_else(|| panic!("no edge in {flow:?}"))
}

#[test]
fn the_graph_has_the_visits_that_analyze_has() {
    let flows = flows(include_str!("ward.usage"));
    let figures = ward().figures(&["m.usage"]);
    let mut drawn = HashMap::<&str, f64>::new();
    for node in flows.iter().flat_map(|flow| &flow.nodes) {
        if matches!(node.kind, NodeKind::Stimulus | NodeKind::Observation) {
            *drawn.entry(node.label.split_once(": ").unwrap().1).or_default() += node.visits;
        }
    }
    assert_eq!(drawn.len(), figures.0["steps"].as_array().unwrap().len());
    for (step, visits) in drawn {
        close(visits, figures.visits(step));
    }
    let rules: Vec<_> = flows.iter().map(|flow| flow.interrupts.as_deref()).collect();
    let expected = ["Interrupts: every 10h when mains", "Interrupts: 5%, during Dose, priority\u{a0}1"];
    assert_eq!(rules, [None, None, None, None, Some(expected[0]), Some(expected[1])]);
    assert_eq!(edge(&flows[0], "parallel", "do Chart").1, "lane 3");
    close(edge(&flows[0], "parallel", "do Chart").0, 1.0);
}

#[test]
fn a_stimulus_that_an_interrupt_forestalls_is_not_drawn_as_taken() {
    let model = "actor Ann
use case Pay
  Ann: opens
  Ann: pays
end
use case Leave
  interrupts: 20%
  Ann: looks away
  maybe 50%
    abandon
  end
end";
    // Of the 20%, half come back to be considered again: 0.1 / 0.9 of the uses are lost before each stimulus.
    let flows = flows(model);
    close(edge(&flows[0], "Ann: opens", "Ann: pays").0, 8.0 / 9.0);
    let (lost, title) = edge(&flows[0], "Ann: opens", "abandoned");
    close(lost, 1.0 / 9.0);
    assert_eq!(title, "interrupted");
}
