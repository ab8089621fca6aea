//! Covering suites take all that can be taken, in nearly the fewest steps, with a chain and without.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usecast::internals::base::job::Job;
use usecast::internals::chain::{Chain, EXIT, START};
use usecast::internals::machine::{Binding, Label, Mark, Value};
use usecast::internals::sample::{Covering, Criterion, Generator, Request, SamplingPlan};
use usecast::internals::study::Study;

use super::random_models::random_model;
use crate::support::*;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Thing {
    Mark(Mark),
    Partition(Value),
}

fn things<'a>(criterion: Criterion, marks: &[Mark], labels: impl IntoIterator<Item = &'a Label>) -> BTreeSet<Thing> {
    let marks = marks.iter().filter(|mark| {
        matches!(
            (criterion, mark),
            (Criterion::Steps | Criterion::All, Mark::Step(_))
                | (Criterion::Branches | Criterion::All, Mark::Branch(_))
                | (Criterion::Requirements | Criterion::All, Mark::Requirement(_))
                | (Criterion::Pairs, Mark::Enter(_))
        )
    });
    let values = labels.into_iter().flat_map(|label| &label.values);
    let partitions = values
        .filter(|value| matches!((criterion, value), (Criterion::Pairs | Criterion::All, Value::Partition { .. })));
    marks.copied().map(Thing::Mark).chain(partitions.cloned().map(Thing::Partition)).collect()
}

struct Suite {
    /// The steps of each test, and what it takes.
    tests: Vec<(usize, BTreeSet<Thing>)>,
    notes: String,
}

impl Suite {
    /// As `generate` makes it, within so many states.
    fn new(text: &str, criterion: Criterion, max_length: Option<usize>, max_states: usize) -> Suite {
        let study = Study::parse(text).unwrap_or_else(|why| panic!("{why}"));
        let (machine, job) = (study.machine(&Binding::default()).unwrap(), Job { max_states, ..Job::default() });
        let chain = study.chain_within_limit(&machine, &job).unwrap().map(|(chain, _)| chain);
        let sampling = SamplingPlan::Cover(Covering { criterion, max_length });
        let request = Request { sampling, seed: 0, through: None, shard: None };
        let generator =
            Generator::new(&machine, chain.as_ref(), &request, &job).unwrap_or_else(|why| panic!("{why}\n{text}"));
        let mut source = generator.test_source().unwrap();
        let test = |number| {
            (source.test(number).unwrap().steps.len(), things(criterion, &source.builder.marks, &source.labels))
        };
        Suite { tests: generator.numbers().map(test).collect(), notes: generator.notes.join("\n") }
    }

    fn of(text: &str, criterion: Criterion) -> Suite {
        Suite::new(text, criterion, None, Job::MAX_STATES)
    }

    fn steps(&self) -> usize {
        self.tests.iter().map(|(steps, _)| steps).sum()
    }

    fn taken(&self) -> BTreeSet<Thing> {
        self.tests.iter().flat_map(|(_, things)| things.clone()).collect()
    }

    fn pairs(&self) -> BTreeSet<[&Thing; 2]> {
        pairs(self.tests.iter().map(|(_, things)| things))
    }
}

fn pairs<'t>(sets: impl Iterator<Item = &'t BTreeSet<Thing>>) -> BTreeSet<[&'t Thing; 2]> {
    sets.flat_map(|set| set.iter().flat_map(move |a| set.range(a..).map(move |b| [a, b]))).collect()
}

/// By brute force: each set of things that a use of at most so many steps can take, with the fewest that it needs.
fn uses(chain: &Chain, criterion: Criterion, max_length: usize) -> Vec<(usize, BTreeSet<Thing>)> {
    let of_arcs: Vec<_> = (0..chain.states() as u32)
        .flat_map(|state| chain.from(state))
        .map(|arc| things(criterion, chain.marks(arc), chain.label(arc).map(|label| &chain.labels[label])))
        .collect();
    let all: Vec<&Thing> = of_arcs.iter().flatten().collect::<BTreeSet<_>>().into_iter().collect();
    let bits: Vec<u64> =
        of_arcs.iter().map(|set| set.iter().map(|thing| 1 << all.binary_search(&thing).unwrap()).sum()).collect();
    let (mut uses, mut seen, mut open) = (vec![], HashSet::new(), BinaryHeap::from([Reverse((0, START, 0u64))]));
    while let Some(Reverse((steps, state, set))) = open.pop() {
        if steps > max_length || !seen.insert((state, set)) {
            continue;
        }
        if state == EXIT {
            uses.push((steps, (0..all.len()).filter(|bit| set >> bit & 1 == 1).map(|bit| all[bit].clone()).collect()));
            continue;
        }
        for (index, arc) in chain.arc_range(state).zip(chain.from(state)) {
            open.push(Reverse((steps + usize::from(chain.label(arc).is_some()), arc.target, set | bits[index])));
        }
    }
    uses
}

