use rand::prelude::*;
use usecast::internals::ide::names::Names;
use usecast::internals::ide::templates::TEMPLATES;
use usecast::internals::ide::{Edit, EditError};
use usecast::internals::syntax::{SourceRows, format};

use super::*;

const SHOP: &str = "actor A
use case Buy
  // first
  1. A: picks                   // beside
     calls Shop.pick
  2. System: shows
  3. A: pays

  extension 1-2a 1%
    quit
  extension 2a 5%
    2a1. System: fails
    2a2. goto 1
  extension 2a1a 5%
    goto 3
end
";

fn row(document: &Document, start: &str) -> (u32, usize) {
    let outline = SourceRows::new(document, 0);
    (0, outline.rows.iter().position(|row| outline.slice(row.span).starts_with(start)).unwrap())
}

pub(super) fn edited(text: &str, start: &str, edit: impl Fn((u32, usize)) -> Edit) -> Result<String, String> {
    let document = parse(text);
    let edited = edit(row(&document, start)).apply(&document).map_err(|error| error.to_string())?;
    Ok(edited.document.sources.text(0).into())
}

pub(super) fn set(text: &str, start: &str, field: &str, value: &str) -> Result<String, String> {
    edited(text, start, |at| Edit::Set { at, field: field.into(), value: value.into() })
}

#[test]
fn numbers_extensions_and_gotos_follow_a_move() {
    let moved = "actor A
use case Buy
  1. System: shows
  // first
  2. A: picks                   // beside
     calls Shop.pick
  3. A: pays

  extension 1-2a 1%
    quit
  extension 1a 5%
    1a1. System: fails
    1a2. goto 2
  extension 1a1a 5%
    goto 3
end
";
    assert_eq!(edited(SHOP, "A: picks", |at| Edit::Move { at, down: true }).unwrap(), moved);
    assert_eq!(edited(moved, "A: picks", |at| Edit::Move { at, down: false }).unwrap(), SHOP);
}

#[test]
fn a_new_step_pushes_the_numbers_on() {
    let expected = SHOP
        .replace("  2. System: shows\n  3.", "  2. System: responds\n  3. System: shows\n  4.")
        .replace("2a", "3a")
        .replace("goto 3", "goto 4");
    assert_eq!(
        edited(SHOP, "A: picks", |at| Edit::Insert { at: Some(at), template: "system".into() }).unwrap(),
        expected
    );
}

#[test]
fn a_deleted_step_takes_its_extensions_and_leaves_its_comments() {
    let second = edited(SHOP, "System: shows", |at| Edit::Delete { at }).unwrap();
    assert!(second.ends_with("  2. A: pays\n\n  extension 1-1a 1%\n    quit\nend\n"), "{second}");
    let first = edited(SHOP, "A: picks", |at| Edit::Delete { at }).unwrap();
    assert!(
        first.contains("  // first\n  // beside\n  1. System: shows\n") && first.contains("1a2. goto 1\n"),
        "{first}"
    );
}

#[test]
fn a_field_changes_its_own_bytes_alone() {
    let text = "actor A\r\nsession\r\n\tMAYBE   5 %  // why\r\n A :  x\r\n end\r\nend";
    for (start, field, value, from, to) in [
        ("MAYBE", "weight", "7%", "5 %", "7%"),
        ("MAYBE", "weight", "", "   5 %", ""),
        ("MAYBE", "guard", "1 <", "5 %", "5 % when 1 <"),
        ("MAYBE", "title", "a: b", "5 %", "5 %: a: b"),
        ("A :", "text", "y\nend", "  x", "  y end"),
        (
            "actor",
            "name",
            "Bo",
            "A\r\nsession\r\n\tMAYBE   5 %  // why\r\n A",
            "Bo\r\nsession\r\n\tMAYBE   5 %  // why\r\n Bo",
        ),
    ] {
        assert_eq!(set(text, start, field, value).unwrap(), text.replace(from, to));
    }
    for (start, field, value) in
        [("MAYBE", "weight", "5: x"), ("A :", "text", "x // y"), ("actor", "name", "System"), ("actor", "name", "a:b")]
    {
        assert!(set(text, start, field, value).is_err(), "{value}");
    }
}

