//! The graph, the matrix, and the files that show them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ATM, Desk, LIBRARY, edited, ids, position};

fn names(parts: &Value) -> Vec<&str> {
    parts.as_array().unwrap().iter().map(|part| part["name"].as_str().unwrap()).collect()
}

/// JUnit XML in which each test that has this step fails at it.
fn failing_at(tests: &[Value], text: &str) -> String {
    let case = |test: &Value| {
        let failure = position(test, text).map(|at| format!(r#"<failure message="step {at}: wrong"/>"#));
        format!(
            r#"<testcase classname="uses" name="test[{}]">{}</testcase>"#,
            test["id"].as_str().unwrap(),
            failure.unwrap_or_default()
        )
    };
    format!("<testsuite>{}</testsuite>", tests.iter().map(case).collect::<String>())
}

#[test]
fn an_actor_leads_to_its_class_and_a_step_to_its_operations_and_back() {
    let desk = Desk::with(&[("m.usage", LIBRARY)]);
    for (from, to) in [
        ("User", "WebUser"),
        ("VerifyUser", "WebUser.EnterUserInfo"),
        ("VerifyUser", "WebUser.VerifyUserInfo"),
        ("LIB-1", "VerifyUser"),
    ] {
        assert!(names(&desk.json(&format!("trace m.usage --from {from}"))["forward"]).contains(&to), "{from}");
        assert!(names(&desk.json(&format!("trace m.usage --from {to}"))["back"]).contains(&from), "{to}");
    }
    let back = desk.json("trace m.usage --from VerifyUserInfo");
    assert_eq!(names(&back["back"]), ["Service description 3.1", "LIB-1", "Online login", "User", "VerifyUser"]);
    assert!(desk.refusal("trace m.usage --from VerifyUsr").contains("did you mean `VerifyUser`"));
}

#[test]
fn every_derived_link_has_its_referenced_twin() {
    for model in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models")).unwrap().map(|it| it.unwrap().path())
    {
        let text = std::fs::read_to_string(&model).unwrap();
        let product = text.lines().find_map(|line| line.strip_prefix("product ")?.split(':').next());
        let product = product.map(|name| format!("--product '{name}'")).unwrap_or_default();
        let desk = Desk::with(&[("m.usage", &text)]);
        desk.ok(&format!("generate m.usage {product} --random 12 --seed {} -o suite.jsonl", text.len()));
        desk.ok("trace m.usage suite.jsonl --format rdml -o out");
        let mut derived = BTreeSet::new();
        let mut referenced = BTreeSet::new();
        for file in ["requirements", "designmodel", "testmodel", "tests"] {
            let text = desk.read(&format!("out/{file}.rdml"));
            for link in roxmltree::Document::parse(&text).unwrap().descendants().filter(|it| it.has_tag_name("Part")) {
                let above: Vec<_> = link.ancestors().collect();
                let [here, there] = [(above[4], "id"), (link, "ref")]
                    .map(|(node, key)| [key, "kind"].map(|key| node.attribute(key).unwrap().to_string()));
                let forward = above[2].has_tag_name("DerivedRelationship");
                assert!(if forward { derived.insert((here, there)) } else { referenced.insert((there, here)) });
            }
        }
        assert!(derived.len() > 24 && derived == referenced, "{model:?}");
    }
}

#[test]
fn a_failure_leads_to_the_requirement_of_its_step() {
    let desk = Desk::with(&[("m.usage", ATM)]);
    let tests = desk.suite("m.usage", 120);
    desk.write("junit.xml", &failing_at(&tests, "refuses the amount"));
    let failed = ids(&tests, |test| position(test, "refuses the amount").is_some());
    for files in ["m.usage suite.jsonl junit.xml", "junit.xml suite.jsonl"] {
        let matrix = desk.json(&format!("trace {files}"));
        let row = &matrix["requirements"][1];
        assert_eq!((&row["id"], &row["verdict"], &row["tests"]), (&json!("ATM-2"), &json!("fail"), &failed));
        assert_eq!(matrix["failures"][0]["requirements"], json!(["ATM-2"]));
    }
    let walk = desk.json(&format!("trace m.usage suite.jsonl junit.xml --from {}", failed[0]));
    assert_eq!(walk["failure"]["requirements"], json!(["ATM-2"]));
    assert_eq!(names(&walk["forward"]), [format!("uses::test[{}]", failed[0].as_str().unwrap())]);
    let matrix = desk.json("trace m.usage suite.jsonl");
    // Three wrong PINs in a row.
    assert!((matrix["requirements"][0]["probability"].as_f64().unwrap() - 0.08f64.powi(3)).abs() < 1e-15);
    assert_eq!(matrix["gaps"][0], json!({"kind": "not_tested", "name": "ATM-1"}));
    assert_eq!(desk.run("report m.usage --results suite.jsonl junit.xml -o out").status, 1);
    assert!(
        desk.read("out/index.html").contains("trace.html")
            && desk.read("out/trace.html").contains("Where tests failed")
    );
}

#[test]
fn a_requirement_passes_only_if_all_its_tests_did() {
    let desk = Desk::with(&[("m.usage", LIBRARY)]);
    let tests = desk.suite("m.usage", 20);
    for (results, verdict) in [(&tests[..], "pass"), (&tests[..10], "inconclusive")] {
        desk.write("junit.xml", &failing_at(results, "no such step"));
        assert_eq!(desk.json("trace m.usage suite.jsonl junit.xml")["requirements"][0]["verdict"], verdict);
    }
}

#[test]
fn a_step_shared_by_two_requirements_does_not_mix_their_tests() {
    let model = "actor U\nrequirement A: a\nrequirement B: b\nrequirement C: c\nsession\neither\nU: left\ncovers A\nor\nU: right\ncovers B\nend\nSystem: done\nend";
    let desk = Desk::with(&[("m.usage", model)]);
    let tests = desk.suite("m.usage", 20);
    let walk = desk.json("trace m.usage suite.jsonl --from A");
    let reached = walk["forward"].as_array().unwrap().iter().filter(|part| part["kind"] == "test");
    assert_eq!(
        reached.map(|part| part["name"].clone()).collect::<Value>(),
        ids(&tests, |test| position(test, "left").is_some())
    );
    assert_eq!(desk.json("trace m.usage")["gaps"][0], json!({"kind": "not_covered", "name": "C"}));
}

#[test]
fn a_reworded_step_keeps_its_results_by_its_id() {
    let desk = Desk::with(&[("m.usage", LIBRARY)]);
    let tests = desk.suite("m.usage", 10);
    desk.write("junit.xml", &failing_at(&tests, "enters name and password"));
    desk.write("m.usage", &edited(LIBRARY, "enters name and password", "signs in"));
    let matrix = desk.json("trace m.usage suite.jsonl junit.xml");
    assert_eq!(matrix["failures"][0]["step"], "VerifyUser");
    assert!(matrix["notes"][0].as_str().unwrap().contains("another version"));
    desk.write("m.usage", ATM);
    assert!(desk.refusal("trace m.usage suite.jsonl").contains("none of their steps"));
}

#[test]
fn text_stays_text_and_inputs_are_spared() {
    let desk = Desk::with(&[
        ("m.usage", "include \"r.csv\"\nactor U\nsession\ncovers R\nU: </script><b>\nend"),
        ("r.csv", "id,text\nR,=1+1"),
    ]);
    assert!(desk.ok("trace m.usage --format csv").contains("R,'=1+1,"));
    desk.ok("report m.usage -o out");
    assert!(!desk.read("out/trace.html").contains("<b>"));
    desk.ok("trace m.usage -o matrix.xlsx");
    desk.write("back.usage", "include \"matrix.xlsx\"\nactor U\nsession\ncovers R\nU: acts\nend");
    assert_eq!(desk.json("trace back.usage")["requirements"][0]["text"], "=1+1");
    assert!(desk.refusal("trace m.usage -o r.csv").contains("would be overwritten"));
}
