//! The emitters, on a suite with awkward text and every feature. `.ci/emitters` checks them with the real tools.

mod carried;
mod devices;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use calamine::{Reader as _, Xlsx};
use clap::ValueEnum;
use roxmltree::{Document, Node};
use serde_json::json;
use tempfile::tempdir;
use unicode_width::UnicodeWidthStr;
use usecast::internals::emit::{self, Destination, EmitError, Emitter, Format, Options};
use usecast::internals::overwrite::Overwrite;
use usecast::internals::suite::{Header, Reader, Test, Trailer};

const XMI: &str = "http://www.omg.org/spec/XMI/20131001";
const FOLDERS: [(Format, &str); 4] = [
    (Format::Pytest, "step_definitions.py"),
    (Format::Gherkin, "step_definitions.py"),
    (Format::Junit, "src/test/java/StepDefinitions.java"),
    (Format::Playwright, "step_definitions.ts"),
];

#[derive(Debug, PartialEq)]
struct Suite {
    header: Header,
    tests: Vec<Test<'static>>,
    trailer: Trailer,
}

impl Suite {
    fn read(text: &str) -> Self {
        let (header, mut reader) = Reader::open(text.as_bytes()).unwrap();
        let tests = std::iter::from_fn(|| reader.next_test().unwrap()).collect();
        Self { header, tests, trailer: reader.finish().unwrap() }
    }

    fn awkward() -> Self {
        Self::read(include_str!("awkward.jsonl"))
    }

    fn start(&self, format: Format, destination: Destination) -> Result<Box<dyn Emitter>, EmitError> {
        let mut emitter = emit::open(format, &self.header, destination, &Options { coding: "ASN.1".into() })?;
        self.tests.iter().try_for_each(|test| emitter.test(test))?;
        Ok(emitter)
    }

    /// Gives the notes.
    fn write(&self, format: Format, path: &Path) -> Result<String, EmitError> {
        Ok(self.start(format, Destination::Path(path.into(), Overwrite::default()))?.finish(&self.trailer)?.join("\n"))
    }

    fn text(&self, format: Format) -> String {
        let folder = tempdir().unwrap();
        self.write(format, &folder.path().join("out")).unwrap();
        fs::read_to_string(folder.path().join("out")).unwrap()
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_stored_suite_reads_back_the_same() {
    assert_eq!(Suite::read(&Suite::awkward().text(Format::Jsonl)), Suite::awkward());
}

#[test]
fn text_fits_a_terminal() {
    let text = Suite::awkward().text(Format::Text);
    assert!(text.lines().all(|line| line.width() <= 80 && !line.contains(char::is_control)));
    insta::with_settings!({snapshot_path => ".", prepend_module_to_snapshot => false}, { insta::assert_snapshot!(text) });
}

#[test]
fn a_dropped_emitter_leaves_nothing() {
    for &format in Format::value_variants() {
        let folder = tempdir().unwrap();
        let is_folder = FOLDERS.iter().any(|(each, _)| *each == format);
        let path = folder.path().join(if is_folder { "new/tests" } else { "tests" });
        drop(Suite::awkward().start(format, Destination::Path(path, Overwrite::default())).unwrap());
        assert_eq!(entries(folder.path()), [] as [PathBuf; 0], "{format:?}");
    }
}

#[test]
fn a_place_that_cannot_be_written_is_named() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("file");
    fs::write(&file, "").unwrap();
    for &format in Format::value_variants() {
        let message = Suite::awkward().write(format, &file.join("out")).unwrap_err().to_string();
        assert!(message.contains(file.to_str().unwrap()) && message.contains("where a folder is needed"), "{message}");
    }
}

#[test]
fn a_stream_either_shows_its_broken_pipe_or_asks_for_a_path() {
    struct Closed;
    impl Write for Closed {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let suite = Suite::awkward();
    for &format in Format::value_variants() {
        let started = suite.start(format, Destination::Stream(Box::new(Closed)));
        let error = started.and_then(|emitter| emitter.finish(&suite.trailer)).unwrap_err();
        let needs_path = format == Format::Xlsx || FOLDERS.iter().any(|(each, _)| *each == format);
        assert_eq!((error.to_string().contains("`-o "), error.is_broken_pipe()), (needs_path, !needs_path));
    }
}

fn named<'a>(node: Node<'a, 'a>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |node| node.tag_name().name() == tag)
}

fn interactions<'a>(model: &'a Document) -> Vec<Node<'a, 'a>> {
    model.descendants().filter(|node| node.attribute((XMI, "type")) == Some("uml:Interaction")).collect()
}

