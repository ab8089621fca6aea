//! From text to a syntax tree.
//!
//! The tree is lossless: its lines tile the text, and every node has its span, so a tool can rewrite one
//! part and keep the rest byte for byte. A faulty line gives one error and never hides the next line's.
//! Names are not resolved here, apart from actors', which decide what is a step.

mod blocks;
mod cursor;
mod declarations;
mod expressions;
mod family;
mod format;
mod lines;
mod load;
mod requirements;
mod rows;
mod slots;
mod spacing;
mod statements;
mod steps;
mod text;
mod tree;
mod workloads;

pub use cursor::parse_duration;
pub use format::{format, format_file, margins};
pub use lines::Line;
pub use load::{Document, MAX_BYTES, read as read_source};
pub use requirements::is_sheet;
pub use rows::{Row, SourceRows};
pub use slots::Slot;
pub use text::{name_key, tidy_name};
pub use tree::*;

/// How deep blocks, and the parts of an expression, may nest.
pub const MAX_NESTING: usize = 200;
/// The actor that is the thing under test.
pub const SYSTEM: &str = "System";
/// The actor whose steps set the system up.
pub const GIVEN: &str = "Given";
