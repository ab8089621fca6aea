//! Captures, formulas, tolerances, lists and waits in each format, with text that a pattern may draw.

use roxmltree::{Document, Node};
use serde_json::json;
use usecast::internals::emit::Format;

use super::{Suite, XMI, interactions, marked, named, names};

fn carried() -> Suite {
    Suite::read(include_str!("carried.jsonl"))
}

#[test]
fn carried_values_read_as_words() {
    let text = carried().text(Format::Text);
    assert!(text.lines().all(|line| !line.contains(char::is_control)));
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, { insta::assert_snapshot!(text) });
}

/// A value specification as `symbol(operand, …)`, with text as JSON.
fn shown(node: Node) -> String {
    let operands: Vec<_> = node.children().filter(|child| child.has_tag_name("operand")).map(shown).collect();
    match node.attribute((XMI, "type")).unwrap() {
        "uml:Expression" if operands.is_empty() => node.attribute("symbol").unwrap().into(),
        "uml:Expression" => format!("{}({})", node.attribute("symbol").unwrap(), operands.join(", ")),
        "uml:LiteralString" => json!(node.attribute("value")).to_string(),
        "uml:LiteralNull" => "null".into(),
        "uml:InstanceValue" => node.attribute("instance").unwrap().into(),
        "uml:OpaqueExpression" => named(node, "body").next().unwrap().text().unwrap().into(),
        _ => node.attribute("value").unwrap().into(),
    }
}

/// Its `type`, which is not its `xmi:type`.
fn type_id<'a>(node: Node<'a, 'a>) -> &'a str {
    node.attributes().find(|each| each.name() == "type" && each.namespace().is_none()).unwrap().value()
}

fn arguments(interaction: Node) -> Vec<String> {
    let of = |message| named(message, "argument").map(shown).collect::<Vec<_>>().join("; ");
    named(interaction, "message").map(of).collect()
}

