//! `usecast emit`.

use std::path::{Path, PathBuf};

use super::console::{Console, Failure};
use super::options::{SuiteOutput, refuse_overwrite};
use super::{Outcome, Status};
use crate::base::files;
use crate::suite::{Reader, SuiteError};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  usecast emit suite.jsonl -o suite.uml\n  usecast emit suite.jsonl --format pytest -o tests\n  usecast emit family.jsonl --product \"Lotto Web\" -o web.xlsx"
)]
pub struct Args {
    /// A suite that `generate` wrote as jsonl
    suite: PathBuf,
    /// Resolve the tests of `generate --family` for this product: its name, or its variants with commas between
    #[arg(long, value_name = "NAME")]
    product: Option<String>,
    #[command(flatten)]
    output: SuiteOutput,
}

/// For `map_err`.
pub fn unreadable(path: &Path) -> impl Fn(SuiteError) -> Failure {
    move |error| match error {
        SuiteError::Io(error) => Failure::file("read", path)(error),
        other => Failure::new(format!("cannot read `{}`: {other}", path.display())),
    }
}

impl Args {
    pub fn run(self, console: &Console) -> Outcome {
        self.output.format()?;
        refuse_overwrite(self.output.output.as_deref(), [self.suite.as_path()])?;
        let unreadable = unreadable(&self.suite);
        let (header, mut reader) =
            files::open_text(&self.suite).map_err(SuiteError::from).and_then(Reader::open).map_err(&unreadable)?;
        if let Some(product) = &self.product {
            return super::family::resolve(&self.suite, &header, reader, product, &self.output, console);
        }
        let mut emitter = self.output.open(&header, console)?;
        console.progress.begin("writing tests", None);
        while let Some(test) = reader.next_test().map_err(&unreadable)? {
            emitter.test(&test)?;
            console.progress.advance(1)?;
        }
        self.output.finish(emitter, &reader.finish().map_err(&unreadable)?, console)?;
        Ok(Status::Done)
    }
}
