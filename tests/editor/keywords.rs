//! The table of keywords, and the lists that must agree with it.

use std::collections::BTreeSet;

use regex_lite::Regex;
use serde_json::Value;
use usecast::internals::syntax::{Keyword, Place, WORKLOAD_SETTINGS, is_unfit_for_actor};

#[test]
fn the_grammar_highlights_just_the_keywords() {
    let grammar: Value = serde_json::from_str(include_str!("../../editors/vscode/usage.tmLanguage.json")).unwrap();
    let first_group = Regex::new(r"^\(\?i\)\(\?:\^\|\\G\)\\s\*\(([^)]*)\)").unwrap();
    let mut highlighted = BTreeSet::new();
    for rule in grammar["repository"]["line"]["patterns"].as_array().unwrap() {
        let pattern = rule["match"].as_str().or(rule["begin"].as_str()).unwrap();
        if let Some(found) = first_group.captures(pattern) {
            highlighted.extend(found[1].split('|').map(|word| word.replace(r"\s+\w+", "").replace(r"\s+", " ")));
        }
    }
    let known = Keyword::ALL.iter().map(|keyword| keyword.spelling()).chain(WORKLOAD_SETTINGS);
    assert_eq!(highlighted, known.map(String::from).collect());
}

#[test]
fn each_row_is_whole() {
    let mut ranks = BTreeSet::new();
    for &keyword in Keyword::ALL {
        assert_eq!(Keyword::from_word(&keyword.word().to_uppercase()), Some(keyword));
        assert!(keyword.meaning().ends_with('.'), "{keyword:?} has no meaning");
        assert!(keyword.form().starts_with(keyword.spelling()), "{keyword:?} has another's template");
        assert_eq!(keyword.info().opens_block, keyword.form().ends_with("\nend"), "{keyword:?}");
        if let Place::Declaration { rank, .. } = keyword.place() {
            assert!(ranks.insert(rank), "{keyword:?} shares its rank");
        }
    }
}

#[test]
fn an_actor_is_not_named_like_a_line_with_a_colon() {
    let unfit: Vec<_> =
        Keyword::ALL.iter().map(|keyword| keyword.word()).filter(|word| is_unfit_for_actor(word)).collect();
    assert_eq!(unfit.join(" "), "either or maybe goal trigger precondition postcondition note invariant default");
    assert!(is_unfit_for_actor("SYSTEM") && !is_unfit_for_actor("Customer"));
}
