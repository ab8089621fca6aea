//! Reads a suite on all cores, a chunk of whole lines at a time.

use std::io::{self, BufRead, Read};

use super::compact::read_test;
use super::jsonl::{Course, Reader, is_blank};
use super::{Batch, SuiteError, Test, Trailer};
use crate::base::relay::Relay;

/// About the bytes of a chunk. With its tests it should stay in a core's cache.
const CHUNK: u64 = 1 << 18;

impl<R: BufRead + Send> Reader<R> {
    /// Reads the tests that are left with a worker for each batch, and gives the trailer.
    ///
    /// `deliver` gets the batches in order, each with the tests that it has not absorbed.
    pub fn stream<B: Batch, E: Send>(
        self,
        batches: Vec<B>,
        unreadable: impl Fn(SuiteError) -> E + Sync,
        deliver: impl FnMut(&mut B, &[Test]) -> Result<(), E> + Send,
    ) -> Result<Trailer, E> {
        let (input, lines, course) = self.into_parts();
        let relay = Relay::new(Some(input), (deliver, lines, course));
        relay.run(batches, |mut batch| {
            let mut bytes = Vec::new();
            while let Some((turn, read)) = relay.take(|input| read_chunk(input, &mut bytes)) {
                let chunk = Chunk::parse(&bytes, &mut batch);
                relay.deliver(turn, |(deliver, lines, course)| {
                    let mut rest = &bytes[..];
                    if course.is_open() {
                        deliver(&mut batch, &chunk.kept)?;
                        course.tests += chunk.tests;
                        *lines += chunk.lines;
                        rest = chunk.rest;
                    }
                    close(rest, lines, course).and_then(|()| Ok(read?)).map_err(&unreadable)
                })?;
            }
            Ok(())
        })?;
        let (_, _, course) = relay.into_sink();
        course.end().cloned().map_err(unreadable)
    }
}

/// Fills `bytes` with the next whole lines. After an error they are those before it, and the input is dropped.
fn read_chunk(source: &mut Option<impl BufRead>, bytes: &mut Vec<u8>) -> Option<io::Result<()>> {
    let input = source.as_mut()?;
    bytes.clear();
    match input.take(CHUNK).read_to_end(bytes).and_then(|_| input.read_until(b'\n', bytes)) {
        Ok(_) if bytes.is_empty() => None,
        Ok(_) => Some(Ok(())),
        Err(error) => {
            bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
            *source = None;
            Some(Err(error))
        }
    }
}

/// Takes the lines from the first that is no test.
fn close(rest: &[u8], lines: &mut u64, course: &mut Course) -> Result<(), SuiteError> {
    for line in rest.split_inclusive(|&byte| byte == b'\n') {
        *lines += 1;
        if !is_blank(line) {
            course.close_with(line, *lines)?;
        }
    }
    Ok(())
}

/// The tests that a chunk begins with.
struct Chunk<'t> {
    kept: Vec<Test<'t>>,
    tests: u64,
    /// Blank ones too.
    lines: u64,
    /// From the first line that is no test.
    rest: &'t [u8],
}

impl<'t> Chunk<'t> {
    fn parse(bytes: &'t [u8], batch: &mut impl Batch) -> Self {
        let mut chunk = Chunk { kept: Vec::new(), tests: 0, lines: 0, rest: bytes };
        let text = str::from_utf8(bytes).unwrap_or_default();
        let mut test = Test::default();
        while !chunk.rest.is_empty() {
            let compact = text.get(bytes.len() - chunk.rest.len()..).and_then(|rest| read_test(rest, &mut test));
            let line = match compact {
                Some(length) => &chunk.rest[..length],
                None => chunk.rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default(),
            };
            if !is_blank(line) {
                if compact.is_none() {
                    let Ok(read) = serde_json::from_slice(line) else { break };
                    test = read;
                }
                chunk.tests += 1;
                if !batch.absorb(&test) {
                    let steps = Vec::with_capacity(test.steps.len() + 4);
                    chunk.kept.push(std::mem::replace(&mut test, Test { steps, ..Test::default() }));
                }
            }
            chunk.rest = &chunk.rest[line.len()..];
            chunk.lines += 1;
        }
        chunk
    }
}
