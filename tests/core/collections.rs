//! A chain that does not tell a collection's objects apart has the figures, errors and paths of one that does.

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use usecast::internals::base::job::Job;
use usecast::internals::chain::{BuildError, Chain};
use usecast::internals::machine::{Belief, Binding, FirstSteps, Machine, Offer, Script, Walk, Weighing};
use usecast::internals::sample::{Generator, Request, SamplingPlan};
use usecast::internals::study::Study;

use crate::core::slicing::compare;
use crate::support::*;

fn for_figures(text: &str) -> Built {
    Built::of(Study::parse(text).unwrap(), &Binding::default().for_figures())
}

fn choose(n: usize, k: usize) -> usize {
    (1..=k).fold(1, |ways, i| ways * (n + 1 - i) / i)
}

/// Each of its steps leads back to one choice, so it has a state for each content of the collection.
fn two_flags(capacity: usize, attributes: &str, shown: &str) -> String {
    format!(
        "actor U\nclass Thing: up to {capacity}\na: bool = false\nb: bool = false\n{attributes}end\nsession\nrepeat\n\
        either when count(x in Thing) < {capacity}\nnew Thing as made\n{shown}\n\
        or when count(x in Thing where not x.a) > 0\nU: marks {{t from Thing where not t.a}}\nset t.a = true\n\
        or when count(x in Thing where not x.b) > 0\nU: flags {{t from Thing where not t.b}}\nset t.b = true\n\
        or when count(x in Thing) > 0\nU: drops {{t from Thing}}\ndelete t\n\
        or\nbreak\nend\nend\nend"
    )
}

#[test]
fn objects_of_two_booleans_have_a_state_for_each_multiset_and_carried_values_add_none() {
    let carried =
        "set made.title = \"new\"\nSystem: numbers it {n into made.number} among {all = list(x.title for x in Thing)}";
    for capacity in [1, 4, 16] {
        // Up to n objects of four kinds make C(n + 4, 4) multisets. The start is the one further state.
        for text in
            [two_flags(capacity, "", "U: adds one"), two_flags(capacity, "title: text\nnumber: number\n", carried)]
        {
            assert_eq!(for_figures(&text).chain.states(), choose(capacity + 4, 4) + 1, "{text}");
        }
    }
}

#[test]
fn whether_a_carried_variable_has_a_value_adds_no_state() {
    let model = |keeps: &str| {
        format!(
            "actor U\ndata on: bool = false\ndata token: text\nsession\nrepeat\neither when not on\nU: signs in\n\
            System: gives {keeps}\nset on = true\nor when on\nU: signs out with {{token}}\nset on = false\nor\nbreak\nend\nend\nend"
        )
    };
    // The start, the choice signed in and signed out, and the system's answer.
    assert_eq!(Built::new(&model("{t into token}")).chain.states(), 4);
    let study = Study::parse(&model("{t = ?}")).unwrap();
    let errors = study.check(&Binding::default(), &Job::default()).diagnostics;
    assert_eq!(errors[0].message(), "`token` is read before it has a value");
}

#[test]
fn objects_that_link_to_another_collection_have_a_state_for_each_partition_of_their_number() {
    let text = "actor U\nclass Box: up to 6\nend\nclass Ball: up to 6\nbox: Box\nend\nsession\nrepeat\n\
        either when count(x in Ball) < 6\nnew Box as b\nnew Ball as n\nset n.box = b\nU: starts a box\n\
        or when count(x in Ball) < 6 and count(x in Ball) > 0\nU: adds beside {other from Ball}\nnew Ball as n\nset n.box = other.box\n\
        or when count(b in Box where count(x in Ball where x.box == b) == 2) > 0\nU: sees a pair\n\
        or\nbreak\nend\nend\nend";
    // The partitions of 0 to 6, and the start.
    assert_eq!(for_figures(text).chain.states(), 1 + 1 + 2 + 3 + 5 + 7 + 11 + 1);
}

