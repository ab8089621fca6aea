//! The manual is true: its commands give their printed output, its models pass `check`, and its links lead somewhere.
//!
//! Each page runs in a folder of its own that holds the models and examples. A `usage` or `toml` block that names a file is
//! saved as that. In a `console` block, a line `...` stands for any lines.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::CommandFactory;
use rayon::prelude::*;
use regex_lite::Regex;
use usecast::internals::cli::Cli;
use usecast::internals::syntax::Keyword;

use crate::support::root;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let mut pages = Vec::from(["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md"].map(root));
    let mut folders = vec![root("docs")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") {
                pages.push(path);
            }
        }
    }
    pages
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

fn has_heading(page: &Path, anchor: &str) -> bool {
    let anchor_of = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

fn faults(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let folder = tempfile::tempdir().unwrap();
    assert!(shell(folder.path(), r#"cp -R "$ROOT/models" "$ROOT/examples" ."#).0);
    let mut faults = Vec::new();
    for block in Regex::new(r"(?ms)^```(\w*) ?(\S*)\n(.*?)^```$").unwrap().captures_iter(&text) {
        match (&block[1], &block[2]) {
            ("usage", name) => {
                let name = if name.is_empty() { "shown.usage" } else { name };
                fs::write(folder.path().join(name), &block[3]).unwrap();
                let (sound, said) = shell(folder.path(), &format!("usecast check {name}"));
                if !sound {
                    faults.push(said);
                }
            }
            ("console", _) => {
                for command in format!("\n{}", block[3].replace("\\\n", "")).split("\n$ ").skip(1) {
                    let lines: Vec<&str> = command.trim_end().lines().collect();
                    let (_, printed) = shell(folder.path(), lines[0]);
                    if !fits(&lines[1..], &printed.lines().collect::<Vec<_>>()) {
                        faults.push(format!("$ {}\n{printed}", lines[0]));
                    }
                }
            }
            ("toml", name) if !name.is_empty() => fs::write(folder.path().join(name), &block[3]).unwrap(),
            _ => {}
        }
    }
    for link in Regex::new(r"\]\(([^)#:\s]*)(?:#([^)\s]+))?\)").unwrap().captures_iter(&text) {
        let target = if link[1].is_empty() { page.into() } else { page.with_file_name(&link[1]) };
        if !target.exists() || link.get(2).is_some_and(|anchor| !has_heading(&target, anchor.as_str())) {
            faults.push(format!("the link {} is broken", &link[0]));
        }
    }
    // A contributor is sent to files by their names.
    if !page.starts_with(root("docs")) {
        for path in
            Regex::new(r"`((?:src|tests|fuzz|benches|editors|docs|\.ci)/[\w./-]*)`").unwrap().captures_iter(&text)
        {
            if !root(&path[1]).exists() {
                faults.push(format!("there is no {}", &path[0]));
            }
        }
    }
    faults.into_iter().map(|fault| format!("{}: {fault}", page.display())).collect()
}

#[test]
fn every_page_is_true() {
    let faults: Vec<String> = pages().par_iter().flat_map(|page| faults(page)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Holds a page against what it is generated from. With `UPDATE_MANUAL` set, it writes the page instead.
fn assert_generated(page: &str, title: &str, content: &str) {
    let page = root(page);
    let wanted =
        format!("# {title}\n\n<!-- Generated. `UPDATE_MANUAL=1 cargo test docs` writes it again. -->\n\n{content}");
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        fs::write(&page, &wanted).unwrap();
    }
    let is_current = fs::read_to_string(&page).unwrap() == wanted;
    assert!(is_current, "{} is out of date; run `UPDATE_MANUAL=1 cargo test docs`", page.display());
}

#[test]
fn the_page_on_commands_is_their_help() {
    let mut cli = Cli::command().term_width(100);
    cli.build();
    let mut index = String::from("`usecast COMMAND --help` prints the same text.\n\n| Command | Does |\n|---|---|\n");
    let mut sections = String::new();
    for command in cli.get_subcommands_mut().filter(|command| command.get_name() != "help") {
        let name = command.get_name().to_string();
        index += &format!("| [`{name}`](#usecast-{name}) | {}. |\n", command.get_about().unwrap());
        let help = command.render_long_help().to_string();
        let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
        sections += &format!("\n## usecast {name}\n\n```text\n{}\n```\n", lines.join("\n"));
    }
    assert_generated("docs/reference/commands.md", "Commands", &(index + &sections));
}

#[test]
fn the_page_on_keywords_is_their_table() {
    let mut keywords = Keyword::ALL.to_vec();
    keywords.sort_by_key(|keyword| keyword.spelling());
    let mut page = String::from(
        "These words start a line. Elsewhere they are ordinary names. In a form, `<kind>` stands for a name of that kind. \
        [The language](language/overview.md) gives the rules.\n",
    );
    for keyword in keywords {
        page += &format!("\n## {}\n\n```text\n{}\n```\n\n", keyword.spelling(), keyword.form());
        page += &format!("{} It stands {}.\n", keyword.meaning(), keyword.place().describe());
    }
    assert_generated("docs/reference/keywords.md", "Keywords", &page);
}
