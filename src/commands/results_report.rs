//! The report on results: of one build, or of several side by side. `report` writes it, and `verify` makes it again.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{AssessmentOptions, EstimateOptions, ModelOptions, OtherWeights};
use super::trace::build_trace;
use super::{Error, Host, Outcome, Status, assess, notes};
use crate::assess::{EarlierBuild, Inputs, by_build};
use crate::audit::Comparison;
use crate::base::display::{counted, shell_word};
use crate::overwrite::{FailureFolder, INDEX};
use crate::report::comparison::{SideBySide, prefix};
use crate::report::failure::{Commands, FailureReport};
use crate::report::{Message, Page, Recipe, Text, certificate, claim, reweighed, trace_page};
use crate::stats::Probability;
use crate::study::is_model_file;
use crate::suite::Origin;

/// What is asked of the results, and the limits of the work.
#[derive(clap::Args, Clone, Debug)]
pub(super) struct Question {
    #[arg(long)]
    pub reliability: Option<Probability>,
    #[arg(long)]
    pub confidence: Option<Probability>,
    #[command(flatten)]
    pub assessment: AssessmentOptions,
    #[command(flatten)]
    pub weights: OtherWeights,
    #[command(flatten)]
    pub options: ModelOptions,
    #[command(flatten)]
    pub estimates: EstimateOptions,
}

impl Question {
    /// The options that ask `assess` the same, as a shell would take them.
    pub(super) fn arguments(&self) -> Vec<String> {
        let reliability = self.reliability.iter().map(|reliability| format!("--reliability {reliability}"));
        let confidence = self.confidence.iter().map(|confidence| format!("--confidence {confidence}"));
        reliability.chain(confidence).chain(self.assessment.arguments()).chain(self.weights.arguments()).collect()
    }
}

/// What a report is made from.
pub(super) struct Files<'a> {
    pub model: Option<&'a Path>,
    pub results: &'a [PathBuf],
    /// For evidence, the folder that holds them all. No page names it.
    pub root: Option<&'a Path>,
}

#[derive(Serialize)]
pub struct ResultsReport {
    /// The oldest first. There is at least one.
    pub builds: Vec<assess::Answer>,
    /// Only several builds have one.
    #[serde(flatten)]
    pub comparison: Option<Comparison>,
    #[serde(skip)]
    pub(super) page: Page,
}

/// One build, with what it was assessed from.
struct Build {
    files: Vec<PathBuf>,
    inputs: Inputs,
    answer: assess::Answer,
}

impl ResultsReport {
    pub(super) fn new(files: &Files, question: &Question, host: &dyn Host) -> Result<ResultsReport, Error> {
        let mut builds = assess_each(files, question, host)?;
        if let [only] = &builds[..] {
            let mut reports = Vec::new();
            let mut page = only.page(files, question, "", &mut reports, host)?;
            page.files.extend(reports);
            return Ok(ResultsReport { builds: vec![builds.remove(0).answer], comparison: None, page });
        }
        bar_repeated_seeds(&mut builds, question, host)?;
        let (mut page, mut reports) = (Page::default(), Vec::new());
        for (place, build) in builds.iter().enumerate() {
            let prefix = prefix(place);
            let own = build.page(files, question, &prefix, &mut reports, host)?;
            for (name, content) in own.files.into_iter().chain([(INDEX.into(), own.html.into())]) {
                page.add_file(format!("{prefix}{name}"), content);
            }
        }
        page.files.extend(reports);
        let builds: Vec<assess::Answer> = builds.into_iter().map(|build| build.answer).collect();
        let with_catalogs = builds.iter().map(|build| (&build.assessment, &build.result_set.suites[0].header.catalog));
        let comparison = Comparison::new(&with_catalogs.collect::<Vec<_>>());
        side_by_side(&builds, &comparison).render(&mut page)?;
        Ok(ResultsReport { builds, comparison: Some(comparison), page })
    }

    fn last(&self) -> &assess::Answer {
        &self.builds[self.builds.len() - 1]
    }
}

