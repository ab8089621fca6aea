//! The strategies on models with carried values, made-up text and collections.

use std::collections::BTreeSet;

use usecast::internals::sample::{Generator, Request, SamplingPlan};
use usecast::internals::suite::{Assumption, Plan, Test};

use crate::support::*;

/// The masses of the tests that a stratified plan runs for certain. A search must find the same as the chain.
fn certain(text: &str, assumes: Assumption) -> Vec<f64> {
    let built = Built::new(text);
    let plan = Plan { reliability: Some("0.99".into()), ..plan(299) };
    let request = Request { sampling: SamplingPlan::Stratified(plan, assumes), seed: 1, through: None, shard: None };
    let [solved, searched] = [Some(&built.chain), None].map(|chain| {
        let masses = Generator::new(&built.machine, chain, &request, &built.job).unwrap().header.strata.unwrap().masses;
        masses.iter().map(|mass| (mass * 1e9).round() / 1e9).collect::<Vec<_>>()
    });
    assert_eq!(solved, searched, "{text}");
    solved
}

#[test]
fn no_test_stands_for_uses_that_send_or_accept_other_things() {
    let declarations = "actor U\ndata n: number\ndata note: text = \"a\"\nparam limit = 1\n\
        pool Two\nboth: \"a\", \"b\"\nend\npool Fresh\nfresh: unique(\"f\")\nend\npool Code\ncode: pattern(\"[ab]\")\nend\n\
        use case Send\ninput what: text\nU: sends {x = what}\nend\n\
        use case Pass\ninput what: Two\nU: passes {what}\nend\n";
    let profiles = "profile A 50%\nend\nprofile B 50%\nlimit = 2\nend\n";
    // Four uses in ten only leave. These are the masses of the tests for the other six, under each assumption.
    let rows: [(&str, &str, &[f64], &[f64]); 10] = [
        ("", "do Send: what = \"a\"", &[0.6], &[0.6]),
        ("", "either\ndo Send: what = \"a\"\nor\ndo Send: what = \"b\"\nend", &[], &[]),
        ("", "maybe 50%\nset note = \"b\"\nend\nU: sends {x = note}", &[], &[]),
        ("", "U: types {t from Two}\ndo Send: what = value(t)", &[0.3, 0.3], &[0.6]),
        ("", "U: types {t from Fresh}", &[], &[0.6]),
        ("", "U: types {t from Code}", &[], &[0.6]),
        ("", "U: asks\nSystem: gives {n into n}\nU: sends {x = n}", &[], &[0.6]),
        ("", "U: types {s from Two} {t from Two}\neither\ndo Pass: what = s\nor\ndo Pass: what = t\nend", &[], &[0.6]),
        (profiles, "do Send: what = \"a\"", &[0.6], &[0.6]),
        (profiles, "if limit > 1\nset note = \"b\"\nend\nU: sends {x = note}", &[], &[]),
    ];
    for (more, body, repeatable, uniform) in rows {
        let text =
            format!("{declarations}{more}session\neither 60%\n{body}\nor\nU: leaves\nend\nU: ends\nSystem: ends\nend");
        for (assumes, masses) in [(Assumption::Repeatable, repeatable), (Assumption::UniformPartitions, uniform)] {
            let mut expected = [masses, &[0.4]].concat();
            expected.sort_by(|a, b| b.total_cmp(a));
            assert_eq!(certain(&text, assumes), expected, "{assumes:?}: {body}");
        }
    }
}

/// Its chain with all data has millions of states. A note is burnt only while exactly two others are pinned.
const NOTES: &str = r#"
actor U
pool Title
  plain 90%: unique("note-")
  odd: pattern("[A-Z]{3}")
end
class Note: up to 6
  pinned: bool = false
  size: 1..9 = 1
  title: text
end
session
  repeat
    either 3 when count(x in Note) < 6
      U: writes {title from Title} in size {size from 1..9}
      new Note as made
      set made.title = value(title)
      set made.size = size
    or 3 when count(x in Note where not x.pinned) > 0
      U: takes {note from Note where not note.pinned}
      System: shows {title = note.title} in size {size = note.size}
      either
        U: pins it
        set note.pinned = true
      or when count(x in Note where x.pinned) == 2
        U: burns it
        delete note
        System: lists {titles = list(x.title for x in Note)}
      end
    or 1
      break
    end
  end
  U: leaves
end
"#;

fn unique_values<'t>(tests: &'t [Test]) -> Vec<&'t str> {
    let drawn = tests.iter().flat_map(|test| &test.steps).flat_map(|step| &step.args);
    drawn
        .filter(|arg| arg.partition.as_deref() == Some("plain"))
        .map(|arg| arg.value.as_ref().unwrap().as_str().unwrap())
        .collect()
}

#[test]
fn a_cover_takes_everything_and_asks_for_no_object_by_its_number() {
    let desk = Desk::new();
    desk.write("notes.usage", NOTES);
    let done = desk.run("generate notes.usage --cover --max-states 3000 -o all.jsonl");
    assert!(done.status == 0 && !done.err.contains("search"), "{}", done.err);
    let tests = desk.suite("all.jsonl", "notes.usage --cover --max-states 3000");
    // Three notes are written, two are taken, shown and pinned, and one is taken, shown, burnt and missed. Then U leaves.
    assert_eq!(tests.iter().map(|test| test.steps.len()).collect::<Vec<_>>(), [3 + 2 * 3 + 4 + 1]);
    let sentences: Vec<_> = tests[0].steps.iter().map(|step| step.sentence()).collect();
    let taken: BTreeSet<_> = sentences.iter().filter(|sentence| sentence.starts_with("takes")).collect();
    assert_eq!(Vec::from_iter(taken), ["takes Note1", "takes Note2", "takes Note3"]);
    let partitions = tests[0].steps.iter().filter_map(|step| step.args.first()?.partition.as_deref());
    assert_eq!(partitions.collect::<BTreeSet<_>>(), ["odd", "plain"].into());
}

#[test]
fn unique_values_are_unique_across_shards_and_repeat_with_the_seed() {
    let desk = Desk::new();
    desk.write("notes.usage", NOTES);
    for (index, strategy) in
        ["--random 20", "--random 6 --through 'burns it'", "--cover pairs --max-length 15"].iter().enumerate()
    {
        let suite = |name: &str, more: &str| {
            desk.suite(
                &format!("{name}{index}.jsonl"),
                &format!("notes.usage --max-states 3000 --seed 5 {strategy} {more}"),
            )
        };
        let whole = suite("whole", "");
        let mut shards = [suite("first", "--shard 1/2"), suite("second", "--shard 2/2")].concat();
        shards.sort_by(|a, b| a.id.cmp(&b.id));
        assert_eq!(shards, whole, "{strategy}");
        let values = unique_values(&whole);
        assert!(!values.is_empty() && values.iter().collect::<BTreeSet<_>>().len() == values.len(), "{strategy}");
    }
}
