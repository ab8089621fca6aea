//! Imports between the stages point one way, and only the command line prints.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::*;

/// A module may use only those before it.
const ORDER: &str = "figures number fingerprint files diagnostic job sheet workbook xml stats syntax model family machine chain solve analysis \
    suite overwrite study sample emit run assess trace load learn import export plot report edit lsp api cli";

fn sources(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|extension| extension == "rs").then(|| path.into())),
    }
}

#[test]
fn no_stage_uses_a_later_one_or_prints() {
    let rank = |module: &str| {
        ORDER.split_whitespace().position(|known| known == module).unwrap_or_else(|| panic!("`{module}` has no place"))
    };
    let (import, printing) = (
        Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap(),
        Regex::new(r"\b(e?print(ln)?!|io::stdout|process::exit)").unwrap(),
    );
    let mut faults = Vec::new();
    for path in sources(&root("src")) {
        let module = Path::new(path.strip_prefix(root("src")).unwrap().iter().next().unwrap())
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap();
        if ["lib", "main"].contains(&module) || path.ends_with("tests.rs") {
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code: Vec<&str> = text
            .lines()
            .take_while(|line| *line != "mod tests {")
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect();
        for found in import.captures_iter(&code.join("\n")) {
            let used = found[1]
                .split(['{', '}', ','])
                .filter_map(|item| item.trim().split("::").next())
                .filter(|name| ORDER.split_whitespace().any(|known| known == *name));
            faults.extend(
                used.filter(|used| rank(used) > rank(module)).map(|used| format!("{} uses {used}", path.display())),
            );
        }
        faults.extend(
            (module != "cli" && code.iter().any(|line| printing.is_match(line)))
                .then(|| format!("{} prints", path.display())),
        );
    }
    faults.dedup();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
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
