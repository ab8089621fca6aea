//! `usecast trace`.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::console::{Console, Failure, unless_closed};
use super::options::{ModelOptions, refuse_overwrite};
use super::{Outcome, Status};
use crate::assess::Inputs;
use crate::base::diagnostic::Diagnostic;
use crate::base::display::count;
use crate::base::files::{self, Folder};
use crate::base::job::Job;
use crate::chain::{BuildError, Chain};
use crate::machine::Machine;
use crate::overwrite::{Overwrite, Successor};
use crate::report::trace as view;
use crate::report::trace::some;
use crate::study::Study;
use crate::suite::{Origin, Verdict};
use crate::trace::{Design, GapKind, Kind, PartId, Trace, Tracer, Way, rdml, sheets};

/// The tests, and the steps with no requirement, that a terminal is shown.
const SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  usecast trace atm.usage suite.jsonl junit.xml\n  \
    usecast trace atm.usage suite.jsonl junit.xml --from T000012\n  usecast trace atm.usage suite.jsonl -o matrix.xlsx\n  \
    usecast trace atm.usage suite.jsonl --format rdml -o rdml")]
pub struct Args {
    /// The .usage file, and any suites and results, as `assess` takes them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Walk forward and back from this source, requirement, use case, actor, step, class, operation or test
    #[arg(long, value_name = "X", conflicts_with_all = ["format", "output"])]
    from: Option<String>,
    /// Check `as` and `calls` against this UML model; may be repeated
    #[arg(long, value_name = "FILE.uml")]
    design: Vec<PathBuf>,
    /// The build that all the results are of; those that name another are refused
    #[arg(long, value_name = "NAME", value_parser = super::options::build_name)]
    build: Option<String>,
    /// Print one JSON document in place of the tables
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// The format [default: by the extension of -o; a folder gets the page]
    #[arg(long, value_name = "F", ignore_case = true)]
    format: Option<Format>,
    /// The file or folder to write
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
    #[command(flatten)]
    overwrite: Overwrite,
    #[command(flatten)]
    options: ModelOptions,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Json,
    Csv,
    Xlsx,
    Html,
    Rdml,
}

/// The options that were given or, without any, those that a suite was made with.
pub fn bound_like(options: &ModelOptions, origin: Option<&Origin>) -> ModelOptions {
    match origin {
        Some(origin) if options.binds() => ModelOptions { name: Some(origin.name.clone()), ..options.clone() },
        Some(origin) => options.like(origin),
        None => options.clone(),
    }
}

/// There is none past the state limit. Links need no chain, so that costs only the probabilities.
pub fn chain_within_limit(study: &Study, machine: &Machine, job: &Job) -> Result<Option<Chain>, Failure> {
    match Chain::build(machine, job) {
        Ok((chain, _)) => Ok(Some(chain)),
        Err(BuildError::TooLarge(_)) => Ok(None),
        Err(error) => Err(study.reject(error).into()),
    }
}

pub const TOO_LARGE: &str = "the model has more states than --max-states allows, so there are no usage probabilities";

