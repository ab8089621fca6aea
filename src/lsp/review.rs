//! The thread that checks and runs the models, publishes what it finds, and keeps the figures for hovers and hints.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::buffers::Parsed;
use super::positions::range;
use crate::analysis::{Analysis, Usage};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::display::count;
use crate::base::job::Job;
use crate::chain::{BuildError, Chain};
use crate::ide::live::{self, Note, Question};
use crate::machine::Binding;
use crate::study::Study;

/// A larger model is checked by reading alone, so that typing never takes gigabytes.
const MAX_STATES: usize = 1_000_000;

/// By the URI of each model's first file: its figures, and the revision that they are of.
#[derive(Default)]
pub struct Reviews(HashMap<String, (u64, Arc<Vec<Note>>)>);

impl Reviews {
    /// There are none while the text is newer than the figures.
    pub fn notes(&self, model: &Parsed) -> Arc<Vec<Note>> {
        let current = self.0.get(&model.uris[0]).filter(|(revision, _)| *revision == model.revision);
        current.map(|(_, notes)| notes.clone()).unwrap_or_default()
    }
}

pub fn lock(reviews: &Mutex<Reviews>) -> MutexGuard<'_, Reviews> {
    reviews.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Reviewer<'s> {
    pub reviews: &'s Mutex<Reviews>,
    pub send: &'s (dyn Fn(Message) + Sync),
    /// Whether the client can be told to ask for hints again.
    pub refreshes: bool,
}

impl Reviewer<'_> {
    pub fn run(self, inbox: mpsc::Receiver<Vec<Arc<Parsed>>>) {
        let mut shown: Vec<String> = vec![];
        for (models, round) in inbox.iter().zip(0..) {
            let uris: Vec<String> = models.iter().flat_map(|model| model.uris.clone()).collect();
            shown.iter().filter(|uri| !uris.contains(uri)).for_each(|uri| self.publish(uri, vec![]));
            lock(self.reviews).0.retain(|uri, _| uris.contains(uri));
            shown = uris;
            // What reading finds is said of every model before any is run.
            let studies: Vec<_> = models.iter().filter_map(|model| Some((model, self.read(model)?))).collect();
            for (model, study) in studies.iter() {
                self.explore(model, study);
            }
            if self.refreshes && studies.iter().any(|(model, _)| model.progress.advance(0).is_ok()) {
                (self.send)(Request::new(round.into(), "workspace/inlayHint/refresh".into(), ()).into());
            }
        }
    }

    fn read(&self, model: &Parsed) -> Option<Study> {
        model.progress.advance(0).ok()?;
        Study::new(model.document.clone()).map_err(|rejection| self.report(model, &rejection.diagnostics)).ok()
    }

    fn explore(&self, model: &Parsed, study: &Study) {
        let job = Job { max_states: MAX_STATES, progress: model.progress.clone(), ..Job::default() };
        let (done, waiting) = mpsc::channel::<()>();
        let found = std::thread::scope(|scope| {
            // An error that has been fixed must not stay on screen through a long run.
            scope.spawn(move || {
                if waiting.recv_timeout(std::time::Duration::from_millis(300)) == Err(mpsc::RecvTimeoutError::Timeout) {
                    self.report(model, &[]);
                }
            });
            let found = self.run_model(model, study, &job);
            drop(done);
            found
        });
        match found {
            Some(found) => self.report(model, &found),
            None if model.progress.advance(0).is_ok() => {
                self.report(model, &[]);
                let message = format!(
                    "This model has over {} states, so it is only read here. `usecast check` runs it.",
                    count(MAX_STATES as u64)
                );
                let remark = json!({
                    "range": range(&model.document, Span::default()), "severity": 3,
                    "source": "usecast", "message": message,
                });
                self.publish(&model.uris[0], vec![remark]);
            }
            None => {}
        }
    }

    /// Keeps the figures, and gives every error and warning. It gives nothing for a model that is too large.
    fn run_model(&self, model: &Parsed, study: &Study, job: &Job) -> Option<Vec<Diagnostic>> {
        let binding = Question::default().binding(&study.model);
        match study.machine(&binding).map(|machine| Chain::build(&machine, job)) {
            Ok(Err(BuildError::TooLarge(_))) => return None,
            Ok(Ok((chain, _))) => {
                let usage = Usage::solve(&chain, Analysis::has_row, job);
                let product = binding.product.map_or(String::new(), |name| format!(" (In the product {name}.)"));
                let notes = usage.iter().flat_map(|usage| live::notes(&study.model, usage));
                let notes = notes.map(|note| Note { long: note.long + &product, ..note }).collect();
                lock(self.reviews).0.insert(model.uris[0].clone(), (model.revision, Arc::new(notes)));
            }
            _ => {}
        }
        Some(study.review(&Binding::default(), job).diagnostics)
    }

    fn report(&self, model: &Parsed, found: &[Diagnostic]) {
        let mut by_file: BTreeMap<u32, Vec<Value>> = (0..model.uris.len() as u32).map(|file| (file, vec![])).collect();
        for found in found {
            let span = found.span().unwrap_or_default();
            let message: Vec<_> = [found.message().to_string()].into_iter().chain(found.explanation()).collect();
            let mut entry = json!({
                "range": range(&model.document, span), "severity": if found.is_error() { 1 } else { 2 },
                "source": "usecast", "message": message.join("\n"),
            });
            if let Some(lint) = found.lint() {
                entry["code"] = lint.code().into();
            }
            by_file.entry(span.file).or_default().push(entry);
        }
        if model.progress.advance(0).is_ok() {
            for (file, entries) in by_file.into_iter() {
                self.publish(&model.uris[file as usize], entries);
            }
        }
    }

    fn publish(&self, uri: &str, diagnostics: Vec<Value>) {
        let params = json!({"uri": uri, "diagnostics": diagnostics});
        (self.send)(Notification::new("textDocument/publishDiagnostics".into(), params).into());
    }
}
