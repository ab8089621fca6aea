//! Holds stored tests and results against the sample that the model gives for their plan and seed.

use std::path::Path;

use serde_json::{Value, json};

use super::agreement::{Keys, difference};
use crate::base::diagnostic::Diagnostic;
use crate::base::files;
use crate::base::job::Job;
use crate::sample::{Generator, TestSource};
use crate::suite::{Header, Reader, Record, Records, Step, StepIndex, SuiteError, Test, Through, Verdict, split_id};

/// A suite, or the results of a run.
pub struct Stored<'p> {
    pub path: &'p Path,
    /// Without its shard.
    pub header: Header,
    pub is_run: bool,
}

/// How many tests and results agree with their seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreeing {
    pub tests: u64,
    pub results: u64,
    /// The results among those that are held against their test only up to a choice of the system's own.
    pub in_part: u64,
}

impl<'p> Stored<'p> {
    pub fn open(path: &'p Path) -> Result<Stored<'p>, Diagnostic> {
        let open = || files::open_text(path).map_err(SuiteError::from);
        let (header, is_run) = match open().and_then(Records::open) {
            Err(SuiteError::NotResults) => open().and_then(Reader::open).map(|(header, _)| (header, false)),
            run => run.map(|(run, _)| (run.suite, true)),
        }
        .map_err(|error| files::unreadable(path, error))?;
        Ok(Stored { path, header: Header { shard: None, ..header }, is_run })
    }

    /// Why it is not of this sample, if it is not. What agrees is counted.
    pub fn check(
        &self,
        generator: &Generator,
        agreeing: &mut Agreeing,
        job: &Job,
    ) -> Result<Option<String>, Diagnostic> {
        if let Some(why) = header_difference(&self.header, &generator.header) {
            return Ok(Some(format!("is not what the model gives for its target and seed: {why}")));
        }
        job.progress.begin("drawing the tests again", None);
        let mut draw = Draw { source: generator.test_source()?, tests: generator.tests, job };
        let unreadable = |error: SuiteError| files::unreadable(self.path, error);
        let input = files::open_text(self.path).map_err(|error| unreadable(error.into()))?;
        if self.is_run {
            let index = StepIndex::new(&generator.header.catalog);
            let (_, mut records) = Records::open(input).map_err(unreadable)?;
            while let Some(record) = records.next_record().map_err(unreadable)? {
                let Some(test) = draw.test(&record.id)?.filter(|test| fits(&record, test, &index)) else {
                    return Ok(Some(format!(
                        "has a result for {} that is not of the test that the seed gives",
                        record.id
                    )));
                };
                agreeing.results += 1;
                agreeing.in_part += u64::from(first_choice(&test).is_some());
            }
        } else {
            let (_, mut reader) = Reader::open(input).map_err(unreadable)?;
            while let Some(stored) = reader.next_test().map_err(unreadable)? {
                let why = match draw.test(&stored.id)? {
                    Some(test) if test == stored => None,
                    Some(test) => difference(&json!(stored), &json!(test), Keys::All),
                    None => Some("the plan has no such test".into()),
                };
                if let Some(why) = why {
                    return Ok(Some(format!("has a test {} that the seed does not give: {why}", stored.id)));
                }
                agreeing.tests += 1;
            }
        }
        Ok(None)
    }
}

struct Draw<'g, 'm> {
    source: TestSource<'g, 'm>,
    tests: u64,
    job: &'g Job,
}

impl<'m> Draw<'_, 'm> {
    /// The test with this id, if the sample has one.
    fn test(&mut self, id: &str) -> Result<Option<Test<'m>>, Diagnostic> {
        self.job.progress.advance(1)?;
        let Some((number, _)) = split_id(id).filter(|(number, _)| (1..=self.tests).contains(number)) else {
            return Ok(None);
        };
        Ok(Some(self.source.test(number)?).filter(|test| test.id == id))
    }
}

/// All that a claim or a verdict rests on is compared. An earlier release may have stored less of the catalog.
fn header_difference(stored: &Header, fresh: &Header) -> Option<String> {
    let of_sample = |header: &Header| {
        // What is known of the chain and the system's choices depends on the release, and on the limits of a command.
        // A sample that the system could steer would not have been drawn again.
        let through = header.through.clone().map(|through| Through { steerable: false, ..through });
        let (tool, catalog, chain) = Default::default();
        json!(Header { tool, catalog, chain, through, version: 0, own_choices: false, shard: None, ..header.clone() })
    };
    let of_model = |header: &Header| -> Value { json!(header.catalog) };
    difference(&of_sample(stored), &of_sample(fresh), Keys::All)
        .or_else(|| difference(&of_model(stored), &of_model(fresh), Keys::Stored))
}

/// The place from which a live test follows the system, and no longer its script.
fn first_choice(test: &Test) -> Option<usize> {
    let is_choice = |step: &Step| step.optional || !step.alternatives.is_empty();
    test.steps.iter().position(is_choice).or((!test.alternatives.is_empty()).then_some(test.steps.len()))
}

/// Whether a result has the steps of its test: all of them if it passed, and else as far as it came.
fn fits(record: &Record, test: &Test, index: &StepIndex) -> bool {
    let choice = first_choice(test);
    let script = &test.steps[..choice.unwrap_or(test.steps.len())];
    let is_on_script = script.iter().zip(&record.steps).all(|(step, taken)| index.of(step) == Some(*taken));
    let is_long_enough = record.verdict != Verdict::Pass || record.steps.len() >= script.len();
    // A test that was killed has no profile.
    let is_of_profile = record.profile.as_deref() == test.profile.as_deref()
        || (record.profile.is_none() && record.verdict == Verdict::Error);
    is_on_script && is_long_enough && is_of_profile && (choice.is_some() || record.steps.len() <= script.len())
}
