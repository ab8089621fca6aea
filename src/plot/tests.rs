//! Every kind of picture, with awkward text and awkward numbers.
//!
//! Text is measured here by resvg's shaper, which shares no code with the layout.

use resvg::usvg;

use super::canvas::Rect;
use super::*;
use crate::suite::{Step, Test};

/// Checks that a picture is valid XML whose labels are inside it and apart, and gives its lines of text.
pub(super) fn check(picture: Result<Picture, PlotError>) -> Vec<String> {
    let picture = picture.unwrap();
    let document = roxmltree::Document::parse(picture.svg()).unwrap();
    for element in document.descendants().filter(|node| node.is_element()) {
        assert!(["svg", "rect", "polygon", "polyline", "circle", "text"].contains(&element.tag_name().name()));
        assert!(["id", "class", "style"].iter().all(|name| !element.has_attribute(*name)));
    }
    let tree = png::parse(picture.svg(), false).unwrap();
    let mut labels = Vec::new();
    collect(tree.root(), &mut labels);
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    let texts: Vec<_> = texts.map(|node| node.text().unwrap().trim().to_string()).collect();
    assert_eq!(labels.len(), texts.len());
    let page = Rect::new((0.0, 0.0), tree.size().width().into(), tree.size().height().into());
    for (i, label) in labels.iter().enumerate() {
        assert!(page.contains(*label), "{:?} is clipped, among {texts:?}", texts[i]);
        if let Some(other) = labels[..i].iter().position(|other| other.overlaps(*label)) {
            panic!("{:?} overlaps {:?}, among {texts:?}", texts[i], texts[other]);
        }
    }
    texts
}

fn collect(group: &usvg::Group, labels: &mut Vec<Rect>) {
    for node in group.children() {
        match node {
            usvg::Node::Group(group) => collect(group, labels),
            usvg::Node::Text(text) => {
                let area = text.abs_bounding_box();
                labels.push(Rect::new((area.x().into(), area.y().into()), area.width().into(), area.height().into()));
            }
            _ => {}
        }
    }
}

fn assert_says(picture: Result<Picture, PlotError>, expected: &[&str]) {
    let texts = check(picture);
    for line in expected {
        assert!(texts.iter().any(|text| text == line), "{line:?} is not among {texts:?}");
    }
}

/// One picture of each kind, with `text` wherever text goes and `values` wherever numbers go.
fn every_kind(text: &str, values: &[f64]) -> [Result<Picture, PlotError>; 9] {
    let s = || text.to_string();
    let first = values.first().copied().unwrap_or(0.0);
    let each = || values.iter().copied();
    let counts: Vec<_> = each().map(|value| (value * 1000.0) as u64).collect();
    let around = |value: f64| Some([value / 2.0, value * 1.5]);
    let share_row =
        |value| ShareRow { label: s(), detail: s(), values: vec![value, first], intervals: vec![around(value)] };
    let share_rows = each().map(share_row).collect();
    let tornado_rows =
        each().map(|value| TornadoRow { label: s(), detail: s(), lower: -value, higher: first }).collect();
    let quantiles = each().zip(counts.iter().map(|count| count / 300)).collect();
    let curves = vec![(s(), each().map(|value| (value, 3.0 / value)).collect()); 3];
    let points = counts.iter().copied().zip(each()).collect();

    let kinds = [NodeKind::Stimulus, NodeKind::State, NodeKind::Observation, NodeKind::Call, NodeKind::End];
    let node = |(visits, &kind)| Node { kind, label: format!("{text}: {text}"), visits, interval: around(visits) };
    let edge =
        |(from, probability)| Edge { from, to: (from + 1) % values.len(), probability, interval: None, label: s() };
    let nodes = each().zip(kinds.iter().cycle()).map(node).collect();
    let flow = Flow { name: s(), interrupts: Some(s()), nodes, edges: each().enumerate().map(edge).collect() };

    let actors = ["Given", text, "System", "Bank", "Clerk"];
    let step = |(within, &actor): (f64, &&str)| Step {
        actor: actor.to_string().into(),
        text: text.into(),
        within: Some(within),
        covers: vec![text.into()],
        alternatives: vec![Step { text: text.into(), ..Step::default() }; 5],
        ..Step::default()
    };
    let steps = each().zip(actors.iter().cycle()).map(step).collect();
    [
        shares(&Shares { title: s(), subtitle: s(), axis: s(), series: vec![s(), s()], rows: share_rows }),
        tornado(&Tornado { title: s(), subtitle: s(), axis: s(), rows: tornado_rows }),
        lengths(&Lengths {
            title: s(),
            probabilities: values.to_vec(),
            beyond: first,
            mean: first,
            quantiles,
            estimate: None,
        }),
        effort(&Effort { title: s(), subtitle: s(), curves, mark: Some((first, 3.0 / first, s())) }),
        mass(&Mass { title: s(), subtitle: s(), cumulative: values.to_vec() }),
        growth(&Growth { title: s(), subtitle: s(), points, failures: counts.clone(), target: Some(first) }),
        acceptance(&Acceptance { title: s(), subtitle: s(), accept_at: counts.clone(), tests: 500, failures: counts }),
        flow_graph(&FlowGraph { title: s(), flows: vec![flow; 2], notes: vec![s()] }),
        sequence(&Test { id: s(), probability: first, steps, ..Test::default() }),
    ]
}

#[test]
fn markup_stays_text() {
    for picture in every_kind("</svg><b>&\"'\0\u{FFFE}]]>", &[0.1, 0.5, 0.9]) {
        assert!(check(picture)[0].ends_with("</svg><b>&\"'\u{FFFD}\u{FFFD}]]>"));
    }
}

