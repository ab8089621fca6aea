//! A model being edited: its files as they are on disk and as they are now, and the way back and forth.
//!
//! The files are those that the model had when it was opened. No edit adds one, so nothing else is ever read or written.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{At, Edit, Edited};
use crate::diagnostic::Diagnostic;
use crate::files;
use crate::job::Progress;
use crate::syntax::{self, Document};

/// The steps that can be undone.
const HISTORY: usize = 500;

/// The text of each file.
type Texts = Vec<Arc<str>>;

pub struct Workspace {
    /// As the user named the first.
    path: PathBuf,
    /// Canonical.
    paths: Vec<PathBuf>,
    saved: Texts,
    texts: Texts,
    undo: Vec<Texts>,
    redo: Vec<Texts>,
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
        let numbers = 0..document.files.len() as u32;
        let paths =
            numbers.clone().map(|file| Path::new(document.sources.name(file)).canonicalize()).collect::<Result<_, _>>();
        let paths = paths.map_err(|error| {
            Diagnostic::general(format!("cannot edit `{}`: {}", path.display(), files::explain(&error)))
        })?;
        let texts: Texts = numbers.map(|file| document.sources.text(file).into()).collect();
        let (undo, redo, gesture, revision, progress) = Default::default();
        Ok(Workspace {
            path: path.into(),
            paths,
            saved: texts.clone(),
            texts,
            undo,
            redo,
            gesture,
            document,
            revision,
            progress,
        })
    }

    fn own(&self, path: &Path) -> Option<usize> {
        let path = path.canonicalize().ok()?;
        self.paths.iter().position(|own| *own == path)
    }

    fn parse(&self, texts: &Texts) -> Document {
        Document::parse_with(&self.path, &*texts[0], |path| {
            let refusal =
                "the editor reads only the files that the model had when it started; save, and start it again";
            self.own(path).map(|file| texts[file].to_string()).ok_or_else(|| refusal.into())
        })
    }

    /// Which of the files a document's file is.
    fn file(&self, document: &Document, file: u32) -> Option<usize> {
        if file == 0 { Some(0) } else { self.own(Path::new(document.sources.name(file))) }
    }

    fn show(&mut self, texts: Texts) {
        (self.document, self.texts) = (self.parse(&texts), texts);
        self.revision += 1;
        std::mem::take(&mut self.progress).cancel();
    }

    fn change(&mut self, texts: Texts, gesture: Option<String>) {
        if texts == self.texts {
            return;
        }
        if gesture.is_none() || gesture != self.gesture {
            self.undo.push(self.texts.clone());
            self.undo.drain(..self.undo.len().saturating_sub(HISTORY));
        }
        self.redo.clear();
        self.gesture = gesture;
        self.show(texts);
    }

    /// Edits with the same `gesture` are one step of the history, and each replaces the one before.
    pub fn edit(&mut self, edit: &Edit, gesture: Option<String>) -> Result<(Option<At>, Option<String>), String> {
        let gesture = gesture.filter(|_| matches!(edit, Edit::Set { .. } | Edit::Drag { .. }));
        let base = self.undo.last().filter(|_| gesture.is_some() && gesture == self.gesture);
        let mut texts = base.unwrap_or(&self.texts).clone();
        let Edited { document, focus, notice } = edit.apply(&self.parse(&texts))?;
        for number in 0..document.files.len() as u32 {
            if let Some(file) =
                self.file(&document, number).filter(|&file| *texts[file] != *document.sources.text(number))
            {
                texts[file] = document.sources.text(number).into();
            }
        }
        self.change(texts, gesture);
        Ok((focus, notice))
    }

    /// Takes a file's text from the source view, whose line breaks are all `\n`. Lines that are the same keep theirs.
    pub fn replace(&mut self, number: u32, text: &str, gesture: Option<String>) -> Result<(), String> {
        let known = (number as usize) < self.document.files.len();
        let file =
            known.then(|| self.file(&self.document, number)).flatten().ok_or("that is not one of the model's files")?;
        let outline = syntax::Outline::new(&self.document, number);
        let old: Vec<_> = outline.lines.iter().map(|line| outline.slice(line.span)).collect();
        let new: Vec<_> = text.split_inclusive('\n').collect();
        let same = |(old, new): &(&&str, &&str)| old.replace("\r\n", "\n").replace('\r', "\n") == **new;
        let head = old.iter().zip(&new).take_while(same).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(same).count();
        let middle = new[head..new.len() - tail].concat().replace('\0', "").replace('\n', outline.usual_break());
        let mut texts = self.texts.clone();
        texts[file] = [old[..head].concat(), middle, old[old.len() - tail..].concat()].concat().into();
        self.change(texts, gesture);
        Ok(())
    }

    /// Undoes the last change, or with `forward` redoes one.
    pub fn travel(&mut self, forward: bool) {
        let (from, to) = if forward { (&mut self.redo, &mut self.undo) } else { (&mut self.undo, &mut self.redo) };
        if let Some(texts) = from.pop() {
            to.push(self.texts.clone());
            self.gesture = None;
            self.show(texts);
        }
    }

    /// Whether there is something to undo, and to redo.
    pub fn history(&self) -> [bool; 2] {
        [!self.undo.is_empty(), !self.redo.is_empty()]
    }

    pub fn is_saved(&self) -> bool {
        self.texts == self.saved
    }

    fn on_disk(&self, file: usize) -> Option<Arc<str>> {
        syntax::read_source(&self.paths[file]).ok().map(Arc::from)
    }

    fn name(&self, file: usize) -> String {
        self.paths[file].file_name().unwrap_or_default().display().to_string()
    }

    /// Takes in each file that changed on disk and has no unsaved edit. Gives the names of those that changed and have.
    pub fn refresh(&mut self) -> Vec<String> {
        let (mut texts, mut conflicts) = (self.texts.clone(), vec![]);
        for (file, text) in texts.iter_mut().enumerate() {
            match self.on_disk(file) {
                Some(disk) if disk == self.saved[file] => {}
                Some(disk) if *text == self.saved[file] || *text == disk => {
                    (*text, self.saved[file]) = (disk.clone(), disk)
                }
                _ if *text == self.saved[file] => {}
                _ => conflicts.push(self.name(file)),
            }
        }
        self.change(texts, None);
        conflicts
    }

    /// Gives up the unsaved edits for what is on disk. It can be undone.
    pub fn revert(&mut self) {
        self.saved = (0..self.paths.len()).map(|file| self.on_disk(file).unwrap_or(self.saved[file].clone())).collect();
        self.change(self.saved.clone(), None);
    }

    /// Writes each edited file, whole or not at all. If one changed on disk meanwhile, it takes `overwrite` to write any.
    pub fn save(&mut self, overwrite: bool) -> Result<(), String> {
        let conflicts = self.refresh();
        if !overwrite && !conflicts.is_empty() {
            return Err(format!("nothing was saved: {} changed on disk", crate::figures::list(conflicts, "and")));
        }
        for file in 0..self.paths.len() {
            // The text of an included sheet only stands for it.
            if self.texts[file] != self.saved[file] && !syntax::is_sheet(&self.paths[file]) {
                let written = files::rewrite_text(&self.paths[file], &self.texts[file]);
                written.map_err(|error| format!("cannot write {}: {}", self.name(file), files::explain(&error)))?;
                self.saved[file] = self.texts[file].clone();
            }
        }
        Ok(())
    }
}
