//! Claims for other weights: against closed forms, against the worst system over all uses, and in campaigns.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use usecast::internals::assess::{Terms, Weighed, carry_over};
use usecast::internals::base::job::Job;
use usecast::internals::chain::{Chain, EXIT, START, StateId};
use usecast::internals::machine::Binding;
use usecast::internals::sample::SamplingPlan;
use usecast::internals::stats;
use usecast::internals::study::Study;
use usecast::internals::syntax::Document;

use crate::support::*;

/// `how` holds settings, and perhaps a profile's name.
fn bind(text: &str, how: &str) -> (Study, Binding) {
    let (settings, profile): (Vec<_>, Vec<_>) =
        how.split_whitespace().map(String::from).partition(|it| it.contains('='));
    let study = Study::with_settings(Document::parse(Path::new("m.usage"), text), &settings);
    (
        study.unwrap_or_else(|why| panic!("{why}\n{text}")),
        Binding { profile: profile.first().cloned(), ..Binding::default() },
    )
}

fn try_carry(text: &str, old: &str, new: &str, tested: f64) -> Result<(f64, Terms), String> {
    let sides = [old, new].map(|how| bind(text, how));
    let machines = sides.each_ref().map(|(study, binding)| study.machine(binding).unwrap());
    let [old, new] = [0, 1].map(|side| Weighed { study: &sides[side].0, machine: &machines[side] });
    carry_over(tested, old, new, &Job::default()).map_err(|why| why.to_string())
}

const TESTED: f64 = 1e-3;

#[track_caller]
fn carry(text: &str, old: &str, new: &str) -> (f64, Terms) {
    try_carry(text, old, new, TESTED).unwrap_or_else(|why| panic!("{why}"))
}

/// The bound is Hölder's with this sum, at an exponent that is about the best.
#[track_caller]
fn check(text: &str, [old, new]: [&str; 2], untested: f64, sum: impl Fn(f64) -> f64) {
    let (theta, terms) = carry(text, old, new);
    let at = |a: f64| untested + TESTED.powf(1.0 - 1.0 / a) * sum(a).powf(1.0 / a);
    let exact = at(terms.exponent.expect("a finite exponent"));
    let best = (1..4000).map(|step| at(1.0 + 1.003f64.powi(step) / 1000.0)).fold(1.0, f64::min);
    assert!(exact <= theta && theta <= exact * 1.002 && theta <= best * 1.01, "{theta} {exact} {best} {terms:?}");
    assert_close(terms.untested, untested, 1e-6);
}

#[track_caller]
fn check_limit(text: &str, [old, new]: [&str; 2], untested: f64, ratio: f64) {
    let (theta, terms) = carry(text, old, new);
    assert_eq!(terms.exponent, None, "{terms:?}");
    assert_close(theta, untested + ratio * TESTED, 1e-6);
}

const ONCE: &str = "actor U\nparam p = 10%\nsession\nU: starts\nmaybe p\nU: asks\nend\nU: leaves\nSystem: ends\nend";
const LOOP: &str =
    "actor U\nparam p = 50%\nsession\nrepeat\nU: asks\nSystem: answers\nmaybe 1 - p\nbreak\nend\nend\nend";

fn moment(new: f64, old: f64, a: f64) -> f64 {
    new * (new / old).powf(a - 1.0)
}

fn geometric(new: f64, old: f64, a: f64) -> f64 {
    let round = moment(new, old, a);
    if round < 1.0 { moment(1.0 - new, 1.0 - old, a) / (1.0 - round) } else { f64::INFINITY }
}

#[test]
fn one_choice_gives_its_greatest_ratio_or_its_moment() {
    check_limit(ONCE, ["", "p=30%"], 0.0, 3.0);
    check_limit(ONCE, ["", "p=0"], 0.0, 1.0 / 0.9);
    check_limit(ONCE, ["", "p=10%"], 0.0, 1.0);
    check(ONCE, ["p=0.0001%", "p=0.01%"], 0.0, |a| moment(1e-4, 1e-6, a) + moment(1.0 - 1e-4, 1.0 - 1e-6, a));
}

