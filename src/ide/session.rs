//! The requests of the editor's page, and their answers. Both are JSON, and nothing here knows how they travel.
//!
//! A change is made only to the revision that the user had in view. No request names a file.

use std::io::Read;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::form::Form;
use super::live::{self, Answer, Question};
use super::workspace::{Conflict, Outcome, Workspace};
use super::{Edit, EditError};
use crate::base::job::Job;
use crate::machine::Binding;
use crate::model;
use crate::study::Study;

/// One model, open in any number of windows. Its requests may come on several threads.
pub struct EditSession {
    workspace: Mutex<Workspace>,
    /// What the figures start from.
    binding: Binding,
    settings: Vec<String>,
    limits: Job,
}

#[derive(Deserialize)]
#[serde(tag = "ask", rename_all = "lowercase")]
enum Ask {
    View,
    /// Whether anything has changed, on disk or in another window.
    Poll,
    Edit {
        edit: Edit,
        gesture: Option<String>,
    },
    Source {
        file: u32,
        text: String,
        gesture: Option<String>,
    },
    Undo,
    Redo,
    Save {
        /// The versions on disk that the user chose to write over, as a poll gave them.
        #[serde(default)]
        over: Vec<Conflict>,
    },
    Revert,
    Figures {
        question: Question,
    },
    /// The errors and warnings of every profile, product and workload.
    Review,
}

#[derive(Deserialize)]
struct Message {
    #[serde(flatten)]
    ask: Ask,
    /// The key of the page that is open.
    #[serde(default)]
    page: String,
    /// The revision that the user had in view.
    revision: Option<u64>,
}

impl EditSession {
    pub fn new(workspace: Workspace, binding: Binding, settings: Vec<String>, limits: Job) -> EditSession {
        EditSession { workspace: Mutex::new(workspace), binding, settings, limits }
    }

    /// Answers one request. It fails only if the bytes are no request; an edit that is refused has an answer.
    pub fn respond(&self, request: impl Read) -> serde_json::Result<Value> {
        Ok(self.answer(serde_json::from_reader(request)?))
    }

    fn answer(&self, Message { ask, page, revision }: Message) -> Value {
        let mut workspace = self.workspace.lock().unwrap_or_else(PoisonError::into_inner);
        let is_stale = revision != Some(workspace.revision);
        let reads_disk = matches!(ask, Ask::View | Ask::Save { .. } | Ask::Revert);
        let mut outcome = Outcome::default();
        let mut refusal = None;
        match ask {
            Ask::Figures { question } => return self.figures(workspace, Some(question)),
            Ask::Review => return self.figures(workspace, None),
            Ask::Poll => {
                let conflicts = workspace.refresh();
                return json!({"conflicts": conflicts, "revision": workspace.revision, "saved": workspace.is_saved()});
            }
            Ask::View => {
                workspace.refresh();
            }
            // A whole text has no bearing on the other files.
            Ask::Source { file, text, gesture }
                if !is_stale || revision.is_some_and(|since| workspace.is_unchanged(file, since)) =>
            {
                refusal = workspace.replace(file, &text, gesture).err();
            }
            Ask::Source { .. } => refusal = Some(EditError::StaleEdit),
            Ask::Save { .. } if is_stale => refusal = Some(EditError::StaleSave),
            _ if is_stale => refusal = Some(EditError::StaleEdit),
            Ask::Edit { edit, gesture } => match workspace.edit(&edit, gesture) {
                Ok(made) => outcome = made,
                Err(error) => refusal = Some(error),
            },
            Ask::Save { over } => refusal = workspace.save(&over).err(),
            Ask::Undo => workspace.undo(),
            Ask::Redo => workspace.redo(),
            Ask::Revert => workspace.revert(),
        }
        let document = &workspace.document;
        let form = Form::new(document);
        let mut view = form.view(outcome.focus.and_then(|at| form.page_of(at)).unwrap_or(&page));
        let file = |file: u32| json!({"name": document.sources.name(file), "text": document.sources.text(file)});
        view["files"] = document.file_numbers().map(file).collect();
        let mut errors = model::check(document).diagnostics;
        errors.retain(|found| found.is_error());
        json!({
            "model": view, "revision": workspace.revision, "saved": workspace.is_saved(),
            "history": [workspace.can_undo(), workspace.can_redo()],
            "elsewhere": is_stale || (reads_disk && revision != Some(workspace.revision)),
            "focus": outcome.focus, "notice": outcome.notice, "refused": refusal.map(|error| error.to_string()),
            "problems": form.problems(&errors), "profile": self.binding.profile, "product": self.binding.product,
        })
    }

    /// The work is done on a copy, so the next edit can come in and cancel it.
    fn figures(&self, workspace: MutexGuard<Workspace>, question: Option<Question>) -> Value {
        let mut document = workspace.document.clone();
        let revision = workspace.revision;
        let job = Job { progress: workspace.progress.clone(), ..self.limits.clone() };
        drop(workspace);
        for setting in &self.settings {
            document.set(setting);
        }
        let no_figures = |diagnostics| Answer { figures: Value::Null, notes: vec![], warnings: diagnostics };
        let answer = match (Study::new(document.clone()), question) {
            (Err(errors), _) => no_figures(errors.diagnostics),
            (Ok(study), None) => no_figures(study.check(&Binding::default(), &job).diagnostics),
            (Ok(study), Some(question)) => live::answer(&study, &question, &job).unwrap_or_else(no_figures),
        };
        if job.progress.advance(0).is_err() {
            return json!({"revision": revision, "cancelled": true});
        }
        let form = Form::new(&document);
        let note = |note: &live::Note| json!({"at": form.row_of(note.span), "branch": note.is_branch, "short": note.short, "long": note.long});
        json!({
            "revision": revision, "figures": answer.figures, "problems": form.problems(&answer.warnings),
            "notes": answer.notes.iter().map(note).collect::<Vec<_>>(),
        })
    }
}
