//! Captures, formulas, tolerances, lists and waits in each format, with text that a pattern may draw.

use usecast::internals::emit::Format;

use super::Suite;

fn carried() -> Suite {
    Suite::read(include_str!("carried.jsonl"))
}

#[test]
fn carried_values_read_as_words() {
    let text = carried().text(Format::Text);
    assert!(text.lines().all(|line| !line.contains(char::is_control)));
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, { insta::assert_snapshot!(text) });
}
