//! Logs with one session a line: plain sequences, and the suites that usecast writes.

use std::path::Path;

use serde_json::Value;

use super::clock::Stamp;
use super::gather::Gatherer;
use super::{Activity, LogError, for_each_line};
use crate::base::files;
use crate::learn::matching::plain_text;
use crate::suite::{self, Argument, Strategy};

pub fn read_sequences(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    for_each_line(path, |number, line| {
        let line = str::from_utf8(line).map_err(|_| "it is not UTF-8 text; save it as UTF-8")?;
        let case = gatherer.new_case(&format!("line {number}"));
        line.split_whitespace().try_for_each(|activity| gatherer.add(case, activity, Stamp::default()))
    })
}

pub fn read_suite(path: &Path, gatherer: &mut Gatherer) -> Result<(), LogError> {
    let damaged = |error: suite::SuiteError| LogError::Other(error.to_string());
    let (header, mut reader) = suite::Reader::open(files::open_text(path)?).map_err(damaged)?;
    if header.strategy != Strategy::Random || header.through.is_some() {
        gatherer
            .notes
            .insert(format!("`{}` is no random sample of uses, so its counts are not usage.", path.display()));
    }
    while let Some(test) = reader.next_test().map_err(damaged)? {
        let case = gatherer.new_case(&test.id);
        gatherer.set_profile(case, test.profile.as_deref().unwrap_or_default());
        for step in test.steps {
            let values = step.args.iter().map(shown).collect();
            let activity = Activity { name: plain_text(&step.text), actor: Some(step.actor.into()), values };
            gatherer.add_activity(case, activity).map_err(LogError::Other)?;
        }
    }
    Ok(())
}

fn shown(argument: &Argument) -> Option<String> {
    match (&argument.partition, &argument.value) {
        (Some(partition), _) => Some(partition.to_string()),
        (None, Some(Value::String(text))) => Some(text.clone()),
        (None, value) => value.as_ref().map(Value::to_string),
    }
}
