//! Workloads, scripts and arbiters, through the command line. `.ci/load` runs the scripts on the real engines.

mod applications;
mod bindings;
mod foreign;
mod large;
mod pace;
mod records;
mod workloads;

use std::fs;

use serde_json::Value;
use tempfile::TempDir;

/// When the invented runs begin, in milliseconds.
const START: i64 = 1_800_000_000_000;

/// A folder with `model.usage`.
struct Project(TempDir);

struct Ran {
    status: i32,
    out: String,
    err: String,
}

impl Project {
    fn of(model: &str) -> Project {
        let project = Project(tempfile::tempdir().unwrap());
        project.write("model.usage", model);
        project
    }

    /// Ten users for 100 seconds, with these lines in their workload. Unless those say otherwise, they think for 9.9s.
    fn asking(lines: &str) -> Project {
        let flows = "use case Ask\nUser: asks\nSystem: answers\nid reply\nend\nuse case Greet\nUser: greets\nend\n\
            session\ndo Greet\ndo Ask\nend";
        let think = if lines.contains("think time") { "" } else { "think time 9.9s\n" };
        let workload = format!("workload Ask\nusers 10\nduration 100s\n{think}{lines}\nend\n");
        Project::of(&format!("model Desk\nactor User\n{flows}\n{workload}"))
    }

    fn bookstore() -> Project {
        Project::of(include_str!("../../models/bookstore.usage"))
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, command: &str) -> Ran {
        let mut binary = std::process::Command::new(env!("CARGO_BIN_EXE_usecast"));
        let output = binary.args(command.split(' ')).current_dir(self.0.path()).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    /// That of the first workload, as its script would record it.
    fn digest(&self) -> String {
        self.run("load model.usage --format k6 -o script");
        self.read("script/load.js").split_once(r#"digest\":\""#).unwrap().1[..16].into()
    }

    fn arbitrate(&self, files: &[&str]) -> Ran {
        let mut command = "arbitrate model.usage --json".to_string();
        for (index, text) in files.iter().enumerate() {
            self.write(&format!("results{index}"), text);
            command += &format!(" results{index}");
        }
        self.run(&command)
    }

    /// Makes sure of the verdict and of the exit status that goes with it, and gives the first workload.
    #[track_caller]
    fn judge(&self, files: &[&str], verdict: &str) -> Value {
        let ran = self.arbitrate(files);
        assert_eq!(ran.status, i32::from(verdict != "pass"), "{}{}", ran.out, ran.err);
        assert_eq!(ran.json()["verdict"], verdict, "{}", ran.out);
        ran.json()["workloads"][0].take()
    }

    #[track_caller]
    fn refuse(&self, files: &[&str], words: &str) {
        self.arbitrate(files).is_refusal(words);
    }
}

impl Ran {
    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    #[track_caller]
    fn is_refusal(&self, words: &str) {
        assert!(self.status == 2 && self.err.contains(words), "no `{words}` in: {}{}", self.err, self.out);
    }
}

#[track_caller]
fn assert_reason(workload: &Value, words: &str) {
    assert!(workload["reasons"].to_string().contains(words), "no `{words}` in {workload:#}");
}
