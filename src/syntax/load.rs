//! A model's files: the first, and those that it includes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::cursor::Cursor;
use super::declarations::{included_path, split_actor};
use super::expressions::whole_expression;
use super::{Assignment, Declaration, File, Keyword, Name, Values, blocks, columns, lines, name_key, requirements};
use crate::base::diagnostic::{Diagnostic, Lint, Sources, Span};
use crate::base::files::{self, identity};

/// The size past which a file is refused as a model.
pub const MAX_BYTES: u64 = 64 << 20;

/// Why a file of a model has no text.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{}", files::explain(.0))]
    Io(#[from] std::io::Error),
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotText,
    #[error("a model's file may hold {} MB at most", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not one of the model's files")]
    Foreign,
    #[error("evidence holds only the files that a model names by a relative path")]
    NotPacked,
    #[error("the editor reads only the files that the model had when it started; save, and start it again")]
    NewToEditor,
}

/// The parsed files of one model.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub sources: Sources,
    /// In the order of their numbers in `sources`.
    pub files: Vec<File>,
    /// The params that were set from outside the model.
    pub settings: Vec<Assignment>,
    pub errors: Vec<Diagnostic>,
    /// The sheets that pools draw from. They are not among the sources.
    pub columns: Vec<PathBuf>,
    /// What the model is called if it does not say.
    pub stem: String,
}

impl Document {
    /// Reads a model from its file.
    pub fn open(path: &Path) -> Result<Document, Diagnostic> {
        if requirements::is_sheet(path) {
            return Err(Diagnostic::general(format!("`{}` is a sheet, not a model", path.display())));
        }
        let text = read(path).map_err(|cause| files::unreadable(path, cause))?;
        Ok(Document::parse(path, text))
    }

    /// Parses `text` as if it were the file `path`, which need not exist.
    pub fn parse(path: &Path, text: impl Into<String>) -> Document {
        Document::parse_with(path, text, read)
    }

    /// Likewise, with `read` giving the text of each included file, or the reason why there is none.
    pub fn parse_with(
        path: &Path,
        text: impl Into<String>,
        read: impl Fn(&Path) -> Result<String, SourceError>,
    ) -> Document {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let mut document = Document { stem, ..Document::default() };
        document.sources.add(path.display().to_string(), text);
        let mut paths = vec![path.to_path_buf()];
        let mut seen = BTreeSet::from([identity(path)]);
        // What is a step depends on the actors of every file, so they are gathered first.
        let mut actors = BTreeSet::new();
        let mut sheets = BTreeMap::new();
        let mut file = 0;
        while file < paths.len() {
            let text = if sheets.contains_key(&(file as u32)) { "" } else { document.sources.text(file as u32) };
            for name in survey(text, file as u32, &mut actors) {
                let path = paths[file].parent().unwrap_or(Path::new("")).join(&name.text);
                if !seen.insert(identity(&path)) {
                    continue;
                }
                let number = paths.len() as u32;
                let text = match read(&path) {
                    // The caller's reader decides whether a sheet is opened: not if it refuses, or gives no text.
                    Ok(text) if requirements::is_sheet(&path) && !text.is_empty() => {
                        requirements::read(&path, number, name.span, &document.sources).map(|sheet| {
                            sheets.insert(number, (sheet.parsed, sheet.errors));
                            sheet.text
                        })
                    }
                    Ok(text) => Ok(text),
                    Err(cause) => Err(requirements::unreadable(&path, name.span, cause).help(requirements::RELATIVE)),
                };
                match text {
                    Ok(text) => {
                        document.sources.add(path.display().to_string(), text);
                        paths.push(path);
                    }
                    Err(error) => document.errors.push(error),
                }
            }
            file += 1;
        }
        for file in 0..paths.len() as u32 {
            let (mut parsed, errors) =
                sheets.remove(&file).unwrap_or_else(|| blocks::parse(document.sources.text(file), file, &actors));
            document.errors.extend(errors);
            document.read_columns(&mut parsed, paths[file as usize].parent().unwrap_or(Path::new("")), &read);
            document.files.push(parsed);
        }
        document
    }

