//! JSON Lines: the suite as it is stored.

use serde::Serialize;

use super::output::Output;
use super::{EmitError, Emitter, Rendered, Renderer};
use crate::suite::{Header, Test, Trailer, write_line, write_test};

pub(super) struct Jsonl {
    out: Output,
    /// JSON comes in tiny pieces, which are quickest gathered in memory.
    line: Vec<u8>,
}

pub(super) fn open(header: &Header, out: Output) -> Result<Box<dyn Emitter>, EmitError> {
    Ok(Box::new(Jsonl::open(header, out)?))
}

impl Jsonl {
    pub(super) fn open(header: &Header, out: Output) -> Result<Self, EmitError> {
        let mut jsonl = Self { out, line: Vec::new() };
        jsonl.put(header)?;
        Ok(jsonl)
    }

    fn put(&mut self, value: &impl Serialize) -> Result<(), EmitError> {
        self.line.clear();
        self.out.with(|out| {
            write_line(&mut self.line, value)?;
            out.write_all(&self.line)
        })
    }
}

impl Emitter for Jsonl {
    fn test(&mut self, test: &Test) -> Result<(), EmitError> {
        self.line.clear();
        write_test(&mut self.line, test);
        self.out.put(&self.line)
    }

    fn finish(mut self: Box<Self>, trailer: &Trailer) -> Result<Vec<String>, EmitError> {
        self.put(trailer)?;
        self.out.finish(trailer.tests)
    }

    fn renderer(&self) -> Option<Box<dyn Renderer>> {
        Some(Box::new(Lines))
    }

    fn append(&mut self, rendered: &mut Rendered) -> Result<(), EmitError> {
        self.out.drain(&mut rendered.bytes)
    }
}

struct Lines;

impl Renderer for Lines {
    fn render(&mut self, test: &Test, into: &mut Rendered) -> Result<(), EmitError> {
        write_test(&mut into.bytes, test);
        Ok(())
    }
}
