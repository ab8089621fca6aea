//! `import` and `export`, from the command line. Expected figures are worked by hand, or published.

mod devices;
mod diagrams;
mod exports;
mod machines;
mod tables;

use std::path::Path;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

struct Desk(TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        for (name, text) in files {
            std::fs::write(desk.0.path().join(name), text).unwrap();
        }
        desk
    }

    /// The exit status, the output, and the messages on one line.
    fn run(&self, arguments: &[&str]) -> (i32, String, String) {
        let output = cargo_bin_cmd!("usecast").current_dir(&self.0).args(arguments).output().unwrap();
        let messages = String::from_utf8(output.stderr).unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap(), messages)
    }

    fn ok(&self, arguments: &[&str]) -> String {
        let (status, output, messages) = self.run(arguments);
        assert_eq!(status, 0, "{arguments:?}: {messages}");
        output
    }

    fn import(&self, arguments: &[&str]) -> Imported {
        let (status, _, said) = self.run(&[&["import", "--overwrite", "-o", "model.usage"], arguments].concat());
        assert_eq!(status, 0, "{said}");
        Imported { source: std::fs::read_to_string(self.0.path().join("model.usage")).unwrap(), said }
    }

    fn refusal(&self, arguments: &[&str]) -> String {
        let (status, _, said) = self.run(&[&["import", "-o", "refused.usage"], arguments].concat());
        assert_eq!(status, 2, "{said}");
        assert!(!self.0.path().join("refused.usage").exists());
        said
    }

    fn figures(&self, arguments: &[&str]) -> Figures {
        Figures(serde_json::from_str(&self.ok(&[&["analyze", "--json"], arguments].concat())).unwrap())
    }

    fn imported_figures(&self) -> Figures {
        self.figures(&["model.usage"])
    }
}

struct Imported {
    source: String,
    said: String,
}

impl Imported {
    #[track_caller]
    fn has(&self, lines: &[&str]) -> &Self {
        for line in lines {
            assert!(self.source.lines().any(|written| written.trim() == *line), "no `{line}` in\n{}", self.source);
        }
        self
    }

    #[track_caller]
    fn says(&self, phrases: &[&str]) -> &Self {
        contains(&self.said, phrases);
        self
    }
}

struct Figures(Value);

impl Figures {
    fn mean(&self) -> f64 {
        self.0["length"]["mean"].as_f64().unwrap()
    }

    fn of(&self, table: &str, name: &str, figure: &str) -> f64 {
        let named = |row: &&Value| ["text", "name", "id"].iter().any(|key| row[key] == name);
        self.0[table].as_array().unwrap().iter().filter(named).map(|row| row[figure].as_f64().unwrap()).sum()
    }

    fn visits(&self, step: &str) -> f64 {
        self.of("steps", step, "visits")
    }
}

fn project(path: &str) -> String {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path).display().to_string()
}

#[track_caller]
fn contains(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no `{phrase}` in: {text}");
    }
}

#[track_caller]
fn close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-8 * expected.abs(), "{found} is not {expected}");
}
