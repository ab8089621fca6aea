//! Time, severity, interrupts and lanes in the editor and the language server.

use serde_json::{Value, json};
use usecast::internals::base::job::Job;
use usecast::internals::ide::navigation::{self, Mentions};
use usecast::internals::ide::{Edit, EditError, EditSession, Workspace, completion, live, symbols};
use usecast::internals::syntax::{format, splice};

use super::applications::offset;
use super::edits::{edited, set};
use super::*;
use crate::support::Built;

#[test]
fn names_that_are_now_keywords_keep_their_meaning() {
    let models = [
        "actor NAME\nuse case U\nNAME: 2\nNAME: U\nSystem to NAME: replies\nend",
        "actor NAME desk\nuse case U\nNAME desk: rings\nSystem: replies\nend",
        "actor A\ndata NAME: 0..3 = 1\nuse case U\nA: says {NAME}\nset NAME = 2 * NAME\nif 1 < NAME\nA: says {NAME}\nend\nend",
        "actor A\nuse case U\nlocal NAME: 0..3 = 1\nA: says {NAME from 1..2}\nmaybe NAME / 4\nA: stops\nend\nend",
        "actor A\nparam NAME = 1\nprofile P 100%\nNAME = 2\nend\nuse case U\nA: says {n from 1..NAME}\nend",
        "actor A\nclass C: c\nNAME: 0..3 = 2\nend\nuse case U\nA: says {n = c.NAME}\nend",
        "actor A\npool P\nNAME: 2\nother 10%: 3\nend\npool Q\nlast: 1\nend\nuse case U\nA: says {n from P}\nend",
        "actor A\npool P\nother: 3\nNAME 10%: 2\nend\nuse case U\nA: says {n from P.NAME}\nend",
        "actor A\nuse case NAME\nA: acts\nend\nsession\ndo NAME\ntry NAME\nend",
    ];
    let meaning = |text: &str, name: &str| {
        let built = Built::new(text);
        let labels = built.chain.labels.iter().map(|label| label.show(&built.study.model).replace(name, "NAME"));
        (labels.collect::<Vec<_>>(), built.analysis()["length"].clone(), built.study.model.interrupts.len())
    };
    for model in models {
        let expected = meaning(&model.replace("NAME", "neutral"), "neutral");
        for name in
            ["priority", "during", "takes", "costs", "severity", "parallel", "interrupts", "every", "d", "During"]
        {
            // A name of one letter is in other words too.
            let expected = (expected.0.iter().map(|it| it.replace(name, "NAME")).collect(), expected.1.clone(), 0);
            let text = model.replace("NAME", name);
            let tidy = format(&text).unwrap_or_else(|errors| panic!("{errors:?}\n{text}"));
            assert_eq!((meaning(&text, name), digest(&tidy)), (expected, digest(&text)), "{text}");
        }
    }
}

#[test]
fn a_half_typed_line_is_offered_what_fits() {
    let (in_rest, in_call, in_lanes) = ("     costs 1s\n", "use case Call\n", "    do Chart: bed = 2\n");
    let globals = ["blocked", "running", "small", "large"];
    for (after, typed, offered) in [
        ("  3. System: logs the night\n", "severity m", &["critical", "major", "minor"][..]),
        (in_call, "during: ", &["Rest", "Chart", "Occlusion"]),
        ("use case Rest\n", "interrupts: ", &[&["every ", "when "][..], &globals].concat()),
        ("use case Rest\n", "interrupts: every 2h when r", &globals),
        (in_call, "priority: ", &[]),
        (in_rest, "takes 2 * ", &[&globals[..], &["dose", "hours"]].concat()),
        (in_rest, "takes 2h", &[]),
        (in_lanes, "d", &["do", "end"]),
        (in_lanes, "do ", &["Rest", "Chart: bed = 1", "Call", "Occlusion"]),
    ] {
        let text = WARD.replace(after, &format!("{after}{typed}\n"));
        let found = completion::complete(&parse(&text), 0, offset(&text, &format!("{after}{typed}")), false);
        assert_eq!(found.iter().map(|item| &item.label).collect::<Vec<_>>(), offered, "{typed}");
    }
}

