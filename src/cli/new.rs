//! `usecast new`.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use super::console::{Console, Failure};
use super::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::{list, shell_word};
use crate::base::files;
use crate::overwrite::{Overwrite, Successor};
use crate::syntax::tidy_name;

static MODELS: Dir = include_dir!("$CARGO_MANIFEST_DIR/models");
const STARTER: &str = include_str!("starter.usage");

#[derive(clap::Args)]
#[command(after_help = format!(
    "Examples:\n  usecast new shop\n  usecast new --example atm\n\nThe example models are {}.", list(examples(), "and")
))]
pub struct Args {
    /// The file to write; .usage is added [default: the example's name]
    #[arg(required_unless_present = "example")]
    name: Option<PathBuf>,
    /// Write this example model in place of the starter
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    #[command(flatten)]
    overwrite: Overwrite,
}

fn examples() -> impl Iterator<Item = &'static str> {
    MODELS.files().filter_map(|file| file.path().to_str()?.strip_suffix(".usage"))
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        let example = self.example.map(|name| name.to_lowercase().trim_end_matches(".usage").to_string());
        let mut path = self.name.or(example.as_ref().map(PathBuf::from)).unwrap_or_default();
        if path.file_name().is_none() {
            return Err(Failure::new(format!("`{}` is no name for a file", path.display())));
        }
        if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("usage")) {
            path.add_extension("usage");
        }
        let text = match &example {
            Some(name) => match MODELS.get_file(format!("{name}.usage")) {
                Some(file) => file.contents().to_vec(),
                None => {
                    let known = format!("the examples are {}", list(examples(), "and"));
                    let error = Diagnostic::general(format!("there is no example `{name}`"));
                    return Err(error.suggest(name, examples(), known).into());
                }
            },
            None => {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let name = Some(tidy_name(&stem.replace([':', '_'], " "))).filter(|name| !name.is_empty());
                STARTER.replacen("NAME", name.as_deref().unwrap_or("Untitled"), 1).into_bytes()
            }
        };
        self.overwrite.check(&path, Successor::Other).map_err(|_| {
            Diagnostic::general(format!("`{}` exists already", path.display()))
                .help("choose another name, or add --overwrite")
        })?;
        files::write(&path, text).map_err(Failure::file("write", &path))?;
        let word = shell_word(&path.display().to_string());
        console.print(format!("Wrote {}. Next:\n  usecast edit {word}\n  usecast analyze {word}", path.display()))?;
        Ok(Status::Done)
    }
}