/// The elements that a stereotype is applied to.
fn marked<'a>(model: &'a Document, stereotype: &'a str) -> Vec<Node<'a, 'a>> {
    let bases = named(model.root(), stereotype)
        .map(|application| application.attributes().find(|each| each.name().starts_with("base_")).unwrap().value());
    bases.map(|id| model.descendants().find(|node| node.attribute((XMI, "id")) == Some(id)).unwrap()).collect()
}

fn names<'a>(nodes: impl IntoIterator<Item = Node<'a, 'a>>) -> Vec<&'a str> {
    nodes.into_iter().map(|node| node.attribute("name").unwrap()).collect()
}

#[test]
fn utp_has_one_message_for_each_step_and_no_other() {
    let mut suite = Suite::awkward();
    suite.tests.retain(|test| test.alternatives.is_empty());
    let xml = suite.text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    assert_eq!(names(interactions(&model)), suite.tests.iter().map(|test| &test.id).collect::<Vec<_>>());
    for (interaction, test) in interactions(&model).into_iter().zip(&suite.tests) {
        assert_eq!(names(named(interaction, "message")), test.steps.iter().map(|step| &step.text).collect::<Vec<_>>());
    }
    assert_eq!(named(model.root(), "message").count(), suite.tests.iter().map(|test| test.steps.len()).sum::<usize>());
}

#[test]
fn utp_holds_the_whole_test_model() {
    let xml = Suite::awkward().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    for (stereotype, expected) in [
        ("SUT", &["System"][..]),
        ("TestComponent", &["Given", "O'Neil \"Q\" <a&b>", "=Банк 銀行"]),
        ("TestObjectiveSpecification", &["@R|1", "R-2", "Say \"it\" <all> */", "Data"]),
        ("DataPartition", &["odd <one>", "empty"]),
        ("DataSelector", &["select odd <one>", "select empty"]),
        ("LiteralAny", &["code"; 2]),
        ("LiteralAnyOrNull", &["extra"; 2]),
        ("StartTimerAction", &["start timer"; 2]),
        ("StopTimerAction", &["stop timer"; 2]),
        ("Default", &["default"]),
    ] {
        assert_eq!(names(marked(&model, stereotype)), expected, "{stereotype}");
    }
    let objectives = marked(&model, "TestObjective");
    let links: Vec<_> =
        objectives.iter().map(|link| ["client", "supplier"].map(|end| link.attribute(end).unwrap())).collect();
    assert_eq!(links, [["t1.case", "goal0"], ["t2.case", "requirement0"], ["t2.case", "goal1"]]);
    assert!(named(model.root(), "CodingRule").all(|rule| rule.attribute("coding") == Some("ASN.1")));

    let second = interactions(&model)[1];
    let selections =
        named(second, "action").filter_map(|action| action.attribute("operation")?.strip_suffix(".select"));
    assert_eq!(selections.collect::<Vec<_>>(), ["pool0.0", "pool0.1"]);
    let arguments: Vec<_> = named(named(second, "message").next().unwrap(), "argument").collect();
    let kinds: Vec<_> = arguments.iter().map(|argument| argument.attribute((XMI, "type")).unwrap()).collect();
    assert_eq!(kinds, ["uml:OpaqueExpression", "uml:LiteralNull", "uml:OpaqueExpression", "uml:LiteralReal"]);
    let text: String = serde_json::from_str(named(arguments[0], "body").next().unwrap().text().unwrap()).unwrap();
    assert_eq!(text, "=1+1\n\"q\"\t\\u0041 \u{1}\u{1b}\u{2028}\\");
}

#[test]
fn utp_ends_inconclusive_wherever_the_system_leaves_the_script() {
    let xml = Suite::awkward().text(Format::Utp);
    let model = Document::parse(&xml).unwrap();
    let validations = marked(&model, "ValidationAction");
    let outcome = |operand: Node| {
        let runs =
            |action: &&Node| operand.children().any(|run| run.attribute("action") == action.attribute((XMI, "id")));
        validations.iter().find(runs).and_then(|action| named(*action, "value").next()?.attribute("instance"))
    };
    let choices: Vec<Vec<_>> =
        marked(&model, "DetermAlt").into_iter().map(|choice| named(choice, "operand").map(outcome).collect()).collect();
    let ends = Some("Verdict.inconclusive");
    assert_eq!(choices, [vec![ends, None], vec![None, ends, ends], vec![ends, None]]);
}

