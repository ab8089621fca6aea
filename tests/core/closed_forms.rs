//! Figures that have a formula, on the chains that break the usual solvers too.

use serde_json::Value;
use usecast::internals::analysis::{Analysis, LengthDistribution, Measure, Sensitivity};
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;

use crate::support::*;

fn twin(name: &str, settings: &[&str]) -> Built {
    let settings: Vec<String> = settings.iter().map(|setting| setting.to_string()).collect();
    Built::of(Study::open(&root(&format!("benches/twins/{name}.usage")), &settings).unwrap(), &Binding::default())
}

fn row<'a>(table: &'a Value, key: &str, name: &str) -> &'a Value {
    table.as_array().unwrap().iter().find(|row| row[key] == name).unwrap()
}

fn full(built: &Built) -> Value {
    let usage = built.usage();
    let mut analysis = Analysis::new(&built.machine, &usage);
    analysis.complete(&built.machine, built.study.sources(), &usage, None).unwrap();
    serde_json::to_value(analysis).unwrap()
}

const RETRY: &str = "actor U\nsession\nU: opens\nrepeat\nU: tries\nmaybe 75%\nbreak\nend\nend\nend";

#[test]
fn the_ladder_is_exact_at_any_height() {
    for height in [100, 300] {
        let analysis = twin("ladder", &[&format!("N={height}")]).analysis();
        assert_close(row(&analysis["states"], "name", "Left")["occurrence"].clone(), 0.7, 1e-12);
        assert_close(analysis["length"]["mean"].clone(), 3.0 * 2f64.powi(height - 1) - 2.0, 1e-12);
    }
}

#[test]
fn a_stiff_chain_is_exact_however_rare_its_end() {
    let analysis = twin("stiff", &["eps=1e-12"]).analysis();
    assert_close(analysis["length"]["mean"].clone(), 1e12, 1e-12);
    assert_close(analysis["length"]["variance"].clone(), (1.0 - 1e-12) * 1e24, 1e-12);
    // Its twin has 1,025 states.
    assert!(analysis["chain"]["states"].as_u64().unwrap() <= 1035);
}

#[test]
fn prowells_example_has_its_published_figures() {
    let analysis = Built::new(&model("five_states")).analysis();
    assert_close(analysis["length"]["mean"].clone(), 57.0 / 13.0, 1e-13);
    for (state, occupancy) in [("Enter", 13.0), ("A", 16.0), ("B", 16.0), ("C", 12.0), ("Exit", 13.0)] {
        assert_close(row(&analysis["states"], "name", state)["share"].clone(), occupancy / 70.0, 1e-13);
    }
    assert_close(row(&analysis["states"], "name", "B")["occurrence"].clone(), 4.0 / 7.0, 1e-13);
}

#[test]
fn a_geometric_loop_has_its_length_entropy_and_waits() {
    let built = Built::new(RETRY);
    let lengths = LengthDistribution::new(&built.chain, Some(6), &built.job).unwrap();
    (2..=6)
        .for_each(|length| assert_close(lengths.probabilities[length], 0.75 * 0.25f64.powi(length as i32 - 2), 1e-14));
    assert_close(lengths.beyond, 0.25f64.powi(5), 1e-14);
    // 0.25^k falls to 0.5, 0.1, 0.05, 0.01 and 0.001 at k = 1, 2, 3, 4 and 5.
    assert_eq!(lengths.quantiles.iter().map(|quantile| quantile.steps.unwrap()).collect::<Vec<_>>(), [2, 3, 4, 5, 6]);
    let analysis = full(&built);
    assert_close(analysis["entropy"]["bits"].clone(), -(0.75 * 0.75f64.log2() + 0.25 * 0.25f64.log2()) / 0.75, 1e-13);

    // One use in ten has the alarm, as its second step, and each of the other nine has two steps.
    let analysis = full(&Built::new("actor U\nsession\nU: opens\nmaybe 10%\nU: panics\nend\nU: closes\nend"));
    let alarm = row(&analysis["steps"], "text", "panics");
    assert_close(alarm["uses_until_first"].clone(), 10.0, 1e-13);
    assert_close(alarm["steps_until_first"].clone(), 9.0 * 2.0 + 2.0, 1e-13);
}

#[test]
fn data_is_followed_even_where_it_no_longer_matters() {
    let analysis = full(&Built::new(
        "actor U\ndata lit: bool = false\nsession\nU: enters\nmaybe 30%\nset lit = true\nend\nU: waits\nU: leaves\nend",
    ));
    assert_close(row(&analysis["data"][0]["values"], "value", "true")["share"].clone(), 0.3 * 2.0 / 3.0, 1e-13);
}

#[test]
fn a_guard_shows_in_the_effective_probability() {
    let analysis =
        full(&Built::new("actor U\nsession\nU: rolls {n from 1..4}\nmaybe 60% when n == 4\nU: cheers\nend\nend"));
    assert_close(analysis["choices"][0]["branches"][0]["effective"].clone(), 0.15, 1e-13);
}

