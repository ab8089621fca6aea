//! A command's answer. Each of its forms is made only when it is asked for.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::{PyResult, Python, pyclass, pymethods};
use serde_json::{Value, json};
use usecast::internals::cli::{lay_out_block, lay_out_message};
use usecast::internals::commands::check::Entry;
use usecast::internals::commands::{Outcome, Status};
use usecast::internals::report::{Block, Message, Text};

/// The columns of plain text, as where the command writes to no terminal.
const WIDTH: usize = 80;

/// An [`Outcome`] of any type.
trait Forms: Send {
    fn json(&self) -> serde_json::Result<String>;
    fn for_people(&self) -> Text;
}

impl<T: Outcome + Send> Forms for T {
    fn json(&self) -> serde_json::Result<String> {
        serde_json::to_string(self)
    }

    fn for_people(&self) -> Text {
        self.text()
    }
}

#[pyclass(frozen, module = "usecast._native")]
pub(crate) struct Answer {
    forms: Mutex<Box<dyn Forms>>,
    /// The command's exit status.
    #[pyo3(get)]
    status: u8,
}

impl Answer {
    pub(crate) fn new(outcome: impl Outcome + Send + 'static, status: Status) -> Answer {
        Answer { forms: Mutex::new(Box::new(outcome)), status: status as u8 }
    }

    fn with<T: Send>(&self, py: Python, make: impl FnOnce(&dyn Forms) -> T + Send) -> T {
        py.detach(|| make(&**self.forms.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

#[pymethods]
impl Answer {
    /// What `--json` prints.
    fn json(&self, py: Python) -> PyResult<String> {
        self.with(py, |forms| forms.json()).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// What the command prints without it, as a JSON list of blocks.
    fn blocks(&self, py: Python) -> String {
        self.with(py, |forms| forms.for_people().blocks.iter().map(block_json).collect::<Value>().to_string())
    }
}

fn block_json(block: &Block) -> Value {
    let plain = lay_out_block(block, WIDTH);
    match block {
        Block::Paragraph(text) => json!({"plain": plain, "paragraph": text}),
        Block::Item(text) => json!({"plain": plain, "item": text}),
        Block::Table(table) => json!({"plain": plain, "table": table}),
        Block::Verbatim(_) | Block::Message(_) => json!({"plain": plain}),
    }
}

pub(crate) fn message_json(message: &Message) -> String {
    let (kind, found) = match message {
        Message::Status(_) => ("status", None),
        Message::Note(_) => ("note", None),
        Message::Warning(_) => ("warning", None),
        Message::Warnings(found) => ("warning", Some(found)),
        Message::Errors(found) => ("error", Some(found)),
    };
    let entries = found.iter().flat_map(|found| found.diagnostics.iter().map(|one| Entry::new(one, &found.sources)));
    let text = lay_out_message(message, WIDTH, false);
    json!({"kind": kind, "text": text.trim_end(), "diagnostics": entries.collect::<Vec<_>>()}).to_string()
}
