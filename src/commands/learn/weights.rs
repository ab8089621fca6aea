//! `learn` with a model: estimates its weights, and writes them or says whether usage has drifted.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Serialize, Serializer};

use super::Request;
use crate::base::display::list;
use crate::base::files::Draft;
use crate::base::job::Progress;
use crate::commands::options::refuse_overwrite;
use crate::commands::{Error, Host, Status};
use crate::http::{Bindings, Bound};
use crate::learn::log::{Log, Routes};
use crate::learn::{self, Matching, Revision, Thresholds, UnloggedSteps};
use crate::machine::Machine;
use crate::overwrite::{Overwrite, Successor};
use crate::report::{LearningReport, Text};
use crate::sample;
use crate::study::Study;
use crate::syntax::tidy_name;

pub struct WeightsAnswer {
    pub report: LearningReport,
    pub written: Vec<PathBuf>,
    is_check: bool,
}

pub(super) fn learn(
    request: &Request,
    model: &Path,
    logs: &[PathBuf],
    host: &dyn Host,
) -> Result<WeightsAnswer, Error> {
    let study = request.options.study(model, host)?;
    estimate(request, &study, logs, host).map_err(|error| match error {
        // The errors of a revised model point into its own text, and only they have a summary.
        Error::Rejected(found) if found.summary.is_some() => found.into(),
        other => other.within(&study),
    })
}

fn estimate(request: &Request, study: &Study, logs: &[PathBuf], host: &dyn Host) -> Result<WeightsAnswer, Error> {
    // The model's own file may be rewritten, but none that it includes.
    refuse_overwrite(request.output.as_deref(), study.inputs().skip(1))?;
    let machine = machine(request, study)?;
    let job = request.options.job(host);
    let (log, matching) = read(request, study, &machine, logs, &job.progress)?;
    let replay = &request.replay;
    let thresholds = Thresholds {
        confidence: replay.confidence.value(),
        min_visits: replay.min_visits.into(),
        tolerance: replay.tolerance,
    };
    let learned = learn::learn(study, &machine, &log, &matching, request.takes, &thresholds, &job)?;
    let mut written = Vec::new();
    if let Some(output) = &request.output {
        let base = machine.bound_profiles[0].profile;
        let revision = match &request.as_profile {
            Some(name) => Revision::as_profile(study, &learned.estimates, &tidy_name(name), base),
            None => Revision::in_place(study, &learned.estimates),
        };
        revision.verify(request.options.product.clone(), &job)?;
        written = write_all(revision.files(output), study, request.overwrite)?;
    }
    let report = LearningReport {
        study: study.clone(),
        log,
        matching,
        learned,
        confidence: replay.confidence.clone(),
        max_unexplained: replay.max_unexplained,
        skips_unknown: replay.skip_unknown,
        has_bindings: request.logs.http.is_some(),
    };
    Ok(WeightsAnswer { report, written, is_check: request.check })
}

/// The log, and what its events are in the model.
fn read(
    request: &Request,
    study: &Study,
    machine: &Machine,
    logs: &[PathBuf],
    progress: &Progress,
) -> Result<(Log, Matching), Error> {
    let mut reading = request.logs.reading(request.takes || (study.model.has_time() && !request.keep_takes))?;
    let replay = &request.replay;
    let unlogged =
        UnloggedSteps { named: replay.hide.clone(), unseen: replay.hide_unseen, nothing: replay.all_recorded };
    let Some(path) = &request.logs.http else {
        Matching::verify(&study.model, &reading.renaming.steps)?;
        let log = request.read(logs, &reading, progress)?;
        let matching = Matching::new(machine, &log, &unlogged, replay.skip_unknown)?;
        return Ok((log, matching));
    };
    let catalog = sample::catalog(machine);
    let bound = Bound::new(Bindings::read(path, study.sources().clone())?, &catalog, Some(machine))?;
    let mut routes = Routes::new(&bound);
    routes.base = request.logs.base_url.as_ref().map(|url| url.path().into());
    routes.are_of_tests = replay.all_recorded;
    reading.routes = Some(Arc::new(routes));
    let log = request.read(logs, &reading, progress)?;
    let matching = Matching::by_bindings(machine, &bound, &log, &unlogged)?;
    Ok((log, matching))
}

/// For --as-profile, one profile explains all sessions: the one of that name, or else the model's own params.
fn machine(request: &Request, study: &Study) -> Result<Machine, Error> {
    let mut binding = request.options.binding();
    let Some(name) = &request.as_profile else { return Ok(study.machine(&binding)?) };
    if !is_profile_name(name) {
        let message = format!("`{name}` cannot be a profile's name");
        return Err(Error::with_help(message, "leave out colons, `//` and a closing percentage"));
    }
    if study.model.profile(name).is_ok() {
        if binding.profile.is_some() {
            return Err(Error::new(format!("the profile `{name}` exists, so it cannot start from --profile")));
        }
        binding.profile = Some(name.clone());
    }
    let mut model = (*study.model).clone();
    for profile in &mut model.profiles {
        profile.share = None;
    }
    Ok(Machine::new(Arc::new(model), binding).map_err(|errors| study.reject(errors))?)
}

/// Whether the language reads it back as it is.
fn is_profile_name(name: &str) -> bool {
    let trial = Study::parse(&format!("actor A\nsession\nA: a\nend\nprofile {name}\nend\n"));
    trial.is_ok_and(|trial| trial.model.profiles.first().is_some_and(|read| read.name == tidy_name(name)))
}

/// No file takes its name before all are written.
fn write_all(texts: Vec<(PathBuf, String)>, study: &Study, overwrite: Overwrite) -> Result<Vec<PathBuf>, Error> {
    let is_in_place = study.paths().next() == Some(&texts[0].0);
    let mut drafts = Vec::new();
    for (path, text) in texts {
        // In place nothing is lost: the model's own text is kept, with the new weights in it.
        if !is_in_place {
            refuse_overwrite(Some(&path), study.inputs())?;
            overwrite.check(&path, Successor::Text(&text))?;
        }
        let mut draft = Draft::create(&path).map_err(Error::unwritable(&path))?;
        draft.write_all(text.as_bytes()).map_err(Error::unwritable(&path))?;
        drafts.push((draft, path));
    }
    let mut written = Vec::new();
    for (draft, path) in drafts {
        draft.commit().map_err(Error::unwritable(&path))?;
        written.push(path);
    }
    Ok(written)
}

impl WeightsAnswer {
    pub(super) fn text(&self) -> Text {
        let mut text = self.report.text(self.is_check);
        let drift = self.report.drift();
        if self.is_check && drift.is_empty() {
            text.say_apart("No drift: the log agrees with the model.");
        } else if self.is_check {
            text.say_apart(format!("Usage has drifted: {}.", list(drift, "and")));
        } else if self.written.is_empty() {
            text.say_apart("Nothing was written; -o MODEL writes the new weights.");
        } else {
            text.say_apart(format!("Wrote {}.", list(self.written.iter().map(|path| path.display()), "and")));
        }
        text
    }

    pub(super) fn status(&self) -> Status {
        Status::done_if(!self.is_check || self.report.drift().is_empty())
    }
}

impl Serialize for WeightsAnswer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut document = self.report.document();
        document["written"] = self.written.iter().map(|path| path.display().to_string()).collect();
        document.serialize(serializer)
    }
}
