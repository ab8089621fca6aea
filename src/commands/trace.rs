//! `trace`: from requirements to steps, design, tests and verdicts, and back.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};

use super::options::{EstimateOptions, ModelOptions, build_name, refuse_overwrite};
use super::{Error, Host, Outcome, Status, notes, unless_closed, with_threads};
use crate::analysis::Frequencies;
use crate::assess::Inputs;
use crate::base::files::{self, Folder};
use crate::estimate::{Method, Survey};
use crate::machine::Mark;
use crate::overwrite::{Overwrite, Successor};
use crate::report::{self, Message, Text, sentences, trace_page};
use crate::study::{Diagnostics, is_model_file};
use crate::trace::{Design, Kind, PartId, Trace, Tracer, rdml, sheets};

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The .usage file, and any suites and results, as `assess` takes them
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Walk forward and back from this source, requirement, use case, actor, step, class, operation or test
    #[arg(long, value_name = "X", conflicts_with_all = ["format", "output"])]
    pub from: Option<String>,
    /// Check `as` and `calls` against this UML model; may be repeated
    #[arg(long, value_name = "FILE.uml")]
    pub design: Vec<PathBuf>,
    /// The build that all the results are of; those that name another are refused
    #[arg(long, value_name = "NAME", value_parser = build_name)]
    pub build: Option<String>,
    /// The format [default: by the extension of -o; a folder gets the page]
    #[arg(long, value_name = "F", ignore_case = true)]
    pub format: Option<Format>,
    /// The file or folder to write
    #[arg(short, long, value_name = "PATH")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub overwrite: Overwrite,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    Json,
    Csv,
    Xlsx,
    Html,
    Rdml,
}

/// It serializes to the matrix or, with a part to start from, to the walk.
pub struct Answer {
    pub trace: Trace,
    pub from: Option<PartId>,
    /// Whether the trace has gone to the output in some format, so that no tables are due.
    is_written: bool,
}

pub fn trace(request: &Request, host: &mut dyn Host) -> Result<Answer, Error> {
    with_threads(|| {
        let output = request.output.as_deref();
        refuse_overwrite(output, request.files.iter().chain(&request.design))?;
        if request.files.iter().filter(|file| is_model_file(file)).count() > 1 {
            return Err(Error::with_help("a trace is of one model", "`usecast impact OLD NEW` compares two"));
        }
        let format = format(request)?;
        let design = Design::read(&request.design)?;
        let mut inputs = Inputs::sort(&request.files)?;
        inputs.build = request.build.clone();
        let trace = build_trace(inputs, &request.options, request.estimates.method(), design.as_ref(), output, host)?;
        let from = request.from.as_ref().map(|name| trace.find(name)).transpose()?;
        match (format, output) {
            (Some(format), Some(path)) => write(&trace, format, path, request.overwrite, host)?,
            (Some(format), None) => {
                let mut bytes = content(&trace, format)?;
                if format == Format::Json {
                    bytes.push(b'\n');
                }
                unless_closed(host.output().write_all(&bytes))?;
            }
            (None, _) => {}
        }
        Ok(Answer { trace, from, is_written: format.is_some() })
    })
}

/// The trace of a model, of suites with their results, or of both. It refuses to go on if it reads `output`.
pub(super) fn build_trace(
    mut inputs: Inputs,
    options: &ModelOptions,
    method: Method,
    design: Option<&Design>,
    output: Option<&Path>,
    host: &dyn Host,
) -> Result<Trace, Error> {
    inputs.names = true;
    let job = options.job(host);
    let has_tests = inputs.has_results() || !inputs.suites.is_empty();
    let mut result_set = if has_tests { Some(inputs.result_set(&job)?) } else { None };
    let header = result_set.as_ref().map(|result_set| &result_set.suites[0].header);
    let mut tracer = match (&inputs.model, header) {
        (Some(path), _) => {
            let options = options.or_like(header.map(|header| &header.model));
            let study = options.study(path, host)?;
            refuse_overwrite(output, study.inputs())?;
            let faults = design.map(|design| design.check(&study)).unwrap_or_default();
            if !faults.is_empty() {
                return Err(study.reject(faults).into());
            }
            let survey = Survey::new(&study, &options.binding(), method, &job)?;
            let mut tracer = Tracer::of_model(survey.machine.whole(), study.sources());
            match survey.measure(&study, is_requirement) {
                Ok(measured) => weigh(&mut tracer, &measured.frequencies),
                Err(refusal) => tracer.note(no_probabilities(refusal, &survey)?),
            }
            tracer
        }
        (None, Some(header)) if design.is_none() => Tracer::of_suite(header),
        _ => return Err(Error::new("this needs the model too, in a file whose name ends in .usage")),
    };
    if let Some(result_set) = &mut result_set {
        tracer.add_tests(&inputs, result_set, &job)?;
    }
    Ok(tracer.finish())
}

