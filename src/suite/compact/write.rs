//! Writes a test's line. The types are taken apart field by field, so a new field does not compile until it is written.

use std::borrow::Cow;

use serde::Serialize;

use super::{is_special, special_in};
use crate::suite::{Argument, Step, Test};

/// Appends the test and a line break.
pub fn write_test(out: &mut Vec<u8>, test: &Test) {
    let Test {
        id,
        key,
        probability,
        log_probability,
        profile,
        requirements,
        goals,
        steps,
        alternatives,
        family,
        resolves,
    } = test;
    text(out, "{\"id\":\"", id);
    text(out, ",\"key\":\"", key);
    any(out, ",\"probability\":", probability);
    any(out, ",\"log_probability\":", log_probability);
    text_if_any(out, ",\"profile\":\"", profile.as_deref());
    list_if_any(out, ",\"requirements\":[", requirements, name);
    list_if_any(out, ",\"goals\":[", goals, name);
    list(out, ",\"steps\":[", steps, step);
    list_if_any(out, ",\"alternatives\":[", alternatives, step);
    if let Some(family) = family {
        any(out, ",\"family\":", family);
    }
    text_if_any(out, ",\"resolves\":\"", resolves.as_deref());
    out.extend_from_slice(b"}\n");
}

fn step(out: &mut Vec<u8>, written: &Step) {
    let Step {
        use_case,
        actor,
        text: words,
        args,
        to,
        id,
        within,
        not_before,
        eventually,
        takes,
        costs,
        severity,
        lane,
        interrupt,
        covers,
        alternatives,
        optional,
    } = written;
    text(out, "{\"use_case\":\"", use_case);
    text(out, ",\"actor\":\"", actor);
    text(out, ",\"text\":\"", words);
    list(out, ",\"args\":[", args, argument);
    text_if_any(out, ",\"to\":\"", to.as_deref());
    text_if_any(out, ",\"id\":\"", id.as_deref());
    if let Some(within) = within {
        any(out, ",\"within\":", within);
    }
    if let Some(not_before) = not_before {
        any(out, ",\"not_before\":", not_before);
    }
    if let Some(eventually) = eventually {
        any(out, ",\"eventually\":", eventually);
    }
    if let Some(takes) = takes {
        any(out, ",\"takes\":", takes);
    }
    if let Some(costs) = costs {
        any(out, ",\"costs\":", costs);
    }
    if let Some(severity) = severity {
        any(out, ",\"severity\":", severity);
    }
    if let Some(lane) = lane {
        any(out, ",\"lane\":", lane);
    }
    if let Some(interrupt) = interrupt {
        text(out, ",\"interrupt\":\"", interrupt);
    }
    list_if_any(out, ",\"covers\":[", covers, name);
    list_if_any(out, ",\"alternatives\":[", alternatives, step);
    if *optional {
        out.extend_from_slice(b",\"optional\":true");
    }
    out.push(b'}');
}

fn argument(out: &mut Vec<u8>, written: &Argument) {
    let Argument { name, partition, value, wildcard, formula, accepts, into, carried } = written;
    text(out, "{\"name\":\"", name);
    text_if_any(out, ",\"partition\":\"", partition.as_deref());
    if let Some(value) = value {
        any(out, ",\"value\":", value);
    }
    if let Some(wildcard) = wildcard {
        any(out, ",\"wildcard\":", wildcard);
    }
    if let Some(formula) = formula {
        any(out, ",\"formula\":", formula);
    }
    if let Some(accepts) = accepts {
        any(out, ",\"accepts\":", accepts);
    }
    text_if_any(out, ",\"into\":\"", into.as_deref());
    if *carried {
        out.extend(b",\"carried\":true");
    }
    out.push(b'}');
}

#[expect(clippy::ptr_arg, reason = "it is given the items of a list")]
fn name(out: &mut Vec<u8>, name: &Cow<str>) {
    text(out, "\"", name);
}

/// `lead` ends in the opening quote.
#[inline(always)]
fn text(out: &mut Vec<u8>, lead: &str, text: &str) {
    out.extend_from_slice(lead.as_bytes());
    if is_plain(text.as_bytes()) {
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        out.pop();
        any(out, "", &text);
    }
}

/// Whether no byte is special. The last word overlaps the one before, which spares a loop over the rest.
#[inline]
fn is_plain(bytes: &[u8]) -> bool {
    let special = |word: &[u8; 8]| special_in(u64::from_le_bytes(*word));
    if let Some(last) = bytes.last_chunk() {
        return bytes.as_chunks().0.iter().fold(special(last), |found, word| found | special(word)) == 0;
    }
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&[a, b, c, d]), Some(&[e, f, g, h])) => special(&[a, b, c, d, e, f, g, h]) == 0,
        _ => !bytes.iter().copied().any(is_special),
    }
}

#[inline(always)]
fn text_if_any(out: &mut Vec<u8>, lead: &str, value: Option<&str>) {
    if let Some(value) = value {
        text(out, lead, value);
    }
}

/// `lead` ends in the opening bracket.
#[inline(always)]
fn list<T>(out: &mut Vec<u8>, lead: &str, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    out.extend_from_slice(lead.as_bytes());
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        write(out, item);
    }
    out.push(b']');
}

#[inline(always)]
fn list_if_any<T>(out: &mut Vec<u8>, lead: &str, items: &[T], write: impl Fn(&mut Vec<u8>, &T)) {
    if !items.is_empty() {
        list(out, lead, items, write);
    }
}

#[inline]
fn any(out: &mut Vec<u8>, lead: &str, value: &impl Serialize) {
    out.extend_from_slice(lead.as_bytes());
    serde_json::to_writer(out, value).expect("a test's keys are text, and memory takes any bytes");
}
