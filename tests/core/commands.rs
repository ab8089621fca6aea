//! The binary: its main job, and what it does with bad input.

use std::io::Read;
use std::process::Stdio;

use unicode_width::UnicodeWidthStr;

use crate::support::*;

#[test]
fn bad_input_gives_one_message_and_leaves_nothing() {
    let desk = Desk::new();
    desk.write("empty.usage", "");
    desk.write("latin.usage", b"actor K\xe4ufer");
    desk.write("wide.usage", "actor U\nsession\nU: picks {n from 1..1000000000}\nif n > 5\nU: goes on\nend\nend");
    desk.write("tall.usage", std::fs::read(root("benches/twins/ladder.usage")).unwrap());
    let files = desk.files();
    let cases = [
        ("check missing.usage", "no such file"),
        ("analyze empty.usage", "is empty"),
        ("analyze latin.usage", "not UTF-8"),
        ("analyze .", "is a folder"),
        ("plan --reliability 1", "below 100%"),
        ("report atm.usage --reliability 120% -o out", "below 100%"),
        ("plan --reliability 99.9", "write 99.9%"),
        ("report bookstore.usage --profile Regulr -o out", "did you mean `Regular`?"),
        ("analyze atm.usage --set typ=1%", "did you mean `typo`?"),
        ("analyze atm.usage --set typo=true", "must be a number"),
        ("report atm.usage -o atm.usage/out", "cannot write"),
        ("plot atm.usage -o missing/plot.svg", "cannot write"),
        ("plot atm.usage -o plot.pdf", ".svg or .png"),
        ("generate atm.usage --cover -o suite.unknown", "--format"),
        ("generate atm.usage --cover --format text -o atm.usage", "would be overwritten"),
        ("generate atm.usage --random 0", "above 0"),
        ("generate atm.usage --random 99 --seed 1 --max-steps 20 -o suite.jsonl", "--max-steps"),
        ("generate atm.usage --through ATM-3 --random 1", "did you mean"),
        ("generate pump.usage --reliability 99% -o suite.jsonl", "pump.usage:60:"),
        ("analyze car.usage --max-states 30 --exact", "`speed` takes"),
        ("analyze wide.usage --exact", "1,000,000,000 different values"),
        ("analyze tall.usage --set N=1100", "1e308"),
    ];
    for (line, words) in cases {
        let done = desk.run(line);
        done.refused(words);
        assert_eq!((done.err.matches("error").count(), desk.files()), (1, files), "{line}: {}", done.err);
    }
    assert_eq!(desk.run("generate wide.usage --random 3").status, 0);
}

#[test]
fn the_report_stands_alone_and_keeps_text_as_text() {
    let (desk, hostile) = (Desk::new(), "</script><img src=x onerror=alert(1)> & \"Ünïcode\" 日本語");
    desk.write(
        "odd.usage",
        model("atm")
            .replace("Cash machine", hostile)
            .replace("inserts the card", hostile)
            .replace("Withdraw", "<b>Take</b>")
            .replace("wrong PIN\n", "<i>\n"),
    );
    assert_eq!(desk.run("report odd.usage --reliability 99.9% -o deep/report").status, 0);
    let page = desk.read("deep/report/index.html");
    assert!(page.contains("2,995 random tests") && page.contains("日本語") && page.matches("</script>").count() == 1);
    assert!(!["<img", "<b>", "<i>", "src=\"", "href=\"http"].iter().any(|markup| page.contains(markup)));
    for file in ["usage.svg", "length.svg", "tests.svg", "mass.svg", "graph.svg", "suite.uml"] {
        roxmltree::Document::parse(&desk.read(&format!("deep/report/{file}"))).unwrap();
    }
    assert_eq!(desk.run("emit deep/report/suite.jsonl --format utp").out, desk.read("deep/report/suite.uml"));
}

