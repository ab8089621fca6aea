//! Playwright Test: a TypeScript project that plays the suite, and an adapter for `run` with the same step definitions.
//!
//! Its judge is that of the k6 scripts. The model's steps become types, so a wrong key or name does not compile.

use std::collections::BTreeSet;

use heck::ToLowerCamelCase;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::definitions::{self, Binding, Definition, Language, literal};
use super::folder::Folder;
use super::{Code, Runner};
use crate::emit::{EmitError, Emitter};
use crate::suite::{Catalog, Header, Partition, SYSTEM};

const TYPESCRIPT: Language = Language {
    file: "step_definitions.ts",
    skeleton: |snippets| include_str!("../runtime/playwright/step_definitions.ts").to_string() + snippets,
    name: |stem, taken| taken.fresh(&stem.to_lower_camel_case(), ""),
    snippet,
};

const FILES: [(&str, &str); 12] = [
    ("suite.spec.ts", include_str!("../runtime/playwright/suite.spec.ts")),
    ("adapter.js", include_str!("../runtime/playwright/adapter.js")),
    ("usecast_adapter.ts", include_str!("../runtime/playwright/usecast_adapter.ts")),
    ("usecast_chromium.ts", include_str!("../runtime/playwright/usecast_chromium.ts")),
    ("usecast_formulas.ts", include_str!("../runtime/playwright/usecast_formulas.ts")),
    ("usecast_lines.js", include_str!("../runtime/playwright/usecast_lines.js")),
    ("usecast_player.ts", include_str!("../runtime/playwright/usecast_player.ts")),
    ("usecast_session.ts", include_str!("../runtime/playwright/usecast_session.ts")),
    ("usecast_suite.ts", include_str!("../runtime/playwright/usecast_suite.ts")),
    ("usecast_runtime.js", include_str!("../runtime/js/usecast_runtime.js")),
    ("usecast_judge.js", include_str!("../runtime/js/usecast_judge.js")),
    ("usecast_matching.js", include_str!("../runtime/js/usecast_matching.js")),
];

const SETTINGS: [(&str, &str); 3] = [
    ("package.json", include_str!("../runtime/playwright/package.json")),
    ("playwright.config.ts", include_str!("../runtime/playwright/playwright.config.ts")),
    ("tsconfig.json", include_str!("../runtime/playwright/tsconfig.json")),
];

/// The type of a value that only the model's run can tell.
const ANY: &str = "any";

pub(crate) fn open(header: &Header, folder: Folder) -> Result<Box<dyn Emitter>, EmitError> {
    let types = step_types(&header.catalog);
    let runner = Runner {
        files: [&FILES[..], &[("usecast_steps.ts", &types)]].concat(),
        settings: &SETTINGS,
        ..Runner::new(&TYPESCRIPT, |folder| format!("run them with: cd {folder} && npm install && npx playwright test"))
    };
    Ok(Box::new(Code::open(header, folder, runner)?))
}

/// Fills the template's two interfaces with every key that can bind a step.
fn step_types(catalog: &Catalog) -> String {
    // Steps that share a key share their placeholders' names, but not their pools.
    let mut stimuli = IndexMap::<String, IndexMap<String, BTreeSet<&str>>>::new();
    let mut observations = IndexMap::<String, Vec<String>>::new();
    for kind in &catalog.steps {
        let names = definitions::parameter_names(kind);
        for key in definitions::keys(kind) {
            if kind.actor == SYSTEM {
                observations.insert(key, names.clone());
                continue;
            }
            let values = stimuli.entry(key).or_default();
            for (name, parameter) in names.iter().zip(&kind.parameters) {
                let pool = catalog.pools.iter().find(|pool| Some(&pool.name) == parameter.pool.as_ref());
                let types = pool.map_or(vec![ANY], |pool| pool.partitions.iter().flat_map(types_of).collect());
                values.entry(name.clone()).or_default().extend(types);
            }
        }
    }
    observations.extend(catalog.defaults.iter().map(|rule| (definitions::default_key(rule), Vec::new())));

    let stimuli = stimuli.iter().map(|(key, values)| {
        let fields = values.iter().map(|(name, types)| format!("{}: {}", literal(name), union(types.iter().copied())));
        let fields = fields.collect::<Vec<_>>().join("; ");
        (key, if values.is_empty() { "object".into() } else { format!("{{ {fields} }}") })
    });
    let observations = observations.iter().map(|(key, names)| {
        let names: Vec<_> = names.iter().map(|name| literal(name)).collect();
        (key, union(names.iter().map(String::as_str)))
    });
    let template = include_str!("../runtime/playwright/usecast_steps.ts");
    // The model's text may hold what the blanks look like, so the template is cut before it is filled.
    let parts: Vec<_> = template.splitn(3, " {}\n").collect();
    [parts[0], &interface(stimuli), parts[1], &interface(observations), parts[2]].concat()
}

fn interface<'a>(members: impl Iterator<Item = (&'a String, String)>) -> String {
    let lines: String = members.map(|(key, typed)| format!("  {}: {typed};\n", literal(key))).collect();
    format!(" {{\n{lines}}}\n")
}

fn union<'a>(types: impl Iterator<Item = &'a str>) -> String {
    match &types.collect::<Vec<_>>()[..] {
        [] => "never".into(),
        types if types.contains(&ANY) => ANY.into(),
        types => types.join(" | "),
    }
}

/// Those of a partition's values, as far as the model's notation tells them.
fn types_of(partition: &Partition) -> Vec<&'static str> {
    if let Ok(listed) = serde_json::from_str::<Vec<Json>>(&format!("[{}]", partition.values)) {
        let type_of = |value: &Json| match value {
            Json::String(_) => "string",
            Json::Number(_) => "number",
            Json::Null => "null",
            _ => ANY,
        };
        return listed.iter().map(type_of).collect();
    }
    match partition.values.split('(').next() {
        Some("unique" | "pattern") => vec!["string"],
        Some("uniform" | "normal" | "lognormal" | "exponential") => vec!["number"],
        _ => vec![ANY],
    }
}

fn snippet(definition: &Definition, binding: &Binding, name: &str) -> String {
    let calls: String = binding.keys.iter().map(|key| format!("step({key}, ")).collect();
    let (ends, comment) = (")".repeat(binding.keys.len()), binding.comment(" //"));
    let names: Vec<_> = definition.parameters.iter().map(|name| literal(name)).collect();
    let (head, hint) = match (definition.is_observation, names.is_empty()) {
        (false, true) => (format!("async function {name}(system)"), String::new()),
        (false, false) => (format!("async function {name}(system, values)"), String::new()),
        (true, is_bare) => {
            let yes = if is_bare { "true".into() } else { format!("{{ {}: ... }}", names.join(": ..., ")) };
            let hint = format!("  // Return {yes} if `said` is this step, and false if it is not.\n");
            (format!("function {name}(system, said)"), hint)
        }
    };
    format!("\n{calls}{head} {{{comment}\n{hint}  throw new NotImplemented();\n}}{ends};\n")
}