/// The trace of a model, of suites with their results, or of both. It refuses to go on if it reads `output`.
pub fn follow(
    mut inputs: Inputs,
    options: &ModelOptions,
    (design, output): (Option<&Design>, Option<&Path>),
    console: &Console,
) -> Result<Trace, Failure> {
    inputs.names = true;
    let job = options.job(console);
    let mut result_set =
        (inputs.has_results() || !inputs.suites.is_empty()).then(|| inputs.result_set(&job)).transpose()?;
    let header = result_set.as_ref().map(|result_set| &result_set.suites[0].header);
    let mut tracer = match (&inputs.model, header) {
        (Some(path), _) => {
            let options = bound_like(options, header.map(|header| &header.model));
            let study = options.study(path)?;
            refuse_overwrite(output, study.paths())?;
            let faults = design.map(|design| design.check(&study)).unwrap_or_default();
            if !faults.is_empty() {
                return Err(study.reject(faults).into());
            }
            let machine = study.machine(&options.binding())?;
            let mut tracer = Tracer::of_model(&machine, study.sources());
            match chain_within_limit(&study, &machine, &job)? {
                Some(chain) => tracer.weigh(&chain, &job)?,
                None => tracer.note(TOO_LARGE),
            }
            tracer
        }
        (None, Some(header)) if design.is_none() => Tracer::of_suite(header),
        _ => return Err(Failure::new("this needs the model too, in a file whose name ends in .usage")),
    };
    if let Some(result_set) = &mut result_set {
        tracer.add_tests(&inputs, result_set, &job)?;
    }
    Ok(tracer.finish())
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        refuse_overwrite(self.output.as_deref(), self.files.iter().chain(&self.design).map(PathBuf::as_path))?;
        if self.files.iter().filter(|file| file.extension().is_some_and(|it| it.eq_ignore_ascii_case("usage"))).count()
            > 1
        {
            return Err(Diagnostic::general("a trace is of one model")
                .help("`usecast impact OLD NEW` compares two")
                .into());
        }
        let (format, design) = (self.format()?, Design::read(&self.design)?);
        let mut inputs = Inputs::sort(&self.files)?;
        inputs.build = self.build.clone();
        let trace = follow(inputs, &self.options, (design.as_ref(), self.output.as_deref()), console)?;
        match (&self.from, format) {
            (Some(from), _) => walk(&trace, trace.find(from)?, self.json, console)?,
            (None, Some(format)) => self.write(&trace, format, console)?,
            (None, None) => print(&trace, console)?,
        }
        trace.notes.iter().for_each(|note| console.remark("note", note));
        let verdicts = trace.verdicts(&trace.all(Kind::Test).collect::<Vec<_>>());
        let is_good = !trace.has_results || (verdicts.pass > 0 && verdicts.fail + verdicts.error == 0);
        Ok(if is_good { Status::Done } else { Status::Negative })
    }

    /// There is none for the terminal's tables.
    fn format(&self) -> Result<Option<Format>, Failure> {
        let given = self.format.or(self.json.then_some(Format::Json));
        match (given, &self.output) {
            (Some(Format::Xlsx | Format::Rdml), None) => {
                Err(Failure::new("this format cannot be printed; say with -o where it goes"))
            }
            (Some(_), _) | (None, None) => Ok(given),
            (None, Some(path)) if is_folder(path) => Ok(Some(Format::Html)),
            (None, Some(path)) => {
                let extension = files::extension(path).unwrap_or_default();
                let unknown = Diagnostic::general(format!("the name `{}` does not tell the format", path.display()));
                let format = clap::ValueEnum::from_str(&extension, true);
                Ok(Some(format.map_err(|_| unknown.help("add --format, or end it in .html, .csv, .xlsx or .json"))?))
            }
        }
    }

    fn write(&self, trace: &Trace, format: Format, console: &Console) -> Result<(), Failure> {
        let bytes = match format {
            Format::Json if self.output.is_none() => return console.json(&trace.matrix()),
            Format::Json => serde_json::to_vec_pretty(&trace.matrix()).map_err(std::io::Error::from)?,
            Format::Csv => sheets::csv(&trace.matrix())?,
            Format::Xlsx => sheets::xlsx(&trace.matrix()).map_err(Failure::new)?,
            Format::Html => view::file(trace)?.1,
            Format::Rdml => vec![],
        };
        let Some(path) = &self.output else { return console.write(&bytes) };
        let in_folder = |write: &dyn Fn(&Path) -> std::io::Result<()>| {
            let unwritable = Failure::file("write", path);
            let folder = Folder::create(path).map_err(&unwritable)?;
            write(folder.path()).map_err(&unwritable)?;
            for name in folder.names().map_err(&unwritable)? {
                self.overwrite.check(&path.join(name), Successor::Other)?;
            }
            folder.commit().map_err(unwritable)
        };
        let (written, name) = match format {
            Format::Rdml => (in_folder(&|folder| rdml::write(trace, folder)), path.clone()),
            Format::Html if is_folder(path) => {
                (in_folder(&|folder| files::write(&folder.join("trace.html"), &bytes)), path.join("trace.html"))
            }
            _ => {
                self.overwrite.check(path, Successor::Other)?;
                (files::write(path, &bytes).map_err(Failure::file("write", path)), path.clone())
            }
        };
        unless_closed(written)?;
        console.tell(format!("wrote {}", name.display()));
        Ok(())
    }
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || (path.extension().is_none() && !path.exists())
}

