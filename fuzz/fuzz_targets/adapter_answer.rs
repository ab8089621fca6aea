//! An adapter's answers, and the judge after them. Only the right values may be allowed.
#![no_main]

use serde_json::{Value, json};
use usecast::internals::run::{Judge, Judgement, read_acknowledgement, read_observation};
use usecast::internals::suite::Step;

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    let _ = read_acknowledgement(line);
    let Ok(answer) = read_observation(line) else { return };
    let args = json!([{"name": "x", "value": 1}, {"name": "x", "value": "two"}, {"name": "id", "wildcard": "?"}]);
    let step = json!({"use_case": "U", "actor": "System", "text": "adds {x} to {x} as {id}", "args": args});
    let step: Step = serde_json::from_value(step).unwrap();
    let judged =
        Judge::new(&[], &[&step], false).judge(answer.as_ref(), 0.0, |observed| Ok(observed.fits(&step).then_some(())));
    if let Ok(Judgement::Allowed(())) = judged {
        let args = Value::from(answer.unwrap().args.unwrap());
        assert!(args["x"].as_f64() == Some(1.0) && args["x_2"] == "two" && !args["id"].is_null());
    }
});
