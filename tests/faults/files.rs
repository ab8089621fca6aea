//! No command replaces work that it cannot make again.

use crate::support::*;

fn desk() -> Desk {
    crate::faults::desk("files")
}

fn bytes(desk: &Desk, name: &str) -> Vec<u8> {
    std::fs::read(desk.0.path().join(name)).unwrap()
}

/// The command must leave the file as it is, and replace it when it is told to.
#[track_caller]
fn assert_kept(desk: &Desk, command: &str, name: &str, words: &str) {
    let before = bytes(desk, name);
    let done = desk.run(command);
    done.refused(words);
    done.refused("--overwrite");
    assert!(bytes(desk, name) == before, "{command}");
    let told = desk.run(&format!("{command} --overwrite"));
    assert!(told.status < 2 && bytes(desk, name) != before, "{command}: {}", told.err);
    desk.write(name, before);
}

#[test]
fn no_command_replaces_work() {
    let desk = desk();
    desk.write("other.usage", desk.read("gate.usage").replace("lifts", "raises"));
    for copy in ["suite", "results"] {
        desk.write(&format!("their-{copy}.jsonl"), desk.read(&format!("{copy}.jsonl")));
    }
    desk.write("junit.xml", "<testsuite><testcase name=\"T000001-d1b6c3\"/></testsuite>");
    desk.write("log.csv", "case,activity\n1,opens\n");
    desk.write("own.csv", "case,activity\n1,shows a ticket\n1,lifts the bar\n");
    let commands = [
        "generate other.usage --random 3 --format jsonl",
        "emit their-suite.jsonl --format csv",
        "emit their-suite.jsonl --format utp",
        "export other.usage --format csv",
        "trace other.usage --format json",
        "assess their-results.jsonl --format junit",
        "learn own.csv",
    ];
    let work = [
        ("results.jsonl", "holds results"),
        ("sheet.csv", "filled in"),
        ("gate.usage", "holds a model"),
        ("suite.jsonl", "planned sample"),
        ("junit.xml", "not a file that usecast can make again"),
        ("log.csv", "not a file that usecast can make again"),
        ("sketch.puml", "not a file that usecast can make again"),
    ];
    for command in commands {
        for (name, words) in work {
            assert_kept(&desk, &format!("{command} -o {name}"), name, words);
        }
    }
    assert_kept(&desk, "emit suite.jsonl -o results.jsonl", "results.jsonl", "holds results");
    assert_kept(&desk, "import sketch.puml -o gate.usage", "gate.usage", "holds a model");
    assert_kept(&desk, "learn gate.usage own.csv -o other.usage", "other.usage", "holds a model");
    assert_kept(&desk, "new gate", "gate.usage", "exists already");
    desk.write("logo.svg", "<svg/>");
    assert_kept(&desk, "plot gate.usage -o logo.svg", "logo.svg", "make again");
    desk.write("utp.profile.uml", "<uml:Profile name=\"the team's own\"/>");
    assert_kept(&desk, "emit suite.jsonl -o s.uml", "utp.profile.uml", "make again");
    assert_kept(&desk, "generate gate.usage --random 1 --format pytest -o .", "suite.jsonl", "planned sample");
}

#[test]
fn a_sheet_is_filled_in_by_any_verdict_note_or_column() {
    let desk = desk();
    desk.run("emit suite.jsonl -o s.csv");
    let blank = desk.read("s.csv");
    for filled in [
        blank.replacen(",,,,,\r\n", ",,,,,slow today\r\n", 1),
        blank.replacen("verdict,note", "verdict,note,tester", 1),
        desk.read("sheet.csv").replace(',', ";"),
    ] {
        assert_ne!(filled, blank);
        desk.write("s.csv", filled);
        assert_kept(&desk, "emit suite.jsonl -o s.csv", "s.csv", "filled in");
    }
    desk.write("gate.usage", desk.read("gate.usage") + "requirement R: It.\n");
    desk.run("trace gate.usage -o m.csv");
    desk.write("m.csv", desk.read("m.csv").replacen("gaps", "gaps,signed", 1));
    assert_kept(&desk, "trace gate.usage -o m.csv", "m.csv", "filled in");
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let rows =
        blank.lines().take(2).map(|line| line.split(',').map(|cell| if cell.is_empty() { "pass" } else { cell }));
    workbook.add_worksheet().write_row_matrix(0, 0, rows).unwrap();
    desk.write("s.xlsx", workbook.save_to_buffer().unwrap());
    assert_kept(&desk, "emit suite.jsonl -o s.xlsx", "s.xlsx", "filled in");
}

