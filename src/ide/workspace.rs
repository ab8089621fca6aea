//! A model being edited: its files as they are on disk and as they are now, and the way back and forth.
//!
//! The files are those that the model had when it was opened. No edit adds one, so nothing else is ever read or written.
//! A text knows which version on disk it was made from, and replaces no other version unless it is told to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{At, Edit, EditError, Edited};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{self, Stamp};
use crate::base::job::Progress;
use crate::syntax::{self, Document, SourceError};

/// The steps that can be undone.
const HISTORY: usize = 500;

/// The text of each file.
type Texts = Vec<Arc<str>>;

/// The model at one point of its history.
#[derive(Clone)]
struct Draft {
    texts: Texts,
    /// For each file, the number of the version on disk that its text was made from. Our own saves make no new version.
    origins: Vec<u64>,
}

/// A file that has unsaved edits, and a version on disk that they were not made from.
#[derive(Serialize, Deserialize)]
pub struct Conflict {
    #[serde(skip)]
    file: usize,
    name: String,
    /// A hash of what is on disk.
    version: String,
}

/// What an edit has to tell the user.
#[derive(Default)]
pub struct Outcome {
    pub focus: Option<At>,
    pub notice: Option<String>,
}

pub struct Workspace {
    /// As the user named the first.
    path: PathBuf,
    /// Canonical.
    paths: Vec<PathBuf>,
    /// The sheets that its pools draw from, as they were when they were last read. They are never written.
    sheets: Vec<(PathBuf, Option<Stamp>)>,
    /// What was last read from disk, or written there.
    saved: Draft,
    draft: Draft,
    undo: Vec<Draft>,
    redo: Vec<Draft>,
    /// Counts the versions that were taken in from disk.
    versions: u64,
    /// For each file, the last revision that changed its text or its number.
    changed: Vec<u64>,
    /// What the last change was of, while more of the same may follow: the keys of one word, the moves of one drag.
    gesture: Option<String>,
    pub document: Document,
    /// Counts the changes.
    pub revision: u64,
    /// Of the work on this revision. The next change cancels it.
    pub progress: Arc<Progress>,
}

impl Workspace {
    pub fn open(path: &Path) -> Result<Workspace, Diagnostic> {
        let document = Document::open(path)?;
        let numbers = document.file_numbers();
        let paths =
            numbers.clone().map(|file| Path::new(document.sources.name(file)).canonicalize()).collect::<Result<_, _>>();
        let paths = paths.map_err(|error| {
            Diagnostic::general(format!("cannot edit `{}`: {}", path.display(), files::explain(&error)))
        })?;
        let texts: Texts = numbers.map(|file| document.sources.text(file).into()).collect();
        let draft = Draft { origins: vec![0; texts.len()], texts };
        Ok(Workspace {
            path: path.into(),
            paths,
            sheets: document.columns.iter().map(|sheet| (place_of(sheet), Stamp::of(sheet))).collect(),
            versions: 0,
            changed: vec![0; draft.texts.len()],
            saved: draft.clone(),
            draft,
            undo: vec![],
            redo: vec![],
            gesture: None,
            document,
            revision: 0,
            progress: Arc::default(),
        })
    }

    fn own(&self, path: &Path) -> Option<usize> {
        let path = path.canonicalize().ok()?;
        self.paths.iter().position(|own| *own == path)
    }

    fn parse(&self, texts: &Texts) -> Document {
        Document::parse_with(&self.path, &*texts[0], |path| {
            if self.sheets.iter().any(|(sheet, _)| *sheet == place_of(path)) {
                return syntax::read_source(path);
            }
            self.own(path).map(|file| texts[file].to_string()).ok_or(SourceError::NewToEditor)
        })
    }

    /// Which of the files a document's file is.
    fn file(&self, document: &Document, file: u32) -> Option<usize> {
        match file {
            0 => Some(0),
            _ if file as usize >= document.files.len() => None,
            _ => self.own(Path::new(document.sources.name(file))),
        }
    }

    fn show(&mut self, draft: Draft) {
        let document = self.parse(&draft.texts);
        self.revision += 1;
        for number in document.file_numbers() {
            if let Some(file) = self.file(&document, number)
                && (draft.texts[file] != self.draft.texts[file] || self.file(&self.document, number) != Some(file))
            {
                self.changed[file] = self.revision;
            }
        }
        self.document = document;
        self.draft = draft;
        std::mem::take(&mut self.progress).cancel();
    }

    fn change(&mut self, draft: Draft, gesture: Option<String>) {
        if draft.texts == self.draft.texts {
            self.draft = draft;
            return;
        }
        if gesture.is_none() || gesture != self.gesture {
            self.undo.push(self.draft.clone());
            self.undo.drain(..self.undo.len().saturating_sub(HISTORY));
        }
        self.redo.clear();
        self.gesture = gesture;
        self.show(draft);
    }

    /// Edits with the same `gesture` are one step of the history, and each replaces the one before.
    pub fn edit(&mut self, edit: &Edit, gesture: Option<String>) -> Result<Outcome, EditError> {
        let gesture = gesture.filter(|_| matches!(edit, Edit::Set { .. } | Edit::Drag { .. }));
        let base = self.undo.last().filter(|_| gesture.is_some() && gesture == self.gesture);
        let mut texts = base.unwrap_or(&self.draft).texts.clone();
        let Edited { document, focus, notice } = edit.apply(&self.parse(&texts))?;
        for number in document.file_numbers() {
            if let Some(file) =
                self.file(&document, number).filter(|&file| *texts[file] != *document.sources.text(number))
            {
                texts[file] = document.sources.text(number).into();
            }
        }
        self.change(Draft { texts, origins: self.draft.origins.clone() }, gesture);
        Ok(Outcome { focus, notice })
    }

