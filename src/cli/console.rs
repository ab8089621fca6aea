//! The terminal: answers, messages, and a progress bar for anything over a second.

use std::io::{self, IsTerminal, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::Front;
use super::layout::{lay_out_block, lay_out_message};
use crate::base::display::printable;
use crate::base::job::{Progress, Stage};
use crate::commands::{Error, Host, Outcome, Status, unless_closed};
use crate::report::{Block, Message};

pub(super) struct Console {
    progress: Arc<Progress>,
    bar: ProgressBar,
}

impl Front for Console {
    /// Prints an answer, as text or as JSON, and gives its status.
    fn show(&mut self, answer: impl Outcome, as_json: bool) -> Result<Status, Error> {
        self.hide_progress();
        let status = answer.status();
        if status == Status::Interrupted {
            return Ok(status);
        }
        if as_json {
            unless_closed(print_json(&answer))?;
        } else {
            for block in answer.text().blocks {
                match block {
                    Block::Message(message) => self.tell(message),
                    block => self.print(&lay_out_block(&block, width()))?,
                }
            }
        }
        for message in answer.messages() {
            self.tell(message);
        }
        Ok(status)
    }
}

fn print_json(document: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout());
    serde_json::to_writer_pretty(&mut out, document)?;
    writeln!(out)?;
    out.flush()
}

impl Console {
    pub(super) fn new() -> Console {
        let console = Console { progress: Arc::default(), bar: ProgressBar::no_length() };
        console.bar.set_style(style(None));
        if io::stderr().is_terminal() {
            let progress = console.progress.clone();
            let bar = console.bar.clone();
            std::thread::spawn(move || show_progress(&progress, &bar));
        }
        console
    }

    /// Takes the progress bar away for good, since results are about to fill the terminal.
    pub(super) fn hide_progress(&self) {
        self.bar.finish_and_clear();
    }

    /// Prints text as it is, and a line break.
    pub(super) fn print(&self, text: &str) -> Result<(), Error> {
        self.hide_progress();
        unless_closed(writeln!(io::stdout(), "{}", printable(text)))
    }
}

impl Host for Console {
    fn progress(&self) -> Arc<Progress> {
        self.progress.clone()
    }

    fn output(&mut self) -> Box<dyn Write + Send> {
        if io::stdout().is_terminal() {
            self.hide_progress();
        }
        Box::new(io::stdout())
    }

    fn tell(&mut self, message: Message) {
        let text = lay_out_message(&message, width(), true);
        // If even this fails, there is nowhere left to say so.
        let _ = self.bar.suspend(|| writeln!(anstream::stderr(), "{text}"));
    }
}

/// The columns that output may fill.
fn width() -> usize {
    terminal_size::terminal_size_of(io::stdout()).map_or(80, |(width, _)| usize::from(width.0).clamp(60, 120))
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
    let started = Instant::now();
    let mut shown = None;
    while !bar.is_finished() {
        let now = progress.now().filter(|_| started.elapsed() > Duration::from_secs(1));
        let stage = now.map(|(stage, _)| stage);
        if shown != stage {
            shown = stage;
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