#[test]
fn a_loop_is_summed_only_where_its_sum_is_finite() {
    for (old, new) in [(0.5, 0.6), (0.5, 0.9), (0.9, 0.95), (0.9999, 0.99991), (0.01, 0.5)] {
        check(LOOP, [&format!("p={old}"), &format!("p={new}")], 0.0, |a| geometric(new, old, a));
    }
    // Shorter uses are at most as much likelier as the shortest is.
    check_limit(LOOP, ["", "p=20%"], 0.0, 0.8 / 0.5);
    assert_eq!(carry(LOOP, "p=1%", "p=99.99%").0, 1.0);
}

#[test]
fn a_wide_loop_is_as_good_as_a_narrow_one() {
    let text = counters(2).replace("maybe 10%", "maybe 1 - p").replace("actor U", "actor U\nparam p = 90%");
    check(&text, ["", "p=93%"], 0.0, |a| geometric(0.93, 0.9, a));
}

#[test]
fn uses_that_no_test_could_draw_count_as_failing() {
    check_limit(ONCE, ["p=0", "p=2%"], 0.02, 0.98);
    assert_eq!(carry(ONCE, "p=0", "p=2%").1.untested_at, ["m.usage:5:1"]);
    assert_eq!(carry(ONCE, "p=0", "p=100%").0, 1.0);
    let guarded = ONCE.replace("maybe p", "maybe 5% when p > 50%");
    check_limit(&guarded, ["", "p=1"], 0.05, 0.95);
    // The fourth round is new, and comes in one use of eight.
    let bounded = "actor U\nparam most = 3\ndata n: 0..most = 0\nsession\nrepeat\nU: adds\nset n = n + 1\n\
        either 50% when n < most\nU: goes on\nor\nbreak\nend\nend\nU: leaves\nSystem: ends\nend";
    check_limit(bounded, ["", "most=9"], 0.125, 1.0);
    check_limit(bounded, ["most=9", ""], 0.0, 2.0);
}

#[test]
fn a_step_that_sends_or_expects_something_else_was_not_tested() {
    let model = |line: &str| {
        format!(
            "actor U\nparam fee = 2\ndata total: 0..9 = 0\ndata sum: number = 0\npool P\nany: 1, 2\nend\n\
            session\nU: pays {{x from P}}\nmaybe 1%\nU: orders\n{line}\nend\nU: looks\nSystem: shows {{total}} and {{sum}}\nend"
        )
    };
    for line in
        ["U: sends {n = fee}", "System: charges {n = value(x) * fee}", "set total = fee", "if fee > 2\nU: waits\nend"]
    {
        check_limit(&model(line).replace(" and {sum}", ""), ["", "fee=3"], 0.01, 1.0);
    }
    // No state shows a carried value, so none that is set is trusted.
    assert_eq!(carry(&model("set sum = fee"), "", "fee=3").0, 1.0);
}

const DRAWS: &str = "actor U\nparam w = 10%\nparam a = 10\nparam b = 1\nparam top = 100\n\
    pool P\nlow: 1, 2\nhigh w: VALUES\nend\nsession\nU: sends {x from P} and {n from 1..top}\nSystem: shows {x}\nend";

#[test]
fn draws_count_though_the_chain_leaves_them_out() {
    let text = DRAWS.replace("VALUES", "uniform(b, a)");
    check_limit(&text, ["", "w=40%"], 0.0, 4.0);
    check_limit(&text, ["", "top=20"], 0.0, 5.0);
    check_limit(&text, ["", "top=125"], 0.2, 0.8);
    check_limit(&text, ["top=1000000000", "top=500000000"], 0.0, 2.0);
    check_limit(&text, ["", "a=2"], 0.0, 5.0);
    check_limit(&text, ["", "a=20"], 0.05, 1.0);
    check_limit(&text, ["b=0.5", "a=11.5 b=6.5"], 0.03, 9.5 / 5.0);
    // No whole number stands for a fraction.
    check_limit(&text, ["", "a=9.5"], 0.1, 1.0);
    let fixed = text.replace("x from P}", "x from P.high}");
    check_limit(&fixed, ["", "a=2"], 0.0, 5.0);
    let late = text.replace("session", "data y: P = high\nsession\nU: tells {y}");
    assert!(try_carry(&late, "", "a=2", TESTED).unwrap_err().contains("no step draws this one"));
}