/// By brute force: the fewest steps in which some of these uses have all that any has.
fn fewest_steps<T: Ord>(uses: &[(usize, BTreeSet<T>)]) -> usize {
    let all: Vec<&T> = uses.iter().flat_map(|(_, set)| set).collect::<BTreeSet<_>>().into_iter().collect();
    let bits = |set: &BTreeSet<T>| set.iter().map(|thing| 1u64 << all.binary_search(&thing).unwrap()).sum::<u64>();
    let uses: Vec<(usize, u64)> = uses.iter().map(|(steps, set)| (*steps, bits(set))).collect();
    let (mut seen, mut open) = (HashSet::new(), BinaryHeap::from([Reverse((0, 0u64))]));
    loop {
        let Reverse((steps, set)) = open.pop().unwrap();
        let lacking = set.trailing_ones();
        if lacking as usize == all.len() {
            return steps;
        }
        if seen.insert(set) {
            let having = uses.iter().filter(|(_, more)| more >> lacking & 1 == 1);
            open.extend(having.map(|(length, more)| Reverse((steps + length, set | more))));
        }
    }
}

#[test]
fn a_suite_takes_all_that_fits_its_length_in_nearly_the_fewest_steps() {
    let (mut found, mut fewest, mut suites, mut worst) = (0, 0, 0, 1.0f64);
    for seed in 0..std::env::var("USECAST_MODELS").map_or(20, |models| models.parse().unwrap()) {
        let text = random_model(seed);
        let built = Built::new(&text);
        for criterion in [Criterion::Steps, Criterion::Branches, Criterion::Requirements] {
            if criterion == Criterion::Branches && built.study.model.branches.len() > 14 {
                continue;
            }
            let all = uses(&built.chain, criterion, usize::MAX);
            let Some((shortest, _)) = all.iter().find(|(_, set)| !set.is_empty()) else { continue };
            for max_length in [None, Some(shortest + 3)] {
                let fitting: Vec<_> =
                    all.iter().filter(|(steps, _)| max_length.is_none_or(|most| *steps <= most)).cloned().collect();
                let suite = Suite::new(&text, criterion, max_length, Job::MAX_STATES);
                let can_take = |uses: &[(usize, BTreeSet<Thing>)]| {
                    uses.iter().flat_map(|(_, set)| set.clone()).collect::<BTreeSet<_>>()
                };
                assert_eq!(suite.taken(), can_take(&fitting), "seed {seed}, {criterion:?}");
                assert_eq!(suite.notes.contains("no test of at most"), can_take(&fitting) != can_take(&all));
                assert!(suite.tests.iter().all(|(steps, _)| max_length.is_none_or(|most| *steps <= most)));
                let least = fewest_steps(&fitting);
                (found, fewest, suites) = (found + suite.steps(), fewest + least, suites + 1);
                worst = worst.max(suite.steps() as f64 / least as f64);
            }
        }
    }
    println!("{suites} suites have {found} steps where {fewest} are the fewest, and the worst ratio is {worst}");
    assert!(suites > 80 && found >= fewest && found as f64 <= 1.02 * fewest as f64 && worst <= 1.2);
}

#[test]
fn where_each_arc_has_its_own_step_the_steps_cost_little_more_than_the_postmans_tour() {
    let mut dice = ChaCha8Rng::seed_from_u64(1);
    let mut text = "actor U\nsession\nU: arrives\ngoto S0\n".to_string();
    for state in 0..20 {
        let next = if state < 19 { format!("goto S{}", state + 1) } else { "quit".into() };
        text += &format!("state S{state}\neither\nU: leaves {state}\n{next}\n");
        for jump in 0..dice.random_range(1..=3) {
            text += &format!("or\nU: jumps {state} {jump}\ngoto S{}\n", dice.random_range(0..20));
        }
        text += "end\n";
    }
    let [found, fewest] =
        [Criterion::Steps, Criterion::Arcs].map(|criterion| Suite::of(&(text.clone() + "end"), criterion).steps());
    assert!(found >= fewest && found as f64 <= 1.05 * fewest as f64, "{found} for {fewest}");
}

