//! The manual is true: its commands give their printed output, its models pass `check`, and its links lead somewhere.
//!
//! Each page runs in a folder of its own that holds the models and examples. A `usage` block that names a file is
//! saved as that. In a `console` block, a line `...` stands for any lines.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use regex_lite::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let top = ["README.md", "ARCHITECTURE.md"].map(|name| Path::new(ROOT).join(name));
    docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain(top).collect()
}

/// Runs a line of the shell, and gives whether it succeeded and all that it printed.
fn shell(folder: &Path, line: &str) -> (bool, String) {
    let path = format!(
        "{}:{}",
        Path::new(env!("CARGO_BIN_EXE_usecast")).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let done = Command::new("sh")
        .arg("-c")
        .arg(format!("exec 2>&1\n{line}"))
        .current_dir(folder)
        .env("PATH", path)
        .env("ROOT", ROOT)
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    (done.status.success(), String::from_utf8(done.stdout).unwrap())
}

fn fits(shown: &[&str], printed: &[&str]) -> bool {
    match shown.split_first() {
        None => printed.iter().all(|line| line.is_empty()),
        Some((&"...", rest)) => (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..])),
        Some((line, rest)) => printed
            .split_first()
            .is_some_and(|(first, others)| first.trim_end() == line.trim_end() && fits(rest, others)),
    }
}

fn faults(page: &Path) -> Vec<String> {
    let (text, folder) = (fs::read_to_string(page).unwrap(), tempfile::tempdir().unwrap());
    assert!(shell(folder.path(), r#"cp -R "$ROOT/models" "$ROOT/examples" ."#).0);
    let mut faults = Vec::new();
    for block in Regex::new(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```$").unwrap().captures_iter(&text) {
        match (&block[1], &block[2]) {
            ("usage", name) => {
                let name = if name.is_empty() { "shown.usage" } else { name };
                fs::write(folder.path().join(name), &block[3]).unwrap();
                let (sound, said) = shell(folder.path(), &format!("usecast check {name}"));
                faults.extend((!sound).then_some(said));
            }
            ("console", _) => {
                for command in format!("\n{}", block[3].replace("\\\n", "")).split("\n$ ").skip(1) {
                    let lines: Vec<&str> = command.trim_end().lines().collect();
                    let (_, printed) = shell(folder.path(), lines[0]);
                    faults.extend(
                        (!fits(&lines[1..], &printed.lines().collect::<Vec<_>>()))
                            .then(|| format!("$ {}\n{printed}", lines[0])),
                    );
                }
            }
            _ => {}
        }
    }
    for link in Regex::new(r"\]\(([^)#:\s]+)[)#]").unwrap().captures_iter(&text) {
        faults.extend((!page.with_file_name(&link[1]).exists()).then(|| format!("the link to {} is broken", &link[1])));
    }
    faults.into_iter().map(|fault| format!("{}: {fault}", page.display())).collect()
}

#[test]
fn every_page_is_true() {
    let faults: Vec<String> = pages().par_iter().flat_map(|page| faults(page)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