    /// Gives each `column` of a file its values. As with an include, `read` decides whether a sheet is opened.
    fn read_columns(&mut self, file: &mut File, folder: &Path, read: &impl Fn(&Path) -> Result<String, SourceError>) {
        for declaration in &mut file.declarations {
            let Declaration::Pool(pool) = declaration else { continue };
            for partition in &mut pool.partitions {
                let Values::Column { file, heading, values } = &mut partition.values else { continue };
                let path = folder.join(&file.text);
                let cells = match requirements::is_sheet(&path).then(|| read(&path)) {
                    Some(Ok(text)) if text.is_empty() => Ok(vec![]),
                    Some(Ok(_)) => columns::read(&path, file, heading),
                    Some(Err(cause)) => Err(requirements::unreadable(&path, file.span, cause)),
                    None => Err(Diagnostic::error(file.span, format!("`{}` is no sheet", file.text))
                        .help("a column comes from a `.csv`, `.tsv`, `.xlsx`, `.xls` or `.ods` file")),
                };
                match cells {
                    Ok(cells) => *values = cells,
                    Err(error) => {
                        self.errors.push(error);
                        partition.values = Values::Invalid;
                    }
                }
                self.columns.push(path);
            }
        }
    }

    /// Parses a text without reading the files that it includes.
    pub fn alone(path: &Path, text: String) -> Document {
        let mut document = Document::default();
        let mut actors = BTreeSet::new();
        survey(&text, 0, &mut actors);
        let (parsed, errors) = blocks::parse(&text, 0, &actors);
        document.sources.add(path.display().to_string(), text);
        Document { files: vec![parsed], errors, ..document }
    }

    /// Adds a `param=value`, which beats the model and its profiles.
    pub fn set(&mut self, setting: &str) {
        let file = self.sources.add("--set", setting);
        let mut cursor = Cursor::new(setting, Span { file, start: 0, end: setting.len() as u32 });
        let parsed = cursor.identifier("a param's name").and_then(|name| {
            cursor.expect_sign("=").map_err(|error| error.help("write `--set name=value`"))?;
            Ok(Assignment { name, value: whole_expression(&mut cursor)? })
        });
        match parsed {
            Ok(setting) => self.settings.push(setting),
            Err(error) => self.errors.push(error),
        }
    }

    pub fn file_numbers(&self) -> Range<u32> {
        0..self.files.len() as u32
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.files.iter().flat_map(|file| &file.declarations)
    }

    /// Whether a comment on the line of `span` silences this kind of warning.
    pub fn allows(&self, lint: Lint, span: Span) -> bool {
        let Some(file) = self.files.get(span.file as usize) else { return false };
        let line = file.lines.get(file.lines.partition_point(|line| line.span.end <= span.start));
        let comment = line.and_then(|line| line.comment).map_or("", |comment| self.sources.slice(comment));
        let words = comment.split(|c: char| !c.is_alphanumeric() && c != '-');
        words.skip_while(|word| !word.eq_ignore_ascii_case("allow")).any(|word| word.eq_ignore_ascii_case(lint.code()))
    }
}

/// The text of one of a model's files, or why there is none.
pub fn read(path: &Path) -> Result<String, SourceError> {
    // A sheet is read by its cells. Any text lets that happen.
    if requirements::is_sheet(path) {
        return Ok("\n".into());
    }
    let text = std::io::read_to_string(files::open_text(path)?.take(MAX_BYTES + 1))?;
    if text.contains('\0') {
        Err(SourceError::NotText)
    } else if text.len() as u64 > MAX_BYTES {
        Err(SourceError::TooLarge)
    } else {
        Ok(text)
    }
}

/// Notes the actors that a file declares, and gives the files that it includes.
fn survey(text: &str, file: u32, actors: &mut BTreeSet<String>) -> Vec<Name> {
    let mut included = Vec::new();
    for line in lines::split(text, file) {
        let mut cursor = Cursor::new(text, line.code);
        if cursor.keyword(Keyword::Actor.word()) && !cursor.rest().contains(':') {
            actors.insert(name_key(split_actor(cursor).0.rest()));
        } else if cursor.at_keyword(Keyword::Include.word()) {
            let mut cursor = Cursor::new(text, line.with_quotes(text).code);
            cursor.keyword(Keyword::Include.word());
            if let Ok(name) = included_path(cursor) {
                included.push(name);
            }
        }
    }
    included
}