fn side_by_side<'a>(builds: &'a [assess::Answer], comparison: &'a Comparison) -> SideBySide<'a> {
    let other_weights = builds.iter().filter_map(|build| build.other_weights.as_ref()).collect();
    SideBySide { other_weights, builds: builds.iter().map(|build| &build.assessment).collect(), comparison }
}

fn assess_each(files: &Files, question: &Question, host: &dyn Host) -> Result<Vec<Build>, Error> {
    let model = files.model.map(PathBuf::from).or(Inputs::sort(files.results)?.model);
    let groups = match question.assessment.build {
        Some(_) => vec![files.results.into()],
        None => by_build(files.results, &question.options.job(host))?,
    };
    let last = groups.len() - 1;
    let mut builds = Vec::new();
    for (place, group) in groups.into_iter().enumerate() {
        let mut inputs = Inputs::sort(&group)?;
        inputs.model = model.clone();
        inputs.root = files.root.map(PathBuf::from);
        question.assessment.vouch_for(&mut inputs)?;
        let mut answer = answer_to(&mut inputs, question, host);
        // The model may have changed since an earlier build. Evidence holds one, and all its results must be of that.
        if answer.is_err() && place < last && files.root.is_none() && inputs.model.take().is_some() {
            answer = answer_to(&mut inputs, question, host);
        }
        let answer = answer?;
        require_same_binding(&question.options, inputs.model.as_deref(), &answer.assessment.model, host)?;
        builds.push(Build { files: group, inputs, answer });
    }
    Ok(builds)
}

fn answer_to(inputs: &mut Inputs, question: &Question, host: &dyn Host) -> Result<assess::Answer, Error> {
    let claim = question.assessment.claim_request(question.reliability.as_ref(), question.confidence.as_ref());
    let job = question.options.job(host);
    let mut answer = assess::Answer::new(inputs, &claim, &job, host)?;
    answer.other_weights = question.weights.claim(&answer.assessment, inputs.model.as_deref(), &job, host)?;
    let terms = answer.other_weights.iter_mut().flat_map(|claim| &mut claim.terms);
    for place in terms.flat_map(|terms| &mut terms.untested_at) {
        *place = shorten(Path::new(place), inputs.root.as_deref());
    }
    Ok(answer)
}

/// A page is forwarded, so it names a file and not the folders above it. Those within evidence stay.
fn shorten(path: &Path, root: Option<&Path>) -> String {
    match root.and_then(|root| path.strip_prefix(root).ok()) {
        Some(within) => within.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"),
        None => path.file_name().unwrap_or_default().to_string_lossy().into(),
    }
}

/// Tests that have shown a fault are no random sample for the build that fixes it. Only side by side can that be seen.
fn bar_repeated_seeds(builds: &mut [Build], question: &Question, host: &dyn Host) -> Result<(), Error> {
    for place in 0..builds.len() {
        let now = &builds[place].answer.result_set;
        let was_run_before = |(other, build): &(usize, &Build)| match (&build.answer.result_set.date, &now.date) {
            (Some(then), Some(now)) if then != now => then < now,
            _ => *other < place,
        };
        let earlier = builds.iter().enumerate().filter(was_run_before);
        let mut setbacks: Vec<_> = earlier.flat_map(|(_, build)| EarlierBuild::of(&build.answer.result_set)).collect();
        setbacks.retain(|setback| now.suites.iter().any(|suite| suite.header.seed == setback.seed));
        if !setbacks.is_empty() {
            let build = &mut builds[place];
            build.inputs.earlier_builds = setbacks;
            build.answer = answer_to(&mut build.inputs, question, host)?;
        }
    }
    Ok(())
}