pub(super) fn is_requirement(mark: Mark) -> bool {
    matches!(mark, Mark::Requirement(_))
}

pub(super) fn weigh(tracer: &mut Tracer, usage: &Frequencies) {
    tracer.weigh(usage);
    if let Some(estimated) = usage.estimated {
        tracer.note(sentences::estimated_trace(estimated));
    }
}

/// Links and changes need no figures. So where no use can be simulated to its end, this note stands for them.
pub(super) fn no_probabilities(refusal: Diagnostics, survey: &Survey) -> Result<String, Error> {
    survey.job.progress.advance(0)?;
    if survey.chain.is_some() {
        return Err(refusal.into());
    }
    let why = refusal.diagnostics.first().map_or(String::new(), |error| match error.span() {
        Some(span) => format!("{} (line {})", error.message(), refusal.sources.line(span)),
        None => error.message().into(),
    });
    Ok(format!("there are no usage probabilities, since the chain was not built and simulating failed: {why}"))
}

/// There is none for the tables of the answer's text.
fn format(request: &Request) -> Result<Option<Format>, Error> {
    match (request.format, &request.output) {
        (Some(Format::Xlsx | Format::Rdml), None) => {
            Err(Error::new("this format cannot be printed; say with -o where it goes"))
        }
        (Some(_), _) | (None, None) => Ok(request.format),
        (None, Some(path)) if is_folder(path) => Ok(Some(Format::Html)),
        (None, Some(path)) => match clap::ValueEnum::from_str(&files::extension(path).unwrap_or_default(), true) {
            Ok(format) => Ok(Some(format)),
            Err(_) => Err(Error::with_help(
                format!("the name `{}` does not tell the format", path.display()),
                "add --format, or end it in .html, .csv, .xlsx or .json",
            )),
        },
    }
}

fn is_folder(path: &Path) -> bool {
    path.is_dir() || (path.extension().is_none() && !path.exists())
}

/// The bytes of a format that is one file.
fn content(trace: &Trace, format: Format) -> Result<Vec<u8>, Error> {
    Ok(match format {
        Format::Json => serde_json::to_vec_pretty(&trace.matrix()).map_err(io::Error::from)?,
        Format::Csv => sheets::csv(&trace.matrix())?,
        #[cfg(feature = "spreadsheets")]
        Format::Xlsx => crate::trace::workbook::xlsx(&trace.matrix()).map_err(|error| Error::new(error.to_string()))?,
        #[cfg(not(feature = "spreadsheets"))]
        Format::Xlsx => {
            return Err(Error::with_help("this build lacks the feature `spreadsheets`", "use --format csv"));
        }
        Format::Html => trace_page::html(trace)?.into(),
        Format::Rdml => unreachable!("RDML is a folder of files"),
    })
}

fn write(trace: &Trace, format: Format, path: &Path, overwrite: Overwrite, host: &mut dyn Host) -> Result<(), Error> {
    let mut written = path.to_path_buf();
    if format == Format::Rdml {
        write_folder(path, overwrite, |folder| rdml::write(trace, folder))?;
    } else if format == Format::Html && is_folder(path) {
        let page = content(trace, format)?;
        write_folder(path, overwrite, |folder| files::write(&folder.join(trace_page::NAME), page))?;
        written.push(trace_page::NAME);
    } else {
        let bytes = content(trace, format)?;
        overwrite.check(path, Successor::Other)?;
        unless_closed(files::write(path, bytes).map_err(Error::unwritable(path)))?;
    }
    host.status(format!("wrote {}", written.display()));
    Ok(())
}

fn write_folder(path: &Path, overwrite: Overwrite, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), Error> {
    let unwritable = Error::unwritable(path);
    let folder = Folder::create(path).map_err(&unwritable)?;
    fill(folder.path()).map_err(&unwritable)?;
    for name in folder.names().map_err(&unwritable)? {
        overwrite.check(&path.join(name), Successor::Other)?;
    }
    folder.commit().map_err(unwritable)
}

impl Serialize for Answer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.from {
            Some(start) => report::trace::Walk::new(&self.trace, start).document().serialize(serializer),
            None => self.trace.matrix().serialize(serializer),
        }
    }
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        match self.from {
            Some(start) => report::trace::Walk::new(&self.trace, start).text(),
            None if self.is_written => Text::default(),
            None => report::trace::text(&self.trace),
        }
    }

    fn messages(&self) -> Vec<Message> {
        notes(&self.trace.notes)
    }

    fn status(&self) -> Status {
        let verdicts = self.trace.verdicts(&self.trace.all(Kind::Test).collect::<Vec<_>>());
        Status::done_if(!self.trace.has_results || (verdicts.pass > 0 && verdicts.fail + verdicts.error == 0))
    }
}