#[test]
fn a_utp_log_gives_each_test_its_verdict() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("log.uml");
    let results = [("T1".into(), "pass", String::new()), ("T2".into(), "fail", "<no>\nanswer".into())];
    emit::utp_log(&Suite::awkward().header, Some("1.2"), results.into_iter(), &path, Overwrite::default()).unwrap();
    let xml = fs::read_to_string(path).unwrap();
    let model = Document::parse(&xml).unwrap();
    let logs = named(model.root(), "TestLog")
        .map(|log| ["verdict", "verdictReason", "sutVersion"].map(|tag| log.attribute(tag)));
    assert!(logs.eq([[Some("pass"), None, Some("1.2")], [Some("fail"), Some("<no>\nanswer"), Some("1.2")]]));
    assert_eq!(names(marked(&model, "TestLogApplication")), ["log of T1", "log of T2"]);
    assert!(folder.path().join("utp.profile.uml").is_file());
}

#[test]
fn a_step_that_the_header_lacks_is_an_error() {
    let mut suite = Suite::awkward();
    suite.header.catalog.steps.remove(0);
    let error = suite.start(Format::Utp, Destination::Stream(Box::new(io::sink()))).err().unwrap();
    assert!(error.to_string().contains("-2+3 is set up"), "{error}");
}

#[test]
fn a_sheet_has_a_row_for_each_step_and_asks_for_a_verdict_on_the_last() {
    let (suite, folder) = (Suite::awkward(), tempdir().unwrap());
    let path = folder.path().join("tests.xlsx");
    suite.write(Format::Xlsx, &path).unwrap();
    let sheet = calamine::open_workbook::<Xlsx<_>, _>(path).unwrap().worksheet_range_at(0).unwrap().unwrap();
    let workbook: Vec<Vec<String>> = sheet.rows().map(|row| row.iter().map(ToString::to_string).collect()).collect();
    let text = suite.text(Format::Csv);
    let records = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes()).into_deserialize();
    let csv: Vec<Vec<String>> = records.map(Result::unwrap).collect();
    assert!(!csv.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));

    for (rows, guard) in [(workbook, ""), (csv, "'")] {
        assert_eq!(rows[0].join(","), "id,step,set-up,action,data,expected result,requirement,verdict,note");
        let expected = suite.tests.iter().flat_map(|test| {
            let last = test.steps.len().max(1);
            (1..=last).map(move |number| (&test.id, number, number == last))
        });
        assert!(
            rows[1..].iter().map(|row| (&row[0], row[1].parse().unwrap(), row[8].contains("verdict"))).eq(expected)
        );
        assert!(rows[1..].iter().all(|row| row[7].is_empty()));
        assert_eq!(rows[27][6], format!("{guard}@R|1"));
        assert_eq!(rows[28][3], format!("{guard}=Банк 銀行: enters \"\" true -7 1e-7"));
        assert!(rows[28][4].starts_with("class = \"\" (empty)\n"));
    }
}

#[test]
fn a_workbook_refuses_what_excel_cannot_hold() {
    let folder = tempdir().unwrap();
    let (mut long, mut wide) = (Suite::awkward(), Suite::awkward());
    long.tests[3].steps.resize(1 << 20, Default::default());
    wide.tests[0].steps[1].text = "x".repeat(1 << 15).into();
    for (suite, limit) in [(long, "1,048,576 rows"), (wide, "32,767 characters, and step 2 of T000001")] {
        let message = suite.write(Format::Xlsx, &folder.path().join("tests.xlsx")).unwrap_err().to_string();
        assert!(message.contains(limit), "{message}");
        assert!(entries(folder.path()).is_empty());
    }
}

#[test]
fn definitions_are_written_once_and_new_steps_are_reported() {
    for (format, file) in FOLDERS {
        let (mut suite, folder) = (Suite::awkward(), tempdir().unwrap());
        let path = folder.path().join(file);
        suite.write(format, folder.path()).unwrap();
        let mine = fs::read_to_string(&path).unwrap() + "\nedited";
        fs::write(&path, &mine).unwrap();

        // One step is reworded under its id, and a new one would take the name of two that are there.
        let steps = &mut suite.header.catalog.steps;
        steps.iter_mut().find(|step| step.id.is_some()).unwrap().text = "is reworded".into();
        let mut new = steps.iter().find(|step| step.actor == "System" && step.text == "pays in").unwrap().clone();
        new.text = "pays, in".into();
        steps.insert(0, new);
        let notes = suite.write(format, folder.path()).unwrap();
        assert!(notes.contains("add 1 new step") && notes.contains("(\"System: pays, in\""), "{notes}");
        assert!(notes.contains("system_pays_in_3(") || notes.contains("systemPaysIn3("), "{notes}");
        assert_eq!(fs::read_to_string(&path).unwrap(), mine);
    }
}

