//! Traceability and impact, through the command line.

mod impact;
mod inputs;
mod links;

use std::path::PathBuf;

use serde_json::Value;

use crate::support::Done;

const ATM: &str = include_str!("../../models/atm.usage");
const LIBRARY: &str = include_str!("../../models/library.usage");

/// A folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        for (name, text) in files {
            desk.write(name, text);
        }
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Done {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_usecast"));
        let done = command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).output().unwrap();
        let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Done { status: done.status.code().unwrap(), out, err }
    }

    fn ok(&self, line: &str) -> String {
        let done = self.run(line);
        assert_eq!(done.status, 0, "{line}: {}", done.err);
        done.out
    }

    fn refusal(&self, line: &str) -> String {
        let done = self.run(line);
        assert_eq!(done.status, 2, "{line}: {}", done.err);
        done.err
    }

    fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).json()
    }

    /// Saves random tests as `suite.jsonl`, and gives them.
    fn suite(&self, model: &str, tests: usize) -> Vec<Value> {
        self.ok(&format!("generate {model} --random {tests} --seed 7 -o suite.jsonl"));
        self.read("suite.jsonl").lines().skip(1).take(tests).map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The number, from 1, of a test's first step with this text.
fn position(test: &Value, text: &str) -> Option<usize> {
    test["steps"].as_array().unwrap().iter().position(|step| step["text"] == text).map(|at| at + 1)
}

fn ids(tests: &[Value], wanted: impl Fn(&Value) -> bool) -> Value {
    tests.iter().filter(|test| wanted(test)).map(|test| test["id"].clone()).collect()
}

fn covers(test: &Value, id: &Value) -> bool {
    test["requirements"].as_array().is_some_and(|all| all.contains(id))
}

fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "{from}");
    text.replace(from, to)
}