impl Build {
    /// Its certificate and its trace. `prefix` will stand before the name of each of their files.
    ///
    /// The files of its bug reports link to each other, so they keep their names, and are added to `reports`.
    fn page(
        &self,
        files: &Files,
        question: &Question,
        prefix: &str,
        reports: &mut Vec<(String, Vec<u8>)>,
        host: &dyn Host,
    ) -> Result<Page, Error> {
        let Build { inputs, answer, .. } = self;
        let shorten = |path: &Path| shorten(path, files.root);
        let made_with = question.options.like(&answer.assessment.model);
        let mut words: Vec<String> = self.files.iter().map(|path| shell_word(&shorten(path))).collect();
        if answer.other_weights.is_some() && !self.files.iter().any(|path| is_model_file(path)) {
            words.extend(inputs.model.iter().map(|model| shell_word(&shorten(model))));
        }
        words.extend(question.arguments());
        let arguments = made_with.arguments(Path::new(&inputs.model.as_deref().map_or("MODEL".into(), shorten)));
        let recipe = Recipe {
            bug_reports: bug_reports(&inputs.runs, &arguments, reports),
            arguments,
            assess: words.join(" "),
            live: !inputs.runs.is_empty(),
            places: answer.places.iter().map(|place| Some(shell_word(&shorten(Path::new(place.as_ref()?))))).collect(),
            prefix: prefix.into(),
            other_weights: answer.other_weights.clone(),
        };
        let mut page = certificate(&answer.assessment, &answer.result_set, &recipe)?;
        let trace = build_trace(inputs.clone(), &made_with, question.estimates.method(), None, None, host)?;
        page.add_file(trace_page::NAME, trace_page::html(&trace)?);
        Ok(page)
    }
}

/// Those that lie beside these results. Their pages are written again, with no path or command of the user's.
fn bug_reports(runs: &[PathBuf], model: &str, files: &mut Vec<(String, Vec<u8>)>) -> Vec<[String; 3]> {
    let mut links = Vec::new();
    for results in runs {
        let folder = FailureFolder::beside(results);
        for report in folder.of_results::<FailureReport>(results) {
            let Some(mut report) = report.with_files(|name| folder.read(name)) else { continue };
            links.push([report.page_name(), counted(report.tests, "test"), report.title()]);
            if files.iter().all(|(name, _)| *name != report.page_name()) {
                let tests = report.drawn_with.as_ref().map_or("SUITE".into(), |options| format!("{model} {options}"));
                let run = |tests: &str| format!("usecast run {tests} --adapter COMMAND");
                files.extend(report.take_files(&Commands {
                    folder: Path::new(""),
                    tests: &tests,
                    run: &run,
                    one_test: "--test",
                }));
            }
        }
    }
    links
}

/// Options that bind the model must say what the results say.
fn require_same_binding(
    options: &ModelOptions,
    model: Option<&Path>,
    origin: &Origin,
    host: &dyn Host,
) -> Result<(), Error> {
    if !options.binds() {
        return Ok(());
    }
    if let Some(model) = model {
        let given = options.or_like(Some(origin));
        if given.study(model, host)?.machine(&given.binding())?.digest() == origin.digest {
            return Ok(());
        }
    }
    Err(Error::new("the results have their own profile, product and settings, and these are others; leave them out"))
}

impl Outcome for ResultsReport {
    fn text(&self) -> Text {
        if let Some(comparison) = &self.comparison {
            return side_by_side(&self.builds, comparison).text();
        }
        let assess::Answer { assessment, other_weights, .. } = self.last();
        let mut text = other_weights.as_ref().map(|claim| reweighed::text(claim, assessment)).unwrap_or_default();
        text.blocks.extend(claim::text(assessment).blocks);
        text
    }

    fn messages(&self) -> Vec<Message> {
        let Some(comparison) = &self.comparison else { return self.last().messages() };
        let mut all = side_by_side(&self.builds, comparison).notes();
        for assessment in self.builds.iter().map(|build| &build.assessment) {
            let build = assessment.build.as_deref().unwrap_or_default();
            all.extend(assessment.notes.iter().map(|note| format!("in build {build}, {note}")));
        }
        notes(&all)
    }

    /// That of the last build.
    fn status(&self) -> Status {
        self.last().status()
    }
}
