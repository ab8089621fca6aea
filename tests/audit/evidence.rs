//! Packing evidence, and verifying it after each kind of change.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Write};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::*;

#[derive(Clone)]
struct Files(BTreeMap<String, Vec<u8>>);

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn bytes(desk: &Desk, name: &str) -> Vec<u8> {
    std::fs::read(desk.0.path().join(name)).unwrap()
}

impl Files {
    /// Packs `e.zip`, and gives what it holds.
    fn packed(desk: &Desk, arguments: &str) -> Files {
        let done = desk.run(&format!("report {arguments} --evidence e.zip --overwrite"));
        assert!(done.status < 2, "{}", done.err);
        let mut zip = ZipArchive::new(Cursor::new(bytes(desk, "e.zip"))).unwrap();
        let read = |index| {
            let (mut entry, mut content) = (zip.by_index(index).unwrap(), Vec::new());
            entry.read_to_end(&mut content).unwrap();
            (entry.name().unwrap().into_owned(), content)
        };
        Files((0..ZipArchive::new(Cursor::new(bytes(desk, "e.zip"))).unwrap().len()).map(read).collect())
    }

    fn text(&self, name: &str) -> &str {
        str::from_utf8(&self.0[name]).unwrap()
    }

    fn with(&self, name: &str, content: impl Into<Vec<u8>>) -> Files {
        let mut files = self.clone();
        files.0.insert(name.into(), content.into());
        files
    }

    fn edited(&self, name: &str, from: &str, to: &str) -> Files {
        assert!(self.text(name).contains(from), "{name} lacks {from}");
        self.with(name, self.text(name).replacen(from, to, 1))
    }

    fn rehashed(&self) -> Files {
        let others = self.0.iter().filter(|(name, _)| *name != "SHA256SUMS");
        self.with(
            "SHA256SUMS",
            others.map(|(name, content)| format!("{}  {name}\n", sha256(content))).collect::<String>(),
        )
    }

