//! Imports point one way: from a stage to those before it, and between files in no circle.
//!
//! A file may use what its own folder's `mod.rs` declares, though that uses the file in turn.

use std::collections::BTreeMap;
use std::path::Path;

use petgraph::graphmap::DiGraphMap;
use regex_lite::Regex;

use crate::support::root;

/// A stage may use only those before it.
const STAGES: &str = "base stats syntax model family machine chain solve analysis suite overwrite study sample estimate http emit run \
    assess trace audit load import learn export plot report commands ide editor lsp api cli";

/// The command line leaves these to `commands`.
const NOT_IN_CLI: [&str; 4] = ["machine", "chain", "solve", "study"];

/// The code of each module, such as `chain::build`, without its comments and tests.
struct Modules(BTreeMap<String, String>);

impl Modules {
    fn read(&mut self, path: &Path, module: &str) {
        if !path.is_dir() {
            let text = std::fs::read_to_string(path).unwrap();
            let code = text.lines().take_while(|line| *line != "mod tests {");
            let code: Vec<&str> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
            self.0.insert(module.into(), code.join("\n"));
            return;
        }
        for entry in std::fs::read_dir(path).unwrap() {
            let path = entry.unwrap().path();
            let is_rust = path.is_dir() || path.extension().is_some_and(|extension| extension == "rs");
            match path.file_stem().unwrap().to_str().unwrap() {
                "lib" | "main" | "tests" => {}
                "mod" => self.read(&path, module),
                name if is_rust => self.read(&path, &join(module, name)),
                _ => {}
            }
        }
    }

    /// The module that declares what `path` names when it is written in `module`.
    fn home(&self, module: &str, path: &str) -> Option<String> {
        let (first, rest) = path.split_once("::").unwrap_or((path, ""));
        let child = join(module, first);
        match first {
            "crate" => self.home("", rest),
            "super" => self.home(module.rsplit_once("::").map_or("", |(parent, _)| parent), rest),
            _ if self.0.contains_key(&child) => self.home(&child, rest),
            _ => self.re_exported(module, first).or_else(|| self.0.contains_key(module).then(|| module.into())),
        }
    }

    fn re_exported(&self, module: &str, name: &str) -> Option<String> {
        let exports = self.0.get(module)?.split("pub use ").skip(1);
        for export in exports.flat_map(|rest| expand(rest.split(';').next().unwrap())) {
            let (from, exported) = export.rsplit_once("::")?;
            if exported == name {
                return self.home(module, &export);
            }
            let declares = |child: &String| {
                let starts =
                    ["struct", "enum", "fn", "const", "type", "trait"].map(|kind| format!("pub {kind} {name}"));
                let is_whole = |rest: &str| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
                starts.iter().any(|start| self.0[child].split(start).skip(1).any(is_whole))
            };
            if exported == "*" && declares(&join(module, from)) {
                return Some(join(module, from));
            }
        }
        None
    }

    /// Each module with one that it uses.
    fn imports(&self) -> Vec<(&str, &str)> {
        let path = Regex::new(r"\b(?:crate|super)(?:::\w+)*(?:::\{[^;]*\})?").unwrap();
        let mut imports = Vec::new();
        for (module, code) in &self.0 {
            for used in path.find_iter(code).flat_map(|found| expand(found.as_str())) {
                let home = self.home(module, &used).and_then(|home| self.0.get_key_value(&home));
                imports.extend(home.map(|(home, _)| (module.as_str(), home.as_str())));
            }
        }
        imports
    }

    fn faults(&self) -> Vec<String> {
        let stage = |module: &str| module.split("::").next().unwrap().to_string();
        let rank = |module: &str| {
            let found = STAGES.split_whitespace().position(|known| known == stage(module));
            found.unwrap_or_else(|| panic!("`{module}` has no place among the stages"))
        };
        let mut faults = Vec::new();
        let mut graph = DiGraphMap::<&str, ()>::new();
        for (module, used) in self.imports() {
            if rank(used) > rank(module) || (stage(module) == "cli" && NOT_IN_CLI.contains(&stage(used).as_str())) {
                faults.push(format!("{module} uses {used}"));
            }
            if !module.starts_with(&format!("{used}::")) {
                graph.add_edge(module, used, ());
            }
        }
        for mut circle in petgraph::algo::tarjan_scc(&graph).into_iter().filter(|circle| circle.len() > 1) {
            circle.sort();
            faults.push(format!("a circle: {}", circle.join(", ")));
        }
        for (module, code) in &self.0 {
            if stage(module) != "cli" && (code.contains("io::stdout") || code.contains("io::stderr")) {
                faults.push(format!("{module} prints"));
            }
        }
        faults.dedup();
        faults
    }
}

fn join(module: &str, name: &str) -> String {
    if module.is_empty() { name.into() } else { format!("{module}::{name}") }
}

/// `a::{b, c}` as `a::b` and `a::c`.
fn expand(path: &str) -> Vec<String> {
    let Some((prefix, names)) = path.split_once('{') else { return vec![path.into()] };
    let names = names.trim_end_matches('}').split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| format!("{prefix}{}", name.split(" as ").next().unwrap())).collect()
}

#[test]
fn imports_point_one_way() {
    let mut modules = Modules(BTreeMap::new());
    modules.read(&root("src"), "");
    assert!(modules.imports().len() > 1000);
    let faults = modules.faults();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn each_kind_of_fault_is_found() {
    let faults = |changed: &str, code: &str| {
        let sound = [
            ("base", ""),
            ("chain", "pub use build::Error;\npub use states::*;\npub struct Chain;"),
            ("chain::build", "use super::{Chain, States};\npub struct Error;"),
            ("chain::states", "use crate::base::Job;\npub struct States;"),
            ("cli", ""),
        ];
        let mut modules = Modules(sound.iter().map(|&(module, code)| (module.into(), code.into())).collect());
        *modules.0.get_mut(changed).unwrap() += code;
        modules.faults()
    };
    assert!(faults("base", "").is_empty());
    assert_eq!(faults("base", "use crate::chain::Chain;"), ["base uses chain"]);
    assert_eq!(faults("chain::states", "use super::Error;"), ["a circle: chain::build, chain::states"]);
    assert_eq!(faults("cli", "crate::chain::Chain::build()"), ["cli uses chain"]);
    assert_eq!(faults("chain", "std::io::stdout()"), ["chain prints"]);
}