fn menu(tasks: usize) -> String {
    let use_cases: String =
        (0..tasks).map(|i| format!("use case Task {i}\nU: starts {i}\nSystem: finishes {i}\nend\n")).collect();
    let choices: String = (0..tasks).map(|i| format!("or\ndo Task {i}\n")).collect();
    format!("actor U\n{use_cases}session\nrepeat\neither 10%\nbreak\n{choices}end\nend\nend")
}

#[test]
fn large_models_are_covered_in_their_fewest_steps() {
    let fields: String = (0..300).map(|i| format!("maybe 50%\nU: fills {i}\nSystem: checks {i}\nend\n")).collect();
    let wizard = format!("actor U\nsession\nrepeat\nU: opens\n{fields}maybe 50%\nbreak\nend\nend\nend");
    let level =
        |i| format!("use case L{i}\neither\nU: left {i}\ndo L{0}\nor\nU: right {i}\ndo L{0}\nend\nend\n", i + 1);
    let levels: String = (0..40).map(level).collect();
    let layers = format!("actor U\n{levels}use case L40\nSystem: arrives\nend\nsession\ndo L0\nend");
    // Each step comes once, but for the one that ends both ways through the layers.
    for (text, max_length, tests, steps) in
        [(menu(200), None, 1, 400), (menu(200), Some(21), 20, 400), (wizard, None, 1, 601), (layers, None, 2, 82)]
    {
        let suite = Suite::new(&text, Criterion::Steps, max_length, Job::MAX_STATES);
        assert_eq!((suite.tests.len(), suite.steps()), (tests, steps));
    }
}

/// A desk whose use cases and partitions cannot all meet. What it stores and shows makes its full chain large.
const DESK: &str = "actor U\npool Card\ngood: 1\nstolen: 2\nend\npool Sum\nsmall: 1\nlarge: 2\nend\npool Tongue\nda: 1\nfi: 2\nsv: 3\nend\n\
    use case Pay\nU: pays {sum from Sum}\nend\nuse case Ask\nU: asks\nend\nuse case Call\nSystem: calls for help\nend\n\
    session\nU: picks {tongue from Tongue} at {desk from 1..300}\nU: shows {card from Card}\nif card == stolen\ndo Call\nelse\n\
    either\ndo Pay\nor\ndo Ask\nend\nmaybe 10%\ndo Pay\nend\nend\nSystem: thanks at {desk}\nend";

#[test]
fn pairs_are_exactly_those_that_can_meet() {
    for (text, max_length, max_states) in
        [(DESK, 99, 100_000), (DESK, 4, 100_000), (DESK, 99, 200), (&menu(6), 6, 100_000)]
    {
        let all = uses(&Built::new(text).chain, Criterion::Pairs, max_length);
        let suite = Suite::new(text, Criterion::Pairs, Some(max_length), max_states);
        assert_eq!(suite.pairs(), pairs(all.iter().map(|(_, set)| set)));
        assert_eq!(suite.notes.contains("no test of at most"), max_length < 99 && text == DESK, "{}", suite.notes);
        assert!(suite.notes.contains("can meet") && !suite.notes.contains("may not"), "{}", suite.notes);
        let fewest =
            fewest_steps(&all.iter().map(|(steps, set)| (*steps, pairs([set].into_iter()))).collect::<Vec<_>>());
        assert!(suite.steps() as f64 <= 1.15 * fewest as f64, "{} for {fewest}", suite.steps());
    }
}

#[test]
fn the_pairs_of_a_form_take_about_as_many_tests_as_a_covering_array() {
    // Two values need the least n with C(n - 1, ⌈n/2⌉) fields (Katona; Kleitman and Spencer). Four of three need 3².
    for (fields, values, fewest) in [(4, 2, 5), (10, 2, 6), (35, 2, 8), (4, 3, 9)] {
        let partitions: String = (0..values).map(|value| format!("v{value}: {value}\n")).collect();
        let pools: String = (0..fields).map(|i| format!("pool P{i}\n{partitions}end\n")).collect();
        let steps: String = (0..fields).map(|i| format!("U: enters {{x{i} from P{i}}}\n")).collect();
        let suite = Suite::of(&format!("actor U\n{pools}session\n{steps}end"), Criterion::Pairs);
        assert_eq!(suite.pairs().len(), fields * values + fields * (fields - 1) / 2 * values * values);
        assert!(suite.tests.len() as f64 <= 1.4 * f64::from(fewest), "{} for {fewest}", suite.tests.len());
    }
}