#[test]
fn a_profile_or_a_setting_changes_a_capacity() {
    // It fills the collection, and a step more would be an error.
    let text = |more: &str| {
        format!(
            "actor U\nparam room = 2\nprofile Large 50%\nroom = 5\nend\nprofile Small 50%\nend\nclass C: up to 2 * room\nend\n\
            session\nrepeat\nif count(x in C) == 2 * room{more}\nbreak\nend\nU: adds\nnew C as c\nend\nend"
        )
    };
    assert_close(for_figures(&text("")).analysis()["length"]["mean"].clone(), (10.0 + 4.0) / 2.0, 1e-12);
    let desk = Desk::new();
    desk.write("c.usage", text(""));
    assert_close(desk.run("analyze c.usage --set room=20 --json").json()["length"]["mean"].clone(), 40.0, 1e-12);
    desk.write("c.usage", text(" + 1"));
    desk.run("check c.usage --profile Small").refused("it may have 4 objects");
}

#[test]
fn the_number_of_objects_has_the_steady_state_of_its_queue() {
    // With no room for a second, adding and dropping alternate. A use ends after a drop, so half its steps see one.
    let text = "actor U\nclass C: up to 3\nend\nsession\nrepeat\nU: adds\nnew C as c\nU: drops\ndelete c\nmaybe 30%\nbreak\nend\nend\nend";
    let desk = Desk::new();
    desk.write("c.usage", text);
    let data = &desk.run("analyze c.usage --full --json").json()["data"];
    assert_eq!((data.as_array().unwrap().len(), &data[0]["name"]), (1, &"count(x in C)".into()));
    assert_close(data[0]["values"][1]["share"].clone(), 0.5, 1e-12);
}

/// Objects that are made, linked, changed and deleted at random. Many of these models have errors.
fn tangled_model(seed: u64) -> String {
    const HEAD: &str = "actor U\nclass B: up to 2\nend\nclass A: up to 3\non: bool = false\nsize: 0..1\nnext: A = none\n\
        home: B = none\nnote: text\nend\ndata last: A = none\ndata said: number\n\
        use case Flip\ninput it: A\nprecondition: not it.on\nU: flips\nset it.on = true\nend\nsession\nrepeat\neither\nbreak\n";
    const ANY: &str = "when count(x in A) > 0\nU: picks {a from A}\n";
    const MAKERS: [&str; 4] = [
        "new A as a\nset a.size = 0\nset a.note = \"x\"\nU: adds",
        "U: appends\nnew A as a\nset a.next = last\nset last = a\nSystem: calls it {n into a.note}",
        "U: adds {s from 0..1}\nnew A as last\nset last.size = s",
        "new A as a\nU: tries\ndelete a\nnew A as last\nset last.on = true",
    ];
    const OF_ONE: [&str; 13] = [
        "delete a",
        "delete a\nif last == none\nSystem: has no last\nend",
        "set last = a",
        "set a.next = last",
        "U: links it to {b from A}\nset a.next = b\nif b.next == a\nSystem: sees a ring\nend",
        "maybe\ndo Flip: it = a\nend",
        "if a.on and a.next != none\nSystem: sees a chain\nend",
        "if a.next != none and a.next.on\nSystem: sees ahead\ndelete a.next\nend",
        "if count(x in B) < 2\nnew B as a.home\nelse\nU: moves it to {h from B}\nset a.home = h\nend",
        "if count(x in A where x.home == a.home) == 2\nSystem: sees a pair\nend",
        "System: shows {n = a.note} of {s = a.size}",
        "System: reads {v = said ± a.size}\nSystem: gives {v into said}",
        "set a.note = \"#\" + 1 / count(x in A where not x.on)",
    ];
    const OTHERS: [&str; 5] = [
        "sum(if x.on then 2 else 1 for x in A)\nU: weighs",
        "when count(x in B) > 0\nU: razes {h from B}\ndelete h",
        "when last != none\nU: forgets\ndelete last",
        "\nSystem: lists {l = list(x.note for x in A where x.on)} and {t = sum(x.size for x in A)}",
        "\nSystem: gives {v into said}",
    ];
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut text = format!("{HEAD}or 1 when count(x in A) < 3\n{}\n", MAKERS.choose(&mut rng).unwrap());
    for part in OF_ONE.sample(&mut rng, 2) {
        text += &format!("or 1 {ANY}{part}\n");
    }
    let other = OTHERS.choose(&mut rng).unwrap();
    let weight = if other.starts_with("sum") { "" } else { "1 " };
    text.replacen("either\nbreak", "either 1\nbreak", 1) + &format!("or {weight}{other}\nend\nend\nend")
}