#[test]
fn continuous_values_count_by_their_densities() {
    let integral = |ln_old: &dyn Fn(f64) -> f64, ln_new: &dyn Fn(f64) -> f64, a: f64| {
        let term = |x: f64| (a * ln_new(x) + (1.0 - a) * ln_old(x)).exp();
        (0..20_000).map(|step| term((f64::from(step) + 0.5) / 50.0) / 50.0).sum::<f64>()
    };
    let normal =
        |mean: f64, sd: f64| move |x: f64| -((x - mean) / sd).powi(2) / 2.0 - (sd * std::f64::consts::TAU.sqrt()).ln();
    let exponential = |mean: f64| move |x: f64| -x / mean - mean.ln();
    let check_at = |values: &str, hows: [&str; 2], old: &dyn Fn(f64) -> f64, new: &dyn Fn(f64) -> f64| {
        let (theta, terms) = carry(&DRAWS.replace("VALUES", values), hows[0], hows[1]);
        let a = terms.exponent.unwrap();
        assert_close(theta, TESTED.powf(1.0 - 1.0 / a) * (0.9 + 0.1 * integral(old, new, a)).powf(1.0 / a), 1e-4);
    };
    for values in ["normal(a, b)", "lognormal(a, b)"] {
        check_at(values, ["a=50 b=2", "a=51 b=2"], &normal(50.0, 2.0), &normal(51.0, 2.0));
        check_at(values, ["a=50 b=2", "a=49 b=2.5"], &normal(50.0, 2.0), &normal(49.0, 2.5));
    }
    check_at("exponential(a)", ["a=2", "a=3"], &exponential(2.0), &exponential(3.0));
    let always = DRAWS.replace("w = 10%", "w = 100%");
    assert!(carry(&always.replace("VALUES", "exponential(a)"), "", "a=5").0 <= 2.0 * TESTED * (1.0 + 1e-6));
    assert!(carry(&always.replace("VALUES", "normal(a, b)"), "", "b=0.5").0 <= 2.0 * TESTED * (1.0 + 1e-6));
    assert_eq!(carry(&always.replace("VALUES", "normal(a, b)"), "", "b=0").0, 1.0);
}

#[test]
fn a_value_that_a_placeholder_draws_by_naming_its_partition_is_refused() {
    let text = "actor U\nparam top = 100\npool P\nsmall: uniform(1, 10)\nlarge: uniform(11, top)\nend\nsession\n\
        U: picks {x from P.small}\nU: pays {sum = if x == small then large else x}\nSystem: accepts\nend";
    assert!(try_carry(text, "", "top=1000", TESTED).unwrap_err().contains("no step draws this one"));
}

#[test]
fn a_population_is_shared_out_among_its_profiles() {
    let profiles = "profile A 80%\np = 10%\nend\nprofile B 20%\np = 50%\nend\nprofile C\np = 25%\nend\nsession";
    let text = ONCE.replace("session", profiles);
    // A use is at most 5 times as likely under B as under A.
    check_limit(&text, ["", "B"], 0.0, 1.0 / (0.8 / 5.0 + 0.2));
    check_limit(&text, ["", "C"], 0.0, 1.0 / (0.8 / 2.5 + 0.2 / 1.5));
    check_limit(&text, ["C", ""], 0.0, 0.8 * 1.2 + 0.2 * 2.0);
    check_limit(&text, ["", "p=40%"], 0.0, 4.0);
}

const RETRY: &str = "actor U\nparam p = 10%\nparam busy = 1%\ndata n: 0..3 = 0\nsession\nrepeat\nset n = if n < 3 then n + 1 else 3\n\
    either p\nU: hurries\nor\nU: asks\nend\neither busy when n < 3\nSystem: is busy\nor\nSystem: answers\nbreak\nend\nend\nend";

