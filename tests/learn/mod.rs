//! `usecast learn`, as a user runs it.

mod applications;
mod devices;
mod first;
mod logs;
mod recovery;
mod requests;
mod times;
mod weights;

use std::path::PathBuf;

use serde_json::Value;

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

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The exit status, the output and the messages.
    fn run(&self, line: &str) -> (i32, String, String) {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_usecast"));
        let done = command.args(shlex::split(line).unwrap()).current_dir(self.0.path()).output().unwrap();
        let [output, messages] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        (done.status.code().unwrap(), output, messages)
    }

    fn ok(&self, line: &str) -> String {
        let (status, output, messages) = self.run(line);
        assert_eq!(status, 0, "{line}\n{output}{messages}");
        output
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    fn refuses(&self, line: &str, naming: &str) {
        let (status, _, messages) = self.run(line);
        assert!(status == 2 && messages.contains(naming), "{line}: {status}\n{messages}");
    }
}

/// A log in the format `sequences`, from sessions and their counts.
fn sessions(counted: &[(&str, usize)]) -> String {
    counted.iter().map(|(session, count)| format!("{session}\n").repeat(*count)).collect()
}

fn weight<'j>(learned: &'j Value, name: &str) -> &'j Value {
    learned["weights"].as_array().unwrap().iter().find(|weight| weight["name"] == name).unwrap()
}

fn covers(weight: &Value, truth: f64) -> bool {
    let bound = |end: usize| weight["interval"][end].as_f64().unwrap_or(f64::NAN);
    (bound(0)..=bound(1)).contains(&truth)
}

fn time<'j>(learned: &'j Value, name: &str) -> &'j Value {
    learned["times"].as_array().unwrap().iter().find(|time| time["name"] == name).unwrap()
}

/// A log whose times are Unix times.
#[derive(Default)]
struct Stamped {
    rows: String,
    case: usize,
    now: f64,
}

impl Stamped {
    /// From sessions such as `a 5 b`, in which 5 seconds pass between two events, and their counts.
    fn of(counted: &[(&str, usize)]) -> String {
        let mut log = Stamped::default();
        for session in sessions(counted).lines() {
            log.case += 1;
            for word in session.split(' ') {
                match word.parse::<f64>() {
                    Ok(seconds) => log.now += seconds,
                    Err(_) => log.note(word),
                }
            }
        }
        log.text()
    }

    fn note(&mut self, event: &str) {
        self.rows += &format!("{},{:.3},{event}\n", self.case, 1.7e9 + self.now);
    }

    fn text(&self) -> String {
        format!("case,time,event\n{}", self.rows)
    }
}
