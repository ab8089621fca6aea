//! First models.

use super::*;

#[test]
fn a_first_model_has_the_logs_mean_length_and_counts() {
    let desk = Desk::with(&[("log", &sessions(&[("a b c", 5), ("a b b a", 2), ("c", 3)]))]);
    for order in 1..=3 {
        desk.ok(&format!("learn log --format sequences --order {order} --overwrite -o first.usage"));
        desk.ok("check first.usage --deny-warnings");
        let analysis = desk.json("analyze first.usage");
        assert!((analysis["length"]["mean"].as_f64().unwrap() - 2.6).abs() < 1e-12);
        for (text, visits) in [("a", 0.9), ("b", 0.9), ("c", 0.8)] {
            let step = analysis["steps"].as_array().unwrap().iter().find(|step| step["text"] == text).unwrap();
            assert!((step["visits"].as_f64().unwrap() - visits).abs() < 1e-12, "{text} at order {order}");
        }
    }
}

#[test]
fn any_name_survives_and_is_matched_again() {
    let names = [
        "a: b",
        "a b",
        "{x}",
        "}{",
        "x // y",
        "// z",
        "p ///",
        "end",
        "or",
        "state",
        "3",
        "3a1.",
        "*a1",
        "At 3",
        ":",
        "System: hi",
        "it's",
        "it’s",
        "line\nbreak",
        "日本語",
        "\"q",
        "50%",
        "a{{b",
        "/",
        "END",
    ];
    let rows: String = names.iter().map(|name| format!("1,\"{}\"\n", name.replace('"', "\"\""))).collect();
    let desk = Desk::with(&[("log.csv", &format!("case,activity\n{rows}"))]);
    desk.ok("learn log.csv -o 'a: b.usage'");
    desk.ok("check 'a: b.usage' --deny-warnings");
    assert_eq!(desk.json("analyze 'a: b.usage'")["length"]["mean"], names.len() as f64);
    assert_eq!(desk.json("learn 'a: b.usage' log.csv")["explained"], 1);
}

#[test]
fn the_order_that_made_the_log_predicts_it_best() {
    let best = |log: &[(&str, usize)]| {
        Desk::with(&[("log", &sessions(log))]).json("learn log --format sequences")["held_out"].clone()
    };
    // The first event is one bit of surprise in four predictions, and forgetting it costs a second bit.
    let remembered = best(&[("a x c", 500), ("b x d", 500)]);
    assert_eq!(remembered["best_order"], 2);
    for (order, bits) in [(0, 0.5), (1, 0.25)] {
        assert!((remembered["orders"][order]["bits_per_event"].as_f64().unwrap() - bits).abs() < 0.01);
    }
    assert_eq!(best(&[("a x c", 250), ("a x d", 250), ("b x c", 250), ("b x d", 250)])["best_order"], 1);
}

#[test]
fn a_first_model_replaces_neither_a_log_nor_someones_model() {
    let desk = Desk::with(&[("log.csv", "case,activity\n1,a\n"), ("mine.usage", "model Mine\n")]);
    desk.refuses("learn log.csv -o log.csv", "would be overwritten");
    desk.refuses("learn log.csv -o mine.usage", "holds a model");
    assert_eq!(desk.read("mine.usage"), "model Mine\n");
}
