//! Export, and import of what it wrote.

use super::*;

/// It may be empty, may end in silence, and has texts that mean something to each format.
const AWKWARD: &str = r#"model 9 "lives"
actor Käufer
requirement R-1: one
param rare = 1e-25
use case Twice
  Käufer: =SUM(A1) "quoted" \ {{x}} $) ]
end
session
  maybe 10%
    quit
  end
  repeat
    either 1/3
      covers R-1
      Käufer: =SUM(A1) "quoted" \ {{x}} $) ]
    or rare
      System to Käufer: shows {n from 1..3}
    or 1/7
      do Twice
    or
      break
    end
  end
end"#;

fn sorted(figures: &Figures, figure: &str) -> Vec<f64> {
    let mut all: Vec<_> =
        figures.0["steps"].as_array().unwrap().iter().map(|step| step[figure].as_f64().unwrap()).collect();
    all.sort_by(f64::total_cmp);
    all
}

#[test]
fn export_then_import_keeps_the_figures() {
    let desk = Desk::with(&[("awkward.usage", AWKWARD)]);
    for model in [project("models/atm.usage"), project("models/five_states.usage"), "awkward.usage".into()] {
        let before = desk.figures(&[&model]);
        for file in ["chain.csv", "chain.json", "chain.tml"] {
            desk.ok(&["export", &model, "-o", file]);
            desk.import(&[file]);
            let after = desk.imported_figures();
            close(after.mean(), before.mean());
            close(after.0["length"]["variance"].as_f64().unwrap(), before.0["length"]["variance"].as_f64().unwrap());
            for figure in ["visits", "occurrence"] {
                assert_eq!(sorted(&after, figure).len(), sorted(&before, figure).len(), "{model} {file}");
                for (a, b) in sorted(&after, figure).into_iter().zip(sorted(&before, figure)) {
                    close(a, b);
                }
            }
            close(after.visits("asks for {amount}"), before.visits("asks for {amount}"));
            if file != "chain.tml" {
                close(after.of("requirements", "R-1", "occurrence"), before.of("requirements", "R-1", "occurrence"));
            }
        }
    }
}

#[test]
fn a_models_text_stays_text() {
    let desk = Desk::with(&[("m.usage", AWKWARD)]);
    contains(&desk.ok(&["export", "m.usage", "--format", "csv"]), &[r#""'=SUM(A1) ""quoted"""#]);
    contains(&desk.ok(&["export", "m.usage", "--format", "dot"]), &[r#"digraph "9 \"lives\"" {"#, r#"\"quoted\" \\ "#]);
    contains(&desk.run(&["export", "m.usage", "--format", "dot", "-o", "m.usage"]).2, &["would be overwritten"]);
}

#[test]
fn an_export_of_a_collection_names_no_object_and_says_what_it_leaves_out() {
    let desk = Desk::with(&[("m.usage", include_str!("parcels.usage"))]);
    let before = desk.figures(&["m.usage"]);
    for file in ["chain.pm", "chain.dot", "chain.csv", "chain.json", "chain.tml"] {
        // The second export replaces the first, so it still shows itself to be one.
        desk.ok(&["export", "m.usage", "-o", file]);
        let (status, _, notes) = desk.run(&["export", "m.usage", "-o", file]);
        assert_eq!(status, 0);
        contains(&notes, &["objects of `Parcel` apart", "m.usage:17:3, m.usage:20:3, m.usage:29:7, m.usage:37:9;"]);
        let text = std::fs::read_to_string(desk.0.path().join(file)).unwrap();
        assert!((1..=3).all(|n| !text.contains(&format!("Parcel{n}"))), "{text}");
        assert_eq!(text.contains("the chain is no test"), file != "chain.csv");
        if !matches!(file, "chain.pm" | "chain.dot") {
            desk.import(&[file]);
            close(desk.imported_figures().mean(), before.mean());
        }
    }
}