#[test]
fn every_output_replaces_an_earlier_one() {
    let desk = Desk::new();
    desk.write("results.jsonl", std::fs::read(root("tests/stored/v1/results/shown.jsonl")).unwrap());
    desk.write("lottery.usage", model("lottery"));
    let suites = ["txt", "jsonl", "jsonl.gz", "uml", "puml", "md", "mmd", "csv", "xlsx"];
    let mut commands: Vec<String> = Vec::new();
    for strategy in ["--random 2", "--most-likely 2 --by flow", "--cover"] {
        commands.extend(suites.map(|format| format!("generate MODEL {strategy} -o g.{format}")));
    }
    commands.extend(
        ["txt", "uml", "puml", "md", "mmd"]
            .map(|format| format!("generate lottery.usage --family --random 2 -o f.{format}")),
    );
    commands.extend(
        ["pytest", "junit", "gherkin", "playwright"]
            .map(|format| format!("generate MODEL --random 2 --format {format} -o t")),
    );
    commands.extend(["pm", "dot", "csv", "json", "tml"].map(|format| format!("export MODEL -o e.{format}")));
    commands.extend(
        ["t.json", "t.csv", "t.xlsx", "t.html", "r --format rdml"].map(|name| format!("trace MODEL -o {name}")),
    );
    commands.extend(["p.svg", "p.png", "g.svg --kind graph"].map(|name| format!("plot MODEL -o {name}")));
    commands.extend(["a.xml", "a.uml"].map(|name| format!("assess results.jsonl -o {name}")));
    commands.extend(["k6", "locust"].map(|engine| format!("load bookstore.usage --format {engine} -o l")));
    for command in commands {
        for model in ["atm.usage", "pump.usage"] {
            let done = desk.run(&command.replace("MODEL", model));
            assert_eq!(done.status, 0, "{command}: {}", done.err);
        }
    }
}

#[test]
fn what_a_file_holds_already_may_be_written_again() {
    let desk = desk();
    desk.write("log.csv", "case,activity\n1,opens\n");
    for command in [
        "generate gate.usage --reliability 90% --seed 1 -o s.jsonl",
        "import sketch.puml -o m.usage",
        "learn log.csv -o l.usage",
    ] {
        assert_eq!((desk.run(command).status, desk.run(command).status), (0, 0), "{command}");
    }
    assert_kept(&desk, "generate gate.usage --reliability 90% --seed 2 -o s.jsonl", "s.jsonl", "planned sample");
}

#[test]
fn a_report_keeps_what_no_report_wrote() {
    let desk = desk();
    let files = desk.files();
    desk.run("report gate.usage -o .").refused("planned sample");
    assert_eq!(desk.files(), files);
    desk.run("generate gate.usage --cover --overwrite -o suite.jsonl");
    assert_kept(&desk, "report gate.usage -o .", "suite.jsonl", "was not written by a report");
    desk.write("index.html", "<h1>Our team</h1>");
    assert_kept(&desk, "report --results results.jsonl -o .", "index.html", "make again");
}

#[test]
fn an_earlier_reports_files_go_and_the_users_stay() {
    let desk = desk();
    let names = |folder: &str| {
        let entries = std::fs::read_dir(desk.0.path().join(folder)).unwrap();
        entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect::<std::collections::BTreeSet<_>>()
    };
    desk.run("report gate.usage -o page");
    desk.write("page/minutes.svg", "<svg/>");
    desk.write("page/graph.svg", desk.read("page/graph.svg") + "<!-- annotated -->");
    for folder in ["page", "fresh"] {
        assert_eq!(desk.run(&format!("report --results results.jsonl -o {folder}")).status, 0);
    }
    assert_eq!(Vec::from_iter(names("page").difference(&names("fresh"))), ["graph.svg", "minutes.svg"]);

    // The suite of the first report is what the results are about.
    desk.run("report gate.usage -o first");
    let id = desk.read("first/suite.jsonl").split("{\"id\":\"").nth(1).unwrap()[..14].to_string();
    desk.write("r.xml", format!("<testsuite><testcase name=\"{id}\"/></testsuite>"));
    assert_eq!(desk.run("report --results first/suite.jsonl r.xml -o first").status, 0);
    assert!(names("first").contains("suite.jsonl"));
}

