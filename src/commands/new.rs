//! `new`: a starter model, or one of the examples.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};
use serde::Serialize;

use super::{Error, Outcome};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{list, shell_word};
use crate::base::files;
use crate::overwrite::{Overwrite, Successor};
use crate::report::Text;
use crate::study::is_model_file;
use crate::syntax::tidy_name;

static MODELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");
const STARTER: &str = include_str!("starter.usage");

#[derive(clap::Args, Clone, Debug)]
pub struct Request {
    /// The file to write; .usage is added [default: the example's name]
    #[arg(required_unless_present = "example")]
    pub name: Option<PathBuf>,
    /// Write this example model in place of the starter
    #[arg(long, value_name = "NAME")]
    pub example: Option<String>,
    #[command(flatten)]
    pub overwrite: Overwrite,
}

#[derive(Serialize)]
pub struct Answer {
    pub written: PathBuf,
}

/// The names of the example models.
pub fn examples() -> impl Iterator<Item = &'static str> {
    MODELS.files().filter_map(|file| file.path().to_str()?.strip_suffix(".usage"))
}

pub fn new(request: &Request) -> Result<Answer, Error> {
    let example = request.example.as_ref().map(|name| name.to_lowercase().trim_end_matches(".usage").to_string());
    let mut path = request.name.clone().or(example.as_ref().map(PathBuf::from)).unwrap_or_default();
    if path.file_name().is_none() {
        return Err(Error::new(format!("`{}` is no name for a file", path.display())));
    }
    if !is_model_file(&path) {
        path.add_extension("usage");
    }
    let text = match &example {
        Some(name) => example_text(name)?.to_vec(),
        None => starter_text(&path).into_bytes(),
    };
    if request.overwrite.check(&path, Successor::Other).is_err() {
        let message = format!("`{}` exists already", path.display());
        return Err(Error::with_help(message, "choose another name, or add --overwrite"));
    }
    files::write(&path, text).map_err(Error::unwritable(&path))?;
    Ok(Answer { written: path })
}

fn example_text(name: &str) -> Result<&'static [u8], Diagnostic> {
    let Some(file) = MODELS.get_file(format!("{name}.usage")) else {
        let known = format!("the examples are {}", list(examples(), "and"));
        return Err(Diagnostic::general(format!("there is no example `{name}`")).suggest(name, examples(), known));
    };
    Ok(file.contents())
}

fn starter_text(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let name = tidy_name(&stem.replace([':', '_'], " "));
    STARTER.replacen("NAME", if name.is_empty() { "Untitled" } else { &name }, 1)
}

impl Outcome for Answer {
    fn text(&self) -> Text {
        let path = self.written.display().to_string();
        let word = shell_word(&path);
        let mut text = Text::default();
        text.verbatim(format!("Wrote {path}. Next:\n  usecast edit {word}\n  usecast analyze {word}"));
        text
    }
}
