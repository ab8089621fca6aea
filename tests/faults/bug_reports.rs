//! The bug reports of `run`: what they say, that their commands work, and that no rerun leaves or loses a file.
#![cfg(unix)]

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::desk;
use crate::support::{Desk, Done};

const FAULTY: &str = "run post.usage --adapter 'sh post.sh faulty' --seed 1 -o results.jsonl";
const MENDED: &str = "run post.usage --adapter 'sh post.sh' --seed 2 --random 3 -o results.jsonl --overwrite";
const HEAVY: &str = "accepts-it";
const COUNT: &str = "shows-n";

fn names(desk: &Desk, folder: &str) -> BTreeSet<String> {
    let entries = std::fs::read_dir(desk.0.path().join(folder)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// The path of the one file whose name begins and ends so.
#[track_caller]
fn file(desk: &Desk, folder: &str, start: &str, end: &str) -> String {
    let all = names(desk, folder);
    let found: Vec<_> = all.iter().filter(|name| name.starts_with(start) && name.ends_with(end)).collect();
    assert_eq!(found.len(), 1, "{all:?}");
    format!("{folder}/{}", found[0])
}

#[track_caller]
fn page(desk: &Desk, start: &str) -> String {
    desk.read(&file(desk, "results.failures", start, ".md"))
}

#[track_caller]
fn line<'p>(page: &'p str, start: &str) -> &'p str {
    page.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{page}"))
}

/// Runs the page's first command, on the system with this argument.
fn replay(desk: &Desk, page: &str, system: &str) -> Done {
    desk.run(&line(page, "usecast run").replacen("usecast ", "", 1).replace("faulty", system))
}

