//! `usecast impact`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Failure};
use super::options::ModelOptions;
use super::trace::{TOO_LARGE, bound_like, chain_within_limit, follow, indented, list};
use super::{Outcome, Status};
use crate::assess::Inputs;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{count, counted, number, percent};
use crate::report::trace::some;
use crate::report::{Cell, Table};
use crate::trace::impact::{Changes, EarlierClaim, Effect, Replayer, SavedTests, Shift, Standing};
use crate::trace::{Kind, Tracer, Way};

/// The rows of a table that a terminal is shown.
const SHOWN: usize = 8;

#[derive(clap::Args)]
#[command(
    override_usage = "usecast impact [OPTIONS] <OLD> <NEW> [SUITE]...\n       usecast impact [OPTIONS] <MODEL> --requirement <ID> [SUITE]...",
    after_help = "Examples:\n  usecast impact old.usage atm.usage suite.jsonl\n  usecast impact atm.usage --requirement ATM-2 suite.jsonl\n\n\
        Exit status: 1 if a saved suite was given and its tests or its claim are affected."
)]
pub struct Args {
    /// The old model and the new one or, with --requirement, one model; then any saved suite
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Say what a change to this requirement would touch
    #[arg(long, value_name = "ID")]
    requirement: Option<String>,
    /// The build that any results among the files are of
    #[arg(long, value_name = "NAME", value_parser = super::options::build_name)]
    build: Option<String>,
    /// Print one JSON document in place of the text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    options: ModelOptions,
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let is_model = |file: &PathBuf| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("usage"));
        match (&self.requirement, &self.files[..]) {
            (Some(id), [model, rest @ ..]) if !rest.iter().any(is_model) => {
                self.of_requirement(id, model, rest, console)
            }
            (None, [old, new, rest @ ..]) if !rest.iter().any(is_model) => self.of_versions([old, new], rest, console),
            _ => Err(Diagnostic::general("this needs two models, or one model and --requirement")
                .help("write `usecast impact OLD NEW [SUITE]`, or `usecast impact MODEL --requirement ID [SUITE]`")
                .into()),
        }
    }

    fn inputs(&self, files: &[PathBuf]) -> Result<Inputs, Failure> {
        let mut inputs = Inputs::sort(files)?;
        inputs.build = self.build.clone();
        Ok(inputs)
    }

    fn of_requirement(&self, id: &str, model: &Path, rest: &[PathBuf], console: &Console) -> Outcome {
        let mut inputs = self.inputs(rest)?;
        inputs.model = Some(model.into());
        let trace = follow(inputs, &self.options, (None, None), console)?;
        let known: Vec<_> = trace.all(Kind::Requirement).collect();
        let requirement = known.iter().copied().find(|&it| trace[it].name == id).ok_or_else(|| {
            Diagnostic::general(format!("there is no requirement `{id}`")).suggest(
                id,
                trace.names(&known),
                "`usecast trace` lists them",
            )
        })?;
        let [steps, tests] = [Kind::Step, Kind::Test].map(|kind| trace.linked(requirement, Way::Derived, kind));
        let design = trace.design(&steps);
        let claim = "If it changes in meaning, its steps and their tests must be reviewed. A change to those steps needs a new sample for a claim: rerunning its tests alone is none.";
        if self.json {
            console.json(&json!({"requirement": trace[requirement], "steps": trace.names(&steps),
                "design": trace.names(&design), "tests": trace.names(&tests), "notes": trace.notes}))?;
        } else {
            console.print("A change to")?;
            list(&trace, &[requirement], console)?;
            console.print(if steps.is_empty() { "touches no step." } else { "touches" })?;
            list(&trace, &[steps, design, tests.clone()].concat(), console)?;
            match (trace.has_tests, tests.is_empty()) {
                (false, _) => console.say("\nGive a suite too, to see the tests to rerun.")?,
                (true, true) => console.say("\nNo saved test reaches it.")?,
                _ => {}
            }
            console.say(format!("\n{claim}"))?;
        }
        trace.notes.iter().for_each(|note| console.remark("note", note));
        Ok(Status::Done)
    }

    fn of_versions(&self, paths: [&PathBuf; 2], suites: &[PathBuf], console: &Console) -> Outcome {
        let (inputs, job) = (self.inputs(suites)?, self.options.job(console));
        let mut result_set = (!suites.is_empty()).then(|| inputs.result_set(&job)).transpose()?;
        let headers: Vec<_> =
            result_set.iter().flat_map(|result_set| &result_set.suites).map(|suite| suite.header.clone()).collect();
        let options = bound_like(&self.options, headers.first().map(|header| &header.model));
        let old = options.study(paths[0])?;
        // Two versions lie in two files, whose names are no part of them.
        let new = ModelOptions { name: Some(old.document.stem.clone()), ..options.clone() }.study(paths[1])?;
        let machines = [&old.machine(&options.binding())?, &new.machine(&options.binding())?];
        let traces = [(machines[0], &old), (machines[1], &new)]
            .map(|(machine, study)| Tracer::of_model(machine, study.sources()).finish());
        let changes = Changes::between(machines, traces.each_ref());
        let chains = chain_within_limit(&old, machines[0], &job)?.zip(chain_within_limit(&new, machines[1], &job)?);
        let shift = chains.map(|(old, new)| Shift::between(machines, [&old, &new], &job)).transpose()?;
        // Of several suites, the one whose claim fares worst decides.
        let claims = headers.iter().map(|header| EarlierClaim::judge(machines[0], machines[1], &changes, Some(header)));
        let claim = claims.max_by_key(|claim| (claim.standing != Standing::NoClaim, claim.standing as u8));
        let claim = claim.unwrap_or_else(|| EarlierClaim::judge(machines[0], machines[1], &changes, None));
        let (mut tests, mut live) = (None, 0);
        if let Some(result_set) = &mut result_set {
            let replayer = Replayer::new(machines[1], &headers[0].catalog, &changes.requirements)
                .map_err(|error| new.reject(error))?;
            let (saved, mut fault) = (tests.insert(SavedTests::default()), None);
            inputs.each_with_script(result_set, &job, |_, _, _, _, (_, script)| {
                match script.map(|test| (test, replayer.fate(test))) {
                    Some((test, Ok(fate))) => saved.add(&test.id, fate),
                    Some((_, Err(error))) => _ = fault.get_or_insert(error),
                    None => live += 1,
                }
            })?;
            fault.map_or(Ok(()), |error| Err(new.reject(error)))?;
        }
        if self.json {
            console.json(
                &json!({"changes": changes.all, "requirements": changes.requirements, "design": changes.design,
                "usage": shift, "tests": tests, "claim": claim}),
            )?;
        } else {
            print_changes(&changes, console)?;
            shift.iter().filter(|_| !changes.all.is_empty()).try_for_each(|shift| print_shift(shift, console))?;
            tests.iter().try_for_each(|tests| print_tests(tests, console))?;
            console.say(format!("\n{}", claim.reason))?;
        }
        if shift.is_none() {
            console.remark("note", TOO_LARGE);
        }
        if live > 0 {
            console.remark(
                "note",
                format!("a live run saves no values, so {} could not be replayed", counted(live, "test")),
            );
        }
        let stands = matches!(claim.standing, Standing::Applies | Standing::NoClaim);
        let affected = tests.is_some_and(|tests| !tests.causes.is_empty() || !stands);
        Ok(if affected { Status::Negative } else { Status::Done })
    }
}