#[test]
fn the_system_makes_its_own_choices_as_badly_as_it_can() {
    let text = RETRY.to_string();
    // It may be busy twice in every use, though the weights say one use in 10,000.
    let (theta, terms) = carry(&text, "p=0.0001%", "p=0.01%");
    let a = terms.exponent.unwrap();
    let sum = (moment(1e-4, 1e-6, a) + moment(1.0 - 1e-4, 1.0 - 1e-6, a)).powi(3);
    assert_close(theta, TESTED.powf(1.0 - 1.0 / a) * sum.powf(1.0 / a), 1e-3);
    assert!(terms.own_choices);
    check_limit(&text, ["", "p=20%"], 0.0, 8.0);
    assert!(try_carry(&text, "", "busy=90%", TESTED).unwrap_err().contains("makes its own choices otherwise"));
    // What was allowed in the tests would be a failure now, and the other way round.
    assert_eq!([carry(&text, "", "busy=0").0, carry(&text, "busy=0", "").0], [1.0; 2]);
    let endless = text.replace(" when n < 3", "");
    assert_eq!(carry(&endless, "", "p=11%").0, 1.0);
    // A loop that it may stay in does no harm if the weights in it are the same.
    let before =
        endless.replace("either p", "either 30%").replace("repeat", "maybe p\nU: starts\nend\nU: waits\nrepeat");
    check(&before, ["p=0.0001%", "p=0.01%"], 0.0, |a| moment(1e-4, 1e-6, a) + moment(1.0 - 1e-4, 1.0 - 1e-6, a));
}

#[test]
fn a_system_that_could_pick_the_path_or_the_profile_is_refused() {
    let hidden = "actor U\nparam p = 10%\ndata ill: bool = false\nsession\nmaybe p\nset ill = true\nend\nU: asks\n\
        if ill\nSystem: refuses\nelse\nSystem: answers\nend\nend";
    assert!(try_carry(hidden, "", "p=20%", TESTED).unwrap_err().contains("m.usage:8"));
    let text = RETRY.to_string();
    let mixed =
        |setting: &str| text.replace("session", &format!("profile A 50%\n{setting}\nend\nprofile B 50%\nend\nsession"));
    assert!(try_carry(&mixed("busy = 5%"), "", "A", TESTED).unwrap_err().contains("one profile otherwise"));
    assert!(carry(&mixed("p = 20%"), "", "A").0 <= 2.0 * TESTED);
}

#[test]
fn an_answer_that_only_echoes_a_drawn_value_is_no_choice() {
    let text = "actor U\nparam p = 10%\npool Load\nany: uniform(1, 5)\nend\nsession\neither p\nU: waits\nor\nU: waits\nend\n\
        U: loads {kg from Load}\nSystem: shows {minutes = 2 * value(kg)}\nend";
    check_limit(text, ["", "p=20%"], 0.0, 2.0);
}

#[test]
fn rates_and_lanes_carry_over_and_times_do_not() {
    let text = "actor U\nparam gap = 8h\nparam night = 8h\nparam wait = 1s\n\
        use case Sleep\nU: sleeps\ntakes night\ncosts wait\nSystem: logs\nend\n\
        use case Call\ninterrupts: every gap\nU: calls\nSystem: rings\nend\n";
    // A call comes before the sleep with the odds night/gap.
    check(text, ["", "gap=6h"], 0.0, |a| geometric(4.0 / 7.0, 0.5, a));
    check_limit(text, ["", "wait=2s"], 0.0, 1.0);
    assert_eq!(carry(text, "", "night=9h").0, 1.0);
    let drawn = text.replace("U: sleeps\ntakes night", "U: sleeps {x from P}\ntakes night * value(x)");
    assert_eq!(carry(&(drawn + "pool P\nany: 1, 2\nend"), "", "night=9h").0, 1.0);
    let lanes = format!("{text}session\nparallel\ndo Sleep\ndo Sleep\nend\nend");
    check(&lanes, ["", "gap=7.5h"], 0.0, |a| geometric(8.0 / 15.5, 0.5, a).powi(2));
}