#[test]
fn a_dragged_weight_takes_from_the_others_in_proportion() {
    let pool = |weights: [&str; 3]| {
        format!("pool P\n  a {}: 1\n  b {}: 2\n  c{}: 3\nend\n", weights[0], weights[1], weights[2])
    };
    for (before, value, after) in [
        (["50%", "30%", " 20%"], 75.0, ["75%", "15%", " 10%"]),
        (["50%", "30%", ""], 60.0, ["60%", "30%", ""]),
        (["50%", "30%", ""], 90.0, ["90%", "10%", ""]),
        (["5", "3", " 2"], 7.5, ["7.5", "3", " 2"]),
    ] {
        assert_eq!(edited(&pool(before), "a ", |at| Edit::Drag { at, value }).unwrap(), pool(after));
    }
}

#[test]
fn renaming_anything_leaves_a_model_that_checks() {
    for (name, text) in models() {
        let document = parse(&text);
        let names = Names::new(&document);
        for mention in
            names.mentions.iter().filter(|mention| mention.declares && !mention.key.starts_with(char::is_numeric))
        {
            let mut renamed = text.clone();
            for (span, new) in names.rename(mention, "Žofie").unwrap().into_iter().rev() {
                renamed.replace_range(span.range(), &new);
            }
            assert!(Study::parse(&renamed).is_ok(), "{} of {name}", mention.key);
        }
    }
}

/// Errors that say that a number or a `goto` was left behind.
fn dangling(document: &Document) -> Vec<String> {
    let found =
        usecast::internals::model::check(document).diagnostics.into_iter().map(|found| found.message().to_string());
    let lost_number = |message: &str| {
        message.split_once("state or number `").is_some_and(|(_, name)| name.starts_with(char::is_numeric))
    };
    found
        .filter(|message| {
            lost_number(message) || ["has the number", "applies to no"].iter().any(|sign| message.contains(sign))
        })
        .collect()
}

#[test]
fn any_run_of_edits_keeps_a_model_parseable_and_its_comments_whole() {
    let mut made = [0; 3];
    for (seed, (name, text)) in (0..).zip(models().into_iter().chain([("shop".into(), SHOP.into())]).cycle().take(24)) {
        let random = &mut random(seed);
        let typed = layout::untidy(&text, random);
        let is_tidy = seed % 3 == 0;
        let mut document = parse(&if is_tidy { format(&typed).unwrap() } else { typed });
        let sorted = |document: &Document| comments(document).into_iter().collect::<std::collections::BTreeSet<_>>();
        let expected = sorted(&document);
        for _ in 0..30 {
            let Some(row) = (0..document.files[0].roles.len()).choose(random) else { break };
            let (kind, edit) = match random.random_range(0..7) {
                0 => (0, Edit::Delete { at: (0, row) }),
                1 | 2 => (1, Edit::Move { at: (0, row), down: random.random() }),
                3 => (2, Edit::Insert { at: Some((0, row)), template: "extension".into() }),
                _ => (2, Edit::Insert { at: Some((0, row)), template: TEMPLATES.choose(random).unwrap().id.into() }),
            };
            let context = format!("{name}, seed {seed}, {edit:?} on\n{}", document.sources.text(0));
            match edit.apply(&document) {
                Ok(edited) => document = edited.document,
                Err(why) => {
                    assert!(!matches!(why, EditError::BreaksModel(_)), "{why}: {context}");
                    continue;
                }
            }
            made[kind] += 1;
            let text = document.sources.text(0);
            assert_eq!((&document.errors, dangling(&document)), (&vec![], vec![]), "{context}");
            assert_eq!(sorted(&document), expected, "{context}");
            assert!(!is_tidy || format(text).unwrap() == text, "{context}");
        }
    }
    assert!(made.iter().all(|&count| count > 50), "{made:?}");
}
