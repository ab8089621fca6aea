//! Each model in `tests/diagnostics` has its whole output in a snapshot. A new message is a new file.

use std::path::Path;

use usecast::internals::base::job::Job;
use usecast::internals::machine::Binding;
use usecast::internals::study::Study;
use usecast::internals::syntax::Document;

use crate::support::*;

#[test]
fn each_faulty_model_has_its_messages() {
    for path in std::fs::read_dir(root("tests/diagnostics"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|found| found == "usage"))
    {
        let (name, text) = (path.file_name().unwrap(), std::fs::read_to_string(&path).unwrap());
        let review = |study: Study| study.reject(study.check(&Binding::default(), &Job::default()).diagnostics);
        let found = Study::new(Document::parse(Path::new(name), text)).map_or_else(|rejection| rejection, review);
        assert!(!found.diagnostics.is_empty(), "{name:?}");
        insta::with_settings!({snapshot_path => "../diagnostics", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), found.render(false));
        });
    }
}

#[test]
fn a_comment_silences_its_own_warning_alone() {
    let desk = Desk::new();
    for (comment, status) in [("", 2), ("// allow fallthrough", 2), ("// kept for later; allow unreached", 0)] {
        desk.write("quiet.usage", format!("actor U\nsession\nU: waits\nmaybe 0 {comment}\nU: dreams\nend\nend"));
        assert_eq!(
            (desk.run("check quiet.usage --deny-warnings").status, desk.run("check quiet.usage").status),
            (status, 0)
        );
    }
}

#[test]
fn the_example_models_have_no_warning() {
    let desk = Desk::new();
    for path in std::fs::read_dir(root("models")).unwrap().map(|entry| entry.unwrap().path()) {
        desk.write("example.usage", std::fs::read(&path).unwrap());
        let done = desk.run("check example.usage --deny-warnings");
        assert_eq!(done.status, 0, "{path:?}: {}", done.err);
    }
}