#[test]
fn names_are_followed_through_the_new_lines() {
    let document = parse(WARD);
    for (before, edits) in [
        ("during: Re", &[("Rest", "z")][..]),
        ("interrupts: blo", &[("param blocked", "param z"), (": blocked", ": z")]),
        ("when run", &[("running", "z")]),
        ("takes hou", &[("hours", "z")]),
        ("value(do", &[("dose", "z")]),
        ("    do Cha", &[("Chart", "z")]),
    ] {
        let at = offset(WARD, before);
        let expected = edits.iter().fold(WARD.to_string(), |text, (old, new)| text.replace(old, new));
        assert_eq!(splice(WARD, 0, &navigation::rename(&document, 0, at, "z").unwrap()), expected);
        assert_eq!(navigation::mentions(&document, 0, at, Mentions::Declarations).len(), 1, "{before}");
    }
    let as_keyword = |name| navigation::rename(&document, 0, offset(WARD, "actor Nu"), name).map(|_| ());
    assert_eq!((as_keyword("priority"), as_keyword("takes")), (Err(EditError::NameTaken("priority".into())), Ok(())));
}

#[test]
fn a_hover_and_the_outline_tell_of_interrupts_and_lanes() {
    let text = WARD.replace("  do Rest\n", "  do Rest\n  do Occlusion\n");
    let hover = navigation::hover(&parse(&text), 0, offset(&text, "do Occ"), &[]).unwrap();
    assert_eq!(hover, "use case Occlusion\n\ninterrupts: blocked when running\n\npriority: 2\n\nduring: Rest");
    let notes = live::glance(&Study::parse(WARD).unwrap(), &Job::default()).notes;
    let hover = |before| navigation::hover(&parse(WARD), 0, offset(WARD, before), &notes).unwrap();
    // Calls can come in a dose of 12.5min on average and in a night of 7h, but not while the line is freed.
    let calls = hover("  interrupts: every");
    let calls: f64 = calls.strip_prefix("It interrupts ").and_then(|it| it.split(' ').next()?.parse().ok()).unwrap();
    assert!((calls / ((12.5 / 60.0 + 7.0) / 36.0) - 1.0).abs() < 1e-3, "{calls}");
    let outline = symbols::symbols(&parse(WARD), 0);
    let named = |name: &str| outline.iter().find(|symbol| symbol.name == name).unwrap();
    let lane = &named("session").children[0].children[1];
    assert_eq!(
        (named("Rest").detail, named("Call").detail, &*lane.name, lane.detail),
        ("use case", "interrupt", "Chart", "lane")
    );
}

#[test]
fn each_template_gives_a_model_that_checks_and_is_offered_only_there() {
    for (start, template, added) in [
        ("System: logs", "severity", Some("severity critical")),
        ("System: sounds", "severity", None),
        ("Nurse: gives", "severity", None),
        ("Nurse: signs", "takes", Some("takes 5min")),
        ("takes value", "costs", Some("costs 2s")),
        ("use case Rest", "interrupts", Some("interrupts: 1%")),
        ("use case Call", "interrupts", None),
        ("session", "interrupts", None),
        ("use case Call", "priority", Some("priority: 1")),
        ("use case Rest", "priority", None),
        ("priority", "priority", None),
        ("interrupts: every", "during", Some("during: Rest")),
        ("use case Rest", "during", None),
        ("System: logs", "parallel", Some("4. parallel\n       do Chart: bed = 1\n       do Chart: bed = 1\n     end")),
        ("System: files", "parallel", None),
        ("System: rings", "parallel", None),
        ("parallel", "do", Some("parallel\n    do Rest")),
        ("parallel", "step", None),
        ("do Chart", "maybe", None),
        ("do Chart", "extension", None),
        ("parallel", "extension", Some("1. parallel")),
        ("actor", "interrupt", Some("use case New interrupt\n  interrupts: 1%\n")),
        // Nothing includes the interrupts, yet they are not what the session lacks.
        ("System: closes", "do", Some("do Rest")),
    ] {
        let text = edited(WARD, start, |at| Edit::Insert { at: Some(at), template: template.into() }).ok();
        assert_eq!(text.is_some(), added.is_some(), "{template} at {start}");
        if let Some((text, added)) = text.zip(added) {
            assert_eq!(text.matches(added).count(), WARD.matches(added).count() + 1, "{text}");
            assert!(Study::parse(&text).is_ok(), "{text}");
        }
    }
}

