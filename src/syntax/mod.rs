//! From text to a syntax tree.
//!
//! The tree is lossless: its lines tile the text, and every node has its span, so a tool can rewrite one
//! part and keep the rest byte for byte. A faulty line gives one error and never hides the next line's.
//! Names are not resolved here, apart from actors', which decide what is a step.

mod blocks;
mod columns;
mod cursor;
mod declarations;
mod dispatch;
mod expressions;
mod family;
mod format;
mod interrupts;
mod keyword;
mod lines;
mod load;
mod patch;
mod requirements;
mod rows;
mod slots;
mod spacing;
mod statements;
mod steps;
mod text;
mod tree;
mod workloads;

pub use format::{format, format_file, margins};
pub use keyword::*;
pub use lines::Line;
pub use load::{Document, MAX_BYTES, SourceError, read as read_source};
pub use patch::{Patch, splice};
pub use requirements::is_sheet;
pub use rows::{Row, SourceRows};
pub use slots::Slot;
pub use spacing::standard_spacing;
pub use text::{ends_in_quotes, name_key, open_placeholder, tidy_name};
pub use tree::*;

/// How deep blocks, and the parts of an expression, may nest.
pub const MAX_NESTING: usize = 200;
/// The actor that is the thing under test.
pub const SYSTEM: &str = "System";
/// The actor whose steps set the system up.
pub const GIVEN: &str = "Given";
