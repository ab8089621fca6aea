//! The terminal: results, messages, failures, and a progress bar for anything over a second.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::job::{Progress, Stage};
use crate::emit::EmitError;
use crate::overwrite::Kept;
use crate::report::Table;
use crate::study::{Diagnostics, Study};

/// Why a command stopped.
pub enum Failure {
    Rejected(Diagnostics),
    /// The reader of the output has gone, which is no fault. Only a command that has no verdict may end so.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Failure {
        Diagnostic::general(message).into()
    }

    /// For `map_err`: `verb` is what could not be done with the file.
    pub fn file(verb: &str, path: &Path) -> impl Fn(io::Error) -> Failure {
        move |error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::ClosedPipe,
            _ => Failure::new(format!("cannot {verb} `{}`: {}", path.display(), files::explain(&error))),
        }
    }

    /// Gives an error that has a place in the model the text to be shown with.
    pub fn within(self, study: &Study) -> Failure {
        match self {
            Failure::Rejected(rejection) => study.reject(rejection.diagnostics).into(),
            closed => closed,
        }
    }
}

impl From<Diagnostics> for Failure {
    fn from(rejection: Diagnostics) -> Failure {
        Failure::Rejected(rejection)
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Failure {
        Failure::Rejected(error.into())
    }
}

impl From<EmitError> for Failure {
    fn from(error: EmitError) -> Failure {
        if error.is_broken_pipe() { Failure::ClosedPipe } else { Diagnostic::from(error).into() }
    }
}

impl From<Kept> for Failure {
    fn from(kept: Kept) -> Failure {
        Diagnostic::from(kept).into()
    }
}

/// A failure to write to standard output.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        EmitError::Stream(error).into()
    }
}

pub struct Console {
    pub progress: Arc<Progress>,
    bar: ProgressBar,
}

impl Console {
    pub fn new() -> Console {
        let console = Console { progress: Arc::default(), bar: ProgressBar::no_length() };
        console.bar.set_style(style(None));
        if io::stderr().is_terminal() {
            let (progress, bar) = (console.progress.clone(), console.bar.clone());
            std::thread::spawn(move || show_progress(&progress, &bar));
        }
        console
    }

    /// The columns that output may fill.
    pub fn width(&self) -> usize {
        terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| usize::from(width.0).clamp(60, 120))
    }

    /// Takes the progress bar away for good, since results are about to fill the terminal.
    pub fn hide_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints a result as it is, and a line break.
    pub fn print(&self, text: impl AsRef<str>) -> Result<(), Failure> {
        self.hide_progress();
        unless_closed(writeln!(io::stdout(), "{}", printable(text.as_ref())))
    }

    /// Prints a file's content, byte for byte.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.hide_progress();
        unless_closed(io::stdout().write_all(bytes))
    }

    /// Prints a paragraph, wrapped.
    pub fn say(&self, text: impl AsRef<str>) -> Result<(), Failure> {
        self.print(textwrap::fill(text.as_ref(), self.wrapping()))
    }

    fn wrapping(&self) -> textwrap::Options<'static> {
        // A path or an option is never broken, so that it can be copied.
        let options = textwrap::Options::new(self.width())
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
        options.word_splitter(textwrap::WordSplitter::NoHyphenation).break_words(false)
    }

    /// Prints a table after a blank line, unless it is empty.
    pub fn table(&self, table: &Table) -> Result<(), Failure> {
        if !table.rows.is_empty() {
            self.say(format!("\n{}", table.title))?;
            self.print(super::table::lay_out(table, self.width()))?;
            table.note.lines().try_for_each(|note| self.say(note))?;
        }
        Ok(())
    }

    pub fn json(&self, document: &impl Serialize) -> Result<(), Failure> {
        self.hide_progress();
        let mut out = io::BufWriter::new(io::stdout());
        let written = serde_json::to_writer_pretty(&mut out, document).map_err(io::Error::from);
        unless_closed(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
    }

    /// Writes to standard error. If even that fails, there is nowhere left to say so.
    pub fn tell(&self, text: impl AsRef<str>) {
        self.message(&printable(text.as_ref()));
    }

    fn message(&self, text: &str) {
        self.bar.suspend(|| drop(writeln!(anstream::stderr(), "{text}")));
    }

    /// A remark on standard error, wrapped under its heading.
    pub fn remark(&self, heading: &str, text: impl AsRef<str>) {
        self.tell(textwrap::fill(&format!("{heading}: {}", text.as_ref()), self.wrapping().subsequent_indent("  ")));
    }

    pub fn diagnostics(&self, study: &Study, diagnostics: &[Diagnostic]) {
        self.show(&study.reject(diagnostics));
    }

    pub fn show(&self, found: &Diagnostics) {
        if !found.diagnostics.is_empty() {
            self.message(&(found.render(true) + "\n"));
        }
    }

    /// Shows a failure, and gives the exit status.
    pub fn fail(&self, failure: Failure) -> u8 {
        self.hide_progress();
        let Failure::Rejected(rejection) = failure else { return 0 };
        self.message(&rejection.render(true));
        2
    }
}

/// A command goes on when the reader of its output has gone, so that its exit status is what it would have been.
pub fn unless_closed(written: Result<(), impl Into<Failure>>) -> Result<(), Failure> {
    match written.map_err(Into::into) {
        Err(Failure::ClosedPipe) => Ok(()),
        other => other,
    }
}

/// Model text must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

fn style(stage: Option<Stage>) -> ProgressStyle {
    let template = match stage {
        None => "",
        Some(Stage { total: None, .. }) => "{spinner} {msg}: {human_pos}",
        Some(_) => "{spinner} {msg} {wide_bar} {human_pos}/{human_len}, {eta} left",
    };
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}

fn show_progress(progress: &Progress, bar: &ProgressBar) {
    let (started, mut shown) = (Instant::now(), None);
    while !bar.is_finished() {
        let now = progress.now().filter(|_| started.elapsed() > Duration::from_secs(1));
        let stage = now.map(|(stage, _)| stage);
        if std::mem::replace(&mut shown, stage) != stage {
            bar.set_style(style(stage));
            bar.set_message(stage.map_or("", |stage| stage.name));
        }
        if let Some((stage, done)) = now {
            bar.set_length(stage.total.unwrap_or(done).max(done));
            bar.set_position(done);
            bar.tick();
        }
        std::thread::sleep(Duration::from_millis(100));
    }
}