#[test]
fn without_a_chain_the_machine_is_searched_for_all_that_the_chain_has() {
    for seed in 0..8 {
        let text = random_model(seed);
        let chain = Built::new(&text).chain;
        let reachable = things(Criterion::All, &chain.paths.concat(), &chain.labels);
        let suite = Suite::new(&text, Criterion::All, None, 2);
        assert!(suite.taken() == reachable && suite.notes.contains("may or may not"), "seed {seed}");
    }
    // Each knob is turned once, and both answers come on the way.
    for max_length in [None, Some(8)] {
        let suite = Suite::new(&counters(12), Criterion::Steps, max_length, 1000);
        assert_eq!((suite.taken().len(), suite.steps()), (14, 24));
        assert!(suite.tests.iter().all(|(steps, _)| *steps <= max_length.unwrap_or(24)));
    }
}

#[test]
fn a_search_finds_what_lies_deep_and_does_not_call_the_rest_unreachable() {
    let deep =
        "if level0 == 3 and level5 == 8\nSystem: rings\nend\nif level1 + level2 > 18\nSystem: dreams\nend\nmaybe 10%";
    let suite = Suite::new(&counters(12).replace("maybe 10%", deep), Criterion::Steps, None, 20_000);
    assert!(suite.taken().len() == 15 && suite.notes.contains("may or may not be reachable"), "{}", suite.notes);
}

#[test]
fn every_kind_is_stored_and_traced_and_supports_no_claim() {
    let desk = Desk::new();
    let mut ids = BTreeSet::new();
    for kind in ["steps", "branches", "requirements", "pairs", "steps --max-length 16", "arcs --max-length 40"] {
        let tests = desk.suite("suite.jsonl", &format!("atm.usage --cover {kind}"));
        assert!(ids.insert(tests[0].id.clone()), "{kind}");
        let name = format!("\"strategy\":\"cover-{}\"", kind.split(' ').next().unwrap());
        let again = desk.run("emit suite.jsonl --format jsonl").out;
        assert!(again == desk.read("suite.jsonl") && again.contains(&name), "{kind}");
        let cases: String = tests.iter().map(|test| format!("<testcase name=\"{}\"/>", test.id)).collect();
        desk.write("passed.xml", format!("<testsuite>{cases}</testsuite>"));
        let found = desk.run("assess suite.jsonl passed.xml --reliability 1% --json").json();
        assert!(
            found["claim"] == "not shown" && found["tests"] == 0 && found["outside"]["pass"] == tests.len(),
            "{found}"
        );
        let traced = desk.run(&format!("trace atm.usage suite.jsonl passed.xml --from {}", tests[0].id));
        assert!(traced.out.contains("use case Sign in"), "{}{}", traced.out, traced.err);
    }
}

#[test]
fn what_cannot_be_covered_is_named_or_refused() {
    let desk = Desk::new();
    desk.write("m.usage", "actor U\nsession\nU: comes\nmaybe 5%\nU: asks\nU: waits\nend\nU: goes\nend");
    let note =
        desk.run("generate m.usage --cover steps --max-length 3").err.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        note.contains("can take step `U: asks` (4 steps) or step `U: waits` (4 steps); `--max-length 4`"),
        "{note}"
    );
    for (options, reason) in [
        ("--cover --max-length 1", "the shortest that does has 2"),
        ("--cover requirements", "nothing to cover"),
        ("--cover pairs", "nothing to cover"),
        ("--random 5 --max-length 9", "cannot be used with"),
    ] {
        desk.run(&format!("generate m.usage {options}")).refused(reason);
    }
}

const WARD: &str = include_str!("../editor/ward.usage");

#[test]
fn interrupts_and_lanes_are_covered_with_a_chain_and_without() {
    let built = Built::new(WARD);
    for criterion in [Criterion::All, Criterion::Steps, Criterion::Branches, Criterion::Requirements, Criterion::Pairs]
    {
        let arcs = (0..built.chain.states() as u32).flat_map(|state| built.chain.from(state));
        let of_arc =
            |arc| things(criterion, built.chain.marks(arc), built.chain.label(arc).map(|it| &built.chain.labels[it]));
        let all: BTreeSet<_> = arcs.flat_map(of_arc).collect();
        let [exact, searched] = [Job::MAX_STATES, 5].map(|states| Suite::new(WARD, criterion, None, states));
        assert!(searched.notes.contains("search") && exact.taken() == all && searched.taken() == all, "{criterion:?}");
        assert!(criterion != Criterion::Pairs || exact.pairs() == searched.pairs());
    }
}
