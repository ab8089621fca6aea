//! The commands, on the lottery and on small lines.

use std::fs;

use assert_cmd::Command;
use serde_json::{Value, json};
use tempfile::TempDir;

struct Desk(TempDir);

impl Desk {
    fn new(model: &str) -> Desk {
        let desk = Desk(TempDir::new().unwrap());
        desk.write("m.usage", model);
        desk
    }

    fn lottery() -> Desk {
        Desk::new(include_str!("../../models/lottery.usage"))
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Standard output and standard error of a command that ends with this status.
    fn run(&self, line: &str, status: i32) -> [String; 2] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_usecast"));
        let done = command.current_dir(self.0.path()).args(shlex::split(line).unwrap()).assert().code(status);
        [&done.get_output().stdout, &done.get_output().stderr].map(|bytes| String::from_utf8_lossy(bytes).into())
    }

    fn lines(&self, line: &str) -> Vec<Value> {
        self.run(line, 0)[0].lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

const TILL: &str = "variation Pay 1..2: cash, card, voucher\nvariation Receipt 0..1: paper\nactor User\n\
    session\nUser: buys\nvary Pay\nvariant cash 60%\nUser: pays cash\nvariant card 30%\nUser: pays by card\n\
    variant voucher 10%\nUser: gives a voucher\nend\nif paper\nSystem: prints\nend\nend\n";

#[test]
fn the_lottery_has_24_products() {
    // At a counter, 7 sets of games and 3 of payments; on the web, 3 sets of games and the card.
    let found: Value = serde_json::from_str(&Desk::lottery().run("products m.usage --json", 0)[0]).unwrap();
    assert_eq!([&found["count"], &found["dead"], &found["mandatory"]], [&json!("24"), &json!([]), &json!([])]);
    assert_eq!(found["products"][0], json!({"name": "Lotto Web", "variants": ["lotto", "web", "card"]}));
}

#[test]
fn a_bet_keeps_its_payment_until_a_product_is_chosen() {
    let desk = Desk::lottery();
    desk.run("generate m.usage --family --through 'Bet payment' --most-likely 1 -o f.jsonl", 0);
    desk.write("m.usage", "");
    let [text, _] = desk.run("emit f.jsonl", 0);
    assert!(["«VariationPoint» Payment", "«Variant» cash", "«Variant» card"].iter().all(|part| text.contains(part)));
    desk.run("emit f.jsonl -o f.uml", 0);
    let uml = desk.read("f.uml");
    let uml = roxmltree::Document::parse(&uml).unwrap();
    let marked = |stereotype: &'static str, base: &'static str| -> Vec<&str> {
        let ids =
            uml.descendants().filter(|node| node.has_tag_name(stereotype)).filter_map(|node| node.attribute(base));
        let element =
            |id| uml.descendants().find(|node| node.attributes().any(|one| one.name() == "id" && one.value() == id));
        ids.map(|id| element(id).unwrap().attribute("name").unwrap()).collect()
    };
    assert_eq!(marked("VariationPoint", "base_CombinedFragment"), ["Game", "Payment"]);
    assert_eq!(marked("Variant", "base_InteractionOperand"), ["instant", "lotto", "keno", "cash", "card"]);
    assert_eq!(marked("Variant", "base_Property"), ["Bank", "Line pool"]);
    assert_eq!(marked("VariantTrace", "base_Dependency").len(), 5);

    let suite = desk.lines("emit f.jsonl --product 'Lotto Web' --format jsonl");
    assert_eq!((suite.len(), &suite[0]["strategy"], &suite[0]["plan"]), (3, &json!("family"), &Value::Null));
    let texts: Vec<_> = suite[1]["steps"].as_array().unwrap().iter().map(|step| &step["text"]).collect();
    assert_eq!(texts[2..], ["presents a card", "asks for {stake}", "approves", "issues ticket {id}"]);
    // A bet, a quick pick, the least stake, approval, and then the end.
    assert!((suite[1]["probability"].as_f64().unwrap() - 0.65 * 0.6 * 0.7 * 0.96 * 0.6).abs() < 1e-12);
}

#[test]
fn a_product_that_has_no_name_gets_a_test_for_each_of_its_operands() {
    let desk = Desk::new("param big = 1\ninclude \"till.usage\" // private\n");
    desk.write("till.usage", TILL);
    desk.run("generate m.usage --family --cover --set big=2 -o f.jsonl", 0);
    assert!(!desk.read("f.jsonl").contains("private"));
    let suite = desk.lines("emit f.jsonl --product card,voucher --format jsonl");
    let mut chances: Vec<_> =
        suite[1..suite.len() - 1].iter().map(|test| (test["probability"].as_f64().unwrap() * 100.0).round()).collect();
    chances.sort_by(f64::total_cmp);
    assert_eq!(chances, [25.0, 75.0]);
    assert_eq!(
        suite[0]["model"],
        desk.lines("generate m.usage --product card,voucher --set big=2 --cover --format jsonl")[0]["model"]
    );
}

#[test]
fn what_cannot_be_done_is_refused_with_its_reason() {
    let desk = Desk::lottery();
    desk.run("generate m.usage --family --cover -o f.jsonl", 0);
    desk.run("generate m.usage --product 'Keno bar' --cover -o one.jsonl", 0);
    desk.write("weight.jsonl", &desk.read("f.jsonl").replace("variant cash 60%", "variant cash 61%"));
    desk.write(
        "step.jsonl",
        &desk.read("f.jsonl").replace(r#""text":"approves","args""#, r#""text":"declines","args""#),
    );
    desk.write(
        "none.usage",
        &format!("{TILL}rule paper requires cash\nrule Pay requires card\nrule card excludes Pay\n"),
    );
    desk.write("plain.usage", "actor A\nsession\nA: acts\nend\n");
    for (line, reason) in [
        ("generate m.usage --family --reliability 99% -o out.jsonl", "no random sample"),
        ("generate m.usage --family --mass 50% -o out.jsonl", "no mass"),
        ("generate m.usage --family --cover arcs -o out.jsonl", "no arcs"),
        ("generate m.usage --family --cover steps --max-length 9 -o out.jsonl", "another length in each product"),
        ("generate plain.usage --family --cover -o out.jsonl", "is no product line"),
        ("emit f.jsonl --format pytest -o out", "cannot hold the variation points"),
        ("emit f.jsonl -o out.csv", "cannot hold the variation points"),
        ("emit f.jsonl --product instant,web,card -o out.csv", "breaks the rule `instant excludes web`"),
        ("emit one.jsonl --product 'Keno bar' -o out.csv", "no variation points to resolve"),
        ("emit weight.jsonl --product 'Keno bar' -o out.csv", "does not match its digest"),
        ("emit step.jsonl --product 'Lotto Web' -o out.csv", "is not a scenario"),
        ("run f.jsonl --adapter cat -o out.jsonl", "cannot be run"),
        ("check none.usage", "has no valid product"),
        ("report none.usage -o out", "has no valid product"),
    ] {
        let [_, message] = desk.run(line, 2);
        assert!(message.contains(reason), "{line}: {message}");
        assert!(
            fs::read_dir(desk.0.path()).unwrap().all(|file| !file
                .unwrap()
                .file_name()
                .to_string_lossy()
                .contains("out"))
        );
    }
}

#[test]
fn check_looks_beyond_the_named_products() {
    let [said, _] = Desk::new(TILL).run("check m.usage --deny-warnings", 0);
    assert!(said.contains("pairwise products"), "{said}");
    let named = format!("{TILL}product Kiosk: cash\n");
    Desk::new(&named).run("check m.usage --deny-warnings", 0);
    let [_, warning] =
        Desk::new(&format!("{named}rule voucher excludes Pay\n")).run("check m.usage --deny-warnings", 2);
    assert!(warning.contains("variant voucher") && warning.contains("has 1 warning"), "{warning}");
    let faulty = TILL.replace("System: prints", "System: prints {n = 1 div (if card then 0 else 1)}");
    let [_, error] = Desk::new(&faulty).run("check m.usage", 2);
    assert!(
        error.lines().any(|line| line.contains("product:") && line.contains("card") && line.contains("paper")),
        "{error}"
    );
}

#[test]
fn the_report_sets_the_products_side_by_side() {
    let desk = Desk::new(&format!("{TILL}product <b>Kiosk: cash\nproduct Shop: cash, card, paper\n"));
    desk.run("report m.usage -o out", 0);
    let found: Value = serde_json::from_str(&desk.read("out/products.json")).unwrap();
    for (product, steps) in [2.0, 3.0].into_iter().enumerate() {
        assert!((found["compared"][product]["analysis"]["length"]["mean"].as_f64().unwrap() - steps).abs() < 1e-12);
    }
    let page = desk.read("out/index.html");
    assert!(page.contains(&desk.read("out/variability.svg")) && page.contains("66.7%") && !page.contains("<b>"));
}

#[test]
fn a_requirement_that_no_product_covers_is_a_gap_in_each() {
    let model = TILL.replace("System: prints\n", "System: prints\ncovers R-1\n");
    let desk = Desk::new(&format!("requirement R-1: It prints.\nrequirement R-2: It is forgotten.\n{model}"));
    let [_, summary] = desk.run("generate m.usage --product cash --cover -o suite.jsonl", 0);
    assert!(summary.contains("requirement  R-2") && !summary.contains("R-1"), "{summary}");
}

#[test]
fn each_kind_of_cover_takes_for_a_product_what_its_own_suite_does() {
    let desk = Desk::lottery();
    for (kind, tally) in
        [("steps", "steps"), ("branches", "branches"), ("requirements", "requirements"), ("pairs", "partitions")]
    {
        desk.run(&format!("generate m.usage --family --cover {kind} -o {kind}.jsonl"), 0);
        let [resolved, own] = [format!("emit {kind}.jsonl"), "generate m.usage --cover".into()]
            .map(|command| desk.lines(&format!("{command} --product 'Keno bar' --format jsonl")).pop().unwrap());
        assert_eq!(resolved["coverage"][tally], own["coverage"][tally], "{kind}");
    }
}
