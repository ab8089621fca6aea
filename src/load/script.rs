//! Writes the folder that an engine runs: the script with the plan in it, its runtime, and the step definitions.
//!
//! As with executable tests, the definitions are written once and every other file anew each time.

use std::path::Path;

use heck::ToLowerCamelCase;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::carried;
use super::engine::Engine;
use super::http::Target;
use super::plan::{Load, Plan, Scale};
use super::program;
use super::rounds::Rounds;
use super::tables::{Tables, think_time};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::shell_word;
use crate::base::job::Job;
use crate::base::number;
use crate::emit::code::definitions::{self, Binding, Definition, Language, literal};
use crate::emit::code::folder::Folder;
use crate::emit::code::pytest;
use crate::model::StepId;
use crate::overwrite::Overwrite;
use crate::sample::chain_if_it_fits;
use crate::suite::{Catalog, SYSTEM};

/// What to write.
pub struct Script<'a> {
    pub engine: Engine,
    /// With one, the script needs no step definitions.
    pub target: Option<&'a Target>,
    pub scale: &'a Scale,
    pub seed: u64,
}

/// An engine holds the tables in memory as its own objects, which take about a hundred times the room of ours.
const MAX_ARCS: usize = 500_000;

/// What the plan takes the place of in a script.
const BLANK: &str = "\"<plan>\"";

const K6: &[(&str, &str)] = &[
    ("load.js", include_str!("../emit/runtime/js/load.js")),
    ("usecast_runtime.js", include_str!("../emit/runtime/js/usecast_runtime.js")),
    ("usecast_judge.js", include_str!("../emit/runtime/js/usecast_judge.js")),
    ("usecast_matching.js", include_str!("../emit/runtime/js/usecast_matching.js")),
    ("usecast_texts.js", include_str!("../emit/runtime/js/usecast_texts.js")),
    ("usecast_values.js", include_str!("../emit/runtime/js/usecast_values.js")),
    ("usecast_walker.js", include_str!("../emit/runtime/js/usecast_walker.js")),
];

const LOCUST: &[(&str, &str)] = &[
    ("locustfile.py", include_str!("../emit/runtime/python/locustfile.py")),
    pytest::RUNTIME[0],
    pytest::RUNTIME[1],
    pytest::RUNTIME[2],
    ("usecast_texts.py", include_str!("../emit/runtime/python/usecast_texts.py")),
    ("usecast_values.py", include_str!("../emit/runtime/python/usecast_values.py")),
    ("usecast_walker.py", include_str!("../emit/runtime/python/usecast_walker.py")),
];

const K6_HTTP: &[(&str, &str)] = &[
    ("usecast_http.js", include_str!("../emit/runtime/js/usecast_http.js")),
    ("usecast_http_places.js", include_str!("../emit/runtime/js/usecast_http_places.js")),
    ("usecast_http_session.js", include_str!("../emit/runtime/js/usecast_http_session.js")),
    ("usecast_http_wire.js", include_str!("../emit/runtime/js/usecast_http_wire.js")),
];

const LOCUST_HTTP: &[(&str, &str)] = &[
    ("usecast_http.py", include_str!("../emit/runtime/python/usecast_http.py")),
    ("usecast_http_places.py", include_str!("../emit/runtime/python/usecast_http_places.py")),
    ("usecast_http_session.py", include_str!("../emit/runtime/python/usecast_http_session.py")),
    ("usecast_http_wire.py", include_str!("../emit/runtime/python/usecast_http_wire.py")),
];

/// How a script imports the step definitions, and what it imports in their place if it has bindings.
const K6_IMPORT: [&str; 2] = ["from \"./step_definitions.js\"", "from \"./usecast_http.js\""];
const LOCUST_IMPORT: [&str; 2] = ["import step_definitions", "import usecast_http as step_definitions"];

const JAVASCRIPT: Language = Language {
    file: "step_definitions.js",
    skeleton: |snippets| include_str!("../emit/runtime/js/step_definitions.js").to_string() + snippets,
    name: |stem, taken| taken.fresh(&stem.to_lower_camel_case(), ""),
    snippet,
};

const PYTHON: Language = Language {
    skeleton: |snippets| include_str!("../emit/runtime/python/load_step_definitions.py").to_string() + snippets,
    ..pytest::PYTHON
};

#[derive(Serialize)]
struct Embedded<'p> {
    #[serde(flatten)]
    head: Json,
    #[serde(flatten)]
    tables: &'p Tables,
}

