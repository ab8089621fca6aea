//! What an adapter that is a program attaches, and when it is asked to.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::time::Duration;

use usecast::internals::base::diagnostic::Diagnostic;
use usecast::internals::run::{Adapter, Campaign, Event, Program, Source};
use usecast::internals::sample::SamplingPlan;
use usecast::internals::suite::{Attachment, Verdict};

use crate::support::*;

const BELL: &str = "actor User\nsession\nUser: presses\nSystem: rings\nend";

/// Plays two tests on an adapter that does these things when it is reset, pressed and asked to attach.
fn play(reset: &str, pressed: &str, attach: &str) -> Vec<(Verdict, BTreeMap<String, Vec<u8>>)> {
    let script = format!(
        r#"while read -r line; do case "$line" in
        *'"op":"reset"'*) due=; {reset};;
        *'"op":"stimulus"'*) {pressed};;
        *'"op":"attach"'*) {attach};;
        *) echo "{{\"observed\": ${{due:-null}}}}"; due=;;
        esac; done"#
    );
    let built = Built::new(BELL);
    let generator = built.generator(SamplingPlan::Random(plan(2)), 1, None);
    let launch = || Box::new(Program::new(&script, Duration::from_secs(30), 0)) as Box<dyn Adapter>;
    let mut tests = Vec::new();
    let mut keep = |event: Event| {
        if let Event::Played(played) = event {
            let files = played.attachments.iter().map(|file| (file.name.clone(), file.content.clone()));
            tests.push((played.record.verdict, files.collect()));
        }
        Ok::<_, Diagnostic>(())
    };
    let campaign = Campaign {
        header: &generator.header,
        launch: &launch,
        jobs: 1,
        keep_going: true,
        only: None,
        done: BTreeMap::new(),
        job: &built.job,
    };
    campaign.run(Source::Model(&generator), &mut keep).unwrap();
    tests
}

#[test]
fn attachments_are_kept_only_of_a_test_that_does_not_pass_and_change_no_verdict() {
    const OK: &str = r#"echo '{"ok": true}'"#;
    const OFFERS: &str = r#"echo '{"ok": true, "attaches": true}'"#;
    const LOGS: &str = r#"echo '{"ok": true, "attachments": [{"name": "log", "text": "early"}]}'"#;
    // "foob" is a vector of RFC 4648.
    const GIVES: &str = r#"echo '{"ok": true, "attachments": [{"name": "log", "base64": "Zm9vYg=="}]}'"#;
    let rings = format!(r#"due='{{"text": "rings"}}'; {LOGS}"#);
    let cases = [
        (OFFERS, &*rings, "exit 1", Verdict::Pass, None),
        (OK, LOGS, GIVES, Verdict::Fail, Some(("log", "early"))),
        (OFFERS, LOGS, GIVES, Verdict::Fail, Some(("log", "foob"))),
        (LOGS, "exit 3", GIVES, Verdict::Error, Some(("log", "early"))),
        (OFFERS, "echo nonsense", GIVES, Verdict::Error, None),
        (OFFERS, OK, "exit 3", Verdict::Fail, Some(("left-out.txt", "ended with status 3"))),
        (OK, r#"echo '{"ok": true, "attachments": 7}'"#, "", Verdict::Fail, Some(("left-out.txt", "must be a list"))),
        (OFFERS, OK, &GIVES.replace("Zm9vYg==", "!"), Verdict::Fail, Some(("left-out.txt", "cannot be decoded"))),
    ];
    for (reset, pressed, attach, verdict, file) in cases {
        let tests = play(reset, pressed, attach);
        assert_eq!(tests.len(), 2);
        for (found, files) in tests {
            assert_eq!((found, files.len()), (verdict, file.iter().count()), "{reset}; {pressed}; {attach}");
            assert!(
                file.is_none_or(|(name, words)| String::from_utf8_lossy(&files[name]).contains(words)),
                "{files:?}"
            );
        }
    }
}

#[test]
fn the_earliest_attachments_make_room() {
    let file = |name: String, size: usize| Attachment { name, content: vec![0; size] };
    let names = |all| Vec::from_iter(Attachment::within_limits(all).into_iter().map(|file| file.name));
    let sized = [("a", 6_000_000), ("b", 6_000_000), ("huge", 10_000_001)].map(|(name, size)| file(name.into(), size));
    assert_eq!(names(sized.into()), ["b", "left-out.txt"]);
    let many = names((1..=20).map(|number| file(number.to_string(), 1)).collect());
    assert_eq!((many.len(), &*many[0]), (17, "5"));
}