#[test]
fn the_objects_of_a_collection_need_no_order() {
    let text = "actor U\nparam p = 50%\nclass Item: up to 6\nsize: 0..3 = 0\nend\ndata it: Item = none\nsession\nrepeat\n\
        either when count(x in Item) < 6\nnew Item as it\nU: adds\nor when count(x in Item where x.size < 3) > 0\n\
        U: grows {it from Item where it.size < 3}\nset it.size = it.size + 1\nor\nU: waits\nend\nSystem: answers\n\
        maybe 1 - p\nbreak\nend\nend\nend";
    check(text, ["", "p=60%"], 0.0, |a| geometric(0.6, 0.5, a));
}

/// Every use of a model without loops, as a test sees it, with its probability.
fn uses(text: &str, how: &str) -> BTreeMap<Vec<String>, f64> {
    fn follow(built: &Built, state: StateId, steps: Vec<String>, chance: f64, all: &mut BTreeMap<Vec<String>, f64>) {
        let chain: &Chain = &built.chain;
        if state == EXIT {
            return *all.entry([steps, vec!["end".into()]].concat()).or_default() += chance;
        }
        for arc in chain.from(state) {
            let step = chain.label(arc).map(|label| chain.labels[label].show(&built.study.model));
            follow(
                built,
                arc.target,
                steps.iter().cloned().chain(step).collect(),
                chance * chain.probability(arc),
                all,
            );
        }
    }
    let (study, binding) = bind(text, how);
    let mut all = BTreeMap::new();
    follow(&Built::of(study, &binding), START, vec![], 1.0, &mut all);
    all
}

/// What can follow these steps, with its probability. The system's steps are apart from the others, which total one.
fn next_steps(uses: &BTreeMap<Vec<String>, f64>, steps: &[String]) -> (Vec<String>, BTreeMap<String, f64>) {
    let mut next = BTreeMap::<String, f64>::new();
    for (whole, chance) in uses.range(steps.to_vec()..).take_while(|(whole, _)| whole.starts_with(steps)) {
        *next.entry(whole[steps.len()].clone()).or_default() += chance;
    }
    let answers = next.keys().filter(|step| step.starts_with("System")).cloned().collect();
    next.retain(|step, _| !step.starts_with("System"));
    let total: f64 = next.values().sum();
    (answers, next.into_iter().map(|(step, chance)| (step, chance / total)).collect())
}

/// The old and the new probability of each use, with a system that makes its own choices by this seed alone.
/// A use that the new weights' tests would fail, and the old ones' pass, has no old probability.
fn real_uses(sides: &[BTreeMap<Vec<String>, f64>; 2], seed: u64) -> Vec<[f64; 2]> {
    let mut all = Vec::new();
    let mut open = vec![(vec![], [1.0, 1.0])];
    while let Some((steps, [p, q])) = open.pop() {
        if p == 0.0 || steps.last().is_some_and(|step| step == "end") {
            all.push([p, q]);
            continue;
        }
        let [(old_answers, old), (answers, new)] = sides.each_ref().map(|side| next_steps(side, &steps));
        let mut hasher = DefaultHasher::new();
        (seed, &steps).hash(&mut hasher);
        let pick = hasher.finish() as usize % (old_answers.len() + usize::from(!old.is_empty()));
        let after = |step: &String| [&steps[..], std::slice::from_ref(step)].concat();
        match old_answers.get(pick) {
            Some(answer) if answers.contains(answer) => open.push((after(answer), [p, q])),
            None if !new.is_empty() => {
                let both = |step: &String, chance: &f64| [p * old.get(step).unwrap_or(&0.0), q * chance];
                open.extend(new.iter().map(|(step, chance)| (after(step), both(step, chance))));
            }
            _ => all.push([0.0, q]),
        }
    }
    all
}

