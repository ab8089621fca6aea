//! A resolved family test is a scenario of its product, with the probability that the product's chain gives it.

use std::collections::{BTreeSet, HashMap};

use usecast::internals::base::diagnostic::Diagnostic;
use usecast::internals::base::job::Job;
use usecast::internals::family::Space;
use usecast::internals::machine::Binding;
use usecast::internals::sample::family::{FamilyRequest, FamilySuite, Resolver, stored_model};
use usecast::internals::sample::{Criterion, Generator, Request, SamplingPlan, Wanted};
use usecast::internals::study::Study;
use usecast::internals::suite::{Event, Step, Test};

use crate::family::lines::{Writer, brute_force};

/// The tests as a reader of the file gets them.
fn stored(suite: &FamilySuite) -> Vec<Test<'static>> {
    let mut tests = Vec::new();
    let keep = |test: &Test| -> Result<(), Diagnostic> {
        tests.push(serde_json::from_str(&serde_json::to_string(test).unwrap()).unwrap());
        Ok(())
    };
    suite.stream(keep).unwrap();
    tests
}

fn kinds<'t>(tests: impl IntoIterator<Item = &'t Test<'t>>) -> BTreeSet<String> {
    tests.into_iter().flat_map(|test| &test.steps).map(|step| format!("{}: {}", step.use_case, step.text)).collect()
}

/// Gives how many fragments have several operands, and how many tests were resolved.
fn check(text: &str, seed: u64) -> (usize, usize) {
    let study = Study::parse(text).unwrap_or_else(|why| panic!("{why}\n{text}"));
    let job = Job::default();
    let family = &study.model.family;
    let Ok(space) = Space::new(family) else { return (0, 0) };
    let requests = [
        FamilyRequest::Cover(Criterion::All),
        FamilyRequest::Random(5),
        FamilyRequest::MostLikely { tests: 4, by_flow: false },
    ];
    let suites =
        requests.map(|request| FamilySuite::new(&study, &Binding::default(), request, None, seed, &job).unwrap());
    let suites = suites.map(|suite| (stored(&suite), suite.header));
    let covered = space.pairwise(&[], &job).unwrap().products;
    let mut resolutions = 0;
    let carried = stored_model(&suites[0].1, suites[0].1.family.as_ref().unwrap()).unwrap();
    for product in brute_force(family) {
        let binding = Binding::default().of(family, &product);
        let machine = study.machine(&binding).unwrap();
        let resolving = carried.machine(&binding).unwrap();
        let (chain, _) = study.chain(&machine, &job).unwrap();
        let sampling = SamplingPlan::MostLikely { wanted: Wanted::Count(100_000), by_flow: false };
        let generator =
            Generator::new(&machine, Some(&chain), &Request { sampling, seed, through: None, shard: None }, &job)
                .unwrap();
        let mut test_source = generator.test_source().unwrap();
        let all: HashMap<_, _> =
            generator.numbers().map(|n| test_source.test(n).unwrap()).map(|test| (test.key.clone(), test)).collect();
        for (index, (tests, header)) in suites.iter().enumerate() {
            let mut resolver = Resolver::new(header, &resolving, &job).unwrap();
            let mut taken = Vec::new();
            for test in tests {
                let context = format!("seed {seed}, {} for `{}`\n{text}", test.id, product.name);
                let resolved = resolver.resolve(test).unwrap_or_else(|why| panic!("{why}: {context}"));
                for one in &resolved {
                    let scenario = all.get(&one.key).unwrap_or_else(|| panic!("no scenario: {context}"));
                    assert!((one.probability / scenario.probability - 1.0).abs() < 1e-9, "{context}");
                    let shown = |step: &Step| (step.sentence(), step.lane, step.takes, step.costs, step.severity);
                    let mut written = test.steps.iter().map(shown);
                    assert!(
                        one.steps.iter().all(|step| written.any(|known| known == shown(step))),
                        "values: {context}"
                    );
                    assert!(
                        one.steps.iter().map(|it| it.lane).eq(scenario.steps.iter().map(|it| it.lane)),
                        "{context}"
                    );
                }
                if test.family.as_ref().unwrap().drawn_from == product.name {
                    assert!((resolved[0].probability / test.probability - 1.0).abs() < 1e-9, "{context}");
                }
                taken.extend(resolved);
            }
            if index == 0 && covered.contains(&product) {
                assert_eq!(kinds(&taken), kinds(all.values()), "seed {seed}, `{}`\n{text}", product.name);
            }
            resolutions += taken.len();
        }
    }
    let events = suites.iter().flat_map(|(tests, _)| tests).flat_map(Test::outline);
    (events.filter(|event| matches!(event, Event::Operand(_, 1))).count(), resolutions)
}

#[test]
fn a_resolved_test_is_a_scenario_of_its_product() {
    let mut fragments = 0;
    let mut resolutions = 0;
    let lines = std::env::var("USECAST_LINES").map_or(30, |lines| lines.parse().unwrap());
    for seed in 0..lines {
        let mut writer = Writer::new(seed);
        let (found_fragments, found_resolutions) =
            check(&(writer.variability(2, seed as usize % 2) + &writer.behaviour()), seed);
        fragments += found_fragments;
        resolutions += found_resolutions;
    }
    assert!(fragments > 100 && resolutions > 500, "only {fragments} fragments and {resolutions} tests were tried");
}

const EDITIONS: &str = "variation Edition: basic, full\nvariation Radio 0..1: wifi\nactor A\n";

#[test]
fn so_it_is_with_times_and_interrupts_that_vary() {
    let text = "data rang: bool = false\ndata low: bool = true\ndata lost: bool = false\n\
        pool Wait\nshort: uniform(1, 9)\nlong: uniform(20, 90)\nend\n\
        session\nA: waits {w from Wait}\ntakes value(w) * 1min\ncosts 1s\n\
        vary Edition\nvariant basic\nA: reads the dial\ntakes 5s\nvariant full\ndo Browse\nend\n\
        if wifi\nA: stops\ntakes 1s\nelse\nA: stops\ntakes value(w) * 2s\nend\n\
        System: rests\nseverity major\nend\n\
        use case Browse\nA: opens the menu\ntakes if wifi then 3s else 4s\nend\n\
        use case Ring\ninterrupts: every 1h when not rang\nset rang = true\nA: hears the bell\n\
        vary Edition\nvariant basic\nSystem: beeps\nseverity minor\nvariant full\nSystem: speaks\nseverity critical\nend\nend\n\
        use case Charge\ninterrupts: when low\nprecondition: full\nset low = false\nA: plugs in\nend\n\
        use case Lose\ninterrupts: 10% when wifi and not lost\nduring: Browse\nset lost = true\nA: walks off\nend\n";
    let (fragments, resolutions) = check(&format!("{EDITIONS}{text}"), 1);
    assert!(fragments > 5 && resolutions > 20, "only {fragments} fragments and {resolutions} tests were tried");
}

#[test]
fn so_it_is_with_lanes_that_take_turns_within_a_fragment() {
    let pay = "use case Pay\nvary Edition\nvariant basic\nA: pays cash\nvariant full\nA: taps\ntakes 2s\nA: signs\nend\n\
        System: thanks\nend\n";
    for lanes in ["do Pay\ndo Pay", "do Look\ndo Pay"] {
        let text =
            format!("{EDITIONS}{pay}use case Look\nA: looks\nA: leaves\nend\nsession\nparallel\n{lanes}\nend\nend\n");
        let (fragments, resolutions) = check(&text, 2);
        assert!(fragments > 2 && resolutions > 20, "only {fragments} fragments and {resolutions} tests were tried");
    }
}