fn print_changes(changes: &Changes, console: &Console) -> Result<(), Failure> {
    if changes.all.is_empty() {
        return console.print("Nothing has changed in meaning.");
    }
    for group in changes.all.chunk_by(|a, b| a.element == b.element) {
        let effect = group.iter().map(|change| change.effect).max().unwrap_or(Effect::Links);
        console.say(format!(
            "{} ({})",
            group[0].element,
            ["no use depends on it", "wording", "behaviour"][effect as usize]
        ))?;
        for (sign, lines) in group.iter().flat_map(|change| [('-', &change.removed), ('+', &change.added)]) {
            lines.iter().try_for_each(|line| indented(&format!("{sign} {line}"), console))?;
        }
    }
    console.print("")?;
    for (title, names) in [("Requirements", &changes.requirements), ("Design elements", &changes.design)] {
        let names = if names.is_empty() { "none".into() } else { crate::base::display::list(names, "and") };
        console.say(format!("{title} touched: {names}."))?;
    }
    Ok(())
}

fn print_shift(shift: &Shift, console: &Console) -> Result<(), Failure> {
    let moved = |[old, new]: [Option<f64>; 2]| {
        old.zip(new).map_or(old != new, |(old, new)| (old - new).abs() > 1e-9 * old.max(new))
    };
    let steps = shift.steps.steps.iter().filter(|step| moved(step.shares.map(|share| share.known())));
    let steps: Vec<Vec<Cell>> = steps
        .map(|step| {
            let name = format!("{}/{}: {}", step.use_case, step.actor, step.text);
            vec![name.into(), Cell::percent(step.shares[0]), Cell::percent(step.shares[1])]
        })
        .collect();
    let [old, new] = shift.steps.mean_lengths.map(|mean| mean.known().map_or("an unknown number of".into(), number));
    match shift.steps.distance.known().filter(|_| !steps.is_empty()) {
        Some(distance) => console.say(format!(
            "\nA use had {old} steps and has {new}. The mix of steps has moved by {} (total variation).",
            percent(distance)
        ))?,
        None => console.say(format!("\nA use had {old} steps and has {new}."))?,
    }
    let note = if steps.len() > SHOWN {
        format!("The {SHOWN} that moved most, of {}.", count(steps.len() as u64))
    } else {
        String::new()
    };
    console
        .table(&Table::new("Share of all steps", &["Step", "Old", "New"], steps.into_iter().take(SHOWN)).note(note))?;
    let cell = |chance: Option<f64>| chance.map(Cell::percent).unwrap_or_default();
    let requirements = shift.requirements.iter().filter(|(_, chances)| moved(**chances));
    let rows = requirements.map(|(id, [old, new])| vec![id.into(), cell(*old), cell(*new)]);
    console.table(&Table::new("Chance that a use covers a requirement", &["Requirement", "Old", "New"], rows))
}

fn print_tests(tests: &SavedTests, console: &Console) -> Result<(), Failure> {
    let [impossible, changed, untouched] =
        [&tests.impossible, &tests.changed, &tests.untouched].map(|ids| count(ids.len() as u64));
    let reweighted = if tests.reweighted > 0 {
        format!(" ({} of those with another probability)", count(tests.reweighted))
    } else {
        String::new()
    };
    console.say(format!(
        "\nSaved tests: {impossible} impossible, {changed} changed, {untouched} untouched{reweighted}."
    ))?;
    tests.causes.iter().try_for_each(|(cause, ids)| {
        indented(&format!("{} {cause} ({})", count(ids.len() as u64), some(ids, 2)), console)
    })
}