/// Each path to an arc, given in true numbers, is one that the whole machine can take.
fn check_paths(sliced: &Machine, chain: &Chain) {
    let ways = chain.shortest_ways();
    let whole = sliced.whole();
    for arc in (0..chain.arcs().len()).step_by(1 + chain.arcs().len() / 30) {
        let mut script = chain.script(whole, chain.way_to(chain.source(arc), &ways).into_iter().chain([arc]));
        let (marks, labels) = (script.marks.clone(), script.labels.len());
        let mut walk = Walk::new(whole);
        for _ in 0..labels {
            let step = walk.next_step(&mut script).unwrap().unwrap();
            let before = walk.clone();
            let label = walk.take_step(step, &mut script, |_, _, _| Ok(())).unwrap();
            if let Some(first @ Offer::Among(..)) =
                step.placeholders.first().map(|it| whole.offer(before.node, it, &before.data).unwrap())
            {
                assert!(first.chance(&label.values[0]) > 0.0);
            }
        }
        walk.settle().unwrap();
        let common = walk.marks.len().min(marks.len());
        assert_eq!(walk.marks[..common], marks[..common]);
    }
}

#[test]
fn symmetry_changes_no_figure_error_or_path_of_tangled_models() {
    let job = Job { max_states: 2500, ..Job::default() };
    let (mut smaller, mut faulty) = (0, 0);
    for seed in 0..70 {
        let study = Study::parse(&tangled_model(seed)).unwrap();
        let present = Binding { keeps_presence: true, ..Binding::default() };
        let with_presence = Chain::build(&study.machine(&present).unwrap(), &job);
        if matches!(with_presence, Err(BuildError::TooLarge(_))) {
            continue;
        }
        let [fewer, all] = compare(&study, &Binding::default());
        smaller += usize::from(fewer < all);
        faulty += usize::from(with_presence.is_err());
        let is_refused = study.check(&Binding::default(), &job).diagnostics.iter().any(|found| found.is_error());
        assert_eq!(is_refused, with_presence.is_err(), "{}", tangled_model(seed));
        if fewer > 0 {
            let built = Built::of(study, &Binding::default().for_figures());
            check_paths(&built.machine, &built.chain);
        }
    }
    assert!(smaller > 25 && faulty > 8, "{smaller} {faulty}");
}

#[test]
fn a_path_has_the_probability_that_the_forward_pass_gives_its_steps() {
    let (mut evident, mut hidden) = (0, 0);
    for seed in 0..70 {
        let machine = Study::parse(&tangled_model(seed).replacen("picks", "takes", 1))
            .unwrap()
            .machine(&Binding::default())
            .unwrap();
        let firsts = FirstSteps::of(&machine);
        let (job, sampling) = (Job::default(), SamplingPlan::Examples(8));
        let generator =
            Generator::new(&machine, None, &Request { sampling, seed, through: None, shard: None }, &job).unwrap();
        let Ok(mut source) = generator.test_source() else { continue };
        for number in 1..=8 {
            let Ok(test) = source.test(number) else { continue };
            let mut script = Script::default();
            (script.marks, script.labels) = (source.builder.marks.clone(), source.labels.clone());
            let (mut walk, mut weighing) = (Walk::new(&machine), Weighing::new(&mut script, firsts.as_ref()));
            while let Some(step) = walk.next_step(&mut weighing).unwrap() {
                walk.take_step(step, &mut weighing, |_, _, _| Ok(())).unwrap();
            }
            *if weighing.log().is_some() { &mut evident } else { &mut hidden } += usize::from(test.steps.len() > 2);
            let pass = source.labels.iter().try_fold(
                (Belief::unmarked(Walk::new(&machine)).unwrap(), 0.0),
                |(belief, log), label| {
                    belief.after(label).map(|after| after.map(|(belief, more)| (belief, log + more)).unwrap())
                },
            );
            if let Ok((belief, log)) = pass {
                assert!((test.log_probability - log - belief.log_end()).abs() < 1e-11, "{seed} {number}");
            }
        }
    }
    assert!(evident > 10 && hidden > 10, "{evident} {hidden}");
}