#[test]
fn a_report_replaces_one_that_lists_no_files() {
    let desk = desk();
    desk.run("report gate.usage -o page");
    desk.write("page/index.html", desk.read("page/index.html").split("<!-- The files").next().unwrap());
    desk.write("gate.usage", desk.read("gate.usage").replace("lifts", "raises"));
    let done = desk.run("report gate.usage -o page");
    assert!(done.status == 0 && desk.read("page/suite.jsonl").contains("raises"), "{}", done.err);
}

#[test]
fn a_files_name_is_no_part_of_its_model() {
    let desk = desk();
    desk.write("barrier.usage", desk.read("gate.usage"));
    assert!(desk.run("assess barrier.usage results.jsonl").out.starts_with("Shown"));
    assert_eq!(desk.run("report barrier.usage --results results.jsonl -o page").status, 0);
    assert_eq!(desk.run("trace barrier.usage results.jsonl --json").json()["notes"], serde_json::json!([]));
    assert_eq!(desk.run("impact barrier.usage gate.usage suite.jsonl --json").json()["claim"]["standing"], "applies");
    #[cfg(unix)]
    assert!(desk.run("run barrier.usage --adapter false --resume -o results.jsonl").out.starts_with("Shown"));
    desk.write("barrier.usage", desk.read("gate.usage").replace("lifts", "raises"));
    desk.run("assess barrier.usage results.jsonl").refused("another model");

    let desk = crate::faults::desk("load");
    desk.write("order.usage", desk.read("order.usage").replace("model ", "// "));
    desk.run("load order.usage --format k6 -o k6");
    let digest =
        desk.read("k6/load.js").split("digest").nth(1).unwrap().replace(['\\', '"', ':'], "")[..16].to_string();
    desk.write(
        "r.jsonl",
        desk.read("starved.jsonl").replace("d5400bb8bf9d4924\"", &format!("{digest}\", \"model\": \"order\"")),
    );
    desk.write("renamed.usage", desk.read("order.usage"));
    assert!(desk.read("k6/load.js").replace('\\', "").contains(r#""model":"order""#));
    assert_eq!(desk.run("arbitrate renamed.usage r.jsonl --json").json()["workloads"][0]["executions"], 16);
}

#[test]
fn a_name_that_ends_in_gz_is_packed_or_refused() {
    let desk = desk();
    for command in ["generate gate.usage --random 3 --format jsonl -o s.jsonl.gz", "emit s.jsonl.gz -o s.csv.gz"] {
        assert_eq!(desk.run(command).status, 0, "{command}");
    }
    assert!(bytes(&desk, "s.jsonl.gz").starts_with(b"\x1f\x8b") && bytes(&desk, "s.csv.gz").starts_with(b"\x1f\x8b"));
    desk.run("run gate.usage --random 1 --adapter 'touch ran' -o r.jsonl.gz").refused("cannot be packed");
    assert!(!desk.0.path().join("ran").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_one_message() {
    let desk = desk();
    let requirements: String = (0..900).map(|id| format!("requirement R{id}: It.\n")).collect();
    desk.write("many.usage", desk.read("gate.usage") + &requirements);
    let files = desk.files();
    for line in [
        "generate gate.usage --random 3000 -o big.xlsx",
        "generate gate.usage --random 3000 --format xlsx -o /dev/full",
        "generate gate.usage --random 30000 -o big.jsonl.gz",
        "generate gate.usage --random 3000 -o big.uml",
        "trace many.usage -o big.xlsx",
        "report gate.usage -o page",
    ] {
        let limit = if line.contains("/dev/full") { "" } else { "trap '' XFSZ; ulimit -f 16;" };
        let mut command = std::process::Command::new("sh");
        command.args(["-c", &format!("{limit} exec \"$0\" {line}")]).arg(binary()).current_dir(desk.0.path());
        let done = command.output().unwrap();
        let said = String::from_utf8_lossy(&done.stderr);
        let said: Vec<&str> = said.lines().filter(|line| !line.starts_with("seed ")).collect();
        assert!(
            done.status.code() == Some(2) && matches!(said[..], [only] if only.starts_with("error: ")),
            "{line}: {said:?}"
        );
        assert_eq!(desk.files(), files, "{line}");
    }
}
