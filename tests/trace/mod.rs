//! Traceability and impact, through the command line.

mod impact;
mod inputs;
mod links;

use std::path::PathBuf;

use serde_json::Value;

const ATM: &str = include_str!("../../models/atm.usage");
const LIBRARY: &str = include_str!("../../models/library.usage");

/// A folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        for (name, text) in files.iter() {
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

    /// The exit status, the output and the messages.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_usecast"));
        let done = command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).output().unwrap();
        (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap(), String::from_utf8(done.stderr).unwrap())
    }

    fn ok(&self, line: &str) -> String {
        let (status, output, messages) = self.run(line);
        assert_eq!(status, 0, "{line}: {messages}");
        output
    }

    fn refusal(&self, line: &str) -> String {
        let (status, _, messages) = self.run(line);
        assert_eq!(status, 2, "{line}: {messages}");
        messages
    }

    fn json(&self, line: &str) -> Value {
        let (_, output, messages) = self.run(&format!("{line} --json"));
        serde_json::from_str(&output).unwrap_or_else(|_| panic!("{line}: {messages}"))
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
