//! Inputs, collections and carried values in the editor and the language server.

use serde_json::{Value, json};
use usecast::internals::base::job::Job;
use usecast::internals::ide::templates::TEMPLATES;
use usecast::internals::ide::{Edit, EditError, EditSession, Workspace, completion, navigation};
use usecast::internals::syntax::splice;

use super::edits::{edited, set};
use super::*;

pub(super) fn offset(text: &str, before: &str) -> u32 {
    (text.find(before).unwrap_or_else(|| panic!("{before}")) + before.len()) as u32
}

fn renamed(before: &str, name: &str) -> Result<String, EditError> {
    navigation::rename(&parse(SHELF), 0, offset(SHELF, before), name).map(|patches| splice(SHELF, 0, &patches))
}

#[test]
fn a_new_name_reaches_just_what_means_the_same() {
    let everywhere =
        |edits: &[(&str, &str)]| edits.iter().fold(SHELF.to_string(), |text, (old, new)| text.replace(old, new));
    for (before, edits) in [
        (
            "do Lend: bo",
            &[
                ("book: Book\n  pre", "z: Book\n  pre"),
                ("book.lent", "z.lent"),
                ("lends {number = book", "lends {number = z"),
                ("Lend: book", "Lend: z"),
            ][..],
        ),
        ("new Bo", &[("Book", "z")]),
        ("up to ro", &[("room", "z")]),
        ("into ma", &[("made", "z")]),
        ("list(x", &[("x.title for x in Book where not x.", "z.title for z in Book where not z.")]),
        ("sum(x.pages for x", &[("x.pages for x", "z.pages for z")]),
        ("± sla", &[("slack", "z")]),
    ] {
        assert_eq!(renamed(before, "z"), Ok(everywhere(edits)), "{before}");
    }
}

#[test]
fn a_name_that_would_hide_another_is_refused() {
    assert_eq!(renamed("class Bo", "text"), Err(EditError::NameTaken("text".into())));
    let text = SHELF.replace("where not x.lent", "where x != book");
    for (before, name) in [("list(x", "book"), ("x != bo", "x")] {
        let refusal = navigation::rename(&parse(&text), 0, offset(&text, before), name);
        assert_eq!(refusal, Err(EditError::NameTaken(name.into())));
    }
}

#[test]
fn a_hover_shows_the_inputs_of_a_use_case() {
    let hover = |before: &str| navigation::hover(&parse(SHELF), 0, offset(SHELF, before), &[]).unwrap();
    assert_eq!(hover("do Lo"), "use case Look\n\ninput book: Book\n\ninput remark: text = \"a: b\"");
    assert_eq!(hover("made, rem"), "input remark: text = \"a: b\"");
}

#[test]
fn a_half_typed_line_is_offered_what_fits() {
    let in_flow = "     set book.lent = true\n";
    for (after, typed, offered) in [
        (in_flow, "do L", &["Shelve", "Look: book = book"][..]),
        (in_flow, "do Look: ", &["book = ", "remark = "]),
        (in_flow, "try Look: book = book, r", &["remark = "]),
        (in_flow, "do Look: remark = \"a, ", &[]),
        (in_flow, "do Look: remark = book.", &["title", "number", "pages", "lent"]),
        (in_flow, "new ", &["Book"]),
        (in_flow, "new Book ", &["as "]),
        (in_flow, "delete ", &["book"]),
        (in_flow, "System: says {n into ", &["book.title", "book.number", "motto"]),
        (in_flow, "System: says {n = list(y.title for y in ", &["Book"]),
        (in_flow, "System: says {n from Title.", &["plain", "coded"]),
        (in_flow, "if count(y in Book where y.", &["title", "number", "pages", "lent"]),
        (in_flow, "input more: ", &["Book", "Title", "bool", "text", "number"]),
        ("  lent: bool = false\n", "  owner: ", &["Book", "Title", "bool", "text", "number"]),
        ("param room = 3\n", "class Box: ", &["up to "]),
        ("param room = 3\n", "class Box: up to ", &["room", "slack"]),
    ] {
        let text = SHELF.replace(after, &format!("{after}{typed}\n"));
        let found = completion::complete(&parse(&text), 0, offset(&text, &format!("{after}{typed}")), false);
        assert_eq!(found.iter().map(|item| &item.label).collect::<Vec<_>>(), offered, "{typed}");
    }
}

