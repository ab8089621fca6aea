//! The lines of a workload.

use num_traits::{One, Zero};

use super::blocks::{Head, Parser};
use super::cursor::{Cursor, Parsed};
use super::expressions::expression;
use super::{LoadSetting, Name, WORKLOAD_SETTINGS, Workload};
use crate::base::diagnostic::Diagnostic;
use crate::base::number::Number;

impl Parser<'_> {
    pub(super) fn workload(&mut self, head: &Head) -> Option<Workload> {
        let name = self.last_name(head.cursor, "a use case's name or `session`");
        let errors = self.errors.len();
        let mut settings = Vec::new();
        let title = format!("workload {}", name.clone().unwrap_or_default().text);
        self.entries(head, &title, |parser, mut line| {
            let span = line.span();
            let setting = setting(&mut line).and_then(|setting| line.finish().map(|()| (span, setting)));
            settings.extend(parser.recover(setting));
        });
        Some(Workload { name: name?, settings, damaged: self.errors.len() > errors })
    }
}

fn setting(cursor: &mut Cursor) -> Parsed<LoadSetting> {
    let line = *cursor;
    let found = WORKLOAD_SETTINGS.into_iter().find(|setting| {
        *cursor = line;
        setting.split(' ').all(|word| cursor.keyword(word))
    });
    Ok(match found {
        Some("setup") => LoadSetting::Setup(cursor.list(use_case)?),
        Some("users") => LoadSetting::Users(expression(cursor)?),
        Some("duration") => LoadSetting::Duration(cursor.duration()?),
        Some("think time") => think_time(cursor)?,
        Some("ramp up") => LoadSetting::RampUp(cursor.duration()?),
        Some("start delay") => LoadSetting::StartDelay(cursor.duration()?),
        Some("dependability") => LoadSetting::Dependability(share(cursor)?),
        Some(limit) => {
            let share = if limit == "percentage" { Some(share(cursor)?) } else { None };
            let start = cursor.span();
            let low = cursor.duration()?;
            cursor.expect_sign("..").map_err(|error| error.help("write the range of times, as in `0s..15s`"))?;
            let high = cursor.duration()?;
            if low > high {
                return Err(Diagnostic::error(cursor.since(start), "no time lies in this range")
                    .help("write the shorter time first"));
            }
            LoadSetting::Limit { share, low, high, step: cursor.sign(":").then(|| cursor.text()) }
        }
        None => {
            let words = line.rest().trim_end_matches(|c: char| !c.is_whitespace()).trim();
            let error = Diagnostic::error(line.span(), "this is no line of a workload");
            return Err(error.suggest(
                words,
                WORKLOAD_SETTINGS,
                format!("a workload has `{}`", WORKLOAD_SETTINGS.join("`, `")),
            ));
        }
    })
}

fn use_case(cursor: &mut Cursor) -> Parsed<Name> {
    cursor.split(cursor.rest().find(',').unwrap_or(cursor.rest().len())).name("a use case's name")
}

fn share(cursor: &mut Cursor) -> Parsed<Number> {
    let start = cursor.span();
    let share = cursor
        .number()
        .transpose()?
        .map(|(share, _)| share)
        .filter(|share| !share.is_zero() && *share <= Number::one());
    share
        .ok_or_else(|| Diagnostic::error(start, "expected a share above 0% and up to 100%").help("write it like `95%`"))
}

fn think_time(cursor: &mut Cursor) -> Parsed<LoadSetting> {
    let Ok(name) = cursor.identifier("") else {
        return Ok(LoadSetting::ThinkTime { distribution: None, arguments: vec![cursor.duration()?] });
    };
    cursor.expect_sign("(")?;
    // The parameters of a lognormal are those of the logarithm of seconds, so they have no unit.
    let plain = name.text.eq_ignore_ascii_case("lognormal");
    let arguments = cursor.list(|cursor| {
        if !plain {
            return cursor.duration();
        }
        let negative = cursor.sign("-");
        let missing = cursor.expected("a number");
        cursor.number().ok_or(missing)?.map(|(number, _)| if negative { -number } else { number })
    })?;
    cursor.expect_sign(")").map(|()| LoadSetting::ThinkTime { distribution: Some(name), arguments })
}