/// The most that can fail under the new weights where `tested` fails under the old (Neyman and Pearson).
fn worst(mut uses: Vec<[f64; 2]>, mut tested: f64) -> f64 {
    uses.sort_by(|one, other| (one[0] / one[1]).total_cmp(&(other[0] / other[1])));
    let mut failing = 0.0;
    for [p, q] in uses {
        let part = if p <= tested { 1.0 } else { tested / p };
        tested = (tested - part * p).max(0.0);
        failing += part * q;
    }
    failing
}

fn random_block(dice: &mut ChaCha8Rng, depth: usize, system_chooses: bool) -> String {
    let mut text = String::new();
    for _ in 0..dice.random_range(1..=2) {
        let weight = *["p", "q", "30%", "p when n < k", "q * n / 4"].choose(dice).unwrap();
        let name = dice.random_range(0..6);
        let inner = |dice: &mut ChaCha8Rng| random_block(dice, depth - 1, system_chooses);
        text += &match dice.random_range(if depth == 0 { 5..12 } else { 0..12 }) {
            0..3 => format!("either {weight}\nU: takes {name}\n{}or\nU: leaves\n{}end\n", inner(dice), inner(dice)),
            3 => format!("maybe {weight}\n{}end\n", inner(dice)),
            4 => format!("if n < {}\n{}end\n", ["k", "2", "2"].choose(dice).unwrap(), inner(dice)),
            5 => "U: sends {x from P}\n".into(),
            6 => format!("U: picks {{n from 1..{}}}\n", ["k", "2"].choose(dice).unwrap()),
            7 => format!("set n = {}\nU: sets\n", ["k", "1", "2", "3"].choose(dice).unwrap()),
            8 => "U: looks\nSystem: shows {n}\n".into(),
            9 | 10 if system_chooses => format!("either {weight}\nSystem: warns\nset n = 1\nor\nU: goes on\nend\n"),
            _ => format!("U: does {name}\n"),
        };
    }
    text
}

#[test]
fn no_system_is_worse_than_the_bound_over_all_uses_of_random_models() {
    let (mut proven, mut with_choices) = (0, 0);
    for seed in 0..150 {
        let dice = &mut ChaCha8Rng::seed_from_u64(seed);
        let mut setting = || match dice.random_range(0..7) {
            0 => format!("k={}", dice.random_range(1..=3)),
            param => format!("{}={}%", ["p", "q"][param % 2], [0, 1, 15, 25, 40, 60].choose(dice).unwrap()),
        };
        let [a, b, c, set] = [(); 4].map(|()| setting());
        let text = format!(
            "actor U\nparam p = 20%\nparam q = 10%\nparam k = 2\ndata n: 1..3 = 1\npool P\nlow q: 1\nhigh: 2\nend\n\
            profile A 70%\n{a}\nend\nprofile B 30%\n{b}\nend\nprofile C\n{c}\nend\n\
            session\n{}{}U: ends\nSystem: ends\nend",
            random_block(dice, 2, seed % 2 == 0),
            random_block(dice, 1, seed % 2 == 0),
        );
        let [old, new] = *[["", "B"], ["", "C"], ["A", "C"], ["A", "B"], ["C", ""], ["", &set]].choose(dice).unwrap();
        let tested = *[1e-4, 1e-2].choose(dice).unwrap();
        let Ok((theta, terms)) = try_carry(&text, old, new, tested) else { continue };
        let sides = [old, new].map(|how| uses(&text, how));
        for system in 0..if seed % 2 == 0 { 6 } else { 2 } {
            let worst = worst(real_uses(&sides, system), tested);
            assert!(worst <= theta * (1.0 + 1e-12), "seed {seed}: {worst} > {theta}, `{old}` to `{new}`\n{text}");
        }
        proven += u32::from(theta < 0.5);
        with_choices += u32::from(theta < 0.5 && terms.own_choices);
    }
    assert!(proven >= 80 && with_choices >= 10, "{proven} {with_choices}");
}

