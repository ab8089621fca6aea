//! The table of output formats. A new format is a file with its emitter, a variant of [`Format`] and its row here.

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::code::folder::Folder;
use super::output::Output;
use super::{Destination, EmitError, Emitter, Options, code, diagram, jsonl, sheet, text, utp};
use crate::base::display::list;
use crate::base::files;
use crate::overwrite::{Overwrite, Successor};
use crate::suite::Header;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Numbered sentences, for people
    Text,
    /// The suite itself, for `emit`, `run` and `assess`
    Jsonl,
    /// A UML Testing Profile model, as Eclipse UML2 XMI
    Utp,
    /// A PlantUML sequence diagram for each test
    Plantuml,
    /// A Mermaid sequence diagram for each test
    Mermaid,
    /// A folder of tests for pytest, with an adapter for `run`
    Pytest,
    /// A TypeScript project for Playwright Test, with an adapter for `run`
    Playwright,
    /// A Maven project of JUnit Jupiter tests
    Junit,
    /// A folder with a Gherkin feature, for behave
    Gherkin,
    /// A sheet for manual testers
    Csv,
    /// A workbook for manual testers
    #[cfg(feature = "spreadsheets")]
    Xlsx,
}

/// All that is known of one format.
struct Row {
    /// As `--format` spells it.
    name: &'static str,
    /// The endings of a file's name that stand for it.
    extensions: &'static [&'static str],
    /// Whether it can hold the tests of a whole product line.
    keeps_variation_points: bool,
    writes: Writes,
}

type Opened = Result<Box<dyn Emitter>, EmitError>;

/// What a format writes, with the function that starts its emitter.
enum Writes {
    /// Text, to a file or a stream.
    Text(fn(&Header, Output, &Options) -> Opened),
    /// The same, but a file of it may replace an earlier suite.
    Suite(fn(&Header, Output) -> Opened),
    /// A file that cannot be printed. `example` is a name to suggest for it.
    Binary {
        example: &'static str,
        open: fn(&Header, Output, PathBuf) -> Opened,
    },
    Folder(fn(&Header, Folder) -> Opened),
}

impl Format {
    fn row(self) -> Row {
        match self {
            Format::Text => Row {
                name: "text",
                extensions: &["txt"],
                keeps_variation_points: true,
                writes: Writes::Text(text::open),
            },
            Format::Jsonl => Row {
                name: "jsonl",
                extensions: &["jsonl", "ndjson"],
                keeps_variation_points: true,
                writes: Writes::Suite(jsonl::open),
            },
            Format::Utp => Row {
                name: "utp",
                extensions: &["uml", "xmi"],
                keeps_variation_points: true,
                writes: Writes::Text(utp::open),
            },
            Format::Plantuml => Row {
                name: "plantuml",
                extensions: &["puml", "plantuml"],
                keeps_variation_points: true,
                writes: Writes::Text(diagram::plantuml::open),
            },
            Format::Mermaid => Row {
                name: "mermaid",
                extensions: &["md", "mmd"],
                keeps_variation_points: true,
                writes: Writes::Text(diagram::mermaid::open),
            },
            Format::Pytest => Row {
                name: "pytest",
                extensions: &[],
                keeps_variation_points: false,
                writes: Writes::Folder(code::pytest::open),
            },
            Format::Playwright => Row {
                name: "playwright",
                extensions: &[],
                keeps_variation_points: false,
                writes: Writes::Folder(code::playwright::open),
            },
            Format::Junit => Row {
                name: "junit",
                extensions: &[],
                keeps_variation_points: false,
                writes: Writes::Folder(code::junit::open),
            },
            Format::Gherkin => Row {
                name: "gherkin",
                extensions: &[],
                keeps_variation_points: false,
                writes: Writes::Folder(code::gherkin::open),
            },
            Format::Csv => Row {
                name: "csv",
                extensions: &["csv"],
                keeps_variation_points: false,
                writes: Writes::Text(sheet::csv::open),
            },
            #[cfg(feature = "spreadsheets")]
            Format::Xlsx => Row {
                name: "xlsx",
                extensions: &["xlsx"],
                keeps_variation_points: false,
                writes: Writes::Binary { example: "tests.xlsx", open: sheet::xlsx::open },
            },
        }
    }

    /// The format that a file's extension stands for. A folder has none.
    pub fn from_path(path: &Path) -> Option<Self> {
        let extension = files::extension(path)?;
        Self::value_variants().iter().copied().find(|format| format.row().extensions.contains(&extension.as_str()))
    }
}

/// Starts to write the suite that `header` opens.
pub fn open(
    format: Format,
    header: &Header,
    destination: Destination,
    options: &Options,
) -> Result<Box<dyn Emitter>, EmitError> {
    let row = format.row();
    if header.family.is_some() && !row.keeps_variation_points {
        let able = Format::value_variants().iter().map(|other| other.row()).filter(|row| row.keeps_variation_points);
        return Err(EmitError::Variable { format: row.name, others: list(able.map(|row| row.name), "or") });
    }
    match row.writes {
        Writes::Text(open) => open(header, Output::open(destination, Successor::Other)?, options),
        Writes::Suite(open) => open(header, Output::open(destination, Successor::Suite(header))?),
        Writes::Binary { example, open } => {
            let (path, overwrite) = required_path(destination, row.name, example)?;
            open(header, Output::file(&path, overwrite, Successor::Other)?, path)
        }
        Writes::Folder(open) => {
            let (path, overwrite) = required_path(destination, row.name, "FOLDER")?;
            open(header, Folder::new(path, overwrite))
        }
    }
}

fn required_path(
    destination: Destination,
    format: &'static str,
    example: &'static str,
) -> Result<(PathBuf, Overwrite), EmitError> {
    match destination {
        Destination::Path(path, overwrite) => Ok((path, overwrite)),
        Destination::Stream(_) => Err(EmitError::NeedsPath { format, example }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_has_the_name_of_its_option_and_extensions_of_its_own() {
        for &format in Format::value_variants() {
            let row = format.row();
            assert_eq!(Format::from_str(row.name, false), Ok(format));
            for extension in row.extensions {
                assert_eq!(Format::from_path(Path::new(&format!("tests.{extension}"))), Some(format));
            }
        }
    }
}