#[test]
fn tables_fit_a_terminal() {
    let desk = Desk::new();
    for line in [
        "analyze bookstore.usage --full --sensitivity --compare Regular",
        "analyze pump.usage --full",
        "analyze car.usage --by chain-state",
        "plan pump.usage --reliability 99.9%",
    ] {
        let done = desk.run(line);
        assert!(done.status == 0 && done.out.lines().all(|line| line.width() <= 80), "{}{}", done.out, done.err);
    }
}

#[test]
fn the_plan_says_what_it_will_miss() {
    let desk = Desk::new();
    let done = desk.run("plan pump.usage --reliability 99.9% --json");
    let (plan, analysis) = (done.json(), desk.run("analyze pump.usage --json").json());
    let alarm = analysis["requirements"].as_array().unwrap().last().unwrap();
    assert!(plan["requirements"][0]["id"] == "P-3" && done.err.contains("--through P-3"));
    assert_close(
        plan["requirements"][0]["chance_missed"].clone(),
        (1.0 - alarm["occurrence"].as_f64().unwrap()).powi(2995),
        1e-9,
    );
    assert_close(plan["chance_to_pass"][0]["probability"].clone(), 0.9995f64.powi(2995), 1e-9);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let desk = Desk::new();
    let mut child = desk
        .command("generate atm.usage --random 100000000 --seed 1")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    let done = child.wait_with_output().unwrap();
    assert_eq!((done.status.code(), done.stderr), (Some(0), vec![]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_and_an_interrupt_leave_no_partial_file() {
    let desk = Desk::new();
    desk.run("generate atm.usage --random 9 --format text -o /dev/full").refused("the disk is full");
    let files = desk.files();
    let mut child = desk.command("generate atm.usage --random 100000000 --seed 1 -o suite.jsonl").spawn().unwrap();
    while desk.files() == files && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    std::process::Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    assert_eq!((child.wait().unwrap().code(), desk.files()), (Some(130), files));
}

#[test]
fn files_that_include_each_other_are_each_read_once() {
    let desk = Desk::new();
    desk.write("a.usage", "include \"b.usage\"\nsession\ndo Greet\nend");
    desk.write("b.usage", "include “a.usage”\nactor End user\nuse case Greet\nEnd user: waves\nend");
    assert_eq!(desk.run("analyze a.usage --json").json()["length"]["mean"], 1.0);
}

#[test]
fn what_nests_or_multiplies_past_a_limit_is_refused() {
    let (desk, deep) = (Desk::new(), 100_000);
    let doubling: String =
        (0..40).map(|level| format!("use case U{level}\ndo U{0}\ndo U{0}\nend\n", level + 1)).collect();
    let models = [
        (format!("actor A\nsession\n{}A: a\n{}end", "repeat\n".repeat(deep), "end\n".repeat(deep)), "200 deep"),
        (format!("param p = {}1{}", "(".repeat(deep), ")".repeat(deep)), "200 deep"),
        (format!("param p = 1{}", " + 1".repeat(deep)), "1000 operators"),
        ("actor A\nparam p = 1e30 * 1e30\nsession\nA: a\nend".into(), "127 bits"),
        (format!("actor A\n{doubling}use case U40\nA: a\nend\nsession\ndo U0\nend"), "grows too large"),
    ];
    for (text, words) in models {
        desk.write("big.usage", text);
        desk.run("check big.usage").refused(words);
    }
}

#[test]
fn every_command_has_an_example_and_its_completions() {
    let desk = Desk::new();
    let (help, completions) = (desk.run("--help").out, desk.run("completions bash").out);
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    let commands: Vec<&str> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|command| *command != "help").collect();
    assert!(commands.len() > 15);
    for command in commands {
        let help = desk.run(&format!("{command} --help")).out;
        assert!(
            help.split("Example").nth(1).is_some_and(|example| example.contains(command))
                && completions.contains(command),
            "{help}"
        );
    }
}