/// Campaigns of 60 real tests against a system that fails in the longest uses, which have gained most. Its chance of
/// failure under the new weights is just above the best target that clean tests would show.
fn false_claims(text: &str, new: &str, new_chance_of_at_least: impl Fn(usize) -> f64) -> f64 {
    const CAMPAIGNS: usize = 600;
    let bound = |failures: u64| try_carry(text, "", new, stats::upper_bound(failures, 60, 0.05)).unwrap().0;
    let bounds: Vec<f64> = (0..8).map(bound).collect();
    let target = bounds[0];
    let fails = |steps: usize| {
        let [from_here, longer] = [steps, steps + 1].map(&new_chance_of_at_least);
        ((target * 1.0001 - longer) / (from_here - longer)).clamp(0.0, 1.0)
    };
    let built = Built::new(text);
    let (tests, _) = built.tests(SamplingPlan::Random(plan(60 * CAMPAIGNS as u64)), None);
    let dice = &mut ChaCha8Rng::seed_from_u64(3);
    let is_shown = |tests: &&[_]| {
        let is_failure = |test: &&usecast::Test| dice.random_bool(fails(test.steps.len()));
        bounds.get(tests.iter().filter(is_failure).count()).is_some_and(|bound| *bound <= target)
    };
    tests.chunks(60).filter(is_shown).count() as f64 / CAMPAIGNS as f64
}

#[test]
fn false_claims_stay_within_the_confidence_for_the_worst_system() {
    // In the limit the bound is exact, so the rate is 5%, give or take three standard errors.
    let rate = false_claims(ONCE, "p=30%", |steps| [1.0, 1.0, 1.0, 1.0, 0.3, 0.0][steps]);
    assert!((0.023..=0.077).contains(&rate), "{rate}");
    let rate = false_claims(LOOP, "p=60%", |steps| 0.6f64.powi((steps as i32 - 1) / 2));
    assert!(rate <= 0.05, "{rate}");
}

#[test]
fn assess_leads_with_the_claim_for_the_other_weights_and_exits_by_it() {
    let desk = Desk::new();
    desk.write("m.usage", ONCE.replace("session", "profile Keen\np = 30%\nend\nsession"));
    let results = |options: &str| {
        let tests = desk.suite("suite.jsonl", &format!("m.usage --seed 1 {options}"));
        let cases: String = tests.iter().map(|test| format!("<testcase name=\"{}\"/>", test.id)).collect();
        desk.write("pass.xml", format!("<testsuite>{cases}</testsuite>"));
    };
    let assess = |options: &str| desk.run(&format!("assess suite.jsonl pass.xml {options}"));
    results("--reliability 99%");
    let done = assess("m.usage --for-profile Keen");
    assert!(done.status == 1 && done.out.starts_with("Not shown for other weights"), "{}{}", done.out, done.err);
    let done = assess("m.usage --for-profile Keen --reliability 97% --json");
    let claim = &done.json()["other_weights"];
    assert_eq!((done.status, &claim["claim"], &claim["model"]["profile"]), (0, &"shown".into(), &"Keen".into()));
    assert_close(claim["lower_bound"].clone(), 1.0 - 3.0 * (1.0 - 0.05f64.powf(1.0 / 299.0)), 1e-9);
    let sequential = assess("m.usage --for-set p=30% --sequential --json").json();
    let theta = 1.0 - sequential["lower_bound"].as_f64().unwrap();
    assert_close(sequential["other_weights"]["lower_bound"].clone(), 1.0 - 3.0 * theta, 1e-9);
    assess("--for-profile Keen").refused("needs the model");
    assess("atm.usage --for-profile Keen").refused("another model");
    assess("m.usage --for-profile Kean").refused("no profile `Kean`");
    assess("m.usage --for-set r=1").refused("`r`");

    results("--random 50 --set p=0");
    let done = assess("m.usage --for-set p=1");
    assert!(done.status == 1 && done.words().contains("prove nothing"), "{}{}", done.out, done.err);
    // The setting that was tested still beats the profile.
    assert_eq!(assess("m.usage --for-profile Keen --json").json()["other_weights"]["factor"], 1.0);
    results("--reliability 90% --through asks");
    assess("m.usage --through asks --for-profile Keen").refused("does not carry over");
    results("--most-likely 2");
    assert_eq!(assess("m.usage --for-profile Keen").status, 1);
}
