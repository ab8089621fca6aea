//! What a command says to a person, not yet laid out for a terminal or a notebook.

use super::Table;
use crate::study::Diagnostics;

#[derive(Debug, Default)]
pub struct Text {
    pub blocks: Vec<Block>,
}

#[derive(Debug)]
pub enum Block {
    /// It is wrapped to the width.
    Paragraph(String),
    /// It stays as it is.
    Verbatim(String),
    /// An item of a list, wrapped under its indent.
    Item(String),
    Table(Table),
    Message(Message),
}

/// What is said beside a result. A terminal shows it on standard error.
#[derive(Clone, Debug)]
pub enum Message {
    /// What was done, such as a file that was written.
    Status(String),
    Note(String),
    Warning(String),
    /// A model's warnings.
    Warnings(Diagnostics),
    /// Why an input is refused.
    Errors(Diagnostics),
}

impl Text {
    pub fn say(&mut self, paragraph: impl Into<String>) {
        self.blocks.push(Block::Paragraph(paragraph.into()));
    }

    /// Likewise, after a blank line.
    pub fn say_apart(&mut self, paragraph: impl AsRef<str>) {
        self.say(format!("\n{}", paragraph.as_ref()));
    }

    pub fn verbatim(&mut self, lines: impl Into<String>) {
        self.blocks.push(Block::Verbatim(lines.into()));
    }

    pub fn item(&mut self, item: impl Into<String>) {
        self.blocks.push(Block::Item(item.into()));
    }

    /// One with no rows is left out.
    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn tables(&mut self, tables: impl IntoIterator<Item = Table>) {
        for table in tables {
            self.table(table);
        }
    }

    pub fn message(&mut self, message: Message) {
        self.blocks.push(Block::Message(message));
    }
}
