//! Logs with one session a line: plain sequences, and the suites that usecast writes.

use serde_json::Value;

use super::builder::LogBuilder;
use super::clock::Stamp;
use super::{Activity, LogError, for_each_line};
use crate::base::input::Input;
use crate::learn::matching::plain_text;
use crate::suite::{self, Argument, Strategy};

pub(super) fn read_sequences(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    for_each_line(input, |number, line| {
        let line = str::from_utf8(line).map_err(|_| LogError::NotUtf8)?;
        let case = builder.new_case(&format!("line {number}"));
        for activity in line.split_whitespace() {
            builder.add(case, activity, Stamp::default())?;
        }
        Ok(())
    })
}

pub(super) fn read_suite(input: Input, builder: &mut LogBuilder) -> Result<(), LogError> {
    let (header, mut reader) = suite::Reader::open(input.open_text()?)?;
    if header.strategy != Strategy::Random || header.through.is_some() {
        builder
            .notes
            .insert(format!("`{}` is no random sample of uses, so its counts are not usage.", input.path.display()));
    }
    while let Some(test) = reader.next_test()? {
        let case = builder.new_case(&test.id);
        builder.set_profile(case, test.profile.as_deref().unwrap_or_default());
        for step in test.steps {
            let values = step.args.iter().map(shown).collect();
            let activity =
                Activity { name: plain_text(&step.text), actor: Some(step.actor.into()), values, exchange: None };
            builder.add_activity(case, activity)?;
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