#[test]
fn long_labels_in_any_script_are_cut_to_fit() {
    for word in ["a long name ", "W", "Клиент вводит ", "Ο πελάτης ", "يدخل العميل ", "顧客が暗証番号"]
    {
        let text: String = word.chars().cycle().take(200).collect();
        for picture in every_kind(&text, &[0.001, 0.5, 0.9, 0.99, 0.999]) {
            assert!(check(picture).iter().any(|line| line.ends_with('…')), "{word}");
        }
    }
}

#[test]
fn degenerate_numbers_still_give_a_picture() {
    let nan = f64::NAN;
    let infinity = f64::INFINITY;
    let cases: [&[f64]; 11] = [
        &[],
        &[0.5],
        &[1.0, 1.0],
        &[0.0; 4],
        &[1e-300],
        &[1e90, 1e90],
        &[nan; 3],
        &[5e-324, 1e-320],
        &[1e-300, 0.5, 1e90],
        &[f64::MAX, f64::MIN],
        &[0.3, nan, infinity, -infinity, -1.0, 0.0],
    ];
    for values in cases {
        for picture in every_kind("Name", values) {
            assert!(check(picture)[0].ends_with("Name"), "{values:?}");
        }
    }
    for picture in every_kind("", &[0.2, 0.4]) {
        assert!(!check(picture).is_empty());
    }
}

#[test]
fn shares_say_what_is_left_out_and_when_the_scale_is_logarithmic() {
    let draw = |values: Vec<f64>| {
        let rows = values.into_iter().map(|value| ShareRow { values: vec![value], ..ShareRow::default() }).collect();
        shares(&Shares { axis: "Share".into(), rows, ..Shares::default() })
    };
    assert_says(draw(vec![0.02; 50]), &["Share", "Not drawn: 10 more rows, with a total of 20%."]);
    assert_says(draw(vec![0.9, 0.009]), &["Share"]);
    assert_says(draw(vec![0.9, 0.0009]), &["Share (log scale)", "0.09%"]);
}

#[test]
fn a_million_lengths_are_binned_and_the_horizon_is_stated() {
    let quantiles = vec![(0.5, 625_000), (0.9, 1_125_000)];
    let data =
        Lengths { probabilities: vec![8e-7; 1_000_001], beyond: 0.2, mean: 625e3, quantiles, ..Lengths::default() };
    let expected = [
        "Up to a horizon of 1,000,000 steps. A use is longer with probability 20%.",
        "Share of uses, in bins of 10,000 steps",
        "mean 625,000",
        "50% within 625,000",
        "Past the horizon: 90% within 1,125,000.",
    ];
    assert_says(lengths(&data), &expected);
}

#[test]
fn the_mass_is_marked_where_it_reaches_each_level() {
    // k / (k + 1) is 50% at 1, 90% at 9 and 99% at 99.
    let cumulative = (1..=1_000_000).map(f64::from).map(|k| k / (k + 1.0)).collect();
    let picture = mass(&Mass { cumulative, ..Mass::default() });
    assert!(picture.as_ref().unwrap().svg().len() < 100_000);
    assert_says(
        picture,
        &["1 scenario: 50%", "9 scenarios: 90%", "99 scenarios: 99%", "1,000,000 scenarios: 99.9999%"],
    );
}

#[test]
fn a_bound_short_of_the_target_is_not_rounded_up_to_it() {
    let data = Growth { points: vec![(1, 0.05), (2994, 0.998_999_9)], target: Some(0.999), ..Growth::default() };
    assert_says(growth(&data), &["99.899% after 2,994 tests", "Target 99.9%"]);
}

#[test]
fn a_long_test_is_cut_at_sixty_steps() {
    let step = Step { actor: "User".into(), text: "waits".into(), ..Step::default() };
    let texts = check(sequence(&Test { steps: vec![step; 75], ..Test::default() }));
    assert_eq!(texts.iter().filter(|text| *text == "waits").count(), 60);
    assert_eq!(texts.last().unwrap(), "Not drawn: 15 more steps.");
}

#[test]
fn a_png_is_twice_the_size_and_has_its_text() {
    let png = mass(&Mass { title: "Title".into(), ..Mass::default() }).unwrap().png().unwrap();
    let image = resvg::tiny_skia::Pixmap::decode_png(&png).unwrap();
    assert_eq!(image.width(), 1720);
    // A picture without data has nothing dark but its words.
    assert!(image.pixels().iter().any(|pixel| pixel.red() < 64));
    assert!(image.pixels().iter().all(|pixel| pixel.is_opaque()));
}

#[test]
fn a_png_that_would_fill_the_memory_is_refused() {
    let error = Picture::new(String::new(), 8000, 30_000).png().unwrap_err();
    assert!(matches!(error, PlotError::PngTooLarge { width: 16_000, height: 60_000 }));
}

#[test]
fn a_sequence_says_every_check_of_a_step() {
    let lines = include_str!("../../tests/emit/carried.jsonl").lines();
    let tests = lines.skip(1).take(2).map(|line| serde_json::from_str::<Test>(line).unwrap());
    let drawn = tests.flat_map(|test| check(sequence(&test))).collect::<Vec<_>>().join(" ");
    for words in [
        "shows the issue as <note the number as B> 5 closes issue B",
        "and \"\", in any order> eventually: look again for up to 5 s",
        "reads <2.5 + (B / 1000), give or take 0.5%> no sooner than 200 ms, within 2 s",
    ] {
        assert!(drawn.contains(words), "{words} is not in {drawn}");
    }
}
