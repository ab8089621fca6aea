//! What a text editor asks about one place in a file: what is there, where it is declared, and where it is used.

use std::path::Path;

use super::live::Note;
use super::names::{Kind, Names};
use super::{EditError, inputs};
use crate::base::diagnostic::Span;
use crate::syntax::{Declaration, Document, Patch};

/// The figures of the line, and then the declaration of the name at this place with its fields and figures.
pub fn hover(document: &Document, file: u32, at: u32, notes: &[Note]) -> Option<String> {
    let line_of = |span: Span| {
        let lines = &document.files[span.file as usize].lines;
        lines.get(lines.partition_point(|line| line.span.end <= span.start)).map(|line| line.code)
    };
    let notes_of =
        |line: Span| notes.iter().filter(move |note| line_of(note.span) == Some(line)).map(|note| note.long.as_str());
    let last_line = document.files[file as usize].lines.last().map(|line| line.code);
    let here = line_of(Span { file, start: at, end: at }).or(last_line)?;
    let mut paragraphs: Vec<&str> = notes_of(here).collect();
    let names = Names::new(document);
    if let Some(mention) = names.at(file, at).filter(|mention| mention.kind != Kind::Actor)
        && let Some(declaration) = names.like(mention).into_iter().find(|other| other.declares)
        && let Some(line) = line_of(declaration.span).filter(|line| *line != here)
    {
        paragraphs.push(document.sources.slice(line));
        if let Some(flow) = inputs::use_case(document, &mention.key).filter(|_| mention.kind == Kind::UseCase) {
            let comes = flow.interrupts.iter().map(|it| it.branch.span).chain(flow.priority.map(|(_, line)| line));
            let fields = flow.inputs.iter().map(|input| &input.name).chain(&flow.during).map(|name| name.span);
            let lines = comes.chain(fields).filter_map(line_of);
            paragraphs.extend(lines.map(|line| document.sources.slice(line)));
        }
        paragraphs.extend(notes_of(line));
    }
    (!paragraphs.is_empty()).then(|| paragraphs.join("\n\n"))
}

/// The notes that stand at the ends of the lines in a span: each branch's effective probability.
pub fn hints(notes: &[Note], shown: Span) -> impl Iterator<Item = &Note> {
    notes.iter().filter(move |note| {
        note.is_branch && note.span.file == shown.file && (shown.start..=shown.end).contains(&note.span.end)
    })
}

/// Which mentions of a name are wanted.
#[derive(Clone, Copy, Debug)]
pub enum Mentions {
    Declarations,
    Uses,
    All,
}

/// The mentions of the name at this place. An `include` leads to the start of its file.
pub fn mentions(document: &Document, file: u32, at: u32, wanted: Mentions) -> Vec<Span> {
    for declaration in &document.files[file as usize].declarations {
        if let Declaration::Include(name) = declaration
            && name.span.range().contains(&(at as usize))
        {
            let included =
                document.file_numbers().filter(|&file| Path::new(document.sources.name(file)).ends_with(&name.text));
            return included.map(|file| Span { file, ..Span::default() }).collect();
        }
    }
    let names = Names::new(document);
    let Some(mention) = names.at(file, at) else { return vec![] };
    let found = names.like(mention).into_iter().filter(|mention| match wanted {
        Mentions::Declarations => mention.declares,
        Mentions::Uses => !mention.declares,
        Mentions::All => true,
    });
    found.map(|mention| mention.span).collect()
}

/// The name at this place, if the model declares it.
pub fn renameable(document: &Document, file: u32, at: u32) -> Option<Span> {
    let names = Names::new(document);
    let mention = names.at(file, at).filter(|mention| !matches!(mention.kind, Kind::Number(_)))?;
    names.like(mention).iter().any(|other| other.declares).then_some(mention.span)
}

pub fn rename(document: &Document, file: u32, at: u32, name: &str) -> Result<Vec<Patch>, EditError> {
    let names = Names::new(document);
    names.rename(names.at(file, at).ok_or(EditError::NoName)?, name.trim())
}