#[test]
fn steps_with_one_actor_and_text_lack_one_definition() {
    let step = |use_case, id: Option<&str>| json!({"use_case": use_case, "actor": "System", "text": "beeps", "id": id});
    let mut suite = Suite::awkward();
    let catalog = &mut suite.header.catalog;
    catalog.steps = serde_json::from_value(json!([step("A", None), step("B", None), step("C", Some("c"))])).unwrap();
    catalog.defaults = serde_json::from_value(json!([{"action": "ignore", "text": "beeps"}])).unwrap();
    let (shared, unasked) = ("System: beeps", "unasked: System: beeps");
    let (in_a, in_b) = ("A: System: beeps", "B: System: beeps");
    for (format, file) in FOLDERS {
        for (bound, functions, lacking) in [
            (&[][..], 2, &["#c", shared, unasked][..]),
            (&[shared], 1, &[unasked]),
            (&[unasked, in_a, "#c"], 1, &[shared]),
            (&[unasked, in_a, in_b], 1, &["#c"]),
            (&[unasked, in_a, in_b, "C: System: beeps"], 0, &[]),
        ] {
            let folder = tempdir().unwrap();
            fs::create_dir_all(folder.path().join(file).parent().unwrap()).unwrap();
            fs::write(folder.path().join(file), format!("{bound:?}")).unwrap();
            let notes = suite.write(format, folder.path()).unwrap();
            let annotations = notes.lines().filter(|line| line.trim().starts_with('@') || line.starts_with("step("));
            let keys: Vec<_> = annotations.flat_map(|line| line.split('"').skip(1).step_by(2)).collect();
            assert_eq!((notes.matches("if `said` is this step").count(), &keys[..]), (functions, lacking), "{notes}");
        }
    }
}

#[test]
fn a_projects_settings_are_written_once() {
    for (format, file) in
        [(Format::Junit, "pom.xml"), (Format::Playwright, "package.json"), (Format::Playwright, "playwright.config.ts")]
    {
        let folder = tempdir().unwrap();
        let path = folder.path().join(file);
        Suite::awkward().write(format, folder.path()).unwrap();
        assert!(path.is_file());
        fs::write(&path, "mine").unwrap();
        Suite::awkward().write(format, folder.path()).unwrap();
        assert_eq!(fs::read_to_string(path).unwrap(), "mine");
    }
}

#[test]
fn a_value_has_the_types_of_every_pool_that_its_key_may_draw_from() {
    let step = |use_case, pool: Option<&str>| json!({"use_case": use_case, "actor": "User", "text": "types {x}", "parameters": [{"name": "x", "pool": pool}]});
    let pool = |name, values| json!({"name": name, "partitions": [{"name": "all", "values": values}]});
    let (mut suite, folder) = (Suite::awkward(), tempdir().unwrap());
    let catalog = &mut suite.header.catalog;
    catalog.pools = serde_json::from_value(json!([pool("P", "\"1\", null"), pool("Q", "uniform(1, 9)")])).unwrap();
    for (steps, shared) in [
        (json!([step("A", Some("P")), step("B", Some("Q"))]), "null | number | string"),
        (json!([step("A", Some("P")), step("B", None)]), "any"),
    ] {
        suite.header.catalog.steps = serde_json::from_value(steps).unwrap();
        suite.write(Format::Playwright, folder.path()).unwrap();
        let types = fs::read_to_string(folder.path().join("usecast_steps.ts")).unwrap();
        assert!(types.contains(&format!(r#""User: types {{x}}": {{ "x": {shared} }};"#)), "{types}");
        assert!(types.contains(r#""A: User: types {x}": { "x": null | string };"#), "{types}");
    }
}

#[test]
fn a_users_file_is_never_overwritten() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("test_suite.py");
    fs::write(&path, "mine").unwrap();
    let message = Suite::awkward().write(Format::Pytest, folder.path()).unwrap_err().to_string();
    assert!(message.contains("test_suite.py") && message.contains("would be replaced"), "{message}");
    assert_eq!((fs::read_to_string(&path).unwrap(), entries(folder.path())), ("mine".into(), vec![path]));
}