/// Writes the folder, and gives notes for the user.
pub fn write_script(
    plan: &Plan,
    script: &Script,
    job: &Job,
    path: &Path,
    overwrite: Overwrite,
) -> Result<Vec<String>, Diagnostic> {
    let &Script { engine, target, scale, seed } = script;
    let (tables, mut catalog) = (tables(plan, job)?, crate::sample::catalog(&plan.loads[0].machine));
    let head = head(plan, &tables, &catalog, scale, seed, job.max_steps);
    let data = serde_json::to_string(&Embedded { head, tables: &tables }).map_err(general)?;
    let is_taken = |step| plan.loads.iter().flat_map(|load| &load.steps).any(|visits| visits.step == step);
    catalog.steps =
        catalog.steps.into_iter().zip(0..).filter(|(_, id)| is_taken(StepId::new(*id))).map(|(step, _)| step).collect();

    let (files, language, http, [definitions, bindings]) = match engine {
        Engine::K6 => (K6, JAVASCRIPT, K6_HTTP, K6_IMPORT),
        Engine::Locust => (LOCUST, PYTHON, LOCUST_HTTP, LOCUST_IMPORT),
    };
    let mut folder = Folder::new(path.into(), overwrite);
    let import = if target.is_some() { bindings } else { definitions };
    folder.stage(files[0].0, &files[0].1.replacen(definitions, import, 1).replacen(BLANK, &literal(&data), 1))?;
    for (name, text) in &files[1..] {
        folder.stage(name, text)?;
    }
    let mut advice = Vec::new();
    if let Some(target) = target {
        for (name, text) in http {
            folder.stage(name, &text.replacen(BLANK, &literal(&target.data.to_string()), 1))?;
        }
        let secrets = Vec::from_iter(target.secrets.iter().map(String::as_str)).join(", ");
        advice.extend((!secrets.is_empty()).then(|| format!("it reads from the environment: {secrets}")));
    } else {
        let generated: Vec<_> = files.iter().map(|(name, _)| *name).collect();
        advice.extend(language.provide(path, &generated, &definitions::of(&catalog)).map_err(general)?);
    }
    folder.commit().map_err(general)?;
    let script = path.join(files[0].0).display().to_string();
    let command = format!("run it with: {}", command(engine, &script, target));
    Ok([format!("wrote {script}")].into_iter().chain(advice).chain([command]).collect())
}

fn command(engine: Engine, script: &str, target: Option<&Target>) -> String {
    let word = shell_word(&if script.starts_with('-') { format!("./{script}") } else { script.into() });
    // A script cannot tell k6 whom to trust.
    let ca = target.and_then(|target| target.ca.as_ref());
    let trust =
        ca.map(|file| format!("SSL_CERT_FILE={} ", shell_word(&file.display().to_string()))).unwrap_or_default();
    match engine {
        Engine::K6 => format!("{trust}k6 run --out json=records.json {word}"),
        Engine::Locust => format!("locust --headless -f {word} --records records"),
    }
}

/// Each workload's chain while there is room for it and it carries no values, and else its machine.
fn tables(plan: &Plan, job: &Job) -> Result<Tables, Diagnostic> {
    let mut tables = Tables::default();
    let mut room = MAX_ARCS;
    for load in &plan.loads {
        if carried::is_needed(&load.machine) {
            program::add(&mut tables, &load.machine, &plan.sources)?;
            continue;
        }
        let whole = whole_chain(load, job)?;
        let rounds = if load.is_sliced { whole.as_ref() } else { load.rounds.as_ref() };
        match rounds.filter(|rounds| rounds.chain.arcs().len() <= room) {
            Some(rounds) => {
                room -= rounds.chain.arcs().len();
                tables.add_chain(&load.machine, rounds)?;
            }
            None => program::add(&mut tables, &load.machine, &plan.sources)?,
        }
    }
    Ok(tables)
}

/// The chain with the data that the workload's own leaves out, if that leaves any out and this may fit.
fn whole_chain(load: &Load, job: &Job) -> Result<Option<Rounds>, Diagnostic> {
    if !load.is_sliced || load.rounds.as_ref().is_none_or(|rounds| rounds.chain.arcs().len() > MAX_ARCS) {
        return Ok(None);
    }
    let job = Job { max_states: job.max_states.min(MAX_ARCS / 10), ..job.clone() };
    Ok(chain_if_it_fits(&load.machine, &job)?.map(Rounds::new))
}

fn general(error: impl ToString) -> Diagnostic {
    Diagnostic::general(error.to_string())
}

/// All but the chains. Times are scaled already, but for the think time, which is scaled once it is drawn.
fn head(plan: &Plan, tables: &Tables, catalog: &Catalog, scale: &Scale, seed: u64, max_steps: usize) -> Json {
    let workloads = plan.loads.iter().zip(&tables.starts).map(|(load, start)| {
        json!({
            "name": load.name,
            "digest": load.digest,
            "start": start,
            "users": load.users(scale),
            "duration": scale.seconds(&load.workload.duration),
            "ramp_up": scale.seconds(&load.workload.ramp_up),
            "start_delay": scale.seconds(&load.workload.start_delay),
            "think_time": think_time(load),
        })
    });
    let defaults = catalog.defaults.iter().map(
        |rule| json!({"use_case": "unasked", "actor": SYSTEM, "text": rule.text, "action": rule.action, "args": []}),
    );
    json!({
        "run": {
            "model": plan.model().name, "seed": seed.to_string(),
            "scale": number::show(&scale.users), "time_scale": number::show(&scale.time),
        },
        "time_scale": number::to_f64(&scale.time),
        "max_steps": max_steps,
        "workloads": workloads.collect::<Json>(),
        "steps": catalog.steps,
        "defaults": defaults.collect::<Json>(),
        "symbols": plan.model().symbols.raw,
    })
}

fn snippet(definition: &Definition, binding: &Binding, name: &str) -> String {
    let calls: String = binding.keys.iter().map(|key| format!("step({key}, ")).collect();
    let (ends, comment) = (")".repeat(binding.keys.len()), binding.comment(" //"));
    let values: Vec<_> = definition.parameters.iter().map(|name| literal(name)).collect();
    let (parameters, hint) = match (definition.is_observation, values.join(": ..., ")) {
        (false, values) if values.is_empty() => ("system", String::new()),
        (false, values) => ("system, values", format!("  // `values` is {{ {values}: ... }}.\n")),
        (true, values) => {
            let yes = if values.is_empty() { "true".into() } else { format!("{{ {values}: ... }}") };
            ("system, said", format!("  // Return {yes} if `said` is this step, and false if it is not.\n"))
        }
    };
    format!("\n{calls}function {name}({parameters}) {{{comment}\n{hint}  throw new NotImplemented();\n}}{ends};\n")
}