#[test]
fn each_new_template_gives_a_model_that_checks_and_is_offered_only_there() {
    for (start, template, added) in [
        ("Reader: lends", "new", Some("new Book as made2")),
        ("Reader: lends", "delete", Some("delete book")),
        ("Reader: gives", "do", Some("do Shelve")),
        ("System: numbers", "do", Some("do Look: book = made")),
        ("System: shows", "eventually", Some("eventually 5s")),
        ("Reader: lends", "eventually", None),
        ("use case Lend", "input", Some("input units: 1..3 = 1")),
        ("session", "input", None),
        ("plain", "unique", Some("fresh: unique(\"name-\")")),
        ("plain", "pattern", Some("coded2: pattern(\"\\d{4}\")")),
        ("class", "collection", Some("class Entry: up to 3")),
        ("class", "workload", Some("workload Shelve")),
    ] {
        assert!(TEMPLATES.iter().any(|known| known.id == template));
        let text = edited(SHELF, start, |at| Edit::Insert { at: Some(at), template: template.into() }).ok();
        assert_eq!(text.is_some(), added.is_some(), "{template} at {start}");
        if let Some((text, added)) = text.zip(added) {
            assert_eq!(text.matches(added).count(), SHELF.matches(added).count() + 1, "{text}");
            assert!(Study::parse(&text).is_ok(), "{text}");
        }
    }
}

#[test]
fn the_fields_of_an_inclusion_and_of_a_new_object_are_edited_alone() {
    let look = "Look: book = made, remark = \"new, // x = 1: y\"";
    for (start, field, value, from, to) in [
        ("do Look", "inputs", "book = made, remark = \": //\"", look, "Look: book = made, remark = \": //\""),
        ("do Look", "inputs", "", look, "Look"),
        ("do Look", "name", "Lend", look, "Lend: book = made"),
        ("do Lend", "name", "Shelve", "Lend: book = chosen", "Shelve"),
        ("new", "target", "fresh", "made", "fresh"),
        ("new", "target", "motto", "as made", "as motto"),
        ("set made.title", "value", "\"a: // b\"", "\"by me: \" + value(title)", "\"a: // b\""),
    ] {
        assert_eq!(set(SHELF, start, field, value).unwrap(), SHELF.replace(from, to));
    }
    assert_eq!(
        set(SHELF, "do Shelve", "name", "Look").unwrap(),
        SHELF.replacen("do Shelve", "do Look: book = chosen", 1)
    );
    assert!(set(SHELF, "do Look", "inputs", "book = made // why").is_err());
}

#[test]
fn a_deleted_line_takes_along_what_means_nothing_without_it() {
    for (start, gone) in [
        ("input remark", &["  input remark: text = \"a: b\"\n", ", remark = \"new, // x = 1: y\""][..]),
        ("input book", &["  input book: Book\n", "book = made, "]),
    ] {
        let expected = gone.iter().fold(SHELF.to_string(), |text, gone| text.replacen(gone, "", 1));
        assert_eq!(edited(SHELF, start, |at| Edit::Delete { at }).unwrap(), expected);
    }
    assert!(!edited(SHELF, "System: lists", |at| Edit::Delete { at }).unwrap().contains("eventually"));
}

#[test]
fn the_editor_follows_the_sheets_of_its_model_and_reads_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let model =
        "actor A\npool Name\n  known: column(\"names.csv\", \"name\")\nend\nsession\n  A: greets {n from Name}\nend\n";
    write("door.usage", model);
    write("other.csv", "name\nCy\n");
    let workspace = Workspace::open(&folder.path().join("door.usage")).unwrap();
    let session = EditSession::new(workspace, Binding::default(), vec![], Job::default());
    let ask = |mut request: Value| {
        request["revision"] = session.respond(&br#"{"ask": "poll"}"#[..]).unwrap()["revision"].take();
        let answer = session.respond(request.to_string().as_bytes()).unwrap();
        assert_eq!(answer["refused"], Value::Null);
        answer["problems"][0]["message"].as_str().unwrap_or_default().to_string()
    };
    let add_step = || ask(json!({"ask": "edit", "edit": {"op": "insert", "at": [0, 5], "template": "system"}}));
    assert!(ask(json!({"ask": "view"})).starts_with("cannot read"));
    write("names.csv", "name\nAnn\n");
    assert_eq!(add_step(), "");
    write("names.csv", "surname\nAnn\n");
    assert_eq!(add_step(), "`names.csv` has no column `name`");
    let foreign = ask(json!({"ask": "source", "file": 0, "text": model.replace("names.csv", "other.csv")}));
    assert!(foreign.ends_with("start it again"), "{foreign}");
}