fn print(trace: &Trace, console: &Console) -> Result<(), Failure> {
    let matrix = trace.matrix();
    console.say(view::summary(trace, &matrix))?;
    view::tables(trace, &matrix).iter().try_for_each(|table| console.table(table))?;
    for (kind, parts) in view::gaps(&matrix) {
        let names = trace.names(&parts);
        console.print(format!("\n{} ({})", kind.title(), count(names.len() as u64)))?;
        match kind {
            GapKind::StepWithoutRequirement => lines(&names, SHOWN, console)?,
            _ => indented(&names.join(", "), console)?,
        }
    }
    Ok(())
}

pub fn indented(text: &str, console: &Console) -> Result<(), Failure> {
    let options = textwrap::Options::new(console.width()).initial_indent("  ").subsequent_indent("    ");
    console.print(textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)))
}

fn lines(names: &[impl AsRef<str>], most: usize, console: &Console) -> Result<(), Failure> {
    names.iter().take(most).try_for_each(|name| indented(name.as_ref(), console))?;
    match names.len().saturating_sub(most) {
        0 => Ok(()),
        more => indented(&format!("and {} more; --json lists them all", count(more as u64)), console),
    }
}

/// Prints what a part comes from and leads to, and first where it failed if it is a test that did.
pub fn walk(trace: &Trace, start: PartId, json: bool, console: &Console) -> Result<(), Failure> {
    let [back, forward] = [Way::Referenced, Way::Derived].map(|way| trace.walk(start, way));
    let test = if trace[start].kind == Kind::Executable { trace.links(start, Way::Referenced)[0] } else { start };
    let failure = trace.failure(test).map(|failure| (failure, trace.design(&failure.exchange)));
    if json {
        let parts = |ids: &[PartId]| ids.iter().map(|&id| &trace[id]).collect::<Vec<_>>();
        let failure = failure.map(|(failure, design)| {
            json!({"step": failure.step.map(|step| &trace[step].name), "message": failure.message,
                "requirements": trace.names(&failure.requirements), "design": trace.names(&design)})
        });
        return console.json(&json!({"from": trace[start], "failure": failure, "back": parts(&back),
            "forward": parts(&forward), "notes": trace.notes}));
    }
    console.say(describe(trace, start))?;
    if let Some((failure, design)) = failure {
        console.print("\nWhere it failed")?;
        indented(&failure.message, console)?;
        list(trace, &[failure.step.as_slice(), &failure.requirements, &design].concat(), console)?;
        match (failure.step, &failure.requirements[..]) {
            (None, _) => indented("Its result names no step of this model.", console)?,
            (Some(_), []) => indented("That step shows no requirement in this test.", console)?,
            _ => {}
        }
    }
    for (title, parts) in [("Comes from", back), ("Leads to", forward)].iter().filter(|(_, parts)| !parts.is_empty()) {
        console.print(format!("\n{title}"))?;
        list(trace, parts, console)?;
    }
    Ok(())
}

fn describe(trace: &Trace, id: PartId) -> String {
    let part = &trace[id];
    let place = part.place.clone().filter(|_| part.kind != Kind::Executable);
    let uses = part.probability.map(|probability| format!("{} of uses", crate::base::display::percent(probability)));
    let facts: Vec<String> = part.verdict.map(|it| it.name().into()).into_iter().chain(uses).chain(place).collect();
    let text = if part.text.is_empty() { String::new() } else { format!(": {}", part.text) };
    let facts = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
    format!("{} {}{text}{facts}", part.kind.name(), part.name)
}

/// A line for each part of the model, and one for all tests, those that did not pass first.
pub fn list(trace: &Trace, parts: &[PartId], console: &Console) -> Result<(), Failure> {
    for group in parts.chunk_by(|&a, &b| trace[a].kind == trace[b].kind) {
        let kind = trace[group[0]].kind;
        if kind < Kind::Test || group.len() == 1 {
            group.iter().try_for_each(|&id| indented(&describe(trace, id), console))?;
            continue;
        }
        let mut tests = group.to_vec();
        tests.sort_by_key(|&id| std::cmp::Reverse((trace[id].verdict == Some(Verdict::Fail), trace[id].verdict)));
        let verdicts =
            if trace.has_results { format!(" ({})", trace.verdicts(group).summary()) } else { String::new() };
        let names = some(&trace.names(&tests), if kind == Kind::Test { SHOWN } else { 1 });
        indented(&format!("{} {}s{verdicts}: {names}", count(group.len() as u64), kind.name()), console)?;
    }
    Ok(())
}