    /// Takes a file's text from the source view, whose line breaks are all `\n`. Lines that are the same keep theirs.
    pub fn replace(&mut self, number: u32, text: &str, gesture: Option<String>) -> Result<(), EditError> {
        let file = self.file(&self.document, number).ok_or(EditError::NoSuchFile)?;
        let source = syntax::SourceRows::new(&self.document, number);
        let old: Vec<_> = source.lines.iter().map(|line| source.slice(line.span)).collect();
        let new: Vec<_> = text.split_inclusive('\n').collect();
        let same = |(old, new): &(&&str, &&str)| old.replace("\r\n", "\n").replace('\r', "\n") == **new;
        let head = old.iter().zip(&new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        let middle = new[head..new.len() - tail].concat().replace('\0', "").replace('\n', source.usual_break());
        let mut draft = self.draft.clone();
        draft.texts[file] = [old[..head].concat(), middle, old[old.len() - tail..].concat()].concat().into();
        self.change(draft, gesture);
        Ok(())
    }

    /// Whether the file with this number is as it was at a revision.
    pub fn is_unchanged(&self, number: u32, since: u64) -> bool {
        self.file(&self.document, number).is_some_and(|file| (self.changed[file]..=self.revision).contains(&since))
    }

    pub fn undo(&mut self) {
        if let Some(draft) = self.undo.pop() {
            self.redo.push(self.draft.clone());
            self.gesture = None;
            self.show(draft);
        }
    }

    pub fn redo(&mut self) {
        if let Some(draft) = self.redo.pop() {
            self.undo.push(self.draft.clone());
            self.gesture = None;
            self.show(draft);
        }
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn is_saved(&self) -> bool {
        self.draft.texts == self.saved.texts
    }

    fn on_disk(&self, file: usize) -> Option<Arc<str>> {
        syntax::read_source(&self.paths[file]).ok().map(Arc::from)
    }

    fn name(&self, file: usize) -> String {
        self.paths[file].file_name().unwrap_or_default().display().to_string()
    }

    /// Makes what is on disk a file's text in `draft`.
    fn take_in(&mut self, draft: &mut Draft, file: usize, disk: Arc<str>) {
        if disk != self.saved.texts[file] {
            self.versions += 1;
            self.saved.texts[file] = disk.clone();
            self.saved.origins[file] = self.versions;
        }
        draft.texts[file] = disk;
        draft.origins[file] = self.saved.origins[file];
    }

    /// Takes in each file that changed on disk and has no unsaved edit. Gives those that changed and have.
    pub fn refresh(&mut self) -> Vec<Conflict> {
        let mut draft = self.draft.clone();
        let mut conflicts = Vec::new();
        for file in 0..self.paths.len() {
            let text = &draft.texts[file];
            let saved = &self.saved.texts[file];
            match self.on_disk(file) {
                Some(disk) if text == saved || *text == disk => self.take_in(&mut draft, file, disk),
                // Undo can lead back to before a version that was taken in.
                Some(disk) if disk == *saved && draft.origins[file] == self.saved.origins[file] => {}
                None if text == saved => {}
                disk => {
                    let version = disk.map_or(String::new(), |disk| format!("{:x}", xxh3_64(disk.as_bytes())));
                    conflicts.push(Conflict { file, name: self.name(file), version });
                }
            }
        }
        self.change(draft, None);
        self.refresh_sheets();
        conflicts
    }

    /// A sheet that has changed gives a new revision, but no step of the history.
    fn refresh_sheets(&mut self) {
        let mut has_changed = false;
        for (sheet, known) in &mut self.sheets {
            let now = Stamp::of(sheet);
            has_changed |= std::mem::replace(known, now) != now;
        }
        if has_changed {
            self.show(self.draft.clone());
        }
    }

    /// Gives up the unsaved edits of each file in conflict for what is on disk. It can be undone.
    pub fn revert(&mut self) {
        let conflicts = self.refresh();
        let mut draft = self.draft.clone();
        for Conflict { file, .. } in conflicts {
            let disk = self.on_disk(file).unwrap_or_else(|| self.saved.texts[file].clone());
            self.take_in(&mut draft, file, disk);
        }
        self.change(draft, None);
    }

    /// Writes each edited file, whole or not at all. It writes none while one has a conflict that is not in `settled`.
    pub fn save(&mut self, settled: &[Conflict]) -> Result<(), EditError> {
        let mut open = self.refresh();
        open.retain(|found| !settled.iter().any(|known| known.name == found.name && known.version == found.version));
        if !open.is_empty() {
            let names = crate::base::display::list(open.into_iter().map(|conflict| conflict.name), "and");
            return Err(EditError::Conflict { names });
        }
        for file in 0..self.paths.len() {
            let text = &self.draft.texts[file];
            // The text of an included sheet only stands for it.
            if *text != self.saved.texts[file] && !syntax::is_sheet(&self.paths[file]) {
                let written = files::rewrite_text(&self.paths[file], text);
                written
                    .map_err(|error| EditError::Unwritable { name: self.name(file), cause: files::explain(&error) })?;
                self.saved.texts[file] = text.clone();
                self.saved.origins[file] = self.draft.origins[file];
            }
        }
        Ok(())
    }
}

/// The canonical name of a sheet, which stays the same when one that is missing is made.
fn place_of(sheet: &Path) -> PathBuf {
    let folder = sheet.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    files::identity(&files::identity(folder).join(sheet.file_name().unwrap_or_default()))
}
