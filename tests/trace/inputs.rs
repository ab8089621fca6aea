//! Domain classes, sheets of requirements, and UML designs.

use serde_json::json;

use super::{Desk, LIBRARY, edited};

#[test]
fn classes_cost_no_more_states_than_plain_variables() {
    let flow =
        |lend: &str, left: &str| format!("actor U\nsession\nrepeat\nif {left} == 0\nbreak\nend\n{lend}\nend\nend\n");
    let classes = "class Book: a, b\ncopies: 0..3 = 3\nend\n".to_string()
        + &flow(
            "U: takes {x from Book where x.copies > 0}\nset x.copies = x.copies - 1",
            "count(t in Book where t.copies > 0)",
        );
    let plain = "data a: 0..3 = 3\ndata b: 0..3 = 3\n".to_string()
        + &flow("either when a > 0\nU: takes a\nset a = a - 1\nor when b > 0\nU: takes b\nset b = b - 1\nend", "a + b");
    let desk = Desk::with(&[("classes.usage", &classes), ("plain.usage", &plain)]);
    let [classes, plain] = ["classes", "plain"].map(|name| desk.json(&format!("analyze {name}.usage")));
    assert!((classes["length"]["mean"].as_f64().unwrap() - 6.0).abs() < 1e-9);
    assert!(classes["chain"]["states"].as_u64().unwrap() <= plain["chain"]["states"].as_u64().unwrap());
}

#[test]
fn classes_appear_in_the_utp_model() {
    let desk = Desk::with(&[("m.usage", LIBRARY)]);
    desk.suite("m.usage", 1);
    desk.ok("emit suite.jsonl -o suite.uml");
    let text = desk.read("suite.uml");
    let document = roxmltree::Document::parse(&text).unwrap();
    let class = document.descendants().find(|node| node.attribute("name") == Some("Title")).unwrap();
    assert_eq!(class.children().filter_map(|node| node.attribute("name")).collect::<Vec<_>>(), ["copies", "reserved"]);
    assert_eq!(class.next_siblings().filter_map(|node| node.attribute("classifier")).count(), 3);
}

#[test]
fn requirements_come_from_a_sheet_and_errors_name_its_row() {
    let desk =
        Desk::with(&[("m.usage", "include \"r.csv\" // allow unreached\nactor U\nsession\ncovers R-1\nU: acts\nend")]);
    desk.write(
        "r.csv",
        "Release 2\n\nSource;Req. ID;Description\nSpec \"4\";R-1;\"see // this\nand that\"\n;R-2;other\n",
    );
    desk.ok("check m.usage --deny-warnings");
    assert!(desk.refusal("fmt r.csv").contains("a sheet"));
    desk.ok("fmt m.usage");
    let row = &desk.json("trace m.usage")["requirements"][0];
    assert_eq!((&row["text"], &row["source"]), (&json!("see // this and that"), &json!("Spec \"4\"")));
    for (sheet, message) in [
        ("id,text\nR-1,a\n,\nR-1,b", "r.csv:4:"),
        ("id,text\nR-1,a\nR 2,b", "row 3: an ID may hold no space"),
        ("id,text\nR-1,a\n,b", "row 3: this requirement has no ID"),
        ("a,b\nR-1,a", "the columns `id` and `text`"),
    ] {
        desk.write("r.csv", sheet);
        assert!(desk.refusal("check m.usage").contains(message), "{sheet}");
    }
}

#[test]
fn a_design_must_have_what_the_model_names() {
    let design = r#"<uml:Model xmlns:xmi="http://schema.omg.org/spec/XMI/2.1" xmlns:uml="http://www.eclipse.org/uml2/2.1.0/UML" name="shop">
        <packagedElement xmi:type="uml:Interface" xmi:id="i" name="Store"><ownedOperation name="find"/></packagedElement>
        <packagedElement xmi:type="uml:Class" xmi:id="c" name="Web Cart"><ownedOperation name="add()"/>
          <generalization general="c"/><interfaceRealization contract="i"/></packagedElement></uml:Model>"#;
    let model = "actor U as WebCart\nsession\nU: acts\ncalls WebCart.add, shop.WebCart.find\nend";
    let desk = Desk::with(&[("m.usage", model), ("d.uml", design), ("x.uml", "<html/>")]);
    desk.ok("check m.usage --design d.uml");
    assert!(desk.refusal("check m.usage --design x.uml").contains("no UML model"));
    for (from, to, message) in
        [("as WebCart", "as WebCard", "did you mean `WebCart`"), ("WebCart.add", "Store.add", "m.usage:4:7")]
    {
        desk.write("m.usage", &edited(model, from, to));
        for command in ["check", "trace"] {
            assert!(desk.refusal(&format!("{command} m.usage --design d.uml")).contains(message));
        }
    }
}