    fn zipped(&self) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.0 {
            zip.start_file(name, SimpleFileOptions::DEFAULT).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// In a folder that holds nothing else.
    fn verify(&self, options: &str) -> Done {
        let elsewhere = Desk(tempfile::tempdir().unwrap());
        elsewhere.write("e.zip", self.zipped());
        elsewhere.run(&format!("verify e.zip {options}"))
    }

    /// Holds that it is not verified, for a fault of this file with these words.
    #[track_caller]
    fn has_fault(&self, file: &str, words: &str) {
        let done = self.verify("--json");
        let found = done.json();
        let is_it = |fault: &Value| fault["file"] == file && fault["reason"].as_str().unwrap().contains(words);
        assert!(found["faults"].as_array().unwrap().iter().any(is_it), "{}", found["faults"]);
        assert!(done.status == 1 && found["verified"] == false && found.get("builds").is_none());
    }
}

fn certified() -> (Desk, Files) {
    let desk = door();
    run(&desk, "--seed 1 --build 1 --meta rig=B -o r.jsonl");
    let files = Files::packed(&desk, "door.usage --results r.jsonl");
    (desk, files)
}

#[test]
fn evidence_gives_the_claim_of_assess_and_has_the_hashes_of_its_files() {
    let (desk, files) = certified();
    let done = desk.run("verify e.zip --json");
    assert_eq!((done.status, &done.json()["builds"][0]), (0, &desk.run("assess r.jsonl --json").json()));
    assert_eq!(files.text("SHA256SUMS"), files.rehashed().text("SHA256SUMS"));
    assert_eq!(files.text("results/r.jsonl"), desk.read("r.jsonl"));
    desk.suite("suite.jsonl", "door.usage --reliability 90% --seed 1");
    assert_eq!(files.text("suite/seed-1.jsonl"), desk.read("suite.jsonl"));

    let hash = sha256(&bytes(&desk, "e.zip"));
    assert!(desk.run("report door.usage --results r.jsonl --evidence e.zip").out.contains(&hash));
    assert_eq!(desk.run(&format!("verify e.zip --hash {}", hash.to_uppercase())).status, 0);
    let other = files.edited("README.txt", "Start", "Begin").rehashed().verify(&format!("--hash {hash}"));
    assert!(other.status == 1 && other.words().contains("is not the archive whose hash was given"));
    let in_a_folder = Files(files.0.into_iter().map(|(name, content)| (format!("e/{name}"), content)).collect());
    assert_eq!(in_a_folder.verify("").status, 0);
}

#[test]
fn each_file_that_changed_is_missing_or_was_added_is_named() {
    let (_, files) = certified();
    let mut changed = files.edited("model/door.usage", "invented", "measured").with("results/more.jsonl", "{}");
    changed.0.remove("plan.json");
    let faults = changed.verify("--json").json()["faults"].clone();
    let named: Vec<Value> =
        faults.as_array().unwrap().iter().map(|fault| json!([fault["file"], fault["kind"]])).collect();
    assert_eq!(
        json!(named),
        json!([["model/door.usage", "changed"], ["plan.json", "missing"], ["results/more.jsonl", "added"]])
    );
    files.edited("SHA256SUMS", "  plan.json", "  ../plan.json").has_fault("SHA256SUMS", "line");
}

#[test]
fn new_hashes_do_not_hide_files_that_disagree() {
    let (_, files) = certified();
    for (name, from, to, file, words) in [
        ("model/door.usage", "10%", "20%", "evidence.json", "another model"),
        ("plan.json", "\"tests\": 29", "\"tests\": 30", "plan.json", "plan.tests"),
        (
            "suite/seed-1.jsonl",
            "\"args\":[]",
            "\"args\":[],\"within\":9.0",
            "suite/seed-1.jsonl",
            "the seed does not give",
        ),
        (
            "results/r.jsonl",
            "\"steps\":[2,3,0,1]",
            "\"steps\":[0,1]",
            "results/r.jsonl",
            "not of the test that the seed gives",
        ),
        ("results/r.jsonl", "\"seed\":\"1\"", "\"seed\":\"2\"", "results/r.jsonl", "`tag`"),
        ("results/r.jsonl", "\"reliability\":\"0.9\"", "\"reliability\":\"0.8\"", "results/r.jsonl", "plan.tests"),
        ("results/r.jsonl", "\"verdict\":\"pass\"", "\"verdict\":\"fail\"", "evidence.json", "does not follow"),
        ("evidence.json", "\"lower_bound\": 0.90", "\"lower_bound\": 0.99", "evidence.json", "lower_bound"),
        ("evidence.json", "at least 90%", "at least 99%", "evidence.json", "not what these results give"),
        ("report/index.html", "at least 90%", "at least 99%", "report/index.html", "not what these results give"),
    ] {
        files.edited(name, from, to).rehashed().has_fault(file, words);
    }
    files.with("results/failed.jsonl", "{}").rehashed().has_fault("results/failed.jsonl", "no part in the claim");
}

#[test]
fn of_another_program_the_figures_are_checked_and_the_pages_are_said_not_to_be() {
    let (_, files) = certified();
    let other = files.edited("evidence.json", "\"program\": \"", "\"program\": \"0");
    assert!(other.rehashed().verify("").out.starts_with("Verified: "));
    let older = other.with("report/index.html", "other");
    assert_eq!(older.rehashed().verify("").status, 1);
    let done = older.rehashed().verify("--ignore-pages");
    assert!(done.status == 0 && done.out.starts_with("Verified, but for its pages"), "{}", done.out);
    assert!(done.words().contains("That these files are right: report/index.html."));
    older.edited("evidence.json", "\"failed\": 0", "\"failed\": 1").rehashed().has_fault("evidence.json", "`failed`");
    files.edited("evidence.json", "\"version\": 1", "\"version\": 9").rehashed().verify("").refused("upgrade usecast");
}

#[test]
fn a_failure_that_was_edited_into_a_pass_is_not_packed() {
    let desk = door();
    desk.run("run door.usage --adapter 'sh adapter.sh faulty' --reliability 90% --keep-going --seed 1 -o r.jsonl");
    let done = Files::packed(&desk, "door.usage --results r.jsonl").verify("--json");
    assert_eq!((done.status, &done.json()["verified"]), (1, &json!(true)));
    desk.write("r.jsonl", desk.read("r.jsonl").replace("\"fail\"", "\"pass\""));
    let files = desk.files();
    desk.run("report door.usage --results r.jsonl --evidence new.zip -o pages")
        .refused("not of the test that the seed gives");
    assert_eq!(desk.files(), files);
}

#[test]
fn every_file_of_a_model_is_packed_and_no_path_of_this_machine() {
    let desk = door();
    for folder in ["project/models", "project/shared", "reports"] {
        std::fs::create_dir_all(desk.0.path().join(folder)).unwrap();
    }
    desk.write("project/shared/needs.csv", "id,text\nR-1,It greets.\n");
    desk.write("project/models/names.csv", "name\nx\ny\n");
    desk.write(
        "project/shared/parts.usage",
        "include \"needs.csv\"\npool Name\n  known: column(\"../models/names.csv\", \"name\")\nend\n",
    );
    let model = "include \"../shared/parts.usage\"\nactor U\nsession\nU: gives {name from Name}\nSystem: greets\ncovers R-1\nend\n";
    desk.write("project/models/hello.usage", model);
    let ids = ids(&desk, "s.jsonl", "project/models/hello.usage --random 4 --seed 1");
    desk.run("emit s.jsonl -o s.jsonl.gz");
    desk.write("reports/a.xml", format!(r#"<testsuite><testcase name="{}"/><error/></testsuite>"#, ids[0]));
    desk.write("reports/empty.xml", "<testsuite/>");
    desk.write("sheet.csv", format!("id,verdict\n{},fail\n{},\n", ids[1], ids[2]));
    let here = desk.0.path().display();
    let files = Files::packed(
        &desk,
        &format!(
            "{here}/project/models/hello.usage --build 1 --results {here}/s.jsonl.gz {here}/reports {here}/sheet.csv"
        ),
    );
    let of_model: Vec<&String> = files.0.keys().filter(|name| name.starts_with("model/")).collect();
    assert_eq!(
        of_model,
        ["model/models/hello.usage", "model/models/names.csv", "model/shared/needs.csv", "model/shared/parts.usage"]
    );
    let folders = [desk.0.path().file_name().unwrap().to_str().unwrap(), ".usecast-"];
    for (name, content) in &files.0 {
        assert!(folders.iter().all(|folder| !String::from_utf8_lossy(content).contains(folder)), "{name}");
    }
    assert!(files.text("report/assessment.json").contains("marked so in results/sheet.csv"));
    assert_eq!(files.verify("--json").json()["verified"], true);

    // The file that it names is there, and gives the same digest.
    let absolute = format!("{here}/project/shared/parts.usage");
    let reaching_out = files.edited("model/models/hello.usage", "../shared/parts.usage", &absolute);
    reaching_out.rehashed().has_fault("evidence.json", "only the files that a model names by a relative path");
    desk.write("project/models/hello.usage", model.replace("../shared/parts.usage", &absolute));
    desk.run("report project/models/hello.usage --results s.jsonl.gz sheet.csv --evidence new.zip")
        .refused("hello.usage:1:");
}

#[test]
fn every_kind_of_sample_and_question_is_verified() {
    let desk = door();
    for (place, (sample, question)) in [
        ("--reliability 80% --sequential", "--by use-case --by-step"),
        ("--reliability 80% --through DOOR-1", "--through DOOR-1"),
        ("--reliability 95% --assume repeatable", "--assume repeatable"),
        (
            "--random 9 --confidence 80%",
            "--reliability 50% --confidence 90% --meta 'rig=a b' --estimate --uses 100 --seed 3",
        ),
    ]
    .into_iter()
    .enumerate()
    {
        desk.run(&format!("run door.usage --adapter 'sh adapter.sh' {sample} --build {place} -o {place}.jsonl"));
        let done = Files::packed(&desk, &format!("door.usage --results {place}.jsonl {question}")).verify("--json");
        assert_eq!((done.status, &done.json()["builds"][0]["claim"]), (0, &json!("shown")), "{sample}");
    }
    let both = Files::packed(&desk, "door.usage --results 3.jsonl 0.jsonl").verify("--json").json();
    assert_eq!(
        json!([both["verified"], both["builds"][0]["build"], both["builds"][1]["build"]]),
        json!([true, "3", "0"])
    );
}

#[test]
fn an_archive_that_is_damaged_or_too_large_is_refused() {
    let (desk, files) = certified();
    let whole = bytes(&desk, "e.zip");
    let mut flipped = whole.clone();
    flipped[100] ^= 0x55;
    for (content, words) in
        [(&whole[..whole.len() / 2], "cut off"), (&flipped[..], "`README.txt` in it is damaged"), (b"", "no zip")]
    {
        desk.write("bad.zip", content);
        desk.run("verify bad.zip").refused(words);
    }
    Files(BTreeMap::from([("a.txt".into(), vec![])])).verify("").refused("no evidence");
    files.with("../out.txt", "x").verify("").refused("within the archive");
    files
        .edited("evidence.json", "results/r.jsonl", "../r.jsonl")
        .rehashed()
        .verify("")
        .refused("not within the archive");
    let large = vec![b' '; 1_100_000];
    files.with("large.txt", large.clone()).verify("--max-size 1").refused("more than 1 MB");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&large).unwrap();
    files.with("large.gz", packed.finish().unwrap()).verify("--max-size 1").refused("more than 1 MB");
}

#[test]
fn other_evidence_is_not_replaced_unasked() {
    let (desk, _) = certified();
    let before = bytes(&desk, "e.zip");
    run(&desk, "--seed 2 -o other.jsonl");
    desk.run("report door.usage --results other.jsonl --evidence e.zip").refused("--overwrite");
    assert_eq!(bytes(&desk, "e.zip"), before);
    desk.run("report --results other.jsonl --evidence new.zip").refused("holds the model too");
    desk.run("report door.usage --results other.jsonl --evidence r.jsonl --overwrite").refused("must end in .zip");
}

#[test]
fn what_an_earlier_release_stored_is_packed() {
    let desk = Desk::copy_of("tests/stored/v1");
    Files::packed(&desk, "pump.usage --results results.jsonl");
    for (model, suite) in [("bookstore", "shard"), ("atm", "through")] {
        let suite = format!("suites/{suite}.jsonl");
        let tests = desk.read(&suite);
        let ids =
            tests.lines().filter_map(|line| Some(serde_json::from_str::<Value>(line).ok()?["id"].as_str()?.into()));
        desk.write("r.xml", junit(ids, &[], |_| String::new()));
        Files::packed(&desk, &format!("models/{model}.usage --results {suite} r.xml"));
    }
}

#[test]
fn a_claim_for_other_weights_is_stated_and_verified() {
    let desk = door();
    desk.write("door.usage", desk.read("door.usage").replace("1a 10%", "1a slips") + "param slips = 0%\n");
    run(&desk, "--seed 1 -o r.jsonl");
    let question = "r.jsonl --for-set slips=5% --reliability 80%";
    let files = Files::packed(&desk, &format!("{}/door.usage --results {question}", desk.0.path().display()));
    let verified = files.verify("--json").json()["builds"][0]["other_weights"].clone();
    let assessed = desk.run(&format!("assess door.usage {question} --json")).json()["other_weights"].clone();
    assert_eq!([&verified["claim"], &verified["lower_bound"]], [&json!("shown"), &assessed["lower_bound"]]);
    assert!(verified["untested_at"][0].as_str().unwrap().starts_with("model/door.usage:"));
    assert!(files.text("report/index.html").contains("Shown for other weights"));
    files
        .edited("evidence.json", "\"slips=5%\"", "\"slips=50%\"")
        .rehashed()
        .has_fault("evidence.json", "other_weights");
}