#[test]
fn each_part_of_an_interrupt_has_a_field() {
    let (rate, chance) = ("interrupts: every 1.5d", "interrupts: blocked when running");
    for (start, field, value, to) in [
        (rate, "weight", "40h", "interrupts: every 40h"),
        (rate, "guard", "running", "interrupts: every 1.5d when running"),
        (rate, "every", "", "interrupts: 1%"),
        (rate, "every", "every", rate),
        (chance, "every", "every", "interrupts: every 8h when running"),
        (chance, "weight", "", "interrupts: when running"),
        (chance, "guard", "", "interrupts: blocked"),
        ("priority: 2", "text", "-1", "priority: -1"),
        ("during: Rest", "name", "Chart", "during: Chart"),
        ("severity minor", "name", "major", "severity major"),
        ("takes 3min", "values", "1.5 d", "takes 1.5 d"),
    ] {
        assert_eq!(set(WARD, start, field, value).unwrap(), WARD.replace(start, to), "{field} of {start}");
    }
    let certain = WARD.replace(chance, "interrupts: when running");
    assert_eq!(set(&certain, "interrupts: when", "weight", "blocked").unwrap(), WARD);
    assert_eq!(edited(WARD, chance, |at| Edit::Drag { at, value: 5.0 }).unwrap(), WARD.replace("20%", "5%"));
    let plain = WARD.replace(&format!("  {chance}\n  priority: 2\n  during: Rest\n\n"), "");
    assert_eq!(edited(WARD, chance, |at| Edit::Delete { at }).unwrap(), plain);
}

#[test]
fn only_an_inclusion_moves_into_a_parallel() {
    let moved = |text: &str, start: &str, down: bool| edited(text, start, |at| Edit::Move { at, down }).unwrap();
    let (round, lanes) =
        ("  Nurse: starts the round\n", "  parallel\n    do Chart: bed = 1\n    do Chart: bed = 2\n  end\n");
    let passed = WARD.replace(&format!("{round}{lanes}"), &format!("{lanes}{round}"));
    assert_eq!(moved(WARD, "Nurse: starts", true), passed);
    assert_eq!(moved(&passed, "Nurse: starts", false), WARD);
    assert_eq!(moved(WARD, "parallel", false), passed);
    let entered = moved(&passed, "do Rest", true);
    assert!(entered.contains("session\n  parallel\n    do Rest\n    do Chart"), "{entered}");
    assert_eq!(moved(&entered, "do Rest", false), passed);
    assert_eq!(edited(WARD, "parallel", |at| Edit::Delete { at }).unwrap(), WARD.replace(lanes, ""));
}

#[test]
fn the_page_offers_a_lane_only_inclusions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("ward.usage");
    std::fs::write(&path, WARD).unwrap();
    let session = EditSession::new(Workspace::open(&path).unwrap(), Binding::default(), vec![], Job::default());
    let model = &session.respond(&br#"{"ask": "view", "page": "flow 5"}"#[..]).unwrap()["model"];
    let interrupts: Vec<&Value> = model["flows"].as_array().unwrap().iter().map(|flow| &flow["interrupt"]).collect();
    assert_eq!(json!(interrupts), json!([false, false, true, true, false]));
    let lane = &model["page"]["rows"][4];
    assert_eq!((&lane["adds"], &lane["fields"][1]["among"]), (&json!(["do"]), &json!(["lanes"])));
}
