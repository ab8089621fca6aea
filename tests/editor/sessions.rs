//! The page's requests and the language server's messages, with no socket or pipe between.

use serde_json::{Value, json};
use usecast::internals::base::job::Job;
use usecast::internals::ide::{EditSession, Workspace};
use usecast::internals::lsp;
use usecast::internals::machine::Binding;

const MODEL: &str = "actor A\nsession\n  maybe 25%\n    A: knocks\n  end\n  System: opens\nend\n";
const URI: &str = "untitled:door";

#[test]
fn the_page_is_served_the_leads_and_a_slider() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.usage");
    std::fs::write(&path, MODEL).unwrap();
    let session = EditSession::new(Workspace::open(&path).unwrap(), Binding::default(), vec![], Job::default());
    let page = &session.respond(&br#"{"ask": "view"}"#[..]).unwrap()["model"]["page"];
    assert_eq!(page["leads"]["vary"], "vary by");
    assert_eq!(page["rows"][1]["handle"]["value"], 25.0);
    assert!(session.respond(&b"{"[..]).is_err());
}

/// The result of one request about the model, which is opened with no version and no language.
fn result(method: &str, params: Value) -> Value {
    result_within(1000, method, params)
}

fn result_within(max_states: usize, method: &str, mut params: Value) -> Value {
    params["textDocument"] = json!({"uri": URI});
    let messages = [
        json!({"method": "textDocument/didOpen", "params": {"textDocument": {"uri": URI, "text": MODEL}}}),
        json!({"id": 1, "method": format!("textDocument/{method}"), "params": params}),
    ];
    let said = lsp::replay(messages.map(|message| serde_json::from_value(message).unwrap()), max_states);
    serde_json::to_value(said.last()).unwrap()["result"].take()
}

#[test]
fn the_language_server_takes_loose_parameters() {
    let everything = json!({"range": {"end": {"line": 9007199254740991u64, "character": -1}}});
    assert_eq!(result("inlayHint", everything)[0]["label"], "→ 25%");
    let references = result("references", json!({"position": {"line": "first", "character": 6}, "context": null}));
    assert_eq!(references.as_array().unwrap().len(), 2);
}

#[test]
fn past_the_limit_the_figures_beside_a_line_are_marked_as_estimates() {
    let everything = json!({"range": {"end": {"line": 99, "character": 0}}});
    let hint = result_within(1, "inlayHint", everything)[0].take();
    let (middle, reach) = hint["label"].as_str().unwrap().trim_matches(['→', ' ', '%']).split_once("% ± ").unwrap();
    // Twice the interval is four standard errors.
    assert!((middle.parse::<f64>().unwrap() - 25.0).abs() < 2.0 * reach.parse::<f64>().unwrap(), "{hint}");
    assert!(hint["tooltip"].as_str().unwrap().contains("simulated uses, with 95% intervals"));
}

#[test]
fn past_the_limit_the_page_gets_estimates_and_scenarios() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("door.usage");
    std::fs::write(&path, MODEL).unwrap();
    let limits = Job { max_states: 1, ..Job::default() };
    let session = EditSession::new(Workspace::open(&path).unwrap(), Binding::default(), vec![], limits);
    let ask = json!({"ask": "figures", "question": {"reliability": "99%", "confidence": "95%", "graph": ""}});
    let figures = session.respond(ask.to_string().as_bytes()).unwrap()["figures"].take();
    for text in [&figures["length"], &figures["plan"]["steps"], &figures["steps"][1]["text"], &figures["graph"]["svg"]]
    {
        assert!(text.as_str().is_some_and(|text| text.contains('±')), "{figures}");
    }
    assert!(figures["estimated"].is_string());
    assert_eq!(figures["scenarios"]["all"][0]["text"], "75%");
}
