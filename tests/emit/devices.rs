//! Lanes, interrupts, time and severity in each format.

use std::collections::HashSet;
use std::fs;

use roxmltree::{Document, Node};
use tempfile::tempdir;
use usecast::internals::emit::{Format, Time};

use super::{Suite, XMI, interactions, marked, named, names};

const ALARM: &str = "Alarm [x] <b>#1; \"end\"";

fn devices() -> Suite {
    Suite::read(include_str!("devices.jsonl"))
}

#[test]
fn devices_read_as_words() {
    let text = [Format::Text, Format::Plantuml].map(|format| devices().text(format)).join("\n");
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, { insta::assert_snapshot!(text) });
}

#[test]
fn a_time_keeps_every_millisecond() {
    for (takes, costs, words) in [
        (599.0, 599.0, "stands for 9min 59s"),
        (36.0 * 3600.0, 0.25, "stands for 36h and needs 0.25s to run"),
        (48.0 * 3600.0 + 60.001, 0.0, "stands for 2d 1min 0.001s and needs 0s to run"),
        (0.0, 3599.9999, "needs 1h to run"),
        (0.0, 0.0, "stands for 0s"),
        (0.0002, 0.0002, "stands for 0.0002s"),
    ] {
        assert_eq!(Time { takes, costs }.in_words(), words);
    }
}

#[test]
fn a_sheet_has_a_column_for_each_field_that_the_steps_have() {
    let mut suite = devices();
    let text = suite.text(Format::Csv);
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_deserialize();
    let rows: Vec<Vec<String>> = records.map(Result::unwrap).collect();
    let column = |name: &str| -> Vec<&str> {
        let place = rows[0].iter().position(|heading| heading == name).unwrap();
        rows[1..].iter().map(|row| &*row[place]).collect()
    };
    assert_eq!(column("lane")[9..].join(","), "3,2,2,1,3,3,1,1,2,2,,2,2");
    assert_eq!(column("interrupt")[..7], ["Power cut", "", "", ALARM, ALARM, ALARM, ""]);
    assert_eq!(column("severity")[..9].join(","), ",,critical,,major,,,,minor");
    assert_eq!(column("time")[4..6], ["", "stands for 3min and needs 20s to run"]);
    // 10 + 2.5 + 180 + 180,599 seconds in the field, and 10 + 2.5 + 20 + 1 + 30 in a test.
    let setup = column("set-up")[0];
    assert!(setup.ends_with("The whole test stands for 2d 2h 13min 11.5s and needs 1min 3.5s to run."), "{setup}");
    assert!(setup.contains("need not wait"), "{setup}");

    suite.tests.truncate(1);
    suite.header.catalog.step_fields.remove(0);
    let headings = "id,step,interrupt,set-up,action,data,expected result,time,severity,requirement,verdict,note\r\n";
    assert!(suite.text(Format::Csv).contains(headings));
}

#[test]
fn a_field_that_the_header_lacks_is_never_dropped() {
    let folder = tempdir().unwrap();
    for format in [Format::Csv, Format::Xlsx, Format::Utp] {
        let mut suite = devices();
        suite.header.catalog.step_fields.pop();
        let message = suite.write(format, &folder.path().join("out")).unwrap_err().to_string();
        assert!(message.contains("`severity`"), "{message}");
    }
}

#[test]
fn such_a_sheet_is_replaced_only_while_it_is_blank() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("tests.csv");
    for _ in 0..2 {
        devices().write(Format::Csv, &path).unwrap();
    }
    let filled = fs::read_to_string(&path).unwrap().replacen(",,\"A verdict", ",pass,\"A verdict", 1);
    fs::write(&path, &filled).unwrap();
    assert!(devices().write(Format::Csv, &path).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), filled);
}

fn id<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attribute((XMI, "id")).unwrap()
}

fn by_id<'a>(within: Node<'a, 'a>, wanted: &str) -> Node<'a, 'a> {
    within.descendants().find(|node| node.attribute((XMI, "id")) == Some(wanted)).unwrap()
}

/// The pairs of occurrences that UML orders directly: by a lifeline, a message or a general ordering.
fn orderings<'a>(interaction: Node<'a, 'a>) -> Vec<[&'a str; 2]> {
    let is_occurrence = |node: &Node| node.attribute((XMI, "type")).unwrap().ends_with("OccurrenceSpecification");
    let occurrences: Vec<_> = named(interaction, "fragment").filter(is_occurrence).collect();
    let mut pairs = Vec::new();
    for (place, &earlier) in occurrences.iter().enumerate() {
        for &later in
            occurrences[place + 1..].iter().filter(|one| one.attribute("covered") == earlier.attribute("covered"))
        {
            // A lifeline orders nothing across the operands of a `par` or an `alt`.
            let shared = earlier.ancestors().find(|node| later.ancestors().any(|other| other == *node)).unwrap();
            if !shared.has_attribute("interactionOperator") {
                pairs.push([id(earlier), id(later)]);
            }
        }
    }
    for (tag, ends) in [("message", ["sendEvent", "receiveEvent"]), ("generalOrdering", ["before", "after"])] {
        pairs.extend(named(interaction, tag).map(|node| ends.map(|end| node.attribute(end).unwrap())));
    }
    pairs
}

