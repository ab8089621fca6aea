//! What users stored with a release opens, whole, in every later one. The files in `tests/stored` are never regenerated.

use crate::support::*;

#[test]
fn version_1_still_opens() {
    let desk = Desk::new();
    for name in ["pump.usage", "suite.jsonl", "results.jsonl"] {
        desk.write(name, std::fs::read(root(&format!("tests/stored/v1/{name}"))).unwrap());
    }
    let lines =
        |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<serde_json::Value>>();
    assert_eq!(lines(&desk.run("emit suite.jsonl --format jsonl").out), lines(&desk.read("suite.jsonl")));
    // Giving the model checks that it still has the digest that the results name.
    let found = desk.run("assess results.jsonl suite.jsonl pump.usage --json").json();
    assert_close(found["lower_bound"].clone(), 0.05f64.powf(0.2), 1e-12);
}