#[test]
fn utp_has_formulas_lists_and_ranges_as_value_specifications() {
    let suite = carried();
    let xml = suite.text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let [markup, hidden] = [0, 2].map(|step| suite.tests[0].steps[step].args[0].value.clone().unwrap().to_string());
    let expected = [
        &*markup,
        r#""?""#,
        &hidden,
        r#""?""#,
        "B",
        "A; B",
        &format!(r##"concat("#", A, {markup})"##),
        &format!(r#"bag({markup}, {hidden}, "")"#),
        r#"bag("a")"#,
        "bag",
        "bag(A, +(B, 1), null)",
    ];
    assert_eq!(arguments(interactions(&model)[0]), expected);
    let expected = [
        r#""C""#,
        r#""?"; "?"; +(received("x"), received("x_2"))"#,
        "relativelyNear(+(2.5, /(B, 1000)), 0.005)",
        "near(250, 1)",
        "between(-15, *(D, 2))",
        "near(min(div(B, 2), mod(D, 3)), abs(negate(B)))",
        "relativelyNear(max(-(B, 1), 0), D)",
        r#""?"; B; received("x")"#,
    ];
    assert_eq!(arguments(interactions(&model)[1]), expected);
}

#[test]
fn utp_keeps_captures_in_variables_and_waits_by_timers() {
    let xml = carried().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let weighing = interactions(&model)[1];
    let by_id = |id| model.descendants().find(|node| node.attribute((XMI, "id")) == Some(id)).unwrap();
    let inputs = |action: Node| {
        let pins = action.children().filter(|pin| pin.attribute((XMI, "type")) == Some("uml:ValuePin"));
        pins.map(|pin| shown(pin.first_element_child().unwrap())).collect::<Vec<_>>().join(" ")
    };
    let kept = named(weighing, "action").filter_map(|action| {
        let variable = by_id(action.attribute("structuralFeature")?);
        Some(format!("{} {}", variable.attribute("name")?, inputs(action)))
    });
    assert_eq!(kept.collect::<Vec<_>>(), [r#"B received("x")"#, r#"D received("x_2")"#]);

    let started: Vec<_> = marked(&model, "StartTimerAction").into_iter().map(inputs).collect();
    let expected =
        ["patience 5.0", "timer 2.0", "earliest 0.2", "timer 3.0", "earliest 1.0", "patience 4.0", "patience 2.0"];
    assert_eq!(started, expected);
    let verdicts = marked(&model, "ValidationAction").into_iter().map(inputs);
    assert_eq!(verdicts.filter(|verdict| verdict == "if(isRunning(earliest), Verdict.fail, Verdict.pass)").count(), 2);

    let patient =
        marked(&model, "DefaultApplication").into_iter().filter(|it| it.attribute("supplier") != Some("default"));
    let awaited = patient.map(|application| by_id(application.attribute("client").unwrap()));
    assert_eq!(names(awaited), ["lists {titles}", "reads {kg}", "reads {kg}"]);
    let failing = |machine| names(named(by_id(machine), "transition").filter(|it| named(*it, "effect").count() > 0));
    assert_eq!(failing("default"), ["time-out", "out of patience", "anything else"]);
    assert_eq!(failing("patient"), ["time-out", "out of patience"]);
}

#[test]
fn utp_has_inputs_as_parameters_and_a_collection_as_a_multiplicity() {
    let xml = carried().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let by_name = |tag, name| named(model.root(), tag).find(|node| node.attribute("name") == Some(name)).unwrap();
    let by_id = |id| model.descendants().find(|node| node.attribute((XMI, "id")) == Some(id)).unwrap();
    let type_of = |node| match named(node, "type").next() {
        Some(primitive) => primitive.attribute("href").unwrap().rsplit('#').next().unwrap(),
        None => by_id(type_id(node)).attribute("name").unwrap(),
    };
    let parameters = named(by_name("ownedOperation", "Close"), "ownedParameter");
    assert_eq!(parameters.map(type_of).collect::<Vec<_>>(), ["Issue", "why values", "String"]);
    let attributes = named(by_name("packagedElement", "Issue"), "ownedAttribute");
    assert_eq!(attributes.map(type_of).collect::<Vec<_>>(), ["Boolean", "String", "Real"]);
    let issues = by_name("ownedAttribute", "Issue objects");
    let bounds = ["lowerValue", "upperValue"].map(|end| named(issues, end).next().unwrap().attribute("value"));
    assert_eq!((type_of(issues), bounds), ("Issue", [None, Some("3")]));
    assert!(!xml.contains("Issue1"));
}

#[test]
fn a_sheet_says_what_to_note_and_marks_itself_as_unicode() {
    let text = carried().text(Format::Csv);
    let records = csv::Reader::from_reader(text.strip_prefix('\u{feff}').unwrap().as_bytes()).into_deserialize();
    let rows: Vec<Vec<String>> = records.map(Result::unwrap).collect();
    assert_eq!(
        rows[3][3..6],
        ["", "number = <note the number as B>", "System: shows the issue as <note the number as B>"]
    );
    assert_eq!(rows[4][3..6], ["Member: closes issue B", "number = B", ""]);
    assert!(!rows.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
}

const ORDERS: &str = r#"actor Clerk
param most = 2
profile Busy
  most = 5
end
profile Quiet
  most = 3
end
class Order: up to most
  total: number
end
pool Buyer
  known: column("buyers.csv", "name")
end
use case Take
  input units: 1..3 = 1
  input note: text = "none"
  new Order as made
  Clerk: sells {units} to {buyer from Buyer}
end
session
  do Take
end"#;

#[test]
fn a_header_lists_inputs_and_collections_and_no_value_of_a_column() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("orders.usage"), ORDERS).unwrap();
    std::fs::write(folder.path().join("buyers.csv"), "name\nZoë\nÅke\n").unwrap();
    let generate = |more: &[&str]| {
        let mut command = assert_cmd::cargo::cargo_bin_cmd!("usecast");
        let output =
            command.current_dir(&folder).args(["generate", "orders.usage", "--random", "1"]).args(more).unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    let suite = generate(&["--format", "jsonl", "--profile", "Quiet"]);
    let header: serde_json::Value = serde_json::from_str(suite.lines().next().unwrap()).unwrap();
    assert_eq!(
        header["use_cases"][0]["inputs"],
        json!([{"name": "units", "type": "whole"}, {"name": "note", "type": "text"}])
    );
    assert_eq!(header["pools"][0]["partitions"][0]["values"], r#"column("buyers.csv", "name")"#);
    let class = &header["classes"][0];
    assert_eq!((&class["collection"], class["objects"].as_array().unwrap().len()), (&json!(true), 3));
    assert_eq!(class["attributes"], json!([{"name": "total", "type": "number"}]));
}

#[test]
fn a_sheet_is_marked_as_unicode_where_a_pool_may_need_it() {
    for (values, is_marked) in [(r#""a", "", 1"#, false), (r#""a", "5" disk""#, true), (r#"pattern("\pL")"#, true)] {
        let mut suite = carried();
        suite.header.version = 1;
        suite.header.catalog.pools[0].partitions[0].values = values.into();
        assert_eq!(suite.text(Format::Csv).starts_with('\u{feff}'), is_marked, "{values}");
    }
}