fn precedes(pairs: &[[&str; 2]], earlier: &str, later: &str) -> bool {
    let mut reached = HashSet::new();
    let mut open = vec![earlier];
    while let Some(at) = open.pop() {
        open.extend(pairs.iter().filter(|[from, to]| *from == at && reached.insert(*to)).map(|[_, to]| *to));
    }
    reached.contains(later)
}

#[test]
fn utp_runs_lanes_side_by_side_in_the_one_order_of_the_test() {
    let xml = devices().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let test = interactions(&model)[1];
    let parallels = named(test, "fragment").filter(|node| node.attribute("interactionOperator") == Some("par"));
    let lanes: Vec<_> = parallels.map(|par| names(par.children().filter(Node::is_element))).collect();
    assert_eq!(lanes, [&["lane 1", "lane 2", "lane 3"][..], &["lane 2"]]);

    let messages: Vec<_> = named(test, "message").filter(|node| node.attribute("name") != Some("is busy")).collect();
    let part = |message: Node<'_, '_>| {
        let ends = ["sendEvent", "receiveEvent"].map(|end| by_id(test, message.attribute(end).unwrap()));
        let lifelines = ends.map(|end| by_id(test, end.attribute("covered").unwrap()));
        let parts = lifelines.map(|lifeline| by_id(model.root(), lifeline.attribute("represents").unwrap()));
        names(parts).into_iter().find(|name| *name != "System").unwrap()
    };
    let parts: Vec<_> = messages.iter().map(|&message| part(message).replace("lane ", "")).collect();
    let expected = "Given (3), Buyer (2), Buyer (2), Buyer (1), Clerk (3), Clerk (3), Buyer (1), Buyer (1), \
        Buyer (2), Buyer (2), Clerk, Clerk (2), Clerk (2)";
    assert_eq!(parts.join(", "), expected);

    let pairs = orderings(test);
    for (pair, number) in messages.windows(2).zip(1..) {
        let [received, sent] = [(0, "receiveEvent"), (1, "sendEvent")].map(|(n, end)| pair[n].attribute(end).unwrap());
        assert!(precedes(&pairs, received, sent), "step {number} may come after the next");
    }
    assert!(pairs.iter().all(|[from, _]| !precedes(&pairs, from, from)), "an occurrence precedes itself");
    // What lane 2 has noted is there before lane 1 acts.
    let noted = named(test, "action").find(|action| action.attribute("name") == Some("A := seat")).unwrap();
    let run = named(test, "fragment").find(|run| run.attribute("action") == Some(id(noted))).unwrap();
    assert!(precedes(&pairs, run.attribute("finish").unwrap(), messages[3].attribute("sendEvent").unwrap()));
}

#[test]
fn utp_has_interrupts_as_critical_regions_and_no_timer_for_a_time() {
    let xml = devices().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let (regions, rules): (Vec<_>, Vec<_>) =
        marked(&model, "Interrupt").into_iter().partition(|node| node.has_tag_name("fragment"));
    assert_eq!(names(rules), ["Power cut", ALARM, "Expire"]);
    assert!(regions.iter().all(|region| region.attribute("interactionOperator") == Some("critical")));
    let sizes =
        regions.iter().map(|region| named(*region, "fragment").filter(|end| end.has_attribute("message")).count());
    assert_eq!(sizes.collect::<Vec<_>>(), [2, 6, 4]);
    let alarm = named(model.root(), "Interrupt").nth(1).unwrap();
    assert_eq!(
        ["comes", "priority", "during"].map(|tag| alarm.attribute(tag).unwrap()),
        ["1% when a < 2", "2", "Infuse"]
    );

    let tags = |stereotype, tags: &[&str]| -> Vec<String> {
        let values =
            |applied: Node| tags.iter().map(|&tag| applied.attribute(tag).unwrap()).collect::<Vec<_>>().join("/");
        let all = names(marked(&model, stereotype)).into_iter().zip(named(model.root(), stereotype));
        all.map(|(name, applied)| format!("{name} {}", values(applied))).collect()
    };
    let times = ["T000001-de71ce 180791.5/63.5", "fails 10/10", "presses Start 2.5/2.5", "frees the line 180/20"];
    assert_eq!(tags("Timed", &["takes", "costs"])[..4], times);
    let severities = ["T000001-de71ce critical", "starts the motor critical", "sounds the alarm major"];
    assert_eq!(tags("Severity", &["level"])[..3], severities);
    // Those of the two `within`.
    assert_eq!(marked(&model, "StartTimerAction").len(), 2);
}
