//! An XML file as a stream of events, so that a report of any size takes little memory. Each error names the file.

use std::io::BufRead;
use std::path::Path;

use quick_xml::events::{BytesStart, Event};

use crate::base::diagnostic::Diagnostic;
use crate::base::{files, xml};

pub(super) struct XmlStream {
    pub file: String,
    reader: quick_xml::Reader<Box<dyn BufRead>>,
}

impl XmlStream {
    pub(super) fn open(path: &Path) -> Result<XmlStream, Diagnostic> {
        let file = path.display().to_string();
        let input = files::open_text(path).map_err(|error| files::unreadable(path, files::explain(&error)))?;
        Ok(XmlStream::new(file, Box::new(input)))
    }

    pub(super) fn new(file: String, input: Box<dyn BufRead>) -> XmlStream {
        let mut reader = quick_xml::Reader::from_reader(input);
        reader.config_mut().expand_empty_elements = true;
        XmlStream { file, reader }
    }

    pub(super) fn next<'b>(&mut self, buffer: &'b mut Vec<u8>) -> Result<Event<'b>, Diagnostic> {
        buffer.clear();
        let event = self.reader.read_event_into(buffer);
        event
            .map_err(|error| self.damaged(format!("at byte {}, {}", self.reader.error_position(), xml::explain(error))))
    }

    pub(super) fn root(&mut self) -> Result<BytesStart<'static>, Diagnostic> {
        let mut buffer = Vec::new();
        loop {
            match self.next(&mut buffer)? {
                Event::Start(element) => return Ok(element.into_owned()),
                // A runner that crashes leaves an empty file.
                Event::Eof => return Err(self.cut_off()),
                _ => {}
            }
        }
    }

    /// It is empty if the element has none of this name.
    pub(super) fn attribute(&self, element: &BytesStart, name: &str) -> Result<String, Diagnostic> {
        match element.try_get_attribute(name).map_err(|error| self.damaged(error))? {
            Some(found) => self.unescape(&found.value),
            None => Ok(String::new()),
        }
    }

    pub(super) fn unescape(&self, value: &str) -> Result<String, Diagnostic> {
        if !value.contains('&') {
            return Ok(value.into());
        }
        quick_xml::escape::unescape(value).map(String::from).map_err(|error| self.damaged(error))
    }

    pub(super) fn damaged(&self, cause: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::general(format!("cannot read `{}` as JUnit XML: {cause}", self.file))
    }

    pub(super) fn cut_off(&self) -> Diagnostic {
        self.damaged("it is cut off")
    }
}
