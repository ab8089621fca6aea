//! Family tests with captures, made-up text, ranges, inputs, collections and columns.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use usecast::internals::suite::{Step, Test};

use crate::support::Desk;

const SHOP: &str = r#"
actor Buyer
variation Payment 1..2: cash, card
variation Size: small, large
product Kiosk: cash, small
product Web: card, large
product Store: cash, card, large

data receipt: number
data basket: number
pool Name
  fresh: unique("item // ")
end
pool Town
  known: column("towns.csv", "town")
end
pool Price
  listed: column("towns.csv", "price")
end
class Item: up to if large then 2 else 1
  name: text
end

use case Add
  input label: text
  Buyer: adds {name from Name} as {label = label}
  new Item as item
  set item.name = value(name)
end

session
  Buyer: comes from {town from Town} with {price from Price}
  System: opens basket {id into basket}
  do Add: label = "first"
  maybe 50% when large
    do Add: label = "second"
  end
  vary Payment
  variant cash
      Buyer: pays cash for {id = basket}
      System: prints receipt {number into receipt}
  variant card
      Buyer: inserts a card
      System: takes {sum = value(price) ± 1%} in {seconds in 1..3}
        within 1s..4s
      Buyer: confirms {id = basket}
      System: mails {code into receipt}
        eventually 2s
  end
  Buyer: shows receipt {number = receipt + 1}
  System: hands over {names = list(x.name for x in Item)}
end
"#;

fn desk(model: &str) -> Desk {
    let desk = Desk::new();
    desk.write("shop.usage", model);
    desk.write("towns.csv", "town,price\n\"Köln \"\"am\"\" Rhein\",0.1\n007,12345678901234567890.5\n");
    desk
}

fn resolved(desk: &Desk, product: &str) -> Vec<Test<'static>> {
    let done = desk.run(&format!("emit family.jsonl --product {product} --format jsonl"));
    assert_eq!(done.status, 0, "{}", done.err);
    done.out.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Its number, and itself as it is stored.
fn step(test: &Test, beginning: &str) -> Option<(usize, Value)> {
    let place = test.steps.iter().position(|step| step.text.starts_with(beginning))?;
    Some((place + 1, serde_json::to_value(&test.steps[place]).unwrap()))
}

#[test]
fn a_resolved_test_has_its_own_references_unique_values_and_every_check() {
    let desk = desk(SHOP);
    let family = desk.suite("family.jsonl", "shop.usage --family --random 9 --seed 1");
    std::fs::remove_file(desk.0.path().join("towns.csv")).unwrap();
    let mut names = Vec::new();
    for product in ["Kiosk", "Web", "Store"] {
        let tests = resolved(&desk, product);
        assert!(product != "Store" || tests.len() == 2 * family.len());
        for test in &tests {
            let receipt = match (step(test, "prints"), step(test, "mails")) {
                (Some((number, _)), None) => json!({"step": number, "arg": "number"}),
                (None, Some((number, mails))) => {
                    let (_, takes) = step(test, "takes").unwrap();
                    assert_eq!(takes["args"][0]["value"], test.steps[0].args[1].value.clone().unwrap());
                    assert_eq!(takes["args"][0]["accepts"], json!({"relative": 0.01}));
                    assert_eq!(takes["args"][1]["accepts"], json!({"between": [1, 3]}));
                    assert_eq!([&takes["not_before"], &takes["within"], &mails["eventually"]], [1.0, 4.0, 2.0]);
                    assert_eq!(
                        step(test, "confirms").unwrap().1["args"][0]["formula"],
                        json!({"step": 2, "arg": "id"})
                    );
                    json!({"step": number, "arg": "code"})
                }
                _ => panic!("one way to pay"),
            };
            assert_eq!(step(test, "shows").unwrap().1["args"][0]["formula"], json!({"op": "add", "of": [receipt, 1]}));
            let adds = test.steps.iter().filter(|step| step.text.starts_with("adds"));
            let added: Vec<Value> = adds.map(|step| step.args[0].value.clone().unwrap()).collect();
            assert!(product != "Kiosk" || added.len() == 1);
            assert_eq!(step(test, "hands").unwrap().1["args"][0]["value"], json!(added));
            names.extend(added.iter().map(Value::to_string));
            let source = family.iter().find(|source| Some(&source.id) == test.resolves.as_ref()).unwrap();
            assert_eq!(test.steps[0], source.steps[0]);
        }
    }
    assert!(names.len() > 30 && names.iter().collect::<BTreeSet<_>>().len() == names.len(), "{names:?}");
}

#[test]
fn each_operand_notes_a_value_under_the_letter_that_later_steps_use() {
    let desk = desk(SHOP);
    let test = &desk.suite("family.jsonl", "shop.usage --family --most-likely 1 --seed 1")[0];
    let [printed, mailed] = ["prints", "mails"].map(|text| step(test, text).unwrap().0);
    let pair = json!([{"step": mailed, "arg": "code"}, {"step": printed, "arg": "number"}]);
    assert_eq!(json!(test.family.as_ref().unwrap().same_captures), json!([pair]));
    let text = desk.run("emit family.jsonl --format text").out;
    assert!(text.contains("note the number as B") && text.contains("note the code as B"), "{text}");
    desk.run("emit family.jsonl --format utp -o family.uml");
    assert_eq!(desk.read("family.uml").matches(".variable\" name=\"B\"").count(), 1);
    let edited = desk.read("family.jsonl").replacen("\"007\"]", "\"008\"]", 1);
    desk.write("family.jsonl", edited);
    desk.run("emit family.jsonl --product Web").refused("does not match its digest");
}

#[test]
fn operands_that_differ_only_in_what_they_send_each_get_a_test() {
    let desk = desk(
        "actor U\nvariation Greeting 1..2: formal, casual\nproduct Both: formal, casual\n\
         session\nvary Greeting\nvariant formal 90%\nU: says {x = \"Sir\"}\nvariant casual\nU: says {x = \"Hey\"}\nend\nSystem: nods\nend",
    );
    desk.suite("family.jsonl", "shop.usage --family --most-likely 1");
    let said: BTreeSet<_> = resolved(&desk, "Both").iter().map(|test| Step::sentence(&test.steps[0])).collect();
    assert_eq!(Vec::from_iter(said), ["says \"Hey\"", "says \"Sir\""]);
}
