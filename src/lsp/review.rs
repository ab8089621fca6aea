//! The thread that checks and runs the models, publishes what it finds, and keeps the figures for hovers and hints.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};
use std::time::Duration;

use gen_lsp_types::{self as protocol, DiagnosticSeverity, PublishDiagnosticsParams};
use lsp_server::{Message, Notification, Request};

use super::buffers::Parsed;
use super::params::Client;
use super::positions::range;
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::base::job::Job;
use crate::ide::live::{self, Glance, Note};
use crate::machine::Binding;
use crate::study::Study;

/// A larger model is simulated, so that typing never takes gigabytes.
const MAX_STATES: usize = 1_000_000;
const PATIENCE: Duration = Duration::from_millis(300);

/// By the URI of each model's first file: its figures, and the revision that they are of.
#[derive(Default)]
pub(super) struct Reviews(HashMap<String, (u64, Arc<Vec<Note>>)>);

impl Reviews {
    /// There are none while the text is newer than the figures.
    pub(super) fn notes(&self, model: &Parsed) -> Arc<Vec<Note>> {
        let current = self.0.get(&model.uris[0]).filter(|(revision, _)| *revision == model.revision);
        current.map(|(_, notes)| notes.clone()).unwrap_or_default()
    }
}

fn lock(reviews: &Mutex<Reviews>) -> MutexGuard<'_, Reviews> {
    reviews.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Reviewer<'s> {
    reviews: &'s Mutex<Reviews>,
    send: &'s (dyn Fn(Message) + Sync),
    pub client: Client,
    pub max_states: usize,
    /// How long a model may run before the old errors are taken off the screen.
    pub patience: Option<Duration>,
    /// The URIs of the last review.
    shown: Vec<String>,
    /// Counts the reviews.
    round: i32,
}

impl<'s> Reviewer<'s> {
    pub(super) fn new(reviews: &'s Mutex<Reviews>, send: &'s (dyn Fn(Message) + Sync), client: Client) -> Self {
        Reviewer { reviews, send, client, max_states: MAX_STATES, patience: Some(PATIENCE), shown: vec![], round: 0 }
    }

    pub(super) fn review(&mut self, models: &[Arc<Parsed>]) {
        let uris: Vec<String> = models.iter().flat_map(|model| model.uris.clone()).collect();
        for closed in self.shown.iter().filter(|uri| !uris.contains(uri)) {
            self.publish(closed, vec![]);
        }
        lock(self.reviews).0.retain(|uri, _| uris.contains(uri));
        self.shown = uris;
        // What reading finds is said of every model before any is run.
        let studies: Vec<_> = models.iter().filter_map(|model| Some((model, self.read(model)?))).collect();
        for (model, study) in &studies {
            self.explore(model, study);
        }
        if self.client.refreshes_hints && studies.iter().any(|(model, _)| model.is_current()) {
            (self.send)(Request::new(self.round.into(), "workspace/inlayHint/refresh".into(), ()).into());
        }
        self.round += 1;
    }

    fn read(&self, model: &Parsed) -> Option<Study> {
        if !model.is_current() {
            return None;
        }
        Study::new(model.document.clone()).map_err(|errors| self.report(model, &errors.diagnostics, None)).ok()
    }

    fn explore(&self, model: &Parsed, study: &Study) {
        let job = Job { max_states: self.max_states, progress: model.progress.clone(), ..Job::default() };
        let (done, waiting) = mpsc::channel::<()>();
        let (found, remark) = std::thread::scope(|scope| {
            // An error that has been fixed must not stay on screen through a long run.
            if let Some(patience) = self.patience {
                scope.spawn(move || {
                    if waiting.recv_timeout(patience) == Err(mpsc::RecvTimeoutError::Timeout) {
                        self.report(model, &[], None);
                    }
                });
            }
            let found = self.run_model(model, study, &job);
            drop(done);
            found
        });
        self.report(model, &found, remark);
    }

    /// Keeps the figures, and gives every error and warning. Of a model that is too large, it has a remark too.
    fn run_model(&self, model: &Parsed, study: &Study, job: &Job) -> (Vec<Diagnostic>, Option<String>) {
        let Glance { notes, without_chain } = live::glance(study, job);
        lock(self.reviews).0.insert(model.uris[0].clone(), (model.revision, Arc::new(notes)));
        let mut found = study.check(&Binding::default(), job).diagnostics;
        let Some(met) = without_chain else { return (found, None) };
        // The figures must not be missing without a reason.
        if !found.iter().any(Diagnostic::is_error) {
            found.extend(met);
        }
        let remark = format!(
            "This model has over {} states, so its figures here are estimates, and only a part of it is searched for \
            errors. `usecast check` looks further.",
            count(self.max_states as u64)
        );
        (found, Some(remark))
    }

    fn report(&self, model: &Parsed, found: &[Diagnostic], remark: Option<String>) {
        let mut by_file: BTreeMap<u32, Vec<_>> = model.document.file_numbers().map(|file| (file, vec![])).collect();
        for found in found {
            let span = found.span().unwrap_or_default();
            let severity = if found.is_error() { DiagnosticSeverity::Error } else { DiagnosticSeverity::Warning };
            let lines: Vec<_> = [found.message().to_string()].into_iter().chain(found.explanation()).collect();
            let mut entry = diagnostic(model, span, severity, lines.join("\n"));
            entry.code = found.lint().map(|lint| lint.code().into());
            by_file.entry(span.file).or_default().push(entry);
        }
        let remark = remark.map(|remark| diagnostic(model, Span::default(), DiagnosticSeverity::Information, remark));
        by_file.entry(0).or_default().extend(remark);
        if model.is_current() {
            for (file, entries) in by_file {
                self.publish(&model.uris[file as usize], entries);
            }
        }
    }

    fn publish(&self, uri: &str, diagnostics: Vec<protocol::Diagnostic>) {
        let params = PublishDiagnosticsParams { uri: uri.into(), version: None, diagnostics };
        (self.send)(Notification::new("textDocument/publishDiagnostics".into(), params).into());
    }
}

fn diagnostic(model: &Parsed, span: Span, severity: DiagnosticSeverity, message: String) -> protocol::Diagnostic {
    protocol::Diagnostic {
        range: range(&model.document, span),
        severity: Some(severity),
        source: Some("usecast".into()),
        message: message.into(),
        ..Default::default()
    }
}