fn records(desk: &Desk) -> Vec<Value> {
    desk.read("results.jsonl").lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn attach(desk: &Desk, attachments: Value) {
    desk.write("attachments.json", format!("{}\n", json!({"ok": true, "attachments": attachments})));
}

#[test]
fn each_cause_has_a_page_whose_test_fails_until_the_fault_is_mended() {
    let desk = desk("post");
    let done = desk.run(&format!("{FAULTY} --random 100 --json"));
    assert!(done.err.contains("wrote 2 bug reports, one for each cause: results.failures/README.md"), "{}", done.err);
    let failed_with = |words: &str| {
        records(&desk).iter().filter(|record| record["message"].as_str().is_some_and(|it| it.contains(words))).count()
    };
    for (start, words, steps, share) in [(HEAVY, "500 Internal", 2, "66.7%"), (COUNT, "n = 1", 8, "66.7%")] {
        let page = page(&desk, start);
        assert!(page.contains(&format!("{} of 100 tests failed like this", failed_with(words))), "{page}");
        assert!(line(&page, "- **Seen:**").contains(words) && page.contains(&format!("exactly **{share}**")), "{page}");
        assert!(
            page.contains(&format!("\n{steps}. System")) && !page.contains(&format!("\n{}. ", steps + 1)),
            "{page}"
        );
        assert!(page.contains("failed in the same way"), "{page}");
        let [faulty, mended] = ["faulty", "mended"].map(|system| replay(&desk, &page, system));
        assert!(faulty.status == 1 && faulty.err.contains(words) && mended.status == 0, "{}{}", faulty.err, mended.err);
    }
    assert_eq!(done.json()["bug_reports"][0]["tests"], failed_with("500 Internal").max(failed_with("n = 1")));
}

#[test]
fn known_is_as_narrow_as_the_failures_show_and_leaves_none_of_them() {
    let desk = desk("post");
    desk.run(&format!("{FAULTY} --random 100"));
    let (heavy, count) = (page(&desk, HEAVY), page(&desk, COUNT));
    assert!(line(&heavy, "--known") == "--known Parcel/heavy" && heavy.contains("sets aside 9.52%"), "{heavy}");
    let known = [&heavy, &count].map(|page| line(page, "--known")).join(" ");
    let done = desk.run(&format!("{FAULTY} --random 50 --overwrite {known}"));
    assert!(records(&desk).iter().all(|record| record["verdict"] == "pass"), "{}", done.err);
    assert!(!desk.0.path().join("results.failures").exists());

    // One heavy parcel among the uses that send any is 1 in 7 by chance.
    let desk = super::desk("post");
    desk.write("post.usage", desk.read("post.usage").replace("{n = sent}", "{n = ?}"));
    desk.run(&format!("{FAULTY} --reliability 99%"));
    let page = self::page(&desk, HEAVY);
    let offers: Vec<_> = page.lines().filter(|line| line.starts_with("--known")).collect();
    assert_eq!(offers, ["--known 'System: accepts it'", "--known Parcel/heavy"], "{page}");
    assert!(
        page.contains("is a guess") && page.contains("in 14.3% of runs") && page.contains("cannot have it"),
        "{page}"
    );
}

#[test]
fn no_known_is_offered_that_would_be_refused() {
    let desk = desk("post");
    desk.write("post.usage", "actor Clerk\nsession\nClerk: counts\nSystem: shows {n = 7}\nend");
    desk.run(&format!("{FAULTY} --random 10"));
    let page = page(&desk, COUNT);
    assert!(page.contains("would refuse the step itself") && !page.contains("\n--known"), "{page}");
    // 0.025^(1/10) is 0.6915.
    assert!(page.contains("10 of 10 tests") && page.contains("**over 69%** of all uses"), "{page}");
}

#[test]
fn a_system_that_remembers_is_sent_new_unique_values() {
    let desk = desk("post");
    desk.run(&format!("{} --random 100", FAULTY.replace("faulty", "faulty remembers")));
    let page = page(&desk, COUNT);
    assert!(page.contains("failed in the same way"), "{page}");
    for _ in 0..2 {
        assert!(replay(&desk, &page, "faulty").err.contains("with n = 1"));
    }
}

#[test]
fn a_shorter_scenario_that_fails_only_once_is_passed_over() {
    let desk = desk("post");
    // A parcel that is sent in a search, and not in a saved test, is counted wrongly at once.
    let once = r#"case "$line" in *'"labelt'*s*n*x"$tag"'"'*) sent=1;; esac; label=${line##"#;
    let tag = r#"sent=0 first= second=; [ -n "$tag" ] || { tag=${line##*-}; tag=${tag%'"}'}; }"#;
    let script = desk.read("post.sh").replace("label=${line##", once).replace("sent=0 first= second=", tag);
    desk.write("post.sh", script.replace("shown=1 ||", "shown=0 ||"));
    desk.run(&format!("{FAULTY} --random 100"));
    let page = page(&desk, COUNT);
    assert!(page.contains("\n8. System") && page.contains("failed in the same way"), "{page}");
}

#[test]
fn shrinking_is_bounded_and_can_be_left_out() {
    for (option, most) in [("--no-shrink", 0), ("", 2 * 102)] {
        let desk = desk("post");
        desk.run(&format!("{FAULTY} --random 100 {option}"));
        let extra = desk.read("requests.log").lines().count() - 100;
        assert!(extra <= most && (extra > 0) == (most > 0) && records(&desk).len() == 100, "{extra}");
        assert_eq!(page(&desk, COUNT).contains("were not shrunk"), most == 0);
    }
}

#[test]
fn names_and_text_from_the_system_stay_text() {
    let desk = desk("post");
    let names_given = ["../../up.png", "/etc/x", "a](b).html", "", "x.svg", "X.SVG", "log.gz", "curl.sh"];
    attach(&desk, names_given.map(|name| json!({"name": name, "text": "```\n# <b>\u{1b}[2J\n"})).into());
    let before = desk.files();
    desk.run(&format!("{FAULTY} --random 40 --no-shrink"));
    let page = page(&desk, COUNT);
    let files: Vec<_> = names(&desk, "results.failures").into_iter().filter(|name| name.starts_with(COUNT)).collect();
    assert_eq!((files.len(), desk.files()), (names_given.len() + 2, before + 3));
    for name in files.iter().filter(|name| !name.ends_with(".md")) {
        assert!([".png", ".txt", ".sh", ".jsonl"].iter().any(|end| name.ends_with(end)), "{name}");
        assert!(page.contains(&format!("]({name})")), "{name}");
    }
    // Each fence of the page is longer than the one in the text. A command is not shown with an escape in it.
    let outside: String = page.split("````").step_by(2).collect();
    assert!(!outside.contains("<b>") && !page.contains('\u{1b}') && !page.contains("## The request"), "{page}");
}

#[test]
fn a_rerun_removes_its_own_files_and_no_other() {
    let desk = desk("post");
    desk.run(&format!("{FAULTY} --random 100 --no-shrink"));
    let edited = file(&desk, "results.failures", COUNT, ".md");
    desk.write(&edited, "my notes");
    desk.write("results.failures/ticket.txt", "mine");
    let done = desk.run(&format!("{FAULTY} --resume --no-shrink"));
    let kept = file(&desk, "results.failures", "kept-1-", ".md");
    assert!(desk.read(&kept) == "my notes" && desk.read(&edited).contains("## Steps") && done.err.contains("kept-1-"));
    desk.write(&edited, "more notes");
    assert!(desk.run(MENDED).err.contains("changed:"));
    let left: BTreeSet<_> =
        names(&desk, "results.failures").iter().map(|it| format!("results.failures/{it}")).collect();
    assert_eq!(left, BTreeSet::from([edited, kept, "results.failures/ticket.txt".into()]));

    // The run reads this one.
    desk.run(&format!("{FAULTY} --random 100 --no-shrink --overwrite"));
    let saved = file(&desk, "results.failures", HEAVY, ".jsonl");
    assert_eq!(desk.run(&format!("run {saved} --adapter 'sh post.sh' -o results.jsonl --overwrite")).status, 0);
    assert!(desk.0.path().join(saved).exists());
}

#[test]
fn a_resumed_run_counts_all_its_failures_and_keeps_their_attachments() {
    let desk = desk("post");
    attach(&desk, json!([{"name": "server.log", "text": "of the first part"}]));
    desk.run(&format!("{FAULTY} --reliability 97%"));
    let log = file(&desk, "results.failures", "", "server.log");
    std::fs::remove_file(desk.0.path().join("attachments.json")).unwrap();
    desk.run(&format!("{FAULTY} --resume --keep-going"));
    assert_eq!(desk.read(&log), "of the first part");
    let pages = [HEAVY, COUNT].map(|start| page(&desk, start));
    assert!(pages.iter().all(|page| page.contains(" of 99 tests") && !page.contains("stopped before")), "{pages:?}");

    // A run that is killed leaves its results alone.
    std::fs::remove_dir_all(desk.0.path().join("results.failures")).unwrap();
    desk.run(&format!("{FAULTY} --resume --keep-going"));
    assert_eq!(replay(&desk, &page(&desk, HEAVY), "faulty").status, 1);
}

#[test]
fn a_report_and_evidence_have_the_pages_of_these_results_and_no_command_of_the_users() {
    let desk = desk("post");
    attach(&desk, json!([{"name": "curl.sh", "text": "curl -i http://127.0.0.1:1/parcels\n"}]));
    desk.run(&format!("{} --random 100", FAULTY.replace("sh post.sh", "TOKEN=hush sh post.sh")));
    let done = desk.run("report post.usage --results results.jsonl -o out --evidence all.zip");
    let name = file(&desk, "out", HEAVY, ".md");
    assert!(desk.read("out/index.html").contains(&format!("href=\"{}\"", &name[4..])), "{}", done.err);
    assert!(desk.read(&name).contains("```sh\ncurl -i http://127.0.0.1:1/parcels\n```"));
    assert_eq!(desk.run(&format!("run {} --adapter 'sh post.sh faulty'", name.replace(".md", ".jsonl"))).status, 1);
    assert_eq!(desk.run("verify all.zip --json").json()["verified"], true);
    let mut archive = zip::ZipArchive::new(std::fs::File::open(desk.0.path().join("all.zip")).unwrap()).unwrap();
    assert!(archive.by_name(&name.replacen("out", "report", 1)).is_ok());
    for place in 0..archive.len() {
        assert!(!std::io::read_to_string(archive.by_index(place).unwrap()).unwrap().contains("hush"));
    }

    desk.run(&MENDED.replace("results.jsonl", "other.jsonl"));
    desk.write("results.jsonl", desk.read("other.jsonl"));
    assert!(
        desk.run("report post.usage --results results.jsonl -o out").err.contains("`results.failures` is damaged, or")
    );
    assert!(!desk.read("out/index.html").contains("Bug reports") && !desk.0.path().join(name).exists());
}

#[test]
fn a_folder_that_cannot_be_written_costs_no_claim() {
    let desk = desk("post");
    desk.write("results.failures", "mine");
    let done = desk.run(&format!("{FAULTY} --random 40 --no-shrink --json"));
    assert!(done.json()["tests"] == 40 && done.err.contains("have no report"), "{}", done.err);
    assert_eq!(desk.read("results.failures"), "mine");
}

#[test]
fn answers_that_differ_only_in_their_values_have_one_cause() {
    let alike = [
        &["status 500 for user 17 at 2027-01-02T10:00:00.5Z", "status 500 for user 8 at 2027-11-30T23:59:59Z"][..],
        &["status 404 for user 17 at 2027-01-02T10:00:00Z"],
        &["has [1, 2, 3] and 250 EUR", "has [40] and 3.5 EUR"],
        &["jam in 3f2c-aa91\nat line 1", "jam in ab-77e0\nin another place"],
        &["out of paper"],
    ];
    let desk = desk("post");
    desk.write("post.usage", "actor Clerk\nsession\nClerk: counts\nSystem: beeps\nend");
    let answers = alike.concat().into_iter().map(|text| format!("{}\n", json!({"observed": {"text": text}})));
    desk.write("answers", answers.collect::<String>());
    let script = r#"exec 3< answers; while read -r line; do case "$line" in
        *beeps*) read -r answer <&3; printf '%s\n' "$answer";;
        *observe*) echo '{"observed": null}';;
        *) echo '{"ok": true}';; esac; done"#;
    desk.write("post.sh", script);
    let done = desk.run(&format!("{FAULTY} --random {} --no-shrink --json", alike.concat().len()));
    let causes: Vec<Value> = records(&desk).iter().map(|record| record["cause"].clone()).collect();
    let runs: Vec<usize> = causes.chunk_by(|a, b| a == b).map(<[_]>::len).collect();
    assert_eq!(runs, alike.map(<[_]>::len), "{causes:?}");
    assert_eq!(done.json()["bug_reports"].as_array().unwrap().len(), alike.len());
}
