//! The one place that reads a whole XML document, and says where its elements stand.
//!
//! Entities are never expanded and nesting is bounded, so a file costs no more than its size.

use std::path::Path;

use quick_xml::events::Event;
use roxmltree::{Document, Node, ParsingOptions};

use crate::base::diagnostic::{Diagnostic, Sources, Span};

/// How deep elements may nest. The parser, and whoever walks its tree, recurse.
pub const MAX_DEPTH: usize = 500;

/// Says why a document that is read as a stream cannot be.
pub fn explain(error: quick_xml::Error) -> String {
    match error {
        quick_xml::Error::Encoding(_) => "it is not UTF-8 text; save it as UTF-8".into(),
        other => other.to_string(),
    }
}

/// The text of an XML file. A parsed document borrows from it.
pub struct XmlFile {
    text: String,
    file: u32,
}

impl XmlFile {
    /// Adds the text to `sources`, so that messages can point into it.
    pub fn new(path: &Path, text: String, sources: &mut Sources) -> XmlFile {
        // A carriage return alone ends a line too, and messages count line feeds.
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") };
        XmlFile { file: sources.add(path.display().to_string(), text.clone()), text }
    }

    pub fn parse(&self) -> Result<Document<'_>, Diagnostic> {
        self.measure()?;
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        Document::parse_with_options(&self.text, options).map_err(|error| {
            let at = error.pos();
            let line: usize = self.text.split_inclusive('\n').take(at.row as usize - 1).map(str::len).sum();
            let column: usize = self.text[line..].chars().take(at.col as usize - 1).map(char::len_utf8).sum();
            Diagnostic::error(self.at(line + column), format!("this is not well-formed XML: {error}"))
        })
    }

    /// Where an element opens. [`Sources::place`] makes it `file:line:column`.
    pub fn span(&self, node: Node) -> Span {
        self.at(node.range().start)
    }

    fn at(&self, byte: usize) -> Span {
        let start = self.text.floor_char_boundary(byte) as u32;
        Span { file: self.file, start, end: start }
    }

    /// Refuses what would be costly to parse. Faults of syntax are left to the parser.
    fn measure(&self) -> Result<(), Diagnostic> {
        let mut reader = quick_xml::Reader::from_str(&self.text);
        let mut depth = 0usize;
        loop {
            let start = reader.buffer_position() as usize;
            match reader.read_event() {
                Ok(Event::Start(_)) if depth == MAX_DEPTH => {
                    return Err(Diagnostic::error(self.at(start), format!("elements nest more than {MAX_DEPTH} deep")));
                }
                Ok(Event::Start(_)) => depth += 1,
                Ok(Event::End(_)) => depth = depth.saturating_sub(1),
                Ok(Event::DocType(_)) if self.text[start..reader.buffer_position() as usize].contains("<!ENTITY") => {
                    let error =
                        Diagnostic::error(self.at(start), "this file declares entities, which are not expanded");
                    return Err(error.help("write their text in place, and remove the DOCTYPE"));
                }
                Ok(Event::Eof) | Err(_) => return Ok(()),
                Ok(_) => {}
            }
        }
    }
}

/// The child elements with this name, in any namespace.
pub fn children<'a, 't>(node: Node<'a, 't>, name: &'static str) -> impl Iterator<Item = Node<'a, 't>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

/// An attribute without a prefix, so `type` is never `xmi:type`.
pub fn plain<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == name && found.namespace().is_none()).map(|found| found.value())
}

/// An attribute with any prefix. XMI's namespace changes with each version.
pub fn prefixed<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == name && found.namespace().is_some()).map(|found| found.value())
}