#[test]
fn uniform_ignores_the_weights() {
    let built = Built::of(Study::parse(RETRY).unwrap(), &Binding { uniform: true, ..Binding::default() });
    assert_close(built.analysis()["length"]["mean"].clone(), 3.0, 1e-13);
}

#[test]
fn choices_in_a_row_are_merged_and_dead_data_is_forgotten() {
    let requirements: String = (0..60).map(|id| format!("requirement R{id}: r\ndata d{id}: bool = false\n")).collect();
    let choices: String = (0..60).map(|id| format!("maybe 25%\ncovers R{id}\nset d{id} = true\nend\n")).collect();
    let built = Built::new(&format!("actor U\n{requirements}session\nU: starts\n{choices}U: ends\nend"));
    assert!(built.chain.states() < 100);
    assert_close(row(&built.analysis()["requirements"], "id", "R59")["occurrence"].clone(), 0.25, 1e-13);
    assert_close(
        built.tests(usecast::internals::sample::SamplingPlan::Random(plan(1)), None).0[0].probability,
        1.0,
        1e-13,
    );
}

#[test]
fn a_nearly_constant_length_keeps_its_tiny_variance() {
    let analysis =
        Built::new(&format!("actor U\nsession\n{}maybe 1e-15\nU: slips\nend\nend", "U: walks\n".repeat(100)))
            .analysis();
    assert_close(analysis["length"]["variance"].clone(), 1e-15, 1e-9);
}

#[test]
fn sensitivities_agree_with_finite_differences() {
    let text = |[a, b, c, d, e]: [f64; 5]| {
        format!(
            "actor U\nrequirement R: r\nparam a = {a}\nparam twice = 2 * a\ndata n: 0..3 = 0\npool P\nx {b}: 1\ny: 2\nend\n\
             use case Buy\n1. U: picks {{p from P}}\n2. U: pays\nextension 2a {c} when p == x\ncovers R\nU: fails\nabandon\nend\n\
             session\nrepeat\neither twice * (3 - n)\ndo Buy\nset n = n + 1\nor {d}\nU: looks\nor {e}\nbreak\nend\nend\nend"
        )
    };
    let values = [0.21, 0.37, 0.13, 0.55, 0.81];
    let figures = [
        ("length", "/length/mean"),
        ("occurrence:R", "/requirements/0/occurrence"),
        ("R", "/requirements/0/visits"),
        ("success:Buy", "/use_cases/0/success"),
        ("share:Buy", "/use_cases/0/share"),
    ];
    let built = Built::new(&text(values));
    for (figure, pointer) in figures {
        let found = Sensitivity::new(
            &built.machine,
            built.study.sources(),
            &built.usage(),
            &Measure::find(&built.study.model, figure).unwrap(),
        )
        .unwrap();
        for knob in 0..values.len() {
            let at = |factor: f64| {
                let mut moved = values;
                moved[knob] = format!("{:.9}", values[knob] * factor).parse().unwrap();
                Built::new(&text(moved)).analysis().pointer(pointer).unwrap().as_f64().unwrap()
            };
            let expected = (at(1.0001) - at(0.9999)) / 0.0002 / at(1.0);
            let elasticity = found
                .influences
                .iter()
                .find(|influence| influence.written == values[knob].to_string())
                .unwrap()
                .elasticity;
            assert!((elasticity - expected).abs() < 1e-7, "{figure} by {}: {elasticity}, not {expected}", values[knob]);
        }
    }
}

#[test]
fn each_of_many_flags_has_its_occurrence() {
    // Toggled once at all with chance 9/(n + 9), and so twice with its square.
    let analysis = Built::new(&crate::core::shapes::flags(8)).analysis();
    for flag in 0..8 {
        for (step, times) in [("toggles", 1), ("enables", 1), ("disables", 2)] {
            let found = &row(&analysis["steps"], "text", &format!("{step} {flag}"))["occurrence"];
            assert_close(found.clone(), (9.0f64 / 17.0).powi(times), 1e-12);
        }
    }
}

#[test]
fn a_long_tail_changes_neither_a_common_nor_a_rare_occurrence() {
    // A use climbs k rungs or more with chance 2^-k. So it takes 2 − 2^(1 − k) steps up to the k-th, or to its end.
    let text = "actor U\ndata n: 0..12000 = 0\nsession\nrepeat\neither 50% when n < 12000\nU: climbs\nset n = n + 1\n\
        if n mod 5 == 0\nstate Fifth\nend\nif n mod 300 == 0\nstate Far\nend\n\
        either\ngoto On\nor\ngoto On\nend\nstate On\nor\nU: rests\nbreak\nend\nend\nend";
    let built = Built::new(text);
    assert!(built.usage().common(1e-20).is_some_and(|common| common.chain.states() < 200));
    let analysis = full(&built);
    for (state, rungs) in [("Fifth", 5), ("Far", 300)] {
        let state = row(&analysis["states"], "name", state);
        assert_close(state["occurrence"].clone(), 0.5f64.powi(rungs), 1e-12);
        assert_close(state["steps_until_first"].clone(), (2.0 - 0.5f64.powi(rungs - 1)) * 2f64.powi(rungs), 1e-12);
    }
}
